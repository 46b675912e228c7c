"""What a person typed, out of all that Claude Code gives the role `user`."""

import re
from collections.abc import Mapping
from typing import Any

_MARKS = ("is_meta", "is_sidechain", "is_compact_summary", "is_visible_in_transcript_only")
_PEOPLES_SOURCES = (None, "user", "typed", "queued", "suggestion_accepted", "sdk")
"""`sdk` is how an editor's panel sends what is typed in it."""

_BESIDE_THE_WORDS = re.compile(
    r"<(system-reminder|ide_[a-z_]+|pasted[-_][a-z]+|[a-z-]+-selected-element)[\s>]"
)
_ENVELOPE = re.compile(r"\s*<(?:[a-z]+[-_][a-z_-]+|channel|tick)[\s>]")
"""Its own tags, such as <bash-stdout> and <task-notification>, have two words or more. HTML's have one."""
_PLACEHOLDER = re.compile(r"\[(?:Request interrupted by user|Image(?: #| source:|:)|Pasted text #)[^\]\n]*\]")


def is_injected(entry: Mapping[str, Any]) -> bool:
    """Whether an entry of its log, with field names in snake case, says that it is not from a person."""
    origin = entry.get("origin")
    return (
        any(entry.get(mark) is True for mark in _MARKS)
        or entry.get("prompt_source") not in _PEOPLES_SOURCES
        or (isinstance(origin, Mapping) and origin.get("kind", "human") != "human")
        or entry.get("row_source") == "harness"
        or entry.get("type") == "api-request-blob"
        or "tool_use_result" in entry
    )


def typed_in(text: str) -> str:
    """Take out of one block of text the reminders, editor state and placeholders. A command or its output is none."""
    kept = []
    while found := _BESIDE_THE_WORDS.search(text):
        if _ENVELOPE.match(before := text[: found.start()]):
            break
        kept.append(before)
        # To the last closing tag, since what is quoted inside may hold one.
        _, closed, after = text[found.end() :].rpartition(f"</{found[1]}")
        text = after.partition(">")[2] if closed else ""
    if not _ENVELOPE.match(text):
        kept.append(text)
    return _PLACEHOLDER.sub("", "".join(kept)).strip()
