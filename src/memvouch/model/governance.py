"""How each field of a memory is governed. Every list of fields follows from this table.

All of these are under a revision's digest, and erasure destroys them all. What changes without a new revision
is in `Marks`.
"""

from enum import Enum, Flag, auto
from typing import NamedTuple


class Trait(Flag):
    NONE = 0
    GIVEN = auto()
    """The writer's note supplies it. The rest come from the run, the evidence and the gate."""
    WORDS = auto()
    """It holds users' words, so the archive hides it."""
    IDENTITY = auto()
    """A note repeats a memory only if they agree on it."""
    REVISABLE = auto()
    ANSWERED = auto()
    """The answer to a question about the memory starts with the same value."""


class Merge(Enum):
    """How a note's own value meets those of other memories."""

    OWN = auto()
    OWN_FIRST = auto()
    """Its own if it has one, else the first of theirs."""
    THEIRS_FIRST = auto()
    UNION = auto()
    INTERSECTION = auto()
    ALL = auto()
    LEAST_CERTAIN = auto()


class Governed(NamedTuple):
    traits: Trait = Trait.NONE
    derived: Merge = Merge.OWN
    """With the memories that it derives from."""
    repeated: Merge = Merge.OWN
    """With the memory that it says again."""


_GIVEN, _WORDS, _IDENTITY, _REVISABLE, _ANSWERED = Trait
_BOUND = _GIVEN | _IDENTITY | _ANSWERED

FIELDS = {
    # What it says
    "text": Governed(_BOUND | _WORDS | _REVISABLE),
    "kind": Governed(_BOUND | _REVISABLE),
    "key": Governed(_BOUND | _WORDS),
    "value": Governed(_BOUND | _WORDS | _REVISABLE),
    "about": Governed(_BOUND | _WORDS | _REVISABLE),
    "conditions": Governed(_BOUND | _WORDS | _REVISABLE),
    "speaker": Governed(_BOUND | _WORDS),
    "causal_status": Governed(_BOUND | _REVISABLE, derived=Merge.LEAST_CERTAIN),
    "supersedes": Governed(_GIVEN | _IDENTITY),
    "standing": Governed(_GIVEN | _ANSWERED | _REVISABLE, repeated=Merge.OWN_FIRST),
    # Where, for whom and how long it applies
    "scope": Governed(_IDENTITY | _REVISABLE, derived=Merge.UNION),
    "audience": Governed(_BOUND | _REVISABLE, derived=Merge.UNION),
    "uses": Governed(_BOUND | _REVISABLE, derived=Merge.INTERSECTION),
    "depends_on": Governed(_BOUND | _WORDS),
    "probe": Governed(_BOUND | _REVISABLE),
    "expires_at": Governed(_GIVEN, repeated=Merge.OWN_FIRST),
    "required_role": Governed(_BOUND, derived=Merge.THEIRS_FIRST),
    "training_eligible": Governed(_GIVEN | _REVISABLE, derived=Merge.ALL),
    # The writer's own account of it
    "incident": Governed(_GIVEN | _WORDS, derived=Merge.OWN_FIRST, repeated=Merge.OWN_FIRST),
    "provenance": Governed(_GIVEN | _WORDS, repeated=Merge.UNION),
    "untraceable": Governed(_GIVEN),
    # How the gate read it
    "risk": Governed(_IDENTITY),
    "risk_words": Governed(_WORDS),
    **dict.fromkeys(("least_risk", "unread", "dated_event"), Governed()),
    # What its evidence says of it: see `rules.lineage`
    **dict.fromkeys(("origin", "other_origins", "observed_at", "since", "quoted", "span"), Governed()),
    **dict.fromkeys(("evidence", "derived_from", "roots", "depth"), Governed()),
    # Stamped by the store and the run
    **dict.fromkeys(
        ("id", "revision", "salt", "written_at", "writer", "host", "run_id", "editor"), Governed()
    ),
}


def fields_with(trait: Trait) -> tuple[str, ...]:
    return tuple(name for name, governed in FIELDS.items() if trait in governed.traits)
