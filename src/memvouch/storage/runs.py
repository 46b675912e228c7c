"""Runs, their steps, and the memories that they were given."""

from collections.abc import Sequence
from functools import lru_cache
from typing import cast

from memvouch.model.memory import Record
from memvouch.model.recall import Numbering
from memvouch.model.run import AnyStep, Exposure, RunInfo, Step
from memvouch.model.times import to_micros
from memvouch.storage.database import Transaction, decode, encode, encode_readable
from memvouch.storage.names import Names

_ANY_STEP = cast("type[AnyStep]", AnyStep)
_EXPOSURES = "SELECT e.run_id, e.memory_id, e.revision, e.step, e.in_context, e.number"


def load(tx: Transaction, run_id: str) -> tuple[RunInfo, str, int] | None:
    """A run, the id of its scope, and the number of its last step."""
    row = tx.row(
        "SELECT body, scope_id, (SELECT max(number) FROM steps WHERE tenant = :tenant AND run_id = :id)"
        " FROM runs WHERE tenant = :tenant AND id = :id",
        id=run_id,
    )
    if row is None:
        return None
    run = decode(row[0], RunInfo)
    return run, row[1], max(row[2] or 0, run.last_expired_step)


def load_all(tx: Transaction, ids: Sequence[str]) -> list[RunInfo]:
    bodies = tx.column("SELECT body FROM runs WHERE tenant = :tenant AND id IN :ids", ids=ids)
    return [decode(body, RunInfo) for body in bodies]


def save(tx: Transaction, names: Names, run: RunInfo) -> None:
    """Its scope's id is set once, so that it outlives the erasure of the scope itself."""
    tx.insert(
        "runs",
        "(tenant, id) DO UPDATE SET requester = :requester, body = :body",
        id=run.id,
        scope_id=names.scope(run.scope),
        requester=None if run.requester is None else names.person(run.requester),
        opened_at=to_micros(run.opened_at),
        body=encode(run),
    )


def ids_in_scopes(tx: Transaction, scope_ids: Sequence[str]) -> list[str]:
    return tx.column("SELECT id FROM runs WHERE tenant = :tenant AND scope_id IN :ids", ids=scope_ids)


def ids_requested_by(tx: Transaction, person_id: str) -> list[str]:
    sql = "SELECT id FROM runs WHERE tenant = :tenant AND requester IS NOT NULL AND requester = :person"
    return tx.column(sql, person=person_id)


def ids_newest_first(tx: Transaction, scope_ids: Sequence[str] | None) -> list[str]:
    where = "" if scope_ids is None else " AND scope_id IN :ids"
    sql = f"SELECT id FROM runs WHERE tenant = :tenant{where} ORDER BY opened_at DESC, id DESC"
    return tx.column(sql, ids=scope_ids)


def add_step(tx: Transaction, run_id: str, number: int, step: Step) -> None:
    tx.insert(
        "steps", run_id=run_id, number=number, at=to_micros(step.at), body=encode_readable(step, _ANY_STEP)
    )


def steps_of(tx: Transaction, run_ids: Sequence[str]) -> list[tuple[str, int, AnyStep]]:
    rows = tx.rows(
        "SELECT run_id, number, body FROM steps WHERE tenant = :tenant AND run_id IN :ids ORDER BY run_id, number",
        ids=run_ids,
    )
    return [(run_id, number, decode(body, _ANY_STEP)) for run_id, number, body in rows]


def steps_mentioning(tx: Transaction, run_id: str, record_id: str) -> list[AnyStep]:
    sql = "SELECT body FROM steps WHERE tenant = :tenant AND run_id = :run_id AND body LIKE :pattern"
    return [decode(body, _ANY_STEP) for body in tx.column(sql, run_id=run_id, pattern=f'%"{record_id}"%')]


def replace_step(tx: Transaction, run_id: str, number: int, step: Step) -> None:
    sql = "UPDATE steps SET body = :body WHERE tenant = :tenant AND run_id = :run_id AND number = :number"
    tx.later(sql, run_id=run_id, number=number, body=encode(step))


def expose(
    tx: Transaction, names: Names, run_id: str, step: int, records: Sequence[Record], numbering: Numbering
) -> None:
    """The step is that of the first time: all that the run did after it may rest on the memory."""
    for record in records:
        number = numbering.numbers[record.id]
        tx.insert(
            "exposures",
            _on_second_exposure(record.marks.rolled_back),
            run_id=run_id,
            memory_id=record.id,
            scope_id=names.scope(record.content.scope),
            revision=record.content.revision,
            step=step,
            in_context=1,
            number=number,
            ref=numbering.ref if number == numbering.last else None,
        )


@lru_cache(maxsize=16)
def _on_second_exposure(rolled_back: tuple[int, ...]) -> str:
    # A revision that was rolled back stays in the context, and taints it, until the run rebuilds.
    kept = "".join(f", {number:d}" for number in rolled_back)
    changed = f"exposures.in_context = 0 OR exposures.revision NOT IN (excluded.revision{kept})"
    return (
        "(tenant, run_id, memory_id) DO UPDATE SET in_context = 1, number = excluded.number,"
        " ref = coalesce(exposures.ref, excluded.ref),"
        f" revision = CASE WHEN {changed} THEN excluded.revision ELSE exposures.revision END"
        f" WHERE exposures.number = 0 OR {changed}"
    )


def numbering_of(tx: Transaction, run_id: str, memory_ids: Sequence[str]) -> Numbering:
    """Give the numbers that these have in a run. The row with its highest number holds its ref."""
    of_run = "FROM exposures WHERE tenant = :tenant AND run_id = :run_id"
    found = tx.rows(
        f"SELECT number, ref, memory_id {of_run} AND number > 0"
        f" AND (memory_id IN :ids OR number = (SELECT max(number) {of_run})) ORDER BY number",
        run_id=run_id,
        ids=memory_ids,
    )
    rows = list(found)
    last, ref, _ = rows[-1] if rows else (0, "", "")
    return Numbering({memory_id: number for number, _, memory_id in rows}, last, ref or "")


def numbered_under(tx: Transaction, ref: str) -> dict[int, str]:
    """Give the memories by number, as some run had them when it had this ref."""
    rows = tx.rows(
        "SELECT e.number, e.memory_id"
        " FROM (SELECT run_id, number FROM exposures WHERE tenant = :tenant AND ref = :ref LIMIT 1) AS named"
        " CROSS JOIN exposures e"
        " WHERE e.tenant = :tenant AND e.run_id = named.run_id AND e.number BETWEEN 1 AND named.number",
        ref=ref,
    )
    return dict(rows)


def keep_tainted(tx: Transaction, run_ids: Sequence[str]) -> None:
    """For runs whose exposure a restore may have lost: each now holds a memory that does not exist."""
    for run_id in run_ids:
        on_conflict = "(tenant, run_id, memory_id) DO UPDATE SET in_context = 1"
        tx.insert(
            "exposures",
            on_conflict,
            run_id=run_id,
            memory_id="lost",
            scope_id="",
            revision=0,
            step=0,
            in_context=1,
        )


def _exposure(
    run_id: str, memory_id: str, revision: int, step: int, in_context: int, number: int
) -> Exposure:
    return Exposure(run_id, memory_id, revision, step, bool(in_context), number)


def exposures_of(tx: Transaction, run_ids: Sequence[str]) -> list[Exposure]:
    rows = tx.rows(
        f"{_EXPOSURES} FROM exposures e WHERE e.tenant = :tenant AND e.run_id IN :ids", ids=run_ids
    )
    return sorted((_exposure(*row) for row in rows), key=lambda exposure: (exposure.step, exposure.memory_id))


def exposures_to(tx: Transaction, memory_ids: Sequence[str]) -> list[Exposure]:
    # CROSS JOIN fixes the order of the join in SQLite, and is a plain join in PostgreSQL.
    rows = tx.rows(
        f"{_EXPOSURES} FROM memories m CROSS JOIN exposures e WHERE m.tenant = :tenant AND m.id IN :ids"
        " AND e.tenant = m.tenant AND e.scope_id = m.scope_id AND e.memory_id = m.id",
        ids=memory_ids,
    )
    return [_exposure(*row) for row in rows]


def clear_context(tx: Transaction, run_id: str) -> None:
    tx.run("UPDATE exposures SET in_context = 0 WHERE tenant = :tenant AND run_id = :id", id=run_id)


def move_exposures(tx: Transaction, memory_id: str, old_scope_id: str, new_scope_id: str) -> None:
    sql = (
        "UPDATE exposures SET scope_id = :new WHERE tenant = :tenant AND scope_id = :old AND memory_id = :id"
    )
    tx.run(sql, id=memory_id, old=old_scope_id, new=new_scope_id)
