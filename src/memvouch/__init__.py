"""Long-term memory for AI agents that a team can vouch for. Start with `memvouch.open`."""

from memvouch import aio
from memvouch.api.guard import guarded
from memvouch.api.opening import open
from memvouch.api.run import Permit, Run
from memvouch.api.store import Store
from memvouch.language.embedding import OnnxEmbedder
from memvouch.language.reranking import OnnxReranker
from memvouch.model.errors import (
    Conflict,
    Denied,
    DigestMismatch,
    EmbedderFailed,
    Error,
    Forbidden,
    FormatTooNew,
    InvalidInput,
    JournalMissing,
    LimitExceeded,
    MissingExtra,
    ModelUnavailable,
    NotFound,
    QuotaExceeded,
    RunClosed,
    SourceRequired,
    StoreCorrupt,
    Unavailable,
)
from memvouch.model.impact import Erasure, Impact, Incident
from memvouch.model.ledger import Checkpoint
from memvouch.model.memory import Evidence, Memory, Note, Observation
from memvouch.model.recall import Item, Question, Recall
from memvouch.model.run import Trace
from memvouch.model.vocabulary import CausalStatus, Check, Kind, Origin, Risk, Role, State, Verdict

__all__ = [
    "CausalStatus",
    "Check",
    "Checkpoint",
    "Conflict",
    "Denied",
    "DigestMismatch",
    "EmbedderFailed",
    "Erasure",
    "Error",
    "Evidence",
    "Forbidden",
    "FormatTooNew",
    "Impact",
    "Incident",
    "InvalidInput",
    "Item",
    "JournalMissing",
    "Kind",
    "LimitExceeded",
    "Memory",
    "MissingExtra",
    "ModelUnavailable",
    "NotFound",
    "Note",
    "Observation",
    "OnnxEmbedder",
    "OnnxReranker",
    "Origin",
    "Permit",
    "Question",
    "QuotaExceeded",
    "Recall",
    "Risk",
    "Role",
    "Run",
    "RunClosed",
    "SourceRequired",
    "State",
    "Store",
    "StoreCorrupt",
    "Trace",
    "Unavailable",
    "Verdict",
    "aio",
    "guarded",
    "open",
]
