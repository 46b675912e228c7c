"""Narrowing a memory without ending it: by audience, or because a source has changed."""

from memvouch.engine import narrowing
from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.engine.unit import Unit
from memvouch.engine.views import memory_view
from memvouch.model import ids
from memvouch.model.access import Duty
from memvouch.model.errors import Conflict, InvalidInput
from memvouch.model.fields import Name, Names, names_of
from memvouch.model.ledger import Narrow, Narrowing
from memvouch.model.memory import Memory, Record
from memvouch.model.vocabulary import State
from memvouch.operations.lifecycle.descendants import with_all_drawn_from
from memvouch.rules import life
from memvouch.storage import lineage


@operation("memories.restrict", Duty.OPERATE)
def restrict(context: Context, id: Name, *, audience: Names) -> Memory:
    """Add audience labels, at once, to a memory and all that derives from it. Removing one is a revision."""
    if not (labels := names_of(audience)):
        raise InvalidInput("Name at least one label to add.")
    with context.writing() as unit:
        record = unit.reach(id)
        if record.state is State.ERASED:
            raise Conflict(f"{id} is erased, so nobody can be given it.")
        return memory_view(unit, add_labels(unit, record, labels))


def add_labels(unit: Unit, record: Record, labels: tuple[str, ...]) -> Record:
    reached = tuple(with_all_drawn_from(unit, [record.id]))
    narrowing.narrow(unit, Narrowing(Narrow.RESTRICT, reached, labels=labels))
    return unit.known[record.id]


@operation("memories.source_changed", Duty.ANNOUNCE)
def source_changed(context: Context, source: Name, *, version: Name | None = None) -> list[str]:
    """Announce that a source has changed, and return the ids of the memories that this makes due.

    With a `version`, memories that were true of that version stay as they are.

    Source names belong to the whole tenant. A note whose evidence is older than its source's last change starts
    out due.
    """
    with context.writing() as unit:
        unit.require({})
        source_id = unit.names.source(source)
        previous = lineage.announced_versions(unit.tx, [source_id]).get(source_id)
        dependants = unit.records(ids.of_kind(ids.MEMORY, lineage.made_from(unit.tx, [source_id])))
        unended = [r for r in dependants if life.could_be_given(r) and r.intact]
        changed = version is None or version != previous
        unit.log("source_changed" if changed else "announce", source_id)
        if version is not None:
            lineage.announce(unit.tx, source_id, version)
            for record in unended:
                if record.content.depends_on.get(source) and record.marks.announced.get(source) != version:
                    unit.change(record, "announce", announced={**record.marks.announced, source: version})
        outdated = tuple(r.id for r in unended if life.is_outdated_by(r, source, version, previous))
        narrowing.narrow(unit, Narrowing(Narrow.OUTDATE, outdated))
        due = [r.id for r in unit.records(r.id for r in unended) if unit.state_of(r)[0] is State.DUE]
        if changed and (by_version := set(due).difference(outdated)):
            narrowing.outdate_if_restored(unit, sorted(by_version))
        return due
