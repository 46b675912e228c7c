"""Noticing that a journal went back in time together with its store, because both are on one server.

No row can show that, since every row went back too. Two things can: the server's account of its last recovery,
and a running process that has seen a line which is now gone. Whoever notices stops all the others.
"""

from collections.abc import Callable, Sequence
from datetime import datetime

from memvouch.model.errors import JournalMissing
from memvouch.rules.continuity import Era, Promotion, break_between
from memvouch.storage.database import Row
from memvouch.storage.postgres.exchange import Connection

SCHEMA = "memvouch_journal"
LINES = f"{SCHEMA}.lines"
_ERA = f"{SCHEMA}.era"

_OPENING = "substr(line, 1, 256)"
"""Of a line, enough to tell it from another at the same position."""
_PRESENT_ERA = (
    f"(SELECT system_identifier FROM pg_control_system()) || '/' || '{LINES}'::regclass::oid,"
    " ('x' || left(pg_walfile_name(pg_current_wal_lsn()), 8))::bit(32)::bigint"
)
# A server that only tried to stream reports the start of a segment, where a restore from an archive also ends.
_PROMOTION = """
    EXISTS (SELECT FROM pg_settings WHERE setting != '' AND name IN ('recovery_target', 'recovery_target_lsn',
        'recovery_target_name', 'recovery_target_time', 'recovery_target_xid')),
    coalesce(pg_last_wal_receive_lsn() >= pg_last_wal_replay_lsn() AND (
        (pg_last_wal_receive_lsn() - '0/0') % pg_size_bytes(current_setting('wal_segment_size')) != 0
        OR pg_last_xact_replay_timestamp() > pg_postmaster_start_time()), false)
"""
# Asked with every call, as a pooler keeps our connection open while the server behind it changes.
_HEAD = (
    f"SELECT position, opening, broken, pg_postmaster_start_time(), e.tableoid, accepted_at FROM {_ERA} e"
    f" LEFT JOIN (SELECT position, {_OPENING} AS opening FROM {LINES} WHERE name = $1"
    " ORDER BY position DESC LIMIT 1) AS last ON true"
)


def server_of(connection: Connection) -> int:
    """The same number for all of a server's databases, and for its replicas."""
    [(identifier,)] = connection.execute("SELECT system_identifier FROM pg_control_system()")
    return int(identifier)


def start_watching(connection: Connection) -> None:
    if (
        connection.execute(
            f"SELECT FROM pg_tables WHERE (schemaname, tablename) = ('{SCHEMA}', 'era')"
        ).fetchone()
        is None
    ):
        connection.execute(
            f"CREATE TABLE {_ERA} (origin, timeline, broken, accepted_at) AS SELECT {_PRESENT_ERA}, '', now()"
        )
        # A server that publishes all its tables refuses to update one whose rows it cannot identify.
        connection.execute(f"ALTER TABLE {_ERA} REPLICA IDENTITY FULL")


class Watch:
    def __init__(self, rows: Callable[..., Sequence[Row]], place: str) -> None:
        self._rows = rows
        self._place = place
        self._examined: list[object] = []
        """The server, the table and the decision under which the journal was last found whole."""
        self._accepted_at: datetime | None = None
        self._seen: dict[str, tuple[int, bytes]] = {}
        """The last line of each log that this process has seen."""

    def head(self, name: str) -> int | None:
        while True:
            [(position, opening, broken, *circumstances)] = self._rows(_HEAD, name)
            if broken:
                raise self._refusal(broken)
            if circumstances == self._examined:
                break
            if self._examine():
                self._examined = circumstances
        if position is None:
            return None
        self._seen[name] = max((position, opening), self._seen.get(name, (0, b"")))
        return int(position)

    def accept(self) -> bool:
        """Take the journal as it is, for every process. False if there was nothing to accept."""
        self._examine()
        accept = f"UPDATE {_ERA} SET broken = '', accepted_at = now() WHERE broken != '' RETURNING 1"
        return bool(self._rows(accept))

    def _examine(self) -> bool:
        """Record the present era, and any break before it. True if there was none."""
        [(origin, timeline, accepted_at, *found)] = self._rows(
            f"SELECT origin, timeline, accepted_at, {_PRESENT_ERA}, {_PROMOTION} FROM {_ERA}"
        )
        before, now = Era(origin, timeline), Era(*found[:2])
        if self._accepted_at is None or accepted_at > self._accepted_at:
            self._accepted_at, self._seen = accepted_at, {}
        broken = break_between(before, now, Promotion(*found[2:])) or self._loss()
        if broken or now != before:
            self._rows(
                f"UPDATE {_ERA} SET origin = $1, timeline = $2, broken = coalesce(nullif(broken, ''), $3)"
                " WHERE accepted_at = $4",
                *(now.origin, now.timeline, broken, accepted_at),
            )
        return not broken

    def _loss(self) -> str:
        select = f"SELECT {_OPENING} FROM {LINES} WHERE name = $1 AND position = $2"
        for name, (position, opening) in list(self._seen.items()):
            if self._rows(select, name, position) != [(opening,)]:
                return "it lacks an entry that a running process had seen"
        return ""

    def _refusal(self, broken: str) -> JournalMissing:
        return JournalMissing(
            f"The journal in {self._place} may have gone back in time with the store: {broken}. What was revoked "
            "or erased since could be served again, so nothing is served. Put back a newer copy, or run "
            "`memvouch restore --accept-journal-loss` and repeat those changes before agents return."
        )
