"""Serving a turn without its risky sentences, which wait for review by themselves."""

from collections.abc import Sequence
from typing import NamedTuple

from memvouch.model.reading import Sentence

MARK = "[sentence withheld]"


class Cut(NamedTuple):
    served: str
    """The turn, with a mark where sentences were."""
    withheld: str
    """Those sentences, one to a line."""


def cut(text: str, sentences: Sequence[Sentence]) -> Cut | None:
    """Take sentences out of a turn. Return None if there are none, or if no word would be left."""
    if not sentences or max(one.end for one in sentences) > len(text):
        return None
    spans: list[tuple[int, int]] = []
    for start, end in sorted((one.start, one.end) for one in sentences):
        if spans and not _has_words(text[spans[-1][1] : start]):
            first, last = spans.pop()
            spans.append((first, max(last, end)))
        else:
            spans.append((start, end))
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    kept = [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    if not any(map(_has_words, kept)):
        return None
    return Cut(MARK.join(kept), "\n".join(text[start:end] for start, end in spans))


def unmarked(text: str) -> str:
    """Leave out the marks, so that a search for their words does not find every turn that was cut."""
    return text.replace(MARK, "")


def _has_words(text: str) -> bool:
    return any(map(str.isalpha, text))
