"""Clearing deleted text from PostgreSQL's files, as far as a client can."""

import time
from contextlib import suppress

from psycopg import errors

from memvouch.storage.migrations import TEXT_COLUMNS
from memvouch.storage.postgres import schema
from memvouch.storage.postgres.exchange import Connection

_REWRITTEN_BYTES = 32 << 20
"""Rewriting a table makes every tenant wait, so it is done only while that takes a moment."""
_PATIENCE_SECONDS = 5
_POLL_SECONDS = 0.05

_BEYOND_REACH = (
    "PostgreSQL's write-ahead log, until it is reused, its replicas, archives and snapshots, its own log if that "
    "records statements, and the disk's free space: they keep old rows for as long as their operator keeps them."
)


def scrub(connection: Connection) -> list[str]:
    if not connection.is_pooled:
        connection.execute("SET lock_timeout = '250ms'")
    [(erased_by,)] = connection.execute("SELECT pg_current_xact_id()::xid::text")
    deadline = time.monotonic() + _PATIENCE_SECONDS
    left = []
    for name, columns in schema.tables(connection).items():
        if TEXT_COLUMNS.isdisjoint(columns):
            continue
        table = f"{schema.NAME}.{name}"
        [(of_rows, size)] = connection.execute(
            "SELECT pg_relation_size($1), pg_total_relation_size($1)", [table]
        )
        if not of_rows:
            continue
        if size > _REWRITTEN_BYTES or not _rewritten(connection, table, erased_by, deadline):
            connection.execute(f"VACUUM (SKIP_LOCKED, TRUNCATE off) {table}")
            left.append(table)
    if not left:
        return [_BEYOND_REACH]
    return [
        "Old rows in the files of tables that were too large or too busy to rewrite. No query returns them, and "
        f"their space will be reused. To clear them now, run `VACUUM FULL {', '.join(left)}` as their owner.",
        _BEYOND_REACH,
    ]


def _rewritten(connection: Connection, table: str, erased_by: str, deadline: float) -> bool:
    """A rewrite keeps the rows that an older snapshot could see. `relfrozenxid` tells how old that was."""
    while True:
        with suppress(errors.LockNotAvailable):
            # VACUUM runs in no transaction, so behind a pooler it can have no timeout, and must not wait at all.
            connection.execute(f"VACUUM (FULL, SKIP_LOCKED {connection.is_pooled}) {table}")
        [(cleared, may_rewrite)] = connection.execute(
            "SELECT age(relfrozenxid) <= age($1::xid), pg_has_role(relowner, 'USAGE')"
            " FROM pg_class WHERE oid = $2::regclass",
            [erased_by, table],
        )
        if cleared or not may_rewrite or time.monotonic() > deadline:
            return bool(cleared)
        time.sleep(_POLL_SECONDS)
