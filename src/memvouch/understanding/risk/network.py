"""A small network over MiniLM's view of each token, which answers the same questions as the linear scores."""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from memvouch.inference.embedding import INNER_LAYERS
from memvouch.inference.models import OnnxModel
from memvouch.model.errors import ModelUnavailable

NETWORK = Path(__file__).with_name("network.npz")

Matrix = NDArray[np.float32]


def states_of(minilm: OnnxModel, text: str) -> Matrix:
    """Return a row for each token: the model's middle layer beside its last."""
    made = minilm.pass_over(text)
    if len(made.layers) != len(INNER_LAYERS) or made.output.ndim != 2:
        raise ModelUnavailable(f"{minilm.name} is not the export of MiniLM that the gate needs.")
    return np.hstack([made.layers[-1], made.output])


def network_scores(states: Matrix) -> list[float]:
    """Return the log-odds for each question, in the order of `Questions`."""
    layers = _layers()

    def through(name: str, rows: Matrix) -> Matrix:
        return rows @ layers[f"{name}.weight"].T + layers[f"{name}.bias"]

    tokens = np.pad(np.maximum(through("token", states), 0), ((1, 1), (0, 0)))
    phrases = np.maximum(through("phrase", np.hstack([tokens[:-2], tokens[1:-1], tokens[2:]])), 0)
    scores: list[float] = through("answer", np.hstack([phrases.max(axis=0), phrases.mean(axis=0)])).tolist()
    return scores


@cache
def _layers() -> dict[str, Matrix]:
    with np.load(NETWORK) as stored:
        return {name: stored[name].astype(np.float32) for name in stored.files}
