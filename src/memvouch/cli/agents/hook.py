"""`memvouch hook`."""

import json
import os
import sys
import threading
from typing import TYPE_CHECKING, Any

import click

from memvouch.cli import options, stores
from memvouch.integrations.claude_code.hooks import AGENTS, Host, answer, answer_to_failure
from memvouch.integrations.claude_code.project import Project, session_project
from memvouch.integrations.claude_code.resident import Resident
from memvouch.model.errors import NotFound

if TYPE_CHECKING:
    from memvouch.api.store import Store

_PATIENCE_SECONDS = 15
"""Claude Code gives up on a hook after 20, and then runs the tool as if the hook had no objection."""


def open_project_store(project: Project, **settings: Any) -> "Store":
    """The project's own store, unless `--store` names another. No variable of the agent's shell can."""
    _choose_store(project)
    if stores.is_missing():
        raise NotFound(f"There is no store at {stores.location()}. `memvouch connect` creates it.")
    return stores.open_store(root=None if stores.is_server() else project.root, **settings)


def _choose_store(project: Project) -> None:
    shared = options.shared()
    shared.store = shared.store or str(project.store)
    shared.tenant = shared.tenant or "default"


class _Alone:
    """A hook with no server to ask. Its model loads on one core while the library is imported on another."""

    def __init__(self) -> None:
        self._settings: dict[str, Any] = {}

    def expect_recall(self, project: Project) -> None:
        _choose_store(project)
        if not (stores.is_server() or stores.is_missing() or os.environ.get("MEMVOUCH_EMBEDDER")):
            from memvouch.inference.embedding import OnnxEmbedder

            self._settings["embedder"] = embedder = OnnxEmbedder()
            assert embedder.minilm is not None
            embedder.minilm.load_ahead()

    def open_store(self, project: Project) -> "Store":
        return open_project_store(project, **self._settings)


def resident_of(project: Project, scope: dict[str, str], agent: str) -> Resident:
    shared = options.shared()
    store = [shared.store or str(project.store), shared.tenant or "default", shared.identity]
    return Resident(
        project.home, [agent, store, str(project.root), project.scope(scope), project.write_scope(scope)]
    )


@options.command("hook")
@options.scope("Added to the project's scope, such as repo=payments.")
@click.option(
    "--agent", type=click.Choice(AGENTS), default=AGENTS[0], show_default=True, help="Whose hook it is."
)
def hook(scope: dict[str, str], agent: str) -> None:
    """Answer one of a coding agent's hooks: its JSON on standard input, the answer on standard output.

    `memvouch connect` installs it. It always exits with 0, so that it cannot stop a session.
    """

    alone = _Alone()
    host = Host(
        session_project,
        alone.open_store,
        scope,
        lambda project: resident_of(project, scope, agent),
        agent,
        alone.expect_recall,
    )
    payload, answering = sys.stdin.buffer.read(), threading.Lock()

    def give_up() -> None:
        if answering.acquire(blocking=False):
            click.echo(json.dumps(answer_to_failure(payload, host, "The store did not answer in time.")))
            # The main thread is waiting in a driver, where nothing can interrupt it.
            os._exit(0)

    timer = threading.Timer(_PATIENCE_SECONDS, give_up)
    timer.start()
    try:
        answered = answer(payload, host)
    finally:
        timer.cancel()
    answering.acquire()
    click.echo(json.dumps(answered))
