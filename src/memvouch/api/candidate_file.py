"""A candidate as a YAML file."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

import msgspec

from memvouch.api.yaml_files import from_fields, read_yaml, to_yaml
from memvouch.engine.operation import Link
from memvouch.model.candidate import Candidate
from memvouch.model.errors import InvalidInput
from memvouch.model.limits import EVIDENCE_CHARS
from memvouch.model.memory import Memory
from memvouch.operations.write import candidates


def submit(link: Link, file: str | PathLike[str] | Mapping[str, Any], *, run: str | None = None) -> Memory:
    """Put a YAML candidate file, or its fields as a dict, through the write gate.

    Its run is that of the evidence that it names, unless `run` gives another. Submitting what the store
    already holds changes nothing. A changed file supersedes the earlier memory once it is released.
    """
    if isinstance(file, Mapping):
        return candidates.submit(link, from_fields(file, Candidate, "The candidate"), run=run)
    if not isinstance(file, str | PathLike) or "\n" in str(file):
        raise InvalidInput("A candidate is the path of a YAML file, or a dict of its fields.")
    return candidates.submit(link, read_yaml(file, Candidate, "candidate", limit=EVIDENCE_CHARS), run=run)


def export(link: Link, id: str) -> str:
    """A memory as the text of a YAML candidate file: its waiting revision if it has one."""
    fields = msgspec.json.decode(msgspec.json.encode(candidates.export(link, id)))
    for name in ("claim", "provenance", "use_policy", "review"):
        # No allowed use is not the same as every use.
        fields[name] = {
            key: value
            for key, value in fields[name].items()
            if value is not None and (value not in ([], {}) or key == "allowed_uses")
        }
    return to_yaml(fields)
