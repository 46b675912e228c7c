"""Renewing the lessons whose command has just succeeded again."""

from collections.abc import Sequence

from msgspec.structs import replace

from memvouch.engine.unit import Unit
from memvouch.model.errors import StoreCorrupt
from memvouch.model.memory import Evidence, Purpose, Record
from memvouch.model.vocabulary import Kind, State
from memvouch.operations.recall.runs import CurrentRun
from memvouch.rules import recheck
from memvouch.storage import memories, reviews


def renew_lessons(unit: Unit, run: CurrentRun, results: Sequence[Evidence]) -> None:
    shown = [(result, command) for result in results if (command := recheck.successful_command(result))]
    if not shown or not _trusts_tool_results(unit):
        return
    scope = run.info.scope
    # Each scope that applies to the run has one of its pairs.
    lessons = {
        lesson.id: result
        for pair in scope.items()
        for lesson in memories.scan(
            unit.tx, unit.names, scope=dict([pair]), states=[State.ACTIVE], kind=Kind.LESSON
        )
        for result, command in shown
        if recheck.confirms(command, lesson, scope)
    }
    for lesson in unit.records(lessons):
        _renew(unit, lesson, lessons[lesson.id])


def _renew(unit: Unit, lesson: Record, result: Evidence) -> None:
    sources = unit.records(lesson.content.derived_from)
    if until := recheck.confirmed_until(lesson, sources, unit.policy, result.at):
        reason = f"Its command succeeded again, as {result.id} shows."
        lesson = unit.change(replace(lesson, review_at=until), "renew", reason=reason)
        waiting = reviews.submission_of(unit.tx, lesson.id)
        if waiting and waiting.purpose is Purpose.RECHECK and unit.state_of(lesson)[0] is State.ACTIVE:
            reviews.withdraw(unit.tx, [lesson.id])


def _trusts_tool_results(unit: Unit) -> bool:
    try:
        return unit.policy.write.release_verified_lessons
    except StoreCorrupt:
        # An unreadable policy must not stop evidence from being kept.
        return False
