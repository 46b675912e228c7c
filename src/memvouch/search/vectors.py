"""Vectors as the index holds them: one byte a dimension.

That is a quarter of the memory and of the time of a scan, and moves a similarity by about 0.001. Integer
products are also exact, so a row's similarity never depends on where it lies or what lies beside it.
"""

import math
from collections.abc import Sequence
from typing import Any

import numkong
import numpy as np
from numpy.typing import DTypeLike, NDArray

from memvouch.inference.words import without_words

Floats = NDArray[np.float32]
Codes = NDArray[np.int8]
Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]

NO_ROWS: Rows = np.empty(0, np.intp)

_FLAT = 1e-6
_HUGE_PAGE = 2 << 20


def zeros(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Make an array that, if it is large, lies on huge pages. A scan of it then takes two thirds of the time."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if size < _HUGE_PAGE:
        return np.zeros(shape, dtype)
    # numpy asks for them from two pages' worth up, and gets them only for whole, aligned ones.
    space = np.zeros(size + 2 * _HUGE_PAGE, np.uint8)
    start = -space.ctypes.data % _HUGE_PAGE
    return space[start : start + size].view(dtype).reshape(shape)


def first_of(stored: bytes) -> bytes:
    """Give a text's own vector, without those of its later passages and its words.

    All have unit length, so the sum of their squares tells how many there are.
    """
    values = np.frombuffer(stored := without_words(stored), "<f4")
    count = max(round(float(values.dot(values))), 1)
    return stored if len(values) % count else stored[: len(stored) // count]


def quantise(vectors: Sequence[bytes]) -> tuple[Codes, Floats]:
    """Each vector's codes, and the scale that gives them unit length (0 if it has no direction)."""
    values = np.frombuffer(b"".join(vectors), "<f4").reshape(len(vectors), -1)
    if values.shape[1] > 2:
        # A trained model's components average zero already. Counts and hashes are all positive, which
        # would make every pair of texts look alike.
        values = values - np.add.reduce(values, axis=1, keepdims=True) / values.shape[1]
    peak = np.maximum.reduce(np.abs(values), axis=1, keepdims=True)
    rounded = np.rint(values * ((peak > _FLAT) * 127 / (peak + _FLAT)).astype(np.float32))
    length = np.sqrt(np.vecdot(rounded, rounded))
    return rounded.astype(np.int8), (length > 0) / (length + np.float32(_FLAT))


class Probe:
    """One vector to compare with many. It is `quantise` for a single row, in a third of the time."""

    __slots__ = ("codes", "dimensions", "scale")

    def __init__(self, vector: bytes) -> None:
        values = np.frombuffer(vector, "<f4")
        self.dimensions = int(np.count_nonzero(values))
        """How many it uses. The fewer, the more alike two vectors are by chance."""
        if len(values) > 2:
            values = values - float(np.add.reduce(values)) / len(values)
        peak = float(np.maximum.reduce(np.abs(values)))
        rounded = np.rint(values * (127 / peak if peak > _FLAT else 0))
        self.scale = 1 / math.sqrt(rounded.dot(rounded) or math.inf)
        self.codes: Codes = rounded.astype(np.int8)

    def products(self, codes: Codes) -> Floats:
        """Its dot product with each row."""
        return np.asarray(numkong.cdist(self.codes[None], codes, "dot", out_dtype="float32")).ravel()
