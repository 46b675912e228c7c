"""The built-in embedder."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from memvouch.language.models import OnnxModel

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_MAX_TOKENS = 256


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
        vectors = np.stack([np.atleast_2d(self._model.run(text)).mean(axis=0) for text in texts])
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors
