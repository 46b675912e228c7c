"""Which memories bear on a query at all, so that an unrelated question gets nothing.

A request for advice or action, or a question about the person or the project, gets the memories that are most
like it. Any other must first be on the topics of the collection, and then each memory must have some sign of its
own. The more memories there are, the more of them share a word or some meaning with any question by chance,
so the more the first step asks.
"""

import math
import re

import numpy as np

from memvouch.inference.models import MULTILINGUAL_MODEL
from memvouch.model.search import Query
from memvouch.search import overview
from memvouch.search import view as flag
from memvouch.search.corpus import Corpus
from memvouch.search.signals import Signals, Words, rarity_of
from memvouch.search.vectors import Floats, Mask
from memvouch.text.filler import is_a_courtesy
from memvouch.text.terms import (
    CLASS_BITS,
    IDENTIFIER,
    everyday_terms,
    terms_per_word,
)

_SMALL = 12
_LARGE = 400
_RARE_CODE = 3
_LEAST_FLOOR = 0.2
_ON_TOPIC_MARGIN = 0.18
"""How far past the floor the best memory of a large collection must be."""
_WORDS_WORTH = 0.3
"""Having all of the query's words counts as this much similarity."""
_MOST_WORDS = 0.6
_LONG_QUERY_WORDS = 4
_SHARE_OF_BEST_WORDS = 0.15
_NEAR_BEST_MEANING = 0.15
_BEHIND_BEST = 8.0
_PARTICULAR = 0.5
_GENERAL = 0.25
_PRICE_OF_DOUBT = 0.22
"""How much more similarity is asked each time that a question is e times less likely to be particular."""
_OF_SOMETHING_ELSE = 0.08
"""What is taken off the similarity to a general question whose subject no memory has a word of."""
_MULTILINGUAL_CHANCE = 0.04
"""As the only embedder, that model finds unrelated texts this much more alike."""
_FAINTEST = 0.12
"""The least similarity to a particular question that makes a memory worth its place."""
_FAINTEST_NOTE = 0.07
_NEAR_BEST_FOR_A_REQUEST = 0.3
_THE_PERSON = re.compile(r"\b(?:he|she|they|him|his|her|their|them)\b", re.I)
_SHORT_REPLY = 3


def relevant(corpus: Corpus, signals: Signals, score: Floats, query: Query) -> Mask:
    if (asked := overview.asked_for(corpus, signals, query)) is not None and asked.any():
        return _without_filler(signals, asked)
    if is_a_courtesy(signals.words.terms) or (len(query.text.strip()) == 1 and signals.words.known):
        # A greeting, or a word of one character, is like too many things for its vector to say anything.
        spelled: Mask = signals.words.shared > 0
        if len(query.text.strip()) > 1:
            spelled[signals.traits.filler] = False
        return spelled
    particular = 1 - signals.purpose.general if signals.purpose and query.floor is None else None
    least, floor = _floors(signals, query, len(score))
    is_general = particular is not None and particular < _GENERAL
    if _on_topic(signals, query.text, floor, is_general=is_general):
        found = _with_a_sign(signals, score, least, floor)
    else:
        found = np.zeros(len(score), np.bool_)
    # Where several people speak, nobody knows whose request it is.
    if signals.meaning is not None and particular is not None and not corpus.several_speak():
        best, doubt = _most(signals.meaning), max(math.log(_PARTICULAR / max(particular, 1e-6)), 0)
        if best >= _FAINTEST + _PRICE_OF_DOUBT * doubt:
            found |= signals.meaning >= np.maximum(corpus.once(_faintest), best - _NEAR_BEST_FOR_A_REQUEST)
    return _without_filler(signals, found)


def _faintest(corpus: Corpus) -> Floats:
    """Give the similarity at which each slot is worth a guess. A note was written to be kept, so it needs less."""
    traits = corpus.traits()
    least = np.where(traits.has(flag.TURN), _FAINTEST, _FAINTEST_NOTE).astype(np.float32)
    # The assistant's short remarks, such as "What a job!", are faintly like anything.
    least[traits.has(flag.REPLY) & (traits.length <= _SHORT_REPLY)] = np.inf
    return least


def _without_filler(signals: Signals, found: Mask) -> Mask:
    """Keep small talk only where it has most of the query's words."""
    if len(filler := signals.traits.filler):
        words = signals.words
        found[filler] &= 2 * np.add.reduce(words.holds.take(filler, axis=1)) > len(words.terms) + len(
            words.speakers
        )
    return found


def _with_a_sign(signals: Signals, score: Floats, least: float, floor: float) -> Mask:
    size, words, meaning = len(score), signals.words, signals.meaning
    if size <= _SMALL:
        found = words.shared > 0
    else:
        found = signals.nearby > _SHARE_OF_BEST_WORDS * _most(words.shared)
        if words.by_speaker is not None:
            found |= words.by_speaker
    if meaning is not None:
        # When even the best is a faint likeness, it is little likelier to be the answer than those near it.
        found |= meaning >= min(max(_most(meaning) - _NEAR_BEST_MEANING, least), floor)
    if size > _SMALL:
        found &= score >= _most(np.where(found, score, -np.inf)) - _BEHIND_BEST
    elif signals.traits.starts is not None:
        found[1:] |= found[:-1] & signals.traits.answers
    return found


def _on_topic(signals: Signals, text: str, floor: float, *, is_general: bool) -> bool:
    """For a question of general knowledge, every collection counts as large, and a pronoun as nothing."""
    words, size = signals.words, len(signals.nearby)
    if words.by_speaker is not None:
        return True
    specific = words.known.keys() - everyday_terms()
    unknown = len(words.terms.difference(words.known, everyday_terms()))
    if words.known and not unknown and not (is_general and words.holds.sum(axis=0).max() < len(specific)):
        return True
    per_word = terms_per_word(text)
    is_small = size <= _SMALL and not is_general
    if is_small and (specific or (words.known and unknown == 1)) and _shares_a_word(words, per_word):
        return True
    if any(term & CLASS_BITS == IDENTIFIER and words.known[term] <= _RARE_CODE for term in specific):
        return True
    # A short question leaves no room to say who "she" is, so she is the one whose memories these are.
    if not is_general and unknown <= 2 and _THE_PERSON.search(text):
        return True
    # From 0 for a small collection to 1 for a large one.
    largeness = 1 if is_general else min(math.log(max(size / _SMALL, 1)) / math.log(_LARGE / _SMALL), 1)
    rarest = rarity_of(0, size)
    enough = min(words.matchable + unknown * rarest, _LONG_QUERY_WORDS * per_word * rarest)
    if specific and largeness and _most(words.shared) > math.sqrt(largeness) * _MOST_WORDS * enough:
        return True
    if signals.meaning is None:
        return False
    likeness = signals.meaning
    if is_general and unknown > 1:
        likeness = likeness - _OF_SOMETHING_ELSE
    elif specific:
        likeness = likeness + words.shared * (_WORDS_WORTH / enough)
    return _most(likeness) >= floor + largeness * min(_ON_TOPIC_MARGIN, (1 - floor) / 2)


def _shares_a_word(words: Words, per_word: int) -> bool:
    """In a script without spaces a term is only a few letters, so one memory must have a word's worth."""
    if per_word == 1:
        return True
    return bool(words.holds.sum(axis=0).max() >= min(len(words.terms) / _LONG_QUERY_WORDS, per_word))


def _floors(signals: Signals, query: Query, size: int) -> tuple[float, float]:
    """The similarities that one unrelated memory, and the best of this many, seldom reach."""
    if query.floor is not None:
        return query.floor, query.floor
    if signals.probe is None:
        return 1, 1
    deviation = 1 / math.sqrt(signals.probe.dimensions or 1)  # Of the similarity of two random vectors.
    least = max(3.7 * deviation, _LEAST_FLOOR)
    floor = max((math.sqrt(2 * math.log(size)) + 2.6) * deviation, least)
    chance = _MULTILINGUAL_CHANCE * query.embedder.endswith(MULTILINGUAL_MODEL.partition("/")[2])
    return min(least + chance, 0.9), min(floor + chance, 0.9)


def _most(values: Floats) -> float:
    return values.item(values.argmax())  # On a short array, a third of the time of `max`.
