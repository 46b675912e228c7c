"""Proposing releases, looking at them, and deciding on them."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Literal

from msgspec import Meta
from msgspec.structs import asdict, replace

from memvouch.language.credentials import mask_credentials
from memvouch.model import ids, limits
from memvouch.model.access import Duty
from memvouch.model.errors import Conflict, InvalidInput
from memvouch.model.feedback import Grade
from memvouch.model.fields import Name, Names, Reason, Refs, Scope, ids_of, names_of
from memvouch.model.memory import Evidence
from memvouch.model.releases import (
    POLICY,
    Canary,
    CanaryRuns,
    Manifest,
    Release,
    ReleaseKind,
    Settings,
    Slug,
    Stage,
    Version,
)
from memvouch.model.vocabulary import Origin, State
from memvouch.rules import life
from memvouch.rules import releases as rules
from memvouch.rules.rendering import require_text
from memvouch.storage import lineage
from memvouch.storage.register import Register
from memvouch.workflows import examples, live_releases
from memvouch.workflows.context import Context
from memvouch.workflows.live_releases import RELEASES
from memvouch.workflows.operation import operation
from memvouch.workflows.unit import Unit, no_such

CANARY_RUNS = Register("canary_run", tuple[bool, Grade, bool])
"""Under a release's id, for each run during its canary: whether it had it, its grade, and if it was unauthorised."""
_NAMES = Register("release_name", tuple[ReleaseKind, int])
"""The kind and the last version number of each name. It outlives an erased version, so no number is used twice."""

USUAL_CANARY = Canary()

_PREFIXES = {ReleaseKind.EXAMPLES: ids.DATASET, ReleaseKind.MODEL: ids.MODEL}
_REASONS = {
    Stage.PENDING: "It waits for a reviewer's approval, and for an evaluation.",
    Stage.APPROVED: "It is approved. Once an evaluation has passed, a releaser can promote it to shadow.",
    Stage.SHADOW: "Runs can try it beside the live version, and none uses it.",
    Stage.CANARY: "A share of runs use it.",
    Stage.FULL: "It is live.",
    Stage.SUPERSEDED: "A later version is live. This one returns if that is rolled back.",
}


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
                    f"{source.id} is restricted or taken back, so a release cannot derive from it."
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
    """Propose a batch of examples from the runs in a scope that a person labelled, with personal details masked."""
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
    """Propose write, retrieval and life settings, to be laid over the policy in the place of the last such release."""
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
    return save(unit, replace(version, stage=stage, staged_at=unit.now, reason=mask_credentials(reason)))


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
        unauthorised=sum(had_it and unauthorised for had_it, _, unauthorised in found),
        other_runs=sum(not had_it for had_it, _ in graded),
        other_failed=graded.count((False, True)),
    )


def view(unit: Unit, version: Version, serving: Sequence[Version] | None = None) -> Release:
    version = _standing(unit, version)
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
    shared = (
        "id",
        "name",
        "kind",
        "version",
        "evidence",
        "agents",
        "derived_from",
        "canary",
        "author",
        "proposed_at",
    )
    return Release(
        **asdict(live_releases.payload_of(unit, manifest, shown)),
        **{name: getattr(manifest, name) for name in shared},
        digest=version.digest,
        stage=stage,
        reason=version.reason or _REASONS[stage],
        canary_runs=canary_runs(unit, manifest.id),
        staged_at=version.staged_at,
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


def _require_undecided(version: Version) -> Version:
    if version.stage not in (Stage.PENDING, Stage.APPROVED):
        raise Conflict(
            f"{version.manifest.id} is {version.stage}, and waits for no decision. See `memvouch release`."
        )
    return version
