"""`restrict`, `source-changed` and `recheck`."""

import pkgutil
import sys
from collections.abc import Callable
from pathlib import Path

import click

from memvouch.cli import options, output, stores, views
from memvouch.cli.exits import Exit, leave
from memvouch.cli.output import badge, dim
from memvouch.model.errors import InvalidInput
from memvouch.model.impact import Recheck
from memvouch.model.memory import Memory
from memvouch.model.vocabulary import Verdict


@options.command("restrict")
@click.argument("id")
@click.option("--audience", multiple=True, required=True, metavar="LABEL", help="A label to add.")
def restrict(id: str, audience: tuple[str, ...]) -> None:
    """Add audience labels, at once, to a memory and all that derives from it.

    Removing a label is a revision: see `review revise`.

    \b
    Examples:
      memvouch restrict ID --audience staff
    """
    memory = stores.open_store().memories.restrict(id, audience=audience)
    labels = " and ".join(memory.audience)
    output.emit(memory, lambda _: output.say(f"{memory.id} is now only for those who hold {labels}."))


@options.command("source-changed")
@click.argument("source")
@click.option("--version", metavar="VERSION", help="Its new version. What was true of that one stays in use.")
def source_changed(source: str, version: str | None) -> None:
    """Announce that a source has changed. What depends on it is due until it is rechecked.

    \b
    Examples:
      memvouch source-changed address:7
      memvouch source-changed pkg:vitest --version 4.0
    """
    due = stores.open_store().memories.source_changed(source, version=version)
    if output.wants_json():
        output.print_json(due)
    else:
        output.say(f"{source} has changed, which leaves {output.count(len(due), 'memory')} due.")
        views.ids("Due", due)


@options.command("recheck")
@options.scope("Only memories whose scope contains this.")
@options.pairs(
    "--probe", "probes", metavar="NAME=MODULE:FUNCTION", help="A probe in Python, beside the policy's."
)
def recheck(scope: dict[str, str], probes: dict[str, str]) -> None:
    """Run the probe of each due or suspect memory. It asks nothing, so it suits cron and CI.

    What holds gets a new life, and what is refuted is retired. When a probe cannot tell, or there is none,
    what steers goes to review. The exit code is 1 if anything was refuted or waits for a person.

    \b
    Examples:
      memvouch recheck
      memvouch recheck --scope repo=payments --probe flaky=probes:still_flaky
    """
    functions = {name: _imported(target) for name, target in probes.items()}
    store = stores.open_store()
    with output.progress("Running probes"):
        results = store.memories.recheck(functions, scope=scope or None)
    output.emit(results, _show_rechecks)
    leave(Exit.FAILED if any(r.verdict is Verdict.REFUTED or r.sent_to_review for r in results) else Exit.OK)


def _imported(target: str) -> Callable[[Memory], Verdict]:
    sys.path.append(str(Path.cwd()))
    try:
        function: Callable[[Memory], Verdict] = pkgutil.resolve_name(target)
    except (ImportError, AttributeError, ValueError) as error:
        raise InvalidInput(f"The probe {target} cannot be imported: {error}.") from None
    if not callable(function):
        raise InvalidInput(f"The probe {target} is not a function. Name it as MODULE:FUNCTION.")
    return function


def _show_rechecks(results: list[Recheck]) -> None:
    if not results:
        output.say("Nothing needs a recheck.")
        return
    rows = [
        (r.id, dim(r.probe or "no probe"), badge(r.verdict), badge(r.state), output.excerpt(r.reason))
        for r in results
    ]
    output.listing(("id", "probe", "verdict", "state", "outcome"), rows)
    if waiting := sum(result.sent_to_review for result in results):
        output.hint(f"For a person to decide: {waiting:,}.", output.command("review"))
