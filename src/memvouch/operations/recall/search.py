"""Asking the index, and the reranker if there is one, for the candidates of a recall."""

import logging
from collections.abc import Sequence

from msgspec.structs import replace

from memvouch.engine.context import Context
from memvouch.engine.unit import Unit
from memvouch.model.errors import EmbedderFailed, ModelUnavailable
from memvouch.model.policy import Retrieval
from memvouch.model.reading import Reranker
from memvouch.model.search import FOREVER, Query
from memvouch.model.times import to_micros
from memvouch.model.vocabulary import Check
from memvouch.operations.admin import indexing
from memvouch.operations.recall.runs import CurrentRun
from memvouch.operations.write.revisions import meaning_of
from memvouch.rules.recall import Facet, Reader, judge_facet
from memvouch.search.cache import opened
from memvouch.search.shelf import Shelf
from memvouch.search.shortlist import blend, shortlist

log = logging.getLogger("memvouch")

_KEYWORDS = "keywords"
_OTHER_SIZE = (
    "The vectors stored for the embedder %r have another size than it now gives, so this recall uses keywords "
    "alone. Give the changed embedder a new name, or run `memvouch reindex`."
)


class Search:
    """The candidates of one recall. `version` says what took part, for the trace."""

    def __init__(self, context: Context, text: str) -> None:
        self._context = context
        self._text = text
        self._vector = _embedded(context, text)
        self._reranked: list[float] = []
        self.version = _KEYWORDS if self._vector is None else f"{_KEYWORDS}+{context.engine.vectors.name}"

    def rank_if_quick(self, unit: Unit, reader: Reader) -> bool:
        """In the trace's own transaction, which saves a small scope a second one."""
        shelves = None if unit.engine.reranker else unit.quick_shelves(reader.scope)
        if shelves is None or (self._vector is not None and any(s.index.lacks_vectors for s in shelves)):
            return False
        self._rank(shelves, reader, unit.policy.retrieval)
        return True

    def rank_unlocked(self, reader: Reader) -> None:
        """Whatever changes meanwhile is caught afterwards, on the rows themselves."""
        context = self._context
        with context.reading() as unit:
            CurrentRun(context, unit)
            shelves, settings = unit.shelves(reader.scope), unit.policy.retrieval
        if self._vector is not None and indexing.fill_missing_vectors(
            context, shelves, lambda facet: judge_facet(facet, reader) is None
        ):
            with context.reading() as unit:
                shelves = unit.shelves(reader.scope)
        self._rank(shelves, reader, settings)
        if context.engine.reranker is not None and self.shortlist.ranked:
            self._rerank(context, context.engine.reranker)

    def _rank(self, shelves: Sequence[Shelf], reader: Reader, settings: Retrieval) -> None:
        criteria, reranks = reader.criteria, self._context.engine.reranker is not None
        self._shelves, self._reader = shelves, reader
        if self._vector is not None and not all(shelf.index.fits(self._vector) for shelf in shelves):
            log.warning(_OTHER_SIZE, self._context.engine.vectors.name)
            self._vector, self.version = None, _KEYWORDS
        self._query = Query(
            text=self._text,
            vector=self._vector,
            judge=self._judge,
            now=to_micros(reader.now),
            about=criteria.about,
            as_of=FOREVER if criteria.as_of is None else to_micros(criteria.as_of),
            depth=max(criteria.limit, settings.rerank_depth) if reranks else criteria.limit,
            floor=settings.floor,
            embedder=self._context.engine.vectors.name,
        )
        self._search()

    @property
    def ranked(self) -> list[tuple[str, float]]:
        return blend(self.shortlist.ranked, self._reranked) if self._reranked else self.shortlist.ranked

    @property
    def damaged(self) -> list[str]:
        return sorted(memory_id for shelf in self._shelves for memory_id in shelf.damaged)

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
