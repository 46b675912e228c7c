"""The chance that a later sentence replaces an earlier one, by what the reader made of each.

This needs no attribute, so it also finds an update outside the catalogue or in other words: "the launch is on
3 March", then "we go live in April". The reader gives each sentence a direction for its matter, and its own
weights for the signs below. So judging two sentences runs no model.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from math import tanh
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from memvouch.model.assertions import Sense, Statement
from memvouch.rules.updates import stems_of, words_in

MATTER_WIDTH, MATTER_SCALE = 96, 127
SIGNS = 13
TESTS = 2
"""Both must pass. One learns whether the matter is the same, and one whether the value gives way."""
TRAITS = 6
"""What one sentence is like, as it bears on the other: a second hobby ends nothing, and a second employer may."""
ROLE_WIDTH = TESTS * SIGNS + TRAITS
"""A sentence has this many weights as the earlier of two, and as many again as the later."""
LEAST_ALIKE = 0.25
"""Sentences whose matters are less alike are not worth judging."""
CLOSELY_ALIKE = 0.6
_UNRELATED, _RELATED = 0.3, 0.5

Floats = NDArray[np.float32]


class Wording(NamedTuple):
    stems: frozenset[str]
    numbers: frozenset[str]
    words: frozenset[str]
    values: Sequence[frozenset[str]]
    """The words of each value that was read in it."""


class Compared(NamedTuple):
    """A statement unpacked once, since one recall judges it against many others."""

    matter: Floats
    as_earlier: Floats
    as_later: Floats
    asked: float
    """Its likeness to the question."""
    wording: Wording


def wording_of(sentence: str, values: Iterable[str]) -> Wording:
    stems = stems_of(sentence)
    numbers = frozenset(stem for stem in stems if stem[0].isdigit())
    return Wording(stems, numbers, words_in(sentence), [words_in(value) for value in values])


def compared(statement: Statement, text: str, sense: Sense, question: Statement | None) -> Compared:
    values = (one.value for one in sense.assertions if one.span == statement.span)
    weights = np.frombuffer(statement.weights, "<f2").astype(np.float32)
    return Compared(
        _direction(statement.matter),
        weights[:ROLE_WIDTH],
        weights[ROLE_WIDTH:],
        likeness(statement, question) if question else 0.0,
        wording_of(text[slice(*statement.span)], values),
    )


def signs_in_words(later: Wording, earlier: Wording) -> list[float]:
    shared = len(later.stems & earlier.stems)
    repeated = [bool(value) and value <= earlier.words for value in later.values]
    return [
        shared / max(len(earlier.stems), 1),
        shared / max(len(later.stems), 1),
        min(shared, 2) / 2,
        bool(earlier.numbers and later.numbers - earlier.numbers),
        bool(earlier.numbers & later.numbers),
        not all(repeated),
        any(repeated),
        any(value and value <= later.words for value in earlier.values),
    ]


def signs_in_matters(alike: Any, old_asked: Any, new_asked: Any) -> list[Any]:
    """Take the likeness of the two, and of each to the question. Training passes tensors for these numbers."""
    asked = (old_asked - _UNRELATED) * (old_asked > _UNRELATED)
    above = alike - _RELATED
    return [alike * 0 + 1, 4 * above, 4 * above * (above > 0), 2 * asked, 8 * asked * (new_asked - _RELATED)]


def likeness(one: Statement, other: Statement) -> float:
    return float(_direction(one.matter).dot(_direction(other.matter)))


@lru_cache(maxsize=1 << 12)
def _direction(matter: bytes) -> Floats:
    direction: Floats = codes_of(matter)[0].astype(np.float32) / MATTER_SCALE
    return direction


def codes_of(matters: bytes | bytearray) -> NDArray[np.int8]:
    return np.frombuffer(matters, np.int8).reshape(-1, MATTER_WIDTH)


def chance_of_replacing(later: Compared, earlier: Compared) -> float:
    if (alike := float(later.matter.dot(earlier.matter))) < LEAST_ALIKE:
        return 0
    signs = signs_in_matters(alike, earlier.asked, later.asked) + signs_in_words(
        later.wording, earlier.wording
    )
    weights = (earlier.as_earlier + later.as_later)[:-TRAITS].reshape(TESTS, SIGNS)
    same_matter, gives_way = weights.dot(signs).tolist()
    gives_way += float(earlier.as_earlier[-TRAITS:].dot(later.as_later[-TRAITS:]))
    return (tanh(same_matter / 2) + 1) * (tanh(gives_way / 2) + 1) / 4
