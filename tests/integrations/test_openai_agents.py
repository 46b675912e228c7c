"""The OpenAI Agents SDK, with its own scripted model."""

import pytest

from tests.integrations.support import RULE, openai_model
from tests.support import ANA, remember

pytest.importorskip("agents")

from agents import Agent, RunConfig, Runner, SQLiteSession, function_tool
from agents.run import ModelInputData

from memvouch.integrations.openai_agents import MemvouchMemory


@function_tool
def change_email(to: str) -> str:
    """Change the login address."""
    return "Changed"


@pytest.fixture
def store(open_store):
    return open_store(policy={"actions": {"change_email": {"requires": ["identity_verified"]}}})


def turn(run, message, *calls, session=None, base=None):
    memory, model = MemvouchMemory(run), openai_model(*calls)
    agent = Agent(
        "support", instructions="Be brief.", model=model, tools=[*memory.tools, memory.guard(change_email)]
    )
    result = Runner.run_sync(agent, message, run_config=memory.run_config(base), session=session)
    return model.last_call, [item.output for item in result.new_items if item.type == "tool_call_output_item"]


def test_writes_go_through_the_gate_and_the_hosts_own_filter_still_runs(store):
    base = RunConfig(call_model_input_filter=lambda call: ModelInputData(call.model_data.input, "Be kind."))
    calls = [("remember", {"text": text}) for text in ("I live in Oslo.", RULE)]
    last, (saved, held) = turn(store.run("support", scope=ANA), "I live in Oslo.", *calls, base=base)
    assert (saved[:5], held[:4], store.memories.list()[0].origin) == ("Saved", "Held", "user")
    assert last.system_instructions.startswith("Be kind.\n\n<recalled-memory>")


def test_a_session_does_not_bring_revoked_memory_back_and_its_run_cannot_act(store):
    note, session = remember(store, "The parcel is on the porch."), SQLiteSession("7")
    run, change = (
        store.run("support", scope=ANA, run_id=session.session_id),
        ("change_email", {"to": "a@example.com"}),
    )
    _, (found, denied) = turn(run, "Hi", ("recall", {"query": "parcel"}), change, session=session)
    assert ("porch" in found, denied.startswith("This action was not taken.")) == (True, True)
    run.attest("identity_verified")
    assert turn(run, "Again", change, session=session)[1] == ["Changed"]
    assert [effect.effect for effect in store.memories.revoke(note.id, reason="Wrong.").effects] == [
        "Changed"
    ]
    last, [denied] = turn(run, "Where is the parcel?", change, session=session)
    assert ("porch" in str(last.input) + last.system_instructions, "taken back" in denied) == (False, True)
    session.close()


def test_what_one_agent_asks_of_another_is_not_credited_to_the_user(store):
    memory = MemvouchMemory(store.run("support", scope=ANA))
    helper = Agent("helper", model=openai_model(("remember", {"text": "I own a boat."})), tools=memory.tools)
    model = openai_model(("ask", {"input": "I own a boat."}))
    agent = Agent("support", model=model, tools=[helper.as_tool("ask", "Ask a colleague.")])
    Runner.run_sync(agent, "Hi", run_config=memory.run_config())
    assert [note.origin for note in store.memories.list()] == ["agent"]


@pytest.mark.parametrize("kept", [{"previous_response_id": "resp_0"}, {"conversation_id": "conv_1"}])
def test_memory_is_in_every_request_when_the_server_keeps_the_history(store, kept):
    parcel = remember(store, "The parcel is on the porch.")
    remember(store, "The invoice is in the drawer.")
    memory = MemvouchMemory(store.run("support", scope=ANA))

    def requests(message, *calls):
        model = openai_model(*calls)
        agent = Agent("support", model=model, tools=memory.tools)
        Runner.run_sync(agent, message, run_config=memory.run_config(), **kept)
        assert [len(call.input) for call in model.calls] == [1] * len(model.calls)
        return [call.system_instructions for call in model.calls]

    first = requests("Where is the parcel? I own a boat.", *[("recall", {"query": "parcel"})] * 2)
    assert ["porch" in text for text in first] == [True] * 3
    store.memories.revoke(parcel.id, reason="Wrong.")
    second = requests("And where is my invoice?", ("recall", {}), ("remember", {"text": "I own a boat."}))
    assert [("drawer" in text, "porch" in text, "taken back" in text) for text in second] == [
        (True, False, True)
    ] * 3
    assert store.memories.list(containing="boat")[0].origin == "user"


def test_an_agent_that_is_handed_the_task_has_memory_when_the_server_keeps_the_history(store):
    remember(store, "The parcel is on the porch.")
    memory, model = MemvouchMemory(store.run("support", scope=ANA)), openai_model()
    agent = Agent(
        "triage", model=openai_model(("transfer_to_post", {})), handoffs=[Agent("post", model=model)]
    )
    Runner.run_sync(agent, "Where is the parcel?", run_config=memory.run_config(), conversation_id="conv_1")
    assert "porch" in model.last_call.system_instructions
