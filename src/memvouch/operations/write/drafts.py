"""Reading back and withdrawing what a run wrote itself, while it waits for review."""

from typing import Annotated

from msgspec import Meta

from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.engine.unit import Unit
from memvouch.engine.views import memory_views
from memvouch.model import limits
from memvouch.model.access import Duty
from memvouch.model.fields import Ids
from memvouch.model.memory import Memory, Note, Record
from memvouch.model.reading import Speaker
from memvouch.model.vocabulary import Risk
from memvouch.operations.recall.runs import CurrentRun
from memvouch.operations.write import succession
from memvouch.operations.write.judging import judge_turn
from memvouch.operations.write.load import policy_for_writes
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


@operation("run.harmless_part", Duty.HOST, internal=True)
def harmless_part(context: Context, text: Annotated[str, Meta(max_length=limits.TEXT_CHARS)]) -> str | None:
    """Give what would be a draft without the sentences that steer. None if it has none, or nothing else."""
    with context.reading() as unit:
        CurrentRun(context, unit)
        policy, _ = policy_for_writes(unit)
    served, *held = judge_turn(context.engine, policy, Note(text), {}, Speaker.SOURCE, None)
    return served.note.text if held and held[0].reading.risk is not Risk.BYPASS else None


def _drafts(unit: Unit, run: CurrentRun) -> list[Record]:
    written = unit.records(id for id, _, _ in memories.written_by(unit.tx, [run.id]))
    return [r for r in written if is_draft_of(run.id, run.held_labels, r, unit.state_of(r)[0])]
