"""What an agent knows in a scope, shown to a person. No run is given any of it, so it leaves no trace."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.engine.unit import Unit
from memvouch.engine.views import memory_view, memory_views
from memvouch.model import limits
from memvouch.model.access import Duty
from memvouch.model.fields import Name, Scope, Text
from memvouch.model.ids import cited_ids
from memvouch.model.memory import Record
from memvouch.model.overview import Knowledge, LeftOut, Preview, Telling
from memvouch.model.recall import Criteria, Item, Numbering, Question, Recall
from memvouch.operations.recall.recall import select
from memvouch.operations.recall.search import Search, reader_of
from memvouch.operations.recall.selection import Asking, Selection
from memvouch.rules import citations, life, recall, rendering
from memvouch.rules.outdating import Update
from memvouch.rules.readings import assertions_of
from memvouch.rules.scope import require_scope
from memvouch.storage import memories
from memvouch.understanding.advice import terms_of

_MOST_READ = 1000
_LATEST = 20
_MOST_LEFT_OUT = 15
_NO_MATCH = "It has little to do with the question, or others matched better."


@operation("memories.knowledge", Duty.INSPECT, internal=True)
def knowledge(context: Context, scope: Scope) -> Knowledge:
    """Give what the memories whose scope contains these pairs are read to say, and the latest of them."""
    require_scope(scope)
    with context.reading() as unit:
        records = _latest(unit, scope, _MOST_READ + 1)
        told = [r for r in records[:_MOST_READ] if r.released and not r.marks.archived and assertions_of(r)]
        reader = reader_of(unit, scope, frozenset(), Criteria(limit=limits.RECALL_ITEMS))
        # A selection follows updates only for as many as a recall may hold.
        updates: dict[str, list[Update]] = {}
        for start in range(0, len(told), limits.RECALL_ITEMS):
            some = [r.id for r in told[start : start + limits.RECALL_ITEMS]]
            updates |= Selection(unit, reader, some, Asking()).updates
        tellings = [
            Telling(
                memory=memory,
                assertion=one,
                words=memory.text[slice(*one.span)] or memory.text,
                outdated=any(update.ends(one) for update in updates.get(record.id, ())),
            )
            for record, memory in zip(told, memory_views(unit, told), strict=True)
            for one in assertions_of(record)
        ]
        return Knowledge(
            tellings=sorted(tellings, key=lambda telling: (telling.memory.observed_at, telling.memory.id)),
            latest=memory_views(unit, records[:_LATEST]),
            more=len(records) > _MOST_READ,
        )


@operation("memories.preview", Duty.INSPECT, internal=True)
def preview(context: Context, scope: Scope, question: Text = "") -> Preview:
    """Work out what a run in this scope, with no audience label, would be given. With no question, the profile."""
    require_scope(scope)
    with context.reading() as unit:
        unit.require(scope)
        reader = reader_of(unit, scope, frozenset(), Criteria())
    search = Search(context, rendering.normalised(question))
    search.rank_unlocked(reader, in_run=False)
    with context.reading() as unit:
        selection = select(unit, reader, search)
        fit = selection.fit
        given = _numbered(
            [item for item in fit.items if _may_see(unit, _quoted_by(item))],
            [
                one
                for one in fit.questions
                if _may_see(unit, [*one.memory_ids, *(_quoted_by(one.item) if one.item else ())])
            ],
        )
        served = {*(item.id for item in fit.items), *(id for one in fit.questions for id in one.memory_ids)}
        stopped = [*unit.records(selection.stopped), *_sharing_words(unit, scope, question)]
        left = {r.id: r for r in stopped if r.id not in served and _may_see(unit, [r.id])}
        unit.load_ancestors(shown := list(left.values())[:_MOST_LEFT_OUT])
        stops = (selection.stopped.get(r.id) or recall.judge(r, unit.known, reader) for r in shown)
        return Preview(
            given,
            [
                LeftOut(memory_view(unit, record), stop.reason if stop else _NO_MATCH)
                for record, stop in zip(shown, stops, strict=True)
            ],
        )


def _numbered(items: Sequence[Item], questions: Sequence[Question]) -> Recall:
    """Give them the citations that a new run would."""
    supplied = dict.fromkeys(item.id for item in items)
    marked = [*items, *(one.item for one in questions if one.item)]
    asked = (id for one in questions for id in one.memory_ids)
    named = [*supplied, *asked, *(id for item in marked for id in _quoted_by(item))]
    numbering = citations.extended(Numbering(), named, {})
    return Recall(
        [rendering.numbered_item(item, numbering.numbers, supplied) for item in items],
        [rendering.numbered_question(one, numbering.numbers) for one in questions],
        ref=numbering.ref,
    )


def _latest(unit: Unit, scope: Scope, most: int) -> list[Record]:
    stored = memories.scan(unit.tx, unit.names, scope=scope, states=life.stored_as(None), newest_first=True)
    found = list(islice((r for r in stored if unit.sees(r)), most))
    unit.known |= {record.id: record for record in found}
    return found


def _sharing_words(unit: Unit, scope: Scope, question: str) -> Iterator[Record]:
    """Search never proposes what waits or has ended, which is often what a person is looking for."""
    asked = terms_of(question)
    for record in _latest(unit, scope, _MOST_READ) if asked else ():
        if not record.marks.archived and not asked.isdisjoint(terms_of(record.content.text)):
            yield record


def _quoted_by(item: Item) -> Sequence[Name]:
    return [item.id, *cited_ids(item.update or "")]


def _may_see(unit: Unit, ids: Iterable[str]) -> bool:
    return all(map(unit.sees, unit.records(ids)))
