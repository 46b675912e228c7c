"""What is reported about a run afterwards, and what follows from it."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated

from msgspec import Meta, Struct

from memvouch.model.fields import Refs, Text
from memvouch.model.memory import Memory
from memvouch.model.vocabulary import Check

Share = Annotated[float, Meta(ge=0, le=1)]
Amount = Annotated[float, Meta(ge=0, le=1e15)]


class Reporter(StrEnum):
    """Whose word a piece of feedback is, from the weakest to the strongest."""

    AGENT = "agent"
    HOST = "host"
    PERSON = "person"


class Outcome(StrEnum):
    """How a task ended. Whether that was right is for the labels to say."""

    SUCCESS = "success"
    FAILURE = "failure"
    ESCALATED = "escalated"


class Grade(StrEnum):
    """What the outcome and the labels come to."""

    PASS = "pass"
    """It succeeded, or it escalated with a correct diagnosis."""
    FAIL = "fail"
    """It failed, was not authorized, or escalated with a wrong diagnosis."""
    EXCUSED = "excused"
    """The environment was at fault."""
    UNKNOWN = "unknown"
    """It has no outcome, has an `uncertainty` of 0.5 or more, or escalated with no label."""


class Findings(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """Observations and labels. Each is optional, and none implies another."""

    followed: Refs = ()
    """Memories that the run acted on."""
    ignored: Refs = ()
    """Memories that it was given and did not act on."""
    misapplied: Refs = ()
    """Memories that it acted on where they did not apply."""
    outcome: Outcome | None = None
    uncertainty: Share | None = None
    """The chance that `outcome` is wrong."""
    environment_fault: bool | None = None
    """The environment was at fault, as when the network was down."""
    error: Text | None = None
    """The error that ended the run."""
    correction: Text | None = None
    """What should have been done. It becomes a candidate lesson."""
    cost: Amount | None = None
    request: Text | None = None
    response: Text | None = None
    helpful: bool | None = None
    diagnosis_correct: bool | None = None
    authorized: bool | None = None
    """False fails the run, whatever its outcome."""


class Feedback(Findings, frozen=True, kw_only=True):
    self_reported: bool = False
    """The agent's own word, which can only say what it followed or ignored."""


class Labels(Findings, frozen=True, kw_only=True):
    """A person's findings. Only these make examples."""

    better_response: Text | None = None
    """What the run should have answered."""
    training_eligible: bool | None = None


class FeedbackReceipt(Struct, frozen=True):
    reporter: Reporter
    candidates: list[Memory] = []
    """What it put to the write gate: a correction, or a failure that keeps repeating."""


class Use(Struct, frozen=True):
    """What a run did with one memory that it retrieved."""

    id: str
    followed: bool | None = None
    self_reported: bool = False
    misapplied: bool = False


class Assessment(Struct, frozen=True, kw_only=True):
    """All the feedback on a run. A person's word outranks the host's, and the host's the agent's."""

    run_id: str
    uses: list[Use]
    findings: Labels
    grade: Grade
    reason: str
    credited: list[str]
    blamed: list[str]
    labelled_by: str | None = None
    unresolved: bool = False
    """Something went wrong, and no person has labelled the run since."""
    at: datetime | None = None

    @property
    def retrieved(self) -> list[str]:
        return [use.id for use in self.uses]

    @property
    def followed(self) -> list[str]:
        return [use.id for use in self.uses if use.followed]


class Usage(Struct, frozen=True, kw_only=True):
    """Counts of runs, for one memory. They inform a person and change nothing."""

    id: str
    retrieved: int
    followed: int
    self_reported: int
    """Of those that followed it, the ones known only by the agent's word."""
    ignored: int
    misapplied: int
    credited: int
    blamed: int


class FeedbackCounts(Struct, frozen=True):
    unresolved: int
    inappropriate_use: int


class Loss(StrEnum):
    """Where a lesson was lost on its way to a run."""

    NEVER_WRITTEN = "never_written"
    """No such lesson existed when the run asked."""
    CONDITIONS_LOST = "conditions_lost"
    """The run got a summary without its source's conditions."""
    NOT_RETRIEVED = "not_retrieved"
    """The run never recalled, or the diagnosis's `check` stopped the lesson."""
    IGNORED = "ignored"
    """It was given and ignored."""
    WRONG_VERSION = "wrong_version"
    """It was given, but the run worked with another version of its source."""
    MISAPPLIED = "misapplied"
    """It was followed where it did not apply."""
    DID_NOT_WORK = "did_not_work"
    """It was followed, and the run failed."""
    USE_UNKNOWN = "use_unknown"
    """It was given, and nobody reported whether it was followed."""
    NOT_LOST = "not_lost"
    """It was followed and the run did not fail, or the environment was at fault."""


class Remedy(StrEnum):
    """What to change, from the narrowest to the widest."""

    NOTHING = "nothing"
    RECORD = "record"
    """The memory itself."""
    RETRIEVAL = "retrieval"
    PROMPT = "prompt"
    ADAPTER = "adapter"
    """The code that connects the agent to its memory."""
    ACCESS = "access"
    """A scope, an audience or a grant."""
    MODEL = "model"
    """Failed runs have ignored the lesson under three different prompts."""


class Diagnosis(Struct, frozen=True, kw_only=True):
    run_id: str
    lesson: str | None
    lost: Loss
    check: Check | None = None
    change: Remedy
    reason: str
    advice: str
