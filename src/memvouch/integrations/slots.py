"""Keyed memories as a dictionary, for frameworks that put, get and delete by name."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from memvouch.api.run import Run
from memvouch.api.store import Store
from memvouch.integrations.context import screened
from memvouch.model.errors import Unavailable
from memvouch.model.memory import Evidence, Memory, Note
from memvouch.model.recall import Item, Recall
from memvouch.model.vocabulary import Kind, Origin, State

_LIVE = (State.ACTIVE, State.DUE)
_DELETED = "deleted"
"""The only use of the note that marks an empty slot, so that no recall is given it."""


class Entry(NamedTuple):
    """A slot's value, which has passed the checks, and what the adapter noted beside it."""

    item: Item
    memory: Memory


class Slots:
    """The keys that start with a prefix, in exactly one run's scope.

    Looking at the store only finds ids. Every text that is returned has been through `run.screen`.
    """

    def __init__(self, store: Store, run: Run, prefix: str, origin: Origin = Origin.AGENT) -> None:
        self._store = store
        self._run = run
        self._prefix = prefix
        self._origin = origin

    def candidates(self, key: str | None = None) -> list[Memory]:
        """Oldest first, and not yet checked."""
        return [
            memory for memory in self._stored(key) if memory.state is State.ACTIVE and not _is_gone(memory)
        ]

    def read(self, candidates: Sequence[Memory]) -> dict[str, Entry]:
        by_id = {memory.id: memory for memory in candidates}
        items = decided(screened(self._run, list(by_id))).items
        return {item.key: Entry(item, by_id[item.id]) for item in items if item.key and item.id in by_id}

    def get(self, key: str) -> Entry | None:
        return self.read(self.candidates(key)).get(key)

    def put(self, notes: Sequence[Note], *, moved: Mapping[str, str] | None = None) -> list[Memory]:
        """All or none. Each note supersedes what its key holds, and what the key that it was `moved` from holds."""
        holders = [self._holders((moved or {}).get(note.key or ""), note.key) for note in notes]
        return self._run.remember_all(
            [
                replace(
                    note, evidence=self._evidence(note.text), supersedes=[memory.id for memory in earlier]
                )
                for note, earlier in zip(notes, holders, strict=True)
            ]
        )

    def delete(self, keys: Iterable[str]) -> list[Memory]:
        """A deletion is a write, so that the gate holds one that would remove a reviewed rule."""
        filled = (
            key
            for key in keys
            if any(m.state in (*_LIVE, State.PENDING) and not _is_gone(m) for m in self._stored(key))
        )
        notes = [Note("Deleted.", kind=Kind.FACT, key=key, uses=_DELETED) for key in filled]
        return self.put(notes) if notes else []

    def _evidence(self, text: str) -> str | Evidence:
        return text if self._origin is Origin.AGENT else self._run.observe(text, origin=self._origin)

    def _stored(self, key: str | None) -> list[Memory]:
        found = self._store.memories.list(scope=self._run.scope, key=key)
        return [m for m in found if m.scope == self._run.scope and (m.key or "").startswith(self._prefix)]

    def _holders(self, *keys: str | None) -> list[Memory]:
        """One that the run may not see is left alone, as if it were not there."""
        live = [memory for key in filter(None, keys) for memory in self._stored(key) if memory.state in _LIVE]
        visible = {entry.item.id for entry in self.read([m for m in live if m.audience]).values()}
        return [memory for memory in live if not memory.audience or memory.id in visible]


def decided(found: Recall) -> Recall:
    """A dictionary cannot say "degraded", and an outage must not pass for an empty one."""
    if found.degraded:
        raise Unavailable("Memory is unavailable, which is not the same as empty. Try again later.")
    return found


def _is_gone(memory: Memory) -> bool:
    return memory.uses == (_DELETED,)
