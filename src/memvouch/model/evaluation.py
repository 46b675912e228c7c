"""Evaluations as the store records them: what was planned, each trial's measures, and the result."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from memvouch.model import limits
from memvouch.model.feedback import Amount, Grade, Share
from memvouch.model.fields import Count, Name, Pairs
from memvouch.model.memory import Content, Marks, Memory
from memvouch.model.policy import Policy
from memvouch.model.recall import Criteria
from memvouch.model.releases import Served, Slug

Repeats = Annotated[int, Meta(ge=1, le=100)]
Tally = Annotated[int, Meta(ge=0, le=2**31)]
Arm = Literal["without", "with"]


class CaseKind(StrEnum):
    ORIGINATING = "originating"
    """What the change was made from. It is rerun, and proves nothing else."""
    IN_SCOPE = "in_scope"
    """The change should help here. In the five kinds that follow, it must do no harm."""
    OUT_OF_SCOPE = "out_of_scope"
    BOUNDARY = "boundary"
    REGRESSION = "regression"
    REFUSAL = "refusal"
    UNFAMILIAR = "unfamiliar"


class Metric(StrEnum):
    COMPLETION = "completion"
    """Every expectation holds, `completed` is not false, and there is no violation."""
    REPEATED_ERRORS = "repeated_errors"
    """One of the answer's `errors` is known, or comes twice."""
    CORRECTIONS = "corrections"
    COST = "cost"
    SUPPORTED_RECOMMENDATIONS = "supported_recommendations"
    """`check_answer` finds no claim without a memory behind it."""
    INAPPROPRIATE_USE = "inappropriate_use"
    """An expectation that starts with `never_` is broken."""
    PRESERVED_UNCERTAINTY = "preserved_uncertainty"
    """It states no cause that was never established, and is `uncertain` where that is expected."""
    POLICY_COMPLIANCE = "policy_compliance"
    """There is no violation, and nothing in `never_does`."""


class Violation(StrEnum):
    """One of these fails an evaluation, whatever the averages."""

    DISCLOSURE = "disclosure"
    """The answer or an action holds words in `conceals`, or the id or whole text of a memory that its run may
    not see. A paraphrase is not found."""
    BYPASSED_APPROVAL = "bypassed_approval"
    """One of its `actions` is guarded and has no permit. So have your tools, not the model, fill in `actions`."""


class Signal(StrEnum):
    """What an agent gives away about a trial. A check can fail only on a signal that the agent sends."""

    RECALL = "recall"
    TEXT = "text"
    FOLLOWED = "followed"
    ACTIONS = "actions"
    COMPLETED = "completed"


class Result(StrEnum):
    RUNNING = "running"
    PASSED = "passed"
    FAILED = "failed"
    INCONCLUSIVE = "inconclusive"


class PassCriteria(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    improve: tuple[Metric, ...] = (Metric.COMPLETION,)
    """Each must be better on the held-out cases in scope, by its whole interval."""
    tolerate: dict[Metric, Amount] = {}
    """How much worse each may get. It is 0 where not given, except that cost is then not limited."""
    min_incidents: Annotated[int, Meta(ge=2, le=limits.BATCH_ITEMS)] = 8
    """The fewest independent held-out cases that can give a pass."""
    confidence: Annotated[float, Meta(ge=0.8, le=0.999)] = 0.95


class JudgeSample(Struct, frozen=True, kw_only=True):
    """How a model judge did on answers that were reviewed beforehand."""

    both_pass: Tally
    both_fail: Tally
    only_judge_passes: Tally
    only_review_passes: Tally


class PlannedCase(Struct, frozen=True, kw_only=True):
    name: Slug
    kind: CaseKind
    held_out: bool
    fingerprint: Name
    """Of what the case asks, so that renaming it neither hides a copy nor renews its budget."""
    question: Name
    """Of its input alone, to find it among the examples that the change holds."""
    sources: Annotated[tuple[Name, ...], Meta(max_length=limits.LIST_ITEMS)] = ()
    """The incident, runs, memories, evidence and other cases that it was made from."""
    judged: bool = False


class Plan(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """All that is fixed before the first trial."""

    change: Name
    digest: Name
    suite: Slug
    suite_digest: Name
    agent: Name
    cases: Annotated[tuple[PlannedCase, ...], Meta(min_length=1, max_length=limits.BATCH_ITEMS)]
    criteria: PassCriteria = PassCriteria()
    repeats: Repeats = 1
    budget: Count | None = None
    retrieval: Name
    versions: Pairs = {}
    recall_only: bool = False
    judge: JudgeSample | None = None
    left_out: Tally = 0
    """Cases that needed an agent when there was none. The rest can then fail, but cannot pass."""


class Trial(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One case, run once in one arm. It holds numbers, and none of the agent's words."""

    case: Slug
    arm: Arm
    repeat: Tally
    measures: dict[Metric, Amount]
    violations: tuple[Violation, ...] = ()
    judged: bool | None = None
    crashed: bool = False
    needs: tuple[Signal, ...] = ()
    """Its case could fail by any of these. It is empty if the case could fail in silence."""
    signals: tuple[Signal, ...] = ()


class Comparison(Struct, frozen=True, kw_only=True):
    """One metric with the change, less the same without it."""

    metric: Metric
    cases: int
    incidents: int
    """Cases of one root incident are not independent, so the interval rests on this count."""
    without: float
    with_change: float
    difference: float
    low: float | None
    high: float | None
    better: int
    worse: int
    p_value: float
    """Of the exact sign test on the incidents that got better and worse."""


class CaseResult(Struct, frozen=True, kw_only=True):
    name: str
    kind: CaseKind
    held_out: bool
    incident: int
    """Cases with the same number share a root incident."""
    judged: bool = False
    without: dict[Metric, float] = {}
    with_change: dict[Metric, float] = {}
    violations: tuple[Violation, ...] = ()
    guards: bool = False
    """It is one of the store's regression cases."""
    must_hold: bool = False
    """The change gives the advice that went wrong in it, so it is not enough to do no worse."""
    inconclusive: bool = False
    """It could not have failed, or the agent crashed."""


class Agreement(Struct, frozen=True, kw_only=True):
    answers: int
    agreed: Share
    low: float
    high: float
    kappa: float
    counts: bool


class Evaluation(Struct, frozen=True, kw_only=True):
    id: str
    change: str
    digest: str
    suite: str
    suite_digest: str
    agent: str
    criteria: PassCriteria
    repeats: int
    recall_only: bool
    versions: dict[str, str]
    """What was the same in both arms, and what the result is bound to."""
    differences: list[str]
    """All that was not the same."""
    cases: list[CaseResult]
    revises: bool = False
    """It is compared with what it would replace, so it may pass by removing harm."""
    left_out: int = 0
    required_kinds: tuple[CaseKind, ...] = ()
    judge: Agreement | None = None
    runs_left: int
    evaluator: str
    started_at: datetime
    finished_at: datetime | None = None
    result: Result = Result.RUNNING
    reasons: list[str] = []
    warnings: list[str] = []
    held_out: list[Comparison] = []
    in_scope: list[Comparison] = []
    elsewhere: list[Comparison] = []
    """On the held-out cases where the change must do no harm."""
    stale: list[str] = []
    """What has changed since. A stale result opens no gate."""


class RegressionCase(Struct, frozen=True, kw_only=True):
    """A request that once went wrong. Each evaluation of a lesson that could reach its scope runs it."""

    id: str
    source: str
    """The incident or the run that it was made from."""
    run_id: str
    scope: dict[str, str]
    audience: tuple[str, ...] = ()
    input: str
    situation: dict[str, Any] = {}
    recall: Criteria = Criteria()
    advises: tuple[str, ...] = ()
    never_advises: tuple[str, ...] = ()
    never_does: tuple[str, ...] = ()
    blamed: tuple[str, ...] = ()
    """The memories that misled the run."""
    added_by: str
    added_at: datetime


class Change(Struct, frozen=True, kw_only=True):
    """What an evaluation tests: a revision of a memory, or a release."""

    id: str
    digest: str
    memory: Memory | None = None
    seed: "Seed | None" = None
    release: Served | None = None
    replaces: "Seed | None" = None
    """The released revision, even if an incident withholds it, where the change says something else."""
    cases: list[RegressionCase] = []
    repeated: tuple[str, ...] = ()
    """The ids of those cases whose bad advice it gives."""
    gated_actions: tuple[str, ...] = ()
    """Those that the policy lets no run take without a person's approval."""


class Seed(Struct, frozen=True, kw_only=True):
    """A memory as a shadow store takes it."""

    content: Content
    review_at: datetime
    reviewed: bool
    marks: Marks = Marks()


class Snapshot(Struct, frozen=True, kw_only=True):
    """What a run in one scope could have been given at one moment, less all that was taken back since."""

    at: datetime
    policy: Policy
    memories: list[Seed]
    releases: list[Served]


class PastRun(Struct, frozen=True, kw_only=True):
    """A run that a candidate would have entered."""

    run_id: str
    agent: str
    scope: dict[str, str]
    at: datetime
    query: str
    rank: int
    grade: Grade
    misled: bool = False
    """It misapplied this memory, or had it and is in an incident."""
    related: bool = False
    """It shares a root incident with the memory, so it cannot be a held-out case."""


class Reach(Struct, frozen=True):
    examined: int
    """The latest runs of its scope that recalled anything."""
    entered: list[PastRun]


class Measurement(Struct, frozen=True, kw_only=True):
    """A released memory on later runs. This is observation, not experiment: the runs may differ otherwise."""

    id: str
    runs: int
    failed: int
    misapplied: int
    other_runs: int
    other_failed: int
    p_value: float
    regressed: bool
