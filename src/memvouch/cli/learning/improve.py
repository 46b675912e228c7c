"""`improve`."""

from typing import TYPE_CHECKING, Any

from memvouch.cli import options, output, stores
from memvouch.cli.learning.evaluate import agent_from, agent_options
from memvouch.cli.output import Styled, badge, dim

if TYPE_CHECKING:
    from memvouch.evaluation import Improved


@options.command("improve")
@options.scope("Only runs and lessons whose scope contains this.")
@options.limit("The default is 20 proposals.")
@agent_options
@options.dry_run
def improve(scope: dict[str, str], limit: int | None, dry_run: bool, workers: int, **agent: Any) -> None:
    """Propose lessons, merges, narrowings and retirements from feedback and traces, and evaluate each.

    Each waits for `memvouch review` with its evidence. Nothing is released. Without an agent, an evaluation
    checks only what is recalled.

    \b
    Examples:
      memvouch improve --dry-run
      memvouch improve --scope repo=shop --function agent.py:respond
    """
    from memvouch import evaluation

    given = options.given(scope=scope, limit=limit)
    done = evaluation.improve(
        stores.open_store(), agent_from(**agent), dry_run=dry_run, workers=workers, **given
    )
    output.emit(done, _show)


def _show(done: "Improved") -> None:
    for one in done.proposed:
        output.say(
            Styled(one.move.capitalize(), "bold"),
            f"  {one.memory}  " if one.memory else "  ",
            dim(output.pairs(one.scope)),
        )
        output.say(one.text, indent=2)
        for name, words in one.conditions.items():
            output.say(f"{name.replace('_', ' ').capitalize()}: {words}", indent=2)
        output.say(dim(one.reason), indent=2)
        if one.supersedes:
            output.say(dim(f"It would end {', '.join(one.supersedes)}."), indent=2)
    if done.evaluations:
        output.heading("Evaluations")
    for result in done.evaluations:
        output.say(f"{result.change}  ", badge(result.result), f"  {result.reasons[0]}", indent=2)
    for note in done.notes:
        output.warn(note)
    more = f" {done.left:,} more are left for the next call." if done.left else ""
    if not done.proposed:
        output.say(
            "Nothing new to propose. It learns from `run.feedback`, and from commands in tool results."
        )
    elif done.dry_run:
        output.say(f"A dry run: nothing changed.{more}")
    else:
        output.say()
        output.hint(
            f"Nothing was released.{more} To decide on {output.count(len(done.proposed), 'proposal')}:",
            output.command("review"),
        )
