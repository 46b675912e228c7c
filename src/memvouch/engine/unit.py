"""One transaction of one caller: what it has loaded, and the events that it adds to the ledger."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from memvouch.engine import chains
from memvouch.engine.engine import Engine
from memvouch.engine.reach import JOURNAL_LOCK, OutOfReach, Reach, hold
from memvouch.engine.registers import POLICIES
from memvouch.model.access import Caller, Duty, Grant
from memvouch.model.errors import no_such
from memvouch.model.ids import new_salt
from memvouch.model.ledger import Event, Narrow, Narrowing
from memvouch.model.memory import Content, Evidence, Record
from memvouch.model.policy import Policy
from memvouch.model.run import RunInfo
from memvouch.model.times import from_micros, to_micros
from memvouch.model.vocabulary import State
from memvouch.rules import access, life
from memvouch.rules.ledger import Entry
from memvouch.search.shelf import Shelf
from memvouch.storage import lineage, memories, runs, scopes, tenants
from memvouch.storage.database import Transaction, corrupt
from memvouch.storage.names import Names
from memvouch.storage.tenants import Tenant

_WITHIN_A_RUN = (Narrow.CLOSE_RUN, Narrow.SPEND)


class _Grants:
    """Read from the database when first needed, which most recalls never do."""

    def __init__(self, tx: Transaction, principals: Sequence[str], claimed: Sequence[Grant] = ()) -> None:
        self._tx = tx
        self._claimed = claimed
        self._principals = principals
        self._grants: list[Grant] | None = None

    def __iter__(self) -> Iterator[Grant]:
        if self._grants is None:
            self._grants = [*tenants.grants_of(self._tx, self._principals), *self._claimed]
        return iter(self._grants)


class Unit:
    def __init__(
        self,
        engine: Engine,
        tx: Transaction,
        tenant: Tenant,
        caller: Caller,
        duty: Duty,
        reach: Reach | None = None,
    ) -> None:
        self.engine = engine
        self.tx = tx
        self.tenant = tenant
        self.caller = caller
        self.duty = duty
        self.actor = caller.name
        self.now = engine.now()
        """Read once, so that every rule in an operation sees the same moment."""
        self.names = Names(tenant.salt)
        self.grants: Iterable[Grant] = _Grants(tx, [caller.name], access.claimed_by(caller))
        self.known: dict[str, Record] = {}
        """Every memory loaded or changed so far, as it now stands."""
        self.position = tenant.ledger_position + tenant.waiting
        """How many events it knows of. The changes of one scope are numbered by it, in the order of their commits."""
        self._reach = reach
        self._own_scope: str | None = None
        self._held: frozenset[str] = frozenset()
        self._entries: list[Entry] = []
        self._tenant_before = replace(tenant)
        self._changed_scopes: dict[str, int] = {}
        self._refusing: dict[str, Mapping[str, str]] = {}
        self._narrowings: list[Narrowing] = []

    @cached_property
    def policy(self) -> Policy:
        version = self.tenant.epoch, self.tenant.policy_version
        cached = self.engine.policies.get(self.tx.tenant)
        if cached is None or cached[0] != version:
            stored = POLICIES.get(self.tx, str(self.tenant.policy_version))
            if stored is None:
                raise corrupt(f"policy {self.tenant.policy_version} is missing")
            cached = self.engine.policies[self.tx.tenant] = version, stored.policy
        return cached[1]

    def enter(self, run: RunInfo) -> None:
        """Wait for whoever is changing what the run reads. A write also takes the scopes that it changes."""
        if not self.tx.shares_tenant or self._own_scope is not None:
            return
        self._own_scope = self.names.scope(run.scope)
        if self._reach is not None:
            self._held = self._reach.in_run(self.names, run)
        hold(self.tx, self.names, run.scope, self._held)
        if self._held and (tenant := tenants.load(self.tx)):
            # Counted again, to come after those that it waited for.
            self.position = tenant.ledger_position + tenant.waiting

    def grants_of(self, *principals: str) -> Iterable[Grant]:
        return _Grants(self.tx, principals)

    def roles(self, scope: Mapping[str, str]) -> set[str]:
        return access.held(self.grants, self.caller.name, "role", scope)

    def carries(self, duty: Duty, scope: Mapping[str, str]) -> bool:
        return access.carries(self.caller, self.grants, duty, scope)

    def require(self, scope: Mapping[str, str] | None) -> None:
        """The operation's duty in a scope: {} is the whole tenant, and None is anywhere."""
        access.require(self.caller, self.grants, self.duty, scope)

    def may_inspect(self, scope: Mapping[str, str], audience: Iterable[str] = ()) -> bool:
        return access.may_inspect(self.caller, self.grants, scope, tuple(audience))

    def sees(self, one: Record | Evidence | RunInfo) -> bool:
        """Say whether the caller may inspect it. A run has the audience of all that it has read."""
        if isinstance(one, RunInfo):
            return self.may_inspect(one.scope, one.labels)
        return self.may_inspect(one.content.scope if isinstance(one, Record) else one.scope, one.audience)

    def sees_revision(self, record: Record, content: Content) -> bool:
        """Say whether it has words, and the caller may see it both as it was and as its memory is now."""
        audience = record.audience.union(content.audience)
        return bool(content.text) and all(
            self.may_inspect(c.scope, audience) for c in (content, record.content)
        )

    def is_in_closed_archive(self, record: Record) -> bool:
        """Say whether its words are archived, and the caller may not read the archive."""
        return record.marks.archived and not self.carries(Duty.READ_ARCHIVE, record.content.scope)

    def visible_records(self, ids: Iterable[str]) -> list[Record]:
        return list(filter(self.sees, self.records(ids)))

    def visible_runs(self, ids: Sequence[str]) -> list[RunInfo]:
        """Those that the caller may see, in the order asked."""
        found = {run.id: run for run in runs.load_all(self.tx, ids)}
        return [found[id] for id in ids if id in found and self.sees(found[id])]

    def records(self, ids: Iterable[str]) -> list[Record]:
        """Those that exist, in the order asked."""
        wanted = list(ids)
        if missing := [memory_id for memory_id in wanted if memory_id not in self.known]:
            self.known |= {record.id: record for record in memories.load(self.tx, missing)}
        return [self.known[memory_id] for memory_id in wanted if memory_id in self.known]

    def load_ancestors(self, records: Iterable[Record]) -> None:
        seen: set[str] = set()
        while wanted := {source for record in records for source in record.content.derived_from} - seen:
            seen |= wanted
            records = self.records(wanted)

    def reach(self, memory_id: str) -> Record:
        """A memory that the caller may see, and on which they have the operation's duty."""
        for record in self.visible_records([memory_id]):
            self.require(record.content.scope)
            return record
        raise no_such("memory", memory_id)

    def reach_evidence(self, evidence_id: str) -> Evidence:
        for evidence in lineage.load_evidence(self.tx, [evidence_id]):
            if self.sees(evidence):
                self.require(evidence.scope)
                return evidence
        raise no_such("evidence", evidence_id)

    def state_of(self, record: Record) -> tuple[State, str]:
        self.load_ancestors([record])
        return life.state_now(record, self.known, self.now, self.engine.files.present_version)

    def shelves(self, scope: Mapping[str, str]) -> list[Shelf]:
        """The search indexes of a run's scope. Ask for them before changing any memory."""
        scope_ids, embedder = self.names.applying_to(scope), self.engine.vectors.name
        return self.engine.cache.current(self.tx, self.tenant.epoch, scope_ids, embedder)

    def refused_shelves(self, scope: Mapping[str, str], write_scope: Mapping[str, str]) -> list[Shelf]:
        """What was refused where a run reads, or anywhere that its writes would apply."""
        narrower = scopes.refusing_within(self.tx, self.names.scope(write_scope))
        scope_ids, embedder = [*self.names.applying_to(scope), *narrower], self.engine.vectors.name
        return self.engine.cache.current(self.tx, self.tenant.epoch, scope_ids, embedder, refused=True)

    def quick_shelves(self, scope: Mapping[str, str]) -> list[Shelf] | None:
        scope_ids, embedder = self.names.applying_to(scope), self.engine.vectors.name
        shelves = self.engine.cache.current_if_quick(self.tx, self.tenant.epoch, scope_ids, embedder)
        # They may hold a write that this transaction waited for.
        self.position = max([self.position, *(shelf.position for shelf in shelves or ())])
        return shelves

    def events_about(self, subjects: Sequence[str]) -> dict[str, list[Event]]:
        """Each one's, in order, with those that wait in a scope's chain. Not this transaction's own."""
        found: dict[str, list[Event]] = {subject: [] for subject in subjects}
        for event in tenants.events_about(self.tx, subjects):
            found[event.subject].append(event)
        return {subject: events + self._unmerged.get(subject, []) for subject, events in found.items()}

    @cached_property
    def _unmerged(self) -> dict[str, list[Event]]:
        events: dict[str, list[Event]] = {}
        for (position, at, actor, action, subject, digest), chained in chains.unmerged(self.tx, self.tenant):
            event = Event(position, from_micros(at), actor, action, subject, digest, chained)
            events.setdefault(event.subject, []).append(event)
        return events

    def log(self, action: str, subject: str, digest: str = "") -> int:
        """Add an event to the ledger, and return its number. All are stored together, by `finish`."""
        self._entries.append((to_micros(self.now), self.actor, action, subject, digest))
        self.position += 1
        return self.position

    def add(self, record: Record, identity: str, step: int, terms: bytes) -> Record:
        record = replace(record, position=self.log(f"write:{record.state}", record.id, record.digest))
        memories.insert(self.tx, self.names, record, identity, step, terms)
        return self._remember_change(record)

    def change(self, record: Record, action: str, **marks: Any) -> Record:
        """Store a memory's new standing. No change is made without its event."""
        record = life.within_own_expiry(replace(record, marks=replace(record.marks, **marks)))
        memories.update(self.tx, self.names, record, self.log(action, record.id, record.digest))
        return self._remember_change(record)

    def grant(self, grant: Grant) -> None:
        self._require_tenant()
        grant_id = f"grt_{self.names.of('grant', grant)}"
        tenants.add_grant(self.tx, grant_id, grant)
        self.log("grant", grant_id)

    def mark_changed(self, scope_ids: Iterable[str]) -> None:
        changed = dict.fromkeys(scope_ids, self.position)
        if self.tx.shares_tenant and not self._held.issuperset(changed):
            raise OutOfReach(self._held.union(changed))
        self._changed_scopes |= changed

    def drop_caches(self) -> None:
        """In every process, at its next operation."""
        self._require_tenant()
        self.tenant.epoch = new_salt()
        if files := self.engine.database.index_files:
            files.drop(self.tx.tenant)

    def drop_index_files(self, memory_ids: Sequence[str]) -> None:
        """Those that hold these memories, or the limits that they put on others. A move to another scope drops all."""
        if files := self.engine.database.index_files:
            reached = lineage.with_descendants(self.tx, memory_ids)
            files.drop(self.tx.tenant, set(memories.scope_ids_of(self.tx, reached)))

    def journal(self, narrowing: Narrowing) -> None:
        if self.tx.shares_tenant:
            self._claim_journal(narrowing)
        self._narrowings.append(narrowing)

    def finish(self) -> None:
        """The last work before the commit. The journal comes after all that could still fail cheaply."""
        for scope_id, position in self._changed_scopes.items():
            scopes.mark_changed(self.tx, scope_id, position)
        for scope in self._refusing.values():
            scopes.mark_refusing(self.tx, self.names, scope)
        self._store_events()
        if self.tenant != self._tenant_before:
            self._require_tenant()
            tenants.save(self.tx, self.tenant)
        if self._narrowings:
            self.tx.flush()
            self.tenant.journal_position = self.engine.journal.append(self.names.journal, self._narrowings)
            tenants.save_journal_position(self.tx, self.tenant.journal_position)

    def _store_events(self) -> None:
        entries, self._entries = self._entries, []
        if not entries:
            return
        if self._own_scope in self._held:
            after = self.position - len(entries)
            chains.append_in_scope(self.tx, self._own_scope, after, entries, to_micros(self.now))
        else:
            self._require_tenant()
            chains.append(self.tx, self.tenant, entries, to_micros(self.now))

    def _claim_journal(self, narrowing: Narrowing) -> None:
        """Become the journal's only writer, for an entry that reaches no further than this run."""
        if narrowing.change not in _WITHIN_A_RUN or not self._held:
            raise OutOfReach(None)
        tenants.claim_chain(self.tx, wait=True)
        self.tx.hold([JOURNAL_LOCK])
        tenant = tenants.load(self.tx)
        if tenant is None or tenant.journal_position != self.engine.journal.head(self.names.journal):
            # Another writer died between its entry and its commit.
            raise OutOfReach(None)

    def _require_tenant(self) -> None:
        if self.tx.shares_tenant:
            raise OutOfReach(None)

    def _remember_change(self, record: Record) -> Record:
        self.known[record.id] = record
        if record.marks.is_watched_for:
            self._refusing[self.names.scope(record.content.scope)] = record.content.scope
        intact_scope = [self.names.scope(record.content.scope)] if record.intact else []
        self.mark_changed(intact_scope or memories.scope_ids_of(self.tx, [record.id]))
        return record
