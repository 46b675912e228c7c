"""What one query may see of one scope: the rows that pass the permission and freshness checks.

Ranking reads rows only through a view, which is how a hidden memory changes nothing that a caller receives.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from memvouch.language import terms as language
from memvouch.model.limits import TRACED_IDS
from memvouch.model.search import FOREVER, Query
from memvouch.model.vocabulary import Check
from memvouch.search.vectors import Mask, Rows

if TYPE_CHECKING:
    from memvouch.search.index import ScopeIndex

MARKS = {"asks": language.ASKS, "tells_time": language.TELLS_TIME, "first_person": language.FIRST_PERSON}
COLUMNS: dict[str, type[np.generic]] = {
    "live": np.bool_,
    "position": np.int64,
    "facet": np.int32,
    "offered_until": np.int64,
    "since": np.int64,
    "observed_at": np.int64,
    "standing": np.bool_,
    "thread": np.int64,
    "length": np.float32,
    "distinct": np.int32,
    "scale": np.float32,
    **dict.fromkeys(MARKS, np.bool_),
}


class View:
    """The passing rows in the order of their threads. A row's place in that order is its slot."""

    ROW_BYTES = 24

    def __init__(self, index: "ScopeIndex", verdicts: list[Check | None], query: Query) -> None:
        self._verdicts, self._now, self._as_of = verdicts, query.now, query.as_of
        self.stopped: dict[Check, int] = {}
        self.stopped_ids: dict[Check, list[str]] = {}
        table = {name: column[: len(index.ids)] for name, column in index.table.items()}
        passing = table["live"].copy()
        stops: dict[Check, Mask] = {}
        for check in set(verdicts) - {None}:
            assert check is not None
            codes = [code for code, one in zip(index.facets.values(), verdicts, strict=True) if one is check]
            stops[check] = np.isin(table["facet"], codes, kind="table")
        stale = (table["offered_until"] <= query.now) | (table["since"] > query.as_of)
        for stop in stops.values():
            stale &= ~stop
        stops[Check.FRESHNESS] = stale | stops.get(Check.FRESHNESS, False)
        for check, stop in stops.items():
            if len(rows := (stop & passing).nonzero()[0]):
                self.stopped[check] = len(rows)
                self.stopped_ids[check] = [index.ids[row] for row in rows[-TRACED_IDS:].tolist()]
                passing[rows] = False
        self.rows: Rows = index.order[passing[index.order]] if self.stopped else index.order
        self._until = int(table["offered_until"].min(where=passing, initial=FOREVER))
        self.slots: Rows = np.full(len(index.ids), -1)
        """The slot of each row, or -1."""
        self.slots[self.rows] = np.arange(len(self.rows))

    def holds_for(self, verdicts: list[Check | None], query: Query) -> bool:
        return self._now <= query.now < self._until and (verdicts, query.as_of) == (
            self._verdicts,
            self._as_of,
        )


def view_of(index: "ScopeIndex", judged: Mapping[Any, Check | None], query: Query) -> View:
    verdicts = [judged[facet] for facet in index.facets]
    if index.view is None or not index.view.holds_for(verdicts, query):
        index.view = View(index, verdicts, query)
    return index.view
