"""Guarantees 6, 7, 8, 10 and 14: what is taken back stays back."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import memvouch
from memvouch import Risk, State, Verdict
from memvouch.api.methods import link_of
from memvouch.model.ids import new_id
from memvouch.operations.admin import keys
from memvouch.storage import search_rows
from tests.support import ANA, approve, person, recall, recalled, released, remember

DESK = "Her desk is on the second floor"


def derive(store, text, *sources, **fields):
    with store.run("summariser", scope=ANA) as run:
        return run.remember(text, derived_from=[source.id for source in sources], **fields)


@pytest.mark.parametrize("narrowing", ["revoke", "withdraw"])
def test_6_another_process_stops_at_once_even_with_its_index_paused(open_store, monkeypatch, narrowing):
    store, other = open_store(), open_store()
    note = remember(store, DESK, audience="staff")
    for name in ("support", "thabo"):
        store.access.grant(name, audience="staff")
    with other.run("support", scope=ANA, requester="thabo") as run:
        assert [item.id for item in run.recall("desk").items] == [note.id]
        monkeypatch.setattr(search_rows, "changed_since", lambda *arguments: [])
        if narrowing == "revoke":
            store.memories.revoke(note.id, reason="wrong")
        else:
            store.access.withdraw("thabo", audience="staff")
        assert run.recall("desk") == memvouch.Recall()


def test_7_revocation_reaches_chains_and_diamonds_and_nothing_else(store):
    top, bystander = remember(store, DESK), remember(store, "She cycles to work")
    left, right = derive(store, "Left summary", top), derive(store, "Right digest", top, bystander)
    bottom = derive(store, "Joined overview", left, right)
    with store.run("reader", scope=ANA) as run:
        assert [item.id for item in run.recall("joined overview").items] == [bottom.id]

    impact = store.memories.revoke(top.id, reason="wrong")

    assert set(impact.memories) == {top.id, left.id, right.id, bottom.id}
    assert impact.runs == [run.id]
    assert [memory.id for memory in store.memories.list(state="active")] == [bystander.id]


def test_7_a_memory_derived_during_a_revocation_does_not_escape(open_store):
    store, other = open_store(), open_store()
    for number in range(10):
        source, together = remember(store, f"Parcel {number} is at the depot"), Barrier(2)
        with other.run("summariser", scope=ANA) as run, ThreadPoolExecutor() as threads:

            def write(run=run, source=source, together=together, number=number):
                together.wait()
                return run.remember(f"Summary {number}", derived_from=[source.id])

            written = threads.submit(write)
            together.wait()
            store.memories.revoke(source.id, reason="wrong")
        assert store.memories.get(written.result().id).state is State.REVOKED


ROOTS = st.lists(
    st.fixed_dictionaries(
        {
            "audience": st.sets(st.sampled_from(["staff", "legal"])),
            "uses": st.none() | st.sets(st.sampled_from(["a", "b"]), min_size=1),
            "risk": st.sampled_from([Risk.NONE, Risk.NONE, Risk.INSTRUCTION]),
            "kind": st.sampled_from(["fact", "preference", "inference"]),
        }
    ),
    min_size=1,
    max_size=3,
)


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(roots=ROOTS, edges=st.lists(st.sets(st.integers(0, 20), min_size=1, max_size=3), max_size=6))
def test_8_derivation_never_widens_extends_or_corroborates(store, clock, roots, edges):
    scope = {"user": new_id("u"), "app": "shop"}
    made = [remember(store, f"Root {number}", scope=scope, **fields) for number, fields in enumerate(roots)]
    for picks in edges:
        clock.advance(days=1)
        sources = [made[pick % len(made)] for pick in picks]
        with store.run("summariser", scope=scope, write_scope={"app": "shop"}) as run:
            note = run.remember(
                f"Copy {len(made)}", evidence="my own word", kind="preference", derived_from=sources
            )
        made.append(note)
        assert set(note.roots) == {root for source in sources for root in source.roots}
        for source in sources:
            assert note.scope.items() >= source.scope.items()
            assert set(note.audience) >= set(source.audience)
            assert note.risk.level >= source.risk.level
            assert source.uses is None or set(note.uses) <= set(source.uses)
            assert source.kind != "inference" or note.kind == "inference"
            assert note.state != "active" or note.review_at <= source.review_at


def test_8_a_derived_memory_is_usable_only_while_its_source_is(store):
    source = remember(store, DESK, depends_on="floorplan")
    summary = derive(store, "Seating overview", derive(store, "Interim digest", source))
    assert recalled(store, "seating") == [summary.id]
    store.memories.source_changed("floorplan")
    assert recalled(store, "seating") == []
    assert store.memories.get(summary.id).state is State.DUE


NARROWINGS = {
    "revoke": lambda store, note, run: store.memories.revoke(note.id, reason="wrong"),
    "revoke evidence": lambda store, note, run: store.memories.revoke(note.evidence[0], reason="forged"),
    "erase": lambda store, note, run: store.memories.erase(note.id),
    "erase scope": lambda store, note, run: store.memories.erase(scope=ANA),
    "restrict": lambda store, note, run: store.memories.restrict(note.id, audience="legal"),
    "withdraw": lambda store, note, run: store.access.withdraw("thabo", audience="staff"),
    "suspend": lambda store, note, run: store.incidents.open([run.id], reason="outage"),
    "source changed": lambda store, note, run: store.memories.source_changed("floorplan"),
    "archive": lambda store, note, run: store.memories.archive(note.id),
    "retire": lambda store, note, run: (
        store.incidents.open([run.id], reason="outage"),
        store.memories.recheck({"look": lambda memory: Verdict.REFUTED}),
    ),
}


@pytest.fixture
def served(store):
    for name in ("support", "thabo"):
        store.access.grant(name, audience="staff")
    note = released(store, DESK, kind="episode", audience="staff", depends_on="floorplan", probe="look")
    assert recalled(store, "desk", requester="thabo") == [note.id]
    return note


def narrow_after_a_recall(store, note, narrowing):
    with store.run("support", scope=ANA, requester="thabo", run_id="exposed") as run:
        run.recall("desk")
    NARROWINGS[narrowing](store, note, run)


@pytest.mark.only_on("sqlite", "postgres")
@pytest.mark.parametrize("narrowing", NARROWINGS)
def test_10_a_restore_undoes_no_narrowing(store, served, tmp_path, narrowing):
    store.maintenance.backup(tmp_path / "old")
    narrow_after_a_recall(store, served, narrowing)
    state = store.memories.get(served.id).state

    store.maintenance.restore(tmp_path / "old")

    assert recalled(store, "desk", requester="thabo") == []
    assert store.memories.get(served.id).state is state
    assert store.ledger.verify().ok


@pytest.mark.only_on("sqlite")
@pytest.mark.parametrize("narrowing", ["revoke", "erase"])
def test_10_copying_an_old_file_back_undoes_nothing(store, open_store, backend, served, tmp_path, narrowing):
    store.close()
    shutil.copy(backend.location, tmp_path / "old")
    with open_store() as later:
        narrow_after_a_recall(later, served, narrowing)
    shutil.copy(tmp_path / "old", backend.location)

    restored = open_store()

    assert recalled(restored, "desk", requester="thabo") == []
    assert restored.run("support", scope=ANA, requester="thabo", run_id="exposed").tainted
    assert narrowing == "revoke" or DESK.encode() not in backend.stored_bytes()


@pytest.mark.only_on("sqlite", "postgres")
def test_10_a_spent_approval_stays_spent(open_store, tmp_path):
    store = open_store(policy={"actions": {"refund": {"approval": "lead"}}})
    with store.run("support", scope=ANA) as run:
        person(store, "lee", "lead").actions.approve("refund", {"amount": 5}, run=run.id)
        store.maintenance.backup(tmp_path / "old")
        run.authorize("refund", {"amount": 5})
        store.maintenance.restore(tmp_path / "old")
        with pytest.raises(memvouch.Denied):
            run.authorize("refund", {"amount": 5})


@pytest.mark.only_on("sqlite", "postgres")
def test_10_what_ended_with_a_run_stays_ended(open_store, tmp_path):
    store = open_store(policy={"actions": {"refund": {"requires": ["checked"]}}})
    attested, hosting = store.run("support", scope=ANA), store.run("support", scope=ANA)
    attested.attest("checked")
    token = hosting.token()
    store.maintenance.backup(tmp_path / "old")
    attested.close()
    hosting.close()
    store.maintenance.restore(tmp_path / "old")
    assert not store.traces.get(hosting.id).open
    with pytest.raises(memvouch.Denied, match="fresh"):
        store.run("support", scope=ANA, run_id=attested.id).authorize("refund")
    with pytest.raises(memvouch.RunClosed):
        keys.identify(link_of(store).engine, token)


@pytest.mark.only_on("sqlite")
def test_10_a_store_without_its_journal_refuses_until_the_loss_is_accepted(store, open_store, backend):
    note = remember(store, DESK)
    shutil.rmtree(backend.journal)
    assert recall(store, "desk").degraded
    with pytest.raises(memvouch.JournalMissing, match="--accept-journal-loss"):
        open_store()
    assert recalled(open_store(accept_journal_loss=True), "desk") == [note.id]


@pytest.mark.only_on("sqlite")
def test_10_a_journal_line_cut_by_a_crash_is_dropped(store, backend):
    first, second = remember(store, DESK), remember(store, "The desk lamp is broken")
    [log] = Path(backend.journal).iterdir()
    with log.open("ab") as file:
        file.write(b'[{"change":"revo')
    store.memories.revoke(first.id, reason="wrong")
    assert recalled(store, "desk") == [second.id]
    assert b"revo[" not in log.read_bytes()


MARKER = "quetzalmarker"


@pytest.mark.parametrize("by", ["id", "scope", "person"])
def test_14_erased_text_is_nowhere_and_the_ledger_still_verifies(open_store, backend, caplog, by):
    store = open_store(policy={"actions": {"send": {}, "pay": {"approval": "lead"}}})
    text = f"Her diagnosis is {MARKER}"
    with store.run("support", scope={"user": "bo"}) as run:
        run.ingest([{"role": "user", "content": f"Filler {number} " * 9} for number in range(150)])
    with store.run("support", scope=ANA) as run:
        [message] = run.ingest([{"role": "user", "content": text}])
        note = run.remember(text, evidence=store.memories.evidence(message.id), key="health", value=MARKER)
        run.remember(f"Summary of {MARKER}", derived_from=[note.id], kind="episode")
        run.observe(f"A ticket on {MARKER}", origin="tool", derived_from=[note.id])
        run.recall(f"What about {MARKER}?", stated={"topic": MARKER})
        run.authorize("send", {"body": text}).record({"sent": text})
        with pytest.raises(memvouch.Denied):
            run.authorize("pay", {"memo": text})
    approve(store, store.review.revise(note.id, text=f"{text}, confirmed"))
    store.incidents.open([run.id], reason=f"It leaked {MARKER}")
    store.memories.revoke(note.id, reason=f"Not {MARKER} after all")
    assert MARKER.encode() in backend.stored_bytes()

    report = store.memories.erase(**{by: {"id": note.id, "scope": ANA, "person": "ana"}[by]})

    assert MARKER.encode() not in backend.stored_bytes()
    assert MARKER not in caplog.text + repr(store.traces.get(run.id)) + repr(store.memories.history(note.id))
    assert by == "id" or b'"ana"' not in backend.stored_bytes()
    assert len(report.memories) == 3
    assert report.not_reached
    assert store.ledger.verify().ok
    assert len(store.memories.list()) == 150
