"""Following a lesson through a run."""

from collections.abc import Sequence
from itertools import islice

from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.engine.unit import Unit
from memvouch.model import ids
from memvouch.model.access import Duty
from memvouch.model.errors import InvalidInput
from memvouch.model.feedback import Assessment, Diagnosis, Grade
from memvouch.model.fields import Name, Pairs, Text
from memvouch.model.memory import Content, Record
from memvouch.model.run import AnyStep, FeedbackStep, RecallStep, RunInfo
from memvouch.model.vocabulary import Kind, State
from memvouch.operations.inspect.traces import explain, reach_run
from memvouch.operations.learning.assessments import assessments_of
from memvouch.operations.write import revisions
from memvouch.rules import diagnosis as rules
from memvouch.rules import life
from memvouch.rules.lineage import ancestors
from memvouch.storage import memories, runs
from memvouch.text.terms import analyse, content_terms

_SHARED_WORDS = 0.5
_LESSONS_READ = 5_000
_RUNS_READ = 500


@operation("feedback.diagnose", Duty.INSPECT)
def diagnose(
    context: Context, run_id: Name, *, lesson: Text | None = None, sources: Pairs | None = None
) -> Diagnosis:
    """Say where a run lost a lesson, and what to change.

    `lesson` is a memory's id, or the lesson in words; the default is the run's correction, else what it asked.
    `sources` has the versions that the run really worked with, where the run does not record them.
    """
    with context.reading() as unit:
        run = reach_run(unit, run_id)
        [assessment] = assessments_of(unit, [run_id])
        steps = [step for _, _, step in runs.steps_of(unit.tx, [run_id])]
        record = _lesson(unit, run, assessment, steps, lesson)
        finding = rules.excused(assessment) or rules.NEVER_WRITTEN
        if record is not None and finding is rules.NEVER_WRITTEN:
            recalls = [step for step in steps if isinstance(step, RecallStep)]
            journey = rules.Journey(
                lesson=_as_given(unit, run, record),
                written_later=record.position > recalls[-1].position
                if recalls
                else record.content.written_at > run.active_at,
                explanation=explain(unit, record, run),
                assessment=assessment,
                summary=_lossy_summary(unit, record, assessment),
                versions=run.versions | dict(sources or {}),
                prompts_that_ignored_it=_prompts_that_ignored(unit, record.id),
            )
            finding = rules.diagnose(journey)
        return Diagnosis(run_id=run_id, lesson=record.id if record else None, **finding._asdict())


def _lesson(
    unit: Unit, run: RunInfo, assessment: Assessment, steps: Sequence[AnyStep], named: str | None
) -> Record | None:
    if named and ids.cited_ids(named) == [named]:
        return unit.reach(named)
    findings = assessment.findings
    asked = [
        findings.request,
        findings.error,
        *(step.query for step in steps if isinstance(step, RecallStep)),
    ]
    wanted = [named or findings.correction] if named or findings.correction else list(filter(None, asked))
    if not wanted:
        raise InvalidInput(
            f"Run {run.id!r} recalled nothing and has no correction. Name the lesson to follow."
        )
    own = {id for step in steps if isinstance(step, FeedbackStep) for id in step.evidence}
    near = {
        record.id: record
        for name, value in run.scope.items()
        for kind in (Kind.LESSON, Kind.EPISODE)
        for record in islice(
            memories.scan(unit.tx, unit.names, scope={name: value}, kind=kind, newest_first=True),
            _LESSONS_READ,
        )
    }
    given = unit.records(assessment.retrieved)
    candidates = [
        record
        for record in (near | {record.id: record for record in given}).values()
        if record.state is not State.ERASED and unit.sees(record)
    ]
    words = [set(content_terms(analyse(text or ""))) for text in wanted]
    acted_on = {use.id for use in assessment.uses if use.followed is not None}

    def likeness(record: Record) -> float:
        if not (named or findings.correction) and record in given and life.steers(record.content):
            return 2 + (record.id in acted_on)
        held = set(content_terms(revisions.terms_of(record.content)))
        return max(len(held & some) / max(min(len(held), len(some)), 2) for some in words)

    def rank(record: Record) -> tuple[bool, float, bool, bool]:
        # What this run's own correction became counts only if no earlier lesson says the same.
        is_earlier = own.isdisjoint(record.content.evidence)
        return is_earlier, likeness(record), record in given, record.state is State.ACTIVE

    return max((record for record in candidates if likeness(record) >= _SHARED_WORDS), key=rank, default=None)


def _as_given(unit: Unit, run: RunInfo, record: Record) -> Content:
    given = {e.revision for e in runs.exposures_of(unit.tx, [run.id]) if e.memory_id == record.id}
    found = (
        c for c, _, intact in memories.revisions_of(unit.tx, [record.id]) if intact and c.revision in given
    )
    return next(found, record.content)


def _lossy_summary(unit: Unit, lesson: Record, assessment: Assessment) -> tuple[Content, Content] | None:
    """Where the run had both a summary and its source, it counts only if the summary is what it acted on."""
    given = unit.records(assessment.retrieved)
    unit.load_ancestors(given)
    for summary in given:
        for source, _, _ in ancestors(summary, unit.known):
            if source is None or lesson.id not in (summary.id, source.id):
                continue
            instead = source.id not in assessment.retrieved or (
                summary.id in assessment.followed and source.id not in assessment.followed
            )
            visible = all(unit.sees(r) for r in (summary, source))
            if instead and visible and rules.dropped_conditions(summary.content, source.content):
                return summary.content, source.content
    return None


def _prompts_that_ignored(unit: Unit, memory_id: str) -> int:
    exposed = sorted(exposure.run_id for exposure in runs.exposures_to(unit.tx, [memory_id]))[-_RUNS_READ:]
    ignoring = [
        assessment.run_id
        for assessment in assessments_of(unit, exposed)
        if assessment.grade is Grade.FAIL
        and any(u.id == memory_id and u.followed is False for u in assessment.uses)
    ]
    found = unit.visible_runs(ignoring)
    return len({(run.versions.get("prompt"), *sorted(run.releases.values())) for run in found})
