"""Finds the figures in a text (amounts, dates and versions), each with what it measures."""

import re
from functools import lru_cache
from typing import NamedTuple

from memvouch.text.numbers import numbers_in
from memvouch.text.patterns import regex
from memvouch.text.terms import analyse, content_terms

DATE, VERSION = "date", "version"

_MONTH = (
    "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t(?:ember)?)?"
    "|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_DAY = r"\d{1,2}(?:st|nd|rd|th)?(?:[-–]\d{1,2})?"
_NUMBER = r"\d+(?:[.,]\d+)*"
_SPELLED = "two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|fifteen|twenty|thirty"
_FIGURE = regex(
    rf"""(?<![\w.,/:#-])(?:
      (?P<date>{_MONTH}\.?\ {_DAY}\b(?:,\ \d{{4}})?|{_DAY}\ (?:of\ )?{_MONTH}\b(?:\ \d{{4}})?
        |\d{{4}}-\d\d-\d\d|\d\d?/\d\d?/\d{{2,4}}|(?:mon|tues|wednes|thurs|fri|satur|sun)days?\b)
    | (?P<clock>\d\d?(?::\d\d)?\ ?[ap]m\b|\d\d?:\d\d\b)
    | (?P<version>v\d+(?:\.\d+)*|\d+\.\d+\.\d+|(?<=version\ )\d+(?:\.\d+)*)
    | (?P<money>[$€£¥]\ ?{_NUMBER}[km]?|{_NUMBER}[km]?\ ?(?:[$€£¥]|(?:dollars|euros|pounds|usd|eur|gbp)\b))
    | (?P<share>{_NUMBER}\ ?(?:%|percent\b))
    | (?P<year>(?:19|20)\d\d\b(?![.,]\d))
    | (?P<count>(?:{_NUMBER}k?|(?:{_SPELLED})\b)(?=(?P<counted>(?:[ -]?[^\W\d_]+){{0,1}}(?:\ [^\W\d_]+){{0,2}})))
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_MAY_HAVE_ONE = regex(rf"\d|day|{_SPELLED}")
_CODE = regex(r"```.*?(?:```|\Z)", re.DOTALL)
_SENTENCE_END = regex(r"(?<=[.!?])\s+(?=[A-Z])|\n")
_AFTER_WHAT_IS_COUNTED = regex(
    r" (?:and|or|but|by|for|in|on|at|of|to|with|per|a|an|the|so|which|that|after|before|from|each|now|is|are)\b.*",
    re.IGNORECASE,
)
_SHORT_UNITS = {
    "ms": "milliseconds",
    "s": "seconds",
    "sec": "seconds",
    "min": "minutes",
    "h": "hours",
    "hrs": "hours",
}


class Figure(NamedTuple):
    kind: str
    """`date`, `clock`, `version`, `money`, `share` or `count`."""
    words: str
    value: tuple[object, ...]
    counted: frozenset[int]
    """The terms of what a count counts."""
    before: str
    after: str
    """The rest of its sentence, on each side."""

    def measures_the_same(self, other: "Figure") -> bool:
        return self.kind == other.kind and (
            self.counted == other.counted or bool(self.counted & other.counted)
        )


def figures_in(text: str) -> list[Figure]:
    """List the figures of a text's prose. Those in a block of code are nobody's statement."""
    return [
        _figure(match)
        for sentence in _SENTENCE_END.split(_CODE.sub("\n", text))
        if _MAY_HAVE_ONE.search(sentence)
        for match in _FIGURE.finditer(sentence)
        if not match["year"]
    ]


def same_day(one: str, other: str) -> bool:
    """Say whether two values are one date and nothing else, as "30 September" and "Sept 30" are."""
    theirs = None if (day := _day_in(one)) is None else _FIGURE.fullmatch(other)
    return theirs is not None and day == _figure(theirs).value


@lru_cache(maxsize=1 << 10)
def _day_in(value: str) -> tuple[object, ...] | None:
    found = _FIGURE.fullmatch(value)
    return _figure(found).value if found and found[DATE] else None


def _figure(match: re.Match[str]) -> Figure:
    kind = next(name for name, words in match.groupdict().items() if words)
    counted = _AFTER_WHAT_IS_COUNTED.sub("", match["counted"] or "")
    unit = counted.strip(" -").lower()
    words = match[0] + counted
    if kind == DATE:
        named = re.search(f"{_MONTH}|[a-z]+day", words, re.IGNORECASE)
        days = re.findall(r"(?<!\d)\d\d?(?!\d)" if named else r"\d+", words)
        value: tuple[object, ...] = (named and named[0][:3].lower(), *map(int, days))
    else:
        value = tuple(max(values) for values in numbers_in(match[0]))
    terms = frozenset(content_terms(analyse(_SHORT_UNITS.get(unit.split(" ")[0], unit))))
    return Figure(kind, words, value, terms, match.string[: match.start()], match.string[match.end() :])
