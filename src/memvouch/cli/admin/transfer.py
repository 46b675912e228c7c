"""`export` and `load`."""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, cast

import click
import msgspec

import memvouch
from memvouch.api import export_file
from memvouch.cli import options, output, stores
from memvouch.cli.inspect.ledger import checkpoint_option, spelled
from memvouch.model.errors import NotFound
from memvouch.model.files import new_file, unwritable
from memvouch.model.ledger import Checkpoint
from memvouch.model.transfer import Transfer

if TYPE_CHECKING:
    from memvouch.api.store import Store


@options.command("export")
@click.argument("file", default="-")
@click.option("--person", metavar="NAME", help="All that is held about this person, as JSON.")
@options.scope("All whose scope contains this, as JSON.")
@click.option("--candidate", metavar="ID", help="One memory, as a YAML candidate file.")
def export(file: str, person: str | None, scope: dict[str, str], candidate: str | None) -> None:
    """Write out the whole tenant, as JSON Lines that `load` reads; or a part of it.

    FILE must be new. Without it, the export goes to standard output.

    \b
    Examples:
      memvouch export memory.jsonl
      memvouch export --person zanele zanele.json
      memvouch export --candidate ID > lesson.yaml
    """
    part = options.given(person=person, scope=scope, candidate=candidate)
    if len(part) > 1:
        raise click.UsageError("Give at most one of --person, --scope and --candidate.")
    store = stores.open_store()
    if not part:
        _export_tenant(store, file)
        return
    if candidate is None:
        text = msgspec.json.format(msgspec.json.encode(store.memories.export(**part))).decode() + "\n"
    else:
        text = store.review.export(candidate)
    if file != "-":
        with new_file(Path(file)) as draft:
            draft.write_bytes(text.encode())
        output.emit({"file": file}, lambda _: output.say(f"Wrote {file}."))
    elif candidate is not None and output.wants_json():
        output.print_json({"candidate": text})
    else:
        output.verbatim(text)


def _export_tenant(store: "Store", file: str) -> None:
    if file == "-":
        if sys.stdout.isatty():
            raise click.UsageError("Name a file for the export, or send it to a pipe.")
        store.maintenance.export(sys.stdout.buffer)
        sys.stdout.buffer.flush()
        return
    with output.progress("Exporting"):
        done = store.maintenance.export(file)
    if output.wants_json():
        output.print_json(done)
    else:
        output.say(f"Wrote {_extent(done)} to {file}.")
        output.hint("Keep this checkpoint elsewhere, for `load --checkpoint`:", spelled(done.checkpoint))


@options.command("load")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, allow_dash=True))
@checkpoint_option
def load(file: str, checkpoint: Checkpoint | None) -> None:
    """Read an export into a new or unused store, all or nothing. `-` is standard input.

    Every state is checked against the export's ledger, and the export's policy and grants take over. What
    the journal has taken back since stays taken back. Loading it again changes nothing.

    \b
    Examples:
      memvouch load memory.jsonl --store new.db
      memvouch export | memvouch load - --store postgresql://localhost/memory
    """
    with _rereadable(file) as export:
        options.shared().tenant = stores.tenant(default=export_file.read(export, export.name).tenant)
        try:
            store = stores.open_store()
        except NotFound:
            with output.progress("Checking"):
                _rehearse(export, checkpoint)
            store = stores.open_store(create=True)
        export.seek(0)
        with output.progress("Loading"):
            done = store.maintenance.load(export, checkpoint=checkpoint)
    output.emit(done, _show_load)


@contextmanager
def _rereadable(file: str) -> Iterator[BinaryIO]:
    """A pipe is copied to a file that has no name on the disk."""
    with click.open_file(file, "rb") as given, ExitStack() as stack:
        if Path(file).is_file():
            yield cast(BinaryIO, given)
            return
        copy = stack.enter_context(tempfile.TemporaryFile())
        try:
            shutil.copyfileobj(given, copy)
            copy.seek(0)
        except OSError as error:
            raise unwritable(f"A copy of the export in {tempfile.gettempdir()}", error.strerror) from None
        copy.raw.name = "Standard input" if file == "-" else file  # type: ignore[attr-defined]
        yield copy


def _rehearse(export: BinaryIO, checkpoint: Checkpoint | None) -> None:
    """On a store that is thrown away, so that an export which is refused leaves no empty store behind."""
    export.seek(0)
    with (
        tempfile.TemporaryDirectory() as folder,
        memvouch.open(
            Path(folder, "trial.db"), tenant=stores.tenant(), journal=Path(folder, "journal"), embedder="none"
        ) as trial,
    ):
        trial.maintenance.load(export, checkpoint=checkpoint)


def _show_load(done: Transfer) -> None:
    if not done.rows:
        output.say(f"{stores.shown_location()} already holds this export. Nothing changed.")
        return
    output.say(f"Loaded {_extent(done)} into {stores.shown_location()}. The ledger verifies.")
    if done.replayed:
        output.say(f"The journal knew of {output.count(done.replayed, 'later change')}, now applied.")


def _extent(done: Transfer) -> str:
    nouns = {"memories": "memory", "runs": "run", "ledger": "event"}
    return ", ".join(output.count(done.rows.get(table, 0), noun) for table, noun in nouns.items())
