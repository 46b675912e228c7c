"""Who is calling. The credential alone decides: no header, argument or address can name someone else."""

from typing import TypeVar

from msgspec import Struct

from memvouch.api.links import EmbeddedLink
from memvouch.api.methods import Blocking
from memvouch.api.store import Store
from memvouch.engine.engine import Engine
from memvouch.engine.operation import Operation
from memvouch.model.access import Caller
from memvouch.model.errors import Unauthenticated
from memvouch.operations.admin import keys
from memvouch.server.oidc import Issuers
from memvouch.server.settings import Settings

R = TypeVar("R")


def is_oidc(credential: str) -> bool:
    return credential.count(".") == 2 and credential.isascii()


class Identities:
    def __init__(self, engine: Engine, settings: Settings) -> None:
        self._engine = engine
        self.issuers = Issuers(settings.oidc, engine.now)

    def authenticate(self, credential: str) -> tuple[str, Caller]:
        """The tenant and the caller of an API key, a run token or an OIDC token; or `Unauthenticated`."""
        if not credential:
            raise Unauthenticated(
                "Send an API key, a run token or an OIDC token as `Authorization: Bearer ...`."
            )
        if is_oidc(credential):
            return self.issuers.identify(credential)
        return keys.identify(self._engine, credential)

    def store_for(self, tenant: str, caller: Caller) -> Store:
        """The store as a remote client would have it, in this process. Authenticate again for each request."""
        return Store(_CallersLink(EmbeddedLink(self._engine, tenant, caller)), Blocking)


class _CallersLink:
    """Not an embedded link, so that `acting_as`, backups and restores are refused."""

    def __init__(self, link: EmbeddedLink) -> None:
        self._link = link

    def call(self, operation: Operation[..., R], arguments: Struct, run_id: str | None = None) -> R:
        return self._link.call(operation, arguments, run_id)

    def close(self) -> None:
        """The engine is the server's."""
