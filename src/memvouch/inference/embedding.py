"""The built-in embedder."""

import hashlib
import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from memvouch.inference.models import OnnxModel, each
from memvouch.text.terms import reads_as_english

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_MAX_TOKENS = 256
_ENGLISH_ONLY = "all-MiniLM-L6-v2"
_ITS_DIMENSIONS = 384
_MULTILINGUAL = "paraphrase-multilingual-MiniLM-L12-v2"
_LETTER = re.compile(r"[^\W\d_]")
_LATIN_LETTER = re.compile("[A-Za-zÀ-ɏḀ-ỿ]")


class OnnxEmbedder:
    """Unit vectors from a mean-pooled sentence model: a name on the Hugging Face Hub, or a folder.

    The model is loaded, and fetched if need be, at the first call, which may raise `ModelUnavailable`.
    """

    def __init__(self, model: str | Path = DEFAULT_MODEL) -> None:
        self._model = OnnxModel(model, _MAX_TOKENS)

    @property
    def name(self) -> str:
        return self._model.name

    def __call__(self, texts: list[str], /) -> NDArray[np.float32]:
        if not texts:
            return np.empty((0, 0), np.float32)
        vectors = np.stack(each(self._vector, texts))
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors

    def _vector(self, text: str) -> NDArray[np.float32]:
        if not text.isascii() and self.name.endswith(_ENGLISH_ONLY) and not _mostly_latin(text):
            # This model finds any two texts in another script alike. A vector of noise is like nothing
            # but itself, which leaves such a text to keyword search.
            noise = hashlib.shake_128(text.encode(errors="replace")).digest(_ITS_DIMENSIONS)
            return np.frombuffer(noise, np.int8).astype(np.float32)
        pooled: NDArray[np.float32] = np.atleast_2d(self._model.run(text)).mean(axis=0)
        return pooled


def chance_similarity(model: str, query: str) -> float:
    """How much more like this query a model finds an unrelated text than the default model does in English."""
    if model.endswith(_ENGLISH_ONLY):
        return 0 if reads_as_english(query) else 0.4
    return 0.04 if model.endswith(_MULTILINGUAL) else 0


def _mostly_latin(text: str) -> bool:
    return 2 * len(_LATIN_LETTER.findall(text)) > len(_LETTER.findall(text))
