"""Which of the policy's actions a tool call is, and whether it is a command for people only."""

import re
import shlex
from collections.abc import Collection, Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import dropwhile
from pathlib import PurePath

from memvouch.integrations import cursor

SHELL_TOOLS = ("Bash", "PowerShell", "Monitor")
"""Each runs its `command` in a shell."""

REVIEW_COMMANDS = ("review", "actions", "console", "grant", "withdraw", "policy", "keys", "releases")
"""The settings deny these too, for when the hook does not run."""

PEOPLE_ONLY = (
    *REVIEW_COMMANDS,
    *("revoke", "restrict", "source-changed", "recheck", "incidents", "follow-ups", "archive", "erase"),
    *(
        "forget",
        "unforget",
        "connect",
        "disconnect",
        "load",
        "move",
        "restore",
        "sweep",
        "worker",
        "training",
    ),
    *("list", "show", "why", "runs", "grants", "trace", "diagnose", "eval", "audit", "export", "backup"),
    *("remember", "recall", "ingest", "submit", "import", "feedback", "mcp", "hook", "serve"),
    *("cases", "improve", "rollback", "withhold", "reinstate"),
    *("profile", "correct"),
)
"""The commands that decide on memory, print what has not passed the checks, or take a scope or an origin."""

_PATTERN = re.compile(r"Bash\((.+?)(?:[: ]\*)?\)")
_OPERATOR = re.compile(r"[;&|()`\n]+")
_OPTIONS_WITH_VALUES = ("--store", "--tenant", "--as")


def actions_for(tool: str, command: str | None, declared: Collection[str]) -> list[str]:
    """An action is named for its tool, or as `Bash(git push)` for the commands with those words in order."""
    steps = list(_steps(command)) if command else []

    def applies(action: str) -> bool:
        pattern = _PATTERN.fullmatch(action)
        if pattern is None:
            without_server = re.sub(r"^mcp__.+?(?:__|(?=\*$))", cursor.MCP_TOOLS, action)
            return _fits(tool, action) or _fits(tool, without_server)
        return any(_holds(step, pattern[1].split()) for step in steps)

    return sorted(filter(applies, declared))


def is_for_people(command: str) -> bool:
    for step in _steps(command):
        words = iter(dropwhile(lambda word: PurePath(word).stem != "memvouch", step))
        next(words, None)
        for word in words:
            if word in _OPTIONS_WITH_VALUES:
                next(words, None)
            elif word in PEOPLE_ONLY:
                return True
            elif not word.startswith("-") and word != "memvouch":
                break
    return False


def _holds(step: Sequence[str], wanted: Sequence[str]) -> bool:
    rest = iter(step)
    return all(
        any(_fits(given, word) or _fits(PurePath(given).name.removesuffix(".exe"), word) for given in rest)
        for word in wanted
    )


def _fits(given: str, wanted: str) -> bool:
    """As in Claude Code's own rules, `*` stands for any text."""
    return given == wanted or ("*" in wanted and fnmatchcase(given, wanted))


def _steps(command: str) -> Iterator[list[str]]:
    """The words of each simple command, also of those handed to another shell."""
    lexer = shlex.shlex(command.replace("\\\n", " "), posix=True, punctuation_chars=";&|()`\n")
    # A redirection ends a word as a space does.
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r<>", True, ""
    try:
        words = list(lexer)
    except ValueError:
        words = re.findall(r"[;&|()`\n]|[^\s<>;&|()`'\"]+", command)
    step: list[str] = []
    for word in [*words, ";"]:
        if _OPERATOR.fullmatch(word):
            yield step
            step = []
            continue
        handed_on = bool(step) and re.fullmatch(r"-[a-z]*c|eval", step[-1]) is not None
        if word != command and (handed_on or "$(" in word or "`" in word):
            yield from _steps(word)
        step.append(word)
