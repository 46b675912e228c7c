"""The rows that search is built from: each memory's terms and vectors. All can be computed again."""

from collections.abc import Iterator, Sequence

from memvouch.model.memory import Record
from memvouch.storage.database import Transaction
from memvouch.storage.memories import COLUMNS, JOINED, record_from

_WITH_VECTOR = (
    f"{JOINED} LEFT JOIN vectors v ON v.tenant = m.tenant AND v.memory_id = m.id AND v.embedder = :embedder"
)
_SELECT = f"SELECT {COLUMNS}, m.terms, v.vector FROM {_WITH_VECTOR} WHERE m.tenant = :tenant"

Indexed = tuple[Record, bytes, bytes | None]


def changed_since(
    tx: Transaction, scope_id: str, position: int, embedder: str, *, refused: bool
) -> Iterator[Indexed]:
    sql = f"{_SELECT} AND m.scope_id = :scope_id AND m.changed > :position{' AND m.refused = 1' if refused else ''}"
    # Only a first load is large enough to be worth a cursor.
    for row in (tx.rows if position else tx.stream)(
        sql, scope_id=scope_id, position=position, embedder=embedder
    ):
        yield record_from(row), row[-2], row[-1]


def read_back(tx: Transaction, memory_id: str, embedder: str) -> Indexed | None:
    row = tx.row(f"{_SELECT} AND m.id = :id", id=memory_id, embedder=embedder)
    return None if row is None else (record_from(row), row[-2], row[-1])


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


def put_terms(tx: Transaction, memory_id: str, terms: bytes) -> None:
    tx.later(
        "UPDATE memories SET terms = :terms WHERE tenant = :tenant AND id = :id", id=memory_id, terms=terms
    )
