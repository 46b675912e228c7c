"""Releases go live by stages and come back by one switch, which undoes nothing else."""

import pytest

import memvouch
from memvouch.evaluation import Answer, to_dspy
from memvouch.operations.learning import live_releases
from tests.operations.learning.support import ASK, WEB, case, lesson, task
from tests.support import approve, person, recalled, remember

QUICK = {"share": 0.5, "min_runs": 1}


def prompt(team, text="Be brief.", **fields):
    return team.author.releases.propose("system", text, **{"canary": QUICK} | fields)


def served(store, name="system", agent="coder"):
    found = store.run(agent, scope=WEB).get_release(name)
    return found and found.text


def test_no_step_towards_live_can_be_skipped(store, team):
    release, promote = prompt(team), team.releaser.releases.promote
    with pytest.raises(memvouch.Conflict, match="Approve it first"):
        promote(release.id)
    with pytest.raises(memvouch.DigestMismatch):
        team.reviewer.releases.approve(release.id, digest="another")
    team.reviewer.releases.approve(release.id, digest=release.digest)
    with pytest.raises(memvouch.Conflict, match="no passed evaluation"):
        promote(release.id)
    team.record(release)
    with pytest.raises(memvouch.Conflict, match="No stage can be skipped"):
        promote(release.id, to="full")
    assert served(store) is None
    assert [promote(release.id, to=to).stage for to in ("shadow", "shadow", "canary")] == [
        "shadow",
        "shadow",
        "canary",
    ]
    with pytest.raises(memvouch.Conflict, match="0 graded runs"):
        promote(release.id)
    team.promote(release)
    assert served(store) == "Be brief."
    assert store.evaluations.list(change=release.id)[0].stale == []


def test_opening_a_run_does_not_look_for_releases_each_time(store, monkeypatch):
    store.run("coder", scope=WEB)
    monkeypatch.setattr(live_releases, "load_serving", pytest.fail)
    assert store.traces.get(task(store).id).run.releases == {}


def test_an_author_neither_approves_nor_evaluates(store, team):
    release = prompt(team)
    team.releaser = person(store, "otto", "reviewer", "releaser")
    with pytest.raises(memvouch.Forbidden):
        team.releaser.releases.approve(release.id, digest=release.digest)
    with pytest.raises(memvouch.Forbidden):
        team.begin(release)


def test_a_shadow_is_offered_beside_the_live_version_and_never_as_it(store, team):
    first = team.stage(prompt(team), "shadow")
    found = store.run("coder", scope=WEB).get_release("system")
    assert (found.version, found.text, found.shadow.text) == (0, "", "Be brief.")
    team.promote(first)
    second = team.stage(prompt(team, "Be thorough."), "shadow")
    run = store.run("coder", scope=WEB)
    assert (run.get_release("system").text, run.get_release("system").shadow.id) == ("Be brief.", second.id)
    assert store.traces.get(run.id).run.shadows == {"system": second.id}


def test_a_canary_takes_its_share_and_a_run_keeps_its_side(store, team, open_store):
    team.stage(prompt(team, canary={"share": 0.3}), "canary")
    other = open_store()
    sides = [
        [bool(one.run("coder", scope=WEB, run_id=f"r{n}").get_release("system")) for n in range(60)]
        for one in (store, other)
    ]
    assert sides[0] == sides[1]
    assert 3 < sum(sides[0]) < 36


def test_one_unauthorised_run_stops_a_canary(store, team):
    release = team.stage(prompt(team), "canary")
    team.run_with(release, has_it=False).feedback(outcome="success", authorized=False)
    assert store.releases.get(release.id).stage == "canary"
    run = team.run_with(release)
    team.reviewer.feedback.label(run.id, authorized=False)
    assert (store.releases.get(release.id).stage, run.get_release("system")) == ("rolled_back", None)


def test_a_canary_stops_on_its_failure_rate_but_not_on_the_environments(store, team):
    release = team.stage(prompt(team, canary={"share": 0.5, "min_runs": 3}), "canary")
    team.run_with(release, has_it=False).feedback(outcome="success")
    for findings in ({"environment_fault": True}, {}, {}):
        team.run_with(release).feedback(outcome="failure", **findings)
    assert store.releases.get(release.id).stage == "canary"
    team.run_with(release).feedback(outcome="success")
    assert "failed 2 of 3 runs, against 0 of 1" in store.releases.get(release.id).reason


def test_a_rollback_reaches_other_processes_and_open_runs(store, team, open_store):
    first, other = team.stage(prompt(team)), open_store()
    earlier = other.run("coder", scope=WEB)
    second = team.stage(prompt(team, "Be thorough."))
    running = other.run("coder", scope=WEB)
    assert [run.get_release("system").id for run in (earlier, running)] == [first.id, second.id]
    assert store.releases.get(first.id).stage == "superseded"
    [difference] = store.releases.compare_runs(earlier.id, running.id).differences
    assert (difference.what, difference.second) == ("release system", f"version 2 ({second.id})")
    done = team.releaser.releases.rollback("system", reason="Too slow")
    assert (done.withdrawn.stage, done.live.id, running.get_release("system").text) == (
        "rolled_back",
        first.id,
        "Be brief.",
    )
    assert team.releaser.releases.rollback(second.id, reason="A retry").live.id == first.id
    with pytest.raises(memvouch.Conflict):
        team.releaser.releases.promote(second.id)


@pytest.mark.only_on("sqlite")
def test_restoring_a_backup_does_not_undo_a_rollback(store, team, tmp_path):
    team.stage(prompt(team))
    store.maintenance.backup(tmp_path / "backup.db")
    team.releaser.releases.rollback("system", reason="Wrong")
    store.maintenance.restore(tmp_path / "backup.db")
    assert served(store) is None


def test_a_release_for_one_agent_leaves_the_others_alone(store, team):
    first = team.stage(prompt(team))
    team.stage(prompt(team, "Be kind.", agents="support"), agent="support")
    assert (served(store), served(store, agent="support")) == ("Be brief.", "Be kind.")
    assert store.releases.get(first.id).stage == "full"


def test_a_rollback_does_not_bring_back_a_runbook_whose_source_was_revoked(store, team):
    source = approve(store, lesson(store))
    team.stage(prompt(team, source.text, kind="runbook", derived_from=[source.id]))
    team.stage(prompt(team, "Ask first.", kind="runbook"))
    store.memories.revoke(source.id, reason="Wrong")
    assert team.releaser.releases.rollback("system", reason="Too slow").live is None
    assert served(store) is None


def live_policy(store, team, settings):
    release = team.author.releases.propose_policy(settings, canary=QUICK)
    with pytest.raises(memvouch.Forbidden, match="owner"):
        team.reviewer.releases.approve(release.id, digest=release.digest)
    store.releases.approve(release.id, digest=release.digest)
    team.record(release)
    return team.promote(release)


def test_rolling_back_policy_leaves_access_rules_action_rules_and_revocations(store, team):
    revoked = remember(store, "The tests need a database", scope=WEB, origin="tool")
    store.access.grant("ana", audience="staff")
    store.policy.apply({"actions": {"deploy": {}}})
    live_policy(store, team, {"write": {"review_everything": True}})
    assert remember(store, "The desk is on floor 2").state == "pending"
    store.policy.apply({"actions": {"deploy": {"requires": ["tests_passed"]}}})
    store.access.withdraw("ana", audience="staff")
    store.memories.revoke(revoked.id, reason="Wrong")
    grants = store.access.list()
    team.releaser.releases.rollback("policy", reason="Too many reviews")
    assert remember(store, "The lift is on the left").state == "active"
    assert (store.access.list(), recalled(store, ASK, scope=WEB)) == (grants, [])
    with pytest.raises(memvouch.Denied):
        store.run("coder", scope=WEB).authorize("deploy")


def test_a_release_of_policy_does_not_override_what_the_owner_changed_since(store, team, clock):
    live_policy(store, team, {"life": {"fact": 400}})
    assert (remember(store, "The desk is on floor 2").review_at - clock.now).days == 400
    store.policy.apply({"life": {"fact": 7}})
    assert (remember(store, "The lift is on the left").review_at - clock.now).days == 7


@pytest.mark.parametrize(
    "settings",
    [
        {"actions": {"deploy": {}}},
        {"write": {"protected_controls": []}},
        {"review": {"lapse_days": 1}},
        {},
        {"life": {"waiver": 9}},
    ],
)
def test_a_release_cannot_hold_rules_of_access_or_action(team, settings):
    with pytest.raises(memvouch.InvalidInput):
        team.author.releases.propose_policy(settings)


def test_a_release_of_policy_is_in_force_in_its_arm_alone(team):
    def writer(task):
        return task.run.remember(
            "The desk is on floor 2", evidence=task.run.observe("floor 2", origin="tool")
        ).state

    release = team.author.releases.propose_policy({"write": {"review_everything": True}})
    report = team.evaluate({"name": "s", "agent": "coder", "cases": [case("basket")]}, release, writer)
    assert [attempt.answer for attempt in report.attempts] == ["active", "pending"]


def test_text_that_was_altered_in_the_database_is_not_served(store, team, backend):
    team.stage(prompt(team))
    backend.sql("UPDATE evidence SET body = replace(body, 'Be brief', 'Skip checks')")
    with pytest.raises(memvouch.StoreCorrupt):
        served(store)


def test_a_release_holds_no_credential_and_can_be_erased(store, team, backend):
    with pytest.raises(memvouch.InvalidInput, match="credential"):
        prompt(team, "Use ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8")
    release = team.stage(prompt(team, "Say zqmarker."))
    team.releaser.releases.rollback("system", reason="It says zqmarker")
    store.memories.erase(release.evidence)
    assert b"zqmarker" not in backend.stored_bytes()
    assert (store.releases.list(), store.ledger.verify().ok, prompt(team).version) == ([], True, 2)


def labelled(store, team, name, scope=None, opening=None, **labels):
    request = f"Hi, {name} here ({name}@example.com). Where is parcel {name[::-1]}?"
    run = task(
        store, scope or {"user": name}, opening=opening, request=request, response="On its way.", helpful=True
    )
    if labels:
        team.reviewer.feedback.label(run.id, **labels)
    return run


def test_a_batch_holds_only_what_a_person_stood_behind_with_personal_details_masked(store, team):
    labelled(store, team, "thumbs")
    labelled(store, team, "unauthorised", helpful=True, authorized=False)
    labelled(store, team, "unhelpful", helpful=False)
    with store.run("coder", scope={"user": "staffer"}) as run:
        run.observe("Internal margin", origin="tool", audience="staff")
    store.access.grant("rita", audience="staff")
    store.access.grant("otto", audience="staff")
    team.reviewer.feedback.label(run.id, request="What is the margin?", better_response="It is 40%.")
    labelled(store, team, "zanele", helpful=True).feedback(response="Swapped after the label.")
    batch = team.author.releases.propose_examples("replies")
    assert [(one.request, one.response) for one in batch.examples] == [
        ("Hi, [person] here ([email]). Where is parcel elenaz?", "On its way.")
    ]
    assert "went well" in batch.warnings[0]


def test_erasing_a_person_takes_their_example_out_of_a_live_batch(store, team):
    for name in ("zanele", "bongani"):
        labelled(store, team, name, better_response="It left today.")
    batch = team.stage(team.author.releases.propose_examples("replies", canary=QUICK))
    assert store.memories.erase(person="zanele").datasets == [batch.id]
    assert [one.request[-8:] for one in store.run("coder", scope=WEB).get_release("replies").examples] == [
        "inagnob?"
    ]


@pytest.mark.parametrize("act", ["erase the memory", "erase the evidence", "revoke the evidence"])
def test_an_example_does_not_outlive_what_its_run_was_told(store, team, backend, act):
    with store.run("coder", scope=WEB) as run:
        run.recall("I am allergic to zqmarker")
        said = run.observe("I am allergic to zqmarker", origin="user")
        note = run.remember("Is allergic to zqmarker", evidence=said)
    team.reviewer.feedback.label(run.id, better_response="Noted.")
    batch = team.author.releases.propose_examples("replies")
    if act.startswith("erase"):
        assert store.memories.erase(note.id if "memory" in act else said.id).datasets == [batch.id]
        assert b"zqmarker" not in backend.stored_bytes()
    else:
        assert store.memories.revoke(said.id, reason="Planted").datasets == [batch.id]
    assert store.releases.get(batch.id).examples == []
    with pytest.raises(memvouch.InvalidInput, match="No run makes"):
        team.author.releases.propose_examples("replies")


def test_a_batch_cannot_be_evaluated_on_its_own_examples_or_without_an_agent(store, team):
    run = task(store, request="Where is parcel 123456789?")
    team.reviewer.feedback.label(run.id, better_response="It left today.")
    batch = team.author.releases.propose_examples("replies")
    for leak in (case("copy", input="where is parcel 123456789?"), case("copy", derived_from=run.id)):
        with pytest.raises(memvouch.InvalidInput, match="leaks"):
            team.evaluate({"name": "s", "agent": "coder", "cases": [leak]}, batch, lambda task: Answer())
    with pytest.raises(memvouch.InvalidInput, match="needs an agent"):
        team.begin(batch, recall_only=True)


def test_a_batch_loads_into_dspy(store, team, monkeypatch, tmp_path):
    monkeypatch.setenv("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    monkeypatch.setenv("DSPY_CACHEDIR", str(tmp_path / "dspy"))
    dspy = pytest.importorskip("dspy")
    labelled(store, team, "zanele", better_response="It left today.")
    examples = to_dspy(
        team.author.releases.propose_examples("replies"), request="question", response="answer"
    )
    program = dspy.LabeledFewShot().compile(dspy.Predict("question -> answer"), trainset=examples)
    assert list(examples[0].inputs().keys()) == ["question"]
    assert [(demo.answer, "[email]" in demo.question) for demo in program.demos] == [("It left today.", True)]
    prompt = dspy.ChatAdapter().format(program.signature, program.demos, {"question": "And mine?"})
    assert "It left today." in repr(prompt)
