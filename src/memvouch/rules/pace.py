"""How fast the things that a memory speaks of change. An allergy lasts, and the status of an order does not."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime

from memvouch.model.assertions import Assertion, Holds, Readings, Sense
from memvouch.model.attributes import OPEN, Catalogue, catalogue_with
from memvouch.model.batch import Draft
from memvouch.model.memory import Content, Record
from memvouch.model.policy import Policy
from memvouch.model.vocabulary import State
from memvouch.rules import life
from memvouch.rules.readings import assertions_of, attribute_of, declared, in_force

FOR_EVER = 36_500
"""In days. Every memory has a date."""

_PLAUSIBLE, _CLEAR = 0.3, 0.7
_LABEL = re.compile(r'(?m)(?:^[\s*#-]*|[{,]\s*")([^\W\d][\w ]{0,40})["*]*:')


def of(content: Content, assertions: Iterable[Assertion], added: Catalogue) -> float | None:
    """Give the days that its most lasting attribute holds, or None if it speaks of none."""
    catalogue = catalogue_with(added)
    named = {one.attribute for one in assertions if _counts(one)}.union(_labels(content))
    return max((catalogue[name].days or FOR_EVER for name in named if name in catalogue), default=None)


def of_draft(draft: Draft, content: Content, added: Catalogue) -> float | None:
    readings = Readings(sense=draft.sense or Sense(), declared=declared(content), drawn=draft.assertions)
    return of(content, in_force(readings), added)


def of_revision(record: Record, content: Content, added: Catalogue) -> float | None:
    """What was read of a memory counts for a revision with the same words. Others are read once released."""
    return of(
        content, assertions_of(record) if content.text == record.content.text else declared(content), added
    )


def date_once_read(record: Record, sources: Iterable[Record], policy: Policy) -> datetime | None:
    """Give a later date for a memory that was dated before it was read, if its own writing would have had one."""
    content = record.content
    is_in_use = (
        record.state is State.ACTIVE and record.intact and record.released and not record.marks.archived
    )
    if not (is_in_use and record.review_at and (life.is_harmless(content) or life.is_turn(content))):
        return None
    days = of_revision(record, content, policy.attributes)
    if days is None and not life.is_turn(content):
        return None
    date = life.review_date(content, policy.life, content.written_at, content.observed_at, days)
    date = min(life.within_sources(date, () if record.reviewed else sources), record.expires_at or date)
    return date if date > record.review_at else None


def _counts(assertion: Assertion) -> bool:
    """Any number can pass for an amount or a version, so such a reading must be clearer."""
    return assertion.holds is Holds.NOW and assertion.confidence >= (
        _CLEAR if assertion.attribute in OPEN else _PLAUSIBLE
    )


def _labels(content: Content) -> Iterator[str]:
    """A framework's entry is often a record, whose key or fields name attributes as a host's `key=` does."""
    if content.key and content.key.startswith(life.ENTRY_KEYS):
        names = content.key.rpartition("/")[2].partition(".")[0], *_LABEL.findall(content.text)
        yield from (attribute for attribute in map(attribute_of, names) if attribute not in OPEN)
