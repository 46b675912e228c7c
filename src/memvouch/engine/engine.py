"""All that one process holds for a store. Every tenant, identity and thread of the process shares it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from memvouch.engine.files import Files
from memvouch.engine.readers import Classifiers, Vectors
from memvouch.engine.senses import Senses
from memvouch.model.errors import InvalidInput
from memvouch.model.policy import Policy
from memvouch.model.reading import Reranker
from memvouch.search.cache import IndexCache
from memvouch.storage.database import Database
from memvouch.storage.journal import Journal


@dataclass(frozen=True, slots=True)
class Engine:
    database: Database
    journal: Journal
    cache: IndexCache
    classifiers: Classifiers
    vectors: Vectors
    senses: Senses
    reranker: Reranker | None
    files: Files
    clock: Callable[[], datetime] | None = None
    policies: dict[str, tuple[tuple[str, int], Policy]] = field(default_factory=dict)
    """Each tenant's parsed policy, with the epoch and version that it is of."""
    next_trace_expiry: dict[str, datetime] = field(default_factory=dict)
    """When this process next looks for each tenant's old traces."""

    def now(self) -> datetime:
        if self.clock is None:
            return datetime.now(UTC)
        now = self.clock() if callable(self.clock) else None
        if not isinstance(now, datetime) or now.tzinfo is None:
            raise InvalidInput("The clock must be a function that returns a datetime with a time zone.")
        return now.astimezone(UTC)

    def close(self) -> None:
        self.cache.clear()
        self.database.close()
        self.journal.close()
