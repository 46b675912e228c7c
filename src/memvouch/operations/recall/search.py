"""Asking the index, and the reranker if there is one, for the candidates of a recall."""

import logging
from collections.abc import Callable, Mapping, Sequence

from msgspec.structs import replace

from memvouch.engine.context import Context
from memvouch.engine.unit import Unit
from memvouch.model.assertions import Sense, Utterance, Voice
from memvouch.model.attributes import catalogue_with
from memvouch.model.errors import EmbedderFailed, ModelUnavailable
from memvouch.model.policy import Policy
from memvouch.model.reading import Reranker
from memvouch.model.recall import Criteria
from memvouch.model.search import FOREVER, Query
from memvouch.model.times import to_micros
from memvouch.model.vocabulary import Check
from memvouch.operations.admin import indexing
from memvouch.operations.recall.runs import CurrentRun
from memvouch.operations.write.revisions import meaning_of
from memvouch.rules import figures
from memvouch.rules.recall import Facet, Reader, judge_facet
from memvouch.search.cache import opened
from memvouch.search.shelf import Shelf
from memvouch.search.shortlist import blend, shortlist
from memvouch.understanding.assertions.added import with_added

log = logging.getLogger("memvouch")

_KEYWORDS = "keywords"
_RUNNERS_UP = 20
_QUICK_ROWS = 20_000
"""Ranking this many takes about as long as the rest of a recall, which holds the same lock."""
_OTHER_SIZE = (
    "The vectors stored for the embedder %r have another size than it now gives, so this recall uses keywords "
    "alone. Give the changed embedder a new name, or run `memvouch reindex`."
)


class Search:
    """The candidates of one recall. `version` says what took part, for the trace."""

    def __init__(self, context: Context, text: str) -> None:
        self._context = context
        self.text = text
        self._vector, self._sense = _understood(context, text)
        self._reranked: list[float] = []
        self._loaded: tuple[list[Shelf], Policy] | None = None
        self.version = _KEYWORDS if self._vector is None else f"{_KEYWORDS}+{context.engine.vectors.name}"

    def rank_if_quick(self, unit: Unit, reader: Reader) -> bool:
        """In the trace's own transaction, which saves a small scope a second one."""
        shelves = None if unit.engine.reranker else unit.quick_shelves(reader.scope)
        if shelves is None or (self._vector is not None and any(s.index.lacks_vectors for s in shelves)):
            return False
        if _has_unread(unit, shelves, reader):
            return False
        if sum(len(shelf.index) for shelf in shelves) > _QUICK_ROWS:
            self._loaded = shelves, unit.policy
            return False
        self._rank(shelves, reader, unit.policy)
        return True

    def rank_unlocked(self, reader: Reader, *, in_run: bool = True) -> None:
        """Whatever changes meanwhile is caught afterwards, on the rows themselves."""
        context = self._context
        shelves, policy = self._loaded or self._load(reader, in_run)
        if any(shelf.is_worth_saving for shelf in shelves):
            indexing.save_indexes(context, reader.scope)
        self._rank(shelves, reader, policy)
        if context.engine.reranker is not None and self.shortlist.ranked:
            self._rerank(context, context.engine.reranker)

    def _load(self, reader: Reader, in_run: bool) -> tuple[list[Shelf], Policy]:
        context = self._context
        with context.reading() as unit:
            if in_run:
                CurrentRun(context, unit)
            shelves, policy = unit.shelves(reader.scope), unit.policy
            has_unread = _has_unread(unit, shelves, reader)
        embedded = self._vector is not None and indexing.fill_missing_vectors(
            context, shelves, _passes(reader)
        )
        if (has_unread and indexing.fill_missing_readings(context, shelves, _passes(reader))) or embedded:
            with context.reading() as unit:
                shelves = unit.shelves(reader.scope)
        return shelves, policy

    def _rank(self, shelves: Sequence[Shelf], reader: Reader, policy: Policy) -> None:
        settings = policy.retrieval
        criteria, reranks = reader.criteria, self._context.engine.reranker is not None
        self.shelves = shelves
        self.sense = (
            with_added(self._sense, self.text, Voice.QUESTION, policy.attributes)
            if policy.attributes
            else self._sense
        )
        if self._vector is not None and not all(shelf.index.fits(self._vector) for shelf in shelves):
            log.warning(_OTHER_SIZE, self._context.engine.vectors.name)
            self._vector, self.version = None, _KEYWORDS
        self.query = replace(
            query_of(reader),
            text=self.text,
            vector=self._vector,
            sense=self.sense,
            catalogue=catalogue_with(policy.attributes),
            runners_up=_RUNNERS_UP if figures.kinds_asked(self.text) else 0,
            depth=max(criteria.limit, settings.rerank_depth) if reranks else criteria.limit,
            due_depth=criteria.limit,
            floor=settings.floor,
            embedder=self._context.engine.vectors.name,
            vector_of_name=self._context.engine.vectors.of_name,
        )
        self._search()

    @property
    def ranked(self) -> list[tuple[str, float]]:
        return blend(self.shortlist.ranked, self._reranked) if self._reranked else self.shortlist.ranked

    @property
    def damaged(self) -> list[str]:
        return sorted(memory_id for shelf in self.shelves for memory_id in shelf.damaged)

    def deepen(self) -> None:
        """For when the rules stopped some of the best."""
        self.query = replace(self.query, depth=4 * self.query.depth)
        self._search()

    def widen(self, *, nearest: bool) -> None:
        """Name every relevant memory; or, with `nearest`, every one."""
        self.query = replace(self.query, depth=FOREVER, due_depth=FOREVER, nearest=nearest)
        self._search()

    def _search(self) -> None:
        with opened(self.shelves) as indexes:
            self.shortlist = shortlist(indexes, self.query)

    def _rerank(self, context: Context, reranker: Reranker) -> None:
        with context.reading() as unit:
            contents = [record.content for record in unit.records(id for id, _ in self.shortlist.ranked)]
        texts = [f"{c.speaker}: {meaning_of(c)}" if c.speaker else meaning_of(c) for c in contents]
        try:
            self._reranked = list(reranker(self.query.text, texts))
        except ModelUnavailable as error:
            log.warning("%s This recall is not reranked.", error)
        else:
            self.version += f"+{reranker.name}"


def query_of(reader: Reader) -> Query:
    """Make a query with no words, which sees of an index what the reader may be given."""

    def judge(facet: Facet) -> Check | None:
        stop = judge_facet(facet, reader)
        return None if stop is None else stop.check

    as_of = FOREVER if reader.criteria.as_of is None else to_micros(reader.criteria.as_of)
    return Query("", None, judge, now=to_micros(reader.now), about=reader.criteria.about, as_of=as_of)


def read_the_unread(context: Context, criteria: Criteria) -> None:
    """Do before a recall without a search what a search would: load the indexes, and read what is unread."""
    if context.engine.senses.version is None:
        return
    with context.reading() as unit:
        run = CurrentRun(context, unit)
        reader = reader_of(unit, run.info.scope, run.held_labels, criteria)
        has_unread = _has_unread(unit, shelves := unit.shelves(reader.scope), reader)
    if has_unread:
        indexing.fill_missing_readings(context, shelves, _passes(reader))


def reader_of(unit: Unit, scope: Mapping[str, str], labels: frozenset[str], criteria: Criteria) -> Reader:
    def versions(source: str, pinned: str) -> str | None:
        return criteria.sources.get(source) or unit.engine.files.present_version(source, pinned)

    return Reader(scope=scope, labels=labels, criteria=criteria, now=unit.now, versions=versions)


def _passes(reader: Reader) -> Callable[[Facet], bool]:
    return lambda facet: judge_facet(facet, reader) is None


def _has_unread(unit: Unit, shelves: Sequence[Shelf], reader: Reader) -> bool:
    if not (version := unit.engine.senses.version_with(unit.policy.attributes)):
        return False
    with opened(shelves) as indexes:
        return any(index.unread(version, _passes(reader)) for index in indexes)


def _understood(context: Context, text: str) -> tuple[bytes | None, Sense]:
    """Embed and read a query in one pass. The attributes that a policy adds need no model, and come later."""
    if not text:
        return None, Sense()
    senses, asked = context.engine.senses, Utterance(text, Voice.QUESTION)
    try:
        [vector], [sense] = senses.with_vectors([text], [asked], {})
    except EmbedderFailed as error:
        log.warning("%s This recall uses keywords alone.", error)
        vector, [sense] = None, senses.of([asked], {})
    return vector, sense or Sense()
