"""Evidence and memories: what a writer sends, what is stored, and what a caller is shown."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from enum import StrEnum
from operator import attrgetter
from typing import Annotated, Any, ClassVar

from msgspec import Meta, Struct

from memvouch.model import limits
from memvouch.model.assertions import Readings
from memvouch.model.fields import Moment, Name, Names, Pairs, Ref, Refs, Remarks, Text
from memvouch.model.vocabulary import CausalStatus, Kind, Origin, Risk, State

Conditions = Annotated[Mapping[Name, Text | Sequence[Text]], Meta(max_length=limits.LIST_ITEMS)]


class _Seen(Struct, frozen=True, gc=False, forbid_unknown_fields=True):
    text: Annotated[str, Meta(max_length=limits.EVIDENCE_CHARS)]


class Observation(_Seen, frozen=True, kw_only=True):
    """Something that the host saw, to be kept as evidence."""

    origin: Origin
    audience: Names = ()
    at: Moment | None = None
    """When it was said or seen. The default is now."""
    derived_from: Refs = ()
    """The evidence or memories that it quotes or sums up. It then adds no root of its own."""
    succeeded: bool | None = None
    """For a tool's result, whether the call worked, if the host knows."""


class Evidence(Ref, frozen=True, kw_only=True, omit_defaults=True):
    """An immutable record of what was seen."""

    text: str
    origin: Origin
    at: datetime
    run_id: str
    scope: dict[str, str]
    audience: tuple[str, ...] = ()
    derived_from: tuple[str, ...] = ()
    memories: tuple[str, ...] = ()
    """The memories that it derives from, directly or through other evidence."""
    roots: tuple[str, ...] = ()
    rooted_at: datetime | None = None
    """The date of its latest root: a copy is no newer than what it copies."""
    depth: int = 0
    succeeded: bool | None = None
    state: State = State.ACTIVE
    forgotten: tuple[str, ...] = ()
    """The forgettings that withhold whatever is drawn from it."""


class _Said(Struct, frozen=True, gc=False, forbid_unknown_fields=True):
    text: Text


class Note(_Said, frozen=True, kw_only=True):
    """What a writer asks to have remembered. Its scope, author and time come from the run."""

    evidence: Ref | Text | Annotated[Sequence[Ref | Text], Meta(max_length=limits.LIST_ITEMS)] | None = None
    """Evidence from `observe`, or its id. Any other string is the agent's own word."""
    kind: Kind | None = None
    """It is inferred when left out."""
    key: Name | None = None
    """An attribute, such as `language`, that has one value at a time for each thing that it is `about`."""
    value: Text | None = None
    """The key's value. The default is the text."""
    about: Pairs = {}
    """Identifiers of what it concerns, such as an order."""
    standing: bool | None = None
    """It is given with every request, as a diet is. When left out, that follows from what it says."""
    quote: Text | None = None
    """The words of its evidence that it was drawn from. The default is its own text, if that is there."""
    audience: Names = ()
    """It is given only to a run whose agent and requester each have all these labels."""
    depends_on: Names | Pairs = ()
    """The sources whose change makes it due; as a dict, each with the version that it is true of."""
    derived_from: Refs = ()
    """The memories that it was made from. It is taken back with them."""
    supersedes: Refs = ()
    """The memories that end when it is released."""
    probe: Name | None = None
    """The name of the probe that rechecks it."""
    risk: Risk = Risk.NONE
    """Raises the gate's reading; never lowers it."""
    uses: Names | None = None
    """The values of a recall's `use` for which it may be given. The default is any, except for an episode."""
    conditions: Conditions | Text = {}
    """`applies_when`, `check_first`, `expect`, `never_when` and any others. A string is `applies_when`."""
    causal_status: CausalStatus | None = None
    incident: Name | None = None
    """The name, in your own tracker, of the incident that it came from."""
    speaker: Name | None = None
    required_role: Name | None = None
    """A role that its reviewer must hold. Naming one holds the note for review."""
    training_eligible: bool = False
    """It may enter a training dataset."""
    provenance: Remarks = {}
    """Your own record of where it came from. A model is not shown it."""
    untraceable: bool = False
    """It was imported, and the run that made it cannot be found."""
    expires_at: Moment | None = None
    """It is due by then at the latest, whatever its kind and whoever approves it."""


class Message(Struct, frozen=True):
    """One turn of a transcript. Fields that a provider adds are ignored."""

    role: Name
    content: str | list[Any] | dict[str, Any] | None = None
    name: Name | None = None
    at: str | float | None = None


class Span(Struct, frozen=True, gc=False):
    """Where in a piece of evidence a note was drawn from, in characters."""

    evidence: str
    start: int
    end: int


class RevisionFields(Ref, frozen=True, kw_only=True, omit_defaults=True):
    """The fields that a stored revision and a caller's view of it have in common."""

    revision: int
    text: str
    kind: Kind
    risk: Risk
    scope: dict[str, str]
    origin: Origin
    observed_at: datetime
    written_at: datetime
    writer: str
    run_id: str
    audience: tuple[str, ...] = ()
    uses: tuple[str, ...] | None = None
    """None allows every use."""
    key: str | None = None
    value: str | None = None
    about: dict[str, str] = {}
    depends_on: dict[str, str | None] = {}
    """Source names, each with the version that the memory was true of, if it has one."""
    evidence: tuple[str, ...] = ()
    derived_from: tuple[str, ...] = ()
    roots: tuple[str, ...] = ()
    supersedes: tuple[str, ...] = ()
    probe: str | None = None
    conditions: dict[str, str] = {}
    causal_status: CausalStatus | None = None
    incident: str | None = None
    speaker: str | None = None
    required_role: str | None = None
    training_eligible: bool = False
    provenance: dict[str, str] = {}
    untraceable: bool = False
    expires_at: datetime | None = None
    editor: str | None = None
    risk_words: tuple[str, ...] = ()
    """The words that decided its risk."""
    standing: bool | None = None
    """As its writer declared it."""
    span: Span | None = None
    other_origins: tuple[Origin, ...] = ()
    """Of the rest of its evidence. `origin` is the one least to be trusted with an instruction."""

    @property
    def origins(self) -> tuple[Origin, ...]:
        return self.origin, *self.other_origins

    @property
    def support(self) -> int:
        """Distinct pieces of root evidence. Copies, summaries and an agent's own word add none."""
        return len(self.roots)


class Content(RevisionFields, frozen=True, kw_only=True):
    """One immutable revision. Its digest covers every field."""

    salt: str
    """Erased with the text, so that a digest left in the ledger cannot confirm a guess."""
    host: str
    """Who opened the run."""
    since: datetime | None = None
    """When it was first observed, if new evidence has since moved `observed_at`."""
    depth: int = 0
    quoted: bool = False
    """It is its evidence, word for word."""
    dated_event: bool = False
    least_risk: Risk = Risk.NONE
    """What its writer and its sources impose, whatever the text reads as."""
    unread: bool = False
    """The classifier failed on it."""

    @property
    def first_observed_at(self) -> datetime:
        return self.since or self.observed_at


class Marks(Struct, frozen=True, gc=False, omit_defaults=True):
    """What has happened to a memory since it was written. None of it is under the digest."""

    reason: str = ""
    restricted: tuple[str, ...] = ()
    stale_at: datetime | None = None
    """When a source that it depends on changed."""
    announced: dict[str, str] = {}
    """The last announced version of each versioned source."""
    confirmed: dict[str, str] = {}
    """Later versions for which a recheck has confirmed it."""
    rechecks: tuple[str, ...] = ()
    """The evidence of each probe's result."""
    renewals: int = 0
    incidents: tuple[str, ...] = ()
    lapses_at: datetime | None = None
    ended_at: datetime | None = None
    superseded_by: str | None = None
    held_key_until: datetime | None = None
    refused: bool = False
    """It was revoked, retired or rejected on its merits, so its return goes to review."""
    ever_restricted: bool = False
    """The same words, written again, take its audience."""
    former_texts: tuple[str, ...] = ()
    """Wordings of it that a person replaced or turned down."""
    archived: bool = False
    forgotten: tuple[str, ...] = ()
    """The forgettings that withhold it."""
    rolled_back: tuple[int, ...] = ()
    """The revisions that a rollback took out of use. A run that holds one is tainted."""
    other_roots: tuple[str, ...] = ()
    """Independent evidence that brought the same note again while it waited."""
    later_roots: tuple[str, ...] = ()
    """Root evidence that its revision does not list: it came while that waited, or there is very much."""
    later_observed_at: datetime | None = None
    expires_at: datetime | None = None
    """An earlier end than its revision has, which a repeat asked for."""
    answered: bool = False
    """Another memory, in a narrower scope or audience, answers a question about it."""

    @property
    def is_watched_for(self) -> bool:
        """The write gate must recognise it if it is written again."""
        return self.refused or self.ever_restricted or bool(self.former_texts)


class Record(Struct, frozen=True, gc=False, kw_only=True):
    """A memory as the rules see it: the serving revision, or the waiting one if none was ever released."""

    content: Content
    digest: str
    position: int
    state: State
    """As stored. `due` and `lapsed` follow from the clock: see `rules.life.state_now`."""
    review_at: datetime | None = None
    marks: Marks = Marks()
    intact: bool = True
    """The stored revision still has its digest."""
    released: bool = False
    """A release receipt names this digest."""
    reviewed: bool = False
    """A person approved this digest."""
    readings: Readings | None = None

    # A recall asks for it hundreds of times, and this costs no call of a Python function.
    id: ClassVar[str] = property(attrgetter("content.id"))  # type: ignore[assignment]

    @property
    def observed_at(self) -> datetime:
        """The date of its latest evidence."""
        return max(self.content.observed_at, self.marks.later_observed_at or self.content.observed_at)

    @property
    def expires_at(self) -> datetime | None:
        return min(filter(None, (self.content.expires_at, self.marks.expires_at)), default=None)

    @property
    def audience(self) -> frozenset[str]:
        return frozenset(self.content.audience + self.marks.restricted)

    def audience_of(self, revision: Content) -> tuple[str, ...]:
        """Give a revision's own labels with those that its memory was restricted to."""
        return tuple(sorted({*revision.audience, *self.marks.restricted}))


class Memory(RevisionFields, frozen=True, kw_only=True):
    """A memory as it stands now."""

    digest: str
    state: State
    reason: str
    """Why it is in this state, and the next step if there is one."""
    review_at: datetime | None
    citation: str
    rendered: str
    """As a line that stands alone, which is how a framework's own store gives it to a model."""
    prompted: str = ""
    """As `Recall.prompt` gives it to a model: under its day, and numbered as if it came first."""
    reviewed: bool = False
    lapses_at: datetime | None = None
    superseded_by: str | None = None
    archived: bool = False
    forgotten: tuple[str, ...] = ()
    """The forgettings that withhold it, each of which `run.unforget` undoes."""


class Purpose(StrEnum):
    """Why a revision waits for a person."""

    NEW = "new"
    EDIT = "edit"
    RECHECK = "recheck"


class Submission(Struct, frozen=True, kw_only=True):
    """A revision that waits for review or release. A memory has at most one."""

    content: Content
    digest: str
    intact: bool = True
    state: State
    purpose: Purpose
    reason: str
    submitted_at: datetime
    lapses_at: datetime
    folded_labels: tuple[str, ...] = ()
    """Labels added earlier, which this revision now keeps or drops under its own digest."""
