"""Checking an OIDC token against its issuer's published keys."""

import logging
import threading
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

import httpx
import jwt

from memvouch.model.access import OIDC_PREFIX, Caller
from memvouch.model.errors import InvalidInput, Unauthenticated, Unavailable
from memvouch.model.fields import Name, Names, Scope, checked, names_of
from memvouch.server.settings import Issuer, require_encrypted

log = logging.getLogger("memvouch")

_CLOCK_SKEW = 30
_REFRESH_AFTER = 300
_REFRESH_AT_MOST_EVERY = 10
_TRUSTED_WITHOUT_REFRESH = 3600
_FETCH_SECONDS = 5
_KEY_TYPES = {"RS": "RSA", "PS": "RSA", "ES": "EC", "Ed": "OKP"}
"""By the first letters of an algorithm. Keys of different types may share an id (RFC 7517, 4.5)."""
_TOKEN_TYPES = ("jwt", "jose", "at+jwt")
_CLIENT_CLAIMS = ("azp", "client_id", "appid", "cid")
"""As OpenID Connect, RFC 9068, Entra's first format and Okta name the program that a token was issued to."""
_SIGN_IN_ENDPOINTS = ("authorization_endpoint", "token_endpoint", "end_session_endpoint")
_JWT = jwt.PyJWT({"enforce_minimum_key_length": True})


class Issuers:
    def __init__(self, issuers: Sequence[Issuer], clock: Callable[[], datetime]) -> None:
        self._keys = {issuer.issuer: _PublishedKeys(issuer) for issuer in issuers}
        self._clock = clock

    def identify(self, token: str) -> tuple[str, Caller]:
        return self.verify(token)[1]

    def endpoint(self, issuer: Issuer, name: str) -> str | None:
        """Give an address from the issuer's discovery document, if it has that one."""
        return self._keys[issuer.issuer].endpoints(self._clock().timestamp()).get(name)

    def takes_claims(self, issuer: Issuer) -> bool:
        """Say whether the discovery document, as last fetched, lets a client ask for claims by name."""
        return self._keys[issuer.issuer].takes_claims

    def verify(self, token: str) -> tuple[dict[str, Any], tuple[str, Caller]]:
        """Give a token's claims, and its tenant and caller."""
        now = self._clock().timestamp()
        try:
            # The token only chooses among the operator's issuers. No address in it is ever fetched.
            unverified = jwt.decode_complete(token, options={"verify_signature": False})
            named = unverified["payload"].get("iss")
            if not isinstance(named, str) or named not in self._keys:
                raise jwt.InvalidIssuerError("its issuer is not one that this server trusts")
            issuer, header = self._keys[named].issuer, unverified["header"]
            if header.get("alg") not in issuer.algorithms:
                raise jwt.InvalidAlgorithmError("its algorithm is not allowed")
            claims = _JWT.decode(
                token,
                jwt.PyJWK(self._keys[named].find(header.get("kid"), header["alg"], now), header["alg"]),
                algorithms=list(issuer.algorithms),
                issuer=issuer.issuer,
                audience=names_of(issuer.audience),
                # Its times are checked below, by the store's clock.
                options={
                    "require": ["exp", "sub"],
                    "verify_exp": False,
                    "verify_nbf": False,
                    "verify_iat": False,
                },
            )
            starts, ends = checked([claims.get("nbf", 0), claims["exp"]], tuple[float, float], "its times")
            if not starts - _CLOCK_SKEW <= now < ends + _CLOCK_SKEW:
                raise jwt.InvalidTokenError("it has expired, or is not valid yet")
            _require_bearer_token(issuer, header, claims)
            return claims, _identity(issuer, claims)
        except (jwt.PyJWTError, InvalidInput) as error:
            raise Unauthenticated(f"The token is not accepted: {str(error).rstrip('.')}.") from None


def _require_bearer_token(issuer: Issuer, header: dict[str, Any], claims: dict[str, Any]) -> None:
    """An issuer signs other things with the same key and audience, such as notices of a logout (RFC 8725, 2.8)."""
    kind = str(header.get("typ", "jwt")).lower().removeprefix("application/")
    if kind not in _TOKEN_TYPES or "events" in claims:
        raise jwt.InvalidTokenError("it is neither an access token nor an ID token")
    if "cnf" in claims:
        raise jwt.InvalidTokenError("it is bound to its holder's key, which this server cannot check")
    client = next((claims[name] for name in _CLIENT_CLAIMS if name in claims), None)
    # An ID token for one audience need not name its client again.
    is_consoles = (
        issuer.sign_in and client is None and claims["aud"] in (own := issuer.sign_in.client_id, [own])
    )
    if issuer.clients is not None and not is_consoles and client not in names_of(issuer.clients):
        raise jwt.InvalidTokenError("it was not issued to a client that this server trusts")


def _identity(issuer: Issuer, claims: dict[str, Any]) -> tuple[str, Caller]:
    def claim(name: str, shape: Any) -> Any:
        """One that the operator named must be there: a token without its cap is not thereby uncapped."""
        return checked(claims.get(name), shape, f"its claim {name!r}")

    if issuer.subject_claim == "email" and claims.get("email_verified") is not True:
        raise jwt.InvalidTokenError("its issuer has not verified its email address")
    return issuer.tenant or claim(issuer.tenant_claim or "", Name), Caller(
        f"{OIDC_PREFIX}{issuer.name}:{claim(issuer.subject_claim, Name)}",
        scope=dict(claim(issuer.scope_claim, Scope)) if issuer.scope_claim else {},
        agents=names_of(claim(issuer.agents_claim, Names)) if issuer.agents_claim else None,
        roles=_roles(issuer, claims),
    )


def _roles(issuer: Issuer, claims: dict[str, Any]) -> tuple[str, ...]:
    """Only what the operator mapped counts, so that a group which is merely named `owner` gives nothing."""
    claimed = claims.get(issuer.roles_claim or "")
    values = claimed if isinstance(claimed, list) else [claimed]
    return tuple(
        sorted({role for value, roles in issuer.roles.items() if value in values for role in names_of(roles)})
    )


class _PublishedKeys:
    """Fetched again every few minutes, and when a token names a new key, so that rotation needs no restart."""

    def __init__(self, issuer: Issuer) -> None:
        self.issuer = issuer
        self._keys: list[dict[str, Any]] = []
        self._endpoints: dict[str, str] = {}
        self.takes_claims = False
        self._fetched_at = self._tried_at = float("-inf")
        self._fetching = threading.Lock()

    def find(self, key_id: object, algorithm: str, now: float) -> dict[str, Any]:
        known = self._matching(key_id, algorithm)
        usable = bool(known) and now - self._fetched_at <= _TRUSTED_WITHOUT_REFRESH
        # Whoever can manage with the keys at hand does not queue behind a slow issuer.
        if (not known or now - self._fetched_at > _REFRESH_AFTER) and self._fetching.acquire(not usable):
            try:
                self._refresh(now)
            finally:
                self._fetching.release()
        self._require_recent(now)
        found = self._matching(key_id, algorithm)
        if len(found) != 1:
            raise jwt.InvalidKeyError("its issuer does not publish the key that signed it")
        return found[0]

    def endpoints(self, now: float) -> dict[str, str]:
        if now - self._fetched_at > _REFRESH_AFTER:
            with self._fetching:
                self._refresh(now)
        self._require_recent(now)
        return self._endpoints

    def _require_recent(self, now: float) -> None:
        if now - self._fetched_at > _TRUSTED_WITHOUT_REFRESH:
            raise Unavailable(
                f"The keys of the issuer {self.issuer.name!r} cannot be fetched. See the server's log."
            )

    def _matching(self, key_id: object, algorithm: str) -> list[dict[str, Any]]:
        return [
            key
            for key in self._keys
            if key_id in (None, key.get("kid"))
            and key.get("kty") == _KEY_TYPES[algorithm[:2]]
            and key.get("alg", algorithm) == algorithm
        ]

    def _refresh(self, now: float) -> None:
        if now - self._tried_at < _REFRESH_AT_MOST_EVERY:
            return
        self._tried_at = now
        try:
            discovered = _get(f"{self.issuer.issuer.rstrip('/')}/.well-known/openid-configuration")
            if discovered["issuer"] != self.issuer.issuer:
                raise ValueError(f"it calls itself {discovered['issuer']!r}")
            published = _get(checked(discovered["jwks_uri"], str, "Its `jwks_uri`"))
            keys = checked(published["keys"], list[dict[str, Any]], "Its keys")
            keys = [
                k for k in keys if k.get("use", "sig") == "sig" and "verify" in k.get("key_ops", ["verify"])
            ]
            wanted = _SIGN_IN_ENDPOINTS if self.issuer.sign_in else ()
            endpoints = {name: checked(discovered[name], str, name) for name in wanted if name in discovered}
            for url in endpoints.values():
                require_encrypted(url)
        except (httpx.HTTPError, httpx.InvalidURL, ValueError, KeyError, TypeError) as error:
            log.warning("The keys of the issuer %r could not be fetched: %r", self.issuer.name, error)
        else:
            self._keys, self._endpoints, self._fetched_at = keys, endpoints, now
            self.takes_claims = discovered.get("claims_parameter_supported") is True


def _get(url: str) -> Any:
    require_encrypted(url)
    return httpx.get(url, timeout=_FETCH_SECONDS, trust_env=url.startswith("https")).raise_for_status().json()
