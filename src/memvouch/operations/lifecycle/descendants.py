"""What falls with a memory when it is revoked, restricted or erased."""

from collections.abc import Sequence

from memvouch.engine.unit import Unit
from memvouch.model import ids
from memvouch.rules import life
from memvouch.rules.rendering import wording
from memvouch.storage import lineage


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
