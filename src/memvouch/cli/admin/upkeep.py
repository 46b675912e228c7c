"""`backup`, `restore`, `reindex` and `sweep`."""

import click

from memvouch.cli import options, output, stores
from memvouch.model.errors import JournalMissing
from memvouch.model.impact import Sweep


@options.command("backup")
@click.argument("file")
def backup(file: str) -> None:
    """Copy the whole database to a new file, while it is in use.

    The journal is not in the copy. Keep it too, apart: it is what stops a restore from undoing a revocation.

    \b
    Examples:
      memvouch backup monday.db
    """
    store = stores.open_store()
    with output.progress("Copying"):
        store.maintenance.backup(file)
    output.emit({"file": file}, lambda _: output.say(f"Copied {stores.shown_location()} to {file}."))


@options.command("restore")
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False))
@click.option(
    "--accept-journal-loss",
    is_flag=True,
    help="Carry on although the journal is missing, or was restored with the database. "
    "What was taken back since the backup may be served again.",
)
@options.yes
def restore(file: str | None, accept_journal_loss: bool, yes: bool) -> None:
    """Replace the database with a backup, then apply every revocation, erasure and restriction made since.

    \b
    Examples:
      memvouch restore monday.db
      memvouch restore --accept-journal-loss
    """
    if file is None and not accept_journal_loss:
        raise click.UsageError("Name a backup, or give --accept-journal-loss.")
    where = stores.shown_location()
    if file is not None:
        question = f"Replace {where}, and lose what was written after the backup?"
        output.confirm(question, yes=yes or stores.is_missing())
        store = stores.open_store(create=True, accept_journal_loss=accept_journal_loss)
        try:
            with output.progress("Restoring"):
                store.maintenance.restore(file)
        except JournalMissing:
            if not accept_journal_loss:
                raise
    if accept_journal_loss:
        stores.open_store(accept_journal_loss=True)
    if output.wants_json():
        output.print_json({"file": file, "accepted_journal_loss": accept_journal_loss})
        return
    if file is not None:
        output.say(f"Restored {where} from {file}.")
    if accept_journal_loss:
        output.say(f"{where} has a working journal. Revoke and erase again whatever only a lost one knew of.")


@options.command("reindex")
def reindex() -> None:
    """Rebuild every memory's terms and vector, as after a change of MEMVOUCH_EMBEDDER. Recall carries on.

    \b
    Examples:
      memvouch reindex
    """
    store = stores.open_store()
    with output.progress("Indexing") as advance:
        store.maintenance.reindex(on_batch=advance)
    output.emit({}, lambda _: output.say("The search index is rebuilt."))


@options.command("sweep")
@click.option(
    "--scrub", is_flag=True, help="Clear deleted data from the files, even if nothing is erased now."
)
def sweep(scrub: bool) -> None:
    """Record what has lapsed, and apply the policy's retention periods. Safety never waits for it.

    \b
    Examples:
      memvouch sweep
      memvouch sweep --scrub
    """
    store = stores.open_store()
    with output.progress("Sweeping"):
        done = store.maintenance.sweep(scrub=scrub)
    output.emit(done, _show_sweep)


def _show_sweep(done: Sweep) -> None:
    traces = output.count(done.traces, "trace")
    output.say(
        f"{done.lapsed:,} lapsed, {done.archived:,} archived, {done.erased:,} erased, {traces} expired."
    )
