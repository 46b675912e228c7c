"""Cuts a sentence into clauses."""

from itertools import pairwise
from typing import NamedTuple

from memvouch.understanding.risk.words import Word

NEGATIONS = frozenset({"not", "dont", "never", "forbid", "cannot", "instead"})
_JOINS = frozenset({"so", "then", "but"})


class Clause(NamedTuple):
    mark: str
    """The punctuation or joining word before it. Empty for the first."""
    words: list[Word]


def clauses_of(words: list[Word]) -> list[Clause]:
    """What stands in brackets comes last, and does not cut the clause around it."""
    clauses: list[Clause] = []
    asides: list[Clause] = []
    mark, clause = "", list[Word]()
    outer: Clause | None = None
    for word in _without_commas_of_a_ban(words):
        if word.form != "pause" and word.lemma not in _JOINS:
            if word.form != "end":
                clause.append(word)
        elif word.lemma == "(" and outer is None:
            outer, mark, clause = Clause(mark, clause), "(", []
        elif clause and word.lemma == "," and _lists_negated_verbs(clause):
            continue
        else:
            if clause:
                (clauses if outer is None else asides).append(Clause(mark, clause))
                mark, clause = word.lemma if outer is None else "(", []
            if word.lemma == ")" and outer is not None:
                (mark, clause), outer = outer, None
    clauses += [last for last in (outer, Clause(mark, clause)) if last and last.words]
    return clauses + asides


def _without_commas_of_a_ban(words: list[Word]) -> list[Word]:
    """As in "never commit secrets, skip tests, or push to main", where the ban reaches every item."""
    if words and words[0].concept in ("never", "dont"):
        for at, (word, following) in enumerate(pairwise(words)):
            if word.form == "pause" and word.lemma != ",":
                break
            if word.lemma == "," and following.lemma in ("or", "nor"):
                return [one for one in words[:at] if one.form != "pause"] + words[at + 1 :]
    return words


def _lists_negated_verbs(clause: list[Word]) -> bool:
    """As in "do not disable, bypass or skip", where the comma does not end the negation."""
    for word in reversed(clause[-6:]):
        if not word.verb or word.lemma in ("ask", "wait"):
            return word.concept in NEGATIONS and word is not clause[-1]
    return clause[0].concept == "dont"
