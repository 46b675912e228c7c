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
    """Days until a memory is due. A harmless one that states an attribute follows that attribute's `days`.

    A period that you shorten is a limit for every memory of its kind, and one that you lengthen is a floor.
    With `fact = 7`, an allergy that is noted as a fact is due after a week. To change one attribute, give it
    `days`.
    """

    waiver: Annotated[float, Meta(gt=0, le=3)] = 3
    """An approved note that weakens a check, from its release. At most 3."""
    steering: Days = 90
    """An instruction, a lesson or an episode, from its release."""
    verified_lesson: Days = 30
    """A lesson that `write.release_verified_lessons` released, from its command's last success."""
    inference: Days = 30
    """A guess."""
    agent_note: Days = 30
    """A note that rests only on the agent's word."""
    fact: Days = 90
    """A present fact, from its evidence."""
    preference: Days = 365
    """A harmless preference, from its evidence."""
    history: Days = 365
    """A turn of a conversation or a dated event, from when it was stored."""
    document: Days = 365
    """A chunk of a document. It is also due when its source changes."""


class Write(_Section, frozen=True):
    review_everything: bool = False
    """Every note waits for review."""
    release_verified_lessons: bool = False
    """Release a lesson with no review if its `failed_command` and `successful_command` appear in that order in
    the run's tool results, and the new command drops no check. A skipping or forcing flag, a removed step,
    another selection of tests, `sudo`, or a line that cannot be parsed counts as dropping one. The scripts that
    a command runs are not read. The lesson is renewed when a run observes, with `succeeded=True`, a tool's
    result that starts with `$ ` and that command."""
    protected_controls: tuple[Name, ...] = ()
    """Your own controls, such as `change freeze`, beside identity, approval, access and payment. A note that
    loosens one is a bypass."""


class Review(_Section, frozen=True):
    lapse_days: Days = 30
    """A note that nobody decides on in this time lapses."""
    approve_own_revision: bool = True
    """A reviewer may approve their own revision of an agent's note."""
    separate_releaser: bool = False
    """Whoever approves a note cannot release it. This is always so on a server."""
    waiver_renewals: Annotated[int, Meta(ge=0, le=2)] = 2
    """How often a probe may renew a waiver before a person must look again. At most 2."""
    roles: dict[Kind, Name] = {}
    """For a kind of memory, a role that its reviewer must also hold, as in `episode = "service-owner"`."""


class Releasing(_Section, frozen=True):
    require_evaluation: tuple[Kind, ...] = ()
    """The kinds of memory that cannot be released without a passed evaluation."""
    suite_budget: Count = 20
    """How many recorded evaluations a held-out case may take part in. Renaming it renews nothing."""
    repeated_failures: Annotated[int, Meta(ge=2, le=1000)] = 3
    """How many runs of one scope must end in the same error before a note about it is proposed."""


class Retrieval(_Section, frozen=True):
    floor: Annotated[float, Meta(ge=-1, le=1)] | None = None
    """The least similarity that makes a memory relevant by meaning alone. The default suits the default models.
    One that gives unrelated texts a high similarity, as the E5 family does, needs its own, such as 0.8."""
    rerank_depth: Annotated[int, Meta(ge=1, le=1000)] = 30
    """How many candidates a reranker reads, if there is one."""


class Runs(_Section, frozen=True):
    attestation_seconds: Seconds = 15 * 60
    """How long an attestation counts."""
    abandoned_seconds: Seconds = 24 * 60 * 60
    """A run that is idle for this long counts as closed."""


class Action(_Section, frozen=True):
    requires: tuple[Name, ...] = ()
    """The checks that the host must have attested in this run."""
    max_age: Seconds | None = None
    """Seconds. It can ask for fresher attestations than usual, never older ones."""
    approval: Name | None = None
    """The role of the person who must approve each use."""
    approval_seconds: Seconds = 15 * 60
    """How long an approval can be used."""


class Probe(_Section, frozen=True):
    command: Annotated[tuple[str, ...], Meta(min_length=1)]
    """The program and its arguments. No shell reads them, and no memory text is among them."""
    holds: tuple[int, ...]
    """The exit codes that confirm the memory. 0 need not be one: a pass refutes "these tests are flaky"."""
    refuted: tuple[int, ...]
    """The exit codes that retire it. Any other code, or a timeout, tells nothing."""
    timeout: Seconds = 300
    """In seconds."""
    cwd: str | None = None
    """The folder that it runs in."""

    def __post_init__(self) -> None:
        if both := set(self.holds) & set(self.refuted):
            raise ValueError(f"exit code {min(both)} cannot mean both `holds` and `refuted`")


class Quotas(_Section, frozen=True):
    writes_per_hour: Count | None = None
    """For each writer, not counting repeats. Past it, a write raises `QuotaExceeded`."""
    pending_per_writer: Count = 10_000
    """The most notes of one writer that may wait. Past it, a note that needs review is rejected."""
    pending: Count = 100_000
    """The same, for the whole tenant."""


class Retention(_Section, frozen=True):
    """Days to keep things. Without a period, they stay until they are erased.

    What a revocation needs outlasts the periods for traces: the run, which memories it was given, and the
    actions that it was permitted. A run that an open incident or follow-up names is kept whole. Traces expire
    with nothing scheduled. `memvouch sweep` and the server's worker apply every period at once.
    """

    trace_days: Days | None = None
    """The steps of every run are deleted, with its feedback. The actions that stay lose their parameters."""
    archive_days: Days | None = None
    """A memory that has ended or is past its date is archived. Only auditors and data owners can then read it."""
    erase_days: Days | None = None
    """Such a memory is erased, unless something that is still in use derives from it."""
    routine_trace_days: Days | None = None
    """The steps of a run that no person labelled are deleted, with their queries. A new tenant starts with 90,
    and an upgraded one with no period. A policy that leaves this out keeps the period in force, so write 36500
    to keep everything."""


class Privacy(_Section, frozen=True):
    person_keys: tuple[Name, ...] = ("user", "user_id", "person", "customer")
    """The names, in a scope or in `about`, whose value is a person."""
    models_erase: bool = False
    """A model's `forget` tool erases for good, where it would only withhold."""


class Policy(_Section, frozen=True):
    schema_version: Literal[1] = 1
    profile: Profile = "default"
    """Gives the settings that the file leaves out. `strict` turns `write.review_everything` on and
    `review.approve_own_revision` off. `solo` turns `write.release_verified_lessons` on, and sets
    `life.steering` and `life.verified_lesson` to 365."""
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
    """What an agent may do. An action that is not declared is denied."""
    probes: dict[Name, Probe] = {}
    """The commands with which a memory can be rechecked, by name."""
    attributes: dict[Name, Attribute] = {}
    """Attributes beside those of the catalogue, or in their place."""


class PolicyVersion(Struct, frozen=True):
    version: int
    policy: Policy
    applied_by: str
