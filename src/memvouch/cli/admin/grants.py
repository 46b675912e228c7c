"""`grant`, `withdraw` and `grants`."""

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
@click.argument("who", metavar="IDENTITY")
@_what
def grant(who: str, **what: Any) -> None:
    """Give a person or an agent roles or audience labels.

    \b
    Examples:
      memvouch grant ana --role reviewer --scope repo=payments
      memvouch grant support --audience staff
    """
    output.emit(stores.open_store().access.grant(who, **_named(what)), _show)


@options.command("withdraw")
@click.argument("who", metavar="IDENTITY")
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


@options.command("grants")
def list_() -> None:
    """List the roles and audience labels in force.

    \b
    Examples:
      memvouch grants --json
    """
    output.emit(stores.open_store().access.list(), _show)


def _named(what: dict[str, Any]) -> dict[str, Any]:
    if not what["role"] and not what["audience"]:
        raise click.UsageError("Name a --role or an --audience.")
    return options.given(**what)


def _show(grants: list[Grant]) -> None:
    if grants:
        rows = [(g.principal, f"{g.type} {g.name}", output.pairs(g.scope) or "everywhere") for g in grants]
        output.table(("who", "holds", "where"), rows, wrap=("who", "holds", "where"))
