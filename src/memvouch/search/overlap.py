"""Finding the memories that a new text says again."""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from memvouch.search.postings import rows_of, tally
from memvouch.search.tabulation import SKETCH_BITS, sketch_of
from memvouch.search.vectors import Mask, Probe, Rows, first_of
from memvouch.text.terms import CLASS_BITS, IDENTIFIER, content_terms

if TYPE_CHECKING:
    from memvouch.search.index import ScopeIndex

_Count = TypeVar("_Count", int, Rows)

_FEWEST_SHARED = 3
_COMPARED_ONE_BY_ONE = 24
_MOST_COMPARED = 300
"""Notes made from one template can all be nearly alike. The closest are kept."""

_SAME_WORDS = 0.7
_SAME_MEANING = 0.8
_SOME_WORDS = 0.2


def restates(one: frozenset[int], other: frozenset[int]) -> bool:
    """One of two texts holds nearly all the content terms of the other, and corrects none of its numbers."""
    shared = len(one & other)
    if shared < _FEWEST_SHARED or shared < _needed(min(len(one), len(other))):
        return False
    return _agree(_identifiers(one), _identifiers(other))


def restated(index: "ScopeIndex", terms: bytes, among: Callable[[Rows], Rows]) -> Iterator[int]:
    """The rows that `restates` is true of, oldest first. Two sieves spare it nearly all the others.

    `among` keeps those of some rows that may be found, so that no others can crowd them out.
    """
    wanted = frozenset(content_terms(terms))
    if len(wanted) < _FEWEST_SHARED or not len(rows := _alike_in_sketch(index, wanted)):
        return
    if len(rows := among(rows)) > _COMPARED_ONE_BY_ONE:
        rows = _sharing_enough(index, wanted, rows)
    for row in rows[index.table["position"][rows].argsort(kind="stable")].tolist():
        if restates(wanted, frozenset(content_terms(index.terms[row]))):
            yield row


def _alike_in_sketch(index: "ScopeIndex", wanted: frozenset[int]) -> Rows:
    """Each bit that only one side has is a term that the other lacks. A long text sets too many to tell."""
    ours, theirs = sketch_of(wanted), index.table["sketch"][: len(index.ids)]
    common = np.bitwise_count(theirs & np.uint64(ours))
    may_lack = len(wanted) - _needed(len(wanted))
    fewest = np.minimum(index.table["sketch_bits"][: len(index.ids)], ours.bit_count())
    alike: Mask = (fewest - common <= min(may_lack, SKETCH_BITS)) & (common > 0)
    return alike.nonzero()[0]


def _sharing_enough(index: "ScopeIndex", wanted: frozenset[int], rows: Rows) -> Rows:
    found = [np.empty(0, np.int64), *index.postings.find(list(wanted)).values()]
    shared = np.bincount(rows_of(np.concatenate(found)), minlength=len(index.ids))[rows]
    fewest = np.minimum(index.table["distinct"][rows], len(wanted))
    enough = (shared >= _FEWEST_SHARED) & (shared >= _needed(fewest)) & index.table["live"][rows]
    closest: Rows = rows[enough][(fewest - shared)[enough].argsort(kind="stable")[:_MOST_COMPARED]]
    return closest


def _needed(terms: _Count) -> _Count:
    """Nearly all. In a short note every word counts: one with a word swapped is another fact."""
    return terms - terms // 10


def paraphrased(index: "ScopeIndex", terms: bytes, vector: bytes | None) -> list[int]:
    wanted = content_terms(terms)
    found = list(index.postings.find(wanted).values())
    if not found:
        return []
    rows, shared = tally(rows_of(np.concatenate(found)))
    overlap = 2 * shared / (index.table["distinct"][rows] + len(wanted))
    rows, overlap = rows[overlap >= _SOME_WORDS], overlap[overlap >= _SOME_WORDS]
    close = overlap >= _SAME_WORDS
    if vector:
        close |= (
            index.similarities(Probe(first_of(vector)), rows, index.table["scale"][rows]) >= _SAME_MEANING
        )
    return _uncorrected(index, rows[close], wanted)


def _uncorrected(index: "ScopeIndex", rows: Rows, terms: list[int]) -> list[int]:
    """The live rows, less those where each side has a number or identifier that the other lacks."""
    live: list[int] = rows[index.table["live"][rows]].tolist()
    ours = _identifiers(terms)
    if not ours:
        return live
    theirs = (_identifiers(content_terms(index.terms[row])) for row in live)
    return [row for row, other in zip(live, theirs, strict=True) if _agree(ours, other)]


def _agree(ours: set[int], theirs: set[int]) -> bool:
    return ours <= theirs or theirs <= ours


def _identifiers(terms: Iterable[int]) -> set[int]:
    return {term for term in terms if term & CLASS_BITS == IDENTIFIER}
