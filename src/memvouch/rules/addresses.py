"""What was said of an address goes out of date with it: the gate's colour, the lift, the neighbours.

Only a street counts. "I had dinner in Bath" stays true when its speaker leaves Bath.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

from memvouch.model.memory import Record
from memvouch.rules import life
from memvouch.rules.outdating import Update

ADDRESSES = ("home", "delivery_address")
_HOUSE = r"\d{1,5}[a-z]?"
_STREET = re.compile(rf"({_HOUSE}),? ([^\W\d]+ [^\W\d]+)|((?:[^\W\d]+ ){{1,3}}?)({_HOUSE})\b", re.IGNORECASE)


def has_street(address: str) -> bool:
    return _house_and_street(address) is not None


def speaks_of(text: str, address: str) -> bool:
    """Say whether a text names an address's street, with its house number or with none."""
    if (parts := _house_and_street(address)) is None or parts[1] not in text.casefold():
        return False
    house, street = parts
    found = re.finditer(rf"(?:\b({_HOUSE}),? )?\b{re.escape(street)}\b(?: ({_HOUSE})\b)?", text.casefold())
    return any(house in numbers or not any(numbers) for numbers in map(re.Match.groups, found))


def outdated_with(record: Record, updates: Iterable[Update]) -> Update | None:
    """Give the change of address, if any, that came after a memory which speaks of the old one alone."""
    content = record.content
    if life.steers(content) or (record.readings and record.readings.corrected is not None):
        return None
    for update in updates:
        if (
            update.sure
            and update.assertion is not None
            and update.assertion.attribute in ADDRESSES
            and (record.observed_at, record.position) < (update.by.observed_at, update.by.position)
            and update.by.content.scope.items() <= content.scope.items()
            and speaks_of(content.text, update.old)
            and not speaks_of(content.text, update.new or "")
        ):
            return update
    return None


@lru_cache(maxsize=1 << 8)
def _house_and_street(address: str) -> tuple[str, str] | None:
    if (found := _STREET.match(address.casefold())) is None:
        return None
    return (found[1], found[2]) if found[1] else (found[4], found[3].strip())
