"""The latest runs, for measurements that must cost the same however old a store is."""

from collections.abc import Mapping

from memvouch.model.run import RunInfo
from memvouch.storage import scopes
from memvouch.storage.database import Transaction, decode
from memvouch.storage.names import Names


def recent_runs(tx: Transaction, names: Names, scope: Mapping[str, str], limit: int) -> list[RunInfo]:
    """Those whose scope contains these pairs, newest first, less the erased."""
    where = f" AND scope_id IN {scopes.CONTAINING}" if scope else ""
    sql = f"SELECT body FROM runs WHERE tenant = :tenant{where} ORDER BY opened_at DESC, id DESC LIMIT :limit"
    bodies = tx.column(sql, limit=limit, **scopes.containing_parameters(names, scope))
    return [run for run in (decode(body, RunInfo) for body in bodies) if not run.erased]
