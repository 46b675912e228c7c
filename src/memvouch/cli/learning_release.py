"""`release` and `training`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click
import msgspec

from memvouch.cli import options, output, stores
from memvouch.model.files import read_text
from memvouch.model.releases import Canary, Release, Rollback, RunComparison, Stage

if TYPE_CHECKING:
    from memvouch.model.training import Dataset, Proposal, TrainingLineage

_USUAL = Canary()

_digest = click.option("--digest", required=True, help="The digest that `show` printed for what you read.")
_reason = click.option("--reason", required=True)


def _rollout_options(command: Callable[..., Any]) -> Callable[..., Any]:
    def canary(flag: str, name: str, help: str) -> Any:
        return click.option(flag, name, default=getattr(_USUAL, name), show_default=True, help=help)

    for option in (
        canary(
            "--max-failure-increase", "max_failure_increase", "The rise in the failure rate that stops it."
        ),
        canary("--canary-runs", "min_runs", "Graded runs that the canary needs."),
        canary("--canary-share", "share", "The share of runs in the canary."),
        click.option(
            "--agent", "agents", multiple=True, help="Only for this agent's runs. Repeat it for more."
        ),
    ):
        command = option(command)
    return command


@options.group("release")
def release() -> None:
    """Put prompts, runbooks, examples and memory policy live, or roll them back.

    A version is proposed, approved and evaluated, and then promoted to shadow, to canary and to full.
    """


@release.command("propose")
@click.argument("name")
@click.argument("file")
@click.option("--kind", type=click.Choice(["prompt", "runbook"]), default="prompt", show_default=True)
@click.option("--derived-from", multiple=True, metavar="MEMORY", help="Revoking this memory takes it back.")
@_rollout_options
def propose(
    name: str, file: str, kind: Any, derived_from: tuple[str, ...], agents: tuple[str, ...], **canary: Any
) -> None:
    """Propose the text of FILE as the next version of a prompt or a runbook."""
    proposed = stores.open_store().releases.propose(
        name, read_text(file), kind=kind, derived_from=derived_from, agents=agents, canary=Canary(**canary)
    )
    output.emit(proposed, _show_stage)


@release.command("propose-examples")
@click.argument("name")
@options.scope()
@_rollout_options
def propose_examples(name: str, scope: dict[str, str], agents: tuple[str, ...], **canary: Any) -> None:
    """Propose a batch of examples from the runs that a person labelled."""
    releases = stores.open_store().releases
    output.emit(
        releases.propose_examples(name, scope=scope, agents=agents, canary=Canary(**canary)), _show_stage
    )


@release.command("propose-policy")
@click.argument("file")
@_rollout_options
def propose_policy(file: str, agents: tuple[str, ...], **canary: Any) -> None:
    """Propose the write, retrieval and life settings in a TOML file."""
    from memvouch.workflows.policy import read_settings

    settings = read_settings(file)
    releases = stores.open_store().releases
    output.emit(releases.propose_policy(settings, agents=agents, canary=Canary(**canary)), _show_stage)


@release.command("list")
@click.argument("name", required=False)
@click.option("--stage", type=click.Choice([stage.value for stage in Stage]))
def list_(name: str | None, stage: Stage | None) -> None:
    """List versions, newest first."""

    def show(found: list[Release]) -> None:
        if not found:
            output.say("There is no such release.")
            return
        rows = [(r.id, r.name, r.version, r.kind, output.badge(r.stage), r.reason) for r in found]
        output.table(("Release", "Name", "Version", "Kind", "Stage", ""), rows)

    output.emit(stores.open_store().releases.list(name=name, stage=stage), show)


@release.command("show")
@click.argument("id")
def show_(id: str) -> None:
    """Show a version, with all that it holds."""

    def show(found: Release) -> None:
        _show_stage(found)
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


@release.command("approve")
@click.argument("id")
@_digest
def approve(id: str, digest: str) -> None:
    """Approve exactly the version with this digest."""
    output.emit(stores.open_store().releases.approve(id, digest=digest), _show_stage)


@release.command("reject")
@click.argument("id")
@_reason
def reject(id: str, reason: str) -> None:
    """Turn down a version that no run has had."""
    output.emit(stores.open_store().releases.reject(id, reason=reason), _show_stage)


@release.command("promote")
@click.argument("id")
@click.option(
    "--to", type=click.Choice(["shadow", "canary", "full"]), help="The next stage, to make a retry safe."
)
def promote(id: str, to: Stage | None) -> None:
    """Take an approved, evaluated version one stage on."""
    output.emit(stores.open_store().releases.promote(id, to=to), _show_stage)


@release.command("rollback")
@click.argument("name")
@_reason
def rollback(name: str, reason: str) -> None:
    """Take back the newest served version of NAME. Access rules, action rules and revocations stay as they are.

    \b
    Examples:
      memvouch release rollback support-prompt --reason "More escalations"
    """

    def show(done: Rollback) -> None:
        live = f"Version {done.live.version} is live." if done.live else "No version is live."
        output.say(f"Version {done.withdrawn.version} of {done.withdrawn.name} is rolled back. {live}")

    output.emit(stores.open_store().releases.rollback(name, reason=reason), show)


@release.command("compare")
@click.argument("first", metavar="RUN")
@click.argument("second", metavar="RUN")
def compare(first: str, second: str) -> None:
    """Show how two runs differ in versions, releases, memories, actions and outcome."""

    def show(found: RunComparison) -> None:
        if not found.differences:
            output.say("Nothing that is recorded differs.")
            return
        output.table(
            ("", first, second), [(d.what, d.first or "-", d.second or "-") for d in found.differences]
        )

    output.emit(stores.open_store().releases.compare(first, second), show)


@options.group("training")
def training() -> None:
    """Propose training data, and track what it entered. The training itself happens elsewhere."""


@training.command("propose")
@click.argument("file")
def propose_training(file: str) -> None:
    """Propose training, from a YAML file that makes the case for it."""
    from memvouch.evaluation.suites import read_as
    from memvouch.model.training import TrainingCase

    fields = msgspec.structs.asdict(read_as(file, TrainingCase))
    output.emit(stores.open_store().training.propose(**fields), _show_proposal)


@training.command("list")
def list_training() -> None:
    """List training proposals, newest first."""

    def show(found: "list[Proposal]") -> None:
        if not found:
            output.say("There is no training proposal.")
            return
        rows = [
            (p.id, p.case.dataset_version, output.badge(p.state), len(p.records), p.case.gap) for p in found
        ]
        output.table(("Proposal", "Dataset", "State", "Records", "Gap"), rows)

    output.emit(stores.open_store().training.list(), show)


@training.command("show")
@click.argument("id")
@click.option("--records", is_flag=True, help="Show the records that an export would hold. For a data owner.")
def show_training(id: str, records: bool) -> None:
    """Show a proposal."""

    def show(found: "Dataset") -> None:
        sides = (("train", found.train), ("holdout", found.holdout))
        rows = [(r.id, side, *(turn.content for turn in r.messages)) for side, held in sides for r in held]
        output.table(("Record", "Side", "User", "Assistant"), rows, wrap=("User", "Assistant"))

    if records:
        output.emit(stores.open_store().training.preview(id), show)
    else:
        output.emit(stores.open_store().training.get(id), _show_proposal)


@training.command("approve")
@click.argument("id")
@_digest
def approve_training(id: str, digest: str) -> None:
    """Approve a proposal, as the data owner."""
    output.emit(stores.open_store().training.approve(id, digest=digest), _show_proposal)


@training.command("reject")
@click.argument("id")
@_reason
def reject_training(id: str, reason: str) -> None:
    """Turn a proposal down, as the data owner."""
    output.emit(stores.open_store().training.reject(id, reason=reason), _show_proposal)


@training.command("export")
@click.argument("id")
@click.argument("folder")
def export(id: str, folder: str) -> None:
    """Write an approved dataset to FOLDER as chat JSON Lines, with its holdout and lineage."""
    from memvouch.evaluation import write_dataset

    dataset = stores.open_store().training.export(id)
    written = ", ".join(map(str, write_dataset(dataset, folder)))
    counts = {"train": len(dataset.train), "holdout": len(dataset.holdout), "left_out": len(dataset.left_out)}
    output.emit(counts, lambda _: output.say(f"Wrote {written}: {output.pairs(counts)}"))


@training.command("propose-model")
@click.argument("name")
@click.argument("model")
@click.option("--dataset", required=True, help="The id of the proposal that it was trained on.")
@click.option(
    "--fallback", required=True, help="The model that runs use until it is live, and after a rollback."
)
@_rollout_options
def propose_model(
    name: str, model: str, dataset: str, fallback: str, agents: tuple[str, ...], **canary: Any
) -> None:
    """Record a trained MODEL as the next version of the release NAME."""
    proposed = stores.open_store().training.propose_model(
        name, model, dataset=dataset, fallback=fallback, agents=agents, canary=Canary(**canary)
    )
    output.emit(proposed, _show_stage)


@training.command("lineage")
@click.argument("memory")
def lineage(memory: str) -> None:
    """Name the datasets and models that a memory has entered."""

    def show(found: "TrainingLineage") -> None:
        if not found.datasets:
            output.say("It has entered no dataset.")
            return
        output.fields({"datasets": ", ".join(found.datasets), "models": ", ".join(found.models)})

    output.emit(stores.open_store().training.lineage(memory), show)


def _show_stage(found: Release) -> None:
    output.say(
        f"{found.id}, version {found.version} of {found.name}: ",
        output.badge(found.stage),
        f". {found.reason}",
    )
    output.fields({"digest": found.digest})
    for warning in found.warnings:
        output.warn(warning)


def _show_proposal(found: "Proposal") -> None:
    output.say(
        f"{found.id} is ", output.badge(found.state), f", with {output.count(len(found.records), 'record')}."
    )
    case = {
        name.replace("_", " "): output.pairs(value) if isinstance(value, dict) else str(value)
        for name, value in msgspec.structs.asdict(found.case).items()
    }
    output.fields({**case, "decided by": found.decided_by, "reason": found.reason, "digest": found.digest})
    for warning in found.warnings:
        output.warn(warning)
