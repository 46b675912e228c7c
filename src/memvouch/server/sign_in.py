"""Signing a person in to the console at their issuer: OpenID Connect's code flow, with PKCE."""

import hmac
import json
import logging
import os
import secrets
from asyncio import Semaphore
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

import httpx2
import jwt
from authlib.common.errors import AuthlibBaseError
from authlib.common.urls import add_params_to_uri
from authlib.integrations.httpx_client import OAuth2Client
from starlette.concurrency import run_in_threadpool

from memvouch.model.errors import InvalidInput, NotFound, Unauthenticated, Unavailable
from memvouch.model.fields import names_of
from memvouch.server.oidc import Issuers
from memvouch.server.settings import Issuer

log = logging.getLogger("memvouch")

T = TypeVar("T")

_THREADS = 4
"""Anyone can start a sign-in, so a silent issuer must not hold more."""
_SECONDS = 10


class CodeFlow:
    """It keeps nothing: an attempt's secrets stay in the browser's cookie, so any copy of the server can finish it."""

    def __init__(self, issuers: Issuers, settings: Sequence[Issuer]) -> None:
        self._clients = {one.name: _Client(issuers, one) for one in settings if one.sign_in}
        self._turns = Semaphore(_THREADS)
        self.names = list(self._clients)

    async def begin(self, name: str) -> tuple[str, str]:
        if name not in self._clients:
            raise NotFound("This server has no such way to sign in.")
        state, nonce, verifier = (secrets.token_urlsafe(48) for _ in range(3))
        url = await self._in_turn(lambda: self._clients[name].address_to_ask(state, nonce, verifier))
        return url, ".".join([name, state, nonce, verifier])

    async def finish(self, attempt: str, reply: Mapping[str, str]) -> str:
        name, state, nonce, verifier = [*attempt.split("."), "", "", ""][:4]
        client = self._clients.get(name)
        if not (client and verifier and hmac.compare_digest(state.encode(), reply.get("state", "").encode())):
            raise Unauthenticated("This sign-in took too long, or began in another browser. Try again.")
        # RFC 9207: an answer that names another issuer must not be taken to this one.
        if "code" not in reply or reply.get("iss", client.issuer.issuer) != client.issuer.issuer:
            log.warning("The issuer %r did not sign someone in: %.200r", name, reply.get("error"))
            raise Unauthenticated(f"{name} did not sign you in. Try again, or ask whoever runs it.")
        return await self._in_turn(lambda: client.redeem(reply["code"], nonce, verifier))

    async def address_to_leave(self, credential: str) -> str | None:
        try:
            named = jwt.decode(credential, options={"verify_signature": False}).get("iss")
        except jwt.DecodeError:
            return None
        client = next((one for one in self._clients.values() if one.issuer.issuer == named), None)
        return await self._in_turn(lambda: client.address_to_leave(credential)) if client else None

    async def _in_turn(self, work: Callable[[], T]) -> T:
        async with self._turns:
            return await run_in_threadpool(work)


class _Client:
    def __init__(self, issuers: Issuers, issuer: Issuer) -> None:
        assert issuer.sign_in is not None
        self.issuer, self._issuers, self._settings = issuer, issuers, issuer.sign_in
        self._console = issuer.sign_in.console_url.rstrip("/")
        named = [
            issuer.subject_claim,
            issuer.tenant_claim,
            issuer.scope_claim,
            issuer.agents_claim,
            issuer.roles_claim,
        ]
        named += ["email_verified"] if issuer.subject_claim == "email" else []
        self._needed = [name for name in named if name and name != "sub"]
        variable = issuer.sign_in.secret_env
        self._secret = os.environ.get(variable) if variable else None
        if variable and not self._secret:
            raise InvalidInput(
                f"Set {variable} to the console's client secret at the issuer {issuer.name!r}."
            )

    def address_to_ask(self, state: str, nonce: str, verifier: str) -> str:
        endpoint = self._endpoint("authorization_endpoint")
        # An issuer need put no claim of a scope in the ID token (OpenID Connect Core, 5.4) unless asked (5.5).
        asked = {"id_token": dict.fromkeys(self._needed)}
        claims = (
            {"claims": json.dumps(asked)} if self._needed and self._issuers.takes_claims(self.issuer) else {}
        )
        with self._oauth(endpoint) as oauth:
            return str(oauth.create_authorization_url(endpoint, state, verifier, nonce=nonce, **claims)[0])

    def redeem(self, code: str, nonce: str, verifier: str) -> str:
        """Trade a code for the ID token, which is then the session's credential."""
        endpoint = self._endpoint("token_endpoint")
        try:
            with self._oauth(endpoint) as oauth:
                tokens = oauth.fetch_token(
                    endpoint, grant_type="authorization_code", code=code, code_verifier=verifier
                )
            token = str(tokens["id_token"])
        except (AuthlibBaseError, httpx2.HTTPError, ValueError, KeyError) as error:
            log.warning("The issuer %r gave no ID token: %r", self.issuer.name, error)
            raise Unauthenticated(
                f"{self.issuer.name} did not confirm the sign-in. The server's log has the cause."
            ) from None
        claims, _ = self._issuers.verify(token)
        own = self._settings.client_id
        if (claims["iss"], claims.get("nonce"), claims.get("azp", own)) != (
            self.issuer.issuer,
            nonce,
            own,
        ) or own not in names_of(claims["aud"]):
            raise Unauthenticated("The token is not accepted: it was issued for another sign-in.")
        if (name := self.issuer.roles_claim) and name not in claims:
            log.warning(
                "The ID token of %r has no claim %r, so it gives no role. Have the issuer put that claim in it.",
                self.issuer.name,
                name,
            )
        return token

    def address_to_leave(self, token: str) -> str | None:
        try:
            endpoint = self._issuers.endpoint(self.issuer, "end_session_endpoint")
        except Unavailable:
            # Signing out here must not wait on the issuer.
            return None
        parameters = {
            "id_token_hint": token,
            "client_id": self._settings.client_id,
            "post_logout_redirect_uri": f"{self._console}/sign-in",
        }
        return endpoint and str(add_params_to_uri(endpoint, parameters))

    def _endpoint(self, name: str) -> str:
        if (found := self._issuers.endpoint(self.issuer, name)) is None:
            raise Unavailable(
                f"The issuer {self.issuer.name!r} publishes no `{name}`, so it cannot sign people in."
            )
        return found

    def _oauth(self, endpoint: str) -> OAuth2Client:
        return OAuth2Client(
            self._settings.client_id,
            self._secret,
            scope=" ".join(dict.fromkeys(["openid", *names_of(self._settings.scopes)])),
            redirect_uri=f"{self._console}/signed-in",
            code_challenge_method="S256",
            timeout=_SECONDS,
            trust_env=endpoint.startswith("https"),
        )
