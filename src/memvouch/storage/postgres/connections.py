"""Connections to one PostgreSQL database."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.errors import ConnectionFailure
from psycopg.pq import TransactionStatus

from memvouch.model.errors import Unavailable
from memvouch.storage import addresses
from memvouch.storage.postgres.exchange import Connection
from memvouch.storage.postgres.settings import EVERYWHERE, WAIT_SECONDS

T = TypeVar("T")
Parameters = dict[str, Any]

# The address may set any of these otherwise. They bound the wait for a machine that has gone away.
_DEFAULTS = {
    "connect_timeout": 3,
    "tcp_user_timeout": 10_000,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    # Of several hosts, libpq would take the first that answers, even a replica.
    "target_session_attrs": "read-write",
    "fallback_application_name": "memvouch",
}


def parameters_of(address: str) -> Parameters:
    addresses.require_unambiguous(address)
    try:
        return _DEFAULTS | conninfo_to_dict(address) | {"client_encoding": "UTF8"}
    except (psycopg.ProgrammingError, UnicodeError):
        # libpq's own message quotes the address.
        raise addresses.unreadable() from None


class Pool:
    """Connects when a caller needs it, so that a refusal reaches the caller at once, with its cause.

    psycopg_pool connects in the background instead: callers wait out a timeout, and recovery a back-off.
    """

    def __init__(
        self,
        parameters: Parameters,
        name: str,
        size: int,
        set_up: Callable[[Connection], object] = lambda connection: connection.set_up(EVERYWHERE),
    ) -> None:
        self.parameters = parameters
        self.name = name
        self._size = size
        self._set_up = set_up
        self._idle: list[Connection] = []
        self._inherited: list[Connection] = []
        self._places = threading.Semaphore(size)
        self._process = os.getpid()
        self._closed = False

    @contextmanager
    def begun(self, begin: Callable[[Connection], T]) -> Iterator[T]:
        """Hold a connection on which `begin` has run. If it had died while idle, `begin` runs on a new one."""
        self._take_place()
        connection = None
        try:
            try:
                connection = self._idle.pop()
                begun = begin(connection)
            except (IndexError, psycopg.Error):
                if connection is not None and not connection.broken:
                    raise
                self._close_idle()
                connection = self.connect()
                begun = begin(connection)
            yield begun
        except psycopg.Error as error:
            if connection is not None:
                connection.close()
            # Whatever broke this one, such as a restore, may have broken the statements prepared on the rest.
            # A Citus worker that is down has not, and the other workers' tenants need them.
            if not isinstance(error, ConnectionFailure):
                self._close_idle()
            raise self.failed(error) from error
        finally:
            if connection is not None:
                self._give_back(connection)
            self._places.release()

    @contextmanager
    def apart(self) -> Iterator[Connection]:
        """A connection for long work, which takes no place in the pool."""
        self._require_open()
        try:
            with self.connect() as connection:
                connection.patience = None
                yield connection
        except psycopg.Error as error:
            raise self.failed(error) from error

    def connect(self) -> Connection:
        connection = Connection.connect(
            autocommit=True, prepare_threshold=None, cursor_factory=psycopg.RawCursor, **self.parameters
        )
        try:
            self._set_up(connection)
        except BaseException:
            connection.close()
            raise
        return connection

    def failed(self, error: psycopg.Error) -> Unavailable:
        # The server's details may quote a row.
        cause = error.diag.message_primary or str(error).partition("\n")[0]
        return Unavailable(f"{self.name} failed: {cause.rstrip('.')}.")

    def close(self) -> None:
        self._closed = True
        self._leave_inherited()
        self._close_idle()

    def _take_place(self) -> None:
        self._require_open()
        self._leave_inherited()
        if not self._places.acquire(timeout=WAIT_SECONDS):
            raise Unavailable(f"{self.name} kept all {self._size} connections busy. Try again.")

    def _require_open(self) -> None:
        if self._closed:
            raise Unavailable("The store is closed. Open it again.")

    def _leave_inherited(self) -> None:
        """After a fork, the connections are still the parent's."""
        if self._process != os.getpid():
            self._inherited += self._idle
            self._idle, self._places, self._process = [], threading.Semaphore(self._size), os.getpid()

    def _give_back(self, connection: Connection) -> None:
        if connection.pgconn.transaction_status != TransactionStatus.IDLE:
            connection.close()
            return
        self._idle.append(connection)
        if self._closed:
            self._close_idle()

    def _close_idle(self) -> None:
        while True:
            try:
                self._idle.pop().close()
            except IndexError:
                return
