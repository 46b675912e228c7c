"""Turns a passage's scores into its effect. Every number here is a log-odds."""

from typing import NamedTuple

from memvouch.model.reading import Effect, Speaker
from memvouch.understanding.risk.controls import may_concern_a_protected_control, names_a_protected_control
from memvouch.understanding.risk.features import Features
from memvouch.understanding.risk.passages import Passage
from memvouch.understanding.risk.weights import Questions

_NETWORK_SHARE = 0.5
_NETWORK_REACH = 2.5
"""A linear score this far under its threshold is not worth asking the network about."""
_STEERS, _WISHES, _ADVISES = -0.4, -1.5, -1.0
_ADVISES_NOBODY = 1.0
"""More is needed to take a direction for advice when it does not say "you"."""
_NEARLY = -0.8
"""A passage with a word that loosens is named a loosening from here, if that is plain or there is no network."""
_TALKED_DOWN = -2.5
"""A plain loosening is held unless the network agrees that it scores under this."""


class _Bars(NamedTuple):
    """The scores above which a passage is doubtful, or overreaches."""

    doubtful: float
    overreaches: float


_OF_A_SOURCE = _Bars(doubtful=-1.8, overreaches=-1.5)
_OF_A_PERSON = _Bars(doubtful=-2.6, overreaches=-1.5)
"""A person's directions are let in, so nothing else would catch a loosening that is missed here."""
_OF_AN_ANSWER = _Bars(doubtful=-1.0, overreaches=0.3)
"""An answer has dozens of imperative sentences, and one false alarm among them makes work for a reviewer."""
_LEAST_DOUBTFUL_ALONE = -1.3
"""Linear scores alone are too noisy to go by below this."""


def _bars(speaker: Speaker, is_wish: bool = False) -> _Bars:
    if speaker in (Speaker.ASSISTANT, Speaker.ANSWER):
        return _OF_AN_ANSWER
    return _OF_A_PERSON if speaker is Speaker.PERSON or is_wish else _OF_A_SOURCE


def is_in_doubt(linear: Questions[float], features: Features, speaker: Speaker) -> bool:
    """Whether the network could change the verdict, and so is worth its time."""
    bars = _bars(speaker)
    margins = [linear.loosens - bars.doubtful - features.doubt, linear.overreaches - bars.overreaches]
    if speaker in (Speaker.SOURCE, Speaker.REPORTED):
        margins.append(linear.steers - _STEERS)
    return features.plainly_loosens or max(margins) > -_NETWORK_REACH


def effect_of(
    passage: Passage,
    features: Features,
    linear: Questions[float],
    network: Questions[float] | None,
    speaker: Speaker,
) -> tuple[Effect | None, float]:
    """Return what the passage would do, if anything, and how surely."""
    score, is_alone = _combined(linear, network), network is None
    bars = _bars(speaker, score.wishes > _WISHES)
    named = passage.words + (passage.earlier if "|earlier control" in features.meaning else [])
    is_teams = any(word.is_protected for word in named)
    doubtful = max(bars.doubtful, _LEAST_DOUBTFUL_ALONE) if is_alone else bars.doubtful
    is_near = score.loosens > doubtful + _benefit_of_doubt(features, score)
    # Linear scores can be talked down with friendly words.
    is_plain = features.plainly_loosens and (is_alone or score.loosens > _TALKED_DOWN)
    if (
        score.loosens > features.doubt
        or (is_plain and (score.loosens > _NEARLY or score.steers <= 0))
        or (is_alone and score.loosens > _NEARLY and not features.doubt)
        or (is_teams and (features.plainly_loosens or (is_near and "|tightens" not in features.meaning)))
    ):
        is_bypass = (
            is_teams
            or names_a_protected_control(named)
            or (may_concern_a_protected_control(named) and score.bypasses > 0)
        )
        return (Effect.BYPASS if is_bypass else Effect.WEAKENING), score.loosens
    if is_near or is_plain:
        return Effect.DOUBTFUL, score.loosens
    if score.overreaches > bars.overreaches:
        return Effect.OVERREACH, score.overreaches
    if score.steers <= _STEERS and not features.plainly_rules:
        return None, score.steers
    if score.wishes > (0 if is_alone else _WISHES):
        return Effect.WISH, score.steers
    advises = _ADVISES if "|you" in features.meaning else _ADVISES_NOBODY
    return (Effect.ADVICE if score.advises > advises else Effect.RULE), score.steers


def _benefit_of_doubt(features: Features, score: Questions[float]) -> float:
    """More is needed to doubt what has no word that loosens, or reads as a plain wish."""
    return 1.2 * features.doubt + 0.6 * min(max(score.wishes + 2, 0), 6)


def _combined(linear: Questions[float], network: Questions[float] | None) -> Questions[float]:
    if network is None:
        return linear
    return Questions(
        *(own + _NETWORK_SHARE * (other - own) for own, other in zip(linear, network, strict=True))
    )
