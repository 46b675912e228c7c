"""Who may call what, and who may read what. Without a grant the answer is no."""

from collections.abc import Collection, Iterable, Mapping

from memvouch.model.access import OIDC_PREFIX, Caller, Duty, Grant, Key
from memvouch.model.candidate import Candidate
from memvouch.model.errors import Conflict, Forbidden, InvalidInput
from memvouch.model.memory import Evidence, Note
from memvouch.model.recall import HISTORICAL_CONTEXT, Criteria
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
    Duty.EVALUATE: {Role.RELEASER},
    Duty.OPERATE: {Role.OPERATOR},
    Duty.AUDIT: {Role.AUDITOR, Role.OPERATOR},
    Duty.READ_ARCHIVE: {Role.AUDITOR, Role.DATA_OWNER},
    Duty.OWN_DATA: {Role.DATA_OWNER},
    Duty.ADMINISTER: set(),
}
"""An owner carries every duty. Approving an action takes whichever role the policy names."""

_HOST_DUTIES = (Duty.PROPOSE, Duty.HOST, Duty.ANNOUNCE)
_SYSTEM_DUTIES = (Duty.INSPECT, Duty.EVALUATE, Duty.OPERATE, Duty.AUDIT)

SYSTEM = Caller("system", system=True)
_RESERVED_NAMES = (SYSTEM.name, "journal")
_RESERVED_PREFIXES = (OIDC_PREFIX, "policy:")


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


def claimed_by(caller: Caller) -> list[Grant]:
    """Give the roles of a token's claims as grants. They reach as far as its cap, and end with it."""
    return [Grant(principal=caller.name, type="role", name=role) for role in caller.roles]


def labels_of_run(grants: Iterable[Grant], run: RunInfo) -> frozenset[str]:
    """What both the agent and the requester hold. Without a requester, that is nothing."""
    if run.requester is None:
        return frozenset()
    agent, requester = (held(grants, name, "audience", run.scope) for name in (run.agent, run.requester))
    return frozenset(agent & requester)


def carries(caller: Caller, grants: Iterable[Grant], duty: Duty, scope: Mapping[str, str] | None) -> bool:
    """Whether the caller has a duty in a scope: {} is the whole tenant, and None is anywhere."""
    if scope is not None and not contains(scope, caller.scope):
        return False
    if caller.system:
        return duty in _SYSTEM_DUTIES
    if caller.run_id is not None and duty is not Duty.PROPOSE:
        return False
    if caller.embedded and duty in _HOST_DUTIES:
        return True
    if scope is None and caller.scope:
        # "Anywhere" is anywhere under the cap: a role held only outside it counts for nothing.
        grants = [grant for grant in grants if contains({**grant.scope, **caller.scope}, grant.scope)]
    roles = held(grants, caller.name, "role", scope)
    if duty is Duty.APPROVE_ACTION:
        return bool(roles - {Role.HARNESS})
    return Role.OWNER in roles or not roles.isdisjoint(ROLES_FOR[duty])


def require(caller: Caller, grants: Iterable[Grant], duty: Duty, scope: Mapping[str, str] | None) -> None:
    if carries(caller, grants, duty, scope):
        return
    if caller.run_id is not None:
        raise Forbidden(
            "A run token can only recall and propose within its own run, while its host may. "
            "Do this with the host's key."
        )
    if scope is not None and not contains(scope, caller.scope):
        cap = ", ".join(f"{name}={value}" for name, value in caller.scope.items())
        raise Forbidden(
            f"This credential reaches only scopes with {cap}. Name such a scope, or use a wider credential."
        )
    if duty is Duty.APPROVE_ACTION and scope is None:
        raise Forbidden(
            f"{caller.name!r} needs a role other than harness. An owner can give one with `memvouch grant`."
        )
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
        or caller.system
        or Role.OWNER in held(grants, caller.name, "role", scope)
        or held(grants, caller.name, "audience", scope).issuperset(audience)
    )


def may_drive(caller: Caller, grants: Iterable[Grant], duty: Duty, run: RunInfo) -> bool:
    """Whether the caller may act inside a run.

    Through a server only its host may, since what is written there is put down to the host, who may not
    review it. Another identity becomes the host by resuming the run.
    """
    return (
        carries(caller, grants, duty, run.scope)
        and (caller.embedded or caller.name == run.host or duty not in _HOST_DUTIES)
        and caller.run_id in (None, run.id)
        and (caller.agents is None or run.agent in caller.agents)
    )


def require_agents_own_word(arguments: object) -> None:
    """A run token is in a model's hands, so it cannot say what only the host can know or choose."""
    claimed: dict[str, object] = {}
    if isinstance(arguments, Criteria):
        use = arguments.use != HISTORICAL_CONTEXT
        claimed = {"records": arguments.records, "sources": arguments.sources, "use": use}
    elif isinstance(arguments, Note):
        hosts = ("probe", "speaker", "untraceable", "training_eligible")
        claimed = {name: getattr(arguments, name) for name in hosts}
    elif isinstance(candidate := getattr(arguments, "candidate", None), Candidate):
        claim, eligible = candidate.claim, candidate.use_policy.training_eligible
        claimed = {"probe": claim.probe, "speaker": claim.speaker, "training_eligible": eligible}
    for name, value in claimed.items():
        if value:
            raise Forbidden(f"A run token cannot set `{name}`. The host can, with its own key.")
    for note in getattr(arguments, "notes", ()):
        require_agents_own_word(note)


def require_own_evidence(caller: Caller, cited: Iterable[Evidence]) -> None:
    """Citing gives a note the evidence's origin, and a repeated note tells a model the ids of other runs'."""
    if caller.run_id is not None and any(evidence.run_id != caller.run_id for evidence in cited):
        raise Forbidden("A run token can cite only its own run's evidence. Name a memory in `derived_from`.")


def require_may_issue(caller: Caller, grants: Iterable[Grant], key: Key, theirs: Iterable[Grant]) -> None:
    """A key reaches no further than its maker, and never speaks for someone whom its maker does not govern."""
    if key.name in _RESERVED_NAMES or key.name.startswith(_RESERVED_PREFIXES):
        raise InvalidInput(f"The name {key.name!r} is kept for the store itself or for OIDC. Choose another.")
    require(caller, grants, Duty.ADMINISTER, key.scope)
    if caller.agents is not None and not set(key.agents or [None]) <= set(caller.agents):
        raise Forbidden(
            f"This credential can make keys only for the agents {', '.join(caller.agents)}. Name only those."
        )
    if not all(carries(caller, grants, Duty.ADMINISTER, grant.scope) for grant in theirs):
        raise Forbidden(f"{key.name!r} has grants outside your scope, so a wider owner must make their key.")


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
