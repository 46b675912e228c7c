"""`erase` and `archive`."""

import click

from memvouch.cli import options, output, stores, views
from memvouch.cli.output import Styled, dim
from memvouch.model.impact import Erasure


@options.command("erase")
@click.argument("id", required=False)
@options.scope("All whose scope contains this.")
@click.option("--person", metavar="NAME", help="All that is held about this person.")
@options.dry_run
@options.yes
def erase(id: str | None, scope: dict[str, str], person: str | None, dry_run: bool, yes: bool) -> None:
    """Destroy the text of a memory, a scope or a person, with all that derives from it. It cannot be undone.

    It reaches evidence, traces, vectors and the file's own bytes, and says what it cannot reach.

    \b
    Examples:
      memvouch erase --person zanele --dry-run
      memvouch erase --scope user=zanele --yes
      memvouch erase ID
    """
    memories, target = stores.open_store().memories, options.given(id=id, scope=scope, person=person)
    if not dry_run and not yes:
        preview = memories.erase(**target, dry_run=True)
        output.confirm(f"Erase {_extent(preview)} for good?", yes=False)
    with output.progress("Erasing"):
        report = memories.erase(**target, dry_run=dry_run)
    output.emit(report, _show)


@options.command("archive")
@click.argument("id")
def archive(id: str) -> None:
    """Keep a memory out of every recall, with its text shown only to auditors and data owners.

    \b
    Examples:
      memvouch archive ID
    """
    memory = stores.open_store().memories.archive(id)
    output.emit(memory, lambda _: output.say(f"{memory.id} is archived, and no run will be given it."))


def _extent(report: Erasure) -> str:
    evidence = output.count(len(report.evidence), "piece of evidence", "pieces of evidence")
    traces = output.count(len(report.runs), "trace")
    return f"{output.count(len(report.memories), 'memory')}, {evidence} and the text of {traces}"


def _show(report: Erasure) -> None:
    if not (report.memories or report.evidence or report.runs):
        output.say(Styled("Nothing here matches, so no text is erased.", "yellow"))
        output.hint("Unless it was erased before, check the spelling, the store and the tenant.")
        return
    verb = "A dry run: nothing changed. It would erase" if report.dry_run else "Erased"
    output.say(Styled(f"{verb} {_extent(report)}.", "bold"))
    views.ids("Memories", report.memories)
    views.ids("Kept", report.kept_memories, "They shared evidence with what is erased, and may repeat it.")
    views.ids("Datasets that it entered", report.datasets)
    views.ids("Models that it entered", report.models)
    if report.notice:
        output.say(Styled(report.notice, "yellow"))
    output.heading("Not reached")
    for place in report.not_reached:
        output.say(dim(f"- {place}"), indent=2)
