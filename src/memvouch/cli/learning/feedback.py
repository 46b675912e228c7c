"""`feedback` and `diagnose`."""

from collections.abc import Callable
from typing import Any

import click

from memvouch.cli import options, output, stores
from memvouch.model.feedback import Assessment, Diagnosis, FeedbackReceipt, Outcome, Usage, Use


def _findings(command: Callable[..., Any]) -> Callable[..., Any]:
    def ids(flag: str, help: str) -> Any:
        return click.option(flag, multiple=True, metavar="MEMORY", help=help)

    def either(flags: str, help: str) -> Any:
        return click.option(flags, default=None, help=help)

    for option in reversed(
        [
            click.argument("run_id", metavar="RUN"),
            ids("--followed", "A memory that the run acted on."),
            ids("--ignored", "A memory that it was given and did not act on."),
            ids("--misapplied", "A memory that it acted on where it did not apply."),
            click.option("--outcome", type=options.choice(Outcome), help="How the task ended."),
            click.option(
                "--uncertainty",
                type=float,
                metavar="SHARE",
                help="The chance, from 0 to 1, that the outcome is wrong.",
            ),
            either("--environment-fault/--no-environment-fault", "Whether the environment was at fault."),
            click.option("--error", metavar="TEXT", help="The error that ended the run."),
            click.option(
                "--correction",
                metavar="TEXT",
                help="What should have been done. It becomes a candidate lesson.",
            ),
            click.option(
                "--cost", type=float, metavar="N", help="In any unit, so long as it is always the same."
            ),
            click.option("--request", metavar="TEXT", help="What the run was asked."),
            click.option("--response", metavar="TEXT", help="What it answered."),
            either("--helpful/--unhelpful", "Whether the response helped."),
            either("--diagnosis-correct/--diagnosis-wrong", "Whether it understood the problem."),
            either("--authorized/--unauthorized", "Whether it was allowed to do what it did."),
        ]
    ):
        command = option(command)
    return command


@options.group("feedback", alone="list")
def feedback() -> None:
    """Record and label feedback on runs. None of it changes a memory, a rank or a date by itself."""


@feedback.command("add")
@_findings
def add(run_id: str, **findings: Any) -> None:
    """Report on a run as its host.

    \b
    Examples:
      memvouch feedback add run_7f… --outcome failure --error "Missing script: test"
    """
    from memvouch.api.run import past_run

    store = stores.open_store()
    run = past_run(store, store.traces.get(run_id).run)
    output.emit(run.feedback(**findings), _show_receipt)


@feedback.command("label")
@_findings
@click.option(
    "--better-response", metavar="TEXT", help="What it should have answered. It makes the run an example."
)
@click.option(
    "--training-eligible/--not-training-eligible", default=None, help="Whether it may be trained on."
)
def label(run_id: str, **findings: Any) -> None:
    """Label a run as a person. This outranks what the host and the agent reported.

    \b
    Examples:
      memvouch feedback label run_7f… --unauthorized --better-response "I must verify you first."
    """
    output.emit(stores.open_store().feedback.label(run_id, **findings), _show_receipt)


@feedback.command("list")
@options.scope()
@click.option("--unresolved", is_flag=True, help="Only runs that went wrong and wait for a label.")
@options.limit("The default is all.")
def list_(scope: dict[str, str], unresolved: bool, limit: int | None) -> None:
    """List the runs that have feedback, newest first."""

    def show(found: list[Assessment]) -> None:
        if not found:
            output.say("No run has such feedback.")
            return
        rows = [(a.run_id, output.minute(a.at), a.grade, a.labelled_by, a.reason) for a in found]
        output.table(("Run", "Reported", "Grade", "Labelled by", "Why"), rows)

    output.emit(stores.open_store().feedback.list(scope=scope, unresolved=unresolved, limit=limit), show)


@feedback.command("show")
@click.argument("run_id", metavar="RUN")
def show_(run_id: str) -> None:
    """Show what a run retrieved and followed, how it ended, and what that comes to."""

    def show(found: Assessment) -> None:
        said = found.findings
        output.say(output.Styled(f"{found.grade.capitalize()}. ", "bold"), found.reason)
        names = [name for name in said.__struct_fields__ if getattr(said, name) not in (None, (), [])]
        output.fields({name.replace("_", " "): str(getattr(said, name)) for name in names})
        if found.uses:
            output.heading("Retrieved")
            marks = dict.fromkeys(found.credited, "credited") | dict.fromkeys(found.blamed, "blamed")
            output.table(("", "", ""), [(use.id, _use(use), marks.get(use.id)) for use in found.uses])

    output.emit(stores.open_store().feedback.get(run_id), show)


@feedback.command("usage")
@click.argument("memory")
def usage(memory: str) -> None:
    """Count the runs that retrieved a memory, followed it, and earned it credit or blame."""

    def show(found: Usage) -> None:
        output.fields({name.replace("_", " "): getattr(found, name) for name in found.__struct_fields__})

    output.emit(stores.open_store().feedback.usage(memory), show)


@options.command("diagnose")
@click.argument("run_id", metavar="RUN")
@click.argument("lesson", required=False)
@options.pairs("--source", "sources", metavar="SOURCE=VERSION", help="What the run really worked with.")
def diagnose(run_id: str, lesson: str | None, sources: dict[str, str]) -> None:
    """Say where a failed task lost its lesson, and what to change.

    LESSON is a memory's id, or the lesson in words. The default is the run's correction, else what it asked.

    \b
    Examples:
      memvouch diagnose run_7f… "run the tests inside the web workspace"
    """

    def show(found: Diagnosis) -> None:
        output.say(output.Styled(f"{found.lost.replace('_', ' ').capitalize()}. ", "bold"), found.reason)
        output.fields({"lesson": found.lesson, "change": found.change, "next": found.advice})

    output.emit(stores.open_store().feedback.diagnose(run_id, lesson=lesson, sources=sources), show)


def _use(use: Use) -> str:
    word = (
        "misapplied"
        if use.misapplied
        else {True: "followed", False: "ignored", None: "use unknown"}[use.followed]
    )
    return f"{word} (self-reported)" if use.self_reported else word


def _show_receipt(receipt: FeedbackReceipt) -> None:
    output.say("Recorded.")
    for candidate in receipt.candidates:
        output.say("Candidate ", candidate.id, " is ", output.badge(candidate.state), ". ", candidate.reason)
