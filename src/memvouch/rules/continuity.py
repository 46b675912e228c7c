"""Whether a database server carries on from where it was, or may have been put back to an earlier moment."""

from msgspec import Struct


class Era(Struct, frozen=True):
    """One unbroken stretch of a server's history."""

    origin: str
    """Changes when the data is loaded from a dump."""
    timeline: int
    """Grows with every promotion, whether of a standby or of a restored backup."""


class Promotion(Struct, frozen=True):
    """How a server came to take writes, as far as it can still tell."""

    had_target: bool
    """It was told to stop at a time, a transaction or some other point."""
    streamed_to_the_end: bool
    """The last that it replayed came straight from a running primary."""


def break_between(before: Era, now: Era, promotion: Promotion) -> str | None:
    """Why commits may be missing, or None after a restart, a crash, or one failover to a streaming standby."""
    if now == before:
        return None
    if now.origin != before.origin:
        return "it was loaded from a dump, or went through pg_upgrade"
    if promotion.had_target:
        return "its server was restored to a point in time"
    if now.timeline == before.timeline + 1 and promotion.streamed_to_the_end:
        return None
    return "its server was promoted, and cannot show that it was a standby which followed the primary"
