"""Setting a tenant up, backups, and accepting the loss of a journal. These need the database itself."""

from pathlib import Path

from memvouch.engine.context import Context
from memvouch.engine.unit import Unit
from memvouch.model.access import Grant
from memvouch.model.errors import Conflict
from memvouch.model.ids import new_salt
from memvouch.model.policy import Policy
from memvouch.model.vocabulary import Role
from memvouch.operations.admin.policy import put_in_force
from memvouch.rules.ledger import EMPTY
from memvouch.rules.policy import agrees_with, succeeding
from memvouch.storage import tenants
from memvouch.storage.database import Database, Mode
from memvouch.storage.journal import Journal, missing
from memvouch.storage.names import Names
from memvouch.storage.tenants import Tenant


def set_up(context: Context, policy: Policy | None, *, create: bool = True) -> None:
    """Create the tenant, with the caller as its owner, unless it exists. Then catch up with its journal."""
    engine = context.engine
    with engine.database.transaction(context.tenant, Mode.READ) as tx:
        exists = tenants.load(tx) is not None
    if create and not exists:
        with engine.database.transaction(context.tenant, Mode.WRITE) as tx:
            if tenants.load(tx) is None:
                salt = new_salt()
                journal_position = engine.journal.start(Names(salt).journal)
                tenant = Tenant(salt, new_salt(), 0, EMPTY.position, EMPTY.hash, journal_position)
                unit = Unit(engine, tx, tenant, context.caller, context.duty)
                unit.grant(Grant(principal=context.caller.name, type="role", name=Role.OWNER))
                put_in_force(unit, succeeding(policy or Policy(), None))
                unit.finish()
    with context.reading() as unit:
        if policy is not None and not agrees_with(policy, unit.policy):
            raise Conflict(
                "This store already has another policy. Open it without `policy=`, or change the policy "
                "with `store.policy.apply(...)` or `memvouch policy apply`."
            )


def require_own_journal(database: Database, journal: Journal) -> None:
    """Refuse a journal that knows none of the tenants, before a new tenant's log is started in it."""
    names = database.tenants_within_reach()
    for name in names:
        with database.transaction(name, Mode.READ) as tx:
            tenant = tenants.load(tx)
        if tenant is not None and journal.head(Names(tenant.salt).journal) is not None:
            return
    if names:
        raise missing(journal.place)


def accept_journal_loss(context: Context) -> None:
    """Carry on from the database as it is. A journal that is whole is left to be applied."""
    engine, journal = context.engine, context.engine.journal
    if journal.accept_rewind():
        for tenant in engine.database.tenants():
            with engine.database.transaction(tenant, Mode.WRITE) as tx:
                unit = Context(engine, tenant, context.caller, context.duty).unit(tx, context.caller)
                unit.drop_caches()
                unit.log("accept_journal_loss", "")
                unit.finish()
    with context.engine.database.transaction(context.tenant, Mode.WRITE) as tx:
        if tenants.load(tx) is None:
            return
        unit = context.unit(tx, context.caller)
        name = unit.names.journal
        if (journal.head(name) or 0) < unit.tenant.journal_position:
            unit.tenant.journal_position = journal.read(name, journal.start(name))[1]
            unit.log("accept_journal_loss", "")
            unit.finish()


def distribute(context: Context) -> bool:
    with context.reading() as unit:
        unit.require({})
    return context.engine.database.distribute()


def backup(context: Context, target: Path) -> None:
    with context.reading() as unit:
        unit.require({})
    context.engine.database.backup(target)


def restore(context: Context, source: Path) -> None:
    """Every tenant catches up at once, so that erased text does not lie in the file until its next use."""
    with context.reading() as unit:
        unit.require({})
    engine = context.engine
    engine.database.restore(source)
    for tenant in engine.database.tenants():
        restored = Context(engine, tenant, context.caller, context.duty)
        restored.catch_up()
        with engine.database.transaction(tenant, Mode.WRITE) as tx:
            unit = restored.unit(tx, context.caller)
            unit.drop_caches()
            unit.log("restore", "")
            unit.finish()
