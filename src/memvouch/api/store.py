"""A store: one tenant's memory, as one identity sees it."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from memvouch.api import namespaces
from memvouch.api.links import EmbeddedLink, StoreLink, embedded
from memvouch.api.methods import Awaited, Blocking, Method, Namespace, Style, link_of
from memvouch.api.run import AsyncRun, Run, RunLink
from memvouch.engine.operation import Link
from memvouch.model.access import Caller
from memvouch.model.fields import Name, as_meant, checked
from memvouch.model.ids import new_id
from memvouch.model.run import Opening

P = ParamSpec("P")
R = TypeVar("R")


def _close(link: StoreLink) -> None:
    """Release the store's connections and caches."""
    link.close()


class BaseStore(Namespace[Style]):
    def __init__(self, link: Link, style: type[Style]) -> None:
        super().__init__(link, style)
        self.memories: namespaces.Memories[Style] = namespaces.Memories(link, style)
        self.review: namespaces.Review[Style] = namespaces.Review(link, style)
        self.actions: namespaces.Actions[Style] = namespaces.Actions(link, style)
        self.access: namespaces.Access[Style] = namespaces.Access(link, style)
        self.incidents: namespaces.Incidents[Style] = namespaces.Incidents(link, style)
        self.follow_ups: namespaces.FollowUps[Style] = namespaces.FollowUps(link, style)
        self.traces: namespaces.Traces[Style] = namespaces.Traces(link, style)
        self.policy: namespaces.Policies[Style] = namespaces.Policies(link, style)
        self.ledger: namespaces.Ledger[Style] = namespaces.Ledger(link, style)
        self.maintenance: namespaces.Maintenance[Style] = namespaces.Maintenance(link, style)
        self.feedback: namespaces.Feedback[Style] = namespaces.Feedback(link, style)
        self.evaluations: namespaces.Evaluations[Style] = namespaces.Evaluations(link, style)
        self.releases: namespaces.Releases[Style] = namespaces.Releases(link, style)
        self.training: namespaces.Training[Style] = namespaces.Training(link, style)
        self.keys: namespaces.Keys[Style] = namespaces.Keys(link, style)
        self.health: namespaces.Health[Style] = namespaces.Health(link, style)

    close = Method(_close)

    def acting_as(self, name: str) -> Self:
        """The same store under another identity, with only that identity's grants. Embedded only."""
        link = embedded(self._link, "Acting as someone else")
        caller = Caller(checked(name, Name, "The identity"), embedded=True)
        return type(self)(EmbeddedLink(link.engine, link.tenant, caller), self._style)


def run(
    link: Link,
    agent: str,
    *,
    scope: Mapping[str, str] | None = None,
    requester: str | None = None,
    run_id: str | None = None,
    write_scope: Mapping[str, str] | None = None,
    versions: Mapping[str, str] | None = None,
) -> RunLink:
    """Open a run in a scope, or resume the one with `run_id`. Host code calls this; a model never does.

    Args:
        scope: Named values, such as `{"user": "ana"}`. It is never empty, also when resuming.
        requester: The person that the agent works for. Without one, no labelled memory is given.
        write_scope: A part of the scope, for facts and preferences that should outlive the rest of it.
        versions: Of the model, prompt and tools, for the trace.
    """
    opening = {
        "agent": agent,
        "scope": scope or {},
        "requester": requester,
        "run_id": new_id("run") if run_id is None else run_id,
        "write_scope": write_scope,
        "versions": versions or {},
    }
    return RunLink(link, checked(as_meant(opening), Opening, "run"))


def _run_method(
    link_for: Callable[Concatenate[Link, P], RunLink], start: Callable[[RunLink], R]
) -> Callable[Concatenate[Namespace[Any], P], R]:
    @wraps(link_for, assigned=("__name__", "__doc__"))
    def method(store: Namespace[Any], /, *args: P.args, **kwargs: P.kwargs) -> R:
        return start(link_for(link_of(store), *args, **kwargs))

    return method


def _opened(link: RunLink) -> Run:
    link.open()
    return Run(link, Blocking)


class Store(BaseStore[Blocking]):
    """Made by `memvouch.open`. Threads and processes may use one store at the same time."""

    run = _run_method(run, _opened)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class AsyncStore(BaseStore[Awaited]):
    """Made by `memvouch.aio.open`. It has the methods of `Store`, each to be awaited."""

    run = _run_method(run, lambda link: AsyncRun(link, Awaited))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()
