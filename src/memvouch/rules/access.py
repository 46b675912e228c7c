"""Who may call what, and who may read what. Without a grant the answer is no."""

from collections.abc import Collection, Iterable, Mapping

from memvouch.model.access import Caller, Duty, Grant
from memvouch.model.errors import Conflict, Forbidden
from memvouch.model.run import Opening, RunInfo
from memvouch.model.vocabulary import Role
from memvouch.rules.scope import contains, is_narrower

_STAFF = {Role.REVIEWER, Role.RELEASER, Role.OPERATOR, Role.AUDITOR, Role.DATA_OWNER}

ROLES_FOR: Mapping[Duty, Collection[Role]] = {
    Duty.PROPOSE: {Role.HARNESS},
    Duty.HOST: {Role.HARNESS},
    Duty.ANNOUNCE: {Role.HARNESS, Role.OPERATOR},
    Duty.INSPECT: _STAFF,
    Duty.REVIEW: {Role.REVIEWER},
    Duty.RELEASE: {Role.RELEASER},
    Duty.OPERATE: {Role.OPERATOR},
    Duty.AUDIT: {Role.AUDITOR, Role.OPERATOR},
    Duty.READ_ARCHIVE: {Role.AUDITOR, Role.DATA_OWNER},
    Duty.OWN_DATA: {Role.DATA_OWNER},
    Duty.ADMINISTER: set(),
}
"""An owner carries every duty. Approving an action takes whichever role the policy names."""

_HOST_DUTIES = (Duty.PROPOSE, Duty.HOST, Duty.ANNOUNCE)


def held(
    grants: Iterable[Grant], principal: str, grant_type: str, scope: Mapping[str, str] | None
) -> set[str]:
    """The roles or labels that a principal holds in a scope; with None, in any scope."""
    return {
        grant.name
        for grant in grants
        if grant.principal == principal
        and grant.type == grant_type
        and (scope is None or contains(scope, grant.scope))
    }


def labels_of_run(grants: Iterable[Grant], run: RunInfo) -> frozenset[str]:
    """What both the agent and the requester hold. A run with no requester has one who holds nothing."""
    if run.requester is None:
        return frozenset()
    agent, requester = (held(grants, name, "audience", run.scope) for name in (run.agent, run.requester))
    return frozenset(agent & requester)


def carries(caller: Caller, grants: Iterable[Grant], duty: Duty, scope: Mapping[str, str] | None) -> bool:
    """Whether the caller has a duty in a scope: {} is the whole tenant, and None is anywhere."""
    if scope is not None and not contains(scope, caller.scope):
        return False
    if caller.run_id is not None:
        return duty is Duty.PROPOSE
    if caller.embedded and duty in _HOST_DUTIES:
        return True
    roles = held(grants, caller.name, "role", scope)
    if duty is Duty.APPROVE_ACTION:
        return bool(roles - {Role.HARNESS})
    return Role.OWNER in roles or not roles.isdisjoint(ROLES_FOR[duty])


def require(caller: Caller, grants: Iterable[Grant], duty: Duty, scope: Mapping[str, str] | None) -> None:
    if carries(caller, grants, duty, scope):
        return
    if caller.run_id is not None:
        raise Forbidden("A run token can only recall and propose within its own run.")
    roles = " or ".join(sorted(ROLES_FOR.get(duty, ["that the policy names"]))) or Role.OWNER
    where = "" if scope is None else " in this scope" if scope else " for the whole tenant"
    raise Forbidden(
        f"{caller.name!r} needs the role {roles}{where}. An owner can give it with `memvouch grant`."
    )


def may_inspect(
    caller: Caller, grants: Iterable[Grant], scope: Mapping[str, str], audience: Collection[str]
) -> bool:
    """Whether a person may be shown a record. To anyone else it does not exist."""
    if not carries(caller, grants, Duty.INSPECT, scope):
        return False
    return (
        not audience
        or Role.OWNER in held(grants, caller.name, "role", scope)
        or held(grants, caller.name, "audience", scope).issuperset(audience)
    )


def may_drive(caller: Caller, grants: Iterable[Grant], duty: Duty, run: RunInfo) -> bool:
    """Whether the caller may act inside a run."""
    return (
        carries(caller, grants, duty, run.scope)
        and caller.run_id in (None, run.id)
        and (caller.agents is None or run.agent in caller.agents)
    )


def require_same_run(run: RunInfo, opening: Opening, same_scope: bool) -> None:
    """A run's exposure and taint belong to one agent, scope and requester."""
    same_requester = run.erased or run.requester == opening.requester
    if not (same_scope and same_requester and run.agent == opening.agent):
        raise Conflict(
            f"Run {run.id!r} was opened with another agent, scope or requester. "
            "Resume it with the same ones, or use a new id."
        )


def is_root(grant: Grant) -> bool:
    return grant.type == "role" and grant.name == Role.OWNER and not grant.scope


def require_an_owner_left(grants: Iterable[Grant], withdrawn: Collection[Grant]) -> None:
    if any(map(is_root, withdrawn)) and not any(is_root(g) and g not in withdrawn for g in grants):
        raise Conflict("This is the tenant's last owner. Grant the role to someone else first.")


def require_no_wider_grant(same_name: Iterable[Grant], scope: Mapping[str, str]) -> None:
    """A withdrawal that would leave the access in place must not look as if it worked."""
    for grant in same_name:
        if is_narrower(scope, than=grant.scope):
            raise Conflict(
                f"{grant.principal!r} holds {grant.name!r} more widely than in this scope. "
                "Withdraw that grant, then grant the scopes that they should keep."
            )
