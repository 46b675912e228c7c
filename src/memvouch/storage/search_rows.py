"""The rows that search is built from: each memory's listing, terms, vectors and readings. All can be computed again."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from memvouch.inference.words import without_words
from memvouch.model.assertions import Readings
from memvouch.model.errors import StoreCorrupt
from memvouch.model.memory import Record
from memvouch.model.search import Entry
from memvouch.model.vocabulary import State
from memvouch.rules.lineage import ancestors
from memvouch.storage import listings
from memvouch.storage.database import Row, Transaction, as_pattern, encode
from memvouch.storage.memories import COLUMNS, JOINED, load, record_from
from memvouch.text.terms import analyse

_LOADED_AT_ONCE = 10_000
_LARGEST_COMPONENT = 1.001
_VECTOR = "LEFT JOIN vectors v ON v.tenant = m.tenant AND v.memory_id = m.id AND v.embedder = :embedder"
_ENTRY = "m.id, m.position, m.listing, m.terms, v.vector, m.readings"
_CHANGED = "m.tenant = :tenant AND m.scope_id = :scope_id AND m.changed > :position"


class Changes(NamedTuple):
    erased: list[str]
    entries: list[Entry]
    damaged: Sequence[str] = ()
    ancestry: Sequence[tuple[str, str]] = ()
    """Each ancestor of an entry, with that entry's id."""


def changed_since(tx: Transaction, scope_id: str, position: int, embedder: str) -> Iterator[Changes]:
    sql = f"SELECT {_ENTRY} FROM memories m {_VECTOR} WHERE {_CHANGED}"
    return (_changes(tx, rows) for rows in _batches(tx, sql, scope_id, position, embedder))


def by_id(tx: Transaction, scope_id: str, ids: Sequence[str], embedder: str) -> Iterator[Changes]:
    sql = f"SELECT {_ENTRY}, m.scope_id FROM memories m {_VECTOR} WHERE m.tenant = :tenant AND m.id IN :ids"
    rows = tx.rows(sql, ids=ids, embedder=embedder)
    yield _changes(tx, [row[:-1] for row in rows if row[-1] == scope_id])


def ids_changed(tx: Transaction, scope_id: str, position: int) -> list[str]:
    return tx.column(f"SELECT m.id FROM memories m WHERE {_CHANGED}", scope_id=scope_id, position=position)


def ids_damaged(tx: Transaction, embedder: str, among: Sequence[str] | None = None) -> list[str]:
    """Find the memories whose listing, terms or vector cannot be read: among these, or in the whole tenant."""
    sql = f"SELECT {_ENTRY} FROM memories m {_VECTOR} WHERE m.tenant = :tenant AND m.state != 'erased'"
    rows = iter(tx.stream(sql if among is None else f"{sql} AND m.id IN :ids", ids=among, embedder=embedder))
    batches = iter(lambda: list(islice(rows, _LOADED_AT_ONCE)), [])
    return sorted(memory_id for batch in batches for memory_id in _readable(batch)[2])


def _changes(tx: Transaction, rows: list[Row]) -> Changes:
    entries, incomplete, damaged = _readable([row for row in rows if row[2] != listings.ERASED])
    erased = [row[0] for row in rows if row[2] == listings.ERASED]
    if erased:
        # A listing that was wiped by accident looks just like that of an erased memory.
        damaged += [record.id for record in load(tx, erased) if record.state is not State.ERASED]
    known, wanted = dict[str, Record](), set(incomplete)
    while wanted:
        records = load(tx, sorted(wanted))
        known |= {record.id: record for record in records}
        wanted = {source for record in records for source in record.content.derived_from} - known.keys()
    derived = {id: known[id] for id in incomplete if id in known and known[id].state is not State.ERASED}
    entries = [listings.completed(e, derived[e.id], known) if e.id in derived else e for e in entries]
    ancestry = [
        (source.id, id)
        for id in derived
        for source, _, _ in ancestors(known[id], known)
        if source is not None
    ]
    return Changes(erased, entries, damaged, ancestry)


def _readable(rows: list[Row]) -> tuple[list[Entry], list[str], list[str]]:
    """Read rows together, and halve them until the damaged stand alone. Those ids come last."""
    with suppress(StoreCorrupt):
        if _are_words([row[3] for row in rows]) and _are_vectors([row[4] for row in rows]):
            return *listings.entries_from(rows), []
    if len(rows) == 1:
        return [], [], [rows[0][0]]
    first, second = _readable(rows[: len(rows) // 2]), _readable(rows[len(rows) // 2 :])
    return first[0] + second[0], first[1] + second[1], first[2] + second[2]


def _are_words(blobs: Sequence[object]) -> bool:
    """Say whether each is a whole number of four-byte values."""
    return all(type(blob) is bytes and not len(blob) % 4 for blob in blobs)


def _are_vectors(blobs: Sequence[bytes | None]) -> bool:
    """Say whether each that is there could be a unit vector."""
    vectors = [blob for blob in blobs if blob is not None]
    if not (
        _are_words(vectors) and _are_words(vectors := list(map(without_words, vectors))) and all(vectors)
    ):
        return False
    values = np.frombuffer(b"".join(vectors), "<f4")
    return bool(values.min(initial=0) >= -_LARGEST_COMPONENT and values.max(initial=0) <= _LARGEST_COMPONENT)


def refused_since(tx: Transaction, scope_id: str, position: int, embedder: str) -> Iterator[Changes]:
    """These are indexed by their text alone, since a new key or condition must not disguise one.

    Each former text has an entry of its own, under the memory's id, a slash and its number.
    """
    sql = f"SELECT {COLUMNS}, v.vector FROM {JOINED} {_VECTOR} WHERE {_CHANGED} AND m.refused = 1"
    for rows in _batches(tx, sql, scope_id, position, embedder):
        changes = Changes([], [])
        for row in rows:
            if (record := record_from(row)).state is State.ERASED:
                changes.erased.append(record.id)
            else:
                terms = analyse(record.content.text)
                vector = row[-1] if _are_vectors([row[-1]]) else None
                entry = listings.entry_of(record, terms, vector, all_words=True)
                changes.entries.append(entry)
                changes.entries.extend(
                    replace(entry, id=f"{record.id}/{number}", terms=analyse(text), vector=None)
                    for number, text in enumerate(record.marks.former_texts)
                )
        yield changes


def _batches(tx: Transaction, sql: str, scope_id: str, position: int, embedder: str) -> Iterable[list[Row]]:
    # Only a first load is large enough to be worth a cursor.
    read = tx.rows if position else tx.stream
    rows = iter(read(sql, scope_id=scope_id, position=position, embedder=embedder))
    return iter(lambda: list(islice(rows, _LOADED_AT_ONCE)), [])


def count_changed(tx: Transaction, scope_id: str, position: int, *, up_to: int) -> int:
    sql = f"SELECT count(*) FROM (SELECT 1 FROM memories m WHERE {_CHANGED} LIMIT :up_to) AS found"
    return int(tx.column(sql, scope_id=scope_id, position=position, up_to=up_to)[0])


def read_back(tx: Transaction, memory_id: str, embedder: str) -> tuple[Record, Entry] | None:
    """A memory as the rules will load it, and as an index will."""
    sql = f"SELECT {COLUMNS}, {_ENTRY} FROM {JOINED} {_VECTOR} WHERE m.tenant = :tenant AND m.id = :id"
    row = tx.row(sql, id=memory_id, embedder=embedder)
    if row is None:
        return None
    [entry], _ = listings.entries_from([row[-6:]], all_words=True)
    return record_from(row), entry


def vectors_of(tx: Transaction, ids: Sequence[str], embedder: str) -> dict[str, bytes]:
    sql = "SELECT memory_id, vector FROM vectors WHERE tenant = :tenant AND memory_id IN :ids AND embedder = :embedder"
    return {row[0]: row[1] for row in tx.rows(sql, ids=ids, embedder=embedder)}


def put_vector(tx: Transaction, memory_id: str, embedder: str, vector: bytes) -> None:
    on_conflict = "(tenant, memory_id, embedder) DO UPDATE SET vector = excluded.vector"
    tx.insert("vectors", on_conflict, memory_id=memory_id, embedder=embedder, vector=vector)


def ids_unread(tx: Transaction, version: str, most: int) -> list[str]:
    """Name the latest memories in use that this version of the reader has not read."""
    sql = (
        "SELECT id FROM memories WHERE tenant = :tenant AND state = 'active' AND readings NOT LIKE :read"
        " ORDER BY position DESC LIMIT :most"
    )
    return tx.column(sql, read=_read_by(version), most=most)


def ids_unread_in(tx: Transaction, version: str, scope_ids: Sequence[str]) -> list[str]:
    """Name all that it has not read in some scopes, in use or not."""
    sql = (
        "SELECT id FROM memories WHERE tenant = :tenant AND scope_id IN :ids AND state <> 'erased'"
        " AND readings NOT LIKE :read ORDER BY position"
    )
    return tx.column(sql, ids=scope_ids, read=_read_by(version))


def _read_by(version: str) -> str:
    return f'{{"version":{as_pattern(version)}%'


def put_readings(tx: Transaction, memory_id: str, readings: Readings) -> None:
    sql = "UPDATE memories SET readings = :readings WHERE tenant = :tenant AND id = :id"
    tx.later(sql, id=memory_id, readings=encode(readings))


def drop_vectors(tx: Transaction, memory_id: str) -> None:
    tx.run("DELETE FROM vectors WHERE tenant = :tenant AND memory_id = :id", id=memory_id)


def drop_vector(tx: Transaction, memory_id: str, embedder: str) -> None:
    sql = "DELETE FROM vectors WHERE tenant = :tenant AND memory_id = :id AND embedder = :embedder"
    tx.run(sql, id=memory_id, embedder=embedder)


def drop_other_embedders(tx: Transaction, embedder: str) -> None:
    tx.run("DELETE FROM vectors WHERE tenant = :tenant AND embedder != :embedder", embedder=embedder)


def mark_changed(tx: Transaction, ids: Sequence[str], position: int) -> None:
    sql = "UPDATE memories SET changed = :position WHERE tenant = :tenant AND id IN :ids"
    tx.run(sql, ids=ids, position=position)


def refresh(tx: Transaction, record: Record, terms: bytes) -> None:
    sql = "UPDATE memories SET listing = :listing, terms = :terms WHERE tenant = :tenant AND id = :id"
    tx.later(sql, id=record.id, listing=listings.listing_of(record), terms=terms)
