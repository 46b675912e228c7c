"""Training proposals as they are stored. Their words are kept apart, so that erasure can take those alone."""

import re
from collections.abc import Collection, Mapping

from msgspec import Struct
from msgspec.structs import replace

from memvouch.engine.unit import Unit
from memvouch.model import ids
from memvouch.model.errors import DigestMismatch, no_such
from memvouch.model.training import Proposal, TrainingCase
from memvouch.operations.learning import live_releases
from memvouch.rules.scope import contains
from memvouch.storage.database import encode
from memvouch.storage.register import Register


class Filed(Struct, frozen=True, kw_only=True):
    """The split is fixed with the proposal, so that no later export moves a record across."""

    proposal: Proposal
    """Stored without its case and its reason."""
    salt: str
    case_digest: str = ""
    digests: dict[str, str]
    incidents: dict[str, int]
    held_out: set[int]

    @property
    def trained_on(self) -> list[str]:
        return [id for id in self.proposal.records if self.incidents[id] not in self.held_out]


class _Words(Struct, frozen=True):
    salt: str
    """It goes with the words, so that their digest confirms no guess."""
    case: TrainingCase
    reason: str = ""

    @property
    def digest(self) -> str:
        return ids.digest_of(encode((self.salt, self.case)))


_PROPOSALS = Register("training", Filed)
_WORDS = Register("training_words", _Words)
"""About the proposal's id."""


def add(unit: Unit, filed: Filed, case: TrainingCase) -> Proposal:
    words, id = _Words(ids.new_salt(), case), filed.proposal.id
    _WORDS.put(unit.tx, id, words, unit.now, subject=id)
    filed = replace(filed, case_digest=words.digest)
    return save(unit, filed, digest=_digest(filed))


def save(unit: Unit, filed: Filed, **changes: object) -> Proposal:
    proposal = replace(filed.proposal, **changes)
    unit.log(f"training:{proposal.state}", proposal.id, proposal.digest)
    if proposal.reason and (words := _WORDS.get(unit.tx, proposal.id)):
        _WORDS.put(
            unit.tx, proposal.id, replace(words, reason=proposal.reason), unit.now, subject=proposal.id
        )
    wordless = replace(filed, proposal=replace(proposal, case=None, reason=""))
    _PROPOSALS.put(unit.tx, proposal.id, wordless, unit.now)
    return _standing(unit, wordless).proposal


def reach(unit: Unit, proposal_id: str) -> Filed:
    filed = _PROPOSALS.get(unit.tx, proposal_id)
    if filed is None or not unit.may_inspect({}):
        raise no_such("training proposal", proposal_id)
    unit.require({})
    return _standing(unit, filed)


def visible(unit: Unit) -> list[Filed]:
    """Newest first."""
    return [_standing(unit, filed) for filed in _PROPOSALS.all(unit.tx)[::-1]] if unit.may_inspect({}) else []


def require_digest(unit: Unit, filed: Filed, digest: str) -> None:
    words = _WORDS.get(unit.tx, filed.proposal.id)
    if not digest == filed.proposal.digest == _digest(filed) or (words and words.digest != filed.case_digest):
        raise DigestMismatch(f"{filed.proposal.id} does not have that digest. Look at it again, then decide.")


def touched_by_erasure(
    unit: Unit, erased: Collection[str], scope: Mapping[str, str] | None, person: str | None
) -> list[str]:
    """The proposals whose words must go: they cover an erased record, are in an erased scope or name the person."""
    gone = set(erased)

    def is_touched(proposal: Proposal, words: _Words) -> bool:
        case = words.case
        said = [case.gap, case.narrower_fixes, case.owner, words.reason, encode(case.configuration)]
        said += [*case.labels.values(), *case.scope.values()]
        return (
            not gone.isdisjoint([proposal.evidence, *proposal.records])
            or (scope is not None and contains(case.scope, scope))
            or (person is not None and any(_names(text, person) for text in said))
        )

    proposals = (filed.proposal for filed in _PROPOSALS.all(unit.tx))
    return [p.id for p in proposals if (words := _WORDS.get(unit.tx, p.id)) and is_touched(p, words)]


def _names(text: str, person: str) -> bool:
    """As a word of its own, in a script that has spaces."""
    return bool(re.search(rf"(?i)(?<![a-z0-9]){re.escape(person)}(?![a-z0-9])", text))


def _standing(unit: Unit, filed: Filed) -> Filed:
    proposal = filed.proposal
    if words := _WORDS.get(unit.tx, proposal.id):
        proposal = replace(proposal, case=words.case, reason=words.reason)
    if not live_releases.usable_evidence(unit, [proposal.evidence]):
        proposal = replace(proposal, state="revoked")
    return replace(filed, proposal=proposal)


def _digest(filed: Filed) -> str:
    proposal = filed.proposal
    names = proposal.id, proposal.dataset_version, proposal.suite
    covered = filed.salt, names, filed.case_digest, filed.digests, filed.incidents, sorted(filed.held_out)
    return ids.digest_of(encode(covered))
