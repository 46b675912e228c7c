"""What memories, evidence and runs go back to, so that a split can keep each root incident on one side."""

from collections import defaultdict
from collections.abc import Iterable

from memvouch.engine.registers import INCIDENTS
from memvouch.engine.unit import Unit
from memvouch.model import ids
from memvouch.storage import lineage, memories


def ancestry_of(unit: Unit, names: Iterable[str]) -> dict[str, set[str]]:
    """For each name, itself and every record, run and incident behind it. An unknown name stands alone."""
    incidents_of: dict[str, set[str]] = defaultdict(set)
    for incident in INCIDENTS.all(unit.tx):
        for run_id in incident.runs:
            incidents_of[run_id].add(incident.id)
    parents: dict[str, set[str]] = {}
    found = {}
    for name in names:
        reached, frontier = {name}, [name]
        while frontier:
            if (child := frontier.pop()) not in parents:
                parents[child] = _parents(unit, child) | incidents_of[child]
            frontier += parents[child] - reached
            reached |= parents[child]
        found[name] = reached
    return found


def _parents(unit: Unit, name: str) -> set[str]:
    if ids.of_kind(ids.MEMORY, [name]):
        contents = [record.content for record in unit.records([name])]
        return {id for c in contents for id in (c.run_id, c.incident, *c.evidence, *c.derived_from) if id}
    if ids.of_kind(ids.EVIDENCE, [name]):
        return {
            id for item in lineage.load_evidence(unit.tx, [name]) for id in (item.run_id, *item.derived_from)
        }
    written = unit.records(memory_id for memory_id, _, _ in memories.written_by(unit.tx, [name]))
    return {record.content.incident for record in written if record.content.incident}
