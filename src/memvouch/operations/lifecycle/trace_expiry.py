"""Applying the retention of traces: a little at a time as the store is used, or all at once in a sweep."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from msgspec import Struct
from msgspec.structs import replace

from memvouch.engine import destruction
from memvouch.engine.context import Context
from memvouch.engine.registers import CASES, FOLLOW_UPS, INCIDENTS, TRACE_ROUNDS, UNSCRUBBED
from memvouch.engine.unit import Unit
from memvouch.model.errors import Forbidden, Unavailable
from memvouch.model.run import AnyStep, RunInfo
from memvouch.model.times import to_micros
from memvouch.rules import traces
from memvouch.storage import old_traces, register, runs

log = logging.getLogger("memvouch")

_STEPS_AT_ONCE = 500
_RUNS_AT_ONCE = 200
_ROUNDS_IN_A_PERIOD = 10
_LONGEST_PAUSE = timedelta(hours=1)
"""After this a process looks again, as another may have changed the policy."""
_START = "", 0
_ACTOR = "retention"


class _Plan(Struct, frozen=True):
    run: RunInfo
    steps: dict[int, AnyStep]
    expiry: traces.Expiry
    forget_run: bool


def expire_all(context: Context) -> int:
    """Expire every old trace, and return how many runs lost something."""
    with context.reading() as unit:
        if (period := traces.shortest_period(unit.policy.retention)) is None:
            return 0
        run_ids = old_traces.run_ids_before(unit.tx, to_micros(unit.now - period))
    return _expire(context, run_ids)


def expire_some_if_due(context: Context) -> None:
    """Take the next part of a round through the tenant's steps. Call it outside any transaction."""
    engine, now = context.engine, context.engine.now()
    if now < engine.next_trace_expiry.get(context.tenant, now):
        return
    engine.next_trace_expiry[context.tenant] = now + _LONGEST_PAUSE
    # A plain context, so that on a server this is no part of the caller's request or its retries.
    own = Context(engine, context.tenant, context.caller, context.duty)
    try:
        with own.tracing() as unit:
            run_ids, due = _next_part(unit)
        _expire(own, run_ids)
        engine.next_trace_expiry[context.tenant] = min(due, now + _LONGEST_PAUSE)
    except (Unavailable, Forbidden) as error:
        # The call that this came with says so itself, if it is affected.
        log.info("Old traces were left for later: %s", error)


def _next_part(unit: Unit) -> tuple[list[str], datetime]:
    """The runs with an old step in the round's next part, and when the part after that is due."""
    if (period := traces.shortest_period(unit.policy.retention)) is None:
        return [], unit.now + _LONGEST_PAUSE
    pause = period / _ROUNDS_IN_A_PERIOD
    place, ended_at = TRACE_ROUNDS.get(unit.tx, "") or (_START, None)
    if ended_at is not None and ended_at <= unit.now < ended_at + pause:
        return [], ended_at + pause
    steps = old_traces.steps_after(unit.tx, place, _STEPS_AT_ONCE)
    more = len(steps) == _STEPS_AT_ONCE
    # A tenant whose steps fit in one part needs no bookmark.
    if more or place != _START:
        TRACE_ROUNDS.put(unit.tx, "", (steps[-1][0], None) if more else (_START, unit.now), unit.now)
    before = to_micros(unit.now - period)
    return sorted(
        {run_id for (run_id, _), at in steps if at < before}
    ), unit.now if more else unit.now + pause


def _expire(context: Context, run_ids: Sequence[str]) -> int:
    expired = 0
    for start in range(0, len(run_ids), _RUNS_AT_ONCE):
        # Old steps that are kept turn up every time, and nobody should wait for those.
        with context.reading() as unit:
            changing = [plan.run.id for plan in _plans(unit, run_ids[start : start + _RUNS_AT_ONCE])]
        if changing:
            with context.writing() as unit:
                expired += _carry_out(unit, list(_plans(unit, changing)))
    return expired


def _plans(unit: Unit, run_ids: Sequence[str]) -> Iterator[_Plan]:
    tx, incidents = unit.tx, INCIDENTS.all(unit.tx)
    held = {run_id for incident in incidents if incident.open for run_id in incident.runs}
    held.update(follow_up.run_id for follow_up in FOLLOW_UPS.all(tx, "open"))
    exposed = {exposure.run_id for exposure in runs.exposures_of(tx, run_ids)}
    named = exposed.union(old_traces.authors_among(tx, run_ids), *(incident.runs for incident in incidents))
    # An erasure finds a regression case by its run.
    named.update(case.run_id for case in CASES.all(tx))
    steps: dict[str, dict[int, AnyStep]] = defaultdict(dict)
    for run_id, number, step in runs.steps_of(tx, run_ids):
        steps[run_id][number] = step
    for run in runs.load_all(tx, [run_id for run_id in run_ids if run_id not in held]):
        expiry = traces.expiry(run, steps[run.id], run.id in exposed, unit.policy.retention, unit.now)
        if expiry.deleted or expiry.blanked:
            # One that was never closed may still be in its host's hands.
            over = expiry.ended and run.closed_at is not None
            forget = over and run.id not in named and traces.may_be_forgotten(run)
            yield _Plan(run, steps[run.id], expiry, forget)


def _carry_out(unit: Unit, plans: Sequence[_Plan]) -> int:
    for plan in plans:
        run, expiry = plan.run, plan.expiry
        old_traces.delete_steps(unit.tx, run.id, expiry.deleted)
        for number in expiry.blanked:
            runs.replace_step(unit.tx, run.id, number, destruction.without_text(plan.steps[number]))
        if plan.forget_run:
            old_traces.delete_run(unit.tx, run.id)
        else:
            last = max([run.last_expired_step, *expiry.deleted])
            runs.save(unit.tx, unit.names, replace(run, last_expired_step=last))
    if plans:
        register.delete_about(unit.tx, [plan.run.id for plan in plans if plan.expiry.ended])
        if unit.policy.retention.trace_days is not None:
            UNSCRUBBED.put(unit.tx, "", True, unit.now)
        unit.actor = _ACTOR
        unit.log("expire_traces", "")
    return len(plans)
