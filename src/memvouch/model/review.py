"""The review queue, receipts, and a memory's history."""

from datetime import datetime
from enum import StrEnum

from msgspec import UNSET, Struct, UnsetType

from memvouch.model.evaluation import Result
from memvouch.model.fields import Name, Names, Pairs, Scope, Text
from memvouch.model.forgetting import Forgetting
from memvouch.model.improvement import Improvement
from memvouch.model.ledger import Event
from memvouch.model.memory import Conditions, Memory, Purpose
from memvouch.model.vocabulary import CausalStatus, Kind, State


class Act(StrEnum):
    """What a receipt records."""

    APPROVAL = "approval"
    RELEASE = "release"
    REJECTION = "rejection"
    MISREAD = "misread"
    OVERRIDE = "override"
    ROLLBACK = "rollback"


class Receipt(Struct, frozen=True, kw_only=True):
    """A decision on one digest, kept apart from the content. A policy's is in the policy's name."""

    memory_id: str
    revision: int
    act: Act
    digest: str
    reviewer: str
    role: str
    policy_version: int
    scope_id: str
    """The approved scope, by a name that outlives its erasure."""
    at: datetime


class Objection(Struct, frozen=True):
    """A failed evaluation, or an untried regression case, that blocks a release."""

    id: str
    reason: str


class Override(Struct, frozen=True, kw_only=True):
    """A reviewer's decision to let one wording be released in spite of some objections."""

    revision: int
    digest: str
    objections: tuple[str, ...]
    reason: str
    by: str
    at: datetime


class PastIncident(Struct, frozen=True, kw_only=True):
    id: str
    memory: str
    """The memory itself, one that it supersedes, or a near copy."""
    reason: str
    opened_at: datetime
    open: bool
    withholds: bool


class PastEvaluation(Struct, frozen=True, kw_only=True):
    id: str
    memory: str
    revision: int
    suite: str
    result: Result
    reasons: list[str]
    stale: bool
    at: datetime


class NearCopy(Struct, frozen=True, kw_only=True):
    """Something much the same that was rejected, revoked, retired or rolled back."""

    id: str
    revision: int
    text: str
    state: State
    reason: str


class Background(Struct, frozen=True, kw_only=True):
    """What has happened to a memory, and to its near copies, that bears on a decision."""

    objections: list[Objection] = []
    """Each blocks its release."""
    incidents: list[PastIncident] = []
    evaluations: list[PastEvaluation] = []
    """Of all its revisions, newest first, and then those of its near copies."""
    rejected: list[NearCopy] = []
    overrides: list[Override] = []
    environment_fault: bool = False
    """The environment was at fault in the run that wrote it, so it may only be true of an outage."""
    proposal: Improvement | None = None
    """Why `improve` proposed it, with the runs that show it."""
    holds: list[Forgetting] = []
    """Who withholds it with `memories.withhold`, and why. An approval does not end that."""

    @property
    def warnings(self) -> list[str]:
        """A few words for each thing that should make a reviewer look twice."""
        counts = {
            "release blocked": self.objections,
            "withheld by an operator": self.holds,
            "written during a fault of the environment": self.environment_fault,
            "in an incident": self.incidents,
            "like one that was turned down": self.rejected,
        }
        return [words for words, found in counts.items() if found]


class Restoration(Struct, frozen=True, kw_only=True):
    memory: Memory
    """As it now stands, in a new revision."""
    undone: int
    restored: int
    """The revision whose wording it has again."""
    receipt: Receipt
    tainted_runs: list[str]


class QueueItem(Memory, frozen=True, kw_only=True):
    """A waiting revision, standing for all its copies."""

    purpose: Purpose
    submitted_at: datetime
    copies: dict[str, str] = {}
    """The digests, by id, of the other waiting notes that say the same."""
    independent_roots: int = 0
    background: Background = Background()


class _Target(Struct, frozen=True, forbid_unknown_fields=True):
    id: Name


class Edit(_Target, frozen=True, kw_only=True):
    """The fields to change in a memory. All others are kept."""

    text: Text | UnsetType = UNSET
    kind: Kind | UnsetType = UNSET
    scope: Scope | UnsetType = UNSET
    audience: Names | UnsetType = UNSET
    uses: Names | UnsetType | None = UNSET
    value: Text | UnsetType = UNSET
    about: Pairs | UnsetType = UNSET
    conditions: Conditions | Text | UnsetType = UNSET
    causal_status: CausalStatus | UnsetType = UNSET
    probe: Name | UnsetType | None = UNSET
    training_eligible: bool | UnsetType = UNSET
    standing: bool | UnsetType | None = UNSET


class Revision(Memory, frozen=True, kw_only=True):
    """One revision of a memory, with the decisions on it."""

    receipts: list[Receipt] = []
    events: list[Event] = []
