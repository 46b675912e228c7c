"""Runs, and the steps that make up their traces."""

from datetime import datetime
from typing import Any

from msgspec import Struct

from memvouch.model.assertions import Assertion, Sense
from memvouch.model.feedback import Labels, Reporter
from memvouch.model.fields import Name, Pairs, Scope
from memvouch.model.recall import Criteria
from memvouch.model.vocabulary import Check, State


class _Named(Struct, frozen=True, forbid_unknown_fields=True):
    agent: Name


class Opening(_Named, frozen=True, kw_only=True):
    """What the host says when it opens or resumes a run."""

    scope: Scope
    requester: Name | None = None
    run_id: Name | None = None
    write_scope: Scope | None = None
    """A part of the scope, for facts and preferences that should outlive the rest of it."""
    versions: Pairs = {}


class RunInfo(Struct, frozen=True, kw_only=True, omit_defaults=True):
    id: str
    agent: str
    host: str
    scope: dict[str, str]
    opened_at: datetime
    active_at: datetime
    requester: str | None = None
    write_scope: dict[str, str] | None = None
    versions: dict[str, str] = {}
    releases: dict[str, str] = {}
    """The id of the version of each release that it resolved, by name."""
    shadows: dict[str, str] = {}
    closed_at: datetime | None = None
    labels: tuple[str, ...] = ()
    """The audience of all that it has recalled or observed, which its writes take on."""
    attested: dict[str, datetime] = {}
    reopened: int = 0
    """How often it has come back after closing. A run token is good for one such spell."""
    issued_token: bool = False
    """In its present spell."""
    erased: bool = False
    last_expired_step: int = 0
    """The highest number among the steps that retention has deleted."""


class Step(Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="step"):
    at: datetime
    erased: bool = False
    """Its text is gone, and only its ids and counts are left."""


class Funnel(Struct, frozen=True, omit_defaults=True):
    """The candidates of a recall, less those that each check stopped, leave those supplied."""

    candidates: int
    withheld: dict[Check, int]
    supplied: int


class RecallStep(Step, frozen=True, kw_only=True, tag="recall"):
    query: str
    criteria: Criteria
    funnel: Funnel
    supplied: tuple[str, ...] = ()
    revisions: tuple[int, ...] = ()
    """Of those supplied, in their order."""
    asked: tuple[str, ...] = ()
    withheld_ids: dict[Check, list[str]] = {}
    reasons: dict[str, str] = {}
    labels: tuple[str, ...] = ()
    """What both the agent and the requester held."""
    position: int
    """The length of the ledger at the time: a memory written later was not there to be found."""
    policy: int
    retrieval: str
    reading: Sense = Sense()
    """What the query was read to ask about and to state."""
    outdated: dict[str, str] = {}
    """For each memory that was found to be outdated, the one that replaces it."""
    standing: tuple[str, ...] = ()
    """Those supplied as the profile."""


class RebuildStep(Step, frozen=True, kw_only=True, tag="rebuild"):
    dropped: tuple[str, ...] = ()


class AttestStep(Step, frozen=True, kw_only=True, tag="attest"):
    name: str


class ActionStep(Step, frozen=True, kw_only=True, tag="action"):
    action: str
    parameters: dict[str, Any] = {}
    permit_id: str | None = None
    approval_id: str | None = None
    denial: str | None = None


class EffectStep(Step, frozen=True, kw_only=True, tag="effect"):
    permit_id: str
    action: str
    effect: Any = None


class FeedbackStep(Step, frozen=True, kw_only=True, tag="feedback"):
    reporter: Reporter
    by: str
    findings: Labels
    evidence: tuple[str, ...] = ()
    """Where its error and its correction are kept for the candidates that rest on them."""


AnyStep = RecallStep | RebuildStep | AttestStep | ActionStep | EffectStep | FeedbackStep


class Exposure(Struct, frozen=True):
    """That a run was given a memory."""

    run_id: str
    memory_id: str
    revision: int
    step: int
    in_context: bool
    """False once the run has rebuilt its context without it."""
    number: int = 0
    """What the run's prompts cite it as."""


class Given(Struct, frozen=True):
    """A revision that a run was given, and what has become of its memory."""

    id: str
    revision: int
    state: State
    reason: str
    in_context: bool
    assertions: tuple[Assertion, ...] = ()
    """How it is read now."""
    text: str = ""
    rendered: str = ""
    """That revision as a model gets it, whatever the memory says today."""
    revised: bool = False
    """Another revision has taken its place since."""
    number: int = 0
    """What the run's prompts cite it as."""


class Trace(Struct, frozen=True, kw_only=True):
    """What a run was given, wrote and did."""

    run: RunInfo
    open: bool
    tainted: bool
    steps: list[AnyStep]
    given: list[Given]
    written: list[str]
    evidence: list[str]
    incidents: list[str]

    @property
    def recalls(self) -> list[RecallStep]:
        return [step for step in self.steps if isinstance(step, RecallStep)]


class Explanation(Struct, frozen=True, kw_only=True):
    """Why a memory did or did not reach a run."""

    memory_id: str
    state: State
    supplied: bool
    stopped_at: Check | None
    reason: str
    query: str | None = None
    assertions: tuple[Assertion, ...] = ()
    """How it is read now. `memories.correct` changes that."""
    outdated_by: str | None = None
