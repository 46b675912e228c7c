"""`grant` and `withdraw`."""

from collections.abc import Callable
from typing import Any

import click

from memvouch.cli import options, output, stores
from memvouch.model.access import Grant
from memvouch.model.vocabulary import Role


def _what(command: Callable[..., Any]) -> Callable[..., Any]:
    for decorate in (
        options.scope("Only where the scope contains this. Default: everywhere."),
        click.option("--audience", multiple=True, metavar="LABEL", help="An audience label, such as staff."),
        click.option("--role", multiple=True, metavar="ROLE", help=f"{', '.join(Role)}, or one of your own."),
    ):
        command = decorate(command)
    return command


@options.command("grant")
@click.argument("who", required=False)
@_what
def grant(who: str | None, **what: Any) -> None:
    """Give a person or an agent roles or audience labels. By itself, it lists the grants in force.

    \b
    Examples:
      memvouch grant ana --role reviewer --scope repo=payments
      memvouch grant support --audience staff
      memvouch grant
    """
    if who is None and options.given(**what):
        raise click.UsageError("Name who is to have it.")
    access = stores.open_store().access
    grants = access.list() if who is None else access.grant(who, **_named(what))
    output.emit(grants, _show)


@options.command("withdraw")
@click.argument("who")
@_what
def withdraw(who: str, **what: Any) -> None:
    """Take roles or audience labels away, at once, in a scope and every narrower one.

    \b
    Examples:
      memvouch withdraw ana --role reviewer
    """
    withdrawn = stores.open_store().access.withdraw(who, **_named(what))
    if not output.wants_json():
        output.say("Withdrawn:" if withdrawn else f"{who} held no such grant, so nothing changed.")
    output.emit(withdrawn, _show)


def _named(what: dict[str, Any]) -> dict[str, Any]:
    if not what["role"] and not what["audience"]:
        raise click.UsageError("Name a --role or an --audience.")
    return options.given(**what)


def _show(grants: list[Grant]) -> None:
    if grants:
        rows = [(g.principal, f"{g.type} {g.name}", output.pairs(g.scope) or "everywhere") for g in grants]
        output.table(("who", "holds", "where"), rows, wrap=("who", "holds", "where"))
