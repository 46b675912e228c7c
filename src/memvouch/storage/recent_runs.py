"""Finding runs without decoding every run of an old store."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime

from memvouch.model.run import RunInfo
from memvouch.model.times import to_micros
from memvouch.storage import scopes
from memvouch.storage.database import Transaction, as_pattern, decode
from memvouch.storage.names import Names

_PLAIN_RUN = re.compile(r"[a-z0-9]+")
_MOST_NEEDLES = 3


def recent_runs(
    tx: Transaction, names: Names, scope: Mapping[str, str], limit: int, agent: str | None = None
) -> list[RunInfo]:
    """Those whose scope contains these pairs, newest first, less the erased."""
    where = f" AND scope_id IN {scopes.CONTAINING}" if scope else ""
    parameters = dict(scopes.containing_parameters(names, scope))
    if agent is not None:
        where, parameters["pattern"] = f"{where} AND body LIKE :pattern", f'%"agent":{as_pattern(agent)}%'
    sql = f"SELECT body FROM runs WHERE tenant = :tenant{where} ORDER BY opened_at DESC, id DESC LIMIT :limit"
    found = (decode(body, RunInfo) for body in tx.column(sql, limit=limit, **parameters))
    return [run for run in found if not run.erased and agent in (None, run.agent)]


def candidate_ids(
    tx: Transaction,
    *,
    words: Sequence[str] = (),
    scope_ids: Sequence[str] | None = None,
    requester: str | None = None,
    agent: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
    reported: bool = False,
    in_steps: bool = True,
) -> list[str]:
    """Narrow the runs, newest first. It may keep too many, and never too few. `words` are in lower case."""
    plain = sorted(set(_PLAIN_RUN.findall(" ".join(words))), key=len, reverse=True)[:_MOST_NEEDLES]
    needles = {f"needle_{number}": f"%{word}%" for number, word in enumerate(plain)}
    holding = "lower(body) LIKE :{0}"
    if in_steps:
        holding = f"({holding} OR id IN (SELECT run_id FROM steps WHERE tenant = :tenant AND {holding}))"
    optional = {
        "(scope_id IN :scope_ids OR requester = :requester)": scope_ids is not None,
        "body LIKE :agent": agent,
        "opened_at >= :since": since,
        "opened_at < :until": until,
        "id IN (SELECT id FROM register WHERE tenant = :tenant AND kind = 'feedback')": reported,
    } | {holding.format(name): True for name in needles}
    where = "".join(f" AND {condition}" for condition, wanted in optional.items() if wanted)
    return tx.column(
        f"SELECT id FROM runs WHERE tenant = :tenant{where} ORDER BY opened_at DESC, id DESC",
        scope_ids=scope_ids,
        requester=requester or "",
        agent=agent and f'%"agent":{as_pattern(agent)}%',
        since=since and to_micros(since),
        until=until and to_micros(until),
        **needles,
    )
