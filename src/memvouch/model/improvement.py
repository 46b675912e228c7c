"""What `improve` proposes from recorded feedback and traces."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct

from memvouch.model.fields import Reason


class ImprovementKind(StrEnum):
    LESSON = "lesson"
    """Runs kept meeting one error, and then something else worked. It ends a lesson that taught the failing
    command."""
    MERGE = "merge"
    """Lessons with one scope and audience say much the same. The fullest stays."""
    NARROW = "narrow"
    """Runs misapplied a lesson, and their scope or words set them apart. It gets a narrower scope or a
    `never_when`."""
    RETIRE = "retire"
    """A lesson keeps failing, is misapplied or ignored, or failed an evaluation. Rejecting retires it;
    approving keeps it."""


class Improvement(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A proposal and its evidence. The store keeps it without its words, which are in the memory."""

    id: str
    move: ImprovementKind
    reason: str
    runs: tuple[str, ...] = ()
    """The runs that show the problem."""
    good_runs: tuple[str, ...] = ()
    """The runs that show what works."""
    memory: str = ""
    """The memory that it writes or changes. A new lesson has none until it is proposed."""
    supersedes: tuple[str, ...] = ()
    digest: str = ""
    """Of the revision that it put in the queue."""
    at: datetime | None = None
    waiting: bool = False
    scope: dict[str, str] = {}
    text: str = ""
    conditions: dict[str, str] = {}
    examples: tuple[str, ...] = ()
    """Some requests of `runs`, until it is proposed."""
    good_examples: tuple[str, ...] = ()


class Wording(Struct, frozen=True, kw_only=True):
    """A language model's words for a proposal, in the place of the built-in ones."""

    text: Reason | None = None
    applies_when: Reason | None = None
    never_when: Reason | None = None


class Attempt(Struct, frozen=True, gc=False, kw_only=True):
    """One thing that a run tried, and how that ended."""

    run_id: str
    at: datetime
    request: str
    action: str
    """A command in backticks, or else the run's response."""
    worked: bool
    error: str = ""
    evidence: str | None = None
