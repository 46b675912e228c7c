"""The calls that mem0's quick start and reference make, with the import changed."""

from datetime import UTC, datetime

import pytest
from pydantic import BaseModel

import memvouch
from memvouch.integrations.mem0 import AsyncMemory, Memory
from tests.support import remember

ANA = {"user_id": "ana"}
CHAT = [
    {"role": "user", "content": "I'm going to read a novel this weekend. Any ideas?"},
    {"role": "assistant", "content": "How about a crime novel? They are hard to put down."},
    {"role": "user", "content": "I'm not keen on crime novels but I love historical novels."},
]


@pytest.fixture
def memory(store):
    return Memory(store)


def texts(found):
    return [result["memory"] for result in found["results"]]


def events(added):
    return [result["event"] for result in added["results"]]


@pytest.mark.parametrize("kind", [Memory, AsyncMemory])
def test_a_config_is_taken_by_name_or_in_first_place_and_as_a_model(kind, store):
    class MemoryConfig(BaseModel, arbitrary_types_allowed=True):
        llm: dict = {"provider": "openai", "config": {}}
        memvouch: dict

    config = {"vector_store": {"provider": "qdrant"}, "memvouch": {"store": store}}
    for made in (kind(config=config), kind(config), kind(MemoryConfig(memvouch={"store": store}))):
        assert made.store is store
    with pytest.raises(memvouch.InvalidInput, match="`config` is a dict"):
        kind(config="qdrant")


@pytest.mark.parametrize("others", [{}, {"topic": "home"}])
def test_scores_are_between_0_and_1_and_a_threshold_narrows_by_them(memory, others):
    for text in ("The red bicycle is in the garden shed", "The garden has roses"):
        memory.add(text, **ANA, metadata={"topic": "home"})

    def scores(**options):
        found = memory.search("red bicycle in the garden", filters=ANA | others, **options)
        return [result["score"] for result in found["results"]]

    best, other = scores()
    assert 0 < other < best < 1
    assert (scores(threshold=(best + other) / 2), scores(threshold=1)) == ([best], [])
    with pytest.raises(memvouch.InvalidInput, match="threshold"):
        scores(threshold=5)


def test_a_timestamp_dates_the_memory(memory, clock):
    seconds = int(clock().timestamp()) - 5 * 86_400
    [added] = memory.add("I live in Oslo", **ANA, timestamp=seconds)["results"]
    assert memory.get(added["id"])["created_at"] == datetime.fromtimestamp(seconds, UTC).isoformat()


@pytest.mark.parametrize("messages", ["I live in Oslo", CHAT])
@pytest.mark.parametrize("dated", [False, True])
@pytest.mark.parametrize("wipe", [lambda memory: memory.delete_all(**ANA), Memory.reset])
def test_what_is_said_again_after_a_clean_slate_is_active(memory, clock, wipe, dated, messages):
    options = {"timestamp": clock().timestamp()} if dated else {}
    for _ in range(3):
        added = memory.add(messages, **ANA, **options)
        assert set(events(added)) == {"ADD"}
        assert set(events(memory.add(messages, **ANA, **options))) == {"ADD"}
        assert texts(memory.get_all(filters=ANA)) == texts(added)
        wipe(memory)
        assert texts(memory.get_all(filters=ANA)) == []
        clock.advance(seconds=1)


@pytest.mark.parametrize("updated", [False, True])
def test_what_is_said_again_after_its_deletion_is_active(memory, updated):
    memory.add("I own a bicycle", **ANA)
    for _ in range(2):
        [added] = memory.add("I live in Oslo", **ANA)["results"]
        assert texts(memory.get_all(filters=ANA)) == ["I own a bicycle", "I live in Oslo"]
        if updated:
            memory.update(added["id"], "I live in Lima")
        memory.delete(added["id"])
        assert texts(memory.get_all(filters=ANA)) == ["I own a bicycle"]
    assert memory.store.review.queue() == []


def test_a_loop_deletes_all_that_was_listed_though_a_reply_went_with_its_turn(memory):
    reply = {"role": "assistant", "content": "Noted: you love historical novels, and not crime novels."}
    memory.add([CHAT[2], reply], **ANA)
    for listed in memory.get_all(filters=ANA)["results"]:
        memory.delete(listed["id"])
        assert texts(memory.get_all(filters=ANA)) == []


@pytest.mark.parametrize("revoked_first", [True, False])
def test_a_clean_slate_does_not_let_back_in_what_an_operator_revoked(memory, revoked_first):
    [added] = memory.add("The parcel is on the porch", **ANA)["results"]
    steps = [lambda: memory.store.memories.revoke(added["id"], reason="Wrong."), memory.reset]
    for step in steps if revoked_first else reversed(steps):
        step()
    assert events(memory.add("The parcel is on the porch", **ANA)) != ["ADD"]
    assert texts(memory.get_all(filters=ANA)) == []


def test_a_reset_leaves_alone_what_another_interface_keeps(memory):
    other = remember(memory.store, "The build takes an hour.", scope={"repo": "shop"})
    memory.add("I live in Oslo", agent_id="guide")
    memory.reset()
    assert [note.id for note in memory.store.memories.list(state="active")] == [other.id]


def test_history_traces_each_text_and_leaves_out_a_restricted_one(memory):
    [added] = memory.add("I live in Oslo", **ANA)["results"]
    for text in ("I live in Lima", "I live in Pune"):
        memory.update(added["id"], text)
    first, second, _ = memory.store.memories.list()
    memory.store.memories.restrict(second.id, audience=["staff"])
    assert memory.history(added["id"])[0]["new_memory"] == "I live in Oslo"
    assert "Lima" not in str(memory.history(added["id"]))
    assert [bool(memory.store.memories.exposures(note.id)) for note in (first, second)] == [True, False]


def test_a_filtered_search_and_a_delete_load_only_what_they_are_about(memory, monkeypatch):
    memory.add([{"role": "user", "content": f"Crate number {n} holds pears"} for n in range(30)], **ANA)
    [red] = memory.add("The bicycle is red", **ANA, metadata={"kept": True})["results"]
    [blue] = memory.add("The other bicycle is blue", **ANA)["results"]
    viewed, view = [], memvouch.engine.views.memory_view
    monkeypatch.setattr("memvouch.engine.views.memory_view", lambda u, r: viewed.append(r) or view(u, r))
    assert texts(memory.search("bicycle", filters=ANA | {"kept": True})) == ["The bicycle is red"]
    memory.delete(red["id"])
    assert 0 < len(viewed) < 20
    assert memory.store.memories.exposures(blue["id"]) == []
