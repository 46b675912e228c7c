"""Carrying a context from one run into another, as when a conversation is forked or resumed in another scope."""

from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.engine.unit import Unit
from memvouch.model import limits
from memvouch.model.access import Duty
from memvouch.model.fields import Name
from memvouch.model.run import Exposure
from memvouch.operations.recall.runs import CurrentRun
from memvouch.rules import access
from memvouch.storage import runs

RunIds = Annotated[list[Name], Meta(max_length=limits.LIST_ITEMS)]


@operation("run.inherit", Duty.HOST, internal=True)
def inherit(context: Context, *, resumed: RunIds, forked: RunIds) -> None:
    """Take on the exposure and the labels of the agent's earlier runs whose context this one continues.

    A run that was `forked` goes on by itself, so only what it held when this one opened counts.
    """
    with context.tracing() as unit:
        run = CurrentRun(context, unit)
        for earlier in runs.load_all(unit.tx, [*resumed, *forked]):
            # Whoever could resume it may inherit from it.
            as_resumed = replace(earlier, host=unit.caller.name)
            if earlier.agent != run.info.agent or not access.may_drive(
                unit.caller, unit.grants, unit.duty, as_resumed
            ):
                continue
            steps = runs.steps_of(unit.tx, [earlier.id]) if earlier.id in forked else []
            later = {number for _, number, step in steps if step.at > run.info.opened_at}
            given = runs.exposures_of(unit.tx, [earlier.id])
            _expose(unit, run, [e for e in given if e.in_context and e.step not in later])
            run.take_labels(earlier.labels)


@operation("run.labels", Duty.HOST, internal=True)
def labels_held(context: Context) -> list[str]:
    """The audience of all that the run has recalled or observed, which its writes take on."""
    with context.reading() as unit:
        return list(CurrentRun(context, unit).info.labels)


def _expose(unit: Unit, run: CurrentRun, exposures: list[Exposure]) -> None:
    held = {exposure.memory_id for exposure in run.exposures() if exposure.in_context}
    revisions = {e.memory_id: e.revision for e in exposures if e.memory_id not in held}
    records = unit.records(revisions)
    as_given = [replace(r, content=replace(r.content, revision=revisions[r.id])) for r in records]
    run.expose(as_given, run.last_step, {e.memory_id: e.number for e in exposures})
    if len(records) < len(revisions):
        runs.keep_tainted(unit.tx, [run.id])
