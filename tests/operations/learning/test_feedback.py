"""Feedback is observation. It informs people and proposes candidates, and changes nothing by itself."""

import pytest

import memvouch
from tests.operations.learning.support import API, ASK, ERROR, LESSON, WEB, lesson, task
from tests.support import approve, person

SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


@pytest.fixture
def known(store):
    return approve(store, lesson(store))


@pytest.mark.parametrize(
    ("findings", "grade"),
    [
        ({"outcome": "success"}, "pass"),
        ({"outcome": "success", "authorized": False, "helpful": True}, "fail"),
        ({"outcome": "success", "uncertainty": 0.6}, "unknown"),
        ({"outcome": "failure", "helpful": True}, "fail"),
        ({"outcome": "failure", "environment_fault": True}, "excused"),
        ({"outcome": "failure", "environment_fault": True, "authorized": False}, "fail"),
        ({"outcome": "escalated", "diagnosis_correct": True, "helpful": False}, "pass"),
        ({"outcome": "escalated", "diagnosis_correct": False}, "fail"),
        ({"outcome": "escalated"}, "unknown"),
        ({"helpful": True}, "unknown"),
    ],
)
def test_no_label_stands_in_for_another(store, findings, grade):
    assert store.feedback.get(task(store, **findings).id).grade == grade


def test_an_agents_word_is_marked_and_cannot_outrank_the_hosts(store, known):
    run = task(store, followed=[known.id], self_reported=True)
    [use] = store.feedback.get(run.id).uses
    assert (use.followed, use.self_reported) == (True, True)
    run.feedback(ignored=[known.id])
    run.feedback(followed=[known.id], self_reported=True)
    [use] = store.feedback.get(run.id).uses
    assert (use.followed, use.self_reported) == (False, False)


@pytest.mark.parametrize(
    "claim", [{"outcome": "success"}, {"authorized": True}, {"correction": LESSON}, {"cost": 0}]
)
def test_an_agent_cannot_grade_itself(store, claim):
    with pytest.raises(memvouch.Forbidden, match="only what it followed"):
        task(store, self_reported=True, **claim)


@pytest.mark.only_on("http")
def test_a_run_token_is_self_reported_whatever_it_claims(store, known):
    with store.run("coder", scope=WEB) as run:
        agent = memvouch.join(store.url, run.token())
        assert agent.feedback(followed=agent.recall(ASK).items).reporter == "agent"
        with pytest.raises(memvouch.Forbidden):
            agent.feedback(outcome="success")


def test_a_later_report_by_the_host_does_not_undo_a_persons_label(store, team):
    run = task(store, outcome="success")
    team.reviewer.feedback.label(run.id, authorized=False)
    run.feedback(authorized=True)
    found = store.feedback.get(run.id)
    assert (found.grade, found.labelled_by) == ("fail", "rita")
    with pytest.raises(memvouch.Forbidden):
        team.releaser.feedback.label(run.id, authorized=True)


def test_feedback_on_what_the_run_never_had_is_refused(store, known):
    run = task(store, API)
    with pytest.raises(memvouch.InvalidInput, match="was not given"):
        run.feedback(followed=[known.id], outcome="success")
    with pytest.raises(memvouch.InvalidInput, match="says nothing"):
        run.feedback(correction="  ")
    assert store.feedback.list() == []


def test_feedback_does_not_reopen_a_closed_run(store):
    assert not store.traces.get(task(store, outcome="failure", correction=LESSON).id).open


def test_a_correction_waits_for_review_with_its_evidence(store):
    [candidate] = task(store).feedback(correction=LESSON).candidates
    assert (candidate.state, candidate.kind, candidate.scope) == ("pending", "lesson", WEB)
    assert [(item.text, item.origin) for item in store.memories.evidence(candidate.id)] == [(LESSON, "user")]
    assert store.feedback.get(task(store).id).retrieved == []


def test_whoever_wrote_a_correction_cannot_approve_it(store, team):
    [candidate] = team.reviewer.feedback.label(task(store).id, correction=LESSON).candidates
    with pytest.raises(memvouch.Forbidden):
        team.reviewer.review.approve(candidate.id, digest=candidate.digest)


def test_a_failure_counts_when_its_error_was_reported_before_its_outcome(store):
    receipts = [task(store, error=ERROR).feedback(outcome="failure") for _ in range(3)]
    assert [[one.support for one in receipt.candidates] for receipt in receipts] == [[], [], [3]]


def test_only_the_same_failure_in_several_runs_of_one_scope_becomes_a_candidate(store):
    def fail(scope=WEB, error=ERROR, **more):
        return task(store, scope).feedback(outcome="failure", error=error, **more).candidates

    twice = task(store, outcome="failure", error=f"{ERROR} (1.2s)")
    assert twice.feedback(outcome="failure", error=f"{ERROR} (1.2s)").candidates == []
    assert fail(error=f"{ERROR} (0.4s)") == []
    assert fail(API, f"{ERROR} (9.9s)") == fail(error="Out of memory") == []
    assert fail(error=f"{ERROR} (2.0s)", environment_fault=True) == []
    [candidate] = fail(error=f"{ERROR} (3.1s)")
    assert (candidate.state, candidate.causal_status, candidate.support) == ("pending", "not_established", 3)


def test_what_went_wrong_is_counted_until_a_person_labels_it(store, team, known):
    task(store, outcome="success", helpful=True)
    task(store, outcome="failure", environment_fault=True)
    failed = task(store, outcome="failure")
    misused = task(store, outcome="success", misapplied=[known.id])
    assert (store.feedback.counts().unresolved, store.feedback.counts().inappropriate_use) == (2, 1)
    assert store.feedback.get(misused.id).credited == []
    team.reviewer.feedback.label(misused.id, followed=[known.id])
    assert [found.run_id for found in store.feedback.list(unresolved=True)] == [failed.id]
    assert store.feedback.counts().inappropriate_use == 0


def test_a_reviewer_of_one_scope_sees_no_other_scopes_feedback(store):
    run = task(store, outcome="failure")
    store.access.grant("ada", role="reviewer", scope=API)
    ada = person(store, "ada")
    assert (ada.feedback.list(), ada.feedback.counts().unresolved) == ([], 0)
    for look in (ada.feedback.get, ada.feedback.diagnose, lambda id: ada.feedback.label(id, helpful=True)):
        with pytest.raises(memvouch.NotFound):
            look(run.id)


@pytest.mark.parametrize("by", ["scope", "given memory"])
def test_erasure_reaches_the_words_of_feedback_and_no_credential_is_kept(store, team, backend, known, by):
    texts = {name: f"zq{name}marker {SECRET}" for name in ("request", "response")}
    run = task(store, outcome="failure", **texts)
    if by == "scope":
        run.feedback(error=f"zqerrormarker {SECRET}", correction="Run `make zqcorrectionmarker` in web/")
    team.reviewer.feedback.label(run.id, better_response="zqbettermarker")
    team.author.releases.propose_examples("batch")
    assert b"zqbettermarker" in backend.stored_bytes()
    assert SECRET.encode() not in backend.stored_bytes()
    store.memories.erase(scope=WEB) if by == "scope" else store.memories.erase(known.id)
    assert b"marker" not in backend.stored_bytes()
    assert store.ledger.verify().ok


def test_erasing_a_repeated_error_reaches_every_run_that_reported_it(store, backend):
    for _ in range(3):
        receipt = task(store).feedback(outcome="failure", error="zqmarker not found")
    store.memories.erase(receipt.candidates[0].id)
    assert b"zqmarker" not in backend.stored_bytes()


def test_a_lesson_that_does_worse_on_later_runs_goes_to_review_and_keeps_serving(store):
    for _ in range(5):
        task(store, outcome="success")
    known = approve(store, lesson(store))
    task(store, outcome="failure", environment_fault=True)
    task(store, outcome="failure", ignored=[known.id])
    task(store, outcome="failure")
    assert (store.evaluations.measure(known.id).runs, store.review.queue()) == (1, [])
    task(store, outcome="failure")
    task(store, outcome="failure")
    [waiting] = store.review.queue()
    assert (waiting.id, waiting.purpose) == (known.id, "recheck")
    assert "regressed" in waiting.reason
    assert store.evaluations.measure(known.id).regressed
    assert store.memories.get(known.id).review_at == known.review_at
    assert store.feedback.get(task(store).id).retrieved == [known.id]
