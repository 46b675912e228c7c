"""`correct`, and how a reading is shown."""

from collections.abc import Sequence

import click

from memvouch.cli import options, output, stores
from memvouch.model.assertions import Assertion, Correction, Enquiry, Holds
from memvouch.model.fields import checked


@options.command("correct")
@click.argument("id")
@click.argument("assertions", nargs=-1, metavar="[ATTRIBUTE=VALUE]...")
@click.option("--subject", default="", metavar="WHO", help="Whose they are, if not the speaker's.")
@click.option("--topic", default="", metavar="WORDS", help="What an amount, a date or a version is of.")
@click.option("--holds", type=options.choice(Holds), default="now", help="When they are true. Default: now.")
@click.option("--denied", is_flag=True, help="The memory says that they are not so.")
@click.option("--standing/--not-standing", default=None, help="Whether they bear on every request.")
@click.option("--nothing", is_flag=True, help="The memory asserts nothing.")
@click.option("--undo", is_flag=True, help="Go back to how it was read.")
def correct(
    id: str, assertions: tuple[str, ...], denied: bool, nothing: bool, undo: bool, **fields: object
) -> None:
    """Say what a memory asserts, where it was misread. `memvouch why ID` shows how it is read.

    \b
    Examples:
      memvouch correct ID home=York
      memvouch correct ID home=Leeds --subject "my sister"
      memvouch correct ID --nothing
    """
    if bool(assertions) + nothing + undo != 1:
        raise click.UsageError("Give ATTRIBUTE=VALUE, or --nothing, or --undo.")
    corrections = []
    for pair in assertions:
        attribute, _, value = map(str.strip, pair.partition("="))
        if not (attribute and value):
            raise click.UsageError(f"{pair!r} is not ATTRIBUTE=VALUE, such as home=York.")
        given = {"attribute": attribute, "value": value, "affirmed": not denied, **fields}
        corrections.append(checked(given, Correction, repr(pair)))
    output.emit(stores.open_store().memories.correct(id, None if undo else corrections), _show)


def described(reading: Assertion | Enquiry) -> str:
    name = " of ".join(filter(None, [reading.attribute, reading.topic, reading.subject]))
    if isinstance(reading, Enquiry):
        return f"asks for {name}{', in the past' * reading.past}"
    when = [] if reading.holds is Holds.NOW else [str(reading.holds)]
    notes = [
        *when,
        *["standing"] * reading.standing,
        f"{reading.reader.replace('_', '-')}, {reading.confidence:.0%}",
    ]
    return (
        f"{name} {'=' if reading.affirmed else 'is not'} {output.excerpt(reading.value)} ({'; '.join(notes)})"
    )


def _show(assertions: Sequence[Assertion]) -> None:
    output.say("It is read as:" if assertions else "It is read as asserting nothing.")
    for assertion in assertions:
        output.say(described(assertion), indent=2)
