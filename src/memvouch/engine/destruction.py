"""Destroying text, once an erasure or a retention period has said which."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from memvouch.engine.registers import CASES, FOLLOW_UPS, INCIDENTS
from memvouch.engine.unit import Unit
from memvouch.model import ids
from memvouch.model.assertions import Sense
from memvouch.model.batch import Hearing
from memvouch.model.ledger import Narrow, Narrowing
from memvouch.model.memory import Marks, Record
from memvouch.model.recall import Criteria
from memvouch.model.run import ActionStep, AnyStep, EffectStep, FeedbackStep, RecallStep
from memvouch.model.vocabulary import State
from memvouch.rules.feedback import TEXTS
from memvouch.storage import lineage, memories, register, reviews, runs
from memvouch.storage.database import encode

_ERASED = "It was erased."


def wipe(unit: Unit, records: Sequence[Record], entry: Narrowing) -> None:
    memory_ids = [record.id for record in records]
    contents = [content for content, _, _ in memories.revisions_of(unit.tx, memory_ids)]
    quoted = {encode(words)[1:-1] for content in contents for words in (content.text, content.value) if words}
    for record in records:
        marks = Marks(reason=_ERASED, ended_at=unit.now)
        # Its scope is still known here, so that every index of that scope drops it.
        unit.change(replace(record, state=State.ERASED, review_at=None, marks=marks), Narrow.ERASE)
        del unit.known[record.id]
    for content in contents:
        lineage.unlink(unit.tx, unit.names.named_in(content), content.id)
    memories.wipe(unit.tx, memory_ids)
    unit.drop_index_files(memory_ids)
    reviews.withdraw(unit.tx, memory_ids)

    erased_evidence = lineage.load_evidence(unit.tx, ids.of_kind(ids.EVIDENCE, entry.ids))
    for evidence in erased_evidence:
        if evidence.state is not State.ERASED:
            erased = replace(evidence, text="", scope={}, at=unit.now, state=State.ERASED)
            lineage.save_evidence(unit.tx, erased, Hearing(unit.names.entry(evidence.scope, evidence.text)))
            unit.log(Narrow.ERASE, evidence.id)

    for run_id, number, step in runs.steps_of(unit.tx, list({item.run_id for item in erased_evidence})):
        if isinstance(step, FeedbackStep) and not set(step.evidence).isdisjoint(entry.ids):
            runs.replace_step(unit.tx, run_id, number, without_text(step))
    for run_id, number, step in runs.steps_of(unit.tx, entry.redacted_runs):
        if isinstance(step, RecallStep | FeedbackStep) or _repeats(step, quoted):
            runs.replace_step(unit.tx, run_id, number, without_text(step))
    _wipe_steps(unit, entry.erased_runs)
    for run in runs.load_all(unit.tx, entry.erased_runs):
        blank = replace(
            run, scope={}, write_scope=None, requester=None, versions={}, attested={}, erased=True
        )
        runs.save(unit.tx, unit.names, replace(blank, closed_at=run.closed_at or unit.now))
        unit.log(Narrow.ERASE, unit.names.of("run", run.id))

    subjects = {*entry.ids, *entry.redacted_runs, *entry.erased_runs}
    register.delete_about(unit.tx, list(subjects))
    cases = CASES.all(unit.tx)
    CASES.delete(unit.tx, [c.id for c in cases if not subjects.isdisjoint([c.id, c.run_id, *c.blamed])])
    for follow_up in FOLLOW_UPS.all(unit.tx, "closed"):
        if not subjects.isdisjoint([follow_up.id, follow_up.run_id]):
            FOLLOW_UPS.put(
                unit.tx, follow_up.id, replace(follow_up, resolution=_ERASED), unit.now, state="closed"
            )
    for incident in INCIDENTS.all(unit.tx):
        if not subjects.isdisjoint([incident.id, *incident.runs, *incident.memories]):
            INCIDENTS.put(unit.tx, incident.id, replace(incident, reason=_ERASED), unit.now)


def _wipe_steps(unit: Unit, run_ids: Sequence[str]) -> None:
    for run_id, number, step in runs.steps_of(unit.tx, run_ids):
        runs.replace_step(unit.tx, run_id, number, without_text(step))


def _repeats(step: AnyStep, quoted: Iterable[str]) -> bool:
    data = (
        step.parameters
        if isinstance(step, ActionStep)
        else step.effect
        if isinstance(step, EffectStep)
        else None
    )
    return data is not None and any(map(encode(data).__contains__, quoted))


def without_text(step: AnyStep) -> AnyStep:
    match step:
        case RecallStep():
            return replace(step, query="", criteria=Criteria(), reading=Sense(), erased=True)
        case ActionStep():
            return replace(step, parameters={}, erased=True)
        case EffectStep():
            return replace(step, effect=None, erased=True)
        case FeedbackStep():
            return replace(step, findings=replace(step.findings, **dict.fromkeys(TEXTS)), erased=True)
    return replace(step, erased=True)
