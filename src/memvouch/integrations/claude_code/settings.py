"""The changes to a project's settings that connect a coding agent, and those that disconnect it.

Only memvouch's own entries are added or removed, so what the user has changed in between stays.
"""

import difflib
import re
import shlex
import sys
import tomllib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

import tomlkit

from memvouch.integrations import codex, cursor
from memvouch.integrations.claude_code.commands import REVIEW_COMMANDS, SHELL_TOOLS
from memvouch.integrations.claude_code.hooks import AGENT, OWN_TOOLS, TOOLS
from memvouch.integrations.claude_code.project import Project
from memvouch.integrations.claude_code.settings_file import (
    Change,
    Settings,
    edited,
    list_at,
    part_of,
    read,
    text_of,
)
from memvouch.model.errors import InvalidInput

SERVER = "memvouch"
CLAUDE_SETTINGS = ".claude/settings.local.json"
MCP_SETTINGS = {AGENT: ".mcp.json", "cursor": ".cursor/mcp.json", "codex": ".codex/config.toml"}
HOOK_SETTINGS = {AGENT: CLAUDE_SETTINGS, "cursor": ".cursor/hooks.json", "codex": ".codex/hooks.json"}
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

EVENTS: dict[str, Mapping[str, str | None]] = {
    AGENT: HOOKS,
    codex.AGENT: {event: tools for event, tools in HOOKS.items() if event != "PostToolUseFailure"},
    cursor.AGENT: dict.fromkeys(cursor.EVENTS),
}

_HOOK_SECONDS = 20
_CODEX_ENDS_IN = 3
"""The most seconds that Codex allows a hook at the end of a session."""
_GRACE = "mcp_optional_startup_grace_ms"
_OUR_GRACE = f"{_GRACE} = 20000 # For memvouch: Codex waits only a second for a server's tools.\n"
_OUR_HOOK = re.compile(r"\bmemvouch hook\b")
_PASSED_ON = ["MEMVOUCH_API_KEY", "MEMVOUCH_EMBEDDER", "MEMVOUCH_JOURNAL", "PGPASSWORD", "HF_HOME"]
"""Codex gives a server only the variables that its settings name."""
_LISTED = {
    ("permissions", "allow"): [f"{OWN_TOOLS}{tool}" for tool in TOOLS],
    ("permissions", "deny"): [f"Bash(memvouch {command}:*)" for command in REVIEW_COMMANDS],
    ("enabledMcpjsonServers",): [SERVER],
}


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
    else:
        changes.append(
            _with_hooks_file(agent, project, shlex.join([*program, "hook", "--agent", agent, *options]))
        )
    return [change for change in changes if change.before != change.after]


def to_disconnect(agent: str, project: Project) -> list[Change]:
    changes = [_with_server(project.root / MCP_SETTINGS[agent], None)]
    if agent == AGENT:
        changes += _with_hooks(project, None, built_in_off=False)
    else:
        changes.append(_with_hooks_file(agent, project, None))
    return [change for change in changes if change.before != change.after]


def server_of(agent: str, project: Project) -> list[str] | None:
    """The command that an agent is set to start for memory."""
    path = project.root / MCP_SETTINGS[agent]
    server = _entry(path)
    return (
        [str(server.get("command", "")), *map(str, part_of(server, "args", list, path))] if server else None
    )


def scope_of(project: Project) -> dict[str, str]:
    """The `--scope` that the first connected agent was given."""
    words = next(filter(None, (server_of(agent, project) for agent in MCP_SETTINGS)), [])
    pairs = (value.partition("=") for flag, value in pairwise(words) if flag == "--scope")
    return {name: value for name, _, value in pairs} if "--project" in words else {}


def hooks_of(project: Project, agent: str = AGENT) -> dict[str, str]:
    """The command of each of our hooks that is installed."""
    path = project.root / HOOK_SETTINGS[agent]
    hooks = part_of(read(path), "hooks", dict, path)
    return {
        event: hook["command"]
        for event in EVENTS[agent]
        for group in part_of(hooks, event, list, path)
        for hook in [group, *_hooks_in(group)]
        if _is_ours(hook)
    }


def _entry(path: Path) -> Settings:
    name = "mcp_servers" if path.suffix == ".toml" else "mcpServers"
    entry: Settings = part_of(part_of(read(path), name, dict, path), SERVER, dict, path)
    return entry


def _with_server(path: Path, server: Mapping[str, Any] | None) -> Change:
    """What the user has added to our entry, such as `env`, stays until the entry goes."""
    present = _entry(path)
    if present and "--project" not in part_of(present, "args", list, path):
        if server is None:
            return Change(path, "", "")
        raise InvalidInput(
            f"{path} has a server named {SERVER!r} that `connect` did not put there. "
            "Rename or remove it; nothing was changed."
        )
    if path.suffix == ".toml":
        return _with_grace(_with_table(path, server, present), is_connected=server is not None)

    def edit(settings: Settings) -> None:
        servers = part_of(settings, "mcpServers", dict, path)
        if server is not None:
            settings["mcpServers"] = servers | {SERVER: present | dict(server)}
        elif servers.pop(SERVER, None) and not servers:
            del settings["mcpServers"]

    return edited(path, edit)


def _with_table(path: Path, server: Mapping[str, Any] | None, present: Settings) -> Change:
    """The user's comments and layout stay."""
    before = text_of(path)
    document = tomlkit.parse(before)
    if server is not None:
        servers = document.setdefault("mcp_servers", tomlkit.table(is_super_table=True))
        ours = {**server, "env_vars": present.get("env_vars", _PASSED_ON)}
        if not present:
            servers[SERVER] = ours
        else:
            servers[SERVER].update(
                {name: value for name, value in ours.items() if present.get(name) != value}
            )
    elif present:
        del document["mcp_servers"][SERVER]
    after = document.as_string() if server else _keeping_comments(before, document.as_string())
    # Among dotted keys, tomlkit can put a table where it takes in the lines below it.
    with suppress(tomllib.TOMLDecodeError):
        if _without_server(tomllib.loads(after)) == _without_server(tomllib.loads(before)):
            tidy = f"{after.strip()}\n" if after.strip() else ""
            return Change(path, before, before if after == before else tidy)
    raise InvalidInput(
        f"{path} lists its MCP servers in a form that this cannot edit. Give each a table of its own."
    )


def _with_grace(change: Change, *, is_connected: bool) -> Change:
    """The setting is Codex's own, so it stands above every table. One that the user wrote stays."""
    if not is_connected:
        after = change.after.replace(f"{_OUR_GRACE}\n", "").replace(_OUR_GRACE, "")
    else:
        after = change.after if _GRACE in tomllib.loads(change.after) else f"{_OUR_GRACE}\n{change.after}"
    return Change(change.path, change.before, after)


def _keeping_comments(before: str, after: str) -> str:
    """tomlkit counts the comments above a table as the end of the one before, and removes them with that."""
    lines = difflib.ndiff(before.split("\n"), after.split("\n"))
    return "\n".join(line[2:] for line in lines if re.match(r"[ +]|-\s+#", line))


def _without_server(settings: Settings) -> Settings:
    servers = {name: value for name, value in settings.get("mcp_servers", {}).items() if name != SERVER}
    return settings | {"mcp_servers": servers}


def _with_hooks(project: Project, command: str | None, built_in_off: bool) -> list[Change]:
    path = project.root / CLAUDE_SETTINGS
    # For each worktree, what its user had set before `connect`, so that `disconnect` leaves it so.
    record_path = project.home / "before-connect.json"
    record, worktree = read(record_path), str(project.root)
    earlier = part_of(record, worktree, dict, record_path)
    was_connected = bool(hooks_of(project))

    def edit(settings: Settings) -> None:
        _edit_hooks(settings, AGENT, command, path)
        for place, ours in _LISTED.items():
            with list_at(settings, place, path) as lines:
                edit_lines(lines, ours, place[-1])
        if built_in_off and settings.get(AUTO_MEMORY) is not False:
            earlier[AUTO_MEMORY] = settings.get(AUTO_MEMORY)
            settings[AUTO_MEMORY] = False
        elif command is None and AUTO_MEMORY in earlier and settings.get(AUTO_MEMORY) is False:
            settings[AUTO_MEMORY] = earlier[AUTO_MEMORY]
            if settings[AUTO_MEMORY] is None:
                del settings[AUTO_MEMORY]

    def edit_lines(lines: list[Any], ours: list[str], name: str) -> None:
        if command is not None:
            if not was_connected and worktree not in record:
                earlier[name] = [line for line in ours if line in lines]
            lines += [line for line in ours if line not in lines]
        elif was_connected or worktree in record:
            for line in ours:
                if line in lines and line not in earlier.get(name, ()):
                    lines.remove(line)

    def keep_record(stored: Settings) -> None:
        if command is None:
            stored.pop(worktree, None)
        else:
            stored[worktree] = earlier

    return [edited(path, edit), edited(record_path, keep_record)]


def _with_hooks_file(agent: str, project: Project, command: str | None) -> Change:
    path = project.root / HOOK_SETTINGS[agent]

    def edit(settings: Settings) -> None:
        if agent == cursor.AGENT and command:
            settings.setdefault("version", 1)
        had_hooks = bool(settings.get("hooks"))
        _edit_hooks(settings, agent, command, path)
        if had_hooks and settings.keys() == {"version"}:
            settings.clear()

    return edited(path, edit)


def _edit_hooks(settings: Settings, agent: str, command: str | None, path: Path) -> None:
    for event, matcher in EVENTS[agent].items():
        seconds = _CODEX_ENDS_IN if (agent, event) == (codex.AGENT, "SessionEnd") else _HOOK_SECONDS
        hook = {"type": "command", "command": command, "timeout": seconds}
        # Cursor lists hooks themselves, and the others groups of them.
        group = (
            hook if agent == cursor.AGENT else {**({"matcher": matcher} if matcher else {}), "hooks": [hook]}
        )
        with list_at(settings, ("hooks", event), path) as groups:
            others = _without_our_hooks([item for item in groups if not _is_ours(item)])
            if command is None or [item for item in groups if item not in others] != [group]:
                groups[:] = [*others, group] if command else others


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
