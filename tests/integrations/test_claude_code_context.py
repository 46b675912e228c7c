"""What the hooks add to a session's context and tell its developer, as time passes."""

import json

import pytest

import memvouch
from memvouch.integrations.claude_code.hooks import Host, answer
from memvouch.integrations.claude_code.project import project_at
from tests.integrations.support import RULE
from tests.support import remember

REPO = {"repo": "payments"}
BUILD = "The project builds with make."


@pytest.fixture
def store(repo, clock):
    project_at(repo).home.mkdir()
    with memvouch.open(project_at(repo).store, policy="solo", clock=clock) as store:
        yield store


@pytest.fixture
def send(store, repo):
    def send(event, session="s1", **fields):
        payload = json.dumps({"hook_event_name": event, "session_id": session, **fields}).encode()
        answered = answer(payload, Host(lambda _: project_at(repo), lambda _: store, {}))
        assert "not working" not in answered.get("systemMessage", "")
        return answered

    return send


def context(answered):
    return answered.get("hookSpecificOutput", {}).get("additionalContext", "")


def ask(send, session="s1"):
    return context(send("UserPromptSubmit", session, prompt="How does the project build?"))


def test_a_note_is_added_once_to_each_context(store, send):
    remember(store, BUILD, scope=REPO)
    assert BUILD in ask(send)
    assert ask(send) == ""
    assert BUILD in ask(send, "another")
    assert BUILD not in context(send("SessionStart", source="resume")) + ask(send)
    for source in ("compact", "clear"):
        assert (context(send("SessionStart", source=source)) + ask(send) + ask(send)).count(BUILD) == 1


def test_a_note_that_has_changed_is_added_again(store, send):
    note = remember(store, BUILD, scope=REPO)
    ask(send)
    edit = store.review.revise(note.id, text="The project builds with just.")
    store.review.approve(edit.id, digest=edit.digest)
    assert "builds with just" in ask(send)


def test_the_developer_hears_in_one_line_what_waits(store, send, clock):
    assert "systemMessage" not in send("SessionStart", source="startup")
    rule = remember(store, "Always run the linter before you commit.", scope=REPO, origin="tool")
    remember(store, RULE, scope=REPO, origin="tool")
    remember(store, RULE, scope={"repo": "another"}, origin="tool")
    line = send("SessionStart", source="startup")["systemMessage"]
    assert line == "memvouch: 2 notes wait for you (`memvouch review`)."
    assert "systemMessage" not in send("SessionStart", source="compact")

    store.review.approve(rule.id, digest=rule.digest)
    clock.advance(days=366)
    assert "1 rule has run out" in send("SessionStart", "s2", source="startup")["systemMessage"]
    clock.advance(days=30)
    assert "systemMessage" not in send("SessionStart", "s3", source="startup")
