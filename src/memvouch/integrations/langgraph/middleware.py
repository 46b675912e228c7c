"""Middleware for `create_agent`: recall before each model call, the shared tools, and the action gate."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from langchain.agents.middleware import (
    AgentMiddleware,
    AgentState,
    ModelRequest,
    ModelResponse,
    ToolCallRequest,
)
from langchain_core.messages import AnyMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.tools import StructuredTool
from langgraph.runtime import Runtime
from langgraph.types import Command

from memvouch.api.guard import raised
from memvouch.api.methods import in_thread
from memvouch.api.run import Run
from memvouch.integrations import wording
from memvouch.integrations.context import recalled_for, refresher
from memvouch.integrations.gate import Gate
from memvouch.integrations.heeding import heed
from memvouch.integrations.langgraph.store import MemvouchStore, require_untainted, step_of
from memvouch.integrations.toolset import Toolset, calling
from memvouch.model.errors import Denied, InvalidInput, Unavailable
from memvouch.model.memory import Memory

ToolResult = ToolMessage | Command[Any]


class MemvouchMiddleware(AgentMiddleware):
    """It stops a thread that holds memory which was taken back, before any model or tool runs.

    It adds a recall to the system message of each model call, outside the checkpoint, and tells the model when
    a `put` was held. List it last, so that no other middleware changes or retries a call after the gate has
    permitted it.

    Attestations end when the agent finishes its turn, or after an interrupt when their time runs out. A tool
    that calls `interrupt()` meets the gate twice, which needs two approvals. `HumanInTheLoopMiddleware` needs
    one. During an outage, a thread that has been answered cannot be checked, and raises.

    Args:
        memory: The store that names the scope.
        tools: Give the model `remember`, `recall`, `report_use` and `forget`. Turn it off to use LangMem's tools alone.
        guarded: The tools that the action gate must permit. The default is those that the policy names.
    """

    def __init__(
        self, memory: MemvouchStore, *, tools: bool = True, guarded: Sequence[str] | None = None
    ) -> None:
        if not isinstance(memory, MemvouchStore):
            raise InvalidInput("The middleware needs a scope: pass it `MemvouchStore(store, scope=...)`.")
        self._memory = memory
        self._gate = Gate(memory.store, guarded)
        toolset = Toolset.of_each_call()
        self.tools = [StructuredTool.from_function(t, parse_docstring=True) for t in toolset.tools if tools]

    def wrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], ModelResponse]
    ) -> ModelResponse:
        return handler(self._with_memory(request))

    async def awrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], Awaitable[ModelResponse]]
    ) -> ModelResponse:
        return await handler(await in_thread(self._with_memory, request))

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], ToolResult]
    ) -> ToolResult:
        run, call = self._checked_run(request.state["messages"]), request.tool_call
        try:
            record = self._gate.permit(run, call["name"], call["args"])
        except Denied as error:
            return _refusal(request, error)
        try:
            with _calling(run, request) as unused:
                result = handler(request)
        except Exception as error:
            record(raised(error))
            raise
        record(_effect(result))
        return _with_outcomes(result, unused)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[ToolResult]]
    ) -> ToolResult:
        run, call = await in_thread(self._checked_run, request.state["messages"]), request.tool_call
        try:
            record = await in_thread(self._gate.permit, run, call["name"], call["args"])
        except Denied as error:
            return _refusal(request, error)
        try:
            with _calling(run, request) as unused:
                result = await handler(request)
        except Exception as error:
            await in_thread(record, raised(error))
            raise
        await in_thread(record, _effect(result))
        return _with_outcomes(result, unused)

    def after_agent(self, state: AgentState[Any], runtime: Runtime[None]) -> None:
        """Attestations end with the turn. The next one resumes the run."""
        self._run(state["messages"]).close()

    def _run(self, messages: Sequence[AnyMessage]) -> Run:
        with step_of(_first_id(messages)):
            return self._memory.run()

    def _checked_run(self, messages: Sequence[AnyMessage]) -> Run:
        run = self._run(messages)
        try:
            require_untainted(run)
        except Unavailable:
            # A thread that has not been answered yet holds no memory, so an outage need not stop it.
            if not all(isinstance(message, HumanMessage | SystemMessage) for message in messages):
                raise
        return run

    def _with_memory(self, request: ModelRequest) -> ModelRequest:
        run = self._checked_run(request.state["messages"])
        heed(run, _said_by_the_user(request.messages))
        refreshed = refresher(run, (m.text for m in request.messages if isinstance(m, ToolMessage)))
        messages = [
            m.model_copy(update={"content": refreshed(m.content)})
            if isinstance(m, ToolMessage) and isinstance(m.content, str)
            else m
            for m in request.messages
        ]
        found = recalled_for(run, "".join(_said(request.messages)[-1:]))
        system = request.system_message
        if found and system is not None:
            system = system.model_copy(
                update={"content": [*system.content_blocks, {"type": "text", "text": found}]}
            )
        return request.override(
            messages=messages, system_message=system or (SystemMessage(found) if found else None)
        )


def _said(messages: Sequence[AnyMessage]) -> list[str]:
    return [message.text for message in messages if isinstance(message, HumanMessage)]


def _said_by_the_user(messages: Sequence[AnyMessage]) -> list[str]:
    """LangChain's own middleware puts a model's summary in a human message, and marks it."""
    return _said([message for message in messages if "lc_source" not in message.additional_kwargs])


def _first_id(messages: Sequence[AnyMessage]) -> str | None:
    """Without a thread, it is what an invocation's calls have in common."""
    return messages[0].id if messages else None


@contextmanager
def _calling(run: Run, request: ToolCallRequest) -> Iterator[list[Memory]]:
    messages = request.state["messages"]
    with step_of(_first_id(messages)) as unused, calling(run, _said_by_the_user(messages)):
        yield unused


def _replies(result: object) -> list[ToolMessage]:
    """A tool that changes the graph's state returns a command, or several, with its reply among the updates."""
    match result:
        case ToolMessage():
            return [result]
        case Command(update={"messages": added}):
            return _replies(added)
        case list():
            return [reply for part in result for reply in _replies(part)]
    return []


def _effect(result: ToolResult) -> object:
    return next((reply.content for reply in reversed(_replies(result))), None)


def _refusal(request: ToolCallRequest, error: Denied) -> ToolMessage:
    call = request.tool_call
    return ToolMessage(wording.denial(error), tool_call_id=call["id"], name=call["name"], status="error")


def _with_outcomes(result: ToolResult, unused: Sequence[Memory]) -> ToolResult:
    """A tool that wrote through the store says "created" whatever the gate decided."""
    if unused:
        for reply in _replies(result)[-1:]:
            reply.content = "\n".join([reply.text, *map(wording.outcome, unused)])
    return result
