"""The kinds of thing that a question asks for. "Which countries?" is answered by "Peru", with no word shared."""

import re
from collections.abc import Collection
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from memvouch.search.vectors import Floats
from memvouch.text.terms import analyse, content_terms

TABLE = Path(__file__).with_name("kinds.npz")
"""For each kind, the words that ask for it, its things and their direction; `training/meaning` makes it."""
_MOST_TERMS = 12
"""A longer text mentions kinds of thing without asking for them."""
_WHERE = re.compile(r"\W*where\b", re.I)


def named_by(terms: Collection[int]) -> list[int]:
    """Give the numbers of the kinds that a question with these terms names."""
    if len(terms) > _MOST_TERMS:
        return []
    kinds = _kinds_by_term()
    return sorted({kinds[term] for term in terms if term in kinds})


def asked_for(text: str, named: list[int]) -> list[int]:
    """Add the kind that a question's first word asks for."""
    return sorted({*named, *named_by(_terms_of("place"))}) if _WHERE.match(text) else named


@cache
def things_of(kind: int) -> NDArray[np.int64]:
    """Give the terms of the things of a kind."""
    return np.array(sorted(_terms_of(_table()["things"][kind].decode())), np.int64)


def direction_of(kinds: list[int]) -> Floats:
    """Give the unit vector towards things of these kinds, in the default model's space."""
    total: Floats = _table()["directions"][kinds].sum(axis=0, dtype=np.float32)
    total /= np.sqrt(total @ total)
    return total


@cache
def _kinds_by_term() -> dict[int, int]:
    return {term: kind for kind, words in enumerate(_table()["names"]) for term in _terms_of(words.decode())}


def _terms_of(words: str) -> list[int]:
    return content_terms(analyse(words))


@cache
def _table() -> dict[str, NDArray[np.generic]]:
    with np.load(TABLE) as arrays:
        return dict(arrays)
