"""The memory tool's commands, with the replies of the SDK's own tool for files."""

import posixpath
from collections.abc import Sequence

from anthropic.lib.tools import BetaAsyncBuiltinFunctionTool, BetaFunctionToolResultType, ToolError
from anthropic.tools.memory import BetaAbstractMemoryTool
from anthropic.types import beta

from memvouch.api.methods import in_thread
from memvouch.api.run import Run
from memvouch.api.store import Store
from memvouch.integrations import blocking, wording
from memvouch.integrations.anthropic.files import OTHER_NOTES, ROOT, Files
from memvouch.model.errors import Error
from memvouch.model.memory import Memory
from memvouch.rules.rendering import visible

_FOLDER_BYTES = 4096
_CONTEXT_LINES = 2
_FOR_THIS_TASK = (
    "You can read and edit it in this task. Later tasks get all of it once a person has approved it."
)


class MemvouchMemoryTool(BetaAbstractMemoryTool):
    """Pass it in `tools=`. Every write goes through the gate, and every read through the run's checks.

    Each file is one memory, with its path as the key. It differs from files on a disk in these ways:

    - A file with a sentence that would steer is a draft, which the run that wrote it uses like any file. Until
      someone approves, other runs see `[sentence withheld]` in that sentence's place, or the earlier file if that
      was reviewed. Resume a run with `run_id=` to read its drafts.
    - A change that gets round a control is held, and not even its own run reads it back. A withheld file does
      not exist.
    - A file is the agent's unverified note. Past its lifetime, `view` starts with its date and a request to
      confirm it.
    - A file that restates another derives from it, and is withheld if that one is revoked.
    - `/memories/recalled.md` is read-only, and holds the newest 50 of the scope's other memories.
    - A folder exists only while it holds a file. Listing it counts its files as given to the run.
    - A file has at most 32,000 characters, and one with a credential is refused.
    - `delete` keeps the text as history. `store.memories.erase` destroys it.
    """

    def __init__(
        self, store: Store, run: Run, *, cache_control: beta.BetaCacheControlEphemeralParam | None = None
    ) -> None:
        super().__init__(cache_control=cache_control)
        blocking.require(Store, store)
        blocking.require(Run, run)
        self._files = Files(store, run)

    def call(self, input: object) -> BetaFunctionToolResultType:
        try:
            return super().call(input)
        except Error as error:
            raise ToolError(f"The command had no effect. {error}") from error

    def view(self, command: beta.BetaMemoryTool20250818ViewCommand) -> str:
        name = _name(command.path)
        content, notice = self._files.read_with_notice(name) if name else (None, "")
        if content is not None:
            lines, first = content.split("\n"), 0
            if command.view_range and len(command.view_range) == 2:
                first, last = max(1, command.view_range[0]) - 1, command.view_range[1]
                lines = lines[first : None if last == -1 else last]
            shown = f"Here's the content of {command.path} with line numbers:\n{_numbered(lines, first)}"
            return f"{notice}\n{shown}" if notice else shown
        files = self._files.below(name)
        if not name and (notes := self._files.read(OTHER_NOTES)):
            files[OTHER_NOTES] = notes
        if name and not files:
            raise _missing(command.path)
        return _listing(command.path, name, files)

    def create(self, command: beta.BetaMemoryTool20250818CreateCommand) -> str:
        name = _name(command.path)
        self._require_free(name)
        return self._write(name, command.file_text, f"File created successfully at: {command.path}")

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
        return self._write(
            _name(command.path),
            edited,
            "The memory file has been edited. Here is the snippet showing the change (with line numbers):\n"
            + _numbered(edited.split("\n")[first : lines[0] + _CONTEXT_LINES + 1], first),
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
        return self._write(_name(command.path), edited, f"The file {command.path} has been edited.")

    def delete(self, command: beta.BetaMemoryTool20250818DeleteCommand) -> str:
        if not (names := self._tree(_name(command.path))):
            raise ToolError(f"The path {command.path} does not exist")
        return _unless_usable(self._files.delete(names)) or f"Successfully deleted {command.path}"

    def rename(self, command: beta.BetaMemoryTool20250818RenameCommand) -> str:
        old, new = _name(command.old_path), _name(command.new_path)
        if not (files := self._tree(old)):
            raise _refusal("no such file or directory", old)
        self._require_free(new)
        if new.startswith(f"{old}/"):
            raise _refusal("file system error (EINVAL)", new)
        written = self._files.move(files, old, new)
        return self._reply(written, f"Successfully renamed {command.old_path} to {command.new_path}")

    def clear_all_memory(self) -> str:
        return _unless_usable(self._files.delete(self._files.below(""))) or "All memory cleared"

    def _tree(self, name: str) -> dict[str, str]:
        """The file of this name, or the files in the folder of this name, for a change."""
        if not name:
            raise _refusal("not a path this module accepts", name)
        _require_writable(name)
        content = self._files.read(name)
        return self._files.below(name) if content is None else {name: content}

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
            if self._files.read(folder) is not None:
                raise _refusal("not a directory", name)

    def _write(self, name: str, content: str, usual: str) -> str:
        return self._reply(self._files.write(name, content), usual)

    def _reply(self, written: Sequence[Memory], usual: str) -> str:
        if refused := _unless_usable([memory for memory in written if not self._files.is_kept(memory)]):
            return refused
        return usual if all(map(wording.is_usable, written)) else f"{usual}\n{_FOR_THIS_TASK}"


class AsyncMemvouchMemoryTool(BetaAsyncBuiltinFunctionTool):
    """`MemvouchMemoryTool` for `AsyncAnthropic`. It takes the same blocking store and run, and works on a thread."""

    def __init__(
        self, store: Store, run: Run, *, cache_control: beta.BetaCacheControlEphemeralParam | None = None
    ) -> None:
        self._tool = MemvouchMemoryTool(store, run, cache_control=cache_control)

    def to_dict(self) -> beta.BetaMemoryTool20250818Param:
        return self._tool.to_dict()

    async def call(self, input: object) -> BetaFunctionToolResultType:
        return await in_thread(self._tool.call, input)

    async def clear_all_memory(self) -> str:
        return await in_thread(self._tool.clear_all_memory)


def _name(path: str) -> str:
    """A path's place below the root, which is itself ""."""
    if not path.startswith(ROOT):
        raise ToolError(f"Path must start with {ROOT}, got: {path}")
    given = path.removeprefix(ROOT).lstrip("/")
    name = posixpath.normpath(given)
    if name.partition("/")[0] == "..":
        raise _refusal("path leads outside the root", given)
    return "" if name == "." else name


def _require_writable(name: str) -> None:
    if name.partition("/")[0] == OTHER_NOTES:
        raise ToolError(f"{ROOT}/{OTHER_NOTES} is read-only. Write to another file.")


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
        f"{_size(size)}\t{visible(posixpath.join(ROOT, folder, *parts))}{'/' if size is None else ''}"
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
