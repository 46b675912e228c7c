"""Releases: proposing one, deciding on it, taking it through shadow and canary to every run, and taking it back."""

from typing import Annotated, Literal

from msgspec import Meta
from msgspec.structs import replace

from memvouch.engine import narrowing
from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.engine.unit import Unit
from memvouch.model import limits
from memvouch.model.access import Duty
from memvouch.model.errors import Conflict, InvalidInput
from memvouch.model.feedback import Assessment
from memvouch.model.fields import Name, Names, Reason, Refs, Scope, ids_of
from memvouch.model.ledger import Narrow, Narrowing
from memvouch.model.releases import (
    POLICY,
    USUAL_CANARY,
    Canary,
    Release,
    ReleaseKind,
    Rollback,
    Served,
    Settings,
    Slug,
    Stage,
    Version,
)
from memvouch.model.run import RunInfo
from memvouch.operations.learning import evaluation_results, examples, live_releases, versions
from memvouch.operations.learning.live_releases import RELEASES
from memvouch.operations.learning.versions import add, move, reach, save, view
from memvouch.operations.recall.runs import CurrentRun
from memvouch.rules import life
from memvouch.rules import releases as rules
from memvouch.rules.access import SYSTEM
from memvouch.storage import lineage


@operation("releases.propose", Duty.OPERATE)
def propose(
    context: Context,
    name: Slug,
    text: Annotated[str, Meta(max_length=limits.EVIDENCE_CHARS)],
    *,
    kind: Literal["prompt", "runbook"] = "prompt",
    derived_from: Refs = (),
    agents: Names = (),
    canary: Canary = USUAL_CANARY,
) -> Release:
    """Propose the next version of a prompt or a runbook. Revoking a memory that it derives from takes it back."""
    with context.writing() as unit:
        sources = [unit.reach(memory_id) for memory_id in ids_of(derived_from)]
        for source in sources:
            if source.audience or unit.state_of(source)[0] in life.DISCREDITED:
                raise Conflict(
                    f"{source.id} is restricted or taken back, so a release cannot derive from it. Leave it out."
                )
        sources_ids = tuple(source.id for source in sources)
        version = add(unit, name, ReleaseKind(kind), text, agents, canary, derived_from=sources_ids)
        lineage.link(unit.tx, sources_ids, version.manifest.evidence)
        return view(unit, version)


@operation("releases.propose_examples", Duty.OPERATE)
def propose_examples(
    context: Context,
    name: Slug,
    *,
    scope: Scope | None = None,
    agents: Names = (),
    canary: Canary = USUAL_CANARY,
) -> Release:
    """Propose a batch of examples from the runs in a scope that a person labelled, with personal details masked.

    The response is the person's `better_response`, or the run's own if they called it `helpful` and nothing
    went wrong. A run that saw anything with an audience makes no example. Erasing or revoking what a run was
    given or observed takes its example out of a live batch. A later label changes only the next batch.
    """
    with context.writing() as unit:
        unit.require({})
        made = examples.make_examples(unit, scope or {})
        if not made:
            raise InvalidInput(
                "No run makes an example. One needs a request, and a person's label: `helpful` on a reported "
                "`response`, or a `better_response`. See `memvouch feedback label`."
            )
        version = add(unit, name, ReleaseKind.EXAMPLES, "A batch of examples.", agents, canary, made)
        lineage.link(unit.tx, [example.id for example in made], version.manifest.id)
        return view(unit, save(unit, replace(version, warnings=examples.warnings_for(made))))


@operation("releases.propose_policy", Duty.OPERATE)
def propose_policy(
    context: Context, settings: Settings, *, agents: Names = (), canary: Canary = USUAL_CANARY
) -> Release:
    """Propose write, retrieval and life settings, to be laid over the policy in the place of the last such release.

    It may set `retrieval.*`, `life.*`, `write.review_everything` and `write.release_verified_lessons`, and an
    owner must approve it. `store.policy.get()` still shows the tenant's own policy, and a setting that the
    owner changes afterwards wins. In shadow it has no effect.
    """
    with context.writing() as unit:
        fields = {"settings": settings, "replaces": rules.replaced_settings(settings, unit.policy)}
        return view(
            unit, add(unit, POLICY, ReleaseKind.POLICY, "Memory policy.", agents, canary, (), **fields)
        )


@operation("releases.get", Duty.INSPECT)
def get(context: Context, id: Name) -> Release:
    """One version of a release, with what it holds."""
    with context.reading() as unit:
        return view(unit, reach(unit, id))


@operation("releases.list", Duty.INSPECT)
def list_releases(context: Context, *, name: Name | None = None, stage: Stage | None = None) -> list[Release]:
    """Every version, newest first. Releases are the whole tenant's, so a role in one scope sees none."""
    with context.reading() as unit:
        stored = RELEASES.all(unit.tx) if unit.may_inspect({}) else []
        ordered = sorted(stored, key=lambda v: (v.manifest.proposed_at, v.manifest.version), reverse=True)
        serving = live_releases.load_serving(unit)
        found = (view(unit, version, serving) for version in ordered if name in (None, version.manifest.name))
        return [release for release in found if stage in (None, release.stage)]


@operation("releases.approve", Duty.REVIEW)
def approve(context: Context, id: Name, *, digest: Name) -> Release:
    """Approve exactly the version with this digest. No run gets it until it is evaluated and promoted."""
    with context.writing() as unit:
        version = reach(unit, id)
        rules.require_approvable(version, digest, unit.caller, unit.roles({}))
        if _require_undecided(version).stage is Stage.PENDING:
            version = move(unit, replace(version, approver=unit.caller.name), Stage.APPROVED)
        return view(unit, version)


@operation("releases.reject", Duty.REVIEW)
def reject(context: Context, id: Name, *, reason: Reason) -> Release:
    """Turn down a version that no run has had."""
    with context.writing() as unit:
        version = reach(unit, id)
        if version.stage is not Stage.REJECTED:
            version = move(unit, _require_undecided(version), Stage.REJECTED, f"It was rejected: {reason}")
        return view(unit, version)


@operation("releases.promote", Duty.RELEASE)
def promote(context: Context, id: Name, *, to: Stage | None = None) -> Release:
    """Take an approved, evaluated version one stage on: shadow, canary, then full. Name `to` to make a retry safe."""
    with context.writing() as unit:
        version = versions.reach(unit, id)
        if version.stage is to and to in rules.SERVING:
            return versions.view(unit, version)
        manifest = version.manifest
        passed = evaluation_results.has_passed(unit, manifest.evidence, version.digest, {})
        serving, runs = live_releases.load_serving(unit), versions.canary_runs(unit, id)
        stage = rules.next_stage(version, serving, unit.caller, unit.policy, passed, runs)
        if to not in (None, stage):
            raise Conflict(f"{id} is {version.stage}, so its next stage is {stage}. No stage can be skipped.")
        unit.drop_caches()
        return versions.view(unit, versions.move(unit, version, stage))


@operation("releases.rollback", Duty.RELEASE)
def rollback(context: Context, name: Name, *, reason: Reason) -> Rollback:
    """Take back the newest version of a name that is being served, in every process and open run at once.

    The version before it is live again. Give a version's id in the place of the name to make a retry safe.
    """
    with context.writing() as unit:
        unit.require({})
        named = [v for v in live_releases.load_serving(unit) if name in (v.manifest.name, v.manifest.id)]
        if named:
            version = _take_back(unit, _newest(named), f"It was rolled back: {reason}")
        elif (
            live_releases.RELEASES.get(unit.tx, name)
            and versions.reach(unit, name).stage is Stage.ROLLED_BACK
        ):
            version = versions.reach(unit, name)
        else:
            raise Conflict(f"No version of {name!r} is being served. See `memvouch releases list`.")
        left = live_releases.load_serving(unit)
        live = [v for v in left if v.manifest.name == version.manifest.name and v.stage is Stage.FULL]
        return Rollback(versions.view(unit, version), versions.view(unit, _newest(live)) if live else None)


@operation("run.get_release", Duty.HOST)
def resolved(context: Context, name: Name) -> Served | None:
    """The version of a prompt, runbook, example batch or model that this run is to use, if one is live.

    While none is, but one is in shadow or is a model with a fallback, this is a stand-in of version 0.
    """
    with context.tracing() as unit:
        run = CurrentRun(context, unit)
        version = live_releases.version_for(unit, run.info, name)
        others = {other: id for other, id in run.info.releases.items() if other != name}
        if (used := others | ({name: version.manifest.id} if version else {})) != run.info.releases:
            run.update(releases=used)
        in_shadow = (v for v in live_releases.serving(unit) if v.manifest.id == run.info.shadows.get(name))
        shadow = next(
            (live_releases.served(unit, v.manifest) for v in in_shadow if v.stage is Stage.SHADOW), None
        )
        found = (
            live_releases.served(unit, version.manifest)
            if version
            else _stand_in(unit, run.info, name, shadow)
        )
        return found and replace(found, shadow=shadow)


def watch_canaries(unit: Unit, run: RunInfo, assessment: Assessment) -> None:
    """Count a graded run for or against each canary of its time, and stop one that meets its criteria."""
    for version in live_releases.serving(unit):
        manifest = version.manifest
        if version.stage is not Stage.CANARY or not rules.applies_to(manifest, run.agent):
            continue
        had_it = run.releases.get(manifest.name) == manifest.id
        if not had_it and run.active_at < version.staged_at:
            continue
        seen = had_it, assessment.grade, assessment.findings.authorized is False
        key = unit.names.of(manifest.id, run.id)
        versions.CANARY_RUNS.put(unit.tx, key, seen, unit.now, state=manifest.id, subject=run.id)
        if had_it and (why := rules.reason_to_stop(manifest.canary, versions.canary_runs(unit, manifest.id))):
            # Whoever reported on the run did not decide this.
            reporter, unit.actor = unit.actor, SYSTEM.name
            _take_back(unit, version, f"It was stopped. {why}")
            unit.actor = reporter


def _require_undecided(version: Version) -> Version:
    if version.stage not in (Stage.PENDING, Stage.APPROVED):
        raise Conflict(
            f"{version.manifest.id} is {version.stage}, and waits for no decision. See `memvouch releases`."
        )
    return version


def _take_back(unit: Unit, version: Version, reason: str) -> Version:
    # As a revocation, so that it is in the journal and a restored database does not bring it back.
    narrowing.narrow(unit, Narrowing(Narrow.REVOKE, (version.manifest.evidence,)))
    return versions.move(unit, version, Stage.ROLLED_BACK, reason)


def _newest(versions: list[Version]) -> Version:
    return max(versions, key=lambda version: version.manifest.version)


def _stand_in(unit: Unit, run: RunInfo, name: str, shadow: Served | None) -> Served | None:
    tried = [
        version
        for stage in (Stage.SHADOW, Stage.CANARY, Stage.ROLLED_BACK)
        for version in live_releases.RELEASES.all(unit.tx, stage)
        if version.manifest.name == name
        and version.manifest.fallback
        and rules.applies_to(version.manifest, run.agent)
    ]
    if tried:
        return Served(
            id="", name=name, kind=ReleaseKind.MODEL, version=0, text=_newest(tried).manifest.fallback or ""
        )
    return shadow and Served(id="", name=name, kind=shadow.kind, version=0)
