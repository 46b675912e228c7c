"""`verify` and `checkpoint`."""

import re
from collections.abc import Callable
from typing import Any

import click
import msgspec

from memvouch.cli import options, output, stores
from memvouch.cli.exits import Exit, leave
from memvouch.cli.output import Styled
from memvouch.model.files import read_text
from memvouch.model.ledger import Checkpoint, Verification

_SPELLED = re.compile(r"([0-9]{1,18}):([0-9a-f]{64})")


def spelled(head: Checkpoint) -> str:
    return f"{head.position}:{head.hash}"


def _parse(ctx: click.Context, param: click.Parameter, given: str | None) -> Checkpoint | None:
    if given is None:
        return None
    text = (given if re.match(r"[0-9]+:", given) else read_text(given)).strip()
    if match := _SPELLED.fullmatch(text):
        return Checkpoint(int(match[1]), match[2])
    try:
        return msgspec.json.decode(text, type=Checkpoint)
    except msgspec.DecodeError:
        raise click.BadParameter(
            "Give what `memvouch checkpoint` printed, or a file that holds it."
        ) from None


def checkpoint_option(command: Callable[..., Any]) -> Callable[..., Any]:
    explanation = "What `checkpoint` printed earlier, or its file. It shows a cut or rewritten history."
    return click.option("--checkpoint", metavar="VALUE|FILE", callback=_parse, help=explanation)(command)


@options.command("checkpoint")
def checkpoint() -> None:
    """Print the ledger's head. Keep it where the store's operators cannot write, and give it to `verify`.

    \b
    Examples:
      memvouch checkpoint > checkpoint.txt
    """
    output.emit(stores.open_store().ledger.checkpoint(), lambda head: click.echo(spelled(head)))


@options.command("verify")
@checkpoint_option
def verify(checkpoint: Checkpoint | None) -> None:
    """Check the ledger's chain, and every memory against it. The exit code is 1 if something is wrong.

    \b
    Examples:
      memvouch verify
      memvouch verify --checkpoint checkpoint.txt
    """
    store = stores.open_store()
    with output.progress("Verifying"):
        result = store.ledger.verify(checkpoint)
    output.emit(result, _show)
    leave(Exit.OK if result.ok else Exit.FAILED)


def _show(result: Verification) -> None:
    if result.ok:
        output.say(
            Styled("Verified", "green"), f": {output.count(result.events, 'event')}, and every memory."
        )
        return
    output.say(Styled("The store does not verify.", "bold red"))
    for problem in result.problems:
        output.say(problem, indent=2)
