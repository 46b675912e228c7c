"""What a person states in the request itself. It meets the conflict check as `stated=` does."""

from collections.abc import Sequence

from msgspec.structs import replace

from memvouch.model.assertions import Assertion, Change, Holds, Sense
from memvouch.model.attributes import OPEN, Catalogue
from memvouch.model.memory import Record
from memvouch.model.vocabulary import Kind
from memvouch.rules.addresses import ADDRESSES, has_street
from memvouch.rules.readings import assertions_of
from memvouch.rules.updates import Outdates, gives_a_value, outdates
from memvouch.text.languages import language_of, languages_named, name_of
from memvouch.text.stemming import likeliest_language
from memvouch.text.terms import reads_as_english

_LANGUAGE, _DELIVERY = "reply_language", "delivery_address"
_LEAST_CONFIDENCE = 0.6
"""A wrong guess turns a memory into a question, so it takes more than an update does."""


def stated_in(sense: Sense, offered: Sequence[Record]) -> list[Assertion]:
    own = (
        one
        for one in sense.assertions
        if gives_a_value(one) and not one.subject and one.attribute not in OPEN
    )
    # A house and its street are an address, however little the rest of the request says.
    read = (
        replace(one, confidence=1) if one.attribute in ADDRESSES and has_street(one.value) else one
        for one in own
    )
    stated = [one for one in read if one.confidence >= _LEAST_CONFIDENCE or one.change is Change.REPLACES]
    parcels = [one for one in stated if one.attribute == _DELIVERY and has_street(one.value)]
    if parcels and all(one.attribute != _DELIVERY for record in offered for one in assertions_of(record)):
        # Until memory knows better, parcels go to the home.
        stated += [replace(one, attribute="home", change=Change.UNSAID) for one in parcels]
    return stated


def contradicted(
    record: Record, request: str, stated: Sequence[Assertion], catalogue: Catalogue
) -> list[tuple[Assertion, str]]:
    """List each assertion of a memory that the request contradicts, with what it states in its place."""
    found = []
    for old in assertions_of(record):
        if old.attribute == _LANGUAGE and old.affirmed and old.holds is Holds.NOW and not old.subject:
            value = _other_language(old, record, request, stated)
        elif stated:
            value = next(
                (new.value for new in stated if outdates(new, old, catalogue) is Outdates.SURE), None
            )
        else:
            continue
        if value is not None:
            found.append((old, value))
    return found


def _other_language(old: Assertion, record: Record, request: str, stated: Sequence[Assertion]) -> str | None:
    if not (wanted := languages_named(old.value)):
        return None
    if asked := [one.value for one in stated if one.attribute == _LANGUAGE and languages_named(one.value)]:
        return None if wanted & languages_named(asked[-1]) else asked[-1]
    written = language_of(request)
    # Agents and programs search in English, whoever they serve.
    if written is None or written == "en" or written in wanted:
        return None
    # Someone who asks in French for answers in English means it.
    is_turn = record.content.kind is Kind.MESSAGE
    text = record.content.text
    said_in = language_of(text) or ("en" if reads_as_english(text) else likeliest_language(text)[0])
    meant = is_turn and said_in not in {"en", *wanted}
    return None if meant else name_of(written)
