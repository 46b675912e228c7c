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
from contextlib import suppress

from memvouch.model.errors import Unavailable
from memvouch.storage.sqlite.connections import LOG_BYTES, POLL_SECONDS, when_free
from memvouch.storage.sqlite.pool import Pool

_LOG_HEADER_BYTES, _FRAME_HEADER_BYTES = 32, 24


def keep_log_short(pool: Pool, idle: sqlite3.Connection) -> None:
    """Call after a commit. That stands even if the lock is taken or the disk is full, and the next tries again."""
    if _log_bytes(pool) > LOG_BYTES:
        with suppress(sqlite3.OperationalError, Unavailable):
            idle.execute("BEGIN IMMEDIATE")
            _checkpoint(pool, idle)


def empty_log(pool: Pool, idle: sqlite3.Connection, seconds: float) -> bool:
    """Leave no old page in the log or the file. False if readers held on to them for all that time."""
    deadline = time.monotonic() + seconds
    [(page_bytes,)] = when_free(idle, "PRAGMA page_size")
    idle.execute("PRAGMA journal_size_limit = 0")
    try:
        while time.monotonic() < deadline:
            when_free(idle, "BEGIN IMMEDIATE")
            if _checkpoint(pool, idle):
                # The next write starts the log again and cuts off the rest. This one is a page without any row.
                when_free(idle, "PRAGMA user_version = 0")
                if _log_bytes(pool) <= _LOG_HEADER_BYTES + 2 * (_FRAME_HEADER_BYTES + page_bytes):
                    return True
            time.sleep(10 * POLL_SECONDS)
        return False
    finally:
        idle.execute(f"PRAGMA journal_size_limit = {LOG_BYTES}")


def _checkpoint(pool: Pool, locking: sqlite3.Connection) -> bool:
    """Copy the log, release the lock, and say whether all of it was copied."""
    try:
        with pool.connection() as other:
            [(busy, logged, copied)] = other.execute("PRAGMA wal_checkpoint(PASSIVE)")
    finally:
        locking.rollback()
    return not busy and logged == copied


def _log_bytes(pool: Pool) -> int:
    try:
        return os.stat(f"{pool.path}-wal").st_size  # noqa: PTH116 - a Path costs more than the call
    except FileNotFoundError:
        return 0
