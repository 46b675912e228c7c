"""The rows that search is built from: each memory's listing, terms and vectors. All can be computed again."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from memvouch.model.memory import Record
from memvouch.model.search import Entry
from memvouch.model.vocabulary import State
from memvouch.storage import listings
from memvouch.storage.database import Row, Transaction
from memvouch.storage.memories import COLUMNS, JOINED, record_from
from memvouch.text.terms import analyse

_LOADED_AT_ONCE = 10_000
_VECTOR = "LEFT JOIN vectors v ON v.tenant = m.tenant AND v.memory_id = m.id AND v.embedder = :embedder"
_ENTRY = "m.id, m.position, m.listing, m.terms, v.vector"
_CHANGED = "m.tenant = :tenant AND m.scope_id = :scope_id AND m.changed > :position"


class Changes(NamedTuple):
    erased: list[str]
    entries: list[Entry]


def changed_since(tx: Transaction, scope_id: str, position: int, embedder: str) -> Iterator[Changes]:
    sql = f"SELECT {_ENTRY} FROM memories m {_VECTOR} WHERE {_CHANGED}"
    for rows in _batches(tx, sql, scope_id, position, embedder):
        erased = [row[0] for row in rows if row[2] == listings.ERASED]
        kept = [row for row in rows if row[2] != listings.ERASED] if erased else rows
        yield Changes(erased, listings.entries_from(kept))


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
                entry = listings.entry_of(record, terms, row[-1], all_words=True)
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
    return None if row is None else (record_from(row), listings.entries_from([row[-5:]], all_words=True)[0])


def put_vector(tx: Transaction, memory_id: str, embedder: str, vector: bytes) -> None:
    on_conflict = "(tenant, memory_id, embedder) DO UPDATE SET vector = excluded.vector"
    tx.insert("vectors", on_conflict, memory_id=memory_id, embedder=embedder, vector=vector)


def drop_vectors(tx: Transaction, memory_id: str) -> None:
    tx.run("DELETE FROM vectors WHERE tenant = :tenant AND memory_id = :id", id=memory_id)


def drop_other_embedders(tx: Transaction, embedder: str) -> None:
    tx.run("DELETE FROM vectors WHERE tenant = :tenant AND embedder != :embedder", embedder=embedder)


def mark_changed(tx: Transaction, ids: Sequence[str], position: int) -> None:
    sql = "UPDATE memories SET changed = :position WHERE tenant = :tenant AND id IN :ids"
    tx.run(sql, ids=ids, position=position)


def refresh(tx: Transaction, record: Record, terms: bytes) -> None:
    sql = "UPDATE memories SET listing = :listing, terms = :terms WHERE tenant = :tenant AND id = :id"
    tx.later(sql, id=record.id, listing=listings.listing_of(record), terms=terms)
