from types import SimpleNamespace

from memvouch.model.access import Caller, Duty, Key
from memvouch.model.candidate import Candidate, CandidateClaim, Provenance, UsePolicy
from memvouch.model.errors import Conflict, Forbidden, InvalidInput
from memvouch.model.memory import Note
from memvouch.model.recall import Criteria
from memvouch.model.run import Opening
from memvouch.rules import access
from tests.rules.values import ANA, ANA_IN_SHOP, BEN, NOW, embedded, evidence, label, refusal, role, run

KIM = Caller("kim")
OWNS = [role("kim", "owner")]


def duties(caller, grants, scope=ANA):
    return {duty.value for duty in Duty if access.carries(caller, grants, duty, scope)}


def test_no_role_carries_more_than_its_own_work():
    staff = {"inspect", "approve_action"}
    for name, expected in {
        "harness": {"propose", "host", "announce"},
        "reviewer": staff | {"review"},
        "releaser": staff | {"release", "evaluate"},
        "operator": staff | {"announce", "operate", "audit"},
        "auditor": staff | {"audit", "read_archive"},
        "data_owner": staff | {"read_archive", "own_data"},
        "service-owner": {"approve_action"},
        "owner": set(Duty),
    }.items():
        assert duties(KIM, [role("kim", name)]) == expected, name


def test_without_a_grant_of_ones_own_the_answer_is_no():
    assert duties(KIM, []) == duties(KIM, [role("lee", "owner"), label("kim", "owner")]) == set()
    assert duties(embedded("kim"), []) == {"propose", "host", "announce"}


def test_the_stores_upkeep_and_a_run_token_gain_nothing_from_grants():
    assert duties(access.SYSTEM, [role("system", "owner")]) == {"inspect", "evaluate", "operate", "audit"}
    assert duties(Caller("kim", run_id="run"), OWNS) == {"propose"}
    assert duties(Caller("kim", run_id="run"), []) == set()


def test_a_scoped_grant_counts_neither_beside_nor_above_its_scope():
    grants = [role("kim", "reviewer", ANA)]
    for scope, counts in [(ANA, True), (ANA_IN_SHOP, True), (None, True), (BEN, False), ({}, False)]:
        assert access.carries(KIM, grants, Duty.REVIEW, scope) is counts


def test_no_grant_reaches_past_a_credentials_cap():
    capped = Caller("kim", scope=ANA)
    assert duties(capped, OWNS, BEN) == duties(capped, OWNS, {}) == set()
    assert duties(capped, OWNS, ANA_IN_SHOP) == set(Duty)
    for where, counts in [({}, True), ({"shop": "1"}, True), (ANA_IN_SHOP, True), (BEN, False)]:
        assert access.carries(capped, [role("kim", "reviewer", where)], Duty.REVIEW, None) is counts


def test_a_missing_duty_raises_and_names_what_is_missing():
    def message(caller, duty, scope):
        try:
            access.require(caller, [role("kim", "releaser", ANA)], duty, scope)
        except Forbidden as error:
            return str(error)
        return None

    assert message(KIM, Duty.RELEASE, ANA) is None
    assert "tenant" in message(KIM, Duty.RELEASE, {})
    assert "scope" in message(KIM, Duty.RELEASE, BEN)
    assert not {"scope", "tenant"} & set(message(KIM, Duty.REVIEW, None).replace(".", "").split())
    assert "auditor or operator" in message(KIM, Duty.AUDIT, ANA)
    assert "role owner" in message(KIM, Duty.ADMINISTER, ANA)
    assert "policy" in message(KIM, Duty.APPROVE_ACTION, BEN)
    assert "user=ana" in message(Caller("kim", scope=ANA), Duty.RELEASE, BEN)
    assert "reviewer" in message(Caller("kim", scope=ANA), Duty.REVIEW, ANA_IN_SHOP)
    assert "token" in message(Caller("kim", run_id="run"), Duty.RELEASE, ANA)


def test_a_run_holds_no_label_that_its_agent_or_its_requester_lacks():
    grants = [
        *(label("agent", name) for name in ("both", "agents", "elsewhere")),
        *(label("kim", name, ANA) for name in ("both", "kims")),
        label("kim", "elsewhere", BEN),
        role("kim", "agents"),
    ]
    assert access.labels_of_run(grants, run(requester="kim")) == {"both"}
    assert access.labels_of_run(grants, run()) == frozenset()


def test_a_restricted_record_is_shown_only_with_every_label_or_to_an_owner():
    reviews, both = role("kim", "reviewer"), ["hr", "legal"]
    for grants, audience, shown in [
        ([], [], False),
        ([role("kim", "reviewer", BEN)], [], False),
        ([label("kim", "hr")], ["hr"], False),
        ([reviews], [], True),
        ([reviews, label("kim", "hr")], both, False),
        ([reviews, label("kim", "hr"), label("kim", "legal", ANA)], both, True),
        ([reviews, label("kim", "hr"), label("kim", "legal", BEN)], both, False),
        ([role("kim", "owner", ANA)], both, True),
        ([reviews, role("kim", "owner", BEN)], both, False),
    ]:
        assert access.may_inspect(KIM, grants, ANA, audience) is shown, grants
    assert access.may_inspect(access.SYSTEM, [], ANA, both)


def test_nobody_acts_in_a_run_of_another_host_token_agent_or_scope():
    grants = [role("host", "harness", ANA), *OWNS]
    for caller, duty, may in [
        (Caller("host"), Duty.HOST, True),
        (Caller("host"), Duty.REVIEW, False),
        (KIM, Duty.HOST, False),
        (KIM, Duty.REVIEW, True),
        (embedded("kim"), Duty.HOST, True),
        (Caller("host", run_id="run"), Duty.PROPOSE, True),
        (Caller("host", run_id="another"), Duty.PROPOSE, False),
        (Caller("host", agents=("agent",)), Duty.HOST, True),
        (Caller("host", agents=("another",)), Duty.HOST, False),
        (Caller("host", agents=()), Duty.HOST, False),
    ]:
        assert access.may_drive(caller, grants, duty, run()) is may, caller
    assert not access.may_drive(Caller("host"), grants, Duty.HOST, run(scope=BEN))


def test_a_run_token_cannot_say_what_only_the_host_knows():
    def filed(eligible=False, **claim):
        candidate = Candidate(
            schema_version=1,
            candidate_id="c",
            claim=CandidateClaim("fact", "text", **claim),
            scope=ANA,
            provenance=Provenance(),
            use_policy=UsePolicy(training_eligible=eligible),
        )
        return SimpleNamespace(candidate=candidate)

    for allowed in (
        Criteria(stated={"k": "v"}),
        Note("text"),
        filed(),
        SimpleNamespace(notes=[Note("a")]),
        1,
    ):
        assert refusal(access.require_agents_own_word, allowed) is None
    for claimed in (
        Criteria(records={"k": "v"}),
        Criteria(sources={"pkg": "1"}),
        Criteria(use="decision"),
        Note("text", probe="tests"),
        Note("text", speaker="Kim"),
        Note("text", untraceable=True),
        Note("text", training_eligible=True),
        SimpleNamespace(notes=[Note("a"), Note("b", probe="tests")]),
        filed(probe="tests"),
        filed(speaker="Kim"),
        filed(eligible=True),
    ):
        assert refusal(access.require_agents_own_word, claimed) is Forbidden, claimed


def test_a_run_token_cannot_borrow_another_runs_evidence():
    token, cited = Caller("host", run_id="run"), [evidence(), evidence(run_id="another")]
    assert refusal(access.require_own_evidence, token, cited) is Forbidden
    assert refusal(access.require_own_evidence, token, cited[:1]) is None
    assert refusal(access.require_own_evidence, KIM, cited) is None


def issuing(caller=KIM, theirs=(), name="bot", scope=ANA, agents=None):
    key = Key(id="k", name=name, scope=scope, agents=agents, created_by="kim", created_at=NOW, expires_at=NOW)
    return refusal(access.require_may_issue, caller, [role("kim", "owner", ANA)], key, theirs)


def test_no_key_speaks_for_the_store_or_an_issuer():
    for name in ("system", "journal", "oidc:kim", "policy:default"):
        assert issuing(name=name) is InvalidInput


def test_a_key_reaches_no_further_than_its_maker():
    assert issuing() is issuing(theirs=[role("bot", "harness", ANA_IN_SHOP)]) is None
    assert issuing(scope={}) is issuing(scope=BEN) is Forbidden
    assert issuing(theirs=[role("bot", "harness", ANA), role("bot", "reviewer")]) is Forbidden
    capped = Caller("kim", agents=("a", "b"))
    assert issuing(capped, agents=("a",)) is issuing(capped, agents=("a", "b")) is None
    for agents in (None, (), ("a", "c")):
        assert issuing(capped, agents=agents) is Forbidden


def test_a_run_is_not_resumed_as_someone_elses():
    def resuming(same_scope=True, agent="agent", requester="kim", erased=False):
        opening = Opening(agent, scope=ANA, requester=requester)
        return refusal(access.require_same_run, run(requester="kim", erased=erased), opening, same_scope)

    assert resuming() is resuming(requester="lee", erased=True) is None
    assert resuming(same_scope=False) is resuming(agent="another") is Conflict
    assert resuming(requester="lee") is resuming(requester=None) is Conflict


def test_a_tenant_never_loses_its_last_owner():
    kim, lee = role("kim", "owner"), role("lee", "owner")
    lesser = [role("lee", "owner", ANA), role("lee", "reviewer"), label("lee", "owner")]
    assert refusal(access.require_an_owner_left, [kim, *lesser], [kim]) is Conflict
    assert refusal(access.require_an_owner_left, [kim, lee], [kim, lee]) is Conflict
    assert refusal(access.require_an_owner_left, [kim, lee], [kim]) is None
    assert refusal(access.require_an_owner_left, lesser, lesser) is None


def test_a_withdrawal_that_would_leave_the_access_in_place_is_refused():
    assert refusal(access.require_no_wider_grant, [label("kim", "hr")], ANA) is Conflict
    narrower = [label("kim", "hr", scope) for scope in (ANA, ANA_IN_SHOP, BEN)]
    assert refusal(access.require_no_wider_grant, narrower, ANA) is None
