"""Grants of audience labels and roles."""

from collections.abc import Mapping

from memvouch.engine import narrowing
from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.model.access import Duty, Grant
from memvouch.model.errors import InvalidInput
from memvouch.model.fields import Name, Names, Scope, names_of
from memvouch.model.ledger import Narrow, Narrowing
from memvouch.model.overview import Identity
from memvouch.rules import access
from memvouch.rules.scope import contains
from memvouch.storage import tenants


@operation("access.grant", Duty.ADMINISTER)
def grant(
    context: Context, principal: Name, *, audience: Names = (), role: Names = (), scope: Scope | None = None
) -> list[Grant]:
    """Give a person or an agent audience labels or roles, everywhere or wherever the scope contains `scope`."""
    grants = _grants(principal, audience, role, scope)
    with context.writing() as unit:
        unit.require(scope or {})
        held = list(unit.grants_of(principal))
        for new in grants:
            if new not in held:
                unit.grant(new)
        return grants


@operation("access.withdraw", Duty.ADMINISTER)
def withdraw(
    context: Context, principal: Name, *, audience: Names = (), role: Names = (), scope: Scope | None = None
) -> list[Grant]:
    """Take grants back, in `scope` and every narrower one, and return those that there were."""
    named = {(wanted.type, wanted.name) for wanted in _grants(principal, audience, role, scope)}
    with context.writing() as unit:
        unit.require(scope or {})
        stored = tenants.all_grants(unit.tx)
        theirs = {id: g for id, g in stored.items() if g.principal == principal and (g.type, g.name) in named}
        withdrawn = {id: g for id, g in theirs.items() if contains(g.scope, scope or {})}
        access.require_no_wider_grant(theirs.values(), scope or {})
        access.require_an_owner_left(stored.values(), withdrawn.values())
        narrowing.narrow(unit, Narrowing(Narrow.WITHDRAW, tuple(withdrawn)))
        return list(withdrawn.values())


@operation("access.list", Duty.INSPECT)
def list_grants(context: Context) -> list[Grant]:
    """The grants in force."""
    with context.reading() as unit:
        return [g for g in tenants.all_grants(unit.tx).values() if unit.may_inspect(g.scope)]


@operation("access.identity", Duty.APPROVE_ACTION, internal=True)
def identity(context: Context) -> Identity:
    """Who the caller is, and what they may do. It is for people: anyone with a role other than harness."""
    with context.reading() as unit:
        duties = [duty for duty in Duty if access.carries(unit.caller, unit.grants, duty, None)]
        return Identity(name=unit.caller.name, tenant=context.tenant, duties=duties, at=unit.now)


def _grants(principal: str, audience: Names, role: Names, scope: Mapping[str, str] | None) -> list[Grant]:
    where = dict(scope or {})
    grants = [
        Grant(principal=principal, type="audience", name=name, scope=where) for name in names_of(audience)
    ]
    grants += [Grant(principal=principal, type="role", name=name, scope=where) for name in names_of(role)]
    if not grants:
        raise InvalidInput("Name an `audience` or a `role`.")
    return grants
