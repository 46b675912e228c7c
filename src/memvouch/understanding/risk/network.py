"""Two small networks that answer the same questions as the linear scores, from what a sentence means.

Each is three transformer layers on top of a model that the store already has: MiniLM for English, and the
multilingual model for every other language.
"""

import logging
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from memvouch.inference.embedding import INNER_LAYERS
from memvouch.inference.models import OnnxModel
from memvouch.inference.multilingual import Multilingual
from memvouch.inference.runtime import Floats, session_of
from memvouch.model.errors import ModelUnavailable
from memvouch.understanding.risk.weights import Questions

log = logging.getLogger("memvouch")

ENGLISH = Path(__file__).with_name("english.onnx")
OTHER_LANGUAGES = Path(__file__).with_name("other_languages.onnx")


class States(NamedTuple):
    """What a network is given."""

    tokens: Floats
    sentence: Floats


def english_states(minilm: OnnxModel, text: str) -> States:
    """Take the tokens from the middle layer, which still has the grammar that the last one averages away."""
    made = minilm.pass_over(text)
    if len(made.layers) != len(INNER_LAYERS) or made.output.ndim != 2:
        raise ModelUnavailable(f"{minilm.name} is not the export of MiniLM that the gate needs.")
    return States(made.layers[-1], made.output.mean(axis=0))


def other_states(model: OnnxModel, text: str) -> States:
    tokens = model.run(text)
    return States(tokens, tokens.mean(axis=0))


class Networks:
    """Asks the network for a sentence's language. Without `multilingual`, only English gets an answer."""

    def __init__(self, minilm: OnnxModel, multilingual: Multilingual | None) -> None:
        self._minilm, self._multilingual = minilm, multilingual
        self._languages = multilingual or Multilingual(minilm)
        self._warned = False

    def is_foreign(self, text: str) -> bool:
        try:
            return self._languages.is_needed_for(text)
        except ModelUnavailable as error:
            self._warn(error)
            return False

    def scores(self, text: str, is_foreign: bool) -> Questions[float] | None:
        """Return the log-odds for each question, or None if the model for this text is missing."""
        try:
            if not is_foreign:
                return _answer(ENGLISH, english_states(self._minilm, text))
            if self._multilingual:
                return _answer(OTHER_LANGUAGES, other_states(self._multilingual.model, text))
        except ModelUnavailable as error:
            self._warn(error)
        return None

    def _warn(self, error: ModelUnavailable) -> None:
        if not self._warned:
            log.warning("%s The write gate reads without it, and is wrong more often.", error)
        self._warned = True


def _answer(network: Path, states: States) -> Questions[float]:
    [scores] = _session(network).run(None, {name: one[None] for name, one in states._asdict().items()})
    return Questions(*scores[0].tolist())


@cache
def _session(network: Path) -> Any:
    return session_of(network)
