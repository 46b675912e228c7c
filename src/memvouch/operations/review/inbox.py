"""The review queue as a person needs it: what to look at first, and all that bears on one decision."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.engine.unit import Unit
from memvouch.engine.views import memory_view
from memvouch.model.access import Duty
from memvouch.model.errors import Forbidden, no_such
from memvouch.model.fields import Name
from memvouch.model.memory import Content, Record, Submission
from memvouch.model.overview import InboxItem, ReviewCase, Rival
from memvouch.model.review import QueueItem
from memvouch.model.run import RecallStep
from memvouch.model.search import Query
from memvouch.model.times import to_micros
from memvouch.model.vocabulary import State
from memvouch.operations.review import options
from memvouch.operations.review.background import Backgrounds
from memvouch.operations.review.review_queue import item_fields, waiting
from memvouch.operations.write import succession
from memvouch.rules import keys, review
from memvouch.search.cache import opened
from memvouch.search.shortlist import shortlist
from memvouch.storage import memories, reviews, runs
from memvouch.storage.recent_runs import recent_runs
from memvouch.understanding.advice import terms_of

_RECENT_RUNS = 500
_WANTED_SHARE = 1 / 3
"""Of a request's search terms, which a note must hold to count as wanted."""
_ALIKE_SHARE = 1 / 2
"""Of the shorter text's search terms, which two notes must share to be shown side by side."""
_MOST_ALIKE = 3


@operation("review.inbox", Duty.INSPECT, internal=True)
def inbox(context: Context, *, copies_of: Name | None = None) -> list[InboxItem]:
    """The whole queue, bypasses included, with each note's owner and how many recent recalls wanted it.

    With `copies_of`, that note and its copies, each by itself.
    """
    with context.reading() as unit:
        groups = _groups(unit)
        if copies_of is not None:
            groups = [[submission] for submission in _group_of(groups, copies_of)]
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


@operation("review.case", Duty.INSPECT, internal=True)
def case(context: Context, id: Name) -> ReviewCase:
    """A waiting revision with its copies, the memories that it would meet, and what stops the caller approving."""
    with context.reading() as unit:
        unit.reach(id)
        submission = reviews.submission_of(unit.tx, id)
        if submission is None:
            raise no_such("waiting revision of", id)
        content, groups = submission.content, _groups(unit)
        copies = [other for other in _group_of(groups, id) if other.content.id != id]
        rivals: dict[str, Rival] = {}
        for record, reason in _rivals(unit, submission.content):
            if record.id != id and unit.may_inspect(record.content.scope, record.audience):
                rivals.setdefault(record.id, Rival(memory_view(unit, record), reason))
        return ReviewCase(
            note=QueueItem(**item_fields(unit, [submission, *copies], Backgrounds(unit, [id]))),
            rivals=list(rivals.values()),
            obstacle=_obstacle(unit, content),
            may_reject=options.may_reject(unit, content),
            alike=options.alike(unit, content, copies, [other for group in groups for other in group]),
            narrower=options.narrower_scopes(unit, content),
            labels=options.further_labels(unit, content),
        )


def _groups(unit: Unit) -> list[list[Submission]]:
    """A group is decided as one, so what the caller may only look at is grouped apart."""
    by_say: dict[bool, list[Submission]] = {True: [], False: []}
    for submission, _ in waiting(unit, State.PENDING):
        by_say[unit.carries(Duty.REVIEW, submission.content.scope)].append(submission)
    groups = [group for submissions in by_say.values() for group in review.copies_among(submissions)]
    return sorted(groups, key=lambda group: review.queue_order(group[0]))


def _group_of(groups: Sequence[list[Submission]], memory_id: str) -> list[Submission]:
    return next((group for group in groups if any(s.content.id == memory_id for s in group)), [])


def _obstacle(unit: Unit, content: Content) -> str | None:
    if not unit.carries(Duty.REVIEW, content.scope):
        return "You can read this note. Deciding on it takes the role reviewer in its scope."
    try:
        review.require_independent(content, unit.caller, unit.roles(content.scope), unit.policy)
    except Forbidden as refusal:
        return str(refusal)
    return None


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
        for run in (recent_runs(unit.tx, unit.names, {}, _RECENT_RUNS) if groups else ())
        if (applying := scope_ids.intersection(unit.names.applying_to(run.scope)))
        and unit.may_inspect(run.scope, run.labels)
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


def _rivals(unit: Unit, content: Content) -> Iterator[tuple[Record, str]]:
    for record in succession.ended_by(unit, unit.known[content.id]):
        yield record, "Was replaced by this memory"
    for ended in succession.would_end(unit, replace(unit.known[content.id], content=content, reviewed=True)):
        if ended.id != content.id:
            yield unit.known[ended.id], "Would be replaced by this note"
        elif holder := ended.marks.superseded_by:
            yield unit.known[holder], "Has later or stronger evidence, so this note would not be used"
    if content.key is not None:
        wider = unit.names.applying_to(content.scope)
        for record in unit.records(
            memories.ids_in_slots(unit.tx, unit.names, wider, [content], [State.ACTIVE])
        ):
            if not keys.same_value(keys.value_of(record.content), keys.value_of(content)):
                yield record, f"Gives {content.key} another value"
    query = Query(text=content.text, vector=None, judge=lambda _: None, now=to_micros(unit.now))
    with opened(unit.shelves(content.scope)) as indexes:
        ranked = shortlist(indexes, query).ranked
    own, found = terms_of(content.text), 0
    for record in unit.records(memory_id for memory_id, _ in ranked):
        theirs = terms_of(record.content.text)
        if (
            found < _MOST_ALIKE
            and record.id != content.id
            and len(own & theirs) >= max(1, _ALIKE_SHARE * min(len(own), len(theirs)))
            and unit.may_inspect(record.content.scope, record.audience)
            and unit.state_of(record)[0] is State.ACTIVE
            and not record.marks.archived
        ):
            found += 1
            yield record, "Is on the same subject, and would stay in use"
