"""Transactions, backups and upgrades on one SQLite file."""

import re
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, nullcontext
from functools import lru_cache
from io import FileIO
from pathlib import Path
from typing import Any

from memvouch.model.errors import InvalidInput, Unavailable
from memvouch.model.files import new_file, unwritable
from memvouch.storage import migrations
from memvouch.storage.database import Database, Mode, Row, Transaction, encode
from memvouch.storage.index_files import IndexFiles
from memvouch.storage.sqlite import checkpoints, leftovers
from memvouch.storage.sqlite.connections import POLL_SECONDS, WAIT_SECONDS, code_of, connect, when_free
from memvouch.storage.sqlite.pool import Pool

_LIST_PARAMETER = re.compile(r"\bIN :(\w+)")
_READER_SECONDS = 10
"""How long a scrub waits for readers of old pages."""
_HELD_OPEN = "Old pages of the file: a reader held them open. Run `memvouch sweep --scrub`."
_SPARSE_SHARE = 0.2
_READ_FAILURES = (sqlite3.SQLITE_IOERR_READ, sqlite3.SQLITE_IOERR_SHORT_READ)
_WRITE_FAILURES = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)


@lru_cache(maxsize=1024)
def _translated(sql: str) -> tuple[str, tuple[str, ...]]:
    """A list is bound as one JSON array, so that its length is not limited and the statement is reused."""
    lists = tuple(_LIST_PARAMETER.findall(sql))
    return _LIST_PARAMETER.sub(r"IN (SELECT value FROM json_each(:\1))", sql), lists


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
        return when_free(self._connection, statement, parameters)


class SqliteDatabase(Database):
    def __init__(self, path: Path) -> None:
        self.path = path
        self.index_files = IndexFiles(path)
        self._pool = Pool(path, connect)
        if path.is_dir():
            raise InvalidInput(f"{path} is a folder. A store is a file, such as {path / 'memory.db'}.")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if not path.exists():
                # They are those of a store that had this name, whose erasures would not reach them.
                IndexFiles(path).drop_all()
                path.touch(mode=0o600)
        except OSError as error:
            raise InvalidInput(
                f"A store cannot be made at {path}: {error.strerror}. Choose another path."
            ) from None
        self._prepare()

    @contextmanager
    def transaction(self, tenant: str, mode: Mode, run_id: str | None = None) -> Iterator[Transaction]:
        in_company = mode is Mode.TRACE and self._pool.writer.locked()
        with (
            self._connection() as connection,
            checkpoints.synced_afterwards(self._pool, connection) if in_company else nullcontext(),
            nullcontext() if mode is Mode.READ else self._pool.writer,
        ):
            when_free(connection, "BEGIN" if mode is Mode.READ else "BEGIN IMMEDIATE")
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
            if mode is not Mode.READ:
                checkpoints.keep_log_short(self._pool, connection)

    def tenants(self) -> list[str]:
        with self._connection() as connection:
            return [tenant for (tenant,) in when_free(connection, "SELECT tenant FROM tenants")]

    def scrub(self, tenant: str) -> list[str]:
        with self._connection() as connection:
            if (page_bytes := leftovers.page_bytes_if_plain(connection)) is None:
                return self.compact(tenant)
            # Kept to the end, or the reader of this process's next scrub would hold the log open.
            with self._pool.file() as file:
                done = self._clear_leftovers(connection, file, page_bytes) and checkpoints.empty_log(
                    self._pool, connection, time.monotonic() + _READER_SECONDS
                )
        return [] if done else [_HELD_OPEN]

    def _clear_leftovers(self, connection: sqlite3.Connection, file: FileIO, page_bytes: int) -> bool:
        pool = self._pool
        with checkpoints.log_held(pool) as reader:
            header = checkpoints.log_header(pool)
            found = leftovers.find(file, page_bytes)

            def clear() -> bool:
                # A split renumbers pages, so a leftover may be in any that was written since the search began.
                if checkpoints.log_header(pool) == header:
                    suspects = sorted(checkpoints.logged_offsets(pool, page_bytes).union(found))
                else:
                    suspects = leftovers.find(file, page_bytes)
                leftovers.clear(file, page_bytes, suspects)
                # A cached page would bring its leftover back. After a commit, other connections drop theirs.
                connection.execute("PRAGMA shrink_memory")
                connection.execute(checkpoints.WRITE_OF_NO_ROW)
                connection.commit()
                return True

            deadline = time.monotonic() + _READER_SECONDS
            return checkpoints.once_copied(pool, connection, deadline, clear, reader)

    def compact(self, tenant: str) -> list[str]:
        with self._connection() as connection:
            with self._pool.writer:
                connection.execute("PRAGMA temp_store = FILE")
                when_free(connection, "VACUUM")
                connection.execute("PRAGMA temp_store = MEMORY")
            emptied = checkpoints.empty_log(self._pool, connection, time.monotonic() + _READER_SECONDS)
        return [] if emptied else [_HELD_OPEN]

    def is_sparse(self) -> bool:
        with self._connection() as connection:
            [(free, pages)] = when_free(connection, "SELECT * FROM pragma_freelist_count, pragma_page_count")
        return bool(free > pages * _SPARSE_SHARE)

    def backup(self, target: Path) -> None:
        with (
            self._connection() as connection,
            new_backup(target) as draft,
            closing(sqlite3.connect(draft)) as copy,
        ):
            connection.backup(copy)

    def restore(self, source: Path) -> None:
        try:
            with closing(sqlite3.connect(f"{source.resolve().as_uri()}?mode=rw", uri=True)) as saved:
                if format_of(saved, source) is None:
                    raise InvalidInput(f"{source} is empty, so it is not a backup. Check the path.")
                with self._connection() as connection, self._pool.writer:
                    # No erasure would reach those of a tenant that the backup lacks.
                    IndexFiles(self.path).drop_all()
                    saved.backup(connection, sleep=POLL_SECONDS)
        except sqlite3.Error as error:
            raise InvalidInput(f"{source} cannot be read as a backup: {error}. Check the path.") from None
        self._prepare()

    def close(self) -> None:
        self._pool.close()

    def _prepare(self) -> None:
        with self._connection() as connection:
            version = format_of(connection, self.path)
            # Only a new file takes this size, and a backup can be restored only into a file of its own size.
            when_free(connection, "PRAGMA page_size = 8192")
            when_free(connection, "PRAGMA journal_mode = WAL")
        if version != migrations.HEAD:
            self._migrate()

    def _migrate(self) -> None:
        import sqlalchemy

        def patient() -> sqlite3.Connection:
            connection = connect(self.path)
            connection.execute(f"PRAGMA busy_timeout = {WAIT_SECONDS * 1000}")
            return connection

        engine = sqlalchemy.create_engine("sqlite://", creator=patient, poolclass=sqlalchemy.NullPool)
        try:
            with engine.begin() as connection:
                # The driver starts no transaction for DDL, and two processes may create the store at once.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                migrations.upgrade(connection)
        except sqlalchemy.exc.OperationalError as error:
            raise self._failed(error.orig) from error.orig

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            connection = self._pool.take()
            try:
                yield connection
            finally:
                self._pool.give_back(connection)
        except sqlite3.Error as error:
            if code_of(error) == sqlite3.SQLITE_NOTADB:
                raise InvalidInput(f"{self.path} is not a memvouch store. Choose another path.") from None
            raise self._failed(error) from error

    def _failed(self, error: BaseException | None) -> Unavailable:
        return Unavailable(f"The database at {self.path} failed: {error}.")


@contextmanager
def new_backup(target: Path) -> Iterator[Path]:
    """Give a draft for SQLite to fill. A failure to write is the target's, as a backup writes nothing else."""
    with new_file(target) as draft:
        try:
            yield draft
        except (sqlite3.Error, Unavailable) as error:
            cause = error if isinstance(error, sqlite3.Error) else error.__cause__
            code = code_of(cause)
            if code & 0xFF not in _WRITE_FAILURES or code in _READ_FAILURES:
                raise
            raise unwritable(target, f"{cause}. Check the free space and any quota there") from None


def format_of(connection: sqlite3.Connection, path: Path) -> str | None:
    """The format of a store, or None for an empty file."""
    tables = [
        name for (name,) in when_free(connection, "SELECT name FROM sqlite_master WHERE type = 'table'")
    ]
    if not tables:
        return None
    if migrations.VERSION_TABLE not in tables:
        raise InvalidInput(f"{path} is some other program's database. Choose another path.")
    (version,) = when_free(connection, f"SELECT version_num FROM {migrations.VERSION_TABLE}").fetchone()
    return migrations.known(version)
