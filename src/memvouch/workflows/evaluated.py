"""What a release knows of evaluations: only what was recorded, never the caller's word."""

from memvouch.model.memory import Submission
from memvouch.workflows.unit import Unit


def has_passed_evaluation(unit: Unit, submission: Submission) -> bool:
    sql = "SELECT 1 FROM register WHERE tenant = :tenant"
    sql += " AND kind = 'evaluation' AND subject = :digest AND state = 'passed'"
    return unit.tx.row(sql, digest=submission.digest) is not None
