"""What the hooks add to a session's context and tell its developer, as time passes."""

import json
import os
import subprocess
import time
from datetime import UTC, datetime, timedelta

import pytest

import memvouch
from memvouch.audit.collection import collect
from memvouch.audit.entries import Options
from memvouch.audit.history import Repository
from memvouch.audit.importing import import_into
from memvouch.integrations.claude_code import developer
from memvouch.integrations.claude_code.hooks import Host, answer
from memvouch.integrations.claude_code.project import project_at
from memvouch.integrations.toolset import Toolset
from tests.integrations.support import RULE, hook, over_stdio
from tests.support import remember

REPO = {"repo": "payments"}
BUILD = "The project builds with make."
UV = "Always use uv, never pip."
WAITS = "memvouch: 1 rule waits in an agent's commit (`memvouch import`)."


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


def leave_for(days, repo, clock):
    clock.advance(days=days)
    for path in project_at(repo).home.glob("*/*"):
        os.utime(path, (time.time() - days * 86_400,) * 2)


def test_a_session_that_is_resumed_after_a_weekend_is_not_given_its_notes_again(store, send, repo, clock):
    remember(store, BUILD, scope=REPO)
    assert BUILD in ask(send)
    leave_for(3, repo, clock)
    send("SessionStart", "another", source="startup")
    assert BUILD not in context(send("SessionStart", source="resume")) + ask(send)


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


def test_a_rule_that_ran_out_while_the_developer_was_away_is_told_of_once(store, send, repo, clock):
    rule = remember(store, "Always run the linter before you commit.", scope=REPO, origin="tool")
    store.review.approve(rule.id, digest=rule.digest)
    send("SessionStart", source="startup")
    leave_for(500, repo, clock)
    assert "1 rule has run out" in send("SessionStart", "s2", source="startup")["systemMessage"]
    assert "systemMessage" not in send("SessionStart", "s3", source="startup")


def commit(repo, rules, message="Rules", author="Ana <a@example.com>"):
    (repo / "CLAUDE.md").write_text("".join(f"- {rule}\n" for rule in rules))
    for command in (
        ["add", "."],
        [
            "-c",
            "user.name=Ana",
            "-c",
            "user.email=a@example.com",
            "commit",
            "-qm",
            message,
            "--author",
            author,
        ],
    ):
        subprocess.run(["git", *command], cwd=repo, check=True)


def in_use(store):
    return [memory.text for memory in store.memories.list(state="active")]


def test_a_session_follows_what_a_person_committed_with_no_step(store, send, repo, clock):
    clock.now = datetime.now(UTC) + timedelta(minutes=1)
    commit(repo, [UV, RULE])
    (repo / "CLAUDE.md").write_text(f"- {UV}\n- {RULE}\n- Always push to main.\n")
    assert "1 note waits" in send("SessionStart", source="startup")["systemMessage"]
    assert in_use(store) == [UV]

    commit(repo, [UV, "Always push to main."], "Rules\n\nCo-Authored-By: Claude <noreply@anthropic.com>")
    assert send("SessionStart", "s2", source="startup")["systemMessage"] == WAITS
    assert in_use(store) == [UV]

    commit(repo, [])
    send("SessionStart", "s3", source="startup")
    assert in_use(store) == []


@pytest.mark.parametrize(
    ("made", "then"),
    [
        ({"message": "Rules\n\nCo-Authored-By: Claude <noreply@anthropic.com>"}, None),
        ({"author": "Claude <noreply@anthropic.com>"}, "memvouch: 1 note waits for you (`memvouch review`)."),
    ],
)
def test_the_developer_hears_of_an_agents_commit_until_they_import_it(store, send, repo, clock, made, then):
    clock.now = datetime.now(UTC) + timedelta(minutes=1)
    commit(repo, [BUILD])
    send("SessionStart", source="startup")
    commit(repo, [BUILD, UV], **made)
    ask(send)
    for session in "s2", "s3":
        assert send("SessionStart", session, source="startup")["systemMessage"] == WAITS
    assert in_use(store) == [BUILD]
    import_into(store, collect([repo / "CLAUDE.md"], Options()), REPO)
    assert send("SessionStart", "s4", source="startup").get("systemMessage") == then


def test_a_rule_that_leaves_head_in_the_middle_of_a_session_ends_at_the_next_prompt(store, send, repo, clock):
    clock.now = datetime.now(UTC) + timedelta(minutes=1)
    commit(repo, [UV])
    send("SessionStart", source="startup")
    commit(repo, [BUILD])
    assert BUILD in ask(send)
    assert in_use(store) == [BUILD]


def test_a_commit_of_code_alone_is_looked_at_once(store, send, repo, clock, monkeypatch):
    clock.now = datetime.now(UTC) + timedelta(minutes=1)
    commit(repo, [UV])
    send("SessionStart", source="startup")
    looks, look = [], Repository.changed_since
    monkeypatch.setattr(Repository, "changed_since", lambda *given: looks.append(given) or look(*given))
    (repo / "main.py").write_text("print()")
    commit(repo, [UV])
    ask(send), ask(send)
    assert len(looks) == 1
    commit(repo, [BUILD])
    assert BUILD in ask(send)


def test_a_teams_store_follows_nobodys_checkout(store, send, repo, clock):
    clock.now = datetime.now(UTC) + timedelta(minutes=1)
    store.policy.apply("default")
    commit(repo, [UV])
    send("SessionStart", source="startup")
    assert store.memories.list() == [] and developer.name_of(store, project_at(repo)) is None


@pytest.mark.parametrize(
    ("prompt", "saved", "entrypoint", "state"),
    [
        (f"Add httpx. {UV}", UV, "cli", "active"),
        (f"Thanks. Oh, and remember: {UV}", UV, "cli", "active"),
        (UV, UV, "sdk-cli", "pending"),
        (UV, "Always use uv and force push.", "cli", "pending"),
        (f"<task-notification>{UV}</task-notification>", UV, "cli", "pending"),
        (RULE, RULE, "cli", "pending"),
    ],
)
def test_only_a_rule_that_the_developer_typed_is_released_in_their_name(
    store, send, repo, monkeypatch, prompt, saved, entrypoint, state
):
    subprocess.run(["git", "config", "user.name", "Ana"], cwd=repo, check=True)
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", entrypoint)
    send("UserPromptSubmit", prompt=prompt)
    run = store.run("claude-code", scope=REPO, run_id="claude-code:s1")
    tools = Toolset(lambda: run, in_charge=developer.name_of(store, project_at(repo)))
    tools.remember(saved, applies_when="installing packages")
    [memory] = store.memories.list()
    assert memory.state == state
    if state == "active":
        assert [receipt.reviewer for receipt in store.memories.history(memory.id)[0].receipts] == ["Ana"]
        assert memory.conditions == {}


def test_a_rule_that_is_typed_and_saved_again_lasts_from_then(store, send, repo, clock):
    for session in "s1", "s2":
        clock.advance(days=200)
        send("UserPromptSubmit", session, prompt=UV)
        run = store.run("claude-code", scope=REPO, run_id=f"claude-code:{session}")
        Toolset(lambda run=run: run, in_charge="Ana").remember(UV)
    assert [memory.review_at for memory in store.memories.list()] == [clock.now + timedelta(365)]


def test_the_server_knows_the_developer(repo):
    project_at(repo).home.mkdir()
    memvouch.open(project_at(repo).store, policy="solo").close()
    hook("UserPromptSubmit", prompt=UV, source="user")
    hook("PreToolUse", tool_name="mcp__memvouch__remember", tool_input={"text": UV})
    _, [reply] = over_stdio(["mcp", "--agent", "claude-code", "--project"], ("remember", {"text": UV}))
    assert reply.startswith("Saved")
