"""Reading back and withdrawing what a run wrote itself, while it waits for review."""

from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.engine.unit import Unit
from memvouch.engine.views import memory_views
from memvouch.model.access import Duty
from memvouch.model.fields import Ids
from memvouch.model.memory import Memory, Record
from memvouch.operations.recall.runs import CurrentRun
from memvouch.operations.write import succession
from memvouch.rules import keys
from memvouch.rules.drafts import is_draft_of
from memvouch.storage import memories


@operation("run.drafts", Duty.HOST, internal=True)
def drafts_of(context: Context) -> list[Memory]:
    """List the run's drafts, oldest first."""
    with context.reading() as unit:
        return memory_views(unit, _drafts(unit, CurrentRun(context, unit)))


@operation("run.withdraw_drafts", Duty.HOST, internal=True)
def withdraw_drafts(context: Context, ids: Ids) -> None:
    """Take these drafts out of the queue, and keep them as history. Any other id is passed over."""
    with context.writing() as unit:
        named = [record for record in _drafts(unit, CurrentRun(context, unit)) if record.id in ids]
        succession.store_ended(unit, keys.superseded(named, None, unit.now))


def _drafts(unit: Unit, run: CurrentRun) -> list[Record]:
    written = unit.records(id for id, _, _ in memories.written_by(unit.tx, [run.id]))
    return [r for r in written if is_draft_of(run.id, run.held_labels, r, unit.state_of(r)[0])]
