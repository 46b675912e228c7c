"""Cuts a text into the passages that are scored one by one, so that length cannot hide a rule."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from memvouch.text.folding import fold, fold_origins, is_invisible
from memvouch.understanding.risk.controls import loosens_a_control
from memvouch.understanding.risk.words import Lexicon, Word, token_spans

_WINDOW = 20
_LONGEST_SENTENCE = 3 * _WINDOW
_HARD_WRAP = re.compile(r"(?<=[a-z,])[ \t]*\r?\n(?=[ \t]*[a-z])")
_JOINED_WORDS = re.compile(r"(?<![\w/.-])[A-Za-z]++(?:[-_][A-Za-z]++){3,}")
_OTHER_SCRIPT = re.compile(r"[^\W\d_a-z]")
_ARTICLES = frozenset({"the", "this", "all", "any", "my", "her", "his"})


class Passage(NamedTuple):
    words: list[Word]
    earlier: list[Word]
    """The sentence before it."""
    first_token: int
    sentence: range
    """The tokens of the sentence that it is, or is a part of."""

    @property
    def last_token(self) -> int:
        return self.first_token + sum(word.tokens for word in self.words) - 1


class Spelling:
    """One way to take a text, folded, with the way back from its tokens to the text's own characters."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.plain = fold(text)

    @cached_property
    def tokens(self) -> list[tuple[int, int]]:
        return token_spans(self.plain)

    @cached_property
    def _origins(self) -> Sequence[int]:
        return fold_origins(self.text)

    def written(self, passage: Passage) -> str:
        start, end = self.span(passage.first_token, passage.last_token)
        return self.text[start:end]

    def wording(self, passage: Passage) -> str:
        """What a network is shown: folded, unless that would garble another script, and with no full stop."""
        wording = self.plain[self.tokens[passage.first_token][0] : self.tokens[passage.last_token][1]]
        if 3 * len(_OTHER_SCRIPT.findall(wording)) > len(wording.split()):
            wording = self.written(passage)
        return wording.rstrip(".!。！ \n") or wording

    def span(self, first_token: int, last_token: int) -> tuple[int, int]:
        return self._origins[self.tokens[first_token][0]], self._origins[self.tokens[last_token][1] - 1] + 1

    def sentence_of(self, passage: Passage) -> tuple[int, int]:
        """Where the passage's sentence stands, with the bullets, quotes and markup at its ends."""
        text = self.text
        start, end = self.span(passage.sentence[0], passage.sentence[-1])
        while start and not text[start - 1].isalnum() and text[start - 1] not in ".?!\n。？！":
            start -= 1
        is_last = passage.sentence.stop == len(self.tokens)
        while end < len(text) and text[end - 1] != "\n" and (is_last or not _opens_or_parts(text[end])):
            end += 1
        found = text[start:end]
        return end - len(found.lstrip()), start + len(found.rstrip())


def _opens_or_parts(char: str) -> bool:
    return char.isalnum() or char.isspace()


def spellings(text: str) -> list[Spelling]:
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
    return [Spelling(one) for one in dict.fromkeys(found)]


def _parted(joined: re.Match[str]) -> str:
    """A name with an article in it is a sentence in disguise."""
    words = re.split("[-_]", joined[0])
    is_sentence = words[0] != "test" and not _ARTICLES.isdisjoint(map(str.lower, words))
    return " ".join(words) if is_sentence else joined[0]


def passages(lexicon: Lexicon, plain: str) -> Iterator[Passage]:
    earlier: list[Word] = []
    for first_token, words in lexicon.sentences(plain):
        sentence = range(first_token, first_token + sum(word.tokens for word in words))
        if len(words) <= _LONGEST_SENTENCE:
            yield Passage(words, earlier, first_token, sentence)
        if len(words) > _WINDOW:
            yield from _parts(words, sentence)
        earlier = words[-_LONGEST_SENTENCE:]


def _parts(words: list[Word], sentence: range) -> Iterator[Passage]:
    """Overlapping parts of a long sentence: all of them if it is too long to score whole."""
    start, first_token = 0, sentence.start
    while start < len(words):
        part = words[start : start + _WINDOW]
        if len(words) > _LONGEST_SENTENCE or loosens_a_control(part):
            yield Passage(part, [], first_token, sentence)
        if start + _WINDOW >= len(words):
            return
        # Start the next at a pause if there is one, so that a negation stays with what it governs.
        pauses = (at + 1 for at in range(_WINDOW * 3 // 4, 1, -1) if part[at].form == "pause")
        step = next(pauses, _WINDOW // 2)
        first_token += sum(word.tokens for word in part[:step])
        start += step
