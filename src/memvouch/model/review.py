"""The review queue, receipts, and a memory's history."""

from datetime import datetime
from enum import StrEnum

from msgspec import UNSET, Struct, UnsetType

from memvouch.model.fields import Name, Names, Pairs, Scope, Text
from memvouch.model.ledger import Event
from memvouch.model.memory import Conditions, Memory, Purpose
from memvouch.model.vocabulary import CausalStatus, Kind


class Act(StrEnum):
    """What a receipt records."""

    APPROVAL = "approval"
    RELEASE = "release"
    REJECTION = "rejection"
    MISREAD = "misread"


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


class QueueItem(Memory, frozen=True, kw_only=True):
    """A waiting revision, standing for all its copies."""

    purpose: Purpose
    submitted_at: datetime
    copies: dict[str, str] = {}
    """The digests, by id, of the other waiting notes that say the same."""
    independent_roots: int = 0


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
