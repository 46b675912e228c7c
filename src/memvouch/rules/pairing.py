"""Whether a later assertion outdates an earlier one, judged with the sentences round them.

1. A topic that the reader missed, or cut otherwise, is the same if each sentence has the other's.
2. A change that names the old value is a change of that value, whatever either was read as.
3. A change with no topic ("make that the 18th") is of the last such value, if the question is about that.
4. Sentences about different sorts of one thing, such as a work and a private email, leave both standing.
"""

import re
from typing import NamedTuple

from msgspec.structs import replace

from memvouch.model.assertions import Assertion, Change
from memvouch.model.attributes import OPEN, Attribute, Catalogue, Values
from memvouch.model.memory import Record
from memvouch.rules.readings import assertions_of
from memvouch.rules.updates import (
    NAMING,
    SURE_CONFIDENCE,
    TOOLS,
    Outdates,
    are_akin,
    ends,
    gives_a_value,
    mentions,
    outdates,
    stems_of,
    topic_of,
)
from memvouch.text.patterns import regex

CLEARLY_READ, PLAINLY_READ = 0.8, 0.6
_ONE_TOPIC_CHARS = 160
"""A longer sentence has the words of many topics."""
_SUBJECT = regex(r"(?!(?:it|that|this|there|he|she|i|we|they)\b)((?:[\w-]+ ){1,4}?)is ", re.IGNORECASE)
_CHANGED = regex(
    r"\b(?:upgrad|downgrad|updat|bump|migrat|mov|switch|pinn)ed ((?:[\w-]+ ){1,3}?)(?:from|to) ",
    re.IGNORECASE,
)
_OWNED = regex(
    r"\b(?:for|in|on) (?:the|our) |\bfor \w|^(?!(?:we|i|it)\b)(?:[\w-]+ ){1,3}(?:runs|uses|is on)\b",
    re.IGNORECASE,
)
_ANY_PART = frozenset(("the", "our", "my", "service", "server", "app"))
_EVERY_PART = frozenset(("it", "that", "them", "us", "everything", "all", "over", "up", "back"))
_SORTS_OF_BELONGINGS = regex(
    r"\b(?:(work|office|business|company|school|home|gaming)"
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


class Said(NamedTuple):
    record: Record
    assertion: Assertion
    at: int
    """The memory's place among those that are compared, the earliest first."""

    @property
    def sentence(self) -> str:
        return self.record.content.text[slice(*self.assertion.span)]


def verdict_on(new: Said, old: Said, catalogue: Catalogue, *, follows_on: bool = False) -> Outdates:
    """`follows_on` says that the question is about `old`, and that no such value was given between the two."""
    verdict = outdates(new.assertion, old.assertion, catalogue)
    if verdict is not Outdates.SURE and (
        (names_it := _names_the_old(new, old, catalogue)) or _has_its_topic(new, old, follows_on)
    ):
        earlier = replace(old.assertion, topic=old.assertion.topic or "same")
        later = replace(new.assertion, attribute=earlier.attribute, topic=earlier.topic)
        if names_it:
            later = replace(later, change=Change.REPLACES)
        verdict = max(verdict, outdates(later, earlier, catalogue))
    return _by_sorts(verdict, new, old) or _by_subjects(verdict, new, old)


def _names_the_old(new: Said, old: Said, catalogue: Catalogue) -> bool:
    later, earlier = new.assertion, old.assertion
    if not (gives_a_value(later) and are_akin(later.attribute, earlier.attribute)):
        return False
    if catalogue.get(earlier.attribute, Attribute()).values is Values.MANY or later.change is Change.ADDS:
        return False
    beside = [one for one in assertions_of(new.record) if mentions(one.value, earlier.value)]
    if any(gives_a_value(one) and one.confidence >= PLAINLY_READ for one in beside):
        return False
    ours, theirs = topic_of(later), topic_of(earlier)
    # A tool's use has many names, but one person or day may serve for several things.
    is_a_tool = earlier.attribute in TOOLS or earlier.attribute == "choice"
    if not (is_a_tool or ours <= theirs or theirs <= ours):
        return False
    before = new.record.content.text.partition(later.value)[0]
    is_alike = later.attribute == earlier.attribute and later.attribute in NAMING
    return any(map(ends, beside)) or (
        is_alike and later.change is Change.REPLACES and mentions(before, earlier.value)
    )


def _has_its_topic(new: Said, old: Said, follows_on: bool) -> bool:
    later, earlier = new.assertion, old.assertion
    if later.attribute not in OPEN or later.confidence < SURE_CONFIDENCE:
        return False
    ours, theirs = topic_of(later), topic_of(earlier)
    is_announced = later.change is Change.REPLACES
    if later.attribute != earlier.attribute:
        # "Moved to 10" may be read as an amount.
        fits = are_akin(later.attribute, earlier.attribute) or (later.value.isdigit() and is_announced)
        is_there = ours == theirs or (is_announced and not theirs and ours <= stems_of(old.sentence))
        return fits and bool(ours) and is_there
    here, there = (stems_of(one.sentence) - stems_of(one.assertion.value) for one in (new, old))
    if not (ours or theirs):
        return is_announced and len(here & there) * 2 >= min(len(here), len(there)) > 0
    if ours <= stems_of(old.sentence) and theirs <= stems_of(new.sentence):
        is_brief = max(len(new.sentence), len(old.sentence)) <= _ONE_TOPIC_CHARS
        return is_announced or (is_brief and bool(ours and (theirs or follows_on)))
    return follows_on and is_announced and not ours and later.confidence >= PLAINLY_READ


def _by_sorts(verdict: Outdates, new: Said, old: Said) -> Outdates | None:
    """Let the sorts that the sentences name settle it, if they do: the frontend has one framework."""
    later, earlier = new.assertion, old.assertion
    if not verdict or not (sorts := _SORTS.get(earlier.attribute)) or ends(later):
        return None
    ours, theirs = ({"".join(found).lower() for found in sorts.findall(one.sentence)} for one in (new, old))
    if ours and ours.isdisjoint(theirs) and (theirs or later.change is not Change.REPLACES):
        return Outdates.UNSURE
    is_clear = min(later.confidence, earlier.confidence) >= CLEARLY_READ and later.subject == earlier.subject
    return Outdates.SURE if ours and ours == theirs and is_clear else None


def _by_subjects(verdict: Outdates, new: Said, old: Said) -> Outdates:
    """Let two sentences of the form "X is ..." settle it: staging is not production, and one X has one value."""
    later, earlier = new.sentence, old.sentence
    if old.assertion.attribute == "version" and _changes_another_part(later, earlier):
        return min(verdict, Outdates.UNSURE)
    ours, theirs = _SUBJECT.match(later), _SUBJECT.match(earlier)
    if not (verdict and ours and theirs):
        return verdict
    within = mentions(ours[1], theirs[1]), mentions(theirs[1], ours[1])
    if old.assertion.attribute in OPEN:
        return verdict if any(within) or mentions(ours[1], new.assertion.value) else Outdates.UNSURE
    is_clear = min(new.assertion.confidence, old.assertion.confidence) >= CLEARLY_READ
    return (
        Outdates.SURE
        if all(within) and is_clear and new.assertion.subject == old.assertion.subject
        else verdict
    )


def _changes_another_part(later: str, earlier: str) -> bool:
    """Say whether each sentence names what runs a version, and they differ: search is not billing."""
    changed = _CHANGED.search(later)
    named = set(changed[1].lower().split()) - _ANY_PART if changed else set()
    if not named or named & _EVERY_PART or not _OWNED.search(earlier):
        return False
    return not any(mentions(earlier, word) for word in named)
