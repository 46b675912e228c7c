"""The background work of a store. Safety never waits for it, and any number of workers may run at once."""

import logging
import threading
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import Any, TypeVar, cast

from msgspec import Struct
from msgspec.structs import replace

from memvouch.api import probes
from memvouch.api.links import EmbeddedLink
from memvouch.api.methods import Blocking
from memvouch.api.store import Store
from memvouch.engine.engine import Engine
from memvouch.engine.operation import Operation
from memvouch.engine.unit import Unit
from memvouch.evaluation import Command, improve
from memvouch.model.access import Duty
from memvouch.model.errors import Error
from memvouch.model.impact import DueForRecheck, Sweep
from memvouch.operations.admin import indexing
from memvouch.operations.lifecycle import retention
from memvouch.rules.access import SYSTEM
from memvouch.server.settings import Settings
from memvouch.server.webhooks import Sender
from memvouch.storage import credentials
from memvouch.storage.health import BEGAN, FINISHED, UPKEEP

log = logging.getLogger("memvouch")

R = TypeVar("R")

_BATCHES_READ = 20
"""Of memories that no reader has read, in one upkeep of one tenant."""
_IMPROVED = "improved"
_POLL_SECONDS = 2
_UPKEEP_POLL_SECONDS = 30


class Upkeep(Struct, frozen=True):
    sweep: Sweep
    rechecked: int
    proposed: int = 0


class Round(Struct, frozen=True):
    tenants: dict[str, Upkeep]
    delivered: int
    failures: list[str]


class Worker:
    def __init__(self, engine: Engine, settings: Settings) -> None:
        self._engine = engine
        self._may_run_probes = settings.worker.run_probes_for
        self._improve_every = timedelta(seconds=settings.worker.improve_seconds)
        self._agents = {tenant: Command(words) for tenant, words in settings.worker.agents.items()}
        self._senders = [Sender(engine, hook) for hook in settings.webhooks]

    def once(self) -> Round:
        """All of it, now. One tenant's failure does not stop the work for the others."""
        failures: list[str] = []
        # Before the upkeep too, so that a new webhook hears of what the upkeep sends to review.
        delivered = sum(_tried(sender.deliver, sender.hook.name, failures) or 0 for sender in self._senders)
        tenants = self._all_tenants(timedelta(0), failures)
        delivered += sum(_tried(sender.deliver, sender.hook.name, failures) or 0 for sender in self._senders)
        return Round(tenants, delivered, list(dict.fromkeys(failures)))

    def run(self, every: timedelta, stop: threading.Event) -> None:
        """Until `stop` is set. Each webhook has a thread, so that no slow probe or receiver holds up another."""
        threads = [
            threading.Thread(target=_repeat, args=(sender.deliver, sender.hook.name, _POLL_SECONDS, stop))
            for sender in self._senders
        ]
        for thread in threads:
            thread.start()
        try:
            pause = min(_UPKEEP_POLL_SECONDS, every.total_seconds())
            _repeat(lambda: self._all_tenants(every, []), "upkeep", pause, stop)
        finally:
            stop.set()
            for thread in threads:
                thread.join()

    def upkeep(self, tenant: str, every: timedelta) -> Upkeep | None:
        """None if some worker began it less than `every` ago."""
        link = EmbeddedLink(self._engine, tenant, SYSTEM)
        if not _claimed(link, BEGAN, every):
            return None
        swept = retention.sweep(link)
        for _ in range(_BATCHES_READ):
            if not indexing.read_batch(link):
                break
        rechecked = probes.recheck(_WithinReach(link, tenant in self._may_run_probes))
        with link.context(Duty.OPERATE).writing() as unit:
            credentials.delete_expired(unit.tx, unit.now)
            UPKEEP.put(unit.tx, FINISHED, unit.now, unit.now)
        return Upkeep(swept, len(rechecked), self._improve(link, self._improve_every if every else every))

    def _improve(self, link: EmbeddedLink, every: timedelta) -> int:
        if not (self._improve_every and _claimed(link, _IMPROVED, every)):
            return 0
        done = improve(Store(link, Blocking), self._agents.get(link.tenant))
        for note in done.notes:
            log.warning("%s: %s", link.tenant, note)
        return len(done.proposed)

    def _all_tenants(self, every: timedelta, failures: list[str]) -> dict[str, Upkeep]:
        database = self._engine.database
        tenants = _tried(database.tenants, "tenants", failures)
        done = {
            tenant: _tried(partial(self.upkeep, tenant, every), tenant, failures)
            for tenant in (database.tenants_within_reach() if tenants is None else tenants)
        }
        return {tenant: upkeep for tenant, upkeep in done.items() if upkeep is not None}


class _WithinReach:
    """Leaves out the memories whose probes cannot run here, for whoever can run them.

    A tenant's owner writes its policy, so its commands run only where the worker's operator has said so.
    """

    def __init__(self, link: EmbeddedLink, may_run_commands: bool) -> None:
        self._link = link
        self._may_run_commands = may_run_commands

    def call(self, operation: Operation[..., R], arguments: Struct, run_id: str | None = None) -> R:
        result = self._link.call(operation, arguments, run_id)
        if not isinstance(result, DueForRecheck):
            return result
        commands = result.commands if self._may_run_commands else {}
        memories = [memory for memory in result.memories if memory.probe is None or memory.probe in commands]
        return cast("R", replace(result, memories=memories, commands=commands))


def _claimed(link: EmbeddedLink, work: str, every: timedelta) -> bool:
    """Take this turn at the work, unless a worker began it less than `every` ago. Looking holds nobody up."""

    def is_due(unit: Unit) -> bool:
        began = UPKEEP.get(unit.tx, work)
        return began is None or not began <= unit.now < began + every

    with link.context(Duty.OPERATE).reading() as unit:
        if not is_due(unit):
            return False
    with link.context(Duty.OPERATE).writing() as unit:
        if due := is_due(unit):
            UPKEEP.put(unit.tx, work, unit.now, unit.now)
        return due


def _tried(work: Callable[[], R], whose: str, failures: list[str]) -> R | None:
    try:
        return work()
    except Error as error:
        log.warning("%s: %s", whose, error)
        failures.append(f"{whose}: {error}")
        return None


def _repeat(work: Callable[[], Any], whose: str, seconds: float, stop: threading.Event) -> None:
    """A fault that is no refusal ends the whole worker, so that its supervisor notices."""
    try:
        while not stop.is_set():
            _tried(work, whose, [])
            stop.wait(seconds)
    finally:
        stop.set()
