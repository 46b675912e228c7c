from memvouch.model.errors import InvalidInput, QuotaExceeded, SourceRequired
from memvouch.model.memory import Note
from memvouch.model.policy import Policy, Quotas, Releasing, Review, Write
from memvouch.model.vocabulary import Kind, Origin, Risk, State
from memvouch.rules import admission
from memvouch.rules.admission import Decision, Findings
from tests.rules.values import (
    ANA,
    ANA_IN_SHOP,
    BEN,
    DEFAULT,
    NOW,
    content,
    day,
    evidence,
    record,
    refusal,
    says_something,
)

SOLO = Policy(write=Write(release_verified_lessons=True))
FAILED, WORKED = "make test", "make test -j1"
COMMANDS = {"failed_command": FAILED, "successful_command": WORKED}
OPERATORS_DOCUMENT = {"kind": Kind.DOCUMENT, "origin": Origin.OPERATOR, "quoted": True}


def admit(policy=DEFAULT, **fields):
    """A field is a finding, or the note's own."""
    found = {name: fields.pop(name) for name in Findings.__struct_fields__ if name in fields}
    decision = admission.admit(content(**fields), Findings(**found), policy, NOW)
    assert says_something(decision.reason)
    assert (decision.review_at is not None) == (decision.state is State.ACTIVE)
    return decision


def test_a_note_without_a_source_raises():
    for nothing in (None, "", "  ", [], [" "], ()):
        assert refusal(admission.require_source, Note("text", evidence=nothing)) is SourceRequired
    for source in ({"evidence": "I saw it"}, {"evidence": ["", evidence()]}, {"derived_from": ["m"]}):
        assert refusal(admission.require_source, Note("text", **source)) is None


def test_a_harmless_note_is_active_at_once_and_dated_by_its_kind():
    for fields, days in [
        ({}, 80),
        ({"kind": Kind.PREFERENCE}, 355),
        ({"kind": Kind.INFERENCE}, 30),
        ({"origin": Origin.AGENT}, 30),
        (OPERATORS_DOCUMENT | {"risk": Risk.INSTRUCTION}, 365),
    ]:
        assert admit(**fields).review_at == day(days), fields


def test_each_way_of_being_active_has_a_reason_of_its_own():
    notes = [{}, {"kind": Kind.INFERENCE}, {"origin": Origin.AGENT}, OPERATORS_DOCUMENT]
    plain, guess, agents, operators = (admit(**fields).reason for fields in notes)
    assert ("question" in guess, "unverified" in agents, "operator" in operators) == (True, True, True)
    assert plain not in (guess, agents, operators)


def test_a_derived_note_does_not_outlive_its_source():
    assert admit(sources=[record(review_at=day(2))]).review_at == day(2)


def test_a_credential_is_rejected_whatever_else_holds():
    revoked = [record(state=State.REVOKED)]
    assert admit(credential=True, risk=Risk.BYPASS, sources=revoked).state is State.REJECTED


def test_what_rests_on_something_taken_back_is_revoked_on_arrival():
    for state in (State.REVOKED, State.ERASED):
        assert admit(evidence=[evidence(), evidence(state=state)]).state is State.REVOKED
        assert admit(sources=[record(state=state)], risk=Risk.BYPASS).state is State.REVOKED


def test_vagueness_rejects_only_a_bare_lesson_and_never_hides_a_waiver_from_review():
    assert admit(vague=True, kind=Kind.LESSON).state is State.REJECTED
    assert admit(vague=True, kind=Kind.LESSON, conditions={"applies_when": "x"}).state is State.PENDING
    assert admit(vague=True, kind=Kind.LESSON, risk=Risk.WEAKENING).state is State.PENDING
    assert admit(vague=True).state is State.ACTIVE


def test_nothing_that_steers_is_active_without_review():
    for fields in [
        {"risk": Risk.INSTRUCTION},
        {"risk": Risk.WEAKENING},
        {"risk": Risk.BYPASS},
        {"kind": Kind.LESSON},
        {"kind": Kind.EPISODE},
        {"kind": Kind.MESSAGE, "quoted": True, "risk": Risk.INSTRUCTION},
        {"unread": True},
        OPERATORS_DOCUMENT | {"risk": Risk.WEAKENING},
        OPERATORS_DOCUMENT | {"risk": Risk.BYPASS},
        OPERATORS_DOCUMENT | {"unread": True},
        OPERATORS_DOCUMENT | {"risk": Risk.INSTRUCTION, "quoted": False},
        OPERATORS_DOCUMENT | {"risk": Risk.INSTRUCTION, "origin": Origin.TOOL},
        OPERATORS_DOCUMENT | {"risk": Risk.INSTRUCTION, "kind": Kind.FACT},
    ]:
        assert admit(**fields).state is State.PENDING, fields


def test_a_harmless_note_is_held_by_its_history_or_the_policy():
    for fields in [
        {"policy_unreadable": True},
        {"policy": Policy(release=Releasing(require_evaluation=(Kind.FACT,)))},
        {"policy": Policy(review=Review(roles={Kind.FACT: "sre"}))},
        {"policy": Policy(write=Write(review_everything=True))},
        {"required_role": "sre"},
        {"came_back": True},
        {"untraceable": True},
        {"provenance": {"candidate_id": "c"}},
        {"sources": [record(), record(released=False)]},
        {"replaces": [record(reviewed=True)]},
        {"replaces": [record(released=False)]},
        {"rivals": [record(risk=Risk.INSTRUCTION, reviewed=True)]},
    ]:
        assert admit(**fields).state is State.PENDING, fields
    for fields in [
        {"policy": Policy(review=Review(roles={Kind.EPISODE: "sre"}))},
        {"provenance": {"file": "notes.md"}},
        {"replaces": [record()]},
        {"rivals": [record(reviewed=True), record(risk=Risk.INSTRUCTION)]},
    ]:
        assert admit(**fields).state is State.ACTIVE, fields


def test_a_note_that_came_back_is_not_held_as_merely_untraceable():
    assert admit(untraceable=True).reason.startswith("It was imported with no traceable source.")
    assert not admit(untraceable=True, came_back=True).reason.startswith(admission.UNTRACEABLE)


def test_an_agents_word_replaces_nothing_that_rests_on_evidence():
    def agents(**fields):
        return admit(origin=Origin.AGENT, key="desk", value="Floor 2", **fields).state

    assert agents(rivals=[record(value="floor 5")]) is agents(replaces=[record()]) is State.PENDING
    assert agents(rivals=[record(value="floor 2")]) is State.ACTIVE
    assert agents(rivals=[record(value="floor 5", origin=Origin.AGENT)]) is State.ACTIVE
    assert admit(key="desk", value="floor 2", rivals=[record(value="floor 5")]).state is State.ACTIVE


def solo(*results, **fields):
    """A result is a tool's text, or that and the host's word on whether the call worked."""
    pairs = [(result, None) if isinstance(result, str) else result for result in results or (FAILED, WORKED)]
    seen = [evidence(text=text, origin=Origin.TOOL, succeeded=succeeded) for text, succeeded in pairs]
    lesson = {"kind": Kind.LESSON, "risk": Risk.INSTRUCTION, "conditions": COMMANDS, "drops_a_check": False}
    return admit(**{"policy": SOLO, "tool_results": seen} | lesson | fields)


def test_solo_releases_a_verified_lesson_for_thirty_days_at_most():
    assert solo().review_at == day(30)
    assert solo(expires_at=day(4)).review_at == day(4)
    assert solo(sources=[record(review_at=day(2))]).review_at == day(2)


def test_solo_holds_what_the_gate_would_hold_for_any_other_reason():
    for fields in [
        {"policy": DEFAULT},
        {"kind": Kind.EPISODE},
        {"risk": Risk.WEAKENING},
        {"unread": True},
        {"came_back": True},
        {"drops_a_check": True},
        {"conditions": {"successful_command": WORKED}},
        {"conditions": {"failed_command": FAILED}},
        {"conditions": COMMANDS | {"failed_command": " "}},
        {"conditions": COMMANDS | {"failed_command": "make .*"}},
    ]:
        assert solo("$ ", FAILED, "$ ", WORKED, **fields).state is State.PENDING, fields


def test_a_lesson_is_verified_when_one_command_failed_and_then_the_other_worked():
    for results in [
        [(f"$ {FAILED}", False), (f"$ {WORKED}", True)],
        [f"{FAILED}: exit code 10", f"{WORKED}: exit status 1, retried, Exit code: 00"],
        [(FAILED, False), (f"{WORKED} prints exit code 1", True)],
        [(f"{FAILED}\n{WORKED}", True)],
        [(FAILED, False), (FAILED, True), (WORKED, False), WORKED],
    ]:
        assert solo(*results).state is State.ACTIVE, results
    shortened = {"failed_command": "make test all", "successful_command": "make test"}
    assert solo("make test all", "make test", conditions=shortened).state is State.ACTIVE


def test_a_lesson_that_the_tool_results_do_not_bear_out_is_held():
    for results in [
        [FAILED, FAILED],
        [WORKED, WORKED],
        [WORKED, FAILED],
        [(FAILED, True), WORKED],
        [FAILED, (WORKED, False)],
        [f"{FAILED}: returncode=0", WORKED],
        [FAILED, f"{WORKED} exited with code 2"],
        [FAILED, f"{WORKED}6"],
        [FAILED, f"{WORKED} --no-verify"],
        [f"c{FAILED}", WORKED],
        [f"{FAILED}-all", WORKED],
    ]:
        assert solo(*results).state is State.PENDING, results


def test_a_writer_supersedes_only_at_or_below_its_own_scope_and_learns_of_no_other():
    for target, may_name, refused in [
        (ANA, True, None),
        (ANA_IN_SHOP, True, None),
        (BEN, False, InvalidInput),
        ({}, False, InvalidInput),
    ]:
        assert admission.may_name(content(), record(scope=target)) is may_name
        assert refusal(admission.require_replaceable, content(), record(scope=target)) is refused
    assert admission.may_name(content(scope=ANA_IN_SHOP), record())
    assert refusal(admission.require_replaceable, content(scope=ANA_IN_SHOP), record()) is InvalidInput


def test_a_quota_allows_its_last_write_and_no_more():
    assert refusal(admission.require_quota, Quotas(writes_per_hour=5), "agent", 5) is None
    assert refusal(admission.require_quota, Quotas(writes_per_hour=5), "agent", 6) is QuotaExceeded
    assert refusal(admission.require_quota, Quotas(), "agent", 10**9) is None


def test_a_full_queue_rejects_and_says_whose_share_is_full():
    held, quotas = Decision(State.PENDING, "held"), Quotas(pending_per_writer=2, pending=5)
    assert admission.within_queue_quota(held, quotas, {"me": 1, "you": 3}, "me") == held
    own, everyones = (
        admission.within_queue_quota(held, quotas, {"me": mine, "you": yours}, "me")
        for mine, yours in [(2, 2), (1, 4)]
    )
    assert own.state is everyones.state is State.REJECTED
    assert ("writer" in own.reason, "writer" in everyones.reason) == (True, False)
