"""Memories and their revisions."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import msgspec

from memvouch.model.ids import digest_of
from memvouch.model.memory import Content, Marks, Record
from memvouch.model.times import from_micros, to_micros
from memvouch.model.vocabulary import Kind, Origin, Risk, State
from memvouch.rules import life
from memvouch.rules.review import POLICY_ROLE
from memvouch.storage import listings, scopes
from memvouch.storage.database import Row, Transaction, corrupt, decode, encode
from memvouch.storage.names import Names

_CONTENT = msgspec.json.Decoder(Content)
_STATES = {state.value: state for state in State}
_LONG_AGO = datetime(1970, 1, 1, tzinfo=UTC)

COLUMNS = "m.id, m.position, m.state, m.review_at, m.marks, r.body, r.digest, c.digest, c.role, m.readings"
JOINED = (
    "memories m"
    " LEFT JOIN revisions r ON r.tenant = m.tenant AND r.memory_id = m.id AND r.number = m.revision"
    " LEFT JOIN receipts c ON c.tenant = m.tenant AND c.memory_id = m.id AND c.revision = m.revision"
    " AND c.act = 'release'"
)
_SELECT = f"SELECT {COLUMNS} FROM {JOINED} WHERE m.tenant = :tenant"
_BY_ID = f"{_SELECT} AND m.id IN :ids"


def sealed(content: Content) -> tuple[str, str]:
    """A revision's stored text and its digest. The digest is of those very bytes, so checking it is cheap."""
    body = msgspec.json.encode(content, order="deterministic").decode()
    return body, digest_of(body)


def unsealed(memory_id: str, body: str | None, digest: str | None) -> tuple[Content, bool]:
    """A revision, and whether it still has its digest. One that is erased or unreadable is a blank."""
    if body:
        try:
            content = _CONTENT.decode(body)
        except msgspec.DecodeError:
            return blank(memory_id), False
        if content.id == memory_id:
            return content, digest_of(body) == digest
    return blank(memory_id), False


def blank(memory_id: str) -> Content:
    return Content(
        id=memory_id,
        revision=0,
        text="",
        kind=Kind.FACT,
        risk=Risk.NONE,
        scope={},
        origin=Origin.AGENT,
        observed_at=_LONG_AGO,
        written_at=_LONG_AGO,
        writer="",
        run_id="",
        salt="",
        host="",
    )


def record_from(row: Row) -> Record:
    memory_id, position, state, review_at, marks, body, digest, released_digest, released_by = row[:9]
    content, intact = unsealed(memory_id, body, digest)
    try:
        state = _STATES.get(state) or State(state)
        review_at = None if review_at is None else from_micros(review_at)
    except (TypeError, ValueError, OverflowError) as error:
        raise corrupt(f"{memory_id}: {error}") from error
    released = released_digest is not None and released_digest == digest
    return Record(
        content=content,
        digest=digest or "",
        position=position,
        state=state,
        review_at=review_at,
        marks=decode(marks, Marks),
        intact=intact,
        released=released,
        reviewed=released and released_by != POLICY_ROLE,
        readings=listings.readings_from(row[9]),
    )


def load(tx: Transaction, ids: Sequence[str]) -> list[Record]:
    return [record_from(row) for row in tx.rows(_BY_ID, ids=ids)]


def _lookup_columns(names: Names, record: Record) -> dict[str, Any]:
    content, marks = record.content, record.marks
    scope_id = names.scope(content.scope)
    return {
        "id": record.id,
        "scope_id": scope_id,
        "revision": content.revision,
        "state": record.state.value,
        "review_at": None if record.review_at is None else to_micros(record.review_at),
        "kind": content.kind.value,
        "risk": content.risk.value,
        "outdated": int(bool(life.changed_source(record, life.as_announced))),
        "refused": int(marks.is_watched_for),
        "slot": None if content.key is None else names.slot(scope_id, content.key),
        "subject": "" if content.key is None else names.subject(content.about),
        "marks": encode(marks),
        "listing": listings.listing_of(record),
    }


def insert(tx: Transaction, names: Names, record: Record, identity: str, step: int, terms: bytes) -> None:
    tx.insert(
        "memories",
        **_lookup_columns(names, record),
        position=record.position,
        changed=record.position,
        run_id=record.content.run_id,
        step=step,
        identity=identity,
        terms=terms,
        readings=encode(record.readings) if record.readings else "",
    )


def update(tx: Transaction, names: Names, record: Record, changed: int) -> None:
    columns = _lookup_columns(names, record)
    if not record.intact:
        # What is stored in the revision cannot be trusted to say where the memory belongs.
        columns = {
            name: columns[name] for name in ("id", "state", "review_at", "refused", "marks", "listing")
        }
    settings = ", ".join(f"{name} = :{name}" for name in columns if name != "id")
    sql = f"UPDATE memories SET {settings}, changed = :changed WHERE tenant = :tenant AND id = :id"
    tx.later(sql, **columns, changed=changed)


def set_wording(tx: Transaction, memory_id: str, identity: str | None, terms: bytes) -> None:
    """With no identity it keeps the one that it has."""
    settings = "identity = coalesce(:identity, identity), terms = :terms"
    sql = f"UPDATE memories SET {settings} WHERE tenant = :tenant AND id = :id"
    tx.run(sql, id=memory_id, identity=identity, terms=terms)


def scope_ids_of(tx: Transaction, ids: Sequence[str]) -> list[str]:
    return list(
        set(tx.column("SELECT scope_id FROM memories WHERE tenant = :tenant AND id IN :ids", ids=ids))
    )


def add_revision(tx: Transaction, content: Content) -> str:
    body, digest = sealed(content)
    tx.insert("revisions", memory_id=content.id, number=content.revision, digest=digest, body=body)
    return digest


def last_revisions(tx: Transaction, ids: Sequence[str]) -> dict[str, int]:
    sql = "SELECT memory_id, max(number) FROM revisions WHERE tenant = :tenant AND memory_id IN :ids GROUP BY memory_id"
    return {row[0]: row[1] for row in tx.rows(sql, ids=ids)}


def revisions_of(tx: Transaction, ids: Sequence[str]) -> list[tuple[Content, str, bool]]:
    """Each revision, oldest first, with its digest and whether it still has it."""
    rows = tx.rows(
        "SELECT memory_id, body, digest FROM revisions WHERE tenant = :tenant AND memory_id IN :ids"
        " ORDER BY memory_id, number",
        ids=ids,
    )
    opened = ((unsealed(*row), row[2]) for row in rows)
    return [(content, digest, intact) for (content, intact), digest in opened]


def latest_by_identity(tx: Transaction, identities: Sequence[str]) -> dict[str, str]:
    sql = "SELECT position, identity, id FROM memories WHERE tenant = :tenant AND identity IN :identities"
    return {identity: memory_id for _, identity, memory_id in sorted(tx.rows(sql, identities=identities))}


def last_changed_in(tx: Transaction, scope_id: str) -> list[str]:
    """The few that changed last, of those that are in use or waiting, latest first."""
    sql = (
        "SELECT id FROM memories WHERE tenant = :tenant AND scope_id = :scope_id"
        " AND state IN ('active', 'pending') ORDER BY changed DESC LIMIT 4"
    )
    return tx.column(sql, scope_id=scope_id)


def ids_of_copies(tx: Transaction, ids: Sequence[str]) -> list[str]:
    """Memories with the same identity as any of these, such as one that was rejected before."""
    sql = (
        "SELECT id FROM memories WHERE tenant = :tenant AND identity IN"
        " (SELECT identity FROM memories WHERE tenant = :tenant AND id IN :ids)"
    )
    return tx.column(sql, ids=ids)


def ids_in_slots(
    tx: Transaction,
    names: Names,
    scope_ids: Iterable[str],
    keyed: Iterable[Content],
    states: Collection[State],
) -> list[str]:
    """Those in these scopes that have the key and the subject of any of `keyed`, and perhaps some more."""
    wanted = {(content.key, names.subject(content.about)) for content in keyed if content.key is not None}
    slots = list({names.slot(scope_id, key) for scope_id in scope_ids for key, _ in wanted})
    if not slots:
        return []
    sql = (
        "SELECT id FROM memories WHERE tenant = :tenant AND slot IS NOT NULL AND slot IN :slots"
        " AND subject IN :subjects AND state IN :states"
    )
    return tx.column(sql, slots=slots, subjects=list({subject for _, subject in wanted}), states=list(states))


def written_by(tx: Transaction, run_ids: Sequence[str]) -> list[tuple[str, str, int]]:
    """Each (memory, run, the last step of the run before it was written), in the order of writing."""
    sql = "SELECT position, id, run_id, step FROM memories WHERE tenant = :tenant AND run_id IN :ids"
    return [(memory_id, run_id, step) for _, memory_id, run_id, step in sorted(tx.rows(sql, ids=run_ids))]


def ids_in_scopes(tx: Transaction, scope_ids: Sequence[str]) -> list[str]:
    return tx.column("SELECT id FROM memories WHERE tenant = :tenant AND scope_id IN :ids", ids=scope_ids)


def active_in(tx: Transaction, scope_id: str) -> Iterator[Record]:
    """In no order, so that a caller who wants only one does not pay for the rest."""
    sql = f"{_SELECT} AND m.scope_id = :scope_id AND m.state = 'active'"
    return map(record_from, tx.stream(sql, scope_id=scope_id))


def scan(
    tx: Transaction,
    names: Names,
    *,
    scope: Mapping[str, str] | None = None,
    states: Collection[State] = (),
    kind: Kind | None = None,
    risk: Risk | None = None,
    key: str | None = None,
    after: Record | None = None,
    newest_first: bool = False,
) -> Iterator[Record]:
    """Memories in the order of writing, by their stored columns. Those written at once in two scopes go by id."""
    by_slot = bool(scope and key)
    slots = [names.slot(id, key) for id in scopes.containing(tx, names, scope)] if scope and key else []
    conditions = {
        "m.slot IS NOT NULL AND m.slot IN :slots": by_slot,
        f"m.scope_id IN {scopes.CONTAINING}": scope and not by_slot,
        "m.state IN :states": states,
        "m.kind = :kind": kind,
        "m.risk = :risk": risk,
        f"(m.position, m.id) {'<' if newest_first else '>'} (:after, :after_id)": after,
    }
    where = "".join(f" AND {condition}" for condition, wanted in conditions.items() if wanted)
    # With a scope, sorting its few rows beats walking the whole tenant in order.
    direction = " DESC" if newest_first else ""
    order = f"m.position{' + 0' if scope else ''}{direction}, m.id{direction}"
    parameters = {
        "slots": slots,
        "states": list(states),
        "kind": kind and kind.value,
        "risk": risk and risk.value,
        "after": after and after.position,
        "after_id": after and after.id,
    }
    rows = tx.stream(
        f"{_SELECT}{where} ORDER BY {order}", **parameters, **scopes.containing_parameters(names, scope or {})
    )
    return map(record_from, rows)


def wipe(tx: Transaction, ids: Sequence[str]) -> None:
    """Destroy the text of every revision, and all that was computed from it."""
    tx.run("UPDATE revisions SET body = '' WHERE tenant = :tenant AND memory_id IN :ids", ids=ids)
    tx.run("DELETE FROM vectors WHERE tenant = :tenant AND memory_id IN :ids", ids=ids)
    blanks = "terms = :none, slot = NULL, subject = '', readings = '', identity = NULL"
    sql = f"UPDATE memories SET {blanks} WHERE tenant = :tenant AND id IN :ids"
    tx.run(sql, ids=ids, none=b"")


def revisions_unlike_ledger(tx: Transaction) -> Iterable[Row]:
    """Each (memory, digest) that the tenant's chain has no event for."""
    # One pass over each table. With NOT EXISTS, a planner that lacks statistics reads the ledger for every row.
    return tx.rows(
        "SELECT memory_id, digest FROM revisions WHERE tenant = :tenant"
        " EXCEPT SELECT subject, digest FROM ledger WHERE tenant = :tenant"
    )
