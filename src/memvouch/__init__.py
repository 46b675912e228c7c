"""Long-term memory for AI agents that a team can vouch for. Start with `memvouch.open`."""

from importlib import import_module
from typing import TYPE_CHECKING

# Each name is imported when it is first used, so that a hook or `--help` does not wait for numpy.
_EXPORTS = {
    "api.extraction": ("Learned",),
    "api.guard": ("guarded",),
    "language.endpoint": ("ChatEndpoint",),
    "api.joining": ("join",),
    "api.moving": ("Move", "move"),
    "api.opening": ("open",),
    "api.run": ("Permit", "Run"),
    "api.store": ("Store",),
    "language.embedding": ("OnnxEmbedder",),
    "language.reranking": ("OnnxReranker",),
    "language.risk": ("RiskReader", "llm_reader"),
    "model.access": ("RateLimited", "Unauthenticated"),
    "model.errors": (
        "Conflict",
        "Denied",
        "DigestMismatch",
        "EmbedderFailed",
        "Error",
        "Forbidden",
        "FormatTooNew",
        "InvalidInput",
        "JournalMissing",
        "LimitExceeded",
        "MissingExtra",
        "ModelUnavailable",
        "NotFound",
        "QuotaExceeded",
        "RunClosed",
        "SourceRequired",
        "StoreCorrupt",
        "Unavailable",
    ),
    "model.evaluation": ("Evaluation",),
    "model.feedback": ("Assessment", "Diagnosis", "Outcome"),
    "model.impact": ("Erasure", "Impact", "Incident"),
    "model.ledger": ("Checkpoint",),
    "model.memory": ("Evidence", "Memory", "Note", "Observation"),
    "model.recall": ("Item", "Question", "Recall"),
    "model.releases": ("Release",),
    "model.run": ("Trace",),
    "model.vocabulary": ("CausalStatus", "Check", "Kind", "Origin", "Risk", "Role", "State", "Verdict"),
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}

if TYPE_CHECKING:
    from memvouch import aio
    from memvouch.api.extraction import Learned
    from memvouch.api.guard import guarded
    from memvouch.api.joining import join
    from memvouch.api.moving import Move, move
    from memvouch.api.opening import open
    from memvouch.api.run import Permit, Run
    from memvouch.api.store import Store
    from memvouch.language.embedding import OnnxEmbedder
    from memvouch.language.endpoint import ChatEndpoint
    from memvouch.language.reranking import OnnxReranker
    from memvouch.language.risk import RiskReader, llm_reader
    from memvouch.model.access import RateLimited, Unauthenticated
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
    from memvouch.model.evaluation import Evaluation
    from memvouch.model.feedback import Assessment, Diagnosis, Outcome
    from memvouch.model.impact import Erasure, Impact, Incident
    from memvouch.model.ledger import Checkpoint
    from memvouch.model.memory import Evidence, Memory, Note, Observation
    from memvouch.model.recall import Item, Question, Recall
    from memvouch.model.releases import Release
    from memvouch.model.run import Trace
    from memvouch.model.vocabulary import CausalStatus, Check, Kind, Origin, Risk, Role, State, Verdict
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
    "Assessment",
    "CausalStatus",
    "ChatEndpoint",
    "Check",
    "Checkpoint",
    "Conflict",
    "Denied",
    "Diagnosis",
    "DigestMismatch",
    "EmbedderFailed",
    "Erasure",
    "Error",
    "Evaluation",
    "Evidence",
    "Forbidden",
    "FormatTooNew",
    "Impact",
    "Incident",
    "InvalidInput",
    "Item",
    "JournalMissing",
    "Kind",
    "Learned",
    "LimitExceeded",
    "Memory",
    "MissingExtra",
    "ModelUnavailable",
    "Move",
    "NotFound",
    "Note",
    "Observation",
    "OnnxEmbedder",
    "OnnxReranker",
    "Origin",
    "Outcome",
    "Permit",
    "Question",
    "QuotaExceeded",
    "RateLimited",
    "Recall",
    "Release",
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
    "join",
    "llm_reader",
    "move",
    "open",
]
