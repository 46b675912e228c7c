"""One tenant's transaction on PostgreSQL, in as few round trips as its reads allow."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import count
from typing import Any

import psycopg

from memvouch.storage.database import Mode, Row, Transaction
from memvouch.storage.migrations import TENANT_SETTING
from memvouch.storage.postgres.connections import WAIT_SECONDS, Connection
from memvouch.storage.postgres.values import VECTOR_COLUMN, Vector

_PARAMETER = re.compile(r"'[^']*'|(?P<list>\b(?P<negated>NOT )?IN )?(?<!:):(?P<name>\w+)")
_FIRST_FETCH, _LARGEST_FETCH = 256, 4096

_AS_TENANT = f"SELECT set_config('{TENANT_SETTING}', :tenant, true)"
# A process that hangs loses its locks before those who wait for them give up.
_LOCKING = f"{_AS_TENANT}, set_config('idle_in_transaction_session_timeout', '{WAIT_SECONDS - 10}s', true)"
# A reader keeps one snapshot. The others take one for each statement, so they see all that came before the lock.
_OPENINGS = {
    Mode.READ: ("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", _AS_TENANT),
    Mode.TRACE: (
        "BEGIN ISOLATION LEVEL READ COMMITTED",
        f"{_LOCKING}, pg_advisory_xact_lock_shared(:tenant_lock), pg_advisory_xact_lock(:run_lock)",
    ),
    Mode.WRITE: ("BEGIN ISOLATION LEVEL READ COMMITTED", f"{_LOCKING}, pg_advisory_xact_lock(:tenant_lock)"),
}

_Binding = tuple[str, Callable[[Any], object] | None]


@lru_cache(maxsize=1024)
def translated(sql: str) -> tuple[str, tuple[_Binding, ...]]:
    """A list is bound as one array, so that its length is not limited and the statement is reused."""
    bindings: dict[_Binding, int] = {}

    def numbered(match: re.Match[str]) -> str:
        if (name := match["name"]) is None:
            return match[0]
        convert = list if match["list"] else Vector if name == VECTOR_COLUMN else None
        number = bindings.setdefault((name, convert), len(bindings) + 1)
        if match["list"]:
            return f"{'!= ALL' if match['negated'] else '= ANY'}(${number})"
        return f"${number}"

    return _PARAMETER.sub(numbered, sql), tuple(bindings)


def _bound(bindings: Sequence[_Binding], parameters: Mapping[str, Any]) -> list[object]:
    return [parameters[name] if convert is None else convert(parameters[name]) for name, convert in bindings]


def lock_key(*names: str) -> int:
    """For an advisory lock. Those are granted in order of arrival, so recalls cannot starve a revocation."""
    digest = hashlib.blake2b("\0".join(names).encode(), digest_size=8, person=b"memvouch").digest()
    return int.from_bytes(digest, signed=True)


class PostgresTransaction(Transaction):
    """It begins with its first read, in one round trip. Asked again straight away, that read costs none."""

    def __init__(self, connection: Connection, tenant: str, mode: Mode, run_id: str | None) -> None:
        super().__init__(tenant)
        self._connection = connection
        self._cursor = connection.cursor(binary=True)
        self._opening: Sequence[str] = _OPENINGS[mode]
        self._run_id = run_id or ""
        self._first_read: tuple[str, dict[str, Any], list[Row]] | None = None
        self._streams = count()

    def stream(self, sql: str, /, **parameters: Any) -> Iterator[Row]:
        self.flush()
        cursor = f"stream_{next(self._streams)}"
        statement, bindings = translated(sql)
        values = _bound(bindings, parameters | {"tenant": self.tenant})
        self._cursor.execute(f"DECLARE {cursor} NO SCROLL CURSOR FOR {statement}", values, prepare=False)
        return self._fetched(cursor)

    def flush(self) -> None:
        if self._queue:
            with self._connection.pipeline():
                super().flush()

    def commit(self) -> None:
        if self._queue:
            with self._connection.pipeline():
                super().flush()
                self._connection.execute("COMMIT")
        else:
            self._connection.commit()

    def roll_back(self) -> None:
        # If this fails too, the pool closes the connection, which has the same effect.
        with suppress(psycopg.Error):
            self._connection.rollback()

    def _execute(self, sql: str, parameters: dict[str, Any]) -> Iterable[Row]:
        if self._opening:
            return self._open_with(sql, parameters)
        first, self._first_read = self._first_read, None
        if first is not None and first[:2] == (sql, parameters):
            return first[2]
        self._send(self._cursor, sql, parameters)
        return self._cursor.fetchall() if self._cursor.rownumber is not None else []

    def _execute_many(self, sql: str, batch: Sequence[Mapping[str, Any]]) -> None:
        self._first_read = None
        statement, bindings = translated(sql)
        self._connection.cursor().executemany(statement, [_bound(bindings, row) for row in batch])

    def _open_with(self, sql: str, parameters: dict[str, Any]) -> list[Row]:
        opening, self._opening = self._opening, ()
        locks = {"tenant_lock": lock_key(self.tenant), "run_lock": lock_key(self.tenant, self._run_id)}
        with self._connection.pipeline():
            for statement in opening:
                self._send(self._connection.cursor(), statement, parameters | locks)
            self._send(self._cursor, sql, parameters)
        self._first_read = sql, parameters, self._cursor.fetchall()
        return self._first_read[2]

    def _fetched(self, cursor: str) -> Iterator[Row]:
        """In growing batches, because many callers stop after a page."""
        wanted = _FIRST_FETCH
        while True:
            rows = self._cursor.execute(f"FETCH {wanted} FROM {cursor}", prepare=False).fetchall()
            yield from rows
            if len(rows) < wanted:
                return
            wanted = min(4 * wanted, _LARGEST_FETCH)

    @staticmethod
    def _send(cursor: psycopg.Cursor[Row], sql: str, parameters: Mapping[str, Any]) -> None:
        statement, bindings = translated(sql)
        cursor.execute(statement, _bound(bindings, parameters), prepare=True)
