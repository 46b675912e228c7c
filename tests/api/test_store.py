"""Opening stores and runs, bad input, limits, and the async form."""

import asyncio
import io
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import memvouch
from memvouch.model import limits
from memvouch.model.ids import new_id
from tests.support import ANA, START, recalled, remember

OFFICE = "Her office is in the Harbour building"


@pytest.mark.parametrize("change", [{"agent": "other"}, {"scope": {"user": "bo"}}, {"requester": "thabo"}])
def test_a_run_is_resumed_only_as_it_was_opened(store, change):
    opening = {"agent": "support", "scope": ANA, "run_id": "thread-1"}
    store.run(**opening).close()
    with pytest.raises(memvouch.Conflict):
        store.run(**opening | change)


def test_a_closed_run_does_no_more_and_an_abandoned_one_closes_by_itself(store, clock):
    with store.run("support", scope=ANA) as closed:
        pass
    with pytest.raises(memvouch.RunClosed):
        closed.recall("office")
    abandoned = store.run("support", scope=ANA)
    assert store.traces.get(abandoned.id).open
    clock.advance(days=1)
    assert not store.traces.get(abandoned.id).open


BAD = {
    "text that is no string": (lambda run: run.remember(5, evidence="x"), "text"),
    "bytes": (lambda run: run.remember(b"text", evidence="x"), "bytes"),
    "blank text": (lambda run: run.remember(" \n", evidence="x"), "no text"),
    "half a surrogate pair": (lambda run: run.remember("a\ud800", evidence="x"), "surrogate"),
    "an unknown kind": (lambda run: run.remember("a", evidence="x", kind="rumour"), "rumour"),
    "a misspelt argument": (lambda run: run.remember("a", evidence="x", audiance=["staff"]), "audiance"),
    "a value without a key": (lambda run: run.remember("a", evidence="x", value="b"), "key"),
    "a blank label": (lambda run: run.remember("a", evidence="x", audience=[" "]), "blank"),
    "a date without a zone": (
        lambda run: run.observe("a", origin="user", at=START.replace(tzinfo=None)),
        "timezone",
    ),
    "no origin": (lambda run: run.observe("a"), "origin"),
    "a limit of nothing": (lambda run: run.recall("a", limit=0), "limit"),
    "one message in place of a list": (lambda run: run.ingest({"role": "user", "content": "a"}), "messages"),
}


@pytest.mark.parametrize("bad", BAD)
def test_bad_input_gets_a_typed_error_that_names_the_cause(store, bad):
    call, cause = BAD[bad]
    with store.run("support", scope=ANA) as run, pytest.raises(memvouch.InvalidInput, match=cause):
        call(run)
    assert store.memories.list() == []


@pytest.mark.parametrize(
    "call",
    [
        lambda store, run: run.remember("a" * (limits.TEXT_CHARS + 1), evidence="x"),
        lambda store, run: run.observe("a" * (limits.EVIDENCE_CHARS + 1), origin="tool"),
        lambda store, run: run.ingest([{"role": "user", "content": "a"}] * (limits.BATCH_ITEMS + 1)),
        lambda store, run: run.recall("a", limit=limits.RECALL_ITEMS + 1),
        lambda store, run: store.run("a", scope={str(n): "v" for n in range(limits.SCOPE_DIMENSIONS + 1)}),
    ],
)
def test_input_past_a_limit_is_refused(store, call):
    with store.run("support", scope=ANA) as run, pytest.raises(memvouch.LimitExceeded):
        call(store, run)


def test_lineage_has_a_limit(store, monkeypatch):
    monkeypatch.setattr(limits, "LINEAGE_DEPTH", 3)
    note = remember(store, OFFICE)
    with store.run("support", scope=ANA) as run:
        for number in range(3):
            note = run.remember(f"Copy {number}", derived_from=[note.id])
        with pytest.raises(memvouch.LimitExceeded, match="derivations"):
            run.remember("One more", derived_from=[note.id])


@pytest.mark.parametrize(
    "text", ["a\x00b office", "'; DROP TABLE memories; -- office", "%(x)s :tenant {0} office"]
)
def test_any_text_comes_back_as_it_went_in(store, text):
    note = remember(store, text, kind="fact", risk="none", key=text.replace("\x00", ""))
    assert store.memories.get(note.id).text == store.memories.evidence(note.id)[0].text == text


def test_two_spellings_of_one_text_are_one_memory(store):
    assert remember(store, "Caf\u00e9 on the corner").id == remember(store, "Cafe\u0301 on the corner").id
    assert len(store.memories.list(containing="cafe\u0301")) == 1


@pytest.mark.only_on("sqlite", "postgres")
def test_another_policy_raises_until_it_is_applied(open_store, tmp_path):
    file = tmp_path / "policy.toml"
    file.write_bytes(b'\xef\xbb\xbfprofile = "solo"\r\n[life]\r\nfact = 7\r\n')
    store = open_store()
    with pytest.raises(memvouch.Conflict, match=r"policy\.apply"):
        open_store(policy=file)
    assert [store.policy.apply(file).version for _ in range(2)] == [2, 2]
    policy = open_store(policy=file).policy.get()
    assert (policy.life.fact, policy.life.steering, policy.write.release_verified_lessons) == (7, 365, True)


@pytest.mark.parametrize(
    ("toml", "cause"),
    [
        ("[actions.pay]\nrequire = ['x']", "require"),
        ("[life]\nwaiver = 30", "waiver"),
        ("[probes.p]\ncommand = ['x']\nholds = [0]\nrefuted = [0]", "both"),
        ("[life\n", "line 1"),
        pytest.param(f"x = {'9' * 5000}", "digits", id="a huge number"),
        pytest.param(f"x = {'[' * 5000}", "too deeply", id="deep nesting"),
    ],
)
def test_a_wrong_policy_is_refused_with_its_cause(store, tmp_path, toml, cause):
    (tmp_path / "policy.toml").write_text(toml)
    with pytest.raises(memvouch.InvalidInput, match=cause):
        store.policy.apply(tmp_path / "policy.toml")


def test_threads_share_one_store(store):
    def work(number):
        note = remember(store, f"Parcel {number} is at the depot")
        return note.id in recalled(store, "parcel depot", limit=100)

    with ThreadPoolExecutor(8) as threads:
        assert all(threads.map(work, range(40)))


@pytest.mark.only_on("sqlite", "postgres")
def test_a_store_created_by_several_at_once_has_one_owner(open_store):
    with ThreadPoolExecutor(4) as threads:
        stores = list(threads.map(lambda _: open_store(), range(4)))
    assert [event.action for event in stores[0].ledger.events()] == ["grant", "apply_policy"]


def test_a_file_that_is_no_store_is_left_alone(tmp_path):
    text, foreign = tmp_path / "notes.txt", tmp_path / "other.db"
    text.write_text("my notes " * 100)
    with closing(sqlite3.connect(foreign)) as connection:
        connection.execute("CREATE TABLE theirs (x)")
    for path in (text, foreign):
        before = path.read_bytes()
        with pytest.raises(memvouch.InvalidInput, match=path.name):
            memvouch.open(path)
        assert path.read_bytes() == before


@pytest.mark.only_on("sqlite", "postgres")
def test_a_store_from_a_newer_version_is_refused(store, backend, open_store):
    backend.sql("UPDATE memvouch_format SET version_num = '99'")
    with pytest.raises(memvouch.FormatTooNew, match="Upgrade"):
        open_store()


@pytest.mark.only_on("sqlite", "postgres")
def test_async_code_has_the_same_names(backend, embedder):
    async def task():
        opening = memvouch.aio.open(backend.location, embedder=embedder, policy={"actions": {"send": {}}})
        async with opening as store, store.run("support", scope=ANA) as run:
            note = await run.remember(OFFICE, evidence=await run.observe(OFFICE, origin="user"))
            assert [item.id for item in (await run.recall("office")).items] == [note.id]
            await (await run.authorize("send")).record("sent")
            assert len((await store.memories.revoke(note.id, reason="wrong")).effects) == 1
            return await run.tainted

    assert asyncio.run(task()) is True
    assert memvouch.aio.Denied is memvouch.Denied


def test_ids_made_in_one_instant_sort_in_the_order_of_making():
    made = [new_id("run") for _ in range(5000)]
    assert made == sorted(set(made))


@pytest.mark.parametrize(
    "option",
    [
        {"store": "x" * 5000},
        {"root": 5},
        {"journal": "a\0b"},
        {"policy": "a\0b"},
        {"cache_bytes": "1 GB"},
        {"classifier": "strict"},
        {"reranker": True},
        {"accept_journal_loss": "false"},
    ],
    ids=lambda option: next(iter(option)),
)
def test_a_wrong_option_is_refused_before_anything_is_created(tmp_path, option):
    with pytest.raises(memvouch.InvalidInput):
        memvouch.open(**{"store": tmp_path / "memory.db", "embedder": "none", **option})
    assert list(tmp_path.iterdir()) == []


@pytest.mark.only_on("sqlite", "postgres")
def test_what_is_no_path_is_refused_wherever_a_path_is_taken(store):
    upkeep = store.maintenance
    for method in (upkeep.backup, upkeep.restore, upkeep.export, upkeep.load, store.policy.apply):
        for wrong in (5, None, b"old", "", "a\0b", "\ud800", "x" * 5000, io.StringIO()):
            with pytest.raises(memvouch.InvalidInput):
                method(wrong)


def test_a_policy_of_a_later_version_says_to_upgrade(store, tmp_path):
    (tmp_path / "policy.toml").write_text("schema_version = 2\n[unheard_of]\nx = 1")
    with pytest.raises(memvouch.FormatTooNew, match=r"policy\.toml is of version 2"):
        store.policy.apply(tmp_path / "policy.toml")


@pytest.mark.only_on("sqlite", "postgres")
def test_a_backup_of_a_later_version_replaces_nothing(store, tmp_path):
    store.maintenance.backup(tmp_path / "later")
    with closing(sqlite3.connect(tmp_path / "later")) as connection, connection:
        connection.execute("UPDATE memvouch_format SET version_num = '99'")
    note = remember(store, OFFICE)
    with pytest.raises(memvouch.FormatTooNew):
        store.maintenance.restore(tmp_path / "later")
    assert recalled(store, "office") == [note.id]


@pytest.mark.parametrize(
    ("call", "choices"),
    [
        (lambda store, run: run.observe("Hi", origin="assistant"), "user, tool, operator, agent"),
        (
            lambda store, run: run.remember_all([{"text": "Hi", "risk": "low"}]),
            "none, instruction, weakening",
        ),
        (lambda store, run: store.policy.apply({"profile": "SOLO"}), "default, solo, strict"),
        (lambda store, run: store.policy.apply({"review": {"roles": {"rule": "x"}}}), "fact, preference"),
    ],
)
def test_a_wrong_word_is_answered_with_the_right_ones(store, call, choices):
    with pytest.raises(memvouch.InvalidInput, match=f"Use one of: {choices}"):
        call(store, store.run("support", scope=ANA))


def test_an_unreadable_receipt_is_reported_as_corruption(store, backend):
    note = remember(store, OFFICE)
    backend.sql("UPDATE receipts SET act = 'unheard of'")
    with pytest.raises(memvouch.StoreCorrupt):
        store.memories.history(note.id)
