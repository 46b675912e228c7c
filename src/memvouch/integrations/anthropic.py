"""Anthropic's memory tool, with each file kept as a memory."""

import posixpath
from collections.abc import Sequence

from memvouch.api.methods import in_thread
from memvouch.api.run import Run
from memvouch.api.store import Store
from memvouch.integrations import wording
from memvouch.integrations.extras import needing
from memvouch.integrations.slots import Entry, Slots, decided
from memvouch.model.errors import Error
from memvouch.model.memory import Memory, Note
from memvouch.model.vocabulary import Kind, State
from memvouch.rules.rendering import normalised, visible
from memvouch.rules.scope import contains

with needing("anthropic"):
    from anthropic.lib.tools import BetaAsyncBuiltinFunctionTool, BetaFunctionToolResultType, ToolError
    from anthropic.tools.memory import BetaAbstractMemoryTool
    from anthropic.types import beta

__all__ = ["AsyncMemoryTool", "MemoryTool"]

_ROOT = "/memories"
_OTHER_NOTES = "recalled.md"
"""A read-only file with the scope's memory that is not in files. It exists only if there is some."""
_MOST_OTHER_NOTES = 50
_OTHER_NOTES_TOKENS = 5_000
_EMPTY = "(empty)"
_FOLDER_BYTES = 4096
_MOST_PADDING = 100
_CONTEXT_LINES = 2


class MemoryTool(BetaAbstractMemoryTool):
    """Pass it in `tools=`. Every write goes through the gate, and every read through the run's checks."""

    def __init__(
        self, store: Store, run: Run, *, cache_control: beta.BetaCacheControlEphemeralParam | None = None
    ) -> None:
        super().__init__(cache_control=cache_control)
        self._store = store
        self._run = run
        self._slots = Slots(store, run, f"{_ROOT}/")

    def call(self, input: object) -> BetaFunctionToolResultType:
        try:
            return super().call(input)
        except Error as error:
            raise ToolError(f"The command had no effect. {error}") from error

    def view(self, command: beta.BetaMemoryTool20250818ViewCommand) -> str:
        name = _name(command.path)
        if name and (content := self._content(name)) is not None:
            lines, first = content.split("\n"), 0
            if command.view_range and len(command.view_range) == 2:
                first, last = max(1, command.view_range[0]) - 1, command.view_range[1]
                lines = lines[first : None if last == -1 else last]
            return f"Here's the content of {command.path} with line numbers:\n{_numbered(lines, first)}"
        files = self._below(name)
        if not name and (notes := self._other_notes()):
            files[_OTHER_NOTES] = notes
        if name and not files:
            raise _missing(command.path)
        return _listing(command.path, name, files)

    def create(self, command: beta.BetaMemoryTool20250818CreateCommand) -> str:
        name = _name(command.path)
        self._require_free(name)
        return self._write(name, command.file_text) or f"File created successfully at: {command.path}"

    def str_replace(self, command: beta.BetaMemoryTool20250818StrReplaceCommand) -> str:
        content, old = self._editable(command.path), command.old_str
        if old not in content:
            raise ToolError(
                f"No replacement was performed, old_str `{old}` did not appear verbatim in {command.path}."
            )
        places = (place for place in range(len(content) + 1) if content.startswith(old, place))
        lines = [content.count("\n", 0, place) for place in places]
        if content.count(old) > 1:
            raise ToolError(
                f"No replacement was performed. Multiple occurrences of old_str `{old}` in lines: "
                f"{', '.join(str(line + 1) for line in lines)}. Please ensure it is unique"
            )
        edited = content.replace(old, command.new_str or "")
        first = max(0, lines[0] - _CONTEXT_LINES)
        return self._write(_name(command.path), edited) or (
            "The memory file has been edited. Here is the snippet showing the change (with line numbers):\n"
            + _numbered(edited.split("\n")[first : lines[0] + _CONTEXT_LINES + 1], first)
        )

    def insert(self, command: beta.BetaMemoryTool20250818InsertCommand) -> str:
        content = self._editable(command.path)
        lines = content.removesuffix("\n").split("\n") if content else []
        if not 0 <= command.insert_line <= len(lines):
            raise ToolError(
                f"Invalid `insert_line` parameter: {command.insert_line}. "
                f"It should be within the range [0, {len(lines)}]."
            )
        lines.insert(command.insert_line, command.insert_text.rstrip("\n"))
        edited = "\n".join(lines).removesuffix("\n") + "\n"
        return self._write(_name(command.path), edited) or f"The file {command.path} has been edited."

    def delete(self, command: beta.BetaMemoryTool20250818DeleteCommand) -> str:
        if not (names := self._tree(_name(command.path))):
            raise ToolError(f"The path {command.path} does not exist")
        return (
            _unless_usable(self._slots.write(deleted=map(_key, names)))
            or f"Successfully deleted {command.path}"
        )

    def rename(self, command: beta.BetaMemoryTool20250818RenameCommand) -> str:
        old, new = _name(command.old_path), _name(command.new_path)
        if not (files := self._tree(old)):
            raise _refusal("no such file or directory", old)
        self._require_free(new)
        if new.startswith(f"{old}/"):
            raise _refusal("file system error (EINVAL)", new)
        moves = {new + name.removeprefix(old): name for name in files}
        written = self._slots.write(
            [_note(target, files[source]) for target, source in moves.items()],
            moved={_key(target): _key(source) for target, source in moves.items()},
        )
        return _unless_usable(written) or f"Successfully renamed {command.old_path} to {command.new_path}"

    def clear_all_memory(self) -> str:
        return _unless_usable(self._slots.write(deleted=map(_key, self._below("")))) or "All memory cleared"

    def _content(self, name: str) -> str | None:
        if name == _OTHER_NOTES:
            return self._other_notes() or None
        entry = self._slots.get(_key(name))
        return None if entry is None else _content_of(entry)

    def _below(self, folder: str) -> dict[str, str]:
        prefix = posixpath.join(_ROOT, folder, "")
        found = self._slots.read([m for m in self._slots.candidates() if (m.key or "").startswith(prefix)])
        return {key.removeprefix(f"{_ROOT}/"): _content_of(entry) for key, entry in found.items()}

    def _tree(self, name: str) -> dict[str, str]:
        """The file of this name, or the files in the folder of this name, for a change."""
        if not name:
            raise _refusal("not a path this module accepts", name)
        _require_writable(name)
        content = self._content(name)
        return self._below(name) if content is None else {name: content}

    def _editable(self, path: str) -> str:
        name = _name(path)
        files = self._tree(name) if name else {}
        if name in files:
            return files[name]
        raise _refusal("not a regular file", name) if files or not name else _missing(path)

    def _require_free(self, name: str) -> None:
        if not name or self._tree(name):
            raise _refusal("already exists", name)
        folder = name
        while folder := posixpath.dirname(folder):
            if self._content(folder) is not None:
                raise _refusal("not a directory", name)

    def _write(self, name: str, content: str) -> str | None:
        return _unless_usable(self._slots.write([_note(name, content)]))

    def _other_notes(self) -> str:
        scope = self._run.scope
        found = {
            memory.id: memory
            for pair in scope.items()
            for memory in self._store.memories.list(scope=dict([pair]), state=State.ACTIVE)
            if contains(scope, memory.scope) and not (memory.key or "").startswith(f"{_ROOT}/")
        }
        # What was distilled or reviewed comes before raw messages, and the new before the old.
        ranked = sorted(
            found.values(), key=lambda m: (m.kind is not Kind.MESSAGE, m.observed_at), reverse=True
        )
        ids = [memory.id for memory in ranked[: 20 * _MOST_OTHER_NOTES]]
        if not ids:
            return ""
        return decided(
            self._run.screen(ids, limit=_MOST_OTHER_NOTES, max_tokens=_OTHER_NOTES_TOKENS)
        ).prompt()


class AsyncMemoryTool(BetaAsyncBuiltinFunctionTool):
    """`MemoryTool` for `AsyncAnthropic`. It takes the same blocking store and run, and works on a thread."""

    def __init__(
        self, store: Store, run: Run, *, cache_control: beta.BetaCacheControlEphemeralParam | None = None
    ) -> None:
        self._tool = MemoryTool(store, run, cache_control=cache_control)

    def to_dict(self) -> beta.BetaMemoryTool20250818Param:
        return self._tool.to_dict()

    async def call(self, input: object) -> BetaFunctionToolResultType:
        return await in_thread(self._tool.call, input)


def _name(path: str) -> str:
    """A path's place below the root, which is itself ""."""
    if not path.startswith(_ROOT):
        raise ToolError(f"Path must start with {_ROOT}, got: {path}")
    given = path.removeprefix(_ROOT).lstrip("/")
    name = posixpath.normpath(given)
    if name.partition("/")[0] == "..":
        raise _refusal("path leads outside the root", given)
    return "" if name == "." else name


def _key(name: str) -> str:
    return f"{_ROOT}/{name}"


def _require_writable(name: str) -> None:
    if name.partition("/")[0] == _OTHER_NOTES:
        raise ToolError(f"{_key(_OTHER_NOTES)} is read-only. Write to another file.")


def _note(name: str, content: str) -> Note:
    """A memory's text has no blank space around it, so the file's is noted beside it."""
    content = content.replace("\r\n", "\n")
    before = content[: len(content) - len(content.lstrip())]
    after = content[len(before) :][len(content.strip()) :]
    padding = {"before": before, "after": after}
    noted = {side: space[:_MOST_PADDING].encode().hex() for side, space in padding.items() if space}
    text = normalised(content)
    return Note(
        text or _EMPTY,
        kind=Kind.DOCUMENT,
        key=_key(name),
        provenance=noted if text else {**noted, "empty": "yes"},
    )


def _content_of(entry: Entry) -> str:
    noted = entry.memory.provenance
    before, after = (bytes.fromhex(noted.get(side, "")).decode() for side in ("before", "after"))
    text = "" if "empty" in noted and entry.item.text == _EMPTY else entry.item.text
    return visible(before + text + after)


def _unless_usable(written: Sequence[Memory]) -> str | None:
    """What to say in place of the usual reply, if the gate did not let a change through."""
    return next((wording.outcome(memory) for memory in written if not wording.is_usable(memory)), None)


def _listing(path: str, folder: str, files: dict[str, str]) -> str:
    sizes: dict[tuple[str, ...], int | None] = {}
    for name, content in files.items():
        parts = tuple(name.removeprefix(folder).lstrip("/").split("/"))
        for depth, part in enumerate(parts[:2], 1):
            if part.startswith("."):
                break
            sizes[parts[:depth]] = len(content.encode()) if depth == len(parts) else None
    lines = [
        f"{_size(size)}\t{visible(posixpath.join(_ROOT, folder, *parts))}{'/' if size is None else ''}"
        for parts, size in sorted(sizes.items())
    ]
    header = f"Here're the files and directories up to 2 levels deep in {path}, excluding hidden items:"
    return "\n".join([header, f"{_size(None)}\t{path}", *lines])


def _size(size: int | None) -> str:
    size = _FOLDER_BYTES if size is None else size
    return f"{size}B" if size < 1024 else f"{size // 1024}K" if size % 1024 == 0 else f"{size / 1024:.1f}K"


def _numbered(lines: Sequence[str], skipped: int) -> str:
    return "\n".join(f"{number:6}\t{line}" for number, line in enumerate(lines, skipped + 1))


def _missing(path: str) -> ToolError:
    return ToolError(f"The path {path} does not exist. Please provide a valid path.")


def _refusal(problem: str, name: str) -> ToolError:
    return ToolError(f'memory: {problem}: "{name}"')
