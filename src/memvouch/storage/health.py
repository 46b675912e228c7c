"""The aggregates behind a tenant's status. A day is counted from 1970."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime

from memvouch.model.health import Delivery
from memvouch.model.run import RunInfo
from memvouch.model.times import from_micros
from memvouch.model.vocabulary import Kind, Risk, State
from memvouch.rules import life
from memvouch.rules.recheck import RECHECKED
from memvouch.rules.review import POLICY_ROLE
from memvouch.storage import memories
from memvouch.storage.database import Row, Transaction, decode
from memvouch.storage.finding import OVERDUE, SET_ASIDE
from memvouch.storage.register import Register

DAY = 86_400_000_000
SUBMITTED = ("write:pending", "submit:new", "submit:edit", "submit:recheck")
"""The ledger's actions that put a revision in the review queue."""

DELIVERIES = Register("webhook", Delivery)
UPKEEP = Register("upkeep", datetime)
"""When a worker last began its upkeep, and when one last finished."""
BEGAN, FINISHED = "began", "finished"

_LEFT_THE_QUEUE = (*SUBMITTED, "approve", "reject", "lapse", "revoke", "retire", "erase", "renew", "rollback")
_DUE = f"m.state = 'active' AND {OVERDUE}"
_FOR_THE_RULE = f"m.state = 'active' AND {SET_ASIDE}"
_ARCHIVED = """marks LIKE '%"archived":true%'"""


def census(tx: Transaction, now: int) -> tuple[dict[State, int], Counter[int | None]]:
    """The memories by state; and the overdue by the day of their date, or under None if that has not passed."""
    # Most are active and fresh, and those need only be counted.
    rows = tx.rows(
        f"SELECT CASE WHEN {_DUE} THEN 'due' ELSE state END, kind, risk, CASE WHEN {_ARCHIVED} THEN 1 ELSE 0 END,"
        f" CASE WHEN review_at <= :now THEN review_at / {DAY} END, CASE WHEN {_FOR_THE_RULE} THEN id END, count(*)"
        f" FROM memories m WHERE tenant = :tenant AND (state != 'active' OR {OVERDUE} OR {SET_ASIDE})"
        " GROUP BY 1, 2, 3, 4, 5, 6",
        now=now,
    )
    counts, overdue, set_aside = dict.fromkeys(State, 0), Counter[int | None](), []
    for state, kind, risk, archived, day, memory_id, count in list(rows):
        if memory_id is not None:
            set_aside.append(memory_id)
            continue
        counts[State(state)] += count
        if state in RECHECKED and not archived and life.kind_steers(Kind(kind), Risk(risk)):
            overdue[day] += count
    for record in memories.load(tx, set_aside):
        counts[life.own_state(record, from_micros(now), life.as_announced)[0]] += 1
    counts[State.ACTIVE] = tx.column("SELECT count(*) FROM memories WHERE tenant = :tenant")[0] - sum(
        counts.values()
    )
    [lapsed] = tx.column(
        "SELECT count(*) FROM submissions s CROSS JOIN memories m WHERE s.tenant = :tenant AND s.state = 'pending'"
        " AND s.lapses_at <= :now AND m.tenant = s.tenant AND m.id = s.memory_id AND m.state = 'pending'",
        now=now,
    )
    counts[State.PENDING] -= lapsed
    counts[State.LAPSED] += lapsed
    return counts, overdue


def waiting(tx: Transaction, now: int) -> dict[State, int]:
    rows = tx.rows(
        "SELECT state, count(*) FROM submissions WHERE tenant = :tenant"
        " AND (state = 'approved' OR (state = 'pending' AND lapses_at > :now)) GROUP BY state",
        now=now,
    )
    return {State(state): count for state, count in rows}


def next_to_lapse(tx: Transaction, now: int) -> list[str]:
    return tx.column(
        "SELECT memory_id FROM submissions WHERE tenant = :tenant AND state = 'pending' AND lapses_at > :now"
        " ORDER BY lapses_at LIMIT 1",
        now=now,
    )


def registered_by_day(tx: Transaction, kind: str, state: str = "") -> dict[int, int]:
    rows = tx.rows(
        f"SELECT at / {DAY}, count(*) FROM register WHERE tenant = :tenant AND kind = :kind AND state = :state"
        " GROUP BY 1",
        kind=kind,
        state=state,
    )
    return {row[0]: row[1] for row in rows}


def releases_by_people(tx: Transaction, since: int) -> Iterable[Row]:
    """When each was released, and when its digest first entered the ledger."""
    # The "+ 0" keeps each lookup on the subject's index.
    return tx.rows(
        "SELECT c.at, (SELECT min(l.at + 0) FROM ledger l WHERE l.tenant = :tenant AND l.subject = c.memory_id"
        " AND l.digest = c.digest) FROM receipts c"
        " WHERE c.tenant = :tenant AND c.act = 'release' AND c.role != :policy AND c.at >= :since",
        policy=POLICY_ROLE,
        since=since,
    )


def stays_in_queue(tx: Transaction, since: int, lapse: int) -> Iterable[Row]:
    """How many revisions came on one day, would lapse on another, and left on a third or not at all."""
    return tx.rows(
        f"SELECT s.at / {DAY}, (s.at + :lapse) / {DAY}, (SELECT min(e.at + 0) / {DAY} FROM ledger e"
        " WHERE e.tenant = :tenant AND e.subject = s.subject AND e.position + 0 > s.position"
        " AND e.action IN :left), count(*)"
        " FROM ledger s WHERE s.tenant = :tenant AND s.at >= :since AND s.action IN :submitted GROUP BY 1, 2, 3",
        since=since - lapse,
        lapse=lapse,
        left=_LEFT_THE_QUEUE,
        submitted=SUBMITTED,
    )


def revocations(tx: Transaction, since: int) -> dict[str, int]:
    """When each memory or piece of evidence was revoked."""
    sql = "SELECT subject, at FROM ledger WHERE tenant = :tenant AND at >= :since AND action = 'revoke'"
    return {row[0]: row[1] for row in tx.rows(sql, since=since)}


def runs_given(tx: Transaction, memory_ids: Sequence[str]) -> Iterable[tuple[str, bool, RunInfo]]:
    """Each memory with each run that was given it, and whether it is still in that run's context."""
    rows = tx.rows(
        "SELECT e.memory_id, e.in_context, r.body FROM memories m CROSS JOIN exposures e CROSS JOIN runs r"
        " WHERE m.tenant = :tenant AND m.id IN :ids AND e.tenant = m.tenant AND e.scope_id = m.scope_id"
        " AND e.memory_id = m.id AND r.tenant = e.tenant AND r.id = e.run_id",
        ids=memory_ids,
    )
    return ((memory_id, bool(held), decode(body, RunInfo)) for memory_id, held, body in rows)


def events_of(tx: Transaction, actions: Sequence[str], after: int, up_to: int, limit: int) -> list[Row]:
    """Each as its position, time, action, subject, digest and hash."""
    return list(
        tx.rows(
            "SELECT position, at, action, subject, digest, hash FROM ledger WHERE tenant = :tenant"
            " AND position > :after AND position <= :up_to AND action IN :actions ORDER BY position LIMIT :limit",
            actions=actions,
            after=after,
            up_to=up_to,
            limit=limit,
        )
    )
