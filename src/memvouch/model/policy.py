"""A team's policy, as typed values. The defaults here are the `default` profile."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from memvouch.model.attributes import Attribute
from memvouch.model.fields import Count, Name
from memvouch.model.vocabulary import Kind

Days = Annotated[float, Meta(gt=0, le=36_500)]
Seconds = Annotated[float, Meta(gt=0, le=31_536_000)]
Profile = Literal["default", "strict", "solo"]


class _Section(Struct, frozen=True, forbid_unknown_fields=True):
    """A misspelt setting must not pass for an absent one."""


class Life(_Section, frozen=True):
    """Days until a memory is due. A harmless one that states an attribute follows that attribute's `days`."""

    waiver: Annotated[float, Meta(gt=0, le=3)] = 3
    steering: Days = 90
    verified_lesson: Days = 30
    inference: Days = 30
    agent_note: Days = 30
    fact: Days = 90
    preference: Days = 365
    history: Days = 365
    document: Days = 365


class Write(_Section, frozen=True):
    review_everything: bool = False
    release_verified_lessons: bool = False
    protected_controls: tuple[Name, ...] = ()
    """The team's own controls, beside identity, approval, access and payment."""


class Review(_Section, frozen=True):
    lapse_days: Days = 30
    approve_own_revision: bool = True
    separate_releaser: bool = False
    waiver_renewals: Annotated[int, Meta(ge=0, le=2)] = 2
    roles: dict[Kind, Name] = {}
    """A role that the reviewer of each kind must also hold."""


class Releasing(_Section, frozen=True):
    require_evaluation: tuple[Kind, ...] = ()
    suite_budget: Count = 20
    """How many recorded evaluations a held-out case may take part in."""
    repeated_failures: Annotated[int, Meta(ge=2, le=1000)] = 3
    """How many runs of one scope must end in the same error before it becomes a candidate."""


class Retrieval(_Section, frozen=True):
    floor: Annotated[float, Meta(ge=-1, le=1)] | None = None
    """The least similarity that makes a memory relevant by meaning alone."""
    rerank_depth: Annotated[int, Meta(ge=1, le=1000)] = 30


class Runs(_Section, frozen=True):
    attestation_seconds: Seconds = 15 * 60
    abandoned_seconds: Seconds = 24 * 60 * 60


class Action(_Section, frozen=True):
    requires: tuple[Name, ...] = ()
    max_age: Seconds | None = None
    """Seconds. It can ask for fresher attestations than usual, never older ones."""
    approval: Name | None = None
    """The role of the person who must approve each use."""
    approval_seconds: Seconds = 15 * 60


class Probe(_Section, frozen=True):
    command: Annotated[tuple[str, ...], Meta(min_length=1)]
    """The program and its arguments. No shell reads them, and no memory text is among them."""
    holds: tuple[int, ...]
    refuted: tuple[int, ...]
    timeout: Seconds = 300
    cwd: str | None = None

    def __post_init__(self) -> None:
        if both := set(self.holds) & set(self.refuted):
            raise ValueError(f"exit code {min(both)} cannot mean both `holds` and `refuted`")


class Quotas(_Section, frozen=True):
    writes_per_hour: Count | None = None
    pending_per_writer: Count = 10_000
    pending: Count = 100_000


class Retention(_Section, frozen=True):
    """Days to keep things; None keeps them until they are erased."""

    trace_days: Days | None = None
    archive_days: Days | None = None
    erase_days: Days | None = None
    routine_trace_days: Days | None = None
    """For runs that no person labelled. A new tenant starts with 90, and a policy without it changes nothing."""


class Privacy(_Section, frozen=True):
    person_keys: tuple[Name, ...] = ("user", "user_id", "person", "customer")
    """The names, in a scope or in `about`, whose value is a person."""
    models_erase: bool = False
    """A model's `forget` tool erases for good, where it would only withhold."""


class Policy(_Section, frozen=True):
    schema_version: Literal[1] = 1
    profile: Profile = "default"
    life: Life = Life()
    write: Write = Write()
    review: Review = Review()
    release: Releasing = Releasing()
    retrieval: Retrieval = Retrieval()
    runs: Runs = Runs()
    quotas: Quotas = Quotas()
    retention: Retention = Retention()
    privacy: Privacy = Privacy()
    actions: dict[Name, Action] = {}
    probes: dict[Name, Probe] = {}
    attributes: dict[Name, Attribute] = {}
    """Attributes beside those of the catalogue, or in their place."""


class PolicyVersion(Struct, frozen=True):
    version: int
    policy: Policy
    applied_by: str
