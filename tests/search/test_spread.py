import numpy as np
import pytest

from memvouch.search.spread import summed


@pytest.mark.parametrize("words", [0, 1, 8, 9, 26])
def test_the_sums_are_those_of_each_word_counted_by_itself(words):
    chance = np.random.default_rng(words)
    holds, follows = chance.random((words, 60)) < 0.15, chance.random(60) < 0.7
    worth = (chance.integers(1, 800, words) / 64).astype(np.float32)
    session = np.cumsum(~follows)
    reach = [(abs(np.arange(60) - slot) <= 2) & (session == session[slot]) for slot in range(60)]

    own, near = summed(worth, holds, follows)

    assert own.tolist() == worth.dot(holds).tolist()
    assert near.tolist() == [worth[holds[:, slots].any(axis=1)].sum() for slots in reach]
    assert summed(worth, holds, None)[1].tolist() == own.tolist()
