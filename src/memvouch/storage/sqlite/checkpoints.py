"""Copying the write-ahead log into the file, at a time when no process can commit.

Before SQLite 3.51.3, a commit that starts the log again while another connection begins a checkpoint can make a
later checkpoint skip pages, and so corrupt the file: https://sqlite.org/wal.html#walresetbug. Most Pythons come
with such a version. So one connection holds the write lock while a second does the checkpoint.

The FULL and TRUNCATE checkpoints are no way out: when the lock is taken, they carry on without it. The one that
SQLite does on closing the last connection is safe, as it locks the whole file.
"""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from io import FileIO

from memvouch.model.errors import Unavailable
from memvouch.model.files import sync
from memvouch.storage.sqlite.connections import LOG_BYTES, POLL_SECONDS, when_free
from memvouch.storage.sqlite.pool import Pool

WRITE_OF_NO_ROW = "PRAGMA user_version = 0"

_LOG_HEADER_BYTES, _FRAME_HEADER_BYTES = 32, 24
_RETRY_SECONDS = 5 * POLL_SECONDS
_TRIES_IN_A_TURN = 20


@contextmanager
def synced_afterwards(pool: Pool, connection: sqlite3.Connection) -> Iterator[None]:
    """Wait for the disk after the block and not in its commit, so that traces which come together share the wait.

    Others may see the commit sooner, but the log is in order: whatever they make durable takes it along.
    """
    try:
        when_free(connection, "PRAGMA synchronous = NORMAL")
        yield
    finally:
        when_free(connection, "PRAGMA synchronous = FULL")
        try:
            # SQLite keeps no lock on the log itself, so closing this drops none.
            with FileIO(f"{pool.path}-wal", "r+") as log:
                sync(log.fileno())
        except OSError as error:
            raise Unavailable(f"The database at {pool.path} failed: {error.strerror}.") from error


def keep_log_short(pool: Pool, idle: sqlite3.Connection) -> None:
    """Call after a commit. That stands even if the lock is taken or the disk is full, and the next tries again."""
    if _log_bytes(pool) > LOG_BYTES:
        with suppress(sqlite3.OperationalError, Unavailable):
            idle.execute("BEGIN IMMEDIATE")
            try:
                _copy_log(pool)
            finally:
                idle.rollback()


def once_copied(
    pool: Pool,
    idle: sqlite3.Connection,
    deadline: float,
    work: Callable[[], bool],
    own_reader: sqlite3.Connection | None = None,
) -> bool:
    """Do `work` in a write transaction of `idle`, with all of the log in the file, until it says that it is done.

    False if readers of old pages prevented that until the deadline. Writers wait for a quick reader, not a slow one.
    `own_reader` is ended once writers are kept out.
    """
    while time.monotonic() < deadline:
        with pool.writer:
            try:
                for _ in range(_TRIES_IN_A_TURN):
                    if not idle.in_transaction:
                        when_free(idle, "BEGIN IMMEDIATE")
                    if own_reader is not None:
                        own_reader.rollback()
                    if _copy_log(pool) and work():
                        return True
                    time.sleep(_RETRY_SECONDS)
            finally:
                idle.rollback()
        time.sleep(_TRIES_IN_A_TURN * _RETRY_SECONDS)
    return False


@contextmanager
def log_held(pool: Pool) -> Iterator[sqlite3.Connection]:
    """Give a reader that keeps the log from starting again, so that the log names every page written meanwhile."""
    with pool.connection() as reader:
        with pool.writer:
            # A reader holds the log only if that has a page which the file lacks.
            when_free(reader, WRITE_OF_NO_ROW)
        reader.execute("BEGIN")
        try:
            when_free(reader, "PRAGMA user_version").fetchall()
            yield reader
        finally:
            reader.rollback()


def log_header(pool: Pool) -> bytes:
    """It changes whenever the log starts again."""
    with FileIO(f"{pool.path}-wal") as log:
        return log.read(_LOG_HEADER_BYTES)


def logged_offsets(pool: Pool, page_bytes: int) -> set[int]:
    """Give the offset in the file of each page in the log. The caller holds the write lock."""
    numbers = set()
    with FileIO(f"{pool.path}-wal") as log:
        for frame in range(_LOG_HEADER_BYTES, _log_bytes(pool), _FRAME_HEADER_BYTES + page_bytes):
            log.seek(frame)
            numbers.add(int.from_bytes(log.read(4)))
    return {(number - 1) * page_bytes for number in numbers if number}


def empty_log(pool: Pool, idle: sqlite3.Connection, deadline: float) -> bool:
    """Leave no old page in the log or the file."""
    page_bytes: int = when_free(idle, "PRAGMA page_size").fetchone()[0]

    def start_again() -> bool:
        idle.rollback()
        # The next write starts the log again and cuts off the rest.
        when_free(idle, WRITE_OF_NO_ROW)
        return _log_bytes(pool) <= _LOG_HEADER_BYTES + 2 * (_FRAME_HEADER_BYTES + page_bytes)

    idle.execute("PRAGMA journal_size_limit = 0")
    try:
        return once_copied(pool, idle, deadline, start_again)
    finally:
        idle.execute(f"PRAGMA journal_size_limit = {LOG_BYTES}")


def _copy_log(pool: Pool) -> bool:
    """Say whether all of it was copied. Another connection holds the write lock."""
    with pool.connection() as other:
        [(busy, logged, copied)] = other.execute("PRAGMA wal_checkpoint(PASSIVE)")
    return not busy and logged == copied


def _log_bytes(pool: Pool) -> int:
    try:
        return os.stat(f"{pool.path}-wal").st_size  # noqa: PTH116 - a Path costs more than the call
    except FileNotFoundError:
        return 0
