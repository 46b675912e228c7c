"""What the retention periods take from a run's trace. Which memories it was given is never among that."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from msgspec import Struct

from memvouch.model.feedback import Reporter
from memvouch.model.policy import Retention
from memvouch.model.run import ActionStep, AnyStep, EffectStep, FeedbackStep, RecallStep, RunInfo

ROUTINE_DAYS = 90
"""What a new tenant starts with."""


class Expiry(Struct, frozen=True):
    deleted: tuple[int, ...] = ()
    """The numbers of the steps that go."""
    blanked: tuple[int, ...] = ()
    """Those that stay, without their text."""
    ended: bool = False
    """The run is idle, so what is filed about it goes too."""


def shortest_period(periods: Retention) -> timedelta | None:
    days = [days for days in (periods.routine_trace_days, periods.trace_days) if days is not None]
    return timedelta(min(days)) if days else None


def expiry(
    run: RunInfo, steps: Mapping[int, AnyStep], was_given_memory: bool, periods: Retention, now: datetime
) -> Expiry:
    """For a run that no open incident or follow-up names."""
    labelled = any(isinstance(s, FeedbackStep) and s.reporter is Reporter.PERSON for s in steps.values())

    def is_past(days: float | None, at: datetime) -> bool:
        return days is not None and now > at + timedelta(days)

    def is_old(at: datetime) -> bool:
        # What a person labelled is the source of examples and training data.
        return is_past(periods.trace_days, at) or (not labelled and is_past(periods.routine_trace_days, at))

    last = max([run.active_at, *(step.at for step in steps.values())])
    if not is_old(last):
        return Expiry(
            tuple(n for n, step in steps.items() if isinstance(step, RecallStep) and is_old(step.at))
        )
    # A revocation reports what a run did after it was given the memory.
    kept = [n for n, step in steps.items() if was_given_memory and _is_deed(step)]
    blanked = [n for n in kept if not steps[n].erased] if is_past(periods.trace_days, last) else []
    return Expiry(tuple(sorted(steps.keys() - kept)), tuple(blanked), ended=True)


def may_be_forgotten(run: RunInfo) -> bool:
    """Whether a new run with its id would lack none of its restrictions, and revive none of its tokens."""
    return not (run.labels or run.erased or run.issued_token or run.reopened)


def _is_deed(step: AnyStep) -> bool:
    return isinstance(step, EffectStep) or (isinstance(step, ActionStep) and step.permit_id is not None)
