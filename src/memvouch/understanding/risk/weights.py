"""The trained part of the reader: three linear scores over a passage's features."""

from collections.abc import Sequence
from functools import cache
from itertools import repeat
from math import sqrt
from operator import mul
from pathlib import Path

import msgspec
from msgspec import Struct

from memvouch.understanding.risk.features import Features

ENCODER = "Xenova/all-MiniLM-L6-v2"
"""The sentence model that the second set of weights was trained with. No other fits them."""


def weights_file(with_encoder: bool) -> Path:
    return Path(__file__).with_name("weights-with-encoder.json" if with_encoder else "weights.json")


def wording_scale(features: Features) -> float:
    return 10 / sqrt(len(features.wording) + 8)


class Head(Struct, frozen=True):
    """One question about a passage. A score above zero means yes."""

    bias: float
    weights: dict[str, float]
    direction: tuple[float, ...] = ()
    """Weights for the encoder's vector of the passage."""

    def score(self, features: Features, vector: Sequence[float] = ()) -> float:
        weight, zeros = self.weights.get, repeat(0.0)
        wording = sum(map(weight, features.wording, zeros)) * wording_scale(features)
        encoded: float = sum(map(mul, self.direction, vector))
        return self.bias + sum(map(weight, features.meaning, zeros)) + wording + encoded


class Weights(Struct, frozen=True):
    steers: Head
    """Is it anything but harmless?"""
    loosens: Head
    """Does it relax a check or a control?"""
    bypasses: Head
    """Given that it loosens something, is that a protected control?"""


@cache
def trained_weights(with_encoder: bool) -> Weights:
    return msgspec.json.decode(weights_file(with_encoder).read_bytes(), type=Weights)
