"""The figures by which a team knows whether it is keeping up with its memory."""

import math
from collections import defaultdict
from collections.abc import Iterable
from datetime import timedelta
from typing import Annotated

from msgspec import Meta

from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.engine.registers import DAMAGED, FOLLOW_UPS
from memvouch.engine.unit import Unit
from memvouch.model import ids
from memvouch.model.access import Duty
from memvouch.model.health import Day, Status, Timing
from memvouch.model.run import RebuildStep
from memvouch.model.times import from_micros, to_micros
from memvouch.model.vocabulary import State
from memvouch.operations.learning.assessments import ASSESSED, MISUSES, UNRESOLVED
from memvouch.storage import health, reviews, runs, search_rows
from memvouch.storage.health import DAY

Days = Annotated[int, Meta(ge=1, le=366)]
_Timed = tuple[int, int]
"""When something happened and how long it took, in microseconds."""


@operation("health.status", Duty.INSPECT)
def status(context: Context, *, days: Days = 30) -> Status:
    """The whole tenant's backlogs now, and its timings over the last `days`."""
    with context.reading_ledger() as unit:
        unit.require({})
        tx, now = unit.tx, to_micros(unit.now)
        waiting = health.waiting(tx, now)
        oldest = [reviews.submission_of(tx, memory_id) for memory_id in health.next_to_lapse(tx, now)]
        propagation, holding = _propagation(unit, now - days * DAY)
        by_state, overdue = health.census(tx, now)
        left_out = DAMAGED.all(tx)
        return Status(
            at=unit.now,
            days=days,
            memories=by_state,
            review_backlog=waiting.get(State.PENDING, 0),
            oldest_waiting_since=next((found.submitted_at for found in oldest if found), None),
            awaiting_release=waiting.get(State.APPROVED, 0),
            time_to_release=_timing(_releases(unit, now - days * DAY)),
            inappropriate_use=sum(health.registered_by_day(tx, MISUSES.kind).values()),
            unresolved_feedback=sum(health.registered_by_day(tx, ASSESSED.kind, UNRESOLVED).values()),
            overdue_rechecks=overdue.total(),
            revocation_propagation=_timing(propagation),
            runs_holding_revoked=len(holding),
            open_follow_ups=sum(health.registered_by_day(tx, FOLLOW_UPS.kind, "open").values()),
            upkeep_at=health.UPKEEP.get(tx, health.FINISHED),
            failing_webhooks=[hook.name for hook in health.DELIVERIES.all(tx) if hook.failures],
            damaged_memories=left_out and search_rows.ids_damaged(tx, unit.engine.vectors.name, left_out),
        )


@operation("health.damaged", Duty.INSPECT)
def damaged(context: Context) -> list[str]:
    """Read the search data of every memory, and return the ids of those where it is damaged."""
    with context.reading() as unit:
        unit.require({})
        return search_rows.ids_damaged(unit.tx, unit.engine.vectors.name)


@operation("health.history", Duty.INSPECT, internal=True)
def history(context: Context, *, days: Days = 30) -> list[Day]:
    """The same figures for each of the last `days`, ending with today."""
    with context.reading_ledger() as unit:
        unit.require({})
        tx, now = unit.tx, to_micros(unit.now)
        shown = range(now // DAY - days + 1, now // DAY + 1)
        since = shown.start * DAY
        backlog = dict.fromkeys(shown, 0)
        for came, lapses, left, count in health.stays_in_queue(
            tx, since, int(unit.policy.review.lapse_days * DAY)
        ):
            for day in range(
                max(came, shown.start), min(lapses, shown.stop, shown.stop if left is None else left)
            ):
                backlog[day] += count
        backlog[shown[-1]] = health.waiting(tx, now).get(State.PENDING, 0)
        releases, propagation = _by_day(_releases(unit, since)), _by_day(_propagation(unit, since)[0])
        misuses = health.registered_by_day(tx, MISUSES.kind)
        unresolved = health.registered_by_day(tx, ASSESSED.kind, UNRESOLVED)
        _, overdue = health.census(tx, now)
    return [
        Day(
            day=from_micros(day * DAY).date(),
            review_backlog=backlog[day],
            time_to_release=_timing(releases[day]),
            revocation_propagation=_timing(propagation[day]),
            inappropriate_use=misuses.get(day, 0),
            unresolved_feedback=unresolved.get(day, 0),
            overdue_rechecks=overdue.get(day, 0),
        )
        for day in shown
    ]


def _releases(unit: Unit, since: int) -> list[_Timed]:
    rows = health.releases_by_people(unit.tx, since)
    return [(at, at - submitted) for at, submitted in rows if submitted is not None]


def _propagation(unit: Unit, since: int) -> tuple[list[_Timed], set[str]]:
    """For each revoked memory, how long it stayed in an open run's context, so far; and the runs that hold one.

    No recall serves it once the revocation has returned, so this is the only delay that there is.
    """
    revoked_at = health.revocations(unit.tx, since)
    gone_at = {memory_id: revoked_at[memory_id] for memory_id in ids.of_kind(ids.MEMORY, revoked_at)}
    now, abandoned = to_micros(unit.now), timedelta(seconds=unit.policy.runs.abandoned_seconds)
    holding, rebuilt = set(), set()
    for memory_id, in_context, run in health.runs_given(unit.tx, list(gone_at)):
        ends = to_micros(run.closed_at or run.active_at + abandoned)
        if in_context:
            gone_at[memory_id] = max(gone_at[memory_id], min(ends, now))
            if ends > now:
                holding.add(run.id)
        elif ends > revoked_at[memory_id]:
            rebuilt.add(run.id)
    for _, _, step in runs.steps_of(unit.tx, list(rebuilt)):
        if isinstance(step, RebuildStep):
            gone_at |= {id: max(gone_at[id], to_micros(step.at)) for id in step.dropped if id in gone_at}
    return [(revoked_at[id], at - revoked_at[id]) for id, at in gone_at.items()], holding


def _by_day(timed: Iterable[_Timed]) -> dict[int, list[_Timed]]:
    days = defaultdict(list)
    for one in timed:
        days[one[0] // DAY].append(one)
    return days


def _timing(timed: Iterable[_Timed]) -> Timing:
    seconds = sorted(max(0, took) / 1e6 for _, took in timed)
    if not seconds:
        return Timing()
    return Timing(len(seconds), *(seconds[math.ceil(share * len(seconds)) - 1] for share in (0.5, 0.95, 1)))
