"""Writing notes that come with their evidence."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

from memvouch.engine.context import Context
from memvouch.engine.operation import operation, operation_taking
from memvouch.model import limits
from memvouch.model.access import Duty
from memvouch.model.batch import Drawn
from memvouch.model.memory import Memory, Note
from memvouch.operations.write.pipeline import write


@operation_taking(Note, "run.remember", Duty.PROPOSE)
def remember(context: Context, note: Note) -> Memory:
    """Put a note through the write gate. Whatever the policy decides comes back as its state and reason."""
    return write(context, [Drawn(note)])[0]


@operation("run.remember_all", Duty.PROPOSE)
def remember_all(
    context: Context, notes: Annotated[Sequence[Note], Meta(max_length=limits.BATCH_ITEMS)]
) -> list[Memory]:
    """Put many notes through the write gate, all or none, and return one memory for each."""
    return write(context, [Drawn(note) for note in notes])
