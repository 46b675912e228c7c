"""Reading and verifying the ledger."""

from itertools import islice
from typing import Annotated

from msgspec import Meta

from memvouch.engine import chains
from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.model.access import Duty
from memvouch.model.fields import Count
from memvouch.model.ledger import Checkpoint, Event, Verification
from memvouch.operations.inspect import overclaims
from memvouch.storage import tenants

_MOST_PROBLEMS = 100


@operation("ledger.checkpoint", Duty.AUDIT)
def checkpoint(context: Context) -> Checkpoint:
    """The ledger's head. Keep it somewhere that the store's operators cannot write."""
    with context.reading_ledger() as unit:
        unit.require({})
        return unit.tenant.checkpoint


@operation("ledger.verify", Duty.AUDIT)
def verify(context: Context, checkpoint: Checkpoint | None = None) -> Verification:
    """Check the chain, and every memory against it. With a checkpoint, also that the tail was not cut."""
    with context.reading() as unit:
        unit.require({})
        problems = chains.problems(unit.tx, unit.tenant, checkpoint)
        problems = problems or list(islice(overclaims.overclaims(unit), _MOST_PROBLEMS))
        return Verification(not problems, unit.position, problems)


@operation("ledger.events", Duty.AUDIT)
def events(
    context: Context, *, after: Annotated[int, Meta(ge=0, le=2**62)] = 0, limit: Count | None = None
) -> list[Event]:
    """The events after a position, in order."""
    with context.reading_ledger() as unit:
        unit.require({})
        return tenants.events_after(unit.tx, after, limit or unit.tenant.ledger_position)
