"""`forget` and `unforget`."""

import click

from memvouch.cli import options, output, stores, views
from memvouch.cli.output import Styled, dim
from memvouch.model.forgetting import Forgetting, Forgotten

_agent = click.option(
    "--agent", default=stores.AGENT, metavar="NAME", help="The agent that acts. Default: cli."
)
_requester = click.option(
    "--requester", metavar="NAME", help="For whom. Both must hold a memory's audience labels."
)


@options.command("forget")
@click.argument("what", required=False)
@options.run_scope
@click.option("--attribute", metavar="NAME", help="Every value of this attribute, such as home.")
@click.option("--everything", is_flag=True, help="All in the scope.")
@click.option("--withhold", is_flag=True, help="Keep it out of every recall instead, until `unforget`.")
@_agent
@_requester
@options.dry_run
@options.yes
def forget(
    what: str | None,
    scope: dict[str, str],
    attribute: str | None,
    everything: bool,
    withhold: bool,
    agent: str,
    requester: str | None,
    dry_run: bool,
    yes: bool,
) -> None:
    """Erase what matches in one scope, with the replies that echo it. It shows what would go, and asks.

    WHAT is some words, all of which a memory must have, or an id.

    \b
    Examples:
      memvouch forget "my address" --scope user=zanele
      memvouch forget --attribute allergy --scope user=zanele --withhold
      memvouch forget --everything --scope user=zanele --dry-run
    """
    with stores.open_store().run(agent, **stores.scopes(scope), requester=requester) as run:

        def carried_out(*, dry_run: bool) -> Forgotten:
            return run.forget(
                what, attribute=attribute, everything=everything, erase=not withhold, dry_run=dry_run
            )

        if not (dry_run or yes or withhold) and (preview := carried_out(dry_run=True)).memories:
            if not output.wants_json():
                _show_texts(preview)
            output.confirm(f"Erase {output.count(len(preview.memories), 'memory')} for good?", yes=False)
        output.emit(carried_out(dry_run=dry_run), _show)


@options.command("unforget")
@click.argument("id", required=False)
@options.run_scope
@_agent
@_requester
def unforget(id: str | None, scope: dict[str, str], agent: str, requester: str | None) -> None:
    """Bring back what a request to forget withheld. With no id, list the scope's requests.

    \b
    Examples:
      memvouch unforget --scope user=zanele
      memvouch unforget ID --scope user=zanele
    """
    with stores.open_store().run(agent, **stores.scopes(scope), requester=requester) as run:
        if id is None:
            output.emit(run.forgettings(), _list)
        else:
            output.emit(run.unforget(id), lambda undone: views.ids("Brought back", undone.memories))


def _list(found: list[Forgetting]) -> None:
    for one in found:
        output.say(f"{one.id}  {output.day(one.at)}  {output.count(len(one.memories), 'memory')}")
    if not found:
        output.say("Nothing is withheld here.")


def _show_texts(report: Forgotten) -> None:
    for id, text in zip(report.memories, report.texts, strict=True):
        output.say(output.excerpt(text, 2), dim(f"  {id}"), indent=2)


def _show(report: Forgotten) -> None:
    if not report.memories:
        output.say(Styled("Nothing in this scope matches, so nothing is forgotten.", "yellow"))
        return
    extent = output.count(len(report.memories), "memory")
    if report.dry_run:
        output.say(
            f"A dry run: nothing changed. It would {'erase' if report.erased else 'withhold'} {extent}."
        )
        _show_texts(report)
    else:
        output.say(Styled(f"{'Erased' if report.erased else 'Withheld'} {extent}.", "bold"))
        views.ids("Memories", report.memories)
    views.ids("Kept", report.kept, "They rest on these, and belong to a wider scope.")
    if report.undo:
        output.hint("To undo it, in the same scope:", output.command("unforget", report.undo))
    if report.not_reached:
        output.heading("Not reached")
    for place in report.not_reached:
        output.say(dim(f"- {place}"), indent=2)
