"""A run: one task of one agent."""

import logging
from collections.abc import Callable, Generator, Mapping
from contextvars import ContextVar
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from msgspec import Struct

from memvouch.api import extraction
from memvouch.api.methods import Awaited, Blocking, Method, Namespace, Property, Style, in_thread, link_of
from memvouch.engine.operation import Link, Operation
from memvouch.model.errors import Denied, RunClosed, RunErased, Unavailable
from memvouch.model.recall import Recall
from memvouch.model.run import Opening, RunInfo
from memvouch.operations.admin import keys
from memvouch.operations.learning import feedback, releases
from memvouch.operations.lifecycle import forgetting
from memvouch.operations.recall import actions, answer_check, recall, runs
from memvouch.operations.write import answer, ingest, observe, remember

log = logging.getLogger("memvouch")

P = ParamSpec("P")
R = TypeVar("R")

CURRENT_RUN: ContextVar["RunLink | None"] = ContextVar("memvouch_run", default=None)
"""The run whose `with` block the code is in."""

_AFTER_CLOSING = {"run.close", "run.tainted", "run.record_effect", "run.check_answer", "run.feedback"}


class RunLink:
    """Carries operations into one run, and opens it first if the store could not be reached before."""

    def __init__(self, link: Link, opening: Opening, *, opened: bool = False) -> None:
        assert opening.run_id is not None
        self.store = link
        self.opening = opening
        self.run_id = opening.run_id
        self.opened = opened
        self.closed = False

    def open(self) -> None:
        try:
            self._open()
        except Unavailable as error:
            log.warning("%s The run starts without memory.", error)

    def call(self, operation: Operation[..., R], arguments: Struct, run_id: str | None = None) -> R:
        if self.closed and operation.name not in _AFTER_CLOSING:
            raise RunClosed(f"Run {self.run_id!r} is closed. Resume it with `store.run(..., run_id=...)`.")
        if not self.opened and not self.closed:
            self._open()
        try:
            return self.store.call(operation, arguments, self.run_id)
        except RunErased:
            if self.closed:
                raise
            self._open()
            return self.store.call(operation, arguments, self.run_id)

    def _open(self) -> None:
        self.store.call(runs.open_run, self.opening)
        self.opened = True


def close(link: RunLink) -> None:
    """End the run. Its attestations end with it."""
    if link.opened and not link.closed:
        try:
            runs.close_run(link)
        except Unavailable as error:
            log.warning("%s The run will close by itself.", error)
    link.closed = True


def _degrading(operation: Operation[P, Recall]) -> Callable[Concatenate[Link, P], Recall]:
    """When the store cannot decide, the agent gets no memory and is told so."""

    def call(link: Link, /, *args: P.args, **kwargs: P.kwargs) -> Recall:
        try:
            return operation(link, *args, **kwargs)
        except Unavailable as error:
            log.warning("%s This recall is degraded.", error)
            return Recall(degraded=True)

    call.__doc__, call.__wrapped__ = operation.__doc__, operation  # type: ignore[attr-defined]
    return call


class _PermitLink:
    def __init__(self, run: Link, permit_id: str) -> None:
        self.call = run.call
        self.permit_id = permit_id


def _record(link: Any, effect: Any = None) -> None:
    """Record what the action did, so that a revocation can name it."""
    actions.record_effect(link, link.permit_id, effect)


class Permit(Namespace[Style]):
    """Leave to take one action, with the parameters that were authorized."""

    def __init__(self, run: Link, style: type[Style], permit_id: str, action: str) -> None:
        super().__init__(_PermitLink(run, permit_id), style)
        self.id = permit_id
        self.action = action

    record = Method(_record)


def _permit(
    link: Link, style: type[Style], action: str, parameters: Mapping[str, Any] | None
) -> Permit[Style]:
    try:
        return Permit(link, style, actions.authorize(link, action, parameters).permit_id, action)
    except Unavailable as error:
        raise Denied(f"The store cannot decide, so {action!r} is denied. {error}") from error


class BaseRun(Namespace[Style]):
    def __init__(self, link: RunLink, style: type[Style]) -> None:
        super().__init__(link, style)
        self._run = link
        self._entered: list[RunLink | None] = []
        self.id = link.run_id
        self.agent = link.opening.agent
        self.scope = dict(link.opening.scope)

    def __repr__(self) -> str:
        return f"<run {self.id} of {self.agent}>"

    observe_all = Method(observe.observe_all)
    observe = Method(observe.observe)
    remember_all = Method(remember.remember_all)
    ingest_document = Method(ingest.ingest_document)
    ingest = Method(ingest.ingest)
    learn = Method(extraction.learn)
    answer = Method(answer.answer)
    remember = Method(remember.remember)
    forget = Method(forgetting.forget)
    forgettings = Method(forgetting.forgettings)
    unforget = Method(forgetting.unforget)
    profile = Method(_degrading(recall.profile))
    screen = Method(_degrading(recall.screen))
    rebuild = Method(_degrading(recall.rebuild))
    recall = Method(_degrading(recall.recall))
    check_answer = Method(answer_check.check_answer)
    attest = Method(actions.attest)
    feedback = Method(feedback.report)
    get_release = Method(releases.resolved)
    token = Method(keys.issue_run_token)
    tainted = Property(runs.is_tainted)
    close = Method(close)

    def _enter(self) -> Self:
        self._entered.append(CURRENT_RUN.get())
        CURRENT_RUN.set(self._run)
        return self

    def _leave(self) -> None:
        # Not a reset token: a framework may enter and leave in different contexts.
        CURRENT_RUN.set(self._entered.pop())


class Run(BaseRun[Blocking]):
    """One task of one agent. What it writes takes its scope, and what it is given is traced."""

    def __enter__(self) -> Self:
        return self._enter()

    def __exit__(self, *exception: object) -> None:
        self._leave()
        self.close()

    def authorize(self, action: str, parameters: Mapping[str, Any] | None = None) -> Permit[Blocking]:
        """Permit one action with these parameters, or raise `Denied`. Either way the trace records it."""
        return _permit(self._link, Blocking, action, parameters)


class AsyncRun(BaseRun[Awaited]):
    """A run for async code. `await` it or enter it to open it."""

    def __await__(self) -> Generator[Any, None, Self]:
        return self._open().__await__()

    async def __aenter__(self) -> Self:
        return (await self._open())._enter()

    async def __aexit__(self, *exception: object) -> None:
        self._leave()
        await self.close()

    async def authorize(self, action: str, parameters: Mapping[str, Any] | None = None) -> Permit[Awaited]:
        """Permit one action with these parameters, or raise `Denied`. Either way the trace records it."""
        return await in_thread(_permit, self._link, Awaited, action, parameters)

    async def _open(self) -> Self:
        if not self._run.opened:
            await in_thread(self._run.open)
        return self


def past_run(store: Namespace[Blocking], run: RunInfo) -> Run:
    """To report on a run without resuming it."""
    opening = Opening(run.agent, scope=run.scope, requester=run.requester, run_id=run.id)
    link = RunLink(link_of(store), opening, opened=True)
    link.closed = True
    return Run(link, Blocking)
