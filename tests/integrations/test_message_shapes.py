"""One conversation, as each provider's own library writes it."""

import pytest

from memvouch.integrations.mem0 import Memory
from tests.support import ANA

ASKED, FOUND, ANSWER = "Where is my parcel?", "Parcel 12 is in Oslo.", "It has reached Oslo."
WHOLE = [("user", ASKED), ("tool", FOUND), ("agent", ANSWER)]
PICTURE = {"type": "image_url", "image_url": {"url": "https://example.com/parcel.png"}}


def openai_chat():
    reply = pytest.importorskip("openai.types.chat").ChatCompletionMessage
    call = {"id": "c", "type": "function", "function": {"name": "track", "arguments": "{}"}}
    return WHOLE, [
        {"role": "user", "content": PICTURE},
        {"role": "user", "content": [{"type": "text", "text": ASKED}, PICTURE]},
        reply(role="assistant", tool_calls=[call]),
        {"role": "tool", "tool_call_id": "c", "content": FOUND},
        reply(role="assistant", content=""),
        reply(role="assistant", content=ANSWER),
    ]


def openai_responses():
    types = pytest.importorskip("openai.types.responses")
    thought = [{"type": "reasoning_text", "text": "She may live in Lima."}]
    text = [{"type": "output_text", "text": ANSWER, "annotations": []}]
    return WHOLE, [
        {"role": "user", "content": [{"type": "input_text", "text": ASKED}, {"type": "input_image"}]},
        types.ResponseReasoningItem(id="r", type="reasoning", summary=[], content=thought),
        types.ResponseFunctionToolCall(type="function_call", call_id="c", name="track", arguments="{}"),
        {"type": "function_call_output", "call_id": "c", "output": FOUND},
        {"type": "computer_call_output", "call_id": "d", "output": {"type": "computer_screenshot"}},
        types.ResponseOutputMessage(
            id="m", type="message", role="assistant", status="completed", content=text
        ),
    ]


def anthropic():
    types = pytest.importorskip("anthropic.types")
    thought = types.ThinkingBlock(type="thinking", thinking="She may live in Lima.", signature="s")
    call = types.ToolUseBlock(type="tool_use", id="c", name="track", input={})
    scan = {"type": "image", "source": {"data": b"png"}}
    result = {"type": "tool_result", "tool_use_id": "c", "content": [{"type": "text", "text": FOUND}, scan]}
    look = types.ToolUseBlock(type="tool_use", id="m", name="memory", input={"command": "view"})
    noted = {"type": "tool_result", "tool_use_id": "m", "content": "She owns a boat."}
    return WHOLE, [
        {
            "role": "user",
            "content": [{"type": "image", "source": {"data": b"png"}}, {"type": "text", "text": ASKED}],
        },
        {"role": "assistant", "content": [thought, call, look]},
        {"role": "user", "content": [result, noted, {"type": "tool_result", "tool_use_id": "e"}]},
        {"role": "assistant", "content": []},
        {"role": "assistant", "content": [types.TextBlock(type="text", text=ANSWER)]},
    ]


def langchain():
    types = pytest.importorskip("langchain_core.messages")
    attached = {"type": "text-plain", "text": "I own a boat.", "mime_type": "text/plain"}
    return WHOLE, [
        types.SystemMessage("Be brief."),
        types.HumanMessage([{"type": "text", "text": ASKED}, PICTURE, attached]),
        types.AIMessage("", tool_calls=[{"name": "track", "args": {}, "id": "c"}]),
        types.ToolMessage(FOUND, tool_call_id="c", artifact=b"label"),
        types.AIMessageChunk(ANSWER),
    ]


def langchain_as_saved():
    kept, messages = langchain()
    return kept, pytest.importorskip("langchain_core.messages").messages_to_dict(messages)


def langchain_pairs():
    return WHOLE, [("system", "Be brief."), ("human", ASKED), ("tool", FOUND), ("ai", ANSWER)]


@pytest.mark.parametrize(
    "shape", [openai_chat, openai_responses, anthropic, langchain, langchain_as_saved, langchain_pairs]
)
def test_what_was_said_is_kept_in_its_speakers_name_and_the_rest_is_left_out(store, shape):
    kept, messages = shape()
    assert [(m.origin, m.text) for m in store.run("support", scope=ANA).ingest(messages)] == kept
    added = Memory(store).add(messages, user_id="bob")["results"]
    assert [result["memory"] for result in added] == [text for _, text in kept]
