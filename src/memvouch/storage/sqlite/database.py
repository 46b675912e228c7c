"""Transactions, backups and upgrades on one SQLite file."""

import re
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, nullcontext
from functools import lru_cache
from pathlib import Path
from typing import Any

from memvouch.model.errors import InvalidInput, Unavailable
from memvouch.storage import migrations
from memvouch.storage.database import Database, Mode, Row, Transaction, encode
from memvouch.storage.sqlite.pool import Pool

_WAIT_SECONDS = 60
_POLL_SECONDS = 0.001
_LIST_PARAMETER = re.compile(r"\bIN :(\w+)")
_SETTINGS = (
    "synchronous = FULL",
    # On macOS a plain fsync leaves writes in the drive's cache, where a power cut could reorder them.
    "checkpoint_fullfsync = ON",
    "secure_delete = ON",
    # A commit that split a page walks the whole cache, so that is small, and grows only for a large write.
    "cache_size = -2000",
    "cache_spill = -32000",
    "temp_store = MEMORY",
    "wal_autocheckpoint = 500",
    # Otherwise the log stays as large as the largest import made it.
    f"journal_size_limit = {64 << 20}",
)


@lru_cache(maxsize=1024)
def _translated(sql: str) -> tuple[str, tuple[str, ...]]:
    """A list is bound as one JSON array, so that its length is not limited and the statement is reused."""
    lists = tuple(_LIST_PARAMETER.findall(sql))
    return _LIST_PARAMETER.sub(r"IN (SELECT value FROM json_each(:\1))", sql), lists


def _when_free(connection: sqlite3.Connection, sql: str, parameters: Any = ()) -> sqlite3.Cursor:
    """SQLite's own wait backs off to 100 ms, which lets a busy process starve the others."""
    deadline = time.monotonic() + _WAIT_SECONDS
    while True:
        try:
            return connection.execute(sql, parameters)
        except sqlite3.OperationalError as error:
            if (
                getattr(error, "sqlite_errorcode", 0) & 0xFF != sqlite3.SQLITE_BUSY
                or time.monotonic() > deadline
            ):
                raise
        time.sleep(_POLL_SECONDS)


class _SqliteTransaction(Transaction):
    def __init__(self, tenant: str, connection: sqlite3.Connection) -> None:
        super().__init__(tenant)
        self._connection = connection
        self._streams: list[sqlite3.Cursor] = []

    def stream(self, sql: str, /, **parameters: Any) -> Iterable[Row]:
        self.flush()
        self._streams.append(self._cursor(sql, parameters | {"tenant": self.tenant}))
        return self._streams[-1]

    def close_streams(self) -> None:
        """One that was not read to its end would keep its snapshot for the connection's next user."""
        for cursor in self._streams:
            cursor.close()

    def _execute(self, sql: str, parameters: dict[str, Any]) -> Iterable[Row]:
        return self._cursor(sql, parameters).fetchall()

    def _execute_many(self, sql: str, batch: Sequence[Mapping[str, Any]]) -> None:
        self._connection.executemany(sql, batch)

    def _cursor(self, sql: str, parameters: dict[str, Any]) -> sqlite3.Cursor:
        statement, lists = _translated(sql)
        if lists:
            parameters = parameters | {name: encode(parameters[name]) for name in lists}
        return _when_free(self._connection, statement, parameters)


class SqliteDatabase(Database):
    def __init__(self, path: Path) -> None:
        self.path = path
        self._pool = Pool(path, _connect)
        if path.is_dir():
            raise InvalidInput(f"{path} is a folder. A store is a file, such as {path / 'memory.db'}.")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if not path.exists():
                path.touch(mode=0o600)
        except OSError as error:
            raise InvalidInput(f"A store cannot be made at {path}: {error.strerror}.") from None
        self._prepare()

    @contextmanager
    def transaction(self, tenant: str, mode: Mode, run_id: str | None = None) -> Iterator[Transaction]:
        with self._connection() as connection, nullcontext() if mode is Mode.READ else self._pool.writer:
            _when_free(connection, "BEGIN" if mode is Mode.READ else "BEGIN IMMEDIATE")
            transaction = _SqliteTransaction(tenant, connection)
            try:
                yield transaction
                transaction.flush()
                connection.execute("COMMIT")
            except BaseException:
                connection.rollback()
                raise
            finally:
                transaction.close_streams()

    def tenants(self) -> list[str]:
        with self._connection() as connection:
            return [tenant for (tenant,) in _when_free(connection, "SELECT tenant FROM tenants")]

    def scrub(self) -> list[str]:
        # `secure_delete` clears deleted cells, but not the copies that a page split left behind.
        with self._connection() as connection, self._pool.writer:
            connection.execute("PRAGMA temp_store = FILE")
            _when_free(connection, "VACUUM")
            connection.execute("PRAGMA temp_store = MEMORY")
            deadline = time.monotonic() + _WAIT_SECONDS / 6
            while _when_free(connection, "PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                if time.monotonic() > deadline:
                    return ["Old pages of the file: a reader held them open. Run `memvouch sweep --scrub`."]
                time.sleep(_POLL_SECONDS)
        return []

    def backup(self, target: Path) -> None:
        try:
            target.touch(mode=0o600, exist_ok=False)
        except OSError as error:
            raise InvalidInput(f"A backup cannot be made at {target}: {error.strerror}.") from None
        with self._connection() as connection, closing(sqlite3.connect(target)) as copy:
            connection.backup(copy)

    def restore(self, source: Path) -> None:
        try:
            with closing(sqlite3.connect(f"{source.resolve().as_uri()}?mode=rw", uri=True)) as saved:
                if _version(saved, source) is None:
                    raise InvalidInput(f"{source} is empty, so it is not a backup.")
                with self._connection() as connection, self._pool.writer:
                    saved.backup(connection, sleep=_POLL_SECONDS)
        except sqlite3.Error as error:
            raise InvalidInput(f"{source} cannot be read as a backup: {error}.") from None
        self._prepare()

    def close(self) -> None:
        self._pool.close()

    def _prepare(self) -> None:
        with self._connection() as connection:
            version = _version(connection, self.path)
            # Only a new file takes this size, and a backup can be restored only into a file of its own size.
            _when_free(connection, "PRAGMA page_size = 8192")
            _when_free(connection, "PRAGMA journal_mode = WAL")
        if version != migrations.HEAD:
            self._migrate()

    def _migrate(self) -> None:
        import sqlalchemy

        url = sqlalchemy.URL.create("sqlite", database=str(self.path))
        arguments = {"timeout": _WAIT_SECONDS, "isolation_level": None}
        engine = sqlalchemy.create_engine(url, connect_args=arguments, poolclass=sqlalchemy.NullPool)
        with engine.begin() as connection:
            # The driver starts no transaction for DDL, and two processes may create the store at once.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            migrations.upgrade(connection)

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            connection = self._pool.take()
            try:
                yield connection
            finally:
                self._pool.give_back(connection)
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_NOTADB:
                raise InvalidInput(f"{self.path} is not a memvouch store. Choose another path.") from None
            raise Unavailable(f"The database at {self.path} failed: {error}.") from error


def _connect(path: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(
        path, timeout=0, isolation_level=None, check_same_thread=False, cached_statements=256
    )
    for setting in _SETTINGS:
        _when_free(connection, f"PRAGMA {setting}")
    return connection


def _version(connection: sqlite3.Connection, path: Path) -> str | None:
    """The format of a store, or None for an empty file."""
    tables = [
        name for (name,) in _when_free(connection, "SELECT name FROM sqlite_master WHERE type = 'table'")
    ]
    if not tables:
        return None
    if migrations.VERSION_TABLE not in tables:
        raise InvalidInput(f"{path} is some other program's database. Choose another path.")
    (version,) = _when_free(connection, f"SELECT version_num FROM {migrations.VERSION_TABLE}").fetchone()
    return migrations.known(version)
