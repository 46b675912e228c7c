"""A MiniLM encoder in numpy, for a model that is published as plain weights."""

import math
from collections.abc import Callable
from itertools import count, takewhile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memvouch.inference.runtime import Floats, product

_HEADS = 12
_VOCABULARY = "embeddings.word_embeddings.weight"


class Bert:
    """BERT's forward pass. The vocabulary, which is four fifths of the file, stays on disk."""

    def __init__(self, weights: Path) -> None:
        from safetensors import safe_open

        opened: Callable[..., Any] = safe_open  # Its methods have no annotations.
        self._file = opened(weights, "np")
        names = set(self._file.keys()) - {_VOCABULARY}
        self._tensors: dict[str, Floats] = {name: self._file.get_tensor(name) for name in names}
        layers = (f"encoder.layer.{number}" for number in count())
        self._layers = list(takewhile(lambda layer: f"{layer}.output.dense.bias" in names, layers))

    def __call__(self, ids: NDArray[np.int64]) -> Floats:
        """Give a vector for each token of each text. The texts have the same number of tokens."""
        vocabulary = self._file.get_slice(_VOCABULARY)
        words = np.concatenate([vocabulary[id : id + 1] for id in ids.ravel().tolist()])
        states = words.reshape(*ids.shape, -1) + self._tensors["embeddings.token_type_embeddings.weight"][0]
        states += self._tensors["embeddings.position_embeddings.weight"][: ids.shape[1]]
        states = self._normed("embeddings", states)
        for layer in self._layers:
            attended = self._dense(f"{layer}.attention.output.dense", self._attention(layer, states))
            states = self._normed(f"{layer}.attention.output", states + attended)
            inner = _gelu(self._dense(f"{layer}.intermediate.dense", states))
            states = self._normed(f"{layer}.output", states + self._dense(f"{layer}.output.dense", inner))
        return states

    def _attention(self, layer: str, states: Floats) -> Floats:
        query, key, value = (
            self._dense(f"{layer}.attention.self.{part}", states)
            .reshape(*states.shape[:2], _HEADS, -1)
            .swapaxes(1, 2)
            for part in ("query", "key", "value")
        )
        scores = product(query, key.swapaxes(2, 3)) / math.sqrt(key.shape[-1])
        shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
        mixed: Floats = product(shares, value) / shares.sum(axis=-1, keepdims=True)
        return mixed.swapaxes(1, 2).reshape(states.shape)

    def _dense(self, name: str, states: Floats) -> Floats:
        # The weights are stored by output, and it is cheaper to turn the few states than to turn them.
        rows = product(self._tensors[f"{name}.weight"], states.reshape(-1, states.shape[-1]).T).T
        return (rows + self._tensors[f"{name}.bias"]).reshape(*states.shape[:2], -1)

    def _normed(self, name: str, states: Floats) -> Floats:
        centred = states - states.mean(axis=-1, keepdims=True)
        scaled: Floats = centred / np.sqrt(np.mean(centred * centred, axis=-1, keepdims=True) + 1e-12)
        return scaled * self._tensors[f"{name}.LayerNorm.weight"] + self._tensors[f"{name}.LayerNorm.bias"]


def _gelu(values: Floats) -> Floats:
    """The usual approximation, as numpy has no error function."""
    cubic = values + 0.044715 * values * values * values
    result: Floats = 0.5 * values * (1 + np.tanh(math.sqrt(2 / math.pi) * cubic))
    return result
