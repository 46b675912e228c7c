"""Example batches and training data, in the forms that other tools read."""

import json
from contextlib import ExitStack
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec

from memvouch.model.errors import InvalidInput, MissingExtra
from memvouch.model.files import whole_file
from memvouch.model.releases import Payload
from memvouch.model.training import Dataset


class Line(msgspec.Struct, frozen=True):
    """Where one line of a dataset came from."""

    id: str
    run_id: str
    incident: int


class Lineage(msgspec.Struct, frozen=True, tag_field="memvouch", tag="dataset/1"):
    """The lineage.json of an exported dataset. Each side is in the order of its file's lines."""

    dataset: str
    version: str
    train: list[Line]
    holdout: list[Line]
    left_out: list[str]


def to_dspy(batch: Payload, *, request: str = "request", response: str = "response") -> list[Any]:
    """A batch's examples as `dspy.Example`s. Name the two fields as your signature does."""
    try:
        dspy = import_module("dspy")
    except ModuleNotFoundError:
        raise MissingExtra("This needs DSPy. Install it with `pip install dspy`.") from None
    fields = ({request: example.request, response: example.response} for example in batch.examples)
    return [dspy.Example(**one).with_inputs(request) for one in fields]


def write_dataset(dataset: Dataset, folder: str | PathLike[str]) -> list[Path]:
    """Write train.jsonl and holdout.jsonl as chat JSON Lines, and lineage.json with the source of each line.

    Each line is `{"messages": […]}`, and no incident is in both files. lineage.json starts with `"memvouch":
    "dataset/1"`, and `memvouch schema dataset` prints its schema.
    """
    sides = {"train": dataset.train, "holdout": dataset.holdout}
    files = {
        f"{side}.jsonl": b"".join(_one_line({"messages": record.messages}) for record in records)
        for side, records in sides.items()
    }
    train, holdout = ([Line(r.id, r.run_id, r.incident) for r in records] for records in sides.values())
    lineage = Lineage(dataset.id, dataset.version, train, holdout, dataset.left_out)
    files["lineage.json"] = msgspec.json.format(msgspec.json.encode(lineage))
    place = Path(folder)
    try:
        place.mkdir(parents=True, exist_ok=True)
        # No file takes its place until all are written, so a lineage always belongs to the lines beside it.
        with ExitStack() as drafts:
            for name, content in files.items():
                drafts.enter_context(whole_file(place / name)).write_bytes(content)
    except OSError as error:
        raise InvalidInput(f"{place} cannot be written to: {error.strerror}. Name another folder.") from None
    return [place / name for name in files]


def _one_line(value: object) -> bytes:
    """In ASCII, since some readers also break lines at U+2028."""
    return json.dumps(msgspec.to_builtins(value)).encode() + b"\n"
