"""Which of the speakers a query names, by the name on their turns or by what the others call them."""

import re

import numpy as np
from numpy.typing import NDArray

from memvouch.search import view as flag
from memvouch.search.corpus import Corpus, Traits
from memvouch.search.postings import ONCE
from memvouch.search.vectors import Mask
from memvouch.text.terms import CLASS_BITS, SPEAKER, greeting_term, name_terms, unpack

Weights = NDArray[np.uint8]

_CAPITALISED = re.compile(r"\b[A-Z][a-z]+\b")
_PAIR = re.compile(r"\b(\w+) (?:and|or) (?=(\w+))")
_MOST_NAMES = 8


def with_nicknames(
    corpus: Corpus, text: str, terms: list[int], weights: Weights
) -> tuple[list[int], Weights]:
    """Add a row for each name by which one of two speakers greets the other, as if it were on that one's turns."""
    if not corpus.several_speak():
        return terms, weights
    for name in list(dict.fromkeys(_CAPITALISED.findall(text)))[:_MOST_NAMES]:
        term = next(iter(unpack(name_terms(name))), 0)
        if term - SPEAKER not in terms or (term in terms and np.count_nonzero(weights[terms.index(term)])):
            continue
        if not len(greetings := corpus.holding(greeting_term(name))):
            continue
        speakers = corpus.column("speaker")
        greeter, *more_greeters = set(speakers[greetings].tolist())
        others = (speakers > 0) & (speakers != greeter)
        if not more_greeters and others.any() and speakers[others].min() == speakers[others].max():
            kept = [row for row, other in enumerate(terms) if other != term]
            terms = [*(terms[row] for row in kept), term]
            weights = np.vstack([weights[kept], others * np.uint8(ONCE)])
    return terms, weights


def named(text: str, terms: list[int], weights: Weights, traits: Traits) -> tuple[set[int], Mask | None]:
    """Give the terms of the speakers, and the slots of the first, or of both in "Ana and Ben".

    It also gives each turn its speaker's name as a word, as if it were written "Name: text".
    """
    slots: dict[int, Mask] = {}
    for row, term in enumerate(terms):
        if term & CLASS_BITS == SPEAKER and np.count_nonzero(said := weights[row]):
            if term - SPEAKER not in terms:
                slots[term] = said.astype(np.bool_)
                continue
            mentions = weights[terms.index(term - SPEAKER)]
            slots[term] = np.where(traits.flags & flag.HAS_SPEAKER, said, mentions).astype(np.bool_)
            np.maximum(mentions, said, out=mentions)
            said.fill(0)
    if len(slots) < 2:
        return set(slots), next(iter(slots.values()), None)
    first = next(
        (term for term in unpack(b"".join(map(name_terms, text.split()))) if term in slots), next(iter(slots))
    )
    pairs = (set(unpack(name_terms(" ".join(pair)))).intersection(slots) for pair in _PAIR.findall(text))
    together = next((pair for pair in pairs if first in pair), {first})
    return set(slots), np.logical_or.reduce([slots[term] for term in together])
