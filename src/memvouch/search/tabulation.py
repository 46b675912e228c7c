"""Turning the stored terms of new entries into postings and columns."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from memvouch.model.assertions import Voice
from memvouch.model.search import Entry
from memvouch.search import view as flag
from memvouch.search.postings import Keys, postings_of, postings_of_row, rows_of, terms_of
from memvouch.text import terms as language
from memvouch.text.filler import filler_terms
from memvouch.text.terms import CLASS_BITS, SPEAKER

SKETCH_BITS = 64
_CLASS_WIDTH = CLASS_BITS.bit_length()
_FLAG_OF_MARK = {
    language.ASKS: flag.ASKS,
    language.TELLS_TIME: flag.TELLS_TIME,
    language.FIRST_PERSON: flag.FIRST_PERSON,
}
_FLAGS_OF_VOICE = {Voice.PERSON: flag.TURN, Voice.ASSISTANT: flag.TURN | flag.REPLY}


class Tabulated(NamedTuple):
    """Each column is an array with a value for every entry, or a number if there is one entry."""

    postings: Keys
    flags: Any
    length: Any
    distinct: Any
    sketch: Any


def sketch_of(terms: Iterable[int]) -> int:
    """One bit for each content term, by which two texts can be told apart without reading either."""
    return sum({1 << (term >> _CLASS_WIDTH) % SKETCH_BITS for term in terms})


def tabulate(entries: Sequence[Entry], first_row: int) -> Tabulated:
    packed = [entry.terms and entry.terms + _speaker_terms(entry.speaker) for entry in entries]
    if len(entries) == 1:
        return _one(packed[0], first_row, _voice_flags(entries[0]))
    terms = np.frombuffer(b"".join(packed), "<u4").astype(np.int64)
    rows = np.arange(len(entries)).repeat([len(one) // 4 for one in packed])
    classes = terms & CLASS_BITS
    flags = np.array([_voice_flags(entry) for entry in entries], np.uint8)
    indexed, content = np.ones(len(terms), np.bool_), classes < SPEAKER
    for mark, bit in _FLAG_OF_MARK.items():
        marked = (terms == mark).nonzero()[0]
        flags[rows[marked]] |= bit
        indexed[marked] = False
    flags[rows[classes == SPEAKER]] |= flag.HAS_SPEAKER
    postings = postings_of(terms[indexed], rows[indexed] + first_row)
    distinct = rows_of(postings[terms_of(postings) & CLASS_BITS < SPEAKER]) - first_row
    rows, terms, sketch = rows[content], terms[content], np.zeros(len(entries), np.int64)
    flags[rows[_filler().take(_filler().searchsorted(terms), mode="clip") != terms]] |= flag.SUBSTANTIAL
    np.bitwise_or.at(sketch, rows, 1 << (terms >> _CLASS_WIDTH & SKETCH_BITS - 1))
    return Tabulated(
        postings,
        flags,
        length=np.bincount(rows, minlength=len(entries)),
        distinct=np.bincount(distinct, minlength=len(entries)),
        sketch=sketch.view(np.uint64),
    )


@cache
def _filler() -> Keys:
    """Give its terms in order. `np.isin` would sort those that are looked up, and import `numpy.ma`."""
    return np.array(sorted(filler_terms()), np.int64)


def _one(packed: bytes, row: int, flags: int) -> Tabulated:
    """The usual write. For a few terms, plain Python is several times faster than arrays."""
    counts = Counter(language.unpack(packed))
    flags |= sum(bit for mark, bit in _FLAG_OF_MARK.items() if counts.pop(mark, 0))
    content = {term: count for term, count in counts.items() if term & CLASS_BITS < SPEAKER}
    if any(term & CLASS_BITS == SPEAKER for term in counts):
        flags |= flag.HAS_SPEAKER
    if not filler_terms().issuperset(content):
        flags |= flag.SUBSTANTIAL
    return Tabulated(
        postings_of_row(counts, row), flags, sum(content.values()), len(content), sketch_of(content)
    )


def _voice_flags(entry: Entry) -> int:
    return _FLAGS_OF_VOICE.get(entry.readings.voice, 0) if entry.readings and entry.thread else 0


@lru_cache(maxsize=256)
def _speaker_terms(speaker: str | None) -> bytes:
    return language.name_terms(speaker) if speaker else b""
