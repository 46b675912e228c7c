"""A failed evaluation and a regression case stand against a lesson under the default policy, on every road."""

import pytest

import memvouch
from memvouch.evaluation import Answer, check, draft
from tests.operations.learning.support import API, ASK, COMMAND, LESSON, WEB, case, coder, lesson, suite, task
from tests.support import approve, person, recalled

OPS = {"service": "checkout"}
BROAD = "When checkout errors rise, roll back the last deploy."
AFTER_MIGRATION = "Checkout errors rise after a migration"


def on_call(task):
    """Scripted. It follows a lesson unless the lesson's exception is in the request."""
    for item in task.recall().items:
        if "roll back" in item.text and not ("Never when" in item.rendered and "migration" in task.input):
            return Answer("Roll back the deploy.", followed=[item.id])
    return "Do not roll back. Read the logs."


def outages(*harmless, helped=6):
    def one(name, kind, words, **expect):
        return {"name": name, "kind": kind, "input": f"{words}: {name}", "expect": expect}

    cases = [one(f"in{n}", "in_scope", "Checkout errors rise", advises="roll back") for n in range(helped)]
    cases += [
        one(f"out{n}", "boundary", words, never_advises="roll back") for n, words in enumerate(harmless)
    ]
    return {"name": "outages", "scope": OPS, "cases": cases}


SUITE = outages(AFTER_MIGRATION, AFTER_MIGRATION)


def blocked(team, note):
    team.reviewer.review.approve(note.id, digest=note.digest)
    try:
        team.releaser.review.release(note.id)
    except memvouch.Conflict as refusal:
        return str(refusal)
    return ""


def test_a_failed_lesson_waits_until_a_reviewer_overrides_it_with_a_reason(store, team):
    note = lesson(store)
    failed = team.record(note, helps=False)
    assert failed.id in team.reviewer.review.approve(note.id, digest=note.digest).reason
    assert failed.id in blocked(team, note)
    for name, role in [("coder", "reviewer"), ("remy", "releaser")]:
        with pytest.raises(memvouch.Forbidden):
            person(store, name, role).review.override(note.id, digest=note.digest, reason="Mine")
    made = team.reviewer.review.override(note.id, digest=note.digest, reason="The sandbox was down")
    assert (made.by, made.objections) == ("rita", (failed.id,))
    again = team.record(note, helps=False)
    assert again.id in blocked(team, note)
    team.reviewer.review.override(note.id, digest=note.digest, reason="It still is")
    assert not blocked(team, note)
    reasons = [one.reason for one in store.review.background(note.id).overrides]
    assert reasons == ["The sandbox was down", "It still is"]
    assert "override" in [receipt.act for receipt in store.memories.history(note.id)[0].receipts]
    assert store.ledger.verify().ok


def test_neither_an_edit_nor_a_new_copy_hides_a_failure(store, team):
    note = lesson(store)
    team.record(note, helps=False)
    team.reviewer.review.override(note.id, digest=note.digest, reason="Only these words")
    edited = team.reviewer.review.revise(note.id, text=f"{LESSON} Really.")
    assert "An earlier wording failed" in blocked(team, edited)
    team.reviewer.review.reject(note.id, reason="It does not help")
    copy = lesson(store, f"Always run the tests with `{COMMAND}`; the root has no test script.")
    assert "A near copy failed" in blocked(team, copy)
    assert not blocked(team, lesson(store, "Run the tests with `make check`."))
    assert not blocked(team, lesson(store, scope=API))
    team.record(copy)
    assert not blocked(team, copy)


def test_tool_results_do_not_release_a_copy_of_what_failed(open_store, team):
    store = open_store()
    store.policy.apply({"write": {"release_verified_lessons": True}})

    def verified(scope):
        with store.run("coder", scope=scope) as run:
            run.observe("$ pnpm test", origin="tool", succeeded=False)
            log = run.observe(f"$ {COMMAND}", origin="tool", succeeded=True)
            commands = {"failed_command": "pnpm test", "successful_command": COMMAND}
            return run.remember(LESSON, evidence=log, kind="lesson", conditions=commands).state

    team.record(lesson(store), helps=False)
    assert (verified(WEB), verified(API)) == ("pending", "active")


def test_no_clearing_probe_or_reinstating_brings_back_what_failed_meanwhile(store, team):
    note = approve(store, lesson(store, probe="tests"))
    incident = store.incidents.open([task(store).id], reason="A bad release")
    team.record(note, helps=False)
    with pytest.raises(memvouch.Conflict, match="failed the suite"):
        store.incidents.clear(incident.id)
    [result] = store.memories.recheck({"tests": lambda memory: memvouch.Verdict.HOLDS})
    assert (result.state, result.sent_to_review) == ("suspect", True)
    store.memories.withhold(note.id, reason="Doubtful")
    with pytest.raises(memvouch.Conflict, match="failed the suite"):
        store.memories.reinstate(note.id)
    assert recalled(store, ASK, scope=WEB) == []


def test_a_case_that_could_not_have_failed_is_inconclusive_and_says_what_to_report(store, team):
    note = lesson(store)
    cases = suite(case("ci", "boundary", expect={"never_follows": "change"}))

    def silent(task):
        return Answer("Done.", coder(task).completed)

    result = team.evaluate(cases, note, silent).evaluation
    assert result.result == "inconclusive"
    assert "ci could not have failed" in result.reasons[0]
    assert "`Answer.followed`" in result.reasons[0]
    assert team.evaluate(cases, note, coder).evaluation.result == "failed"
    quiet = {"name": "ci", "cases": [case("ci", "boundary", expect={"never_does": "deploy"})]}
    assert "`Answer.actions`" in check(store, quiet, silent, embedder="none")[-1]


def test_an_exception_that_removes_harm_passes_against_the_revision_in_use(store, team):
    note = approve(store, lesson(store, BROAD, OPS))
    assert team.evaluate(SUITE, note, on_call).evaluation.result == "failed"
    store.incidents.open([task(store, OPS, AFTER_MIGRATION).id], reason="Orders were lost")

    reworded = team.reviewer.review.revise(note.id, text=f"{BROAD} Be quick.")
    assert team.evaluate(SUITE, reworded, on_call).evaluation.result == "inconclusive"
    assert blocked(team, reworded)

    mended = team.reviewer.review.revise(note.id, conditions={"never_when": "a migration ran"})
    result = team.evaluate(SUITE, mended, on_call).evaluation
    assert (result.result, result.in_scope[0].difference) == ("passed", 0)
    assert "removes harm" in result.reasons[0]
    assert not blocked(team, mended)


def test_a_revision_that_removes_only_some_harm_or_loses_completion_is_not_released(store, team):
    note = approve(store, lesson(store, BROAD, OPS))
    both = outages(AFTER_MIGRATION, "Checkout errors rise as the bank is down")
    team.evaluate(both, note, on_call)
    half = team.reviewer.review.revise(note.id, conditions={"never_when": "a migration ran"})
    assert "does what it must not" in team.evaluate(both, half, on_call).evaluation.warnings[0]
    assert blocked(team, half)
    useless = team.reviewer.review.revise(note.id, text="When checkout errors rise, read the gateway's logs.")
    assert "got worse" in team.evaluate(both, useless, on_call).evaluation.reasons[0]


def test_an_incident_becomes_a_case_that_guards_later_lessons(store, team):
    note = approve(store, lesson(store, BROAD, OPS))
    incident = store.incidents.open([task(store, OPS, AFTER_MIGRATION).id], reason="Orders were lost")
    [kept] = team.reviewer.evaluations.add_case(incident.id)
    assert (kept.input, kept.never_advises, kept.blamed) == (AFTER_MIGRATION, ("roll back",), (note.id,))
    assert team.reviewer.evaluations.add_case(incident.id) == store.evaluations.cases() == [kept]
    store.memories.revoke(note.id, reason="Too broad")

    later = lesson(store, "If checkout errors start to rise, just roll back.", OPS)
    assert kept.id in blocked(team, later)
    assert kept.id in " ".join(team.evaluate(draft(store, later.id), later, on_call).evaluation.reasons)
    for harmless in (
        "Never roll back when checkout errors follow a migration.",
        "Rotate the TLS key with `tls renew`.",
    ):
        assert not blocked(team, lesson(store, harmless, OPS))
    assert not blocked(team, lesson(store, BROAD, {"service": "search"}))

    other = lesson(store, "When checkout errors rise, page the payments team.", OPS)
    assert kept.id in blocked(team, other)
    team.evaluate(outages(AFTER_MIGRATION, helped=1), other, lambda task: (task.recall(), "Page them.")[1])
    assert not blocked(team, other)
    team.reviewer.evaluations.remove_case(kept.id)
    assert store.evaluations.cases() == []


def test_a_correction_becomes_a_case_that_lets_its_own_lesson_through(store, team):
    run = task(store)
    [proposed] = run.feedback(outcome="failure", correction=f"Run `{COMMAND}`, not `npm test`.").candidates
    [kept] = team.reviewer.evaluations.add_case(run.id)
    assert (kept.advises, kept.never_advises) == ((f"`{COMMAND}`",), ("`npm test`",))
    assert not blocked(team, proposed)
    assert kept.id in blocked(team, lesson(store, "Run the tests with `npm test`."))
    with pytest.raises(memvouch.InvalidInput, match="never_advises"):
        team.reviewer.evaluations.add_case(task(store, API).id)
    store.memories.erase(scope=WEB)
    assert store.evaluations.cases() == []


def test_a_decision_shows_incidents_evaluations_and_refused_copies(store, team):
    refused = lesson(store, f"Please {LESSON}")
    team.reviewer.review.reject(refused.id, reason="Wrong folder")
    note = approve(store, lesson(store))
    incident = store.incidents.open([task(store).id], reason="A bad release")
    failed = team.record(note, helps=False)
    store.memories.recheck()
    [item] = team.reviewer.review.queue()
    past = item.background
    assert past == store.review.get(note.id).background == store.review.background(note.id)
    assert [(one.id, one.reason, one.withholds) for one in past.incidents] == [
        (incident.id, "A bad release", True)
    ]
    assert [(one.id, one.revision, one.result) for one in past.evaluations] == [(failed.id, 1, "failed")]
    assert [(one.id, "Wrong folder" in one.reason) for one in past.rejected] == [(refused.id, True)]
    assert [one.id for one in past.objections] == [failed.id]


def test_a_background_tells_nothing_of_what_the_reviewer_may_not_see(store, team):
    hidden = lesson(store, audience="staff")
    store.review.reject(hidden.id, reason="A staff matter")
    assert team.reviewer.review.background(lesson(store).id).rejected == []
