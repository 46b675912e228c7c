"""Regression cases: an incident or a correction, kept so that later lessons of its scope are run on it."""

from collections.abc import Mapping, Sequence
from typing import Any

from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.engine.registers import CASES, INCIDENTS
from memvouch.engine.unit import Unit
from memvouch.model import ids
from memvouch.model.access import Duty
from memvouch.model.errors import InvalidInput, no_such
from memvouch.model.evaluation import RegressionCase
from memvouch.model.feedback import Assessment
from memvouch.model.fields import Name, Names, Reason, Scope, names_of
from memvouch.model.memory import Content
from memvouch.model.recall import Criteria
from memvouch.model.run import RecallStep, RunInfo
from memvouch.operations.inspect.traces import given_revisions, reach_run
from memvouch.operations.learning.assessments import assessments_of
from memvouch.rules import life
from memvouch.rules.scope import contains
from memvouch.storage import runs
from memvouch.storage.database import encode
from memvouch.text.credentials import mask_credentials
from memvouch.understanding.advice import advice_in, advises

_MOST_RUNS = 20


@operation("evaluations.add_case", Duty.REVIEW)
def add_case(
    context: Context,
    source: Name,
    *,
    input: Reason | None = None,
    situation: Mapping[Name, Any] | None = None,
    advises: Names = (),
    never_advises: Names = (),
    never_does: Names = (),
) -> list[RegressionCase]:
    """Keep what went wrong as a case on which its scope's later lessons must be run: one for each request.

    By default the agent must not do what the run's lessons advised, and must do what its correction says.

    If feedback names no lesson as followed or misapplied, all that steered the run are blamed. So read the case
    that comes back: one that blames a good lesson blocks it. Cases outlive the retention of traces, and go with
    an erasure of their run.

    Args:
        source: The id of an incident, or of a run.
        input: The request, in the place of the one in the run's trace.
        situation: What the agent gets as `task.context`, such as what its tools would show.
        advises: What it should do: a few words, or a command in backticks. Any of the last three arguments
            replaces the default.
    """
    stated = [tuple(map(mask_credentials, names_of(names))) for names in (advises, never_advises, never_does)]
    if situation and mask_credentials(encode(situation)) != encode(situation):
        raise InvalidInput("The situation holds a credential. Take it out.")
    with context.writing() as unit:
        incident = INCIDENTS.get(unit.tx, source)
        found: dict[str, RegressionCase] = {}
        for run_id in incident.runs[:_MOST_RUNS] if incident else [source]:
            run = reach_run(unit, run_id)
            case = _case_of(unit, source, run, input and mask_credentials(input), situation or {}, stated)
            if case is not None:
                found.setdefault(case.id, case)
        if not found:
            raise InvalidInput(
                f"{source} shows no request, or nothing that should have been done otherwise. Give `input`, and "
                "`never_advises`, `advises` or `never_does`; or label the run with a correction."
            )
        for case in found.values():
            if (earlier := CASES.get(unit.tx, case.id)) is not None:
                found[case.id] = earlier
            else:
                CASES.put(unit.tx, case.id, case, unit.now)
                unit.log("add_case", case.id)
        return list(found.values())


@operation("evaluations.cases", Duty.INSPECT)
def list_cases(context: Context, *, scope: Scope | None = None) -> list[RegressionCase]:
    """List the regression cases whose scope contains these pairs, oldest first."""
    with context.reading() as unit:
        return [
            case for case in CASES.all(unit.tx) if contains(case.scope, scope or {}) and may_see(unit, case)
        ]


@operation("evaluations.remove_case", Duty.REVIEW)
def remove_case(context: Context, id: Name) -> RegressionCase:
    """Drop a regression case that has stopped being true. The ledger records who did."""
    with context.writing() as unit:
        case = CASES.get(unit.tx, id)
        if case is None or not may_see(unit, case):
            raise no_such("regression case", id)
        unit.require(case.scope)
        CASES.delete(unit.tx, [id])
        unit.log("remove_case", id)
        return case


def may_see(unit: Unit, case: RegressionCase) -> bool:
    return unit.may_inspect(case.scope, case.audience)


def _case_of(
    unit: Unit,
    source: str,
    run: RunInfo,
    request: str | None,
    situation: Mapping[str, Any],
    stated: Sequence[tuple[str, ...]],
) -> RegressionCase | None:
    [assessment] = assessments_of(unit, [run.id])
    lessons = _blamed(unit, run, assessment)
    recalls = [s for _, _, s in runs.steps_of(unit.tx, [run.id]) if isinstance(s, RecallStep) and s.query]
    blamed = tuple({lesson.id: None for lesson in lessons})
    recall = next((step for step in recalls if set(step.supplied) & set(blamed)), next(iter(recalls), None))
    request = request or assessment.findings.request or (recall.query if recall else "")
    do, avoid, never_does = stated
    if not any(stated):
        correction = assessment.findings.correction or ""
        do, avoid = advice_in(correction)
        taught = (action for lesson in lessons for action in advice_in(lesson.text).do)
        avoid = tuple({action: None for action in (*avoid, *taught) if not advises(correction, action)})
    if not request or not (do or avoid or never_does or blamed):
        return None
    return RegressionCase(
        id=f"{ids.CASE}_{unit.names.of(run.scope, run.labels, request, situation, do, avoid, never_does)[:20]}",
        source=source,
        run_id=run.id,
        scope=run.scope,
        audience=run.labels,
        input=request,
        situation=dict(situation),
        recall=recall.criteria if recall else Criteria(),
        advises=do,
        never_advises=avoid,
        never_does=never_does,
        blamed=blamed,
        added_by=unit.caller.name,
        added_at=unit.now,
    )


def _blamed(unit: Unit, run: RunInfo, assessment: Assessment) -> list[Content]:
    """Give the revisions that misled the run: those that its feedback names, or else all that steer it."""
    named = {use.id for use in assessment.uses if use.misapplied} or set(assessment.followed)
    ignored = {use.id for use in assessment.uses if use.followed is False}
    return [
        content
        for content in given_revisions(unit, [run.id])
        if life.steers(content)
        and content.id not in ignored
        and (not named or content.id in named)
        and unit.may_inspect(content.scope, unit.known[content.id].audience)
    ]
