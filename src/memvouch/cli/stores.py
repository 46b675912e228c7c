"""Opening the store that the shared options name."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from memvouch.cli.options import shared
from memvouch.model.errors import NotFound

if TYPE_CHECKING:
    from memvouch.api.store import Store
    from memvouch.integrations.claude_code.project import Project

_DEFAULT = "memory.db"

AGENT = "cli"
"""The identity that the command line writes under, so that the owner may review what it wrote."""


def location() -> str:
    given = shared().store
    if given is not None:
        return given
    project = _connected_project()
    return str(project.store) if project else os.environ.get("MEMVOUCH_STORE") or _DEFAULT


def _connected_project() -> "Project | None":
    """The repository that `connect` gave a store, where nothing else names one."""
    if shared().store is not None or os.environ.get("MEMVOUCH_STORE") or Path(_DEFAULT).exists():
        return None
    from memvouch.integrations.claude_code.project import project_at

    project = project_at(Path.cwd())
    return project if project.store.exists() else None


def tenant(default: str = "default") -> str:
    given = shared().tenant
    return (os.environ.get("MEMVOUCH_TENANT") or default) if given is None else given


def shown_location() -> str:
    """The store's place, without the password of an address."""
    from memvouch.storage.addresses import shown

    return shown(location())


def is_missing() -> bool:
    """Whether the store is a file that is not there. Only its server can tell of any other."""
    where = location()
    return "://" not in where and where != ":memory:" and not Path(where).expanduser().exists()


def open_store(*, create: bool = False, **settings: Any) -> "Store":
    """The store, as `--as` sees it, until the command ends. `settings` go to `memvouch.open`."""
    import memvouch

    if not create and is_missing():
        raise NotFound(
            f"There is no store at {location()}. Name one with --store or MEMVOUCH_STORE, "
            "or create it with `memvouch init`."
        )
    if project := _connected_project():
        settings.setdefault("root", project.root)
    store = memvouch.open(location(), tenant=tenant(), create=create, **settings)
    click.get_current_context().call_on_close(store.close)
    identity = shared().identity
    return store if identity is None else store.acting_as(identity)
