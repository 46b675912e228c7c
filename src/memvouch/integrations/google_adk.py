"""Google ADK: a memory service, and a plugin that keeps each turn and recalls before each request."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from typing import Any, TypeVar

from memvouch.api.methods import in_thread
from memvouch.api.run import Run
from memvouch.api.store import Store
from memvouch.integrations import blocking, turns
from memvouch.integrations.context import recall_for, refresher
from memvouch.integrations.extras import needing
from memvouch.model.errors import InvalidInput
from memvouch.model.fields import Ref

with needing("google-adk"):
    from google.adk.agents.callback_context import CallbackContext
    from google.adk.agents.invocation_context import InvocationContext
    from google.adk.events import Event
    from google.adk.memory.base_memory_service import BaseMemoryService, SearchMemoryResponse
    from google.adk.memory.memory_entry import MemoryEntry
    from google.adk.models.llm_request import LlmRequest
    from google.adk.plugins import BasePlugin
    from google.adk.sessions import Session
    from google.adk.tools.tool_context import ToolContext
    from google.genai import types
    from pydantic_core import to_jsonable_python

__all__ = ["MemvouchMemoryService"]

R = TypeVar("R")

_CALLER: ContextVar[Session | None] = ContextVar("memvouch_adk_caller", default=None)
"""Inside a tool, the session of the outermost agent."""


class MemvouchMemoryService(BaseMemoryService):
    """Give it to the runner as `memory_service`, and its `plugin` to the app. A session is one run.

    The scope is `{"app": APP_NAME, "user": USER_ID}` by default. `add_session_to_memory` and
    `add_events_to_memory` keep turns, `search_memory` gives dated and fenced entries, and `delete_memory`
    erases. Without the plugin it works with `preload_memory` and `load_memory`, but each search is then a run
    of its own, and a result stays in its session after a revocation.

    `custom_metadata` is ignored, and rewinding a session takes no turn back. Runs have no requester, so no
    memory with an audience is given.

    Args:
        store: From `memvouch.open`.
        agent: The agent's name in traces and grants.
        scope: Makes the scope from the app's name and the user's id.
        replies: Keep the agent's replies as well as the user's turns.
    """

    def __init__(
        self,
        store: Store,
        *,
        agent: str = "google-adk",
        scope: Callable[[str, str], Mapping[str, str]] = lambda app, user: {"app": app, "user": user},
        replies: bool = False,
    ) -> None:
        blocking.require(Store, store)
        if not callable(scope):
            raise InvalidInput('One service has many users: write `scope=lambda app, user: {"user": user}`.')
        self._store, self._agent, self._scope, self._replies = store, agent, scope, replies
        self.plugin: BasePlugin = _Plugin(self)

    def run(self, session: Session) -> Run:
        """Give the session's run, for host code in a tool: `memory.run(tool_context.session).authorize(...)`."""
        return self._run(session.app_name, session.user_id, session.id)

    async def add_session_to_memory(self, session: Session) -> None:
        await self.add_events_to_memory(
            app_name=session.app_name, user_id=session.user_id, events=session.events, session_id=session.id
        )

    async def add_events_to_memory(
        self,
        *,
        app_name: str,
        user_id: str,
        events: Sequence[Event],
        session_id: str | None = None,
        custom_metadata: Mapping[str, object] | None = None,
    ) -> None:
        if session_id is None or not _is_nested(session_id):
            await self._within(app_name, user_id, session_id, lambda run: self._keep(run, events))

    async def add_memory(
        self,
        *,
        app_name: str,
        user_id: str,
        memories: Sequence[MemoryEntry],
        custom_metadata: Mapping[str, object] | None = None,
    ) -> None:
        """Keep each entry as the agent's word, unless its author is "user"."""
        said = [_turn(entry.author, entry.content, entry.timestamp) for entry in memories]
        await self._within(app_name, user_id, None, lambda run: turns.keep(run, said, replies=True))

    async def search_memory(self, *, app_name: str, user_id: str, query: str) -> SearchMemoryResponse:
        found = await self._within(app_name, user_id, None, lambda run: recall_for(run, query))
        entries = [
            MemoryEntry(
                id=block.id,
                content=types.Content(parts=[types.Part(text=block.text)]),
                timestamp=block.item.observed_at.isoformat() if block.item else None,
            )
            for block in turns.blocks_of(found)
        ]
        return SearchMemoryResponse(memories=entries)

    async def delete_memory(self, *, app_name: str, user_id: str, memory_id: str | None = None) -> None:
        if memory_id:
            await self._within(app_name, user_id, None, lambda run: run.forget(Ref(memory_id)))

    def _keep(self, run: Run, events: Iterable[Event]) -> list[str]:
        """An event's time tells it from a repeat, so adding it again changes nothing."""
        said = [_turn(event.author, event.content, event.timestamp) for event in events if not event.partial]
        return turns.keep(run, said, replies=self._replies)

    def _run(self, app: str, user: str, session_id: str | None) -> Run:
        if (caller := _CALLER.get()) and (caller.app_name, caller.user_id) == (app, user):
            session_id = caller.id
        # A session's id is unique only for one user of one app. A run's id outlives an erasure, so it names neither.
        owner = hashlib.sha256(repr((app, user, session_id)).encode()).hexdigest()[:12]
        run_id = session_id and f"{self._agent}:{session_id}:{owner}"
        return self._store.run(self._agent, scope=self._scope(app, user), run_id=run_id)

    async def _within(self, app: str, user: str, session_id: str | None, work: Callable[[Run], R]) -> R:
        """Do the work in the session's run, or in one of its own if no session is known."""

        def blocking_work() -> R:
            run = self._run(app, user, session_id)
            try:
                return work(run)
            finally:
                if session_id is None and _CALLER.get() is None:
                    run.close()

        return await in_thread(blocking_work)


class _Plugin(BasePlugin):
    def __init__(self, memory: MemvouchMemoryService) -> None:
        super().__init__("memvouch")
        self._memory = memory

    async def after_run_callback(self, *, invocation_context: InvocationContext) -> None:
        if not _is_nested(invocation_context.session.id):
            await in_thread(self._end_turn, invocation_context)

    async def before_model_callback(
        self, *, callback_context: CallbackContext, llm_request: LlmRequest
    ) -> None:
        await in_thread(self._add_memory, callback_context, llm_request)

    async def before_tool_callback(
        self, *, tool: object, tool_args: object, tool_context: ToolContext
    ) -> None:
        # ADK gives each call a context of its own, so this ends with the call.
        _CALLER.set(_CALLER.get() or tool_context.session)

    def _end_turn(self, context: InvocationContext) -> None:
        """Attestations end with the turn. The next one resumes the run."""
        run = self._memory.run(context.session)
        with turns.carrying_on():
            self._memory._keep(run, _events_of(context))
        run.close()

    def _add_memory(self, context: CallbackContext, request: LlmRequest) -> None:
        """Only the request changes, and not the session."""
        run, kept_as = self._memory.run(context.session), []
        if not _is_nested(context.session.id):
            with turns.carrying_on():
                kept_as = self._memory._keep(run, (e for e in _events_of(context) if e.author == "user"))
        searches = [
            (content.parts, at, result)
            for content in request.contents
            if content.parts
            for at, part in enumerate(content.parts)
            if (result := part.function_response) and result.name == "load_memory"
        ]
        copies = [to_jsonable_python(result.response, exclude_none=True) for _, _, result in searches]
        entries = list(_text_parts(copies))
        refreshed = refresher(run, [entry["text"] for entry in entries])
        for entry in entries:
            entry["text"] = refreshed(entry["text"])
        for (parts, at, result), copy in zip(searches, copies, strict=True):
            parts[at] = types.Part(function_response=result.model_copy(update={"response": copy}))
        if found := turns.recalled_beside(run, _text(context.user_content), kept_as):
            request.append_instructions([found])


def _is_nested(session_id: str) -> bool:
    """Say whether the session is that of an agent inside another's tool, whose "user" is a model."""
    return (caller := _CALLER.get()) is not None and caller.id != session_id


def _events_of(context: InvocationContext | CallbackContext) -> list[Event]:
    return [event for event in context.session.events if event.invocation_id == context.invocation_id]


def _turn(author: str | None, content: types.Content | None, at: float | str | None) -> dict[str, Any]:
    return {"role": "user" if author == "user" else "assistant", "content": _text(content), "at": at}


def _text(content: types.Content | None) -> str:
    parts = (content and content.parts) or []
    return "\n".join(part.text for part in parts if part.text and not part.thought)


def _text_parts(value: object) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        if isinstance(value.get("text"), str):
            yield value
        value = list(value.values())
    if isinstance(value, list):
        for inner in value:
            yield from _text_parts(inner)
