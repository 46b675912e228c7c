"""The latest runs, for measurements that must cost the same however old a store is."""

from collections.abc import Mapping

from memvouch.model.run import RunInfo
from memvouch.storage import scopes
from memvouch.storage.database import Transaction, decode, encode
from memvouch.storage.names import Names


def recent_runs(
    tx: Transaction, names: Names, scope: Mapping[str, str], limit: int, agent: str | None = None
) -> list[RunInfo]:
    """Those whose scope contains these pairs, newest first, less the erased."""
    where = f" AND scope_id IN {scopes.CONTAINING}" if scope else ""
    parameters = dict(scopes.containing_parameters(names, scope))
    if agent is not None:
        # Only PostgreSQL reads a backslash in a pattern as an escape, so each becomes "any character".
        needle = encode(agent).replace("\\", "_").replace("%", "_")
        where, parameters["pattern"] = f"{where} AND body LIKE :pattern", f'%"agent":{needle}%'
    sql = f"SELECT body FROM runs WHERE tenant = :tenant{where} ORDER BY opened_at DESC, id DESC LIMIT :limit"
    found = (decode(body, RunInfo) for body in tx.column(sql, limit=limit, **parameters))
    return [run for run in found if not run.erased and agent in (None, run.agent)]
