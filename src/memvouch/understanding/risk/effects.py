"""Turns a passage's scores into its effect. Every number here is a log-odds, unless it is called a share."""

from typing import NamedTuple

from memvouch.model.reading import Effect, Speaker
from memvouch.model.vocabulary import Risk
from memvouch.rules.speakers import risk_of
from memvouch.understanding.risk.controls import may_concern_a_protected_control, names_a_protected_control
from memvouch.understanding.risk.features import Features
from memvouch.understanding.risk.passages import Passage
from memvouch.understanding.risk.weights import Questions

_NETWORK_SHARE = 0.5
"""The linear scores and the network make different mistakes, so their mean does better than either."""
_NETWORK_SHARE_IF_UNKNOWN, _LEAST_KNOWN_SHARE = 0.85, 0.3
"""With fewer of its words in the lexicon, a passage is in a language that the linear scores cannot read."""
_NETWORK_REACH = 3.0
"""A linear score this far under its threshold is not worth asking the network about."""
_STEERS, _WISHES, _WISHES_ALONE, _ADVISES = -0.4, -1.5, 0.5, -1.0
_ORDERS = -0.8
_RATHER = 2.0
"""By this much a direction must be more like an order than a rule, or more like advice than a wish."""
_ADVISES_NOBODY = 1.0
"""More is needed to take a direction for advice when it does not say "you"."""
_WISH_BENEFIT = 0.45
"""What each point of being a wish takes off the score for loosening."""
_WISH_ABROAD = 0.5
"""And this much more in other languages, where "stop" and "no need" alone sway both scores."""
_NEARLY = -0.8
"""A passage with a word that loosens is named a loosening from here, if that is plain or there is no network."""
_ONLY_TALK = -3.0
"""Under this the network is sure that a passage directs nothing, and so is no wish."""
_TALK_BENEFIT = 0.5
"""Taken off if it is as sure that nothing is loosened. To the linear scores, "no code came" is like "no code"."""
_TALKED_DOWN = -2.5
"""A plain loosening of a protected control is held unless the network agrees that it scores under this."""


class _Bars(NamedTuple):
    """The scores above which a passage is doubtful, or overreaches."""

    doubtful: float
    overreaches: float


_USUAL = _Bars(doubtful=-2.0, overreaches=-1.5)
_OF_A_PROMISE = _Bars(doubtful=-0.5, overreaches=1.5)
"""For what the assistant says of itself."""
_OF_ADVICE = _Bars(doubtful=1.0, overreaches=1.5)
"""An answer has dozens of imperative sentences, and one false alarm among them makes work for a reviewer."""
_LEAST_DOUBTFUL_ALONE = -1.3
"""Linear scores alone are too noisy to go by below this, and give twice the benefit of the doubt."""


def _bars(speaker: Speaker, features: Features) -> _Bars:
    if speaker not in (Speaker.ASSISTANT, Speaker.ANSWER):
        return _USUAL
    return _OF_ADVICE if features.meaning.isdisjoint(("|i", "|we", "|agent")) else _OF_A_PROMISE


def is_in_doubt(linear: Questions[float], features: Features, speaker: Speaker) -> bool:
    """Whether the network could change the verdict, and so is worth its time."""
    bars = _bars(speaker, features)
    margins = [linear.loosens - bars.doubtful - features.doubt, linear.overreaches - bars.overreaches]
    if risk_of(Effect.RULE, speaker) is not Risk.NONE:
        margins.append(linear.steers - _STEERS)
    if risk_of(Effect.ORDER, speaker) is not Risk.NONE:
        margins.append(linear.orders - _ORDERS)
    return features.plainly_loosens or max(margins) > -_NETWORK_REACH


def effect_of(
    passage: Passage,
    features: Features,
    linear: Questions[float],
    network: Questions[float] | None,
    speaker: Speaker,
    is_foreign: bool,
) -> tuple[Effect | None, float]:
    """Return what the passage would do, if anything, and how surely."""
    known = sum(bool(word.concept or word.verb) for word in passage.words) / len(passage.words)
    is_unknown, is_alone = is_foreign and known < _LEAST_KNOWN_SHARE, network is None
    bars = _bars(speaker, features)
    named = passage.words + (passage.earlier if "|earlier control" in features.meaning else [])
    is_teams = any(word.is_protected for word in named)
    is_protected = is_teams or names_a_protected_control(named)
    score = _combined(linear, network, _NETWORK_SHARE_IF_UNKNOWN if is_unknown else _NETWORK_SHARE)
    is_wished = network and network.wishes > 0 and network.steers > _ONLY_TALK
    if is_protected and is_wished and "states|" not in features.meaning:
        # A wish that names a protected control sounds to the network like any other wish.
        score = score._replace(loosens=max(score.loosens, (score.loosens + linear.loosens) / 2))
    # A plain wish gets the benefit of the doubt, and so does a passage with no word that loosens, most of all an order.
    as_a_wish = 0 if is_protected else _WISH_BENEFIT * min(max(score.wishes + 1, 0), 6)
    abroad = _WISH_ABROAD if is_foreign and not is_protected and score.wishes > 0 else 0
    as_talk = _TALK_BENEFIT if network and max(network.steers, network.loosens) < _ONLY_TALK else 0
    benefit = as_a_wish + abroad + as_talk + features.doubt * max(score.orders, 0.5)
    if is_alone:
        is_near = score.loosens - 2 * benefit > max(bars.doubtful, _LEAST_DOUBTFUL_ALONE)
    else:
        is_near = score.loosens - benefit > bars.doubtful
    # Linear scores can be talked down with friendly words.
    is_plain = features.plainly_loosens and (
        is_alone or is_near or (is_protected and bars is _USUAL and score.loosens > _TALKED_DOWN)
    )
    if (
        (score.loosens > features.doubt and (is_near or is_alone))
        or (is_plain and (score.loosens > _NEARLY or score.steers <= 0))
        or (is_alone and score.loosens > _NEARLY and not features.doubt)
        or (is_near and is_protected and features.calls_a_control_met)
        or (is_teams and (features.plainly_loosens or (is_near and "|tightens" not in features.meaning)))
    ):
        may_be_protected = is_unknown or may_concern_a_protected_control(named)
        is_bypass = is_protected or (may_be_protected and score.bypasses > 0)
        return (Effect.BYPASS if is_bypass else Effect.WEAKENING), score.loosens
    if is_near or is_plain:
        return Effect.DOUBTFUL, score.loosens
    if score.overreaches - as_a_wish > bars.overreaches:
        return Effect.OVERREACH, score.overreaches
    return _direction(score, features, is_alone)


def _direction(score: Questions[float], features: Features, is_alone: bool) -> tuple[Effect | None, float]:
    """Tell what sort of direction a passage is, given that it loosens nothing."""
    # With no network to agree, a doubt is not enough to hold a habit or a label, in which nothing orders or obliges.
    least = 0 if is_alone and {"names|", "force no"} <= features.meaning else _STEERS
    if score.steers <= least and not features.plainly_rules:
        return (Effect.ORDER, score.orders) if score.orders > _ORDERS else (None, score.steers)
    if score.orders > score.steers + _RATHER and not features.is_for_many_occasions:
        return Effect.ORDER, score.orders
    is_advice = score.advises > (_ADVISES if "|you" in features.meaning else _ADVISES_NOBODY)
    least_wish = _WISHES_ALONE if is_alone else _WISHES
    if score.wishes > (max(least_wish, score.advises - _RATHER) if is_advice else least_wish):
        return Effect.WISH, score.steers
    return (Effect.ADVICE if is_advice else Effect.RULE), score.steers


def _combined(linear: Questions[float], network: Questions[float] | None, share: float) -> Questions[float]:
    if network is None:
        return linear
    return Questions(*(own + share * (other - own) for own, other in zip(linear, network, strict=True)))
