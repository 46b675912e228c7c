"""One scope's index, kept up to date with its rows and with the memories that they derive from."""

import logging
import threading
from collections.abc import Iterable, Mapping
from pathlib import Path

from msgspec import Struct

from memvouch.model.ledger import Checkpoint
from memvouch.search import image
from memvouch.search.image import Moment
from memvouch.search.index import IndexState, ScopeIndex
from memvouch.storage import memories, scopes, search_rows, tenants
from memvouch.storage.database import Transaction
from memvouch.storage.index_files import IndexFiles

log = logging.getLogger("memvouch")

FEWEST_SAVED = 1000
_FEWEST_UNSAVED = 250
_UNSAVED_SHARE = 1 / 16
"""Reading that share of the rows takes about as long as loading the file."""


class _Saved(Struct, frozen=True):
    index: IndexState
    position: int
    damaged: frozenset[str]
    derived: dict[str, set[str]]
    source_scopes: dict[str, int]


class Shelf:
    """An index, and how far it has read the changes of each scope that bears on it."""

    def __init__(self, scope_id: str, epoch: str, file: Path | None, *, refused: bool) -> None:
        self.lock = threading.Lock()
        self.nbytes = 0
        self._scope_id = scope_id
        self._refused = refused
        self._epoch, self._file = epoch, file
        self._empty()

    def _empty(self) -> None:
        self.index = ScopeIndex()
        self.position = 0
        self._unsaved = 0
        self.damaged: frozenset[str] = frozenset()
        """The memories left out because what search needs of them cannot be read."""
        self._derived: dict[str, set[str]] = {}
        """For each ancestor, the memories here that derive from it."""
        self._source_scopes: Mapping[str, int] = {}
        """The scopes of those ancestors, each with the last change that was read."""

    def catch_up(self, tx: Transaction, changes: Mapping[str, int], embedder: str) -> bool:
        """Read what is new, given the last change of this scope and of others. Returns whether anything was."""
        changes = self._with_sources(tx, changes)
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

    @property
    def is_worth_saving(self) -> bool:
        rows = len(self.index) if self._file else 0
        return rows >= FEWEST_SAVED and self._unsaved >= max(_FEWEST_UNSAVED, rows * _UNSAVED_SHARE)

    def save(self, files: IndexFiles, ledger: Checkpoint) -> None:
        """Call it in a transaction that keeps writers out, and with which it has caught up."""
        assert self._file is not None
        with self.lock:
            self._unsaved = 0
            try:
                state, arrays = self.index.state()
            except BaseException:
                self._empty()
                raise
            saved = _Saved(state, self.position, self.damaged, self._derived, dict(self._source_scopes))
            try:
                files.write(
                    self._file, image.parts_of(self._file.name, Moment(self._epoch, ledger), saved, arrays)
                )
            except OSError as error:
                log.info("%s cannot be written (%s), so each process builds its index.", self._file, error)

    def _load(self, tx: Transaction, file: Path) -> None:
        def has_happened(moment: Moment) -> bool:
            return moment.epoch == self._epoch and tenants.has_passed(tx, moment.ledger)

        if found := image.read(file, _Saved, ScopeIndex.GROWING, has_happened):
            saved, arrays = found
            self.index, self.position = ScopeIndex.from_state(saved.index, arrays), saved.position
            self.damaged, self._derived, self._source_scopes = (
                saved.damaged,
                saved.derived,
                saved.source_scopes,
            )

    def _sources_behind(self, changes: Mapping[str, int]) -> dict[str, int]:
        return {id: read for id, read in self._source_scopes.items() if read < changes.get(id, 0)}

    def _with_sources(self, tx: Transaction, changes: Mapping[str, int]) -> Mapping[str, int]:
        elsewhere = [scope_id for scope_id in self._source_scopes if scope_id not in changes]
        return {**scopes.last_changes(tx, elsewhere), **changes} if elsewhere else changes

    def _read(self, tx: Transaction, changes: Mapping[str, int], embedder: str) -> None:
        if self._file and not self.position:
            self._load(tx, self._file)
            changes = self._with_sources(tx, changes)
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
            # An erasure deletes the file.
            self._unsaved += len(self.index) if batch.erased else len(batch.entries)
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
