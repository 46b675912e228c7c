"""Proposing releases, looking at them, and deciding on them."""

from typing import Annotated, Literal

from msgspec import Meta
from msgspec.structs import replace

from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.model import limits
from memvouch.model.access import Duty
from memvouch.model.errors import Conflict, InvalidInput
from memvouch.model.fields import Name, Names, Reason, Refs, Scope, ids_of
from memvouch.model.releases import (
    POLICY,
    USUAL_CANARY,
    Canary,
    Release,
    ReleaseKind,
    Settings,
    Slug,
    Stage,
    Version,
)
from memvouch.operations.learning import examples, live_releases
from memvouch.operations.learning.live_releases import RELEASES
from memvouch.operations.learning.versions import add, move, reach, save, view
from memvouch.rules import life
from memvouch.rules import releases as rules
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


def _require_undecided(version: Version) -> Version:
    if version.stage not in (Stage.PENDING, Stage.APPROVED):
        raise Conflict(
            f"{version.manifest.id} is {version.stage}, and waits for no decision. See `memvouch releases`."
        )
    return version
