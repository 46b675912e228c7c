"""`incidents`."""

from typing import Literal

import click

from memvouch.cli import options, output, stores
from memvouch.cli.output import Styled, badge, dim
from memvouch.model.impact import Incident


@options.group("incidents", alone="list")
def incidents() -> None:
    """Go from runs that went wrong to every memory that they were given. By itself, it lists incidents.

    \b
    Examples:
      memvouch incidents open RUN RUN --reason "A rounding bug shipped"
      memvouch incidents clear ID
    """


@incidents.command("open")
@click.argument("runs", nargs=-1, required=True)
@options.reason("What went wrong.")
@click.option(
    "--withhold",
    type=options.choice(("steering", "all", "none")),
    default="steering",
    show_default=True,
    help="Which of their memories to withhold until rechecked or cleared.",
)
def open_(runs: tuple[str, ...], reason: str, withhold: Literal["steering", "all", "none"]) -> None:
    """List what these runs were given, by risk and overlap, and withhold what steers.

    \b
    Examples:
      memvouch incidents open RUN RUN --reason "A rounding bug shipped"
    """
    output.emit(stores.open_store().incidents.open(runs, reason=reason, withhold=withhold), _show)


@incidents.command("list")
def list_() -> None:
    """List the incidents, oldest first.

    \b
    Examples:
      memvouch incidents list --json
    """
    found = stores.open_store().incidents.list()
    rows = [(i.id, _status(i), dim(output.minute(i.opened_at)), output.excerpt(i.reason)) for i in found]
    columns = ("id", "status", "opened", "reason")
    output.emit(
        found, lambda _: output.listing(columns, rows) if found else output.say("There is no incident.")
    )


@incidents.command()
@click.argument("id")
def show(id: str) -> None:
    """Show an incident, with the present state of each of its memories.

    \b
    Examples:
      memvouch incidents show ID
    """
    output.emit(stores.open_store().incidents.get(id), _show)


@incidents.command()
@click.argument("id")
@click.argument("memories", nargs=-1)
def clear(id: str, memories: tuple[str, ...]) -> None:
    """Stop withholding these memories; or all of them, which closes the incident. No date is extended.

    \b
    Examples:
      memvouch incidents clear ID MEMORY
      memvouch incidents clear ID
    """
    output.emit(stores.open_store().incidents.clear(id, memories=memories or None), _show)


def _status(found: Incident) -> Styled:
    return Styled("open", "yellow") if found.open else dim("closed")


def _show(found: Incident) -> None:
    output.say(Styled(found.id, "bold"), "  ", _status(found), "  ", found.reason)
    withheld = sum(suspect.withheld for suspect in found.suspects)
    given = output.count(len(found.suspects), "memory")
    output.say(f"{given} reached {output.count(len(found.runs), 'run')}. Withheld: {withheld:,}.")
    if not found.suspects:
        return
    output.say()
    rows = [
        (s.id, badge(s.state), badge(s.risk), f"{s.runs} of {len(found.runs)} runs", output.excerpt(s.text))
        for s in found.suspects
    ]
    output.listing(("id", "state", "risk", "given to", "text"), rows)
    output.say()
    for suspect in found.suspects:
        if suspect.revised:
            output.say(
                f"{suspect.id} is shown as revision {suspect.revisions[-1]}, which the runs got. It has changed since."
            )
        if suspect.withheld and found.id not in suspect.withheld_by:
            by = ", ".join(suspect.withheld_by) or "what it derives from"
            output.say(
                Styled(f"{suspect.id} is still withheld, by {by}. ", "yellow"),
                dim(output.command("show", suspect.id)),
            )
    output.say(dim(found.caution))
    if any(found.id in suspect.withheld_by for suspect in found.suspects):
        output.hint(
            "Next, keep it as a regression case; then mend, roll back, recheck or clear each:",
            output.command("cases", "add", found.id),
            output.command("review", "revise", "MEMORY", "--condition", "never_when=TEXT"),
            output.command("rollback", "MEMORY"),
            output.command("recheck"),
            output.command("incidents", "clear", found.id),
        )
