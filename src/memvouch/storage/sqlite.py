"""The SQLite back end: one file in WAL mode, shared by any number of threads and processes."""

import os
import re
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, nullcontext
from functools import lru_cache
from pathlib import Path
from typing import Any

from memvouch.model.errors import InvalidInput, Unavailable
from memvouch.storage import migrations
from memvouch.storage.database import Database, Mode, Row, Transaction, encode

_WAIT_SECONDS = 60
_POLL_SECONDS = 0.001
_LIST_PARAMETER = re.compile(r"\bIN :(\w+)")
_SETTINGS = ("synchronous = FULL", "secure_delete = ON", "cache_size = -16000", "temp_store = MEMORY")


@lru_cache(maxsize=1024)
def _translated(sql: str) -> tuple[str, tuple[str, ...]]:
    """A list is bound as one JSON array, so that its length is not limited and the statement is reused."""
    return _LIST_PARAMETER.sub(r"IN (SELECT value FROM json_each(:\1))", sql), tuple(
        _LIST_PARAMETER.findall(sql)
    )


class _SqliteTransaction(Transaction):
    def __init__(self, tenant: str, connection: sqlite3.Connection) -> None:
        super().__init__(tenant)
        self._connection = connection

    def _execute(self, sql: str, parameters: dict[str, Any]) -> Iterable[Row]:
        statement, lists = _translated(sql)
        return self._connection.execute(statement, parameters | {n: encode(parameters[n]) for n in lists})

    def _execute_many(self, sql: str, batch: Sequence[Mapping[str, Any]]) -> None:
        self._connection.executemany(sql, batch)


class SqliteDatabase(Database):
    def __init__(self, path: Path) -> None:
        self.path = path
        self._idle: list[sqlite3.Connection] = []
        self._inherited: list[sqlite3.Connection] = []
        self._writer = threading.Lock()
        self._process = os.getpid()
        self._closed = False
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if not path.exists():
                path.touch(mode=0o600)
        except OSError as error:
            raise InvalidInput(f"A store cannot be made at {path}: {error.strerror}.") from None
        self._prepare()

    @contextmanager
    def transaction(self, tenant: str, mode: Mode, run_id: str | None = None) -> Iterator[Transaction]:
        with self._connection() as connection, nullcontext() if mode is Mode.READ else self._writer:
            self._when_free(connection, "BEGIN" if mode is Mode.READ else "BEGIN IMMEDIATE")
            try:
                transaction = _SqliteTransaction(tenant, connection)
                yield transaction
                transaction.flush()
                connection.execute("COMMIT")
            except BaseException:
                connection.rollback()
                raise

    def tenants(self) -> list[str]:
        with self._connection() as connection:
            return [tenant for (tenant,) in connection.execute("SELECT tenant FROM tenants")]

    def scrub(self) -> list[str]:
        # `secure_delete` clears deleted cells, but not the copies that a page split left behind.
        with self._connection() as connection, self._writer:
            connection.execute("PRAGMA temp_store = FILE")
            self._when_free(connection, "VACUUM")
            connection.execute("PRAGMA temp_store = MEMORY")
            deadline = time.monotonic() + _WAIT_SECONDS / 6
            while connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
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
                with self._connection() as connection, self._writer:
                    saved.backup(connection, sleep=_POLL_SECONDS)
        except sqlite3.Error as error:
            raise InvalidInput(f"{source} cannot be read as a backup: {error}.") from None
        self._prepare()

    def close(self) -> None:
        self._closed = True
        while self._idle:
            self._idle.pop().close()

    def _prepare(self) -> None:
        with self._connection() as connection:
            version = _version(connection, self.path)
            self._when_free(connection, "PRAGMA journal_mode = WAL")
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
        if self._closed:
            raise Unavailable("The store is closed. Open it again.")
        if self._process != os.getpid():
            # SQLite forbids using, or even closing, a connection across a fork.
            self._inherited += self._idle
            self._idle, self._writer, self._process = [], threading.Lock(), os.getpid()
        try:
            try:
                connection = self._idle.pop()
            except IndexError:
                connection = self._connect()
            try:
                yield connection
            finally:
                self._idle.append(connection)
                if self._closed:
                    self.close()
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_NOTADB:
                raise InvalidInput(f"{self.path} is not a memvouch store. Choose another path.") from None
            raise Unavailable(f"The database at {self.path} failed: {error}.") from error

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self.path,
            timeout=_WAIT_SECONDS,
            isolation_level=None,
            check_same_thread=False,
            cached_statements=256,
        )
        for setting in _SETTINGS:
            connection.execute(f"PRAGMA {setting}")
        return connection

    @staticmethod
    def _when_free(connection: sqlite3.Connection, sql: str) -> None:
        """SQLite's own wait backs off to 100 ms, which lets a busy process starve the others."""
        if sql == "BEGIN":
            connection.execute(sql)
            return
        deadline = time.monotonic() + _WAIT_SECONDS
        connection.execute("PRAGMA busy_timeout = 0")
        try:
            while True:
                try:
                    connection.execute(sql)
                    return
                except sqlite3.OperationalError as error:
                    if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                        raise
                    time.sleep(_POLL_SECONDS)
        finally:
            connection.execute(f"PRAGMA busy_timeout = {_WAIT_SECONDS * 1000}")


def _version(connection: sqlite3.Connection, path: Path) -> str | None:
    """The format of a store, or None for an empty file."""
    tables = [name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
    if not tables:
        return None
    if migrations.VERSION_TABLE not in tables:
        raise InvalidInput(f"{path} is some other program's database. Choose another path.")
    (version,) = connection.execute(f"SELECT version_num FROM {migrations.VERSION_TABLE}").fetchone()
    return migrations.known(version)
