"""What passes along the road of a write: a `Batch` is understood, a `Loaded` is read, and a plan is decided."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from enum import StrEnum
from typing import Annotated

from msgspec import Meta, Struct

from memvouch.model import limits
from memvouch.model.assertions import Assertion, ForgetRequest, Sense
from memvouch.model.fields import Moment, Name, Names
from memvouch.model.forgetting import Wanted
from memvouch.model.identifiers import Mentions
from memvouch.model.memory import Content, Evidence, Note, Record
from memvouch.model.policy import Policy
from memvouch.model.reading import Reading
from memvouch.model.vocabulary import Kind, Origin


class Feed(StrEnum):
    """Where passages come from, which tells a thing said again from a thing read again."""

    LIVE = "live"
    """A conversation, which may be under way."""
    LOG = "log"
    """A stored transcript."""
    FILE = "file"
    """A document, or the entries of another tool's memory."""


class Passage(Struct, frozen=True, gc=False, kw_only=True, omit_defaults=True):
    """A turn of a conversation, or an entry or chunk of a file. It is kept as evidence if a note rests on it."""

    text: Annotated[str, Meta(max_length=limits.EVIDENCE_CHARS)]
    origin: Origin
    speaker: Name | None = None
    audience: Names = ()
    at: Moment | None = None
    forget: Annotated[tuple[ForgetRequest, ...], Meta(max_length=limits.LIST_ITEMS)] = ()
    """The requests that an LLM read in it."""
    heeded: bool = False
    """It only shows what a later request points at. Any request of its own has been honoured."""
    answers: bool = False
    """It is the agent's answer to a task that its batch does not show."""
    in_charge: Name | None = None
    """The person in charge of the scope, if the host can prove that they typed or committed this."""
    refs: dict[int, Name] = {}
    """For each number that it may cite, the ref of the last recalled block before it that has the number."""
    numbers_in_doubt: bool = False
    """Its transcript has other numbered sources, or it may answer a recall that the transcript does not show."""


class Drawn(Struct, frozen=True, gc=False):
    """A note, and the passages of its batch that it rests on. With no text, it is the first of them whole."""

    note: Note
    passages: tuple[Annotated[int, Meta(ge=0)], ...] = ()
    assertions: Annotated[tuple[Assertion, ...], Meta(max_length=limits.LIST_ITEMS)] = ()
    """What an LLM read in it, which takes the place of the built-in reader's reading."""
    in_charge: Name | None = None
    """The person in charge of the scope, if the host saw them type the note's text as whole sentences."""


class Draft(Struct, frozen=True, gc=False, kw_only=True):
    """A note with its secrets masked, and all that could be read from its words alone."""

    note: Note
    """Each field is as it would be stored, and its kind is settled."""
    conditions: dict[str, str]
    passages: tuple[int, ...]
    is_passage: bool
    evidence_ids: Sequence[str]
    own_words: Sequence[str]
    """What the agent gave as evidence."""
    reading: Reading
    unread: bool
    credential: bool
    dated_event: bool
    vague: bool
    drops_a_check: bool
    terms: bytes
    text_terms: bytes
    """Without its key, value and conditions, by which the same text could be disguised."""
    mentions: Mentions | None = None
    vector: bytes | None = None
    sense: Sense | None = None
    """What the built-in reader found, or None if it did not run."""
    assertions: tuple[Assertion, ...] = ()
    """An LLM's."""
    as_wish: Kind | None = None
    """Its kind as a harmless note, if its evidence should prove it a person's wish in their own scope."""
    in_charge: str | None = None
    """Who is in charge and said exactly this, if nothing in it needs a review from them."""
    was_cut_out: bool = False
    """It is the risky sentences of a turn, which is another draft of the batch."""


class Batch(Struct, frozen=True):
    drafts: Sequence[Draft]
    passages: Sequence[Passage] = ()
    feed: Feed = Feed.LIVE
    requests: Mapping[int, Sequence[Wanted]] = {}
    """By passage, the requests to forget."""
    is_spared: bool = False
    """Its notes are what is kept of turns that have just been forgotten."""

    @property
    def kinds(self) -> set[Kind]:
        return {draft.note.kind for draft in self.drafts if draft.note.kind}


class Hearing(Struct, frozen=True, gc=False):
    """One time that a passage was read: its fingerprint, and the starts of its neighbours' if it had any."""

    identity: str
    before: str = ""
    after: str = ""


class Sourced(Struct, frozen=True, gc=False, kw_only=True):
    """A draft as its run and evidence make it, with the stored memories that bear on it."""

    draft: Draft
    as_written: Content
    content: Content
    """With what it inherits from its evidence and the sources that it names."""
    identity: str
    evidence: Sequence[Evidence]
    sources: Sequence[Record]
    resembled: Sequence[str | int] = ()
    """Memories by id, and earlier drafts of the batch by number, that have nearly the same words."""
    refused: Sequence[str] = ()
    """Memories that a person took back, corrected or restricted, and that say much the same."""
    opposed: bool = False
    """A near copy's failed evaluation, or a regression case, stands against it."""


class Loaded(Struct, frozen=True, kw_only=True):
    """All that the rules need to decide on a batch."""

    notes: Sequence[Sourced]
    passages: Sequence[Evidence | None] = ()
    """The evidence of each, if it was read before, or a note rests on it, or it is a request."""
    new_evidence: Mapping[str, Hearing | None]
    """By id, what is not stored yet."""
    erased: Mapping[str, str]
    """For each passage's evidence that was erased, a memory that went with it."""
    records: Mapping[str, Record]
    latest: Mapping[str, str]
    """By identity, the id of the last memory that has it."""
    holders: Sequence[Record]
    """Those that hold the batch's keys."""
    revisions: Mapping[str, Sequence[Content]]
    """Of the memories in `refused` that were restricted."""
    last_revision: Mapping[str, int]
    waiting: frozenset[str]
    """Memories with a revision in the queue."""
    announced: Mapping[str, str]
    changed_at: Mapping[str, datetime]
    """By source, its last announced version, and when it last changed."""
    tool_results: Sequence[Evidence]
    run_scope: Mapping[str, str]
    labels: frozenset[str]
    """Those that the run holds or has taken."""
    policy: Policy
    policy_unreadable: bool
    now: datetime
    versions: Callable[[str, str], str | None]
    queued: Mapping[str, int] = {}
    """How many notes of each writer wait. It is read only for a batch that would add to them."""


class Keep(Struct, frozen=True, gc=False):
    evidence: Evidence
    hearing: Hearing | None


class Add(Struct, frozen=True, gc=False):
    record: Record
    note: Sourced


class Corroborate(Struct, frozen=True, gc=False):
    """Release a new revision, which rests on more evidence."""

    record: Record
    note: Sourced


class Resubmit(Struct, frozen=True, gc=False):
    content: Content


class Mark(Struct, frozen=True, gc=False):
    """Change a memory's state or marks, with this event."""

    record: Record
    action: str


Change = Keep | Add | Corroborate | Resubmit | Mark


class Plan(Struct, frozen=True):
    changes: Sequence[Change]
    results: Sequence[str]
    """For each note, the id of its memory."""
    held: int
    writes: int
    """How many count against a quota. Repeats are free, so that an import which met it gets further next time."""
