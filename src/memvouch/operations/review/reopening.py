"""Taking a decision back, with what it did to other memories."""

from collections.abc import Mapping

from msgspec.structs import replace

from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.engine.registers import INCIDENTS
from memvouch.engine.unit import Unit
from memvouch.engine.views import submission_view
from memvouch.model.access import Duty
from memvouch.model.errors import Conflict, EmbedderFailed
from memvouch.model.fields import Name
from memvouch.model.memory import Content, Memory, Purpose, Record
from memvouch.operations.learning.objections import Objections
from memvouch.operations.lifecycle.withholding import hold_until_reviewed, is_reopened
from memvouch.operations.review import rollback
from memvouch.operations.review.decided import decisions_among
from memvouch.operations.review.decisions import Digests
from memvouch.operations.review.edits import submit_again
from memvouch.operations.write import revisions, succession
from memvouch.rules import keys, reopening, review
from memvouch.storage import memories, reviews


@operation("review.reopen", Duty.REVIEW)
def reopen(context: Context, id: Name, *, digest: Name) -> Memory:
    """Undo the approval or rejection of the revision with this digest, and queue its words again.

    What an approval replaced returns: an edit's earlier wording, a key's earlier value, a superseded memory.
    That is a release, so if the caller may not release, it waits for someone who may. The result's `reason`
    says what became of it. Runs that hold the approved words are tainted.
    """
    return _reopen_all(context, {id: digest})[0]


@operation("review.reopen_all", Duty.REVIEW, internal=True)
def reopen_all(context: Context, digests: Digests) -> list[Memory]:
    """Undo many decisions, by id and digest: all or none."""
    return _reopen_all(context, digests)


def _reopen_all(context: Context, digests: Digests) -> list[Memory]:
    with context.reading() as unit:
        earlier = {id: step.content for id in digests if (step := _step_before_edit(unit, unit.reach(id)))}
    try:
        made = context.engine.vectors.of([revisions.meaning_of(content) for content in earlier.values()])
        vectors = dict(zip(earlier, made, strict=True))
    except EmbedderFailed:
        # Taking words out of use must not wait on it. The earlier wording then waits for a rollback.
        vectors = {}
    with context.writing() as unit:
        return [_reopen(unit, unit.reach(id), digest, vectors) for id, digest in digests.items()]


def _reopen(unit: Unit, record: Record, digest: str, vectors: Mapping[str, bytes | None]) -> Memory:
    id = record.id
    last = next(decisions_among(unit, reviews.decisions(unit.tx, [id])), None)
    if last is None or last.digest != digest or not last.can_reopen:
        raise Conflict(
            f"That decision cannot be undone: {id} has changed since, or has ended for good. Look at it again."
        )
    content = next(c for c, own, _ in memories.revisions_of(unit.tx, [id]) if own == digest)
    unit.require(content.scope)
    review.require_roles(content, unit.roles(content.scope), unit.policy)
    content = replace(content, audience=record.audience_of(content))
    if record.released:
        unit.log("reopen", id, digest)
    if not last.released:
        return submit_again(unit, record, content, reopening.REOPENED, "reopen")
    replaced, step = succession.ended_by(unit, record), _step_before_edit(unit, record)
    restored = step is not None and id in vectors and _may_restore(unit, step.content)
    if step is not None and restored:
        rollback.go_back(unit, record, step, vectors[id], "The approval of its edit was undone.")
    else:
        hold_until_reviewed(unit, record, "Its approval was undone.")
    fates = [_bring_back(unit, unit.known[other.id]) for other in replaced]
    reason = reopening.account(was_edit=step is not None, restored=restored, fates=fates)
    purpose = Purpose.RECHECK if step is None else Purpose.EDIT
    waiting = revisions.submit_next(unit, content, purpose, reason, record.marks.restricted)
    return submission_view(unit, unit.known[id], waiting)


def _step_before_edit(unit: Unit, record: Record) -> review.StepBack | None:
    """Give the way back to the wording that the released revision replaced, if that revision was an edit."""
    try:
        step = rollback.way_back(unit, record, None)
    except Conflict:
        # It has only ever had one wording.
        return None
    events = unit.events_about([record.id])[record.id]
    return step if reopening.is_edit_that_changed_wording(record, step, events) else None


def _may_restore(unit: Unit, content: Content) -> bool:
    return unit.carries(Duty.RELEASE, content.scope) and not Objections(unit).to(content)


def _bring_back(unit: Unit, record: Record) -> reopening.Fate:
    fate = reopening.fate(
        record,
        may_restore=unit.sees(record)
        and _may_restore(unit, record.content)
        and not is_reopened(unit, record),
        in_incident=any(one.open and record.id in one.memories for one in INCIDENTS.all(unit.tx)),
    )
    if fate is not reopening.Fate.STAYS:
        record = unit.change(keys.brought_back(record), "unsupersede")
    if fate is reopening.Fate.WAITS:
        hold_until_reviewed(unit, record, reopening.BROUGHT_BACK)
        revisions.submit_next(unit, record.content, Purpose.RECHECK, reopening.BROUGHT_BACK)
    return fate
