import pytest
from msgspec.structs import replace

from memvouch.model.candidate import Candidate, CandidateClaim, Provenance, ReviewTerms, UsePolicy
from memvouch.model.errors import InvalidInput, SourceRequired
from memvouch.model.fields import Ref
from memvouch.model.memory import Memory, Note, RevisionFields
from memvouch.model.vocabulary import CausalStatus, Kind, State
from memvouch.rules import candidates
from tests.rules.values import ANA, BEN, content, refusal

CLAIMED = {
    "causal_status": CausalStatus.HYPOTHESIS,
    "conditions": {"applies_when": "on CI"},
    "key": "db",
    "value": "down",
    "speaker": "Ana",
    "about": {"order": "42"},
    "depends_on": {"pkg": "1"},
    "probe": "tests",
}
NAMED = {"evidence_snapshot_id": "evd_1", "action_receipt_id": "act_1", "outcome_evidence_id": "evd_2"}
BOUNDS = {"audience": ("hr",), "training_eligible": True}
FULL = Candidate(
    schema_version=1,
    candidate_id="m",
    revision=2,
    claim=CandidateClaim("observed_sequence", "Text", **CLAIMED),
    scope={"tenant_id": "acme", "service_id": "pay", "user": "ana"},
    provenance=Provenance(root_incident_id="outage", **NAMED, evidence_ids=("evd_3",), derived_from=("s",)),
    use_policy=UsePolicy(policy_version=4, allowed_uses=("audit",), **BOUNDS),
    review=ReviewTerms(required_role="sre"),
)
SHARED = (
    CLAIMED
    | BOUNDS
    | {"kind": Kind.EPISODE, "derived_from": ("s",), "incident": "outage", "uses": ("audit",)}
)
SHARED |= {"required_role": "sre", "provenance": {"candidate_id": "m", **NAMED}}


def file(**fields):
    """The full candidate. A field may be its own, or that of any part."""
    parts = {part: getattr(FULL, part) for part in ("claim", "provenance", "use_policy", "review")}
    for name, part in parts.items():
        parts[name] = replace(part, **{n: fields.pop(n) for n in part.__struct_fields__ if n in fields})
    return replace(FULL, **parts | fields)


def memory(state=State.PENDING, **fields):
    """What the full candidate becomes."""
    own = {
        "text": "Text",
        "revision": 2,
        "scope": {"service": "pay"} | ANA,
        "evidence": ("evd_1", "evd_2", "evd_3"),
    }
    stored = content(**SHARED | own | fields)
    stated = {name: getattr(stored, name) for name in RevisionFields.__struct_fields__}
    return Memory(**stated, digest="d", state=state, reason="", review_at=None, citation="", rendered="")


def test_a_file_cannot_loosen_the_policy():
    for binding in ("digest", "content_hash", ("scope", "revision")):
        assert refusal(candidates.require_no_loosening, file(bind_approval_to=binding)) is None
    for fields in [
        {"grants_action_authority": True},
        {"cross_scope_reuse": True},
        {"automatic_promotion": True},
        {"bind_approval_to": "candidate_id"},
        {"bind_approval_to": ()},
    ]:
        assert refusal(candidates.require_no_loosening, file(**fields)) is InvalidInput


def test_a_file_can_ask_for_review_and_claim_no_other_state_that_it_lacks():
    for fields, actual, refused in [
        ({}, State.ACTIVE, None),
        ({}, State.PENDING, None),
        ({"state": "pending"}, State.ACTIVE, None),
        ({"state": "active", "production_retrieval": True}, State.ACTIVE, None),
        ({"state": "active"}, State.PENDING, InvalidInput),
        ({"production_retrieval": True}, State.APPROVED, InvalidInput),
    ]:
        assert refusal(candidates.require_true_state, file(**fields), actual) is refused


def test_a_later_file_cannot_choose_another_reviewer():
    for earlier, asked, refused in [
        (None, "sre", None),
        ("sre", "sre", None),
        ("sre", "intern", InvalidInput),
        ("sre", None, InvalidInput),
    ]:
        found = refusal(
            candidates.require_same_reviewer, file(required_role=asked), content(required_role=earlier)
        )
        assert found is refused


def test_a_file_cannot_choose_its_scope_or_its_tenant():
    for stated, scope, refused in [
        (ANA, ANA, None),
        ({"user_id": "ana", "tenant_id": "acme"}, ANA, None),
        ({"user_id": "ana"}, {"user_id": "ana"}, None),
        ({"tenant_id": "own"}, {"tenant": "own"}, None),
        ({"tenant_id": "acme"}, {"tenant": "own"}, InvalidInput),
        (ANA | {"tenant_id": "another"}, ANA, InvalidInput),
        ({"user_id": "ben"} | ANA, ANA, InvalidInput),
        (ANA, ANA | {"shop": "1"}, InvalidInput),
        (BEN, ANA, InvalidInput),
    ]:
        assert refusal(candidates.require_scope, file(scope=stated), "acme", scope) is refused, stated


def test_a_refused_scope_is_answered_with_the_right_one():
    with pytest.raises(InvalidInput, match="tenant_id: acme, user: ana"):
        candidates.require_scope(FULL, "acme", ANA)


def test_a_file_needs_a_source_and_a_permit_is_none():
    bare = {"evidence_snapshot_id": None, "outcome_evidence_id": None, "evidence_ids": ()}
    assert refusal(candidates.evidence_of, file(**bare, derived_from=())) is SourceRequired
    assert candidates.evidence_of(file(**bare)) == []
    as_evidence = file(action_receipt_id="evd_9", evidence_ids=("evd_1",), derived_from=())
    assert candidates.evidence_of(as_evidence) == ["evd_1", "evd_9", "evd_2"]
    assert (candidates.permit_of(FULL), candidates.permit_of(as_evidence)) == ("act_1", None)


def test_no_field_is_lost_on_the_way_from_a_file_to_the_gate():
    cited = [Ref("evd_1"), Ref("evd_2"), Ref("evd_3")]
    assert candidates.note_of(FULL, ["old"]) == Note("Text", evidence=cited, supersedes=["old"], **SHARED)
    plain = candidates.note_of(file(type="lesson", depends_on={"a": None}), [])
    assert (plain.kind, plain.depends_on) == (Kind.LESSON, ("a",))
    assert refusal(candidates.note_of, file(depends_on={"a": None, "b": "1"}), []) is InvalidInput


def test_no_field_is_lost_on_the_way_from_a_memory_to_a_file():
    assert candidates.candidate_of(memory(), "acme", 4) == FULL
    active = candidates.candidate_of(memory(State.ACTIVE, kind=Kind.FACT), "acme", 4)
    assert active == file(type="fact", state="active", production_retrieval=True)
    assert candidates.candidate_of(memory(scope={"tenant": "own"}), "acme", 4).scope == {"tenant_id": "own"}
    both = {"service": "a", "service_id": "b"}
    assert candidates.candidate_of(memory(scope=both), "acme", 4).scope == {"tenant_id": "acme"} | both


def test_a_file_that_leaves_out_what_the_gate_added_still_describes_its_memory():
    for fields in [
        {},
        {"type": "episode", "text": " Text\r\n", "conditions": {"applies_when": "on CI "}},
        {"causal_status": None, "depends_on": {"pkg": None}, "allowed_uses": None, "audience": ()},
        {"evidence_ids": (), "derived_from": (), "root_incident_id": None},
    ]:
        assert candidates.describes(file(**fields), memory(), "acme"), fields


def test_a_file_that_asks_for_anything_more_does_not_pass_for_the_approved_memory():
    for fields in [
        {"type": "lesson"},
        {"text": "Other"},
        {"value": "up"},
        {"conditions": {}},
        {"causal_status": CausalStatus.ESTABLISHED},
        {"depends_on": {"pkg": "2"}},
        {"scope": ANA},
        {"action_receipt_id": "act_2"},
        {"evidence_ids": ("evd_4",)},
        {"derived_from": ("t",)},
        {"root_incident_id": "another"},
        {"allowed_uses": ("audit", "decision")},
        {"audience": ("legal",)},
        {"training_eligible": False},
        {"required_role": None},
    ]:
        assert not candidates.describes(file(**fields), memory(), "acme"), fields
