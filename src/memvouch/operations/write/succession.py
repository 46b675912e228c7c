"""What a memory does to others when it is released: it may take a key, and retire what it supersedes."""

from collections.abc import Sequence

from msgspec.structs import replace

from memvouch.engine.unit import Unit
from memvouch.model.memory import Content, Record
from memvouch.model.vocabulary import State
from memvouch.rules import keys, life
from memvouch.storage import memories, reviews


def rivals_of(unit: Unit, content: Content, audience: frozenset[str]) -> list[Record]:
    if content.key is None:
        return []
    slot = unit.names.slot(unit.names.scope(content.scope), content.key)
    return keys.rivals(content, audience, unit.records(memories.ids_in_slots(unit.tx, [slot], life.LIVE)))


def replaced_by(unit: Unit, content: Content) -> list[Record]:
    """What its release could end: its memory's present revision, what it supersedes, and its key's holders."""
    return [
        *unit.records([content.id, *content.supersedes]),
        *rivals_of(unit, content, frozenset(content.audience)),
    ]


def take_effect(unit: Unit, record: Record) -> Record:
    """Returns the memory as it then stands: later evidence may already hold its key."""
    supersede(unit, unit.records(record.content.supersedes), record)
    if rivals := rivals_of(unit, record.content, record.audience):
        holder = keys.holder_among([record, *rivals])
        for loser in (record, *rivals):
            if loser.id != holder.id:
                unit.change(
                    replace(loser, state=State.SUPERSEDED),
                    "supersede",
                    reason="A value with later or stronger evidence holds its key.",
                    superseded_by=holder.id,
                    held_key_until=keys.held_until(loser, holder),
                    ended_at=unit.now,
                )
                reviews.withdraw(unit.tx, [loser.id])
    return unit.known[record.id]


def supersede(unit: Unit, targets: Sequence[Record], successor: Record | None) -> None:
    ending = [target for target in targets if target.state in life.LIVE | life.WAITING]
    for target in ending:
        unit.change(
            replace(target, state=State.SUPERSEDED),
            "supersede",
            reason="It was superseded, and is kept as history.",
            superseded_by=successor and successor.id,
            ended_at=unit.now,
        )
    if ending:
        reviews.withdraw(unit.tx, [target.id for target in ending])
