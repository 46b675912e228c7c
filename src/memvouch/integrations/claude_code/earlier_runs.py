"""Which runs a session's context has been through.

No hook is told what a session was forked from, and a fork's transcript has only its own session id. It does keep
what hooks added to the context, so each start adds a line that names its run.
"""

import json
import re
from pathlib import Path

from memvouch.integrations import codex

_LINE = re.compile(r"^This session is traced by memvouch, as run: (.+)$", re.MULTILINE)
_CONTEXT = "hook_additional_context"


def line_naming(run_id: str) -> str:
    return f"This session is traced by memvouch, as run: {run_id}"


def named_in(transcript: str, agent: str) -> list[str] | None:
    """Return the runs in order, or None if there is no transcript: a fork's is written during its first turn."""
    if agent == codex.AGENT:
        added = codex.added_by_hooks(transcript)
        return None if added is None else _LINE.findall("\n".join(added))
    try:
        with Path(transcript).open(encoding="utf-8", errors="replace") as entries:
            return [run_id for entry in entries if _CONTEXT in entry for run_id in _named_by(entry)]
    except OSError:
        return None


def _named_by(entry: str) -> list[str]:
    try:
        parsed = json.loads(entry)
    except ValueError:
        return []  # Claude Code is still writing it.
    match parsed:
        case {"attachment": {"type": kind, "hookEvent": "SessionStart", "content": list(texts)}} if (
            kind == _CONTEXT
        ):
            return [run_id for text in texts for run_id in _LINE.findall(str(text))]
    return []
