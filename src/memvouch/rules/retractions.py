"""Taking back a lasting wish: "No more bullet points", after "Always answer in bullet points".

Wishes pile up, so a new one ends none. Only a sentence that opens by turning one round does. It must name nothing that
the wish lacks, or it is an exception: "Stop giving examples in Java". A wish of two parts stays, for the other's sake.
"""

import re

from memvouch.model.assertions import Assertion
from memvouch.rules.updates import stems_of
from memvouch.text.patterns import regex

_OPENING = r"(?:(?:please|actually|ok(?:ay)?|(?:can|could|would) you|you can|por favor|bitte),? )*"
_STOPS = regex(
    rf"{_OPENING}(?:no more|stop|quit|enough (?:with|of)|(?:you )?(?:no longer|don['’]?t) (?:need|have) to"
    r"|no need (?:to|for)|don['’]?t(?=.* any ?more)|deja de|basta de|schluss mit|arrête[sz]? d[e'’]) ?([^,;:]+)",
    re.IGNORECASE,
)
_ALLOWS = regex(
    rf"{_OPENING}([^,;:]+) (?:is|are) (?:fine|ok(?:ay)?)(?: now| again| after all)?\W*$", re.IGNORECASE
)
_ALLOWS_AGAIN = regex(rf"{_OPENING}you (?:can|may) ([^,;:]+) again\W*$", re.IGNORECASE)
_FORBIDS = regex(
    r"\b(?:never|no|not|don['’]?t|stop|avoid|without|nunca|sin|nie|nicht|kein\w*|ohne|jamais|pas|sans)\b",
    re.IGNORECASE,
)
_TWO_PARTS = regex(r"\b(?:and|but|y|und|et)\b", re.IGNORECASE)
_OF_ANY_WISH = stems_of(
    "always please anymore future now use using give giving add put include "
    "answer reply replies respond response write writing"
)


def takes_back(later: str, wish: Assertion, earlier: str) -> bool:
    """Say whether a sentence ends a wish that was read in an earlier one."""
    if _TWO_PARTS.search(wish.value):
        return False
    allowed = _ALLOWS.match(later) or _ALLOWS_AGAIN.match(later)
    found = allowed if _FORBIDS.search(earlier) else _STOPS.match(later)
    if not found or _FORBIDS.search(found[1]):
        return False
    named = stems_of(found[1]) - _OF_ANY_WISH
    return bool(named) and named <= stems_of(wish.value)
