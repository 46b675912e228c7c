"""Several prepared statements in one round trip.

psycopg's own pipeline wakes the server for each statement, and costs a recall more time than the database does.
"""

import hashlib
import selectors
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, TypeVar

import psycopg
from psycopg import abc
from psycopg.adapt import PyFormat, Transformer
from psycopg.errors import ConnectionFailure
from psycopg.pq import ConnStatus, DiagnosticField, ExecStatus, Format, TransactionStatus
from psycopg.pq.abc import PGresult

from memvouch.storage.database import Row
from memvouch.storage.postgres import settings
from memvouch.storage.postgres.settings import WAIT_SECONDS, Settings

T = TypeVar("T")

Statement = tuple[str, Sequence[object]]
"""SQL with $1, $2 and so on, and their values."""

_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)
_NOT_THIS_SESSION = (b"26000", b"42P05")
"""A prepared statement is gone, or is there already."""


class Connection(psycopg.Connection[Row]):
    patience: float | None = 1.5 * WAIT_SECONDS
    """The seconds of silence after which the server is given up. Its own timeouts are no use if it is stuck."""

    on_citus = False

    _borrowing: str | None = None
    """Behind a pooler, the statement that sets each transaction up."""

    @property
    def is_pooled(self) -> bool:
        """Whether the next transaction may run in another session, and other programs in this one."""
        return self._borrowing is not None

    def set_up(self, wanted: Settings) -> None:
        # A pooler makes up the process id that it gives its clients, so that it can route their cancellations.
        if self.execute("SELECT pg_backend_pid()").fetchone() == (self.info.backend_pid,):
            self.execute(settings.for_session(wanted))
        else:
            self._borrowing = settings.for_transaction(wanted)

    @contextmanager
    def atomically(self, mode: str = "READ COMMITTED") -> Iterator[None]:
        """A transaction with our settings, for psycopg's own statements. Inside another it is a savepoint."""
        outermost = self.pgconn.transaction_status == TransactionStatus.IDLE
        with self.transaction():
            if outermost:
                self.execute(f"SET TRANSACTION ISOLATION LEVEL {mode}; {self._borrowing or ''}")
            yield

    def wait(self, gen: abc.PQGen[T], *args: Any, **kwargs: Any) -> T:
        """psycopg's own statements, which `exchange` does not carry, wait here."""
        try:
            return super().wait(self._impatient(gen), *args, **kwargs)
        except _SilenceError:
            self.close()
            raise

    def exchange(self, statements: Sequence[Statement], *, prepare: bool = True) -> list[Row]:
        """The rows of the last statement. One that fails stops the rest, and ends the connection."""
        if self._borrowing is not None:
            # A prepared statement would stay in the session.
            prepare = False
            if self.pgconn.transaction_status == TransactionStatus.IDLE:
                # Without a BEGIN, the statements of one exchange are still one transaction.
                at = int(statements[0][0].startswith("BEGIN"))
                statements = [*statements[:at], (self._borrowing, ()), *statements[at:]]
        try:
            self.pgconn.enter_pipeline_mode()
            for sql, values in statements:
                self._send(sql, values, prepare and not sql.startswith("SET "))
            self.pgconn.pipeline_sync()
            result = self._last_result()
            self.pgconn.exit_pipeline_mode()
        except BaseException:
            # Answers may still be on their way; and a COMMIT after a failure would roll back without a word.
            if not self.broken:
                self.close()
            raise
        if not result.ntuples:
            return []
        self._values.set_pgresult(result)
        rows: list[Row] = self._values.load_rows(0, result.ntuples, tuple)
        self._values.set_pgresult(None)
        return rows

    @cached_property
    def _values(self) -> abc.Transformer:
        return Transformer(self.adapters)

    @cached_property
    def _names(self) -> dict[tuple[str, object], bytes]:
        return {}

    def _send(self, sql: str, values: Sequence[object], prepare: bool) -> None:
        dumped = self._values.dump_sequence(values, [PyFormat.AUTO] * len(values))
        types, formats = self._values.types, self._values.formats
        if not prepare:
            self.pgconn.send_query_params(sql.encode(), dumped, types, formats, Format.BINARY)
            return
        if (name := self._names.get((sql, types))) is None:
            # By its text, so that a pooler which mixes sessions up can never run another statement in its place.
            digest = hashlib.blake2b(repr((sql, types)).encode(), digest_size=16).hexdigest()
            name = self._names[sql, types] = f"memvouch_{digest}".encode()
            self.pgconn.send_prepare(name, sql.encode(), types)
        self.pgconn.send_query_prepared(name, dumped, formats, Format.BINARY)

    def _last_result(self) -> PGresult:
        pgconn, last, failure = self.pgconn, None, None
        while pgconn.flush():
            self._wait(selectors.EVENT_READ | selectors.EVENT_WRITE)
        while pgconn.status == ConnStatus.OK:
            if pgconn.is_busy():
                self._wait(selectors.EVENT_READ)
            elif (result := pgconn.get_result()) is None:
                continue
            elif result.status == ExecStatus.FATAL_ERROR:
                failure = failure or _error_of(result)
            elif result.status != ExecStatus.PIPELINE_SYNC:
                last = result
            elif failure is None and last is not None:
                return last
            else:
                break
        raise failure or psycopg.DatabaseError("the connection was lost")

    def _wait(self, events: int) -> None:
        with _Selector() as selector:
            selector.register(self.pgconn.socket, events)
            if not selector.select(self.patience):
                raise _SilenceError(self.patience)
        self.pgconn.consume_input()

    def _impatient(self, work: abc.PQGen[T]) -> abc.PQGen[T]:
        """psycopg resumes it several times a second, whether or not the socket is ready."""
        heard = time.monotonic()
        try:
            wanted = next(work)
            while True:
                if ready := (yield wanted):
                    heard = time.monotonic()
                elif self.patience is not None and time.monotonic() - heard > self.patience:
                    raise _SilenceError(self.patience)
                wanted = work.send(ready)
        except StopIteration as done:
            result: T = done.value
            return result


def _error_of(result: PGresult) -> psycopg.DatabaseError:
    state = result.error_field(DiagnosticField.SQLSTATE)
    if state in _NOT_THIS_SESSION:
        return psycopg.DatabaseError(
            "the connection has lost its session. Put this pooler in session mode, or connect directly"
        )
    # Its details may quote a row.
    cause = result.error_field(DiagnosticField.MESSAGE_PRIMARY) or result.error_message
    kind = ConnectionFailure if state == b"08006" else psycopg.DatabaseError
    return kind(cause.decode(errors="replace"))


class _SilenceError(psycopg.OperationalError):
    def __init__(self, seconds: float | None) -> None:
        super().__init__(f"it gave no answer in {seconds:g} seconds")
