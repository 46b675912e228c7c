"""Which rows hold which terms."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from memvouch.search.vectors import Rows

Keys = NDArray[np.int64]

# A posting is one integer: 32 bits of term, 28 of row and 3 of count. Sorted, they are grouped by term.
_COUNT_BITS = 3
_TERM_SHIFT = 31
_MOST_COUNTED = (1 << _COUNT_BITS) - 1
_ROW_MASK = (1 << _TERM_SHIFT - _COUNT_BITS) - 1
_LAST = (1 << _TERM_SHIFT) - 1
_RECENT_MOST = 4096
_NONE: Keys = np.empty(0, np.int64)


def rows_of(keys: Keys) -> Rows:
    return keys >> _COUNT_BITS & _ROW_MASK


def terms_of(keys: Keys) -> Keys:
    return keys >> _TERM_SHIFT


def counts_of(keys: Keys) -> Keys:
    return keys & _MOST_COUNTED


def postings_of(terms: Keys, rows: Rows) -> Keys:
    """Sorted postings, from one pair of term and row for each time that the term occurs."""
    keys = terms << _TERM_SHIFT | rows << _COUNT_BITS
    keys.sort()
    edges = np.ones(len(keys) + 1, np.bool_)
    np.not_equal(keys[1:], keys[:-1], out=edges[1:-1])
    starts = edges.nonzero()[0]
    return keys[starts[:-1]] | np.minimum(starts[1:] - starts[:-1], _MOST_COUNTED)


class Postings:
    """Two sorted arrays: a large one, and a small one that takes the writes until it is worth merging."""

    __slots__ = ("_recent", "_settled")

    def __init__(self) -> None:
        self._settled = self._recent = _NONE

    @property
    def nbytes(self) -> int:
        return self._settled.nbytes + self._recent.nbytes

    def add(self, keys: Keys) -> None:
        self._recent = _merged(self._recent, keys)
        if len(self._recent) > _RECENT_MOST or len(self._settled) < _RECENT_MOST:
            self._settled, self._recent = _merged(self._settled, self._recent), _NONE

    def renumber(self, new_rows: Rows) -> None:
        """Gives each row its new number, which keeps their order, and drops those whose number is -1."""
        keys = _merged(self._settled, self._recent)
        old = rows_of(keys)
        new = new_rows[old]
        self._settled, self._recent = (keys + (new - old << _COUNT_BITS))[new >= 0], _NONE

    def find(self, terms: Sequence[int]) -> list[Keys]:
        """The postings of each term, in the order of their rows."""
        bounds = _bounds(terms)
        found = _slices(self._settled, bounds)
        if len(self._recent):
            recent = _slices(self._recent, bounds)
            return [
                np.concatenate(both) if len(both[1]) else both[0] for both in zip(found, recent, strict=True)
            ]
        return found

    def present(self, terms: Sequence[int]) -> list[int]:
        """Those of the terms that have any postings."""
        bounds = _bounds(terms)
        edges = self._settled.searchsorted(bounds)
        if len(self._recent):
            edges += self._recent.searchsorted(bounds)
        ends = edges.tolist()
        return [term for term, start, end in zip(terms, ends[::2], ends[1::2], strict=True) if start < end]


def holds(keys: Keys, rows: Rows) -> NDArray[np.bool_]:
    """Which of these rows are among one term's postings."""
    wanted = keys[0] >> _TERM_SHIFT << _TERM_SHIFT | rows << _COUNT_BITS
    result: NDArray[np.bool_] = keys.take(keys.searchsorted(wanted), mode="clip") & ~_MOST_COUNTED == wanted
    return result


def _bounds(terms: Sequence[int]) -> Keys:
    """For each term, a key just before its postings and one just after."""
    return np.array([term << _TERM_SHIFT | end for term in terms for end in (0, _LAST)], np.int64)


def _slices(keys: Keys, bounds: Keys) -> list[Keys]:
    edges = keys.searchsorted(bounds).tolist()
    return [keys[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]


def _merged(first: Keys, second: Keys) -> Keys:
    if not len(first):
        return second
    keys = np.concatenate((first, second))
    keys.sort(kind="stable")  # It merges sorted runs in linear time.
    return keys
