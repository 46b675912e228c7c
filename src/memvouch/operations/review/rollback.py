"""Going back to the revision of a memory that was in use before."""

from msgspec.structs import replace

from memvouch.engine import narrowing
from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.engine.registers import INCIDENTS
from memvouch.engine.unit import Unit
from memvouch.engine.views import memory_view
from memvouch.model.access import Duty
from memvouch.model.errors import Conflict, DigestMismatch
from memvouch.model.fields import Name, Reason
from memvouch.model.ids import new_salt
from memvouch.model.ledger import Narrow, Narrowing
from memvouch.model.memory import Purpose, Record, Submission
from memvouch.model.review import Act, Restoration
from memvouch.model.vocabulary import Role, State
from memvouch.operations.learning.objections import Objections
from memvouch.operations.lifecycle import incidents
from memvouch.operations.review.decisions import put_in_use
from memvouch.operations.write import revisions
from memvouch.rules import life, review
from memvouch.storage import memories, reviews, runs
from memvouch.text.credentials import mask_credentials


@operation("memories.rollback", Duty.RELEASE)
def rollback(
    context: Context, id: Name, *, reason: Reason | None = None, digest: Name | None = None
) -> Restoration:
    """Put a memory's previous released wording back into use, and taint the runs that hold the present one.

    It keeps every audience label, gains no life, and drops any revision that waits. Each call goes one step back.

    An incident whose runs saw only the undone wording lets go of it, if the caller could have cleared it. In a
    database that is restored from before the rollback, the memory is withheld until it is rolled back again and
    rechecked.

    Args:
        digest: Of the revision to take out of use. With it, a repeated call cannot go back a second step.
    """
    with context.reading() as unit:
        before = unit.reach(id)
        step = way_back(unit, before, digest)
    [vector] = context.engine.vectors.of([revisions.meaning_of(step.content)])
    with context.writing() as unit:
        record = unit.reach(id)
        step = way_back(unit, record, before.digest)
        unit.require(step.content.scope)
        why = f": {mask_credentials(reason)}" if reason else "."
        tainted = go_back(
            unit, record, step, vector, f"It was rolled back to revision {step.content.revision}{why}"
        )
        _clear_where_mended(unit, unit.known[id])
        return Restoration(
            memory=memory_view(unit, unit.known[id]),
            undone=record.content.revision,
            restored=step.content.revision,
            receipt=next(
                r
                for r in reviews.receipts_of(unit.tx, id)
                if (r.act, r.digest) == (Act.ROLLBACK, unit.known[id].digest)
            ),
            tainted_runs=sorted(run.id for run in unit.visible_runs(tainted)),
        )


def go_back(
    unit: Unit, record: Record, step: review.StepBack, vector: bytes | None, reason: str
) -> tuple[str, ...]:
    """Release the earlier wording as a new revision, and give the runs that this taints."""
    id = record.id
    content = replace(
        step.content,
        revision=memories.last_revisions(unit.tx, [id])[id] + 1,
        salt=new_salt(),
        audience=tuple(sorted(record.audience.union(step.content.audience))),
    )
    Objections(unit).require_none(content, step.digest)
    exposed = [e for e in runs.exposures_to(unit.tx, [id]) if e.revision in step.undone]
    tainted = tuple(exposure.run_id for exposure in exposed if exposure.in_context)
    restored = Submission(
        content=content,
        digest=revisions.store(unit, content),
        state=State.APPROVED,
        purpose=Purpose.EDIT,
        reason="",
        submitted_at=unit.now,
        lapses_at=unit.now,
    )
    revisions.add_receipt(unit, content, restored.digest, Act.ROLLBACK, Role.RELEASER)
    unit.log("rollback", id, restored.digest)
    put_in_use(
        unit,
        record,
        restored,
        vector,
        until=review.date_on_rollback(record, step, unit.policy),
        role=Role.RELEASER if step.reviewed else review.POLICY_ROLE,
        reason=reason,
    )
    entry = Narrowing(Narrow.ROLL_BACK, (id,), revisions=step.undone, exposed_runs=tainted)
    narrowing.narrow(unit, entry)
    return tainted


def way_back(unit: Unit, record: Record, digest: str | None) -> review.StepBack:
    if digest not in (None, record.digest):
        raise DigestMismatch(f"{record.id} has changed since that digest was read. Look at it again.")
    if record.state not in life.LIVE or not record.intact or record.marks.archived:
        raise Conflict(
            f"{record.id} is {unit.state_of(record)[0]}, so it has no revision in use to roll back."
        )
    stored = {
        digest: content for content, digest, intact in memories.revisions_of(unit.tx, [record.id]) if intact
    }
    receipts = reviews.receipts_of(unit.tx, record.id)
    rollbacks = {receipt.digest for receipt in receipts if receipt.act is Act.ROLLBACK}
    releases = [
        review.Released(stored[receipt.digest], receipt, receipt.digest in rollbacks)
        for receipt in receipts
        if receipt.act is Act.RELEASE and receipt.digest in stored
    ]
    return review.step_back(record, releases)


def _clear_where_mended(unit: Unit, record: Record) -> None:
    """Lift the hold of each incident whose runs saw only what was rolled back, if the caller could clear it."""
    for incident_id in record.marks.incidents if unit.carries(Duty.OPERATE, record.content.scope) else ():
        incident = INCIDENTS.get(unit.tx, incident_id)
        seen = [n for s in (incident.suspects if incident else ()) if s.id == record.id for n in s.revisions]
        if (
            incident
            and incidents.is_visible(unit, incident)
            and seen
            and set(seen) <= set(record.marks.rolled_back)
        ):
            incidents.lift(unit, unit.known[record.id], incident_id)
