"""Asking the index, and the reranker if there is one, for the candidates of a recall."""

import logging

from msgspec.structs import replace

from memvouch.model.errors import EmbedderFailed, ModelUnavailable
from memvouch.model.reading import Reranker
from memvouch.model.recall import Criteria
from memvouch.model.search import FOREVER, Query
from memvouch.model.times import to_micros
from memvouch.model.vocabulary import Check
from memvouch.rules.recall import Facet, judge_facet
from memvouch.search.cache import opened
from memvouch.search.shortlist import blend, shortlist
from memvouch.workflows import indexing
from memvouch.workflows.context import Context
from memvouch.workflows.revisions import meaning_of
from memvouch.workflows.runs import CurrentRun
from memvouch.workflows.selection import reader_of

log = logging.getLogger("memvouch")


class Search:
    """Searches as it is made. `version` says what took part, for the trace."""

    def __init__(self, context: Context, text: str, criteria: Criteria) -> None:
        engine = context.engine
        with context.reading() as unit:
            run = CurrentRun(context, unit)
            self._reader = reader_of(unit, run.info.scope, run.held_labels, criteria)
            self._shelves = unit.shelves(run.info.scope)
            settings = unit.policy.retrieval
        vector = _embedded(context, text)
        if vector is not None and indexing.fill_missing_vectors(context, self._shelves):
            with context.reading() as unit:
                self._shelves = unit.shelves(run.info.scope)
        self.version = "keywords" if vector is None else f"keywords+{engine.vectors.name}"
        self._query = Query(
            text=text,
            vector=vector,
            judge=self._judge,
            now=to_micros(unit.now),
            about=criteria.about,
            as_of=FOREVER if criteria.as_of is None else to_micros(criteria.as_of),
            depth=max(criteria.limit, settings.rerank_depth) if engine.reranker else criteria.limit,
            floor=settings.floor,
        )
        self._reranked: list[float] = []
        self._search()
        if engine.reranker is not None and self.shortlist.ranked:
            self._rerank(context, engine.reranker)

    @property
    def ranked(self) -> list[tuple[str, float]]:
        return blend(self.shortlist.ranked, self._reranked) if self._reranked else self.shortlist.ranked

    def deepen(self) -> None:
        """For when the rules stopped some of the best."""
        self._query = replace(self._query, depth=4 * self._query.depth)
        self._search()

    def _search(self) -> None:
        with opened(self._shelves) as indexes:
            self.shortlist = shortlist(indexes, self._query)

    def _judge(self, facet: Facet) -> Check | None:
        stop = judge_facet(facet, self._reader)
        return None if stop is None else stop.check

    def _rerank(self, context: Context, reranker: Reranker) -> None:
        with context.reading() as unit:
            contents = [record.content for record in unit.records(id for id, _ in self.shortlist.ranked)]
        texts = [f"{c.speaker}: {meaning_of(c)}" if c.speaker else meaning_of(c) for c in contents]
        try:
            self._reranked = list(reranker(self._query.text, texts))
        except ModelUnavailable as error:
            log.warning("%s This recall is not reranked.", error)
        else:
            self.version += f"+{reranker.name}"


def _embedded(context: Context, text: str) -> bytes | None:
    try:
        return context.engine.vectors.of([text])[0] if text else None
    except EmbedderFailed as error:
        log.warning("%s This recall uses keywords alone.", error)
        return None
