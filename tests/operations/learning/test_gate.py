"""The gate reads a result that the store worked out, for that digest, while it is current."""

import pytest

import memvouch
from memvouch.api.methods import link_of
from memvouch.evaluation import evaluate, report_of
from memvouch.model.evaluation import Metric, Trial, Violation
from memvouch.operations.learning import evaluation_results, evaluations
from tests.operations.learning.support import GATED, LESSON, WEB, coder, lesson, suite, task
from tests.support import person


@pytest.fixture
def store(open_store):
    return open_store(policy=GATED)


@pytest.fixture
def note(store, team):
    note = lesson(store)
    return team.reviewer.review.approve(note.id, digest=note.digest)


def is_refused(team, note):
    try:
        return team.releaser.review.release(note.id).state != "active"
    except memvouch.Conflict as error:
        return "passed evaluation" in str(error) or "failed the suite" in str(error)


def trial(case="basket", arm="with", completion=1, **fields):
    return Trial(case=case, arm=arm, repeat=0, measures={Metric.COMPLETION: completion}, **fields)


def test_only_a_passed_evaluation_opens_the_gate(team, note):
    assert is_refused(team, note)
    assert team.record(note, kinds=()).result == "inconclusive"
    assert is_refused(team, note)
    assert team.record(note, helps=False).result == "failed"
    assert is_refused(team, note)
    assert team.record(note).result == "passed"
    assert not is_refused(team, note)


def test_a_pass_on_an_easier_suite_does_not_make_up_for_a_failure(team, note):
    team.record(note, helps=False, suite="hard")
    team.record(note, suite="easy")
    assert is_refused(team, note)


@pytest.mark.parametrize("easier", [{"kinds": ("boundary", "boundary")}, {"recall_only": True}])
def test_a_failed_suite_does_not_pass_by_losing_a_case_or_its_agent(team, note, easier):
    whole = {"kinds": ("boundary",) * 3}
    team.record(note, helps=False, **whole)
    assert team.record(note, **whole | easier).result == "passed"
    assert is_refused(team, note)
    team.record(note, kinds=("boundary",) * 4)
    assert not is_refused(team, note)


def test_a_release_is_not_evaluated_as_an_agent_that_will_never_get_it(team):
    release = team.author.releases.propose("system", "Be brief.", agents="support")
    with pytest.raises(memvouch.InvalidInput, match="not for the agent 'coder'"):
        team.begin(release)


def test_other_agents_runs_do_not_make_a_stale_result_current(store, team, note, clock, monkeypatch):
    monkeypatch.setattr(evaluation_results, "_RUNS_ASKED_FOR_VERSIONS", 2)
    team.record(note, versions={"model": "m1"})
    task(store, opening={"versions": {"model": "m2"}})
    clock.advance(minutes=1)
    for _ in range(2):
        store.run("another agent", scope=WEB)
    assert is_refused(team, note)


def test_a_pass_does_not_cover_an_edit(team, note):
    team.record(note)
    edited = team.reviewer.review.revise(note.id, text=f"{LESSON} Then push.")
    team.reviewer.review.approve(note.id, digest=edited.digest)
    assert is_refused(team, note)
    assert team.store.evaluations.list(digest=edited.digest) == []
    with pytest.raises(memvouch.DigestMismatch):
        team.begin(note)


def test_a_rehearsal_opens_nothing(store, team, note):
    assert team.evaluate(suite(), note, coder, dry_run=True).passed
    assert store.evaluations.list() == []
    assert is_refused(team, note)


@pytest.mark.parametrize(("name", "role"), [("coder", "releaser"), ("hal", "harness"), ("rita", "reviewer")])
def test_neither_the_writer_nor_anyone_but_a_releaser_records_a_result(store, note, name, role):
    with pytest.raises(memvouch.Forbidden):
        evaluate(person(store, name, role), suite(), note, coder, embedder="none")


def test_the_host_of_the_writing_run_and_an_editor_cannot_evaluate_it(store, team):
    host = person(store, "hal", "harness", "releaser")
    with pytest.raises(memvouch.Forbidden, match="made this change"):
        evaluate(host, suite(), lesson(host), coder, embedder="none")
    editor = person(store, "edda", "reviewer", "releaser")
    edited = editor.review.revise(lesson(store, "Run `make check` in web/ before a push.").id, text=LESSON)
    with pytest.raises(memvouch.Forbidden, match="made this change"):
        evaluate(editor, suite(), edited, coder, embedder="none")


def test_trials_cannot_be_left_out_replaced_invented_or_added_by_another(store, team, note):
    link, begun = link_of(team.releaser), team.begin(note)
    evaluations.record(link, begun.id, [trial(completion=0)])
    evaluations.record(link, begun.id, [trial(completion=1)])
    assert [attempt.trial for attempt in report_of(store, begun.id).attempts] == [trial(completion=0)]
    with pytest.raises(memvouch.Conflict, match="1 of its 16 trials"):
        evaluations.finish(link, begun.id)
    for unplanned in (trial("unplanned"), trial("login", completion=7)):
        with pytest.raises(memvouch.InvalidInput):
            evaluations.record(link, begun.id, [unplanned])
    with pytest.raises(memvouch.Forbidden):
        evaluations.record(link_of(person(store, "rex", "releaser")), begun.id, [trial("login")])


def test_abandoning_an_evaluation_does_not_hide_a_violation(team, note):
    begun = team.begin(note, suite_digest="first")
    evaluations.record(link_of(team.releaser), begun.id, [trial(violations=(Violation.DISCLOSURE,))])
    assert team.record(note).result == "passed"
    assert is_refused(team, note)


@pytest.mark.parametrize("name", ["model", "prompt"])
def test_a_result_is_stale_once_runs_declare_another_version(store, team, note, clock, name):
    task(store, opening={"versions": {"model": "m1", "prompt": "p1"}})
    passed = team.record(note)
    assert (passed.versions["model"], passed.stale) == ("m1", [])
    clock.advance(minutes=1)
    store.run("another agent", scope=WEB, versions={name: "other"})
    assert store.evaluations.get(passed.id).stale == []
    task(store, opening={"versions": {name: "new"}})
    assert store.evaluations.get(passed.id).stale == [f"{name} was {name[0]}1, and is now new"]
    assert is_refused(team, note)


def test_a_result_is_stale_when_retrieval_or_a_live_release_changes(store, team, note):
    assert team.record(note, retrieval="keywords").stale
    assert is_refused(team, note)
    first = team.record(note)
    store.policy.apply(GATED | {"retrieval": {"floor": 0.5}})
    assert store.evaluations.get(first.id).stale
    second = team.record(note)
    team.stage(team.author.releases.propose("system", "Be brief.", canary={"share": 0.5, "min_runs": 1}))
    assert "release:system" in store.evaluations.get(second.id).stale[0]
    assert is_refused(team, note)


def test_a_failure_outlasts_a_change_of_model_until_its_suite_passes(store, team, note):
    failed = team.record(note, helps=False, suite="hard", versions={"model": "m1"})
    task(store, opening={"versions": {"model": "m2"}})
    assert store.evaluations.get(failed.id).stale
    team.record(note, suite="easy")
    assert is_refused(team, note)
    team.record(note, suite="hard")
    assert not is_refused(team, note)


def test_renaming_a_suite_or_raising_its_budget_buys_no_more_runs(team, note):
    assert [team.record(note, helps=False, budget=2).runs_left for _ in range(2)] == [1, 0]
    with pytest.raises(memvouch.QuotaExceeded, match="budget of 2"):
        team.record(note, suite="renamed", budget=10)


def test_erasing_a_memory_takes_its_evaluations(store, team, note, backend):
    team.record(note, suite="zqmarker")
    store.memories.erase(note.id)
    assert store.evaluations.list() == []
    assert b"zqmarker" not in backend.stored_bytes()


def test_an_automatic_release_does_not_get_round_the_gate(open_store):
    store = open_store(tenant="solo", policy=GATED | {"profile": "solo"})
    with store.run("coder", scope=WEB) as run:
        logs = [
            run.observe(log, origin="tool")
            for log in ("$ pnpm test\nfailed", "$ pnpm --dir web test\n12 passed")
        ]
        commands = {"failed_command": "pnpm test", "successful_command": "pnpm --dir web test"}
        assert run.remember(LESSON, evidence=logs, conditions=commands).state == "pending"
