"""What the operator of a server decides, in one TOML file. No caller can change any of it."""

import os
import re
import tomllib
from ipaddress import ip_network
from typing import Annotated, Literal
from urllib.parse import urlsplit

from msgspec import Meta, Struct

from memvouch.api.wire import is_loopback
from memvouch.model.errors import InvalidInput
from memvouch.model.fields import Count, Name, Names, checked, names_of
from memvouch.model.files import read_text
from memvouch.model.vocabulary import Role

Algorithm = Literal["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"]
EventType = Literal["review.requested", "memory.revoked"]


def require_encrypted(url: str) -> None:
    parts = urlsplit(url)
    local = parts.scheme == "http" and is_loopback(parts.hostname or "")
    if not (parts.hostname and (parts.scheme == "https" or local)):
        raise ValueError(f"{url!r} must be an https:// address, or an http:// one on loopback")


def _require_label(name: str) -> None:
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,62}", name):
        raise ValueError(
            f"the name {name!r} must be up to 63 small letters and digits, with `-` or `_` between"
        )


class _Section(Struct, frozen=True, forbid_unknown_fields=True):
    """A misspelt setting must not pass for an absent one."""


class Limits(_Section, frozen=True):
    """Each process counts by itself, over the API and the console together.

    An address that has used up its wrong credentials gets 429 for any that this process has not met before,
    right or wrong. Credentials that are already in use carry on.
    """

    requests_per_second: Annotated[float, Meta(ge=0)] = 500
    """For each identity and each run token. Twice as many may come in a burst; 0 is no limit."""
    wrong_credentials_per_minute: Annotated[int, Meta(ge=0)] = 60
    """Different ones, from each address; 0 is no limit."""
    concurrent_requests: Count = 12
    """For each tenant, so that its slow work leaves threads and connections for others. The rest wait their turn."""
    body_bytes: Count = 16 << 20
    """The largest request to the API."""
    cache_bytes: Annotated[int, Meta(ge=1)] | None = None
    """For search indexes, as in `memvouch.open`."""


class Proxy(_Section, frozen=True):
    trusted: tuple[Name, ...] = ("127.0.0.1", "::1")
    """The addresses and networks whose X-Forwarded-For is believed."""

    def __post_init__(self) -> None:
        # uvicorn passes over a malformed one without a word.
        for network in self.trusted:
            ip_network(network)


class SignIn(_Section, frozen=True):
    """The console, as a client of an issuer.

    Register the console at the issuer as a web application. Its redirect address is `CONSOLE_URL/signed-in`,
    and the address after signing out is `CONSOLE_URL/sign-in`. The issuer's `audience` must list the
    `client_id`. Signing in uses the authorisation code flow with PKCE. The ID token is the session, which
    ends when it expires. It must hold the claims named above, since UserInfo is not read, and fit in a cookie of
    3,900 characters, so have the issuer send only the groups that matter. A proxy that signs
    people in and passes their token as `Authorization: Bearer` works too.
    """

    client_id: Name
    console_url: Name
    """As browsers reach it, such as `https://memory.example/console`."""
    secret_env: Name | None = None
    """The environment variable that holds the client's secret. A public client has none."""
    scopes: Names = ("email", "profile")
    """To ask for, beside `openid`."""

    def __post_init__(self) -> None:
        require_encrypted(self.console_url)


class Issuer(_Section, frozen=True):
    """An OIDC provider whose tokens are accepted.

    The server checks a token's signature, issuer, audience and times, with 30 seconds of leeway. It refuses
    opaque and encrypted tokens, those without `aud`, those bound to a key (`cnf`), and logout and event
    notices. It finds the issuer's keys by discovery, and fetches them again every 5 minutes and when a token
    names a new one. If the issuer stays down for an hour, its tokens get 503. A single token cannot be revoked:
    withdraw the identity's grants.
    """

    name: Name
    """Its subjects are known as `oidc:<name>:<subject>`."""
    issuer: Name
    """Its address."""
    audience: Names
    """A name that only this server has, or a list. A client id that is shared with another program lets in that
    program's tokens."""
    tenant: Name | None = None
    """The tenant of all its tokens. Give this or `tenant_claim`."""
    tenant_claim: Name | None = None
    """The claim that names the tenant."""
    subject_claim: Name = "sub"
    """Use no claim that people can edit. `email` also needs `email_verified`."""
    scope_claim: Name | None = None
    """A claim whose pairs limit the scopes that a token reaches. A token without it is refused."""
    agents_claim: Name | None = None
    """A claim that lists the agents whose runs a token may open. A token without it is refused."""
    clients: Names | None = None
    """Accept only tokens issued to these client ids, by the first of `azp`, `client_id`, `appid` and `cid` that
    a token has."""
    roles_claim: Name | None = None
    """A claim such as `groups`."""
    roles: dict[Name, Names] = {}
    """For each value of that claim, the roles that it gives. `harness`, and the role that approves an action,
    must be granted instead."""
    sign_in: SignIn | None = None
    algorithms: Annotated[tuple[Algorithm, ...], Meta(min_length=1)] = ("RS256", "ES256")
    """Public-key algorithms only. An RSA key needs 2,048 bits or more."""

    def __post_init__(self) -> None:
        _require_label(self.name)
        require_encrypted(self.issuer)
        if not names_of(self.audience) or (self.clients is not None and not self.clients):
            raise ValueError("an issuer's `audience` and `clients` cannot be empty")
        if (self.tenant is None) == (self.tenant_claim is None):
            raise ValueError("an issuer needs exactly one of `tenant` and `tenant_claim`")
        if (self.roles_claim is None) == bool(self.roles):
            raise ValueError("an issuer needs both of `roles_claim` and `roles`, or neither")
        if any(Role.HARNESS in names_of(roles) for roles in self.roles.values()):
            raise ValueError("the role harness cannot come from a claim, as run tokens outlive it: grant it")
        if self.sign_in and self.sign_in.client_id not in names_of(self.audience):
            raise ValueError("an issuer's `audience` must list the `client_id` of its `sign_in`")


class Webhook(_Section, frozen=True):
    """An address to which the worker posts events.

    Only this file can add one, so no tenant can make the worker call an address. A request holds ids and no
    text:

    ```json
    {"type": "memory.revoked", "timestamp": "2026-10-12T09:00:00Z",
     "data": {"tenant": "default", "id": "mem_…", "digest": "…", "position": 41}}
    ```

    `digest` is the revision's, and `position` is the event's in the ledger. Requests are signed as [Standard
    Webhooks](https://www.standardwebhooks.com/) are, so their libraries verify them. Events come in order and
    at least once, from when a worker first sees the webhook. Drop repeats by the `webhook-id` header. Anything
    but a 2xx within 15 seconds is tried again, at intervals that double up to 10 minutes, and holds back later
    events.
    """

    name: Name
    url: Name
    secret_env: Name
    """The environment variable that holds its signing secret: `whsec_` and 32 random bytes in Base64. To change
    it, give the old and the new with a space between, and both sign."""
    tenant: Name = "default"
    events: Annotated[tuple[EventType, ...], Meta(min_length=1)] = ("review.requested", "memory.revoked")

    def __post_init__(self) -> None:
        _require_label(self.name)
        require_encrypted(self.url)


class Worker(_Section, frozen=True):
    upkeep_seconds: Annotated[int, Meta(ge=1, le=86_400)] = 300
    """How often it records what has lapsed, applies retention, and sends due memories that steer to review."""
    run_probes_for: tuple[Name, ...] = ()
    """Tenants whose policies' commands may run on the worker's machine. Other tenants' probes wait for
    `memvouch recheck`."""
    improve_seconds: Annotated[int, Meta(ge=0, le=31_536_000)] = 3600
    """How often `improve` runs for each tenant; 0 is never."""
    agents: dict[Name, Annotated[tuple[str, ...], Meta(min_length=1)]] = {}
    """By tenant, the program and arguments with which its proposals are evaluated."""


class Settings(_Section, frozen=True):
    limits: Limits = Limits()
    proxy: Proxy = Proxy()
    oidc: tuple[Issuer, ...] = ()
    webhooks: tuple[Webhook, ...] = ()
    worker: Worker = Worker()

    def __post_init__(self) -> None:
        for what, names in (
            ("an issuer's name", [issuer.name for issuer in self.oidc]),
            ("an issuer's address", [issuer.issuer for issuer in self.oidc]),
            ("a webhook's name", [hook.name for hook in self.webhooks]),
        ):
            if len(set(names)) < len(names):
                raise ValueError(f"{what} may be used only once")


def read_settings(path: str | os.PathLike[str] | None) -> Settings:
    if path is None:
        return Settings()
    try:
        return checked(tomllib.loads(read_text(path)), Settings, str(path))
    except tomllib.TOMLDecodeError as error:
        raise InvalidInput(f"{path} is not valid TOML: {error}.") from None
