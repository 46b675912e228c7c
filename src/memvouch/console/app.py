"""The ASGI application: signing in, the checks before every page, and the headers after it."""

from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from functools import partial
from urllib.parse import parse_qsl

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from memvouch.api.methods import link_of
from memvouch.api.store import Store
from memvouch.api.wire import status_of
from memvouch.console import answering, rendering, wording
from memvouch.console.incoming import body_of
from memvouch.console.pages import ROUTES
from memvouch.console.session import Providers, Session
from memvouch.console.visit import Answer, Download, Fields, Handler, Page, Redirect, Visit
from memvouch.model.errors import (
    Error,
    Forbidden,
    InvalidInput,
    NotFound,
    Unauthenticated,
    Unavailable,
)
from memvouch.model.overview import Identity
from memvouch.operations.admin.grants import identity

SignIn = Callable[[Request, str], AbstractAsyncContextManager[Store]]

_FORM_BYTES = 16 << 20
_SIGN_IN_BYTES = 64 << 10
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def create_app(
    *,
    sign_in: SignIn,
    redeem: Callable[[str], str] | None = None,
    forget: Callable[[str], None] | None = None,
    hosts: Collection[str] | None = None,
    providers: Providers | None = None,
) -> Starlette:
    """The console, to serve or to mount under a path.

    Args:
        sign_in: Lends the store as a credential's holder has it, or raises `Unauthenticated`. It is asked on
            every request, so a revoked key stops working at once.
        redeem: Trades the token of a sign-in link for a credential. With it, no credential can be typed in.
        forget: Ends a credential that `redeem` gave, when its holder signs out.
        hosts: The only values of the Host header to answer.
        providers: Where people can sign in without typing a credential.
    """
    console = _Console(sign_in, redeem, forget, hosts, providers)
    routes = [
        Route("/static/{name}", _static),
        Route("/sign-in", partial(console.answer, console.sign_in), methods=["GET", "POST"]),
        Route("/sign-in/{provider}", partial(console.answer, console.go_to_provider)),
        Route("/signed-in", partial(console.answer, console.back_from_provider)),
        Route("/sign-out", partial(console.answer, console.sign_out), methods=["POST"]),
        *(
            Route(path, partial(console.answer, partial(console.visit, handler)), methods=[method])
            for method, path, handler in ROUTES
        ),
    ]
    return Starlette(routes=routes, exception_handlers={HTTPException: console.no_page, 500: console.fault})


class _Exchange:
    """One request, and the turning of an answer into its response."""

    def __init__(self, request: Request, by_link: bool, providers: Sequence[str]) -> None:
        self.request = request
        self.session = Session(request)
        self.form = Fields()
        self.me: Identity | None = None
        self.url = partial(rendering.url, request.scope.get("root_path", ""))
        self._by_link = by_link
        self._providers = providers

    async def read_form(self, most: int) -> None:
        body = await body_of(self.request, most)
        try:
            self.form = Fields(parse_qsl(body.decode(), keep_blank_values=True, errors="strict"))
        except UnicodeDecodeError:
            raise InvalidInput("This form is not in UTF-8. Reload the page, and try again.") from None
        self.session.require_own_form(self.form.get("csrf", ""))

    def respond(self, answer: Answer) -> Response:
        if isinstance(answer, Redirect):
            return RedirectResponse(self.url(answer.path, done=answer.done, **answer.query), 303, _HEADERS)
        if isinstance(answer, Download):
            saved = {"Content-Disposition": f'attachment; filename="{answer.name}"'}
            return Response(answer.json, 200, _HEADERS | saved, "application/json")
        shared = {
            "url": self.url,
            "me": self.me,
            "session": self.session,
            "by_link": self._by_link,
            "providers": self._providers,
            "after_decision": self.request.method == "POST"
            or not {"done", "of"}.isdisjoint(self.request.query_params),
            "address": self._wanted() or "/",
            "refusal": "",
            "typed": Fields(),
            "decisions": [],
            "done": wording.DONE.get(self.request.query_params.get("done", "")),
        }
        response = HTMLResponse(
            rendering.render(answer.template, {**shared, **answer.values}), answer.status, _HEADERS
        )
        self.session.keep_nonce(response)
        return response

    def refuse(self, error: Error) -> Response:
        if isinstance(error, Unauthenticated):
            tried = (
                self.session.credential
                or self.form
                or "token" in self.request.query_params
                or self.request.url.path.endswith("/signed-in")
            )
            values = {"problem": str(error) if tried else "", "next": self._wanted()}
            return self.respond(Page("sign_in.html", values, 401))
        status = status_of(error)
        return self.respond(Page("refusal.html", {"status": status, "problem": str(error)}, status))

    def _wanted(self) -> str:
        if self.request.method != "GET":
            return self.form.get("next", "")
        path = self.request.url.path.removeprefix(self.request.scope.get("root_path", ""))
        return "" if path.startswith("/sign") else f"{path}?{self.request.url.query}".rstrip("?")


class _Console:
    def __init__(
        self,
        sign_in: SignIn,
        redeem: Callable[[str], str] | None,
        forget: Callable[[str], None] | None,
        hosts: Collection[str] | None,
        providers: Providers | None,
    ) -> None:
        self._sign_in = sign_in
        self._redeem = redeem
        self._forget = forget
        self._hosts = hosts
        self._exchange = partial(
            _Exchange, by_link=redeem is not None, providers=providers.names if providers else ()
        )
        self._providers = providers

    async def answer(self, respond: Callable[[_Exchange], Awaitable[Response]], request: Request) -> Response:
        # A page of another site can point its own name at loopback, but cannot change this header.
        if self._hosts is not None and request.headers.get("host") not in self._hosts:
            return PlainTextResponse("Use the address that `memvouch console` printed.", 421, _HEADERS)
        exchange = self._exchange(request)
        try:
            return await respond(exchange)
        except Error as error:
            return exchange.refuse(error)

    async def visit(self, handler: Handler, exchange: _Exchange) -> Response:
        request, credential = exchange.request, exchange.session.credential
        if request.method == "POST":
            # Before the form is read, so that a stranger cannot make the server hold one.
            exchange.me = await self._require_signed_in(request, credential)
            await exchange.read_form(_FORM_BYTES)
        async with self._signed_in(request, credential) as (store, exchange.me):
            record = request.path_params.get("id", "")
            visit = Visit(store, exchange.me, record, request.query_params, exchange.form)
            return await run_in_threadpool(lambda: exchange.respond(answering.answer(handler, visit)))

    async def sign_in(self, exchange: _Exchange) -> Response:
        request = exchange.request
        if self._redeem is not None and request.method == "GET" and "token" in request.query_params:
            credential = self._redeem(request.query_params["token"])
        elif self._redeem is None and request.method == "POST":
            await exchange.read_form(_SIGN_IN_BYTES)
            credential = exchange.form.get("credential", "").strip()
        else:
            return exchange.respond(Page("sign_in.html", {"problem": "", "next": ""}))
        return await self._let_in(exchange, credential, exchange.form.get("next", ""))

    async def go_to_provider(self, exchange: _Exchange) -> Response:
        request = exchange.request
        address, secret = await self._require_providers().begin(request.path_params["provider"])
        response = RedirectResponse(address, 303, _HEADERS)
        exchange.session.keep_attempt(response, secret, request.query_params.get("next", ""))
        return response

    async def back_from_provider(self, exchange: _Exchange) -> Response:
        secret, wanted = exchange.session.attempt
        credential = await self._require_providers().finish(secret, exchange.request.query_params)
        response = await self._let_in(exchange, credential, wanted)
        exchange.session.end_attempt(response)
        return response

    def _require_providers(self) -> Providers:
        if self._providers is None:
            raise NotFound("This console has no identity provider. Sign in with a key or a link.")
        return self._providers

    async def _let_in(self, exchange: _Exchange, credential: str, wanted: str) -> Response:
        await self._require_signed_in(exchange.request, credential)
        response = RedirectResponse(exchange.url("/") + wanted.lstrip("/\\"), 303, _HEADERS)
        exchange.session.begin(response, credential)
        return response

    async def sign_out(self, exchange: _Exchange) -> Response:
        await exchange.read_form(_SIGN_IN_BYTES)
        response = exchange.respond(Redirect("/sign-in", "signed_out"))
        if self._providers and (
            onward := await self._providers.address_to_leave(exchange.session.credential)
        ):
            # The content security policy stops a form's redirect to another site, so a page leads on instead.
            response = exchange.respond(
                Page("sign_in.html", {"problem": "", "next": "", "done": wording.DONE["signed_out"]})
            )
            response.headers["Refresh"] = f"0; url={onward}"
        exchange.session.end(response)
        if self._forget is not None:
            self._forget(exchange.session.credential)
        return response

    async def no_page(self, request: Request, error: Exception) -> Response:
        return self._exchange(request).refuse(NotFound("The console has no such page. Check the address."))

    async def fault(self, request: Request, error: Exception) -> Response:
        return self._exchange(request).refuse(Unavailable("The console failed. Its log has the cause."))

    @asynccontextmanager
    async def _signed_in(self, request: Request, credential: str) -> AsyncIterator[tuple[Store, Identity]]:
        if not credential:
            raise Unauthenticated("Sign in first.")
        async with self._sign_in(request, credential) as store:
            yield store, await run_in_threadpool(_person_behind, store)

    async def _require_signed_in(self, request: Request, credential: str) -> Identity:
        async with self._signed_in(request, credential) as (_, me):
            return me


def _person_behind(store: Store) -> Identity:
    try:
        return identity(link_of(store))
    except Unauthenticated:
        raise
    except Forbidden as refusal:
        raise Unauthenticated(
            f"That is accepted, but the console is for people with a role such as reviewer. {refusal}"
        ) from None


async def _static(request: Request) -> Response:
    asset = rendering.ASSETS.get(request.path_params["name"])
    if asset is None:
        raise HTTPException(404)
    # Pages name it with its version, so it can be kept for good.
    return Response(
        asset.content, 200, _HEADERS | {"Cache-Control": "max-age=31536000, immutable"}, asset.type
    )
