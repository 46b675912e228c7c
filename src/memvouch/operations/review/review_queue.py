"""What waits for a person."""

from collections import Counter, defaultdict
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
from memvouch.model.memory import Memory, Submission
from memvouch.model.overview import InboxItem
from memvouch.model.review import QueueItem
from memvouch.model.run import RecallStep
from memvouch.model.vocabulary import Risk, State
from memvouch.operations.review.background import Backgrounds
from memvouch.operations.write import succession
from memvouch.rules import review
from memvouch.storage import reviews, runs, scopes
from memvouch.storage.recent_runs import recent_runs
from memvouch.understanding.advice import terms_of

_RUNS_SEARCHED = 500
_WANTED_SHARE = 1 / 3
"""Of a request's search terms, which a note must hold to count as wanted."""


@operation("review.queue", Duty.INSPECT)
def queue(context: Context, *, scope: Scope | None = None, bypass: bool = False) -> list[QueueItem]:
    """The notes that wait for a decision, riskiest and then oldest first, with copies grouped.

    Notes that would bypass a protected control cannot be approved, and are listed apart with `bypass=True`.
    """
    with context.reading() as unit:
        shown = [s for s in waiting(unit, State.PENDING, scope) if (s.content.risk is Risk.BYPASS) == bypass]
        backgrounds = Backgrounds(unit, [submission.content.id for submission in shown])
        return [QueueItem(**item_fields(unit, group, backgrounds)) for group in review.copies_among(shown)]


@operation("review.approved", Duty.INSPECT)
def approved(context: Context) -> list[QueueItem]:
    """The revisions that are approved and wait for release."""
    with context.reading() as unit:
        found = waiting(unit, State.APPROVED)
        backgrounds = Backgrounds(unit, [submission.content.id for submission in found])
        return [QueueItem(**item_fields(unit, [submission], backgrounds)) for submission in found]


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
        found = unit.visible_records(DEFECTS.all(unit.tx))
        return memory_views(unit, (record for record in found if record.state is State.ACTIVE))


def waiting(unit: Unit, state: State, scope: Scope | None = None) -> list[Submission]:
    """Those within a scope, or anywhere, that the caller may see, in the queue's order."""
    within = scopes.containing(unit.tx, unit.names, scope) if scope else None
    found = reviews.submissions(unit.tx, state, within)
    found = [s for s in found if review.submission_state(s, unit.now) is state]
    found.sort(key=review.queue_order)
    seen = {record.id for record in unit.visible_records(s.content.id for s in found)}
    return [s for s in found if s.intact and s.content.id in seen]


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
        return list(waiting_for_a_source(unit, None))


def waiting_for_a_source(unit: Unit, scope: Scope | None) -> dict[str, str]:
    """Give the digest of each note that can be vouched for, by its id."""
    return {
        one.content.id: one.digest
        for one in waiting(unit, State.PENDING, scope)
        if review.can_be_vouched_for(one, succession.replaced_by(unit, one.content))
    }


@operation("review.inbox", Duty.INSPECT, internal=True)
def inbox(context: Context, *, copies_of: Name | None = None) -> list[InboxItem]:
    """The whole queue, bypasses included, with each note's owner and how many recent recalls wanted it.

    With `copies_of`, that note and its copies, each by itself.
    """
    with context.reading() as unit:
        groups = groups_in_inbox(unit)
        if copies_of is not None:
            groups = [[submission] for submission in group_of(groups, copies_of)]
        wanted = _wanted(unit, groups)
        backgrounds = Backgrounds(unit, [group[0].content.id for group in groups])
        return [
            InboxItem(
                **item_fields(unit, group, backgrounds),
                owner=review.deciding_role(group[0].content, unit.policy),
                harmless=review.is_harmless(group[0].content, succession.replaced_by(unit, group[0].content)),
                wanted=wanted[number],
            )
            for number, group in enumerate(groups)
        ]


def groups_in_inbox(unit: Unit) -> list[list[Submission]]:
    """A group is decided as one, so what the caller may only look at is grouped apart."""
    by_say: dict[bool, list[Submission]] = {True: [], False: []}
    for submission in waiting(unit, State.PENDING):
        by_say[unit.carries(Duty.REVIEW, submission.content.scope)].append(submission)
    groups = [group for submissions in by_say.values() for group in review.copies_among(submissions)]
    return sorted(groups, key=lambda group: review.queue_order(group[0]))


def group_of(groups: Sequence[list[Submission]], memory_id: str) -> list[Submission]:
    return next((group for group in groups if any(s.content.id == memory_id for s in group)), [])


def _wanted(unit: Unit, groups: Sequence[Sequence[Submission]]) -> Counter[int]:
    """By the number of the group. It compares words alone, so that the whole queue costs no embedding."""
    holders: dict[tuple[str, int], set[int]] = defaultdict(set)
    for number, group in enumerate(groups):
        for submission in group:
            scope_id = unit.names.scope(submission.content.scope)
            for term in terms_of(submission.content.text):
                holders[scope_id, term].add(number)
    scope_ids = {scope_id for scope_id, _ in holders}
    reaching = {
        run.id: applying
        for run in (recent_runs(unit.tx, unit.names, {}, _RUNS_SEARCHED) if groups else ())
        if (applying := scope_ids.intersection(unit.names.applying_to(run.scope))) and unit.sees(run)
    }
    wanted: Counter[int] = Counter()
    for run_id, _, step in runs.steps_of(unit.tx, list(reaching)):
        if isinstance(step, RecallStep):
            asked = terms_of(step.query)
            shared: Counter[int] = Counter()
            for term in asked:
                shared.update({n for scope_id in reaching[run_id] for n in holders.get((scope_id, term), ())})
            wanted.update(number for number, count in shared.items() if count >= _WANTED_SHARE * len(asked))
    return wanted
