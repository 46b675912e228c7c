"""The ASGI application. It keeps nothing between requests but caches, so any number of copies share a store."""

import dataclasses
import logging
import time
from collections.abc import Mapping
from functools import cache, partial
from typing import Any
from urllib.parse import unquote

import msgspec
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import BaseRoute, Mount, Route

from memvouch import console
from memvouch.api import telemetry, wire
from memvouch.api.catalogue import all_operations
from memvouch.console.incoming import bearer_of, body_of
from memvouch.engine.engine import Engine
from memvouch.engine.files import Files
from memvouch.engine.operation import Operation
from memvouch.model.access import Caller
from memvouch.model.errors import (
    Error,
    Forbidden,
    InvalidInput,
    NotFound,
    RateLimited,
    Unauthenticated,
    Unavailable,
)
from memvouch.model.fields import Name, checked
from memvouch.operations.admin import tenancy
from memvouch.server import metrics, openapi, requests
from memvouch.server.identity import is_oidc
from memvouch.server.reception import Reception
from memvouch.server.settings import Settings

log = logging.getLogger("memvouch")

_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
_ENVELOPE = msgspec.json.Decoder(wire.WithFiles)
_CHECKED_FOR_SECONDS = 1.0
"""A request whose body or turn took longer has its OIDC token checked again, since that may have ended."""
_CHALLENGE = 'Bearer realm="memvouch"'


def create_app(engine: Engine, settings: Settings | None = None) -> Starlette:
    server = _Server(dataclasses.replace(engine, files=Files(None)), settings or Settings())
    routes: list[BaseRoute] = [
        # Recall and the other calls of a run come first, since routes are tried in order.
        Route(
            wire.path_of(operation), partial(server.operate, operation), methods=["POST"], name=operation.name
        )
        for operation in sorted(all_operations(), key=lambda operation: not operation.name.startswith("run"))
    ]
    routes += [
        Route("/openapi.json", _openapi),
        Route("/healthz", _alive),
        Route("/readyz", server.ready),
        Route("/metrics", server.scrape),
        *(Route(path, lambda request: RedirectResponse("console/")) for path in ("/", "/console")),
        Mount(
            "/console",
            console.create_app(sign_in=server.reception.signed_in, providers=server.reception.single_sign_on),
        ),
    ]
    app = Starlette(
        routes=routes, exception_handlers={HTTPException: _no_route, Error: _refusal, 500: _fault}
    )
    app.router.redirect_slashes = False
    return app


class _Server:
    def __init__(self, engine: Engine, settings: Settings) -> None:
        self._engine = engine
        self._body_bytes = settings.limits.body_bytes
        self._metrics = metrics.Metrics()
        self.reception = Reception(engine, settings)

    async def operate(self, operation: Operation[..., Any], request: Request) -> Response:
        began, status = time.perf_counter(), 500
        credential = requests.Credential(bearer_of(request))
        identify = partial(self.reception.identify, request, credential.secret)
        # Before the body is read, so that a stranger cannot make the server hold one.
        if (holder := self.reception.holder_of(credential.secret)) is None:
            holder, credential.checked = await identify(), is_oidc(credential.secret)
        tenant, caller = holder
        try:
            _require_tenant(request, tenant)
            self.reception.count(request, tenant, caller)
            body = await body_of(request, self._body_bytes)
            async with self.reception.turn_of(tenant):
                if credential.checked and time.perf_counter() - began > _CHECKED_FOR_SECONDS:
                    await identify()
                work = partial(self._carry_out, operation, request, credential, tenant, caller, body)
                status, body = await run_in_threadpool(work)
            if not credential.checked:
                await identify()
        except Error as error:
            status = wire.status_of(error)
            if not credential.checked:
                # A credential that has ended is told that, and nothing else.
                await identify()
            raise
        finally:
            self._metrics.count(tenant, operation.name, status, time.perf_counter() - began)
        return _response((status, body))

    async def scrape(self, request: Request) -> Response:
        tenant, caller = await self.reception.identify(request, bearer_of(request))
        _require_tenant(request, tenant)
        async with self.reception.store_for(request, tenant, caller) as store:
            status = await run_in_threadpool(store.health.status)
        return Response(self._metrics.render(tenant, status), 200, _HEADERS, metrics.CONTENT_TYPE)

    def ready(self, request: Request) -> Response:
        try:
            tenancy.require_own_journal(self._engine.database, self._engine.journal)
        except Unavailable as error:
            log.warning("%s", error)
            raise Unavailable("The database or its journal does not answer. See the server's log.") from None
        return _response((200, b'{"ready":true}'))

    def _carry_out(
        self,
        operation: Operation[..., Any],
        request: Request,
        credential: requests.Credential,
        tenant: str,
        caller: Caller,
        body: bytes,
    ) -> requests.Reply:
        arguments, files = _read(operation, body, request.headers.get("content-type", ""))
        asked = requests.Request(
            operation=operation,
            arguments=arguments,
            tenant=tenant,
            caller=caller,
            run_id=_run_id(request, caller) if operation.in_run else None,
            credential=credential,
            idempotency_key=request.headers.get(wire.IDEMPOTENCY_KEY) or None,
            files=files,
        )
        with telemetry.continuing(request.headers):
            return requests.carry_out(self._engine, asked)


def _require_tenant(request: Request, tenant: str) -> None:
    if unquote(request.headers.get(wire.EXPECTED_TENANT, "")) not in ("", tenant):
        raise Forbidden(f"This credential is for the tenant {tenant!r}. Leave `tenant` out, or use another.")


def _run_id(request: Request, caller: Caller) -> str:
    run_id = request.query_params.get(wire.RUN_ID, caller.run_id)
    if run_id is None:
        raise InvalidInput(f"Name the run with ?{wire.RUN_ID}=. /v1/runs/open makes one.")
    return checked(run_id, Name, wire.RUN_ID)


def _read(
    operation: Operation[..., Any], body: bytes, content_type: str
) -> tuple[msgspec.Struct, Mapping[str, str | None] | None]:
    files = None
    try:
        if content_type.startswith(wire.WITH_FILES):
            envelope = _ENVELOPE.decode(body)
            body, files = bytes(envelope.arguments), envelope.files
        # `checked` gives the refusals the same classes and words as they have in an embedded store.
        return checked(msgspec.Raw(body or b"{}"), operation.arguments, operation.name), files
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InvalidInput(f"The body must be a JSON object in UTF-8: {error}.") from None


@cache
def _document() -> bytes:
    public = [operation for operation in all_operations() if not operation.internal]
    return msgspec.json.encode(openapi.describe(public))


def _openapi(request: Request) -> Response:
    return _response((200, _document()))


async def _alive(request: Request) -> Response:
    return _response((200, b'{"alive":true}'))


def _response(reply: requests.Reply, headers: Mapping[str, str] | None = None) -> Response:
    return Response(reply[1], reply[0], {**_HEADERS, **(headers or {})}, wire.JSON)


async def _refusal(request: Request, error: Exception) -> Response:
    assert isinstance(error, Error)
    if isinstance(error, Unavailable) and not isinstance(error, RateLimited):
        log.warning("%s: %s", request.url.path, error)
    reply = requests.refused(error)
    headers = {}
    if isinstance(error, Unauthenticated):
        # RFC 6750, 3: an OAuth client fetches a new token when it is told that this one is at fault.
        headers["WWW-Authenticate"] = _CHALLENGE + (', error="invalid_token"' if bearer_of(request) else "")
    if isinstance(error, RateLimited):
        headers["Retry-After"] = str(request.state.retry_after)
    return _response(reply, headers)


async def _no_route(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    kind = NotFound if error.status_code == 404 else InvalidInput
    _, body = requests.refused(kind("This server has no such route and method. /openapi.json lists them."))
    return _response((error.status_code, body), error.headers)


async def _fault(request: Request, error: Exception) -> Response:
    _, body = requests.refused(Unavailable("The server failed. Its log has the cause."))
    return _response((500, body))
