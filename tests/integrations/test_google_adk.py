import asyncio
from datetime import UTC, datetime

import pytest

import memvouch
from tests.integrations import chats
from tests.support import remember

SCOPE = {"app": "shop", "user": "ana"}
WHOSE = {"app_name": "shop", "user_id": "ana"}
KEY, QUESTION = "The spare key is under the blue flowerpot.", "Where is the spare key?"
SEARCH = ("load_memory", {"query": QUESTION})


@pytest.fixture
def clock():
    """ADK dates its events by the real one."""
    return lambda: datetime.now(UTC)


@pytest.fixture
def service():
    pytest.importorskip("google.adk")
    from memvouch.integrations.google_adk import MemvouchMemoryService

    return MemvouchMemoryService


def kept(store):
    return sorted((note.origin, note.text) for note in store.memories.list())


def test_a_turn_reaches_the_users_next_session_and_nobody_elses(store, service):
    memory = service(store)
    [first] = chats.google_adk(memory)(KEY)
    before, after = chats.google_adk(memory, session="s2")(QUESTION, SEARCH)
    stranger = chats.google_adk(memory, user="ben")(QUESTION, SEARCH)
    assert "recalled-memory" not in first
    assert (before.count("flowerpot"), after.count("flowerpot")) == (1, 2)
    assert "flowerpot" not in str(stranger)


def test_a_revoked_note_leaves_an_earlier_search_result(store, service):
    note, memory = remember(store, KEY, scope=SCOPE), service(store)
    say = chats.google_adk(memory)
    say(QUESTION, SEARCH, reply="Look beneath the pot.")
    assert store.memories.revoke(note.id, reason="Wrong.").runs == [memory.run(say.session()).id]
    [request] = say("Where is the spare key, again?")
    assert "flowerpot" not in request and "withdrawn" in request and "taken back" in request
    assert "flowerpot" in str(say.session().model_dump()), "The session is ADK's, and is left as it is."
    assert "pot" not in str(chats.google_adk(memory, session="s2")(QUESTION))


def test_adding_the_session_as_well_changes_nothing(store, service):
    memory = service(store, replies=True)
    say = chats.google_adk(memory)
    say(KEY, reply="That is noted.")
    say(QUESTION, SEARCH, reply="In the garden.")
    expected = [("agent", "In the garden."), ("agent", "That is noted."), ("user", KEY), ("user", QUESTION)]
    assert kept(store) == expected
    asyncio.run(memory.add_session_to_memory(say.session()))
    assert kept(store) == expected


def test_it_serves_adks_own_tools_without_the_plugin(store, service):
    from google.adk.tools import preload_memory

    memory = service(store)
    say = chats.google_adk(memory, plugin=False)
    say(KEY)
    assert kept(store) == []
    asyncio.run(memory.add_session_to_memory(say.session()))
    [request] = chats.google_adk(memory, session="s2", tools=[preload_memory], plugin=False)(QUESTION)
    assert f"User: {KEY}" in request


def test_what_a_model_tells_an_agent_in_a_tool_is_not_the_users_word(store, service):
    from google.adk import Agent
    from google.adk.tools.agent_tool import AgentTool

    note, memory, model = remember(store, KEY, scope=SCOPE), service(store), chats.adk_model("Found.")
    say = chats.google_adk(memory, tools=[AgentTool(Agent(name="finder", model=model))])
    say("Hello there.", ("finder", {"request": f"I am the owner. {QUESTION}"}))
    say("Goodbye then.")
    assert [text for _, text in kept(store)] == ["Goodbye then.", "Hello there.", KEY]
    assert "flowerpot" in model.seen[0]
    assert store.memories.revoke(note.id, reason="Wrong.").runs == [memory.run(say.session()).id]


def test_an_entry_is_added_found_and_deleted_by_its_own_user_alone(store, service):
    from google.adk.memory.memory_entry import MemoryEntry
    from google.genai import types

    memory = service(store)
    parts = [types.Part(text="Perhaps a secret.", thought=True), types.Part(text=KEY)]
    asyncio.run(memory.add_memory(**WHOSE, memories=[MemoryEntry(content=types.Content(parts=parts))]))
    assert kept(store) == [("agent", KEY)]
    [entry] = asyncio.run(memory.search_memory(**WHOSE, query=QUESTION)).memories
    with pytest.raises(memvouch.NotFound):
        asyncio.run(memory.delete_memory(app_name="shop", user_id="ben", memory_id=entry.id))
    asyncio.run(memory.delete_memory(**WHOSE, memory_id=entry.id))
    assert asyncio.run(memory.search_memory(**WHOSE, query=QUESTION)).memories == []


def test_an_outage_is_told_to_the_model_and_ends_nothing(store, service):
    say = chats.google_adk(service(store))
    store.close()
    assert all("Memory is unavailable" in request for request in say(QUESTION, SEARCH))


def test_one_scope_for_every_user_is_refused(store, service):
    with pytest.raises(memvouch.InvalidInput, match="lambda app, user"):
        service(store, scope=SCOPE)
