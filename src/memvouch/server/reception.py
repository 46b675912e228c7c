"""Letting a request in: its credential, its caller's rate and its tenant's turn. The API and the console share it."""

import logging
import math
from asyncio import Semaphore
from collections import OrderedDict, defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from memvouch.api.store import Store
from memvouch.engine.engine import Engine
from memvouch.model.access import Caller
from memvouch.model.errors import RateLimited, Unauthenticated, Unavailable
from memvouch.model.ids import digest_of
from memvouch.server.identity import Identities, is_oidc
from memvouch.server.settings import Settings
from memvouch.server.sign_in import CodeFlow
from memvouch.server.throttle import Throttle

log = logging.getLogger("memvouch")

_OIDC_THREADS = 8
"""Callers who wait for a silent issuer must leave threads for the rest."""
_CREDENTIALS_MET = 20_000


class Reception:
    def __init__(self, engine: Engine, settings: Settings) -> None:
        self._limits = limits = settings.limits
        self._identities = Identities(engine, settings)
        self.single_sign_on = CodeFlow(self._identities.issuers, settings.oidc)
        self._requests = Throttle(limits.requests_per_second, 2 * limits.requests_per_second)
        self._guesses = Throttle(
            limits.wrong_credentials_per_minute / 60, limits.wrong_credentials_per_minute
        )
        self._met: OrderedDict[str, tuple[str, Caller] | None] = OrderedDict()
        """The digests of credentials that were checked lately, with the holder of each good key or run token."""
        self._turns: dict[str, Semaphore] = defaultdict(lambda: Semaphore(limits.concurrent_requests))
        self._oidc_turns = Semaphore(_OIDC_THREADS)

    def holder_of(self, credential: str) -> tuple[str, Caller] | None:
        """Say whose a key or run token was when it was last checked. It may have ended since."""
        if (digest := digest_of(credential)) not in self._met:
            return None
        self._met.move_to_end(digest)
        return self._met[digest]

    async def identify(self, request: Request, credential: str) -> tuple[str, Caller]:
        """Only a new credential can be a guess, so a stale key in a loop shuts no neighbour out."""
        address, digest = request.client and request.client.host, digest_of(credential)
        is_new = digest not in self._met
        if is_new:
            _refuse_for(
                self._guesses.wait_for(address), request, "Your address sent too many wrong credentials."
            )
        self._met[digest] = None
        self._met.move_to_end(digest)
        if len(self._met) > _CREDENTIALS_MET:
            self._met.popitem(last=False)
        try:
            async with self._oidc_turns if is_oidc(credential) else nullcontext():
                holder = await run_in_threadpool(self._identities.authenticate, credential)
        except Unauthenticated:
            if is_new:
                self._guesses.count(address)
            raise
        except Unavailable as error:
            # Its message says where the database is, and the caller may be anyone.
            log.warning("%s", error)
            raise type(error)("The server cannot check credentials now. Its log has the cause.") from None
        if digest in self._met and not is_oidc(credential):
            self._met[digest] = holder
        return holder

    def count(self, request: Request, tenant: str, caller: Caller) -> None:
        who, rate = (tenant, caller.name, caller.run_id), self._limits.requests_per_second
        _refuse_for(
            self._requests.wait_for(who),
            request,
            f"This server takes {rate:g} requests a second from each caller.",
        )
        self._requests.count(who)

    def turn_of(self, tenant: str) -> Semaphore:
        return self._turns[tenant]

    @asynccontextmanager
    async def store_for(self, request: Request, tenant: str, caller: Caller) -> AsyncIterator[Store]:
        """For one turn."""
        self.count(request, tenant, caller)
        async with self.turn_of(tenant):
            yield self._identities.store_for(tenant, caller)

    @asynccontextmanager
    async def signed_in(self, request: Request, credential: str) -> AsyncIterator[Store]:
        async with self.store_for(request, *await self.identify(request, credential)) as store:
            yield store


def _refuse_for(seconds: float, request: Request, why: str) -> None:
    if seconds:
        request.state.retry_after = math.ceil(seconds)
        raise RateLimited(f"{why} Try again in {request.state.retry_after} s.")
