"""Guarded actions: requests for approval, and permits."""

from datetime import datetime
from typing import Any, Literal

from msgspec import Struct


class ActionApproval(Struct, frozen=True, kw_only=True):
    """One use of one action by one run, with these exact parameters."""

    id: str
    run_id: str
    agent: str
    scope: dict[str, str]
    action: str
    parameters: dict[str, Any]
    """With credentials masked. The digest is of the real values."""
    digest: str
    role: str
    state: Literal["requested", "approved", "rejected", "spent"]
    requested_at: datetime
    approver: str | None = None
    expires_at: datetime | None = None


class Authorization(Struct, frozen=True):
    permit_id: str
    action: str


class Cause:
    """The words in a denial that tell its cause, also after it has come through a server."""

    UNDECLARED = "The policy does not declare the action"
    TAINTED = "This run was given a memory that has since been taken back"
    UNATTESTED = "needs a fresh"
    UNAPPROVED = "needs an approval of these exact parameters"
