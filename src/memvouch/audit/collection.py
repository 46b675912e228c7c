"""Everything under some paths, read, with the scope that its place gives it and the history that git has."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from memvouch.audit.discovery import discover, format_of
from memvouch.audit.entries import Contents, Entry, Format, Options, Problem, Writer, well_formed
from memvouch.audit.history import Commit, GitFailed, Repository, repository_root
from memvouch.audit.readers import read_file
from memvouch.audit.readers.notes import is_file
from memvouch.audit.readers.records import check_columns
from memvouch.model import limits
from memvouch.model.errors import InvalidInput
from memvouch.model.files import read_text
from memvouch.text.credentials import mask_credentials

_TOOL_FOLDER = re.compile(
    r"\.(?:claude|cursor|gemini|codex|copilot|github|codeium|windsurf|roo|clinerules)|memory[-_]bank|cline_docs"
)
_NAMES_SHOWN = 3

_Home = tuple[Path | None, dict[str, str]]
"""The project that a file is about, and the scope of a tool that loads the file only there."""


class MemoryFile(Struct, frozen=True):
    path: Path
    name: str
    """As it is shown: the way the caller would type it."""
    key: str
    """Its place in its project, which is the same in every checkout."""
    format: Format
    entries: list[Entry]
    project: Path | None
    """The folder that paths in its entries refer to."""


class Collection(Struct):
    files: list[MemoryFile] = []
    problems: list[Problem] = []
    notes: list[str] = []
    repositories: dict[Path, Repository] = {}

    def note(self, text: str) -> None:
        if (text := mask_credentials(well_formed(text))) not in self.notes:
            self.notes.append(text)

    def repository(self, folder: Path) -> Repository | None:
        root = repository_root(folder)
        return self.repositories.setdefault(root, Repository(root)) if root else None


def collect(paths: Sequence[Path], options: Options, *, within: Path | None = None) -> Collection:
    """Read these paths. A file's links are followed within its folder, or else `within` this one."""
    check_columns(options.columns)
    if missing := next((path for path in paths if not os.path.exists(path)), None):  # noqa: PTH110
        raise InvalidInput(f"{_shown(missing)} does not exist. Name a memory file or a project's folder.")
    collection = Collection()
    folders = [path.resolve() for path in paths if path.is_dir()]
    seen: set[Path] = set()
    for given in paths:
        base = (within or (given if given.is_dir() else given.parent)).resolve()
        # Also when no file is left in it, as its rules may all have been removed.
        collection.repository(base)
        waiting: list[tuple[Path, Format, _Home | None]] = [
            (*found, None) for found in _files(given, collection)
        ]
        for path, format, home in waiting:
            if (real := path.resolve()) in seen:
                continue
            seen.add(real)
            contents = read_file(path, format, options)
            home = home or _home_of(real, contents.format, base, folders)
            collection.files.append(_placed(path, contents, base, home, collection))
            for link in contents.links:
                if link.resolve().is_relative_to(base):
                    # It applies wherever the file that loads it does.
                    waiting.append((link, format, home))
                else:
                    collection.note(
                        f"{_shown(path)} loads {_shown(link)}, which is outside and was not read."
                    )
    for folder in folders:
        memory = claude_home() / "projects" / claude_name(repository_root(folder) or folder) / "memory"
        if memory.is_dir() and not any(path.is_relative_to(memory.resolve()) for path in seen):
            collection.note(f"Claude Code keeps more memory of this project in {memory}. Add that path.")
    return collection


def _files(given: Path, collection: Collection) -> Iterator[tuple[Path, Format]]:
    if not given.is_dir():
        # Found in a folder, an empty file is a tool's fresh start. Named, it is what a failed export leaves.
        if is_file(given) and not given.stat().st_size and not format_of(given).is_markdown:
            collection.problems.append(
                Problem("is empty. If it is an export, make it again.", file=_shown(given))
            )
        else:
            yield given, format_of(given)
        return
    found = discover(given)
    collection.problems += [Problem(why, file=_shown(path)) for path, why in found.unreadable.items()]
    if found.unsure:
        names = ", ".join(map(_shown, found.unsure[:_NAMES_SHOWN]))
        more = f" and {extra:,} more" if (extra := len(found.unsure) - _NAMES_SHOWN) > 0 else ""
        collection.note(f"Not taken for memory: {names}{more}. Name a file to have it read.")
    yield from found.files.items()


def _shown(path: Path) -> str:
    return well_formed(path.as_posix())


def _placed(path: Path, contents: Contents, base: Path, home: _Home, collection: Collection) -> MemoryFile:
    name, real = _shown(path), path.resolve()
    collection.problems += [Problem(mask_credentials(p.message), p.line, name) for p in contents.problems]
    for note in contents.notes:
        collection.note(f"{name} {note}")
    entries = []
    for entry in contents.entries:
        if len(entry.statement) > limits.EVIDENCE_CHARS:
            message = f"has an entry of over {limits.EVIDENCE_CHARS:,} characters. Split it."
            collection.problems.append(Problem(message, entry.line, name))
        else:
            entries.append(entry)
    project, scope = home
    if scope and contents.format.is_markdown:
        entries = [entry if entry.scope else replace(entry, scope=scope) for entry in entries]
    if entries and contents.format is not Format.LANGGRAPH:
        entries = _with_history(real, entries, collection)
    key = real.relative_to(next(top for top in (project, base, real.parent) if top and top in real.parents))
    return MemoryFile(real, name, _shown(key), contents.format, entries, project)


def claude_home() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def claude_name(project: Path) -> str:
    return re.sub(r"[^A-Za-z0-9]", "-", str(project))


def repo_name(project: Path) -> str:
    """Every worktree of a repository has the name of the first."""
    with suppress(InvalidInput):
        pointer = read_text(project / ".git") if is_file(project / ".git") else ""
        if first := re.search(r"/([^/]+)/\.git/worktrees/", pointer[:4096]):
            return first[1]
    return well_formed(project.name)


def _home_of(path: Path, format: Format, base: Path, folders: list[Path]) -> _Home:
    if kept_apart := re.search(r"/projects/([^/]*-[^/]*)/memory/", path.as_posix()):
        candidates = [repository_root(folder) or folder for folder in (*folders, Path.cwd())]
        project = next((root for root in candidates if claude_name(root) == kept_apart[1]), None)
        return project, {"repo": repo_name(project) if project else well_formed(kept_apart[1])}
    owner = next((above.parent for above in path.parents if _TOOL_FOLDER.fullmatch(above.name)), None)
    project = repository_root(path.parent) or (base if path.is_relative_to(base) else path.parent)
    if owner and project.is_relative_to(owner) and not os.path.lexists(project / ".git"):
        project = owner
    folder = owner if owner and owner.is_relative_to(project) else path.parent
    if folder == Path.home().resolve() or _is_for_every_project(path, format) or not project.name:
        return None, {}
    if not (format.is_markdown or os.path.lexists(project / ".git")):
        # The folder that an export was saved to says nothing about it.
        return None, {}
    scope = {"repo": repo_name(project)}
    if format is Format.RULES and folder != project:
        scope["workspace"] = _shown(folder.relative_to(project))
    # Nothing says where a loose Markdown file is used.
    return project, {} if format is Format.MARKDOWN else scope


def _is_for_every_project(path: Path, format: Format) -> bool:
    """Where a tool keeps a person's own rules, other than in a folder of its name in their home."""
    home = Path.home()
    folders = claude_home(), home / "Documents/Cline/Rules", home / "Cline/Rules"
    return format is Format.RULES and any(path.is_relative_to(folder.resolve()) for folder in folders)


def _with_history(path: Path, entries: list[Entry], collection: Collection) -> list[Entry]:
    repository = collection.repository(path.parent)
    if repository is None or all(entry.date or entry.part.is_aside for entry in entries):
        return entries
    try:
        if not repository.is_tracked(path):
            return entries
        lines = read_text(path).split("\n")
        commits = repository.blame(path, lines)
        if repository.is_shallow:
            collection.note(
                "This is a shallow clone, so dates from git are too recent. Fetch the whole history."
            )
    except GitFailed as error:
        collection.note(f"The history of {repository.root} was not read: {error}.")
        return entries
    return [_attributed(entry, lines, commits) for entry in entries]


def _attributed(entry: Entry, lines: list[str], commits: list[Commit | None]) -> Entry:
    """A commit is the source of a rule that a person committed. It only dates what an agent wrote."""
    span = range(entry.line - 1, min(entry.end_line or entry.line, len(lines)))
    behind = [commits[index] for index in span if lines[index].strip()]
    known = [commit for commit in behind if commit]
    if not known or len(known) < len(behind):
        return entry
    latest = max(known, key=lambda commit: commit.date)
    date = entry.date or (latest.date if entry.complete else None)
    entry = replace(entry, date=date, author=entry.author or latest.author, commit=latest.id)
    if entry.writer is not Writer.UNKNOWN:
        return entry
    if any(commit.by_agent for commit in known):
        return replace(entry, writer=Writer.AGENT)
    return replace(entry, writer=Writer.PEOPLE, source=f"commit {latest.id[:12]}")
