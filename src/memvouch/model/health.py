"""How a tenant's memory is doing: counts and times, never text."""

from datetime import date, datetime

from msgspec import Struct

from memvouch.model.vocabulary import State


class Timing(Struct, frozen=True):
    """In seconds. With nothing to time, each figure is None."""

    count: int = 0
    median: float | None = None
    p95: float | None = None
    longest: float | None = None


class Status(Struct, frozen=True, kw_only=True):
    at: datetime
    days: int
    """How far back the two timings look."""
    memories: dict[State, int]
    """By each memory's own date and standing, leaving aside what it derives from."""
    review_backlog: int
    oldest_waiting_since: datetime | None
    awaiting_release: int
    time_to_release: Timing
    """From submission to release, of the revisions that a person released."""
    inappropriate_use: int
    """Runs that acted on a memory where it did not apply."""
    unresolved_feedback: int
    overdue_rechecks: int
    """Memories that steer and are due or suspect."""
    revocation_propagation: Timing
    """From a revocation until every open run that held the memory had rebuilt its context or closed."""
    runs_holding_revoked: int
    """Open runs that have yet to do so. They can take no guarded action."""
    open_follow_ups: int
    upkeep_at: datetime | None
    """When a worker last finished its upkeep."""
    failing_webhooks: list[str]
    damaged_memories: list[str] = []
    """Those that a recall had to leave out because their search data cannot be read. A reindex mends them."""


class Day(Struct, frozen=True, kw_only=True):
    """One day in UTC."""

    day: date
    review_backlog: int
    """At the end of the day."""
    time_to_release: Timing
    revocation_propagation: Timing
    inappropriate_use: int
    """Runs first reported that day."""
    unresolved_feedback: int
    """Runs whose first feedback came that day, and that still wait for a label."""
    overdue_rechecks: int
    """Memories that steer, passed their date that day, and still wait for a recheck."""


class Delivery(Struct, frozen=True):
    """How far one webhook has got through the ledger."""

    name: str
    position: int
    not_before: datetime
    """Until then a worker is delivering, or the last failure is too recent."""
    failures: int = 0
