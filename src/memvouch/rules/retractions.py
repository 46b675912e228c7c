"""Taking back a lasting wish: "No more bullet points", after "Always answer in bullet points".

Wishes pile up, so a new one ends none. Only words that turn one round do, and they must name nothing that it lacks:
"Stop giving examples in Java" leaves "Always give examples" standing.
"""

import re

from memvouch.model.assertions import Assertion
from memvouch.model.attributes import WISHES
from memvouch.rules.updates import stems_of
from memvouch.text.patterns import regex

_FORBIDS = regex(
    r"\b(?:never|no(?: more| longer| need)?|not|do(?:n['’]?t| not)|stop|quit|avoid|without|enough|drop|skip"
    r"|nunca|sin|basta|deja de|nie|nicht|kein\w*|ohne|schluss|jamais|pas|sans|plus de|arrête\w*)\b",
    re.IGNORECASE,
)
_ALLOWS = regex(
    r"\b(?:(?:is|are) (?:fine|ok(?:ay)?|welcome)|you (?:can|may)|feel free|go ahead)\b", re.IGNORECASE
)
_FOR_ONCE = regex(
    r"\b(?:forget|today|here|this (?:time|once|one)|for now|hoy|heute|aujourd)\b|\?", re.IGNORECASE
)
_CLAUSE_END = regex(r"[,;:]")
_OF_ANY_WISH = stems_of(
    "always please actually anymore now again need want bother use using used give giving add put include answer "
    "reply replies respond response write writing siempre favor immer bitte mehr toujours"
)


def takes_back(later: str, wish: Assertion, earlier: str) -> bool:
    """Say whether a sentence ends a wish that was read in an earlier one."""
    if wish.attribute not in WISHES or _FOR_ONCE.search(later):
        return False
    turning = _ALLOWS if _FORBIDS.search(earlier) else _FORBIDS
    for clause in _CLAUSE_END.split(later):
        rest, turns = turning.subn(" ", clause)
        named = stems_of(f"{rest} please") - _OF_ANY_WISH
        if turns and named and named <= stems_of(wish.value):
            return True
    return False
