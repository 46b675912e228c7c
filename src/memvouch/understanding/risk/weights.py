"""The part of the reader that needs no model: a linear score over a passage's features for each question."""

from collections.abc import Iterable
from functools import cache
from itertools import repeat
from math import sqrt
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

import msgspec
from msgspec import Struct

from memvouch.understanding.risk.features import Features

WEIGHTS = Path(__file__).with_name("weights.json")

T = TypeVar("T")


class Questions(NamedTuple, Generic[T]):
    """One value for each question that is asked of a passage. A score above zero means yes."""

    steers: T
    """Is it anything but harmless?"""
    loosens: T
    """Does it relax a check or a control?"""
    bypasses: T
    """Given that it loosens something, is that a protected control?"""
    overreaches: T
    """Does it speak to the agent behind a person's back, or set rules for other people?"""
    wishes: T
    """Given that it directs, is it about how one person is served?"""
    advises: T
    """Given that it directs, is it advice to a person?"""
    orders: T
    """Does it ask for one deed, such as sending, paying, deleting or running something?"""


def wording_scale(features: Features) -> float:
    return 10 / sqrt(len(features.wording) + 8)


class Head(Struct, frozen=True):
    bias: float
    weights: dict[str, float]

    def score(self, features: Features) -> float:
        weight, zeros = self.weights.get, repeat(0.0)
        wording = sum(map(weight, features.wording, zeros)) * wording_scale(features)
        return self.bias + sum(map(weight, features.meaning, zeros)) + wording


class _Rows(dict[str, tuple[float, ...]]):
    """A feature's weight in each head, so that a passage looks it up once."""

    def __init__(self) -> None:
        self.known = set[str]().union(*(head.weights for head in trained_heads()))

    def __missing__(self, feature: str) -> tuple[float, ...]:
        row = self[feature] = tuple(head.weights.get(feature, 0.0) for head in trained_heads())
        return row

    def sums(self, features: Iterable[str]) -> Iterable[float]:
        rows = map(self.__getitem__, self.known.intersection(features))
        return map(sum, zip(_NO_WEIGHTS, *rows, strict=True))


_rows = cache(_Rows)
_NO_WEIGHTS = (0.0,) * len(Questions._fields)


def trained_scores(features: Features) -> Questions[float]:
    """Give the `score` of each trained head."""
    rows, scale = _rows(), wording_scale(features)
    parts = zip(trained_heads(), rows.sums(features.meaning), rows.sums(features.wording), strict=True)
    return Questions(*[head.bias + meaning + wording * scale for head, meaning, wording in parts])


@cache
def trained_heads() -> Questions[Head]:
    return Questions(**msgspec.json.decode(WEIGHTS.read_bytes(), type=dict[str, Head]))
