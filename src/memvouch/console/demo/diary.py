"""What the demo's stories share."""

from collections.abc import Iterator, Mapping
from typing import Any

from memvouch.api.run import Run
from memvouch.api.store import Store
from memvouch.model.memory import Memory
from memvouch.model.vocabulary import Origin

Diary = Iterator[float]
"""A story. Before each scene it yields how many days ago that was."""

VERSIONS = {"model": "scripted", "tools": "1.4"}


def note(
    store: Store, agent: str, scope: Mapping[str, str], text: str, seen: str, origin: Origin, **fields: Any
) -> Memory:
    with store.run(agent, scope=scope, versions=VERSIONS) as run:
        return run.remember(text, evidence=run.observe(seen, origin=origin), **fields)


def task(store: Store, agent: str, scope: Mapping[str, str], request: str, **feedback: Any) -> Run:
    """A run that recalls, follows the first memory that it is given, and succeeds unless told otherwise."""
    with store.run(agent, scope=scope, versions=VERSIONS) as run:
        followed = [item.id for item in run.recall(request).items[:1]]
    usual: dict[str, Any] = {"followed": followed, "outcome": "success"}
    run.feedback(**usual | feedback)
    return run


def approve(store: Store, waiting: Memory) -> None:
    store.acting_as("olu").review.approve(waiting.id, digest=waiting.digest)
