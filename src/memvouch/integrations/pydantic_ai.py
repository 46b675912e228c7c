"""Pydantic AI: a capability that recalls before each request, adds the shared tools, and guards actions."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, cast

from memvouch.api.guard import raised
from memvouch.api.methods import in_thread
from memvouch.api.run import Run
from memvouch.api.store import Store
from memvouch.integrations import blocking, wording
from memvouch.integrations.context import recalled_for, refresher
from memvouch.integrations.extras import needing
from memvouch.integrations.gate import Gate
from memvouch.integrations.heeding import heed
from memvouch.integrations.toolset import Toolset, calling
from memvouch.model.errors import Denied

with needing("pydantic-ai"):
    from pydantic_ai import AgentRunResult, FunctionToolset, RunContext, ToolDefinition
    from pydantic_ai.capabilities import AbstractCapability, WrapRunHandler, WrapToolExecuteHandler
    from pydantic_ai.exceptions import ToolFailed
    from pydantic_ai.messages import (
        ModelMessage,
        ModelRequest,
        ToolCallPart,
        ToolReturnPart,
        UserPromptPart,
    )
    from pydantic_ai.models import ModelRequestContext

__all__ = ["MemvouchCapability"]


@dataclass
class MemvouchCapability(AbstractCapability[Any]):
    """Pass it in `capabilities=`. A conversation is one run.

    The run's id is `AGENT:CONVERSATION_ID`. Before each request it puts a recall in front of the latest user
    message, and takes out of earlier `recall` results whatever would now be withheld. Neither changes the
    history. A denial is a failed tool result.

    Args:
        store: From `memvouch.open`.
        scope: Pairs, or a function that takes them from the run's context, such as from `ctx.deps`.
        agent: The agent's name in traces and grants.
        requester: Who the agent works for, or a function that takes them from the context.
        tools: Give the model `remember`, `recall`, `report_use` and `forget`.
        guarded: The tools that the action gate must permit. The default is those that the policy names.
    """

    store: Store
    _: KW_ONLY
    scope: Mapping[str, str] | Callable[[RunContext[Any]], Mapping[str, str]]
    agent: str = "pydantic-ai"
    requester: str | Callable[[RunContext[Any]], str | None] | None = None
    tools: bool = True
    guarded: Sequence[str] | None = None

    def __post_init__(self) -> None:
        blocking.require(Store, self.store)
        self._gate = Gate(self.store, self.guarded)

    @classmethod
    def get_serialization_name(cls) -> None:
        """It holds an open store, so it cannot come from an agent's spec."""

    def run(self, ctx: RunContext[Any]) -> Run:
        """The conversation's run, for host code in a tool: `memory.run(ctx).attest("identity_verified")`."""
        return self.store.run(
            self.agent,
            scope=self.scope(ctx) if callable(self.scope) else self.scope,
            requester=self.requester(ctx) if callable(self.requester) else self.requester,
            run_id=f"{self.agent}:{ctx.conversation_id or ctx.run_id}",
        )

    def get_toolset(self) -> FunctionToolset[Any] | None:
        return FunctionToolset(Toolset.of_each_call().tools, id="memvouch") if self.tools else None

    async def wrap_run(self, ctx: RunContext[Any], *, handler: WrapRunHandler) -> AgentRunResult[Any]:
        """Attestations end with the turn. The next one resumes the run."""
        run = await in_thread(self.run, ctx)
        try:
            return await handler()
        finally:
            await in_thread(run.close)

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        return await in_thread(self._with_memory, ctx, request_context)

    async def wrap_tool_execute(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: dict[str, Any],
        handler: WrapToolExecuteHandler,
    ) -> Any:
        run = await in_thread(self.run, ctx)
        try:
            record = await in_thread(self._gate.permit, run, tool_def.name, call.args_as_dict())
        except Denied as error:
            raise ToolFailed(wording.denial(error)) from error
        try:
            with calling(run, _said_by_the_user(ctx)):
                result = await handler(args)
        except Exception as error:
            await in_thread(record, raised(error))
            raise
        await in_thread(record, result)
        return result

    def _with_memory(self, ctx: RunContext[Any], request: ModelRequestContext) -> ModelRequestContext:
        """Only the request changes. Instructions would be copied into the history, so recall is a message part."""
        run = self.run(ctx)
        said = _said_by_the_user(ctx)
        heed(run, said)
        results = (part for m in request.messages for part in m.parts if isinstance(part, ToolReturnPart))
        refreshed = refresher(run, (part.content for part in results if isinstance(part.content, str)))
        asked = next(filter(None, reversed(said)), "")
        found = recalled_for(run, asked)
        requests = [m for m in request.messages if isinstance(m, ModelRequest)]
        asking = next((m for m in reversed(requests) if asked in _said([m])), requests[-1])

        def current(message: ModelRequest) -> ModelRequest:
            parts: list[Any] = [
                replace(cast("Any", part), content=refreshed(part.content))
                if isinstance(part, ToolReturnPart) and isinstance(part.content, str)
                else part
                for part in message.parts
            ]
            if found and message is asking:
                prompts = (n for n, part in enumerate(parts) if isinstance(part, UserPromptPart))
                parts.insert(next(prompts, len(parts)), UserPromptPart(found))
            return message if parts == list(message.parts) else replace(message, parts=parts)

        request.messages = [current(m) if isinstance(m, ModelRequest) else m for m in request.messages]
        return request


def _said(messages: Sequence[ModelMessage]) -> list[str]:
    return _texts(part.content for m in messages for part in m.parts if isinstance(part, UserPromptPart))


def _said_by_the_user(ctx: RunContext[Any]) -> list[str]:
    """A tool's extra content travels as a user's prompt, beside its result."""
    alone = [m for m in ctx.messages if not any(isinstance(part, ToolReturnPart) for part in m.parts)]
    said, prompt = _said(alone), _texts([ctx.prompt or ""])
    return said if said[-1:] == prompt else said + prompt


def _texts(prompts: Iterable[str | Sequence[object]]) -> list[str]:
    return [
        p if isinstance(p, str) else "\n".join(item for item in p if isinstance(item, str)) for p in prompts
    ]
