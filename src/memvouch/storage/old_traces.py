"""Finding and deleting the steps and runs that are past their retention."""

from collections.abc import Sequence

from memvouch.storage.database import Transaction

Place = tuple[str, int]
"""A run's id, and the number of one of its steps."""


def run_ids_before(tx: Transaction, micros: int) -> list[str]:
    """Every run with a step older than this."""
    return tx.column("SELECT DISTINCT run_id FROM steps WHERE tenant = :tenant AND at < :at", at=micros)


def steps_after(tx: Transaction, place: Place, limit: int) -> list[tuple[Place, int]]:
    """The next steps in the order of their key, each with its time."""
    rows = tx.rows(
        "SELECT run_id, number, at FROM steps WHERE tenant = :tenant AND (run_id, number) > (:run_id, :number)"
        " ORDER BY run_id, number LIMIT :limit",
        run_id=place[0],
        number=place[1],
        limit=limit,
    )
    return [((run_id, number), at) for run_id, number, at in rows]


def authors_among(tx: Transaction, run_ids: Sequence[str]) -> set[str]:
    """Those that wrote a memory or recorded evidence."""
    sql = "SELECT DISTINCT run_id FROM {} WHERE tenant = :tenant AND run_id IN :ids"
    return {id for table in ("memories", "evidence") for id in tx.column(sql.format(table), ids=run_ids)}


def delete_steps(tx: Transaction, run_id: str, numbers: Sequence[int]) -> None:
    sql = "DELETE FROM steps WHERE tenant = :tenant AND run_id = :run_id AND number = :number"
    for number in numbers:
        tx.later(sql, run_id=run_id, number=number)


def delete_run(tx: Transaction, run_id: str) -> None:
    tx.later("DELETE FROM runs WHERE tenant = :tenant AND id = :id", id=run_id)
