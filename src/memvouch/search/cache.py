"""The indexes that a process keeps in memory: one for each scope, brought up to date row by row."""

import os
import threading
from collections import OrderedDict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from weakref import WeakSet

from memvouch.search.index import ScopeIndex
from memvouch.search.shelf import Shelf
from memvouch.storage import scopes, search_rows
from memvouch.storage.database import Transaction
from memvouch.storage.index_files import IndexFiles

_QUICK_CHANGES = 200
_CACHES: WeakSet["IndexCache"] = WeakSet()

_Key = tuple[str, str, bool]
"""The tenant's epoch, the scope, and whether it is the shelf of the refused."""


class IndexCache:
    """The least recently used indexes go first when the cache is over its cap.

    A scope has two: the memories that recall searches, and those that were refused or restricted,
    which only the write gate reads, to recognise them when they come back.
    """

    def __init__(self, max_bytes: int, files: IndexFiles | None = None) -> None:
        self._files = files
        self.max_bytes = max_bytes
        self.nbytes = 0
        self._shelves: OrderedDict[_Key, Shelf] = OrderedDict()
        self._lock = threading.Lock()
        _CACHES.add(self)

    def current(
        self, tx: Transaction, epoch: str, scope_ids: Sequence[str], embedder: str, *, refused: bool = False
    ) -> list[Shelf]:
        """The shelves of these scopes, holding all that `tx` can see. It must not have written memories."""
        return self._brought_to(scopes.last_changes(tx, scope_ids), tx, epoch, embedder, refused)

    def current_if_quick(
        self, tx: Transaction, epoch: str, scope_ids: Sequence[str], embedder: str
    ) -> list[Shelf] | None:
        """As `current`, if they are nearly up to date. `tx` must keep their writers out."""
        changes, to_load = scopes.last_changes(tx, scope_ids), 0
        for scope_id, changed in changes.items():
            shelf = self._shelves.get((epoch, scope_id, False))
            if shelf is not None and shelf.lock.locked():
                return None
            if shelf is not None and shelf.position > changed:
                # The database has gone back in time, as when a restore was cut short.
                self.clear()
                return None
            if (position := 0 if shelf is None else shelf.position) < changed:
                to_load += search_rows.count_changed(tx, scope_id, position, up_to=_QUICK_CHANGES + 1)
        return self._brought_to(changes, tx, epoch, embedder, False) if to_load <= _QUICK_CHANGES else None

    def clear(self) -> None:
        with self._lock:
            self._shelves.clear()
            self.nbytes = 0

    def drop(self, scope_ids: Collection[str]) -> None:
        with self._lock:
            for key in [key for key in self._shelves if key[1] in scope_ids]:
                self.nbytes -= self._shelves.pop(key).nbytes

    def forget_other_threads(self) -> None:
        """In a forked child, where they no longer exist to finish a change or release a lock."""
        self._lock = threading.Lock()
        self._shelves = OrderedDict((key, one) for key, one in self._shelves.items() if not one.lock.locked())
        self.nbytes = sum(shelf.nbytes for shelf in self._shelves.values())

    def _brought_to(
        self, changes: Mapping[str, int], tx: Transaction, epoch: str, embedder: str, refused: bool
    ) -> list[Shelf]:
        shelves = []
        for scope_id in sorted(changes):
            key = epoch, scope_id, refused
            with self._lock:
                if (shelf := self._shelves.get(key)) is None:
                    file = (
                        self._files.path(tx.tenant, scope_id, embedder)
                        if self._files and not refused
                        else None
                    )
                    shelf = self._shelves[key] = Shelf(scope_id, epoch, file, refused=refused)
                self._shelves.move_to_end(key)
            if shelf.catch_up(tx, changes, embedder):
                self._account(key, shelf, in_use=changes)
            shelves.append(shelf)
        return shelves

    def _account(self, key: _Key, shelf: Shelf, in_use: Collection[str]) -> None:
        """One operation's scopes stay even when they alone are over the cap: each recall would load them again."""
        with self._lock:
            if self._shelves.get(key) is shelf:
                self.nbytes += shelf.index.nbytes - shelf.nbytes
                shelf.nbytes = shelf.index.nbytes
            while self.nbytes > self.max_bytes:
                unused = (other for other in self._shelves if other[0] != key[0] or other[1] not in in_use)
                if (oldest := next(unused, None)) is None:
                    return
                self.nbytes -= self._shelves.pop(oldest).nbytes


@contextmanager
def opened(shelves: Sequence[Shelf]) -> Iterator[list[ScopeIndex]]:
    """Their indexes, for this thread alone. Shelves come sorted, so two threads cannot deadlock."""
    held = []
    try:
        for shelf in shelves:
            shelf.lock.acquire()
            held.append(shelf)
        yield [shelf.index for shelf in held]
    finally:
        for shelf in held:
            shelf.lock.release()


def _in_child() -> None:
    for cache in _CACHES:
        cache.forget_other_threads()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_in_child)
