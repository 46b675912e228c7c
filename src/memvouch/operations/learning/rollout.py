"""Taking a release through shadow and canary to every run, serving it, and taking it back."""

from msgspec.structs import replace

from memvouch.engine import narrowing
from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.engine.unit import Unit
from memvouch.model.access import Duty
from memvouch.model.errors import Conflict
from memvouch.model.feedback import Assessment
from memvouch.model.fields import Name, Reason
from memvouch.model.ledger import Narrow, Narrowing
from memvouch.model.releases import Release, ReleaseKind, Rollback, Served, Stage, Version
from memvouch.model.run import RunInfo
from memvouch.operations.learning import evaluation_results, live_releases, versions
from memvouch.operations.recall.runs import CurrentRun
from memvouch.rules import releases as rules
from memvouch.rules.access import SYSTEM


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
