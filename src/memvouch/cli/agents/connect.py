"""`memvouch connect` and `memvouch disconnect`."""

import importlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

import click

from memvouch.cli import options, output, stores
from memvouch.integrations import codex
from memvouch.integrations.checkup import is_same_store
from memvouch.integrations.claude_code import built_in, settings
from memvouch.integrations.claude_code.hooks import AGENT, note_guarded
from memvouch.integrations.claude_code.project import Project, project_at
from memvouch.integrations.claude_code.settings_file import Change
from memvouch.integrations.extras import needing
from memvouch.model.errors import InvalidInput
from memvouch.model.files import write_text
from memvouch.storage.addresses import shown

_agent = click.argument("agent", type=click.Choice(list(settings.MCP_SETTINGS)))
_DIFF_STYLES = {"+": "green", "-": "red", "@": "dim"}


@options.command("connect")
@_agent
@options.scope("Added to the project's scope. repo=NAME replaces the folder's name.")
@click.option(
    "--replace-built-in/--keep-built-in",
    "replace",
    default=None,
    help="Import Claude Code's own memory and switch it off, or leave it. Default: ask; with --yes, leave it.",
)
@options.yes
@options.dry_run
def connect(agent: str, scope: dict[str, str], replace: bool | None, yes: bool, dry_run: bool) -> None:
    """Give a coding agent memory of this repository. The change to its settings is shown first.

    Each agent gets hooks and the MCP server. A new store has the solo
    profile and lives in git's own folder, so every worktree and every agent shares it.

    \b
    Examples:
      memvouch connect claude-code
      memvouch connect claude-code --replace-built-in --yes
      memvouch connect cursor --dry-run
    """
    with needing("mcp"):
        importlib.import_module("mcp.server.mcpserver")
    project = project_at(Path.cwd())
    scope, store_options = project.write_scope(scope), _store_options(project)
    is_on = agent == AGENT and built_in.is_on(project)
    if replace is None and is_on and not (yes or dry_run) and output.is_interactive():
        output.say("Claude Code's built-in memory reaches the model without any of memvouch's checks.")
        replace = click.confirm("Import it, and switch it off for this project?", default=True)
    replace = bool(replace) and agent == AGENT
    fixed = [word for name, value in scope.items() for word in ("--scope", f"{name}={value}")]
    changes = settings.to_connect(agent, project, [*store_options, *fixed], built_in_off=replace)
    result: dict[str, Any] = {
        "agent": agent,
        "store": stores.shown_location(),
        "scope": scope,
        "imported": None,
    }
    if _agreed(changes, project, yes, dry_run):
        if not store_options:
            project.home.mkdir(exist_ok=True)
            write_text(project.home / ".gitignore", "*\n")
        store = stores.open_store(create=True, **({"policy": "solo"} if stores.is_missing() else {}))
        # A first recall fetches the model, which a hook has no time for.
        with output.progress("Loading the search model"), store.run(stores.WARM_UP, scope=scope) as run:
            run.recall("What is remembered here?")
        note_guarded(project, store)
        if replace:
            result["imported"] = built_in.import_into(store, project, scope)
        for change in changes:
            change.apply()
    result |= {"changes": _described(changes), "dry_run": dry_run, "built_in_memory": is_on and not replace}
    output.emit(result, _show_connected)


@options.command("disconnect")
@_agent
@options.yes
@options.dry_run
def disconnect(agent: str, yes: bool, dry_run: bool) -> None:
    """Take out of the agent's settings what `connect` put there. The store is kept.

    \b
    Examples:
      memvouch disconnect claude-code
    """
    project = project_at(Path.cwd())
    changes = settings.to_disconnect(agent, project)
    if _agreed(changes, project, yes, dry_run):
        for change in changes:
            change.apply()
    said = "Nothing was changed." if dry_run else f"{agent} is disconnected. Its memory is kept."
    result = {"agent": agent, "changes": _described(changes), "dry_run": dry_run}
    output.emit(result, lambda _: output.say(said if changes else f"{agent} is not connected here."))


def _store_options(project: Project) -> list[str]:
    """What the hook and the server need to find the store. From here on the shared options name it too."""
    shared = options.shared()
    given, shared.tenant = shared.store, shared.tenant or "default"
    tenant = [] if shared.tenant == "default" else ["--tenant", shared.tenant]
    if given is None:
        if tenant:
            raise InvalidInput("--tenant needs --store: a project's own store has one tenant.")
        shared.store = str(project.store)
        return []
    if "://" not in given:
        shared.store = str(Path(given).expanduser().resolve())
    elif urlsplit(given).password or "password" in parse_qs(urlsplit(given).query):
        raise InvalidInput("The settings would hold this store's password. Leave it out, and set PGPASSWORD.")
    return ["--store", str(shared.store), *tenant]


def _agreed(changes: Sequence[Change], project: Project, yes: bool, dry_run: bool) -> bool:
    for change in changes if not output.wants_json() else ():
        if not change.path.is_relative_to(project.home):
            output.heading(str(change.path))
            for line in change.diff:
                output.console().print(
                    output.text(output.Styled(line, _DIFF_STYLES.get(line[0], ""))), soft_wrap=True
                )
            output.say()
    if dry_run or yes or not changes:
        return not dry_run
    if not output.is_interactive():
        raise InvalidInput(
            "Nothing was changed, as there is no terminal to ask at. Add --yes to make the change."
        )
    return click.confirm("Make this change?", abort=True)


def _described(changes: Sequence[Change]) -> dict[str, list[str]]:
    return {str(change.path): change.diff for change in changes}


def _show_connected(result: dict[str, Any]) -> None:
    if result["dry_run"]:
        output.say("Nothing was changed.")
        return
    output.say(
        f"{result['agent']} is connected, from its next session, in the scope {output.pairs(result['scope'])}."
    )
    if (imported := result["imported"]) is not None:
        counts = ", ".join(f"{n} {outcome.replace('_', ' ')}" for outcome, n in imported.items() if n)
        output.say(
            f"The built-in memory is off, and its files are untouched. Imported: {counts or 'nothing'}."
        )
    if result["built_in_memory"]:
        output.say(
            "The built-in memory is still on, and skips every check. --replace-built-in switches it off."
        )
    if result["agent"] == codex.AGENT:
        output.say("Codex runs the hooks only once you have trusted the project, and them under /hooks.")
    output.say(
        "The agent is denied the review commands. That prevents accidents only: it can write the store's file."
    )
    files = [settings.MCP_SETTINGS[result["agent"]], settings.HOOK_SETTINGS[result["agent"]]]
    output.say(
        f"Keep these lines of {' and '.join(files)} out of commits: they hold the path of your Python."
    )
    shared = options.shared()
    # The hint carries only the options that are needed.
    shared.tenant = None if shared.tenant == "default" else shared.tenant
    if is_same_store(default := stores.default_location(), stores.location()):
        shared.store = None
    elif "://" in default or Path(default).exists():
        output.warn(f"Without --store, commands here use {shown(default)}, which the agent does not read.")
    output.hint("See what waits for you, whenever you like:", output.command("review"))
