"""`export` and `load`."""

import sys
from collections import deque
from pathlib import Path
from typing import TYPE_CHECKING

import click
import msgspec

from memvouch.api import export_file
from memvouch.api.maintenance import new_file
from memvouch.cli import options, output, stores
from memvouch.cli.ledger import checkpoint_option, spelled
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
        with new_file(Path(file)) as opened:
            opened.write(text.encode())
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
    if Path(file).is_file():
        # Before a store is made for it: the file must be a whole export, and it knows its tenant.
        with Path(file).open("rb") as lines, output.progress("Checking"):
            source = export_file.read(lines, file)
            if stores.is_missing():
                deque(source.rows, maxlen=0)
        options.shared().tenant = stores.tenant(default=source.tenant)
    store = stores.open_store(create=True)
    with output.progress("Loading"):
        done = store.maintenance.load(sys.stdin.buffer if file == "-" else file, checkpoint=checkpoint)
    output.emit(done, _show_load)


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
