"""Which scopes a transaction keeps to itself, and which it only keeps still."""

from collections.abc import Collection, Mapping

from msgspec import Struct

from memvouch.model.run import RunInfo
from memvouch.model.vocabulary import Kind
from memvouch.rules.scope import scope_of_write
from memvouch.storage import scopes
from memvouch.storage.database import Transaction
from memvouch.storage.names import Names

JOURNAL_LOCK = "journal"
"""Held from an entry until its commit, by a writer that does not have the whole tenant."""
_MOST_LOCKS = 32


class Reach(Struct, frozen=True):
    """What a write means to change besides its run's own scope."""

    kinds: Collection[Kind] = ()
    """Of the memories that it writes, some of which go to the run's `write_scope`."""
    scope_ids: frozenset[str] = frozenset()

    def in_run(self, names: Names, run: RunInfo) -> frozenset[str]:
        written = (scope_of_write(run, kind) for kind in self.kinds)
        return self.scope_ids.union(map(names.scope, (run.scope, *written)))


class OutOfReach(BaseException):
    """Unwinds a write that must start again with more held. No operation may take it for a failure of its own."""

    def __init__(self, scope_ids: frozenset[str] | None) -> None:
        self.scope_ids = scope_ids
        """None for the whole tenant."""


def hold(tx: Transaction, names: Names, read: Mapping[str, str], changed: Collection[str] = ()) -> None:
    """Keep writers out of every scope that applies to `read`, and readers too out of those `changed`."""
    applying: Collection[str] = names.applying_to(read)
    if len(applying) > _MOST_LOCKS:
        # Their number doubles with each dimension, and the server's locks are few. An empty scope has nothing to keep.
        applying = {names.scope(read), *scopes.last_changes(tx, list(applying))}
    tx.hold(changed, shared=applying)
