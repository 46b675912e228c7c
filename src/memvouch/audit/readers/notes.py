"""What each tool's Markdown means: rule files, Claude Code's memory folders and Cline's memory bank."""

import re
from pathlib import Path
from urllib.parse import unquote

from msgspec.structs import replace

from memvouch.audit.entries import Contents, Entry, Format, Options, Part, Writer
from memvouch.audit.readers.markdown import read_entries, split_front_matter
from memvouch.audit.readers.records import Records

INDEX_NAME = "memory.md"
_INDEX_LINE = re.compile(r"[*_]*\[[^\]\n]*\]\(([^()\n:#]+\.md)(?:#[^)]*)?\)[^\n]*")
_IMPORT = re.compile(r"(?<![^\s*(])@((?:~/)?[\w./+@-]*[\w+-])")
_CODE_SPAN = re.compile(r"(?<!`)(`{1,3})(?!`)[^`]*+\1")
_PROSE_FILE = re.compile(r"(?i).+\.(?:mdc?|mdx|markdown|txt|rst)|[^.]+")
_EVERY_FILE = ("**", "**/*")


def read_markdown(path: Path, text: str, format: Format, options: Options) -> Contents:
    fields, body = split_front_matter(text.replace("\xa0", " "))
    is_index = path.name.casefold() == INDEX_NAME
    is_topic = "originSessionId" in fields or fields.keys() >= {"name", "description", "type"}
    if format is Format.CLAUDE_MEMORY:
        is_topic = is_topic or "name" in fields or "description" in fields
    if is_topic and not is_index and format is not Format.RULES:
        return _read_topic(path, fields, body, options)
    writer = Writer.UNKNOWN if format in (Format.RULES, Format.MARKDOWN) else Writer.AGENT
    entries = list(read_entries(body, writer))
    if files := _limited_to(fields):
        where = f"In files {files}"
        entries = [e if e.part.is_aside else replace(e, heading=_under(where, e.heading)) for e in entries]
    links: list[Path] = []
    notes: list[str] = []
    if is_index:
        entries = _without_template(entries, body)
        for index, entry in enumerate(entries):
            link = _INDEX_LINE.fullmatch(entry.text)
            # A line whose file is gone stays an entry: it is all that is left of the memory.
            if link and is_file(target := path.parent / unquote(link[1])):
                links.append(target)
                entries[index] = replace(entry, part=Part.LINK, summarizes=target.resolve())
            elif link and not link[1].startswith(("../../", "/", "~")):  # Else it is on one machine only.
                entries[index] = replace(entry, dead_link=link[1])
    elif format is Format.RULES:
        imports = _imports(path, entries)
        for name, target in imports.items():
            if _PROSE_FILE.fullmatch(target.name):
                links.append(target)
            else:
                notes.append(f"loads {name}, which is code or data and was not read.")
        entries = [replace(e, part=Part.LINK) if _only_loads(e.text, imports) else e for e in entries]
    summarized = {"description": path.resolve()}
    asides = [
        Entry(f"{name}: {value}", 1, part=Part.FIELD, writer=writer, summarizes=summarized.get(name))
        for name, value in fields.items()
        if value
    ]
    return Contents(format, asides + entries, links=links, notes=notes)


def is_file(path: Path) -> bool:
    """Also for a name that a note made up, which the system may refuse as too long."""
    try:
        return path.is_file()
    except (OSError, ValueError):
        return False


def _limited_to(fields: dict[str, str]) -> str:
    """The files that a rule is for, as Cursor, Windsurf, Claude Code, Cline and Copilot each say it."""
    if fields.get("alwaysApply", "").lower() == "true" or fields.get("trigger") == "always_on":
        return ""
    patterns = re.sub("[\"']", "", fields.get("globs") or fields.get("paths") or fields.get("applyTo") or "")
    if patterns.startswith("[") and patterns.endswith("]"):
        patterns = patterns[1:-1].strip()
    return "" if patterns in _EVERY_FILE else patterns


def _imports(path: Path, entries: list[Entry]) -> dict[str, Path]:
    """The files that `@path` loads, by their names as written. In code it loads nothing."""
    texts = (_CODE_SPAN.sub(" ", entry.text) for entry in entries if entry.part is not Part.CODE)
    targets = {
        name: Path.home() / name[2:] if name.startswith("~/") else path.parent / name
        for text in texts
        for name in _IMPORT.findall(text)
    }
    return {name: target for name, target in targets.items() if is_file(target)}


def _only_loads(text: str, imports: dict[str, Path]) -> bool:
    """A line such as `@types/node` or `@ana` is a note. A Markdown file may be on some machines only."""
    found = _IMPORT.fullmatch(text)
    return bool(found and (found[1] in imports or found[1].endswith((".md", ".mdc"))))


def _under(outer: str, inner: str) -> str:
    return f"{outer} > {inner}" if inner else outer


def _read_topic(path: Path, fields: dict[str, str], body: str, options: Options) -> Contents:
    """A topic file is one memory."""
    records = Records(Options(day_first=options.day_first))
    text, description = body.strip(), fields.get("description", "")
    line = body.count("\n", 0, len(body) - len(body.lstrip())) + 1 if text else 1
    records.add(fields, line, text=text or description, end_line=body.rstrip().count("\n") + 1)
    contents = records.finish(Format.CLAUDE_MEMORY)
    if text and description:
        contents.entries.append(Entry(description, 1, part=Part.DESCRIPTION, summarizes=path.resolve()))
    return contents


def _without_template(entries: list[Entry], body: str) -> list[Entry]:
    """An index may open with directions for filling it in: they show a topic's shape, or it is unfilled."""
    section = re.search(r"(?m)^##", body)
    opening_ends = body.count("\n", 0, section.start() if section else len(body)) + 1
    parts = {entry.part for entry in entries}
    shows_shape = any(e.part is Part.CODE and "name" in split_front_matter(e.text)[0] for e in entries)
    if not (shows_shape or (section and Part.PLACEHOLDER in parts and Part.ITEM not in parts)):
        return entries
    return [
        replace(entry, part=Part.TEMPLATE)
        if entry.part is Part.COMMENT
        or (entry.part in (Part.PROSE, Part.CODE) and entry.line <= opening_ends)
        else entry
        for entry in entries
    ]
