"""What taking a memory back reaches: reports of revocations, incidents, rechecks and erasures."""

from datetime import datetime
from typing import Any

from msgspec import Struct

from memvouch.model.evaluation import RegressionCase
from memvouch.model.memory import Evidence, Memory
from memvouch.model.policy import Probe
from memvouch.model.review import Override
from memvouch.model.run import Trace
from memvouch.model.vocabulary import Risk, State, Verdict


class Effect(Struct, frozen=True, kw_only=True):
    """A guarded action that a run took after it was given a memory: a follow-up for someone to close."""

    id: str
    run_id: str
    action: str
    parameters: dict[str, Any] = {}
    at: datetime
    effect: Any = None
    recorded: bool = False
    """False when the action was permitted and its outcome never reported: it may have happened."""
    cause: str
    """The revoked memory or evidence that led to this follow-up."""
    closed_by: str | None = None
    resolution: str | None = None


class Impact(Struct, frozen=True, kw_only=True):
    memories: list[str]
    """The memory itself and all that derives from it."""
    evidence: list[str]
    possibly_derived: list[str]
    """What else the exposed runs wrote afterwards."""
    suspended: list[str]
    """Those of the possibly derived that steer. They are withheld under `incident`."""
    runs: list[str]
    """Every exposed run, the open ones first."""
    open_runs: list[str]
    effects: list[Effect]
    """The guarded actions that those runs took afterwards. Each stays in `store.follow_ups.list()` until it is
    closed."""
    datasets: list[str]
    models: list[str]
    notice: str = ""
    """That those datasets still hold it, and that those models have not unlearned it."""
    incident: str | None = None
    dry_run: bool = False


class Suspect(Struct, frozen=True, kw_only=True):
    id: str
    risk: Risk
    runs: int
    """How many of the incident's runs were given it."""
    state: State
    revisions: tuple[int, ...] = ()
    """Those that the runs were given."""
    text: str = ""
    """Of the last of those, whatever the memory says today."""
    rendered: tuple[str, ...] = ()
    """Each of those as a model gets it."""
    revised: bool = False
    """Another revision has taken their place since."""
    withheld: bool = False
    """By this incident or by anything else that can be lifted."""
    withheld_by: tuple[str, ...] = ()
    """The ids of incidents, holds and forgettings. It is empty when only a source of it is withheld."""


class Incident(Struct, frozen=True, kw_only=True):
    id: str
    reason: str
    runs: list[str]
    suspects: list[Suspect]
    """Every memory that the runs were given, by risk and then by overlap."""
    opened_by: str
    opened_at: datetime
    open: bool = True
    caution: str = (
        "Exposure is not cause: these memories were supplied, which does not show that they did harm."
    )

    @property
    def memories(self) -> list[str]:
        return [suspect.id for suspect in self.suspects]


class Recheck(Struct, frozen=True, kw_only=True):
    """What one recheck found, and what became of the memory."""

    id: str
    probe: str | None
    verdict: Verdict
    state: State
    review_at: datetime | None
    sent_to_review: bool
    reason: str


class DueForRecheck(Struct, frozen=True, kw_only=True):
    memories: list[Memory]
    tokens: dict[str, str]
    """For each memory, what to send back with its verdict."""
    commands: dict[str, Probe]
    """The probes that the policy declares."""


class Erasure(Struct, frozen=True, kw_only=True):
    memories: list[str]
    evidence: list[str]
    runs: list[str]
    """Runs whose queries, parameters and feedback were erased."""
    kept_memories: list[str]
    """Memories that were kept although some evidence of theirs was erased. They may repeat it."""
    datasets: list[str]
    models: list[str]
    notice: str = ""
    not_reached: list[str]
    dry_run: bool = False


class Dossier(Struct, frozen=True, kw_only=True):
    """All that is held about one person or in one scope."""

    memories: list[Memory]
    """Every revision."""
    evidence: list[Evidence]
    traces: list[Trace]
    incidents: list[Incident] = []
    follow_ups: list[Effect] = []
    cases: list[RegressionCase] = []
    overrides: list[Override] = []


class Sweep(Struct, frozen=True, kw_only=True):
    """What one pass of housekeeping did."""

    lapsed: int
    archived: int
    erased: int
    traces: int
