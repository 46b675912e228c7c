"""The mem0-shaped `Memory`, and shadow mode."""

import asyncio
import json
import uuid
from datetime import timedelta

import pytest

import memvouch
from memvouch.integrations.mem0 import AsyncMemory, Memory
from memvouch.integrations.shadow import Shadow
from tests.integrations.support import RULE
from tests.support import approve

ANA = {"user_id": "ana"}


@pytest.fixture
def memory(store):
    return Memory(store)


def texts(found):
    return [result["memory"] for result in found["results"]]


def test_a_memory_keeps_its_id_and_metadata_through_updates_until_it_is_deleted(memory):
    [added] = memory.add("I live in Oslo", **ANA, metadata={"topic": "home", "rank": 1})["results"]
    id = added["id"]
    for text in ("I live in Lima", "I live in Oslo"):
        assert memory.update(id, text) == {"message": "Memory updated successfully!"}
    assert memory.update(id, metadata={"rank": 2}) == {"message": "Memory updated successfully!"}
    wanted = {"id": id, "memory": "I live in Oslo", "metadata": {"topic": "home", "rank": 2}, **ANA}
    for found in (memory.get(id), *memory.search("Where do I live?", filters=ANA)["results"]):
        assert {name: found[name] for name in wanted} == wanted
    assert [(row["event"], row["old_memory"], row["new_memory"]) for row in memory.history(id)[:2]] == [
        ("ADD", None, "I live in Oslo"),
        ("UPDATE", "I live in Oslo", "I live in Lima"),
    ]
    memory.delete(id)
    assert (memory.get(id), texts(memory.get_all(filters=ANA)), memory.history(id)[-1]["event"]) == (
        None,
        [],
        "DELETE",
    )
    with pytest.raises(ValueError, match="not found"):
        memory.delete("mem_unknown")


def test_a_held_add_or_update_says_so_and_is_not_served(memory):
    added, held = memory.add(
        [{"role": "user", "content": text} for text in ("I own a bicycle", RULE)], **ANA
    )["results"]
    assert (added["event"], held["event"], held["memory"][:4]) == ("ADD", "HELD", "Held")
    assert memory.update(added["id"], RULE).pop("message").startswith("Held")
    assert texts(memory.get_all(filters=ANA)) == ["I own a bicycle"]
    memory.delete(added["id"])
    assert [waiting.id for waiting in memory.store.review.queue()] == [held["id"]]


def test_a_user_is_found_across_sessions_but_no_call_reaches_across_users(memory):
    memory.add("The bicycle is red", **ANA, run_id="monday", agent_id="shop", metadata={"kept": True})
    memory.add("The bicycle is new", **ANA, run_id="friday")
    memory.add("The bicycle is blue", user_id="bob", agent_id="shop")
    assert sorted(texts(memory.search("bicycle", filters=ANA))) == [
        "The bicycle is new",
        "The bicycle is red",
    ]
    assert texts(memory.search("bicycle", user_id="ana", run_id="friday", limit=5)) == ["The bicycle is new"]
    assert texts(memory.get_all(filters=ANA | {"kept": True})) == ["The bicycle is red"]
    assert texts(memory.search("bicycle", filters={"agent_id": "shop"})) == []
    assert len(texts(memory.get_all(filters=ANA, top_k=1))) == 1
    memory.delete_all(**ANA)
    assert (texts(memory.get_all(filters=ANA)), len(texts(memory.get_all(user_id="bob")))) == ([], 1)


def test_a_search_without_a_filter_lists_no_scope(memory, monkeypatch):
    memory.add("Drinks rooibos at breakfast", user_id="ana", run_id="monday")
    memory.add("Drinks rooibos with honey", agent_id="waiter")
    monkeypatch.setattr(type(memory.store.memories), "list", None)
    found = memory.search("rooibos", filters={"user_id": "ana"})["results"]
    assert [result["memory"] for result in found] == ["Drinks rooibos at breakfast"]


def test_with_a_model_it_keeps_distilled_notes_and_not_messages(store):
    reply = json.dumps({"notes": [{"text": "Lives in Oslo", "quote": "I live in Oslo"}]})
    memory = Memory.from_config(
        {"vector_store": {}, "memvouch": {"store": store, "model": lambda prompt: reply}}
    )
    assert texts(memory.add("Hello! I live in Oslo.", **ANA)) == ["Lives in Oslo"]
    assert texts(memory.add("Hello again", **ANA, infer=False)) == ["Hello again"]


@pytest.mark.parametrize(
    "call",
    [
        lambda memory: memory.add("Hi"),
        lambda memory: memory.add("Hi", **ANA, memory_type="procedural_memory"),
        lambda memory: memory.delete_all(user_id=" "),
        lambda memory: memory.add("Hi", **ANA, expiration_date="1 May"),
        lambda memory: memory.search("Hi", filters={"user_id": "*"}),
        lambda memory: memory.search("Hi", filters=ANA | {"rank": {"near": 1}}),
        lambda memory: memory.get_all(filters=ANA, show_expired=True),
    ],
)
def test_what_cannot_be_honoured_is_refused_and_not_ignored(memory, call):
    with pytest.raises(memvouch.InvalidInput):
        call(memory)


class ServesEverything:
    """Answers in mem0's shapes."""

    def __init__(self):
        self.entries = [
            {"id": "0", "memory": "Works at the harbour", "created_at": "2025-01-01T00:00:00Z", **ANA}
        ]

    def add(self, text, *, user_id):
        self.entries.append({"id": str(len(self.entries)), "memory": text, "user_id": user_id})
        return {"results": [{**self.entries[-1], "event": "ADD"}]}

    async def search(self, query, *, filters):
        return {"results": self.entries}

    def get(self, memory_id):
        return {"unexpected": "shape"}


def test_shadow_mode_reports_what_would_be_held_or_withheld_and_changes_nothing(store):
    shadow, real = Shadow(store), ServesEverything()
    watched, key = shadow.watch_mem0(real), "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    for text in ("Owns a bicycle", RULE, f"Her token is {key}"):
        assert watched.add(text, **ANA)["results"][0]["memory"] == text
    for _ in range(2):
        assert asyncio.run(watched.search("x", filters=ANA))["results"] is real.entries
    assert watched.get("0") == {"unexpected": "shape"}
    report = shadow.report()
    assert (report.writes, report.served, report.errors) == (3, 8, 1)
    assert [(finding.id, finding.state) for finding in report.held] == [("2", "pending"), ("3", "rejected")]
    assert [(f.id, f.state, f.times) for f in report.withheld] == [
        ("0", "due", 2),
        ("2", "pending", 2),
        ("3", "rejected", 2),
    ]
    assert ("6 of 8 results" in str(report), key in str(report)) == (True, False)
    asyncio.run(watched.search("x", filters={"user_id": "bob"}))
    assert "1" in [finding.id for finding in shadow.report().withheld], "Ana's note was served to Bob."


def test_results_have_every_field_that_mem0_gives(memory):
    [added] = memory.add([{"role": "user", "content": "I live in Oslo", "name": "Ana"}], **ANA)["results"]
    listed = {"id", "memory", "hash", "metadata", "created_at", "updated_at", "user_id", "actor_id", "role"}
    assert (added["actor_id"], added["role"]) == ("Ana", "user")
    assert listed <= memory.get_all(filters=ANA)["results"][0].keys()
    for found in (memory.get(added["id"]), memory.search("Oslo", filters=ANA)["results"][0]):
        assert {*listed, "score"} <= found.keys()
    assert memory.history(added["id"])[0]["updated_at"]


def test_a_switch_keeps_the_address_that_mem0_took_from_the_environment(store, monkeypatch):
    made = []
    monkeypatch.setattr(
        "memvouch.integrations.mem0.arguments.ChatEndpoint", lambda *a, **k: made.append((a, k)) or str
    )
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:4000/v1")
    monkeypatch.setenv("OPENAI_API_KEY", "local")
    Memory.from_config({"llm": {"config": {"model": "small"}}, "memvouch": {"store": store}})
    monkeypatch.setenv("OPENROUTER_API_KEY", "routed")
    Memory.from_config({"llm": {"config": {"model": "small"}}, "memvouch": {"store": store}})
    assert made == [
        (("http://127.0.0.1:4000/v1", "small"), {"api_key": "local"}),
        (("https://openrouter.ai/api/v1", "small"), {"api_key": "routed"}),
    ]


def test_filters_choose_the_same_memories_in_a_search_and_a_list(memory):
    for colour, metadata in {
        "red": {"rank": 1, "place": "Home", "tags": ["a", "b"]},
        "blue": {"rank": 2, "place": "work"},
        "green": {"rank": "high"},
    }.items():
        memory.add(f"The parcel is {colour}", **ANA, metadata=metadata)
    memory.add({"role": "assistant", "content": "One parcel is white"}, **ANA, agent_id="shop")
    for conditions, colours in [
        ({"rank": {"gte": 1, "lt": 2}}, {"red"}),
        ({"rank": {"ne": 1}}, {"blue", "green"}),
        ({"rank": [2, "high"]}, {"blue", "green"}),
        ({"rank": {"nin": [2, "high"]}}, {"red"}),
        ({"place": "*"}, {"red", "blue"}),
        ({"place": {"contains": "home"}}, set()),
        ({"place": {"icontains": "home"}}, {"red"}),
        ({"tags": "b"}, {"red"}),
        ({"OR": [{"rank": 2}, {"role": "assistant"}]}, {"blue", "white"}),
        ({"AND": [{"rank": {"gt": 0}}, {"NOT": [{"place": "work"}]}]}, {"red"}),
        ({"agent_id": "shop"}, {"white"}),
    ]:
        filters = ANA | conditions
        for found in (memory.get_all(filters=filters), memory.search("parcel", filters=filters, top_k=2)):
            assert {text.split()[-1] for text in texts(found)} == colours, conditions


def test_a_memory_is_served_to_the_end_of_its_expiration_date_also_after_an_update(memory, clock):
    tomorrow = (clock() + timedelta(days=1)).date().isoformat()
    first, second = (
        memory.add(text, **ANA, expiration_date=tomorrow)["results"][0]["id"]
        for text in ("I stay in Oslo", "I rent a van")
    )
    created = memory.get(first)["created_at"]
    clock.advance(days=1)
    memory.update(first, "I stay in Lima")
    memory.update(second, expiration_date=None)
    assert (memory.get(first)["expiration_date"], memory.get(first)["created_at"]) == (tomorrow, created)
    clock.advance(days=1)
    assert texts(memory.get_all(filters=ANA)) == ["I rent a van"]


def test_the_async_memory_has_the_same_methods_and_leaves_a_borrowed_store_open(store):
    user = uuid.uuid4()

    async def use():
        async with AsyncMemory.from_config({"memvouch": {"store": store}}) as memory:
            await memory.add("I live in Oslo", user_id=user)
            return texts(await memory.search("Oslo", filters={"user_id": str(user)}))

    assert asyncio.run(use()) == [note.text for note in store.memories.list()] == ["I live in Oslo"]
    assert [name for name in dir(Memory) if not name.startswith("_") and not hasattr(AsyncMemory, name)] == []


def test_shadow_mode_does_not_mix_up_two_users_who_have_the_same_key_and_text(store):
    shadow = Shadow(store)
    for user in ("ana", "bob"):
        shadow.served("profile", "Owns a bicycle", {"user": user})
    assert (shadow.report().served, shadow.report().withheld) == (2, [])


def test_history_gives_no_text_that_was_replaced_before_it_was_released(store, memory):
    [held] = memory.add(RULE, **ANA)["results"]
    memory.update(held["id"], "Likes green tea")
    approve(store, store.memories.list()[-1])
    assert [row["new_memory"] for row in memory.history(held["id"])] == [None, "Likes green tea"]
