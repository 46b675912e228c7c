"""Texts in other languages, embedded in the space of the English model so that each finds the other."""

import logging
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from memvouch.inference.models import MULTILINGUAL_MODEL, OnnxModel, Pass
from memvouch.inference.runtime import product
from memvouch.model.errors import ModelUnavailable
from memvouch.text.patterns import regex
from memvouch.text.stemming import likeliest_language
from memvouch.text.terms import is_function_word, plain, reads_as_english

log = logging.getLogger("memvouch")

_MAX_TOKENS = 128
BRIDGE = Path(__file__).with_name("bridge.npy")
"""A linear map from the multilingual model's vectors to the English one's; `training/meaning` fits it."""
_LOOKED_AT = 1000
_PROSE_WORD = regex(r"""(?<![^\s("'¿¡«“„])[A-Za-zÀ-ɏḀ-ỿ][a-zß-ɏḀ-ỿ]+(?=[,.;:!?)"»”]*(?:\s|$)|['’])""")
"""Not a path, an identifier or an acronym, which belong to no language."""
_OTHER_SCRIPT = regex(r"[^\W\d_A-Za-zÀ-ɏḀ-ỿªºµ]")
_SURE = 0.5
_SURE_WITH_A_SIGN = 0.1


class Multilingual:
    """The model is fetched when the first such text appears. Beside a folder, it is looked for as a folder."""

    def __init__(self, english: OnnxModel) -> None:
        folder = english.folder and english.folder.absolute().with_name(MULTILINGUAL_MODEL.partition("/")[2])
        self.model = OnnxModel(folder or MULTILINGUAL_MODEL, _MAX_TOKENS)
        self._has_token = lru_cache(maxsize=1 << 15)(lambda word: len(english.tokens(word)) <= 3)
        self._warned = False

    def is_needed_for(self, text: str) -> bool:
        """Say whether a text is in another language. The English model's vocabulary settles most at once."""
        text = text[:_LOOKED_AT]
        words = _PROSE_WORD.findall(text)
        known = [self._is_english(plain(word).lower()) for word in words]
        english = sum(known)
        grammar = sum(is_function_word(word.lower(), english=True) for word in words)
        if not text.isascii() and len(_OTHER_SCRIPT.findall(text)) >= max(english + 4 * grammar, 1):
            return True
        unknown = [word for word, is_known in zip(words, known, strict=True) if not is_known]
        if not unknown or (grammar and all(map(str.istitle, unknown)) and reads_as_english(text)):
            return False
        has_a_sign = not reads_as_english(text) or not all(map(str.isascii, words))
        if 2 * len(unknown) < english if has_a_sign else len(unknown) < max(english, 2):
            return False
        language, probability = likeliest_language(" ".join(words))
        return language != "en" and probability >= (_SURE_WITH_A_SIGN if has_a_sign else _SURE)

    def is_available(self) -> bool:
        try:
            self.model.tokens("")
        except ModelUnavailable as error:
            if not self._warned:
                log.warning("%s Until then, text in other languages is found by keywords alone.", error)
            self._warned = True
            return False
        return True

    def pass_over(self, text: str) -> Pass:
        """Run the model, and take each token's vector into the English model's space."""
        made = self.model.pass_over(text)
        return Pass(made.ids, product(made.output, _bridge()), [])

    def unbridged(self, text: str) -> NDArray[np.float32]:
        """Give a text's unit vector in this model's own space."""
        pooled: NDArray[np.float32] = np.atleast_2d(self.model.run(text)).mean(axis=0)
        return pooled / np.float32(np.linalg.norm(pooled))

    def _is_english(self, word: str) -> bool:
        if is_function_word(word):
            return is_function_word(word, english=True)
        return self._has_token(word)


@cache
def _bridge() -> NDArray[np.float32]:
    return np.asarray(np.load(BRIDGE), np.float32)
