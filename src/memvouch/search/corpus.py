"""The passing rows of all the scopes that apply to a run, as one sequence of slots."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from memvouch.inference.words import Span
from memvouch.model.assertions import Assertion
from memvouch.model.identifiers import Mentions
from memvouch.model.search import Query
from memvouch.search import view as flag
from memvouch.search.index import ScopeIndex
from memvouch.search.postings import ONCE, rows_of, weights_of
from memvouch.search.vectors import NO_ROWS, Codes, Floats, Mask, Probe, Rows
from memvouch.search.view import View, view_of

T = TypeVar("T")

_LENGTH_NORMALISATION = 0.27
_LONG_TURN = 30
_TYPICAL_TURN = 15

_SUBSTANCE = np.log1p(np.arange(_LONG_TURN + 1, dtype=np.float32))
_ALL_FLAGS = np.arange(256)
_TELLING = np.where(
    _ALL_FLAGS & (flag.HAS_SPEAKER | flag.TURN),
    1.0 * (_ALL_FLAGS & (flag.FIRST_PERSON | flag.REPLY) == flag.FIRST_PERSON) - (_ALL_FLAGS & flag.ASKS > 0),
    1,
).astype(np.float32)


class Traits:
    """What ranking knows of each slot before it reads the query."""

    __slots__ = (
        "answers",
        "brevity",
        "filler",
        "flags",
        "follows",
        "length",
        "once",
        "session",
        "starts",
        "taste",
    )

    def __init__(self, views: Sequence[View]) -> None:
        self.flags: NDArray[np.uint8] = _joined([view.flags for view in views])
        self.follows: Mask = _joined([view.follows for view in views])
        self.length: Floats = _joined([view.length for view in views])
        mean = max(float(np.add.reduce(self.length)) / len(self.length), 1)
        allowance = (1 / ONCE) / (self.length * (_LENGTH_NORMALISATION / mean) + (1 - _LENGTH_NORMALISATION))
        self.brevity: Floats = allowance.astype(np.float32, copy=False)
        """BM25's allowance for length, for each unit of a posting's weight."""
        self.filler: Rows = (self.flags & (flag.TURN | flag.SUBSTANTIAL) == flag.TURN).nonzero()[0]
        """The turns that are only greetings, thanks and small talk."""
        self.once: dict[object, Any] = {}
        self.taste: Floats | None = None
        self.starts: Rows | None = None
        """The first slot of each session, unless every slot stands alone."""
        if self.follows.any():
            opens = ~self.follows
            self.starts = opens.nonzero()[0]
            self.session: Rows = np.diff(self.starts, append=len(opens))
            """How many slots each session has."""
            self.answers: Mask = self.follows[1:] & (self.flags[:-1] & flag.ASKS > 0)
            """From the second slot on: it follows a question."""

    def has(self, flags: int) -> Mask:
        return self.flags & flags > 0

    def substance(self) -> Floats:
        """A short turn is mostly a greeting. A note was written to be kept, so its length says nothing."""
        length = np.where(self.has(flag.HAS_SPEAKER), self.length.astype(np.intp), _TYPICAL_TURN)
        return _SUBSTANCE.take(length, mode="clip")

    def telling(self) -> Floats:
        """1 for a note or for a person who speaks of themselves, less 1 for a turn that ends in a question."""
        return _TELLING.take(self.flags)


class Corpus:
    def __init__(self, indexes: Sequence[ScopeIndex], query: Query) -> None:
        facets = dict.fromkeys(facet for index in indexes for facet in index.facets)
        judged = {facet: query.judge(facet) for facet in facets}
        self.views = [view_of(index, judged, query) for index in indexes]
        self._parts = [
            (index, view) for index, view in zip(indexes, self.views, strict=True) if len(view.rows)
        ]
        self._starts = [0, *accumulate(len(view.rows) for _, view in self._parts)]
        self.size = self._starts.pop()
        self._traits: Traits | None = None

    def traits(self) -> Traits:
        if self._traits is None:
            views = [view for _, view in self._parts]
            largest, identities = max(views, key=lambda view: len(view.rows)), [v.identity for v in views]
            if largest.derived[0] != identities:
                largest.derived = identities, Traits(views)
            self._traits = largest.derived[1]
        return self._traits

    def once(self, work: Callable[["Corpus"], T]) -> T:
        """Work out what depends on no query, and keep it until a slot changes."""
        if work not in (kept := self.traits().once):
            kept[work] = work(self)
        result: T = kept[work]
        return result

    def ids(self, slots: Rows) -> list[str]:
        return self._picked([index.ids for index, _ in self._parts], slots)

    def word_codes(self, slots: Rows) -> list[bytes]:
        return self._picked([index.word_codes for index, _ in self._parts], slots)

    def codes(self, slots: Rows) -> Codes:
        """The vectors of these slots. Those of a scope that waits for another embedder are zero."""
        codes = np.zeros((len(slots), max(index.codes.shape[1] for index, _ in self._parts)), np.int8)
        for start, (index, view) in zip(self._starts, self._parts, strict=True):
            if index.codes.shape[1] == codes.shape[1]:
                own = (slots >= start) & (slots < start + len(view.rows))
                codes[own] = index.codes[view.rows[slots[own] - start]]
        return codes

    def _picked(self, lists: list[list[T]], slots: Rows) -> list[T]:
        if len(lists) == 1:
            return list(map(lists[0].__getitem__, self._parts[0][1].rows[slots].tolist()))
        picked = []
        for slot in slots.tolist():
            part = bisect_right(self._starts, slot) - 1
            picked.append(lists[part][self._parts[part][1].rows[slot - self._starts[part]]])
        return picked

    def column(self, name: str, slots: Rows | slice = slice(None)) -> NDArray[Any]:
        if len(self._parts) == 1:
            index, view = self._parts[0]
            return index.table[name].take(view.rows[slots])
        return _joined([index.table[name].take(view.rows) for index, view in self._parts])[slots]

    def standing(self) -> tuple[Rows, Floats]:
        """The slots that may be in the profile, and the weight of each."""
        return self.once(_standing)

    def several_speak(self) -> bool:
        """Whether more than one person speaks here by name."""
        return self.size > 0 and self.once(_several_speak)

    def filed_under(self, files: Sequence[object]) -> Rows:
        found = []
        for start, (index, view) in zip(self._starts, self._parts, strict=True):
            if len(rows := index.holders.rows_in(files)):
                found.append(view.slots_of(rows, start))
        return _joined(found) if found else NO_ROWS

    def likeness_to(self, matters: Sequence[bytes]) -> tuple[Rows, Floats]:
        """The slot of each statement, and a row for each of these matters with its likeness to each."""
        slots, likeness = [], []
        for start, (index, view) in zip(self._starts, self._parts, strict=True):
            rows, alike = index.holders.likeness_to(matters)
            seen = (own := view.slots.take(rows)) >= 0
            slots.append(own[seen] + start)
            likeness.append(alike[:, seen])
        return _joined(slots), np.hstack(likeness)

    def said(self, slot: int) -> tuple[Assertion, ...]:
        part = bisect_right(self._starts, slot) - 1
        index, view = self._parts[part]
        return index.holders.said(view.rows.item(slot - self._starts[part]))

    def prompts_of(self, replies: Sequence[str]) -> list[str]:
        """Name the turns that these replies answer, where those assert anything."""
        prompts = []
        for index, view in self._parts:
            for slot in (view.slots.item(index.row_of[id]) for id in replies if id in index.row_of):
                if slot > 0 and view.follows[slot] and index.holders.said(row := view.rows.item(slot - 1)):
                    prompts.append(index.ids[row])
        return prompts

    def similarities(self, probe: Probe) -> Floats:
        parts = [index.similarities(probe, view.rows, view.scale) for index, view in self._parts]
        for part, (index, view) in zip(parts, self._parts, strict=True):
            index.passages.lift(part, view.slots, probe)
        return _joined(parts)

    def nearest_passages(self, slots: Rows, probe: Probe, similarities: Floats) -> dict[str, Span]:
        """Give, for each of these slots that owes its similarity to a later passage, where that lies."""
        spans = {}
        for start, (index, view) in zip(self._starts, self._parts, strict=True):
            for slot in slots.tolist() if index.passages else ():
                if 0 <= slot - start < len(view.rows):
                    row = view.rows.item(slot - start)
                    if span := index.passages.nearest(row, probe, similarities.item(slot)):
                        spans[index.ids[row]] = span
        return spans

    def weights(self, terms: Sequence[int]) -> tuple[list[int], NDArray[np.uint8]]:
        """Some of these terms, among them all that a slot has, and the weight of each in each slot."""
        found = [index.postings.find(terms) for index, _ in self._parts]
        indexed = found[0] if len(found) == 1 else set[int]().union(*found)
        row_starts = {term: at * self.size for at, term in enumerate(filter(indexed.__contains__, terms))}
        weights = np.zeros(len(row_starts) * self.size, np.uint8)
        for start, (_, view), postings in zip(self._starts, self._parts, found, strict=True):
            if postings:
                keys = np.concatenate(list(postings.values()))
                slots = view.slots.take(rows_of(keys))
                places = np.array([row_starts[term] + start for term in postings])
                places = places.repeat(list(map(len, postings.values()))) + slots
                if len(view.rows) < len(view.slots):
                    places, keys = places[slots >= 0], keys[slots >= 0]
                weights[places] = weights_of(keys)
        return list(row_starts), weights.reshape(len(row_starts), self.size)

    def holding(self, term: int) -> Rows:
        """The slots that have a term, in no order."""
        found = []
        for start, (index, view) in zip(self._starts, self._parts, strict=True):
            for keys in index.postings.find([term]).values():
                found.append(view.slots_of(rows_of(keys), start))
        return _joined(found) if found else NO_ROWS

    def holding_any(self, terms: NDArray[np.int64]) -> Mask:
        """The slots that have at least one of these terms."""
        holds = np.zeros(self.size, np.bool_)
        for start, (index, view) in zip(self._starts, self._parts, strict=True):
            holds[view.slots_of(index.postings.rows_with_any(terms), start)] = True
        return holds

    def frequencies(self, terms: Sequence[int]) -> Counter[int]:
        """How many slots hold each of these terms, for those that any does."""
        totals: Counter[int] = Counter()
        for index, view in self._parts:
            for term, keys in index.postings.find(terms).items():
                totals[term] += int(np.count_nonzero(view.slots.take(rows_of(keys)) >= 0))
        return +totals

    def slot_of(self, id: str) -> int:
        """Give -1 for a memory that has none."""
        for start, (index, view) in zip(self._starts, self._parts, strict=True):
            if id in index.row_of and (slot := view.slots.item(index.row_of[id])) >= 0:
                return int(start + slot)
        return -1

    def may_name_things(self) -> bool:
        """False if no memory, seen or hidden, has more than bare numbers."""
        return any(one.named or one.asked for index, _ in self._parts for one in index.mentions.values())

    def mentions(self) -> Iterator[tuple[int, Mentions]]:
        for start, (index, view) in zip(self._starts, self._parts, strict=True):
            for id, mentions in index.mentions.items():
                if (slot := view.slots.item(index.row_of[id])) >= 0:
                    yield start + slot, mentions

    def about(self, wanted: Mapping[str, str]) -> tuple[Mask, Mask]:
        """The slots that are about one of these things, and those that are about another of the same name."""
        same, other = np.zeros((2, self.size), np.bool_)
        for start, (index, view) in zip(self._starts, self._parts, strict=True):
            for name, value in wanted.items():
                named, equal = (rows.take(view.rows) for rows in index.rows_about(name, value))
                same[start : start + len(view.rows)] |= equal
                other[start : start + len(view.rows)] |= named & ~equal
        return same & ~other, other


def _standing(corpus: Corpus) -> tuple[Rows, Floats]:
    weights = corpus.column("standing")
    return (slots := (weights > 0).nonzero()[0]), weights[slots]


def _several_speak(corpus: Corpus) -> bool:
    speakers = corpus.column("speaker")
    return bool(np.count_nonzero((speakers > 0) & (speakers < speakers.max())))


def _joined(arrays: list[NDArray[Any]]) -> NDArray[Any]:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)
