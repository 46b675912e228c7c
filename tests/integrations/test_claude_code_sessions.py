"""Sessions that are resumed or forked, with transcripts in the shape that Claude Code writes."""

import json

import pytest

import memvouch
from memvouch.integrations.claude_code import hooks
from memvouch.integrations.claude_code.project import project_at
from tests.integrations.support import hook
from tests.support import remember

REPO = {"repo": "payments"}
POLICY = {"profile": "solo", "actions": {"Bash(git push)": {}, "Bash(make live)": {"requires": ["tested"]}}}


@pytest.fixture
def store(repo):
    project_at(repo).home.mkdir()
    with memvouch.open(project_at(repo).store, policy=POLICY) as store:
        yield store


class Session:
    """As in Claude Code, a fork's transcript is written only after its first prompt."""

    def __init__(self, folder, id, source="startup", copied=""):
        self.id, self.transcript, self.unwritten = id, folder / f"{id}.jsonl", copied
        self.start(source)

    def send(self, event, **fields):
        answer = hook(event, session=self.id, transcript_path=str(self.transcript), **fields)
        return answer.get("hookSpecificOutput", {})

    def start(self, source):
        added = self.send("SessionStart", source=source)["additionalContext"]
        attachment = {"type": "hook_additional_context", "content": [added], "hookEvent": "SessionStart"}
        self.unwritten += json.dumps({"type": "attachment", "attachment": attachment}) + "\n"

    def ask(self, prompt):
        self.send("UserPromptSubmit", prompt=prompt)
        with self.transcript.open("a") as file:
            file.write(self.unwritten)
        self.unwritten = ""

    def fork(self, id, source="fork"):
        return Session(self.transcript.parent, id, source, self.transcript.read_text())

    def denial(self, line="git push"):
        answer = self.send("PreToolUse", tool_name="Bash", tool_input={"command": line}, tool_use_id="t1")
        return answer.get("permissionDecisionReason")


@pytest.fixture
def session(store, tmp_path):
    return Session(tmp_path, "first")


@pytest.fixture
def note(store, session):
    note = remember(store, "The release branch is called stable.", scope=REPO)
    session.ask("What is the release branch?")
    return note


def test_the_denial_names_what_the_person_can_do_in_claude_code(store, session, note):
    assert "themselves" in session.denial("make live") and "run.attest" not in session.denial("make live")
    store.memories.revoke(note.id, reason="Wrong.")
    assert "/clear" in session.denial() and "rebuild" not in session.denial()


def test_a_session_that_is_resumed_from_a_package_stays_tainted(store, session, note, repo, monkeypatch):
    store.memories.revoke(note.id, reason="Wrong.")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(repo / "web"))
    session.start("resume")
    assert "/clear" in session.denial()


def test_what_it_was_given_in_a_package_comes_back_with_it(store, session, repo, monkeypatch):
    session.ask("Hello")
    assert session.denial() is None
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(repo / "web"))
    session.start("resume")
    note = remember(store, "The bundler is esbuild.", scope={**REPO, "workspace": "web"})
    session.ask("Which bundler?")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(repo))
    session.start("resume")
    store.memories.revoke(note.id, reason="Wrong.")
    assert "/clear" in session.denial()


@pytest.mark.parametrize("source", ["fork", "resume", "startup"])
def test_forks_are_exposed_to_what_their_parent_held(store, session, note, tmp_path, source):
    child = session.fork("child", source)
    child.ask("Hello")
    grandchild = child.fork("grandchild", source)
    grandchild.ask("Hello")
    assert (child.denial(), grandchild.denial()) == (None, None)
    store.memories.revoke(note.id, reason="Wrong.")
    assert "/clear" in child.denial() and "/clear" in grandchild.denial()
    cleared = Session(tmp_path, "cleared", "clear")
    cleared.ask("Hello")
    assert cleared.denial() is None


def test_a_fork_is_not_tainted_by_what_its_parent_is_given_later(store, session, note):
    child = session.fork("child")
    later = remember(store, "The warehouse is in Oslo.", scope=REPO)
    session.ask("Where is the warehouse?")
    store.memories.revoke(later.id, reason="Wrong.")
    child.ask("Hello")
    assert (child.denial(), bool(session.denial())) == (None, True)


def test_a_fork_without_a_transcript_takes_no_guarded_action(session, note, monkeypatch):
    monkeypatch.setattr(hooks, "_TRANSCRIPT_SECONDS", 0)
    child = session.fork("child")
    assert ("/clear" in child.denial(), child.denial("ls")) == (True, None)


def test_a_prompt_is_evidence_without_what_claude_code_added(store, session):
    session.send("UserPromptSubmit", prompt="<bash-stdout>I live in Oslo.</bash-stdout>", source="user")
    session.send("UserPromptSubmit", prompt="<ide_selection>I live in Oslo.</ide_selection>Fix it")
    seen = store.traces.get("claude-code:first").evidence
    assert [store.memories.evidence(id)[0].text for id in seen] == ["Fix it"]
