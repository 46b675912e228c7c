"""One tenant's transaction on PostgreSQL, in as few round trips as its reads allow."""

import hashlib
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import count
from typing import Any

import psycopg

from memvouch.storage.database import Mode, Row, Transaction
from memvouch.storage.migrations import TENANT_SETTING
from memvouch.storage.postgres import citus
from memvouch.storage.postgres.exchange import Connection, Statement
from memvouch.storage.postgres.settings import WAIT_SECONDS

_PARAMETER = re.compile(r"'[^']*'|(?P<list>\b(?P<negated>NOT )?IN )?(?<!:):(?P<name>\w+)")
_ORDERED = re.compile(r" ORDER BY (?!.*\bLIMIT\b)[^()]*$")
_FIRST_FETCH, _LARGEST_FETCH = 256, 4096
_SENT_AT_ONCE = 1000

_AS_TENANT = f"SELECT set_config('{TENANT_SETTING}', :tenant, true)"
# A process that hangs loses its locks before those who wait for them give up.
_LOCKING = f"{_AS_TENANT}, set_config('idle_in_transaction_session_timeout', '{WAIT_SECONDS - 10}s', true)"
_READ_COMMITTED = "BEGIN ISOLATION LEVEL READ COMMITTED"
# A reader keeps one snapshot. The others take one for each statement, so they see all that came before a lock.
# A WRITE waits for the scopes' writers first and for traces second, so no recall queues behind it for a bulk load.
_OPENINGS = {
    Mode.READ: ("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", _AS_TENANT),
    Mode.TRACE: (
        _READ_COMMITTED,
        f"{_LOCKING}, pg_advisory_xact_lock_shared(:traces), pg_advisory_xact_lock(:run)",
    ),
    Mode.SCOPED: (
        _READ_COMMITTED,
        f"{_LOCKING}, pg_advisory_xact_lock_shared(:writers), pg_advisory_xact_lock(:run)",
    ),
    Mode.WRITE: (
        _READ_COMMITTED,
        f"{_LOCKING}, pg_advisory_xact_lock(:writers), pg_advisory_xact_lock(:traces)",
    ),
}

_Binding = tuple[str, bool]
"""A parameter's name, and whether it is a list."""


@lru_cache(maxsize=1024)
def translated(sql: str) -> tuple[str, tuple[_Binding, ...]]:
    """A list is bound as one array, so that its length is not limited and the statement is reused."""
    bindings: dict[_Binding, int] = {}

    def numbered(match: re.Match[str]) -> str:
        if (name := match["name"]) is None:
            return match[0]
        number = bindings.setdefault((name, bool(match["list"])), len(bindings) + 1)
        if match["list"]:
            return f"{'!= ALL' if match['negated'] else '= ANY'}(${number})"
        return f"${number}"

    return _PARAMETER.sub(numbered, sql), tuple(bindings)


def _statement(sql: str, parameters: Mapping[str, Any]) -> Statement:
    text, bindings = translated(sql)
    return text, [list(parameters[name]) if is_list else parameters[name] for name, is_list in bindings]


def lock_key(*names: str) -> int:
    """For an advisory lock. Those are granted in order of arrival, so recalls cannot starve a revocation."""
    digest = hashlib.blake2b("\0".join(names).encode(), digest_size=8, person=b"memvouch").digest()
    return int.from_bytes(digest, signed=True)


@lru_cache(maxsize=256)
def _locking(exclusive: tuple[bool, ...]) -> str:
    calls = (
        f"pg_advisory_xact_lock{'' if alone else '_shared'}(${n})" for n, alone in enumerate(exclusive, 1)
    )
    return f"SELECT {', '.join(calls)}"


class PostgresTransaction(Transaction):
    """Whatever needs no answer travels with the next read, or the commit. The first read, asked again, is free."""

    def __init__(self, connection: Connection, tenant: str, mode: Mode, run_id: str | None) -> None:
        super().__init__(tenant)
        self._connection = connection
        self.shares_tenant = mode in (Mode.TRACE, Mode.SCOPED)
        opening = {
            "tenant": tenant,
            "traces": lock_key(tenant),
            "writers": lock_key(tenant, "writers", ""),
            "run": lock_key(tenant, run_id or ""),
        }
        self._unsent = [_statement(sql, opening) for sql in _OPENINGS[mode]]
        self._in_pages = connection.on_citus and mode is Mode.READ
        if connection.on_citus:
            self._unsent += citus.opening(connection, tenant)
        self._begun = False
        self._first_read: tuple[Statement, list[Row]] | None = None
        self._streams = count()

    def rows(self, sql: str, /, **parameters: Any) -> Iterable[Row]:
        super().flush()
        return self.rows_before_queue(sql, **parameters)

    def stream(self, sql: str, /, **parameters: Any) -> Iterator[Row]:
        self.flush()
        cursor = f"stream_{next(self._streams)}"
        select, values = _statement(sql, parameters | {"tenant": self.tenant})
        if self._in_pages and _ORDERED.search(select):
            return self._paged(cursor, select, values)
        return self._fetched(cursor, select, values)

    def hold(self, exclusive: Collection[str], shared: Collection[str] = ()) -> None:
        if self.shares_tenant:
            super().flush()
            # In one order for all, so that two transactions cannot each wait for the other.
            names = sorted({*exclusive, *shared})
            sql = _locking(tuple(name in exclusive for name in names))
            self._unsent.append((sql, [lock_key(self.tenant, "name", name) for name in names]))
            self._first_read = None

    def flush(self) -> None:
        super().flush()
        if self._unsent:
            self._send()

    def commit(self) -> None:
        super().flush()
        self._send(("COMMIT", ()))

    def roll_back(self) -> None:
        # If this fails too, the pool closes the connection, which has the same effect.
        with suppress(psycopg.Error):
            self._connection.exchange([("ROLLBACK", ())], prepare=False)

    def _execute(self, sql: str, parameters: dict[str, Any]) -> Iterable[Row]:
        statement = _statement(sql, parameters)
        first, self._first_read = self._first_read, None
        if first is not None and first[0] == statement:
            return first[1]
        rows = self._send(statement)
        if not self._begun:
            self._begun, self._first_read = True, (statement, rows)
        return rows

    def _execute_many(self, sql: str, batch: Sequence[Mapping[str, Any]]) -> None:
        self._first_read = None
        for parameters in batch:
            self._unsent.append(_statement(sql, parameters))
            if len(self._unsent) >= _SENT_AT_ONCE:
                self._send()

    def _send(self, *last: Statement) -> list[Row]:
        unsent, self._unsent = self._unsent, []
        return self._connection.exchange([*unsent, *last])

    def _paged(self, cursor: str, select: str, values: Sequence[object]) -> Iterator[Row]:
        """Citus brings all of a cursor's rows from the worker at once, so the first pages go without one."""
        given = 0
        for wanted in (_FIRST_FETCH, _LARGEST_FETCH):
            rows = self._connection.exchange(
                [(f"{select} LIMIT {wanted} OFFSET {given}", values)], prepare=False
            )
            yield from rows
            if len(rows) < wanted:
                return
            given += wanted
        yield from self._fetched(cursor, f"{select} OFFSET {given}", values)

    def _fetched(self, cursor: str, select: str, values: Sequence[object]) -> Iterator[Row]:
        """In growing batches, because many callers stop after a page."""
        wanted, before = _FIRST_FETCH, [(f"DECLARE {cursor} NO SCROLL CURSOR FOR {select}", values)]
        while True:
            rows = self._connection.exchange([*before, (f"FETCH {wanted} FROM {cursor}", ())], prepare=False)
            yield from rows
            if len(rows) < wanted:
                return
            wanted, before = min(4 * wanted, _LARGEST_FETCH), []
