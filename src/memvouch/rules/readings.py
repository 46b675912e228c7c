"""Which texts are read for assertions, and whose reading of a memory counts.

A person's correction is the last word. Otherwise the host's `key=`, `value=` and `about=` come first, and then
an LLM's reading, or the built-in reader's if there is none.
"""

import re
from collections.abc import Mapping
from functools import lru_cache

from memvouch.model.assertions import Assertion, Change, ReadBy, Readings, Statement, Utterance, Voice
from memvouch.model.attributes import CATALOGUE, OPEN
from memvouch.model.memory import Content, Record
from memvouch.model.vocabulary import FILE_KEYS, Kind, Origin
from memvouch.rules import life

_UNREAD_KINDS = (Kind.DOCUMENT, Kind.LESSON, Kind.EPISODE, Kind.INFERENCE)
"""They describe no one's present state."""
_FIRM = 0.35
"""A reading with less confidence counts for one thing only: a later change can outdate it."""
_VOICES = {Origin.USER: Voice.PERSON, Origin.OPERATOR: Voice.PERSON, Origin.AGENT: Voice.ASSISTANT}
_PADDING = frozenset(
    ("user", "customer", "preferred", "preference", "pref", "favourite", "favorite", "default", "current")
)
_OTHER_NAMES = {
    "reply_language": ("lang", "locale", "response language"),
    "contact_channel": ("channel", "contact method", "contact by", "communication channel"),
    "allergy": ("allergies",),
    "diet": ("dietary", "dietary restriction", "dietary restrictions"),
    "delivery_address": ("shipping address",),
}
_ATTRIBUTE_NAMED = {
    **{word.casefold(): name for name, one in CATALOGUE.items() if name not in OPEN for word in one.words},
    **{word: name for name, words in _OTHER_NAMES.items() for word in words},
    **{name.replace("_", " "): name for name in CATALOGUE},
}


def utterance_of(
    text: str, kind: Kind | None, said_by: Origin | None, key: str | None = None
) -> Utterance | None:
    """Give what the reader is to read of a memory. `said_by` is the origin of a turn that is kept word for word."""
    is_an_agents_file = kind is Kind.DOCUMENT and (key or "").startswith(FILE_KEYS)
    if kind in _UNREAD_KINDS and not is_an_agents_file:
        return None
    return Utterance(text, _VOICES.get(said_by, Voice.NOTE) if said_by else Voice.NOTE)


def utterance_in(content: Content) -> Utterance | None:
    is_turn = life.is_turn(content)
    return utterance_of(content.text, content.kind, content.origin if is_turn else None, content.key)


@lru_cache(maxsize=1 << 10)
def attribute_of(key: str) -> str:
    """Give the attribute of the catalogue that a key names, as `preferred_language` does, or else the key."""
    words = re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", key).casefold())
    return _ATTRIBUTE_NAMED.get(" ".join(word for word in words if word not in _PADDING), key)


def subject_of(about: Mapping[str, str]) -> str:
    return ", ".join(f"{name} {value}" for name, value in sorted(about.items()))


def declared(content: Content) -> tuple[Assertion, ...]:
    """Give the host's reading: what `key=`, `value=` and `about=` assert."""
    if content.key is None or content.kind in _UNREAD_KINDS:
        return ()
    attribute = attribute_of(content.key)
    is_standing = attribute in CATALOGUE and CATALOGUE[attribute].standing
    assertion = Assertion(
        attribute=attribute,
        value=content.text if content.value is None else content.value,
        reader=ReadBy.HOST,
        subject=subject_of(content.about),
        change=Change.UNSAID,
        standing=is_standing if content.standing is None else content.standing,
        span=(0, len(content.text)),
    )
    return (assertion,)


def in_force(readings: Readings | None, least: float = _FIRM) -> tuple[Assertion, ...]:
    if readings is None:
        return ()
    if readings.corrected is not None:
        return readings.corrected
    guessed = readings.drawn or readings.sense.assertions
    if least and guessed and not readings.drawn:
        guessed = tuple([one for one in guessed if one.confidence >= least])
    if not readings.declared:
        return guessed
    named = {one.attribute for one in readings.declared}
    return readings.declared + tuple(one for one in guessed if one.attribute not in named)


def assertions_of(record: Record, *, doubtful_too: bool = False) -> tuple[Assertion, ...]:
    least = 0 if doubtful_too else _FIRM
    return in_force(record.readings, least) if record.readings else declared(record.content)


def statements_in(readings: Readings | None) -> tuple[Statement, ...]:
    return readings.sense.statements if readings and readings.corrected is None else ()


def is_read_to_tell(record: Record) -> bool:
    """Say whether any reader found anything in it that could outdate, or be outdated."""
    return bool(assertions_of(record, doubtful_too=True) or statements_in(record.readings))
