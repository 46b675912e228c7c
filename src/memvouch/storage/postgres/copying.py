"""Every row of every tenant, between PostgreSQL and an SQLite store. A backup is such a store."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

from psycopg import sql

from memvouch.model.errors import Conflict, InvalidInput, StoreCorrupt
from memvouch.storage.database import Row
from memvouch.storage.migrations import HEAD, TENANT_SETTING
from memvouch.storage.postgres import citus, schema
from memvouch.storage.postgres.exchange import Connection
from memvouch.storage.postgres.settings import WAIT_SECONDS
from memvouch.storage.sqlite import SqliteDatabase
from memvouch.storage.sqlite.database import format_of, new_backup

Columns = Mapping[str, str]

_ENOUGH_FOR_STATISTICS = 50


class _Tally:
    """How many rows have passed, and a sum of their hashes, which their order does not change."""

    def __init__(self) -> None:
        self.rows = self.hashes = 0

    def of(self, rows: Iterable[Row]) -> Iterator[Row]:
        for row in rows:
            self.rows += 1
            self.hashes += hash(row)
            yield row

    def matches(self, rows: Iterable[Row]) -> bool:
        other = _Tally()
        for _ in other.of(rows):
            pass
        return (self.rows, self.hashes) == (other.rows, other.hashes)


@contextmanager
def sqlite_store(path: Path) -> Iterator[sqlite3.Connection]:
    """A store that exists, in the present format. Nobody can write to it meanwhile, and it stays as it is."""
    if not path.is_file() or not path.stat().st_size:
        raise InvalidInput(f"There is no store or backup at {path}. Check the path.")
    try:
        with closing(sqlite3.connect(path, timeout=WAIT_SECONDS, isolation_level=None)) as source:
            is_older = format_of(source, path) != HEAD
            source.execute("BEGIN IMMEDIATE")
            with _upgraded_copy(path) if is_older else nullcontext(source) as present:
                yield present
    except sqlite3.Error as error:
        raise InvalidInput(f"{path} cannot be read: {error}. Nothing was copied.") from None


@contextmanager
def _upgraded_copy(path: Path) -> Iterator[sqlite3.Connection]:
    """The older release can then still open the file itself."""
    with TemporaryDirectory() as folder:
        copy = Path(folder, "upgraded.db")
        with closing(sqlite3.connect(path)) as source, closing(sqlite3.connect(copy)) as target:
            source.backup(target)
        SqliteDatabase(copy).close()
        with closing(sqlite3.connect(copy)) as upgraded:
            yield upgraded


def fill(connection: Connection, source: sqlite3.Connection, *, replace: bool) -> dict[str, int]:
    """All or nothing: the rows are read back and compared before the commit. Returns each table's count."""
    tables, distributed = schema.tables(connection), citus.distributed(connection)
    counts = {}
    with connection.atomically():
        connection.execute("SET LOCAL enable_seqscan = on")
        for table in tables:
            # COPY does not work through row-level security. Nobody sees it lifted: this locks the table.
            connection.execute(f"ALTER TABLE {table} NO FORCE ROW LEVEL SECURITY")
        if not replace and connection.execute("SELECT FROM tenants").fetchone() is not None:
            raise not_empty()
        for table, columns in tables.items():
            # TRUNCATE would show an empty table to a reader whose snapshot is older.
            connection.execute(f"DELETE FROM {table}")
            sent = _Tally()
            write(connection, table, columns, sent.of(source.execute(_select(table, columns))))
            if not sent.matches(read(connection, _select(table, columns), columns)):
                raise StoreCorrupt(f"The rows of {table} did not arrive as they left. Nothing was copied.")
            if table not in distributed:
                connection.execute(f"ALTER TABLE {table} FORCE ROW LEVEL SECURITY")
            if sent.rows >= _ENOUGH_FOR_STATISTICS:
                connection.execute(f"ANALYZE {table}")
            counts[table] = sent.rows
    return counts


def not_empty() -> Conflict:
    return Conflict("The target already holds a tenant, so nothing was moved. Choose an empty database.")


def back_up(connection: Connection, target: Path) -> None:
    """From one snapshot, or one of each Citus worker, while the store is in use."""
    with new_backup(target) as draft:
        SqliteDatabase(draft).close()
        with (
            closing(sqlite3.connect(draft)) as copy,
            copy,
            connection.atomically("REPEATABLE READ READ ONLY"),
        ):
            tables = schema.tables(connection)
            for tenant in schema.tenants_of(connection):
                schema.set_locally(connection, TENANT_SETTING, tenant)
                for table, columns in tables.items():
                    own = f"{_select(table, columns)} WHERE tenant = {sql.quote(tenant, connection)}"
                    insert = (
                        f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
                    )
                    copy.executemany(insert, read(connection, own, columns))
        # Closing would copy the log into the file too, but would say nothing if that failed.
        with closing(sqlite3.connect(draft)) as copy:
            copy.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def write(connection: Connection, table: str, columns: Columns, rows: Iterable[Row]) -> None:
    with connection.cursor().copy(f"COPY {table} ({', '.join(columns)}) FROM STDIN (FORMAT binary)") as copy:
        copy.set_types(list(columns.values()))
        for row in rows:
            copy.write_row(row)


def read(connection: Connection, select: str, columns: Columns) -> Iterator[Row]:
    with connection.cursor().copy(f"COPY ({select}) TO STDOUT (FORMAT binary)") as copy:
        copy.set_types(list(columns.values()))
        yield from copy.rows()


def _select(table: str, columns: Columns) -> str:
    return f"SELECT {', '.join(columns)} FROM {table}"
