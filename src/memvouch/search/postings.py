"""Which rows hold which terms."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from memvouch.search.vectors import Rows

Keys = NDArray[np.int64]

# A posting is one integer: 32 bits of term, 26 of row and 5 of weight. Sorted, they are grouped by term.
_WEIGHT_BITS = 5
_TERM_SHIFT = 31
_WEIGHT_MASK = (1 << _WEIGHT_BITS) - 1
_ROW_MASK = (1 << _TERM_SHIFT - _WEIGHT_BITS) - 1
ONCE = 8
"""The weight of a term that occurs once. Repeats add less and less, as in BM25 with k1 = 1.2."""
_WEIGHT_OF_COUNT = [round(ONCE * 2.2 * count / (count + 1.2)) for count in range(16)]
_LAST = (1 << _TERM_SHIFT) - 1
_RECENT_MOST = 4096
_NONE: Keys = np.empty(0, np.int64)


def rows_of(keys: Keys) -> Rows:
    return keys >> _WEIGHT_BITS & _ROW_MASK


def terms_of(keys: Keys) -> Keys:
    return keys >> _TERM_SHIFT


def weights_of(keys: Keys) -> Keys:
    return keys & _WEIGHT_MASK


def postings_of(terms: Keys, rows: Rows) -> Keys:
    """Sorted postings, from one pair of term and row for each time that the term occurs."""
    keys, counts = tally(terms << _TERM_SHIFT | rows << _WEIGHT_BITS)
    keys |= np.take(_WEIGHT_OF_COUNT, counts, mode="clip")
    return keys


def postings_of_row(counts: Mapping[int, int], row: int) -> Keys:
    """The same for a single row, from how often each term occurs."""
    most = len(_WEIGHT_OF_COUNT) - 1
    keys = [
        term << _TERM_SHIFT | row << _WEIGHT_BITS | _WEIGHT_OF_COUNT[min(count, most)]
        for term, count in counts.items()
    ]
    return np.array(sorted(keys), np.int64)


def tally(values: Keys) -> tuple[Keys, Rows]:
    """`np.unique` with counts, in half its time on short arrays. It sorts its argument."""
    values.sort()
    edges = np.ones(len(values) + 1, np.bool_)
    np.not_equal(values[1:], values[:-1], out=edges[1:-1])
    starts = edges.nonzero()[0]
    return values[starts[:-1]], starts[1:] - starts[:-1]


class Postings:
    """Two sorted arrays: a large one, and a small one that takes the writes until it is worth merging."""

    __slots__ = ("_recent", "_settled")

    def __init__(self, keys: Keys = _NONE) -> None:
        self._settled, self._recent = keys, _NONE

    def all(self) -> Keys:
        return _merged(self._settled, self._recent)

    @property
    def nbytes(self) -> int:
        return self._settled.nbytes + self._recent.nbytes

    def add(self, keys: Keys) -> None:
        self._recent = _merged(self._recent, keys)
        if len(self._recent) > _RECENT_MOST or len(self._settled) < _RECENT_MOST:
            self._settled, self._recent = _merged(self._settled, self._recent), _NONE

    def renumber(self, new_rows: Rows) -> None:
        """Gives each row its new number, which keeps their order, and drops those whose number is -1."""
        keys = self.all()
        old = rows_of(keys)
        new = new_rows[old]
        self._settled, self._recent = (keys + (new - old << _WEIGHT_BITS))[new >= 0], _NONE

    def find(self, terms: Sequence[int]) -> dict[int, Keys]:
        """The postings of each of these distinct terms that has any, in the order of their rows."""
        bounds = np.array([term << _TERM_SHIFT | end for term in terms for end in (0, _LAST)], np.int64)
        found: dict[int, Keys] = {}
        for keys in (self._settled, self._recent) if len(self._recent) else (self._settled,):
            edges = iter(keys.searchsorted(bounds).tolist())
            for term, start, end in zip(terms, edges, edges, strict=True):
                if start < end:
                    found[term] = (
                        np.concatenate((found[term], keys[start:end])) if term in found else keys[start:end]
                    )
        return found

    def rows_with_any(self, terms: Keys) -> Rows:
        """The row of each posting of these terms. For many terms it is much quicker than `find`."""
        found = [_NONE]
        for keys in (self._settled, self._recent) if len(self._recent) else (self._settled,):
            starts = keys.searchsorted(terms << _TERM_SHIFT)
            counts = keys.searchsorted(terms << _TERM_SHIFT | _LAST) - starts
            ends = counts.cumsum()
            found.append(keys.take(np.arange(ends[-1]) + (starts + counts - ends).repeat(counts)))
        return rows_of(np.concatenate(found))


def _merged(first: Keys, second: Keys) -> Keys:
    if not (len(first) and len(second)):
        return first if len(first) else second
    keys = np.concatenate((first, second))
    keys.sort(kind="stable")  # It merges sorted runs in linear time.
    return keys
