"""Old traces go with nothing scheduled, and what taking a memory back needs of them stays."""

import shutil
from pathlib import Path

import pytest

import memvouch
from memvouch.operations.lifecycle import trace_expiry
from tests.support import ANA, recalled, remember

PARCEL = "The parcel is at the depot"
ACTIONS = {"actions": {"refund": {}}}
FORMAT_1 = Path(__file__).parents[2] / "compatibility" / "formats" / "1"


def asked(store, query=PARCEL, *, refund=False, run_id=None):
    with store.run("support", scope=ANA, run_id=run_id) as run:
        run.recall(query)
        if refund:
            run.authorize("refund", {"amount": 5}).record("paid")
    return run.id


def steps(store, run_id):
    return [type(step).__name__.removesuffix("Step") for step in store.traces.get(run_id).steps]


def test_a_new_store_deletes_old_steps_as_it_is_used_and_a_revocation_still_finds_the_run(open_store, clock):
    store = open_store(policy=ACTIONS)
    note = remember(store, PARCEL)
    exposed, in_vain = asked(store, refund=True), asked(store, "zebra")
    clock.advance(days=89)
    recent = asked(store)
    assert steps(store, exposed) == ["Recall", "Action", "Effect"]

    clock.advance(days=2)
    asked(store, "zebra")
    assert (steps(store, exposed), steps(store, recent)) == (["Action", "Effect"], ["Recall"])
    with pytest.raises(memvouch.NotFound):
        store.traces.get(in_vain)
    impact = store.memories.revoke(note.id, reason="Wrong")
    assert set(impact.runs) == {exposed, recent}
    assert [(effect.parameters, effect.effect) for effect in impact.effects] == [({"amount": 5}, "paid")]
    with store.run("support", scope=ANA, run_id=exposed) as resumed:
        assert resumed.tainted
    assert store.ledger.verify().ok


def test_what_a_run_does_after_its_steps_have_gone_still_comes_after_them(open_store, clock):
    store = open_store(policy=ACTIONS)
    note = remember(store, PARCEL)
    asked(store, "zebra", run_id="case"), asked(store, run_id="case")
    clock.advance(days=91)
    assert (store.maintenance.sweep().traces, steps(store, "case")) == (1, [])
    with store.run("support", scope=ANA, run_id="case") as run:
        run.authorize("refund")
    assert len(store.memories.revoke(note.id, reason="Wrong").effects) == 1


def test_an_open_incident_or_follow_up_keeps_a_whole_trace_until_it_is_closed(open_store, clock):
    store = open_store(policy=ACTIONS | {"retention": {"trace_days": 5}})
    note = remember(store, PARCEL)
    acted, suspected = asked(store, refund=True), asked(store, "zebra")
    [follow_up] = store.memories.revoke(note.id, reason="Wrong").effects
    incident = store.incidents.open(runs=[suspected], reason="Odd")
    clock.advance(days=100)
    assert store.maintenance.sweep().traces == 0

    store.follow_ups.close(follow_up.id, resolution="Checked")
    store.incidents.clear(incident.id)
    assert [store.maintenance.sweep().traces for _ in range(2)] == [2, 0]
    action, effect = store.traces.get(acted).steps
    assert (action.parameters, effect.effect, steps(store, suspected)) == ({}, None, [])


def test_a_run_that_a_person_labelled_stays_unless_every_trace_is_to_go(store, clock):
    remember(store, PARCEL)
    run_id = asked(store)
    store.feedback.label(run_id, outcome="success")
    clock.advance(days=400)
    assert (store.maintenance.sweep().traces, steps(store, run_id)) == (0, ["Recall", "Feedback"])
    store.policy.apply({"retention": {"trace_days": 365}})
    assert (store.maintenance.sweep().traces, steps(store, run_id)) == (1, [])


def test_a_sweep_clears_from_the_files_what_trace_days_deleted_before_it(open_store, backend, clock):
    store = open_store(policy={"retention": {"trace_days": 5}})
    asked(store, "xylophone")
    clock.advance(days=6)
    asked(store)
    assert store.maintenance.sweep().traces == 0
    assert b"xylophone" not in backend.stored_bytes()


def test_a_run_that_never_ends_loses_only_its_old_recalls(store, clock):
    with store.run("support", scope=ANA) as run:
        for month in range(5):
            clock.advance(days=31)
            run.recall(f"month {month}")
        assert [step.query[-1] for step in store.traces.get(run.id).recalls] == ["2", "3", "4"]


@pytest.mark.only_on("sqlite", "postgres")
def test_short_processes_share_one_round_and_each_does_a_part(open_store, clock, monkeypatch):
    monkeypatch.setattr(trace_expiry, "_STEPS_AT_ONCE", 4)
    store = open_store()
    for number in range(10):
        asked(store, run_id=f"case-{number}")
    clock.advance(days=91)
    left = []
    for _ in range(3):
        with open_store().run("support", scope=ANA):
            left.append(sum(run.id.startswith("case") for run in store.traces.runs()))
    assert left == [6, 2, 0]


@pytest.mark.only_on("sqlite")
def test_the_space_is_reused_and_a_sweep_gives_it_back(open_store, backend, clock):
    def pages_after_a_quarter():
        clock.advance(days=100)
        with store.run("support", scope=ANA) as run:
            for number in range(300):
                run.recall(f"{PARCEL} {number} {'and so on ' * 100}")
        return backend.sql("PRAGMA page_count")[0][0]

    store = open_store()
    remember(store, PARCEL)
    empty = backend.sql("PRAGMA page_count")[0][0]
    first, _, third = (pages_after_a_quarter() for _ in range(3))
    assert first > empty + 40 and third <= first + 3
    clock.advance(days=100)
    store.maintenance.sweep()
    assert Path(backend.location).stat().st_size <= (empty + 3) * 8192


def test_an_upgraded_store_deletes_nothing_until_it_is_told_to(tmp_path, clock):
    shutil.copy(FORMAT_1 / "store.sqlite", path := tmp_path / "memory.db")
    clock.advance(days=3000)
    with memvouch.open(path, clock=clock, embedder="none", accept_journal_loss=True) as store:
        before = {run.id: steps(store, run.id) for run in store.traces.runs()}
        store.policy.apply("strict")
        recalled(store, PARCEL)
        assert store.maintenance.sweep().traces == 0
        assert {run_id: steps(store, run_id) for run_id in before} == before
        store.policy.apply({"retention": {"routine_trace_days": 90}})
        assert store.maintenance.sweep().traces > 0


def test_a_policy_that_is_silent_on_the_period_keeps_the_one_in_force(open_store):
    store = open_store(policy="strict")
    assert open_store(policy="strict").policy.get().retention.routine_trace_days == 90
    store.policy.apply({"retention": {"routine_trace_days": 7}})
    assert store.policy.apply("solo").policy.retention.routine_trace_days == 7


def test_a_run_that_was_left_open_still_works_after_its_steps_have_gone(store, clock):
    run = store.run("support", scope={"user": "idle"})
    run.recall("anything")
    clock.advance(days=200)
    store.maintenance.sweep()
    assert not run.recall("anything").degraded
