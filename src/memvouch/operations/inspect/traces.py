"""Reading traces, and working out why a memory did or did not reach a run."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import islice

from msgspec.structs import replace

from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.engine.registers import INCIDENTS
from memvouch.engine.unit import Unit
from memvouch.engine.views import content_fields
from memvouch.model.access import Duty
from memvouch.model.assertions import Assertion
from memvouch.model.errors import no_such
from memvouch.model.fields import Count, Name, Scope
from memvouch.model.memory import Content, Record
from memvouch.model.releases import Difference, RunComparison
from memvouch.model.review import Act
from memvouch.model.run import ActionStep, Explanation, Given, RecallStep, RunInfo, Trace
from memvouch.model.vocabulary import Check, State
from memvouch.operations.learning.assessments import assessments_of
from memvouch.operations.learning.live_releases import RELEASES
from memvouch.operations.recall.runs import tainting
from memvouch.operations.recall.search import reader_of
from memvouch.rules import actions, recall
from memvouch.rules.objections import say_the_same
from memvouch.rules.readings import assertions_of
from memvouch.rules.recall import Stop
from memvouch.rules.review import POLICY_ROLE
from memvouch.storage import lineage, memories, reviews, runs, scopes


def reach_run(unit: Unit, run_id: str) -> RunInfo:
    """A run that the caller may see, with all that it has read, and on which they have the operation's duty."""
    for run in unit.visible_runs([run_id]):
        unit.require(run.scope)
        return run
    raise no_such("run", run_id)


@operation("traces.get", Duty.INSPECT)
def get(context: Context, run_id: Name) -> Trace:
    """What a run was given, wrote and did."""
    with context.reading() as unit:
        return trace_of(unit, reach_run(unit, run_id))


@operation("traces.runs", Duty.INSPECT)
def list_runs(
    context: Context, *, scope: Scope | None = None, limit: Count | None = None, after: Name | None = None
) -> list[RunInfo]:
    """The runs whose scope contains these pairs, newest first. `after` is the last run of the page before."""
    with context.reading() as unit:
        run_ids = runs.ids_newest_first(
            unit.tx, scopes.containing(unit.tx, unit.names, scope) if scope else None
        )
        if after is not None:
            last = reach_run(unit, after).id
            run_ids = run_ids[run_ids.index(last) + 1 :] if last in run_ids else []
        return list(islice((run for run_id in run_ids for run in unit.visible_runs([run_id])), limit))


def given_revisions(unit: Unit, run_ids: Sequence[str]) -> list[Content]:
    """Give each revision that any of these runs was given, in the order of exposure. An erased one is blank."""
    numbers: dict[str, set[int]] = defaultdict(set)
    for exposure in runs.exposures_of(unit.tx, run_ids):
        numbers[exposure.memory_id].add(exposure.revision)
    records = unit.records(numbers)
    # A run's exposure names only the last revision that it got.
    revised = [record.id for record in records if record.content.revision != 1]
    for _, _, step in runs.steps_of(unit.tx, run_ids) if revised else ():
        if isinstance(step, RecallStep):
            for memory_id, number in zip(step.supplied, step.revisions, strict=False):
                numbers[memory_id].add(number)
    stored = {(c.id, c.revision): c for c, _, intact in memories.revisions_of(unit.tx, revised) if intact}
    stored |= {(record.id, record.content.revision): record.content for record in records}
    return [
        stored.get((record.id, number)) or replace(memories.blank(record.id), revision=number)
        for record in records
        for number in sorted(numbers[record.id])
    ]


def as_given(unit: Unit, content: Content) -> tuple[str, str]:
    """Give a revision's text, and that as a model gets it; or nothing, if the caller may not see it."""
    record = unit.known[content.id]
    if not unit.sees_revision(record, content):
        return "", ""
    receipts = reviews.receipts_of(unit.tx, content.id) if content.revision != record.content.revision else []
    by_a_person = (
        r.role != POLICY_ROLE for r in receipts if (r.act, r.revision) == (Act.RELEASE, content.revision)
    )
    fields = content_fields(unit, record, content, next(by_a_person, record.reviewed))
    return fields["text"], fields["rendered"]


def trace_of(unit: Unit, run: RunInfo) -> Trace:
    exposures = runs.exposures_of(unit.tx, [run.id])
    in_context = {exposure.memory_id: exposure.in_context for exposure in exposures}
    numbers = {exposure.memory_id: exposure.number for exposure in exposures}
    given = []
    for content in given_revisions(unit, [run.id]):
        record = unit.known[content.id]
        state, reason = unit.state_of(record)
        may_see = unit.sees(record)
        revised = state is not State.ERASED and not say_the_same(content, record.content)
        read = _assertions(unit, record) if may_see and not revised else ()
        standing = state, reason if may_see else "", in_context[record.id]
        given.append(
            Given(
                record.id,
                content.revision,
                *standing,
                read,
                *as_given(unit, content),
                revised,
                numbers[record.id],
            )
        )
    return Trace(
        run=run,
        open=actions.is_open(run, unit.policy, unit.now),
        tainted=bool(tainting(unit, exposures)),
        steps=[step for _, _, step in runs.steps_of(unit.tx, [run.id])],
        given=given,
        written=[memory_id for memory_id, _, _ in memories.written_by(unit.tx, [run.id])],
        evidence=lineage.evidence_ids_of(unit.tx, [run.id]),
        incidents=[incident.id for incident in INCIDENTS.all(unit.tx) if run.id in incident.runs],
    )


def _assertions(unit: Unit, record: Record) -> tuple[Assertion, ...]:
    """They are users' words, which the archive hides."""
    return () if unit.is_in_closed_archive(record) else assertions_of(record)


@operation("memories.why", Duty.INSPECT)
def why(context: Context, id: Name, *, run: Name | None = None) -> Explanation:
    """Where a memory was stopped on its way to a run, or that it arrived. Without a run, why it is in its state."""
    with context.reading() as unit:
        record = unit.reach(id)
        if run is not None:
            return explain(unit, record, reach_run(unit, run))
        state, reason = unit.state_of(record)
        stopped_at = None if state is State.ACTIVE and not record.marks.archived else Check.FRESHNESS
        return Explanation(
            memory_id=id,
            state=state,
            supplied=False,
            stopped_at=stopped_at,
            reason=reason,
            assertions=_assertions(unit, record),
        )


def explain(unit: Unit, record: Record, run: RunInfo) -> Explanation:
    """By the recall that supplied it, or else by the run's last one."""
    state, _ = unit.state_of(record)
    recalls = [step for _, _, step in runs.steps_of(unit.tx, [run.id]) if isinstance(step, RecallStep)]
    explanation = Explanation(
        memory_id=record.id,
        state=state,
        supplied=False,
        stopped_at=None,
        reason="",
        assertions=_assertions(unit, record),
    )
    for step in reversed(recalls):
        if record.id in step.supplied:
            rank = step.supplied.index(record.id) + 1
            part = ", as a part of the profile" * (record.id in step.standing)
            return replace(
                explanation,
                supplied=True,
                reason=f"It passed every check, and came {rank} of {len(step.supplied)}{part}.",
                outdated_by=step.outdated.get(record.id),
                query=step.query,
            )
    if not recalls:
        return replace(explanation, reason="The run recalled nothing.")
    step = recalls[-1]
    if record.position > step.position:
        return replace(explanation, reason="It was written after the run's last recall.", query=step.query)
    check, reason = _stop(unit, record, run, step)
    asked = " The run was asked to check it." if record.id in step.asked else ""
    return replace(
        explanation,
        stopped_at=check,
        reason=reason + asked,
        query=step.query,
        outdated_by=step.outdated.get(record.id),
    )


def _stop(unit: Unit, record: Record, run: RunInfo, step: RecallStep) -> Stop:
    traced = next((check for check, ids in step.withheld_ids.items() if record.id in ids), None)
    if traced is not None and record.id in step.reasons:
        return Stop(traced, step.reasons[record.id])
    reader = replace(reader_of(unit, run.scope, frozenset(step.labels), step.criteria), now=step.at)
    stop = recall.judge(record, unit.known, reader)
    if stop is not None and traced in (None, stop.check):
        return stop
    if traced is Check.BUDGET:
        return Stop(traced, "It matched, but there was no room for it.")
    if traced in (Check.PERMISSION, Check.FRESHNESS):
        return Stop(traced, f"It failed the {traced} check then, and has changed since.")
    return Stop(Check.RELEVANCE, "It did not match the request, or too many others matched better.")


@operation("releases.compare_runs", Duty.INSPECT)
def compare_runs(context: Context, first: Name, second: Name) -> RunComparison:
    """How two runs differ in versions, releases, what they were given, what they did and how they ended."""
    with context.reading() as unit:
        one, other = (_facts(unit, reach_run(unit, run_id)) for run_id in (first, second))
    differences = [Difference(what, one.get(what), other.get(what)) for what in one | other]
    return RunComparison(
        first=first, second=second, differences=[d for d in differences if d.first != d.second]
    )


def _facts(unit: Unit, run: RunInfo) -> dict[str, str | None]:
    facts: dict[str, str | None] = {"agent": run.agent, "requester": run.requester}
    facts |= {f"scope {name}": value for name, value in run.scope.items()}
    facts |= {f"version {name}": value for name, value in run.versions.items()}
    for name, release_id in run.releases.items():
        stored = RELEASES.get(unit.tx, release_id)
        facts[f"release {name}"] = (
            f"version {stored.manifest.version} ({release_id})" if stored else release_id
        )
    for _, _, step in runs.steps_of(unit.tx, [run.id]):
        if isinstance(step, RecallStep):
            facts |= {"policy": str(step.policy), "retrieval": step.retrieval}
            facts |= {f"source {name}": version for name, version in step.criteria.sources.items()}
        elif isinstance(step, ActionStep):
            facts[f"action {step.action}"] = "permitted" if step.permit_id else "denied"
    [assessment] = assessments_of(unit, [run.id])
    uses = {
        use.id: {True: ", followed", False: ", ignored", None: ""}[use.followed] for use in assessment.uses
    }
    for exposure in runs.exposures_of(unit.tx, [run.id]):
        facts[f"given {exposure.memory_id}"] = (
            f"revision {exposure.revision}{uses.get(exposure.memory_id, '')}"
        )
    return facts | {"outcome": assessment.findings.outcome, "grade": assessment.grade}
