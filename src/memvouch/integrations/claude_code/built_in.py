"""Claude Code's own memory, which reaches the model without passing any check of ours."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from memvouch.api.store import Store
from memvouch.audit import importing
from memvouch.audit.collection import claude_home, claude_name, collect
from memvouch.audit.entries import Options
from memvouch.integrations.claude_code import settings
from memvouch.integrations.claude_code.project import Project
from memvouch.model.errors import InvalidInput


def is_on(project: Project) -> bool:
    files = (
        project.root / settings.CLAUDE_SETTINGS,
        project.root / ".claude/settings.json",
        _users_settings(),
    )
    return _first(settings.AUTO_MEMORY, *files) is not False


def folder_of(project: Project) -> Path:
    # Claude Code ignores this setting in a project's shared file.
    moved = _first("autoMemoryDirectory", project.root / settings.CLAUDE_SETTINGS, _users_settings())
    if isinstance(moved, str):
        return Path(moved).expanduser()
    return claude_home() / "projects" / claude_name(project.main) / "memory"


def import_into(store: Store, project: Project, scope: Mapping[str, str]) -> dict[str, int]:
    """The count of each outcome. A file that cannot be read raises, so that the memory is not switched off."""
    files = sorted(folder_of(project).rglob("*.md"))
    if not files:
        return {}
    collection = collect(files, Options())
    for problem in collection.problems:
        raise InvalidInput(
            f"{problem.file} {problem.message} Nothing was imported, and no setting was changed."
        )
    return importing.import_into(store, collection, scope).counts


def _users_settings() -> Path:
    return claude_home() / "settings.json"


def _first(name: str, *files: Path) -> Any:
    return next((found[name] for file in files if name in (found := settings.read(file))), None)
