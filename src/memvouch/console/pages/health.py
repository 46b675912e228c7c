"""The health figures, now and day by day, and the ledger's soundness."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from memvouch.console import drawing, wording
from memvouch.console.visit import Page, Visit
from memvouch.model.errors import InvalidInput
from memvouch.model.health import Day, Status, Timing
from memvouch.operations.inspect import health
from memvouch.rules.health import concerns

_PERIODS = ("7", "30", "90")
_FIGURES = {
    "review_backlog": ("Review backlog", "Notes waiting at the end of each day."),
    "time_to_release": ("Time to release", "Median, from submission to release by a person."),
    "overdue_rechecks": ("Overdue rechecks", "Memories that steer, by the day they fell due."),
    "unresolved_feedback": ("Runs to look at", "Runs that went wrong and have no person's label."),
    "inappropriate_use": ("Misapplied memories", "Runs that acted on a memory where it did not apply."),
    "revocation_propagation": (
        "Time to take back",
        "Median time until open runs let go of a revoked memory.",
    ),
}


class Chart(NamedTuple):
    title: str
    meaning: str
    now: str
    bars: list[drawing.Bar]
    say: Callable[[float], str]


def show(visit: Visit) -> Page:
    period = visit.asked("days") or "30"
    if period not in _PERIODS:
        raise InvalidInput(f"The charts cover {', '.join(_PERIODS)} days. Choose one of those.")
    # Each passes over the whole tenant, so they are read side by side.
    with ThreadPoolExecutor(1) as beside:
        by_day = beside.submit(health.history, visit.link, days=int(period))
        status, history = visit.store.health.status(days=int(period)), by_day.result()
    charts = [_chart(name, status, history) for name in _FIGURES]
    values = {"status": status, "concerns": concerns(status), "charts": charts}
    return Page("health.html", values | {"period": period, "periods": _PERIODS})


def verify_ledger(visit: Visit) -> Page:
    return Page("ledger.html", {"verification": visit.store.ledger.verify()})


def _chart(name: str, status: Status, history: list[Day]) -> Chart:
    def amount(figures: Status | Day) -> float | None:
        figure: Timing | int = getattr(figures, name)
        return figure.median if isinstance(figure, Timing) else figure

    def say(value: float) -> str:
        return wording.duration(value) if isinstance(getattr(status, name), Timing) else f"{value:,.0f}"

    now, bars = amount(status), drawing.bars([(day.day, amount(day) or 0) for day in history])
    return Chart(*_FIGURES[name], "None" if now is None else say(now), bars, say)
