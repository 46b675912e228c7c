"""Finding the memories that a new text says again."""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate
from typing import TYPE_CHECKING

import numpy as np

from memvouch.language.terms import CLASS_BITS, IDENTIFIER, content_terms
from memvouch.search.postings import holds, rows_of, tally
from memvouch.search.vectors import Probe, Rows

if TYPE_CHECKING:
    from memvouch.search.index import ScopeIndex

_NEARLY_ALL = 0.9
"""In a short note every word counts: one with a word swapped is another fact."""
_FEWEST_SHARED = 3
_POSTINGS_READ = 300
_POSTINGS_A_TERM = 24

_SAME_WORDS = 0.7
_SAME_MEANING = 0.8
_SOME_WORDS = 0.2


def restates(one: frozenset[int], other: frozenset[int]) -> bool:
    """What `restated` finds in an index, for one pair of texts by their content terms."""
    shared = len(one & other)
    if shared < _FEWEST_SHARED or shared < _NEARLY_ALL * min(len(one), len(other)):
        return False
    return _agree(_identifiers(one), _identifiers(other))


def restated(index: "ScopeIndex", terms: bytes) -> list[int]:
    """Candidates come from the text's rarer terms, so a memory that shares only common ones can be missed."""
    wanted = content_terms(terms)
    found = sorted(index.postings.find(wanted).values(), key=len)
    if len(found) < _FEWEST_SHARED:
        return []
    budget = max(_POSTINGS_READ, _POSTINGS_A_TERM * len(found))
    rare = bisect_right(list(accumulate(map(len, found))), budget)
    hits = rows_of(np.concatenate([found[0][:0], *found[:rare]]))
    rows, shared = tally(hits)
    if rare < _FEWEST_SHARED:
        # The text has few rare terms, so the latest holders of its least common ones are tried as well.
        latest = [rows_of(keys[-_POSTINGS_READ:]) for keys in found[rare:_FEWEST_SHARED]]
        rows = tally(np.concatenate([rows, *latest]))[0]
        shared = hits.searchsorted(rows, "right") - hits.searchsorted(rows)
    needed = np.maximum(_NEARLY_ALL * np.minimum(index.table["distinct"][rows], len(wanted)), _FEWEST_SHARED)
    spare = shared + (len(found) - rare) - np.ceil(needed - 1e-6)
    for keys in found[rare:]:
        rows, spare = rows[spare >= 0], spare[spare >= 0]
        if not len(rows):
            return []
        spare -= ~holds(keys, rows)
    return _uncorrected(index, rows[spare >= 0], wanted)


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
        close |= index.similarities(Probe(vector), rows, index.table["scale"][rows]) >= _SAME_MEANING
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
