"""Adding up what the words of a query are worth in each slot, and round it.

Eight words fit in one byte a slot, and a table gives the sum for each byte. In a large scope that takes less than
half the time of a row of numbers for each word.
"""

from functools import reduce
from operator import add

import numpy as np
from numpy.typing import NDArray

from memvouch.search.vectors import Floats, Mask

_BITS = np.array([[1 << bit] for bit in range(8)], np.uint8)
_HAS_BIT = (np.arange(256) & _BITS > 0).astype(np.float32)


def summed(worth: Floats, holds: Mask, follows: Mask | None) -> tuple[Floats, Floats]:
    """Give the worth of the words that each slot has, and of those that it has within two turns.

    Args:
        holds: For each word, the slots that have it.
        follows: The slots that come next after the one before them in a session, if any does.
    """
    own, near = [], []
    for first in range(0, max(len(worth), 1), 8):
        some, rows = worth[first : first + 8], holds[first : first + 8].view(np.uint8)
        bits = np.bitwise_or.reduce(rows * _BITS[: len(some)])
        sums = some.dot(_HAS_BIT[: len(some)])
        own.append(sums.take(bits, mode="wrap"))
        near.append(own[-1] if follows is None else sums.take(_within_two_turns(bits, follows), mode="wrap"))
    return reduce(add, own), reduce(add, near)


def _within_two_turns(bits: NDArray[np.uint8], follows: Mask) -> NDArray[np.uint8]:
    earlier, later, joined = bits[:-1], bits[1:], follows[1:].view(np.uint8)
    for _ in range(2):
        forward, back = earlier * joined, later * joined
        later |= forward
        earlier |= back
    return bits
