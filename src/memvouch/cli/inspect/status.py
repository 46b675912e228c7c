"""`memvouch status`."""

from typing import TYPE_CHECKING

import click
from msgspec.structs import asdict

from memvouch.cli import options, output, stores

if TYPE_CHECKING:
    from memvouch.model.health import Day, Status, Timing

_UNITS = (("d", 86_400), ("h", 3600), ("min", 60))


@options.command()
@click.option(
    "--days",
    type=click.IntRange(1, 366),
    metavar="N",
    default=30,
    show_default=True,
    help="How far back to look.",
)
@click.option("--by-day", is_flag=True, help="Show each day apart.")
def status(days: int, by_day: bool) -> None:
    """Show whether the team is keeping up: reviews, feedback, rechecks and revocations.

    \b
    Examples:
      memvouch status
      memvouch status --by-day --days 7 --json
    """
    from memvouch.api.methods import link_of
    from memvouch.operations.inspect.health import history

    store = stores.open_store()
    now = store.health.status(days=days)
    if by_day:
        each = history(link_of(store), days=days)
        output.emit({**asdict(now), "by_day": each}, lambda _: _show_days(each))
    else:
        output.emit(now, _show)


def _show(now: "Status") -> None:
    oldest = now.oldest_waiting_since
    waited = "" if oldest is None else f", the oldest for {_span((now.at - oldest).total_seconds())}"
    output.fields(
        {
            "Memories": ", ".join(f"{count:,} {state}" for state, count in now.memories.items() if count)
            or "none",
            "Review backlog": f"{now.review_backlog:,}{waited}",
            "Awaiting release": now.awaiting_release,
            "Time to release": _timing(now.time_to_release, now.days),
            "Inappropriate use": output.count(now.inappropriate_use, "run"),
            "Unresolved feedback": output.count(now.unresolved_feedback, "run"),
            "Overdue rechecks": now.overdue_rechecks,
            "Revocation propagation": _timing(now.revocation_propagation, now.days),
            "Still holding a revoked memory": output.count(now.runs_holding_revoked, "open run"),
            "Open follow-ups": now.open_follow_ups,
            "Worker's last upkeep": output.minute(now.upkeep_at) or "never",
            "Failing webhooks": ", ".join(now.failing_webhooks),
            "Damaged (run `memvouch reindex`)": ", ".join(now.damaged_memories),
        }
    )


def _show_days(days: "list[Day]") -> None:
    output.table(
        ("Day", "Backlog", "Released", "Median", "Misuse", "Unresolved", "Overdue", "Revoked", "Longest"),
        (
            (
                day.day.isoformat(),
                day.review_backlog,
                day.time_to_release.count,
                _span(day.time_to_release.median),
                day.inappropriate_use,
                day.unresolved_feedback,
                day.overdue_rechecks,
                day.revocation_propagation.count,
                _span(day.revocation_propagation.longest),
            )
            for day in days
        ),
    )


def _timing(timing: "Timing", days: int) -> str:
    period = f"in {output.count(days, 'day')}"
    if not timing.count:
        return f"none {period}"
    return f"median {_span(timing.median)}, longest {_span(timing.longest)} ({timing.count:,} {period})"


def _span(seconds: float | None) -> str:
    if seconds is None:
        return ""
    unit, size = next(((unit, size) for unit, size in _UNITS if seconds >= size), ("s", 1))
    return f"{round(seconds / size, 1):g} {unit}"
