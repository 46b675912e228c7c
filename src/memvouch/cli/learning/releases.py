"""`releases`."""

import functools
from collections.abc import Callable
from typing import Any

import click
import msgspec

from memvouch.cli import options, output, stores
from memvouch.model.files import read_text
from memvouch.model.releases import USUAL_CANARY, Canary, Release, Rollback, RunComparison, Stage

digest_option = click.option(
    "--digest", required=True, metavar="DIGEST", help="The digest that `show` printed for what you read."
)


def rollout_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Gives the command `agents` and `canary`."""

    @functools.wraps(command)
    def with_canary(**given: Any) -> None:
        canary = Canary(**{name: given.pop(name) for name in Canary.__struct_fields__})
        command(**given, canary=canary)

    def setting(flag: str, name: str, metavar: str, help: str) -> Any:
        return click.option(
            flag, name, default=getattr(USUAL_CANARY, name), show_default=True, metavar=metavar, help=help
        )

    for option in (
        setting(
            "--max-failure-increase",
            "max_failure_increase",
            "SHARE",
            "The rise in the failure rate that stops it.",
        ),
        setting("--canary-runs", "min_runs", "N", "Graded runs that the canary needs."),
        setting("--canary-share", "share", "SHARE", "The share of runs in the canary."),
        click.option(
            "--agent",
            "agents",
            multiple=True,
            metavar="NAME",
            help="Only for this agent's runs. Repeat it for more.",
        ),
    ):
        with_canary = option(with_canary)
    return with_canary


@options.group("releases", alone="list")
def releases() -> None:
    """Put prompts, runbooks, examples and memory policy live, or roll them back.

    A version is proposed, approved and evaluated, and then promoted to shadow, to canary and to full.
    """


@releases.command("propose")
@click.argument("name")
@click.argument("file")
@click.option(
    "--kind",
    type=click.Choice(["prompt", "runbook"]),
    default="prompt",
    show_default=True,
    help="What it is.",
)
@click.option("--derived-from", multiple=True, metavar="MEMORY", help="Revoking this memory takes it back.")
@rollout_options
def propose(
    name: str, file: str, kind: Any, derived_from: tuple[str, ...], agents: tuple[str, ...], canary: Canary
) -> None:
    """Propose the text of FILE as the next version of a prompt or a runbook."""
    proposed = stores.open_store().releases.propose(
        name, read_text(file), kind=kind, derived_from=derived_from, agents=agents, canary=canary
    )
    output.emit(proposed, show_stage)


@releases.command("propose-examples")
@click.argument("name")
@options.scope()
@rollout_options
def propose_examples(name: str, scope: dict[str, str], agents: tuple[str, ...], canary: Canary) -> None:
    """Propose a batch of examples from the runs that a person labelled."""
    output.emit(
        stores.open_store().releases.propose_examples(name, scope=scope, agents=agents, canary=canary),
        show_stage,
    )


@releases.command("propose-policy")
@click.argument("file")
@rollout_options
def propose_policy(file: str, agents: tuple[str, ...], canary: Canary) -> None:
    """Propose the write, retrieval and life settings in a TOML file."""
    from memvouch.operations.admin.policy import read_settings

    settings = read_settings(file)
    output.emit(
        stores.open_store().releases.propose_policy(settings, agents=agents, canary=canary), show_stage
    )


@releases.command("list")
@click.argument("name", required=False)
@click.option("--stage", type=options.choice(Stage), help="Only at this stage.")
def list_(name: str | None, stage: Stage | None) -> None:
    """List versions, newest first."""

    def show(found: list[Release]) -> None:
        if not found:
            output.say("There is no such release.")
            return
        rows = [(r.id, r.name, r.version, r.kind, output.badge(r.stage), r.reason) for r in found]
        output.table(("Release", "Name", "Version", "Kind", "Stage", ""), rows)

    output.emit(stores.open_store().releases.list(name=name, stage=stage), show)


@releases.command("show")
@click.argument("id")
def show_(id: str) -> None:
    """Show a version, with all that it holds."""

    def show(found: Release) -> None:
        show_stage(found)
        runs = found.canary_runs
        output.fields(
            {
                "author": found.author,
                "approver": found.approver,
                "agents": ", ".join(found.agents) or "all",
                "canary": output.pairs(msgspec.structs.asdict(found.canary)),
                "canary runs": output.pairs(msgspec.structs.asdict(runs))
                if runs.runs or runs.other_runs
                else None,
                "settings": "; ".join(
                    f"{part}: {output.pairs(values)}" for part, values in found.settings.items()
                ),
                "derived from": ", ".join(found.derived_from),
                "dataset": found.dataset,
                "fallback": found.fallback,
                "evidence": found.evidence,
                "text": found.text,
            }
        )
        if found.examples:
            output.table(
                ("Request", "Response"),
                [(e.request, e.response) for e in found.examples],
                wrap=("Request", "Response"),
            )

    output.emit(stores.open_store().releases.get(id), show)


@releases.command("approve")
@click.argument("id")
@digest_option
def approve(id: str, digest: str) -> None:
    """Approve exactly the version with this digest."""
    output.emit(stores.open_store().releases.approve(id, digest=digest), show_stage)


@releases.command("reject")
@click.argument("id")
@options.reason()
def reject(id: str, reason: str) -> None:
    """Turn down a version that no run has had."""
    output.emit(stores.open_store().releases.reject(id, reason=reason), show_stage)


@releases.command("promote")
@click.argument("id")
@click.option(
    "--to", type=click.Choice(["shadow", "canary", "full"]), help="The next stage, to make a retry safe."
)
def promote(id: str, to: Stage | None) -> None:
    """Take an approved, evaluated version one stage on."""
    output.emit(stores.open_store().releases.promote(id, to=to), show_stage)


@releases.command("rollback")
@click.argument("name")
@options.reason()
def rollback(name: str, reason: str) -> None:
    """Take back the newest served version of NAME. Access rules, action rules and revocations stay as they are.

    \b
    Examples:
      memvouch releases rollback support-prompt --reason "More escalations"
    """

    def show(done: Rollback) -> None:
        live = f"Version {done.live.version} is live." if done.live else "No version is live."
        output.say(f"Version {done.withdrawn.version} of {done.withdrawn.name} is rolled back. {live}")

    output.emit(stores.open_store().releases.rollback(name, reason=reason), show)


@releases.command("compare-runs")
@click.argument("first", metavar="RUN")
@click.argument("second", metavar="RUN")
def compare_runs(first: str, second: str) -> None:
    """Show how two runs differ in versions, releases, memories, actions and outcome."""

    def show(found: RunComparison) -> None:
        if not found.differences:
            output.say("Nothing that is recorded differs.")
            return
        output.table(
            ("", first, second), [(d.what, d.first or "-", d.second or "-") for d in found.differences]
        )

    output.emit(stores.open_store().releases.compare_runs(first, second), show)


def show_stage(found: Release) -> None:
    output.say(
        f"{found.id}, version {found.version} of {found.name}: ",
        output.badge(found.stage),
        f". {found.reason}",
    )
    output.fields({"digest": found.digest})
    for warning in found.warnings:
        output.warn(warning)
