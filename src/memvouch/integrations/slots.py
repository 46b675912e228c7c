"""Keyed memories as a dictionary, for frameworks that put, get and delete by name."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from memvouch.api.methods import link_of
from memvouch.api.run import Run
from memvouch.api.store import Store
from memvouch.integrations.context import decided, plain_items, screened
from memvouch.model.errors import Conflict, InvalidInput
from memvouch.model.memory import Evidence, Memory, Note
from memvouch.model.recall import HISTORICAL_CONTEXT, Item
from memvouch.model.vocabulary import Kind, Origin, State
from memvouch.operations.inspect.browse import get_all, in_use_page
from memvouch.rules import life
from memvouch.rules.scope import is_narrower

T = TypeVar("T")

LOOKUP = "lookup"
"""The use of a value that is read by its key or in a list, and that no recall finds."""

IN_USE = (State.ACTIVE, State.DUE)
"""The checks decide whether one that is due is offered to be confirmed."""

_FIRST_PAGE = 100
_RACES_LOST = 32
_DELETION = Note("Deleted.", kind=Kind.FACT, uses="deletion")
"""It supersedes what a key held. No recall asks for its use, so none is given it."""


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

    def candidates(self) -> Iterator[Memory]:
        """Oldest first, and not yet checked."""
        return filter(self._is_own, in_use(self._store, self._run.scope))

    def read(self, candidates: Sequence[Memory]) -> dict[str, Entry]:
        passed = {
            item.id: item
            for use in dict.fromkeys(map(_use, candidates))
            for item in plain_items(
                decided(screened(self._run, [m.id for m in candidates if _use(m) == use], use))
            )
        }
        return {m.key: Entry(passed[m.id], m) for m in candidates if m.key and m.id in passed}

    def get(self, key: str) -> Entry | None:
        return self.read([memory for memory in self._stored(key) if memory.state in IN_USE]).get(key)

    def write(
        self,
        notes: Sequence[Note] = (),
        *,
        deleted: Sequence[str] = (),
        deleted_ids: Sequence[str] = (),
        moved: Mapping[str, str] | None = None,
    ) -> list[Memory]:
        """All or none. A note supersedes what its key holds, and what the key that it was `moved` from holds.

        A deletion is a write too, so that the gate holds one that would remove a reviewed rule. `deleted_ids`
        are of memories that have no key here.
        """
        return on_the_latest(lambda: self._write(notes, deleted, deleted_ids, moved or {}))

    def _write(
        self,
        notes: Sequence[Note],
        deleted: Sequence[str],
        deleted_ids: Sequence[str],
        moved: Mapping[str, str],
    ) -> list[Memory]:
        writes = [self._in_place(note, moved.get(note.key or "")) for note in notes]
        ended = [ids for key in deleted for ids in self._to_delete(key)]
        ended += [
            [item.id]
            for item in plain_items(decided(screened(self._run, deleted_ids)))
            if item.id in deleted_ids
        ]
        writes += [
            replace(_DELETION, evidence=self._evidence(_DELETION.text), supersedes=ids)
            for ids in ended
            if ids
        ]
        return self._run.remember_all(writes) if writes else []

    def _to_delete(self, key: str) -> list[list[str]]:
        """What the key holds, and apart from that what waits to take it, whose deletion must wait too."""
        stored = self._stored(key)
        waiting = [memory.id for memory in stored if memory.state in life.WAITING and not memory.audience]
        holders = self._holders(stored)
        if not (holders or waiting) and self.read(self._wider(key)):
            raise InvalidInput(f"{key} was put in a wider scope than this one. Delete it there.")
        return [holders, waiting]

    def _wider(self, key: str) -> list[Memory]:
        scope, listed = self._run.scope, self._store.memories.list
        parts = [dict([pair]) for pair in scope.items() if len(scope) > 1]
        found = (memory for part in parts for memory in listed(scope=part, key=key))
        return [
            memory for memory in found if memory.state in IN_USE and is_narrower(scope, than=memory.scope)
        ]

    def _in_place(self, note: Note, moved_from: str | None) -> Note:
        earlier = self._stored(note.key)
        holders = self._holders([*earlier, *(self._stored(moved_from) if moved_from else ())])
        ended = [memory.id for memory in earlier if memory.state is State.SUPERSEDED and not memory.audience]
        return replace(
            note,
            evidence=self._evidence(note.text),
            supersedes=holders,
            # A value that is put back after a deletion would otherwise be taken for a repeat of the deleted one.
            depends_on=() if holders else [f"after:{id}" for id in ended[-1:]],
        )

    def _evidence(self, text: str) -> str | Evidence:
        return text if self._origin is Origin.AGENT else self._run.observe(text, origin=self._origin)

    def _stored(self, key: str | None) -> list[Memory]:
        found = self._store.memories.list(scope=self._run.scope, key=key)
        return list(filter(self._is_own, found))

    def _is_own(self, memory: Memory) -> bool:
        return memory.scope == self._run.scope and (memory.key or "").startswith(self._prefix)

    def _holders(self, stored: Sequence[Memory]) -> list[str]:
        """One that the run may not see is left alone, as if it were not there."""
        live = [memory for memory in stored if memory.state in (*life.LIVE, State.DUE)]
        visible = {entry.item.id for entry in self.read([m for m in live if m.audience]).values()}
        return [memory.id for memory in live if not memory.audience or memory.id in visible]


def on_the_latest(change: Callable[[], T]) -> T:
    """Make a change again if another writer got in between its read and its write, so that the last one wins."""
    for _ in range(_RACES_LOST):
        with suppress(Conflict):
            return change()
    return change()


def in_use(store: Store, scope: Mapping[str, str]) -> Iterator[Memory]:
    """Oldest first. Most callers want a few, so each page is loaded only once the one before is used up."""
    size, after = _FIRST_PAGE, None
    while page := in_use_page(link_of(store), scope, limit=size, after=after):
        yield from page
        if len(page) < size:
            return
        size, after = size * 4, page[-1].id


def ranked(store: Store, scores: Mapping[str, float]) -> Iterator[Memory]:
    """Load the memories of a ranking, as far as they are asked for. They are not yet checked."""
    ids = iter(scores)
    while page := list(islice(ids, _FIRST_PAGE)):
        yield from get_all(link_of(store), page)


def _use(memory: Memory) -> str:
    return LOOKUP if LOOKUP in (memory.uses or ()) else HISTORICAL_CONTEXT
