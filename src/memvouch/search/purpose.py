"""What a question is for: general knowledge, a fact of the person or the project, or advice and action."""

import math
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from memvouch.inference.embedding import is_default
from memvouch.model.search import Query
from memvouch.search.vectors import Floats, Probe, first_of

WEIGHTS = Path(__file__).with_name("purpose.npz")
"""Logistic regressions on the default model's vectors; `training/meaning` fits them."""
_SOMEONE = re.compile(r"\b(?:i|my|we|our|he|she|him|his|her|they|their|them)\b", re.I)
_AS_A_COMPONENT = np.zeros(1, np.float32), np.full(1, 0.3, np.float32)


class Purpose(NamedTuple):
    """Probabilities, which add up to 1."""

    general: float
    particular: float
    advice: float


def purpose_of(query: Query) -> Purpose | None:
    """Give None with another embedder, or with none."""
    if not query.vector or not is_default(query.embedder):
        return None
    features, head = features_of(query.text, np.frombuffer(first_of(query.vector), "<f4")), _weights()["head"]
    if len(features) + 1 != head.shape[1]:
        return None
    odds = list(map(math.exp, (head[:, :-1].dot(features) + head[:, -1]).tolist()))
    return Purpose(*[one / sum(odds) for one in odds])


def features_of(text: str, vector: Floats) -> Floats:
    return np.concatenate((vector, _AS_A_COMPONENT[bool(_SOMEONE.search(text))]))


@cache
def taste() -> Probe:
    """Give the direction in which statements of a liking, a dislike or a limit lie."""
    return Probe(_weights()["taste"].astype("<f4").tobytes())


@cache
def _weights() -> dict[str, Floats]:
    with np.load(WEIGHTS) as arrays:
        return dict(arrays)
