"""What passes between the store and its search index. Times are microseconds since 1970."""

from collections.abc import Callable, Mapping
from typing import Any

from msgspec import Struct

from memvouch.model.assertions import Readings, Sense
from memvouch.model.attributes import Catalogue
from memvouch.model.vocabulary import Check

FOREVER = 2**62


class Entry(Struct, frozen=True, gc=False):
    """One memory as the index sees it."""

    id: str
    position: int
    """The order of writing. It breaks ties, and orders the turns of a thread."""
    facet: Any
    """Hashable and opaque. Memories with equal facets pass or fail the first two checks together."""
    offered_until: int
    since: int
    """When it was first known; a recall `as_of` an earlier time does not see it."""
    observed_at: int
    terms: bytes
    vector: bytes | None
    """Unit length, little-endian float32; then those of its later passages or its words. None until embedded."""
    about: tuple[tuple[str, str], ...] = ()
    standing: bool | None = False
    """It applies to every request in its scope, whatever the words. None leaves that to its readings."""
    speaker: str | None = None
    thread: str | None = None
    """The conversation or document that it is a part of. Stand-alone notes have none."""
    steers: bool = False
    """It stops at `offered_until`, even for a recall `as_of` an earlier time. Any other is then asked about."""
    held_until: int = FOREVER
    """When another value took its key."""
    readings: Readings | None = None
    borrows_date: bool = False
    """It has the date of what it derives from, as a stock phrase has that of its first use."""


class Query(Struct, frozen=True):
    text: str
    vector: bytes | None
    judge: Callable[[Any], Check | None]
    """The check that stops every memory with this facet, if one does."""
    now: int
    about: Mapping[str, str] = {}
    as_of: int = FOREVER
    depth: int = 10
    """How many of the relevant memories to name."""
    floor: float | None = None
    """The least similarity that makes a memory relevant by meaning alone; None for the default."""
    embedder: str = ""
    """The name of what made the vectors, which says whether the question's vector can be classified."""
    vector_of_name: Callable[[str], bytes | None] | None = None
    """Embeds one word, where that is cheap."""
    sense: Sense = Sense()
    """What it asks about."""
    catalogue: Catalogue = {}
    runners_up: int = 0
    """How many more to name, which are only looked at."""
    due_depth: int = FOREVER
    """A memory that is past its date is named only if it is among this many of the best."""
    nearest: bool = False
    """Every memory counts as relevant, as it does in a vector store."""


class Shortlist(Struct, frozen=True):
    """Every count is of the scopes searched; `candidates` less `stopped` is the number of relevant ones."""

    candidates: int
    stopped: dict[Check, int]
    stopped_ids: dict[Check, list[str]]
    """At most `limits.TRACED_IDS` for each check."""
    ranked: list[tuple[str, float]]
    """Relevant ids with their scores, best first."""
    standing: list[str]
    """The profile, most relevant first. They count as relevant, and may be in `ranked` too."""
    more: bool
    """A greater depth would name more."""
    yielding: frozenset[str] = frozenset()
    """Those of the profile that take only the places that matches leave."""
    runners_up: list[str] = []
    elsewhere: frozenset[str] = frozenset()
    """The memories that belong to another order, or other thing, than the one that the request names."""
    more_due: bool = False
    """Some that are relevant were passed over for `due_depth`."""
    passages: Mapping[str, tuple[int, int]] = {}
    """For a long text that is most like the query in a later passage, where that starts and ends."""
