"""Long-term memory for AI agents that a team can vouch for. Start with `memvouch.open`."""

from importlib import import_module
from typing import TYPE_CHECKING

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
    RateLimited,
    RunClosed,
    SourceRequired,
    StoreCorrupt,
    Unauthenticated,
    Unavailable,
)
from memvouch.model.vocabulary import CausalStatus, Check, Kind, Origin, Risk, Role, State, Verdict

# Each of these is imported when it is first used, so that a hook or `--help` does not wait for numpy.
_LAZY = {
    "api.guard": ("guarded",),
    "api.joining": ("join",),
    "api.moving": ("move",),
    "api.opening": ("open",),
    "api.run": ("Permit", "Run"),
    "api.store": ("Store",),
    "evaluation.improving": ("improve",),
    "inference.embedding": ("OnnxEmbedder",),
    "inference.endpoint": ("ChatEndpoint",),
    "inference.reranking": ("OnnxReranker",),
    "understanding.risk": ("RiskReader", "llm_reader"),
    "model.impact": ("Impact",),
    "model.ledger": ("Checkpoint",),
    "model.memory": ("Evidence", "Memory", "Note", "Observation"),
    "model.recall": ("Item", "Question", "Recall"),
    "model.run": ("Trace",),
}
_HOMES = {name: module for module, names in _LAZY.items() for name in names}

if TYPE_CHECKING:
    from memvouch import aio
    from memvouch.api.guard import guarded
    from memvouch.api.joining import join
    from memvouch.api.moving import move
    from memvouch.api.opening import open
    from memvouch.api.run import Permit, Run
    from memvouch.api.store import Store
    from memvouch.evaluation.improving import improve
    from memvouch.inference.embedding import OnnxEmbedder
    from memvouch.inference.endpoint import ChatEndpoint
    from memvouch.inference.reranking import OnnxReranker
    from memvouch.model.impact import Impact
    from memvouch.model.ledger import Checkpoint
    from memvouch.model.memory import Evidence, Memory, Note, Observation
    from memvouch.model.recall import Item, Question, Recall
    from memvouch.model.run import Trace
    from memvouch.understanding.risk import RiskReader, llm_reader
else:

    def __getattr__(name):
        if name == "aio":
            return import_module("memvouch.aio")
        if name not in _HOMES:
            raise AttributeError(f"module 'memvouch' has no attribute {name!r}")
        globals()[name] = value = getattr(import_module(f"memvouch.{_HOMES[name]}"), name)
        return value

    def __dir__():
        return __all__


__all__ = [
    "CausalStatus",
    "ChatEndpoint",
    "Check",
    "Checkpoint",
    "Conflict",
    "Denied",
    "DigestMismatch",
    "EmbedderFailed",
    "Error",
    "Evidence",
    "Forbidden",
    "FormatTooNew",
    "Impact",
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
    "RateLimited",
    "Recall",
    "Risk",
    "RiskReader",
    "Role",
    "Run",
    "RunClosed",
    "SourceRequired",
    "State",
    "Store",
    "StoreCorrupt",
    "Trace",
    "Unauthenticated",
    "Unavailable",
    "Verdict",
    "aio",
    "guarded",
    "improve",
    "join",
    "llm_reader",
    "move",
    "open",
]
