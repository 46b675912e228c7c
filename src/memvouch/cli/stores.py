"""Opening the store that the shared options name."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from memvouch.cli.options import shared
from memvouch.model.errors import NotFound
from memvouch.storage import addresses

if TYPE_CHECKING:
    from memvouch.api.store import Store
    from memvouch.integrations.claude_code.project import Project

_DEFAULT = "memory.db"

AGENT = "cli"
"""The identity that the command line writes under, so that the owner may review what it wrote."""
WARM_UP = "memvouch-warm-up"
"""The agent of the runs that only load a model."""


def location() -> str:
    given = shared().store
    return default_location() if given is None else given


def default_location() -> str:
    if named := os.environ.get("MEMVOUCH_STORE"):
        return named
    found = None if Path(_DEFAULT).exists() else _connected_project()
    return str(found.store) if found else _DEFAULT


def _connected_project() -> "Project | None":
    """The repository around the working directory, if `connect` gave it a store."""
    from memvouch.integrations.claude_code.project import project_at

    found = project_at(Path.cwd())
    return found if found.store.exists() else None


def project() -> "Project | None":
    """The connected repository, if the store is its own."""
    where = location()
    found = None if "://" in where else _connected_project()
    return found if found and found.store == Path(where).expanduser().resolve() else None


def project_scope() -> dict[str, str] | None:
    """The scope in which a connected repository's facts hold, if the store is that repository's."""
    from memvouch.integrations.claude_code.settings import scope_of

    found = project()
    return found.write_scope(scope_of(found)) if found else None


def scopes(given: dict[str, str]) -> dict[str, Any]:
    """For `store.run`: what `--scope` says, or else what a coding agent that started in this folder has."""
    if given:
        return {"scope": given}
    if (found := project()) and (fixed := project_scope()):
        return {"scope": found.scope(fixed), "write_scope": fixed}
    raise click.UsageError("Give a --scope, such as user=zanele or repo=shop.")


def is_server() -> bool:
    return addresses.is_server(location())


def tenant(default: str = "default") -> str:
    given = shared().tenant
    return (os.environ.get("MEMVOUCH_TENANT") or default) if given is None else given


def shown_location() -> str:
    """The store's place, without the password of an address."""
    return addresses.shown(location())


def is_missing() -> bool:
    """Whether the store is a file that is not there. Only its server can tell of any other."""
    where = location()
    return "://" not in where and where != ":memory:" and not Path(where).expanduser().exists()


def _stores_here() -> str:
    """Name the stores of the working directory, each known by the journal beside it."""
    files = (journal.with_suffix("") for journal in sorted(Path().glob("*.journal")))
    names = [file.name for file in files if file.is_file()]
    return f" This folder has {', '.join(names[:3])}." if names else ""


def open_store(*, create: bool = False, **settings: Any) -> "Store":
    """The store, as `--as` sees it, until the command ends. `settings` go to `memvouch.open`."""
    import memvouch

    if not create and is_missing():
        raise NotFound(
            f"There is no store at {location()}. Name one with --store or MEMVOUCH_STORE, "
            f"or create it with `memvouch init`.{_stores_here()}"
        )
    if found := project():
        settings.setdefault("root", found.root)
    store = memvouch.open(location(), tenant=tenant(), create=create, **settings)
    click.get_current_context().call_on_close(store.close)
    identity = shared().identity
    return store if identity is None else store.acting_as(identity)
