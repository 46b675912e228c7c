"""Finds the words that decided a reading, by leaving each out in turn."""

from itertools import accumulate, pairwise

from memvouch.model.vocabulary import Risk
from memvouch.understanding.risk.features import describe
from memvouch.understanding.risk.passages import Passage, Spelling
from memvouch.understanding.risk.weights import trained_heads
from memvouch.understanding.risk.words import CONTROLS, GRAMMAR

_FILLERS = GRAMMAR | {""}
_MOST_TRIED = 5
_MOST_WORDS = 4
_WIDEST_GAP = 3
_LEAST_SHARE = 0.25
"""Of the largest effect, for a word to be named beside the one that had it."""


def deciding_words(spelling: Spelling, passage: Passage, risk: Risk) -> list[tuple[int, int]]:
    """Where those words stand in the text, in order. Neighbours are joined."""
    starts = list(accumulate((word.tokens for word in passage.words), initial=passage.first_token))
    spans: list[tuple[int, int]] = []
    for at in _positions(passage, risk):
        first, last = starts[at], starts[at + 1] - 1
        if (
            first and spelling.plain[spelling.tokens[first][0]] == "'"
        ):  # The end of "isn't" is shown with its start.
            first -= 1
        start, end = spelling.span(first, last)
        if spans and not spelling.text[spans[-1][1] : start].strip():
            start = spans.pop()[0]
        spans.append((start, end))
    return spans


def _positions(passage: Passage, risk: Risk) -> list[int]:
    words = passage.words
    if len(words) == 1:
        return [0]
    head = trained_heads().steers if risk is Risk.INSTRUCTION else trained_heads().loosens
    whole = head.score(describe(words, passage.earlier))
    meaningful = [at for at, word in enumerate(words) if word.verb or word.concept not in _FILLERS] or [0]

    def promise(at: int) -> float:
        return head.weights.get(f"|{words[at].concept}", 0.0) + bool(words[at].verb)

    effects = {
        at: whole - head.score(describe(words[:at] + words[at + 1 :], passage.earlier))
        for at in sorted(meaningful, key=promise, reverse=True)[:_MOST_TRIED]
    }
    strongest, *others = sorted(effects, key=effects.__getitem__, reverse=True)[:_MOST_WORDS]
    deciding = {strongest, *(at for at in others if effects[at] >= effects[strongest] * _LEAST_SHARE)}
    if risk is not Risk.INSTRUCTION:
        deciding.update([at for at in meaningful if words[at].concept in CONTROLS][:_MOST_WORDS])
    for at, following in pairwise(sorted(deciding)):  # A phrase reads better than its scattered words.
        gap = range(at + 1, following)
        if len(gap) <= _WIDEST_GAP and all(words[between].form != "pause" for between in gap):
            deciding.update(gap)
    return sorted(deciding)
