"""The scopes' own chains: the events that wait to be merged into the tenant's, and the two heads of each."""

from collections.abc import Mapping, Sequence
from enum import StrEnum

from memvouch.rules.ledger import Batch
from memvouch.storage.database import Transaction


class Head(StrEnum):
    """Each is a row of its own, so that a scope's writer and a merge never wait for each other."""

    WRITTEN = "written"
    MERGED = "merged"


def add(tx: Transaction, batches: Sequence[Batch]) -> None:
    for after, scope_id, size, entries, chained in batches:
        tx.insert("scope_events", position=after, scope_id=scope_id, size=size, entries=entries, hash=chained)
    save_heads(tx, Head.WRITTEN, {batch.scope_id: batch.hash for batch in batches})


def waiting(tx: Transaction, events: int | None = None) -> list[Batch]:
    """The oldest batches: all, or those that start within so many events."""
    columns = "position, scope_id, size, entries, hash"
    if events is None:
        return [Batch(*row) for row in tx.rows(f"SELECT {columns} FROM scope_events WHERE tenant = :tenant")]
    rows = tx.rows(
        f"SELECT {columns} FROM (SELECT {columns}, sum(size) OVER (ORDER BY position, scope_id) - size AS earlier"
        " FROM scope_events WHERE tenant = :tenant) AS counted WHERE earlier < :events",
        events=events,
    )
    return [Batch(*row) for row in rows]


def remove(tx: Transaction, batches: Sequence[Batch]) -> None:
    sql = "DELETE FROM scope_events WHERE tenant = :tenant AND position = :position AND scope_id = :scope_id"
    for batch in batches:
        tx.later(sql, position=batch.after, scope_id=batch.scope_id)


def heads(tx: Transaction, head: Head, scope_ids: Sequence[str] | None = None) -> dict[str, str]:
    only = "" if scope_ids is None else " AND scope_id IN :ids"
    sql = f"SELECT scope_id, hash FROM scope_heads WHERE tenant = :tenant AND head = :head{only}"
    return {row[0]: row[1] for row in tx.rows(sql, head=head.value, ids=scope_ids)}


def save_heads(tx: Transaction, head: Head, hashes: Mapping[str, str]) -> None:
    on_conflict = "(tenant, head, scope_id) DO UPDATE SET hash = excluded.hash"
    for scope_id, chained in hashes.items():
        tx.insert("scope_heads", on_conflict, head=head.value, scope_id=scope_id, hash=chained)
