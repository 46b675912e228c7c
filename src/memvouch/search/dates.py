"""The stretch of time that a question names. Days are taken as UTC.

dateparser translates the dates of a question that is not in English. `10.01.2024` is in January, and
`10/01/2024` is in October only in an English question.
"""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from typing import NamedTuple

from memvouch.text.date_words import with_english_dates
from memvouch.text.numbers import numbers_in
from memvouch.text.terms import plain, seems_english

DAY = 86_400_000_000

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    "|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_PREPOSITION = r"(?:in|during|last|this|early|late|mid)[ -]"
# The most exact first. A month or a year alone needs a preposition, as "may" and "2048" have other uses.
_FORMS = (
    rf"\b{_YEAR}-(?P<month>\d\d?)(?:-{_DAY})?(?!\d)",
    rf"(?<![\d.])\b(?P<month>0?[1-9]|1[0-2])/{_DAY}/{_YEAR}\b",
    rf"(?<![\d.])\b{_DAY}[./](?P<month>\d\d?)[./]{_YEAR}\b",
    rf"\b{_DAY} (?:of )?(?P<month>{_MONTH})\b(?:[.,]* ?{_YEAR}\b)?",
    rf"\b(?P<month>{_MONTH})\.? {_DAY}\b(?:,? ?{_YEAR}\b)?",
    rf"\b(?P<month>{_MONTH})[.,]* (?:of )?{_YEAR}\b",
    rf"\b{_PREPOSITION}(?P<month>{_MONTH})\b",
    rf"\b(?:{_PREPOSITION}|(?:spring|summer|autumn|fall|winter) ){_YEAR}\b",
)
_NAMED = {"today": "0 day ago", "yesterday": "1 day ago", "day before yesterday": "2 day ago"} | {
    f"{word} {unit}": f"{count} {unit} ago"
    for word, count in (("this", 0), ("last", 1), ("past", 1))
    for unit in ("week", "month", "year")
}
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905
_RELATIVE = re.compile(
    rf"\b(?:{'|'.join(_NAMED)}|last night|(?:on|last) (?P<weekday>{'|'.join(_WEEKDAYS)})"
    r"|\w{1,8} (?:day|week|month|year)s? ago)\b"
)
_STRETCHES = {"day": (1, 0, 1), "week": (7, 6, 10), "month": (30, 30, 45)}
"""The days in a unit, how many days earlier than that its stretch starts, and how many the stretch lasts."""
_MOST_AGO = 1000
_ANY_DATE = re.compile("|".join([*_MONTHS, "day", "night", "week", "month", "year", "19", "20"]))
_WORD = re.compile(r"\w+")


class Period(NamedTuple):
    start: int
    end: int
    words: str
    """The part of the question that names it."""


def period_in(text: str, now: int, latest: Callable[[], int]) -> Period | None:
    """Times are in microseconds. A date with no year is the last such one up to `latest`."""
    try:
        if seems_english(text):
            return _in_english(text.lower(), now, latest)
        english = with_english_dates(text)
        period = _in_english(english, now, latest) or _in_english(text.lower(), now, latest)
    except (ValueError, OverflowError, OSError):  # There is no such day.
        return None
    translated = (word for word in _WORD.findall(text.lower()) if plain(word) not in plain(english))
    return period and period._replace(words=" ".join([period.words, *translated]))


def _in_english(text: str, now: int, latest: Callable[[], int]) -> Period | None:
    if not _ANY_DATE.search(text):
        return None
    for form in _FORMS:
        if found := re.search(form, text):
            return Period(*_period(found.groupdict(), latest), found[0])
    if (found := _RELATIVE.search(text)) and (stretch := _before(found, now)):
        return Period(*stretch, found[0])
    return None


def _before(found: re.Match[str], now: int) -> tuple[int, int] | None:
    today, date = now // DAY * DAY, datetime.fromtimestamp(now // 1_000_000, UTC)
    if found[0] == "last night":
        return today - DAY, today + DAY
    if found["weekday"]:
        start = today - ((date.weekday() - _WEEKDAYS.index(found["weekday"]) - 1) % 7 + 1) * DAY
        return start, start + DAY
    number, unit, _ = _NAMED.get(found[0], found[0]).split()
    if not (values := numbers_in(number, loosely=True)) or (count := int(min(values[0]))) > _MOST_AGO:
        return None
    if (unit := unit.rstrip("s")) == "year":
        return _microseconds(date.year - count, 1, 1), _microseconds(date.year - count + 1, 1, 1)
    each, earlier, days = _STRETCHES[unit]
    start = today - (count * each + earlier) * DAY
    return start, min(start + days * DAY, today + DAY)


def _period(parts: dict[str, str | None], latest: Callable[[], int]) -> tuple[int, int]:
    name, day = parts.get("month"), parts.get("day")
    month = 1 if name is None else int(name) if name.isdigit() else _MONTHS.index(name[:3]) + 1
    if written := parts.get("year"):
        year = int(written)
    else:
        last = datetime.fromtimestamp(latest() // 1_000_000, UTC)
        year = last.year - ((month, int(day or 1)) > (last.month, last.day))
    start = _microseconds(year, month, int(day or 1))
    if day:
        return start, start + DAY
    if name and month < 12:
        return start, _microseconds(year, month + 1, 1)
    return start, _microseconds(year + 1, 1, 1)


def _microseconds(year: int, month: int, day: int) -> int:
    return int(datetime(year, month, day, tzinfo=UTC).timestamp()) * 1_000_000
