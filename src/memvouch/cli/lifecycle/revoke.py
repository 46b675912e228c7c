"""`revoke` and `follow-ups`."""

from collections.abc import Sequence

import click

from memvouch.cli import options, output, stores, views
from memvouch.cli.output import Styled, dim
from memvouch.model.impact import Effect, Impact


@options.command("revoke")
@click.argument("id")
@options.reason("Why. Needed unless it is a dry run.", required=False)
@options.dry_run
def revoke(id: str, reason: str | None, dry_run: bool) -> None:
    """Stop a memory or a piece of evidence, and all that derives from it, in every process at once.

    The report names the runs that were given it and what they did afterwards. The text is kept: `erase`
    destroys it.

    \b
    Examples:
      memvouch revoke ID --dry-run
      memvouch revoke ID --reason "The cause was the backend"
    """
    if reason is None and not dry_run:
        raise click.UsageError("Say why with --reason, or look first with --dry-run.")
    impact = stores.open_store().memories.revoke(id, reason=reason or "A dry run.", dry_run=dry_run)
    output.emit(impact, _show_impact)


def _show_impact(impact: Impact) -> None:
    verb = "A dry run: nothing changed. It would revoke" if impact.dry_run else "Revoked"
    reached = output.count(len(impact.runs), "run")
    output.say(Styled(f"{verb} {output.count(len(impact.memories), 'memory')}, given to {reached}.", "bold"))
    views.ids("Memories", impact.memories)
    views.ids("Evidence", impact.evidence)
    views.ids("Open runs", impact.open_runs, "They take no guarded action until they rebuild their context.")
    views.ids("Closed runs", impact.runs[len(impact.open_runs) :])
    views.ids("Possibly derived", impact.possibly_derived, "Those runs wrote these afterwards.")
    views.ids(
        "Suspended", impact.suspended, f"They steer, so {impact.incident or 'an incident'} withholds them."
    )
    views.ids("Datasets", impact.datasets)
    views.ids("Models", impact.models)
    if impact.notice:
        output.say(Styled(impact.notice, "yellow"))
    if impact.effects:
        output.heading(f"Actions that followed: {len(impact.effects):,}")
        _show_effects(impact.effects[: views.MOST_LISTED])
        views.rest(len(impact.effects) - views.MOST_LISTED)
        if not impact.dry_run:
            output.hint("Each is a follow-up for someone to close:", output.command("follow-ups"))


def _show_effects(effects: Sequence[Effect]) -> None:
    def outcome(effect: Effect) -> str:
        did = (
            f"Effect: {effect.effect}" if effect.recorded else "No effect was recorded: it may have happened."
        )
        closed = f" Closed by {effect.closed_by}: {effect.resolution}" if effect.closed_by else ""
        return output.excerpt(f"{effect.action}({output.pairs(effect.parameters)}). {did}", 3) + closed

    rows = [(e.id, dim(output.minute(e.at)), dim(e.run_id), outcome(e)) for e in effects]
    output.listing(("id", "when", "run", "action"), rows)


@options.group("follow-ups", alone="list")
def follow_ups() -> None:
    """What runs did after they were given a memory that was then revoked. By itself, it lists what is open.

    \b
    Examples:
      memvouch follow-ups
      memvouch follow-ups close ID --resolution "The route was restored"
    """


@follow_ups.command("list")
@click.option("--closed", is_flag=True, help="Those that have been closed.")
def list_(closed: bool) -> None:
    """List the open follow-ups.

    \b
    Examples:
      memvouch follow-ups list --closed
    """
    found = stores.open_store().follow_ups.list(closed=closed)
    nothing = f"No follow-up is {'closed' if closed else 'open'}."
    output.emit(found, lambda _: _show_effects(found) if found else output.say(nothing))


@follow_ups.command()
@click.argument("id")
@click.option("--resolution", required=True, metavar="TEXT", help="What was done about it.")
def close(id: str, resolution: str) -> None:
    """Record that someone has dealt with what an action did.

    \b
    Examples:
      memvouch follow-ups close ID --resolution "The route was restored"
    """
    closed = stores.open_store().follow_ups.close(id, resolution=resolution)
    output.emit(closed, lambda _: output.say(f"{closed.id} was closed by {closed.closed_by}."))
