"""A tenant as JSON Lines: a header, the journal's entries, every row, and a last line with a checksum.

- The first line: `{"memvouch_export": 1, "format": "2", "tenant": "default", "checkpoint": {"position": 41,
  "hash": "…"}}`
- An entry of the journal: `{"journal": {"change": "revoke", "ids": ["mem_…"]}}`
- A row: `{"table": "revisions", "row": {"memory_id": "mem_…", "number": 1, "digest": "…", "body": "{…}"}}`
- The last line: `{"sha256": "…"}`, of all the lines before it

Times are microseconds since 1970, and bytes are Base64. A `body` is JSON inside a string, because a digest is
of those very bytes. These are the tables:

- `memories`, `revisions`: each memory's state and dates, and each revision's text and fields
- `submissions`, `receipts`: what waits for review, and each decision
- `evidence`, `links`: what was seen, and what was made from what
- `runs`, `steps`, `exposures`: traces
- `register`: policies, incidents, approvals and other records, by `kind`
- `tenants`, `ledger`, `grants`, `scope_events`, `scope_heads`: the salt, the hash chains, roles and labels
- `scopes`, `scope_pairs`, `refusing_scopes`, `sources`, `vectors`: look-up and search

Exporting needs an owner and the database itself. The file holds every text that has not been erased, and a
later erasure does not reach it, so keep it as you would keep the database.

`memvouch load` refuses a file whose checksum or ledger is wrong, or in which a row claims more than the ledger
bears out. Neither has a key, so someone who rewrites both is caught only by `--checkpoint`. Recheck dates, the
text of evidence, traces and links rest on the checksum alone. An old export undoes no revocation or erasure if
the new store has the old one's journal.

`memvouch export --person` and `--scope` write something else: one JSON object with `memories`, `evidence` and
`traces`, to answer a request for someone's data. It cannot be loaded.
"""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain
from typing import Annotated, Any, BinaryIO, TypeVar

import msgspec
from msgspec import Meta, Raw, Struct

from memvouch.model.errors import InvalidInput
from memvouch.model.fields import Name, require_readable
from memvouch.model.ledger import Checkpoint, Narrowing
from memvouch.operations.admin.transfer import Snapshot
from memvouch.storage import dump, migrations

T = TypeVar("T")

VERSION = 1
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_Whole = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]
_Words = Annotated[str, Meta(pattern=r"^[^\x00]*$")]
_STORABLE = {int: _Whole, int | None: _Whole | None, str: _Words, str | None: _Words | None}


class _Versioned(Struct, frozen=True):
    memvouch_export: Annotated[int, Meta(ge=1)]


class Header(_Versioned, frozen=True):
    format: str
    """Of the store, which says what tables there are."""
    tenant: Name
    checkpoint: Checkpoint


class _Line(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    journal: Narrowing | None = None
    table: str | None = None
    row: Raw = Raw()
    sha256: str | None = None


def write(source: Snapshot, file: BinaryIO) -> dict[str, int]:
    """Returns the number of rows of each table."""
    checksum, counts = hashlib.sha256(), Counter[str]()

    def put(value: object) -> None:
        checksum.update(line := _encoded(value))
        file.write(line)

    put(Header(VERSION, migrations.HEAD, source.tenant, source.checkpoint))
    for entry in source.journal:
        put({"journal": entry})
    for name, row in source.rows:
        put({"table": name, "row": row})
        counts[name] += 1
    put({"sha256": checksum.hexdigest()})
    return dict(counts)


def read(lines: Iterable[bytes], name: str) -> Snapshot:
    """The rows are read as they are asked for, and the last of them raises unless the file was whole."""
    numbered = (
        (f"{name}, line {number}", text)
        for number, line in enumerate(lines, 1)
        if (text := line.removeprefix(_BYTE_ORDER_MARK).strip())
    )
    header = _header(next(numbered, (name, b""))[1], name)
    values = _checked_values(header, numbered, name)
    journal: list[Narrowing] = []
    for value in values:
        if not isinstance(value, Narrowing):
            rows: Iterable[tuple[str, dump.Values]] = (
                row for row in chain([value], values) if not isinstance(row, Narrowing)
            )
            if header.format != migrations.HEAD:
                rows = dump.upgraded(header.format, header.tenant, rows)
            return Snapshot(header.tenant, header.checkpoint, journal, rows)
        journal.append(value)
    return Snapshot(header.tenant, header.checkpoint, journal, ())


def _header(line: bytes, name: str) -> Header:
    try:
        require_readable(msgspec.json.decode(line, type=_Versioned).memvouch_export, VERSION, name)
        header = msgspec.json.decode(line, type=Header)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise InvalidInput(
            f"{name} does not start as `memvouch export` writes it, in UTF-8. For a backup use "
            "`memvouch restore`, and for another tool's memory `memvouch import`."
        ) from None
    migrations.known(header.format)
    return header


def _checked_values(
    header: Header, numbered: Iterator[tuple[str, bytes]], name: str
) -> Iterator[Narrowing | tuple[str, dump.Values]]:
    """The checksum is of the values and not of the bytes, so line ends and spacing do not matter."""
    checksum = hashlib.sha256(_encoded(header))
    for where, text in numbered:
        line = _decoded(text, _Line, where)
        if line.journal is not None:
            checksum.update(_encoded({"journal": line.journal}))
            yield line.journal
        elif line.table in dump.tables(header.format):
            row = msgspec.structs.asdict(_decoded(line.row, _row_type(header.format, line.table), where))
            checksum.update(_encoded({"table": line.table, "row": row}))
            yield line.table, row
        elif line.sha256 is None:
            raise InvalidInput(
                f"{where} is not a row of any table of this store. Nothing was loaded. Export it again."
            )
        elif line.sha256 != checksum.hexdigest() or next(numbered, None):
            raise InvalidInput(
                f"{name} was changed after it was exported, so nothing was loaded. Export it again."
            )
        else:
            return
    raise InvalidInput(
        f"{name} is cut short: it has no last line with `sha256`. Nothing was loaded. Copy or export it again."
    )


@cache
def _row_type(format_: str, table: str) -> type[Struct]:
    columns: list[Any] = [
        (name, _STORABLE.get(kind, kind)) for name, kind in dump.tables(format_)[table].columns.items()
    ]
    return msgspec.defstruct(table, columns, forbid_unknown_fields=True)


def _decoded(text: bytes | Raw, shape: type[T], where: str) -> T:
    try:
        return msgspec.json.decode(text, type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InvalidInput(f"{where} cannot be read: {error}. Nothing was loaded. Export it again.") from None


def _encoded(value: object) -> bytes:
    return msgspec.json.encode(value) + b"\n"
