"""`memvouch keys`."""

from datetime import UTC, datetime

import click

from memvouch.cli import options, output, stores
from memvouch.cli.output import Styled, dim
from memvouch.model.access import Grant, Key, NewKey
from memvouch.model.errors import Error, InvalidInput
from memvouch.model.vocabulary import Role
from memvouch.rules.scope import contains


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


_TEAM = {
    Role.HARNESS: ("agent-host", "runs the agent, and records its feedback"),
    Role.OPERATOR: ("operator", "opens incidents, and proposes lessons with `improve`"),
    Role.REVIEWER: ("reviewer", "approves what others wrote"),
    Role.RELEASER: ("releaser", "runs evaluations, and releases what others approved"),
}


def _team_options(command: options.F) -> options.F:
    for role, (default, work) in reversed(_TEAM.items()):
        command = click.option(f"--{role}", metavar="NAME", help=f"Who {work}. Default: {default}.")(command)
    return command


@keys.command()
@_team_options
@options.scope("The keys and their roles reach only scopes that contain this.")
@click.option("--days", type=float, metavar="N", default=90, show_default=True, help="Until they expire.")
def team(scope: dict[str, str], days: float, **given: str | None) -> None:
    """Make the four keys that take a lesson from an agent through evaluation to release.

    On a terminal it asks for each name that you leave out. Whoever has a working key keeps it, so it is safe to
    run again. The secrets are shown only this once.

    \b
    Examples:
      memvouch keys team
      memvouch keys team --reviewer rita --releaser remy --scope repo=payments
    """
    store = stores.open_store()
    grants, now = store.access.list(), datetime.now(UTC)
    working = {
        k.name
        for k in store.keys.list()
        if not k.revoked_at and now < k.expires_at and contains(scope, k.scope)
    }
    names = {role: _team_member(role, given[role]) for role in _TEAM}
    for role, name in names.items():
        held = {*_roles_of(name, grants), *(other for other in names if names[other] == name)}
        if len(held & {Role.HARNESS, Role.REVIEWER, Role.RELEASER}) > 1:
            raise InvalidInput(
                f"{name} cannot be the {role} too: writer, reviewer and releaser must be three people."
            )
    made: list[NewKey] = []
    try:
        for role, name in names.items():
            if name not in working:
                made.append(store.keys.create(name, scope=scope, days=days))
                working.add(name)
            store.access.grant(name, role=role, scope=scope)
    except Error:
        # Nobody will have seen their secrets.
        for key in made:
            store.keys.revoke(key.id)
        raise
    output.emit(made, lambda _: _show_team(names, {key.name: key.secret for key in made}))


def _team_member(role: Role, given: str | None) -> str:
    default, work = _TEAM[role]
    if given is None and output.is_interactive():
        return str(click.prompt(f"Who {work}?", default=default)).strip()
    return default if given is None else given


def _show_team(names: dict[Role, str], secrets: dict[str, str]) -> None:
    for role, name in names.items():
        output.say(Styled(name, "bold"), f", as {role}, {_TEAM[role][1]}.")
        click.echo(f"  MEMVOUCH_API_KEY={secrets[name]}" if name in secrets else "  They have a key already.")
    output.heading("Give each their own key, and start the server:")
    output.say("memvouch serve", indent=2)
    output.heading("With --store set to its address, a lesson goes from feedback into use like this:")
    for role, words in (
        (Role.OPERATOR, "memvouch improve"),
        (Role.RELEASER, "memvouch eval draft ID > suite.yaml"),
        (Role.RELEASER, "memvouch eval run suite.yaml ID --function agent.py:respond"),
        (Role.REVIEWER, "memvouch review"),
        (Role.RELEASER, "memvouch review release ID"),
    ):
        output.say(dim(f"{names[role]}: "), words, indent=2)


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
