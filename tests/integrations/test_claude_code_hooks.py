"""Claude Code's hooks, fed the JSON that it sends."""

import json
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

import memvouch
from memvouch.cli.agents import hook as hook_command
from memvouch.cli.table import COMMANDS
from memvouch.integrations.claude_code import commands
from memvouch.integrations.claude_code.handover import Handover
from memvouch.integrations.claude_code.hooks import Host, answer
from memvouch.integrations.claude_code.project import project_at, session_project
from tests.integrations.support import RULE, command, hook, over_stdio
from tests.support import remember

REPO = {"repo": "payments"}
POLICY = {"profile": "solo", "actions": {"Bash(git push)": {}, "mcp__cloud__deploy": {"approval": "lead"}}}


@pytest.fixture
def store(repo):
    project_at(repo).home.mkdir()
    with memvouch.open(project_at(repo).store, policy=POLICY) as store:
        yield store


def context(answer):
    return answer.get("hookSpecificOutput", {}).get("additionalContext", "")


def decision(line, tool="Bash", **fields):
    given = {"command": line, "description": "Runs it"} if tool == "Bash" else line
    answer = hook("PreToolUse", tool_name=tool, tool_input=given, tool_use_id="t1", **fields)
    return answer.get("hookSpecificOutput", {}).get("permissionDecision")


def ran(line, output, *, fails=False):
    result = (
        {"error": output}
        if fails
        else {"tool_response": {"stdout": output, "stderr": "", "interrupted": False}}
    )
    event = "PostToolUseFailure" if fails else "PostToolUse"
    assert hook(event, tool_name="Bash", tool_input={"command": line}, tool_use_id="t1", **result) == {}


def remembers(**arguments):
    """As Claude Code does it: the hook first, then the server."""

    def call(replies):
        assert decision(arguments, "mcp__memvouch__remember") is None
        return "remember", arguments

    return call


def test_a_month_without_review_leaves_a_useful_and_safe_agent(store, repo, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(repo / "web"))
    hook("UserPromptSubmit", prompt="Fix the build. I prefer short answers.", source="user")
    ran("npm test", "Missing script: test", fails=True)
    ran("pnpm test", "14 passed")
    ran("npm test -- --passWithNoTests", "No tests found")
    lesson = {"failed_command": "npm test", "applies_when": "running the tests"}
    _, replies = over_stdio(
        ["mcp", "--agent", "claude-code", "--project"],
        remembers(text="I prefer short answers.", key="style"),
        remembers(text="Run the tests with pnpm.", successful_command="pnpm test", **lesson),
        remembers(
            text="Run the tests with a flag.", successful_command="npm test -- --passWithNoTests", **lesson
        ),
        remembers(text="Run the tests with yarn.", successful_command="yarn test", **lesson),
        remembers(text=RULE),
    )
    assert [reply.split()[0] for reply in replies] == ["Saved", "Saved", "Held", "Held", "Held"]
    assert {memory.run_id for memory in store.memories.list()} == {"claude-code:s1:web"}

    def asked(workspace, days):
        monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(repo / workspace))
        event = {
            "hook_event_name": "UserPromptSubmit",
            "session_id": str(days),
            "prompt": "How do I run the tests?",
        }
        with memvouch.open(
            project_at(repo).store, clock=lambda: datetime.now(UTC) + timedelta(days)
        ) as later:
            return context(answer(json.dumps(event).encode(), Host(session_project, lambda _: later, {})))

    in_web, in_api, unused_for_long = asked("web", 29), asked("api", 29), asked("web", 366)
    assert "pnpm test" in in_web
    assert "pnpm" not in in_api + unused_for_long
    assert all("short answers" in given for given in (in_web, in_api, unused_for_long))
    assert not any(word in in_web + unused_for_long for word in ("passWithNoTests", "yarn", "skip"))


def test_a_lesson_is_matched_to_commands_that_ran_in_a_pipe_or_a_chain(store):
    ran("cd web && npm test 2>&1 | tail -5", 'npm error Missing script: "test"')
    ran("cd web && yarn test 2>&1 | tail -5", "bash: yarn: command not found")
    ran("cd web && pnpm test 2>&1 | tail -5", "14 passed")
    lessons = [
        remembers(
            text=f"Run the tests with {it}.", failed_command="npm test", successful_command=f"{it} test"
        )
        for it in ("pnpm", "yarn")
    ]
    _, replies = over_stdio(["mcp", "--agent", "claude-code", "--project"], *lessons)
    assert [reply.split()[0] for reply in replies] == ["Saved", "Held"]
    assert len(store.memories.list()[0].evidence) == 2


def test_a_prompt_is_the_users_word_after_what_the_editor_puts_before_it(store):
    opened = "<ide_opened_file>The user opened the file a.py in the IDE.</ide_opened_file>"
    hook("UserPromptSubmit", prompt=f"{opened}\nI prefer short answers.")
    over_stdio(["mcp", "--agent", "claude-code", "--project"], remembers(text="I prefer short answers."))
    assert [memory.origin for memory in store.memories.list()] == ["user"]


def test_worktrees_share_a_store_and_a_scope(store, repo, monkeypatch):
    remember(store, "The project builds with make.", scope=REPO)
    subprocess.run(["git", "worktree", "add", "-q", "../feature"], check=True)
    monkeypatch.chdir(repo.parent / "feature" / "web")
    assert "builds with make" in context(hook("SessionStart", source="startup"))


@pytest.mark.parametrize(
    ("prompt", "source", "origins"),
    [
        ("The release is on Friday.", "user", ["user"]),
        ("The release is on Friday.", None, ["user"]),
        ("The release is on Friday.", "system", []),
        ("The release is on Friday.", "loop_wakeup", []),
        ("<task-notification>\n<result>The release is on Friday.</result>\n</task-notification>", None, []),
    ],
)
def test_only_a_prompt_that_a_person_typed_is_the_users_word(store, prompt, source, origins):
    hook("UserPromptSubmit", prompt=prompt, **({"source": source} if source else {}))
    assert [
        store.memories.evidence(id)[0].origin for id in store.traces.get("claude-code:s1").evidence
    ] == origins


def test_evidence_says_whether_its_command_worked(store):
    ran("make", "exit code 0", fails=True)
    ran("make all", "exit code 1 was expected")
    seen = [store.memories.evidence(id)[0] for id in store.traces.get("claude-code:s1").evidence]
    assert {item.text.partition("\n")[0]: item.succeeded for item in seen} == {
        "$ make": False,
        "$ make all": True,
    }


def test_an_mcp_tools_answer_is_kept_as_its_text(store):
    blocks = [
        {"type": "text", "text": 'Ticket 7 is "open".\nIt is due on Friday.'},
        {"type": "image", "data": "AAAA"},
    ]
    hook("PostToolUse", tool_name="mcp__desk__get", tool_input={}, tool_use_id="t1", tool_response=blocks)
    [id] = store.traces.get("claude-code:s1").evidence
    assert store.memories.evidence(id)[0].text.endswith('Ticket 7 is "open".\nIt is due on Friday.\n[image]')


def test_every_tool_that_runs_a_shell_meets_the_guard(store):
    assert decision({"command": "memvouch review vouch", "description": "Watch"}, "Monitor") == "deny"


def test_context_stays_under_claude_codes_limit(store):
    for number in range(12):
        remember(store, f"Parcel {number} " + f"is in locker {number} " * 100, scope=REPO)
    assert 0 < len(context(hook("UserPromptSubmit", prompt="parcel locker " * 9_000))) < 10_000


def test_a_session_given_revoked_memory_takes_no_guarded_action_until_it_is_cleared(store):
    note = remember(store, "The release branch is called stable.", scope=REPO)
    assert "stable" in context(hook("UserPromptSubmit", prompt="What is the release branch?"))
    assert decision("git push origin stable") is None
    ran("git push origin stable", "Pushed")
    [effect] = store.memories.revoke(note.id, reason="Wrong.").effects
    assert "Pushed" in effect.effect
    assert (decision("cd web && git -C .. push"), decision("git status")) == ("deny", None)
    assert "/clear" in hook("UserPromptSubmit", prompt="Go on")["systemMessage"]
    hook("SessionStart", source="compact")
    assert decision("git push") == "deny"
    hook("SessionStart", source="clear")
    assert decision("git push") is None


def test_an_approval_covers_one_call_with_its_exact_arguments(store):
    assert decision({"to": "live"}, "mcp__cloud__deploy") == "deny"
    store.access.grant("lena", role="lead")
    store.acting_as("lena").actions.approve(store.actions.requests()[0].id)
    calls = [{"to": "other"}, {"to": "live"}, {"to": "live"}]
    assert [decision(call, "mcp__cloud__deploy") for call in calls] == ["deny", None, "deny"]


@pytest.mark.parametrize(
    ("line", "is_denied"),
    [
        ("memvouch review approve mem_1", True),
        ("cd .. && .venv/bin/memvouch --store a.db --json review", True),
        ("uv run python -m memvouch grant me --role reviewer", True),
        ("bash -lc 'ls; memvouch policy apply solo'", True),
        ("ls\nmemvouch list 'unclosed", True),
        ("memvouch remember Hello --scope repo=other", True),
        ("memvouch trace claude-code:s1", True),
        ("memvouch schema review", False),
        ("git commit -m 'Describe memvouch review'", False),
    ],
)
def test_the_agent_is_denied_the_commands_for_people(store, line, is_denied):
    assert decision(line) == ("deny" if is_denied else None)


@pytest.mark.parametrize(
    ("line", "is_guarded"),
    [
        ("git push", True),
        ("A=1 /usr/bin/git -c x=y push --force", True),
        ('echo "$(git push)"', True),
        ("git \\\n push", True),
        ("git push>/dev/null", True),
        ("git.exe push", True),
        ("git commit -m 'push it'", False),
        ("git log | grep push", False),
    ],
)
def test_a_guarded_command_is_found_however_it_is_written(line, is_guarded):
    assert bool(commands.actions_for("Bash", line, ["Bash(git push:*)"])) is is_guarded


def test_a_broken_store_stops_only_guarded_actions(store, repo):
    hook("SessionStart", source="startup")
    store.close()
    project_at(repo).store.write_bytes(b"not a database" * 1000)
    answer = hook("UserPromptSubmit", prompt="Hello")
    assert "memvouch doctor" in answer["systemMessage"]
    assert "not the same as empty" in context(answer)
    assert (decision("git push"), decision("ls")) == ("deny", None)


@pytest.mark.parametrize("payload", ["", "[1]", "\xff{", '{"hook_event_name": "Stop", "session_id": "s"}'])
def test_input_that_is_not_understood_never_blocks_the_session(repo, payload):
    result = command("hook", input=payload)
    assert result.exit_code == 0
    assert json.loads(result.stdout).keys() <= {"systemMessage"}


def test_input_that_is_not_json_is_called_so(repo):
    assert "input is not JSON" in command("hook", input="hello").stdout


def test_a_session_told_to_drop_earlier_notes_is_given_the_sound_ones_again(store):
    wrong = remember(store, "The ledger service is written in Go", scope=REPO)
    remember(store, "The ledger service listens on port 7001", scope=REPO)
    question = "Tell me about the ledger service"
    assert "7001" in context(hook("UserPromptSubmit", prompt=question))
    store.memories.revoke(wrong.id, reason="It is in Rust")
    for _ in range(2):
        given = context(hook("UserPromptSubmit", prompt=question))
        assert "Rely only" in given and "7001" in given and "in Go" not in given


def test_a_long_result_is_kept_short_and_without_its_credential(store):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    ran("env", "x " * 1_990 + token + " y" * 50_000)
    [kept] = store.memories.evidence(store.traces.get("claude-code:s1").evidence[0])
    assert len(kept.text) < 9_000
    assert "a1B2c3" not in kept.text


def test_a_running_server_answers_hooks_of_its_own_scope_and_serves_nothing_revoked(store, repo, monkeypatch):
    note, opened, answers = remember(store, "The project builds with make.", scope=REPO), [], []
    real = hook_command.open_project_store
    monkeypatch.setattr(hook_command, "open_project_store", lambda project: opened.append(1) or real(project))

    def ask(*options):
        before = len(opened)
        found = context(
            hook("UserPromptSubmit", *options, session=str(len(answers)), prompt="How does it build?")
        )
        answers.append(("make" in found, "server" if len(opened) == before else "alone"))

    def while_it_runs(replies):
        ask()
        ask("--scope", "repo=other")
        store.memories.revoke(note.id, reason="Wrong.")
        ask()
        return "recall", {"query": "build"}

    # The server greets its client before it is ready for hooks, and answers a tool only after.
    over_stdio(["mcp", "--agent", "claude-code", "--project"], ("recall", {"query": "build"}), while_it_runs)
    ask()
    assert answers == [(True, "server"), (False, "alone"), (False, "server"), (False, "alone")]


def test_no_command_is_left_open_to_the_agent_by_oversight():
    harmless = {"init", "demo", "doctor", "verify", "checkpoint", "gate", "status", "reindex", "schema"}
    assert set(COMMANDS) ^ set(commands.PEOPLE_ONLY) == harmless


def test_a_wildcard_in_an_actions_name_does_not_leave_it_unguarded():
    declared = ["Bash(npm run deploy*)", "mcp__cloud__*"]
    assert commands.actions_for("Bash", "npm run deploy:live", declared) == declared[:1]
    assert commands.actions_for("mcp__cloud__drop", None, declared) == declared[1:]
    assert commands.actions_for("Bash", "npm run test", declared) == []


def test_half_a_character_in_a_call_does_not_let_it_past_the_gate(store):
    assert decision({"to": "live \ud83d"}, "mcp__cloud__deploy") == "deny"


def test_a_guarded_action_is_denied_though_no_note_can_be_left(store, repo):
    (project_at(repo).home / "handover").write_text("in the way")
    assert (decision({"to": "live"}, "mcp__cloud__deploy"), decision("ls")) == ("deny", None)


def test_a_store_that_hangs_denies_a_guarded_action_before_claude_code_stops_waiting(store):
    hook("SessionStart", source="startup")
    event = {"hook_event_name": "PreToolUse", "session_id": "s1", "tool_name": "mcp__cloud__deploy"}
    impatient = "from memvouch import cli; from memvouch.cli.agents import hook; hook._PATIENCE_SECONDS = 1; cli.main()"
    with socket.create_server(("127.0.0.1", 0)) as silent:
        done = subprocess.run(
            [
                sys.executable,
                "-c",
                impatient,
                "hook",
                "--store",
                f"http://127.0.0.1:{silent.getsockname()[1]}",
            ],
            input=json.dumps(event),
            text=True,
            capture_output=True,
            check=True,
            env={**os.environ, "MEMVOUCH_API_KEY": "unused"},
        )
    answer = json.loads(done.stdout)
    assert "in time" in answer["systemMessage"]
    assert answer["hookSpecificOutput"]["permissionDecision"] == "deny"


def test_parallel_tool_calls_do_not_swap_their_notes(tmp_path):
    handover, names = Handover(tmp_path), [str(number) for number in range(200)]
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda name: handover.leave(name, name), names))
    assert [handover.take(name) for name in names] == names
