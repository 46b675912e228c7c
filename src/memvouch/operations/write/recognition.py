"""Recognising a new note among stored ones: a restatement of a memory, or the return of a refused one."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import chain

from memvouch.engine.unit import Unit
from memvouch.model.memory import Record
from memvouch.model.search import Entry
from memvouch.operations.recall.runs import CurrentRun
from memvouch.operations.write.understand import Draft
from memvouch.rules import admission, life
from memvouch.rules.recall import Facet
from memvouch.rules.rendering import wording
from memvouch.rules.scope import about_the_same, contains
from memvouch.search.cache import opened
from memvouch.search.index import ScopeIndex
from memvouch.storage import memories
from memvouch.text.terms import analyse, content_terms

# An agent that repeats itself must not build a chain that every recall has to walk.
_MOST_RESTATED = 5
_DEEPEST_RESTATED = 8
_RESTATABLE = life.LIVE | life.WAITING


class Recogniser:
    """For one batch of writes. It must be made before the first of them."""

    def __init__(self, unit: Unit, run: CurrentRun, drafts: Sequence[Draft], from_agent: bool) -> None:
        self._unit = unit
        self._run = run
        refused = unit.refused_shelves(run.info.scope, run.info.write_scope or run.info.scope)
        self._refused = [shelf for shelf in refused if len(shelf.index)]
        self._served = unit.shelves(run.info.scope) if from_agent else []
        self._batch = _index_of(drafts) if from_agent and len(drafts) > 1 else None
        self._written: list[str | None] = []
        """For each draft so far, its memory, unless that was refused."""

    def history_of(self, draft: Draft, scope: Mapping[str, str]) -> tuple[bool, set[str]]:
        """Whether something like it was refused where it would apply, and the labels that its very words were given."""
        if not self._refused:
            return False, set()
        with opened(self._refused) as indexes:
            found = [id for index in indexes for id in index.paraphrased_by(draft.text_terms, draft.vector)]
        alike = [
            record
            for record in self._unit.records(dict.fromkeys(id.partition("/")[0] for id in found))
            if contains(self._run.info.scope, record.content.scope) or contains(record.content.scope, scope)
        ]
        restricted = [record.id for record in alike if record.marks.ever_restricted]
        revisions = memories.revisions_of(self._unit.tx, restricted) if restricted else []
        same = {content.id for content, _, _ in revisions if wording(content.text) == wording(draft.text)}
        labels = {label for record in alike if record.id in same for label in record.audience}
        likeness = partial(_likeness, frozenset(content_terms(draft.text_terms)))
        return any(admission.came_back(draft.text, record, likeness) for record in alike), labels

    def restated_by(self, draft: Draft) -> Sequence[Record]:
        """Only among what the run could have read, so that a link never reveals a hidden memory."""

        def may_read(labelled: Facet | Record) -> bool:
            labels = labelled.audience
            return not labels or labels <= self._run.held_labels.union(self._run.info.labels)

        with opened(self._served) as indexes:
            found = chain(
                *(i.restated_in(draft.text_terms, may_read) for i in indexes), self._in_batch(draft)
            )
            linked: dict[str, Record] = {}
            for record in (record for id in found for record in self._unit.records([id])):
                if (
                    record.content.depth < _DEEPEST_RESTATED
                    and record.intact
                    and about_the_same(draft.note.about, record.content.about)
                    and may_read(record)
                ):
                    linked[record.id] = record
                    if len(linked) == _MOST_RESTATED:
                        break
        return list(linked.values())

    def add(self, record: Record) -> None:
        """What the next of the drafts became."""
        self._written.append(record.id if record.state in _RESTATABLE else None)

    def _in_batch(self, draft: Draft) -> Iterator[str]:
        if self._batch is not None:
            numbers = self._batch.restated_in(draft.text_terms, before=len(self._written))
            yield from filter(None, (self._written[int(number)] for number in numbers))


def _index_of(drafts: Sequence[Draft]) -> ScopeIndex:
    """A scope's index holds none of them until they are committed. Each is known by its number."""
    index = ScopeIndex()
    index.upsert([Entry(str(n), n, None, 0, 0, 0, draft.text_terms, None) for n, draft in enumerate(drafts)])
    return index


def _likeness(terms: frozenset[int], text: str) -> float:
    theirs = frozenset(content_terms(analyse(text)))
    return len(terms & theirs) / max(len(terms | theirs), 1)
