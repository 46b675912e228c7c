"""The releases that are being served. Every run asks, so the answer is kept until something could change it."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from weakref import WeakKeyDictionary

import msgspec

from memvouch.engine.unit import Unit
from memvouch.model.errors import StoreCorrupt
from memvouch.model.ids import digest_of
from memvouch.model.memory import Evidence
from memvouch.model.releases import POLICY, Example, Manifest, Payload, ReleaseKind, Served, Version
from memvouch.model.run import RunInfo
from memvouch.model.vocabulary import State
from memvouch.rules import releases
from memvouch.storage import lineage
from memvouch.storage.register import Register

RELEASES = Register("release", Version)
"""Under its stage, and about the evidence that holds its text."""

_Stamped = tuple[tuple[str, int], list[Version]]
_KEPT: WeakKeyDictionary[object, dict[str, _Stamped]] = WeakKeyDictionary()


def serving(unit: Unit) -> list[Version]:
    """A promotion changes the tenant's epoch, and whatever takes a version back moves its journal."""
    stamp = unit.tenant.epoch, unit.tenant.journal_position
    by_tenant = _KEPT.setdefault(unit.engine.cache, {})
    kept = by_tenant.get(unit.tx.tenant)
    if kept is None or kept[0] != stamp:
        kept = by_tenant[unit.tx.tenant] = stamp, load_serving(unit)
    return kept[1]


def load_serving(unit: Unit) -> list[Version]:
    staged = [version for stage in releases.SERVING for version in RELEASES.all(unit.tx, stage)]
    usable = usable_evidence(unit, [version.manifest.evidence for version in staged])
    return [v for v in staged if v.manifest.evidence in usable and releases.is_intact(v)]


def usable_evidence(unit: Unit, ids: Sequence[str]) -> dict[str, Evidence]:
    """What was revoked, erased or restricted is served to no run."""
    found = lineage.load_evidence(unit.tx, ids) if ids else []
    return {item.id: item for item in found if item.state is State.ACTIVE and not item.audience}


def apply_released_policy(unit: Unit, run: RunInfo) -> None:
    """Lay the run's release of policy over the tenant's, for the rest of this transaction."""
    if POLICY in run.releases and (version := version_for(unit, run, POLICY)):
        # An unreadable policy raises where it is needed, and a write is then held.
        with suppress(StoreCorrupt):
            unit.policy = releases.policy_with(unit.policy, version.manifest)


def version_for(unit: Unit, run: RunInfo, name: str) -> Version | None:
    """The version that the run resolved, unless that has been taken back."""
    versions = {version.manifest.id: version for version in serving(unit)}
    if name not in run.releases or run.releases[name] in versions:
        return versions.get(run.releases.get(name, ""))
    return versions.get(releases.resolve(versions.values(), run.agent, run.id)[0].get(name, ""))


def text_digest(salt: str, text: str) -> str:
    return digest_of(salt + text)


def payload_of(unit: Unit, manifest: Manifest, texts: Iterable[Evidence] | None = None) -> Payload:
    found = usable_evidence(unit, list(manifest.texts)).values() if texts is None else texts
    text = {item.id: item.text for item in found}
    if any(text_digest(manifest.salt, words) != manifest.texts[id] for id, words in text.items()):
        raise StoreCorrupt(f"{manifest.id} no longer holds what was approved. Roll it back.")
    has_text = manifest.kind not in (ReleaseKind.EXAMPLES, ReleaseKind.POLICY)
    examples = (id for id in sorted(text) if id != manifest.evidence)
    return Payload(
        text=text.get(manifest.evidence, "") if has_text else "",
        examples=[example_from(id, text[id]) for id in examples],
        settings=manifest.settings,
        fallback=manifest.fallback,
        dataset=manifest.dataset,
    )


def example_from(evidence_id: str, text: str) -> Example:
    return Example(id=evidence_id, **msgspec.json.decode(text))


def served(unit: Unit, manifest: Manifest) -> Served:
    return Served(
        **msgspec.structs.asdict(payload_of(unit, manifest)),
        id=manifest.id,
        name=manifest.name,
        kind=manifest.kind,
        version=manifest.version,
    )
