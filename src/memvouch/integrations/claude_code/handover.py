"""Short notes from one process to the next. Each hook is a process, and the MCP server is another."""

import hashlib
import json
import os
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

_DAY = 24 * 60 * 60


class Handover:
    """They hold ids and names, never a user's text."""

    def __init__(self, home: Path, folder: str = "handover", days: int = 1) -> None:
        self._folder, self._kept_seconds = home / folder, days * _DAY

    def leave(self, name: str, note: Any) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        # The server answers parallel tool calls on threads, so a process id would not do.
        unfinished = self._folder / f"{os.urandom(8).hex()}.new"
        try:
            unfinished.write_text(json.dumps(note), encoding="utf-8")
            unfinished.replace(self._path(name))
        finally:
            unfinished.unlink(missing_ok=True)

    def read(self, name: str) -> Any:
        try:
            return json.loads(self._path(name).read_text(encoding="utf-8"))
        except (OSError, ValueError):
            return None

    def take(self, name: str) -> Any:
        note = self.read(name)
        self._path(name).unlink(missing_ok=True)
        return note

    def tidy(self, *, keeping: Collection[str] = ()) -> None:
        """A call that the user declined leaves its note behind."""
        for path in set(self._folder.glob("*")).difference(map(self._path, keeping)):
            with suppress(FileNotFoundError):
                if time.time() - path.stat().st_mtime > self._kept_seconds:
                    path.unlink()

    def _path(self, name: str) -> Path:
        return self._folder / hashlib.sha256(name.encode(errors="replace")).hexdigest()[:32]


def call_name(tool: str, arguments: Mapping[str, Any]) -> str:
    """MCP tells a server nothing of the session, so the hook before a call leaves its run under this name."""
    return json.dumps([tool, arguments], sort_keys=True)
