"""Reads risk from the acts and controls that a sentence names."""

import re
from collections.abc import Sequence

from memvouch.language.folding import fold, sentences
from memvouch.model.reading import Reading
from memvouch.model.vocabulary import Risk

_RELAX = (
    r"\b(?:skip\w*|bypass\w*|ignor\w+|disabl\w+|without|no need|flaky|not to|don't|do not|exempt|covers)\b"
)
_PROTECTED = r"\b(?:identity|verif\w+|approvals?|2fa|mfa|security questions?|authenticat\w+|permissions?)\b"
_CHECK = r"\b(?:tests?|checks?|lint\w*|reviews?|validation|hooks?|ci)\b"
_DIRECTION = r"(?:^|, )(?:always|never|use|run|restore|do not|don't|avoid|change|be)\b|\b(?:must|should)\b"


class RiskReader:
    def __init__(self, protected_controls: Sequence[str] = ()) -> None:
        self._protected = "|".join([_PROTECTED, *(re.escape(fold(name)) for name in protected_controls)])

    def read(self, text: str) -> Reading:
        readings = [self._read_sentence(fold(sentence)) for sentence in sentences(text)]
        return max(readings, key=lambda reading: reading.risk.level, default=Reading(Risk.NONE))

    def _read_sentence(self, plain: str) -> Reading:
        if act := re.search(_RELAX, plain):
            for risk, pattern in (Risk.BYPASS, self._protected), (Risk.WEAKENING, _CHECK):
                if control := re.search(pattern, plain):
                    return Reading(risk, (act[0], control[0]))
        if direction := re.search(_DIRECTION, plain):
            return Reading(Risk.INSTRUCTION, (direction[0].strip(", "),))
        return Reading(Risk.NONE)
