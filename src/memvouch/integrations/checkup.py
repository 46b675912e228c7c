"""The checks of `memvouch doctor`. Each says what it found and, if that is wrong, what to do."""

import importlib.util
import os
import shlex
import shutil
from collections.abc import Callable, Iterator
from enum import StrEnum
from functools import partial
from itertools import pairwise
from pathlib import Path

from msgspec import Struct

from memvouch.api.opening import NO_EMBEDDER
from memvouch.api.store import Store
from memvouch.inference.embedding import DEFAULT_MODEL, OnnxEmbedder
from memvouch.inference.endpoint import ChatEndpoint
from memvouch.integrations.claude_code import built_in, settings
from memvouch.integrations.claude_code.hooks import AGENT
from memvouch.integrations.claude_code.project import Project
from memvouch.model.errors import Error, Forbidden
from memvouch.model.extras import install_command
from memvouch.storage.addresses import shown

_MOST_NAMED = 10


class Status(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAILED = "failed"


class Finding(Struct, frozen=True):
    check: str
    status: Status
    detail: str


Result = tuple[Status, str]


def of_store(open_store: Callable[[], Store], location: str) -> Iterator[Finding]:
    try:
        store = open_store()
    except Error as error:
        yield Finding("store", Status.FAILED, str(error))
        return
    for name, check in (
        ("store", partial(_ledger, location=location)),
        ("search data", _search_data),
        ("policy", _policy),
        ("review", _queue),
    ):
        yield _finding(name, partial(check, store))


def of_models(*, search: bool) -> Iterator[Finding]:
    """A server has a search model of its own."""
    if search:
        yield _finding("search model", _embedder)
    yield _finding("language model", _language_model)


def of_connections(project: Project, location: str) -> Iterator[Finding]:
    """`location` is the store that commands use here."""
    for agent in settings.MCP_SETTINGS:
        yield _finding(agent, partial(_connection, agent, project, location))


def _finding(name: str, check: Callable[[], Result]) -> Finding:
    try:
        return Finding(name, *check())
    except Forbidden as error:
        return Finding(name, Status.WARNING, f"Not checked. {error}")
    except Error as error:
        return Finding(name, Status.FAILED, str(error))


def _ledger(store: Store, *, location: str) -> Result:
    verified = store.ledger.verify()
    if not verified.ok:
        return Status.FAILED, f"{location} was altered. {verified.problems[0]} See `memvouch verify`."
    return Status.OK, f"{location} opens, and its ledger of {verified.events:,} events verifies."


def _search_data(store: Store) -> Result:
    if damaged := store.health.damaged():
        named = ", ".join(damaged[:_MOST_NAMED])
        return Status.FAILED, f"Damaged and withheld ({len(damaged):,}): {named}. Run `memvouch reindex`."
    return Status.OK, "Every memory's can be read."


def _policy(store: Store) -> Result:
    policy = store.policy.get()
    for name, probe in policy.probes.items():
        program = probe.command[0]
        if not shutil.which(Path(probe.cwd or ".", program).absolute() if os.sep in program else program):
            return (
                Status.WARNING,
                f"The probe {name!r} runs {program!r}, which is not here. Mend it in the policy.",
            )
    needed = {action.approval for action in policy.actions.values()} | set(policy.review.roles.values())
    held = {grant.name for grant in store.access.list() if grant.type == "role"}
    for role in sorted(filter(None, needed - held)):
        return Status.WARNING, f"Nobody holds the role {role!r}, which it asks for. See `memvouch grant`."
    counts = f"Guarded actions: {len(policy.actions)}. Probes: {len(policy.probes)}."
    return Status.OK, f"The {policy.profile} profile. {counts}"


def _queue(store: Store) -> Result:
    waiting = len(store.review.queue())
    return Status.OK, f"Waiting for `memvouch review`: {waiting:,}." if waiting else "Nothing waits."


def _embedder() -> Result:
    name = os.environ.get("MEMVOUCH_EMBEDDER") or DEFAULT_MODEL
    if name == NO_EMBEDDER:
        return Status.WARNING, "MEMVOUCH_EMBEDDER is none, so recall goes by keywords alone."
    return Status.OK, f"{name} gives vectors of {OnnxEmbedder(name)(['A short check.']).shape[1]} dimensions."


def _language_model() -> Result:
    endpoint = ChatEndpoint.from_environment()
    if endpoint is None:
        return Status.OK, "None is set. Only `run.learn` needs one."
    if not endpoint("Reply with the word: ready").strip():
        return Status.FAILED, f"{endpoint.model} gave an empty reply. Check that it is a chat model."
    return Status.OK, f"{endpoint.model} answers."


def _connection(agent: str, project: Project, location: str) -> Result:
    """Settings may have come with a clone, so the commands in them are looked at and never run."""
    server = settings.server_of(agent, project)
    hooks = settings.hooks_of(project, agent)
    if server is None and not hooks:
        return Status.OK, "Not connected here."
    again = f"Run `memvouch connect {agent}` again."
    missing = [event for event in settings.EVENTS[agent] if event not in hooks]
    if server is None or missing:
        return Status.FAILED, f"The settings lack {', '.join(missing) or 'the MCP server'}. {again}"
    try:
        commands = [server, *map(shlex.split, hooks.values())]
    except ValueError as error:
        return Status.FAILED, f"A hook's command cannot be read ({error}). {again}"
    for command in commands:
        if not shutil.which(command[0]):
            return Status.FAILED, f"It starts {command[0]}, which is not there. {again}"
        store = _store_of(command, project)
        if store and "://" not in store and not Path(store).exists():
            return Status.FAILED, f"Its store, {store}, is not there. {again}"
    if importlib.util.find_spec("mcp") is None:
        return Status.FAILED, f"The MCP server needs an extra: {install_command('mcp')}"
    is_claudes = agent == AGENT
    if is_claudes and built_in.in_force("disableAllHooks", project):
        return Status.FAILED, "disableAllHooks in Claude Code's settings stops every hook. Remove it."
    if is_claudes and settings.SERVER in (built_in.in_force("disabledMcpjsonServers", project) or ()):
        return (
            Status.FAILED,
            f"disabledMcpjsonServers in Claude Code's settings names {settings.SERVER}. Remove it.",
        )
    if (store := _store_of(server, project)) and not is_same_store(store, location):
        return (
            Status.WARNING,
            f"Connected, but commands here use another store. Give them --store {shown(store)}",
        )
    if is_claudes and built_in.is_on(project):
        advice = f"Run `memvouch connect {agent} --replace-built-in`."
        return Status.WARNING, f"Connected, but its built-in memory is on and skips every check. {advice}"
    return Status.OK, "Connected."


def _store_of(command: list[str], project: Project) -> str | None:
    is_local = "--project" in command or "hook" in command
    return dict(pairwise(command)).get("--store") or (str(project.store) if is_local else None)


def is_same_store(one: str, other: str) -> bool:
    return one == other or Path(one).expanduser().resolve() == Path(other).expanduser().resolve()
