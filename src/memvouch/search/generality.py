"""Telling a question that has one answer for everyone from one that depends on who asks, or on their project."""

import math
import re
from functools import cache
from pathlib import Path

import numpy as np

from memvouch.inference.embedding import is_default
from memvouch.model.search import Query
from memvouch.search.vectors import Floats, first_of

WEIGHTS = Path(__file__).with_name("generality.npy")
"""A logistic regression on the default model's vector; `training/meaning` fits it."""
_SOMEONE = re.compile(r"\b(?:i|my|we|our|he|she|him|his|her|they|their|them)\b", re.I)
_AS_A_COMPONENT = 0.3


def particularity(query: Query) -> float | None:
    """Give the probability that memories could change the answer, or None with another embedder or none."""
    if not query.vector or not is_default(query.embedder):
        return None
    features, weights = features_of(query.text, np.frombuffer(first_of(query.vector), "<f4")), _weights()
    if len(features) + 1 != len(weights):
        return None
    return 1 / (1 + math.exp(-float(features @ weights[:-1] + weights[-1])))


def features_of(text: str, vector: Floats) -> Floats:
    return np.append(vector, np.float32(_AS_A_COMPONENT * bool(_SOMEONE.search(text))))


@cache
def _weights() -> Floats:
    return np.asarray(np.load(WEIGHTS), np.float32)
