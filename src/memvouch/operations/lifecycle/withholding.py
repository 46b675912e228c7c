"""A person's hold on a doubtful memory. It uses the mark of a forgetting, which only an operator can lift here."""

from collections.abc import Sequence

from memvouch.engine import narrowing
from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.engine.registers import FORGETTINGS
from memvouch.engine.unit import Unit
from memvouch.engine.views import memory_view
from memvouch.model import ids
from memvouch.model.access import Duty
from memvouch.model.errors import Conflict
from memvouch.model.fields import Name, Reason
from memvouch.model.forgetting import Forgetting
from memvouch.model.ledger import Narrow, Narrowing
from memvouch.model.memory import Memory, Record
from memvouch.operations.learning.objections import Objections
from memvouch.rules import life
from memvouch.text.credentials import mask_credentials


@operation("memories.withhold", Duty.OPERATE)
def withhold(context: Context, id: Name, *, reason: Reason) -> Memory:
    """Keep a memory of any kind, and all that derives from it, from every run until `reinstate`.

    It is `suspect` meanwhile, and taints the runs that hold it. No probe, repeat or approval ends that.
    """
    with context.writing() as unit:
        record = unit.reach(id)
        if not life.could_be_given(record):
            raise Conflict(f"{id} is {unit.state_of(record)[0]}, so no run can be given it anyway.")
        if all(hold.until_reviewed for hold in holds_of(unit, record)):
            _hold_back(unit, id, reason)
        return memory_view(unit, unit.known[id])


@operation("memories.reinstate", Duty.OPERATE)
def reinstate(context: Context, id: Name) -> Memory:
    """Undo `withhold`. No date is extended, and the memory's state says whether anything else still withholds it."""
    with context.writing() as unit:
        record = unit.reach(id)
        # Only a release ends the hold that an undone approval leaves.
        reopened = {hold.id for hold in holds_of(unit, record) if hold.until_reviewed}
        if (holds := [one for one in life.holds_on(record) if one not in reopened]) and record.released:
            Objections(unit).require_none(record.content, record.digest)
        lift_holds(unit, id, holds)
        return memory_view(unit, unit.known[id])


def hold_until_reviewed(unit: Unit, record: Record, reason: str) -> None:
    if not is_reopened(unit, record):
        _hold_back(unit, record.id, reason, until_reviewed=True)


def is_reopened(unit: Unit, record: Record) -> bool:
    return any(hold.until_reviewed for hold in holds_of(unit, record))


def _hold_back(unit: Unit, id: str, reason: str, *, until_reviewed: bool = False) -> None:
    hold = Forgetting(
        id=ids.new_id(ids.HOLD),
        at=unit.now,
        by=unit.caller.name,
        reason=mask_credentials(reason),
        until_reviewed=until_reviewed,
    )
    FORGETTINGS.put(unit.tx, hold.id, hold, unit.now, subject=id)
    exposed = narrowing.holding(unit, [id])
    narrowing.narrow(unit, Narrowing(Narrow.FORGET, (id,), forgetting=hold.id, exposed_runs=exposed))


def holds_of(unit: Unit, record: Record) -> list[Forgetting]:
    return [hold for hold_id in life.holds_on(record) if (hold := FORGETTINGS.get(unit.tx, hold_id))]


def lift_holds(unit: Unit, id: str, holds: Sequence[str]) -> None:
    for hold_id in holds:
        hold = FORGETTINGS.get(unit.tx, hold_id)
        # What was drawn from it meanwhile has the same mark.
        for held in unit.records(dict.fromkeys([id, *(hold.memories if hold else ())])):
            if hold_id in held.marks.forgotten:
                unit.change(
                    held, "unforget", forgotten=tuple(f for f in held.marks.forgotten if f != hold_id)
                )
        FORGETTINGS.delete(unit.tx, [hold_id])
