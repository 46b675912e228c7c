import os
import select
import subprocess
import sys
import time

import pytest

from tests.support import remember

LESSON = "Run the unit tests from the web folder"


@pytest.fixture
def held(cli):
    return cli.note(LESSON, "--kind", "lesson")


class Terminal:
    """A real command on a real pseudo-terminal of 80 columns."""

    def __init__(self, *words):
        self.termios = pytest.importorskip("termios")
        self.ours, theirs = os.openpty()
        self.termios.tcsetwinsize(theirs, (24, 80))
        environment = os.environ | {"NO_COLOR": "1", "TERM": "dumb", "COLUMNS": "80"}
        command = [sys.executable, "-m", "memvouch", *words]
        self.process = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment)
        self.theirs = theirs
        self.unread = b""

    def until(self, text):
        while text.encode() not in self.unread:
            assert select.select([self.ours], [], [], 60)[0], self.unread.decode()
            self.unread += os.read(self.ours, 4096)
        seen, _, self.unread = self.unread.partition(text.encode())
        return seen.decode()

    def press(self, key):
        """Once the menu is drawn and the terminal is raw: what is typed earlier is thrown away."""
        screen, deadline = self.until("q quit"), time.monotonic() + 60
        while self.termios.tcgetattr(self.theirs)[3] & self.termios.ICANON:
            assert time.monotonic() < deadline
            time.sleep(0.01)
        self.type(key)
        return screen

    def type(self, text):
        os.write(self.ours, text.encode())

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.wait()
        os.close(self.ours)
        os.close(self.theirs)


def test_on_a_terminal_one_key_decides_each_note(cli, library):
    waiver = remember(library, "The sandbox is \x1b[2Jdown", origin="tool", risk="weakening")
    edited, skipped = (remember(library, text, kind="lesson") for text in (LESSON, "Build with make dist"))
    with Terminal("review") as terminal:
        screen = terminal.press("r")
        for shown in (waiver.id, waiver.evidence[0], "Temporary waiver: The sandbox is", "⟨U+001B⟩[2Jdown"):
            assert shown in " ".join(screen.split())
        assert max(map(len, screen.splitlines())) <= 80
        terminal.press("e")
        terminal.until("> ")
        terminal.type("Run the unit tests from the api folder\n")
        assert "api folder" in terminal.press("a").rpartition("The model would get")[2]
        terminal.press("s")
        terminal.until("1 rejected, 1 revised, 1 approved, 1 skipped.")
        assert terminal.process.wait(60) == 0
    now = [library.memories.get(note.id) for note in (waiver, edited, skipped)]
    assert [memory.state for memory in now] == ["rejected", "active", "pending"]
    assert now[1].text == "Run the unit tests from the api folder"


def test_a_key_never_approves_an_edit_made_after_the_screen_was_drawn(library, held):
    with Terminal("review") as terminal:
        terminal.until("The model would get")
        library.review.revise(held["id"], text="Run the unit tests from the api folder")
        terminal.press("a")
        screen = terminal.press("\x03")
        assert "has changed" in screen
        assert "api folder" in screen
        assert terminal.process.wait(60) == 130
    assert library.memories.get(held["id"]).state == "pending"


def test_erase_on_a_terminal_asks_and_takes_no_for_an_answer(cli, held):
    with Terminal("erase", held["id"]) as terminal:
        assert "Erase 1 memory" in terminal.until("[y/N]")
        terminal.type("\n")
        assert terminal.process.wait(60) == 130
    assert cli.json("show", held["id"])["text"] == LESSON


def test_the_owner_approves_a_typed_note_by_the_digest_in_the_listing(cli, held):
    memory_id, digest = next(line for line in cli("review").stdout.splitlines() if "mem_" in line).split()[:2]
    assert cli.json("review", "approve", memory_id, "--digest", digest)["state"] == "active"
    assert cli.json("review") == []


def test_an_approval_needs_the_digest_of_the_present_revision(cli, held):
    assert "--digest" in cli.error("review", "approve", held["id"])
    assert "at least" in cli.error("review", "approve", held["id"], "--digest", held["digest"][:2])
    revised = cli.json("review", "revise", held["id"], "--text", "Build with make dist", "--scope", "repo=a")
    assert (revised["text"], revised["scope"]) == ("Build with make dist", {"repo": "a"})
    assert "has changed" in cli.error("review", "approve", held["id"], "--digest", held["digest"], code=5)


@pytest.mark.parametrize(
    ("words", "named"),
    [("--scope repo=a vouch", "--scope"), ("--bypass queue", "--bypass"), ("revise A", "--text")],
)
def test_an_option_is_never_silently_ignored(cli, held, words, named):
    assert named in cli.error("review", *words.split())


def test_a_reviewer_and_a_releaser_each_do_their_part(cli, held):
    cli("grant", "rita", "--role", "reviewer")
    cli("grant", "remy", "--role", "releaser")
    approved = cli.json("review", "approve", held["id"], "--digest", held["digest"], "--as", "rita")
    assert approved["state"] == "approved"
    assert held["id"] in cli("review").stdout.partition("review release")[2]
    cli.error("review", "release", held["id"], "--as", "rita", code=4)
    release = ("review", "release", held["id"], "--as", "remy", "--digest")
    assert "has changed" in cli.error(*release, "0" * 16, code=5)
    assert cli.json(*release, held["digest"][:16])["state"] == "active"


def test_a_bypass_is_listed_apart_and_approved_only_after_a_misreading(cli):
    note = cli.note("The side gate opens at nine", "--risk", "bypass")
    assert cli.json("review") == []
    assert "review --bypass" in cli("review").stdout
    assert [item["id"] for item in cli.json("review", "--bypass")] == [note["id"]]
    cli.error("review", "approve", note["id"], "--digest", note["digest"], code=4)
    reread = cli.json("review", "misread", note["id"], "--digest", note["digest"], "--risk", "none")
    assert cli.json("review", "approve", note["id"], "--digest", reread["digest"])["state"] == "active"


def test_a_rejection_keeps_its_reason(cli, held):
    assert "wrong folder" in cli.json("review", "reject", held["id"], "--reason", "wrong folder")["reason"]


def test_vouching_releases_only_the_harmless_imports(cli, library, held):
    imported = remember(library, "The van is red", origin="agent", untraceable=True)
    assert [memory["id"] for memory in cli.json("review", "vouch")] == [imported.id]
    assert [item["id"] for item in cli.json("review")] == [held["id"]]


@pytest.mark.parametrize(
    ("typed", "gap", "approved"),
    [("a", 0.55, 1), ("", 0.03, 0), ("r already known", 0.03, 0)],
    ids=["a key held down", "a key that is already repeating", "a reason"],
)
def test_on_a_terminal_only_a_key_pressed_alone_decides(library, typed, gap, approved):
    for text in (LESSON, "Build with make dist", "Deploy from the release branch"):
        remember(library, text, kind="lesson")
    with Terminal("review") as terminal:
        terminal.press(typed or "a")
        time.sleep(gap)
        for _ in range(40):
            terminal.type("a")
            time.sleep(0.03)
        terminal.press("q")
        assert terminal.process.wait(60) == 0
    states = sorted(memory.state for memory in library.memories.list())
    assert states == ["active"] * approved + ["pending"] * (3 - approved)


def test_a_note_is_narrowed_approved_and_reopened_by_the_commands_that_are_printed(cli, held):
    limits = ("--scope", "workspace=web", "--until", "2099-01-01")
    printed = cli("review", "narrow", held["id"], "--digest", held["digest"], *limits)
    digest = (printed.stdout + printed.stderr).partition("--digest ")[2].split()[0]
    approved = cli.json("review", "approve", held["id"], "--digest", digest)
    assert approved["scope"] == held["scope"] | {"workspace": "web"}
    assert approved["expires_at"].startswith("2099-01-01")
    assert cli.json("review", "reopen", held["id"], "--digest", digest)["state"] == "pending"
    assert cli.json("show", held["id"])["state"] == "suspect"
