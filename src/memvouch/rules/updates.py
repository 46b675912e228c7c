"""Whether a later assertion outdates an earlier one.

1. Only what holds now can be outdated, and only by an assertion about the same subject.
2. A value is outdated by its own denial, or by being put in the past. A denial is outdated by its value.
3. Another value outdates it if the attribute has one value, or few and the words say that it is a replacement.
4. A second value, or a past, temporary, hypothetical, asked-about or equal one, outdates nothing.
5. An open attribute is the same only where the topics and the types of value agree.

A name that is dropped ends whatever it was read as, since a reader may take one tool or supplier for another kind.
Which is later, and whose word counts for more, is for the caller to decide.
"""

import re
import unicodedata
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache

from msgspec.structs import replace

from memvouch.model.assertions import UNNAMED, Assertion, Change, Enquiry, Holds
from memvouch.model.attributes import CATALOGUE, OPEN, Attribute, Catalogue, Values
from memvouch.text.figures import same_day
from memvouch.text.patterns import regex
from memvouch.text.regions import is_region
from memvouch.text.terms import is_function_word


class Outdates(IntEnum):
    """The weakest of several verdicts is their `min`."""

    NO = 0
    UNSURE = 1
    """Both values are served, with their dates."""
    SURE = 2


_REMEMBERED_CHARS = 600
SURE_CONFIDENCE = 0.35
"""A reading with less confidence is never more than unsure."""
_WHEN_REPLACED = 0.2
"""A later change of the same attribute bears out a doubtful earlier reading."""
_UNANNOUNCED_CONFIDENCE = 0.72
"""It takes more for a new value that no word calls a change."""


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_FILLERS = _set("""
    a an the my our your his her their its this that these those of for to in on at with by per and s
    el la los las mi mis de del der die das den dem mein meine meinen meiner le les l mon ma mes du d 的 我 们
""")
_PRONOUNS = _set("he she they him them el ella er sie il elle 他 她")
_KIN = {
    **dict.fromkeys(_set("mum mom mam mummy mommy mama"), "mother"),
    **dict.fromkeys(_set("dad daddy papa"), "father"),
    **dict.fromkeys(_set("grandma granny gran nan nana"), "grandmother"),
    **dict.fromkeys(_set("grandpa grandad granddad"), "grandfather"),
    "hubby": "husband",
}
_OF_CHANGE = _set("new curre lates updat revis incre total overa now")
"""Stems that a topic gains or loses when its value changes."""
_OF_ANY_TOPIC = _set("dat sched sessi amoun numbe figur level alloc set")
"""Stems that say only that something is dated or measured: the launch date is the launch."""
_NUMBERS = dict(
    zip(
        ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"),
        map(str, range(1, 13)),
        strict=True,
    )
)
_WORD = regex(r"[\u3400-\u9fff]|\d+(?:\.\d+)*|[^\W\d_\u3400-\u9fff]+[+#]*|[%$€£¥]")
_UNITS = {
    "money": _set("$ € £ ¥ dolla euro pound usd eur gbp buck quid 元 块"),
    "share": _set("% perce"),
    "time": _set("ms milli sec secon min minut h hr hour day week month year hora dia stund tag heur jour"),
    "size": _set("kb mb gb tb byt"),
    "length": _set("km kilom mil meter metr"),
}
_FRACTION = regex(r"^\d+/\d+$")
_LONGEST_UNIT = 5
_SUBSCRIBER_DIGITS = 9
"""The end of a phone number, which is the same with or without its country's code."""
_DAY_OR_MONTH = regex(r"^(jan|feb|mar|apr|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)[a-z]*")
_PLACES = _set("home delivery_address billing_address workplace place")
_SHORT_IN_AN_ADDRESS = dict(
    pair.split(":")
    for pair in _set("road:rd street:st avenue:ave lane:ln drive:dr boulevard:blvd apartment:apt")
)
_EXCLUSIVE_DIET = regex(r"\bv[eé]g[aeé]|\bpesc|\bomniv|\bcarniv|\bflexit", re.IGNORECASE)
_CHOSEN_DIET = regex(
    rf"{_EXCLUSIVE_DIET.pattern}|\b[kc][eé]to|\bpal[eé]o|\blow[ -]|\bm[eé]diterr|素", re.IGNORECASE
)
"""A way of eating that one gives up for another, unlike a food or what faith or health rules out."""
_MEATLESS = regex(r"\bv[eé]g(?!etable)|素", re.IGNORECASE)
_FLESH = _set("meat fish chicken beef pork seafood carne pescado fleisch fisch viande poisson 肉 鱼")
_ENDING = regex(r"(?<=\w{3})(?:(?<=([^aeioul]))\1)?(?:ing|ed)$|(?<=\w{3})e$")

TOOLS = _set("code_language framework database hosting package_manager test_runner ci editor os")
_LOOSE = _set("choice place who")
NAMING = _LOOSE | TOOLS | _set("bank gym doctor manager plan school workplace payment_method")
"""Attributes whose value is a name, and which a reader may take for one of the open ones."""


def outdates(later: Assertion, earlier: Assertion, catalogue: Catalogue = CATALOGUE) -> Outdates:
    """Decide whether `later` makes `earlier` out of date. An attribute outside the catalogue has one value."""
    attribute = catalogue.get(earlier.attribute, Attribute())
    if _drops_its_name(later, earlier):
        later = replace(later, attribute=earlier.attribute, topic="same")
        earlier = replace(earlier, topic="same")
    if earlier.holds is not Holds.NOW or later.attribute not in (earlier.attribute, *attribute.follows):
        return Outdates.NO
    most = _same_subject(later.subject, earlier.subject)
    if most and earlier.attribute in OPEN:
        most = min(most, _same_topic(later, earlier))
    sureness = Outdates.SURE if _is_confident(later, earlier) else Outdates.UNSURE
    return most and min(most, sureness, _contradicts(later, earlier, attribute))


def reaffirms(later: Assertion, earlier: Assertion) -> bool:
    """Decide whether `later` says that `earlier` still holds, or holds again."""
    return (
        (later.attribute, later.affirmed, later.holds) == (earlier.attribute, earlier.affirmed, Holds.NOW)
        and _value(later) == _value(earlier)
        and _same_subject(later.subject, earlier.subject) is Outdates.SURE
        and (earlier.attribute not in OPEN or _same_topic(later, earlier) is Outdates.SURE)
    )


def gives_again(later: Assertion, earlier: Assertion) -> bool:
    """Decide whether `later` has the value of `earlier`, whatever words each has for its topic."""
    return reaffirms(replace(later, topic="same"), replace(earlier, topic="same"))


def may_be_of_one(later: Assertion, earlier: Assertion) -> bool:
    """Say whether two assertions may have one subject."""
    return bool(_same_subject(later.subject, earlier.subject))


def bears_on(later: Assertion, earlier: Assertion, catalogue: Catalogue) -> bool:
    """Say whether the memory that asserts `later` is worth comparing with the one that asserts `earlier`."""
    if ends(later) and are_akin(later.attribute, earlier.attribute) and mentions(later.value, earlier.value):
        return True
    is_a_change = later.attribute == earlier.attribute and later.change is Change.REPLACES
    if is_a_change and not topic_of(later).isdisjoint(topic_of(earlier)):
        return True
    return bool(outdates(later, earlier, catalogue)) or reaffirms(later, earlier)


def are_akin(one: str, other: str) -> bool:
    """Say whether one thing may have been read as each of two attributes."""
    both = {one, other}
    return one == other or both <= TOOLS or (both <= NAMING and not both.isdisjoint(_LOOSE))


def gives_a_value(assertion: Assertion) -> bool:
    return assertion.affirmed and assertion.holds is Holds.NOW


def takes_the_place(assertion: Assertion) -> bool:
    """Say whether its value can be given as the current one. "Fish" ends "vegan", but is nobody's diet."""
    is_a_food = assertion.attribute == "diet" and not _CHOSEN_DIET.search(assertion.value)
    return gives_a_value(assertion) and not is_a_food


def ends(assertion: Assertion) -> bool:
    return assertion.holds is Holds.PAST or (assertion.holds is Holds.NOW and not assertion.affirmed)


def is_bare_change(assertion: Assertion) -> bool:
    """Say whether it replaces an open value without saying of what."""
    return assertion.attribute in OPEN and assertion.change is Change.REPLACES and not topic_of(assertion)


def is_specific(topic: str) -> bool:
    return len(stems_of(topic) - _OF_CHANGE) > 1


def mentions(text: str, value: str) -> bool:
    """Decide whether a text has every word of a value."""
    return bool(words := words_in(value)) and words <= words_in(text)


def files_of(assertion: Assertion) -> list[object]:
    """Name the files that an index keeps an assertion in. What it can outdate looks in one of them."""
    return [
        assertion.attribute,
        *_narrow_files(assertion),
        *(_ending_files(assertion) if ends(assertion) else ()),
    ]


def files_against(assertion: Assertion, catalogue: Catalogue) -> list[object]:
    """Name the files that hold whatever can surely outdate an assertion."""
    narrow, attribute = _narrow_files(assertion), catalogue.get(assertion.attribute, Attribute())
    if assertion.attribute in OPEN or (attribute.values is Values.MANY and narrow):
        return [*narrow, *_ending_files(assertion)]
    return [assertion.attribute, *attribute.follows, *_ending_files(assertion)]


def _narrow_files(assertion: Assertion) -> list[object]:
    attribute = assertion.attribute
    if attribute in OPEN:
        stems = stems_of(assertion.topic) - _OF_CHANGE or words_in(assertion.subject)
        return [(attribute, stem) for stem in stems]
    has_many = attribute in CATALOGUE and CATALOGUE[attribute].values is Values.MANY
    return [(attribute, word) for word in words_in(assertion.value) if has_many]


def _ending_files(assertion: Assertion) -> list[object]:
    return [words_in(assertion.value)] if assertion.attribute in NAMING | OPEN else []


def files_asked(enquiry: Enquiry, answered_by: Sequence[str]) -> list[object]:
    if enquiry.attribute in OPEN:
        return [(enquiry.attribute, stem) for stem in stems_of(enquiry.topic) - _OF_CHANGE]
    return [enquiry.attribute, *answered_by]


def topic_overlap(one: str, other: str) -> float:
    """Return the share of the shorter topic's words that the longer has too."""
    ours, theirs = stems_of(one) - _OF_CHANGE, stems_of(other) - _OF_CHANGE
    return len(ours & theirs) / min(len(ours), len(theirs)) if ours and theirs else 0


def share_little(ours: frozenset[str], theirs: frozenset[str]) -> bool:
    """Say whether two topics have at most half of the shorter one's stems in common."""
    return 2 * len(ours & theirs) <= min(len(ours), len(theirs))


def _drops_its_name(later: Assertion, earlier: Assertion) -> bool:
    """ "We dropped Jira" ends Jira, whatever it was used for, unless both say and they differ."""
    if later.affirmed or earlier.attribute not in NAMING or not are_akin(later.attribute, earlier.attribute):
        return False
    ours, theirs = topic_of(later), topic_of(earlier)
    return _value(later) == _value(earlier) and (not ours or not theirs or not ours.isdisjoint(theirs))


def _is_confident(later: Assertion, earlier: Assertion) -> bool:
    is_announced = later.change is Change.REPLACES or not later.affirmed or later.holds is Holds.PAST
    least = SURE_CONFIDENCE if is_announced else _UNANNOUNCED_CONFIDENCE
    return later.confidence >= least and earlier.confidence >= (
        _WHEN_REPLACED if later.change is Change.REPLACES else SURE_CONFIDENCE
    )


def _contradicts(later: Assertion, earlier: Assertion, attribute: Attribute) -> Outdates:
    if later.holds not in (Holds.NOW, Holds.PAST):
        return Outdates.NO
    is_ended, replaces = ends(later), later.change is Change.REPLACES
    new, old = _value(later), _value(earlier)
    alike = bool(new and old) and (new <= old or old <= new)
    if later.attribute != earlier.attribute:
        return _sure(replaces and not is_ended and not alike and earlier.affirmed)
    if not earlier.affirmed:
        return _sure(new == old and not is_ended)
    if is_ended:
        # "Not almond milk" leaves "milk" standing.
        return _sure(alike and new <= old and (later.affirmed or later.holds is Holds.NOW))
    if new == old or later.change is Change.ADDS or same_day(later.value, earlier.value):
        return Outdates.NO
    if alike and not (replaces and earlier.attribute not in _PLACES and new > old):
        return Outdates.NO
    if _are_rivals(later, earlier):
        return Outdates.SURE
    if attribute.values is Values.MANY:
        return Outdates.UNSURE if replaces else Outdates.NO
    if attribute.values is Values.FEW and not replaces:
        return Outdates.UNSURE
    if earlier.attribute == "diet" and not _rules_out_diet(later.value, earlier.value):
        return Outdates.UNSURE
    # A street, a town and a country may be one place.
    unlike = earlier.attribute in _PLACES and (
        _has_number(new) != _has_number(old) or is_region(later.value) != is_region(earlier.value)
    )
    return Outdates.UNSURE if unlike and not replaces else Outdates.SURE


def _are_rivals(later: Assertion, earlier: Assertion) -> bool:
    """Say whether two values cannot both hold though their attribute has several: two doses of one medicine."""
    if earlier.attribute == "diet":
        kinds = [_EXCLUSIVE_DIET.search(one.value) for one in (later, earlier)]
        return all(kinds) and len({kind[0].lower() for kind in kinds if kind}) > 1
    new, old = _value(later), _value(earlier)
    same_medicine = any(len(word) > _LONGEST_UNIT for word in new & old)
    return (
        earlier.attribute == "medication"
        and same_medicine
        and _has_number(new - old)
        and _has_number(old - new)
    )


def _rules_out_diet(new: str, old: str) -> bool:
    """Someone who takes up fish has stopped being vegan, but is as gluten-free or kosher as before."""
    if _CHOSEN_DIET.search(new):
        return bool(_CHOSEN_DIET.search(old))
    return bool(_MEATLESS.search(old)) and not _FLESH.isdisjoint(words_in(new))


@lru_cache(maxsize=1 << 12)
def _value(assertion: Assertion) -> frozenset[str]:
    """Return what tells a value from another of its attribute, however it is spelled."""
    text = assertion.value
    if assertion.attribute == "email":
        return frozenset([text.casefold()])
    if assertion.attribute == "phone" and (digits := re.sub(r"\D", "", text)):
        return frozenset([digits[-_SUBSCRIBER_DIGITS:]])
    words = words_in(text)
    if assertion.attribute in _PLACES:
        return frozenset(_SHORT_IN_AN_ADDRESS.get(word, word) for word in words)
    if assertion.attribute in ("date", "birthday"):
        # "Sept" is "September", but 3/5 is not 5/3.
        numeric = re.findall(r"\d+(?:[/-]\d+)+", text)
        return frozenset([*numeric, *(_DAY_OR_MONTH.sub(r"\1", word) for word in words)])
    return frozenset(word for word in words if word[:5] not in _UNITS["money"]) or words


def _same_subject(one: str, other: str) -> Outdates:
    if not one or not other:
        return _sure(one == other)
    shorter, longer = sorted((one, other), key=lambda subject: len(words_in(subject)))
    ours, theirs = ({_KIN.get(word, word) for word in words_in(subject)} for subject in (shorter, longer))
    if UNNAMED in (one, other) or ours <= _PRONOUNS or theirs <= _PRONOUNS:
        return Outdates.UNSURE
    if not ours < theirs:
        return _sure(ours == theirs)
    # "Anu" is "my sister Anu". "My sister" may be another, and "Anu's son" is.
    is_their_name = longer.endswith(f" {shorter}") and shorter.istitle()
    return Outdates.SURE if is_their_name else Outdates.UNSURE


def _same_topic(later: Assertion, earlier: Assertion) -> Outdates:
    if later.attribute == "amount" and not _same_unit(later.value, earlier.value):
        return Outdates.NO
    ours, theirs = topic_of(later), topic_of(earlier)
    if not ours or not theirs:
        # The status of order 42 needs no topic.
        return _sure(bool(later.subject) and ours == theirs)
    shared, replaces = len(ours & theirs), later.change is Change.REPLACES
    if ours == theirs:
        return Outdates.SURE if replaces or later.topic or earlier.topic else Outdates.UNSURE
    if ours < theirs or theirs < ours:
        return Outdates.SURE if replaces or shared > 1 else Outdates.UNSURE
    if share_little(ours, theirs) or (_has_number(ours - theirs) and _has_number(theirs - ours)):
        return Outdates.NO
    # Each has a word of its own, which may be a synonym or the very thing that tells them apart.
    return Outdates.UNSURE


@lru_cache(maxsize=1 << 12)
def topic_of(assertion: Assertion) -> frozenset[str]:
    """Return the stems of a topic, with those of what an amount counts: "12 seats" is about seats."""
    counted = _unit(assertion.value).difference(_UNITS) if assertion.attribute == "amount" else frozenset()
    stems = (stems_of(assertion.topic) | counted) - _OF_CHANGE
    return stems - _OF_ANY_TOPIC or stems


def _same_unit(one: str, other: str) -> bool:
    ours, theirs = _unit(one), _unit(other)
    return bool(ours & theirs) or not ours or not theirs


def _unit(value: str) -> frozenset[str]:
    """Return the kind of thing that an amount measures, or else the words for what it counts."""
    stems = stems_of(_FRACTION.sub("%", value))
    kind = next((kind for kind, units in _UNITS.items() if stems & units), None)
    return frozenset([kind] if kind else filter(str.isalpha, stems))


def _has_number(words: frozenset[str]) -> bool:
    return any(word[0].isdigit() for word in words)


def _sure(holds: bool) -> Outdates:
    return Outdates.SURE if holds else Outdates.NO


def words_in(text: str) -> frozenset[str]:
    """Return the words that tell a value from another, whatever its case, accents, plural or separators."""
    return (_words if len(text) <= _REMEMBERED_CHARS else _words.__wrapped__)(text)


@lru_cache(maxsize=1 << 12)
def _words(text: str) -> frozenset[str]:
    plain = text.casefold()
    if not plain.isascii():
        plain = "".join(c for c in unicodedata.normalize("NFKD", plain) if not unicodedata.combining(c))
    plain = re.sub(r"(?<=\d)(?:,(?=\d{3})|(?:st|nd|rd|th)\b)", "", plain)
    words = [_NUMBERS.get(word, word) for word in _WORD.findall(plain)]
    telling = [word for word in words if word not in _FILLERS] or words
    return frozenset(word.removesuffix("s") if len(word) > 2 else word for word in telling)


@lru_cache(maxsize=1 << 12)
def stems_of(text: str) -> frozenset[str]:
    words = words_in(text)
    telling = [word for word in words if not is_function_word(word)] or words
    return frozenset(_ENDING.sub("", word)[:5] if word.isalpha() else word for word in telling)
