"""Who is calling, and what they have been granted."""

from datetime import datetime
from enum import StrEnum
from typing import Literal

from msgspec import Struct

OWNER = "owner"
"""The identity of whoever opens an embedded store without naming another."""

OIDC_PREFIX = "oidc:"
"""Every identity that an issuer vouches for starts with this, and no key's does."""


class Caller(Struct, frozen=True):
    name: str
    embedded: bool = False
    """The caller is the host process, which is trusted to open runs."""
    scope: dict[str, str] = {}
    """A credential's cap: it reaches only runs and records whose scope contains these pairs."""
    agents: tuple[str, ...] | None = None
    """A credential's cap on the agents whose runs it may open."""
    roles: tuple[str, ...] = ()
    """Those that its issuer vouches for, beside its grants."""
    run_id: str | None = None
    """Set for a run token, which reaches that run and nothing else."""
    key_id: str | None = None
    """The API key that it presented. The run tokens that it issues end with that key."""
    system: bool = False
    """The store's own upkeep, which no credential can claim."""


class Key(Struct, frozen=True, kw_only=True):
    """An API key, without its secret. It says who is calling; grants say what they may do."""

    id: str
    name: str
    scope: dict[str, str]
    agents: tuple[str, ...] | None
    created_by: str
    created_at: datetime
    expires_at: datetime
    revoked_at: datetime | None = None


class NewKey(Key, frozen=True, kw_only=True):
    secret: str
    """Shown this once. The store keeps only its hash."""

    def __repr__(self) -> str:
        return f"<key {self.id} of {self.name}>"


class Grant(Struct, frozen=True, kw_only=True):
    principal: str
    type: Literal["audience", "role"]
    name: str
    scope: dict[str, str] = {}
    """It counts wherever the scope contains these pairs; empty is everywhere."""


class Duty(StrEnum):
    """What an operation asks of its caller. `rules.access` says which roles carry each."""

    PROPOSE = "propose"
    HOST = "host"
    ANNOUNCE = "announce"
    INSPECT = "inspect"
    REVIEW = "review"
    RELEASE = "release"
    EVALUATE = "evaluate"
    OPERATE = "operate"
    AUDIT = "audit"
    READ_ARCHIVE = "read_archive"
    OWN_DATA = "own_data"
    ADMINISTER = "administer"
    APPROVE_ACTION = "approve_action"
