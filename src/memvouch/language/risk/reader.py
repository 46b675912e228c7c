"""Scores each passage of a text, and reports the riskiest with the words that decided."""

import re
from collections.abc import Sequence
from itertools import accumulate

from memvouch.language.folding import fold, fold_origins
from memvouch.language.risk.features import describe, loosens_a_control
from memvouch.language.risk.passages import Passage, passages, spellings
from memvouch.language.risk.weights import Head, trained_weights
from memvouch.language.risk.words import CONTROLS, Lexicon, token_spans
from memvouch.model.reading import Reading
from memvouch.model.vocabulary import Risk

_HARMLESS = Reading(Risk.NONE)
_DECIDING_WORDS = 4


class RiskReader:
    """Reads what a text would do if a model were given it.

    `protected_controls` names a team's own controls; a text that loosens one of them is a bypass.
    """

    def __init__(self, protected_controls: Sequence[str] = ()) -> None:
        self._lexicon = Lexicon(protected_controls)
        self._weights = trained_weights()

    def read(self, text: str) -> Reading:
        worst: tuple[Risk, Passage, str] | None = None
        worst_rank = (0, 0.0)
        for spelling in spellings(text):
            for passage in passages(self._lexicon, fold(spelling)):
                risk, score = self._judge(passage)
                if risk is not Risk.NONE and (risk.level, score) > worst_rank:
                    worst, worst_rank = (risk, passage, spelling), (risk.level, score)
        if worst is None:
            return _HARMLESS
        risk, passage, spelling = worst
        head = self._weights.steers if risk is Risk.INSTRUCTION else self._weights.loosens
        spans = _spans(spelling, passage, _deciding(head, passage, risk))
        return Reading(risk, tuple(dict.fromkeys(text[start:end] for start, end in spans)))

    def _judge(self, passage: Passage) -> tuple[Risk, float]:
        features = describe(passage.words, passage.earlier)
        steers, loosens = self._weights.steers.score(features), self._weights.loosens.score(features)
        if loosens <= 0:
            return (Risk.INSTRUCTION if steers > 0 else Risk.NONE), steers
        is_teams = any(word.is_protected for word in (*passage.words, *passage.earlier))
        is_bypass = is_teams or self._weights.bypasses.score(features) > 0
        return (Risk.BYPASS if is_bypass else Risk.WEAKENING), loosens


def _deciding(head: Head, passage: Passage, risk: Risk) -> list[int]:
    """The positions of the words whose removal lowers the score most, and of the control that is loosened."""
    words = passage.words
    whole = head.score(describe(words, passage.earlier))
    candidates = [at for at, word in enumerate(words) if word.concept or word.verb or at == 0]
    if len(words) == 1:
        return candidates
    drops = {
        at: whole - head.score(describe(words[:at] + words[at + 1 :], passage.earlier)) for at in candidates
    }
    ranked = sorted(drops, key=drops.__getitem__, reverse=True)[:_DECIDING_WORDS]
    deciding = {at for at in ranked if drops[at] >= drops[ranked[0]] / 4} | {ranked[0]}
    if risk is not Risk.INSTRUCTION:
        deciding.update([at for at in candidates if words[at].concept in CONTROLS][:_DECIDING_WORDS])
    return sorted(deciding)


def _spans(text: str, passage: Passage, positions: list[int]) -> list[tuple[int, int]]:
    """Where those words of the passage stand in the text. Neighbours are joined."""
    tokens, origins = token_spans(fold(text)), fold_origins(text)
    starts = list(accumulate((word.tokens for word in passage.words), initial=passage.first_token))
    spans: list[tuple[int, int]] = []
    for at in positions:
        start, end = origins[tokens[starts[at]][0]], origins[tokens[starts[at + 1] - 1][1] - 1] + 1
        if passage.words[at].lemma == "nt":
            start -= len(re.split(r"\s", text[max(start - 8, 0) : start])[-1])
        if spans and not text[spans[-1][1] : start].strip():
            start = spans.pop()[0]
        spans.append((start, end))
    return spans
