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
    requests_per_second: Annotated[float, Meta(ge=0)] = 500
    """For each identity, in each process. Twice as many may come in a burst; 0 is no limit."""
    wrong_credentials_per_minute: Annotated[int, Meta(ge=0)] = 60
    """Different ones, from each address, in each process; 0 is no limit."""
    concurrent_requests: Count = 12
    """For each tenant, in each process, so that one tenant's slow work leaves threads and connections for others."""
    body_bytes: Count = 16 << 20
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
    """The console, as a client of an issuer."""

    client_id: Name
    console_url: Name
    """As browsers reach it, such as `https://memory.example/console`."""
    secret_env: Name | None = None
    """The environment variable that holds the client's secret. A public client has none."""
    scopes: Names = ("email", "profile")

    def __post_init__(self) -> None:
        require_encrypted(self.console_url)


class Issuer(_Section, frozen=True):
    name: Name
    """Its subjects are known as `oidc:<name>:<subject>`."""
    issuer: Name
    audience: Names
    tenant: Name | None = None
    tenant_claim: Name | None = None
    subject_claim: Name = "sub"
    scope_claim: Name | None = None
    agents_claim: Name | None = None
    clients: Names | None = None
    roles_claim: Name | None = None
    roles: dict[Name, Names] = {}
    """For each value of that claim, the roles that it gives."""
    sign_in: SignIn | None = None
    algorithms: Annotated[tuple[Algorithm, ...], Meta(min_length=1)] = ("RS256", "ES256")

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
    name: Name
    url: Name
    secret_env: Name
    """The environment variable that holds its signing secret, or several with spaces between them."""
    tenant: Name = "default"
    events: Annotated[tuple[EventType, ...], Meta(min_length=1)] = ("review.requested", "memory.revoked")

    def __post_init__(self) -> None:
        _require_label(self.name)
        require_encrypted(self.url)


class Worker(_Section, frozen=True):
    upkeep_seconds: Annotated[int, Meta(ge=1, le=86_400)] = 300
    run_probes_for: tuple[Name, ...] = ()
    """Tenants whose policies' commands may run on the worker's machine."""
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
