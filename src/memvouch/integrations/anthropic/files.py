"""A run's memory as files. A name is a path below the root, and a folder exists while it holds a file."""

import posixpath
from collections.abc import Iterable, Mapping

from memvouch.api.run import Run
from memvouch.api.store import Store
from memvouch.integrations.context import decided
from memvouch.integrations.slots import Entry, Slots, in_use
from memvouch.model.memory import Memory, Note
from memvouch.model.vocabulary import FILE_KEYS, Kind, State
from memvouch.rules.rendering import normalised, to_confirm, visible
from memvouch.rules.scope import contains

ROOT = FILE_KEYS.rstrip("/")
OTHER_NOTES = "recalled.md"
"""A read-only file with the scope's memory that is not in files. It exists only if there is some."""

_MOST_OTHER_NOTES = 50
_OTHER_NOTES_TOKENS = 5_000
_EMPTY = "(empty)"
_MOST_PADDING = 100


class Files:
    """Each change returns what the gate made of it."""

    def __init__(self, store: Store, run: Run) -> None:
        self._store = store
        self._run = run
        self._slots = Slots(store, run, FILE_KEYS)

    def read(self, name: str) -> str | None:
        return self.read_with_notice(name)[0]

    def read_with_notice(self, name: str) -> tuple[str | None, str]:
        """Give a file, and what its reader must be told if it is past its date."""
        if name == OTHER_NOTES:
            return self._other_notes() or None, ""
        if (entry := self._slots.get(FILE_KEYS + name)) is None:
            return None, ""
        return _content_of(entry), to_confirm(entry.item.observed_at) if entry.item.due else ""

    def below(self, folder: str) -> dict[str, str]:
        prefix = posixpath.join(ROOT, folder, "")
        found = self._slots.read([m for m in self._slots.candidates() if (m.key or "").startswith(prefix)])
        return {key.removeprefix(FILE_KEYS): _content_of(entry) for key, entry in found.items()}

    def write(self, name: str, content: str) -> list[Memory]:
        return self._slots.write([_note(name, content)])

    def delete(self, names: Iterable[str]) -> list[Memory]:
        return self._slots.write(deleted=[FILE_KEYS + name for name in names])

    def move(self, files: Mapping[str, str], old: str, new: str) -> list[Memory]:
        """Give these files, whose names start with `old`, names that start with `new`."""
        sources = {new + name.removeprefix(old): name for name in files}
        return self._slots.write(
            [_note(target, files[source]) for target, source in sources.items()],
            moved={FILE_KEYS + target: FILE_KEYS + source for target, source in sources.items()},
        )

    def _other_notes(self) -> str:
        scope = self._run.scope
        found = {
            memory.id: memory
            for pair in scope.items()
            for memory in in_use(self._store, dict([pair]))
            if contains(scope, memory.scope) and not (memory.key or "").startswith(FILE_KEYS)
        }
        # What was distilled or reviewed comes before raw messages, and the new before the old.
        ranked = sorted(
            found.values(),
            key=lambda m: (m.state is State.ACTIVE, m.kind is not Kind.MESSAGE, m.observed_at),
            reverse=True,
        )
        ids = [memory.id for memory in ranked[: 20 * _MOST_OTHER_NOTES]]
        if not ids:
            return ""
        return decided(
            self._run.screen(ids, limit=_MOST_OTHER_NOTES, max_tokens=_OTHER_NOTES_TOKENS)
        ).prompt()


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
        key=FILE_KEYS + name,
        provenance=noted if text else {**noted, "empty": "yes"},
    )


def _content_of(entry: Entry) -> str:
    noted = entry.memory.provenance
    before, after = (bytes.fromhex(noted.get(side, "")).decode() for side in ("before", "after"))
    text = "" if "empty" in noted and entry.item.text == _EMPTY else entry.item.text
    return visible(before + text + after)
