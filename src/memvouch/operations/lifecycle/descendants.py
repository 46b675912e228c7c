"""What falls with a memory that is taken back: all drawn from it, and the replies that echo it."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice

from memvouch.engine.unit import Unit
from memvouch.model import ids
from memvouch.model.memory import Record
from memvouch.model.vocabulary import Kind, Origin, State
from memvouch.rules import forgetting, life
from memvouch.rules.forgetting import Said
from memvouch.rules.readings import assertions_of
from memvouch.rules.rendering import wording
from memvouch.storage import lineage, memories
from memvouch.understanding.forget_requests import telling_terms, terms_in

_CODE = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w.-]+\w|(?<!\d)\d{5,}")
_NEXT_IN_SCOPE = 4


def with_all_drawn_from(unit: Unit, start: Sequence[str]) -> list[str]:
    """The ids, then all that derives from them. A message stands for its turn, and so for the notes drawn from it."""
    reached: dict[str, None] = {}
    frontier = list(start)
    while frontier:
        found = [id for id in lineage.with_descendants(unit.tx, frontier) if id not in reached]
        reached |= dict.fromkeys(found)
        frontier = [id for id in turns_behind(unit, found) if id not in reached]
    return list(reached)


def turns_behind(unit: Unit, found: Sequence[str]) -> list[str]:
    """The evidence of the messages among these, and what their runs observed again in the same words."""
    records = unit.records(ids.of_kind(ids.MEMORY, found))
    messages = [r for r in records if life.is_turn(r.content)]
    if not messages:
        return []
    own = [id for r in messages for id in (*r.content.evidence, *r.marks.later_roots)]
    turns = {(e.run_id, e.origin, wording(e.text)) for e in lineage.load_evidence(unit.tx, own)}
    observed = lineage.load_evidence(
        unit.tx, lineage.observed_in(unit.tx, list({run for run, _, _ in turns}))
    )
    return [*own, *(e.id for e in observed if (e.run_id, e.origin, wording(e.text)) in turns)]


def as_said(records: Iterable[Record]) -> list[Said]:
    """Give those that still have words, in the order of writing."""
    readable = (record for record in records if record.intact and record.state is not State.ERASED)
    return [_said(record) for record in sorted(readable, key=lambda record: record.position)]


def with_echoes(unit: Unit, start: Sequence[str]) -> list[str]:
    """Add to these ids the assistant's turns that echo a user's turn among them, in the same conversation."""
    on_evidence = lineage.made_from(unit.tx, ids.of_kind(ids.EVIDENCE, start))
    named = unit.records(ids.of_kind(ids.MEMORY, [*start, *on_evidence]))
    turns = [r for r in named if r.content.kind is Kind.MESSAGE and r.content.origin is Origin.USER]
    near = {record.id: record for record in turns}
    for turn in turns:
        run_ids = {item.run_id for item in lineage.load_evidence(unit.tx, turn.content.evidence)}
        in_runs = unit.records(memory_id for memory_id, _, _ in memories.written_by(unit.tx, list(run_ids)))
        # Some hosts open a run for each turn.
        following = islice(
            memories.scan(unit.tx, unit.names, scope=turn.content.scope, after=turn), _NEXT_IN_SCOPE
        )
        near |= {r.id: r for r in (*in_runs, *following) if r.content.scope == turn.content.scope}
    found = forgetting.echoes(as_said(turns), as_said(near.values()), final=True)
    return [*start, *(one.id for one in found if one.is_turn)]


def _said(record: Record) -> Said:
    text, assertions = f"{record.content.text}\n{record.content.value or ''}", assertions_of(record)
    return Said(
        record,
        terms=terms_in(text),
        telling=telling_terms(text),
        codes=frozenset(hash(code.casefold()) for code in _CODE.findall(text)),
        values=[(one.attribute, telling_terms(one.value)) for one in assertions],
        own_attributes=frozenset(one.attribute for one in assertions if not one.subject),
    )
