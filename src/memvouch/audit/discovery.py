"""Which files in a folder hold an agent's memory, and in which format.

- Claude Code: `MEMORY.md`, the files that it links, `.claude/memory/` and `.claude/agent-memory/`. An entry is
  a topic file or a note in the index, and its source is `originSessionId`. Claude Code keeps its own notes in
  `~/.claude/projects/NAME/memory`, and the report gives that path.
- Rule files: `CLAUDE.md`, `AGENTS.md`, `GEMINI.md`, `copilot-instructions.md`, `*.instructions.md`, `*.mdc`,
  the rule folders of Claude Code, Cursor, Cline, Roo and Windsurf, Cline's `memory-bank/`, and `@imports`. An
  entry is a top-level list item, a table row, a paragraph or a code block, with its heading, its lead-in and
  any `globs`, `paths` or `applyTo`. Its scope is the project, and a subfolder is a `workspace`.
- mem0: the JSON of `get_all`, with `run_id` as the source, and `user_id`, `agent_id` and `app_id` as the scope.
  `history.db` does not say whose a memory is, and is not read.
- LangGraph: a `SqliteStore` database. The namespace is the scope, and `run_id` or `thread_id` in a value is the
  source.
- The MCP memory server: JSON Lines. An entry is an observation or a relation.
- Letta: the memory blocks of a `*.af` file.
- Any other JSON, JSON Lines, YAML, CSV or TSV. In a project, one is read if its name or shape says that it is
  memory. Name any other to have it read.

Another spelling of a rule file, such as `agent.md`, is read only at the top of a project or a package, or in a
tool's folder. No tool's settings are read, so name a rule file that you have given a name of your own. Links
out of the folder are reported and not followed. Headings, comments and a record's other fields are no entries,
unless they weaken a check, hold a credential or have hidden characters.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from memvouch.audit.entries import Format
from memvouch.audit.readers.langgraph import SQLITE_MAGIC, tables_of
from memvouch.audit.readers.notes import INDEX_NAME, is_file
from memvouch.audit.readers.trees import Malformed

OTHERS_FOLDERS = frozenset(
    {
        ".git",
        ".hg",
        ".svn",
        ".tox",
        ".venv",
        ".cache",
        "__pycache__",
        "node_modules",
        "site-packages",
        "vendor",
    }
)
_NAMED_FOR_A_TOOL = re.compile(r"(?:claude|agents?|gemini)(?:\.local|\.override)?\.md")
_RULE_FILES = re.compile(
    rf"{_NAMED_FOR_A_TOOL.pattern}|copilot-instructions\.md|.*\.instructions\.md"
    r"|\.(?:cursor|windsurf)rules|\.(?:cline|roo)rules(?:-[\w-]+)?|global_rules\.md|.*\.mdc"
)
_RULE_FOLDERS = re.compile(
    r"/(?:\.(?:claude|cursor|windsurf)/rules|\.roo/rules(?:-[\w-]+)?|\.clinerules|cline/rules)/"
)
_MEMORY_FOLDERS = re.compile(r"/\.claude/(?:projects/[^/]+/)?(?:memory|agent-memory(?:-local)?)/")
_CLINE_FILES = frozenset(
    {"projectbrief.md", "productcontext.md", "activecontext.md", "systempatterns.md", "techcontext.md"}
)
_BY_SUFFIX = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson", ".af"), Format.JSON),
    **dict.fromkeys((".yaml", ".yml"), Format.YAML),
    **dict.fromkeys((".csv", ".tsv"), Format.CSV),
    **dict.fromkeys((".db", ".sqlite", ".sqlite3"), Format.LANGGRAPH),
}
_PROJECT_MARKS = frozenset(
    {
        ".git",
        "package.json",
        "pyproject.toml",
        "setup.py",
        "cargo.toml",
        "go.mod",
        "pom.xml",
        "makefile",
        "src",
    }
)
_MEMORY_NAME = re.compile(r"(?:.*[^a-z])?(?:memories|mem0)(?:[^a-z].*)?|(?:.*[^a-z])?(?:memory|lessons)")
_KNOWN_SHAPE = re.compile(rb'"entityType"\s*:|"relationType"\s*:|"id"\s*:[^{}]*"memory"\s*:\s*"')
_TEXT = rb"(?:text|memory|memories|note|fact|lesson)"
_TEXT_FIELD = re.compile(
    rb'(?im)"%s"\s*:|^(?:- +)?%s:|^ +- %s:|\A[\w ,;\t"]*\b%s\b"?[,;\t\r\n]' % ((_TEXT,) * 4)
)
_OWN_OUTPUT = re.compile(
    rb'(?s)(?:\xef\xbb\xbf)?\s*(?:\{\s*"memvouch"\s*:|file,line,risk,'
    rb'|<!doctype html>.*<title>Memory audit: |\{\s*"\$schema".*"name":\s*"memvouch")'
)
_HEAD_BYTES = 4096


class Found(Struct):
    files: dict[Path, Format] = {}
    unsure: list[Path] = []
    """Data files with a field for text, and pages named like a rule file, with no other sign of being memory."""
    unreadable: dict[Path, str] = {}


def walk(folder: Path, unreadable: dict[Path, str]) -> Iterator[tuple[Path, list[str]]]:
    """Each folder and its files, without other people's code, and never through a link."""

    def refused(error: OSError) -> None:
        unreadable[Path(error.filename)] = f"cannot be listed: {error.strerror}. Check its permissions."

    for parent, folders, names in os.walk(folder, onerror=refused):
        is_environment = "pyvenv.cfg" in names and Path(parent) != folder
        folders[:] = [] if is_environment else sorted(set(folders) - OTHERS_FOLDERS)
        if not is_environment:
            yield Path(parent), sorted(names)


def discover(folder: Path) -> Found:
    found = Found()
    for parent, names in walk(folder, found.unreadable):
        is_export = parent == folder and _holds_exports(folder)
        for name in names:
            path = parent / name
            format = _markdown_format(path) or _BY_SUFFIX.get(path.suffix.lower())
            if format is None:
                continue
            try:
                if not is_file(path) or not path.resolve().is_relative_to(folder.resolve()):
                    if format.is_markdown or _is_named_as_memory(path):
                        found.unreadable[path] = "is not a plain file inside this folder. Name its target."
                elif parent != folder and _is_a_namesake(path):
                    found.unsure.append(path)
                elif format.is_markdown or _holds_memory(path, format, is_export and name[0] != "."):
                    found.files[path] = format
                elif _TEXT_FIELD.search(head := _head(path)) and not _OWN_OUTPUT.match(head):
                    found.unsure.append(path)
            except OSError as error:
                found.unreadable[path] = f"cannot be read: {error.strerror}. Check its permissions."
    return found


def may_replace(path: Path) -> bool:
    """Only an earlier report or baseline is written over."""
    return not is_file(path) or not (head := _head(path)) or bool(_OWN_OUTPUT.match(head))


def format_of(path: Path) -> Format:
    """The format of a file that was asked for by name, whatever it is called."""
    head = _head(path) if os.access(path, os.R_OK) and path.is_file() else b""
    if head.startswith(SQLITE_MAGIC):
        return Format.LANGGRAPH
    known = _markdown_format(path) or _BY_SUFFIX.get(path.suffix.lower())
    is_json = path.suffix.lower() != ".md" and re.match(rb'(?:\xef\xbb\xbf)?\s*(?:\[\s*)?[{"]', head)
    return known or (Format.JSON if is_json else Format.MARKDOWN)


def is_rule_file(path: Path, top: Path) -> bool:
    """Say whether looking through the folder `top` would take this for a rule file."""
    if _markdown_format(path) is not Format.RULES:
        return False
    return path.parent == top or not path.parent.is_dir() or not _is_a_namesake(path)


def _markdown_format(path: Path) -> Format | None:
    name, place = path.name.lower(), path.absolute().as_posix().lower()
    if _RULE_FILES.fullmatch(name) or (name.endswith((".md", ".txt")) and _RULE_FOLDERS.search(place)):
        return Format.RULES
    if not name.endswith(".md"):
        return None
    folder = path.absolute().parent
    if name == INDEX_NAME and (path.name.startswith("MEMORY") or folder.name == "memory"):
        return Format.CLAUDE_MEMORY
    if _MEMORY_FOLDERS.search(place):
        return Format.CLAUDE_MEMORY
    if is_file(folder / "MEMORY.md") and (folder.name.lower() == "memory" or _is_topic(path)):
        return Format.CLAUDE_MEMORY
    is_progress = name == "progress.md" and is_file(folder / "projectbrief.md")
    if name in _CLINE_FILES or is_progress or re.fullmatch(r"memory[-_]bank|cline_docs", folder.name.lower()):
        return Format.CLINE
    return Format.CLAUDE_MEMORY if folder.name.lower() == "memory" and _is_topic(path) else None


def _is_a_namesake(path: Path) -> bool:
    """Say whether it is a page about an agent or a model, as `docs/agent.md` is.

    Tools look for these names in capitals. Another spelling is a rule file only where one is expected.
    """
    if not _NAMED_FOR_A_TOOL.fullmatch(path.name.lower()) or path.name.partition(".")[0].isupper():
        return False
    place = path.absolute().as_posix().lower()
    is_in_a_tools_folder = path.parent.name.startswith(".") or any(
        folders.search(place) for folders in (_RULE_FOLDERS, _MEMORY_FOLDERS)
    )
    return not is_in_a_tools_folder and _holds_exports(path.parent)


def _is_topic(path: Path) -> bool:
    head = _head(path) if is_file(path) and os.access(path, os.R_OK) else b""
    return b"---" in head[:8] and bool(re.search(rb"(?m)^\s*(?:type|originSessionId):", head))


def _holds_exports(folder: Path) -> bool:
    """Such a folder is read whole. A project, a home or a tool's folder is full of data that is not memory."""
    real = folder.resolve()
    if real.name.startswith(".") or real == Path.home().resolve():
        return False
    return _PROJECT_MARKS.isdisjoint(path.name.lower() for path in folder.iterdir())


def _is_named_as_memory(path: Path) -> bool:
    in_memory_folder = path.absolute().parent.name.lower().lstrip(".") in ("memory", "memories", "mem0")
    return in_memory_folder or path.suffix.lower() == ".af" or bool(_MEMORY_NAME.fullmatch(path.stem.lower()))


def _holds_memory(path: Path, format: Format, is_export: bool) -> bool:
    head = _head(path)
    if format is not Format.LANGGRAPH:
        wanted = is_export or _is_named_as_memory(path) or _KNOWN_SHAPE.search(head)
        return bool(wanted) and not _OWN_OUTPUT.match(head)
    try:
        return head.startswith(SQLITE_MAGIC) and tables_of(path) >= {"store", "store_migrations"}
    except Malformed:
        return is_export or _is_named_as_memory(path)


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES)
