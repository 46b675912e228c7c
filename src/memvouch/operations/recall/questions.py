"""What ties an answer to the memory in question. Where that applies more widely, the answer stands in for it."""

from collections.abc import Mapping
from datetime import UTC, datetime

from msgspec.structs import replace

from memvouch.engine.registers import ANSWERS
from memvouch.engine.unit import Unit
from memvouch.model.errors import no_such
from memvouch.model.memory import Record
from memvouch.model.vocabulary import State
from memvouch.rules import life
from memvouch.rules.likeness import quotes
from memvouch.storage import lineage, memories

_NEVER = datetime.max.replace(tzinfo=UTC)


def record_answer(unit: Unit, asked_id: str, answer: Record) -> None:
    [asked] = unit.records([asked_id])
    if asked.state is State.ERASED:
        raise no_such("question of this run with the id", asked_id)
    if answer.id == asked.id:
        return
    wordings = (content.text for content, _, _ in memories.revisions_of(unit.tx, [asked.id]))
    if any(quotes(text, answer.content.text) for text in wordings):
        # As with any quote: it inherits nothing, and is taken back with what it repeats.
        lineage.link(unit.tx, [asked.id], answer.id)
    if asked.state in life.LIVE:
        place = unit.names.of("answer", asked.id, unit.names.scope(answer.content.scope))
        ANSWERS.put(unit.tx, unit.names.of(place, answer.id), answer.id, unit.now, subject=place)
        if not asked.marks.answered:
            unit.change(asked, "answer", answered=True)


def answers_to(unit: Unit, asked: Record, scope: Mapping[str, str]) -> list[Record]:
    """Those that apply to a run in this scope, as if they had not aged: what they ended never returns by itself."""
    places = [unit.names.of("answer", asked.id, scope_id) for scope_id in unit.names.applying_to(scope)]
    return [
        replace(
            answer,
            state=State.ACTIVE if answer.state is State.SUPERSEDED else answer.state,
            review_at=_NEVER,
            marks=replace(answer.marks, archived=False, held_key_until=None),
        )
        for answer in unit.records(ANSWERS.about(unit.tx, places))
    ]
