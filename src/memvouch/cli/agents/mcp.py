"""`memvouch mcp`."""

import os
import threading
from collections.abc import Mapping
from contextlib import nullcontext
from datetime import UTC, datetime
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from memvouch.cli import options, output, stores
from memvouch.cli.agents.hook import open_project_store, resident_of
from memvouch.integrations.claude_code import hooks
from memvouch.integrations.claude_code.handover import Handover, call_name
from memvouch.integrations.claude_code.project import Project, project_at, session_project
from memvouch.model.errors import MissingExtra
from memvouch.model.extras import install_command

if TYPE_CHECKING:
    from memvouch.api.run import Run
    from memvouch.api.store import Store

TOKEN_VARIABLE = "MEMVOUCH_MCP_TOKEN"
_THE_SESSIONS = "-"
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


@options.command("mcp")
@options.scope("What the client's memory applies to, such as user=zanele. Repeat it for more.")
@options.pairs(
    "--write-scope", help="A part of the scope, for facts and preferences that should outlive the rest."
)
@click.option(
    "--agent",
    default="mcp",
    metavar="NAME",
    show_default=True,
    help="The client's name in traces and grants.",
)
@click.option("--requester", metavar="NAME", help="Who the client works for.")
@click.option(
    "--project",
    metavar="[FOLDER]",
    is_flag=False,
    flag_value=_THE_SESSIONS,
    help="Use a repository's own store and scope, as `connect` does.",
)
@click.option("--http", is_flag=True, help=f"Serve streamable HTTP at /mcp, to bearers of {TOKEN_VARIABLE}.")
@options.host
@click.option(
    "--port",
    type=click.IntRange(1, 65535),
    default=8765,
    metavar="N",
    show_default=True,
    help="The port to listen on.",
)
def mcp(
    scope: dict[str, str],
    write_scope: dict[str, str],
    agent: str,
    requester: str | None,
    project: str | None,
    http: bool,
    host: str,
    port: int,
) -> None:
    """Serve the tools remember, recall, report_use and forget to an MCP client, over stdio or HTTP.

    This command fixes the scope and the identity. No tool has an argument for them, and none can approve.

    \b
    Examples:
      memvouch mcp --scope user=zanele
      MEMVOUCH_MCP_TOKEN=$(openssl rand -hex 32) memvouch mcp --scope team=support --http
    """
    if not scope and project is None:
        raise click.UsageError("Say what the memory applies to, as in --scope user=zanele.")
    source = click.get_current_context().get_parameter_source
    if not http and ParameterSource.COMMANDLINE in (source("host"), source("port")):
        raise click.UsageError("--host and --port go with --http.")
    if http and not os.environ.get(TOKEN_VARIABLE):
        raise click.UsageError(
            f"--http needs a token in {TOKEN_VARIABLE}. Make one with `openssl rand -hex 32`."
        )
    if find_spec("mcp") is None:
        raise MissingExtra(f"This needs the extra mcp: {install_command('mcp')}")
    place = None
    if project is not None:
        place = session_project() if project == _THE_SESSIONS else project_at(Path(project))
    store = open_project_store(place) if place else stores.open_store(create=True)
    handover = Handover(place.home) if place and agent in hooks.AGENTS else None
    own: dict[str, Any] = {
        "scope": place.scope(scope) if place else scope,
        "write_scope": write_scope or (place.write_scope(scope) if place else None),
        "requester": requester,
    }

    from memvouch.integrations.mcp_greeting import greeting

    # Opened first, so that a wrong scope or key stops the command and not the client's first call.
    with store.run(agent, **own) as first, nullcontext() if http else greeting():
        in_charge = _join(store, place, scope, agent) if place else None

        from memvouch.integrations import mcp as server

        nameless = server.Nameless(lambda: store.run(agent, **own))

        def run_of(tool: str, arguments: Mapping[str, Any], session: str | None) -> "Run":
            opening = handover.take(call_name(tool, arguments)) if handover else None
            if http and not (opening or session):
                return nameless.run_for(tool)
            return store.run(
                agent, **(opening or own | {"run_id": ":".join(filter(None, [first.id, session]))})
            )

        if not http:
            server.serve_stdio(run_of, in_charge)
            return
        if host not in _LOOPBACK:
            output.warn(
                "The token travels in the clear. Put a proxy that serves TLS in front of this address."
            )
        server.serve_http(run_of, token=os.environ[TOKEN_VARIABLE], host=host, port=port)


def _join(store: "Store", project: Project, fixed: dict[str, str], agent: str) -> str | None:
    """Take up a coding agent's session, and give the name of whoever is in charge of it."""
    from memvouch.integrations.claude_code import developer

    if agent in hooks.AGENTS:
        _answer_hooks(store, project, fixed, agent)
    if agent == hooks.AGENT:
        return developer.name_of(store, project)
    # Its hooks may not be trusted yet, or there may be none.
    developer.follow_commits(store, project, project.write_scope(fixed))
    return None


def _answer_hooks(store: "Store", project: Project, fixed: dict[str, str], agent: str) -> None:
    """Until the command ends."""

    def warm_up() -> None:
        # Nothing is as old as this, so it loads the model and the index and is given no memory.
        with store.run(stores.WARM_UP, scope=project.scope(fixed)) as run:
            run.recall("Ready?", as_of=datetime(2000, 1, 1, tzinfo=UTC))

    context, warming = click.get_current_context(), threading.Thread(target=warm_up)
    host = hooks.Host(lambda cwd: project, lambda project: store, fixed, agent=agent)
    context.with_resource(resident_of(project, fixed, agent).answering(partial(hooks.answer, host=host)))
    warming.start()
    context.call_on_close(warming.join)
