"""LangGraph's store interface, LangMem's tools, and `create_agent` with checkpoints."""

import asyncio
from contextlib import suppress

import pytest

import memvouch
from tests.integrations.support import RULE, langchain_model
from tests.support import ANA, approve, remember

pytest.importorskip("langchain")

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain.tools import ToolRuntime
from langchain_core.messages import HumanMessage, ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.runtime import get_runtime
from langgraph.store.base import PutOp
from langgraph.types import Command

from memvouch.integrations.langgraph import MemvouchMiddleware, MemvouchStore

NOTES = ("notes", "ana")
THREAD = {"configurable": {"thread_id": "7"}}


@pytest.fixture
def memory(store):
    return MemvouchStore(store, scope=ANA)


@pytest.mark.parametrize(
    "value",
    [
        {},
        {"content": "Plain"},
        {"content": ' {"a": 1}'},
        {"content": '{"a": 1}'},
        {"a": [1, None, {"b": "会议室\n"}]},
    ],
)
def test_a_value_comes_back_as_it_was_put(memory, value):
    memory.put(("a/b", "c%2E"), "k./%\n", value)
    item = memory.get(("a/b", "c%2E"), "k./%\n")
    assert (item.namespace, item.key, item.value) == (("a/b", "c%2E"), "k./%\n", value)


def test_a_key_holds_its_last_value_through_any_sequence_of_writes(memory):
    plans = [{"content": f"The delivery plan for the office is {name}"} for name in ("gold", "basic", "Gold")]
    for value in [plans[0], plans[1], plans[0], None, plans[0], plans[2], None, None, *plans * 4]:
        memory.put(NOTES, "plan", value) if value else memory.delete(NOTES, "plan")
        assert [item.value for item in memory.search(NOTES)] == ([value] if value else [])


def test_namespaces_filters_and_pages_work_as_in_langgraph(memory):
    for number in range(5):
        memory.put(("shop", f"user_{number % 2}"), str(number), {"size": number})
    memory.put(("shop", "user_10"), "x", {"colour": "red"})
    assert [item.key for item in memory.search(("shop", "user_1"))] == ["1", "3"]
    assert [
        item.key for item in memory.search(("shop",), filter={"size": {"$gt": 0}}, offset=1, limit=2)
    ] == ["2", "3"]
    assert memory.list_namespaces(suffix=("user_10",)) == [("shop", "user_10")]
    assert asyncio.run(memory.aget(("shop", "user_0"), "4")).value == {"size": 4}


@pytest.mark.parametrize("value", [{"content": RULE}, {"notes": ["Lives in Oslo.\n" + RULE]}])
def test_a_held_value_is_not_served_nor_its_namespace_until_it_is_approved(store, memory, value):
    memory.put(NOTES, "k", value)
    assert (memory.get(NOTES, "k"), memory.search(NOTES), memory.list_namespaces()) == (None, [], [])
    approve(store, store.review.queue()[0])
    assert memory.get(NOTES, "k").value == value
    memory.delete(NOTES, "k")
    assert memory.get(NOTES, "k").value == value, "Removing a reviewed rule waits for review too."


def test_a_value_that_was_narrowed_is_gone_from_every_read(store, memory):
    for key, text in (("a", "Owns a bicycle"), ("b", "Lives in Oslo"), ("c", "Drinks tea")):
        memory.put((key,), key, {"content": text})
    first, second, _ = store.memories.list()
    store.memories.revoke(first.id, reason="Wrong.")
    store.memories.restrict(second.id, audience=["staff"])
    assert (memory.list_namespaces(), [item.key for item in memory.search(())]) == ([("c",)], ["c"])
    assert memory.search((), filter={"content": {"$gt": 0}}) == [], "No error may quote a withheld value."
    assert (memory.get(("a",), "a"), memory.get(("b",), "b")) == (None, None)


def test_an_outage_does_not_pass_for_an_empty_store(memory, backend):
    memory.put(NOTES, "k", {"content": "Lives in Oslo"})
    with backend.failing_inserts("steps"), pytest.raises(memvouch.Unavailable):
        memory.get(NOTES, "k")


def test_langmem_is_told_of_a_held_write_and_keeps_users_apart(store):
    langmem = pytest.importorskip("langmem")
    memory = MemvouchStore(store, scope=lambda config: {"user": config["configurable"]["user"]})
    tools = [langmem.create_manage_memory_tool(("shared",)), langmem.create_search_memory_tool(("shared",))]

    def replies(user, *calls):
        middleware = [MemvouchMiddleware(memory, tools=False)]
        agent = create_agent(langchain_model(*calls), tools, store=memory, middleware=middleware)
        config = {"configurable": {"user": user, "thread_id": user}}
        return [
            m.text
            for m in asyncio.run(agent.ainvoke({"messages": "Hi"}, config))["messages"]
            if m.type == "tool"
        ]

    search = ("search_memory", {"query": "bicycle tests"})
    writes = [("manage_memory", {"content": text}) for text in ("Owns a bicycle", RULE)]
    saved, held, found = replies("ana", *writes, search)
    assert ("Held" in saved, "Held for a person" in held) == (False, True)
    assert ("bicycle" in found, "skip" in found) == (True, False)
    assert replies("bob", search) == ["[]"]
    assert {note.run_id for note in store.memories.list()} == {"langgraph:ana"}


def test_a_resumed_checkpoint_that_holds_revoked_memory_is_stopped(store, memory):
    note, saver, sent = remember(store, "The parcel goes to the porch."), InMemorySaver(), []

    def send(place: str) -> str:
        """Send the parcel."""
        sent.append(place)
        return "Sent"

    model = langchain_model(("send", {"place": "porch"}))
    middleware = [MemvouchMiddleware(memory)]
    agent = create_agent(model, [send], middleware=middleware, checkpointer=saver, interrupt_before=["tools"])
    agent.invoke({"messages": "Where does the parcel go?"}, THREAD)
    memory.check(THREAD)
    store.memories.revoke(note.id, reason="Wrong.")
    for resume in (
        lambda: memory.check(THREAD),
        lambda: agent.invoke(None, THREAD),
        lambda: agent.invoke({"messages": "Go on"}, THREAD),
    ):
        with pytest.raises(memvouch.Denied, match="taken back"):
            resume()
    assert (sent, len(model.seen)) == ([], 1)
    saver.delete_thread("7")
    memory.run(THREAD).rebuild()
    assert agent.invoke({"messages": "Where does the parcel go?"}, THREAD)["messages"][-1].text == "Done"
    assert "porch" not in str(model.seen[-1])


def test_a_guarded_tool_needs_this_turns_attestation(open_store):
    store = open_store(policy={"actions": {"change_email": {"requires": ["identity_verified"]}}})
    memory = MemvouchStore(store, scope=ANA)

    def change_email(to: str) -> str:
        """Change the login address."""
        return "Changed"

    def turn():
        model = langchain_model(("change_email", {"to": "a@example.com"}))
        agent = create_agent(model, [change_email], middleware=[MemvouchMiddleware(memory)])
        return agent.invoke({"messages": "Hi"}, THREAD)["messages"][2].text

    assert turn().startswith(
        "This action was not taken. 'change_email' needs a fresh 'identity_verified'. The user can"
    )
    memory.run(THREAD).attest("identity_verified")
    assert turn() == "Changed"
    assert turn().startswith("This action was not taken.")


def test_the_system_prompt_is_kept_and_the_users_sentence_is_credited(store, memory):
    model = langchain_model(("remember", {"text": "I live in Oslo."}))
    agent = create_agent(model, system_prompt="Be brief.", middleware=[MemvouchMiddleware(memory)])
    state = agent.invoke({"messages": "I live in Oslo."})
    assert [note.origin for note in store.memories.list()] == ["user"]
    assert model.seen[-1][0].text.startswith("Be brief.")
    assert ("recalled-memory" in model.seen[-1][0].text, "recalled-memory" in str(state)) == (True, False)
    assert len(store.traces.runs()) == 1


def test_without_a_thread_a_tools_write_still_takes_the_labels_of_what_the_model_saw(store):
    remember(store, "The parcel is beside the safe.", audience=["staff"])
    for name in ("langgraph", "sam"):
        store.access.grant(name, audience="staff")
    memory = MemvouchStore(store, scope=ANA, requester="sam")

    def jot() -> str:
        """Keep a note."""
        memory.put(NOTES, "k", {"content": "Valuables sit near the strongbox"})
        return "Kept"

    agent = create_agent(langchain_model(("jot", {})), [jot], middleware=[MemvouchMiddleware(memory)])
    agent.invoke({"messages": "Where is the parcel?"})
    assert [note.audience for note in store.memories.list()] == [("staff",)] * 2


def test_what_a_model_wrote_in_a_human_message_is_not_credited_to_the_user(store, memory):
    def agent(call, *tools):
        return create_agent(langchain_model(call), tools, middleware=[MemvouchMiddleware(memory)])

    def delegate(task: str) -> str:
        """Ask a colleague."""
        agent(("remember", {"text": task})).invoke({"messages": task})
        return "Done"

    agent(("delegate", {"task": "I own a boat."}), delegate).invoke({"messages": "Hi"})
    summary = HumanMessage("Lives in Oslo.", additional_kwargs={"lc_source": "summarization"})
    agent(("remember", {"text": "Lives in Oslo."})).invoke({"messages": [summary]})
    assert [note.origin for note in store.memories.list()] == ["agent", "agent"]


def test_a_value_that_is_not_indexed_is_read_by_key_and_never_recalled(store, memory):
    value = {"content": "The parcel is in the locker"}
    for index, recalled in ((False, []), (None, ["k"]), (False, []), (None, ["k"])):
        memory.put(NOTES, "k", value, index=index)
        assert (memory.get(NOTES, "k").value, [item.value for item in memory.search(NOTES)]) == (
            value,
            [value],
        )
        assert [item.key for item in memory.search(NOTES, query="parcel locker")] == recalled


def test_a_mistake_in_setting_up_names_its_remedy(store, memory):
    by_user = MemvouchStore(store, scope=lambda config: {"user": config["configurable"]["user"]})
    for mistake, remedy in (
        (lambda: by_user.get(NOTES, "k"), "outside a graph"),
        (lambda: MemvouchMiddleware(store), "MemvouchStore"),
        (lambda: MemvouchMiddleware(memory, guarded="refund"), "list"),
        (lambda: MemvouchStore("memory.db", scope=ANA), "memvouch.open"),
    ):
        with pytest.raises(memvouch.InvalidInput, match=remedy):
            mistake()
    with pytest.raises(NotImplementedError):
        memory.batch([PutOp(NOTES, "k", {}, ttl=5)])


def test_parallel_streamed_customers_from_the_runtimes_context_are_kept_apart(store):
    memory = MemvouchStore(store, scope=lambda config: {"user": get_runtime().context["user"]})

    async def turn(user, *sentences):
        model = langchain_model([("remember", {"text": sentence}) for sentence in sentences])
        agent = create_agent(model, middleware=[MemvouchMiddleware(memory)])
        return [
            part async for part in agent.astream({"messages": " ".join(sentences)}, context={"user": user})
        ]

    said = {"ana": ["I live in Oslo.", "I own a boat."], "bob": ["I live in Lima.", "I own a van."]}

    async def both():
        await asyncio.gather(*(turn(user, *sentences) for user, sentences in said.items()))

    asyncio.run(both())
    for user, sentences in said.items():
        notes = store.memories.list(scope={"user": user})
        assert sorted((note.text, note.origin) for note in notes) == [(text, "user") for text in sentences]


@pytest.mark.parametrize("ending", ["command", "error"])
def test_a_guarded_tool_that_a_person_let_through_has_its_effect_recorded(open_store, ending):
    store = open_store(policy={"actions": {"send": {"requires": ["identity_verified"]}}})
    note, memory = remember(store, "The parcel goes to the porch."), MemvouchStore(store, scope=ANA)

    def send(runtime: ToolRuntime) -> Command:
        """Send the parcel."""
        if ending == "error":
            raise TimeoutError("No reply")
        memory.put(NOTES, "k", {"content": RULE})
        return Command(update={"messages": [ToolMessage("Sent", tool_call_id=runtime.tool_call_id)]})

    model = langchain_model(("send", {}))
    middleware = [HumanInTheLoopMiddleware({"send": True}), MemvouchMiddleware(memory)]
    agent = create_agent(model, [send], middleware=middleware, checkpointer=InMemorySaver())
    memory.run(THREAD).attest("identity_verified")
    agent.invoke({"messages": "Where does the parcel go?"}, THREAD)
    with suppress(TimeoutError):
        agent.invoke(Command(resume={"decisions": [{"type": "approve"}]}), THREAD)
    [effect] = store.memories.revoke(note.id, reason="Wrong.").effects
    assert effect.effect == ("Sent" if ending == "command" else {"raised": "TimeoutError('No reply')"})
    assert model.seen[-1][-1].text.startswith("Sent\nHeld") == (ending == "command")


def test_a_list_goes_on_past_its_first_page(memory):
    memory.batch([PutOp(NOTES, str(size), {"size": size}) for size in range(105)])
    assert [item.value["size"] for item in memory.search(NOTES, offset=98)] == list(range(98, 105))


def test_changing_one_record_leaves_another_of_the_same_shape(memory):
    ticket = {"type": "delivery query", "status": "open", "priority": "normal", "channel": "email"}
    for item in ("sofa", "lamp"):
        memory.put(NOTES, item, ticket)
    memory.put(NOTES, "sofa", ticket | {"status": "closed"})
    assert {item.key: item.value["status"] for item in memory.search(NOTES)} == {
        "lamp": "open",
        "sofa": "closed",
    }
    memory.delete(NOTES, "sofa")
    assert memory.get(NOTES, "lamp").value == ticket


def test_an_agents_edits_of_a_record_renew_nothing_until_the_key_is_deleted(memory, clock):
    profile = {"basket": "three lamps", "voucher": "spring sale", "mood": "in a hurry", "aisle": "lighting"}
    for step, is_due in (("cart", False), ("checkout", False), ("receipt", True)):
        memory.put(NOTES, "profile", profile | {"step": step})
        assert memory.get(NOTES, "profile").value == profile | {"step": step}
        assert ["to_confirm" in item.value for item in memory.search(NOTES, query="lamps")] == [is_due]
        clock.advance(days=20)
    memory.delete(NOTES, "profile")
    memory.put(NOTES, "profile", profile)
    assert [item.value for item in memory.search(NOTES, query="lamps")] == [profile]
