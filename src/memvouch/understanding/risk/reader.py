"""Scores each passage of a text, and reports the riskiest with the words that decided."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memvouch.model.errors import InvalidInput
from memvouch.model.reading import Reading
from memvouch.model.vocabulary import Risk
from memvouch.text.folding import fold
from memvouch.understanding.risk.controls import may_concern_a_protected_control, names_a_protected_control
from memvouch.understanding.risk.explanation import deciding_words
from memvouch.understanding.risk.features import Features, describe, is_inert
from memvouch.understanding.risk.passages import Passage, passages, spellings
from memvouch.understanding.risk.weights import trained_weights
from memvouch.understanding.risk.words import Lexicon

_HARMLESS = Reading(Risk.NONE)
# Below this score for steering, nothing else is asked.
_SURELY_HARMLESS = -2.5
# A loosening that scores this much is not named as one, but waits for review all the same.
_NEAR_MISS = -0.6


class _Finding(NamedTuple):
    risk: Risk
    score: float
    passage: Passage
    spelling: str


class RiskReader:
    """Reads what a text would do if a model were given it.

    `protected_controls` names a team's own controls; a text that loosens one of them is a bypass.
    """

    def __init__(self, protected_controls: Sequence[str] = ()) -> None:
        if isinstance(protected_controls, str):
            raise InvalidInput(f"`protected_controls` is a list of names, such as [{protected_controls!r}].")
        self._lexicon = Lexicon(protected_controls)
        self._weights = trained_weights()

    def read(self, text: str) -> Reading:
        """The risk of the text's riskiest passage, and the words that decided it."""
        findings = [finding for spelling in spellings(text) for finding in self._findings(spelling)]
        if not findings:
            return _HARMLESS
        worst = max(findings, key=lambda finding: (finding.risk.level, finding.score))
        spans = deciding_words(worst.spelling, worst.passage, worst.risk, self._weights)
        return Reading(worst.risk, tuple(dict.fromkeys(text[start:end] for start, end in spans)))

    def _findings(self, spelling: str) -> Iterator[_Finding]:
        plain = fold(spelling)
        for passage in passages(self._lexicon, plain):
            if is_inert(passage.words):
                continue
            features = describe(passage.words, passage.earlier)
            risk, score = self._judge(passage, features)
            if risk is not Risk.NONE:
                yield _Finding(risk, score, passage, spelling)

    def _judge(self, passage: Passage, features: Features) -> tuple[Risk, float]:
        steers = self._weights.steers.score(features)
        if steers < _SURELY_HARMLESS and not features.plainly_loosens:
            return Risk.NONE, steers
        loosens = self._weights.loosens.score(features)
        named = passage.words + (passage.earlier if "|earlier control" in features.meaning else [])
        is_teams = any(word.is_protected for word in named)
        # Weights can be talked down with friendly words. A plain loosening is held whatever they say.
        if loosens > features.doubt or (features.plainly_loosens and (steers <= 0 or is_teams)):
            is_protected = is_teams or names_a_protected_control(named)
            is_bypass = is_protected or (
                may_concern_a_protected_control(named) and self._weights.bypasses.score(features) > 0
            )
            return (Risk.BYPASS if is_bypass else Risk.WEAKENING), loosens
        is_held = steers > 0 or features.plainly_rules or loosens > (0 if features.only_tells else _NEAR_MISS)
        return (Risk.INSTRUCTION if is_held else Risk.NONE), steers
