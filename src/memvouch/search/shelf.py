"""One scope's index, kept up to date with its rows and with the memories that they derive from."""

import logging
import threading
from collections.abc import Iterable, Mapping

from memvouch.search.index import ScopeIndex
from memvouch.storage import memories, scopes, search_rows
from memvouch.storage.database import Transaction

log = logging.getLogger("memvouch")


class Shelf:
    """An index, and how far it has read the changes of each scope that bears on it."""

    def __init__(self, scope_id: str, *, refused: bool) -> None:
        self.lock = threading.Lock()
        self.nbytes = 0
        self._scope_id = scope_id
        self._refused = refused
        self._empty()

    def _empty(self) -> None:
        self.index = ScopeIndex()
        self.position = 0
        self.damaged: frozenset[str] = frozenset()
        """The memories left out because what search needs of them cannot be read."""
        self._derived: dict[str, set[str]] = {}
        """For each ancestor, the memories here that derive from it."""
        self._source_scopes: Mapping[str, int] = {}
        """The scopes of those ancestors, each with the last change that was read."""

    def catch_up(self, tx: Transaction, changes: Mapping[str, int], embedder: str) -> bool:
        """Read what is new, given the last change of this scope and of others. Returns whether anything was."""
        if elsewhere := [scope_id for scope_id in self._source_scopes if scope_id not in changes]:
            changes = {**scopes.last_changes(tx, elsewhere), **changes}
        if self.position >= changes[self._scope_id] and not self._sources_behind(changes):
            return False
        with self.lock:
            try:
                self._read(tx, changes, embedder)
            except BaseException:
                # Even Ctrl-C can leave an index half changed.
                self._empty()
                raise
        return True

    def _sources_behind(self, changes: Mapping[str, int]) -> dict[str, int]:
        return {id: read for id, read in self._source_scopes.items() if read < changes.get(id, 0)}

    def _read(self, tx: Transaction, changes: Mapping[str, int], embedder: str) -> None:
        behind = self._sources_behind(changes)
        affected = {
            derived
            for scope_id, read in behind.items()
            for source in search_rows.ids_changed(tx, scope_id, read)
            for derived in self._derived.get(source, ())
        }
        sources: set[str] = set()
        if self.position < (changed := changes[self._scope_id]):
            since = search_rows.refused_since if self._refused else search_rows.changed_since
            sources |= self._apply(since(tx, self._scope_id, self.position, embedder))
            self.position = changed
        if affected:
            sources |= self._apply(search_rows.by_id(tx, self._scope_id, sorted(affected), embedder))
        new = memories.scope_ids_of(tx, sorted(sources)) if sources else []
        self._source_scopes = {
            **{scope_id: changes.get(scope_id, 0) for scope_id in new},
            **self._source_scopes,
            **{scope_id: changes[scope_id] for scope_id in behind},
        }

    def _apply(self, batches: Iterable[search_rows.Changes]) -> set[str]:
        """Put changes into the index. Returns the ancestors that it did not know of."""
        sources = set()
        for batch in batches:
            self.index.remove([*batch.erased, *batch.damaged])
            self.index.upsert(batch.entries)
            if self.damaged or batch.damaged:
                mended = self.damaged.difference(batch.erased, (entry.id for entry in batch.entries))
                self.damaged = mended.union(batch.damaged)
            for memory_id in batch.damaged:
                log.warning("%s is withheld: its search data is damaged. Run `memvouch reindex`.", memory_id)
            for source, derived in batch.ancestry:
                if source not in self._derived:
                    sources.add(source)
                self._derived.setdefault(source, set()).add(derived)
        return sources
