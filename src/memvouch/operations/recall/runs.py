"""Opening, resuming and closing runs, and the run that an operation acts in."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from functools import cached_property
from typing import Annotated, Any

from msgspec import Meta
from msgspec.structs import replace

from memvouch.engine import narrowing
from memvouch.engine.context import Context
from memvouch.engine.operation import operation, operation_taking
from memvouch.engine.unit import Unit
from memvouch.model import limits
from memvouch.model.access import Duty
from memvouch.model.errors import Forbidden, RunClosed, RunErased, StoreCorrupt, no_such
from memvouch.model.fields import Name
from memvouch.model.ids import new_id
from memvouch.model.ledger import Narrow, Narrowing
from memvouch.model.memory import Record
from memvouch.model.recall import Numbering
from memvouch.model.run import Exposure, Opening, RunInfo, Step
from memvouch.operations.learning import live_releases
from memvouch.operations.lifecycle import trace_expiry
from memvouch.rules import access, actions, citations, releases
from memvouch.rules.scope import require_scope
from memvouch.storage import runs, scopes

_HEARTBEAT = timedelta(minutes=1)
RunIds = Annotated[list[Name], Meta(max_length=limits.LIST_ITEMS)]


class CurrentRun:
    """The run of an operation, if the caller may act in it."""

    def __init__(self, context: Context, unit: Unit, *, even_if_erased: bool = False) -> None:
        self._unit = unit
        found = runs.load(unit.tx, context.run_id or "")
        if found is not None and found[0].erased and not even_if_erased:
            raise RunErased(f"The scope of run {context.run_id!r} was erased. Open the run again.")
        if found is None or not access.may_drive(unit.caller, unit.grants, unit.duty, found[0]):
            raise no_such("run", context.run_id or "")
        self.info, _, self.last_step = found
        self.id = self.info.id
        if unit.caller.run_id is not None and not actions.is_open(self.info, unit.policy, unit.now):
            raise RunClosed(
                f"Run {self.id!r} has closed, and its token with it. The host can resume it, and issue another."
            )
        unit.actor = self.info.agent
        unit.enter(self.info)
        live_releases.apply_released_policy(unit, self.info)

    @cached_property
    def held_labels(self) -> frozenset[str]:
        grants = self._unit.grants_of(self.info.agent, self.info.requester or "")
        return access.labels_of_run(grants, self.info)

    def touch(self) -> None:
        """Activity keeps a run open, and reopens one that another process closed."""
        closed = self._has_closed()
        if closed:
            self.update(closed_at=None, reopened=self.info.reopened + 1, attested={})
        if closed or self._unit.now - self.info.active_at >= _HEARTBEAT:
            self.update(active_at=self._unit.now)

    def _has_closed(self) -> bool:
        try:
            return not actions.is_open(self.info, self._unit.policy, self._unit.now)
        except StoreCorrupt:
            # An unreadable policy must not stop a write, which is then held.
            return self.info.closed_at is not None

    def take_labels(self, labels: Iterable[str]) -> None:
        if new := set(labels).difference(self.info.labels):
            self.update(labels=tuple(sorted(new.union(self.info.labels))))

    def update(self, **changes: Any) -> None:
        self.info = replace(self.info, **changes)
        runs.save(self._unit.tx, self._unit.names, self.info)

    def add_step(self, step: Step) -> int:
        self.touch()
        self.last_step += 1
        runs.add_step(self._unit.tx, self.id, self.last_step, step)
        return self.last_step

    def expose(self, records: Sequence[Record], step: int, numbers: Mapping[str, int] = {}) -> Numbering:
        """Record that the run is given these, and number those that are new to it, as `numbers` if that can be."""
        if not records:
            return Numbering()
        unit, ids = self._unit, [record.id for record in records]
        before = runs.numbering_of(unit.tx, self.id, ids)
        numbering = citations.extended(before, ids, numbers)
        runs.expose(unit.tx, unit.names, self.id, step, records, numbering)
        return numbering

    def exposures(self) -> list[Exposure]:
        return runs.exposures_of(self._unit.tx, [self.id])


def tainting(unit: Unit, exposures: Iterable[Exposure]) -> list[str]:
    """The ids of the memories in a run's context that taint it."""
    held = {exposure.memory_id: exposure.revision for exposure in exposures if exposure.in_context}
    unit.load_ancestors(unit.records(held))
    versions = unit.engine.files.present_version
    return [
        id
        for id, revision in held.items()
        if actions.taints(unit.known.get(id), unit.known, unit.now, versions)
        or revision in unit.known[id].marks.rolled_back
    ]


@operation_taking(Opening, "runs.open", Duty.HOST)
def open_run(context: Context, opening: Opening) -> RunInfo:
    """Open a run, or resume the one with this id, with its exposure and taint."""
    require_scope(opening.scope, opening.write_scope)
    trace_expiry.expire_some_if_due(context)
    run_id = opening.run_id or new_id("run")
    with replace(context, run_id=run_id).tracing() as unit:
        run = RunInfo(
            id=run_id,
            agent=opening.agent,
            host=unit.caller.name,
            scope=dict(opening.scope),
            requester=opening.requester,
            write_scope=None if opening.write_scope is None else dict(opening.write_scope),
            versions=dict(opening.versions),
            opened_at=unit.now,
            active_at=unit.now,
        )
        unit.require(run.scope)
        if not access.may_drive(unit.caller, unit.grants, unit.duty, run):
            raise Forbidden(
                f"This credential may not open runs for the agent {run.agent!r}. Use a key that names that agent."
            )
        if serving := live_releases.serving(unit):
            resolved, shadows = releases.resolve(serving, run.agent, run_id)
            run = replace(run, releases=resolved, shadows=shadows)
        if found := runs.load(unit.tx, run_id):
            before, scope_id, _ = found
            access.require_same_run(before, opening, scope_id == unit.names.scope(run.scope))
            still_open = actions.is_open(before, unit.policy, unit.now)
            run = replace(
                run,
                releases=before.releases if still_open else run.releases,
                opened_at=before.opened_at,
                labels=before.labels,
                last_expired_step=before.last_expired_step,
                # A change of host ends the earlier host's tokens for good.
                reopened=before.reopened + (not still_open or before.host != run.host),
                versions=before.versions | run.versions,
                attested=before.attested if still_open else {},
                issued_token=before.issued_token and still_open,
            )
        else:
            scopes.register(unit.tx, unit.names, run.scope)
        runs.save(unit.tx, unit.names, run)
        return run


@operation("run.close", Duty.HOST)
def close_run(context: Context) -> None:
    """End the run. Its attestations end with it."""
    with context.tracing() as unit:
        run = CurrentRun(context, unit, even_if_erased=True)
        if not (run.info.attested or run.info.issued_token):
            if run.info.closed_at is None:
                run.update(closed_at=unit.now)
            return

    def close_for_good(unit: Unit) -> None:
        unit.enter(run.info)
        narrowing.narrow(unit, Narrowing(Narrow.CLOSE_RUN, (run.id,)))

    # This close takes a right away, so it goes through the journal, and a restore cannot undo it.
    context.write_in_run(close_for_good)


@operation("run.tainted", Duty.PROPOSE)
def is_tainted(context: Context) -> bool:
    """Whether something in the run's context has been taken back. A tainted run takes no guarded action."""
    with context.reading() as unit:
        return bool(tainting(unit, CurrentRun(context, unit, even_if_erased=True).exposures()))


@operation("run.inherit", Duty.HOST, internal=True)
def inherit(context: Context, *, resumed: RunIds, forked: RunIds) -> None:
    """Take on the exposure and the labels of the agent's earlier runs whose context this one continues.

    A run that was `forked` goes on by itself, so only what it held when this one opened counts.
    """
    with context.tracing() as unit:
        run = CurrentRun(context, unit)
        for earlier in runs.load_all(unit.tx, [*resumed, *forked]):
            # Whoever could resume it may inherit from it.
            as_resumed = replace(earlier, host=unit.caller.name)
            if earlier.agent != run.info.agent or not access.may_drive(
                unit.caller, unit.grants, unit.duty, as_resumed
            ):
                continue
            steps = runs.steps_of(unit.tx, [earlier.id]) if earlier.id in forked else []
            later = {number for _, number, step in steps if step.at > run.info.opened_at}
            given = runs.exposures_of(unit.tx, [earlier.id])
            _expose(unit, run, [e for e in given if e.in_context and e.step not in later])
            run.take_labels(earlier.labels)


@operation("run.labels", Duty.HOST, internal=True)
def labels_held(context: Context) -> list[str]:
    """The audience of all that the run has recalled or observed, which its writes take on."""
    with context.reading() as unit:
        return list(CurrentRun(context, unit).info.labels)


def _expose(unit: Unit, run: CurrentRun, exposures: list[Exposure]) -> None:
    held = {exposure.memory_id for exposure in run.exposures() if exposure.in_context}
    revisions = {e.memory_id: e.revision for e in exposures if e.memory_id not in held}
    records = unit.records(revisions)
    as_given = [replace(r, content=replace(r.content, revision=revisions[r.id])) for r in records]
    run.expose(as_given, run.last_step, {e.memory_id: e.number for e in exposures})
    if len(records) < len(revisions):
        runs.keep_tainted(unit.tx, [run.id])
