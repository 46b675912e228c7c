"""What in a tenant's figures needs someone's attention."""

from datetime import timedelta
from typing import NamedTuple

from memvouch.model.health import Status

_LONG_WAIT = timedelta(days=7)
_SILENT_WORKER = timedelta(days=2)
"""Twice the longest period that a worker can be set to."""


class Concern(NamedTuple):
    name: str
    number: int
    urgent: bool


def concerns(status: Status) -> list[Concern]:
    """List them, the urgent first. What may be doing harm now is urgent; what only waits is not."""
    waited = status.at - (status.oldest_waiting_since or status.at)
    silence = status.at - (status.upkeep_at or status.at)
    found = [
        Concern("damaged_memories", len(status.damaged_memories), True),
        Concern("failing_webhooks", len(status.failing_webhooks), True),
        Concern("runs_holding_revoked", status.runs_holding_revoked, True),
        Concern("open_follow_ups", status.open_follow_ups, True),
        Concern("silent_worker", silence.days if silence > _SILENT_WORKER else 0, False),
        Concern("long_wait", waited.days if waited > _LONG_WAIT else 0, False),
        Concern("awaiting_release", status.awaiting_release, False),
        Concern("overdue_rechecks", status.overdue_rechecks, False),
        Concern("unresolved_feedback", status.unresolved_feedback, False),
    ]
    return [concern for concern in found if concern.number]
