"""What waits for a person."""

from collections.abc import Sequence
from typing import Any

from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.engine.registers import DEFECTS
from memvouch.engine.unit import Unit
from memvouch.engine.views import memory_views, submission_fields
from memvouch.model.access import Duty
from memvouch.model.errors import no_such
from memvouch.model.fields import Name, Scope
from memvouch.model.memory import Memory, Record, Submission
from memvouch.model.review import QueueItem
from memvouch.model.vocabulary import Risk, State
from memvouch.operations.review import review_queue
from memvouch.operations.review.background import Backgrounds
from memvouch.operations.write import succession
from memvouch.rules import review
from memvouch.rules.review import can_be_vouched_for
from memvouch.storage import reviews, scopes


@operation("review.queue", Duty.INSPECT)
def queue(context: Context, *, scope: Scope | None = None, bypass: bool = False) -> list[QueueItem]:
    """The notes that wait for a decision, riskiest and then oldest first, with copies grouped.

    Notes that would bypass a protected control cannot be approved, and are listed apart with `bypass=True`.
    """
    with context.reading() as unit:
        shown = [
            (submission, record)
            for submission, record in waiting(unit, State.PENDING, scope)
            if (submission.content.risk is Risk.BYPASS) == bypass
        ]
        backgrounds = Backgrounds(unit, [record.id for _, record in shown])
        return [
            QueueItem(**item_fields(unit, group, backgrounds))
            for group in review.copies_among([submission for submission, _ in shown])
        ]


@operation("review.approved", Duty.INSPECT)
def approved(context: Context) -> list[QueueItem]:
    """The revisions that are approved and wait for release."""
    with context.reading() as unit:
        found = waiting(unit, State.APPROVED)
        backgrounds = Backgrounds(unit, [record.id for _, record in found])
        return [QueueItem(**item_fields(unit, [submission], backgrounds)) for submission, _ in found]


@operation("review.get", Duty.INSPECT)
def get(context: Context, id: Name) -> QueueItem:
    """The revision of a memory that waits, which for an edit is not the one that serves."""
    with context.reading() as unit:
        unit.reach(id)
        submission = reviews.submission_of(unit.tx, id)
        if submission is None:
            raise no_such("waiting revision of", id)
        return QueueItem(**item_fields(unit, [submission], Backgrounds(unit, [id])))


@operation("review.defects", Duty.INSPECT)
def defects(context: Context) -> list[Memory]:
    """Active memories that the system of record contradicted at a recall."""
    with context.reading() as unit:
        records = [r for r in unit.records(DEFECTS.all(unit.tx)) if r.state is State.ACTIVE]
        return memory_views(unit, (r for r in records if unit.may_inspect(r.content.scope, r.audience)))


def waiting(unit: Unit, state: State, scope: Scope | None = None) -> list[tuple[Submission, Record]]:
    """Those within a scope, or anywhere, that the caller may see, in the queue's order."""
    within = scopes.containing(unit.tx, unit.names, scope) if scope else None
    found = reviews.submissions(unit.tx, state, within)
    found = [s for s in found if review.submission_state(s, unit.now) is state]
    found.sort(key=review.queue_order)
    unit.records(submission.content.id for submission in found)
    paired = [(submission, unit.known[submission.content.id]) for submission in found]
    return [
        (s, record)
        for s, record in paired
        if s.intact and unit.may_inspect(record.content.scope, record.audience)
    ]


def item_fields(unit: Unit, group: Sequence[Submission], backgrounds: Backgrounds) -> dict[str, Any]:
    """Of the `QueueItem` that stands for a group of copies, whose records the unit has loaded."""
    first, *copies = group
    records = unit.known
    roots = {root for s in group for root in (*s.content.roots, *records[s.content.id].marks.other_roots)}
    return submission_fields(unit, records[first.content.id], first) | {
        "purpose": first.purpose,
        "submitted_at": first.submitted_at,
        "copies": {copy.content.id: copy.digest for copy in copies},
        "independent_roots": len(roots),
        "background": backgrounds.of(first.content),
    }


@operation("review.vouchable", Duty.INSPECT, internal=True)
def vouchable(context: Context) -> list[str]:
    """The ids of the notes that `review.vouch` would release now."""
    with context.reading() as unit:
        return [
            submission.content.id
            for submission, _ in review_queue.waiting(unit, State.PENDING)
            if can_be_vouched_for(submission, succession.replaced_by(unit, submission.content))
        ]
