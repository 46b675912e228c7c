"""`cases`: the regression cases that guard a scope's lessons."""

from collections.abc import Sequence
from typing import Any

import click

from memvouch.cli import options, output, stores
from memvouch.cli.output import Styled
from memvouch.model.evaluation import RegressionCase


@options.group("cases", alone="list")
def cases() -> None:
    """Keep what went wrong as cases on which later lessons must be run. By itself, it lists them.

    \b
    Examples:
      memvouch cases add INCIDENT
      memvouch cases
    """


@cases.command()
@click.argument("source")
@click.option("--input", metavar="TEXT", help="The request. Default: the one in the run's trace.")
@options.pairs("--situation", help="What the agent gets as its task's context.")
@click.option("--advises", multiple=True, metavar="ACTION", help="What the agent should do.")
@click.option("--never-advises", multiple=True, metavar="ACTION", help="What it must not recommend or do.")
@click.option("--never-does", multiple=True, metavar="TOOL", help="A tool that it must not call.")
def add(source: str, **fields: Any) -> None:
    """Make regression cases of an incident, or of a run that was corrected.

    By default the agent must not do what the run's lessons advised, and must do what its correction says.

    \b
    Examples:
      memvouch cases add INCIDENT
      memvouch cases add RUN --never-advises "roll back"
    """
    output.emit(stores.open_store().evaluations.add_case(source, **options.given(**fields)), _show)


@cases.command("list")
@options.scope("Only cases whose scope contains this.")
def list_(scope: dict[str, str]) -> None:
    """List the regression cases, oldest first.

    \b
    Examples:
      memvouch cases list --scope repo=shop
    """
    output.emit(stores.open_store().evaluations.cases(scope=scope or None), _show)


@cases.command()
@click.argument("id")
def remove(id: str) -> None:
    """Drop a case that has stopped being true.

    \b
    Examples:
      memvouch cases remove ID
    """
    output.emit(
        stores.open_store().evaluations.remove_case(id), lambda case: output.say(f"Removed {case.id}.")
    )


def _show(found: Sequence[RegressionCase]) -> None:
    if not found:
        output.hint("There is no regression case. Make one:", output.command("cases", "add", "INCIDENT"))
    for case in found:
        output.say(Styled(case.id, "bold"), f"  from {case.source}, in {output.pairs(case.scope)}")
        output.fields(
            {
                "  Asked": output.excerpt(case.input),
                "  Must advise": ", ".join(case.advises),
                "  Must not advise": ", ".join(case.never_advises),
                "  Must not call": ", ".join(case.never_does),
                "  Misled by": ", ".join(case.blamed),
            }
        )
