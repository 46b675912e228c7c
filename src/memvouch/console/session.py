"""The cookies of a browser's session, and the token that ties each form to it. Nothing is kept in the process.

On a server the cookie holds the credential itself, so a stolen one is ended by revoking the key. Browsers send
a cookie to every port of a host, so the local console lives under a random path, and binds its cookie to that.
"""

import hmac
import secrets
from collections.abc import Mapping
from typing import Protocol
from urllib.parse import quote, unquote

from starlette.requests import Request
from starlette.responses import Response

from memvouch.console.incoming import bearer_of
from memvouch.model.errors import Forbidden, LimitExceeded

_COOKIE, _FORM_COOKIE = "memvouch", "memvouch_form"
_ATTEMPT_COOKIE, _ATTEMPT_SECONDS = "memvouch_attempt", 600
_CREDENTIAL_CHARS = 3900
"""Browsers drop a cookie of more than 4,096 bytes, name and all, without a word."""


class Providers(Protocol):
    """The identity providers that people can be sent to."""

    names: list[str]

    async def begin(self, name: str) -> tuple[str, str]:
        """Give the address to send the browser to, and the attempt's secrets for it to keep."""

    async def finish(self, attempt: str, reply: Mapping[str, str]) -> str:
        """Give the credential that the provider's reply is good for, or raise `Unauthenticated`."""

    async def address_to_leave(self, credential: str) -> str | None:
        """Give the address that ends the person's session at the provider too."""


class Session:
    def __init__(self, request: Request) -> None:
        self._request = request
        self._kept = request.cookies.get(_COOKIE, "")
        self._from_proxy = bearer_of(request)
        self._nonce = request.cookies.get(_FORM_COOKIE) or secrets.token_urlsafe(18)

    @property
    def credential(self) -> str:
        """A proxy that has signed the person in sends their token as a header."""
        return self._from_proxy or self._kept

    @property
    def can_sign_out(self) -> bool:
        return bool(self._kept)

    @property
    def form_token(self) -> str:
        """Keyed by the credential, so that a neighbouring site which can plant a cookie still cannot make one."""
        return hmac.new(self.credential.encode(), self._nonce.encode(), "sha256").hexdigest()

    def require_own_form(self, token: str) -> None:
        site = self._request.headers.get("sec-fetch-site")
        # A proxy renews the person's token while a page stays open. Then only the browser's word is left.
        if self._from_proxy and site == "same-origin":
            return
        matches = hmac.compare_digest(token.encode(), self.form_token.encode())
        if not (matches and site in (None, "same-origin")):
            raise Forbidden(
                "This form is from another session or site, so nothing was done. Reload the page."
            )

    def keep_nonce(self, response: Response) -> None:
        if self._request.cookies.get(_FORM_COOKIE) != self._nonce:
            self._set(response, _FORM_COOKIE, self._nonce)

    def begin(self, response: Response, credential: str) -> None:
        if len(credential) > _CREDENTIAL_CHARS:
            raise LimitExceeded(
                "This token is too long for a cookie. Use a key, or a proxy that sends the token."
            )
        self._set(response, _COOKIE, credential)

    @property
    def attempt(self) -> tuple[str, str]:
        """The secrets of a sign-in at a provider, and the page that was wanted."""
        secret, _, wanted = self._request.cookies.get(_ATTEMPT_COOKIE, "").partition("~")
        return secret, unquote(wanted)

    def keep_attempt(self, response: Response, secret: str, wanted: str) -> None:
        page = quote(wanted, safe="")
        self._set(response, _ATTEMPT_COOKIE, f"{secret}~{page if len(page) < 2000 else ''}", _ATTEMPT_SECONDS)

    def end_attempt(self, response: Response) -> None:
        self._set(response, _ATTEMPT_COOKIE, "", max_age=0)

    def end(self, response: Response) -> None:
        self._set(response, _COOKIE, "", max_age=0)

    def _set(self, response: Response, name: str, value: str, max_age: int | None = None) -> None:
        request = self._request
        # Lax lets a link from a chat or a ticket open its page. No GET changes the store.
        response.set_cookie(
            name,
            value,
            max_age=max_age,
            path=request.scope.get("root_path") or "/",
            secure="https" in (request.scope["scheme"], request.headers.get("x-forwarded-proto")),
            httponly=True,
            samesite="lax",
        )
