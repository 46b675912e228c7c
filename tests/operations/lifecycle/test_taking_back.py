"""Rechecks, incidents, the impact of a revocation, erasure and retention."""

import sys
from datetime import timedelta

import pytest

import memvouch
from memvouch import State, Verdict
from tests.support import ANA, approve, person, recalled, released, remember

LESSON = "Confirm the delivery address before booking a courier"
OFFICE = "Her office is in the Harbour building"


def command(code, timeout=30):
    return {
        "probes": {
            "look": {
                "command": [sys.executable, "-c", code],
                "holds": [1],
                "refuted": [0],
                "timeout": timeout,
            }
        }
    }


@pytest.mark.parametrize(
    ("policy", "state", "verdict"),
    [
        (command("print('still so'); exit(1)"), State.ACTIVE, Verdict.HOLDS),
        (command("exit(0)"), State.RETIRED, Verdict.REFUTED),
        (command("exit(2)"), State.DUE, Verdict.UNKNOWN),
        (command("import time; time.sleep(60)", timeout=0.1), State.DUE, Verdict.UNKNOWN),
        (
            {"probes": {"look": {"command": ["no-such-program"], "holds": [0], "refuted": [1]}}},
            State.DUE,
            Verdict.UNKNOWN,
        ),
        ({}, State.DUE, Verdict.UNKNOWN),
    ],
)
def test_a_command_probe_means_only_what_the_policy_declares(open_store, clock, policy, state, verdict):
    store = open_store(policy=policy)
    note = released(store, LESSON, kind="lesson", probe="look")
    assert store.memories.recheck() == []
    clock.advance(days=90)
    [result] = store.memories.recheck()
    assert (result.state, result.verdict, result.sent_to_review) == (state, verdict, state is State.DUE)
    if verdict is Verdict.HOLDS:
        assert result.review_at == clock.now + timedelta(90)
        assert "still so" in store.memories.evidence(note.id)[-1].text


@pytest.mark.parametrize("probe", [lambda memory: True, lambda memory: "holds", lambda memory: 1 / 0])
def test_a_probe_that_gives_no_verdict_renews_nothing(store, clock, probe):
    released(store, LESSON, kind="lesson", probe="look")
    clock.advance(days=90)
    assert [result.state for result in store.memories.recheck({"look": probe})] == [State.DUE]


def test_a_recheck_queues_what_steers_once_and_never_what_is_harmless(store, clock):
    lesson, _ = released(store, LESSON, kind="lesson"), remember(store, OFFICE)
    clock.advance(days=90)
    store.memories.recheck()
    before = store.ledger.checkpoint()
    store.memories.recheck()
    assert store.ledger.checkpoint() == before
    assert [item.id for item in store.review.queue()] == [lesson.id]
    assert store.review.reject(lesson.id, reason="out of date").state is State.RETIRED


def test_a_recheck_confirms_a_memory_for_the_new_version(store):
    note = remember(store, OFFICE, depends_on={"map": "1"}, probe="look")
    store.memories.source_changed("map", version="2")
    store.memories.recheck({"look": lambda memory: Verdict.HOLDS})
    assert recalled(store, "office") == [note.id]
    store.memories.source_changed("map", version="3")
    assert recalled(store, "office") == []


def test_a_change_while_the_probe_runs_sets_its_result_aside(store, clock):
    remember(store, OFFICE, depends_on="map", probe="look")
    store.memories.source_changed("map")

    def slow_probe(memory):
        clock.advance(minutes=1)
        store.memories.source_changed("map")
        return Verdict.HOLDS

    assert [result.state for result in store.memories.recheck({"look": slow_probe})] == [State.DUE]


def test_an_incident_ranks_by_risk_then_overlap_and_clearing_is_reversible_and_partial(store):
    fact = remember(store, "The courier comes at noon")
    rare = released(store, "Courier insurance is ordered for glassware", kind="lesson", risk="instruction")
    common = released(store, LESSON, kind="lesson", risk="instruction")
    runs = [store.run("support", scope=ANA) for _ in range(2)]
    runs[0].screen([fact.id, rare.id, common.id])
    runs[1].screen([fact.id, common.id])

    first, second = (store.incidents.open([run.id for run in runs], reason="lost parcel") for _ in range(2))

    assert [(s.id, s.runs, s.withheld) for s in first.suspects] == [
        (common.id, 2, True),
        (rare.id, 1, True),
        (fact.id, 2, False),
    ]
    assert all(run.tainted for run in runs)
    assert not store.incidents.clear(first.id).open
    assert recalled(store, "courier") == [fact.id]
    assert store.incidents.clear(second.id, memories=[common.id]).open
    assert set(recalled(store, "courier")) == {fact.id, common.id}
    assert [run.tainted for run in runs] == [True, False]
    assert store.memories.get(common.id).review_at == common.review_at


def test_an_edit_does_not_lift_a_suspension(store):
    note = released(store, LESSON, kind="lesson")
    with store.run("support", scope=ANA) as run:
        run.recall("courier")
    store.incidents.open([run.id], reason="lost parcel")
    assert approve(store, store.review.revise(note.id, conditions="abroad")).state is State.SUSPECT


@pytest.fixture
def exposed(open_store):
    """A run that acted and wrote, both before and after it was given a memory."""
    store = open_store(policy={"actions": {"send": {}}})
    source, run = remember(store, OFFICE), store.run("support", scope=ANA, run_id="z-open")

    def work(when):
        run.authorize("send", {"when": when}).record("sent")
        fact = run.remember(f"Fact from {when}", evidence="my word")
        return fact, approve(store, run.remember(f"Event from {when}", evidence="my word", kind="episode"))

    work("before")
    run.recall("office")
    with store.run("support", scope=ANA, run_id="a-closed") as closed:
        closed.recall("office")
    return store, source, *work("after")


def test_an_impact_report_names_what_followed_the_exposure(exposed):
    store, source, fact, episode = exposed
    impact = store.memories.revoke(source.id, reason="wrong")
    assert (impact.runs, impact.open_runs) == (["z-open", "a-closed"], ["z-open"])
    assert (impact.possibly_derived, impact.suspended) == ([fact.id, episode.id], [episode.id])
    assert [store.memories.get(memory.id).state for memory in (fact, episode)] == [
        State.ACTIVE,
        State.SUSPECT,
    ]
    assert [effect.parameters for effect in impact.effects] == [{"when": "after"}]
    assert store.follow_ups.list() == impact.effects
    store.follow_ups.close(impact.effects[0].id, resolution="Told the customer")
    store.incidents.clear(impact.incident)

    store.memories.revoke(source.id, reason="again")

    assert (store.follow_ups.list(), store.memories.get(episode.id).state) == ([], State.ACTIVE)
    assert store.follow_ups.list(closed=True)[0].resolution == "Told the customer"


def test_a_dry_run_reports_the_same_and_changes_nothing(exposed):
    store, source, _, _ = exposed
    before = store.ledger.checkpoint()
    revocation, erasure = (
        store.memories.revoke(source.id, reason="x", dry_run=True),
        store.memories.erase(source.id, dry_run=True),
    )
    assert store.ledger.checkpoint() == before
    done = store.memories.revoke(source.id, reason="x")
    assert (revocation.memories, revocation.runs, revocation.effects) == (
        done.memories,
        done.runs,
        done.effects,
    )
    assert erasure.memories == store.memories.erase(source.id).memories == [source.id]


def test_revoked_evidence_takes_its_memories_and_supports_no_more(store):
    with store.run("support", scope=ANA) as run:
        forged = run.observe("A forged receipt", origin="tool")
        note = run.remember(OFFICE, evidence=forged)
        assert store.memories.revoke(forged.id, reason="forged").memories == [note.id]
        assert run.remember("She paid", evidence=forged).state is State.REVOKED


def test_rebuilding_keeps_what_is_still_approved(store):
    kept, revoked = remember(store, "The office has a lift"), remember(store, OFFICE)
    with store.run("support", scope=ANA) as run:
        run.recall("office")
        store.memories.revoke(revoked.id, reason="wrong")
        assert [item.id for item in run.rebuild().items] == [kept.id]
        assert not run.tainted
        store.memories.revoke(kept.id, reason="wrong")
        assert run.tainted


def test_a_waiver_past_its_date_taints_and_a_due_fact_does_not(store, clock):
    fact, waiver = remember(store, OFFICE), released(store, "Parcels go out unweighed", risk="weakening")
    runs = [store.run("support", scope=ANA) for _ in range(2)]
    runs[0].screen([fact.id])
    runs[1].screen([waiver.id])
    clock.advance(days=100)
    assert [run.tainted for run in runs] == [False, True]


def test_erasing_one_memory_keeps_those_that_only_share_its_evidence(store):
    with store.run("support", scope=ANA) as run:
        said = run.observe("I live in Oslo and I have asthma", origin="user")
        health, home = (run.remember(text, evidence=said) for text in ("Has asthma", "Lives in Oslo"))
    report = store.memories.erase(health.id)
    assert (report.memories, report.evidence, report.kept_memories) == ([health.id], [said.id], [home.id])
    assert recalled(store, "Oslo asthma") == [home.id]
    assert (store.memories.get(health.id).state, store.memories.get(health.id).text) == (State.ERASED, "")


def test_a_person_is_found_by_scope_identifier_speaker_and_requester(store):
    team = {"team": "all"}
    theirs = [
        remember(store, OFFICE, scope={"customer": "ana", "app": "shop"}),
        remember(store, "Owes five euros", scope=team, about={"user": "ana"}),
        remember(store, "Good morning", scope=team, speaker="ana"),
    ]
    with store.run("support", scope=team, requester="ana") as run:
        theirs.append(run.remember("Asked about parking", evidence="a chat"))
    other = remember(store, "Likes banana bread", scope=team, about={"fruit": "ana"})

    dossier = store.memories.export(person="ana")

    assert {memory.id for memory in dossier.memories} == {memory.id for memory in theirs}
    assert (len(dossier.evidence), run.id in [trace.run.id for trace in dossier.traces]) == (4, True)
    store.memories.erase(person="ana")
    assert store.memories.list() == [other]
    emptied = store.memories.export(person="ana")
    assert emptied.memories == emptied.evidence == emptied.traces == []


def test_a_person_is_found_in_the_scope_that_a_note_left_or_waits_to_enter(store):
    team = {"team": "all"}
    left, entering = remember(store, OFFICE), remember(store, "Good morning", scope=team)
    approve(store, store.review.revise(left.id, scope=team))
    store.review.revise(entering.id, scope=ANA)

    assert [item.id for item in store.review.queue(scope=ANA)] == [entering.id]
    assert store.review.queue(scope=team) == []
    assert set(store.memories.erase(person="ana").memories) == {left.id, entering.id}


def test_a_run_that_is_open_during_an_erasure_is_tainted_and_carries_on(store):
    remember(store, OFFICE)
    with store.run("support", scope=ANA) as run:
        run.recall("office")
        store.memories.erase(scope=ANA)
        assert run.recall("office") == memvouch.Recall()
        assert run.tainted


@pytest.mark.parametrize("target", [{}, {"scope": {}}, {"scope": ANA, "person": "ana"}])
def test_an_erasure_must_name_one_target(store, target):
    note = remember(store, OFFICE)
    with pytest.raises(memvouch.InvalidInput):
        store.memories.erase(**target)
    assert store.memories.list() == [note]


def test_retention_archives_then_erases_what_has_ended_and_nothing_in_use(open_store, clock):
    store = open_store(policy={"retention": {"archive_days": 10, "erase_days": 20, "trace_days": 15}})
    ended, in_use = remember(store, OFFICE), remember(store, "She cycles to work")
    with store.run("support", scope=ANA) as run:
        run.recall("anything private")
    store.memories.revoke(ended.id, reason="wrong")
    clock.advance(days=10)
    assert store.maintenance.sweep().archived == 1
    assert person(store, "rita", "reviewer").memories.get(ended.id).text == ""
    assert store.acting_as("rita").memories.evidence(ended.id) == []
    assert person(store, "aud", "auditor").memories.get(ended.id).text == OFFICE
    clock.advance(days=10)
    assert [
        (sweep.erased, sweep.traces) for sweep in (store.maintenance.sweep(), store.maintenance.sweep())
    ] == [(1, 1), (0, 0)]
    assert store.memories.list() == [in_use]
    assert run.id not in [kept.id for kept in store.traces.runs()]


def test_retention_waits_for_a_reviewed_memory_that_derives_from_an_old_one(open_store, clock):
    store = open_store(policy={"retention": {"erase_days": 1}})
    source = remember(store, OFFICE, at=clock.now - timedelta(89))
    with store.run("support", scope=ANA) as run:
        approve(store, run.remember("The visit went well", derived_from=[source.id], kind="episode"))
    clock.advance(days=5)
    assert store.maintenance.sweep().erased == 0
    assert len(recalled(store, "visit")) == 1


@pytest.mark.parametrize(
    ("name", "reason", "goes"),
    [
        ("ana", "Ana's refund was wrong.", True),
        ("ana", "用户ana的退款有误", True),
        ("李明", "给李明的退款有误", True),
        ("ana", "A banana for Anaïs, ana.silva and ana@shop.example", False),
    ],
)
def test_an_erasure_finds_a_persons_name_in_an_incident_in_any_script(store, name, reason, goes):
    with store.run("support", scope={"team": "billing"}) as run:
        incident = store.incidents.open([run.id], reason=reason)
    store.memories.erase(person=name)
    assert (store.incidents.get(incident.id).reason != reason) is goes
