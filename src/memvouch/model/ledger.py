"""The two logs: the ledger of all governance events, and the journal of those that narrow."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct


class Event(Struct, frozen=True):
    """One link of a tenant's hash chain. It has no text to erase: only ids and salted digests."""

    position: int
    at: datetime
    actor: str
    action: str
    subject: str
    digest: str
    hash: str


class Checkpoint(Struct, frozen=True):
    """The head of a ledger. Kept elsewhere, it shows later whether the tail was cut."""

    position: int
    hash: str


class Verification(Struct, frozen=True):
    ok: bool
    events: int
    problems: list[str]


class Narrow(StrEnum):
    REVOKE = "revoke"
    ERASE = "erase"
    RETIRE = "retire"
    SUSPEND = "suspend"
    RESTRICT = "restrict"
    OUTDATE = "outdate"
    ARCHIVE = "archive"
    FORGET = "forget"
    ROLL_BACK = "roll_back"
    WITHDRAW = "withdraw"
    SPEND = "spend"
    REVOKE_KEY = "revoke_key"
    CLOSE_RUN = "close_run"


class Narrowing(Struct, frozen=True, omit_defaults=True):
    """A change that a restored database must not undo, by id alone."""

    change: Narrow
    ids: tuple[str, ...]
    labels: tuple[str, ...] = ()
    incident: str | None = None
    forgetting: str | None = None
    revisions: tuple[int, ...] = ()
    redacted_runs: tuple[str, ...] = ()
    """Runs whose steps lose their text."""
    erased_runs: tuple[str, ...] = ()
    """Runs that lose their scope and requester as well."""
    exposed_runs: tuple[str, ...] = ()
    """They stay tainted even in a database too old to know of them."""
    blameless: bool = False
    """Nothing was wrong with what is revoked, so the same words may be said again."""
