"""`init` and `policy`."""

import click
import msgspec

from memvouch.cli import options, output, stores
from memvouch.model.errors import NotFound


@options.command("init")
@click.option("--policy", metavar="PROFILE|FILE", help="default, strict, solo, or a TOML file.")
def init(policy: str | None) -> None:
    """Create a store, with you as its owner. Running it again changes nothing.

    The commands that write also create the store, with the default policy. On Citus it distributes the tables
    by tenant, also those of a store that was there before the extension.

    \b
    Examples:
      memvouch init
      memvouch init --policy strict --store team.db
    """
    from memvouch.api import maintenance
    from memvouch.api.methods import link_of

    try:
        store, created = stores.open_store(policy=policy), False
    except NotFound:
        store, created = stores.open_store(create=True, policy=policy), True
    distributed = not created and maintenance.distribute(link_of(store))
    where, tenant, profile = stores.shown_location(), stores.tenant(), store.policy.get().profile
    if output.wants_json():
        output.print_json({"store": where, "tenant": tenant, "profile": profile, "created": created})
    elif created:
        output.say(f"Created {where}, tenant {tenant}, with the {profile} policy.")
        output.hint("Next:", output.command("remember", "Prefers email", "--scope", "user=ana"))
    elif distributed:
        output.say(f"Distributed {where} by tenant over its Citus workers.")
    else:
        output.say(f"{where} already has the tenant {tenant}, with the {profile} policy. Nothing changed.")


@options.group("policy", alone="show")
def policy() -> None:
    """Show or change the policy. By itself, it shows it.

    \b
    Examples:
      memvouch policy show > policy.toml
      memvouch policy apply policy.toml
    """


@policy.command()
def show() -> None:
    """Print the policy in force, as TOML that `apply` takes.

    \b
    Examples:
      memvouch policy show > policy.toml
    """
    import tomlkit

    settings = msgspec.to_builtins(stores.open_store().policy.get())
    output.emit(settings, lambda _: output.verbatim(tomlkit.dumps(_without_nulls(settings))))


@policy.command()
@click.argument("source", metavar="PROFILE|FILE")
def apply(source: str) -> None:
    """Put a profile or a TOML file in force, as a new version. Memories keep their dates.

    \b
    Examples:
      memvouch policy apply strict
      memvouch policy apply policy.toml
    """
    applied = stores.open_store().policy.apply(source)
    output.emit(applied, lambda _: output.say(f"Version {applied.version} of the policy is in force."))


@policy.command()
def history() -> None:
    """List the versions. Receipts and traces name them by number.

    \b
    Examples:
      memvouch policy history --json
    """
    versions = stores.open_store().policy.history()
    rows = [(v.version, v.policy.profile, v.applied_by) for v in versions]
    output.emit(versions, lambda _: output.table(("version", "profile", "applied by"), rows))


def _without_nulls(settings: dict[str, object]) -> dict[str, object]:
    """TOML has no null, and an absent setting means the same."""
    return {
        name: _without_nulls(value) if isinstance(value, dict) else value
        for name, value in settings.items()
        if value is not None
    }
