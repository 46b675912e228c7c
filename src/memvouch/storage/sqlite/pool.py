"""A process's connections to an SQLite file, and the two ways in which it could lose their locks.

A lock belongs to a process. A forked child has none of its parent's, although its SQLite believes so; and
closing any descriptor of the file drops them all. Another process may then delete a log that is still in use.
"""

import os
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from io import FileIO
from pathlib import Path
from weakref import WeakSet

from memvouch.model.errors import Unavailable

_POOLS: WeakSet["Pool"] = WeakSet()
_LISTING = threading.RLock()
_INHERITED: dict[Path, set[sqlite3.Connection]] = {}
"""Those that were in use at a fork. SQLite forbids using, or even closing, them."""
_FILES: dict[Path, list[FileIO]] = {}
"""Our own descriptors of each database, which are closed only after its last connection."""


class Pool:
    def __init__(self, path: Path, connect: Callable[[Path], sqlite3.Connection]) -> None:
        self.path = path.resolve()
        self.writer = threading.Lock()
        self._connect = connect
        self._idle: list[sqlite3.Connection] = []
        self._open: set[sqlite3.Connection] = set()
        self._closed = False
        self._file: FileIO | None = None
        self._file_lock = threading.Lock()
        with _LISTING:
            _POOLS.add(self)

    @property
    def in_use(self) -> bool:
        """A closed pool stays listed until it is collected, and holds its file only while a connection is out."""
        return not self._closed or bool(self._open)

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        connection = self.take()
        try:
            yield connection
        finally:
            self.give_back(connection)

    @contextmanager
    def file(self) -> Iterator[FileIO]:
        """Lend the bytes of the database to a thread that holds a connection."""
        with self._file_lock:
            try:
                if self._file is None:
                    self._file = FileIO(self.path, "r+")
                    with _LISTING:
                        _FILES.setdefault(self.path, []).append(self._file)
                yield self._file
            except OSError as error:
                raise Unavailable(f"The database at {self.path} failed: {error.strerror}.") from error

    def take(self) -> sqlite3.Connection:
        if self._closed:
            raise Unavailable("The store is closed. Open it again.")
        if _INHERITED and self.path in _INHERITED:
            raise Unavailable(
                f"This process was forked while another thread used {self.path}, so it cannot use it safely. "
                'Start it with the "spawn" method, or fork while the store is idle.'
            )
        try:
            return self._idle.pop()
        except IndexError:
            with _LISTING:
                self._open.add(connection := self._connect(self.path))
            return connection

    def give_back(self, connection: sqlite3.Connection) -> None:
        self._idle.append(connection)
        if self._closed:
            self.close_idle()

    def close(self) -> None:
        self._closed = True
        self.close_idle()

    def close_idle(self) -> None:
        with suppress(IndexError):
            while connection := self._idle.pop():
                connection.close()
                self._open.discard(connection)
        with _LISTING:
            if self.path in _FILES and not is_locked_here(self.path):
                for file in _FILES.pop(self.path):
                    file.close()

    def leave_to_parent(self) -> None:
        if self._open:
            _INHERITED.setdefault(self.path, set()).update(self._open)
        self._idle, self._open, self.writer = [], set(), threading.Lock()
        # The two processes would share its position.
        self._file, self._file_lock = None, threading.Lock()


def is_locked_here(path: Path) -> bool:
    """Whether it is a file of a store that this process has open, which nothing else may then open."""
    with _LISTING:
        return str(path.resolve()).removesuffix("-shm") in {str(pool.path) for pool in _POOLS if pool.in_use}


def _before_fork() -> None:
    _LISTING.acquire()
    for pool in _POOLS:
        pool.close_idle()


def _in_child() -> None:
    global _LISTING
    _LISTING = threading.RLock()
    for pool in _POOLS:
        pool.leave_to_parent()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=lambda: _LISTING.release(), after_in_child=_in_child
    )
