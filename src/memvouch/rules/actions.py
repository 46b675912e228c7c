"""The action gate. It reads the policy, attestations and approvals, and never a memory's text."""

import shlex
from collections.abc import Collection, Mapping
from datetime import datetime, timedelta

from memvouch.model.access import Caller
from memvouch.model.actions import ActionApproval, Cause
from memvouch.model.errors import Forbidden
from memvouch.model.memory import Record
from memvouch.model.policy import Policy
from memvouch.model.run import RunInfo
from memvouch.model.vocabulary import State
from memvouch.rules import life, review


def is_open(run: RunInfo, policy: Policy, now: datetime) -> bool:
    """An abandoned run closes by the clock alone."""
    return run.closed_at is None and now < run.active_at + timedelta(seconds=policy.runs.abandoned_seconds)


def taints(given: Record | None, known: Mapping[str, Record], now: datetime, versions: life.Versions) -> bool:
    """Whether a run that still holds this memory is tainted. One that is missing was lost in a restore."""
    if given is None:
        return True
    state, _ = life.state_now(given, known, now, versions)
    lapsed_waiver = life.is_waiver(given.content) and (state is State.DUE or life.is_past_date(given, now))
    return state in life.DISCREDITED or bool(given.marks.incidents) or lapsed_waiver


def denial(action: str, run: RunInfo, tainted: bool, policy: Policy, now: datetime) -> str | None:
    """Why the run may not take the action, approval aside."""
    declared = policy.actions.get(action)
    if declared is None:
        return f"{Cause.UNDECLARED} {action!r}. Add it under [actions] to allow it."
    if tainted:
        return f"{Cause.TAINTED}. Call `run.rebuild()` and plan again."
    usual = policy.runs.attestation_seconds
    oldest = now - timedelta(seconds=min(usual, declared.max_age or usual))
    for name in declared.requires:
        if not oldest < run.attested.get(name, oldest) <= now:
            return f"{action!r} {Cause.UNATTESTED} {name!r}. The host must do that check, then call `run.attest`."
    return None


def require_approver(role: str, run: RunInfo, caller: Caller, roles: Collection[str]) -> None:
    if caller.name == run.requester or review.is_own(caller, roles, writer=run.agent, host=run.host):
        raise Forbidden(f"{caller.name!r} is a party to this run, so someone else must approve its actions.")
    if role not in roles:
        grant = shlex.join(["memvouch", "grant", caller.name, "--role", role])
        raise Forbidden(f"Approving this action needs the role {role!r}. An owner can give it: `{grant}`.")


def is_approved(approval: ActionApproval, now: datetime) -> bool:
    return approval.state == "approved" and approval.expires_at is not None and now < approval.expires_at


def can_spend(approval: ActionApproval, role: str, approver_roles: Collection[str], now: datetime) -> bool:
    """An approval counts once, for a short time, and only while its giver still holds the role."""
    return is_approved(approval, now) and role in approver_roles
