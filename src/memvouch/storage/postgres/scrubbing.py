"""Clearing deleted text from PostgreSQL's files, as far as a client can."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from psycopg import errors

from memvouch.storage.migrations import TEXT_COLUMNS
from memvouch.storage.postgres import citus, schema
from memvouch.storage.postgres.exchange import Connection

_REWRITTEN_BYTES = 32 << 20
"""Rewriting a table makes every tenant wait, so it is done only while that takes a moment."""
_PATIENCE_SECONDS = 5
_POLL_SECONDS = 0.05

_BEYOND_REACH = (
    "PostgreSQL's write-ahead log, until it is reused, its replicas, archives and snapshots, its own log if that "
    "records statements, and the disk's free space: they keep old rows for as long as their operator keeps them."
)


_Ask = Callable[[str], str]
"""Runs a statement where the table's files are, and gives its one value."""


def scrub(connection: Connection, tenant: str) -> list[str]:
    """Rewrite the tables that hold text, or on Citus the tenant's shards of them."""
    distributed = citus.distributed(connection)
    # VACUUM runs in no transaction, so outside a session of our own it can have no timeout, and must not wait at all.
    may_wait = not (connection.is_pooled or distributed)
    if may_wait:
        connection.execute("SET lock_timeout = '250ms'")
    deadline, erased_by, left = time.monotonic() + _PATIENCE_SECONDS, "", []
    for name, columns in schema.tables(connection).items():
        if TEXT_COLUMNS.isdisjoint(columns):
            continue
        table = f"{schema.NAME}.{name}"
        ask: _Ask = partial(_ask, connection)
        stored_as = table
        if name in distributed:
            worker, stored_as = citus.shard_of(connection, table, tenant)
            ask = worker.ask
        erased_by = erased_by or ask("SELECT pg_current_xact_id()::xid::text")
        size = int(
            ask(f"SELECT sign(pg_relation_size('{stored_as}'))::int * pg_total_relation_size('{stored_as}')")
        )
        if size and (
            size > _REWRITTEN_BYTES or not _rewritten(ask, stored_as, erased_by, deadline, may_wait)
        ):
            ask(f"VACUUM (SKIP_LOCKED, TRUNCATE off) {stored_as}")
            left.append(table)
    if not left:
        return [_BEYOND_REACH]
    return [
        "Old rows in the files of tables that were too large or too busy to rewrite. No query returns them, and "
        f"their space will be reused. To clear them now, run `VACUUM FULL {', '.join(left)}` as their owner.",
        _BEYOND_REACH,
    ]


def _ask(connection: Connection, statement: str) -> str:
    cursor = connection.execute(statement)
    return str(cursor.fetchall()[0][0]) if cursor.description else ""


def _rewritten(ask: _Ask, table: str, erased_by: str, deadline: float, may_wait: bool) -> bool:
    """A rewrite keeps the rows that an older snapshot could see. `relfrozenxid` tells how old that was."""
    while True:
        with suppress(errors.LockNotAvailable):
            ask(f"VACUUM (FULL, SKIP_LOCKED {not may_wait}) {table}")
        outcome = ask(
            f"SELECT CASE WHEN age(relfrozenxid) <= age('{erased_by}'::xid) THEN 'cleared'"
            f" WHEN pg_has_role(relowner, 'USAGE') THEN 'busy' ELSE 'not ours' END"
            f" FROM pg_class WHERE oid = '{table}'::regclass"
        )
        if outcome != "busy" or time.monotonic() > deadline:
            return outcome == "cleared"
        time.sleep(_POLL_SECONDS)
