"""The link to a store in this process."""

from datetime import UTC, datetime
from typing import Protocol, TypeVar

from msgspec import Struct

from memvouch.api import telemetry
from memvouch.engine.context import Context
from memvouch.engine.engine import Engine
from memvouch.engine.operation import Link, Operation
from memvouch.model.access import Caller, Duty
from memvouch.model.errors import InvalidInput

R = TypeVar("R")


class StoreLink(Link, Protocol):
    def close(self) -> None: ...


class EmbeddedLink:
    def __init__(self, engine: Engine, tenant: str, caller: Caller, *, owns_engine: bool = False) -> None:
        self.engine = engine
        self.tenant = tenant
        self.caller = caller
        self._owns_engine = owns_engine

    def call(self, operation: Operation[..., R], arguments: Struct, run_id: str | None = None) -> R:
        context = Context(self.engine, self.tenant, self.caller, operation.duty, run_id)
        return telemetry.traced(
            operation, arguments, self.tenant, lambda: operation.perform(context, arguments)
        )

    def context(self, duty: Duty) -> Context:
        return Context(self.engine, self.tenant, self.caller, duty)

    def close(self) -> None:
        if self._owns_engine:
            self.engine.close()


def embedded(link: Link, what: str) -> EmbeddedLink:
    if not isinstance(link, EmbeddedLink):
        raise InvalidInput(
            f"{what} needs the database itself, so it cannot be done through a server. "
            "Open the store by its path or its database's address."
        )
    return link


def now_of(link: Link) -> datetime:
    """Read the clock of an embedded store, or else this machine's."""
    return link.engine.now() if isinstance(link, EmbeddedLink) else datetime.now(UTC)
