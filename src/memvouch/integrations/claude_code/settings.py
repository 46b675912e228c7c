"""The changes to a project's settings that connect a coding agent, and those that disconnect it.

Only memvouch's own entries are added or removed, so what the user has changed in between stays.
"""

import difflib
import json
import os
import re
import shlex
import shutil
import sys
import tomllib
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct

from memvouch.integrations.claude_code.commands import REVIEW_COMMANDS, SHELL_TOOLS
from memvouch.integrations.claude_code.hooks import AGENT, OWN_TOOLS
from memvouch.integrations.claude_code.project import Project
from memvouch.model.errors import Conflict, InvalidInput
from memvouch.model.files import read_text

SERVER = "memvouch"
CLAUDE_SETTINGS = ".claude/settings.local.json"
MCP_SETTINGS = {AGENT: ".mcp.json", "cursor": ".cursor/mcp.json", "codex": ".codex/config.toml"}
AUTO_MEMORY = "autoMemoryEnabled"

_WITH_RESULTS = "|".join([*SHELL_TOOLS, "mcp__.*"])
HOOKS = {
    "SessionStart": None,
    "UserPromptSubmit": None,
    "PreToolUse": "*",
    "PostToolUse": _WITH_RESULTS,
    "PostToolUseFailure": _WITH_RESULTS,
    "SessionEnd": None,
}
"""Each event, with the tools that it is for."""

_HOOK_SECONDS = 20
_OUR_HOOK = re.compile(r"\bmemvouch hook\b")
_OUR_TABLE = re.compile(rf"^\[mcp_servers\.{SERVER}(?:\.[^\]]*)?\].*\n?(?:[^\[\n#].*\n?)*\n?", re.MULTILINE)
_OUR_HEADING = re.compile(rf"^\[mcp_servers\.{SERVER}\].*\n", re.MULTILINE)
_OUR_KEYS = re.compile(r"^(?:command\s*=.*|args\s*=\s*\[(?s:.*?)\][ \t]*$)\n?", re.MULTILINE)
_LISTED = {
    ("permissions", "allow"): [f"{OWN_TOOLS}{tool}" for tool in ("remember", "recall", "report_use")],
    ("permissions", "deny"): [f"Bash(memvouch {command}:*)" for command in REVIEW_COMMANDS],
    ("enabledMcpjsonServers",): [SERVER],
}

Settings = dict[str, Any]


class Change(Struct, frozen=True):
    path: Path
    before: str
    after: str
    """Empty when the file is to go."""

    @property
    def diff(self) -> list[str]:
        sides = self.before.splitlines(), self.after.splitlines()
        return list(difflib.unified_diff(*sides, lineterm="", n=2))[2:]

    def apply(self) -> None:
        if _text_of(self.path) != self.before:
            raise Conflict(f"{self.path} changed after it was shown. Run the command again.")
        # Settings are often links into a folder of dotfiles.
        target = self.path.resolve()
        try:
            if not self.after and not self.path.is_symlink():
                target.unlink()
                return
            target.parent.mkdir(parents=True, exist_ok=True)
            unfinished = target.with_name(f"{target.name}.{os.getpid()}.new")
            unfinished.write_text(self.after or ("{}\n" if self.path.suffix == ".json" else ""), "utf-8")
            if target.exists():
                shutil.copymode(target, unfinished)
            unfinished.replace(target)
        except OSError as error:
            raise InvalidInput(f"{self.path} cannot be written: {error.strerror}.") from None


def to_connect(agent: str, project: Project, options: Sequence[str], *, built_in_off: bool) -> list[Change]:
    """`options` name the store and the scope, for the hook and the server alike."""
    # -P keeps the project's own modules from being imported in the place of ours.
    program = [sys.executable, "-P", "-m", "memvouch"]
    folder = [] if agent == AGENT else [str(project.root)]
    server = {
        "command": program[0],
        "args": [*program[1:], "mcp", "--agent", agent, *options, "--project", *folder],
    }
    changes = [_with_server(project.root / MCP_SETTINGS[agent], server)]
    if agent == AGENT:
        hook = shlex.join([*program, "hook", *options])
        changes += _with_hooks(project, hook, built_in_off)
    return [change for change in changes if change.before != change.after]


def to_disconnect(agent: str, project: Project) -> list[Change]:
    changes = [_with_server(project.root / MCP_SETTINGS[agent], None)]
    if agent == AGENT:
        changes += _with_hooks(project, None, built_in_off=False)
    return [change for change in changes if change.before != change.after]


def server_of(agent: str, project: Project) -> list[str] | None:
    """The command that an agent is set to start for memory."""
    path = project.root / MCP_SETTINGS[agent]
    server = _entry(path)
    return [str(server.get("command", "")), *map(str, _part(server, "args", list, path))] if server else None


def hooks_of(project: Project) -> dict[str, str]:
    """The command of each of our hooks that is installed."""
    path = project.root / CLAUDE_SETTINGS
    hooks = _part(read(path), "hooks", dict, path)
    return {
        event: hook["command"]
        for event in HOOKS
        for group in _part(hooks, event, list, path)
        for hook in _hooks_in(group)
        if _is_ours(hook)
    }


def read(path: Path) -> Settings:
    text = _text_of(path)
    try:
        settings = tomllib.loads(text) if path.suffix == ".toml" else json.loads(text.strip() or "{}")
    except ValueError as error:
        raise InvalidInput(f"{path} cannot be read: {error}. Mend it; nothing was changed.") from None
    if not isinstance(settings, dict):
        raise InvalidInput(f"{path} must hold one JSON object. Mend it; nothing was changed.")
    return settings


def _entry(path: Path) -> Settings:
    name = "mcp_servers" if path.suffix == ".toml" else "mcpServers"
    entry: Settings = _part(_part(read(path), name, dict, path), SERVER, dict, path)
    return entry


def _with_server(path: Path, server: Mapping[str, Any] | None) -> Change:
    """What the user has added to our entry, such as `env`, stays until the entry goes."""
    present = _entry(path)
    if present and "--project" not in _part(present, "args", list, path):
        if server is None:
            return Change(path, "", "")
        raise InvalidInput(
            f"{path} has a server named {SERVER!r} that `connect` did not put there. "
            "Rename or remove it; nothing was changed."
        )
    server = None if server is None else present | dict(server)
    if path.suffix == ".toml":
        return _with_table(path, server)

    def edit(settings: Settings) -> None:
        servers = _part(settings, "mcpServers", dict, path)
        if server is not None:
            settings["mcpServers"] = servers | {SERVER: server}
        elif servers.pop(SERVER, None) and not servers:
            del settings["mcpServers"]

    return _edited(path, edit)


def _with_table(path: Path, server: Mapping[str, Any] | None) -> Change:
    """TOML is edited as text, so that the user's comments stay. The result is read back to check it."""
    before, settings = _text_of(path), read(path)
    if (_entry(path) or None) == server:
        return Change(path, before, before)
    after, others = _OUR_TABLE.sub("", before), _without_server(settings)
    after = after.rstrip() + "\n" if after.strip() else ""
    if server is not None:
        lines = [f"{name} = {json.dumps(server[name], ensure_ascii=False)}\n" for name in ("command", "args")]
        if heading := _OUR_HEADING.search(before):
            theirs = _OUR_KEYS.sub("", before[heading.end() :], count=len(lines))
            after = "".join([before[: heading.end()], *lines, theirs])
        else:
            after += "".join(["\n" if after else "", f"[mcp_servers.{SERVER}]\n", *lines])
    try:
        result = tomllib.loads(after)
        if _without_server(result) == others and result.get("mcp_servers", {}).get(SERVER) == server:
            return Change(path, before, after)
    except tomllib.TOMLDecodeError:
        pass
    raise InvalidInput(
        f"{path} lists its MCP servers in a form that this cannot edit. Give each a table of its own."
    )


def _without_server(settings: Settings) -> Settings:
    servers = {name: value for name, value in settings.get("mcp_servers", {}).items() if name != SERVER}
    return settings | {"mcp_servers": servers}


def _with_hooks(project: Project, command: str | None, built_in_off: bool) -> list[Change]:
    path = project.root / CLAUDE_SETTINGS
    # For each worktree in which `connect` switched the built-in memory off, what the setting was before.
    record_path = project.home / "built-in-memory.json"
    record, worktree = read(record_path), str(project.root)

    def edit(settings: Settings) -> None:
        for event, matcher in HOOKS.items():
            hook = {"type": "command", "command": command, "timeout": _HOOK_SECONDS}
            group = {**({"matcher": matcher} if matcher else {}), "hooks": [hook]}
            _edit_list(settings, ("hooks", event), _without_our_hooks, [group] if command else [], path)
        for place, ours in _LISTED.items():
            _edit_list(settings, place, partial(_without, ours), ours if command else [], path)
        if built_in_off and settings.get(AUTO_MEMORY) is not False:
            record[worktree] = settings.get(AUTO_MEMORY)
            settings[AUTO_MEMORY] = False
        elif command is None and worktree in record:
            earlier = record.pop(worktree)
            if settings.get(AUTO_MEMORY) is False and earlier is None:
                del settings[AUTO_MEMORY]
            elif settings.get(AUTO_MEMORY) is False:
                settings[AUTO_MEMORY] = earlier

    def keep_record(stored: Settings) -> None:
        stored.clear()
        stored.update(record)

    return [_edited(path, edit), _edited(record_path, keep_record)]


def _edit_list(
    settings: Settings,
    place: Sequence[str],
    others: Callable[[list[Any]], list[Any]],
    ours: list[Any],
    path: Path,
) -> None:
    """Put our entries in a nested list. A list or an object that held only ours goes with them."""
    name, *below = place
    part = _part(settings, name, dict if below else list, path)
    was_empty = not part
    if below:
        _edit_list(part, below, others, ours, path)
    elif [item for item in part if item not in others(part)] != ours:
        part = [*others(part), *ours]
    if part:
        settings[name] = part
    elif not was_empty:
        del settings[name]


def _without(ours: list[str], items: list[Any]) -> list[Any]:
    return [item for item in items if item not in ours]


def _without_our_hooks(groups: list[Any]) -> list[Any]:
    kept = []
    for group in groups:
        if not any(map(_is_ours, _hooks_in(group))):
            kept.append(group)
        elif others := [hook for hook in _hooks_in(group) if not _is_ours(hook)]:
            kept.append({**group, "hooks": others})
    return kept


def _hooks_in(group: object) -> list[Any]:
    hooks = group.get("hooks") if isinstance(group, dict) else None
    return hooks if isinstance(hooks, list) else []


def _is_ours(hook: object) -> bool:
    return isinstance(hook, dict) and _OUR_HOOK.search(str(hook.get("command"))) is not None


def _edited(path: Path, edit: Callable[[Settings], None]) -> Change:
    before, settings = _text_of(path), read(path)
    edit(settings)
    if settings == read(path):
        return Change(path, before, before)
    indent = re.search(r"^[ \t]+(?=\")", before, re.MULTILINE)
    after = json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
    return Change(path, before, after if settings else "")


def _part(settings: Settings, name: str, shape: type, path: Path) -> Any:
    part = settings.get(name, shape())
    if not isinstance(part, shape):
        wanted = "an object" if shape is dict else "a list"
        raise InvalidInput(f"{name!r} in {path} must be {wanted}. Mend it; nothing was changed.")
    return part


def _text_of(path: Path) -> str:
    return read_text(path) if path.exists() else ""
