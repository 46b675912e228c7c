"""Housekeeping: the archive and the retention periods. Safety never waits for it."""

from msgspec.structs import replace

from memvouch.engine import narrowing
from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.engine.registers import UNSCRUBBED
from memvouch.engine.unit import Unit
from memvouch.engine.views import memory_view
from memvouch.model import ids
from memvouch.model.access import Duty
from memvouch.model.errors import Conflict
from memvouch.model.fields import Name
from memvouch.model.impact import Sweep
from memvouch.model.ledger import Narrow, Narrowing
from memvouch.model.memory import Memory, Record
from memvouch.model.vocabulary import State
from memvouch.operations.lifecycle import trace_expiry
from memvouch.operations.lifecycle.erasure import Holdings, erase_exactly
from memvouch.rules import erasure, life, review
from memvouch.storage import lineage, memories, reviews


@operation("memories.archive", Duty.OWN_DATA)
def archive(context: Context, id: Name) -> Memory:
    """Keep a memory out of every recall, with its text shown only to auditors and data owners."""
    with context.writing() as unit:
        record = unit.reach(id)
        if record.state in life.WAITING | {State.ERASED}:
            raise Conflict(
                f"{id} is {record.state}. Only a memory that has been decided on can be archived. "
                "Approve or reject it first."
            )
        if not record.marks.archived:
            narrowing.narrow(unit, Narrowing(Narrow.ARCHIVE, (id,)))
        return memory_view(unit, unit.known[id])


@operation("maintenance.sweep", Duty.OPERATE)
def sweep(context: Context, *, scrub: bool = False) -> Sweep:
    """Record what has lapsed, and apply the policy's retention periods. It is safe to run twice, or at once.

    `scrub` rewrites the database's files without their deleted data, while other calls wait.
    """
    with context.reading() as unit:
        unit.require({})
    traces = trace_expiry.expire_all(context)
    with context.writing() as unit:
        unit.require({})
        lapsed, unscrubbed = _lapse(unit), UNSCRUBBED.get(unit.tx, "")
        UNSCRUBBED.delete(unit.tx, [""])
        to_erase, to_archive = _past_retention(unit)
        erased = erase_exactly(unit, Holdings(to_erase)).memories if to_erase else []
        if to_erase:
            # Nobody asked for these to be forgotten, and a document may well have the same words again.
            lineage.let_files_bring_back(unit.tx, ids.of_kind(ids.EVIDENCE, to_erase))
        archived = tuple(set(to_archive).difference(erased))
        narrowing.narrow(unit, Narrowing(Narrow.ARCHIVE, archived))
    if scrub or context.engine.database.is_sparse():
        context.engine.database.compact(context.tenant)
    elif erased or unscrubbed:
        context.engine.database.scrub(context.tenant)
    return Sweep(lapsed=lapsed, archived=len(archived), erased=len(erased), traces=traces)


def _lapse(unit: Unit) -> int:
    pending = reviews.submissions(unit.tx, State.PENDING)
    lapsed = [s for s in pending if review.submission_state(s, unit.now) is State.LAPSED]
    for submission in lapsed:
        reviews.submit(unit.tx, unit.names, replace(submission, state=State.LAPSED))
        [record] = unit.records([submission.content.id])
        if record.released:
            unit.log("lapse", record.id, submission.digest)
        else:
            _, reason = unit.state_of(record)
            unit.change(
                replace(record, state=State.LAPSED), "lapse", reason=reason, ended_at=submission.lapses_at
            )
    return len(lapsed)


def _rests_on(record: Record) -> tuple[str, ...]:
    content, marks = record.content, record.marks
    return *content.derived_from, *content.evidence, *marks.rechecks, *marks.later_roots


def _past_retention(unit: Unit) -> tuple[list[str], list[str]]:
    periods = unit.policy.retention
    if periods.erase_days is None and periods.archive_days is None:
        return [], []
    expired, to_archive, needed = [], [], set[str]()
    for record in memories.scan(unit.tx, unit.names):
        if erasure.is_past_retention(record, periods.erase_days, unit.now):
            expired.append(record)
        else:
            needed.update(_rests_on(record))
        if not record.marks.archived and erasure.is_past_retention(record, periods.archive_days, unit.now):
            to_archive.append(record.id)
    # What is kept also keeps its sources, which are older, and theirs in turn.
    erasable = []
    for record in reversed(expired):
        if record.id in needed:
            needed.update(_rests_on(record))
        else:
            erasable.append(record)
    memory_ids = [record.id for record in erasable]
    evidence = {id for content, _, _ in memories.revisions_of(unit.tx, memory_ids) for id in content.evidence}
    evidence.update(
        *(r.marks.rechecks for r in erasable),
        ids.of_kind(ids.EVIDENCE, lineage.made_from(unit.tx, memory_ids)),
    )
    return [*memory_ids, *sorted(evidence - needed)], to_archive
