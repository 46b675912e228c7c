"""`training`."""

import click
import msgspec

from memvouch.api.yaml_files import read_yaml
from memvouch.cli import options, output, stores
from memvouch.cli.learning.releases import digest_option, rollout_options, show_stage
from memvouch.model.releases import Canary
from memvouch.model.training import Dataset, Proposal, TrainingFile, TrainingLineage


@options.group("training", alone="list")
def training() -> None:
    """Propose training data, and track what it entered. The training itself happens elsewhere."""


@training.command("propose")
@click.argument("file")
def propose(file: str) -> None:
    """Propose training, from a YAML file that makes the case for it."""
    fields = msgspec.structs.asdict(read_yaml(file, TrainingFile, "training"))
    del fields["schema_version"]
    output.emit(stores.open_store().training.propose(**fields), _show_proposal)


@training.command("list")
def list_() -> None:
    """List training proposals, newest first."""

    def show(found: list[Proposal]) -> None:
        if not found:
            output.say("There is no training proposal.")
            return
        rows = [
            (
                p.id,
                p.dataset_version,
                output.badge(p.state),
                len(p.records),
                p.case.gap if p.case else "(erased)",
            )
            for p in found
        ]
        output.table(("Proposal", "Dataset", "State", "Records", "Gap"), rows)

    output.emit(stores.open_store().training.list(), show)


@training.command("show")
@click.argument("id")
def show_(id: str) -> None:
    """Show a proposal."""
    output.emit(stores.open_store().training.get(id), _show_proposal)


@training.command("preview")
@click.argument("id")
def preview(id: str) -> None:
    """Show the records that an export would hold, for the data owner to read before deciding."""

    def show(found: Dataset) -> None:
        sides = (("train", found.train), ("holdout", found.holdout))
        rows = [(r.id, side, *(turn.content for turn in r.messages)) for side, held in sides for r in held]
        output.table(("Record", "Side", "User", "Assistant"), rows, wrap=("User", "Assistant"))

    output.emit(stores.open_store().training.preview(id), show)


@training.command("approve")
@click.argument("id")
@digest_option
def approve(id: str, digest: str) -> None:
    """Approve a proposal, as the data owner."""
    output.emit(stores.open_store().training.approve(id, digest=digest), _show_proposal)


@training.command("reject")
@click.argument("id")
@options.reason()
def reject(id: str, reason: str) -> None:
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
@click.option("--dataset", required=True, metavar="ID", help="The id of the proposal that it was trained on.")
@click.option(
    "--fallback",
    required=True,
    metavar="MODEL",
    help="The model that runs use until it is live, and after a rollback.",
)
@rollout_options
def propose_model(
    name: str, model: str, dataset: str, fallback: str, agents: tuple[str, ...], canary: Canary
) -> None:
    """Record a trained MODEL as the next version of the release NAME."""
    proposed = stores.open_store().training.propose_model(
        name, model, dataset=dataset, fallback=fallback, agents=agents, canary=canary
    )
    output.emit(proposed, show_stage)


@training.command("lineage")
@click.argument("memory")
def lineage(memory: str) -> None:
    """Name the datasets and models that a memory has entered."""

    def show(found: TrainingLineage) -> None:
        if not found.datasets:
            output.say("It has entered no dataset.")
            return
        output.fields({"datasets": ", ".join(found.datasets), "models": ", ".join(found.models)})

    output.emit(stores.open_store().training.lineage(memory), show)


def _show_proposal(found: Proposal) -> None:
    output.say(
        f"{found.id} is ", output.badge(found.state), f", with {output.count(len(found.records), 'record')}."
    )
    stated = msgspec.structs.asdict(found.case) if found.case else {"case": "It was erased."}
    case = {
        name.replace("_", " "): output.pairs(value) if isinstance(value, dict) else str(value)
        for name, value in stated.items()
    }
    output.fields({**case, "decided by": found.decided_by, "reason": found.reason, "digest": found.digest})
    for warning in found.warnings:
        output.warn(warning)
