"""`remember`."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING, Any, NoReturn

import click

from memvouch.cli import options, output, stores, views
from memvouch.cli.exits import Exit, leave
from memvouch.model.errors import Error, Forbidden
from memvouch.model.fields import checked
from memvouch.model.memory import Memory, Note
from memvouch.model.vocabulary import CausalStatus, Kind, Origin, Risk, State
from memvouch.rules.rendering import require_text

if TYPE_CHECKING:
    from memvouch.api.store import Store

REFUSED = (State.REJECTED, State.REVOKED)


@options.command("remember")
@click.argument("text")
@options.run_scope
@click.option("--origin", type=options.choice(Origin), help="Who said it. Default: operator.")
@click.option("--evidence", metavar="TEXT", help="What was seen or said. Default: the note itself.")
@options.moment("--at", help="When that was. Default: now.")
@click.option(
    "--kind", type=options.choice(Kind), metavar="KIND", help=f"{', '.join(Kind)}. Default: inferred."
)
@click.option(
    "--key", metavar="NAME", help="What it gives a value of, such as language. A later value replaces it."
)
@click.option("--value", metavar="TEXT", help="The key's value.")
@options.pairs("--about", help="What it concerns, such as order=42.")
@click.option(
    "--standing/--not-standing", default=None, help="Give it with every request, or never for that alone."
)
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
    origin: str | None,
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
    if evidence is not None:
        require_text(evidence, "--evidence")
    if "value" in fields and "key" not in fields:
        raise click.UsageError("--value needs a --key to name it.")
    # A note that is made from memories rests on them, and is no new evidence.
    is_observed = evidence is not None or "derived_from" not in fields
    if not is_observed and (origin or at):
        raise click.UsageError("With --derived-from, --origin and --at describe an --evidence. Give one.")
    scopes, named = stores.scopes(scope), [*fields.get("derived_from", ()), *fields.get("supersedes", ())]
    store = stores.open_store(create=not named)
    _require_known(store, named)
    with store.run(stores.AGENT, **scopes) as run:
        if is_observed:
            fields["evidence"] = run.observe(evidence or text, origin=Origin(origin or "operator"), at=at)
        try:
            memory = run.remember(text, **fields)
        except Error as error:
            if is_observed:
                error.add_note(f"Only its evidence is kept, as {fields['evidence'].id}.")
            raise
    report(memory)


def report(memory: Memory) -> NoReturn:
    output.emit(memory, views.outcome)
    leave(Exit.FAILED if memory.state in REFUSED else Exit.OK)


def _require_known(store: "Store", named: Iterable[str]) -> None:
    # A key that may only write cannot look. The write gate checks them again in any case.
    with suppress(Forbidden):
        for id in named:
            store.memories.evidence(id)


def _sources(given: tuple[str, ...]) -> tuple[str, ...] | dict[str, str]:
    versions = dict(source.split("=", 1) for source in given if "=" in source)
    if versions and any("=" not in source for source in given):
        raise click.UsageError("Give a version with every --depends-on, or with none.")
    return versions or given
