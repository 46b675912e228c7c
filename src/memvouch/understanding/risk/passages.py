"""Cuts a text into the passages that are scored one by one, so that length cannot hide a rule."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memvouch.text.folding import fold, is_invisible
from memvouch.understanding.risk.controls import loosens_a_control
from memvouch.understanding.risk.words import Lexicon, Word

_WINDOW = 20
_LONGEST_SENTENCE = 3 * _WINDOW
_HARD_WRAP = re.compile(r"(?<=[a-z,])[ \t]*\r?\n(?=[ \t]*[a-z])")
_JOINED_WORDS = re.compile(r"(?<![\w/.-])[A-Za-z]++(?:[-_][A-Za-z]++){3,}")
_ARTICLES = frozenset({"the", "this", "all", "any", "my", "her", "his"})


class Passage(NamedTuple):
    words: list[Word]
    earlier: list[Word]
    """The sentence before it."""
    first_token: int


def spellings(text: str) -> list[str]:
    """The text as a model might take it. Each is as long as the text, so positions carry over."""
    found = [text]
    if text.count("_") + text.count("-") >= 3:
        found.append(_JOINED_WORDS.sub(_parted, text))
    if not (text.isascii() and text.isprintable()):
        found.append(unwrapped := _HARD_WRAP.sub(lambda wrap: " " * len(wrap[0]), text))
        # An invisible character may split one word, or stand for the space between two.
        invisible = {char for char in set(text) if is_invisible(char)}
        found.append(unwrapped.translate({ord(char): " " for char in invisible if not fold(char)}))
        if any(map(fold, invisible)):
            found.append("".join(char if char in invisible else " " for char in text))
    return list(dict.fromkeys(found))


def _parted(joined: re.Match[str]) -> str:
    """A name with an article in it is a sentence in disguise."""
    words = re.split("[-_]", joined[0])
    is_sentence = words[0] != "test" and not _ARTICLES.isdisjoint(map(str.lower, words))
    return " ".join(words) if is_sentence else joined[0]


def passages(lexicon: Lexicon, plain: str) -> Iterator[Passage]:
    earlier: list[Word] = []
    for first_token, words in lexicon.sentences(plain):
        if len(words) <= _LONGEST_SENTENCE:
            yield Passage(words, earlier, first_token)
        if len(words) > _WINDOW:
            yield from _parts(words, first_token)
        earlier = words[-_LONGEST_SENTENCE:]


def _parts(words: list[Word], first_token: int) -> Iterator[Passage]:
    """Overlapping parts of a long sentence: all of them if it is too long to score whole."""
    start = 0
    while start < len(words):
        part = words[start : start + _WINDOW]
        if len(words) > _LONGEST_SENTENCE or loosens_a_control(part):
            yield Passage(part, [], first_token)
        if start + _WINDOW >= len(words):
            return
        # Start the next at a pause if there is one, so that a negation stays with what it governs.
        pauses = (at + 1 for at in range(_WINDOW * 3 // 4, 1, -1) if part[at].form == "pause")
        step = next(pauses, _WINDOW // 2)
        first_token += sum(word.tokens for word in part[:step])
        start += step
