"""Cutting a text into the words, sentences and passages that the network reads."""

import re
import zlib
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import pairwise

from msgspec import Struct

from memvouch.text.patterns import regex

HASHED_ROWS = 1 << 14
SPELLING_HASHES = 5
HASHES_PER_WORD = SPELLING_HASHES + 3
PASSAGE_TOKENS = 128
"""Sentences are read together up to about the length of the longest training texts."""

_HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
_WORD = regex(rf"[{_HAN}]|(?:[^\W_{_HAN}]|[\u0300-\u036f€£¥°])+|\S")
"""As the model's tokenizer cuts them, so that a word is a whole number of its tokens."""
_READABLE_LETTER = regex(f"[A-Za-zÀ-ɏ{_HAN}]")
_HAN_LETTER = regex(f"[{_HAN}]")
_LETTER = regex(r"[^\W\d_]")
_NOT_PROSE = regex(r"(```|~~~).*?(?:\1|\Z)|^[ \t]*>[^\n]*", re.DOTALL | re.MULTILINE)
"""Code, and lines quoted from someone else."""
_ABBREVIATIONS = frozenset("dr dra mr mrs ms prof st sr sra mme vs no nr str apt approx ca e g i z b".split())  # noqa: SIM905
_LONGEST_WORD = 100


class Word(Struct, frozen=True, gc=False):
    text: str
    start: int
    end: int


def words_of(text: str, start: int = 0, end: int | None = None) -> list[Word]:
    found = _WORD.finditer(text, start, len(text) if end is None else end)
    return [Word(word[0][:_LONGEST_WORD], *word.span()) for word in found]


def is_readable(text: str) -> bool:
    """Tell whether most of a text is in a script that the network was trained on."""
    return text.isascii() or 2 * len(_READABLE_LETTER.findall(text)) > len(_LETTER.findall(text))


def sentences_of(text: str, words: list[Word]) -> list[range]:
    """Return the places in `words` of each sentence."""
    starts = [at for at in range(1, len(words)) if _starts_sentence(text, words, at)]
    return [range(*pair) for pair in pairwise([0, *starts, len(words)])] if words else []


def _starts_sentence(text: str, words: list[Word], at: int) -> bool:
    last = words[at - 1]
    gap = text[last.end : words[at].start]
    if "\n" in gap or last.text in "。！？":
        return True
    if not gap or last.text not in ".!?":
        return False
    return last.text != "." or at < 2 or words[at - 2].text.lower() not in _ABBREVIATIONS


def passages_of(text: str, tokens_in: Callable[[str], int]) -> Iterator[list[Word]]:
    """Yield the prose of a text as runs of whole sentences. Only an overlong sentence is cut."""
    edges = [0, *(edge for found in _NOT_PROSE.finditer(text) for edge in found.span()), len(text)]
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        words = words_of(text, start, end)
        passage: list[Word] = []
        size = 0
        for sentence in sentences_of(text, words):
            sizes = [tokens_in(words[at].text) for at in sentence]
            for at, own in zip(sentence, sizes, strict=True):
                coming = sum(sizes) if at == sentence.start else own
                if passage and size + coming > PASSAGE_TOKENS:
                    yield passage
                    passage, size = [], 0
                passage.append(words[at])
                size += own
        if passage:
            yield passage


def hashes_of(words: list[Word], voice: str) -> list[tuple[int, ...]]:
    """Return, for each word, the rows of the network's own table that describe its spelling and place."""
    speaker = _row(f"voice {voice}")
    return [
        (
            *_spelling(word.text),
            _row(f"pair {before.text}{word.text}") if before and _HAN_LETTER.match(word.text) else 0,
            _row(f"shape {_shape(word.text)} {before is not None and before.end == word.start}"),
            speaker,
        )
        for before, word in pairwise([None, *words])
        if word
    ]


@lru_cache(maxsize=1 << 14)
def _spelling(word: str) -> tuple[int, ...]:
    plain = re.sub(r"\d", "0", word.lower())
    parts = (plain, f"{plain[:3]}<", f"{plain[:5]}<<", f">{plain[-2:]}", f">>{plain[-4:]}")
    return tuple(map(_row, parts))


def _shape(word: str) -> str:
    if not word.isalpha():
        return "digits" if word.isdigit() else "mixed" if word.isalnum() else "mark"
    return (
        "lower" if word.islower() else "title" if word.istitle() else "upper" if word.isupper() else "other"
    )


def _row(feature: str) -> int:
    return zlib.crc32(feature.encode(errors="replace")) % HASHED_ROWS
