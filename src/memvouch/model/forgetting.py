"""What is to be forgotten, and what was."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct


class Extent(StrEnum):
    """How a request points at what it means."""

    LAST = "last"
    """What the speaker said just before."""
    OWN_TURN = "own_turn"
    """What the turn that asks says itself, as in "I'm pregnant. Don't remember that." """
    NAMED = "named"
    CONVERSATION = "conversation"
    YESTERDAY = "yesterday"
    EVERYTHING = "everything"


class Wanted(Struct, frozen=True, gc=False, kw_only=True):
    """A request to forget, in search terms."""

    extent: Extent
    topic: frozenset[int] = frozenset()
    """What it names, besides an attribute."""
    attributes: frozenset[str] = frozenset()
    attribute_terms: frozenset[int] = frozenset()
    """The words by which it names them."""
    aside: frozenset[int] = frozenset()
    """What the rest of its turn speaks of."""
    doubtful: bool = False
    """It is a request only if it points at a fact about its speaker, as "Delete that" may not."""
    vague: bool = False
    """It points back, or is not in English, so words that match nothing still mean what was just said."""
    words: str = ""
    vector: bytes | None = None


class Watch(StrEnum):
    """Which of the assistant's coming turns may still repeat what was forgotten."""

    REPLY = "reply"
    LATER = "later"
    NONE = "none"


class Forgetting(Struct, frozen=True, kw_only=True):
    """A request that was honoured by withholding. It holds no text, and `unforget(id)` undoes it."""

    id: str
    at: datetime
    run_id: str = ""
    memories: tuple[str, ...] = ()
    evidence: tuple[str, ...] = ()
    watch: Watch = Watch.NONE
    by: str = ""
    reason: str = ""
    """With `by`, only on an operator's hold, which `memories.reinstate` undoes."""
    until_reviewed: bool = False
    """The hold comes of an approval that was undone, and ends with the next one."""


class Forgotten(Struct, frozen=True, kw_only=True):
    """What `run.forget` took, or in a dry run would take."""

    memories: list[str]
    evidence: list[str]
    erased: bool
    """False when they are only withheld."""
    undo: str | None = None
    """What to give `unforget`, if they were withheld."""
    texts: list[str] = []
    """Those of `memories`, in a dry run alone: the report of an erasure must not keep them."""
    kept: list[str] = []
    """Memories that rest on these, and that belong to a wider scope."""
    not_reached: list[str] = []
    dry_run: bool = False
