"""Codex's hooks, in the terms of Claude Code's, and what only its rollout files tell."""

import json
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

AGENT = "codex"

_EXIT_CODE_SECONDS = 1
_TAIL_BYTES = 4_000_000
_MOST_FORKS = 100
_INSTRUCTIONS = "# AGENTS.md instructions"


def event_of(given: dict[str, Any]) -> dict[str, Any]:
    """Codex reports a failed tool as any other, and a command without its exit code."""
    event = {name: value for name, value in given.items() if value is not None}
    if event.get("hook_event_name") == "UserPromptSubmit" and event.get("agent_id"):
        return event | {"source": "agent"}
    if event.get("hook_event_name") != "PostToolUse":
        return event
    response = event.get("tool_response", "")
    if event.get("tool_name") == "Bash":
        code = _exit_code(str(event.get("transcript_path", "")), str(event.get("tool_use_id", "")))
        failed, response = bool(code), {"stdout": response, "interrupted": code is None}
    else:
        failed = isinstance(response, dict) and response.get("isError") is True
    return event | {"tool_response": response, "failed": failed}


def added_by_hooks(rollout: str) -> list[str] | None:
    """Give what hooks added to a session's context, or None if that cannot be read.

    A fork's rollout does not repeat the history, but names the session that has it.
    """
    path, texts = Path(rollout), list[str]()
    for _ in range(_MOST_FORKS):
        try:
            with path.open(encoding="utf-8", errors="replace") as lines:
                entries = list(_parsed(n for n in lines if '"developer"' in n or '"session_meta"' in n))
        except OSError:
            return None
        texts[:0] = [
            str(p.get("text")) for e in entries if e.get("role") == "developer" for p in e["content"]
        ]
        if not (parent := next((e["forked_from_id"] for e in entries if e.get("forked_from_id")), None)):
            return texts
        # Rollouts are kept in sessions/YEAR/MONTH/DAY, until they are archived.
        home = Path(rollout).parent.parent.parent.parent.parent
        kept = (
            found for place in ("sessions/*/*/*", "archived_sessions") for found in home.glob(f"{place}/*")
        )
        if (earlier := next((one for one in kept if one.name.endswith(f"{parent}.jsonl")), None)) is None:
            return None
        path = earlier
    return None


def is_injected(message: Mapping[str, Any]) -> bool:
    """Say whether Codex itself wrote a rollout's message that has the role `user`."""
    match message:
        case {"internal_chat_message_metadata_passthrough": {"content_item_metadata": [*parts]}} if any(
            part.get("provenance", {}).get("type", "user") != "user"
            for part in parts
            if isinstance(part, dict)
        ):
            return True
        case {"content": [{"text": str(text)}, *_]}:
            return text.startswith(_INSTRUCTIONS)
    return False


def is_a_subagents(entry: Mapping[str, Any]) -> bool:
    """Say whether an entry starts the rollout of an agent whose user is another agent."""
    match entry:
        case {"type": "session_meta", "payload": {"source": {"subagent": _}}}:
            return True
    return False


def _exit_code(rollout: str, call_id: str) -> int | None:
    """The rollout is written on another thread, so it may be a moment behind."""
    deadline = time.monotonic() + _EXIT_CODE_SECONDS
    while True:
        try:
            with Path(rollout).open("rb") as file:
                file.seek(max(0, file.seek(0, 2) - _TAIL_BYTES))
                lines = file.read().decode(errors="replace").split("\n")
        except OSError:
            return None
        for entry in _parsed(line for line in lines if call_id in line):
            match entry:
                case {"item": {"id": id, "exit_code": int(code)}} | {
                    "call_id": id,
                    "exit_code": int(code),
                } if id == call_id:
                    return code
        if time.monotonic() > deadline:
            return None
        time.sleep(0.05)


def _parsed(lines: Iterator[str]) -> Iterator[dict[str, Any]]:
    for line in lines:
        try:
            entry = json.loads(line)
        except ValueError:
            continue  # It is still being written, or was cut where reading began.
        if isinstance(entry, dict) and isinstance(payload := entry.get("payload"), dict):
            yield payload
