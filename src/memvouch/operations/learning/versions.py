"""The versions of releases: storing one, moving it between stages, and showing it."""

from collections.abc import Iterable, Sequence
from typing import Any

from msgspec.structs import asdict, replace

from memvouch.engine.unit import Unit
from memvouch.model import ids
from memvouch.model.errors import Conflict, InvalidInput, no_such
from memvouch.model.feedback import Grade
from memvouch.model.fields import names_of
from memvouch.model.memory import Evidence
from memvouch.model.releases import (
    POLICY,
    Canary,
    CanaryRuns,
    Manifest,
    Release,
    ReleaseKind,
    Stage,
    Version,
)
from memvouch.model.vocabulary import Origin, State
from memvouch.operations.learning import live_releases
from memvouch.operations.learning.live_releases import RELEASES
from memvouch.rules import releases as rules
from memvouch.rules.rendering import require_text
from memvouch.storage import lineage
from memvouch.storage.register import Register
from memvouch.text.credentials import mask_credentials

CANARY_RUNS = Register("canary_run", tuple[bool, Grade, bool])
"""Under a release's id, for each run during its canary: whether it had it, its grade, and if it was unauthorised."""
_NAMES = Register("release_name", tuple[ReleaseKind, int])
"""The kind and the last version number of each name. It outlives an erased version, so no number is used twice."""

_PREFIXES = {ReleaseKind.EXAMPLES: ids.DATASET, ReleaseKind.MODEL: ids.MODEL}
_REASONS = {
    Stage.PENDING: "It waits for a reviewer's approval, and for an evaluation.",
    Stage.APPROVED: "It is approved. Once an evaluation has passed, a releaser can promote it to shadow.",
    Stage.SHADOW: "Runs can try it beside the live version, and none uses it.",
    Stage.CANARY: "A share of runs use it.",
    Stage.FULL: "It is live.",
    Stage.SUPERSEDED: "A later version is live. This one returns if that is rolled back.",
}


def add(
    unit: Unit,
    name: str,
    kind: ReleaseKind,
    text: str,
    agents: str | Iterable[str],
    canary: Canary,
    made: Sequence[Evidence] = (),
    **fields: Any,
) -> Version:
    unit.require({})
    key = unit.names.of("release", name)
    earlier_kind, number = _NAMES.get(unit.tx, key) or (ReleaseKind.POLICY if name == POLICY else kind, 0)
    if earlier_kind is not kind:
        raise Conflict(f"{name!r} names releases of the kind {earlier_kind}. Choose another name.")
    _NAMES.put(unit.tx, key, (kind, number + 1), unit.now)
    release_id, salt = ids.new_id(_PREFIXES.get(kind, "rel")), ids.new_salt()
    for words in (name, text, *names_of(agents), fields.get("fallback") or ""):
        if mask_credentials(words) != words:
            raise InvalidInput(
                "This release holds a credential. Take it out, and give it to the agent another way."
            )
    evidence = keep_text(unit, release_id, require_text(text, "The release"))
    manifest = Manifest(
        id=release_id,
        name=name,
        kind=kind,
        version=number + 1,
        salt=salt,
        author=unit.caller.name,
        proposed_at=unit.now,
        evidence=evidence.id,
        texts={item.id: live_releases.text_digest(salt, item.text) for item in (evidence, *made)},
        agents=names_of(agents),
        canary=canary,
        **fields,
    )
    digest = rules.digest_of_manifest(manifest)
    return move(
        unit,
        Version(manifest=manifest, digest=digest, stage=Stage.PENDING, staged_at=unit.now),
        Stage.PENDING,
    )


def keep_text(unit: Unit, owner_id: str, text: str) -> Evidence:
    """As evidence of no run and no scope: no note can cite it, and it can be revoked and erased by its id."""
    evidence = Evidence(
        id=ids.new_id(ids.EVIDENCE), text=text, origin=Origin.OPERATOR, at=unit.now, run_id=owner_id, scope={}
    )
    lineage.save_evidence(unit.tx, evidence)
    return evidence


def move(unit: Unit, version: Version, stage: Stage, reason: str = "") -> Version:
    unit.log(f"release:{stage}", version.manifest.id, version.digest)
    moved = replace(version, stage=stage, staged_at=unit.now, staged_by=unit.actor)
    return save(unit, replace(moved, reason=mask_credentials(reason)))


def save(unit: Unit, version: Version) -> Version:
    manifest = version.manifest
    RELEASES.put(unit.tx, manifest.id, version, unit.now, state=version.stage, subject=manifest.evidence)
    return version


def reach(unit: Unit, release_id: str) -> Version:
    """As it stands now: one whose text was taken back is rolled back, whatever its record says."""
    version = RELEASES.get(unit.tx, release_id)
    if version is None or not unit.may_inspect({}):
        raise no_such("release", release_id)
    unit.require({})
    return _standing(unit, version)


def canary_runs(unit: Unit, release_id: str) -> CanaryRuns:
    found = CANARY_RUNS.all(unit.tx, release_id)
    graded = [
        (had_it, grade is Grade.FAIL) for had_it, grade, _ in found if grade in (Grade.PASS, Grade.FAIL)
    ]
    return CanaryRuns(
        runs=sum(had_it for had_it, _ in graded),
        failed=graded.count((True, True)),
        unauthorized=sum(had_it and unauthorized for had_it, _, unauthorized in found),
        other_runs=sum(not had_it for had_it, _ in graded),
        other_failed=graded.count((False, True)),
    )


def view(unit: Unit, version: Version, serving: Sequence[Version] | None = None) -> Release:
    stored_stage, version = version.stage, _standing(unit, version)
    manifest = version.manifest
    superseded = rules.is_superseded(
        version, live_releases.load_serving(unit) if serving is None else serving
    )
    stage = Stage.SUPERSEDED if superseded else version.stage
    shown = [
        item
        for item in lineage.load_evidence(unit.tx, list(manifest.texts))
        if (item.state is State.ACTIVE or item.id == manifest.evidence)
        and unit.may_inspect({}, item.audience)
    ]
    return Release(
        **asdict(live_releases.payload_of(unit, manifest, shown)),
        id=manifest.id,
        name=manifest.name,
        kind=manifest.kind,
        version=manifest.version,
        evidence=manifest.evidence,
        agents=manifest.agents,
        derived_from=manifest.derived_from,
        canary=manifest.canary,
        author=manifest.author,
        proposed_at=manifest.proposed_at,
        digest=version.digest,
        stage=stage,
        reason=version.reason or _REASONS[stage],
        canary_runs=canary_runs(unit, manifest.id),
        staged_at=version.staged_at,
        staged_by=version.staged_by if stage is stored_stage else None,
        approver=version.approver,
        warnings=version.warnings,
    )


def _standing(unit: Unit, version: Version) -> Version:
    ended = version.stage in (Stage.REJECTED, Stage.ROLLED_BACK)
    if ended or live_releases.usable_evidence(unit, [version.manifest.evidence]):
        return version
    return replace(
        version, stage=Stage.ROLLED_BACK, reason="It, or a memory that it derives from, was taken back."
    )
