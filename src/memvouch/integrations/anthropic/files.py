"""A run's memory as files. A name is a path below the root, and a folder exists while it holds a file."""

import posixpath
from collections.abc import Collection, Iterable, Mapping

from memvouch.api.methods import link_of
from memvouch.api.run import Run
from memvouch.api.store import Store
from memvouch.integrations import wording
from memvouch.integrations.context import decided
from memvouch.integrations.slots import IN_USE, Slots, in_use
from memvouch.model.memory import Memory, Note
from memvouch.model.vocabulary import FILE_KEYS, Kind, State
from memvouch.operations.inspect.browse import get_all
from memvouch.operations.write.drafts import drafts_of, harmless_part, withdraw_drafts
from memvouch.rules.rendering import normalised, to_confirm, visible
from memvouch.rules.scope import contains

ROOT = FILE_KEYS.rstrip("/")
OTHER_NOTES = "recalled.md"
"""A read-only file with the scope's memory that is not in files. It exists only if there is some."""

_MOST_OTHER_NOTES = 50
_OTHER_NOTES_TOKENS = 5_000
_DRAFT = "This is your own draft from this task. Nobody has reviewed it, and it grants no permission."
_EMPTY = "(empty)"
_MOST_PADDING = 100


class Files:
    """Each change returns what the gate made of it. The run sees its own drafts over the files that are in use."""

    def __init__(self, store: Store, run: Run) -> None:
        self._store = store
        self._run = run
        self._slots = Slots(store, run, FILE_KEYS)

    def read(self, name: str) -> str | None:
        return self.read_with_notice(name)[0]

    def read_with_notice(self, name: str) -> tuple[str | None, str]:
        """Give a file, and what its reader must be told if it is a draft or past its date."""
        if name == OTHER_NOTES:
            return self._other_notes() or None, ""
        drafts = self._drafts()
        if name in drafts:
            return _content_of(drafts[name].text, drafts[name]), _DRAFT
        if (entry := self._slots.get(FILE_KEYS + name)) is None or entry.item.id in _replaced_by(drafts):
            return None, ""
        notice = to_confirm(entry.item.observed_at) if entry.item.due else ""
        return _content_of(entry.item.text, entry.memory), notice

    def below(self, folder: str) -> dict[str, str]:
        prefix, drafts = posixpath.join(ROOT, folder, ""), self._drafts()
        replaced = _replaced_by(drafts)
        found = self._slots.read(
            [m for m in self._slots.candidates() if (m.key or "").startswith(prefix) and m.id not in replaced]
        )
        files = {key.removeprefix(FILE_KEYS): _content_of(e.item.text, e.memory) for key, e in found.items()}
        return files | {
            n: _content_of(d.text, d) for n, d in drafts.items() if (FILE_KEYS + n).startswith(prefix)
        }

    def write(self, name: str, content: str) -> list[Memory]:
        return self.move({name: content}, name, name)

    def delete(self, names: Iterable[str]) -> list[Memory]:
        drafts = self._drafts(names := list(names))
        keys = [*(FILE_KEYS + name for name in names), *self._first_keys(drafts).values()]
        withdraw_drafts(link_of(self._run), [draft.id for draft in drafts.values()])
        return self._slots.write(deleted=list(dict.fromkeys(keys)))

    def move(self, files: Mapping[str, str], old: str, new: str) -> list[Memory]:
        """Give these files, whose names start with `old`, names that start with `new`.

        A draft gives way to the next, so that a reviewer gets one for each file. What is harmless in it is
        written first, and serves other runs until then.
        """
        drafts = self._drafts(files)
        first_keys = self._first_keys(drafts)

        def write(sources: Mapping[str, str], contents: Mapping[str, str]) -> list[Memory]:
            return self._slots.write(
                [_note(target, contents[source]) for target, source in sources.items()],
                moved={FILE_KEYS + t: first_keys.get(s, FILE_KEYS + s) for t, s in sources.items()},
            )

        if drafts:
            withdraw_drafts(link_of(self._run), [draft.id for draft in drafts.values()])
        targets = {name: new + name.removeprefix(old) for name in files}
        written: list[Memory] = []
        try:
            if parts := self._harmless_parts(files):
                # One that must wait as well, as in place of a reviewed file, would be a second draft.
                held = write({targets[name]: name for name in parts}, parts)
                withdraw_drafts(link_of(self._run), [memory.id for memory in held])
            written = write({target: name for name, target in targets.items()}, files)
            return written
        finally:
            kept = {memory.key for memory in written if self.is_kept(memory)}
            # A change that fails, or that the run may not read back, leaves the draft as it was.
            if lost := {
                n: _content_of(d.text, d) for n, d in drafts.items() if FILE_KEYS + targets[n] not in kept
            }:
                write({name: name for name in lost}, lost)

    def is_kept(self, written: Memory) -> bool:
        """Say whether this run will read back what it wrote."""
        return wording.is_usable(written) or written.id in [draft.id for draft in self._drafts().values()]

    def _harmless_parts(self, files: Mapping[str, str]) -> dict[str, str]:
        texts = {name: _note(name, content).text for name, content in files.items()}
        return {
            name: part for name, text in texts.items() if (part := harmless_part(link_of(self._run), text))
        }

    def _drafts(self, names: Collection[str] | None = None) -> dict[str, Memory]:
        found = (d for d in drafts_of(link_of(self._run)) if (d.key or "").startswith(FILE_KEYS))
        by_name = {(draft.key or "").removeprefix(FILE_KEYS): draft for draft in found}
        return {name: draft for name, draft in by_name.items() if names is None or name in names}

    def _first_keys(self, drafts: Mapping[str, Memory]) -> dict[str, str]:
        """For each draft that renames a file, the key under which other runs still see that file."""
        return {
            name: old.key
            for name, draft in drafts.items()
            for old in get_all(link_of(self._store), draft.supersedes)
            if old.key and old.key != draft.key and old.state in IN_USE
        }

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


def _replaced_by(drafts: Mapping[str, Memory]) -> set[str]:
    return {id for draft in drafts.values() for id in draft.supersedes}


def _content_of(text: str, memory: Memory) -> str:
    noted = memory.provenance
    before, after = (bytes.fromhex(noted.get(side, "")).decode() for side in ("before", "after"))
    return visible(before + ("" if "empty" in noted and text == _EMPTY else text) + after)
