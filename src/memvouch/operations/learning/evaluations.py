"""Recording an evaluation: its plan before any trial, each trial as it ends, and the result that follows from them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Annotated, NamedTuple

from msgspec import Meta
from msgspec.structs import replace

from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.engine.unit import Unit
from memvouch.model import ids, limits
from memvouch.model.access import Duty
from memvouch.model.errors import Conflict, DigestMismatch, Forbidden, InvalidInput, no_such
from memvouch.model.evaluation import CaseKind, CaseResult, Change, Evaluation, Plan, Result, Trial
from memvouch.model.fields import Name
from memvouch.model.releases import ReleaseKind
from memvouch.operations.learning import evaluation_results, live_releases, proposals, versions
from memvouch.operations.learning.ancestry import ancestry_of
from memvouch.operations.learning.evaluation_results import EVALUATIONS, evaluations_of
from memvouch.operations.learning.snapshots import change_of
from memvouch.rules import evaluation as rules
from memvouch.rules import life, review, splits
from memvouch.storage import lineage
from memvouch.storage.register import Register
from memvouch.text.credentials import mask_credentials

_TRIALS = Register("trial", Trial)
"""Under the id of their evaluation."""
_CASE_USES = Register("case_use", tuple[int, int])
"""For the salted fingerprint of each held-out case, how often it was used and the least budget that it was given."""

_MODEL_KINDS = (CaseKind.REGRESSION, CaseKind.REFUSAL, CaseKind.UNFAMILIAR)


class _Filing(NamedTuple):
    """Where the evaluations of a change are kept."""

    subject: str
    scope: Mapping[str, str]


@operation("evaluations.rehearse", Duty.INSPECT, internal=True)
def rehearse(context: Context, plan: Plan) -> Evaluation:
    """Check a plan, leaks included, and record nothing. What is run on it opens no gate and costs no budget."""
    with context.reading() as unit:
        return _planned(unit, plan, change_of(unit, plan.change))


@operation("evaluations.begin", Duty.EVALUATE, internal=True)
def begin(context: Context, plan: Plan) -> Evaluation:
    """Record a plan and spend one run of its budget; or return the caller's unfinished evaluation of that plan."""
    with context.writing() as unit:
        change = change_of(unit, plan.change)
        filing = _reach(unit, plan.change)
        roles = unit.roles(filing.scope)
        if change.seed is None:
            review.require_evaluator(
                unit.caller, roles, "", versions.reach(unit, plan.change).manifest.author
            )
        else:
            content = change.seed.content
            review.require_evaluator(unit.caller, roles, content.writer, content.host, content.editor)
        planned = _planned(unit, plan, change)
        for earlier in EVALUATIONS.about(unit.tx, [filing.subject]):
            if earlier.finished_at is None and _identity(earlier) == _identity(planned):
                return earlier
        evaluation = replace(planned, id=ids.new_id("evl"), runs_left=_spend_budget(unit, plan))
        unit.log("evaluate", evaluation.id, unit.names.of(plan.digest, plan.suite_digest))
        _save(unit, evaluation, filing)
        return evaluation


@operation("evaluations.record", Duty.EVALUATE, internal=True)
def record(
    context: Context, id: Name, trials: Annotated[Sequence[Trial], Meta(max_length=limits.BATCH_ITEMS)]
) -> None:
    """Keep trials of an unfinished evaluation. The first record of each stands, and a violation fails it at once."""
    with context.writing() as unit:
        evaluation, filing = _own(unit, id)
        if evaluation.finished_at is not None:
            raise Conflict(f"{id} has finished. Begin another evaluation.")
        rules.require_planned(evaluation, trials)
        for trial in trials:
            key = unit.names.of(id, trial.case, trial.arm, trial.repeat)
            if _TRIALS.get(unit.tx, key) is None:
                _TRIALS.put(unit.tx, key, trial, unit.now, state=id, subject=filing.subject)
        if rules.violations(trials):
            # So that abandoning it does not hide what it has shown.
            so_far = rules.conclude(evaluation, _TRIALS.all(unit.tx, id), unit.now)
            if so_far.result is Result.FAILED:
                _save(unit, replace(so_far, finished_at=None), filing)


@operation("evaluations.finish", Duty.EVALUATE, internal=True)
def finish(context: Context, id: Name) -> Evaluation:
    """Work out the result from the recorded trials. No caller can state one."""
    with context.writing() as unit:
        evaluation, filing = _own(unit, id)
        if evaluation.finished_at is None:
            found, planned = (
                _TRIALS.all(unit.tx, id),
                len(evaluation.cases) * len(rules.ARMS) * evaluation.repeats,
            )
            if len(found) < planned:
                raise Conflict(f"{id} has {len(found)} of its {planned} trials. Run it again to carry on.")
            evaluation = rules.conclude(evaluation, found, unit.now)
            unit.log(f"evaluation:{evaluation.result}", id, evaluation.digest)
            _save(unit, evaluation, filing)
        return _current(unit, evaluation, filing)


@operation("evaluations.get", Duty.INSPECT)
def get(context: Context, id: Name) -> Evaluation:
    """An evaluation's result, and whether it is stale."""
    with context.reading() as unit:
        return _current(unit, *_load(unit, id))


@operation("evaluations.trials", Duty.INSPECT, internal=True)
def list_trials(context: Context, id: Name) -> list[Trial]:
    """The trials that an evaluation has recorded."""
    with context.reading() as unit:
        return _TRIALS.all(unit.tx, _load(unit, id)[0].id)


@operation("evaluations.list", Duty.INSPECT)
def list_evaluations(
    context: Context, *, change: Name | None = None, digest: Name | None = None
) -> list[Evaluation]:
    """The evaluations of a memory or a release, of one digest, or all that the caller may see. Newest first."""
    with context.reading() as unit:
        if change is None:
            changes = {e.change for e in EVALUATIONS.all(unit.tx) if digest in (None, e.digest)}
            reached = [_reach(unit, id) for id in changes if _may_see(unit, id)]
        else:
            reached = [_reach(unit, change)]
        found = [e for one in reached for e in evaluations_of(unit, *one) if digest in (None, e.digest)]
        return sorted(found, key=lambda evaluation: (evaluation.started_at, evaluation.id), reverse=True)


def _planned(unit: Unit, plan: Plan, change: Change) -> Evaluation:
    if change.digest != plan.digest:
        raise DigestMismatch(f"{plan.change} has changed since that digest was read. Evaluate it again.")
    names = [case.name for case in plan.cases]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InvalidInput(f"Two cases are named {twice[0]!r}. Give each a name of its own.")
    for words in (plan.suite, plan.agent, plan.retrieval, *names, *plan.versions, *plan.versions.values()):
        if mask_credentials(words) != words:
            raise InvalidInput("A name or a version in this suite is a credential. Take it out.")
    kind = change.release and change.release.kind
    if plan.recall_only and kind not in (None, ReleaseKind.POLICY):
        raise InvalidInput(
            f"A {kind} release changes nothing that is recalled, so its suite needs an agent to run. Give it one."
        )
    agents = versions.reach(unit, plan.change).manifest.agents if kind else ()
    if agents and plan.agent not in agents:
        raise InvalidInput(
            f"{plan.change} is not for the agent {plan.agent!r}. Set the suite's `agent` to {agents[0]!r}."
        )
    cases = [
        replace(case, held_out=case.held_out and case.kind is not CaseKind.ORIGINATING) for case in plan.cases
    ]
    guards = set() if plan.recall_only else {case.id for case in change.cases}
    if missing := guards - {case.name for case in cases if case.kind is CaseKind.REGRESSION}:
        raise Conflict(f"The plan lacks the regression case {min(missing)}. Evaluate it again.")
    made_from, questions = _made_from(unit, plan, change)
    origins = ancestry_of(unit, {*made_from, *(source for case in cases for source in case.sources)})
    incidents = splits.incidents_without_leak(
        cases, origins, {o for id in made_from for o in origins[id]}, questions
    )
    present = evaluation_results.present_versions(unit, plan.agent, _reach(unit, plan.change).scope)
    declared = {} if plan.recall_only else {n: present[n] for n in rules.HOST_VERSIONS if n in present}
    own = evaluation_results.store_versions(unit, plan.agent) | {evaluation_results.RETRIEVAL: plan.retrieval}
    return Evaluation(
        id="",
        change=plan.change,
        digest=plan.digest,
        suite=plan.suite,
        suite_digest=plan.suite_digest,
        agent=plan.agent,
        criteria=plan.criteria,
        repeats=plan.repeats,
        recall_only=plan.recall_only,
        versions=declared | dict(plan.versions) | own,
        differences=_differences(unit, change, own),
        cases=[
            CaseResult(
                name=case.name,
                kind=case.kind,
                held_out=case.held_out,
                incident=incident,
                judged=case.judged,
                guards=case.name in guards,
                must_hold=case.name in guards and case.name in change.repeated,
            )
            for case, incident in zip(cases, incidents, strict=True)
        ],
        revises=change.replaces is not None or bool(_superseded(unit, change)),
        left_out=plan.left_out,
        required_kinds=_MODEL_KINDS if kind is ReleaseKind.MODEL else (),
        judge=rules.agreement(plan.judge) if plan.judge else None,
        runs_left=0,
        evaluator=unit.caller.name,
        started_at=unit.now,
    )


def _made_from(unit: Unit, plan: Plan, change: Change) -> tuple[list[str], set[str]]:
    """The records behind a change, and the questions of the examples among them."""
    if change.seed is not None:
        content = change.seed.content
        return [
            *filter(None, [content.id, content.incident, *content.evidence, *content.derived_from])
        ], set()
    manifest = versions.reach(unit, change.id).manifest
    records = [*manifest.derived_from, *(id for id in manifest.texts if id != manifest.evidence)]
    if manifest.dataset is not None:
        filed = proposals.reach(unit, manifest.dataset)
        if (promised := filed.proposal.suite) != plan.suite:
            raise InvalidInput(
                f"The training proposal names the suite {promised!r}. Evaluate the model on that one."
            )
        records += filed.trained_on
    examples = [e for e in lineage.load_evidence(unit.tx, ids.of_kind(ids.EVIDENCE, records)) if e.text]
    return records, {splits.question_of(live_releases.example_from(e.id, e.text).request) for e in examples}


def _superseded(unit: Unit, change: Change) -> list[str]:
    """Give the ids of the memories in use that the change would end."""
    named = unit.records(change.memory.supersedes if change.memory else ())
    return [record.id for record in named if record.state in life.LIVE]


def _differences(unit: Unit, change: Change, fixed: Mapping[str, str]) -> list[str]:
    if (release := change.release) is not None:
        live = fixed.get(rules.RELEASE + release.name)
        replaced = f", in the place of {live}" if live not in (None, release.id) else ""
        return [
            f"Version {release.version} of the {release.kind} release {release.name!r} is live{replaced}."
        ]
    assert change.memory is not None
    memory, before = change.memory, change.replaces
    replaced = f", in the place of revision {before.content.revision}" if before else ""
    ended = [f"{memory_id} is superseded." for memory_id in _superseded(unit, change)]
    return [f"Revision {memory.revision} of the {memory.kind} {memory.id} is released{replaced}.", *ended]


def _spend_budget(unit: Unit, plan: Plan) -> int:
    allowed = unit.policy.release.suite_budget
    budget = min(allowed, plan.budget or allowed)
    keys = {unit.names.of("case", case.fingerprint): case.name for case in plan.cases if case.held_out}
    before = {key: _CASE_USES.get(unit.tx, key) or (0, budget) for key in keys}
    uses = {key: (used, min(limit, budget)) for key, (used, limit) in before.items()}
    left = rules.runs_left({keys[key]: use for key, use in uses.items()})
    for key, (used, limit) in uses.items():
        _CASE_USES.put(unit.tx, key, (used + 1, limit), unit.now)
    return left


def _identity(e: Evaluation) -> tuple[object, ...]:
    cases = [(case.name, case.kind, case.held_out) for case in e.cases]
    return (
        e.digest,
        e.suite_digest,
        e.versions,
        e.evaluator,
        e.repeats,
        e.criteria,
        e.judge,
        e.recall_only,
        e.left_out,
        cases,
    )


def _may_see(unit: Unit, change_id: str) -> bool:
    if not ids.of_kind(ids.MEMORY, [change_id]):
        return unit.may_inspect({})
    return bool(unit.visible_records([change_id]))


def _reach(unit: Unit, change_id: str) -> _Filing:
    if ids.of_kind(ids.MEMORY, [change_id]):
        return _Filing(change_id, unit.reach(change_id).content.scope)
    return _Filing(versions.reach(unit, change_id).manifest.evidence, {})


def _load(unit: Unit, evaluation_id: str) -> tuple[Evaluation, _Filing]:
    evaluation = EVALUATIONS.get(unit.tx, evaluation_id)
    if evaluation is None or not _may_see(unit, evaluation.change):
        raise no_such("evaluation", evaluation_id)
    return evaluation, _reach(unit, evaluation.change)


def _own(unit: Unit, evaluation_id: str) -> tuple[Evaluation, _Filing]:
    evaluation, filing = _load(unit, evaluation_id)
    if evaluation.evaluator != unit.caller.name:
        raise Forbidden(
            f"{evaluation.evaluator!r} began this evaluation, and nobody else can add to it. Begin your own."
        )
    return evaluation, filing


def _current(unit: Unit, evaluation: Evaluation, filing: _Filing) -> Evaluation:
    present = evaluation_results.present_versions(unit, evaluation.agent, filing.scope)
    return replace(evaluation, stale=rules.changes_since(evaluation, present))


def _save(unit: Unit, evaluation: Evaluation, filing: _Filing) -> None:
    EVALUATIONS.put(
        unit.tx, evaluation.id, evaluation, unit.now, state=evaluation.result, subject=filing.subject
    )
