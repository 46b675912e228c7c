"""Who is calling, and what they have been granted."""

from enum import StrEnum
from typing import Literal

from msgspec import Struct

OWNER = "owner"
"""The identity of whoever opens an embedded store without naming another."""


class Caller(Struct, frozen=True):
    name: str
    embedded: bool = False
    """The caller is the host process, which is trusted to open runs."""
    scope: dict[str, str] = {}
    """A credential's cap: it reaches only runs and records whose scope contains these pairs."""
    agents: tuple[str, ...] | None = None
    """A credential's cap on the agents whose runs it may open."""
    run_id: str | None = None
    """Set for a run token, which reaches that run and nothing else."""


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
    OPERATE = "operate"
    AUDIT = "audit"
    READ_ARCHIVE = "read_archive"
    OWN_DATA = "own_data"
    ADMINISTER = "administer"
    APPROVE_ACTION = "approve_action"
