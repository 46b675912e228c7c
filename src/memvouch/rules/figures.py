"""Updates that only a question shows: two turns that answer it with different figures of one type.

In a long chat a budget, a date or a count changes in passing, and no two turns name it alike. The question's own
words say which figure of each turn is meant. A later one takes the place of an earlier if it fits the question as
well, or nearly as well and is worded as a change. With no such word, they must fit it alike and have no different
topics. Two dates then need the very same one, since a matter has many dates.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from memvouch.model.assertions import Holds, Statement
from memvouch.model.attributes import OPEN
from memvouch.model.memory import Record
from memvouch.rules.readings import assertions_of, statements_in
from memvouch.rules.statements import CLOSELY_ALIKE, likeness
from memvouch.rules.updates import mentions, share_little, topic_of
from memvouch.text.figures import DATE, VERSION, Figure, figures_in
from memvouch.text.patterns import regex
from memvouch.text.terms import analyse, content_terms, is_function_word

_AMOUNTS = frozenset({"money", "share", "count"})
_WHEN = frozenset({DATE, "clock"})
_ASKS = [
    (regex(pattern, re.IGNORECASE), kinds)
    for pattern, kinds in (
        # What happened once is not undone by what happened later.
        (r"\b(?:did|was|were|originally|previous(?:ly)?|used to|how (?:do|can|should|to))\b", frozenset()),
        (r"\bhow (?:many (?:days|weeks|months)|long)\b", frozenset({"count", DATE})),
        (r"\bhow many\b", frozenset({"count"})),
        (r"\b(?:percent(?:age)?)\b", frozenset({"share"})),
        (r"\bversion\b", frozenset({VERSION})),
        (r"\bwhat time\b", _WHEN | {"count"}),
        (r"^\W*(?:by )?when\b|\bwhen (?:is|are|does|do|will|should)\b|\b(?:date|deadline|what day)\b", _WHEN),
        (r"\b(?:budget|price|cost|fees?|salary|spend(?:ing)?)\b", frozenset({"money"})),
        (
            r"\bhow (?:much|often|big|fast|large|high|far)\b|\bwhat(?: is|['’]s| are) (?:the|my|our)\b",
            _AMOUNTS,
        ),
        (r"\b(?:rate|quota|limit|size|count|number|amount|score|goal|target|accuracy|coverage)\b", _AMOUNTS),
    )
]
_CHANGE = regex(
    r"\b(?:(?:in|de)creas|adjust|updat|revis|extend|reschedul|postpon|improv|reduc|rais|lower|chang|bump|upgrad"
    r"|expand|shorten|push|shift|dropp)(?:e|ed|ing)?\b|\b(?:new|now|moved|moving|cut|grown|risen|up to|down to)\b",
    re.IGNORECASE,
)
_NOT_THE_PRESENT = regex(
    r"\b(?:from|than|instead of|was|were|used to be|previous(?:ly)?|original(?:ly)?|another|extra|additional"
    r"|only if|up by|down by|trying to (?:achieve|reach|hit))(?: (?:the|my|a|about|around))? $"
    r"|\b(?:if|unless|suppose|should (?:i|we)|would|might|maybe)\b[^,;]{0,50}$",
    re.IGNORECASE,
)
_AN_OCCASION = regex(r"\b(?:today|yesterday|last night|this (?:morning|once))\b", re.IGNORECASE)
_ANOTHERS = regex(r"\b(?:his|her|their|my \w+['’]s)\b[^,;]{0,40}$", re.IGNORECASE)
_WORDS = regex(r"[^\W_][\w.'’-]*|[,;:()]")
_ASKING = frozenset(content_terms(analyse("much many current currently total set number amount latest time")))
_SURELY_READ = 0.7
_NEAR_WORDS = 8
_MANY_WORDS = 3
_FITS, _CHANGE_FITS = 0.75, 0.35
"""How well a later figure must fit the question beside an earlier, without and with a word of change."""
_BARE_NUMBER_CHARS = 60
"""Further into a sentence, a number that counts nothing is seldom what the sentence is about."""
_LONGEST_TEXT = 2_500


class Answer(NamedTuple):
    """The figure of a memory that best fits a question."""

    figure: Figure
    shared: frozenset[int]
    """The question's terms that its sentence has."""
    nearness: float
    is_own: bool | None = None
    """Whether it was read as the speaker's own or as another person's, if as either."""
    statement: Statement | None = None
    topic: frozenset[str] = frozenset()
    """The stems of what it was read to be a figure of."""
    beside: tuple[Figure, ...] = ()
    """Its memory's other figures that fit."""

    @property
    def is_a_change(self) -> bool:
        return bool(_CHANGE.search(f"{self.figure.before[-120:]} {self.figure.after[:30]}"))


@lru_cache(maxsize=64)
def kinds_asked(question: str) -> frozenset[str]:
    """Give the kinds of figure whose present value a question asks for, if any."""
    return next((kinds for pattern, kinds in _ASKS if pattern.search(question)), frozenset[str]())


def answers_in(record: Record, question: str, matter: Statement | None) -> list[Answer]:
    """Give a memory's best figure of each kind that the question asks for. `matter` is the question's."""
    kinds, asked = kinds_asked(question), frozenset(_terms(question)) - _ASKING
    not_now = [
        a.value for a in assertions_of(record) if a.holds is not Holds.NOW and a.confidence >= _SURELY_READ
    ]
    fitting: dict[str, list[Answer]] = {}
    for figure in figures_in(record.content.text[:_LONGEST_TEXT]):
        if figure.kind not in kinds or _NOT_THE_PRESENT.search(figure.before[-70:]):
            continue
        if any(figure.words in value or value in figure.words for value in not_now):
            continue
        if figure.kind == "count" and figure.counted.isdisjoint(asked) and "how many" in question.lower():
            continue
        if figure.kind == "count" and not figure.counted and len(figure.before) > _BARE_NUMBER_CHARS:
            continue
        answer = _fit(figure, asked)._replace(
            is_own=_is_own(figure, record),
            statement=_statement_of(figure, record),
            topic=_topic(figure, record),
        )
        if not (_are_of_one_matter(answer.statement, matter) or _has_most_of(answer.shared, asked)):
            continue
        if len(answer.shared) >= min(2, len(asked)) > 0 and 4 * len(answer.shared) >= len(asked):
            fitting.setdefault(figure.kind, []).append(answer)
    ranked = (sorted(answers, key=lambda one: -one.nearness) for answers in fitting.values())
    return [best._replace(beside=tuple(one.figure for one in rest)) for best, *rest in ranked]


def replaces(later: Answer, earlier: Answer, question: str) -> bool:
    new, old = later.figure, earlier.figure
    if not new.measures_the_same(old) or new.value == old.value:
        return False
    is_worded_alike = _has_most_of(later.shared & earlier.shared, min(later.shared, earlier.shared, key=len))
    if not (_are_of_one_matter(later.statement, earlier.statement) or is_worded_alike):
        return False
    if _ANOTHERS.search(new.before) and not _ANOTHERS.search(old.before):
        return False
    if {later.is_own, earlier.is_own} == {True, False}:
        return False
    missing, is_a_change = (
        earlier.shared - later.shared,
        later.is_a_change or f"from {old.words}" in new.before + new.after,
    )
    if later.nearness < earlier.nearness * (_CHANGE_FITS if is_a_change else _FITS):
        return False
    if not is_a_change and _may_be_another(later, earlier):
        return False
    least = len(missing) if is_a_change else len(earlier.shared)
    return not missing or (
        len(later.shared) >= max(3, least) and not _qualified_otherwise(later, missing, question)
    )


def _may_be_another(later: Answer, earlier: Answer) -> bool:
    """Say whether a figure that no word calls a change may stand beside the earlier one."""
    new, ours, theirs = later.figure, later.topic, earlier.topic
    is_said_again = any(one.value == earlier.figure.value for one in later.beside)
    if (
        is_said_again
        or len(later.shared - earlier.shared) > 1
        or _AN_OCCASION.search(f"{new.before} {new.after}")
    ):
        return True
    if new.kind in _WHEN:
        return not ours or ours != theirs
    return bool(ours and theirs) and share_little(ours, theirs)


def _topic(figure: Figure, record: Record) -> frozenset[str]:
    read = (
        one for one in assertions_of(record) if mentions(one.value, figure.words) or one.value in figure.words
    )
    return next((topic_of(one) for one in read if one.confidence >= _SURELY_READ), frozenset[str]())


def _statement_of(figure: Figure, record: Record) -> Statement | None:
    text = record.content.text
    return next(
        (one for one in statements_in(record.readings) if figure.words in text[slice(*one.span)]), None
    )


def _are_of_one_matter(one: Statement | None, other: Statement | None) -> bool:
    return one is None or other is None or likeness(one, other) >= CLOSELY_ALIKE


def _has_most_of(shared: frozenset[int], terms: frozenset[int]) -> bool:
    """So many words in common count for more than the reader's view of a long sentence."""
    return len(shared) >= _MANY_WORDS and 2 * len(shared) > len(terms)


def _is_own(figure: Figure, record: Record) -> bool | None:
    read = (one for one in assertions_of(record) if one.attribute not in OPEN and figure.words in one.value)
    return next((not one.subject for one in read), None)


def _fit(figure: Figure, asked: frozenset[int]) -> Answer:
    distances: dict[int, int] = {}
    for words in (_WORDS.findall(figure.before)[::-1], _WORDS.findall(figure.after)):
        distance = 0
        for word in words:
            distance += 1 if word[0].isalnum() else _NEAR_WORDS // 2
            for term in asked.intersection(_terms(word)):
                distances[term] = min(distances.get(term, distance), distance)
    nearness = sum(1 / (1 + distance / _NEAR_WORDS) for distance in distances.values())
    return Answer(figure, frozenset(distances), nearness)


def _qualified_otherwise(later: Answer, missing: frozenset[int], question: str) -> bool:
    """Say whether it has "travel budget" where the question and the earlier turn have "marketing budget"."""
    qualified = {head for qualifier, head in _pairs(_WORDS.findall(question)) if qualifier in missing}
    words = _WORDS.findall(f"{later.figure.before} , {later.figure.after}")
    asked = set(_terms(question)) | _ASKING
    pairs = _pairs([" " if _CHANGE.match(word) else word for word in words])
    return any(head in qualified and qualifier not in asked for qualifier, head in pairs)


def _pairs(words: Sequence[str]) -> Iterator[tuple[int, int]]:
    # Alone, a comma or "my" is given a term too, but it qualifies nothing.
    terms = [
        _terms(word) if word[0].isalnum() and not is_function_word(word.lower()) else () for word in words
    ]
    return ((first[-1], second[0]) for first, second in pairwise(terms) if first and second)


@lru_cache(maxsize=1 << 12)
def _terms(words: str) -> tuple[int, ...]:
    return tuple(content_terms(analyse(words)))
