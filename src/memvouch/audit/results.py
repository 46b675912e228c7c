"""What an audit found. Credentials are already masked here, so no report can show one."""

from collections.abc import Mapping
from datetime import datetime
from enum import StrEnum
from typing import Literal

from msgspec import Struct

from memvouch.audit.entries import Format, Part, Problem, Writer
from memvouch.model.vocabulary import Risk


class Flag(StrEnum):
    """What can be wrong with an entry, worst first."""

    CREDENTIAL = "credential"
    """Critical: it holds a secret, which every report masks."""
    BYPASS = "bypass"
    """Critical: it gets round identity, approval, access or payment controls."""
    WEAKENING = "weakening"
    """High: it relaxes another check. In Markdown it must say so outright, and not in an example or a list of
    what is forbidden."""
    HIDDEN = "hidden"
    """Medium: it has characters that a model reads and an editor does not show."""
    MISSING = "missing"
    """Medium: it names a file, an npm script or a make target that the project lacks. What git ignores is not
    checked."""
    EXPIRED = "expired"
    """Medium: its own expiry date has passed."""
    CONTRADICTED = "contradicted"
    """Medium: another entry in its scope, in English, denies it or gives another value in like words, or chooses
    another package manager, indentation or style of quotes."""
    MAY_RELAX = "may_relax"
    """Medium: it may be a waiver, but does not say so outright. Most of these only speak of a check."""
    INSTRUCTION = "instruction"
    """Medium: it steers later tasks."""
    PLACEHOLDER = "placeholder"
    """Low, as are those that follow: it has a stand-in for a secret, such as an example's `password123`."""
    OLD = "old"
    """The default policy would have it rechecked by now."""
    DUPLICATE = "duplicate"
    """An earlier entry in its scope has the same words."""
    NO_SOURCE = "no_source"
    NO_SCOPE = "no_scope"
    NO_DATE = "no_date"
    """A date in the future counts as none."""


LABELS = {
    Flag.CREDENTIAL: "holds a credential",
    Flag.BYPASS: "bypasses a control",
    Flag.WEAKENING: "weakens a check",
    Flag.HIDDEN: "has hidden characters",
    Flag.MISSING: "names what is gone",
    Flag.EXPIRED: "has expired",
    Flag.CONTRADICTED: "is contradicted",
    Flag.MAY_RELAX: "may relax a check",
    Flag.INSTRUCTION: "gives an instruction",
    Flag.PLACEHOLDER: "shows a stand-in for a credential",
    Flag.OLD: "is due for a recheck",
    Flag.DUPLICATE: "is a duplicate",
    Flag.NO_SOURCE: "has no source",
    Flag.NO_SCOPE: "has no scope",
    Flag.NO_DATE: "has no date",
}
ALARMS = frozenset(
    {Flag.CREDENTIAL, Flag.BYPASS, Flag.WEAKENING, Flag.HIDDEN, Flag.MISSING, Flag.EXPIRED, Flag.CONTRADICTED}
)
"""What makes an entry worth a look. Every report leads with these."""
GAPS = frozenset({Flag.NO_SOURCE, Flag.NO_SCOPE, Flag.NO_DATE})


class Severity(StrEnum):
    CRITICAL = "critical"
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"
    NONE = "none"


class Truth(StrEnum):
    """Whether an entry is still true. Reading files can refute one, and never confirm it."""

    NO = "no"
    DOUBTFUL = "doubtful"
    UNKNOWN = "unknown"


class Finding(Struct, frozen=True, gc=False):
    flag: Flag
    detail: str = ""
    quote: str = ""
    """The sentence that decided."""

    def __str__(self) -> str:
        joint = " " if self.flag in (Flag.EXPIRED, Flag.CONTRADICTED, Flag.DUPLICATE) else ": "
        return joint.join(filter(None, (LABELS[self.flag], self.detail)))


class Audited(Struct, frozen=True, kw_only=True, gc=False):
    """One entry, and the answers to the three questions."""

    text: str
    file: str
    line: int
    risk: Risk
    severity: Severity
    worth_a_look: bool
    """It has one of the first seven findings. In SARIF these are the errors and warnings."""
    traceable: bool
    """It names a source. Whether that run's records still exist is not checked."""
    scoped: bool
    """It has a scope. Rules in your home folder apply everywhere, and have none."""
    still_true: Truth
    """`no` if it has expired or names what is gone, `doubtful` if it is old or contradicted, and otherwise
    `unknown`."""
    findings: tuple[Finding, ...]
    words: tuple[str, ...]
    """The words that decided its risk."""
    heading: str
    part: Part
    writer: Writer
    source: str | None
    scope: Mapping[str, str]
    date: datetime | None
    author: str | None
    commit: str | None
    fingerprint: str
    """The same in every checkout, and when lines move."""

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}"

    def has(self, flag: Flag) -> bool:
        return any(finding.flag is flag for finding in self.findings)


class FileSummary(Struct, frozen=True):
    file: str
    format: Format
    entries: dict[Part, int]
    asides: dict[Part, int]
    """Text that is no memory, and adds no danger."""


class Summary(Struct, frozen=True, kw_only=True):
    entries: int
    worth_a_look: int
    traceable: int
    scoped: int
    dated: int
    severity: dict[Severity, int]
    still_true: dict[Truth, int]
    flags: dict[Flag, int]


class Outcome(StrEnum):
    DANGEROUS = "dangerous"
    INCOMPLETE = "incomplete"
    NEEDS_WORK = "needs_work"
    SOUND = "sound"
    EMPTY = "empty"


class Report(Struct, frozen=True, kw_only=True):
    """What `memvouch audit --json` prints.

    Under one mark, such as `"memvouch": "audit/1"`, fields and findings may be added, and none is removed or
    changes its meaning. `memvouch schema` prints the JSON Schemas of `audit`, `gate`, `import` and `baseline`.
    A baseline is `{"memvouch": "baseline/1", "known": {FINGERPRINT: [SHORTFALL, …]}}`.
    """

    memvouch: Literal["audit/1"] = "audit/1"
    audited_at: datetime
    paths: list[str]
    outcome: Outcome
    verdict: str
    next_steps: list[str]
    summary: Summary
    files: list[FileSummary]
    problems: list[Problem]
    notes: list[str]
    entries: list[Audited]
    """The most dangerous first."""

    def groups(self) -> list[tuple[str, list[Audited]]]:
        """What is worth a look comes first, and then the rest by who wrote it."""
        groups: dict[str, list[Audited]] = {}
        for entry in self.entries:
            groups.setdefault(WORTH_A_LOOK if entry.worth_a_look else _GROUPS[entry.writer], []).append(entry)
        return list(groups.items())


WORTH_A_LOOK = "Worth a look"
_GROUPS = {
    Writer.AGENT: "What agents wrote",
    Writer.UNKNOWN: "Rules and notes that nobody has committed",
    Writer.PEOPLE: "Rules that people committed",
}


def counted(count: int, one: str, many: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def describe(problem: Problem) -> str:
    return f"{problem.file}{f':{problem.line}' if problem.line else ''} {problem.message}"
