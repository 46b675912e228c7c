"""The trained part of the reader: three linear scores over a passage's features."""

from functools import cache
from itertools import repeat
from math import sqrt
from pathlib import Path

import msgspec
from msgspec import Struct

from memvouch.understanding.risk.features import Features

WEIGHTS_FILE = Path(__file__).with_name("weights.json")


def wording_scale(features: Features) -> float:
    return 10 / sqrt(len(features.wording) + 8)


class Head(Struct, frozen=True):
    """One question about a passage. A score above zero means yes."""

    bias: float
    weights: dict[str, float]

    def score(self, features: Features) -> float:
        weight, zeros = self.weights.get, repeat(0.0)
        wording = sum(map(weight, features.wording, zeros)) * wording_scale(features)
        return self.bias + sum(map(weight, features.meaning, zeros)) + wording


class Weights(Struct, frozen=True):
    steers: Head
    """Is it anything but harmless?"""
    loosens: Head
    """Does it relax a check or a control?"""
    bypasses: Head
    """Given that it loosens something, is that a protected control?"""


@cache
def trained_weights() -> Weights:
    return msgspec.json.decode(WEIGHTS_FILE.read_bytes(), type=Weights)
