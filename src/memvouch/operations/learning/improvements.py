"""Putting what `improve` finds in the review queue. Nothing here can release, renew or withhold a memory."""

from collections.abc import Mapping

from msgspec.structs import replace

from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.engine.registers import IMPROVEMENTS
from memvouch.engine.unit import Unit
from memvouch.model.access import Duty
from memvouch.model.batch import Batch, Drawn
from memvouch.model.errors import Conflict, no_such
from memvouch.model.fields import Name, Ref, Scope
from memvouch.model.improvement import Improvement, ImprovementKind, Wording
from memvouch.model.memory import Note, Observation, Purpose
from memvouch.model.vocabulary import Kind, Origin, State
from memvouch.operations.learning.assessments import unerased_runs
from memvouch.operations.learning.suggestions import Suggestion, Suggestions
from memvouch.operations.recall.runs import CurrentRun
from memvouch.operations.review.edits import judged
from memvouch.operations.write import observe, revisions
from memvouch.operations.write.pipeline import write_understood
from memvouch.operations.write.understand import understand
from memvouch.rules import review
from memvouch.rules.scope import contains
from memvouch.storage import reviews

EDITOR = "memvouch improve"


@operation("improvements.find", Duty.INSPECT, internal=True)
def find(context: Context, *, scope: Scope | None = None) -> list[Improvement]:
    """Give what would be proposed now, from the runs and lessons that the caller may see. It changes nothing."""
    with context.reading() as unit:
        return [suggestion.improvement for suggestion in Suggestions(unit, scope or {}).all()]


@operation("improvements.propose", Duty.OPERATE, internal=True)
def propose(
    context: Context, id: Name, *, scope: Scope | None = None, wording: Wording | None = None
) -> Improvement:
    """Put one thing that `find` gave for this scope in the queue. Whoever words it answers for it."""
    with context.reading() as unit:
        found = next((s for s in Suggestions(unit, scope or {}).all() if s.improvement.id == id), None)
        if found is None:
            raise no_such("suggestion that still holds with the id", id)
    author = context.caller.name if wording and not context.caller.system else None
    found = found._replace(improvement=_reworded(found.improvement, wording or Wording()))
    return _write_lesson(context, found, author) if found.repair else _submit_change(context, found, author)


@operation("review.improvements", Duty.INSPECT)
def list_improvements(
    context: Context, *, scope: Scope | None = None, decided: bool = False
) -> list[Improvement]:
    """List the proposals of `memvouch.improve` that wait, each with its evidence; or also those that do not."""
    with context.reading() as unit:
        stored = IMPROVEMENTS.all(unit.tx)
        seen = {
            record.id
            for record in unit.records(one.memory for one in stored)
            if record.content.text
            and not record.marks.archived
            and unit.sees(record)
            and contains(record.content.scope, scope or {})
        }
        return [
            shown for one in stored if one.memory in seen and ((shown := _view(unit, one)).waiting or decided)
        ]


def _reworded(one: Improvement, wording: Wording) -> Improvement:
    if one.move is ImprovementKind.LESSON:
        applies = {"applies_when": wording.applies_when} if wording.applies_when else {}
        return replace(one, text=wording.text or one.text, conditions=one.conditions | applies)
    if one.move is ImprovementKind.NARROW and wording.never_when and "never_when" in one.conditions:
        *earlier, _ = one.conditions["never_when"].split("; ")
        return replace(
            one, conditions=one.conditions | {"never_when": "; ".join([*earlier, wording.never_when])}
        )
    return one


def _write_lesson(context: Context, suggestion: Suggestion, author: str | None) -> Improvement:
    """Write it in the run that succeeded. It cites one failure and one success, however often each came."""
    one, repair = suggestion.improvement, suggestion.repair
    assert repair is not None
    failure, success = repair.failures[-1], repair.successes[0]
    with context.reading() as unit:
        policy = unit.policy
    note = Note(
        one.text,
        kind=Kind.LESSON,
        conditions=one.conditions,
        supersedes=one.supersedes,
        evidence=Ref("found below"),
    )
    [draft] = understand(context.engine, policy, [Drawn(note)]).drafts
    with context.writing() as unit:
        _require_new(unit, one)
        run = CurrentRun(replace(context, run_id=success.run_id), unit)
        unit.actor = unit.caller.name
        run.info = replace(run.info, host=author or run.info.host, write_scope=None)
        if (worked := success.evidence) is None:
            said = Observation(success.action, origin=Origin.AGENT, audience=run.info.labels)
            kept = observe.Origins(unit, run, texts=[said.text]).evidence_from(said, said.text)
            observe.keep(unit, kept)
            worked = kept.id
        cited = [*filter(None, [failure.evidence]), worked]
        [record] = write_understood(unit, run, Batch([replace(draft, evidence_ids=cited)]))
        if record.state is not State.PENDING:
            # Raising undoes the write, so that no policy makes this a release.
            raise Conflict(f"It was not queued for review: it would be {record.state}. {record.marks.reason}")
        return _keep(unit, replace(one, memory=record.id, digest=record.digest))


def _submit_change(context: Context, suggestion: Suggestion, author: str | None) -> Improvement:
    one = suggestion.improvement
    with context.reading() as unit:
        before, policy = unit.reach(one.memory).content, unit.policy
    content = before
    if one.move is not ImprovementKind.RETIRE:
        supersedes = one.supersedes or before.supersedes
        changed = replace(before, scope=one.scope, conditions=one.conditions, supersedes=supersedes)
        content = judged(context, policy, before, replace(changed, editor=author or EDITOR))
    with context.writing() as unit:
        _require_new(unit, one)
        record, waiting = unit.reach(one.memory), reviews.submission_of(unit.tx, one.memory)
        is_free = waiting is None or (waiting.purpose, waiting.state) == (Purpose.RECHECK, State.PENDING)
        if (record.digest, record.state) != (suggestion.changes, State.ACTIVE) or not is_free:
            raise Conflict(f"{one.memory} changed meanwhile.")
        purpose = Purpose.RECHECK if waiting or one.move is ImprovementKind.RETIRE else Purpose.EDIT
        submission = revisions.submit_next(unit, content, purpose, one.reason)
        return _keep(unit, replace(one, digest=submission.digest))


def _require_new(unit: Unit, one: Improvement) -> None:
    unit.require(one.scope)
    if IMPROVEMENTS.get(unit.tx, one.id) is not None:
        raise Conflict("It was proposed meanwhile.")


def _keep(unit: Unit, one: Improvement) -> Improvement:
    """It has no subject and no words, so that it outlives an erasure and keeps the lesson from being proposed again."""
    blank: Mapping[str, object] = {
        "scope": {},
        "text": "",
        "conditions": {},
        "examples": (),
        "good_examples": (),
    }
    stored = replace(one, at=unit.now, **blank)
    IMPROVEMENTS.put(unit.tx, one.id, stored, unit.now)
    unit.log(f"improve:{one.move}", one.id)
    return _view(unit, stored)


def _view(unit: Unit, one: Improvement) -> Improvement:
    submission = reviews.submission_of(unit.tx, one.memory)
    content = (submission or unit.known[one.memory]).content
    is_own = submission is not None and submission.digest == one.digest
    return replace(
        one,
        waiting=bool(
            submission and is_own and review.submission_state(submission, unit.now) is not State.LAPSED
        ),
        runs=tuple(run.id for run in unerased_runs(unit, one.runs)),
        good_runs=tuple(run.id for run in unerased_runs(unit, one.good_runs)),
        scope=content.scope,
        text=content.text,
        conditions=content.conditions,
    )
