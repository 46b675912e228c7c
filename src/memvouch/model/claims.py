"""What a check of an answer takes and finds."""

from enum import StrEnum

from msgspec import Struct

from memvouch.model.vocabulary import CausalStatus, Kind


class Given(Struct, frozen=True):
    """A memory that the run was given."""

    id: str
    text: str
    kind: Kind
    is_history: bool = False
    """It tells of something that happened, not of how things are."""
    causal_status: CausalStatus | None = None


class Problem(StrEnum):
    """How a sentence goes beyond what the run was given."""

    UNKNOWN_CITATION = "unknown_citation"
    """It cites a memory that the run was never given."""
    UNCITED_RECALL = "uncited_recall"
    """It claims to remember what no memory supports."""
    HISTORY_AS_PRESENT = "history_as_present"
    """It states a past event as how things are now."""
    UNESTABLISHED_CAUSE = "unestablished_cause"
    """It names a cause that the episode did not establish."""
    STALE_APPROVAL = "stale_approval"
    """It takes an earlier approval, waiver or check for a present one."""


class Claim(Struct, frozen=True):
    """A sentence of an answer that memory does not support, and what to do about it."""

    problem: Problem
    sentence: str
    memory_id: str | None
    advice: str
