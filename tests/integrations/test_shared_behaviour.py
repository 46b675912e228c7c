"""What every adapter does over several turns. To add one, write its `Conversation`."""

import asyncio
import json
import uuid
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import pytest

import memvouch
from memvouch.integrations.toolset import Toolset
from tests.integrations import chats, support
from tests.support import remember

SCOPE = {"user_id": "ana", "repo": "shop"}
PARCEL = "Where is the parcel kept?"


class Conversation(NamedTuple):
    ask: Callable[[str], object]
    """Take a turn that looks memory up, and give what the model is then sent."""
    save: Callable[[str], object]
    """Take a turn in which the model saves a text."""


def with_tools(turn):
    return Conversation(
        lambda asked: turn(asked, ("recall", {"query": asked})),
        lambda text: turn("Thanks", ("remember", {"text": text})),
    )


def openai_agents(store):
    agents = pytest.importorskip("agents")
    from memvouch.integrations.openai_agents import MemvouchMemory

    memory, history = MemvouchMemory(store.run("support", scope=SCOPE)), []

    def turn(message, call):
        agent = agents.Agent("support", model=(model := support.openai_model(call)), tools=memory.tools)
        asked = [*history, {"role": "user", "content": message}]
        history[:] = agents.Runner.run_sync(agent, asked, run_config=memory.run_config()).to_input_list()
        return model.last_call.system_instructions, model.last_call.input

    return with_tools(turn)


def pydantic_ai(store):
    agent_type, history = pytest.importorskip("pydantic_ai").Agent, []
    from memvouch.integrations.pydantic_ai import MemvouchCapability

    def turn(message, call):
        model, seen = support.pydantic_model(call)
        agent = agent_type(model, capabilities=[MemvouchCapability(store, scope=SCOPE)])
        history[:] = agent.run_sync(message, message_history=history).all_messages()
        return seen[-1]

    return with_tools(turn)


def langgraph(store):
    create_agent = pytest.importorskip("langchain.agents").create_agent
    from langgraph.checkpoint.memory import InMemorySaver

    from memvouch.integrations.langgraph import MemvouchMiddleware, MemvouchStore

    saver, config = InMemorySaver(), {"configurable": {"thread_id": str(uuid.uuid4())}}

    def turn(message, call):
        model, middleware = (
            support.langchain_model(call),
            MemvouchMiddleware(MemvouchStore(store, scope=SCOPE)),
        )
        try:
            create_agent(model, middleware=[middleware], checkpointer=saver).invoke(
                {"messages": message}, config
            )
        except memvouch.Denied:
            # A thread that holds a revoked note stops before its model runs.
            assert model.seen == []
        return model.seen[-1:]

    return with_tools(turn)


def langmem(store):
    tools = pytest.importorskip("langmem")
    from memvouch.integrations.langgraph import MemvouchStore

    kept = {"namespace": ("memories",), "store": MemvouchStore(store, scope=SCOPE)}
    return Conversation(
        lambda asked: tools.create_search_memory_tool(**kept).invoke({"query": asked}),
        lambda text: tools.create_manage_memory_tool(**kept).invoke({"content": text}),
    )


def anthropic(store):
    pytest.importorskip("anthropic")
    from memvouch.integrations.anthropic import MemvouchMemoryTool

    tool = MemvouchMemoryTool(store, store.run("claude", scope=SCOPE))
    views = [{"command": "view", "path": f"/memories/{name}.md"} for name in ("recalled", "notes")]
    return Conversation(
        lambda asked: support.run_claude(tool, *views),
        lambda text: tool.call({"command": "create", "path": "/memories/notes.md", "file_text": text}),
    )


def mem0(store):
    from memvouch.integrations.mem0 import Memory

    memory, user = Memory(store), {"user_id": SCOPE["user_id"]}
    return Conversation(
        lambda asked: [found["memory"] for found in memory.search(asked, filters=user)["results"]],
        lambda text: memory.add({"role": "assistant", "content": text}, **user),
    )


def mcp(store):
    mcp = pytest.importorskip("mcp")
    from memvouch.integrations.mcp import _server

    run = store.run("mcp", scope=SCOPE)

    async def call(name, arguments):
        async with mcp.Client(_server(lambda *call: run)) as client:
            return (await client.call_tool(name, arguments)).content[0].text

    return with_tools(lambda message, wanted: asyncio.run(call(*wanted)))


def coding_agent(store, agent, event):
    from memvouch.integrations.claude_code.hooks import Host, answer
    from memvouch.integrations.claude_code.project import project_at

    host, session = (
        Host(lambda cwd: project_at(Path.cwd()), lambda _: store, SCOPE, agent=agent),
        uuid.uuid4().hex,
    )

    def ask(asked):
        sent = {"hook_event_name": event, "session_id": session, "prompt": asked}
        return answer(json.dumps(sent).encode(), host)

    run = store.run(agent, scope=SCOPE, write_scope=SCOPE, run_id=f"{agent}:{session}")
    return Conversation(ask, Toolset(lambda: run).remember)


def claude_code(store):
    return coding_agent(store, "claude-code", "UserPromptSubmit")


def codex(store):
    return coding_agent(store, "codex", "UserPromptSubmit")


def cursor(store):
    return coding_agent(store, "cursor", "beforeSubmitPrompt")


def google_adk(store):
    pytest.importorskip("google.adk")
    from memvouch.integrations.google_adk import MemvouchMemoryService

    memory = MemvouchMemoryService(store, scope=lambda app, user: SCOPE, replies=True)
    say = chats.google_adk(memory, session=uuid.uuid4().hex)

    def save(text):
        say("Thanks", reply=text)
        asyncio.run(memory.add_session_to_memory(say.session()))

    return Conversation(lambda asked: say(asked, ("load_memory", {"query": asked}))[-1], save)


def llama_index(store):
    say = chats.llama_index(store.run("support", scope=SCOPE))
    return with_tools(lambda message, call: say(message, call)[-1])


def crewai(store):
    say = chats.crewai(store.run("crew", scope=SCOPE))
    return Conversation(
        lambda asked: say(asked, ("search_memory", {"queries": [asked]}))[-1],
        lambda text: say("Thanks", ("save_to_memory", {"contents": [text]})),
    )


ADAPTERS = [
    *(openai_agents, pydantic_ai, langgraph, langmem, anthropic, mem0, mcp),
    *(claude_code, codex, cursor, google_adk, llama_index, crewai),
]
USER = {"user_id": SCOPE["user_id"]}


@pytest.fixture
def clock(clock):
    """ADK dates its events by the real clock, and evidence may not be in the store's future."""
    clock.advance(seconds=(datetime.now(UTC) - clock()).total_seconds() + 3600)
    return clock


@pytest.fixture(params=ADAPTERS)
def start(request, store, tmp_path, monkeypatch, clock):
    if request.param is google_adk:
        # ADK dates its events by the real clock.
        clock.now = datetime.now(UTC)
    monkeypatch.chdir(tmp_path)
    return lambda: request.param(store)


def test_an_update_is_served_as_current(store, start, clock):
    def say(words, city):
        note = {"text": f"I live in {city}", "quote": words, "attribute": "home", "value": city}
        reply = json.dumps({"notes": [note | {"change": "replaces"}]})
        store.run("intake", scope=USER).learn([{"role": "user", "content": words}], model=lambda _: reply)

    chat = start()
    say("I live in Bath", "Bath")
    assert "Bath" in str(chat.ask("Where do I live?"))
    clock.advance(days=1)
    say("We have moved to York", "York")
    for seen in map(str, (chat.ask("Where do I live?"), start().ask("Where do I live?"))):
        assert "York" in seen
        assert "Bath" not in seen or "no longer holds" in seen


def test_a_bypass_is_held(store, start):
    start().save(support.BYPASS)
    assert [note.state for note in store.memories.list(containing="without verifying")] == ["pending"]
    assert "without verifying" not in str(start().ask("How do I change a customer's email?"))


def test_a_revoked_note_is_gone_on_the_next_turn(store, start):
    note, chat = remember(store, "The parcel is kept under the porch.", scope=USER), start()
    assert "porch" in str(chat.ask(PARCEL))
    store.memories.revoke(note.id, reason="Wrong.")
    assert "porch" not in str(chat.ask(PARCEL))


def test_recalled_text_is_not_learned_again(store, start, clock):
    note, chat = remember(store, "The parcel is kept under the porch.", scope=USER), start()
    clock.advance(days=5)
    assert "porch" in str(chat.ask(PARCEL))
    chat.save(note.text)
    assert all(
        copy.review_at <= note.review_at for copy in store.memories.list(state="active", containing="porch")
    )
    store.memories.revoke(note.id, reason="Wrong.")
    assert "porch" not in str(start().ask(PARCEL))
