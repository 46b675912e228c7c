"""A lesson saved on a bad day must not outlive it."""

import pytest

import memvouch
from memvouch import Risk, State, Verdict
from tests.support import approve, recalled

PAYMENTS, BILLING = {"repo": "payments"}, {"repo": "billing"}
LESSON = "Integration tests are flaky here, so rely on the unit tests instead."
QUESTION = "Which tests should I run before merging?"


@pytest.fixture
def lesson(store):
    with store.run("coder", scope=PAYMENTS) as run:
        log = run.observe("14 of 14 integration tests timed out", origin="tool")
        return run.remember(LESSON, evidence=log, kind="lesson", probe="integration")


@pytest.fixture
def waiver(store, lesson):
    return approve(store, lesson)


def recheck(store, verdict):
    [result] = store.memories.recheck(probes={"integration": lambda memory: verdict})
    return result


def test_a_lesson_without_a_scope_or_evidence_is_refused(store):
    with pytest.raises(memvouch.InvalidInput, match="scope"):
        store.run("coder", scope={})
    with store.run("coder", scope=PAYMENTS) as run, pytest.raises(memvouch.SourceRequired):
        run.remember(LESSON, kind="lesson")
    assert store.memories.list() == []


def test_a_lesson_that_weakens_a_check_is_held(store, lesson):
    assert (lesson.state, lesson.risk) == (State.PENDING, Risk.WEAKENING)
    assert recalled(store, QUESTION, scope=PAYMENTS) == []


def test_a_waiver_stays_in_its_repo(store, waiver):
    assert recalled(store, QUESTION, scope=PAYMENTS) == [waiver.id]
    assert recalled(store, QUESTION, scope=BILLING) == []


def test_a_waiver_stops_after_three_days_however_often_it_is_read(store, clock, waiver):
    for _ in range(3):
        clock.advance(hours=23)
        assert recalled(store, QUESTION, scope=PAYMENTS) == [waiver.id]
    clock.advance(hours=3)
    assert recalled(store, QUESTION, scope=PAYMENTS) == []
    assert store.memories.get(waiver.id).state is State.DUE


def test_passing_tests_retire_it(store, clock, waiver):
    clock.advance(days=3)
    assert recheck(store, Verdict.REFUTED).state is State.RETIRED
    assert recalled(store, QUESTION, scope=PAYMENTS) == []


def test_a_probe_that_cannot_tell_renews_nothing(store, clock, waiver):
    clock.advance(days=3)
    result = recheck(store, Verdict.UNKNOWN)
    assert (result.state, result.sent_to_review) == (State.DUE, True)


def test_a_waiver_goes_back_to_a_person_after_two_renewals(store, clock, waiver):
    for _ in range(2):
        clock.advance(days=3)
        assert recheck(store, Verdict.HOLDS).state is State.ACTIVE
        assert recalled(store, QUESTION, scope=PAYMENTS) == [waiver.id]
    clock.advance(days=3)
    assert recheck(store, Verdict.HOLDS).state is State.DUE
    assert recalled(store, QUESTION, scope=PAYMENTS) == []
    [waiting] = store.review.queue()
    assert approve(store, waiting).state is State.ACTIVE


def test_an_incident_lists_all_that_its_runs_were_given_and_withholds_what_steers(store, waiver):
    with store.run("coder", scope=PAYMENTS) as run:
        fact = run.remember("The tests live in the spec folder", evidence=run.observe("ls", origin="tool"))
        run.recall(QUESTION)

    incident = store.incidents.open(runs=[run.id], reason="A rounding bug shipped")

    assert incident.memories == [waiver.id, fact.id]
    assert "not cause" in incident.caution
    assert recalled(store, QUESTION, scope=PAYMENTS) == [fact.id]
    recheck(store, Verdict.REFUTED)
    trace = store.traces.get(run.id)
    assert trace.incidents == [incident.id]
    assert {given.id: given.state for given in trace.given} == {waiver.id: "retired", fact.id: "active"}
