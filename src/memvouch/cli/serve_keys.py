"""`memvouch keys`."""

from datetime import UTC, datetime

import click

from memvouch.cli import options, output, stores
from memvouch.model.access import Key, NewKey


@options.group()
def keys() -> None:
    """Create and revoke the API keys by which a server knows its callers."""


@keys.command()
@click.argument("name")
@click.option(
    "--role", "roles", multiple=True, help="Also grant NAME this role, in --scope. Repeat it for more."
)
@options.scope("The key reaches only scopes that contain this, such as repo=payments.")
@click.option(
    "--agent", "agents", multiple=True, help="It may open runs only for this agent. Repeat it for more."
)
@click.option("--days", type=float, default=90, show_default=True, help="Until it expires.")
def create(
    name: str, roles: tuple[str, ...], scope: dict[str, str], agents: tuple[str, ...], days: float
) -> None:
    """Make a key for the identity NAME. Its secret is shown only this once.

    \b
    Examples:
      memvouch keys create support-harness --role harness --agent support
      memvouch keys create rita --role reviewer --scope repo=payments --days 30
    """
    store = stores.open_store()
    # The key first: whoever may make it may also grant, so a refusal leaves nothing behind.
    key = store.keys.create(name, scope=scope, agents=agents or None, days=days)
    if roles:
        store.access.grant(name, role=roles, scope=scope)
    output.emit(key, _show_new)


@keys.command("list")
def list_() -> None:
    """List the keys, without their secrets."""
    output.emit(stores.open_store().keys.list(), _show_all)


@keys.command()
@click.argument("key_id", metavar="ID")
def revoke(key_id: str) -> None:
    """End a key and the run tokens that it issued, on every server at once."""
    output.emit(
        stores.open_store().keys.revoke(key_id), lambda key: output.say(f"Revoked {key.id} of {key.name}.")
    )


def _show_new(key: NewKey) -> None:
    """Only the secret goes to standard output, so that a script can take it."""
    about = f"Key {key.id} of {key.name}, until {output.day(key.expires_at)}. Keep it as MEMVOUCH_API_KEY:"
    click.echo(output.one_line(about), err=True)
    click.echo(key.secret)


def _show_all(found: list[Key]) -> None:
    if not found:
        output.hint("There are no keys. Make one:", "memvouch keys create NAME --role harness")
        return
    now = datetime.now(UTC)
    output.table(
        ("Id", "Name", "State", "Expires", "Agents", "Scope"),
        (
            (
                key.id,
                key.name,
                output.badge(
                    "revoked" if key.revoked_at else "active" if now < key.expires_at else "expired"
                ),
                output.day(key.expires_at),
                ", ".join(key.agents or ["any"]),
                output.pairs(key.scope) or "any",
            )
            for key in found
        ),
    )
