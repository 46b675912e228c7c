"""One waiting revision as a reviewer needs it: what it would meet, what to reject with it, how to narrow it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.engine.unit import Unit
from memvouch.engine.views import memory_view, submission_view
from memvouch.model.access import Duty
from memvouch.model.errors import Forbidden, no_such
from memvouch.model.fields import Name
from memvouch.model.memory import Content, Record, Submission
from memvouch.model.overview import Alike, ReviewCase, Rival
from memvouch.model.review import QueueItem
from memvouch.model.search import Query
from memvouch.model.times import to_micros
from memvouch.model.vocabulary import State
from memvouch.operations.review.background import Backgrounds
from memvouch.operations.review.review_queue import (
    group_of,
    groups_in_inbox,
    item_fields,
)
from memvouch.operations.write import revisions, succession
from memvouch.rules import keys, review
from memvouch.rules.admission import required_roles
from memvouch.rules.rendering import wording
from memvouch.search.cache import opened
from memvouch.search.index import ScopeIndex
from memvouch.search.shortlist import shortlist
from memvouch.storage import memories, reviews, search_rows, tenants
from memvouch.storage.listings import entry_of
from memvouch.storage.recent_runs import recent_runs
from memvouch.understanding.advice import terms_of

_ALIKE_SHARE = 1 / 2
"""Of the shorter text's search terms, which two notes must share to be shown side by side."""
_MOST_ON_THE_SUBJECT = 3
_RECENT_RUNS = 200
_MOST_ALIKE = 50
_MOST_COMPARED = 100


@operation("review.case", Duty.INSPECT, internal=True)
def case(context: Context, id: Name) -> ReviewCase:
    """A waiting revision with its copies, the memories that it would meet, and what stops the caller approving."""
    with context.reading() as unit:
        unit.reach(id)
        submission = reviews.submission_of(unit.tx, id)
        if submission is None:
            raise no_such("waiting revision of", id)
        content, groups = submission.content, groups_in_inbox(unit)
        copies = [other for other in group_of(groups, id) if other.content.id != id]
        rivals: dict[str, Rival] = {}
        for record, reason in _rivals(unit, submission.content):
            if record.id != id and unit.sees(record):
                rivals.setdefault(record.id, Rival(memory_view(unit, record), reason))
        return ReviewCase(
            note=QueueItem(**item_fields(unit, [submission, *copies], Backgrounds(unit, [id]))),
            rivals=list(rivals.values()),
            obstacle=_obstacle(unit, content),
            may_reject=_may_reject(unit, content),
            alike=_alike(unit, content, copies, [other for group in groups for other in group]),
            narrower=_narrower_scopes(unit, content),
            labels=_further_labels(unit, content),
        )


def _may_reject(unit: Unit, content: Content) -> bool:
    required = required_roles(content, unit.policy)
    return unit.carries(Duty.REVIEW, content.scope) and unit.roles(content.scope).issuperset(required)


def _alike(
    unit: Unit, content: Content, copies: Sequence[Submission], waiting: Sequence[Submission]
) -> list[Alike]:
    """Give its copies, and the notes that the write gate would take for it in other words; its own scope's first."""
    others = [one for one in waiting if one.content.id != content.id]
    ids = {*(copy.content.id for copy in copies), *_paraphrases(unit, content, others)}
    found = [one for one in others if one.content.id in ids and _may_reject(unit, one.content)]
    found.sort(key=lambda one: one.content.scope != content.scope)
    return [
        Alike(
            note=submission_view(unit, unit.known[one.content.id], one),
            same_words=wording(one.content.text) == wording(content.text),
            same_scope=one.content.scope == content.scope,
        )
        for one in found[:_MOST_ALIKE]
    ]


def _narrower_scopes(unit: Unit, content: Content) -> dict[str, list[str]]:
    values: dict[str, set[str]] = defaultdict(set)
    for run in recent_runs(unit.tx, unit.names, content.scope, _RECENT_RUNS):
        if unit.sees(run):
            for name in run.scope.keys() - content.scope.keys():
                values[name].add(run.scope[name])
    return {name: sorted(values[name]) for name in sorted(values)}


def _further_labels(unit: Unit, content: Content) -> list[str]:
    granted = {grant.name for grant in tenants.all_grants(unit.tx).values() if grant.type == "audience"}
    return sorted(name for name in granted - {*content.audience} if unit.may_inspect(content.scope, [name]))


def _obstacle(unit: Unit, content: Content) -> str | None:
    if not unit.carries(Duty.REVIEW, content.scope):
        return "You can read this note. Deciding on it takes the role reviewer in its scope."
    try:
        review.require_independent(content, unit.caller, unit.roles(content.scope), unit.policy)
    except Forbidden as refusal:
        return str(refusal)
    return None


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
            found < _MOST_ON_THE_SUBJECT
            and record.id != content.id
            and len(own & theirs) >= max(1, _ALIKE_SHARE * min(len(own), len(theirs)))
            and unit.sees(record)
            and unit.state_of(record)[0] is State.ACTIVE
            and not record.marks.archived
        ):
            found += 1
            yield record, "Is on the same subject, and would stay in use"


def _paraphrases(unit: Unit, content: Content, others: Sequence[Submission]) -> list[str]:
    own = terms_of(content.text)
    nearest = sorted(others, key=lambda one: -len(own & terms_of(one.content.text)))[:_MOST_COMPARED]
    ids = [content.id, *(one.content.id for one in nearest)]
    vectors = search_rows.vectors_of(unit.tx, ids, unit.engine.vectors.name)
    index = ScopeIndex()
    index.upsert(
        [
            entry_of(_as_released(one), revisions.terms_of(one.content), vectors.get(one.content.id))
            for one in nearest
        ]
    )
    return index.paraphrased_by(revisions.terms_of(content), vectors.get(content.id))


def _as_released(waiting: Submission) -> Record:
    """An index finds only what is in use."""
    return Record(
        content=waiting.content,
        digest="",
        position=0,
        state=State.ACTIVE,
        review_at=waiting.lapses_at,
        released=True,
    )
