"""What a memory does to others when a person releases it: it may take a key, and end what it supersedes."""

from collections.abc import Iterable

from memvouch.engine.unit import Unit
from memvouch.model.memory import Content, Record
from memvouch.model.vocabulary import State
from memvouch.operations.lifecycle.withholding import is_reopened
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
    store_ended(unit, would_end(unit, record))
    return unit.known[record.id]


def would_end(unit: Unit, record: Record) -> list[Record]:
    """Give what its release supersedes, as each would then stand. It is among them if it loses its key."""
    named = unit.records(record.content.supersedes)
    # A value whose approval was undone contends again only once it is approved again.
    rivals = [r for r in _rivals(unit, record.content, record.audience) if not is_reopened(unit, r)]
    return list(keys.ended_by_release(record, named, rivals, unit.now))


def ended_by(unit: Unit, record: Record) -> list[Record]:
    """Give the memories that have been superseded by this one since its present revision was released."""
    content = record.content
    ids = memories.ids_in_slots(
        unit.tx, unit.names, [unit.names.scope(content.scope)], [content], [State.SUPERSEDED]
    )
    ended = [
        other
        for other in unit.records(dict.fromkeys([*content.supersedes, *ids]))
        if other.state is State.SUPERSEDED and other.marks.superseded_by == record.id
    ]
    receipts = reviews.receipts_of(unit.tx, record.id) if ended else []
    since = max((r.at for r in receipts if r.digest == record.digest), default=unit.now)
    return [other for other in ended if other.marks.ended_at and other.marks.ended_at >= since]


def store_ended(unit: Unit, superseded: Iterable[Record]) -> None:
    if ended := [unit.change(record, "supersede").id for record in superseded]:
        reviews.withdraw(unit.tx, ended)


def _rivals(unit: Unit, content: Content, audience: frozenset[str]) -> list[Record]:
    ids = memories.ids_in_slots(unit.tx, unit.names, [unit.names.scope(content.scope)], [content], life.LIVE)
    return keys.rivals(content, audience, unit.records(ids))
