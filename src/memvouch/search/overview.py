"""Questions with no topic: about a stretch of time, the last conversation, or all that is known of the person."""

import re
from functools import cache

import numpy as np

from memvouch.model.search import Query
from memvouch.search import view as flag
from memvouch.search.corpus import Corpus
from memvouch.search.signals import Signals
from memvouch.search.vectors import Mask
from memvouch.text.terms import (
    analyse,
    content_terms,
    everyday_terms,
    is_function_word,
    seems_english,
    terms_per_word,
)

_THE_PAST = re.compile(r"\b(?:did|was|were|happened)\b", re.I)
_LAST_CONVERSATION = re.compile(
    r"\b(?:(?:last|previous|latest|recent) (?:time|conversation|chat|session|talk|discussion)"
    r"|(?:left|leave) off|where were we)\b",
    re.I,
)
_THE_PERSON = re.compile(r"\b(?:(?:about|of|on) (?:me|myself|the user|the customer)|who am i)\W*$", re.I)
_OF_MEMORY = """
    remember recall remind memory learn store save summary summarise summarize recap mention cover speak chat
    conversation session discussion previous latest recent leave left pick continue far
"""
_STILL_GOING = 15 * 60 * 1_000_000
"""A conversation with a turn this recent is the one in which the question is asked."""


def asked_for(corpus: Corpus, signals: Signals, query: Query) -> Mask | None:
    """Give the slots that such a question gets, or None for any other question."""
    text, terms = query.text, signals.words.terms
    if signals.period:
        return signals.values["date"] == 1 if _asks_only_about_a_period(signals, text) else None
    if _LAST_CONVERSATION.search(text) and _have_no_topic(terms, text):
        return _last_conversation(corpus, signals, query)
    if _THE_PERSON.search(text) and _have_no_topic(terms, text) and not corpus.several_speak():
        told: Mask = signals.traits.telling() == 1
        return told
    return None


def _have_no_topic(terms: set[int], text: str) -> bool:
    """A text of function words alone has one term, for the whole of it."""
    return terms <= _terms_of_no_topic() or all(map(is_function_word, re.findall(r"\w+", text.lower())))


@cache
def _terms_of_no_topic() -> frozenset[int]:
    return everyday_terms().union(content_terms(analyse(_OF_MEMORY)))


def _asks_only_about_a_period(signals: Signals, text: str) -> bool:
    """As in "What happened yesterday?"."""
    assert signals.period
    others = signals.words.terms.difference(
        _terms_of_no_topic(), content_terms(analyse(signals.period.words))
    )
    if seems_english(text):
        return not others and bool(_THE_PAST.search(text))
    # One word that no memory has is taken for the verb.
    return len(others) <= 2 * terms_per_word(text) - 1 and others.isdisjoint(signals.words.known)


def _last_conversation(corpus: Corpus, signals: Signals, query: Query) -> Mask | None:
    turns = signals.traits.has(flag.TURN).nonzero()[0]
    if not len(turns):
        return None
    session, at = np.cumsum(~signals.traits.follows), corpus.column("observed_at", turns)
    latest_first = session[turns[np.lexsort((corpus.column("position", turns), at))[::-1]]]
    earlier = latest_first[latest_first != latest_first[0]]
    is_going = len(earlier) > 0 and at.max() > min(query.now, query.as_of) - _STILL_GOING
    found: Mask = session == (earlier if is_going else latest_first)[0]
    return found
