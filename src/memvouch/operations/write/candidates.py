"""Candidate files: proposing one through the write gate, and describing a memory as one."""

from msgspec.structs import replace

from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.engine.unit import Unit
from memvouch.engine.views import memory_view, submission_view
from memvouch.model import ids
from memvouch.model.access import Duty
from memvouch.model.batch import Drawn
from memvouch.model.candidate import Candidate
from memvouch.model.errors import Conflict, NotFound, no_such
from memvouch.model.fields import Name
from memvouch.model.memory import Memory, Record
from memvouch.model.run import ActionStep
from memvouch.model.vocabulary import State
from memvouch.operations.recall.runs import CurrentRun
from memvouch.operations.write.load import policy_for_writes
from memvouch.operations.write.pipeline import write_understood
from memvouch.operations.write.understand import understand
from memvouch.rules import access, candidates, life
from memvouch.rules.scope import contains, scope_of_write
from memvouch.storage import lineage, memories, reviews, runs


@operation("review.submit", Duty.PROPOSE)
def submit(context: Context, candidate: Candidate, *, run: Name | None = None) -> Memory:
    """Put a candidate through the write gate, in `run` or else in the run of the evidence that it names.

    One that the store already holds changes nothing. A changed one supersedes the earlier once it is released.
    """
    candidates.require_no_loosening(candidate)
    with context.reading() as unit:
        context = replace(context, run_id=run or _run_of(unit, candidate))
        current = CurrentRun(context, unit)
        earlier = _earlier(unit, current, candidate)
        for memory in (view for record in earlier for view in _views(unit, record)):
            # A file with a name of its own may ask again for what has lapsed or was turned down.
            stands = memory.id == candidate.candidate_id or memory.state not in (State.LAPSED, State.REJECTED)
            if stands and candidates.describes(candidate, memory, context.tenant):
                candidates.require_true_state(candidate, memory.state)
                return memory
        candidates.require_true_state(candidate, State.PENDING)
        scope = scope_of_write(current.info, candidates.kind_of(candidate))
        candidates.require_scope(candidate, context.tenant, scope)
        _require_permit(unit, current, candidate)
        for record in earlier:
            candidates.require_same_reviewer(candidate, record.content)
        note = candidates.note_of(candidate, [r.id for r in earlier if r.state in life.LIVE | life.WAITING])
        policy, _ = policy_for_writes(unit)
    batch = understand(context.engine, policy, [Drawn(note)])

    def commit(unit: Unit) -> Memory:
        current = CurrentRun(context, unit)
        # Whoever submits the file answers for it, and so cannot be its reviewer.
        current.info, unit.actor = replace(current.info, host=unit.caller.name), unit.caller.name
        return memory_view(unit, write_understood(unit, current, batch)[0])

    return context.write_in_run(commit, batch.kinds)


@operation("review.export", Duty.INSPECT)
def export(context: Context, id: Name) -> Candidate:
    """A memory as a candidate: its waiting revision if it has one."""
    with context.reading() as unit:
        views = _views(unit, record := unit.reach(id))
        if not views:
            raise Conflict(
                f"{id} is {'archived' if record.intact else 'erased'}, so it has no text to export."
            )
        return candidates.candidate_of(views[0], context.tenant, unit.tenant.policy_version)


def _views(unit: Unit, record: Record) -> list[Memory]:
    waiting = reviews.submission_of(unit.tx, record.id)
    views = [submission_view(unit, record, waiting)] if waiting else []
    return [view for view in (*views, memory_view(unit, record)) if view.text]


def _run_of(unit: Unit, candidate: Candidate) -> str:
    """What the caller may not act on does not exist, as far as they can tell."""
    first = [*candidates.evidence_of(candidate), *candidate.provenance.derived_from][0]
    run_ids = [record.content.run_id for record in unit.records([candidate.candidate_id, first])]
    run_ids += [evidence.run_id for evidence in lineage.load_evidence(unit.tx, [first])]
    for run_id in run_ids:
        for run in runs.load_all(unit.tx, [run_id]):
            if not run.erased and access.may_drive(unit.caller, unit.grants, unit.duty, run):
                return run.id
    raise no_such("memory" if ids.of_kind(ids.MEMORY, [first]) else "evidence", first)


def _earlier(unit: Unit, run: CurrentRun, candidate: Candidate) -> list[Record]:
    """The memory that the file was exported from, and those that its id was submitted as: newest first."""
    written = [memory_id for memory_id, _, _ in memories.written_by(unit.tx, [run.id])]
    return [
        record
        for record in unit.records(dict.fromkeys([*reversed(written), candidate.candidate_id]))
        if candidate.candidate_id in (record.id, record.content.provenance.get(candidates.CANDIDATE_ID))
        and record.intact
        and contains(run.info.scope, record.content.scope)
        and (record.id in written or record.audience <= run.held_labels.union(run.info.labels))
    ]


def _require_permit(unit: Unit, run: CurrentRun, candidate: Candidate) -> None:
    if (permit_id := candidates.permit_of(candidate)) is None:
        return
    evidence = lineage.load_evidence(unit.tx, candidates.evidence_of(candidate))
    run_ids = {run.id, *(item.run_id for item in evidence if contains(run.info.scope, item.scope))}
    steps = (step for _, _, step in runs.steps_of(unit.tx, sorted(run_ids)))
    if not any(isinstance(step, ActionStep) and step.permit_id == permit_id for step in steps):
        raise NotFound(
            f"`action_receipt_id` is {permit_id!r}, which is neither evidence nor a permit of the candidate's run."
        )
