"""How an operation becomes a method. Each is declared once, and is blocking or awaited by its namespace."""

from collections.abc import Awaitable, Callable, Coroutine
from functools import partial, update_wrapper
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar, overload

from memvouch.engine.operation import Link

P = ParamSpec("P")
R = TypeVar("R")
L = TypeVar("L", bound=Link)


class Blocking:
    """Methods return their results."""


class Awaited:
    """Methods run on a worker thread, and return coroutines."""


Style = TypeVar("Style", bound=Blocking | Awaited)


class Namespace(Generic[Style]):
    def __init__(self, link: Link, style: type[Style]) -> None:
        self._link = link
        self._style: type[Style] = style


def link_of(holder: Namespace[Any]) -> Link:
    """How memvouch's other packages call an operation that has no method: `inbox(link_of(store))`."""
    return holder._link


async def in_thread(function: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    import asyncio

    return await asyncio.to_thread(function, *args, **kwargs)


class Method(Generic[P, R]):
    """From an operation, or from a function that takes a link and calls several."""

    def __init__(self, function: Callable[Concatenate[L, P], R]) -> None:
        self.function: Callable[..., R] = function
        self.__doc__ = function.__doc__

    @overload
    def __get__(self, namespace: None, owner: type) -> Self: ...
    @overload
    def __get__(self, namespace: Namespace[Blocking], owner: type) -> Callable[P, R]: ...
    @overload
    def __get__(self, namespace: Namespace[Awaited], owner: type) -> Callable[P, Coroutine[Any, Any, R]]: ...
    def __get__(self, namespace: Namespace[Any] | None, owner: type) -> Any:
        if namespace is None:
            return self
        bound = partial(self.function, namespace._link)
        bound.__doc__ = self.__doc__
        if namespace._style is Blocking:
            return bound

        async def awaited(*args: Any, **kwargs: Any) -> R:
            return await in_thread(bound, *args, **kwargs)

        return update_wrapper(awaited, bound)


class Property(Generic[R]):
    """An operation without arguments that reads as an attribute."""

    def __init__(self, function: Callable[[Link], R]) -> None:
        self.function = function
        self.__doc__ = function.__doc__

    @overload
    def __get__(self, namespace: None, owner: type) -> Self: ...
    @overload
    def __get__(self, namespace: Namespace[Blocking], owner: type) -> R: ...
    @overload
    def __get__(self, namespace: Namespace[Awaited], owner: type) -> Awaitable[R]: ...
    def __get__(self, namespace: Namespace[Any] | None, owner: type) -> Any:
        if namespace is None:
            return self
        link = namespace._link
        return self.function(link) if namespace._style is Blocking else in_thread(self.function, link)
