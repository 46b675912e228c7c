"""The last step of a write: the rows, receipts and events of a plan. Like statements are sent together."""

from typing import assert_never

from msgspec.structs import replace

from memvouch.engine.registers import WRITE_COUNTS
from memvouch.engine.unit import Unit
from memvouch.model.assertions import Readings
from memvouch.model.batch import Add, Corroborate, Keep, Mark, Plan, Resubmit
from memvouch.model.memory import Purpose
from memvouch.model.review import Act
from memvouch.model.vocabulary import State
from memvouch.operations.recall.runs import CurrentRun
from memvouch.operations.write import observe, revisions
from memvouch.rules import admission
from memvouch.rules.review import IN_CHARGE_ROLE, POLICY_ROLE
from memvouch.storage import reviews, scopes, search_rows


def commit(unit: Unit, run: CurrentRun, plan: Plan) -> None:
    _count_against_quota(unit, run.info.agent, plan.writes)
    ended = []
    for change in plan.changes:
        match change:
            case Keep(evidence, hearing):
                observe.keep(unit, evidence, hearing)
            case Add():
                _add(unit, run, change)
            case Corroborate():
                _corroborate(unit, change)
            case Resubmit(content):
                revisions.submit_revision(
                    unit, content, Purpose.RECHECK, "It was said again, with new evidence."
                )
            case Mark(record, action):
                stored = unit.known[record.id]
                unit.change(
                    replace(record, digest=stored.digest, position=stored.position, readings=stored.readings),
                    action,
                )
                ended += [record.id] if record.state is State.SUPERSEDED else []
            case _:
                assert_never(change)
    if ended:
        reviews.withdraw(unit.tx, ended)


def _add(unit: Unit, run: CurrentRun, add: Add) -> None:
    content, draft = add.record.content, add.note.draft
    digest = revisions.store(unit, content)
    readings = revisions.readings_of(
        unit, content, draft.sense, Readings(drawn=draft.assertions, mentions=draft.mentions)
    )
    record = unit.add(
        replace(add.record, digest=digest, readings=readings), add.note.identity, run.last_step, draft.terms
    )
    revisions.put_vector(unit, record.id, draft.vector)
    if content.scope != run.info.scope:
        scopes.register(unit.tx, unit.names, content.scope)
    if record.state is State.PENDING:
        revisions.submit(unit, content, digest, Purpose.NEW, record.marks.reason)
    elif record.released:
        _release(unit, add, digest)


def _corroborate(unit: Unit, change: Corroborate) -> None:
    content, stored = change.record.content, unit.known[change.record.id]
    digest = revisions.store(unit, content)
    _release(unit, change, digest)
    revisions.put_vector(unit, content.id, change.note.draft.vector)
    readings = stored.readings
    if drawn := change.note.draft.assertions:
        readings = revisions.readings_of(unit, content, None, replace(readings or Readings(), drawn=drawn))
        search_rows.put_readings(unit.tx, content.id, readings)
    unit.change(
        replace(change.record, digest=digest, position=stored.position, readings=readings), "corroborate"
    )


def _release(unit: Unit, change: Add | Corroborate, digest: str) -> None:
    by = change.note.draft.in_charge if change.record.reviewed else None
    revisions.add_receipt(
        unit, change.record.content, digest, Act.RELEASE, IN_CHARGE_ROLE if by else POLICY_ROLE, by
    )


def _count_against_quota(unit: Unit, writer: str, writes: int) -> None:
    quotas = unit.policy.quotas
    if quotas.writes_per_hour is None or not writes:
        return
    hour = int(unit.now.timestamp() // 3600)
    unit.tx.hold([f"writes of {writer}"])
    counted_hour, count = WRITE_COUNTS.get(unit.tx, writer) or (hour, 0)
    count = writes + (count if counted_hour == hour else 0)
    admission.require_quota(quotas, writer, count)
    WRITE_COUNTS.put(unit.tx, writer, (hour, count), unit.now)
