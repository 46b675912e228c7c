"""Cursor's hooks, in the terms of Claude Code's."""

import json
import re
from contextlib import suppress
from typing import Any

AGENT = "cursor"
MCP_TOOLS = "MCP:"
"""Cursor names an MCP tool without its server."""

EVENTS = {
    "sessionStart": "SessionStart",
    "beforeSubmitPrompt": "UserPromptSubmit",
    "preToolUse": "PreToolUse",
    "postToolUse": "PostToolUse",
    "postToolUseFailure": "PostToolUseFailure",
    "preCompact": "PreCompact",
    "sessionEnd": "SessionEnd",
}

_BEFORE_A_DRIVE = re.compile(r"^/(?=[A-Za-z]:)")
"""On Windows a root is written /C:/work."""


def is_its_own(given: dict[str, Any]) -> bool:
    """Say whether Cursor sent this. It also runs the hooks in Claude Code's settings, with its own payloads."""
    return "cursor_version" in given


def event_of(given: dict[str, Any]) -> dict[str, Any]:
    root = next(iter(given.get("workspace_roots") or ()), None)
    response, tool = _decoded(given.get("tool_output")), given.get("tool_name")
    fields = response if isinstance(response, dict) else {}
    if tool == "Shell":
        printed = fields.get("stdout") or fields.get("output") if fields else response
        response = {
            "stdout": printed,
            "stderr": fields.get("stderr"),
            "interrupted": "exitCode" not in fields,
        }
    event = {
        "hook_event_name": EVENTS.get(str(given.get("hook_event_name")), ""),
        "session_id": given.get("conversation_id") or given.get("session_id"),
        "cwd": root and _BEFORE_A_DRIVE.sub("", root),
        "prompt": given.get("prompt"),
        "tool_name": "Bash" if tool == "Shell" else tool,
        "tool_input": _decoded(given.get("tool_input")),
        "tool_use_id": given.get("tool_use_id"),
        "tool_response": response,
        "failed": bool(fields.get("exitCode") or fields.get("isError")),
        "error": given.get("error_message"),
        # A call that was denied never ran, so it shows nothing about the command.
        "is_interrupt": bool(given.get("is_interrupt")) or given.get("failure_type") == "permission_denied",
    }
    return {name: value for name, value in event.items() if value is not None}


def answer_of(answer: dict[str, Any]) -> dict[str, Any]:
    """Cursor shows a person a hook's message only with a denial."""
    match answer.get("hookSpecificOutput"):
        case {"permissionDecisionReason": reason}:
            return {"permission": "deny", "agent_message": reason, "user_message": reason}
        case {"additionalContext": text}:
            return {"additional_context": text}
    return {}


def _decoded(value: Any) -> Any:
    """Results, and an MCP tool's arguments, come as JSON in a string."""
    with suppress(TypeError, ValueError):
        return json.loads(value)
    return value
