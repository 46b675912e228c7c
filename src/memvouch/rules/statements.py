"""The chance that a later sentence replaces an earlier one, by what the reader made of each.

This needs no attribute, so it also finds an update outside the catalogue or in other words: "the launch is on
3 March", then "we go live in April". The reader gives each sentence a direction for its matter, and its own
weights for the signs below. So judging two sentences runs no model.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from memvouch.model.assertions import Sense, Statement
from memvouch.rules.updates import mentions, stems_of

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


class Wording(NamedTuple):
    sentence: str
    values: Sequence[str]


def wording_of(statement: Statement, text: str, sense: Sense) -> Wording:
    values = [one.value for one in sense.assertions if one.span == statement.span]
    return Wording(text[slice(*statement.span)], values)


def signs_in_words(later: Wording, earlier: Wording) -> list[float]:
    new, old = stems_of(later.sentence), stems_of(earlier.sentence)
    shared = len(new & old)
    new_numbers, old_numbers = ({stem for stem in stems if stem[0].isdigit()} for stems in (new, old))
    repeated = [mentions(earlier.sentence, value) for value in later.values]
    return [
        shared / max(len(old), 1),
        shared / max(len(new), 1),
        min(shared, 2) / 2,
        bool(old_numbers and new_numbers - old_numbers),
        bool(old_numbers & new_numbers),
        not all(repeated),
        any(repeated),
        any(mentions(later.sentence, value) for value in earlier.values),
    ]


def signs_in_matters(alike: Any, old_asked: Any, new_asked: Any) -> list[Any]:
    """Take the likeness of the two, and of each to the question. Training passes tensors for these numbers."""
    asked = (old_asked - _UNRELATED) * (old_asked > _UNRELATED)
    above = alike - _RELATED
    return [alike * 0 + 1, 4 * above, 4 * above * (above > 0), 2 * asked, 8 * asked * (new_asked - _RELATED)]


def likeness(one: Statement, other: Statement) -> float:
    return float(codes_of(one.matter)[0].astype(np.float32) @ codes_of(other.matter)[0]) / MATTER_SCALE**2


def codes_of(matters: bytes | bytearray) -> NDArray[np.int8]:
    return np.frombuffer(matters, np.int8).reshape(-1, MATTER_WIDTH)


def chance_of_replacing(
    later: Statement, earlier: Statement, in_words: list[float], question: Statement | None
) -> float:
    asked = (likeness(one, question) if question else 0.0 for one in (earlier, later))
    signs = np.array([*signs_in_matters(likeness(later, earlier), *asked), *in_words], np.float32)
    old = np.frombuffer(earlier.weights, "<f2")[:ROLE_WIDTH].astype(np.float32)
    new = np.frombuffer(later.weights, "<f2")[ROLE_WIDTH:].astype(np.float32)
    scores = (old + new)[:-TRAITS].reshape(TESTS, SIGNS) @ signs
    scores[-1] += old[-TRAITS:] @ new[-TRAITS:]
    return float(np.prod((np.tanh(scores / 2) + 1) / 2))
