"""Checks that a note keeps the numbers and the denials of the words that it was drawn from."""

import re
from decimal import Decimal
from typing import NamedTuple

from memvouch.text.folding import fold, sentences
from memvouch.text.identifiers import mentions_in, without_identifiers
from memvouch.text.numbers import numbers_in
from memvouch.text.patterns import regex
from memvouch.text.terms import analyse, content_terms

_DENIES = regex(
    r"\b(?:not|no|never|none|nothing|nobody|neither|nor|cannot|without|\w+n't|(?:do|does|did|is|ca|wo)nt"
    r"|nunca|jamas|ni|sin|ne|pas|jamais|sans|aucune?|nicht|nie|niemals|kein\w*|ohne|geen|nooit|sonder)\b"
)
_DENIES_NOTHING = regex(
    r"\b(?:not (?:only|just)|no (?:problem|worries|doubt|matter|wonder)|can(?:no|')t wait|or not|why not)\b"
    r"|^\W*no (?=i\b|we\b|my\b|it\b)"
)
# "Avoids nuts" and "does not eat nuts" agree, so a clause with such a word is taken for neither.
_MAY_DENY = regex(
    r"\b(?:dis(?!h|c[ou]|t|p)\w+|un(?!der|i[tv]|til)\w{3,}|non|hat(?:es?|ed)|avoid\w*|allerg\w+|intoleran\w+|refus\w+|lacks?"
    r"|stop\w*|quit\w*|former\w*|used to|g[ai]ve\w* up|free|\w{3,}less|instead|rather|over|against|opt\w* out"
    r"|prefer\w*(?= \w+(?: \w+)? to\b)|hardly|rarely|only|off|left|miss\w*|fail\w*|broken)\b"
)
# "Not before noon" and "after noon" agree.
_OPPOSITE_SIDES = (
    (r"\b(?:before|until|till|earlier|by)\b", r"\b(?:after|later|onwards?)\b"),
    (r"\b(?:less|fewer|under|below|within|at most|up to)\b", r"\b(?:more|over|above|beyond|at least)\b"),
)
_IMPLIES_A_NUMBER = regex(
    r"\b(?:half|quarter|third|point|grand|noon|midday|midnight|o'clock|fortnight|decade|first|second|\w+(?:teen|tie)th"
    r"|(?:four|fif|six|seven|eigh|nin|ten)th|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:\w*(?:ry|ber)|ch|il|e|y|ust|t)?)\b"
)
_CLAUSE_END = regex(r"[,;:()—]| - |\b(?:and|but|because|so|though|although|while|pero|aber|und|mais|maar)\b")


class _Clause(NamedTuple):
    terms: frozenset[int]
    denied: frozenset[int]
    """The terms that a word such as "not" governs."""
    unsure: frozenset[int]
    """The terms that a word such as "avoids" governs."""
    words: str


def numbers_lacking(note: str, message: str, *, loosely: bool = True) -> list[set[Decimal]]:
    """List the numbers of a note that a message does not have."""
    said = set().union(*numbers_in(message, loosely=loosely))
    return [number for number in numbers_in(note) if number != {0} and number.isdisjoint(said)]


def swaps_a_number(note: str, quote: str) -> bool:
    """Say whether a note has another number in the place of its quote's own. Naming the order takes no place."""
    kept = set().union(*numbers_in(note))
    is_lost = any(number.isdisjoint(kept) for number in numbers_in(quote))
    said = set().union(*numbers_in(quote, loosely=True))
    compared = note if mentions_in(quote).named else without_identifiers(note)
    return is_lost and any(number.isdisjoint(said) for number in numbers_in(compared))


def may_respell(note: str, said: str) -> bool:
    """Say whether a note's numbers may be those that were said: "half past nine" as 9:30, or digits regrouped."""
    ours, theirs = (re.findall(r"\d+", text) for text in (note, said))
    is_regrouped = bool(ours) and "".join(dict.fromkeys(ours)) == "".join(dict.fromkeys(theirs))
    return is_regrouped or bool(_IMPLIES_A_NUMBER.search(fold(said)))


def reverses(note: str, said: str) -> bool:
    """Say whether a clause of a note affirms what the most similar clause that was said denies, or the reverse."""
    sources = _clauses(said)
    for clause in _clauses(note):
        most = max((len(clause.terms & source.terms) for source in sources), default=0)
        nearest = [source for source in sources if len(clause.terms & source.terms) == most]
        if most and all(_opposed(clause, source) for source in nearest):
            return True
    return False


def _opposed(one: _Clause, other: _Clause) -> bool:
    denying, affirming = (one, other) if one.denied else (other, one)
    is_denied = not affirming.denied and bool(denying.denied & (affirming.terms - affirming.unsure))
    return is_denied and not _take_opposite_sides(one.words, other.words)


def _take_opposite_sides(one: str, other: str) -> bool:
    return any(
        {tuple(bool(re.search(side, words)) for side in sides) for words in (one, other)}
        == {(True, False), (False, True)}
        for sides in _OPPOSITE_SIDES
    )


def _clauses(text: str) -> list[_Clause]:
    parts = (part for sentence in sentences(text) for part in _CLAUSE_END.split(fold(sentence)))
    return [_clause(_DENIES_NOTHING.sub(" ", part)) for part in parts]


def _clause(words: str) -> _Clause:
    terms = _terms(words)
    denied = unsure = frozenset[int]()
    if denial := _DENIES.search(words):
        # German and Afrikaans put the word last.
        denied = _terms(words[denial.end() :]) & terms or terms
    if hint := _MAY_DENY.search(words):
        unsure = terms - _terms(hint[0])
    return _Clause(terms, denied, unsure, words)


def _terms(words: str) -> frozenset[int]:
    return frozenset(content_terms(analyse(words)))
