"""How closely a few memories, with the turns round them, say each word of a query, and how alike they are."""

import math
from collections.abc import Mapping

import numkong
import numpy as np
from numpy.typing import NDArray

from memvouch.inference.words import BITS, CODE_BYTES
from memvouch.search.corpus import Corpus
from memvouch.search.vectors import Floats, Mask, Rows

_OFFSETS = np.arange(-4, 4)
_FADING = np.array([0, 0, 0.7, 0.8, 1, 0.7, 0, 0], np.float32)
"""What a word counts for in the turn at each offset."""
_ITSELF = 4
_USUAL_RARITY = 15


def closeness(
    corpus: Corpus, slots: Rows, sought: NDArray[np.void], rarities: Mapping[int, float]
) -> tuple[Mask, dict[str, Floats]]:
    """Give which of these slots have the vectors of their words, and two signals for each of the slots.

    Each word of the query takes the likeness of the nearest word there is, and counts by its rarity.
    """
    sessions = corpus.once(_sessions)
    around = slots[:, None] + _OFFSETS
    together = sessions.take(around, mode="clip") == sessions[slots, None]
    wanted = np.zeros(corpus.size, np.bool_)
    wanted[around := np.where(together, around.clip(0, corpus.size - 1), slots[:, None])] = True
    read = wanted.nonzero()[0]
    codes = corpus.word_codes(read)
    counts = np.fromiter(map(len, codes), np.intp, len(codes)) // CODE_BYTES
    likeness = np.zeros((len(read), len(sought)), np.float32)
    if (has_words := counts > 0).any():
        likeness[has_words] = _nearest(
            b"".join(codes), (counts.cumsum() - counts)[has_words], sought["codes"]
        )
    places = read.searchsorted(around.T)
    window = likeness[places]
    rarity = np.array([rarities[term] for term in sought["term"].tolist()], np.float32)
    rarity /= math.sqrt(_USUAL_RARITY * rarity.sum())
    return has_words[places[_ITSELF]], {
        "close_words": _summed((window * _FADING[:, None, None]).max(axis=0), rarity),
        "close_words_nearby": _summed(window.max(axis=0), rarity),
    }


def likeness_to(corpus: Corpus, slots: Rows, leaders: Rows) -> Floats:
    """Give the mean similarity of each of these slots to those at some places among them."""
    codes, scales = corpus.codes(slots), corpus.column("scale", slots)
    products = np.asarray(numkong.cdist(codes, codes[leaders], "dot", out_dtype="float32"))
    likeness: Floats = _summed(products, scales[leaders] / len(leaders)) * scales
    return likeness


def _nearest(codes: bytes, starts: Rows, sought: NDArray[np.int8]) -> Floats:
    """Give, for the words from each start on, the greatest similarity to each word that is sought."""
    bits = np.unpackbits(np.frombuffer(codes, np.uint8)).view(np.int8).reshape(-1, BITS)
    products = np.asarray(numkong.cdist(np.ascontiguousarray(sought), bits, "dot", out_dtype="float32"))
    best, values = np.maximum.reduceat(products, starts, axis=1).T, sought.astype(np.float32)
    # A bit stands for 1 or -1. Dividing by what its own bits would give makes a word's similarity to itself 1.
    similarities: Floats = (2 * best - values.sum(axis=1)) / np.abs(values).sum(axis=1)
    return similarities


def _summed(likeness: Floats, rarity: Floats) -> Floats:
    """A product of matrices would round a row by where it lies, and equal memories would not tie."""
    total: Floats = np.add.reduce(likeness * rarity, axis=1)
    return total


def _sessions(corpus: Corpus) -> NDArray[np.int32]:
    return np.cumsum(~corpus.traits().follows, dtype=np.int32)
