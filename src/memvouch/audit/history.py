"""Dates and authors from git, in a repository whose configuration may be hostile.

Only committed objects are read. Nothing compares the working tree through git, which would run its filters.
"""

import os
import re
import shutil
import subprocess
from collections.abc import Collection
from datetime import UTC, datetime
from difflib import SequenceMatcher
from functools import cached_property
from pathlib import Path

from msgspec import Struct

PROSE = re.compile(r"(?i)(?:\.(?:md|mdc|txt)|rules(?:-[\w-]+)?)\Z")
"""The names of the files that can hold rules, or be loaded by one that does."""

_SECONDS = 60
_COMMITS_SEARCHED = 2000
_GUARDS = ("--no-pager", "--literal-pathspecs", "--no-optional-locks", "-c", "core.fsmonitor=false")
# A partial clone would fetch what it lacks, through commands that the repository configures.
_NO_FETCHING = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none", "GIT_TERMINAL_PROMPT": "0"}
_AGENT_AUTHOR = re.compile(
    r"(?i)\[bot\]|noreply@anthropic\.com|cursoragent@|\+copilot@|codex@openai\.com|openhands@|\(aider\)"
)
_LATEST_SECOND = 253_402_300_799


class Commit(Struct, frozen=True):
    id: str
    author: str
    date: datetime
    by_agent: bool


class GitFailed(Exception):
    """Git could not answer. The audit goes on without history, and says so."""


class Repository:
    def __init__(self, root: Path) -> None:
        self.root = root

    @cached_property
    def is_shallow(self) -> bool:
        return self._git("rev-parse", "--is-shallow-repository").strip() == b"true"

    @cached_property
    def deleted(self) -> frozenset[str]:
        """Paths that a recent commit deleted or moved."""
        if not self._tracked:
            return frozenset()
        options = ("--no-show-signature", "--no-ext-diff", "--no-textconv", "--no-renames", "--diff-filter=D")
        names = self._git(
            "log", *options, "--format=", "--name-only", "-z", f"-{_COMMITS_SEARCHED}", "HEAD", "--"
        )
        return frozenset(os.fsdecode(name).strip("\n") for name in names.split(b"\0") if name)

    @cached_property
    def head(self) -> str | None:
        """The id of the commit that is checked out, if there is one yet."""
        return self._git("rev-list", "--ignore-missing", "-1", "HEAD", "--").decode().strip() or None

    @cached_property
    def _tracked(self) -> frozenset[bytes]:
        if not self.head:
            return frozenset()
        return frozenset(self._git("ls-tree", "-r", "-z", "--name-only", "--full-tree", "HEAD").split(b"\0"))

    def is_tracked(self, path: Path) -> bool:
        return os.fsencode(path.relative_to(self.root).as_posix()) in self._tracked

    def user(self) -> str:
        """Give the name that git would put on a commit here, which may be empty."""
        return self._git("config", "--default", "", "--get", "user.name").decode(errors="replace").strip()

    def names(self) -> list[str]:
        return sorted(os.fsdecode(name) for name in self._tracked if name)

    def changed_since(self, commit: str) -> list[str]:
        """Name the files in which HEAD differs from a commit."""
        options = ("-r", "-z", "--name-only", "--no-ext-diff", "--no-textconv", "--no-renames")
        names = self._git("diff-tree", *options, "--end-of-options", commit, "HEAD", "--")
        return [os.fsdecode(name) for name in names.split(b"\0") if name]

    def content(self, name: str) -> bytes:
        """Read a file as HEAD has it."""
        return self._git("cat-file", "blob", f"{self.head}:{name}")

    def made_with_an_agent(self, commits: Collection[str]) -> set[str]:
        """Keep the commits that name an agent as a co-author, as one does when it commits for a person."""
        if not commits:
            return set()
        shape = "--format=%H %(trailers:key=Co-authored-by,valueonly)"
        listed = self._git("log", "--no-show-signature", "--no-walk", "-z", shape, *commits, "--")
        entries = (entry.partition(" ") for entry in listed.decode(errors="replace").split("\0"))
        return {commit for commit, _, helpers in entries if _AGENT_AUTHOR.search(helpers)}

    def blame(self, path: Path, lines: list[str]) -> list[Commit | None]:
        """For each of the file's present lines, the commit that last changed it, or None if none has it."""
        name = path.relative_to(self.root).as_posix()
        options = ("--porcelain", "--no-textconv", "--no-ignore-revs-file", "-w")
        commits, committed = _parse_blame(self._git("blame", *options, "HEAD", "--", name))
        present = [line.strip() for line in lines]
        if present[: len(committed)] == committed:
            return [*commits, *[None] * (len(present) - len(committed))]
        found: list[Commit | None] = [None] * len(present)
        for old, new, size in SequenceMatcher(None, committed, present).get_matching_blocks():
            found[new : new + size] = commits[old : old + size]
        return found

    def _git(self, *arguments: str) -> bytes:
        program = shutil.which("git")
        if program is None or Path(program).absolute().parent == self.root:
            raise GitFailed("git is not installed")
        # A git hook that runs the gate has GIT_DIR and others set for its own repository.
        environment = {k: v for k, v in os.environ.items() if not re.match("GIT_(?!CONFIG|EXEC_PATH)", k)}
        try:
            done = subprocess.run(
                [program, "-C", self.root, *_GUARDS, *arguments],
                env=environment | _NO_FETCHING,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_SECONDS,
                check=False,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise GitFailed(f"git {arguments[0]} did not finish ({type(error).__name__})") from None
        if done.returncode:
            raise GitFailed(done.stderr.decode(errors="replace").strip().partition("\n")[0][:200])
        return done.stdout


def repository_root(folder: Path) -> Path | None:
    return next((above for above in (folder, *folder.parents) if os.path.lexists(above / ".git")), None)


def _parse_blame(output: bytes) -> tuple[list[Commit], list[str]]:
    """Each line has a header that starts with its commit, whose details come only the first time."""
    known: dict[str, Commit] = {}
    commits, lines = [], []
    details: dict[str, str] = {}
    for row in output.decode(errors="replace").split("\n"):
        if not row.startswith("\t"):
            key, _, value = row.partition(" ")
            details[key] = value
            continue
        commit_id = next(iter(details))
        if commit_id not in known:
            author, seconds = details.get("author", ""), details.get("author-time", "")
            date = datetime.fromtimestamp(
                min(int(seconds), _LATEST_SECOND) if seconds.isdecimal() else 0, UTC
            )
            by_agent = bool(_AGENT_AUTHOR.search(f"{author} {details.get('author-mail')}"))
            known[commit_id] = Commit(commit_id, author, date, by_agent)
        commits.append(known[commit_id])
        lines.append(row.replace("\ufeff", "").strip())
        details = {}
    return commits, lines
