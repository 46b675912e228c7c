"""`memvouch keys`."""

from datetime import UTC, datetime

import click

from memvouch.cli import options, output, stores
from memvouch.model.access import Grant, Key, NewKey
from memvouch.model.vocabulary import Role


@options.group()
def keys() -> None:
    """Create and revoke the API keys by which a server knows its callers."""


@keys.command()
@click.argument("name")
@click.option(
    "--role",
    "roles",
    multiple=True,
    metavar="ROLE",
    help="Also grant NAME this role, in --scope. Repeat it for more.",
)
@options.scope("The key reaches only scopes that contain this, such as repo=payments.")
@click.option(
    "--agent",
    "agents",
    multiple=True,
    metavar="NAME",
    help="It may open runs only for this agent. Repeat it for more.",
)
@click.option("--days", type=float, metavar="N", default=90, show_default=True, help="Until it expires.")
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
    if set(Role).isdisjoint(_roles_of(name, store.access.list())):
        output.warn(
            f"{name} has none of the roles {', '.join(Role)}. Give one: "
            + output.command("grant", name, "--role", "ROLE")
        )
    output.emit(key, _show_new)


@keys.command("list")
def list_() -> None:
    """List the keys, without their secrets."""
    store = stores.open_store()
    output.emit(store.keys.list(), lambda found: _show_all(found, store.access.list()))


@keys.command()
@click.argument("key_id", metavar="ID")
def revoke(key_id: str) -> None:
    """End a key and the run tokens that it issued, on every server at once."""
    output.emit(
        stores.open_store().keys.revoke(key_id), lambda key: output.say(f"Revoked {key.id} of {key.name}.")
    )


def _roles_of(name: str, grants: list[Grant]) -> list[str]:
    return sorted({grant.name for grant in grants if (grant.principal, grant.type) == (name, "role")})


def _show_new(key: NewKey) -> None:
    """Only the secret goes to standard output, so that a script can take it."""
    about = f"Key {key.id} of {key.name}, until {output.day(key.expires_at)}. Keep it as MEMVOUCH_API_KEY:"
    click.echo(output.one_line(about), err=True)
    click.echo(key.secret)


def _show_all(found: list[Key], grants: list[Grant]) -> None:
    if not found:
        output.hint("There are no keys. Make one:", "memvouch keys create NAME --role harness")
        return
    now = datetime.now(UTC)
    output.table(
        ("Id", "Name", "Roles", "State", "Expires", "Agents", "Scope"),
        (
            (
                key.id,
                key.name,
                ", ".join(_roles_of(key.name, grants)) or "none",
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
