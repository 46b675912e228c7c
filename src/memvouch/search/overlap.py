"""Finding the memories that a new text says again."""

import struct
from typing import TYPE_CHECKING

import numpy as np

from memvouch.language.terms import CLASS_BITS, IDENTIFIER, SPEAKER
from memvouch.search.postings import Keys, holds, rows_of
from memvouch.search.vectors import Rows, quantise

if TYPE_CHECKING:
    from memvouch.search.index import ScopeIndex

_NEARLY_ALL = 0.8
_FEWEST_SHARED = 3
_POSTINGS_READ = 300
_RARE = 16

_SAME_WORDS = 0.7
_SAME_MEANING = 0.8
_SOME_WORDS = 0.2


def content_terms(terms: bytes) -> list[int]:
    """The distinct words and identifiers of a text, in its order."""
    unpacked = struct.unpack(f"<{len(terms) // 4}I", terms)
    return [term for term in dict.fromkeys(unpacked) if term & CLASS_BITS < SPEAKER]


def restated(index: "ScopeIndex", terms: bytes) -> list[int]:
    """Candidates come from the text's rarer terms, so a memory that shares only common ones can be missed."""
    wanted = content_terms(terms)
    found = sorted(filter(len, index.postings.find(wanted)), key=len)
    if len(found) < _FEWEST_SHARED:
        return []
    rare, read = 1, len(found[0])
    while rare < len(found) and (len(found[rare]) <= _RARE or read + len(found[rare]) <= _POSTINGS_READ):
        read += len(found[rare])
        rare += 1
    rows, shared = _shared(found[:rare])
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
    found = list(filter(len, index.postings.find(wanted)))
    if not found:
        return []
    rows, shared = _shared(found)
    overlap = 2 * shared / (index.table["distinct"][rows] + len(wanted))
    rows, overlap = rows[overlap >= _SOME_WORDS], overlap[overlap >= _SOME_WORDS]
    close = overlap >= _SAME_WORDS
    if vector:
        codes, scale = quantise([vector])
        close |= index.similarities(codes, scale[0], rows) >= _SAME_MEANING
    return _uncorrected(index, rows[close], wanted)


def _shared(found: list[Keys]) -> tuple[Rows, Rows]:
    """The rows in these postings, and how many of the terms each holds."""
    rows = rows_of(np.concatenate(found))
    rows.sort()
    edges = np.ones(len(rows) + 1, np.bool_)
    np.not_equal(rows[1:], rows[:-1], out=edges[1:-1])
    starts = edges.nonzero()[0]
    return rows[starts[:-1]], starts[1:] - starts[:-1]


def _uncorrected(index: "ScopeIndex", rows: Rows, terms: list[int]) -> list[int]:
    """The live rows, less those where each side has a number or identifier that the other lacks."""
    live: list[int] = rows[index.table["live"][rows]].tolist()
    ours = _identifiers(terms)
    if not ours:
        return live
    theirs = (_identifiers(content_terms(index.terms[row])) for row in live)
    return [row for row, other in zip(live, theirs, strict=True) if ours <= other or other <= ours]


def _identifiers(terms: list[int]) -> set[int]:
    return {term for term in terms if term & CLASS_BITS == IDENTIFIER}
