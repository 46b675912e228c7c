"""How a connection to an SQLite file is set up, and how it waits its turn."""

import sqlite3
import time
from pathlib import Path
from typing import Any

WAIT_SECONDS = 60
POLL_SECONDS = 0.001
LOG_BYTES = 4 << 20
"""A log that has grown past this is copied into the file, and is cut back to this when it starts again."""

_SETTINGS = (
    "synchronous = FULL",
    # On macOS a plain fsync leaves writes in the drive's cache, where a power cut could lose or reorder them.
    "fullfsync = ON",
    "secure_delete = ON",
    # A commit that split a page walks the whole cache, so that is small, and grows only for a large write.
    "cache_size = -8000",
    "cache_spill = -32000",
    "temp_store = MEMORY",
    # SQLite's own checkpoints are open to a race. See `checkpoints`.
    "wal_autocheckpoint = 0",
    f"journal_size_limit = {LOG_BYTES}",
)


def connect(path: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(
        path, timeout=0, isolation_level=None, check_same_thread=False, cached_statements=256
    )
    try:
        for setting in _SETTINGS:
            when_free(connection, f"PRAGMA {setting}")
    except BaseException:
        connection.close()
        raise
    return connection


def when_free(connection: sqlite3.Connection, sql: str, parameters: Any = ()) -> sqlite3.Cursor:
    """SQLite's own wait backs off to 100 ms, which lets a busy process starve the others."""
    deadline = time.monotonic() + WAIT_SECONDS
    while True:
        try:
            return connection.execute(sql, parameters)
        except sqlite3.OperationalError as error:
            if code_of(error) & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
        time.sleep(POLL_SECONDS)


def code_of(error: BaseException | None) -> int:
    """SQLite's extended result code, whose low byte is the plain one. Python's own errors have none."""
    return getattr(error, "sqlite_errorcode", 0)
