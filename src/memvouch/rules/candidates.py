"""A candidate file certifies nothing: it cannot set its own state, choose its scope or loosen the policy."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from memvouch.model import ids
from memvouch.model.candidate import (
    OBSERVED_SEQUENCE,
    REVIEW_REQUIRED,
    Candidate,
    CandidateClaim,
    Provenance,
    ReviewTerms,
    UsePolicy,
)
from memvouch.model.errors import InvalidInput, SourceRequired
from memvouch.model.fields import Ref, checked, names_of
from memvouch.model.memory import Memory, Note, RevisionFields
from memvouch.model.vocabulary import Kind, State
from memvouch.rules.rendering import normalised

CANDIDATE_ID = "candidate_id"
"""The name, in a memory's provenance, of the file's own id for it."""

_NAMED_REFERENCES = ("evidence_snapshot_id", "action_receipt_id", "outcome_evidence_id")
_SPELLED_WITH_ID = ("tenant", "service")
_NAMES_OF_CONTENT = ("digest", "hash", "revision")


def require_no_loosening(candidate: Candidate) -> None:
    use, review = candidate.use_policy, candidate.review
    binds_content = any(
        word in name for name in names_of(review.bind_approval_to) for word in _NAMES_OF_CONTENT
    )
    refusals = (
        (
            use.grants_action_authority,
            "`grants_action_authority` must be false: memory never permits an action",
        ),
        (use.cross_scope_reuse, "`cross_scope_reuse` must be false: only a reviewer can widen a scope"),
        (review.automatic_promotion, "`automatic_promotion` must be false: nothing approves itself"),
        (not binds_content, "`bind_approval_to` must name the digest: an approval covers exact content"),
    )
    for applies, reason in refusals:
        if applies:
            raise InvalidInput(f"A candidate file cannot loosen the policy. {reason}.")


def require_true_state(candidate: Candidate, actual: State) -> None:
    """A file may always ask for review. Anything else that it says of its state must already be so."""
    if candidate.state not in (REVIEW_REQUIRED, State.PENDING, actual):
        raise InvalidInput(
            f"A candidate file cannot set its own state to {candidate.state!r}. Write `state: {REVIEW_REQUIRED}`."
        )
    if candidate.use_policy.production_retrieval and actual is not State.ACTIVE:
        raise InvalidInput(
            "A candidate file cannot put itself into use. Write `production_retrieval: false`."
        )


def require_same_reviewer(candidate: Candidate, earlier: RevisionFields) -> None:
    if earlier.required_role not in (None, candidate.review.required_role):
        raise InvalidInput(
            f"This replaces {earlier.id}, so its `required_role` must stay {earlier.required_role!r}."
        )


def has_scope(candidate: Candidate, tenant: str, scope: Mapping[str, str]) -> bool:
    """`service_id` may stand for `service`, and so on. `tenant_id` is the tenant, unless the scope has its own."""
    stated = {
        key if key in scope else key.removesuffix("_id"): value for key, value in candidate.scope.items()
    }
    if len(stated) < len(candidate.scope):
        return False
    return stated == scope or ("tenant" not in scope and stated == {**scope, "tenant": tenant})


def require_scope(candidate: Candidate, tenant: str, scope: Mapping[str, str]) -> None:
    if not has_scope(candidate, tenant, scope):
        wanted = ", ".join(f"{key}: {value}" for key, value in _scope_in_file(tenant, scope).items())
        raise InvalidInput(f"The candidate's `scope` is not that of its run, which is {{{wanted}}}.")


def kind_of(candidate: Candidate) -> Kind:
    return Kind.EPISODE if candidate.claim.type == OBSERVED_SEQUENCE else Kind(candidate.claim.type)


def permit_of(candidate: Candidate) -> str | None:
    """The receipt, where it is not a piece of evidence."""
    receipt = candidate.provenance.action_receipt_id
    return receipt if receipt and not ids.of_kind(ids.EVIDENCE, [receipt]) else None


def evidence_of(candidate: Candidate) -> list[str]:
    source = candidate.provenance
    receipt = None if permit_of(candidate) else source.action_receipt_id
    named = (source.evidence_snapshot_id, receipt, source.outcome_evidence_id, *source.evidence_ids)
    evidence = list(dict.fromkeys(filter(None, named)))
    if not evidence and not source.derived_from:
        raise SourceRequired(
            "A candidate needs a source. Name evidence in `provenance.evidence_snapshot_id`."
        )
    return evidence


def note_of(candidate: Candidate, supersedes: Sequence[str]) -> Note:
    claim, source, use = candidate.claim, candidate.provenance, candidate.use_policy
    versions = {name: version for name, version in claim.depends_on.items() if version is not None}
    if versions and len(versions) < len(claim.depends_on):
        raise InvalidInput("In `claim.depends_on`, give a version for every source or for none.")
    references = {name: value for name in _NAMED_REFERENCES if (value := getattr(source, name))}
    return Note(
        claim.text,
        evidence=[Ref(evidence_id) for evidence_id in evidence_of(candidate)],
        derived_from=source.derived_from,
        supersedes=supersedes,
        kind=kind_of(candidate),
        key=claim.key,
        value=claim.value,
        speaker=claim.speaker,
        about=claim.about,
        conditions=claim.conditions,
        causal_status=claim.causal_status,
        depends_on=versions or tuple(claim.depends_on),
        probe=claim.probe,
        incident=source.root_incident_id,
        provenance={CANDIDATE_ID: candidate.candidate_id, **references},
        uses=use.allowed_uses,
        audience=use.audience,
        training_eligible=use.training_eligible,
        required_role=candidate.review.required_role,
    )


def candidate_of(memory: Memory, tenant: str, policy_version: int) -> Candidate:
    references = {name: memory.provenance.get(name) for name in _NAMED_REFERENCES}
    claim = {name: getattr(memory, name) for name in CandidateClaim.__struct_fields__ if name != "type"}
    claim["type"] = OBSERVED_SEQUENCE if memory.kind is Kind.EPISODE else memory.kind
    return Candidate(
        schema_version=1,
        candidate_id=memory.id,
        revision=memory.revision,
        state=REVIEW_REQUIRED if memory.state is State.PENDING else memory.state.value,
        claim=checked(claim, CandidateClaim, memory.id),
        scope=_scope_in_file(tenant, memory.scope),
        provenance=Provenance(
            root_incident_id=memory.incident,
            **references,
            evidence_ids=tuple(id for id in memory.evidence if id not in references.values()),
            derived_from=memory.derived_from,
        ),
        use_policy=UsePolicy(
            policy_version=policy_version,
            allowed_uses=memory.uses,
            audience=memory.audience,
            production_retrieval=memory.state is State.ACTIVE,
            training_eligible=memory.training_eligible,
        ),
        review=ReviewTerms(required_role=memory.required_role),
    )


def describes(candidate: Candidate, memory: Memory, tenant: str) -> bool:
    """Whether the file asks for nothing that the memory does not already have.

    What a file leaves out, the gate may have added: a causal status, uses, labels, versions and sources.
    """
    stored, use = candidate_of(memory, tenant, 0), candidate.use_policy
    claim = replace(
        candidate.claim,
        type=stored.claim.type,
        text=normalised(candidate.claim.text),
        conditions={name: normalised(words) for name, words in candidate.claim.conditions.items()},
        causal_status=candidate.claim.causal_status or memory.causal_status,
        depends_on={name: v or memory.depends_on.get(name) for name, v in candidate.claim.depends_on.items()},
    )
    return (
        (claim, kind_of(candidate), permit_of(candidate)) == (stored.claim, memory.kind, permit_of(stored))
        and has_scope(candidate, tenant, memory.scope)
        and set(evidence_of(candidate)) <= set(memory.evidence)
        and set(candidate.provenance.derived_from) <= set(memory.derived_from)
        and candidate.provenance.root_incident_id in (None, memory.incident)
        and (use.allowed_uses is None or names_of(use.allowed_uses) == memory.uses)
        and set(use.audience) <= set(memory.audience)
        and use.training_eligible == memory.training_eligible
        and candidate.review.required_role == memory.required_role
    )


def _scope_in_file(tenant: str, scope: Mapping[str, str]) -> dict[str, str]:
    spelled = {
        f"{key}_id" if key in _SPELLED_WITH_ID and f"{key}_id" not in scope else key: value
        for key, value in scope.items()
    }
    return {"tenant_id": tenant} | spelled
