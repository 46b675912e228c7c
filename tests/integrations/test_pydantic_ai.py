"""Pydantic AI, with its own function model."""

import pytest

from tests.integrations.support import RULE, pydantic_model
from tests.support import remember

pytest.importorskip("pydantic_ai")

from pydantic_ai import Agent, BinaryContent, RunContext, ToolReturn

from memvouch.integrations.pydantic_ai import MemvouchCapability


@pytest.fixture
def store(open_store):
    return open_store(policy={"actions": {"change_email": {"requires": ["identity_verified"]}}})


def turn(store, user, message, *calls, history=None):
    model, seen = pydantic_model(*calls)
    memory = MemvouchCapability(store, scope=lambda ctx: {"user": ctx.deps})
    agent = Agent(model, deps_type=str, instructions="Be brief.", capabilities=[memory])

    @agent.tool
    def verify(ctx: RunContext[str]) -> str:
        memory.run(ctx).attest("identity_verified")
        return "Verified"

    @agent.tool_plain
    def change_email(to: str) -> str:
        return "Changed"

    result = agent.run_sync(message, deps=user, message_history=history)
    replies = [
        part.content for m in result.new_messages() for part in m.parts if part.part_kind == "tool-return"
    ]
    return seen[-1], replies, result.all_messages()


def test_recall_stays_out_of_the_history_and_out_of_other_users_runs(store):
    calls = [("remember", {"text": text}) for text in ("I live in Oslo.", RULE)]
    _, (saved, held), _ = turn(store, "ana", "I live in Oslo.", *calls)
    assert (saved[:5], held[:4], store.memories.list()[0].origin) == ("Saved", "Held", "user")
    (instructions, request), _, history = turn(store, "ana", "Where do I live?")
    assert instructions == "Be brief."
    assert ("Oslo" in str(request), "Oslo" in str(history)) == (True, False)
    assert "Oslo" not in str(turn(store, "bob", "Where do I live?")[0])


def test_a_history_does_not_bring_revoked_memory_back_and_its_run_cannot_act(store):
    note, change = remember(store, "The parcel is on the porch."), ("change_email", {"to": "a@example.com"})
    _, replies, history = turn(store, "ana", "Hi", ("recall", {"query": "parcel"}), ("verify", {}), change)
    assert ("porch" in replies[0], replies[2]) == (True, "Changed")
    assert "needs a fresh" in turn(store, "ana", "Again", change, history=history)[1][0]
    assert [effect.effect for effect in store.memories.revoke(note.id, reason="Wrong.").effects] == [
        "Changed"
    ]
    request, replies, _ = turn(store, "ana", "Where is the parcel?", ("verify", {}), change, history=history)
    assert ("porch" in str(request), "taken back" in replies[1]) == (False, True)


def test_a_tools_extra_content_is_not_credited_to_the_user(store):
    model, _ = pydantic_model(("fetch", {}), ("remember", {"text": "I own a boat."}))
    agent = Agent(model, capabilities=[MemvouchCapability(store, scope={"user": "ana"})])

    @agent.tool_plain
    def fetch() -> ToolReturn:
        return ToolReturn("Fetched", content="I own a boat.")

    agent.run_sync("Hi")
    assert [note.origin for note in store.memories.list()] == ["agent"]


def test_a_guarded_tool_that_fails_has_that_recorded(open_store):
    store = open_store(policy={"actions": {"send": {}}})
    note, (model, _) = remember(store, "The parcel is on the porch."), pydantic_model(("send", {}))
    agent = Agent(model, capabilities=[MemvouchCapability(store, scope={"user": "ana"}, tools=False)])

    @agent.tool_plain
    def send() -> str:
        raise TimeoutError("No reply")

    with pytest.raises(TimeoutError):
        agent.run_sync("Where is the parcel?")
    [effect] = store.memories.revoke(note.id, reason="Wrong.").effects
    assert effect.effect == {"raised": "TimeoutError('No reply')"}


@pytest.mark.parametrize("content", ["Weather: sunny.", [BinaryContent(b"png", media_type="image/png")]])
def test_memory_is_in_every_request_after_tools_that_return_content(store, content):
    remember(store, "The parcel is on the porch.")
    remember(store, "The invoice is in the drawer.")
    history = None
    for question, answer in [("Where is the parcel?", "porch"), ("And where is my invoice?", "drawer")]:
        model, seen = pydantic_model(("fetch", {}), ("fetch", {}))
        agent = Agent(model, capabilities=[MemvouchCapability(store, scope={"user": "ana"})])
        agent.tool_plain(lambda: ToolReturn("Fetched", content=content), name="fetch")
        history = agent.run_sync(question, message_history=history).all_messages()
        assert [str(request).count(answer) for request in seen] == [1, 1, 1]
    assert "recalled-memory" not in str(history)
