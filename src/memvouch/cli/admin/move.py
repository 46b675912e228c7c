"""`memvouch move`."""

from typing import TYPE_CHECKING

import click

from memvouch.cli import options, output
from memvouch.cli.exits import Exit, leave
from memvouch.model.errors import InvalidInput
from memvouch.storage.addresses import shown

if TYPE_CHECKING:
    from memvouch.api.moving import Move


@options.command()
@click.argument("source")
@click.argument("target")
@click.option("--source-journal", metavar="PLACE", help="The source's journal, unless it is beside the file.")
@click.option(
    "--journal",
    metavar="PLACE",
    help="The target's journal: a folder or postgresql://…. Default: MEMVOUCH_JOURNAL, or the database NAME_journal.",
)
def move(source: str, target: str, source_journal: str | None, journal: str | None) -> None:
    """Copy every tenant of the SQLite store SOURCE, with its journal, to the empty PostgreSQL database TARGET.

    Every row is read back and compared before any counts. SOURCE is left as it was, so stop its writers first.

    \b
    Examples:
      memvouch move memory.db postgresql://agents@db.internal/memory
    """
    from memvouch.api import moving

    given = options.shared()
    if given.store or given.tenant or given.identity:
        raise InvalidInput("A move takes the whole of SOURCE, so leave out --store, --tenant and --as.")
    moved = moving.move(source, target, source_journal=source_journal, journal=journal)
    output.emit(moved, lambda moved: _show(moved, shown(target)))
    leave(Exit.FAILED if moved.problems else Exit.OK)


def _show(moved: "Move", target: str) -> None:
    memories = output.count(moved.rows["memories"], "memory", "memories")
    output.say(f"Moved {output.count(len(moved.tenants), 'tenant')} with {memories} to {target}.")
    output.say(f"All {sum(moved.rows.values()):,} rows match the source. The journal is in {moved.journal}.")
    for problem in moved.problems:
        output.warn(f"The ledger was already broken. {problem}")
    output.hint("Set MEMVOUCH_STORE to the new address for every process, and stop using the file.")
