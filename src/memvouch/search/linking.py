"""Memories that a result needs beside it: the other half of an exchange, and what is known of whom it names."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from memvouch.model.assertions import Assertion
from memvouch.search import view as flag
from memvouch.search.corpus import Corpus
from memvouch.search.signals import Signals
from memvouch.search.vectors import Floats, Mask, Rows
from memvouch.text.patterns import regex
from memvouch.text.terms import analyse, content_terms, is_function_word, seems_english

_LEADING = 3
"""How many of the best results are followed up."""
_FEW_TERMS = 3
_JUST_BEHIND = 0.01
_SECOND_HOP = 4
"""In log odds, what naming the same person or thing as a leading result is worth."""
_MOST_MENTIONS = 12
_HOPPED_TO = 3
_WORDS_OF_A_NAME = 4
_DESCRIPTION = regex(r"(?i)(?:\b(?:my|our|his|her|their|the)|['’]s?) (?=(\w+(?: \w+)?))")


def follow_names(
    corpus: Corpus, signals: Signals, text: str, leading: Rows, score: Floats, found: Mask
) -> None:
    """Add what is said of a person or thing that the question describes and a leading result names.

    "Where does my sister live?" finds "My sister is Ingrid", and through that "Ingrid moved to Tromsø".
    """
    words = signals.words
    for slot in leading[:_LEADING].tolist():
        names = [term for term in _names_in(corpus.said(slot)) if term not in words.terms]
        if not (names and 0 < np.count_nonzero(words.holds[:, slot]) < len(words.terms)):
            continue
        if not any(slot in corpus.holding(term) for term in _descriptions_in(text)):
            continue
        for mentions in map(corpus.holding, names):
            others = sorted(set(mentions[: _MOST_MENTIONS + 3].tolist()) - {leading.item(0), slot})
            if 0 < len(others) <= _MOST_MENTIONS:
                best = np.array(others)[np.argsort(-score[others], kind="stable")[:_HOPPED_TO]]
                best = best[score[best] > -np.inf]
                ceiling = np.maximum(score[best], score[slot] + _SECOND_HOP / 2)
                score[best] = np.minimum(score[best] + _SECOND_HOP, ceiling)
                score[best[:1]] = np.maximum(score[best[:1]], score[slot] - _JUST_BEHIND)
                found[best] = True


def complete_exchanges(signals: Signals, best: Rows, score: Floats, found: Mask) -> None:
    """Put its question behind an answer too short to stand alone, and its answer behind a leading question."""
    traits = signals.traits
    if traits.starts is None:
        return
    for rank, (slot, length) in enumerate(zip(best.tolist(), traits.length[best].tolist(), strict=True)):
        if slot and length <= _FEW_TERMS and traits.answers[slot - 1]:
            other = slot - 1
            if not traits.flags[other] & flag.SUBSTANTIAL:
                continue
        elif (
            rank < _LEADING
            and slot < len(traits.answers)
            and traits.answers[slot]
            and _only_asks(signals, slot)
        ):
            other = slot + 1
        else:
            continue
        if score[other] > -np.inf:
            found[other] = True
            score[other] = max(score[other], score[slot] - _JUST_BEHIND)


def _only_asks(signals: Signals, slot: int) -> bool:
    """A turn by the speaker whom the query names is wanted for what it tells."""
    return signals.words.by_speaker is None or not signals.words.by_speaker[slot]


def _descriptions_in(text: str) -> list[int]:
    """Give the terms by which a question may point to someone without a name, as in "my older sister"."""
    phrases = _DESCRIPTION.findall(text) if seems_english(text) else [text]
    return [term for phrase in phrases for term in content_terms(analyse(phrase))]


def _names_in(assertions: Sequence[Assertion]) -> dict[int, None]:
    """Give the term of the first word of each name that is a subject or a value."""
    return {
        term: None for one in assertions for words in (one.value, one.subject) for term in _first_name(words)
    }


@lru_cache(maxsize=1 << 10)
def _first_name(words: str) -> list[int]:
    name = next(filter(_is_a_name, words.split()), None) if len(words.split()) <= _WORDS_OF_A_NAME else None
    return content_terms(analyse(name))[:1] if name else []


def _is_a_name(word: str) -> bool:
    return word[0].isupper() and not is_function_word(word.lower())
