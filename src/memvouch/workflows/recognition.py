"""Recognising a new note among stored ones: a restatement of a memory, or the return of a refused one."""

from collections.abc import Sequence

from memvouch.model.memory import Record
from memvouch.rules import life
from memvouch.search.cache import entry_of, opened
from memvouch.search.index import ScopeIndex
from memvouch.workflows.drafting import Draft
from memvouch.workflows.runs import CurrentRun
from memvouch.workflows.unit import Unit

# An agent that repeats itself must not build a chain that every recall has to walk.
_MOST_RESTATED = 5
_DEEPEST_RESTATED = 8


class Recogniser:
    """For one batch of writes. It must be made before the first of them."""

    def __init__(self, unit: Unit, run: CurrentRun, from_agent: bool) -> None:
        self._unit = unit
        self._run = run
        self._refused = unit.shelves(run.info.scope, refused=True)
        self._served = unit.shelves(run.info.scope) if from_agent else []
        self._batch = ScopeIndex()
        self._unindexed: list[tuple[Record, bytes]] = []

    def came_back(self, draft: Draft) -> bool:
        with opened(self._refused) as indexes:
            alike = [
                id
                for index in indexes
                if len(index)
                for id in index.paraphrased_by(draft.terms, draft.vector)
            ]
        return any(record.marks.refused for record in self._unit.records(alike))

    def restated_by(self, draft: Draft) -> Sequence[Record]:
        """Only among what the run could have read, so that a link never reveals a hidden memory."""
        self._batch.upsert([entry_of(record, terms, None) for record, terms in self._unindexed])
        self._unindexed.clear()
        with opened(self._served) as indexes:
            found = [id for index in (*indexes, self._batch) for id in index.restated_in(draft.terms)]
        return [
            record
            for record in self._unit.records(found)
            if record.content.depth < _DEEPEST_RESTATED
            and record.intact
            and (not record.audience or record.audience <= self._run.held_labels.union(self._run.info.labels))
        ][:_MOST_RESTATED]

    def add(self, record: Record, terms: bytes) -> None:
        if record.state in life.LIVE | life.WAITING:
            self._unindexed.append((record, terms))
