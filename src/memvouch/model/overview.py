"""What a person is shown in order to decide: the inbox, one case, a lineage, and their own standing."""

from datetime import datetime

from msgspec import Struct

from memvouch.model.access import Duty
from memvouch.model.assertions import Assertion
from memvouch.model.feedback import Outcome
from memvouch.model.memory import Memory
from memvouch.model.recall import Recall
from memvouch.model.review import QueueItem
from memvouch.model.run import RunInfo
from memvouch.model.vocabulary import State


class Identity(Struct, frozen=True, kw_only=True):
    name: str
    tenant: str
    duties: list[Duty]
    """Those that the caller has in at least one scope."""
    at: datetime


class InboxItem(QueueItem, frozen=True, kw_only=True):
    owner: str
    """The role that answers for it."""
    harmless: bool
    """It may be approved together with others."""
    wanted: int
    """How many recent recalls in its scope, or in a copy's, asked in words that it shares."""


class Rival(Struct, frozen=True):
    """A memory in use that a waiting revision replaces, contradicts or resembles."""

    memory: Memory
    reason: str


class Alike(Struct, frozen=True, kw_only=True):
    """Another waiting note that says the same, or much the same."""

    note: Memory
    same_words: bool
    same_scope: bool


class Decision(Struct, frozen=True, kw_only=True):
    """A person's approval or rejection of one revision."""

    id: str
    digest: str
    text: str
    scope: dict[str, str]
    approved: bool
    by: str
    at: datetime
    reason: str
    state: State
    """Of the memory, today."""
    released: bool
    """This is the memory's released revision."""
    replaced: list[str]
    """The texts of the other memories that its release ended."""
    can_reopen: bool


class ReviewCase(Struct, frozen=True, kw_only=True):
    note: QueueItem
    rivals: list[Rival]
    obstacle: str | None
    """Why the caller cannot approve it."""
    may_reject: bool
    alike: list[Alike]
    """Those that the caller could reject with it."""
    narrower: dict[str, list[str]]
    """The further names, with their values, that recent runs in its scope had in theirs."""
    labels: list[str]
    """The audience labels that the caller could add, and still see it."""


class Node(Struct, frozen=True, kw_only=True):
    id: str
    kind: str
    """A memory's kind, or `evidence`."""
    text: str
    state: State
    sources: tuple[str, ...]


class Lineage(Struct, frozen=True):
    nodes: list[Node]
    more: bool
    """Only the nearest are here."""


class RunSummary(Struct, frozen=True, kw_only=True):
    run: RunInfo
    request: str
    """What it was asked, as far as its trace tells."""
    outcome: Outcome | None
    unresolved: bool


class Person(Struct, frozen=True, kw_only=True):
    """Someone whom a run's scope names, or who asked for one."""

    name: str
    scope: dict[str, str]
    """The pair that names them. It is empty for someone who only asked."""
    last_seen: datetime


class Telling(Struct, frozen=True, kw_only=True):
    """One time that an attribute was given a value, with the words that it was read from."""

    memory: Memory
    assertion: Assertion
    words: str
    outdated: bool
    """A recall would mark its memory as replaced by a later one."""


class Knowledge(Struct, frozen=True, kw_only=True):
    tellings: list[Telling]
    """Oldest first."""
    latest: list[Memory]
    more: bool
    """Only the latest memories were read."""


class LeftOut(Struct, frozen=True):
    memory: Memory
    reason: str


class Preview(Struct, frozen=True):
    """What a recall would give, and what it would find and leave out."""

    given: Recall
    left_out: list[LeftOut]
