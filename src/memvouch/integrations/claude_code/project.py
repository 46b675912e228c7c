"""Where a coding agent works, and so its store and its scope."""

import os
from pathlib import Path

from msgspec import Struct

from memvouch.model.files import read_text

PROJECT_VARIABLE = "CLAUDE_PROJECT_DIR"

_MANIFESTS = (
    *("package.json", "pyproject.toml", "setup.py", "Cargo.toml", "go.mod", "pom.xml"),
    *("build.gradle", "build.gradle.kts", "Gemfile", "composer.json", "mix.exs", "pubspec.yaml"),
)


class Project(Struct, frozen=True):
    root: Path
    """The top of this worktree."""
    main: Path
    """The top of the repository's first worktree."""
    home: Path
    """memvouch's own folder. It is inside git's, so worktrees share it and no commit holds it."""
    workspace: str | None
    """The package within the repository, if the work started in one."""

    @property
    def store(self) -> Path:
        return self.home / "memory.db"

    @property
    def repo(self) -> str:
        return self.main.name or "root"

    def scope(self, fixed: dict[str, str]) -> dict[str, str]:
        return {**({"workspace": self.workspace} if self.workspace else {}), **self.write_scope(fixed)}

    def write_scope(self, fixed: dict[str, str]) -> dict[str, str]:
        """Facts and preferences hold for the whole repository. Lessons stay in their workspace."""
        return {"repo": self.repo, **fixed}


def project_at(folder: Path) -> Project:
    """Reads git's own files: starting `git` would cost each hook a process."""
    folder = folder.resolve()
    above = [folder, *folder.parents]
    root = next((place for place in above if (place / ".git").exists()), None)
    if root is None:
        return Project(folder, folder, folder / ".memvouch", None)
    shared = _git_folder(root)
    inside = above[: above.index(root)]
    package = next((place for place in inside if any((place / name).exists() for name in _MANIFESTS)), None)
    main = shared.parent if shared.name == ".git" else shared.with_name(shared.name.removesuffix(".git"))
    workspace = None if package is None else package.relative_to(root).as_posix()
    return Project(root, main, shared / "memvouch", workspace)


def session_project(cwd: str = ".") -> Project:
    """Where the session started. The agent's own `cd` does not move it to another scope."""
    return project_at(Path(os.environ.get(PROJECT_VARIABLE) or cwd))


def _git_folder(root: Path) -> Path:
    """In a linked worktree `.git` is a file that names a folder, whose `commondir` names the shared one."""
    own = root / ".git"
    if own.is_file():
        own = root / read_text(own).removeprefix("gitdir:").strip()
    common = own / "commondir"
    return (own / read_text(common).strip() if common.is_file() else own).resolve()
