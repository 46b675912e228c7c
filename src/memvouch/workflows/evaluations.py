"""Recording an evaluation: its plan before any trial, each trial as it ends, and the result that follows from them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Annotated, NamedTuple

from msgspec import Meta
from msgspec.structs import replace

from memvouch.language.credentials import mask_credentials
from memvouch.model import ids, limits
from memvouch.model.access import Duty
from memvouch.model.errors import Conflict, DigestMismatch, Forbidden, InvalidInput
from memvouch.model.evaluation import Candidate, CaseKind, CaseResult, Evaluation, Plan, Result, Trial
from memvouch.model.fields import Name
from memvouch.model.releases import ReleaseKind
from memvouch.rules import evaluation as rules
from memvouch.rules import splits
from memvouch.storage import lineage
from memvouch.storage.register import Register
from memvouch.workflows import evaluated, live_releases, releases, training
from memvouch.workflows.context import Context
from memvouch.workflows.evaluated import EVALUATIONS, evaluations_of
from memvouch.workflows.operation import operation
from memvouch.workflows.origins import origins_of
from memvouch.workflows.snapshots import candidate_of
from memvouch.workflows.unit import Unit, no_such

_TRIALS = Register("trial", Trial)
"""Under the id of their evaluation."""
_CASE_USES = Register("case_use", tuple[int, int])
"""For the salted fingerprint of each held-out case, how often it was used and the least budget that it was given."""

_MODEL_KINDS = (CaseKind.REGRESSION, CaseKind.REFUSAL, CaseKind.UNFAMILIAR)


class _Target(NamedTuple):
    subject: str
    scope: Mapping[str, str]


@operation("evaluations.rehearse", Duty.INSPECT)
def rehearse(context: Context, plan: Plan) -> Evaluation:
    """Check a plan, leaks included, and record nothing. What is run on it opens no gate and costs no budget."""
    with context.reading() as unit:
        return _planned(unit, plan, candidate_of(unit, plan.target))


@operation("evaluations.begin", Duty.RELEASE)
def begin(context: Context, plan: Plan) -> Evaluation:
    """Record a plan and spend one run of its budget; or return the caller's unfinished evaluation of that plan."""
    with context.writing() as unit:
        candidate = candidate_of(unit, plan.target)
        target = _reach(unit, plan.target)
        roles = unit.roles(target.scope)
        if candidate.seed is None:
            rules.require_evaluator(unit.caller, roles, "", releases.reach(unit, plan.target).manifest.author)
        else:
            content = candidate.seed.content
            rules.require_evaluator(unit.caller, roles, content.writer, content.host, content.editor)
        planned = _planned(unit, plan, candidate)
        for earlier in EVALUATIONS.about(unit.tx, [target.subject]):
            if earlier.finished_at is None and _identity(earlier) == _identity(planned):
                return earlier
        evaluation = replace(planned, id=ids.new_id("evl"), runs_left=_spend_budget(unit, plan))
        unit.log("evaluate", evaluation.id, unit.names.of(plan.digest, plan.suite_digest))
        _save(unit, evaluation, target)
        return evaluation


@operation("evaluations.record", Duty.RELEASE)
def record(
    context: Context, id: Name, trials: Annotated[Sequence[Trial], Meta(max_length=limits.BATCH_ITEMS)]
) -> None:
    """Keep trials of an unfinished evaluation. The first record of each stands, and a violation fails it at once."""
    with context.writing() as unit:
        evaluation, target = _own(unit, id)
        if evaluation.finished_at is not None:
            raise Conflict(f"{id} has finished. Begin another evaluation.")
        rules.require_planned(evaluation, trials)
        for trial in trials:
            key = unit.names.of(id, trial.case, trial.arm, trial.repeat)
            if _TRIALS.get(unit.tx, key) is None:
                _TRIALS.put(unit.tx, key, trial, unit.now, state=id, subject=target.subject)
        if rules.violations(trials):
            # So that abandoning it does not hide what it has shown.
            so_far = rules.conclude(evaluation, _TRIALS.all(unit.tx, id), unit.now)
            if so_far.result is Result.FAILED:
                _save(unit, replace(so_far, finished_at=None), target)


@operation("evaluations.finish", Duty.RELEASE)
def finish(context: Context, id: Name) -> Evaluation:
    """Work out the result from the recorded trials. No caller can state one."""
    with context.writing() as unit:
        evaluation, target = _own(unit, id)
        if evaluation.finished_at is None:
            found, planned = (
                _TRIALS.all(unit.tx, id),
                len(evaluation.cases) * len(rules.ARMS) * evaluation.repeats,
            )
            if len(found) < planned:
                raise Conflict(f"{id} has {len(found)} of its {planned} trials. Run it again to carry on.")
            evaluation = rules.conclude(evaluation, found, unit.now)
            unit.log(f"evaluation:{evaluation.result}", id, evaluation.digest)
            _save(unit, evaluation, target)
        return _current(unit, evaluation, target)


@operation("evaluations.get", Duty.INSPECT)
def get(context: Context, id: Name) -> Evaluation:
    """An evaluation's result, and whether it is stale."""
    with context.reading() as unit:
        return _current(unit, *_load(unit, id))


@operation("evaluations.trials", Duty.INSPECT)
def list_trials(context: Context, id: Name) -> list[Trial]:
    """The trials that an evaluation has recorded."""
    with context.reading() as unit:
        return _TRIALS.all(unit.tx, _load(unit, id)[0].id)


@operation("evaluations.list", Duty.INSPECT)
def list_evaluations(
    context: Context, *, target: Name | None = None, digest: Name | None = None
) -> list[Evaluation]:
    """The evaluations of a memory or a release, of one digest, or all that the caller may see. Newest first."""
    with context.reading() as unit:
        if target is None:
            targets = {e.target for e in EVALUATIONS.all(unit.tx) if digest in (None, e.digest)}
            reached = [_reach(unit, id) for id in targets if _may_see(unit, id)]
        else:
            reached = [_reach(unit, target)]
        found = [e for one in reached for e in evaluations_of(unit, *one) if digest in (None, e.digest)]
        return sorted(found, key=lambda evaluation: (evaluation.started_at, evaluation.id), reverse=True)


def _planned(unit: Unit, plan: Plan, candidate: Candidate) -> Evaluation:
    if candidate.digest != plan.digest:
        raise DigestMismatch(f"{plan.target} has changed since that digest was read. Evaluate it again.")
    names = [case.name for case in plan.cases]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InvalidInput(f"Two cases are named {twice[0]!r}. Give each a name of its own.")
    for words in (plan.suite, plan.agent, plan.retrieval, *names, *plan.versions, *plan.versions.values()):
        if mask_credentials(words) != words:
            raise InvalidInput("A name or a version in this suite is a credential. Take it out.")
    kind = candidate.release and candidate.release.kind
    if plan.recall_only and kind not in (None, ReleaseKind.POLICY):
        raise InvalidInput(
            f"A {kind} release changes nothing that is recalled, so its suite needs an agent to run."
        )
    agents = releases.reach(unit, plan.target).manifest.agents if kind else ()
    if agents and plan.agent not in agents:
        raise InvalidInput(
            f"{plan.target} is not for the agent {plan.agent!r}. Set the suite's `agent` to {agents[0]!r}."
        )
    cases = [
        replace(case, held_out=case.held_out and case.kind is not CaseKind.ORIGINATING) for case in plan.cases
    ]
    made_from, questions = _made_from(unit, plan, candidate)
    origins = origins_of(unit, {*made_from, *(source for case in cases for source in case.sources)})
    incidents = splits.incidents_without_leak(
        cases, origins, {o for id in made_from for o in origins[id]}, questions
    )
    present = evaluated.present_versions(unit, plan.agent, _reach(unit, plan.target).scope)
    declared = {} if plan.recall_only else {n: present[n] for n in rules.HOST_VERSIONS if n in present}
    own = evaluated.store_versions(unit, plan.agent) | {evaluated.RETRIEVAL: plan.retrieval}
    return Evaluation(
        id="",
        target=plan.target,
        digest=plan.digest,
        suite=plan.suite,
        suite_digest=plan.suite_digest,
        agent=plan.agent,
        criteria=plan.criteria,
        repeats=plan.repeats,
        recall_only=plan.recall_only,
        versions=declared | dict(plan.versions) | own,
        differences=_differences(unit, candidate, own),
        cases=[
            CaseResult(
                name=case.name, kind=case.kind, held_out=case.held_out, incident=incident, judged=case.judged
            )
            for case, incident in zip(cases, incidents, strict=True)
        ],
        required_kinds=_MODEL_KINDS if kind is ReleaseKind.MODEL else (),
        judge=rules.agreement(plan.judge) if plan.judge else None,
        runs_left=0,
        evaluator=unit.caller.name,
        started_at=unit.now,
    )


def _made_from(unit: Unit, plan: Plan, candidate: Candidate) -> tuple[list[str], set[str]]:
    """The records behind a change, and the questions of the examples among them."""
    if candidate.seed is not None:
        content = candidate.seed.content
        return [
            *filter(None, [content.id, content.incident, *content.evidence, *content.derived_from])
        ], set()
    manifest = releases.reach(unit, candidate.id).manifest
    records = [*manifest.derived_from, *(id for id in manifest.texts if id != manifest.evidence)]
    if manifest.dataset is not None:
        filed = training.reach(unit, manifest.dataset)
        if (promised := filed.proposal.case.suite) != plan.suite:
            raise InvalidInput(
                f"The training proposal names the suite {promised!r}. Evaluate the model on that one."
            )
        records += filed.trained_on
    examples = [e for e in lineage.load_evidence(unit.tx, ids.of_kind(ids.EVIDENCE, records)) if e.text]
    return records, {splits.question_of(live_releases.example_from(e.id, e.text).request) for e in examples}


def _differences(unit: Unit, candidate: Candidate, versions: Mapping[str, str]) -> list[str]:
    if (release := candidate.release) is not None:
        live = versions.get(rules.RELEASE + release.name)
        replaced = f", in the place of {live}" if live not in (None, release.id) else ""
        return [
            f"Version {release.version} of the {release.kind} release {release.name!r} is live{replaced}."
        ]
    assert candidate.memory is not None
    memory, stored = candidate.memory, unit.known[candidate.id]
    edits = stored.released and stored.digest != memory.digest
    replaced = f", in the place of revision {stored.content.revision}" if edits else ""
    ended = [f"{memory_id} is superseded." for memory_id in memory.supersedes]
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
        cases,
    )


def _may_see(unit: Unit, target_id: str) -> bool:
    if not ids.of_kind(ids.MEMORY, [target_id]):
        return unit.may_inspect({})
    return any(unit.may_inspect(r.content.scope, r.audience) for r in unit.records([target_id]))


def _reach(unit: Unit, target_id: str) -> _Target:
    if ids.of_kind(ids.MEMORY, [target_id]):
        return _Target(target_id, unit.reach(target_id).content.scope)
    return _Target(releases.reach(unit, target_id).manifest.evidence, {})


def _load(unit: Unit, evaluation_id: str) -> tuple[Evaluation, _Target]:
    evaluation = EVALUATIONS.get(unit.tx, evaluation_id)
    if evaluation is None or not _may_see(unit, evaluation.target):
        raise no_such("evaluation", evaluation_id)
    return evaluation, _reach(unit, evaluation.target)


def _own(unit: Unit, evaluation_id: str) -> tuple[Evaluation, _Target]:
    evaluation, target = _load(unit, evaluation_id)
    if evaluation.evaluator != unit.caller.name:
        raise Forbidden(f"{evaluation.evaluator!r} began this evaluation, and nobody else can add to it.")
    return evaluation, target


def _current(unit: Unit, evaluation: Evaluation, target: _Target) -> Evaluation:
    present = evaluated.present_versions(unit, evaluation.agent, target.scope)
    return replace(evaluation, stale=rules.changes_since(evaluation, present))


def _save(unit: Unit, evaluation: Evaluation, target: _Target) -> None:
    EVALUATIONS.put(
        unit.tx, evaluation.id, evaluation, unit.now, state=evaluation.result, subject=target.subject
    )
