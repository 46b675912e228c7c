"""The signs that a memory answers a query. Its score is their weighted sum.

- `keywords`, `meaning`: BM25 over stems and identifiers, and the similarity of the two vectors.
- `kind`: it names a thing of the kind that the query asks for, such as a country or a sport.
- `nearby_keywords`, `question_before`, `best_of_session`: a match in the turns round it, or in its session.
- `speaker`, `date`, `tells_when`: it is by the speaker or from the period that the query names, or it tells
  when.
- `substance`, `telling`: it is longer than a greeting, or is a person's statement about themselves.
- `advice_meaning`, `advice_taste`: for a request for advice, similarity again, and a stated liking or limit.
- `close_words`, `close_words_nearby`: it, or a turn round it, has words that mean what the query's words mean. Only
  the best by the other signs get this second look.
- `like_the_best`: at that look, it is like the three that lead, as the other parts of a list or a story are.
"""

import math
import re
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from memvouch.inference.words import NO_TERM, sought_in
from memvouch.model.search import Query
from memvouch.search import kinds, speaking, spread
from memvouch.search import view as flag
from memvouch.search.closeness import closeness, likeness_to
from memvouch.search.corpus import Corpus, Traits
from memvouch.search.dates import DAY, Period, period_in
from memvouch.search.purpose import Purpose, purpose_of, taste
from memvouch.search.vectors import NO_ROWS, Floats, Mask, Probe, Rows, first_of
from memvouch.text.terms import (
    CLASS_BITS,
    SPEAKER,
    WORD,
    analyse,
    bare_terms_sought,
    content_terms,
    name_terms,
    unpack,
)

WEIGHTS = {
    "keywords": (0.5, 2.7, 0.0),
    "meaning": (8.3, 0.0, 4.8),
    "kind": (2.7, 6.4, 2.0),
    "nearby_keywords": (1.8, 3.0, 0.1),
    "question_before": (1.1, 2.5, 0.9),
    "best_of_session": (1.7, 2.2, 0.9),
    "speaker": (4.2, 4.4, 3.5),
    "date": (2.7, 3.4, 2.3),
    "tells_when": (0.8, 1.3, 0.5),
    "substance": (0.3, 0.0, 0.2),
    "telling": (0.7, 0.6, 0.6),
    "advice_meaning": (0.8, 0.0, 1.6),
    "advice_taste": (2.3, 0.0, 1.6),
    "close_words": (0.0, 0.0, 3.9),
    "close_words_nearby": (0.0, 0.0, 3.3),
    "like_the_best": (0.0, 0.0, 2.4),
}
"""In log odds: with vectors, without, and at the second look. `benchmarks/fit_ranking.py` estimates them."""
LOOKED_AT_AGAIN = 96

# numpy takes half as long with an array of no dimensions as with a number.
_FACTORS = [{name: np.array(row[at], np.float32) for name, row in WEIGHTS.items()} for at in (0, 1)]
_MEANING_IN_MATCH = np.array(3, np.float32)
_ZERO = np.array(0, np.float32)
_MOST_TERMS = 24
_LEADERS = 3
_DAYS_TO_FADE = 7
_PERHAPS_ADVICE = 0.1
_PLAIN_TASTE = 0.2
_ONLY_A_NAME = 0.95
_TOWARDS_THE_KIND = 0.35
_SPELLED_OUT = 5
"""In log odds, what having every word of a query of bare keywords is worth."""
_BARE_KEYWORDS = 3
_NAME = re.compile(r"\b[A-Za-z]{2,}\b")
_ASKS_WHEN = re.compile(r"\b(?:when|how long|(?:what|which) (?:year|month|day|date))\b", re.I)


class Words(NamedTuple):
    """How the query's words are spread over the slots."""

    holds: Mask
    """For each word that is kept, the slots that have it."""
    rarity: Floats
    shared: Floats
    """The summed rarity of the words that each slot has."""
    nearby: Floats
    """The same, for the words within two turns of each slot."""
    bm25: Floats
    matchable: float
    """The summed rarity of the words that any slot has."""
    terms: set[int]
    known: Mapping[int, int]
    """How many slots have each word, for those that any has."""
    by_speaker: Mask | None
    """Said by the speaker whom it is about; or a note with no speaker that names them."""
    speakers: set[int]
    """The terms of all the speakers whom it names."""


class Signals:
    """One value a slot for each name in `WEIGHTS` that has something to say about this query."""

    def __init__(self, corpus: Corpus, query: Query) -> None:
        self._corpus, self._sought = corpus, sought_in(query.vector or b"")
        self.can_look_again = len(self._sought) > 0
        self._is_foreign = self.can_look_again and self._sought["term"][0] == NO_TERM
        self.traits = traits = corpus.traits()
        self.words = words = _words(corpus, traits, query.text)
        named, purpose = kinds.named_by(words.terms), purpose_of(query)
        self.probe = _probe(query, words, named, purpose)
        self.meaning = _meaning(corpus, self.probe) if self.probe else None
        self._prior = corpus.once(_PRIORS[self.meaning is None])
        self._spelled_out = _with_every_word(words, query.text)
        self.values: dict[str, NDArray[Any]] = {}
        # Dividing by the root of what could be matched keeps short and long queries on one scale.
        scale = np.array(1 / (3 * math.sqrt(max(words.matchable, 1))), np.float32)
        match = self.values["keywords"] = words.bm25 * scale
        if asked := kinds.asked_for(query.text, named):
            self.values["kind"] = _of_these_kinds(corpus, words, asked)
        if self.meaning is not None:
            self.values["meaning"] = self.meaning
            usual = float(np.add.reduce(self.meaning)) / corpus.size
            match = self.meaning - usual
            match *= _MEANING_IN_MATCH
            match += self.values["keywords"]
            np.maximum(match, _ZERO, out=match)
        self.nearby = words.nearby
        if traits.starts is None:
            self.values["best_of_session"] = match
        else:
            self.values["best_of_session"] = np.maximum.reduceat(match, traits.starts).repeat(traits.session)
            self.values["question_before"] = before = np.zeros(corpus.size, np.float32)
            np.multiply(match[:-1], traits.answers, out=before[1:])
        self.values["nearby_keywords"] = self.nearby * scale
        self._literal = np.float32(1)
        """How much the query's words count. What bears on a request seldom has its words, and other requests do."""
        self.purpose = None if self.meaning is None else purpose
        if (
            self.meaning is not None
            and self.purpose
            and self.purpose.advice > _PERHAPS_ADVICE
            and not words.speakers
        ):
            if traits.taste is None:
                traits.taste = np.clip(corpus.similarities(taste()) / _PLAIN_TASTE, 0, 1) * ~traits.has(
                    flag.REPLY
                )
            advice = np.float32(self.purpose.advice)
            self.values["advice_meaning"] = advice * self.meaning
            self._literal = 1 - advice
            self.values["nearby_keywords"] *= self._literal
            self.values["advice_taste"] = advice * traits.taste
        if words.by_speaker is not None:
            self.values["speaker"] = words.by_speaker
        now = min(query.now, query.as_of)
        self.period = period_in(query.text, now, lambda: int(corpus.column("observed_at").max()))
        if self.period:
            self.values["date"] = _closeness(corpus.column("observed_at"), self.period)
        if _ASKS_WHEN.search(query.text):
            self.values["tells_when"] = traits.has(flag.TELLS_TIME)

    def score(self) -> Floats:
        factors, score, part = _FACTORS[self.meaning is None], self._prior.copy(), np.empty_like(self._prior)
        for name, values in self.values.items():
            score += np.multiply(values, factors[name], out=part)
        if self._spelled_out is not None:
            score[self._spelled_out] += _SPELLED_OUT
        return score

    def values_at(self, slots: Rows) -> tuple[Rows, dict[str, NDArray[Any]]]:
        """Give those of these slots whose words have vectors, and their values for the second look."""
        words, sought = self.words, self._sought
        rarities = {
            term: rarity_of(words.known.get(term, 0), self._corpus.size)
            for term in words.terms.intersection(sought["term"].tolist())
            if term | SPEAKER not in words.speakers
        }
        rarities |= {NO_TERM: 1} if self._is_foreign else {}
        if not rarities:
            return NO_ROWS, {}
        sought = sought[[term in rarities for term in sought["term"].tolist()]]
        has_words, close = closeness(self._corpus, slots, sought, rarities)
        slots, every = slots[has_words], self.values | self._corpus.once(unasked)
        values = {name: values[slots] for name, values in every.items()}
        values |= {name: self._literal * values[has_words] for name, values in close.items()}
        if len(slots) > _LEADERS:
            leaders = np.argsort(-self._at_second_look(values), kind="stable")[:_LEADERS]
            values["like_the_best"] = self._literal * likeness_to(self._corpus, slots, leaders)
        return slots, values

    def look_again(self, best: Rows, score: Floats) -> None:
        """Share out anew the scores of these slots, so that any whose words have no vectors keeps its place."""
        slots, values = self.values_at(best if self._spelled_out is None else best[~self._spelled_out[best]])
        if len(slots) > 1:
            second = self._at_second_look(values)
            score[slots] = np.sort(score[slots])[np.sort(second).searchsorted(second)]

    def _at_second_look(self, values: Mapping[str, NDArray[Any]]) -> Floats:
        # The second model's word vectors are too blurred to take the place of the keywords.
        kept = ("keywords", "nearby_keywords") if self._is_foreign else ()
        return np.asarray(sum(WEIGHTS[name][0 if name in kept else 2] * one for name, one in values.items()))


def unasked(corpus: Corpus) -> dict[str, Floats]:
    """Give the signs that depend on no query."""
    return {"substance": corpus.traits().substance(), "telling": corpus.traits().telling()}


def _prior(factors: Mapping[str, NDArray[np.float32]], corpus: Corpus) -> Floats:
    traits = corpus.traits()
    return factors["substance"] * traits.substance() + factors["telling"] * traits.telling()


_PRIORS = [partial(_prior, factors) for factors in _FACTORS]


def rarity_of(frequency: int, size: int) -> float:
    """BM25's inverse document frequency, in 64ths: sums are then exact, so equal memories always tie."""
    return math.ceil(64 * math.log((size + 1) / (frequency + 0.5))) / 64


def _words(corpus: Corpus, traits: Traits, text: str) -> Words:
    terms = content_terms(analyse(text))
    sought = terms + [term | SPEAKER for term in terms if term & CLASS_BITS == WORD]
    known = None
    if len(terms) > _MOST_TERMS:
        known = corpus.frequencies(sought)
        sought = _rarest(sought, known)
    indexed, weights = _in_any_form(corpus, sought, bare_terms_sought(text))
    indexed, weights = speaking.with_nicknames(corpus, text, indexed, weights)
    speakers, by_speaker = speaking.named(text, indexed, weights, traits)
    holds = weights.astype(np.bool_)
    frequencies = [int(np.count_nonzero(one)) for one in holds]
    rarities = [frequency and rarity_of(frequency, corpus.size) for frequency in frequencies]
    rarity = np.array(rarities, np.float32)
    shared, nearby = spread.summed(rarity, holds, None if traits.starts is None else traits.follows)
    return Words(
        holds=holds,
        rarity=rarity,
        shared=shared,
        nearby=nearby,
        bm25=rarity.dot(weights) * traits.brevity,
        matchable=sum(rarities),
        terms=set(terms),
        known=known or {term: count for term, count in zip(indexed, frequencies, strict=True) if count},
        by_speaker=by_speaker,
        speakers=speakers,
    )


def _in_any_form(
    corpus: Corpus, sought: list[int], forms: Mapping[int, list[int]]
) -> tuple[list[int], NDArray[np.uint8]]:
    """Weigh each term in each slot, by the word itself or another form of it."""
    if not forms:
        return corpus.weights(sought)
    ways = {term: [term, *forms.get(term, ())] for term in sought}
    indexed, weights = corpus.weights(list(dict.fromkeys(way for some in ways.values() for way in some)))
    rows = {term: [indexed.index(way) for way in some if way in indexed] for term, some in ways.items()}
    rows = {term: some for term, some in rows.items() if some}
    merged = np.array([weights[some].max(axis=0) for some in rows.values()], np.uint8)
    return list(rows), merged.reshape(len(rows), corpus.size)


def _rarest(terms: list[int], known: Mapping[int, int]) -> list[int]:
    """The terms of a long query that are worth their time."""
    words = [term for term in terms if term & CLASS_BITS != SPEAKER and term in known]
    words.sort(key=known.__getitem__)
    speakers = [term for term in terms if term & CLASS_BITS == SPEAKER and term in known]
    first_speaker = [term for one in speakers[:1] for term in (one - SPEAKER, one)]
    return list(dict.fromkeys(words[:_MOST_TERMS] + first_speaker))


def _with_every_word(words: Words, text: str) -> Mask | None:
    """For a query of a few bare keywords, whose vector says little, give the slots that have them all."""
    # A word that only hidden memories have has a row too.
    holds = words.holds[words.rarity > 0]
    if words.speakers or not 0 < len(text.split()) <= len(words.terms) == len(holds) <= _BARE_KEYWORDS:
        return None
    every: Mask = np.logical_and.reduce(holds)
    return every


def _of_these_kinds(corpus: Corpus, words: Words, asked: list[int]) -> Floats:
    """Count each kind as one more word of the query, which a slot has if it names a thing of that kind."""
    holds = [corpus.holding_any(kinds.things_of(kind)) for kind in asked]
    rarity = np.array([rarity_of(int(np.count_nonzero(one)), corpus.size) for one in holds], np.float32)
    unknown = len(words.terms.difference(words.known)) * rarity_of(0, corpus.size)
    found: Floats = rarity.dot(holds) / np.float32(3 * math.sqrt(max(words.matchable + unknown, 1)))
    return found


def _probe(query: Query, words: Words, named: list[int], purpose: Purpose | None) -> Probe | None:
    """Turn the query's vector from its speakers' names, which any greeting has, and towards the kinds it names."""
    if not query.vector or not query.text.strip():
        return None
    values = np.frombuffer(first_of(query.vector), "<f4")
    if words.speakers and query.vector_of_name:
        found = _NAME.findall(query.text)
        names = (name for name in found if words.speakers.intersection(unpack(name_terms(name))))
        for vector in filter(None, map(query.vector_of_name, dict.fromkeys(names))):
            name = np.frombuffer(vector, "<f4")
            if abs(share := float(values @ name)) < _ONLY_A_NAME:
                values = (values - share * name) / np.float32(math.sqrt(1 - share * share))
    if named and purpose:
        # "Which country is the largest?" does not ask for the countries that memories name.
        sureness = 1 if words.speakers else 1 - purpose.general
        values = values + np.float32(_TOWARDS_THE_KIND * sureness) * kinds.direction_of(named)
        values /= np.sqrt(values @ values)
    return Probe(values.tobytes())


def _meaning(corpus: Corpus, probe: Probe) -> Floats | None:
    similarities = corpus.similarities(probe)
    # An embedder that gives every text the same vector says nothing.
    if corpus.size > 1 and similarities[0] > 0.999 and similarities.min() > 0.999:
        return None
    return similarities


def _closeness(observed_at: NDArray[np.int64], period: Period) -> Floats:
    """1 within the period, and fading after it, as people tell of things later."""
    late = np.maximum(observed_at - period.end, 0).astype(np.float32)
    closeness: Floats = np.exp(np.maximum(late / (-_DAYS_TO_FADE * DAY), -30))
    # The day before counts too: the asker's time zone is not known.
    return closeness * (observed_at >= period.start - DAY)
