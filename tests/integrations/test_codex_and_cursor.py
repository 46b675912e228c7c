"""Codex's hooks and rollouts, and Cursor's hooks, in the shapes that each writes."""

import json
import tomllib

import pytest

import memvouch
from memvouch.api.methods import link_of
from memvouch.integrations.claude_code.project import project_at
from memvouch.integrations.cursor import event_of
from memvouch.operations.write.observe import recorded
from tests.integrations.support import command, hook, over_stdio
from tests.support import remember

REPO = {"repo": "payments"}
POLICY = {"profile": "solo", "actions": {"Bash(git push)": {}, "mcp__cloud__deploy": {"approval": "lead"}}}
PUSH = {"tool_input": {"command": "git push"}, "tool_use_id": "p"}


@pytest.fixture
def store(repo):
    project_at(repo).home.mkdir()
    with memvouch.open(project_at(repo).store, policy=POLICY) as store:
        yield store


class Codex:
    def __init__(self, home, session, **meta):
        self.session, self.rollout = session, home / f"sessions/2026/01/02/rollout-{session}.jsonl"
        self.rollout.parent.mkdir(parents=True, exist_ok=True)
        self.log("session_meta", id=session, **meta)

    def log(self, kind, **payload):
        with self.rollout.open("a") as file:
            print(
                json.dumps({"timestamp": "2026-01-02T10:00:00Z", "type": kind, "payload": payload}), file=file
            )

    def says(self, role, text, **fields):
        self.log(
            "response_item",
            type="message",
            role=role,
            content=[{"type": "input_text", "text": text}],
            **fields,
        )

    def hook(self, event, **fields):
        answer = hook(
            event, "--agent", "codex", session=self.session, transcript_path=str(self.rollout), **fields
        )
        specific = answer.get("hookSpecificOutput", {})
        if added := specific.get("additionalContext"):
            self.says("developer", added)
        return added or specific.get("permissionDecision")

    def runs(self, line, output, code):
        self.log("event_msg", type="item_completed", item={"id": line, "exit_code": code})
        self.hook(
            "PostToolUse",
            tool_name="Bash",
            tool_input={"command": line},
            tool_response=output,
            tool_use_id=line,
        )


def cursor(event, repo, *, agent="cursor", marks=0, **fields):
    given = {"hook_event_name": event, "conversation_id": "c1", "session_id": "c1", "cursor_version": "3.20"}
    given |= {"workspace_roots": [str(repo)], "transcript_path": None, "cwd": ""}
    payload = "\ufeff" * marks + json.dumps(given | fields) + "\r\n"
    return json.loads(command("hook", "--agent", agent, input=payload.encode()).stdout)


def evidence(store, agent, session):
    run = store.run(agent, scope=REPO, write_scope=REPO, run_id=f"{agent}:{session}")
    return sorted((item.origin, item.text.split("\n")[0], item.succeeded) for item in recorded(link_of(run)))


def test_codex_recalls_on_each_prompt_and_its_rollout_says_whether_a_command_worked(store, tmp_path):
    remember(store, "The staging database is in Frankfurt.", scope=REPO)
    codex = Codex(tmp_path, "s1")
    assert "Frankfurt" in codex.hook("UserPromptSubmit", prompt="Where is the staging database?")
    codex.hook("UserPromptSubmit", prompt="I own a boat.", agent_id="a1")
    codex.runs("npm test", "Missing script", 1)
    codex.runs("pnpm test", "14 passed", 0)
    assert evidence(store, "codex", "s1") == [
        ("tool", "$ npm test", False),
        ("tool", "$ pnpm test", True),
        ("user", "Where is the staging database?", None),
    ]
    lesson = {
        "text": "Run the tests with pnpm.",
        "failed_command": "npm test",
        "successful_command": "pnpm test",
    }
    codex.hook("PreToolUse", tool_name="mcp__memvouch__remember", tool_input=lesson)
    assert over_stdio(["mcp", "--agent", "codex", "--project"], ("remember", lesson))[1][0].startswith(
        "Saved"
    )


def test_a_revocation_stops_guarded_actions_in_a_codex_session_and_in_its_forks(store, tmp_path):
    note, first = remember(store, "The staging database is in Frankfurt.", scope=REPO), Codex(tmp_path, "s1")
    first.hook("SessionStart", source="startup")
    first.hook("UserPromptSubmit", prompt="Where is the staging database?")
    assert first.hook("PreToolUse", tool_name="Bash", **PUSH) is None
    store.memories.revoke(note.id, reason="Wrong.")
    fork, orphan = Codex(tmp_path, "s2", forked_from_id="s1"), Codex(tmp_path, "s3", forked_from_id="gone")
    new = Codex(tmp_path, "s4")
    for session, source in ((fork, "fork"), (orphan, "fork"), (new, "startup")):
        session.hook("SessionStart", source=source)
    decided = [one.hook("PreToolUse", tool_name="Bash", **PUSH) for one in (first, fork, orphan, new)]
    assert decided == ["deny", "deny", "deny", None]


@pytest.mark.parametrize(("source", "typed"), [("cli", ["I live in Oslo."]), ({"subagent": "review"}, [])])
def test_of_a_rollout_only_what_a_person_typed_and_the_replies_are_kept(store, tmp_path, source, typed):
    codex = Codex(tmp_path, "s1", source=source)
    harness = {"content_item_metadata": [{"provenance": {"type": "harness"}}]}
    codex.says("developer", "Be brief.")
    codex.says("user", "# AGENTS.md instructions for /work\n\nUse tabs.")
    codex.says("user", "<environment_context>\n<cwd>/work</cwd></environment_context>")
    codex.says("user", "Carry on with the goal.", internal_chat_message_metadata_passthrough=harness)
    codex.says("user", "I live in Oslo.")
    codex.log("event_msg", type="user_message", message="I live in Oslo.")
    codex.log("response_item", type="reasoning", content=[{"type": "reasoning_text", "text": "Hm."}])
    codex.log("response_item", type="function_call", name="exec_command", arguments="{}")
    codex.says("assistant", "The port is busy.")
    assert command("ingest", codex.rollout).exit_code == 0
    kept = [(memory.origin, memory.text) for memory in store.memories.list()]
    assert kept == [*(("user", text) for text in typed), ("agent", "The port is busy.")]


def test_cursor_recalls_on_each_prompt_and_gives_evidence_from_its_tools(store, repo):
    note = remember(store, "The staging database is in Frankfurt.", scope=REPO)
    assert "cursor:c1" in cursor("sessionStart", repo)["additional_context"]
    asked = cursor("beforeSubmitPrompt", repo, prompt="Where is the staging database?")
    assert "Frankfurt" in asked["additional_context"]
    failure = {"error_message": "Missing script", "failure_type": "error", "is_interrupt": False}
    cursor("postToolUseFailure", repo, tool_name="Shell", tool_input={"command": "npm test"}, **failure)
    result = json.dumps({"output": "Done", "exitCode": 0})
    cursor("postToolUse", repo, tool_name="Shell", tool_input={"command": "pnpm test"}, tool_output=result)
    cursor("postToolUseFailure", repo, tool_name="Shell", **PUSH, failure_type="permission_denied")
    assert evidence(store, "cursor", "c1") == [
        ("tool", "$ npm test", False),
        ("tool", "$ pnpm test", True),
        ("user", "Where is the staging database?", None),
    ]
    assert cursor("preToolUse", repo, tool_name="Shell", **PUSH) == {}
    store.memories.revoke(note.id, reason="Wrong.")
    denied = cursor("preToolUse", repo, tool_name="Shell", **PUSH)
    assert (denied["permission"], "new chat" in denied["agent_message"]) == ("deny", True)


@pytest.mark.parametrize("marks", [1, 2])
def test_cursors_payloads_from_windows_meet_the_gate(store, repo, marks):
    assert cursor("preToolUse", repo, marks=marks, tool_name="MCP:deploy")["permission"] == "deny"
    assert event_of({"workspace_roots": ["/c:/work/shop"]})["cwd"] == "c:/work/shop"


def test_claude_codes_hook_keeps_out_of_a_chat_in_cursor(store, repo):
    for event in ("sessionStart", "beforeSubmitPrompt", "preToolUse"):
        assert cursor(event, repo, agent="claude-code", prompt="I own a boat.") == {}
    assert store.traces.runs() == []


def test_cursors_mcp_tools_are_known_without_their_server(store, repo):
    assert cursor("preToolUse", repo, tool_name="MCP:deploy", tool_input="{}")["permission"] == "deny"
    cursor("beforeSubmitPrompt", repo, prompt="I prefer short answers.")
    note = {"text": "I prefer short answers."}
    assert cursor("preToolUse", repo, tool_name="MCP:remember", tool_input=json.dumps(note)) == {}
    over_stdio(["mcp", "--agent", "cursor", "--project"], ("remember", note))
    assert [(memory.origin, memory.run_id) for memory in store.memories.list()] == [("user", "cursor:c1")]


@pytest.mark.parametrize(
    ("agent", "theirs"),
    [
        ("cursor", {"version": 1, "hooks": {"preToolUse": [{"command": "./audit.sh"}]}}),
        ("codex", {"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "./audit.sh"}]}]}}),
    ],
)
def test_connecting_adds_hooks_beside_the_users_and_disconnecting_takes_only_those(repo, agent, theirs):
    pytest.importorskip("mcp")
    (path := repo / f".{agent}/hooks.json").parent.mkdir()
    path.write_text(json.dumps(theirs))
    for _ in range(2):
        assert command("connect", agent, "--yes").exit_code == 0
    groups = json.loads(path.read_text())["hooks"]
    [(event, [their_hook])] = theirs["hooks"].items()
    assert (groups[event][0], len(groups[event])) == (their_hook, 2)
    assert all(f"memvouch hook --agent {agent}" in str(hooks) for hooks in groups.values())
    command("disconnect", agent, "--yes")
    assert (json.loads(path.read_text()), [file.name for file in path.parent.iterdir()]) == (
        theirs,
        [path.name],
    )


def test_how_long_codex_waits_for_servers_is_left_as_its_user_set_it(repo):
    (path := repo / ".codex/config.toml").parent.mkdir()
    path.write_text("mcp_optional_startup_grace_ms = 0\n")
    for step in ("connect", "disconnect"):
        command(step, "codex", "--yes")
        assert tomllib.loads(path.read_text())["mcp_optional_startup_grace_ms"] == 0


def test_a_request_to_forget_is_heeded_each_time_that_it_is_typed(store, repo):
    run = store.run("cursor", scope=REPO, write_scope=REPO, run_id="cursor:c1")
    for number in (12, 40):
        run.ingest([{"role": "user", "content": f"My locker is number {number}."}])
        assert run.recall("Which locker is mine?").items
        cursor("beforeSubmitPrompt", repo, prompt="Forget my locker number.")
        assert run.recall("Which locker is mine?").items == []
