"""What the memories of one scope assert, filed so that those about one attribute can be found together."""

from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from zlib import crc32

import msgspec
import numkong
import numpy as np
from msgspec import Struct

from memvouch.model.assertions import Assertion, Voice
from memvouch.model.search import Entry
from memvouch.rules import profile
from memvouch.rules.readings import in_force, statements_in
from memvouch.rules.statements import MATTER_SCALE, MATTER_WIDTH, codes_of
from memvouch.rules.updates import files_of
from memvouch.search.postings import tally
from memvouch.search.vectors import NO_ROWS, Floats, Rows

_ASSERTION_BYTES = 450
_MOST_COMPARED = 20_000
_NAMES = msgspec.msgpack.Encoder(order="sorted")
_ASSERTIONS = msgspec.msgpack.Decoder(tuple[Assertion, ...])


class HolderState(Struct, frozen=True):
    said: dict[int, bytes] = {}
    files: dict[int, bytes] = {}
    filed: int = 0
    readers: dict[int, int] = {}
    matters: dict[int, bytes] = {}


class Holders:
    """A dead row stays in its files until they are renumbered. No view has it."""

    def __init__(self, state: HolderState | None = None) -> None:
        state = state or HolderState()
        self._said: dict[int, tuple[Assertion, ...] | bytes] = {**state.said}
        """Those from a file are decoded when they are first needed, which most never are."""
        self._files = {code: array("q", rows) for code, rows in state.files.items()}
        self._filed = state.filed
        self._readers = Counter(state.readers)
        """How many live rows each version of the reader has read."""
        self._matters = {**state.matters}
        """Those of each row's statements, end to end."""
        self._stacked: tuple[array[int], bytearray] | None = None

    def state(self) -> HolderState:
        encode = msgspec.msgpack.Encoder().encode
        said = {row: one if isinstance(one, bytes) else encode(one) for row, one in self._said.items()}
        files = {code: rows.tobytes() for code, rows in self._files.items()}
        return HolderState(said, files, self._filed, dict(self._readers), self._matters)

    def said(self, row: int) -> tuple[Assertion, ...]:
        if isinstance(assertions := self._said.get(row, ()), bytes):
            assertions = self._said[row] = _ASSERTIONS.decode(assertions)
        return assertions

    @property
    def nbytes(self) -> int:
        return (self._filed + len(self._matters)) * _ASSERTION_BYTES

    def add(self, entry: Entry, row: int) -> tuple[float, int, int]:
        """File an entry. Returns its weight in the profile, and the codes of its reader and speaker."""
        readings = entry.readings
        weight = profile.DECLARED if entry.standing else 0
        reader = reader_code(readings.version if readings else "") if entry.terms else 0
        self._readers[reader] += 1
        if readings is None:
            return weight, reader, 0
        is_reply = readings.voice is Voice.ASSISTANT
        if assertions := in_force(readings):
            self._said[row] = assertions
            self._filed += len(assertions)
            if entry.standing is None:
                weight = profile.weight_of_all(assertions)
            for name in () if is_reply else {name for one in assertions for name in files_of(one)}:
                self._files.setdefault(_file_code(name), array("q")).append(row)
        if statements := statements_in(readings):
            self._matters[row] = matters = b"".join(one.matter for one in statements)
            if self._stacked:
                self._stacked[0].extend([row] * len(statements))
                self._stacked[1].extend(matters)
        speaker = crc32(entry.speaker.encode()) if entry.speaker and readings.voice is Voice.PERSON else 0
        return weight, reader, speaker

    def forget(self, row: int, reader: int) -> None:
        self._filed -= len(self.said(row))
        self._said.pop(row, None)
        self._readers[reader] -= 1
        if self._matters.pop(row, None):
            self._stacked = None

    def likeness_to(self, matters: Sequence[bytes]) -> tuple[Rows, Floats]:
        """Give the row of each of the latest statements, and its likeness to each of these matters."""
        if self._stacked is None:
            rows = (row for row, own in self._matters.items() for _ in range(len(own) // MATTER_WIDTH))
            self._stacked = array("q", rows), bytearray().join(self._matters.values())
        if not (count := min(len(self._stacked[0]), _MOST_COMPARED)):
            return NO_ROWS, np.empty((len(matters), 0), np.float32)
        latest = codes_of(self._stacked[1][-count * MATTER_WIDTH :])
        products = numkong.cdist(codes_of(b"".join(matters)), latest, "dot", out_dtype="float32")
        return np.array(self._stacked[0][-count:], np.intp), np.asarray(products) / MATTER_SCALE**2

    def are_read_by(self, version: str) -> bool:
        return self._readers[0] + self._readers[reader_code(version)] == self._readers.total()

    def rows_in(self, names: Iterable[object]) -> Rows:
        files = [np.array(rows, np.intp) for name in names if (rows := self._files.get(_file_code(name)))]
        return tally(np.concatenate(files))[0] if len(files) > 1 else files[0] if files else NO_ROWS

    def renumber(self, new_rows: Rows) -> None:
        self._said = dict(zip(new_rows[list(self._said)].tolist(), self._said.values(), strict=True))
        self._matters = dict(zip(new_rows[list(self._matters)].tolist(), self._matters.values(), strict=True))
        self._stacked = None
        moved = ((code, new_rows[np.array(rows, np.intp)]) for code, rows in self._files.items())
        self._files = {code: array("q", rows[rows >= 0].tolist()) for code, rows in moved if rows.max() >= 0}


def _file_code(name: object) -> int:
    """Two names with one code share a file, which costs a look at each other's rows."""
    return crc32(_NAMES.encode(name))


def reader_code(version: str) -> int:
    """Never 0, which marks a row with nothing to read."""
    return crc32(version.encode()) | 1
