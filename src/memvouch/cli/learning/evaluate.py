"""`eval`: running suites, and reading their results."""

import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from memvouch.cli import options, output, stores
from memvouch.cli.exits import Exit, leave
from memvouch.model.errors import InvalidInput
from memvouch.model.files import write_text

if TYPE_CHECKING:
    from memvouch.evaluation import Report
    from memvouch.model.evaluation import Evaluation, Measurement, Reach

_COLOURS = {"passed": "bold green", "failed": "bold red"}

_html = click.option(
    "--html", type=click.Path(dir_okay=False, path_type=Path), help="Also write the report here."
)


def agent_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in (
        click.option(
            "--workers", type=int, metavar="N", default=4, show_default=True, help="Trials to run at once."
        ),
        click.option(
            "--timeout",
            type=click.FloatRange(0, 86_400, min_open=True),
            default=300,
            metavar="SECONDS",
            show_default=True,
            help="How long a command may take.",
        ),
        click.option(
            "--command", metavar="COMMAND", help="The agent as a program, which reads each task as JSON."
        ),
        click.option(
            "--function", metavar="MODULE:FUNCTION", help="The agent as a function. MODULE may be a .py file."
        ),
    ):
        command = option(command)
    return command


@options.group("eval", alone="list")
def eval_() -> None:
    """Compare an agent with and without a change, on held-out cases in throwaway stores."""


@eval_.command("run")
@click.argument("suite")
@click.argument("change")
@agent_options
@click.option("--judge", metavar="MODULE:FUNCTION", help="Scores the cases that have a rubric.")
@click.option("--dry-run", is_flag=True, help="Record nothing: it opens no gate and spends no budget.")
@_html
def run(
    suite: str, change: str, judge: str | None, dry_run: bool, html: Path | None, workers: int, **agent: Any
) -> None:
    """Run SUITE with and without CHANGE, a memory or a release. Exits with 1 unless it passes.

    Run it again to carry on after an interruption.

    \b
    Examples:
      memvouch eval run suite.yaml mem_3c… --function agent.py:respond --html report.html
    """
    from memvouch import evaluation

    store, loaded = stores.open_store(), evaluation.load_suite(suite)
    with output.progress("Trials", 2 * len(loaded.cases) * loaded.repeats) as advance:
        report = evaluation.evaluate(
            store,
            loaded,
            change,
            agent_from(**agent),
            judge=None if judge is None else _function(judge),
            workers=workers,
            dry_run=dry_run,
            progress=advance,
        )
    _show_report(report, html)
    if not report.passed:
        leave(Exit.FAILED)


@eval_.command("check")
@click.argument("suite")
@agent_options
def check(suite: str, workers: int, **agent: Any) -> None:
    """Check a suite's expectations against the store as it is, for CI. Exits with 1 if any fails."""
    from memvouch import evaluation

    loaded = evaluation.load_suite(suite)
    problems = evaluation.check(stores.open_store(), loaded, agent_from(**agent), workers=workers)

    def show(_: object) -> None:
        for line in problems or [f"No problem in {output.count(len(loaded.cases), 'case')}."]:
            output.say(line)

    output.emit({"suite_digest": loaded.digest, "cases": len(loaded.cases), "problems": problems}, show)
    if problems:
        leave(Exit.FAILED)


@eval_.command("draft")
@click.argument("memory")
def draft(memory: str) -> None:
    """Print a first suite for a candidate, with the cases where it must not apply."""
    from memvouch import evaluation

    output.emit(
        evaluation.draft(stores.open_store(), memory), lambda suite: click.echo(suite.to_yaml(), nl=False)
    )


@eval_.command("past-runs")
@click.argument("memory")
@options.limit("The default is the latest 200 runs.")
def past_runs(memory: str, limit: int | None) -> None:
    """Show which past runs a candidate would have entered."""

    def show(found: "Reach") -> None:
        output.say(f"It would have entered {len(found.entered):,} of {output.count(found.examined, 'run')}.")
        if found.entered:
            rows = [
                (r.run_id, output.day(r.at), r.grade, r.rank, output.excerpt(r.query)) for r in found.entered
            ]
            output.table(("Run", "Date", "Grade", "Rank", "Asked"), rows)

    output.emit(stores.open_store().evaluations.past_runs(memory, **options.given(limit=limit)), show)


@eval_.command("list")
@click.argument("change", required=False)
def list_(change: str | None) -> None:
    """List recorded evaluations, newest first."""

    def show(found: "list[Evaluation]") -> None:
        if not found:
            output.say("No evaluation has been recorded.")
            return
        rows = [
            (e.id, e.change, e.suite, output.day(e.started_at), e.result + ", stale" * bool(e.stale))
            for e in found
        ]
        output.table(("Evaluation", "Change", "Suite", "Date", "Result"), rows)

    output.emit(stores.open_store().evaluations.list(change=change), show)


@eval_.command("show")
@click.argument("id")
@_html
def show_(id: str, html: Path | None) -> None:
    """Show a recorded evaluation, and whether it is stale."""
    from memvouch.evaluation import report_of

    _show_report(report_of(stores.open_store(), id), html)


@eval_.command("measure")
@click.argument("memory")
def measure(memory: str) -> None:
    """Measure a released lesson on the runs since. Exits with 1 if it has regressed."""

    def show(found: "Measurement") -> None:
        output.say("It has regressed." if found.regressed else "These runs show no regression.")
        output.fields(
            {
                "with it": f"{found.failed} of {found.runs} failed",
                "without it": f"{found.other_failed} of {found.other_runs} failed",
                "p-value": f"{found.p_value:.3g}",
                "misapplied": found.misapplied,
            }
        )

    found = stores.open_store().evaluations.measure(memory)
    output.emit(found, show)
    if found.regressed:
        leave(Exit.FAILED)


def _show_report(report: "Report", html: Path | None) -> None:
    def show(_: object) -> None:
        first, *rest = report.text().split("\n")
        colour = (
            "bold yellow"
            if report.evaluation.stale
            else _COLOURS.get(report.evaluation.result, "bold yellow")
        )
        output.say(output.Styled(first, colour))
        click.echo("\n".join(rest))

    output.emit(report, show)
    if html is not None:
        write_text(html, report.html())


def agent_from(function: str | None, command: str | None, timeout: float) -> Any:
    from memvouch.evaluation import Command

    if function is not None and command is not None:
        raise InvalidInput("Give the agent once: as --function or as --command.")
    return Command(command, timeout=timeout) if command is not None else function and _function(function)


def _function(name: str) -> Any:
    place, _, attribute = name.rpartition(":")
    if not place:
        raise InvalidInput(f"{name!r} is not of the form MODULE:FUNCTION, such as agent.py:respond.")
    is_file = place.endswith(".py")
    sys.path.insert(0, str(Path(place).resolve().parent if is_file else Path.cwd()))
    try:
        found = getattr(import_module(Path(place).stem if is_file else place), attribute, None)
    except (ImportError, OSError, SyntaxError) as error:
        raise InvalidInput(f"{place} cannot be imported: {error}.") from None
    if not callable(found):
        raise InvalidInput(f"{place} has no function named {attribute!r}. Check the name after the colon.")
    return found
