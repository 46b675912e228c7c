"""The scope is the unit of order: who waits for whom, and the ledger of writes that commit out of order."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import memvouch
from memvouch import Note
from memvouch.model.ledger import Narrow, Narrowing
from tests.postgres.support import uncommitted, waits
from tests.support import recalled, remember

pytestmark = pytest.mark.only_on("postgres", "citus")

SHOP = {"app": "shop"}
ONE, TWO = SHOP | {"user": "one"}, SHOP | {"user": "two"}
DESK, LIFT = "The desk is on floor 2", "The lift is by the stairs"


def parcels(store, scope, count):
    with store.run("support", scope=scope) as run:
        seen = run.observe("The scales' log", origin="user")
        return run.remember_all(
            [Note(f"Parcel {n} weighs {n} grams", evidence=seen, kind="fact") for n in range(count)]
        )


def waiting_events(backend):
    return backend.sql("SELECT coalesce(sum(size), 0) FROM scope_events")[0][0]


@pytest.fixture
def overtaken(backend, store):
    """Three notes of one user, which were committed while another's write had the tenant's chain."""
    with uncommitted(lambda: remember(store, DESK, scope=ONE)):
        notes = [remember(store, f"Locker {n} has a padlock", scope=TWO) for n in range(3)]
    assert waiting_events(backend) == 3
    return notes


CALLS = {
    "recall": lambda run: run.recall("desk floor"),
    "remember": lambda run: run.remember(LIFT, evidence=LIFT),
    "ingest": lambda run: run.ingest([{"role": "user", "content": LIFT}]),
    "ingest_document": lambda run: run.ingest_document(LIFT, source="guide"),
    "observe": lambda run: run.observe(LIFT, origin="user"),
    "authorize": lambda run: run.authorize("send"),
}


@pytest.mark.parametrize("call", CALLS)
def test_a_write_holds_up_its_own_scope_and_no_other(backend, open_store, call):
    store = open_store(policy={"actions": {"send": {}}})
    own, other = (store.run("support", scope=scope) for scope in (ONE, TWO))
    with uncommitted(lambda: parcels(store, ONE, 3)) as (pool, _):
        assert not waits(backend, pool.submit(CALLS[call], other))
        assert waits(backend, pool.submit(CALLS[call], own))
    assert store.ledger.verify().problems == []


@pytest.mark.parametrize("more", [0, 10])
def test_a_narrower_scope_waits_for_a_write_to_a_wider_one_and_reads_it(backend, store, more):
    remember(store, LIFT, scope=SHOP)
    run = store.run("support", scope=ONE | {f"dimension_{n}": "x" for n in range(more)})
    assert not run.recall("desk floor").items
    with uncommitted(lambda: remember(store, DESK, scope=SHOP)) as (pool, _):
        assert waits(backend, recall := pool.submit(run.recall, "desk floor"))
    assert [item.text for item in recall.result().items] == [DESK]


def test_a_write_scope_is_held_only_by_what_goes_there(backend, store):
    sharing, other = store.run("support", scope=ONE, write_scope=SHOP), store.run("support", scope=TWO)
    with uncommitted(lambda: CALLS["ingest"](sharing)) as (pool, _):
        assert not waits(backend, pool.submit(other.recall, "desk floor"))
    with uncommitted(lambda: sharing.remember(DESK, evidence=DESK, kind="fact")) as (pool, _):
        assert waits(backend, pool.submit(other.recall, "desk floor"))


def test_a_write_that_turns_out_to_change_a_wider_scope_takes_that_too(backend, store, clock):
    note = remember(store, "The customer prefers short answers", scope=ONE, kind="preference", key="length")
    clock.now = note.review_at
    run = store.run("support", scope=ONE | {"channel": "chat"})
    same_user, other = (store.run("support", scope=scope) for scope in (ONE, TWO))
    [question] = run.recall("short answers").questions
    evidence = run.observe("Yes, short please", origin="user")
    with uncommitted(lambda: run.answer(question, True, evidence=evidence)) as (pool, _):
        assert not waits(backend, pool.submit(other.recall, "short answers"))
        assert waits(backend, pool.submit(same_user.recall, "short answers"))
    assert store.ledger.verify().problems == []


def test_a_revocation_waits_for_a_write_that_derives_and_reaches_it(backend, store):
    source = remember(store, DESK, scope=SHOP)
    other = store.run("support", scope=TWO)
    with uncommitted(lambda: remember(store, LIFT, scope=ONE, derived_from=source)) as (pool, derived):
        assert waits(backend, pool.submit(store.memories.revoke, source.id, reason="It moved"))
        assert not waits(backend, pool.submit(other.recall, "desk floor"), others=1)
    assert store.memories.get(derived.result().id).state == "revoked"
    assert other.tainted


def test_closing_a_run_and_spending_an_approval_wait_for_no_other_scope(backend, open_store):
    store = open_store(policy={"actions": {"refund": {"approval": "owner"}}})
    run = store.run("support", scope=TWO)
    run.attest("identity")
    store.actions.approve("refund", {"amount": 5}, run=run.id)
    with uncommitted(lambda: parcels(store, ONE, 3), last=["INTO evidence"]) as (pool, _):
        assert not waits(backend, pool.submit(run.authorize, "refund", {"amount": 5}))
        assert not waits(backend, pool.submit(run.close))
    assert [event.actor for event in store.ledger.events() if event.action == "spend"] == ["support"]
    assert store.traces.get(run.id).run.closed_at


def test_an_entry_that_is_about_to_commit_is_not_taken_for_a_restore(backend, store):
    run, other = (store.run("support", scope=scope) for scope in (ONE, TWO))
    run.attest("identity")
    before = backend.sql("SELECT cache_epoch FROM tenants")
    with uncommitted(run.close, last=["SET journal_position"]) as (pool, _):
        assert waits(backend, recall := pool.submit(other.recall, "desk floor"))
    assert not recall.result().degraded
    assert backend.sql("SELECT cache_epoch FROM tenants") == before


def test_an_entry_whose_writer_died_is_applied_before_another_scopes_is_added(store, monkeypatch):
    from memvouch.engine import narrowing

    closing, orphan = (store.run("support", scope=scope) for scope in (ONE, TWO))
    closing.attest("identity")
    narrow = narrowing.narrow

    def after_a_death(unit, entry):
        monkeypatch.setattr(narrowing, "narrow", narrow)
        unit.engine.journal.append(unit.names.journal, [Narrowing(Narrow.CLOSE_RUN, (orphan.id,))])
        narrow(unit, entry)

    monkeypatch.setattr(narrowing, "narrow", after_a_death)
    closing.close()
    assert {run.id for run in store.traces.runs() if run.closed_at} == {closing.id, orphan.id}


def test_a_warm_cache_is_dropped_when_only_events_that_waited_are_lost(backend, store, overtaken):
    assert len(recalled(store, "locker padlock", scope=TWO)) == 3
    before = backend.sql("SELECT cache_epoch FROM tenants")
    backend.sql("DELETE FROM scope_events")
    store.memories.list()
    assert backend.sql("SELECT cache_epoch FROM tenants") != before


def test_a_quota_holds_across_scopes_that_write_at_once(backend, open_store):
    store = open_store(policy={"quotas": {"writes_per_hour": 3}})
    with uncommitted(lambda: parcels(store, ONE, 2)) as (pool, _):
        assert waits(backend, second := pool.submit(parcels, store, TWO, 2))
    assert isinstance(second.exception(), memvouch.Error)
    assert len(store.memories.list()) == 2


def test_the_queues_quota_holds_across_scopes_that_write_at_once(backend, open_store):
    store = open_store(policy={"quotas": {"pending": 1}})
    with uncommitted(lambda: remember(store, "Answer in rhyme", scope=ONE, risk="instruction")) as (pool, _):
        assert waits(backend, pool.submit(remember, store, "Answer in Latin", scope=TWO, risk="instruction"))
    assert len(store.review.queue()) == 1


def test_a_warm_cache_sees_a_write_that_later_ones_overtook(store, open_store):
    reader, both = open_store(), {"app": "shop", "user": "one", "team": "red"}
    remember(store, LIFT, scope=ONE)
    assert recalled(reader, "desk floor", scope=both) == []
    with uncommitted(lambda: remember(store, DESK, scope=ONE)) as (_, slow):
        parcels(store, {"team": "red"}, 5)
        assert recalled(reader, "parcel weighs", scope={"team": "red"})
    assert recalled(reader, "desk floor", scope=both) == [slow.result().id]


def test_pages_list_once_each_of_the_memories_that_were_written_at_once(store, overtaken):
    listed = []
    while page := store.memories.list(limit=1, after=listed[-1].id if listed else None):
        listed += page
    assert len(listed) == 4
    assert listed == store.memories.list() == store.memories.list(newest_first=True)[::-1]


def test_events_that_wait_are_verified_and_get_their_positions_when_read(backend, store, overtaken):
    verified = store.ledger.verify()
    assert verified.problems == []
    assert [revision.state for revision in store.memories.history(overtaken[0].id)] == ["active"]
    events = store.ledger.events()
    assert [event.position for event in events] == list(range(1, verified.events + 1))
    assert [event.subject for event in events[-3:]] == [note.id for note in overtaken]
    assert waiting_events(backend) == 0
    assert store.ledger.verify(store.ledger.checkpoint()).problems == []


def test_a_revocation_comes_after_the_events_that_waited(store, overtaken):
    store.memories.revoke(overtaken[0].id, reason="It has none")
    own = [event.action for event in store.ledger.events() if event.subject == overtaken[0].id]
    assert own == ["write:active", "revoke"]


def test_a_small_write_merges_only_part_of_a_bulk_load(backend, store):
    with uncommitted(lambda: remember(store, DESK, scope=ONE)):
        bulk = parcels(store, TWO, 450)
    last = remember(store, LIFT, scope=TWO)
    assert 0 < waiting_events(backend) < 450
    assert store.ledger.verify().problems == []
    remember(store, LIFT, scope=ONE)
    assert waiting_events(backend) == 0
    own = [note.id for note in (*bulk, last)]
    assert [event.subject for event in store.ledger.events() if event.subject in own] == own


def test_a_backup_holds_the_events_that_wait(store, overtaken, tmp_path, backend, embedder):
    store.maintenance.backup(tmp_path / "backup.db")
    with memvouch.open(tmp_path / "backup.db", journal=backend.journal, embedder=embedder) as copy:
        assert copy.ledger.verify().problems == []
        assert copy.ledger.events() == store.ledger.events()


FIRST, LAST = (f"position = (SELECT {end}(position) FROM scope_events)" for end in ("min", "max"))
TAMPERING = {
    "edited": f"UPDATE scope_events SET entries = replace(entries, 'support', 'nobody') WHERE {LAST}",
    "moved": f"UPDATE scope_events SET position = position + 9 WHERE {FIRST}",
    "given to another scope": f"UPDATE scope_events SET scope_id = 'other' WHERE {FIRST}",
    "first removed": f"DELETE FROM scope_events WHERE {FIRST}",
    "last removed": f"DELETE FROM scope_events WHERE {LAST}",
    "all removed": "DELETE FROM scope_events",
    "heads removed": "DELETE FROM scope_heads",
}


@pytest.mark.parametrize("how", TAMPERING)
def test_a_change_to_a_scopes_chain_is_detected_and_merging_does_not_hide_it(backend, store, overtaken, how):
    backend.sql(TAMPERING[how])
    assert "chain of the scope" in store.ledger.verify().problems[0]
    store.ledger.checkpoint()
    assert "chain of the scope" in store.ledger.verify().problems[0]


def test_a_scopes_whole_history_removed_shows_against_a_checkpoint(backend, store, overtaken):
    kept = store.ledger.checkpoint()
    backend.sql(f"DELETE FROM scope_heads; DELETE FROM ledger WHERE position > {kept.position - 3}")
    [(position, last)] = backend.sql(
        f"SELECT position, hash FROM ledger WHERE position = {kept.position - 3}"
    )
    backend.sql(f"UPDATE tenants SET ledger_position = {position}, ledger_hash = '{last}'")
    assert "checkpoint saw" in store.ledger.verify(kept).problems[0]


def test_writers_readers_and_auditors_at_once_lose_and_repeat_nothing(open_store):
    stores, followed, checkpoints = [open_store(), open_store()], [], []
    scopes = [SHOP, ONE, TWO, ONE | {"channel": "chat"}, {"user": "three"}, {"user": "four"}]

    def write(n):
        store, scope = stores[n % 2], scopes[n % len(scopes)]
        note = remember(store, f"Crate k{n}x is stacked", scope=scope)
        assert note.id in recalled(stores[1 - n % 2], f"k{n}x", scope=scope)
        if n % 20 == 0:
            store.memories.revoke(note.id, reason="It fell")
        return note.id

    with ThreadPoolExecutor(6) as pool:
        tasks = [pool.submit(write, n) for n in range(90)]
        while not all(task.done() for task in tasks):
            assert stores[1].ledger.verify().problems == []
            followed += stores[0].ledger.events(after=len(followed))
            checkpoints.append(stores[1].ledger.checkpoint())
    followed += stores[0].ledger.events(after=len(followed))
    assert followed == stores[1].ledger.events()
    written = [event.subject for event in followed if event.action.startswith("write:")]
    assert sorted(written) == sorted(task.result() for task in tasks)
    assert all(followed[kept.position - 1].hash == kept.hash for kept in checkpoints)
    assert stores[0].ledger.verify().problems == []
