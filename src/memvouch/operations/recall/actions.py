"""The action gate: attestations, approvals of exact parameters, permits, and recorded effects."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any, TypeVar, cast

import msgspec
from msgspec.structs import replace

from memvouch.engine import narrowing
from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.engine.registers import APPROVALS
from memvouch.engine.unit import Unit
from memvouch.model import limits
from memvouch.model.access import Duty
from memvouch.model.actions import ActionApproval, Authorization, Cause
from memvouch.model.errors import Conflict, Denied, LimitExceeded, no_such
from memvouch.model.fields import Name
from memvouch.model.ids import new_id
from memvouch.model.ledger import Narrow, Narrowing
from memvouch.model.run import ActionStep, AttestStep, EffectStep, RunInfo
from memvouch.operations.recall.runs import CurrentRun, tainting
from memvouch.rules import access, actions
from memvouch.storage import runs
from memvouch.text.credentials import mask_data

T = TypeVar("T")


@operation("run.attest", Duty.HOST)
def attest(context: Context, name: Name) -> None:
    """Record that the host has just done a check. It counts for minutes, and never after the run closes."""
    with context.tracing() as unit:
        run = CurrentRun(context, unit)
        run.add_step(AttestStep(at=unit.now, name=name))
        run.update(attested={**run.info.attested, name: unit.now})


@operation("run.authorize", Duty.HOST)
def authorize(context: Context, action: Name, parameters: Mapping[str, Any] | None = None) -> Authorization:
    """Permit one action with these parameters, or raise `Denied`. Either way the trace records it."""
    shown = _storable(dict(parameters or {}))

    def decide(unit: Unit) -> tuple[str | None, str | None]:
        run = CurrentRun(context, unit)
        run.touch()
        tainted = bool(tainting(unit, run.exposures()))
        denial = actions.denial(action, run.info, tainted, unit.policy, unit.now)
        approval = None
        if denial is None and unit.policy.actions[action].approval is not None:
            approval, spendable = _approval_for(unit, run.info, action, parameters or {})
            if spendable:
                narrowing.narrow(unit, Narrowing(Narrow.SPEND, (approval.id,)))
            else:
                denial = (
                    f"{action!r} {Cause.UNAPPROVED} from the role {approval.role!r}. "
                    f"It has been requested: `memvouch actions approve {approval.id}`."
                )
        permit_id = None if denial else new_id("act")
        approval_id = None if approval is None else approval.id
        run.add_step(
            ActionStep(
                at=unit.now,
                action=action,
                parameters=shown,
                permit_id=permit_id,
                approval_id=approval_id,
                denial=denial,
            )
        )
        if permit_id is not None:
            unit.log("permit", permit_id)
        return permit_id, denial

    permit_id, denial = context.write_in_run(decide)
    if permit_id is None:
        raise Denied(denial)
    return Authorization(permit_id, action)


@operation("run.record_effect", Duty.HOST)
def record_effect(context: Context, permit_id: Name, effect: Any = None) -> None:
    """Record what a permitted action did. The first record of a permit stands."""
    shown = _storable(effect)
    with context.tracing() as unit:
        run = CurrentRun(context, unit)
        found = runs.steps_mentioning(unit.tx, run.id, permit_id)
        own = [s for s in found if isinstance(s, ActionStep | EffectStep) and s.permit_id == permit_id]
        if not own:
            raise no_such("permit of this run with the id", permit_id)
        if len(own) == 1:
            closed_at = run.info.closed_at
            run.add_step(EffectStep(at=unit.now, permit_id=permit_id, action=own[0].action, effect=shown))
            if closed_at is not None:
                run.update(closed_at=closed_at)


@operation("actions.approve", Duty.APPROVE_ACTION)
def approve(
    context: Context, action: Name, parameters: Mapping[str, Any] | None = None, *, run: Name | None = None
) -> ActionApproval:
    """Approve one use of an action by one run: name the action, its exact parameters and the run, or a request's id."""
    with context.writing() as unit:
        if run is None:
            request = _request(unit, action)
            asking = _run_of(unit, request.run_id)
        else:
            asking = _run_of(unit, run)
            declared = unit.policy.actions.get(action)
            if declared is None or declared.approval is None:
                raise Conflict(f"The policy asks for no approval of {action!r}. Declare one under [actions].")
            request, _ = _approval_for(unit, asking, action, parameters or {})
        # Grants alone: the role is checked again when the run acts, and no token's claims are at hand then.
        granted = access.held(unit.grants_of(unit.caller.name), unit.caller.name, "role", asking.scope)
        actions.require_approver(request.role, asking, unit.caller, granted)
        if actions.is_approved(request, unit.now):
            return request
        if request.state != "requested" or request.action not in unit.policy.actions:
            raise Conflict(f"Request {request.id} can no longer be approved. The run must ask again.")
        lasts = timedelta(seconds=unit.policy.actions[request.action].approval_seconds)
        unit.log("approve_action", request.id, request.digest)
        return _keep(
            unit, replace(request, state="approved", approver=unit.caller.name, expires_at=unit.now + lasts)
        )


@operation("actions.reject", Duty.APPROVE_ACTION)
def reject(context: Context, id: Name) -> ActionApproval:
    """Turn down a request, or take back an approval that has not been used."""
    with context.writing() as unit:
        request = _request(unit, id)
        asking = _run_of(unit, request.run_id)
        actions.require_approver(request.role, asking, unit.caller, unit.roles(asking.scope))
        if request.state == "spent":
            raise Conflict(f"Approval {id} has been used. See what it did with `memvouch trace {asking.id}`.")
        if request.state == "approved":
            narrowing.narrow(unit, Narrowing(Narrow.SPEND, (id,)))
        unit.log("reject_action", id, request.digest)
        return _keep(unit, replace(request, state="rejected", approver=unit.caller.name))


@operation("actions.requests", Duty.APPROVE_ACTION)
def requests(context: Context) -> list[ActionApproval]:
    """The actions that wait for an approval which the caller could give, or may inspect."""
    with context.reading() as unit:
        return [request for request in APPROVALS.all(unit.tx, "requested") if _may_see(unit, request)]


def _approval_for(
    unit: Unit, run: RunInfo, action: str, parameters: Mapping[str, Any]
) -> tuple[ActionApproval, bool]:
    """An approval that can be spent now, or else a request for one."""
    role = unit.policy.actions[action].approval or ""
    digest = unit.names.of("action", run.id, action, parameters)
    matching = [approval for approval in APPROVALS.about(unit.tx, [run.id]) if approval.digest == digest]
    for approval in matching:
        approver = approval.approver or ""
        if actions.can_spend(
            approval, role, access.held(unit.grants_of(approver), approver, "role", run.scope), unit.now
        ):
            return approval, True
    for approval in matching:
        if approval.state == "requested" and approval.role == role:
            return approval, False
    request = ActionApproval(
        id=new_id("apr"),
        run_id=run.id,
        agent=run.agent,
        scope=run.scope,
        action=action,
        parameters=_storable(dict(parameters)),
        digest=digest,
        role=role,
        state="requested",
        requested_at=unit.now,
    )
    unit.log("request_action", request.id, digest)
    return _keep(unit, request), False


def _keep(unit: Unit, approval: ActionApproval) -> ActionApproval:
    APPROVALS.put(unit.tx, approval.id, approval, unit.now, state=approval.state, subject=approval.run_id)
    return approval


def _request(unit: Unit, request_id: str) -> ActionApproval:
    request = APPROVALS.get(unit.tx, request_id)
    if request is None or not _may_see(unit, request):
        raise no_such("request (to approve an action by name, also pass `run=`)", request_id)
    return request


def _may_see(unit: Unit, request: ActionApproval) -> bool:
    could_approve = unit.carries(unit.duty, request.scope) and request.role in unit.roles(request.scope)
    return could_approve or unit.may_inspect(request.scope)


def _run_of(unit: Unit, run_id: str) -> RunInfo:
    for run in runs.load_all(unit.tx, [run_id]):
        if unit.carries(unit.duty, run.scope):
            return run
    raise no_such("run", run_id)


def _storable(data: T) -> T:
    if len(msgspec.json.encode(data)) > limits.EVIDENCE_CHARS:
        raise LimitExceeded(
            f"Parameters and effects may have {limits.EVIDENCE_CHARS:,} bytes. Pass a reference instead."
        )
    return cast("T", mask_data(data))
