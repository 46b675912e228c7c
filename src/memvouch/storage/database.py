"""What a back end provides: transactions that belong to one tenant."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from enum import Enum, auto
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import msgspec

from memvouch.model.errors import LimitExceeded, StoreCorrupt
from memvouch.storage.index_files import IndexFiles

T = TypeVar("T")
Row = tuple[Any, ...]


class Mode(Enum):
    READ = auto()
    """Changes nothing."""
    TRACE = auto()
    """Writes to one run, and never overlaps with the tenant's WRITE."""
    SCOPED = auto()
    """As TRACE, and changes the scopes that it holds."""
    WRITE = auto()
    """The tenant's only writer until it ends."""


class Transaction(ABC):
    """Statements name their parameters as `:name`, and a list as `IN :name`. `:tenant` is always bound.

    A subquery names `:tenant` itself, and not the outer row's, or Citus would send it to every worker.
    """

    shares_tenant = False
    """Whether others may write to the tenant meanwhile, unless `hold` keeps them out."""

    def __init__(self, tenant: str) -> None:
        self.tenant = tenant
        self._queue: dict[str, list[Mapping[str, Any]]] = {}

    def rows(self, sql: str, /, **parameters: Any) -> Iterable[Row]:
        self.flush()
        return self.rows_before_queue(sql, **parameters)

    def rows_before_queue(self, sql: str, /, **parameters: Any) -> Iterable[Row]:
        parameters["tenant"] = self.tenant
        return self._execute(sql, parameters)

    def stream(self, sql: str, /, **parameters: Any) -> Iterable[Row]:
        """As `rows`, for a result too large to hold. Other statements may run meanwhile. An order must have no ties."""
        return self.rows(sql, **parameters)

    def row(self, sql: str, /, **parameters: Any) -> Row | None:
        return next(iter(self.rows(sql, **parameters)), None)

    def column(self, sql: str, /, **parameters: Any) -> list[Any]:
        return [row[0] for row in self.rows(sql, **parameters)]

    def run(self, sql: str, /, **parameters: Any) -> None:
        self.rows(sql, **parameters)

    def later(self, sql: str, /, **parameters: Any) -> None:
        """Queue a statement until the next read or the commit. Like ones go together, and inserts first."""
        parameters["tenant"] = self.tenant
        self._queue.setdefault(sql, []).append(parameters)

    def insert(self, table: str, on_conflict: str = "", /, **values: Any) -> None:
        values["tenant"] = self.tenant
        self._queue.setdefault(_insert_statement(table, tuple(values), on_conflict), []).append(values)

    def hold(self, exclusive: Collection[str], shared: Collection[str] = ()) -> None:  # noqa: B027 - a lone writer holds all
        """Lock these names of the tenant before the next read, and until the end."""

    def flush(self) -> None:
        if self._queue:
            queued, self._queue = self._queue, {}
            for sql in sorted(queued, key=lambda sql: not sql.startswith("INSERT")):
                self._execute_many(sql, queued[sql])

    @abstractmethod
    def _execute(self, sql: str, parameters: dict[str, Any]) -> Iterable[Row]: ...

    @abstractmethod
    def _execute_many(self, sql: str, batch: Sequence[Mapping[str, Any]]) -> None: ...


class Database(ABC):
    index_files: IndexFiles | None = None
    """Only where every process shares one disk, so that an erasure reaches them all."""

    @abstractmethod
    def transaction(
        self, tenant: str, mode: Mode, run_id: str | None = None
    ) -> AbstractContextManager[Transaction]:
        """Commits durably on a clean exit. A failure of the database itself is raised as `Unavailable`."""

    @abstractmethod
    def tenants(self) -> list[str]: ...

    def tenants_within_reach(self) -> list[str]:
        """As `tenants`, less those on a Citus worker that is down. It is empty only if there is none at all."""
        return self.tenants()

    def distribute(self) -> bool:
        """Spread the tenants over the workers of a Citus cluster. False if there is none, or they are already."""
        return False

    @abstractmethod
    def scrub(self, tenant: str) -> list[str]:
        """Clear deleted data from the files that hold this tenant, and say what could not be cleared."""

    def compact(self, tenant: str) -> list[str]:
        """As `scrub`, and give free space back. Everyone may have to wait for it."""
        return self.scrub(tenant)

    def is_sparse(self) -> bool:
        """Whether `compact` would give back enough space to be worth the wait. Free space is reused anyway."""
        return False

    @abstractmethod
    def backup(self, target: Path) -> None: ...

    @abstractmethod
    def restore(self, source: Path) -> None: ...

    @abstractmethod
    def close(self) -> None: ...


@cache
def _insert_statement(table: str, columns: tuple[str, ...], on_conflict: str) -> str:
    sql = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join(f':{name}' for name in columns)})"
    return f"{sql} ON CONFLICT {on_conflict}" if on_conflict else sql


_decoder = cast("Callable[[object], msgspec.json.Decoder[Any]]", cache(msgspec.json.Decoder))


def encode(value: object) -> str:
    return msgspec.json.encode(value).decode()


def as_pattern(text: str) -> str:
    """For LIKE, to find this string in a body. It may match others too."""
    # Only PostgreSQL reads a backslash in a pattern as an escape, so each becomes "any character".
    return encode(text).replace("\\", "_").replace("%", "_")


def encode_readable(value: T, shape: type[T]) -> str:
    """For a value with bounded fields, which masking can lengthen. One unreadable row would block an erasure."""
    body = encode(value)
    try:
        _decoder(shape).decode(body)
    except msgspec.ValidationError as error:
        raise LimitExceeded(f"This cannot be stored: {error}. Shorten it.") from None
    return body


def decode(body: str, shape: type[T]) -> T:
    try:
        value: T = _decoder(shape).decode(body)
    except (msgspec.DecodeError, TypeError) as error:
        raise corrupt(str(error)) from error
    return value


def column_as(convert: Callable[[Any], T], stored: object) -> T:
    try:
        return convert(stored)
    except (TypeError, ValueError, OverflowError) as error:
        raise corrupt(str(error)) from error


def corrupt(problem: str) -> StoreCorrupt:
    return StoreCorrupt(f"A stored record cannot be read ({problem}). Restore the store from a backup.")
