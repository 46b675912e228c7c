"""Applies the shipping rule to audited files or to a store, less what a baseline already knows."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from memvouch.audit.entries import Problem
from memvouch.audit.readers.langgraph import tables_of
from memvouch.audit.readers.notes import is_file
from memvouch.audit.readers.trees import Malformed
from memvouch.audit.reports.wording import excerpt, one_line
from memvouch.audit.results import Flag, Report
from memvouch.model.errors import InvalidInput
from memvouch.model.fields import require_readable
from memvouch.model.files import read_text
from memvouch.model.memory import Memory
from memvouch.model.vocabulary import State
from memvouch.rules import life
from memvouch.rules.shipping import Shortfall, may_ship, shortfalls
from memvouch.text.credentials import mask_credentials

_EXCERPT_CHARS = 120
_MAY_YET_SERVE = life.LIVE | life.WAITING | {State.DUE}


class Checked(Struct, frozen=True, gc=False):
    place: str
    """A file and line, or a memory's id."""
    text: str
    fingerprint: str
    shortfalls: list[Shortfall]


class Baseline(Struct, frozen=True, forbid_unknown_fields=True):
    """Known shortfalls by fingerprint. It holds no text, so it is safe to commit."""

    memvouch: Literal["baseline/1"]
    known: dict[str, list[Shortfall]]


class GateResult(Struct, frozen=True, kw_only=True):
    """What `memvouch gate --json` prints."""

    memvouch: Literal["gate/1"] = "gate/1"
    passed: bool
    checked: int
    failures: list[Checked]
    problems: list[Problem]
    known: int
    """Shortfalls that the baseline excused."""
    mended: int
    """Shortfalls that the baseline lists and the memory no longer has."""


def is_store(path: Path) -> bool:
    """Looks without opening it as one, which would add tables to another program's database."""
    try:
        return is_file(path) and "memvouch_format" in tables_of(path)
    except (Malformed, OSError):
        return False


def check_report(report: Report) -> Iterator[Checked]:
    """One for each entry, with no shortfalls if it may ship."""
    for entry in report.entries:
        found = shortfalls(
            source=entry.traceable,
            scope=entry.scoped,
            date=not entry.has(Flag.NO_DATE),
            risk=entry.risk,
            credential=entry.has(Flag.CREDENTIAL),
        )
        yield Checked(entry.place, excerpt(entry, _EXCERPT_CHARS) if found else "", entry.fingerprint, found)


def check_memories(memories: Iterable[Memory]) -> Iterator[Checked]:
    """A reviewer who vouched for an untraceable memory is its source."""
    for memory in memories:
        if memory.state in _MAY_YET_SERVE:
            text = mask_credentials(memory.text)
            found = shortfalls(
                source=memory.reviewed or not memory.untraceable,
                scope=bool(memory.scope),
                date=True,
                risk=memory.risk,
                credential=text != memory.text,
            )
            yield Checked(memory.id, one_line(text)[:_EXCERPT_CHARS], f"{memory.id}-{memory.revision}", found)


def decide(checked: Sequence[Checked], problems: Sequence[Problem], baseline: Baseline | None) -> GateResult:
    known = baseline.known if baseline else {}
    failures, excused = [], 0
    for item in checked:
        new = [shortfall for shortfall in item.shortfalls if shortfall not in known.get(item.fingerprint, ())]
        excused += len(item.shortfalls) - len(new)
        if new:
            failures.append(msgspec.structs.replace(item, shortfalls=new))
    failures.sort(key=lambda failure: list(Shortfall).index(failure.shortfalls[0]))
    return GateResult(
        passed=may_ship(new_shortfalls=len(failures), unreadable=len(problems)),
        checked=len(checked),
        failures=failures,
        problems=list(problems),
        known=excused,
        mended=sum(map(len, known.values())) - excused,
    )


def baseline_of(checked: Iterable[Checked]) -> Baseline:
    return Baseline("baseline/1", {item.fingerprint: item.shortfalls for item in checked if item.shortfalls})


def read_baseline(path: Path) -> Baseline:
    remedy = "Write one with --update-baseline."
    if not path.exists():
        raise InvalidInput(f"The baseline {path} does not exist. {remedy}")
    text = read_text(path)
    if mark := re.search(r'"memvouch"\s*:\s*"baseline/([0-9]{1,9})"', text):
        require_readable(int(mark[1]), 1, str(path))
    try:
        return msgspec.json.decode(text, type=Baseline)
    except msgspec.DecodeError as error:
        raise InvalidInput(f"{path} is not a baseline: {error}. {remedy}") from None


def baseline_text(baseline: Baseline) -> str:
    """One sorted line for each entry, so that a change is easy to review."""
    encode = msgspec.json.encode
    lines = b",\n".join(
        b"  %s: %s" % (encode(key), encode(baseline.known[key])) for key in sorted(baseline.known)
    )
    return (b'{"memvouch": %s, "known": {\n%s\n}}\n' % (encode(baseline.memvouch), lines)).decode()
