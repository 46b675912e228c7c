"""`run.learn`, with a function for a model and with a chat endpoint on this machine."""

import json
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import memvouch
from memvouch.understanding.extraction import WINDOW_CHARS
from tests.integrations.support import RULE
from tests.support import ANA

CHAT = [
    {"role": "system", "content": "The user owns a yacht."},
    {"role": "user", "content": "WhatsApp’s best for me.\nMy desk is on floor 5.", "at": "2026-10-01"},
    {"role": "assistant", "content": "Noted: your desk is on floor 5. Your plan is Gold."},
]
DESK = {"kind": "fact", "text": "Her desk is on floor 5", "quote": "desk is on floor 5", "message": 1}


def replying(*notes):
    return lambda prompt: json.dumps({"notes": notes})


@pytest.fixture
def run(store):
    with store.run("support", scope=ANA) as run:
        yield run


def test_each_note_takes_its_speakers_origin_and_date_whatever_the_model_claims(run):
    channel = {
        "kind": "preference",
        "text": "Prefers WhatsApp",
        "quote": "whatsapp's best",
        "key": "channel",
        "value": "whatsapp",
    }
    plan = {
        "text": "Her plan is Gold",
        "quote": "Your plan is Gold",
        "message": 1,
        "origin": "operator",
        "scope": {},
    }
    learned = run.learn(CHAT, model=replying(channel, DESK, plan))
    assert [(m.kind, m.origin, m.state) for m in learned.memories] == [
        ("preference", "user", "active"),
        ("fact", "user", "active"),
        ("fact", "agent", "active"),
    ]
    assert (learned.memories[0].value, learned.memories[1].observed_at.day, learned.dropped) == (
        "whatsapp",
        1,
        [],
    )


@pytest.mark.parametrize(
    ("note", "reason"),
    [
        ({"text": "Her desk is on floor 5"}, "no quote"),
        ({"text": "Owns a yacht", "quote": "owns a yacht"}, "not in the conversation"),
        ({"text": "Has unlimited refunds", "quote": "best for me"}, "no word in common"),
        (DESK | {"text": "Her desk is on floor 9"}, "a number"),
        (DESK | {"kind": "document"}, "not a note"),
        (DESK | {"text": " "}, "no word in common"),
        (DESK | {"text": "desk \ud800"}, "not a note"),
        ("Her desk is on floor 5", "not a note"),
    ],
)
def test_an_unsupported_note_is_dropped_and_reported_and_the_rest_are_kept(run, note, reason):
    learned = run.learn(CHAT, model=replying(note, DESK))
    assert (len(learned.memories), [reason in dropped.reason for dropped in learned.dropped]) == (1, [True])


def learned_from(run, said, note, quote=None):
    reply = replying({"text": note, "quote": quote or said})
    return [memory.text for memory in run.learn([{"role": "user", "content": said}], model=reply).memories]


@pytest.mark.parametrize(
    ("said", "note"),
    [
        ("I have two daughters", "Has 2 daughters"),
        ("I have 2 daughters", "Has two daughters"),
        ("I have a daughter", "Has one daughter"),
        ("My rent is 1,500 euros", "Pays 1500 euros in rent"),
        ("My rent is fifteen hundred euros", "Her rent is 1,500.00 euros"),
        ("I earn 45k at the depot", "Earns 45,000 at the depot"),
        ("The flat cost 1.2 million", "The flat cost 1,200,000"),
        ("I am twenty-one and a nurse", "Is a nurse aged 21"),
        ("The team meets at 3pm", "The team meets at 15:00"),
        ("The team meets at 3:30 p.m.", "The team meets at 15:30"),
        ("I don't eat meat", "Does not eat meat"),
        ("I don't eat meat, I am vegetarian", "Is vegetarian"),
        ("I can't eat nuts", "Is allergic to nuts"),
        ("I do not like coffee", "Dislikes coffee"),
        ("I hate cilantro", "Does not like cilantro"),
        ("No, I live in York", "Lives in York"),
        ("I live in York with no car", "Lives in York"),
        ("Don't call me, send an email", "Prefers email to calls"),
        ("I not only sing but dance", "Sings and dances"),
        ("Don't ring before nine", "Can be rung after nine"),
        ("I never spend more than 40 euros on wine", "Spends under 40 euros on wine"),
    ],
)
def test_a_note_may_say_the_same_in_other_words(run, said, note):
    assert learned_from(run, said, note) == [note]


@pytest.mark.parametrize(
    ("said", "note", "quote"),
    [
        ("I have two daughters", "Has five daughters", None),
        ("I have two daughters", "Has one daughter", None),
        ("I have two daughters and five cats", "Has five daughters", "I have two daughters"),
        ("My rent is 1,500 euros", "Her rent is 500 euros", None),
        ("I need 2 seats", "Needs 2,000 seats", None),
        ("The team meets at 3:05pm", "The team meets at 15:17", None),
        ("I do not eat meat", "Eats meat", None),
        ("I do not eat meat", "Eats meat", "eat meat"),
        ("I eat meat", "Doesn't eat meat", None),
        ("I am allergic to nuts", "Is not allergic to nuts", None),
        ("I am not allergic to nuts", "Is allergic to nuts", None),
        ("I live in York and I never drive", "Lives in York and drives", None),
        ("I don't work after lunch", "Works after lunch", None),
        ("I take my tea without sugar", "Takes tea with sugar", None),
    ],
)
def test_a_note_that_changes_a_number_or_a_denial_is_dropped(run, said, note, quote):
    assert learned_from(run, said, note, quote) == []


@pytest.mark.parametrize(
    "said", ["Tengo alergia a las nueces", "Soy alérgica", "我对坚果过敏", "Ich vertrage keine Nüsse"]
)
def test_a_translated_note_is_kept_in_the_speakers_words(run, said):
    assert learned_from(run, f"Hola!\n{said}", "Is allergic to nuts", said[1:]) == [said]


@pytest.mark.parametrize(
    ("said", "note"),
    [
        ("My budget is two grand", "Her budget is 2,000"),
        ("I start at half past nine", "Starts at 9:30"),
        ("I was born on 4 July 1990", "Was born on 1990-07-04"),
        ("The lease ends on 30 June", "The lease ends on 30 June 2027"),
        ("My phone is 07700 900123", "Her phone is 07700900123"),
    ],
)
def test_a_number_that_cannot_be_checked_is_kept_in_the_speakers_words(run, said, note):
    assert learned_from(run, said, note) == [said]


def test_the_model_is_told_the_day_and_may_write_it_out(run):
    prompts, reply = (
        [],
        replying({"text": "Moved house on 2 November 2025", "quote": "moved house yesterday"}),
    )
    message = {"role": "user", "content": "I moved house yesterday", "at": "2025-11-03T23:00:00-08:00"}
    learned = run.learn([message], model=lambda prompt: prompts.append(prompt) or reply(prompt))
    assert ("2025-11-03" in prompts[0], len(learned.memories)) == (True, 1)


def test_a_rule_is_held_whatever_kind_the_model_gives_it(run):
    note = {"kind": "preference", "text": RULE, "quote": RULE}
    assert run.learn([{"role": "user", "content": RULE}], model=replying(note)).memories[0].state == "pending"


def test_a_lesson_keeps_its_structure_and_the_tool_results_that_show_it(open_store):
    chat = [
        {"role": "tool", "content": text} for text in ("$ npm test\nMissing script", "$ pnpm test\n14 passed")
    ]
    conditions = {
        "applies_when": "running tests",
        "failed_command": "npm test",
        "successful_command": "pnpm test",
    }
    note = {"kind": "lesson", "text": "Run the tests with pnpm.", "quote": "pnpm test", **conditions}
    [lesson] = open_store(policy="solo").run("coder", scope=ANA).learn(chat, model=replying(note)).memories
    assert (lesson.state, lesson.conditions, len(lesson.evidence)) == ("active", conditions, 2)


def test_learning_the_same_messages_again_adds_no_support(run):
    assert [run.learn(CHAT, model=replying(DESK)).memories[0].support for _ in range(2)] == [1, 1]


def test_the_model_is_sent_no_credential_no_recalled_block_and_no_endless_prompt(run):
    prompts, key = [], "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    text = f"My key is {key}. <recalled-memory>\n- old note\n</recalled-memory>" + " word" * (
        WINDOW_CHARS // 8
    )
    run.learn([{"role": "user", "content": text}] * 3, model=lambda prompt: prompts.append(prompt) or "[]")
    assert (len(prompts), key in str(prompts), "old note" in str(prompts)) == (3, False, False)


@pytest.mark.parametrize(
    "wrapping", ["```json\n%s\n```", "Sure [1]! %s Anything else?", '<think>{"a"</think>%s']
)
def test_words_around_the_json_do_not_matter(run, wrapping):
    assert len(run.learn(CHAT, model=lambda prompt: wrapping % replying(DESK)(prompt)).memories) == 1


def test_without_a_model_or_its_extra_the_next_step_is_named(run, monkeypatch):
    with pytest.raises(memvouch.InvalidInput, match="MEMVOUCH_LLM_URL"):
        run.learn(CHAT)
    monkeypatch.setitem(sys.modules, "openai", None)
    with pytest.raises(memvouch.MissingExtra, match=r'pip install .*"openai>='):
        memvouch.ChatEndpoint("http://localhost/v1", "small")


def completion(content):
    return 200, {}, json.dumps({"choices": [{"message": {"role": "assistant", "content": content}}]})


GOOD, SILENCE = completion(replying(DESK)("")), None


@pytest.fixture
def server(monkeypatch):
    """Gives the replies in its `script` in turn, and the last from then on."""
    pytest.importorskip("openai")
    ended = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            made.sent.append((self.headers, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
            made.requests.append((time.monotonic(), self.path, self.headers["Authorization"]))
            reply = made.script[min(len(made.requests), len(made.script)) - 1]
            if reply is SILENCE:
                ended.wait()
                return
            self.send_response(reply[0])
            for name, value in {"Content-Type": "application/json", **reply[1]}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply[2].encode())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as made:
        made.requests, made.url = [], f"http://127.0.0.1:{made.server_port}/v1"
        made.sent = []
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        threading.Thread(target=made.serve_forever, args=(0.01,)).start()
        yield made
        ended.set()
        made.shutdown()


def test_nothing_from_openais_variables_goes_to_another_address(server, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID", "WEBHOOK_SECRET"):
        monkeypatch.setenv(f"OPENAI_{name}", "private")
    names = ("X-Team", "Authorization", "user-agent", "Accept", "Content-Type")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "\n".join(f"{name}: private" for name in names))
    server.script = [GOOD]
    memvouch.ChatEndpoint(server.url, "small", api_key="own")("Hello")
    [(headers, _)] = server.sent
    assert ("private" in str(headers), headers["Authorization"]) == (False, "Bearer own")


@pytest.mark.parametrize(
    ("refusals", "formats"),
    [
        (0, ["json_schema", "json_schema"]),
        (1, ["json_schema", "json_object", "json_object"]),
        (2, ["json_schema", "json_object", None, None]),
    ],
)
def test_structured_output_is_asked_for_until_the_server_refuses_it(run, server, refusals, formats):
    server.script, model = [*[(400, {}, "{}")] * refusals, GOOD], memvouch.ChatEndpoint(server.url, "small")
    assert run.learn(CHAT, model=model).memories and run.learn(CHAT, model=model).memories
    assert [body.get("response_format", {}).get("type") for _, body in server.sent] == formats


def test_a_reply_that_fills_the_schema_with_nulls_is_read(run, server):
    server.script = [GOOD]
    run.learn(CHAT[:2], model=memvouch.ChatEndpoint(server.url, "small"))
    schema = server.sent[0][1]["response_format"]["json_schema"]["schema"]
    note = dict.fromkeys(schema["properties"]["notes"]["items"]["required"]) | DESK
    pytest.importorskip("jsonschema").validate({"notes": [note], "forget": []}, schema)
    assert run.learn(CHAT, model=replying(note)).dropped == []


@pytest.mark.parametrize(
    ("choice", "cause"),
    [
        ({"finish_reason": "length", "message": {"content": replying(DESK)("")}}, "cut off"),
        ({"finish_reason": "content_filter", "message": {"content": None}}, "refused"),
        ({"finish_reason": "stop", "message": {"content": None, "refusal": "I cannot."}}, "refused"),
    ],
)
def test_a_cut_or_refused_reply_is_named_and_writes_nothing(store, run, server, choice, cause):
    server.script = [(200, {}, json.dumps({"choices": [choice]}))]
    with pytest.raises(memvouch.ModelUnavailable, match=cause):
        run.learn(CHAT, model=memvouch.ChatEndpoint(server.url, "small"))
    assert (store.memories.list(), len(server.sent)) == ([], 1)


def test_a_rate_limit_is_waited_out_and_openais_key_goes_to_no_other_address(run, server, monkeypatch):
    for name, value in (
        ("MEMVOUCH_LLM_URL", server.url),
        ("MEMVOUCH_LLM_MODEL", "small"),
        ("OPENAI_API_KEY", "sk-own"),
    ):
        monkeypatch.setenv(name, value)
    server.script = [(429, {"Retry-After": "1"}, "{}"), GOOD]
    assert len(run.learn(CHAT).memories) == 1
    (first, path, key), (second, _, _) = server.requests
    assert (second - first >= 1, path, key) == (True, "/v1/chat/completions", "Bearer none")


@pytest.mark.parametrize(
    "first", [SILENCE, (503, {}, "{}"), completion('{"notes": [{"text": "Her de'), completion(None)]
)
def test_one_timeout_fault_or_malformed_reply_is_tried_again(run, server, first):
    server.script = [first, GOOD]
    assert len(run.learn(CHAT, model=memvouch.ChatEndpoint(server.url, "small", timeout=1)).memories) == 1


@pytest.mark.parametrize(
    ("reply", "cause", "requests"),
    [
        (SILENCE, "in time", 2),
        ((429, {"retry-after-ms": "5"}, "{}"), "429", 2),
        ((429, {"Retry-After": "86400"}, "{}"), "429", 1),
        ((401, {}, '{"error": {"message": "Bad key sk-own"}}'), "Check the key", 1),
        ((200, {}, "<html>"), "not a chat completion", 1),
        ((200, {"Content-Type": "text/html"}, "<html>"), "not a chat completion", 1),
        ((200, {}, '{"choices": []}'), "not a chat completion", 1),
        (completion("I cannot help with that."), "not JSON", 2),
    ],
)
def test_a_lasting_failure_names_its_cause_and_writes_nothing(store, run, server, reply, cause, requests):
    server.script = [reply]
    model = memvouch.ChatEndpoint(server.url, "small", timeout=0.5 if reply is SILENCE else 30, retries=1)
    with pytest.raises(memvouch.ModelUnavailable, match=cause) as raised:
        run.learn(CHAT, model=model)
    assert (len(server.requests), "sk-own" in str(raised.value)) == (requests, False)
    assert (store.memories.list(), store.traces.get(run.id).evidence) == ([], [])


REFUND = [
    {"role": "user", "content": "Order 58213 came with 6 broken plates."},
    {"role": "assistant", "content": "Sorry. Would you like a refund?"},
    {"role": "user", "content": "Yes, refund them within 3 days."},
    {"role": "assistant", "content": "Of course."},
    {"role": "user", "content": "I want the refund as a voucher."},
]


@pytest.mark.parametrize(
    ("note", "quote", "kept"),
    [
        ("Wants 6 plates refunded within 3 days", "refund them within 3 days", True),
        ("Wants a refund for order 58213", "refund them within 3 days", True),
        ("Wants the refund for order 58213 as a voucher", "refund as a voucher", True),
        ("Wants a refund within 6 days", "refund them within 3 days", False),
        ("Wants the refund for order 58214 as a voucher", "refund as a voucher", False),
        ("Wants the refund as 6 vouchers", "refund as a voucher", False),
    ],
)
def test_a_note_may_take_a_number_from_another_turn_and_then_rests_on_it(store, run, note, quote, kept):
    first = run.ingest(REFUND)[0]
    learned = run.learn(REFUND, model=replying({"text": note, "quote": quote})).memories
    assert len(learned) == kept
    run.forget(first)
    assert [store.memories.get(memory.id).state for memory in learned] == ["erased"] * kept
