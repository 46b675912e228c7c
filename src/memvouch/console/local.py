"""The console for one person on one machine: loopback only, and entered by a link that works once."""

import secrets
import socket
from contextlib import AbstractAsyncContextManager, nullcontext, suppress

from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.routing import Mount, Router

from memvouch.api.store import Store
from memvouch.console import listening
from memvouch.console.app import create_app
from memvouch.model.errors import InvalidInput, Unauthenticated
from memvouch.model.ids import digest_of

_LOOPBACK = "127.0.0.1"
_USUAL_PORT = 8751
_ELSEWHERE = PlainTextResponse("Open the link that `memvouch console` printed.", 404)


class LocalConsole:
    def __init__(self, store: Store, port: int | None = None) -> None:
        """Without a port it takes the usual one, or any that is free."""
        self._store = store
        self._links: set[str] = set()
        self._sessions: set[str] = set()
        self._listener = _listen(port)
        port = self._listener.getsockname()[1]
        # Browsers send a cookie to every port of a host, but only under its path, which no other program knows.
        self._path = f"/{secrets.token_hex(12)}"
        self.url = f"http://{_LOOPBACK}:{port}{self._path}"
        hosts = [f"{name}:{port}".removesuffix(":80") for name in (_LOOPBACK, "localhost")]
        app = create_app(
            sign_in=self._sign_in,
            redeem=self._redeem,
            forget=self._forget,
            hosts=hosts,
        )
        self._server = listening.server_for(Router([Mount(self._path, app)], default=_ELSEWHERE))

    def link(self) -> str:
        """A new address that signs one browser in."""
        return f"{self.url}/sign-in?token={_issue(self._links)}"

    def serve(self) -> None:
        with self._listener:
            self._server.run([self._listener])

    def stop(self) -> None:
        self._server.should_exit = True

    def _redeem(self, token: str) -> str:
        try:
            self._links.remove(digest_of(token))
        except KeyError:
            raise Unauthenticated(
                "This link has been used, or is from a console that has stopped. Run `memvouch console` for a new one."
            ) from None
        return _issue(self._sessions)

    def _forget(self, credential: str) -> None:
        self._sessions.discard(digest_of(credential))

    def _sign_in(self, request: Request, credential: str) -> AbstractAsyncContextManager[Store]:
        if digest_of(credential) not in self._sessions:
            raise Unauthenticated("Your session has ended. Start the console again for a new link.")
        return nullcontext(self._store)


def _issue(digests: set[str]) -> str:
    secret = secrets.token_urlsafe(24)
    digests.add(digest_of(secret))
    return secret


def _listen(port: int | None) -> socket.socket:
    if port is None:
        with suppress(InvalidInput):
            return listening.listen(_LOOPBACK, _USUAL_PORT)
    return listening.listen(_LOOPBACK, port or 0)
