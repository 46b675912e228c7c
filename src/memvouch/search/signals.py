"""The signs that a memory answers a query, and what each is worth."""

import math
import re
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from memvouch.language.terms import CLASS_BITS, IDENTIFIER, SPEAKER, WORD, analyse, content_terms
from memvouch.model.search import Query
from memvouch.search import view as flag
from memvouch.search.corpus import Corpus, Traits
from memvouch.search.dates import DAY, period_in
from memvouch.search.vectors import Floats, Mask, Probe

WEIGHTS = {
    "keywords": 1.6,
    "meaning": 4.6,
    "nearby_keywords": 3.6,
    "question_before": 0.9,
    "best_of_session": 1.4,
    "speaker": 2.5,
    "date": 5.0,
    "tells_when": 2.1,
    "substance": 0.4,
    "telling": 0.5,
}
"""In log odds; `benchmarks/fit_ranking.py` estimates them."""

_MOST_TERMS = 24
_RARE_CODE = 3
_MEANING_IN_MATCH = 3
_DAYS_TO_FADE = 7
_ASKS_WHEN = re.compile(r"\b(?:when|how long|(?:what|which) (?:year|month|day|date))\b", re.I)


class Words(NamedTuple):
    """How the query's words are spread over the slots."""

    holds: Mask
    """For each word that is kept, the slots that have it."""
    rarity: Floats
    shared: Floats
    """The summed rarity of the words that each slot has."""
    bm25: Floats
    matchable: float
    """The summed rarity of the words that any slot has."""
    total: float
    """The summed rarity of all the query's words, known or not."""
    all_known: bool
    names_code: bool
    """It has a number or identifier that only a few slots have."""
    by_speaker: Mask | None
    """Said by the first speaker whom it names; or a note with no speaker that names them."""


class Signals:
    """One value a slot for each name in `WEIGHTS` that has something to say about this query."""

    def __init__(self, corpus: Corpus, query: Query) -> None:
        self.traits = traits = corpus.traits()
        self.words = words = _words(corpus, traits, query.text)
        self.probe = Probe(query.vector) if query.vector and query.text.strip() else None
        self.meaning = _meaning(corpus, self.probe) if self.probe else None
        self.values: dict[str, NDArray[Any]] = {}
        # Dividing by the root of what could be matched keeps short and long queries on one scale.
        scale = 1 / (3 * math.sqrt(max(words.matchable, 1)))
        match = self.values["keywords"] = words.bm25 * scale
        if self.meaning is not None:
            self.values["meaning"] = self.meaning
            usual = float(np.add.reduce(self.meaning)) / corpus.size
            match = np.maximum(match + _MEANING_IN_MATCH * (self.meaning - usual), 0)
        self.nearby = words.shared
        if traits.starts is None:
            self.values["best_of_session"] = match
        else:
            self.nearby = words.rarity.dot(_within_two_turns(words.holds, traits.follows))
            self.values["best_of_session"] = np.maximum.reduceat(match, traits.starts).repeat(traits.session)
            self.values["question_before"] = before = np.zeros(corpus.size, np.float32)
            np.multiply(match[:-1], traits.answers, out=before[1:])
        self.values["nearby_keywords"] = self.nearby * scale
        if words.by_speaker is not None:
            self.values["speaker"] = words.by_speaker
        if (date := _closeness_to_date(corpus, query)) is not None:
            self.values["date"] = date
        if _ASKS_WHEN.search(query.text):
            self.values["tells_when"] = traits.has(flag.TELLS_TIME)

    def score(self) -> Floats:
        if self.traits.prior is None:
            self.traits.prior = (
                WEIGHTS["substance"] * self.traits.substance() + WEIGHTS["telling"] * self.traits.telling()
            )
        score = self.traits.prior.copy()
        for name, values in self.values.items():
            score += np.float32(WEIGHTS[name]) * values
        return score


def rarity_of(frequency: int, size: int) -> float:
    """BM25's inverse document frequency, in 64ths: sums are then exact, so equal memories always tie."""
    return math.ceil(64 * math.log((size + 1) / (frequency + 0.5))) / 64


def _words(corpus: Corpus, traits: Traits, text: str) -> Words:
    terms = content_terms(analyse(text))
    sought = terms + [term | SPEAKER for term in terms if term & CLASS_BITS == WORD]
    left_out = 0
    if len(terms) > _MOST_TERMS:
        sought, left_out = _rarest(corpus, sought)
    indexed, weights = corpus.weights(sought)
    row_of = {term: row for row, term in enumerate(indexed)}
    by_speaker = None
    for term, row in row_of.items():
        if term & CLASS_BITS == SPEAKER and np.count_nonzero(said := weights[row]):
            mentions = weights[row_of.get(term - SPEAKER, row)]
            if by_speaker is None:
                by_speaker = (said > 0) | (mentions > 0) & ~traits.has(flag.HAS_SPEAKER)
            # A turn holds its speaker's name, as it would if it were written "Name: text".
            if term - SPEAKER in row_of:
                np.maximum(mentions, said, out=mentions)
                said[:] = 0
    holds = weights > 0
    frequencies = [int(np.count_nonzero(one)) for one in holds]
    rarities = [frequency and rarity_of(frequency, corpus.size) for frequency in frequencies]
    unknown = len(terms) - left_out - (len(frequencies) - frequencies.count(0))
    rarity = np.array(rarities, np.float32)
    return Words(
        holds=holds,
        rarity=rarity,
        shared=rarity.dot(holds),
        bm25=rarity.dot(weights) * traits.brevity,
        matchable=sum(rarities),
        total=sum(rarities) + unknown * rarity_of(0, corpus.size),
        all_known=not unknown,
        names_code=any(
            term & CLASS_BITS == IDENTIFIER and 0 < frequency <= _RARE_CODE
            for term, frequency in zip(indexed, frequencies, strict=True)
        ),
        by_speaker=by_speaker,
    )


def _rarest(corpus: Corpus, terms: list[int]) -> tuple[list[int], int]:
    """The terms of a long query that are worth their time, and how many known words that leaves out."""
    frequencies = corpus.frequencies(terms)
    words = [term for term in terms if term & CLASS_BITS != SPEAKER and term in frequencies]
    words.sort(key=frequencies.__getitem__)
    speakers = [term for term in terms if term & CLASS_BITS == SPEAKER and term in frequencies]
    kept = dict.fromkeys(
        words[:_MOST_TERMS] + [term for one in speakers[:1] for term in (one - SPEAKER, one)]
    )
    return list(kept), sum(word not in kept for word in words)


def _meaning(corpus: Corpus, probe: Probe) -> Floats | None:
    similarities = corpus.similarities(probe)
    # An embedder that gives every text the same vector says nothing.
    if corpus.size > 1 and similarities[0] > 0.999 and similarities.min() > 0.999:
        return None
    return similarities


def _within_two_turns(holds: Mask, follows: Mask) -> Mask:
    for _ in range(2):
        spread = holds.copy()
        spread[:, 1:] |= holds[:, :-1] & follows[1:]
        spread[:, :-1] |= holds[:, 1:] & follows[1:]
        holds = spread
    return holds


def _closeness_to_date(corpus: Corpus, query: Query) -> Floats | None:
    """1 within the period that the query names, and fading after it, as people tell of things later."""
    now = min(query.now, query.as_of)
    period = period_in(query.text, now, lambda: int(corpus.column("observed_at").max()))
    if period is None:
        return None
    observed_at = corpus.column("observed_at")
    late = np.maximum(observed_at - period[1], 0).astype(np.float32)
    closeness: Floats = np.exp(np.maximum(late / (-_DAYS_TO_FADE * DAY), -30))
    # The day before counts too: the asker's time zone is not known.
    return closeness * (observed_at >= period[0] - DAY)
