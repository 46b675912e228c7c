"""Two things of one kind, which the reader is apt to take for one: a work and a private email."""

import re

from memvouch.model.assertions import Assertion
from memvouch.model.attributes import OPEN
from memvouch.rules.updates import TOOLS, mentions, stems_of
from memvouch.text.patterns import regex

_SUBJECT = regex(r"(?!(?:it|that|this|there|he|she|i|we|they)\b)((?:[\w-]+ ){1,4}?)is ", re.IGNORECASE)
_CHANGED = regex(
    r"\b(?:upgrad|downgrad|updat|bump|migrat|mov|switch|pinn)ed ((?:[\w-]+ ){1,3}?)(?:from|to) ",
    re.IGNORECASE,
)
_OWNED = regex(
    r"\b(?:for|in|on) (?:the|our) |\bfor \w|^(?!(?:we|i|it)\b)(?:[\w-]+ ){1,3}(?:runs|uses|is on)\b",
    re.IGNORECASE,
)
_VERSIONED = regex(r"(?<= )([A-Z][\w.]+) v?\d")
_ANY_PART = frozenset(("the", "our", "my", "service", "server", "app"))
_EVERY_PART = frozenset(("it", "that", "them", "us", "everything", "all", "over", "up", "back"))
_SORTS_OF_BELONGINGS = regex(
    r"\b(?:(work|office|desk|business|company|school|home|gaming)"
    r"(?= (?:e-?mail|phone|number|line|mobile|laptop|computer|pc|car|card|account))"
    r"|for (work|business)|(landline|backup|spare|second|savings|joint))\b",
    re.IGNORECASE,
)
_SORTS_OF_TOOLS = regex(
    r"\b(?:(front|back)[ -]?end|(cach)(?:e|ing)|(session|server|worker|script)s?"
    r"|(mobile|staging|analytics|search|integration|e2e|end-to-end|browser|desktop|docs))\b",
    re.IGNORECASE,
)
_SORTS = {
    **dict.fromkeys(("email", "phone", "phone_model", "computer", "car", "bank"), _SORTS_OF_BELONGINGS),
    **dict.fromkeys(TOOLS, _SORTS_OF_TOOLS),
}


def are_siblings(attribute: str, later: str, earlier: str, *, is_announced: bool) -> bool:
    """Say whether two sentences with values of this attribute name different things that have them."""
    if attribute == "version" and (
        _changes_another_part(later, earlier) or _is_another_product(later, earlier)
    ):
        return True
    if sorts := _SORTS.get(attribute):
        ours, theirs = ({"".join(found).lower() for found in sorts.findall(one)} for one in (later, earlier))
        return bool(ours) and ours.isdisjoint(theirs) and (bool(theirs) or not is_announced)
    one, other = _SUBJECT.match(later), _SUBJECT.match(earlier)
    if is_announced or attribute not in OPEN or not (one and other):
        return False
    return not (mentions(one[1], other[1]) or mentions(other[1], one[1]))


def are_numbered_apart(later: Assertion, earlier: Assertion) -> bool:
    """Say whether their topics have different numbers: phase two is not phase one."""
    ours, theirs = ({stem for stem in stems_of(one.topic) if stem.isdigit()} for one in (later, earlier))
    return bool(ours and theirs) and ours.isdisjoint(theirs)


def _changes_another_part(later: str, earlier: str) -> bool:
    """Say whether each sentence names what runs a version, and they differ: search is not billing."""
    changed = _CHANGED.search(later)
    named = set(changed[1].lower().split()) - _ANY_PART if changed else set()
    if not named or named & _EVERY_PART or not _OWNED.search(earlier):
        return False
    return not any(mentions(earlier, word) for word in named)


def _is_another_product(later: str, earlier: str) -> bool:
    ours, theirs = _VERSIONED.findall(later), _VERSIONED.findall(earlier)
    return bool(ours and theirs) and not any(one[:4] == other[:4] for one in ours for other in theirs)
