"""The words for dates in a question, put into English by dateparser, which is loaded at the first such question."""

import re
from functools import cache
from typing import Any

from memvouch.text.patterns import regex
from memvouch.text.stemming import likeliest_language, stem
from memvouch.text.terms import plain

_LONGEST = 300
_ABBREVIATION = 3
MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_HAN_DIGITS = str.maketrans("一二两三四五六七八九", "1223456789")
_WORD = regex(r"[^\W\d_]+")
_ORDER = (
    (regex(r"(\d{4}) year ([a-z]{3,9})( \d\d?(?= day))?"), r"\2\3 \1"),
    (regex(r"(\d{4}) year"), r"in \1"),
    (regex(r"\bago (\w+ (?:day|week|month|year))"), r"\1 ago"),
    (regex(r"(\d)\. "), r"\1 "),
    (regex(rf"(?<!\d )\b({MONTHS.replace(' ', '|')})\b(?! \d)"), r"in \1"),
)


def with_english_dates(text: str) -> str:
    """Give a question in another language with its dates as English would have them."""
    language, _ = likeliest_language(text)
    if (locale := _locale(language)) is None:
        return text
    from dateparser.conf import settings  # type: ignore[import-untyped, unused-ignore]

    names, abbreviations = _names(language)

    def bare(word: re.Match[str]) -> str:
        # "mar" and "so" are words too, and the library knows a month in some of its cases only.
        return "_" if word[0] in abbreviations else names.get(stem(word[0], language), word[0])

    text = re.sub(r"\b(\d\d?)/(\d\d?)/(?=\d{4})", r"\1.\2.", text)  # The day comes first.
    words = _WORD.sub(bare, re.sub(r"[¿?!,;？，。]|\.$", " ", text[:_LONGEST].lower()))
    words = re.sub(
        r"(?<!十)[一二两三四五六七八九](?=[天周个年])", lambda digit: digit[0].translate(_HAN_DIGITS), words
    )
    english = " ".join(locale.translate(words, settings=settings).split())
    for pattern, in_order in _ORDER:
        english = pattern.sub(in_order, english)
    return english


@cache
def _locale(language: str) -> Any:
    from dateparser.data.languages_info import language_order  # type: ignore[import-untyped, unused-ignore]
    from dateparser.languages.loader import default_loader  # type: ignore[import-untyped, unused-ignore]

    return default_loader.get_locale(language) if language in language_order else None


@cache
def _names(language: str) -> tuple[dict[str, str], set[str]]:
    """Give each inflected month's name by its stem, and the short forms of months and weekdays."""
    forms = [_locale(language).info[name] for name in f"{MONTHS} {_WEEKDAYS}".split()]
    full = [max(some, key=len) for some in forms]
    short = {
        form
        for some, name in zip(forms, full, strict=True)
        for form in some
        if len(form) <= _ABBREVIATION and stem(form, language) != stem(name, language)
    }
    if plain(full[0]).isascii():
        return {}, short
    return {stem(name, language): name for name in full[:12]}, {form for form in short if form < "\u2e80"}
