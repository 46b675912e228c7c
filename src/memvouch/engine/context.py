"""One call by one caller. Every transaction starts here, behind the journal's check and the caller's duty."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from msgspec import Struct

from memvouch.engine import narrowing
from memvouch.engine.engine import Engine
from memvouch.engine.unit import Unit
from memvouch.model.access import Caller, Duty
from memvouch.model.errors import NotFound
from memvouch.storage import journal, tenants
from memvouch.storage.database import Mode, Transaction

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
        return self.begin(Mode.WRITE)

    def unit(self, tx: Transaction, caller: Caller) -> Unit:
        tenant = tenants.load(tx)
        if tenant is None:
            raise NotFound(
                f"There is no tenant {self.tenant!r} in this store. Create it with `memvouch init`."
            )
        return Unit(self.engine, tx, tenant, caller, self.duty)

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
            self.engine.database.scrub()

    @contextmanager
    def begin(self, mode: Mode) -> Iterator[Unit]:
        caught_up = False
        while True:
            with self.engine.database.transaction(self.tenant, mode, self.run_id) as tx:
                unit = self.unit(tx, self.caller)
                # A reader takes no lock, so a busy writer's journal may always look ahead of it.
                if (caught_up and mode is Mode.READ) or not self._is_behind(unit):
                    unit.require(None)
                    yield unit
                    unit.finish()
                    return
            self.catch_up()
            caught_up = True

    def _is_behind(self, unit: Unit) -> bool:
        head = self.engine.journal.head(unit.names.journal)
        if head is None or head < unit.tenant.journal_position:
            raise journal.missing(self.engine.journal.place)
        return head > unit.tenant.journal_position
