"""CrewAI: a crew's memory, which needs no language model and no embedding service."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NoReturn

from memvouch.api.methods import link_of
from memvouch.api.run import Run
from memvouch.integrations import blocking, turns, wording
from memvouch.integrations.context import recall_for, unit_score
from memvouch.integrations.extras import needing
from memvouch.model import limits
from memvouch.model.batch import Drawn, Passage
from memvouch.model.errors import InvalidInput
from memvouch.model.fields import Ref
from memvouch.model.memory import Note
from memvouch.model.vocabulary import Kind, Origin
from memvouch.operations.write.ingest import take_in
from memvouch.rules.rendering import without_recalled

with needing("crewai"):
    from crewai.memory.types import MemoryMatch, MemoryRecord
    from crewai.memory.unified_memory import Memory
    from pydantic import PrivateAttr

__all__ = ["MemvouchMemory"]

_FINISHED_TASK = re.compile(
    r"(?:Task|Input): (?P<asked>.*?)\nAgent: .*?\nResult: (?:.*?Final Answer:)?(?P<result>.*)", re.DOTALL
)
"""What CrewAI passes to `extract_memories` when an agent is done."""
_ONE_SCOPE = "The run fixes who shares this memory. For a narrower one, open a run with a narrower `scope=`."


class MemvouchMemory(Memory):
    """Pass it to a crew as `memory=`. All that it is given is kept as the agent's unverified word.

    - The crew recalls up to ten notes before each task, so one that is revoked during a task is gone from the
      next.
    - A task's description is not kept, as CrewAI does not say who wrote it. Pass a person's own words to
      `run.ingest`.
    - Give the memory to the `Crew`. On an `Agent`, CrewAI's `copy` loses it.
    - All inputs of `kickoff_for_each` share the run's scope. For different people, make a run and a crew for
      each.
    - Categories, metadata and importance are not kept, and the model is not told which of several notes were
      held.
    - `forget(record_ids=...)` and `reset` erase. `scope`, `slice`, `update`, listings and `private=True` raise
      `InvalidInput`.

    Args:
        run: The run of one kickoff.
        read_only: Recall, and keep nothing.
    """

    _run: Run = PrivateAttr()
    _given: dict[str, str] = PrivateAttr(default_factory=dict)

    def __init__(self, run: Run, *, read_only: bool = False) -> None:
        blocking.require(Run, run)
        absent: Any = _Absent()
        super().__init__(storage=absent, embedder=absent, llm=absent, read_only=read_only)
        self._run = run

    def recall(
        self,
        query: str,
        scope: str | None = None,
        categories: list[str] | None = None,
        limit: int = 10,
        *ignored: Any,
        **also_ignored: Any,
    ) -> list[MemoryMatch]:
        """Recall within the shared budget. `limit` would cut an update from the note that it outdates."""
        _require_no_division(scope, categories)
        blocks = turns.blocks_of(recall_for(self._run, query))
        self._given.update({block.item.id: block.item.text for block in blocks if block.item})
        return [
            _Match(
                record=MemoryRecord(id=block.id or "", content=block.item.text if block.item else block.text),
                score=unit_score(block.item.score) if block.item else 0.0,
                block=block.text,
            )
            for block in blocks
        ]

    def remember(self, content: str, *details: Any, **named: Any) -> MemoryRecord | None:
        return next(iter(self.remember_many([content], *details, **named)), None)

    def remember_many(
        self,
        contents: list[str],
        scope: str | None = None,
        categories: list[str] | None = None,
        metadata: dict[str, Any] | None = None,
        importance: float | None = None,
        source: str | None = None,
        private: bool = False,
        agent_role: str | None = None,
        root_scope: str | None = None,
    ) -> list[MemoryRecord]:
        _require_no_division(scope, root_scope, private)
        if self.read_only:
            return []
        notes = self._run.remember_all([Note(text, evidence=text) for text in contents])
        # The scope is all that CrewAI's tool tells the model of a write.
        return [
            MemoryRecord(id=n.id, content=n.text, scope="/" if wording.is_usable(n) else wording.outcome(n))
            for n in notes
        ]

    def extract_memories(self, content: str) -> list[str]:
        """Keep a finished task's result, which is taken back with the notes that it rewords. Other text is one note."""
        if not (task := _FINISHED_TASK.match(content)):
            return [content] if content.strip() else []
        if not self.read_only and (result := without_recalled(task["result"]).strip()):
            sources = turns.drawn_on(result, task["asked"], self._given.copy())
            turn = Note("", kind=Kind.MESSAGE, derived_from=sources[-limits.LIST_ITEMS :])
            answer = Passage(text=result, origin=Origin.AGENT, answers=True)
            with turns.carrying_on():
                take_in(link_of(self._run), [answer], [Drawn(turn, (0,))])
        return []

    def forget(
        self,
        scope: str | None = None,
        categories: list[str] | None = None,
        older_than: datetime | None = None,
        metadata_filter: dict[str, Any] | None = None,
        record_ids: Sequence[str] | None = None,
    ) -> int:
        if record_ids is None or scope or categories or older_than or metadata_filter:
            raise InvalidInput("Give `record_ids` alone, or use `run.forget` to erase by words.")
        return sum(len(self._run.forget(Ref(id)).memories) for id in record_ids)

    def reset(self, scope: str | None = None) -> None:
        """Erase everything in the run's scope."""
        _require_no_division(scope)
        self._run.forget(everything=True)

    def reset_all(self) -> None:
        self.reset()

    def scope(self, path: str) -> NoReturn:
        raise InvalidInput(_ONE_SCOPE)

    def slice(
        self, scopes: list[str], categories: list[str] | None = None, read_only: bool = True
    ) -> NoReturn:
        raise InvalidInput(_ONE_SCOPE)


class _Match(MemoryMatch):
    block: str

    def format(self) -> str:
        return self.block


class _Absent:
    """Stands for CrewAI's own storage and models, so that no inherited method or copy falls back on them."""

    def __call__(self, *arguments: object, **named: object) -> NoReturn:
        raise InvalidInput("This part of CrewAI's memory is not served by memvouch. Use `store.memories`.")

    def __getattr__(self, name: str) -> "_Absent":
        if name.startswith("_") or name == "close":
            raise AttributeError(name)
        return self


def _require_no_division(*divisions: object) -> None:
    """Ignoring one would show a note to those whom the caller meant to keep it from."""
    if any(division and division != "/" for division in divisions):
        raise InvalidInput(_ONE_SCOPE)
