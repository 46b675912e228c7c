"""Running the trained network, and the meaning of each column of its output."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memvouch.inference.embedding import INNER_LAYERS
from memvouch.inference.models import OnnxModel, Pass
from memvouch.inference.runtime import session_of
from memvouch.model.assertions import Change, Holds
from memvouch.model.attributes import CATALOGUE
from memvouch.model.errors import ModelUnavailable
from memvouch.rules.statements import MATTER_WIDTH, ROLE_WIDTH
from memvouch.understanding.assertions.words import Word, hashes_of

WEIGHTS = Path(__file__).with_name("network.onnx")

Scores = NDArray[np.float32]

ATTRIBUTES = tuple(CATALOGUE)
HOLDS = tuple(Holds)
CHANGES = tuple(Change)
MARKS = ("value", "topic", "person")
"""A word's tag is 0 outside any mark, then two for each of these: its first word, and a later one."""
ACTS = ("ask", "forget", "past", "other", "that", "all", "tell")

_WIDTHS = (1 + 2 * len(MARKS), len(ATTRIBUTES), len(HOLDS), len(CHANGES), 2)
_SENTENCE_WIDTHS = (len(ACTS), len(ATTRIBUTES), len(ATTRIBUTES))


def _columns(widths: Sequence[int]) -> list[slice]:
    return [slice(end - width, end) for width, end in zip(widths, accumulate(widths), strict=True)]


TAG, ATTRIBUTE, HOLD, CHANGE, DENIED_AND_OTHER = _columns(_WIDTHS)
"""Columns of the scores of a word. A value's are the mean of its words'."""
ACT, ABOUT, STATES = _columns(_SENTENCE_WIDTHS)
"""Columns of the scores of a sentence: what it does, which attributes it asks about, and which it states."""
MATTER_SHARE, WEIGHT_SHARE, MATTER, ROLES = _columns((1, 1, MATTER_WIDTH, 2 * ROLE_WIDTH))
"""Columns of what a word gives to the statement of its sentence. The shares weigh the words, by a softmax."""
WORD_COLUMNS, SENTENCE_COLUMNS = sum(_WIDTHS), sum(_SENTENCE_WIDTHS)


class Encoder:
    """The embedding model's view of each word, at three depths."""

    def __init__(self, model: OnnxModel) -> None:
        self._model = model
        self._tokens = lru_cache(maxsize=1 << 15)(model.tokens)

    def pieces(self, word: str) -> list[int]:
        return self._tokens(word)[1:-1]

    def states(self, words: list[Word], made: Pass | None = None) -> Scores:
        """Return a row for each word: from the pass already `made` if that holds these words, or a new one."""
        pieces = [self.pieces(word.text) for word in words]
        ids = [token for word in pieces for token in word]
        first = _place_of(ids, made.ids) if made else None
        if made is None or first is None:
            opening, closing = self._tokens("")
            made, first = self._model.pass_over_tokens([opening, *ids, closing]), 1
        if len(made.layers) != len(INNER_LAYERS) or made.output.ndim != 2:
            raise ModelUnavailable(f"{self._model.name} is not the export of MiniLM that the reader needs.")
        sizes = np.array([len(word) for word in pieces])
        # An invisible character has no token, and takes the row of the one after it.
        tokens = np.hstack([layer[first : first + len(ids) + 1] for layer in (*made.layers, made.output)])
        starts = np.cumsum(sizes) - sizes
        states: Scores = tokens[starts]
        for at in np.flatnonzero(sizes > 1):
            states[at] = tokens[starts[at] : starts[at] + sizes[at]].mean(axis=0)
        return states


def _place_of(ids: list[int], among: list[int]) -> int | None:
    places = range(1, len(among) - len(ids))
    return next(
        (at for at in places if among[at : at + 1] == ids[:1] and among[at : at + len(ids)] == ids), None
    )


class Network:
    """The trained network, loaded when first run."""

    def __init__(self, weights: Path) -> None:
        self._weights = weights

    @cached_property
    def _session(self) -> Any:
        return session_of(self._weights)

    def scores(self, states: Scores, words: list[Word], sentences: list[range], voice: str) -> list[Scores]:
        """Return each word's own scores, and its `peak`, `mean` and `stated` parts in those of its sentence.

        Each sentence is run alone, or the tense of one spreads to the next. MiniLM's states hold their context.
        """
        outputs = []
        for rows in (slice(one.start, one.stop) for one in sentences):
            feed = {
                "states": states[None, rows],
                "hashes": np.array([hashes_of(words[rows], voice)], np.int64),
            }
            outputs.append(self._session.run(None, feed))
        return [np.concatenate(parts, axis=1)[0] for parts in zip(*outputs, strict=True)]
