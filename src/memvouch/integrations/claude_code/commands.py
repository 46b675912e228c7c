"""Which of the policy's actions a tool call is, and whether it is a command for people only."""

import re
import shlex
from collections.abc import Collection, Iterator, Sequence
from itertools import dropwhile
from pathlib import PurePath

SHELL_TOOLS = ("Bash", "PowerShell")

PEOPLE_ONLY = (
    *("review", "actions", "console", "grant", "withdraw", "policy", "keys", "release", "incident"),
    *("restore", "load", "erase", "connect", "disconnect", "list", "show", "export"),
)
"""The commands that decide on memory, or that print what has not passed the checks."""

_PATTERN = re.compile(r"Bash\((.+?)(?:[: ]\*)?\)")
_OPERATOR = re.compile(r"[;&|()`\n]+")
_OPTIONS_WITH_VALUES = ("--store", "--tenant", "--as")


def actions_for(tool: str, command: str | None, declared: Collection[str]) -> list[str]:
    """An action is named for its tool, or as `Bash(git push)` for the commands with those words in order."""
    steps = list(_steps(command)) if command else []

    def applies(action: str) -> bool:
        pattern = _PATTERN.fullmatch(action)
        return action == tool or bool(pattern and any(_holds(step, pattern[1].split()) for step in steps))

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
    return all(any(word in (given, PurePath(given).name) for given in rest) for word in wanted)


def _steps(command: str) -> Iterator[list[str]]:
    """The words of each simple command, also of those handed to another shell."""
    lexer = shlex.shlex(command.replace("\\\n", " "), posix=True, punctuation_chars=";&|()`\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    try:
        words = list(lexer)
    except ValueError:
        words = re.findall(r"[;&|()`\n]|[^\s;&|()`'\"]+", command)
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
