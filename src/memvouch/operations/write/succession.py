"""What a memory does to others when a person releases it: it may take a key, and end what it supersedes."""

from collections.abc import Iterable

from memvouch.engine.unit import Unit
from memvouch.model.memory import Content, Record
from memvouch.rules import keys, life
from memvouch.storage import memories, reviews


def replaced_by(unit: Unit, content: Content) -> list[Record]:
    """What its release could end: its memory's present revision, what it supersedes, and its key's holders."""
    return [
        *unit.records([content.id, *content.supersedes]),
        *_rivals(unit, content, frozenset(content.audience)),
    ]


def take_effect(unit: Unit, record: Record) -> Record:
    """Returns the memory as it then stands: later evidence may already hold its key."""
    named, rivals = unit.records(record.content.supersedes), _rivals(unit, record.content, record.audience)
    store_ended(unit, keys.ended_by_release(record, named, rivals, unit.now))
    return unit.known[record.id]


def store_ended(unit: Unit, superseded: Iterable[Record]) -> None:
    if ended := [unit.change(record, "supersede").id for record in superseded]:
        reviews.withdraw(unit.tx, ended)


def _rivals(unit: Unit, content: Content, audience: frozenset[str]) -> list[Record]:
    ids = memories.ids_in_slots(unit.tx, unit.names, [unit.names.scope(content.scope)], [content], life.LIVE)
    return keys.rivals(content, audience, unit.records(ids))
