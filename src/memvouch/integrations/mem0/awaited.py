"""`Memory` for async code, without a second implementation."""

import os
from collections.abc import Callable, Coroutine, Mapping
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from memvouch.api.methods import in_thread
from memvouch.api.store import Store
from memvouch.integrations.mem0.memory import AGENT, Memory
from memvouch.model.vocabulary import Origin
from memvouch.understanding.extraction import Complete

P = ParamSpec("P")
R = TypeVar("R")


def _awaited(
    method: Callable[Concatenate[Memory, P], R],
) -> Callable[Concatenate["AsyncMemory", P], Coroutine[Any, Any, R]]:
    @wraps(method)
    async def call(self: "AsyncMemory", /, *args: P.args, **kwargs: P.kwargs) -> R:
        return await in_thread(method, self._blocking, *args, **kwargs)

    return call


class AsyncMemory:
    """It takes the arguments of `Memory`, and works on a thread. As in mem0, `from_config` and `close` are plain."""

    def __init__(
        self,
        store: Store | str | os.PathLike[str] | Mapping[str, Any] | None = None,
        *,
        model: Complete | None = None,
        agent: str = AGENT,
        origin: Origin | str = Origin.USER,
        config: object = None,
    ) -> None:
        self._blocking = Memory(store, model=model, agent=agent, origin=origin, config=config)
        self.store = self._blocking.store

    @classmethod
    def from_config(cls, config_dict: Mapping[str, Any]) -> Self:
        """As `Memory.from_config`."""
        return cls(config=config_dict)

    add = _awaited(Memory.add)
    search = _awaited(Memory.search)
    get = _awaited(Memory.get)
    get_all = _awaited(Memory.get_all)
    update = _awaited(Memory.update)
    delete = _awaited(Memory.delete)
    delete_all = _awaited(Memory.delete_all)
    reset = _awaited(Memory.reset)
    history = _awaited(Memory.history)

    def close(self) -> None:
        """Close the store, unless it was passed in open."""
        self._blocking.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await in_thread(self.close)
