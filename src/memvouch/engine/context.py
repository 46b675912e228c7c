"""One call by one caller. Every transaction starts here, behind the journal's check and the caller's duty."""

from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TypeVar

from msgspec import Struct

from memvouch.engine import chains, narrowing
from memvouch.engine.engine import Engine
from memvouch.engine.reach import JOURNAL_LOCK, OutOfReach, Reach
from memvouch.engine.unit import Unit
from memvouch.model.access import Caller, Duty
from memvouch.model.errors import NotFound
from memvouch.model.times import to_micros
from memvouch.model.vocabulary import Kind
from memvouch.storage import journal, tenants
from memvouch.storage.database import Mode, Transaction

T = TypeVar("T")

_JOURNAL = Caller("journal")


class Context(Struct, frozen=True):
    engine: Engine
    tenant: str
    caller: Caller
    duty: Duty
    run_id: str | None = None

    def reading(self) -> AbstractContextManager[Unit]:
        return self.begin(Mode.READ)

    def tracing(self) -> AbstractContextManager[Unit]:
        """For what changes only this run's own rows, and so adds nothing to the ledger."""
        return self.begin(Mode.TRACE)

    def writing(self) -> AbstractContextManager[Unit]:
        """For what crosses scopes. Every other write and recall of the tenant waits for it."""
        return self.begin(Mode.WRITE)

    def write_in_run(self, work: Callable[[Unit], T], kinds: Collection[Kind] = ()) -> T:
        """Do `work`, which starts by loading the run, while scopes that it does not touch carry on.

        If it changes another scope or the tenant itself, it is rolled back and done again with that held too.
        """
        reach: Reach | None = Reach(frozenset(kinds))
        while True:
            try:
                with self.begin(Mode.WRITE if reach is None else Mode.SCOPED, reach) as unit:
                    return work(unit)
            except OutOfReach as wider:
                reach = None if wider.scope_ids is None else Reach(frozenset(kinds), wider.scope_ids)

    @contextmanager
    def reading_ledger(self) -> Iterator[Unit]:
        """As `reading`, with every event that was committed before the call at its position."""
        with self.reading() as unit:
            if not unit.tenant.waiting:
                yield unit
                return
        with self.engine.database.transaction(self.tenant, Mode.SCOPED) as tx:
            chains.merge(tx, to_micros(unit.now))
        with self.reading() as unit:
            yield unit

    def promise(self, report: Struct) -> None:
        """Give an erasure's report before the files are cleared. A server keeps it for a retry, should it die."""

    def follow_up(self, work: Callable[["Context"], None]) -> None:
        """Do work that a committed change does not need. A server first keeps the reply for a retry."""
        work(self)

    def unit(self, tx: Transaction, caller: Caller, reach: Reach | None = None) -> Unit:
        tenant = tenants.load(tx)
        if tenant is None:
            raise NotFound(
                f"There is no tenant {self.tenant!r} in this store. Create it with `memvouch init`."
            )
        return Unit(self.engine, tx, tenant, caller, self.duty, reach)

    def catch_up(self) -> None:
        """Apply what the journal holds and the database does not, as after a restore."""
        with self.engine.database.transaction(self.tenant, Mode.WRITE) as tx:
            unit = self.unit(tx, _JOURNAL)
            if self._is_behind(unit):
                entries, head = self.engine.journal.read(unit.names.journal, unit.tenant.journal_position)
                for entry in entries:
                    narrowing.apply(unit, entry, "It was taken back before this database was restored.")
                unit.tenant.journal_position = head
                unit.drop_caches()
                unit.finish()
            else:
                entries = []
        if any(map(narrowing.destroys_text, entries)):
            self.engine.database.scrub(self.tenant)

    @contextmanager
    def begin(self, mode: Mode, reach: Reach | None = None) -> Iterator[Unit]:
        caught_up = False
        while True:
            with self.engine.database.transaction(self.tenant, mode, self.run_id) as tx:
                unit = self.unit(tx, self.caller, reach)
                # A reader takes no lock, so a busy writer's journal may always look ahead of it.
                if (caught_up and mode is Mode.READ) or not self._is_behind(unit):
                    unit.require(None)
                    yield unit
                    unit.finish()
                    return
            if self._stays_behind():
                self.catch_up()
            caught_up = True

    def _stays_behind(self) -> bool:
        """Wait for the commit of whoever wrote the journal's last entry, without stopping the whole tenant."""
        with self.engine.database.transaction(self.tenant, Mode.TRACE, self.run_id) as tx:
            tx.hold((), shared=[JOURNAL_LOCK])
            return self._is_behind(self.unit(tx, _JOURNAL))

    def _is_behind(self, unit: Unit) -> bool:
        head = self.engine.journal.head(unit.names.journal)
        if head is None or head < unit.tenant.journal_position:
            raise journal.missing(self.engine.journal.place)
        return head > unit.tenant.journal_position
