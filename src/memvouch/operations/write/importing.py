"""What an import asks of a store besides its writes."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.engine.unit import Unit
from memvouch.model import limits
from memvouch.model.access import Duty
from memvouch.model.fields import Name, Scope, Text
from memvouch.operations.recall.runs import CurrentRun
from memvouch.operations.write import succession
from memvouch.rules import keys
from memvouch.storage import lineage


@operation("run.end_imported", Duty.HOST, internal=True)
def end_imported(
    context: Context, ids: Annotated[Sequence[Name], Meta(max_length=limits.BATCH_ITEMS)]
) -> None:
    """Keep as history the notes that this run's agent wrote in its scope, and that their file has lost."""

    def end(unit: Unit) -> None:
        run = CurrentRun(context, unit)
        run.touch()
        own = [
            record
            for record in unit.records(ids)
            if (record.content.writer, record.content.scope) == (run.info.agent, run.info.scope)
        ]
        succession.store_ended(unit, keys.superseded(own, None, unit.now))

    context.write_in_run(end)


@operation("memories.erased_entries", Duty.INSPECT, internal=True)
def erased_entries(
    context: Context, texts: Annotated[Sequence[Text], Meta(max_length=limits.BATCH_ITEMS)], *, scope: Scope
) -> list[bool]:
    """For each text, whether it was erased from this scope, so that no file brings it back."""
    with context.reading() as unit:
        unit.require(scope)
        identities = [unit.names.entry(scope, text) for text in texts]
        heard = lineage.hearings_of(unit.tx, list(set(identities))) if identities else {}
        return [identity in heard for identity in identities]
