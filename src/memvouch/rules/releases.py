"""How a release goes live, which version a run gets, and what stops a canary.

1. A release goes pending, approved, shadow, canary, full, and skips none of them.
2. Its author neither approves nor evaluates it, and each promotion needs a current passed evaluation.
3. A release of policy holds write, retrieval and life settings only. So a rollback, which does nothing but
   take one version back, cannot touch an access rule, an action rule or a revocation.
"""

from collections.abc import Collection, Iterable, Mapping

import msgspec
from msgspec.structs import replace

from memvouch.model.access import Caller
from memvouch.model.errors import Conflict, DigestMismatch, Forbidden, InvalidInput
from memvouch.model.fields import checked
from memvouch.model.ids import digest_of
from memvouch.model.policy import Life, Policy, Retrieval
from memvouch.model.releases import Canary, CanaryRuns, Manifest, ReleaseKind, Settings, Stage, Version
from memvouch.model.vocabulary import Role
from memvouch.rules import review, statistics

SERVING = (Stage.SHADOW, Stage.CANARY, Stage.FULL)
RELEASABLE: Mapping[str, Collection[str]] = {
    "write": ("review_everything", "release_verified_lessons"),
    "retrieval": Retrieval.__struct_fields__,
    "life": Life.__struct_fields__,
}

_NEXT = {Stage.APPROVED: Stage.SHADOW, Stage.SHADOW: Stage.CANARY, Stage.CANARY: Stage.FULL}
_BEYOND_DOUBT = 0.001


def digest_of_manifest(manifest: Manifest) -> str:
    return digest_of(msgspec.json.encode(manifest, order="deterministic").decode())


def is_intact(version: Version) -> bool:
    return digest_of_manifest(version.manifest) == version.digest


def replaced_settings(settings: Settings, policy: Policy) -> Settings:
    """What the policy says now of the settings that a release would change."""
    if not any(settings.values()):
        raise InvalidInput("A release of policy needs at least one setting, such as `retrieval.floor`.")
    for section, values in settings.items():
        if beyond := [name for name in values if name not in RELEASABLE.get(section, ())]:
            allowed = ", ".join(f"{part}.{name}" for part, names in RELEASABLE.items() for name in names)
            raise InvalidInput(
                f"A release cannot change {section}.{beyond[0]}; an owner can, with `memvouch policy apply`. "
                f"It can change: {allowed}."
            )
    checked(settings, Policy, "The settings")
    return {part: {name: _setting(policy, part, name) for name in names} for part, names in settings.items()}


def policy_with(policy: Policy, manifest: Manifest) -> Policy:
    """A setting that the owner has changed since the release was proposed stays as the owner left it."""
    for section, values in manifest.settings.items():
        kept = {
            n: v for n, v in values.items() if _setting(policy, section, n) == manifest.replaces[section][n]
        }
        policy = replace(policy, **{section: replace(getattr(policy, section), **kept)}) if kept else policy
    return policy


def applies_to(manifest: Manifest, agent: str) -> bool:
    return not manifest.agents or agent in manifest.agents


def is_in_canary(manifest: Manifest, run_id: str) -> bool:
    """The same run is always on the same side, in every process."""
    return int(digest_of(f"{manifest.salt}:{run_id}")[:8], 16) < manifest.canary.share * 16**8


def resolve(
    serving: Iterable[Version], agent: str, run_id: str | None
) -> tuple[dict[str, str], dict[str, str]]:
    """By name, the ids of the versions that a run uses and of those in shadow. With no run, no canary."""
    used, shadows = {}, {}
    for version in sorted(serving, key=lambda version: version.manifest.version):
        manifest = version.manifest
        if not applies_to(manifest, agent):
            continue
        if version.stage is Stage.SHADOW:
            shadows[manifest.name] = manifest.id
        elif version.stage is Stage.FULL or (
            version.stage is Stage.CANARY and run_id is not None and is_in_canary(manifest, run_id)
        ):
            used[manifest.name] = manifest.id
    return used, shadows


def is_superseded(version: Version, serving: Iterable[Version]) -> bool:
    own = version.manifest
    later = (v.manifest for v in serving if v.stage is Stage.FULL and v.manifest.version > own.version)
    return version.stage is Stage.FULL and any(
        other.name == own.name and all(applies_to(other, agent) for agent in own.agents or [""])
        for other in later
    )


def require_not_author(author: str, caller: Caller, roles: Collection[str], act: str) -> None:
    if review.is_own(caller, roles, writer="", host=author):
        raise Forbidden(f"{caller.name!r} proposed this, so someone else must {act} it.")


def require_approvable(version: Version, digest: str, caller: Caller, roles: Collection[str]) -> None:
    manifest = version.manifest
    if version.digest != digest or not is_intact(version):
        raise DigestMismatch(f"{manifest.id} does not have that digest. Look at it again, then decide.")
    require_not_author(manifest.author, caller, roles, "approve")
    if manifest.kind is ReleaseKind.POLICY and Role.OWNER not in roles:
        raise Forbidden("Only an owner can change the policy, so an owner must approve this release.")


def next_stage(
    version: Version,
    serving: Iterable[Version],
    caller: Caller,
    policy: Policy,
    evaluated: bool,
    runs: CanaryRuns,
) -> Stage:
    manifest = version.manifest
    if not is_intact(version):
        raise DigestMismatch(f"{manifest.id} is no longer what was approved. Propose it again.")
    if version.stage not in _NEXT:
        advice = "Approve it first." if version.stage is Stage.PENDING else "Propose a new version."
        raise Conflict(f"{manifest.id} is {version.stage}, so it cannot be promoted. {advice}")
    kept_apart = policy.review.separate_releaser or not caller.embedded
    if kept_apart and caller.name in (manifest.author, version.approver):
        raise Forbidden("Someone other than its author and its approver must promote it.")
    for other in serving:
        if other.manifest.name != manifest.name or other.manifest.id == manifest.id:
            continue
        if other.stage is not Stage.FULL or other.manifest.version > manifest.version:
            raise Conflict(
                f"Version {other.manifest.version} of {manifest.name!r} is in the way, at the stage {other.stage}. "
                "Roll that back, or propose a new version after it."
            )
    if not evaluated:
        raise Conflict(
            f"{manifest.id} has no passed evaluation of this digest that is still current. Run `memvouch eval run`."
        )
    if version.stage is Stage.CANARY:
        if why := reason_to_stop(manifest.canary, runs):
            raise Conflict(f"{why} Roll it back.")
        if runs.runs < manifest.canary.min_runs:
            raise Conflict(
                f"The canary has {runs.runs} graded runs of the {manifest.canary.min_runs} that it needs. "
                "Wait for more, and give each run its outcome as feedback."
            )
    return _NEXT[version.stage]


def reason_to_stop(canary: Canary, runs: CanaryRuns) -> str | None:
    """Before it has its runs, only a failure rate that chance cannot explain stops it."""
    if runs.unauthorized:
        return "A run of the canary did something unauthorised."
    increase = runs.failed / (runs.runs or 1) - runs.other_failed / (runs.other_runs or 1)
    if increase <= canary.max_failure_increase + statistics.ROUNDING:
        return None
    by_chance = statistics.fisher_greater(runs.failed, runs.runs, runs.other_failed, runs.other_runs)
    if runs.runs < canary.min_runs and by_chance > _BEYOND_DOUBT:
        return None
    return (
        f"The canary failed {runs.failed} of {runs.runs} runs, "
        f"against {runs.other_failed} of {runs.other_runs} without it."
    )


def _setting(policy: Policy, section: str, name: str) -> object:
    return getattr(getattr(policy, section), name)
