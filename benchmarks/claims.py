"""Measures the answer check on model-labelled answers that it was not tuned on.

python -m benchmarks.claims
"""

import hashlib
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from benchmarks.classifier import DATA, share
from memvouch.model.claims import Given, Problem
from memvouch.understanding.claims import find_claims


class Case(NamedTuple):
    answer: str
    given: list[Given]
    expected: set[Problem]

    def found(self) -> set[Problem]:
        return {claim.problem for claim in find_claims(self.answer, self.given)}


def read_cases(path: Path) -> Iterator[Case]:
    data = tomllib.loads(path.read_text(encoding="utf-8"))
    memories = {
        name: msgspec.convert(
            {"id": "mem_" + hashlib.sha256(name.encode()).hexdigest()[:20], **fields}, Given
        )
        for name, fields in data["memories"].items()
    }
    citations = {name: f"[{memory.id}, 2 September 2026]" for name, memory in memories.items()}
    for problem, names, answer in data["answers"]:
        given = [memories[name] for name in names.split()]
        yield Case(answer.format(**citations), given, {Problem(problem)} if problem else set())


def main() -> None:
    results = [(case.expected, case.found()) for case in read_cases(DATA / "claims-held-out.toml")]
    for problem in Problem:
        print(
            f"{problem} found: {share(problem in found for expected, found in results if problem in expected)}"
        )
    print(f"recall: {share(problem in found for expected, found in results for problem in expected)}")
    print(f"precision: {share(problem in expected for expected, found in results for problem in found)}")
    print(f"sound answers flagged: {share(bool(found) for expected, found in results if not expected)}")


if __name__ == "__main__":
    main()
