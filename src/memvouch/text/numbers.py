"""Reads the numbers in a text, however they are spelled."""

import re
from collections.abc import Iterator
from decimal import Decimal

from memvouch.text.folding import fold


def _counted(words: str, first: int = 0, step: int = 1) -> dict[str, int]:
    return {word: first + at * step for at, forms in enumerate(words.split()) for word in forms.split("/")}


_ENGLISH = (
    _counted(
        "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
        " seventeen eighteen nineteen"
    )
    | _counted("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10)
    | {"dozen": 12, "hundred": 100, "thousand": 1000, "million": 10**6, "billion": 10**9}
)
_MULTIPLIERS = {"dozen", "hundred", "thousand", "million", "billion"}
_OTHER_WORDS = (
    _counted(
        "a/an/once/single/first twice/both/couple/pair/twins/second thrice/third fourth fifth sixth seventh eighth"
        " ninth tenth eleventh twelfth",
        1,
    )
    | _counted("un/uno/una dos tres cuatro cinco seis siete ocho nueve diez", 1)
    | _counted("une deux trois quatre cinq six sept huit neuf dix onze douze", 1)
    | _counted("ein/eine/einen/eins zwei drei vier funf sechs sieben acht neun zehn elf zwolf", 1)
    | _counted("een twee drie vier vyf ses sewe agt nege tien elf twaalf", 1)
)
_SUFFIXES = {"k": 1000, "m": 10**6, "bn": 10**9}
_TOKEN = re.compile(
    r"(\d{1,3}(?:[ ']\d{3})+(?!\d)|\d+(?:[.,]\d+)*)(?:(k|m|bn)\b|(?<!:\d\d)(?=(?::\d\d)? ?(p\.?m)\b))?|[^\W\d_]+|[^\s-]"
)
_GROUPED = re.compile(
    r"[1-9]\d{0,2}(?:(?:,\d\d)*,\d{3}(?:,\d{3})*(?:\.\d+)?|(?:\.\d{3})+(?:,\d+)?|(?:[ ']\d{3})+)"
)


def numbers_in(text: str, *, loosely: bool = False) -> list[set[Decimal]]:
    """List each number as the values that it may have: 1,500 is 1500, or 1.5 in some countries.

    `loosely` also counts words that only imply one, such as "a" and "twice", and those of other languages.
    """
    found: list[set[Decimal]] = []
    words: list[str] = []
    for token in _TOKEN.finditer(fold(text) + " ."):
        word = token[0]
        if word in _MULTIPLIERS and not words and token.string[token.start() - 2].isdigit() and found:
            found[-1] = {value * _ENGLISH[word] for value in found[-1]}
        elif word in _ENGLISH:
            words.append(word)
        elif not (word == "and" and words and words[-1] in _MULTIPLIERS):
            found += ({Decimal(value)} for value in _spelled(words))
            words = []
            if token[1]:
                found += _written(token[1], token[2], afternoon=bool(token[3]))
            elif loosely and word in _OTHER_WORDS:
                found.append({Decimal(_OTHER_WORDS[word])})
    return found


def _written(digits: str, suffix: str | None, *, afternoon: bool) -> list[set[Decimal]]:
    values = set()
    if _GROUPED.fullmatch(digits):
        mark = re.findall(r"\D", digits)[0]
        values.add(Decimal(digits.replace(mark, "").replace(",", ".")))
    if re.fullmatch(r"\d+(?:[.,]\d+)?", digits) and not (values and digits.endswith("000")):
        values.add(Decimal(digits.replace(",", ".")))
    if not values:  # A version, an address or a date.
        return [{Decimal(part)} for part in re.findall(r"\d+", digits)]
    if suffix:
        values |= {value * _SUFFIXES[suffix] for value in values}
    return [values | {value + 12 for value in values if afternoon and value < 12}]


def _spelled(words: list[str]) -> Iterator[int]:
    """Add up "two hundred five"; "five two" is two numbers."""
    total, group, room = 0, 0, 0
    for at, word in enumerate(words):
        value = _ENGLISH[word]
        if word in _MULTIPLIERS:
            group, room = (group or 1) * value, value
            if value >= 1000:
                total, group = total + group, 0
            continue
        if at and value >= room:
            yield total + group
            total, group = 0, 0
        group, room = group + value, 10 if value >= 20 else 0
    if words:
        yield total + group
