"""Measuring a released lesson again on later runs. A regression asks a person; it withholds nothing by itself."""

from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.engine.unit import Unit
from memvouch.model.access import Duty
from memvouch.model.errors import Conflict
from memvouch.model.evaluation import Measurement
from memvouch.model.feedback import Assessment, Grade
from memvouch.model.fields import Name
from memvouch.model.memory import Purpose, Record
from memvouch.model.review import Act
from memvouch.model.run import RunInfo
from memvouch.model.vocabulary import State
from memvouch.operations.learning.assessments import ASSESSED, assessments_of
from memvouch.operations.write import revisions
from memvouch.rules import evaluation, life, statistics
from memvouch.storage import reviews
from memvouch.storage.recent_runs import recent_runs

_RUNS_MEASURED = 500


@operation("evaluations.measure", Duty.INSPECT)
def measure(context: Context, id: Name) -> Measurement:
    """How the runs that were given a memory since its release have done, against the others in its scope.

    This also happens whenever feedback fails a run, on the scope's latest 500 runs. A lesson or an episode goes
    to review, and keeps serving, if its runs fail more than the others (Fisher's exact test, p < 0.05), fail
    clearly more often than not, or have misapplied it three times. The runs are not randomised and the test is
    repeated, so take it as a reason to look.
    """
    with context.reading() as unit:
        record = unit.reach(id)
        if not record.released:
            raise Conflict(
                f"{id} has not been released, so no run has had it. Evaluate it with `memvouch eval run`."
            )
        return _measure(unit, record, [r for r in _recent(unit, record) if unit.sees(r)])


def look_for_regressions(unit: Unit, assessment: Assessment) -> None:
    """After a run has gone wrong, among the lessons that it was given."""
    suspects = [use.id for use in assessment.uses if use.misapplied or assessment.grade is Grade.FAIL]
    for record in unit.records(suspects):
        in_use = record.state is State.ACTIVE and record.intact and life.steers(record.content)
        if not in_use or reviews.submission_of(unit.tx, record.id) is not None:
            continue
        found = _measure(unit, record, _recent(unit, record))
        if found.regressed:
            reason = (
                f"It may have regressed: {found.failed} of the {found.runs} graded runs that were given it failed, "
                f"against {found.other_failed} of {found.other_runs} others, and {found.misapplied} misapplied it. "
                "Approve to keep it, or reject to retire it."
            )
            revisions.submit_next(unit, record.content, Purpose.RECHECK, reason)


def _recent(unit: Unit, record: Record) -> list[RunInfo]:
    return recent_runs(unit.tx, unit.names, record.content.scope, _RUNS_MEASURED)


def _measure(unit: Unit, record: Record, recent: list[RunInfo]) -> Measurement:
    released_at = max(r.at for r in reviews.receipts_of(unit.tx, record.id) if r.act is Act.RELEASE)
    later = {run.id for run in recent if run.active_at >= released_at}
    found = assessments_of(unit, ASSESSED.about(unit.tx, [run.id for run in recent]))
    given = [a for a in found if a.run_id in later and record.id in a.retrieved]
    graded = (Grade.PASS, Grade.FAIL)
    # A run that is known to have ignored it says nothing about it.
    used = [a for a in given if not any(use.id == record.id and use.followed is False for use in a.uses)]
    own = [a.grade for a in used if a.grade in graded]
    others = [a.grade for a in found if record.id not in a.retrieved and a.grade in graded]
    misapplied = sum(use.misapplied for a in given for use in a.uses if use.id == record.id)
    p_value = statistics.fisher_greater(
        own.count(Grade.FAIL), len(own), others.count(Grade.FAIL), len(others)
    )
    threshold = unit.policy.release.repeated_failures
    return Measurement(
        id=record.id,
        runs=len(own),
        failed=own.count(Grade.FAIL),
        misapplied=misapplied,
        other_runs=len(others),
        other_failed=others.count(Grade.FAIL),
        p_value=p_value,
        regressed=evaluation.has_regressed(p_value, misapplied, own.count(Grade.FAIL), len(own), threshold),
    )
