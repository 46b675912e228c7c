"""The built-in embedder."""

import hashlib
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from memvouch.inference.models import OnnxModel, Pass, each
from memvouch.text.terms import reads_as_english

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
INNER_LAYERS = ("/embeddings/LayerNorm/Add_1_output_0", "/encoder/layer.2/output/LayerNorm/Add_1_output_0")
"""What the reader of assertions takes from the default model, beside its output."""
_MAX_TOKENS = 256
_ENGLISH_ONLY = "all-MiniLM-L6-v2"
_ITS_DIMENSIONS = 384
_MULTILINGUAL = "paraphrase-multilingual-MiniLM-L12-v2"
_LETTER = re.compile(r"[^\W\d_]")
_LATIN_LETTER = re.compile("[A-Za-zÀ-ɏḀ-ỿ]")

Share = Callable[[str, Pass], None]
"""Is shown each pass of the model, so that it need not make one of its own."""


class OnnxEmbedder:
    """Unit vectors from a mean-pooled sentence model: a name on the Hugging Face Hub, or a folder.

    The model is loaded, and fetched if need be, at the first call, which may raise `ModelUnavailable`.
    """

    def __init__(self, model: str | Path = DEFAULT_MODEL) -> None:
        is_minilm = Path(model).absolute().name.endswith(_ENGLISH_ONLY)
        self._model = OnnxModel(model, _MAX_TOKENS, INNER_LAYERS if is_minilm else ())
        self.minilm = self._model if is_minilm else None
        """The model, if it is the one that the reader of assertions was trained on."""

    @property
    def name(self) -> str:
        return self._model.name

    def __call__(self, texts: list[str], /, share: Share | None = None) -> NDArray[np.float32]:
        if not texts:
            return np.empty((0, 0), np.float32)
        vectors = np.stack(each(partial(self._vector, share), texts))
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors

    def _vector(self, share: Share | None, text: str) -> NDArray[np.float32]:
        if not text.isascii() and self.name.endswith(_ENGLISH_ONLY) and not _mostly_latin(text):
            # This model finds any two texts in another script alike. A vector of noise is like nothing
            # but itself, which leaves such a text to keyword search.
            noise = hashlib.shake_128(text.encode(errors="replace")).digest(_ITS_DIMENSIONS)
            return np.frombuffer(noise, np.int8).astype(np.float32)
        made = self._model.pass_over(text)
        if share:
            share(text, made)
        pooled: NDArray[np.float32] = np.atleast_2d(made.output).mean(axis=0)
        return pooled


def chance_similarity(model: str, query: str) -> float:
    """How much more like this query a model finds an unrelated text than the default model does in English."""
    if model.endswith(_ENGLISH_ONLY):
        return 0 if reads_as_english(query) else 0.4
    return 0.04 if model.endswith(_MULTILINGUAL) else 0


def _mostly_latin(text: str) -> bool:
    return 2 * len(_LATIN_LETTER.findall(text)) > len(_LETTER.findall(text))
