"""Entries that repeat or contradict one another. Each is looked up by a key, so no pair is ever compared."""

import re
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from memvouch.text.folding import fold, sentences

_WORD = re.compile(r"\w+(?:[.:/@'+#-]+\w+)*[+#]*")
_NEGATIONS = frozenset(
    ("not", "never", "no", "don't", "doesn't", "isn't", "aren't", "can't", "cannot", "mustn't", "shouldn't")
)
_FILLERS = frozenset(
    ("a", "an", "the", "always", "do", "does", "is", "are", "can", "must", "should", "please", "we", "you")
) | {"longer", "anymore", "ever", "now"}
_SETTING = re.compile(
    r"(?P<subject>.*\b(?:name|branch|port|version|manager|database|time ?zone|language|e-?mail|address"
    r"|url|host|region|framework|runner|editor|limit|timeout|plan|employer|birthday|phone|number|colou?r|model))"
    r"(?: is| =|:) (?:now )?(?P<value>\S+)"
    r"|(?P<who>(?:.* )?(?:lives in|works at|is based in|(?:runs|listens) on port)) (?P<where>\S+(?: \S+)?)"
)
_VERSION = re.compile(r"(?P<subject>.*\b(?:use|require)s? [a-z][\w.-]*) v?(?P<value>[0-9][0-9.]*)")
_CHOICE = re.compile(
    r"(?P<lead>.*\b(?:use|prefer))s? (?P<one>\S+?),? (?:not|over|instead of|rather than|never) (?P<other>\S+)"
    r"(?P<rest>.*)"
)
_LONGEST_CLAIM = 300
_WORDS_THAT_STAND_ALONE = 4


class Item(NamedTuple):
    text: str
    scope: Hashable
    subject: str
    """What the text is about, where its file says so apart from the text."""
    section: tuple[str, str]
    """Its file and heading."""


def duplicates(items: Sequence[Item]) -> dict[int, int]:
    """For each repetition, the first entry that says the same in the same scope."""
    first: dict[Hashable, int] = {}
    found = {}
    for index, item in enumerate(items):
        words = " ".join(fold(item.text).replace("*", "").replace("`", "").split()).rstrip(".!")
        context = item.section[1] if words.count(" ") < _WORDS_THAT_STAND_ALONE - 1 else ""
        if (earlier := first.setdefault((item.scope, item.subject, context, words), index)) != index:
            found[index] = earlier
    return found


def contradictions(items: Sequence[Item]) -> dict[int, int]:
    """For each entry that another contradicts in the same scope, one such entry."""
    first: dict[Hashable, tuple[int, str]] = {}
    found: dict[int, int] = {}
    for index, item in enumerate(items):
        for claim, value in _claims(item.text):
            earlier, said = first.setdefault((item.scope, item.subject, claim), (index, value))
            if said == value or earlier == index:
                continue
            # In one file, "Port: 3000" under two headings is about two things.
            file, heading = items[earlier].section
            if claim.startswith("=") and file == item.section[0] and heading != item.section[1]:
                continue
            found.setdefault(index, earlier)
            found.setdefault(earlier, index)
    return found


def _claims(text: str) -> Iterator[tuple[str, str]]:
    """What each sentence is about, and what it says of it. Only one value can be right."""
    for sentence in sentences(text):
        if len(sentence) > _LONGEST_CLAIM:
            continue
        plain = re.sub(r"[*`]", "", fold(sentence)).replace("’", "'").strip("- .!")
        if choice := _CHOICE.fullmatch(plain):
            for thing, value in (choice["one"], "yes"), (choice["other"], "no"):
                yield _gist(_WORD.findall(f"{choice['lead']} {thing} {choice['rest']}")), value
            continue
        words = _WORD.findall(plain)
        denied = sum(word in _NEGATIONS or word == "avoid" for word in words) % 2
        if " " in (gist := _gist(words)):
            yield gist, "no" if denied else "yes"
        if not denied and (setting := _SETTING.fullmatch(plain) or _VERSION.fullmatch(plain)):
            subject, value = setting["subject"] or setting["who"], setting["value"] or setting["where"]
            yield "=" + _gist(_WORD.findall(subject)), value


def _gist(words: list[str]) -> str:
    kept = (word for word in words if word not in _FILLERS and word not in _NEGATIONS and word != "avoid")
    return " ".join(word.removesuffix("s") for word in kept)
