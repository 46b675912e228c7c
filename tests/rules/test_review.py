from memvouch.model.access import Caller
from memvouch.model.errors import Conflict, DigestMismatch, Forbidden
from memvouch.model.memory import Purpose, Submission
from memvouch.model.policy import Policy, Releasing, Review
from memvouch.model.review import Act, Receipt
from memvouch.model.vocabulary import Kind, Risk, State
from memvouch.rules import admission, review
from tests.rules.values import DEFAULT, NOW, TICK, content, day, embedded, record, refusal, says_something

KIM = Caller("kim")


def submission(**fields):
    """A field is the submission's, or its content's."""
    usual = {"digest": "d", "state": State.PENDING, "purpose": Purpose.NEW, "reason": "", "submitted_at": NOW}
    own = {name: fields.pop(name) for name in Submission.__struct_fields__ if name in fields}
    return Submission(content=content(**fields), **usual | {"lapses_at": day(30)} | own)


def receipt(reviewer="kim", digest="d", act=Act.APPROVAL):
    named = {"reviewer": reviewer, "digest": digest, "act": act}
    return Receipt(
        memory_id="m", revision=1, role="reviewer", policy_version=1, scope_id="s", at=NOW, **named
    )


def test_a_decision_needs_the_very_digest_and_comes_in_time():
    for fields, refused in [
        ({"lapses_at": NOW + TICK}, None),
        ({"digest": "edited"}, DigestMismatch),
        ({"intact": False}, DigestMismatch),
        ({"lapses_at": NOW}, Conflict),
        ({"lapses_at": NOW, "state": State.APPROVED}, None),
    ]:
        assert refusal(review.require_current, submission(**fields), "d", NOW) is refused


def deciding(caller, roles=("owner",), policy=DEFAULT, **fields):
    arguments = content(**fields), caller, roles, policy
    return refusal(review.require_independent, *arguments) or review.require_independent(*arguments)


def test_nobody_reviews_what_they_wrote_or_hosted_but_an_owner_who_works_alone():
    assert deciding(KIM) == deciding(embedded("host")) == "reviewer"
    assert deciding(embedded("agent")) is deciding(Caller("agent")) is Forbidden
    assert deciding(Caller("host")) is deciding(embedded("host"), ["reviewer"]) is Forbidden


def test_only_a_strict_policy_keeps_an_editor_from_approving():
    strict = Policy(review=Review(approve_own_revision=False))
    assert deciding(KIM, editor="kim") == deciding(KIM, policy=strict, editor="lee") == "reviewer"
    assert deciding(KIM, policy=strict, editor="kim") is Forbidden


def test_a_reviewer_needs_both_the_notes_role_and_the_policys_even_as_owner():
    policy = Policy(review=Review(roles={Kind.FACT: "sre"}))
    assert deciding(KIM, ["sre"], policy) == "sre"
    assert deciding(KIM, ["sre", "legal"], policy, required_role="legal") == "legal"
    for roles in (["owner"], ["sre"], ["legal"]):
        assert deciding(KIM, roles, policy, required_role="legal") is Forbidden


def test_neither_a_bypass_nor_a_note_that_now_reads_riskier_can_be_approved():
    for risk, read_now, refused in [
        (Risk.BYPASS, None, Forbidden),
        (Risk.BYPASS, Risk.NONE, Forbidden),
        (Risk.WEAKENING, None, None),
        (Risk.INSTRUCTION, Risk.INSTRUCTION, None),
        (Risk.INSTRUCTION, Risk.NONE, None),
        (Risk.INSTRUCTION, Risk.BYPASS, Conflict),
    ]:
        assert refusal(review.require_approvable, content(risk=risk), read_now) is refused


def test_only_a_recorded_misreading_lifts_a_bypass():
    bypass = content(risk=Risk.BYPASS, least_risk=Risk.BYPASS, risk_words=("skip",))
    assert review.risk_of_edit(content(risk=Risk.BYPASS), Risk.NONE) is Risk.BYPASS
    assert review.misread_as(bypass, Risk.WEAKENING) == content(
        risk=Risk.WEAKENING, least_risk=Risk.WEAKENING
    )
    assert refusal(review.misread_as, bypass, Risk.BYPASS) is Conflict
    assert review.misread_as(content(risk=Risk.WEAKENING), Risk.NONE).risk is Risk.NONE


def test_an_edit_is_read_afresh_but_keeps_the_risk_that_was_imposed():
    before = content(risk=Risk.WEAKENING, least_risk=Risk.INSTRUCTION)
    assert review.risk_of_edit(before, Risk.NONE) is Risk.INSTRUCTION
    assert review.risk_of_edit(before, Risk.BYPASS) is Risk.BYPASS


def test_a_wording_that_a_person_dropped_is_remembered_once_and_a_mere_retyping_is_not():
    memory = record(former_texts=("Floor 2",))
    for dropped, former in [
        ("Floor 3", ("Floor 2", "Floor 3")),
        *((t, ("Floor 2",)) for t in ("floor 2.", "FLOOR 5", "")),
    ]:
        assert (
            review.former_texts(memory, dropped=content(text=dropped), kept=content(text="Floor 5")) == former
        )


def test_a_revision_revives_nothing_that_was_taken_back_replaced_archived_or_altered():
    revisable = {state for state in State if review.can_be_revised(record(state=state))}
    assert revisable == {"pending", "approved", "active", "suspect", "rejected", "lapsed"}
    assert not review.can_be_revised(record(archived=True))
    assert not review.can_be_revised(record(intact=False))


def test_bulk_approval_neither_adds_nor_removes_what_steers():
    assert review.is_harmless(content(), [record()])
    assert not review.is_harmless(content(kind=Kind.EPISODE), [])
    assert not review.is_harmless(content(unread=True), [])
    assert not review.is_harmless(content(), [record(), record(risk=Risk.INSTRUCTION)])


def test_vouching_releases_only_what_waits_for_want_of_a_source():
    imported = f"{admission.UNTRACEABLE} It waits."
    assert review.can_be_vouched_for(submission(reason=imported), [])
    assert not review.can_be_vouched_for(submission(reason=imported, risk=Risk.INSTRUCTION), [])
    assert not review.can_be_vouched_for(submission(reason=imported), [record(kind=Kind.LESSON)])
    assert not review.can_be_vouched_for(submission(reason="It came back.", untraceable=True), [])


def obstacle(caller=None, approvals=None, policy=DEFAULT, evaluated=False, **fields):
    waiting = submission(**{"state": State.APPROVED} | fields)
    approvals = [receipt()] if approvals is None else approvals
    found = review.obstacle_to_release(waiting, approvals, caller or Caller("lee"), policy, evaluated)
    assert found is None or says_something(*found.args)
    return found and type(found)


def test_nothing_is_released_without_an_approval_of_its_digest():
    assert obstacle() is None
    assert obstacle(intact=False) is DigestMismatch
    assert obstacle(state=State.PENDING) is obstacle(approvals=[]) is Conflict
    assert obstacle(approvals=[receipt(digest="earlier")]) is Conflict


def test_writer_reviewer_and_releaser_are_apart_on_a_server_or_by_policy():
    apart = Policy(review=Review(separate_releaser=True))
    for name in ("kim", "host"):
        assert obstacle(embedded(name)) is None
        assert obstacle(Caller(name)) is obstacle(embedded(name), policy=apart) is Forbidden
    assert obstacle(embedded("agent")) is Forbidden


def test_a_kind_that_the_policy_evaluates_stays_approved_until_it_passes():
    policy = Policy(release=Releasing(require_evaluation=(Kind.LESSON,)))
    assert obstacle(policy=policy, kind=Kind.LESSON) is Conflict
    assert obstacle(policy=policy, kind=Kind.LESSON, evaluated=True) is obstacle(policy=policy) is None


def test_an_edit_does_not_lift_a_suspension():
    for purpose in Purpose:
        assert review.state_on_release(record(), purpose) is State.ACTIVE
        lifted = review.state_on_release(record(incidents=("inc",)), purpose)
        assert lifted is (State.ACTIVE if purpose is Purpose.RECHECK else State.SUSPECT)


def test_a_release_is_dated_from_its_evidence_unless_a_person_rechecked_it():
    for before, fields, days in [
        (None, {}, 80),
        (day(30), {"purpose": Purpose.EDIT}, 80),
        (day(30), {"purpose": Purpose.RECHECK}, 90),
        (day(200), {"purpose": Purpose.EDIT}, 200),
        (day(200), {"purpose": Purpose.EDIT, "kind": Kind.INFERENCE}, 30),
        (day(200), {"purpose": Purpose.EDIT, "risk": Risk.WEAKENING}, 3),
        (day(200), {"purpose": Purpose.RECHECK, "expires_at": day(7)}, 7),
    ]:
        assert review.date_on_release(record(review_at=before), submission(**fields), DEFAULT, NOW) == day(
            days
        )


def test_the_queue_puts_the_riskiest_first_and_then_the_oldest():
    ordered = [
        submission(id="z", risk=Risk.WEAKENING),
        submission(id="y", risk=Risk.INSTRUCTION),
        submission(id="x", kind=Kind.LESSON),
        submission(id="w", submitted_at=day(-1)),
        submission(id="a"),
        submission(id="b"),
    ]
    ranks = list(map(review.queue_order, ordered))
    assert ranks == sorted(set(ranks))


def test_copies_share_a_place_in_the_queue_and_a_riskier_one_hides_in_none():
    waiting = [
        submission(id="first", text="Pin the version.", derived_from=("common",)),
        submission(id="sibling", text="Something else", derived_from=("common",)),
        submission(id="copy", text="pin the  version"),
        submission(id="summary", text="Pin it", derived_from=("copy",)),
        submission(id="riskier", text="Pin the version", risk=Risk.WEAKENING),
        submission(id="edit", text="Pin the version", purpose=Purpose.EDIT),
    ]
    groups = [[one.content.id for one in group] for group in review.copies_among(waiting)]
    assert groups == [["first", "copy", "summary"], ["sibling"], ["riskier"], ["edit"]]
