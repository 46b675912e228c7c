"""`recall` and `profile`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click
import msgspec

from memvouch.cli import options, output, stores
from memvouch.cli.exits import Exit, leave
from memvouch.cli.output import Styled, dim
from memvouch.model.errors import Unavailable
from memvouch.model.recall import Recall

if TYPE_CHECKING:
    from memvouch.api.run import Run


@options.command("recall")
@click.argument("question")
@options.run_scope
@click.option("--prompt", is_flag=True, help="Print only the text to give a model.")
@options.limit("Default: 10.")
@click.option("--max-tokens", type=int, metavar="N", help="The most tokens that the prompt may have.")
@options.pairs("--about", help="What the request concerns, such as order=42.")
@options.pairs("--stated", help="What the person says now, such as language=af.")
@options.pairs("--record", "records", help="What the system of record says now.")
@options.pairs("--source", "sources", metavar="SOURCE=VERSION", help="The present version of a source.")
@click.option("--use", metavar="NAME", help="What it is for. Default: historical_context.")
@options.moment("--as-of", help="Hide later evidence, and take keys as they were then.")
@click.option("--agent", default=stores.AGENT, metavar="NAME", help="The agent that asks. Default: cli.")
@click.option("--requester", metavar="NAME", help="For whom. Both must hold a memory's audience labels.")
@click.option("--run", "run_id", metavar="RUN", help="Name the run, or resume it.")
def recall(
    question: str,
    scope: dict[str, str],
    prompt: bool,
    agent: str,
    requester: str | None,
    run_id: str | None,
    **criteria: Any,
) -> None:
    """Show what an agent would be given for a question. It is a real recall, with a trace.

    The exit code is 6 when the store cannot decide, which is not the same as finding nothing.

    \b
    Examples:
      memvouch recall "Where do updates go?" --scope user=zanele
      memvouch recall "Where is my table?" --scope user=zanele \\
        --about order=42 --stated language=af --prompt
    """
    _give(
        lambda run: run.recall(question, **options.given(**criteria)), scope, prompt, agent, requester, run_id
    )


@options.command("profile")
@options.run_scope
@click.option("--prompt", is_flag=True, help="Print only the text to give a model.")
@options.limit("Default: 10.")
@click.option("--max-tokens", type=int, metavar="N", help="The most tokens that the prompt may have.")
@click.option("--agent", default=stores.AGENT, metavar="NAME", help="The agent that asks. Default: cli.")
@click.option("--requester", metavar="NAME", help="For whom. Both must hold a memory's audience labels.")
def profile(scope: dict[str, str], prompt: bool, agent: str, requester: str | None, **criteria: Any) -> None:
    """Show what bears on any request in a scope, such as a name, an allergy or a lasting instruction.

    \b
    Examples:
      memvouch profile --scope user=zanele
    """
    _give(lambda run: run.profile(**options.given(**criteria)), scope, prompt, agent, requester, None)


def _give(
    ask: Callable[["Run"], Recall],
    scope: dict[str, str],
    prompt: bool,
    agent: str,
    requester: str | None,
    run_id: str | None,
) -> None:
    scopes = stores.scopes(scope)
    try:
        with stores.open_store().run(agent, **scopes, requester=requester, run_id=run_id) as run:
            run_id, found = run.id, ask(run)
    except Unavailable as error:
        output.warn(str(error))
        found = Recall(degraded=True)
    if output.wants_json():
        output.print_json(as_json(run_id, found))
    elif prompt:
        output.verbatim(found.prompt() and f"{found.prompt()}\n")
    else:
        show(run_id, found)
    leave(Exit.UNAVAILABLE if found.degraded else Exit.OK)


def as_json(run_id: str | None, found: Recall) -> dict[str, object]:
    return {"run_id": run_id, **msgspec.structs.asdict(found), "prompt": found.prompt()}


def show(run_id: str | None, found: Recall) -> None:
    if found.degraded:
        output.say(Styled("Memory is unavailable, which is not the same as empty.", "red"))
        return
    for item in found.items:
        output.say(output.excerpt(item.text, 4), indent=2)
        conflict = Styled(f"  {item.conflict}", "yellow") if item.conflict else None
        source = f"{item.kind}, {item.speaker or item.origin}, {output.day(item.observed_at)}"
        output.say(dim(f"{item.id}  {source}{', standing' * item.standing}"), conflict, indent=4)
        for line in (item.update or "").splitlines():
            output.say(Styled(line, "yellow"), indent=4)
    for question in found.questions:
        output.say(Styled("Ask, do not assume: ", "yellow"), question.text, indent=2)
    if found.more:
        output.say(dim("More matched than there was room for."), indent=2)
    if not found.items and not found.questions:
        output.say("Nothing was recalled.", indent=2)
        output.hint("See what each check withheld:", output.command("trace", run_id or ""))
