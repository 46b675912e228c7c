import json

import pytest

from memvouch import InvalidInput
from memvouch.cli.write.transcripts import conversations_in
from memvouch.model.dates import parse_date

HI, HELLO = {"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}


def lines(*values):
    return "\n".join(map(json.dumps, values))


def read(text, **options):
    return [[m for m in turns if m["content"]] for turns in conversations_in(text, "chat.json", **options)]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps([HI, HELLO], indent=2),
        json.dumps({"model": "m", "messages": [{"role": "system", "content": "Be kind"}, HI, HELLO]}),
        lines(HI, HELLO) + "\n\n",
        json.dumps(HI, indent=2) + json.dumps(HELLO, indent=2),
        lines({"Role": "User", "Text": "Hi"}, {"ROLE": " AI ", "Message": "Hello"}),
        lines({"conversations": [{"from": "human", "value": "Hi"}, {"from": "gpt", "value": "Hello"}]}),
        lines(
            [{"chat_messages": [{"sender": "human", "text": "Hi"}, {"sender": "assistant", "text": "Hello"}]}]
        ),
        lines(
            {"contents": [{"role": "user", "parts": [{"text": "Hi"}]}, {"role": "model", "parts": ["Hello"]}]}
        ),
        lines({"type": "human", "data": {"content": "Hi"}}, {"type": "ai", "data": {"content": "Hello"}}),
        lines({"author": {"role": "user"}, "content": {"parts": ["Hi"]}}, HELLO),
        lines(
            {"type": "summary", "summary": "A greeting"},
            {"type": "user", "message": HI, "isSidechain": False},
            {"type": "user", "message": HI, "isSidechain": True},
            {"type": "user", "message": HI, "isMeta": True},
            {"type": "user", "message": HI, "promptSource": "system"},
            {"type": "api-request-blob", "message": HI},
            {
                "type": "user",
                "message": {"role": "user", "content": [{"type": "tool_result", "content": "ok"}]},
            },
            {"type": "assistant", "message": {**HELLO, "content": [{"type": "text", "text": "Hello"}]}},
            {"role": "assistant", "tool_calls": []},
        ),
    ],
)
def test_each_common_shape_gives_the_same_conversation(text):
    assert read(text) == [[{**turn, "name": None, "at": None} for turn in (HI, HELLO)]]


def test_a_named_speaker_is_a_user_and_a_number_stays_as_typed():
    [[turn]] = read('{"speaker": "Mei", "text": 1.10}')
    assert (turn["role"], turn["name"], turn["content"]) == ("user", "Mei", "1.10")


@pytest.mark.parametrize(
    "text",
    [
        lines({**HI, "timestamp": 1706745600}),
        lines({**HI, "createdAt": 1706745600000}),
        lines({**HI, "date": "1 February 2024"}),
        lines({**HI, "at": "01/02/2024"}),
        lines({"created_at": "2024-02-01T02:00:00+02:00", "messages": [HI]}),
    ],
)
def test_each_spelling_of_a_date_gives_the_same_moment(text):
    assert parse_date(read(text, day_first=True)[0][0]["at"]) == parse_date("2024-02-01T00:00:00Z")


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ('{"role": "user", "content": "Hi",}', "not valid JSON"),
        ('{"role": "wizard", "content": "Hi"}', "'wizard'"),
        ('{"content": "Hi"}', "no `role`"),
        ('{"role": "user", "contnet": "Hi"}', "contnet"),
        ('{"role": "user", "content": true}', "must be text"),
        ('{"role": "user", "content": "Hi", "role": "tool"}', "`role` twice"),
        ('{"role": "user", "content": "Hi", "at": "01/02/2024"}', "could be"),
        ('{"role": "user", "content": "\\ud83d"}', "surrogate"),
        (json.dumps({"role": "user", "content": "x" * 1_000_001}), "limit"),
    ],
    ids=lambda value: value[:40],
)
@pytest.mark.parametrize("layout", ["{}\n\n{}", '{{"messages": [\n{},\n{}]}}'])
def test_a_bad_message_is_named_by_its_line(message, cause, layout):
    with pytest.raises(InvalidInput, match=f"chat.json, line 3.*{cause}"):
        read(layout.format(json.dumps(HI), message))


@pytest.mark.parametrize("text", ["[]", '["Hi"]', '{"type": "FeatureCollection"}', "[" * 100_000], ids=len)
def test_a_file_that_is_no_transcript_does_not_pass_for_an_empty_one(text):
    with pytest.raises(InvalidInput, match=r"chat\.json"):
        read(text)


@pytest.mark.parametrize(("messages", "expected"), [([], [["Hi"]]), ([HELLO], [["Hello"], ["Hi"]])])
def test_a_second_list_of_messages_is_not_dropped(messages, expected):
    found = read(json.dumps({"messages": messages, "history": [HI]}))
    assert [[message["content"] for message in turns] for turns in found] == expected


@pytest.mark.parametrize("part", [{"text": {"value": "Hi", "annotations": []}}, {"content": "Hi"}])
def test_a_part_of_type_text_is_not_left_out_as_having_none(part):
    result = {"type": "tool_result", "content": "Shipped"}
    [found] = read(lines(HI | {"content": [result, {"type": "text"} | part]}))
    assert [(turn["role"], turn["content"]) for turn in found] == [("tool", "Shipped"), ("user", "Hi")]


@pytest.mark.parametrize(
    "result",
    [
        {"role": "tool", "content": "Shipped"},
        {"type": "function_call_output", "output": "Shipped"},
        {
            "role": "user",
            "content": [{"type": "tool_result", "content": [{"type": "text", "text": "Shipped"}]}],
        },
    ],
)
def test_a_tools_result_is_the_tools_turn_in_each_providers_shape(result):
    [[_, turn]] = read(lines(HI, result | {"at": "2024-03-01T10:00:00Z"}))
    assert (turn["role"], turn["content"], turn["at"][:10]) == ("tool", "Shipped", "2024-03-01")


def test_a_date_in_either_order_names_the_flags_that_settle_it():
    with pytest.raises(InvalidInput, match="--day-first"):
        read(lines(HI | {"date": "01/02/2024"}))


def logged(content, **fields):
    return {"type": "user", "message": {"role": "user", "content": content}, **fields}


@pytest.mark.parametrize(
    "entry",
    [
        logged("<bash-input>cat notes.txt</bash-input>"),
        logged("<bash-stdout>I live in Oslo</bash-stdout><bash-stderr></bash-stderr>"),
        logged("<bash-stdout></bash-stdout> I live in Oslo <system-reminder></system-reminder> Yes"),
        logged([{"type": "text", "text": "<local-command-stdout>Total cost: 0</local-command-stdout>"}]),
        logged("<command-name>/usage</command-name>\n<command-args></command-args>"),
        logged("<task-notification>\n<result>Done</result>\n</task-notification>"),
        logged('<channel source="chat">I live in Oslo</channel>'),
        logged("[Request interrupted by user for tool use]"),
        logged([{"type": "image", "source": {}}, {"type": "text", "text": "[Image #1]"}]),
        logged("I live in Oslo", origin={"kind": "peer", "from": "other"}),
        logged("I live in Oslo", rowSource="harness"),
        logged("I live in Oslo", toolUseResult={}),
        {"role": "user", "images": ["AAAA"]},
    ],
)
def test_what_claude_code_logs_as_the_user_is_left_out_unless_a_person_typed_it(entry):
    assert [turn["content"] for turn in read(lines(logged("Hi"), entry))[0]] == ["Hi"]


@pytest.mark.parametrize(
    ("content", "typed"),
    [
        ("<ide_opened_file>The user opened a.py</ide_opened_file>\nFix it", "Fix it"),
        ("<ide_selection>a</ide_selection> b </ide_selection>Fix it", "Fix it"),
        ("Fix it\n<system-reminder>Be brief</system-reminder>", "Fix it"),
        ('Fix it <pasted_content id="1">A log</pasted_content id="1">', "Fix it"),
        ([{"type": "text", "text": text} for text in ("<bash-stdout>a</bash-stdout>", "Fix it")], "Fix it"),
        ("<div> is cut off in <my-card>", "<div> is cut off in <my-card>"),
    ],
)
def test_what_a_person_typed_beside_it_is_kept(content, typed):
    assert (
        read(lines(logged(content, origin={"kind": "human"}, sessionId="a", session_id="b")))[0][0]["content"]
        == typed
    )
