"""Which memories bear on a query at all, so that an unrelated question gets nothing.

The more memories there are, the more of them share a word or some meaning with any question by chance. So
a small store asks for one shared word, and a larger one first asks whether the question is on its topics.
"""

import math

import numpy as np

from memvouch.model.search import Query
from memvouch.search.signals import Signals, rarity_of
from memvouch.search.vectors import Floats, Mask

_SMALL = 12
_LARGE = 400
_LEAST_FLOOR = 0.2
_ON_TOPIC_MARGIN = 0.14
"""How far past the floor the best memory of a large store must be."""
_WORDS_WORTH = 0.4
"""Having all of the query's words counts as this much similarity."""
_MOST_WORDS = 0.6
_LONG_QUERY_WORDS = 4
_SHARE_OF_BEST_WORDS = 0.15
_BEHIND_BEST = 8.0


def relevant(signals: Signals, score: Floats, query: Query) -> Mask:
    size, words, meaning = len(score), signals.words, signals.meaning
    floor = _floor(signals, size) if query.floor is None else query.floor
    if size <= _SMALL:
        found = words.shared > 0
        if meaning is not None:
            found |= meaning >= floor
        if signals.traits.starts is not None:
            found[1:] |= found[:-1] & signals.traits.answers
        return found
    most_shared = float(np.maximum.reduce(words.shared))
    if not _on_topic(signals, most_shared, floor):
        return np.zeros(size, np.bool_)
    found = signals.nearby > _SHARE_OF_BEST_WORDS * most_shared
    if meaning is not None:
        found |= meaning >= floor
    if words.by_speaker is not None:
        found |= words.by_speaker
    found &= score >= np.maximum.reduce(score) - _BEHIND_BEST
    return found


def _on_topic(signals: Signals, most_shared: float, floor: float) -> bool:
    words, size = signals.words, len(signals.nearby)
    if words.by_speaker is not None or words.names_code or words.all_known:
        return True
    # From 0 for a small store to 1 for a large one.
    strictness = min(math.sqrt(math.log(size / _SMALL) / math.log(_LARGE / _SMALL)), 1)
    enough = min(words.total, _LONG_QUERY_WORDS * rarity_of(0, size))
    if most_shared > strictness * _MOST_WORDS * enough:
        return True
    if signals.meaning is None:
        return False
    best = np.maximum.reduce(signals.meaning + words.shared * (_WORDS_WORTH / enough))
    return bool(best >= floor + strictness * min(_ON_TOPIC_MARGIN, (1 - floor) / 2))


def _floor(signals: Signals, size: int) -> float:
    """The least similarity that means something: more than the best of as many random vectors would reach."""
    dimensions = signals.probe.dimensions if signals.probe else 0
    deviations = max(math.sqrt(2 * math.log(size)) + 2.6, 3.7)
    return min(max(deviations / math.sqrt(dimensions or 1), _LEAST_FLOOR), 0.9)
