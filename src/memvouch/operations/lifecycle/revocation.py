"""Revocation: one transaction blocks a memory and all that derives from it, and finds what it reached."""

from collections.abc import Mapping, Sequence
from itertools import islice

from msgspec.structs import replace

from memvouch.engine import narrowing
from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.engine.registers import FOLLOW_UPS, REVOCATIONS
from memvouch.engine.unit import Unit
from memvouch.model import ids
from memvouch.model.access import Duty
from memvouch.model.attributes import catalogue_with
from memvouch.model.errors import no_such
from memvouch.model.fields import Name, Names, Reason, Scope
from memvouch.model.impact import Effect, Impact
from memvouch.model.ledger import Narrow, Narrowing
from memvouch.model.memory import Record
from memvouch.model.run import ActionStep, EffectStep, RunInfo
from memvouch.model.vocabulary import State
from memvouch.operations.lifecycle import incidents
from memvouch.operations.lifecycle.descendants import with_all_drawn_from, with_echoes
from memvouch.rules import actions, life, recall, training
from memvouch.rules.incidents import withholds
from memvouch.rules.lineage import TAKEN_BACK
from memvouch.rules.outdating import is_reply, outdated_by_any
from memvouch.rules.readings import is_read_to_tell
from memvouch.storage import lineage, memories, runs
from memvouch.text.credentials import mask_credentials

_LATEST_READ = 20_000
"""Of a scope, since the tenant's writers wait meanwhile."""


@operation("memories.revoke", Duty.OPERATE)
def revoke(context: Context, id: Name, *, reason: Reason, dry_run: bool = False) -> Impact:
    """Stop a memory or a piece of evidence, and all that derives from it, in every process at once."""
    with context.reading() if dry_run else context.writing() as unit:
        if ids.of_kind(ids.EVIDENCE, [id]):
            unit.reach_evidence(id)
        else:
            unit.reach(id)
        reached = with_all_drawn_from(unit, with_echoes(unit, [id]))
        revoked = ids.of_kind(ids.MEMORY, reached)
        evidence = ids.of_kind(ids.EVIDENCE, reached)
        exposed_at = _first_exposures(unit, revoked)
        exposed = runs.load_all(unit.tx, list(exposed_at))
        open_runs = sorted(run.id for run in exposed if actions.is_open(run, unit.policy, unit.now))
        possibly_derived = _written_since(unit, exposed_at, set(revoked))
        steering = [record for record in unit.records(possibly_derived) if withholds(record, "steering")]
        effects = [replace(effect, cause=id) for effect in _effects_since(unit, exposed_at)]
        impact = Impact(
            memories=revoked,
            evidence=evidence,
            possibly_derived=possibly_derived,
            suspended=[record.id for record in steering],
            runs=[*open_runs, *sorted(exposed_at.keys() - set(open_runs))],
            open_runs=open_runs,
            effects=_visible(unit, effects, exposed),
            datasets=ids.of_kind(ids.DATASET, reached),
            models=ids.of_kind(ids.MODEL, reached),
            notice=training.not_unlearned(reached),
            dry_run=dry_run,
        )
        # Not its state: the journal may have completed an earlier attempt, without its follow-ups.
        if dry_run or REVOCATIONS.get(unit.tx, id) is not None:
            return impact
        REVOCATIONS.put(unit.tx, id, unit.caller.name, unit.now)

        doubt_what_they_outdate(unit, unit.records(revoked))
        entry = Narrowing(Narrow.REVOKE, (*revoked, *evidence), exposed_runs=narrowing.holding(unit, revoked))
        narrowing.narrow(unit, entry, f"It was revoked: {mask_credentials(reason)}")
        for effect in effects:
            if FOLLOW_UPS.get(unit.tx, effect.id) is None:
                # Its text stays in the trace alone, where an erasure finds it.
                FOLLOW_UPS.put(
                    unit.tx, effect.id, replace(effect, parameters={}, effect=None), unit.now, state="open"
                )
        if not steering:
            return impact
        why = f"These were written after their runs were given {id}, which was revoked."
        overlap = dict.fromkeys(impact.suspended, 1)
        involved = sorted({record.content.run_id for record in steering})
        return replace(impact, incident=incidents.start(unit, involved, why, overlap, impact.suspended).id)


@operation("memories.clear", Duty.OPERATE, internal=True)
def clear(context: Context, scope: Scope | None = None, *, named_by: Names = ()) -> None:
    """Revoke all whose scope contains these pairs, without holding it against the words if they come again.

    Args:
        named_by: Leave alone each scope that has a name besides these.
    """
    with context.writing() as unit:
        unit.require(scope or {})
        wanted = [
            record.id
            for record in memories.scan(unit.tx, unit.names, scope=scope)
            if record.state not in TAKEN_BACK
            and unit.sees(record)
            and (not named_by or record.content.scope.keys() <= set(named_by))
        ]
        _revoke_blamelessly(unit, wanted, "It was deleted with all else in its scope.")


@operation("memories.discard", Duty.OPERATE, internal=True)
def discard(context: Context, id: Name) -> None:
    """Revoke a memory and the replies that echo it, without holding it against the words if they come again."""
    with context.writing() as unit:
        unit.reach(id)
        _revoke_blamelessly(unit, with_echoes(unit, [id]), "It was deleted.")


def _revoke_blamelessly(unit: Unit, wanted: Sequence[str], reason: str) -> None:
    reached = with_all_drawn_from(unit, wanted)
    exposed = narrowing.holding(unit, ids.of_kind(ids.MEMORY, reached))
    entry = Narrowing(Narrow.REVOKE, tuple(reached), exposed_runs=exposed, blameless=True)
    narrowing.narrow(unit, entry, reason)
    # Or the same turns would be taken for these, read again.
    said = [id for r in unit.records(wanted) for id in (*r.content.evidence, *r.marks.later_roots)]
    lineage.drop_hearings(unit.tx, said)


@operation("follow_ups.list", Duty.INSPECT)
def list_follow_ups(context: Context, *, closed: bool = False) -> list[Effect]:
    """The actions that followed a revoked memory and that nobody has dealt with; or those that are closed."""
    with context.reading() as unit:
        whole = with_their_text(unit, FOLLOW_UPS.all(unit.tx, "closed" if closed else "open"))
        return _visible(unit, whole, runs.load_all(unit.tx, list({one.run_id for one in whole})))


def with_their_text(unit: Unit, stored: Sequence[Effect]) -> list[Effect]:
    """Add to follow-ups the parameters and effects that only the traces hold."""
    traced = {effect.id: effect for effect in _effects_since(unit, {one.run_id: 0 for one in stored})}
    return [
        replace(traced.get(f.id, f), cause=f.cause, closed_by=f.closed_by, resolution=f.resolution)
        for f in stored
    ]


@operation("follow_ups.close", Duty.OPERATE)
def close_follow_up(context: Context, id: Name, *, resolution: Reason) -> Effect:
    """Record that someone has dealt with what an action did."""
    with context.writing() as unit:
        follow_up = FOLLOW_UPS.get(unit.tx, id)
        found = runs.load_all(unit.tx, [follow_up.run_id]) if follow_up else []
        if follow_up is None or not _visible(unit, [follow_up], found):
            raise no_such("follow-up", id)
        unit.require(found[0].scope)
        if follow_up.closed_by is None:
            follow_up = replace(
                follow_up, closed_by=unit.caller.name, resolution=mask_credentials(resolution)
            )
            FOLLOW_UPS.put(unit.tx, id, follow_up, unit.now, state="closed")
            unit.log("close_follow_up", id)
        return follow_up


def doubt_what_they_outdate(unit: Unit, revoked: Sequence[Record]) -> None:
    """Make the values that these replaced something to confirm: a revocation does not make them true again.

    Call it before these are revoked, forgotten or erased.
    """
    updates = [
        record
        for record in revoked
        if is_read_to_tell(record)
        and not is_reply(record.content)
        and recall.can_be_served(recall.facet_of(record))
    ]
    catalogue, going = catalogue_with(unit.policy.attributes), {record.id for record in revoked}
    for scope in {unit.names.scope(r.content.scope): r.content.scope for r in updates}.values():
        stored = memories.scan(unit.tx, unit.names, scope=scope, states=[State.ACTIVE], newest_first=True)
        others = [r for r in islice(stored, _LATEST_READ) if r.id not in going and is_read_to_tell(r)]
        own = [record for record in updates if record.content.scope == scope]
        for old in outdated_by_any(own, others, catalogue, unit.policy.privacy.person_keys):
            if recall.becomes_a_question(old, unit.now) and not life.is_past_date(old, unit.now):
                unit.change(replace(old, review_at=unit.now), "doubt")


def _first_exposures(unit: Unit, memory_ids: Sequence[str]) -> dict[str, int]:
    """For each run that was given any of them, the step at which it first was."""
    first: dict[str, int] = {}
    for exposure in runs.exposures_to(unit.tx, memory_ids):
        first[exposure.run_id] = min(exposure.step, first.get(exposure.run_id, exposure.step))
    return first


def _written_since(unit: Unit, steps: Mapping[str, int], but: set[str]) -> list[str]:
    written = memories.written_by(unit.tx, list(steps))
    return [
        memory_id for memory_id, run_id, step in written if step >= steps[run_id] and memory_id not in but
    ]


def _effects_since(unit: Unit, steps: Mapping[str, int]) -> list[Effect]:
    effects: dict[str, Effect] = {}
    for run_id, number, step in runs.steps_of(unit.tx, list(steps)):
        if isinstance(step, ActionStep) and step.permit_id and number > steps[run_id]:
            effects[step.permit_id] = Effect(
                id=step.permit_id,
                run_id=run_id,
                action=step.action,
                parameters=step.parameters,
                at=step.at,
                cause="",
            )
        elif isinstance(step, EffectStep) and step.permit_id in effects:
            effects[step.permit_id] = replace(effects[step.permit_id], effect=step.effect, recorded=True)
    return list(effects.values())


def _visible(unit: Unit, effects: Sequence[Effect], of_runs: Sequence[RunInfo]) -> list[Effect]:
    shown = {run.id for run in of_runs if unit.sees(run)}
    return [effect for effect in effects if effect.run_id in shown]
