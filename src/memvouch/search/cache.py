"""The indexes that a process keeps in memory: one for each scope, brought up to date row by row."""

import threading
from collections import OrderedDict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from itertools import islice

from memvouch.language.terms import analyse
from memvouch.model.memory import Record
from memvouch.model.search import FOREVER, Entry
from memvouch.model.times import to_micros
from memvouch.model.vocabulary import Kind, State
from memvouch.rules import recall
from memvouch.search.index import ScopeIndex
from memvouch.storage import scopes, search_rows
from memvouch.storage.database import Transaction

_LOADED_AT_ONCE = 10_000
_QUICK_ROWS = 2000
_ROWS_AN_EVENT_COSTS = 100


class Shelf:
    """One scope's index, and how far into the ledger it has read."""

    def __init__(self) -> None:
        self.index = ScopeIndex()
        self.lock = threading.Lock()
        self.position = 0
        self.nbytes = 0


class IndexCache:
    """The least recently used indexes go first when the cache is over its cap.

    A scope has two: the memories that recall searches, and those that were refused or restricted,
    which only the write gate reads, to recognise them when they come back.
    """

    def __init__(self, max_bytes: int) -> None:
        self.max_bytes = max_bytes
        self.nbytes = 0
        self._shelves: OrderedDict[tuple[str, str, bool], Shelf] = OrderedDict()
        self._lock = threading.Lock()

    def current(
        self, tx: Transaction, epoch: str, scope_ids: Sequence[str], embedder: str, *, refused: bool = False
    ) -> list[Shelf]:
        """The shelves of these scopes, holding all that `tx` can see. It must not have written memories."""
        return self._brought_to(scopes.last_changes(tx, scope_ids), tx, epoch, embedder, refused)

    def current_if_quick(
        self, tx: Transaction, epoch: str, scope_ids: Sequence[str], embedder: str
    ) -> list[Shelf] | None:
        """As `current`, if they are small and nearly up to date, so that searching them under a lock is cheap."""
        changes, rows = scopes.last_changes(tx, scope_ids), 0
        for scope_id, changed in changes.items():
            shelf = self._shelves.get((epoch, scope_id, False))
            if shelf is None or shelf.lock.locked():
                return None
            rows += len(shelf.index) + _ROWS_AN_EVENT_COSTS * max(changed - shelf.position, 0)
        return self._brought_to(changes, tx, epoch, embedder, False) if rows <= _QUICK_ROWS else None

    def _brought_to(
        self, changes: Mapping[str, int], tx: Transaction, epoch: str, embedder: str, refused: bool
    ) -> list[Shelf]:
        shelves = []
        for scope_id, changed in sorted(changes.items()):
            key = epoch, scope_id, refused
            with self._lock:
                shelf = self._shelves.get(key) or self._shelves.setdefault(key, Shelf())
                self._shelves.move_to_end(key)
            if shelf.position < changed:
                with shelf.lock:
                    if shelf.position < changed:
                        rows = search_rows.changed_since(
                            tx, scope_id, shelf.position, embedder, refused=refused
                        )
                        _apply(shelf.index, rows, refused)
                        shelf.position = changed
                self._account(key, shelf)
            shelves.append(shelf)
        return shelves

    def clear(self) -> None:
        with self._lock:
            self._shelves.clear()
            self.nbytes = 0

    def _account(self, key: tuple[str, str, bool], shelf: Shelf) -> None:
        with self._lock:
            if self._shelves.get(key) is shelf:
                self.nbytes += shelf.index.nbytes - shelf.nbytes
                shelf.nbytes = shelf.index.nbytes
            # The newest stays even when it alone is over the cap: every recall would load it again.
            while self.nbytes > self.max_bytes and len(self._shelves) > 1:
                self.nbytes -= self._shelves.popitem(last=False)[1].nbytes


@contextmanager
def opened(shelves: Sequence[Shelf]) -> Iterator[list[ScopeIndex]]:
    """Their indexes, for this thread alone. Shelves come sorted, so two threads cannot deadlock."""
    with ExitStack() as stack:
        for shelf in shelves:
            stack.enter_context(shelf.lock)
        yield [shelf.index for shelf in shelves]


def entry_of(record: Record, terms: bytes, vector: bytes | None, refused: bool = False) -> Entry:
    content, facet = record.content, recall.facet_of(record)
    if refused:
        terms = analyse(content.text)
    elif not recall.can_be_served(facet):
        terms, vector = b"", None
    never_ends = recall.becomes_a_question(record)
    return Entry(
        id=record.id,
        position=record.position,
        facet=facet,
        offered_until=0
        if record.review_at is None
        else FOREVER
        if never_ends
        else to_micros(record.review_at),
        since=to_micros(content.first_observed_at),
        observed_at=to_micros(content.observed_at),
        terms=terms,
        vector=vector,
        about=tuple(content.about.items()),
        standing=recall.is_standing(content),
        speaker=content.speaker,
        thread=content.run_id if content.kind in (Kind.MESSAGE, Kind.DOCUMENT) else None,
    )


def _apply(index: ScopeIndex, rows: Iterator[search_rows.Indexed], refused: bool) -> None:
    while batch := list(islice(rows, _LOADED_AT_ONCE)):
        index.remove(record.id for record, _, _ in batch if record.state is State.ERASED)
        index.upsert([entry_of(*row, refused) for row in batch if row[0].state is not State.ERASED])
