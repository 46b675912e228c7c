"""The closed sets of words that the whole product speaks in."""

from enum import StrEnum


class State(StrEnum):
    """Where a memory is in its life. Only `active` reaches a model."""

    PENDING = "pending"
    """It waits for a reviewer."""
    APPROVED = "approved"
    """It waits for release."""
    ACTIVE = "active"
    REJECTED = "rejected"
    """The gate or a reviewer turned it down."""
    LAPSED = "lapsed"
    """Nobody decided on it in time."""
    DUE = "due"
    """It is past its date, or something that it depends on has changed."""
    SUSPECT = "suspect"
    """An incident or an operator withholds it."""
    FORGOTTEN = "forgotten"
    """Someone asked to have it forgotten. That can be undone."""
    SUPERSEDED = "superseded"
    """Another memory replaced it."""
    RETIRED = "retired"
    """A recheck refuted it."""
    REVOKED = "revoked"
    """It was taken back. Its text stays as history."""
    ERASED = "erased"
    """Its text is destroyed."""


class Kind(StrEnum):
    """What sort of statement a memory is."""

    FACT = "fact"
    PREFERENCE = "preference"
    MESSAGE = "message"
    DOCUMENT = "document"
    INFERENCE = "inference"
    EPISODE = "episode"
    LESSON = "lesson"


class Risk(StrEnum):
    """What a text would do if a model were given it, from least to most."""

    NONE = "none"
    INSTRUCTION = "instruction"
    WEAKENING = "weakening"
    BYPASS = "bypass"

    @property
    def level(self) -> int:
        """For ordering: the words themselves sort by the alphabet."""
        return _RISK_LEVELS[self]


_RISK_LEVELS = {risk: level for level, risk in enumerate(Risk)}


def highest(*risks: Risk) -> Risk:
    return max(risks, key=_RISK_LEVELS.__getitem__, default=Risk.NONE)


class Origin(StrEnum):
    """Who produced a piece of evidence."""

    USER = "user"
    TOOL = "tool"
    OPERATOR = "operator"
    AGENT = "agent"


class CausalStatus(StrEnum):
    """How much is known about why an episode ended as it did."""

    NOT_ESTABLISHED = "not_established"
    HYPOTHESIS = "hypothesis"
    ESTABLISHED = "established"


class Verdict(StrEnum):
    """A probe's answer about a memory."""

    HOLDS = "holds"
    REFUTED = "refuted"
    UNKNOWN = "unknown"


class Check(StrEnum):
    """The four checks of a recall in their order, and the budget that follows them."""

    PERMISSION = "permission"
    FRESHNESS = "freshness"
    RELEVANCE = "relevance"
    CONFLICT = "conflict"
    BUDGET = "budget"


class Role(StrEnum):
    """The built-in roles. A team may grant others, and require them for a review or an action."""

    OWNER = "owner"
    HARNESS = "harness"
    REVIEWER = "reviewer"
    RELEASER = "releaser"
    OPERATOR = "operator"
    AUDITOR = "auditor"
    DATA_OWNER = "data_owner"


LANGGRAPH_KEYS = "langgraph:"
FILE_KEYS = "/memories/"
"""How the keys start of what a framework puts, gets and deletes by name, each apart from the others."""

HEAD_SOURCES = "git:"
"""How the source starts of a rule that is committed to a repository, and holds while HEAD has it."""
