"""What one query may see of one scope: the rows that pass the permission and freshness checks.

Ranking reads rows only through a view, which is how a hidden memory changes nothing that a caller receives.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from memvouch.model.limits import TRACED_IDS
from memvouch.model.search import FOREVER, Query
from memvouch.model.vocabulary import Check
from memvouch.search.vectors import Floats, Mask, Rows

if TYPE_CHECKING:
    from memvouch.search.index import ScopeIndex

COLUMNS: dict[str, type[np.generic]] = {
    "live": np.bool_,
    "position": np.int64,
    "facet": np.intp,
    "offered_until": np.int64,
    "since": np.int64,
    "held_until": np.int64,
    "steers": np.bool_,
    "observed_at": np.int64,
    "borrows_date": np.bool_,
    "thread": np.int64,
    "length": np.float32,
    "distinct": np.int32,
    "sketch": np.uint64,
    "sketch_bits": np.uint8,
    "scale": np.float32,
    "flags": np.uint8,
    "standing": np.float32,
    "reader": np.uint32,
    "speaker": np.uint32,
}
HAS_SPEAKER, ASKS, TELLS_TIME, FIRST_PERSON, TURN, REPLY, SUBSTANTIAL = (1 << bit for bit in range(7))

_SESSION_GAP = 3 * 3600 * 1_000_000


class View:
    """The passing rows in the order of their threads. A row's place in that order is its slot."""

    ROW_BYTES = 48
    """The most that a view takes for a row, with what a corpus derives from it."""

    def __init__(self, index: "ScopeIndex", verdicts: list[Check | None], query: Query) -> None:
        self._verdicts, self._now, self._as_of = verdicts, query.now, query.as_of
        self.stopped: dict[Check, int] = {}
        self.stopped_ids: dict[Check, list[str]] = {}
        self._until = index.earliest_end
        self.rows: Rows = index.order
        if any(verdicts) or self._until <= query.now or query.as_of < FOREVER:
            self.rows = self.rows[self._passing(index, query).take(self.rows)]
        self.slots: Rows = np.full(len(index.ids), -1)
        """The slot of each row, or -1."""
        self.slots[self.rows] = np.arange(len(self.rows))
        self.flags: NDArray[np.uint8] = index.table["flags"].take(self.rows)
        self.length: Floats = index.table["length"].take(self.rows)
        self.scale: Floats = index.table["scale"].take(self.rows)
        self.follows: Mask = np.zeros(len(self.rows), np.bool_)
        """It comes next after the slot before it, in one session of one thread."""
        if index.has_threads:
            thread, at = index.table["thread"].take(self.rows), index.table["observed_at"].take(self.rows)
            self.follows[1:] = thread[1:] == thread[:-1]
            dated = (~index.table["borrows_date"].take(self.rows)).nonzero()[0]
            at = at.take(dated)
            gaps = (np.abs(at[1:] - at[:-1]) >= _SESSION_GAP).nonzero()[0]
            before, after = dated.take(gaps), dated.take(gaps + 1)
            self.follows[after[thread.take(before) == thread.take(after)]] = False
            self.follows &= thread != 0
        self.identity = object()
        self.derived: tuple[list[object], Any] = [], None
        """What ranking last worked out from this view, after the identities of all the views that it used."""

    def slots_of(self, rows: Rows, start: int) -> Rows:
        """Give the slots of those of these rows that have one, counted from `start`."""
        slots = self.slots.take(rows)
        slots = slots[slots >= 0] if len(self.rows) < len(self.slots) else slots
        return slots + start if start else slots

    def holds_for(self, verdicts: list[Check | None], query: Query) -> bool:
        same_checks = verdicts == self._verdicts and query.as_of == self._as_of
        return same_checks and self._now <= query.now < self._until

    def _passing(self, index: "ScopeIndex", query: Query) -> Mask:
        table = {name: column[: len(index.ids)] for name, column in index.table.items()}
        passing: Mask = table["live"].copy()
        for check in Check:
            if check in self._verdicts:
                stopping = np.zeros(max(index.facets.values()) + 1, np.bool_)
                stopping[list(index.facets.values())] = [verdict is check for verdict in self._verdicts]
                self._stop(index, check, passing, stopping.take(table["facet"], mode="clip"))
        stale = table["steers"] & (table["offered_until"] <= query.now)
        if query.as_of < FOREVER:
            stale |= (table["since"] > query.as_of) | (table["held_until"] <= query.as_of)
        self._stop(index, Check.FRESHNESS, passing, stale)
        self._until = int(table["offered_until"].min(where=passing & table["steers"], initial=FOREVER))
        return passing

    def _stop(self, index: "ScopeIndex", check: Check, passing: Mask, failing: Mask) -> None:
        rows = (passing & failing).nonzero()[0]
        if len(rows):
            passing[rows] = False
            self.stopped[check] = self.stopped.get(check, 0) + len(rows)
            ids = self.stopped_ids.setdefault(check, [])
            ids += [index.ids[row] for row in rows[::-1][: TRACED_IDS - len(ids)].tolist()]


def view_of(index: "ScopeIndex", judged: Mapping[Any, Check | None], query: Query) -> View:
    verdicts = [judged[facet] for facet in index.facets]
    if index.view is None or not index.view.holds_for(verdicts, query):
        index.view = View(index, verdicts, query)
    return index.view
