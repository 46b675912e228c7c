"""Runs: what each was given, what it did, and how it ended."""

from collections.abc import Mapping
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, NamedTuple

from memvouch.console import drawing
from memvouch.console.visit import PAGE_SIZE, Page, Redirect, Visit, if_allowed, pairs_from
from memvouch.model.errors import InvalidInput
from memvouch.model.feedback import Diagnosis, Grade, Outcome
from memvouch.model.memory import Memory
from memvouch.model.run import RecallStep, RunInfo
from memvouch.model.vocabulary import Check
from memvouch.operations.inspect.browse import get_all
from memvouch.operations.inspect.run_search import search_runs

_RECALLS_DRAWN = 5
_DROPS_EXPLAINED = 6
"""For each check of each recall."""


class Drop(NamedTuple):
    memory: Memory
    reason: str


class DrawnRecall(NamedTuple):
    step: RecallStep
    stages: list[drawing.Stage]
    drops: dict[Check, list[Drop]]


def list_runs(visit: Visit) -> Page:
    words, shown = visit.asked("q"), visit.asked("outcome")
    unresolved = shown == "unresolved"
    found = search_runs(
        visit.link,
        words,
        person=visit.asked("person") or None,
        agent=visit.asked("agent") or None,
        scope=pairs_from(visit.asked("scope")) or None,
        outcome=None if unresolved else visit.chosen("outcome", Outcome),
        unresolved=unresolved,
        since=_start_of(visit.asked("from")),
        until=_start_of(visit.asked("to"), days_on=1),
        limit=PAGE_SIZE + 1,
        after=visit.asked("after") or None,
    )
    asked = {name: visit.asked(name) for name in ("q", "person", "agent", "scope", "outcome", "from", "to")}
    return Page("runs.html", {"runs": found[:PAGE_SIZE], "more": len(found) > PAGE_SIZE, "asked": asked})


def show(visit: Visit) -> Page:
    store = visit.store
    trace = store.traces.get(visit.asked("id"))
    recalls, run = trace.recalls[-_RECALLS_DRAWN:], trace.run
    dropped = [id for step in recalls for ids in step.withheld_ids.values() for id in ids[:_DROPS_EXPLAINED]]
    wanted = [*(given.id for given in trace.given), *dropped, *trace.written[:PAGE_SIZE]]
    memories = {memory.id: memory for memory in get_all(visit.link, wanted)}
    assessment = store.feedback.get(run.id)
    failed = assessment.grade in (Grade.FAIL, Grade.EXCUSED)
    values = {
        "trace": trace,
        "run": run,
        "recalls": [
            DrawnRecall(s, drawing.funnel(s.funnel), _drops(visit, run, s, memories)) for s in recalls
        ],
        "memories": memories,
        "only_asked": {id for s in trace.recalls for id in s.asked}
        - {id for s in trace.recalls for id in s.supplied},
        "assessment": assessment,
        "written": [memories[id] for id in trace.written[:PAGE_SIZE] if id in memories],
        "diagnosis": _diagnosis(visit, run.id) if failed else None,
        "steps": [(step.__struct_config__.tag, step) for step in trace.steps],
    }
    return Page("run.html", values)


def label(visit: Visit) -> Redirect:
    labels: dict[str, Any] = {
        name: visit.typed(name) for name in ("outcome", "correction") if visit.typed(name)
    }
    if visit.typed("environment_fault"):
        labels["environment_fault"] = True
    if not labels:
        raise InvalidInput("The label is empty. Give an outcome or a correction.")
    visit.store.feedback.label(visit.asked("id"), **labels)
    return Redirect("/run", "labelled", {"id": visit.asked("id")})


def open_incident(visit: Visit) -> Redirect:
    incident = visit.store.incidents.open([visit.asked("id")], reason=visit.required("reason"))
    return Redirect(f"/incidents/{incident.id}", "opened")


def _start_of(day: str, days_on: int = 0) -> datetime | None:
    try:
        return datetime.combine(date.fromisoformat(day), time(), UTC) + timedelta(days_on) if day else None
    except (ValueError, OverflowError):
        raise InvalidInput(f"{day!r} is not a date. Write it as 2026-03-31.") from None


def _diagnosis(visit: Visit, run_id: str) -> Diagnosis | None:
    try:
        return if_allowed(lambda: visit.store.feedback.diagnose(run_id))
    except InvalidInput:
        # It recalled nothing and was not corrected, so there is no lesson to follow.
        return None


def _drops(
    visit: Visit, run: RunInfo, step: RecallStep, memories: Mapping[str, Memory]
) -> dict[Check, list[Drop]]:
    def reason(check: Check, memory_id: str) -> str:
        if memory_id in step.reasons:
            return step.reasons[memory_id]
        # `why` speaks of the run's last recall, which may have stopped it elsewhere.
        explained = visit.store.memories.why(memory_id, run=run.id)
        return explained.reason if (explained.stopped_at, explained.query) == (check, step.query) else ""

    return {
        check: [Drop(memories[id], reason(check, id)) for id in ids[:_DROPS_EXPLAINED] if id in memories]
        for check, ids in step.withheld_ids.items()
    }
