"""Versioned releases: prompts, runbooks, example batches, memory policy and models."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any

from msgspec import Meta, Struct

from memvouch.model.feedback import Share
from memvouch.model.fields import Count

Slug = Annotated[str, Meta(max_length=100, pattern=r"^\w[\w.-]*$(?!\n)")]
Settings = dict[str, dict[str, Any]]

POLICY = "policy"
"""The one name that releases of memory policy have."""


class ReleaseKind(StrEnum):
    PROMPT = "prompt"
    RUNBOOK = "runbook"
    EXAMPLES = "examples"
    POLICY = "policy"
    MODEL = "model"


class Stage(StrEnum):
    PENDING = "pending"
    APPROVED = "approved"
    SHADOW = "shadow"
    CANARY = "canary"
    FULL = "full"
    SUPERSEDED = "superseded"
    """A later version is live. This one returns if that is rolled back."""
    REJECTED = "rejected"
    ROLLED_BACK = "rolled_back"


class Canary(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """How a canary runs, and what stops it. One unauthorised run always does."""

    share: Annotated[float, Meta(gt=0, lt=1)] = 0.1
    """Of the runs, chosen by run id."""
    min_runs: Count = 20
    """Graded runs that it needs before it can go to every run."""
    max_failure_increase: Share = 0.1
    """It stops when its failure rate exceeds the other runs' by this much. Before `min_runs`, that must also be
    beyond chance (p < 0.001)."""


USUAL_CANARY = Canary()


class CanaryRuns(Struct, frozen=True, kw_only=True):
    runs: int = 0
    failed: int = 0
    unauthorized: int = 0
    other_runs: int = 0
    other_failed: int = 0


class Example(Struct, frozen=True, kw_only=True):
    id: str
    request: str
    response: str
    corrected: bool = False
    """A person wrote the response, in the place of the run's own."""


class Payload(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What a release holds."""

    text: str = ""
    """A prompt, a runbook, or the name of a model."""
    examples: list[Example] = []
    settings: Settings = {}
    fallback: str | None = None
    dataset: str | None = None


class Served(Payload, frozen=True, kw_only=True):
    """A version of a release, as a run gets it."""

    id: str
    name: str
    kind: ReleaseKind
    version: int
    shadow: "Served | None" = None
    """The version in shadow, to try beside this one. Nothing that it produces may be used."""


class Release(Payload, frozen=True, kw_only=True):
    id: str
    name: str
    kind: ReleaseKind
    version: int
    digest: str
    stage: Stage
    reason: str
    """Why it is at this stage, and the next step if there is one."""
    evidence: str
    """The record that holds its text, by which it can be revoked or erased."""
    agents: tuple[str, ...] = ()
    """The agents whose runs get it; none means all."""
    derived_from: tuple[str, ...] = ()
    canary: Canary = Canary()
    canary_runs: CanaryRuns = CanaryRuns()
    author: str
    proposed_at: datetime
    staged_at: datetime
    staged_by: str | None = None
    """Who took it to this stage, or `system` if its canary stopped it."""
    approver: str | None = None
    warnings: list[str] = []


class Rollback(Struct, frozen=True):
    withdrawn: Release
    live: Release | None


class Difference(Struct, frozen=True):
    what: str
    first: str | None
    second: str | None


class RunComparison(Struct, frozen=True, kw_only=True):
    first: str
    second: str
    differences: list[Difference]


class Manifest(Struct, frozen=True, kw_only=True):
    """All that a release's digest covers. Its texts are kept as evidence, where erasure reaches them.

    The digest is of this value encoded again, so a field added here or to `Canary` must default to `UNSET`.
    """

    id: str
    name: str
    kind: ReleaseKind
    version: int
    salt: str
    author: str
    proposed_at: datetime
    evidence: str
    texts: dict[str, str]
    """The salted digest of its own text and of each example, by the id of the evidence."""
    agents: tuple[str, ...] = ()
    canary: Canary = Canary()
    derived_from: tuple[str, ...] = ()
    settings: Settings = {}
    replaces: Settings = {}
    """What the policy said of those settings when the release was proposed."""
    fallback: str | None = None
    dataset: str | None = None


class Version(Struct, frozen=True, kw_only=True):
    """A release as it is stored."""

    manifest: Manifest
    digest: str
    stage: Stage
    staged_at: datetime
    staged_by: str | None = None
    approver: str | None = None
    reason: str = ""
    warnings: list[str] = []
