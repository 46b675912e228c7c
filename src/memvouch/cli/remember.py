"""`remember`."""

from datetime import datetime
from typing import Any, NoReturn

import click

from memvouch.cli import options, output, stores, views
from memvouch.cli.exits import Exit, leave
from memvouch.model.fields import checked
from memvouch.model.memory import Memory, Note
from memvouch.model.vocabulary import CausalStatus, Kind, Origin, Risk, State
from memvouch.rules.rendering import require_text

REFUSED = (State.REJECTED, State.REVOKED)


@options.command("remember")
@click.argument("text")
@options.scope("Where it applies, such as user=zanele. Repeat it for more.", required=True)
@click.option(
    "--origin", type=options.choice(Origin), default="operator", show_default=True, help="Who said it."
)
@click.option("--evidence", metavar="TEXT", help="What was seen or said. Default: the note itself.")
@options.moment("--at", help="When that was. Default: now.")
@click.option(
    "--kind", type=options.choice(Kind), metavar="KIND", help=f"{', '.join(Kind)}. Default: inferred."
)
@click.option("--key", metavar="NAME", help="A slot, such as language. A later value takes its place.")
@click.option("--value", metavar="TEXT", help="The key's value.")
@options.pairs("--about", help="What it concerns, such as order=42.")
@click.option("--audience", multiple=True, metavar="LABEL", help="Only for those who hold this label.")
@click.option("--depends-on", multiple=True, metavar="SOURCE[=VERSION]", help="It is due when this changes.")
@click.option("--derived-from", multiple=True, metavar="ID", help="A memory that it is made from.")
@click.option("--supersedes", multiple=True, metavar="ID", help="A memory that it replaces.")
@options.pairs(
    "--condition", "conditions", help="Of a lesson: applies_when, check_first, expect, never_when."
)
@click.option("--causal-status", type=options.choice(CausalStatus), help="Of an episode.")
@click.option("--probe", metavar="NAME", help="The probe that rechecks it.")
@click.option("--risk", type=options.choice(Risk), help="Raises the gate's reading; never lowers it.")
@click.option("--use", "uses", multiple=True, metavar="NAME", help="Allow only this use.")
@click.option("--required-role", metavar="ROLE", help="A role that its reviewer must hold.")
def remember(
    text: str,
    scope: dict[str, str],
    origin: str,
    evidence: str | None,
    at: datetime | None,
    depends_on: tuple[str, ...],
    **fields: Any,
) -> None:
    """Put one note through the write gate. With `-` as TEXT, read it from standard input.

    It is written by the identity `cli`, so that you can review it. The exit code is 1 if it was refused.

    \b
    Examples:
      memvouch remember "Prefers updates on WhatsApp" --scope user=zanele
      memvouch remember "Speaks Afrikaans" --scope user=zanele \\
        --key language --value af --origin user
      memvouch remember "Run the tests from web/" --scope repo=shop \\
        --kind lesson --depends-on file:web/package.json
    """
    text = options.standard_input() if text == "-" else text
    fields = options.given(**fields, depends_on=_sources(depends_on))
    # The evidence is written first, so what would fail the note must be found before it.
    checked({"text": require_text(text, "The note"), **fields}, Note, "The note")
    if "value" in fields and "key" not in fields:
        raise click.UsageError("--value needs a --key to name it.")
    with stores.open_store(create=True).run(stores.AGENT, scope=scope) as run:
        # A note that is made from memories rests on them, and is no new evidence.
        if evidence is not None or "derived_from" not in fields:
            fields["evidence"] = run.observe(evidence or text, origin=Origin(origin), at=at)
        report(run.remember(text, **fields))


def report(memory: Memory) -> NoReturn:
    output.emit(memory, views.outcome)
    leave(Exit.FAILED if memory.state in REFUSED else Exit.OK)


def _sources(given: tuple[str, ...]) -> tuple[str, ...] | dict[str, str]:
    versions = dict(source.split("=", 1) for source in given if "=" in source)
    if versions and any("=" not in source for source in given):
        raise click.UsageError("Give a version with every --depends-on, or with none.")
    return versions or given
