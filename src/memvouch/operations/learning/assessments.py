"""Reading a run's feedback. Its words stay in the trace; the registers here only make runs easy to find."""

from collections import defaultdict
from collections.abc import Sequence

from memvouch.engine.unit import Unit
from memvouch.model.feedback import Assessment, FeedbackCounts
from memvouch.model.run import FeedbackStep, RunInfo
from memvouch.rules import feedback
from memvouch.storage import runs
from memvouch.storage.register import Register

UNRESOLVED, LABELLED, REPORTED = "unresolved", "labelled", "reported"

ASSESSED = Register("feedback", str)
"""The id of each run that has feedback, under one of the states above."""
MISUSES = Register("misuse", str)
"""The id of each run that acted on a memory where it did not apply."""


def assessments_of(unit: Unit, run_ids: Sequence[str]) -> list[Assessment]:
    """One for each run, in the order asked, whether or not it has feedback."""
    given: dict[str, list[str]] = defaultdict(list)
    for exposure in runs.exposures_of(unit.tx, run_ids):
        if exposure.revision:
            given[exposure.run_id].append(exposure.memory_id)
    steps: dict[str, list[FeedbackStep]] = defaultdict(list)
    for run_id, _, step in runs.steps_of(unit.tx, run_ids):
        if isinstance(step, FeedbackStep):
            steps[run_id].append(step)
    return [feedback.assess(run_id, given[run_id], steps[run_id]) for run_id in run_ids]


def index(unit: Unit, assessment: Assessment) -> None:
    run_id = assessment.run_id
    state = UNRESOLVED if assessment.unresolved else LABELLED if assessment.labelled_by else REPORTED
    ASSESSED.put(unit.tx, run_id, run_id, unit.now, state=state, subject=run_id)
    if any(use.misapplied for use in assessment.uses):
        MISUSES.put(unit.tx, run_id, run_id, unit.now, subject=run_id)
    elif assessment.labelled_by:
        MISUSES.delete(unit.tx, [run_id])


def unerased_runs(unit: Unit, run_ids: Sequence[str]) -> list[RunInfo]:
    """Those that the caller may see and that were not erased, in the order asked."""
    return [run for run in unit.visible_runs(run_ids) if not run.erased]


def feedback_counts(unit: Unit) -> FeedbackCounts:
    """Of the runs that the caller may see."""
    found = ASSESSED.all(unit.tx, UNRESOLVED), MISUSES.all(unit.tx)
    return FeedbackCounts(*(len(unerased_runs(unit, run_ids)) for run_ids in found))
