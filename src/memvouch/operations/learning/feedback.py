"""Recording feedback, and the candidates that corrections and repeated failures become."""

from msgspec.structs import replace

from memvouch.engine.context import Context
from memvouch.engine.operation import operation, operation_taking
from memvouch.engine.unit import Unit
from memvouch.engine.views import memory_views
from memvouch.model.access import Duty
from memvouch.model.batch import Batch, Draft, Drawn
from memvouch.model.feedback import (
    Assessment,
    Feedback,
    FeedbackCounts,
    FeedbackReceipt,
    Findings,
    Grade,
    Labels,
    Outcome,
    Reporter,
    Usage,
)
from memvouch.model.fields import Count, Name, Ref, Scope, ids_of
from memvouch.model.memory import Note, Observation, Record
from memvouch.model.run import FeedbackStep
from memvouch.model.vocabulary import CausalStatus, Kind, Origin, State
from memvouch.operations.inspect.traces import reach_run
from memvouch.operations.learning import assessments, regressions, releases
from memvouch.operations.learning.assessments import assessments_of, unerased_runs
from memvouch.operations.recall.runs import CurrentRun
from memvouch.operations.write import observe
from memvouch.operations.write.load import policy_for_writes
from memvouch.operations.write.pipeline import write_understood
from memvouch.operations.write.understand import understand
from memvouch.rules import feedback as rules
from memvouch.rules.rendering import normalised
from memvouch.rules.scope import contains
from memvouch.storage import lineage, runs
from memvouch.storage.register import Register
from memvouch.text.credentials import mask_credentials

_FAILURES = Register("failure", str)
"""For each failed run, the evidence of its error, under the salted signature of that error in that scope."""

_QUOTED_CHARS = 600
_CITED_FAILURES = 20


class Labelling(Labels, frozen=True):
    run_id: Name


@operation_taking(Feedback, "run.feedback", Duty.PROPOSE)
def report(context: Context, feedback: Feedback) -> FeedbackReceipt:
    """Record what the run followed, how it ended, and any correction or label. It can come after the close.

    With `self_reported=True`, or from a run token, it is the agent's word on what it followed or ignored.
    """
    is_host = context.caller.run_id is None and not feedback.self_reported
    return _record(context, feedback, Reporter.HOST if is_host else Reporter.AGENT)


@operation_taking(Labelling, "feedback.label", Duty.REVIEW)
def label(context: Context, labelling: Labelling) -> FeedbackReceipt:
    """Record a person's findings on a run. They outrank all others, and resolve its feedback."""
    return _record(replace(context, run_id=labelling.run_id), labelling, Reporter.PERSON)


@operation("feedback.get", Duty.INSPECT)
def get(context: Context, run_id: Name) -> Assessment:
    """What a run retrieved and followed, how it ended, and what that comes to."""
    with context.reading() as unit:
        return assessments_of(unit, [reach_run(unit, run_id).id])[0]


@operation("feedback.list", Duty.INSPECT)
def list_feedback(
    context: Context, *, scope: Scope | None = None, unresolved: bool = False, limit: Count | None = None
) -> list[Assessment]:
    """The runs that have feedback, newest first; or only those that wait for a person's label."""
    with context.reading() as unit:
        run_ids = assessments.ASSESSED.all(unit.tx, assessments.UNRESOLVED if unresolved else None)[::-1]
        wanted = [run.id for run in unerased_runs(unit, run_ids) if contains(run.scope, scope or {})]
        return assessments_of(unit, wanted[:limit])


@operation("feedback.counts", Duty.INSPECT)
def counts(context: Context) -> FeedbackCounts:
    """How many runs wait for a label, and how many used a memory where it did not apply."""
    with context.reading() as unit:
        return assessments.feedback_counts(unit)


@operation("feedback.usage", Duty.INSPECT)
def usage(context: Context, id: Name) -> Usage:
    """How runs have used a memory. Being retrieved earns it nothing."""
    with context.reading() as unit:
        exposed = [exposure.run_id for exposure in runs.exposures_to(unit.tx, [unit.reach(id).id])]
        found = assessments_of(unit, [run.id for run in unerased_runs(unit, exposed)])
    uses = [use for assessment in found for use in assessment.uses if use.id == id]
    return Usage(
        id=id,
        retrieved=len(uses),
        followed=sum(use.followed is True for use in uses),
        self_reported=sum(use.followed is True and use.self_reported for use in uses),
        ignored=sum(use.followed is False for use in uses),
        misapplied=sum(use.misapplied for use in uses),
        credited=sum(id in assessment.credited for assessment in found),
        blamed=sum(id in assessment.blamed for assessment in found),
    )


def _record(context: Context, findings: Findings, reporter: Reporter) -> FeedbackReceipt:
    said = _storable(findings)
    correction, failure = _drafts(context, said, reporter)
    # Only what can grade a run may lead to a candidate, a review or a stopped canary.
    grades = (said.outcome, said.authorized, said.diagnosis_correct, said.error, said.correction)
    qualifiers = (said.uncertainty, said.environment_fault)
    is_slight = reporter is not Reporter.PERSON and not said.misapplied and {*grades, *qualifiers} == {None}
    with context.tracing() if is_slight else context.writing() as unit:
        run = _run_of(context, unit, reporter)
        rules.require_reportable(said, reporter, {exposure.memory_id for exposure in run.exposures()})
        origin = Origin.OPERATOR if reporter is Reporter.PERSON else Origin.USER
        error, corrected = (
            _keep(unit, run, said.error, Origin.TOOL),
            _keep(unit, run, said.correction, origin),
        )
        step = FeedbackStep(
            at=unit.now,
            reporter=reporter,
            by=run.info.agent if reporter is Reporter.AGENT else unit.caller.name,
            findings=said,
            evidence=(*error, *corrected),
        )
        # Not `run.add_step`: feedback is no activity of the run's, and must not reopen it.
        runs.add_step(unit.tx, run.id, run.last_step + 1, step)
        [assessment] = assessments_of(unit, [run.id])
        assessments.index(unit, assessment)
        if is_slight:
            return FeedbackReceipt(reporter)
        if reporter is Reporter.PERSON:
            unit.log("label", unit.names.of("run", run.id))
        drafts = [replace(correction, evidence_ids=corrected)] if correction else []
        repeats = _repeated_errors(unit, run, assessment)
        drafts += [replace(failure, evidence_ids=repeats)] if failure and repeats else []
        candidates = memory_views(unit, _propose(unit, run, drafts, reporter))
        regressions.look_for_regressions(unit, assessment)
        releases.watch_canaries(unit, run.info, assessment)
        return FeedbackReceipt(reporter, candidates)


def _storable(findings: Findings) -> Labels:
    said = rules.stated(findings)
    said.pop("run_id", None)
    said |= {name: tuple(ids_of(getattr(findings, name))) for name in rules.USES}
    said |= {
        name: mask_credentials(normalised(str(said[name]))) or None for name in rules.TEXTS if name in said
    }
    return replace(Labels(), **said)


def _run_of(context: Context, unit: Unit, reporter: Reporter) -> CurrentRun:
    if reporter is Reporter.PERSON:
        reach_run(unit, context.run_id or "")
    run = CurrentRun(context, unit)
    if reporter is Reporter.PERSON:
        unit.actor = unit.caller.name
    return run


def _drafts(context: Context, said: Labels, reporter: Reporter) -> tuple[Draft | None, Draft | None]:
    """The candidates that this feedback may become, read before the lock is taken."""
    may_fail = said.outcome not in (None, Outcome.SUCCESS) or False in (
        said.authorized,
        said.diagnosis_correct,
    )
    if reporter is Reporter.AGENT or not (said.correction or said.error or may_fail):
        return None, None
    with context.reading() as unit:
        run = _run_of(context, unit, reporter)
        error = said.error or assessments_of(unit, [run.id])[0].findings.error
        policy, _ = policy_for_writes(unit)

    def draft(text: str, kind: Kind, status: CausalStatus | None = None) -> Draft:
        note = Note(text, kind=kind, causal_status=status, evidence=Ref("kept with the feedback"))
        return understand(context.engine, policy, [Drawn(note)]).drafts[0]

    repeated = rules.REPEATED_ERROR + (error or "")[-_QUOTED_CHARS:]
    return (
        draft(said.correction, Kind.LESSON) if said.correction else None,
        draft(repeated, Kind.EPISODE, CausalStatus.NOT_ESTABLISHED) if error else None,
    )


def _keep(unit: Unit, run: CurrentRun, text: str | None, origin: Origin) -> list[str]:
    if not text:
        return []
    seen = Observation(text, origin=origin, audience=run.info.labels)
    evidence = observe.Origins(unit, run, texts=[text]).evidence_from(seen, text)
    observe.keep(unit, evidence)
    return [evidence.id]


def _repeated_errors(unit: Unit, run: CurrentRun, assessment: Assessment) -> list[str]:
    """The evidence of every run that ended in this error, once they are enough for a candidate."""
    if assessment.grade is not Grade.FAIL:
        _FAILURES.delete(unit.tx, [run.id])
        return []
    if not assessment.findings.error or _FAILURES.get(unit.tx, run.id):
        return []
    # The error may have come in an earlier report than the outcome.
    error = next(
        step.evidence[0]
        for _, _, step in runs.steps_of(unit.tx, [run.id])
        if isinstance(step, FeedbackStep) and step.findings.error == assessment.findings.error
    )
    signature = unit.names.of("error", run.info.scope, rules.error_signature(assessment.findings.error))
    _FAILURES.put(unit.tx, run.id, error, unit.now, state=signature, subject=run.id)
    found = _FAILURES.all(unit.tx, signature)
    if not rules.keeps_repeating(len(found), policy_for_writes(unit)[0].release.repeated_failures):
        return []
    usable = {
        item.id
        for item in lineage.load_evidence(unit.tx, found[-_CITED_FAILURES:])
        if item.state is State.ACTIVE and set(item.audience) <= set(run.info.labels)
    }
    return [evidence_id for evidence_id in found if evidence_id in usable]


def _propose(unit: Unit, run: CurrentRun, drafts: list[Draft], reporter: Reporter) -> list[Record]:
    """Lessons and episodes, which the gate always holds for a person."""
    if reporter is Reporter.PERSON:
        # Whoever wrote the correction answers for it, so someone else must approve it.
        run.info = replace(run.info, host=unit.caller.name)
    return write_understood(unit, run, Batch(drafts)) if drafts else []
