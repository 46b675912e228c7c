"""Plain cosine and plain BM25: the top ten, with no gate and no threshold, to report beside a recall."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cache

import numpy as np

import memvouch
from memvouch.text.terms import CLASS_BITS, SPEAKER, analyse, unpack

TOP = 10
K1, B = 1.2, 0.75

_embedder = memvouch.OnnxEmbedder()


@cache
def _vector(text: str) -> np.ndarray:
    return _embedder([text])[0]


def _counts(text: str) -> Counter[int]:
    return Counter(term for term in unpack(analyse(text)) if term & CLASS_BITS < SPEAKER)


class Baselines:
    """Both use the default embedder and the terms that a store does."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._vectors = np.stack([_vector(text) for text in texts])
        self._counts = [_counts(text) for text in texts]
        lengths = np.array([counts.total() for counts in self._counts])
        self._allowance = K1 * (1 - B + B * lengths / lengths.mean())

    def __call__(self, question: str) -> dict[str, list[int]]:
        """Give, for each method, the indexes of the best texts."""
        bm25 = np.zeros(len(self._counts))
        for term in _counts(question):
            often = np.array([counts[term] for counts in self._counts])
            rarity = math.log((len(often) + 1) / (np.count_nonzero(often) + 0.5))
            bm25 += rarity * often * (K1 + 1) / (often + self._allowance)
        return {
            "cosine": np.argsort(-(self._vectors @ _vector(question)))[:TOP].tolist(),
            "BM25": [at for at in np.argsort(-bm25)[:TOP].tolist() if bm25[at]],
        }
