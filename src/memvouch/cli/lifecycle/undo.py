"""`withhold`, `reinstate` and `rollback`: the ways back that destroy nothing."""

import click

from memvouch.cli import options, output, stores, views
from memvouch.cli.output import Styled
from memvouch.model.memory import Memory
from memvouch.model.review import Restoration
from memvouch.model.vocabulary import State


@options.command("withhold")
@click.argument("id")
@options.reason()
def withhold(id: str, reason: str) -> None:
    """Keep a memory, and all that derives from it, from every run until `reinstate`.

    \b
    Examples:
      memvouch withhold ID --reason "The address may be wrong"
    """
    output.emit(stores.open_store().memories.withhold(id, reason=reason), views.outcome)


@options.command("reinstate")
@click.argument("id")
def reinstate(id: str) -> None:
    """Undo `withhold`. No date is extended.

    \b
    Examples:
      memvouch reinstate ID
    """
    output.emit(stores.open_store().memories.reinstate(id), _show_whether_in_use)


@options.command("rollback")
@click.argument("id")
@options.reason(required=False)
def rollback(id: str, reason: str | None) -> None:
    """Put a memory's previous released wording back into use, and taint the runs that hold the present one.

    \b
    Examples:
      memvouch rollback ID --reason "The new wording skips the migration"
    """
    output.emit(stores.open_store().memories.rollback(id, reason=reason), _show_rollback)


def _show_whether_in_use(memory: Memory) -> None:
    views.outcome(memory)
    if memory.state is not State.ACTIVE:
        output.say(Styled(f"No run is given it yet: it is {memory.state}.", "yellow"))


def _show_rollback(done: Restoration) -> None:
    output.say(Styled(f"Rolled back from revision {done.undone} to the wording of {done.restored}.", "bold"))
    _show_whether_in_use(done.memory)
    views.ids(
        "Tainted runs", done.tainted_runs, "They take no guarded action until they rebuild their context."
    )
