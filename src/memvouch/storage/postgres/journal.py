"""The journal in a PostgreSQL database of its own, which every copy of a server can reach."""

from collections.abc import Sequence
from contextlib import suppress

from psycopg import errors, sql

from memvouch.model.errors import InvalidInput
from memvouch.storage import addresses
from memvouch.storage.database import Row
from memvouch.storage.journal import HEADER, Journal, missing
from memvouch.storage.postgres import continuity, schema
from memvouch.storage.postgres.connections import Parameters, Pool, parameters_of
from memvouch.storage.postgres.continuity import LINES, SCHEMA
from memvouch.storage.postgres.database import PostgresDatabase
from memvouch.storage.postgres.exchange import Connection
from memvouch.storage.postgres.transaction import lock_key

_CONNECTIONS = 4
_LONGEST_DATABASE_NAME = 63


class PostgresJournal(Journal):
    def __init__(self, parameters: Parameters, place: str, store: PostgresDatabase | None) -> None:
        self.place = place
        self._pool = Pool(parameters, f"The journal in {place}", _CONNECTIONS)
        self._watch: continuity.Watch | None = None
        """Only on the store's own server. Elsewhere, a journal that went back shows by being behind the store."""
        with self._pool.apart() as connection, connection.atomically():
            self._prepare(connection)
            if store is not None and _shares_server(connection, store):
                continuity.start_watching(connection)
                self._watch = continuity.Watch(self._rows, place)

    @classmethod
    def at(cls, address: str, store: PostgresDatabase | None = None) -> "PostgresJournal":
        return cls(parameters_of(address), addresses.shown(address), store)

    @classmethod
    def beside(cls, database: PostgresDatabase, *, create: bool) -> "PostgresJournal":
        """In the database NAME_journal on the store's own server."""
        with database.pool.apart() as connection:
            name = f"{connection.info.dbname}_journal"
            if len(name.encode()) > _LONGEST_DATABASE_NAME:
                raise _no_default(name, "that name is too long")
            place = f"the database {name}"
            if connection.execute("SELECT FROM pg_database WHERE datname = $1", [name]).fetchone() is None:
                if not create:
                    raise missing(place)
                _create_database(connection, name)
        return cls(database.pool.parameters | {"dbname": name}, place, database)

    def start(self, name: str) -> int:
        self._rows(
            f"INSERT INTO {LINES} VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", name, len(HEADER), HEADER
        )
        return len(HEADER)

    def head(self, name: str) -> int | None:
        if self._watch is not None:
            return self._watch.head(name)
        rows = self._rows(
            f"SELECT position FROM {LINES} WHERE name = $1 ORDER BY position DESC LIMIT 1", name
        )
        return rows[0][0] if rows else None

    def lines(self, name: str, after: int) -> tuple[list[bytes], int]:
        select = f"SELECT line, position FROM {LINES} WHERE name = $1 AND position > $2 ORDER BY position"
        rows = self._rows(select, name, after)
        return [line for line, _ in rows], rows[-1][1] if rows else after

    def append_line(self, name: str, line: bytes) -> int:
        if (head := self.head(name)) is None:
            raise missing(self.place)
        # Sent again after a lost connection, it fails on the key instead of being added twice.
        self._rows(f"INSERT INTO {LINES} VALUES ($1, $2, $3)", name, head + len(line), line)
        if self._watch is not None:
            # This may be the only process that will ever have seen the line.
            self._watch.head(name)
        return head + len(line)

    def accept_rewind(self) -> bool:
        return self._watch is not None and self._watch.accept()

    def close(self) -> None:
        self._pool.close()

    def _rows(self, statement: str, *values: object) -> Sequence[Row]:
        with self._pool.begun(lambda connection: connection.exchange([(statement, values)])) as rows:
            return rows

    def _prepare(self, connection: Connection) -> None:
        if schema.exists(connection, schema.NAME):
            raise InvalidInput(
                f"{self.place} holds a store, and a restore of it would take the journal back too. "
                "Give the journal a database of its own."
            )
        connection.execute("SELECT pg_advisory_xact_lock($1)", [lock_key()])
        schema.create(connection, SCHEMA, self.place)
        if connection.execute("SELECT FROM pg_tables WHERE schemaname = $1", [SCHEMA]).fetchone() is None:
            connection.execute(
                f'CREATE TABLE {LINES} (name text COLLATE "C", position bigint, line bytea NOT NULL,'
                " PRIMARY KEY (name, position))"
            )


def _shares_server(connection: Connection, store: PostgresDatabase) -> bool:
    with store.pool.begun(continuity.server_of) as server:
        return server == continuity.server_of(connection)


def _create_database(connection: Connection, name: str) -> None:
    try:
        with suppress(errors.DuplicateDatabase, errors.UniqueViolation):
            connection.execute(sql.SQL("CREATE DATABASE {} TEMPLATE template0").format(sql.Identifier(name)))
    except errors.InsufficientPrivilege:
        statement = sql.SQL("CREATE DATABASE {} OWNER {}")
        wanted = statement.format(sql.Identifier(name), sql.Identifier(connection.info.user)).as_string()
        raise _no_default(
            name,
            f"{connection.info.user} may not create it",
            f"Have a superuser run `{wanted}`. Or have another database made",
        ) from None


def _no_default(name: str, problem: str, step: str = "Have a database made for it") -> InvalidInput:
    return InvalidInput(
        f"The journal would be in the database {name}, but {problem}. {step}, and name that "
        "or a shared folder in `journal=` or MEMVOUCH_JOURNAL, the same for every process."
    )
