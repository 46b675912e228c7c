"""The OpenAI Agents SDK: recall before each model call, the shared tools, and the action gate."""

import copy
import dataclasses
import inspect
from collections.abc import Callable, Sequence
from typing import Any

import msgspec

from memvouch.api.guard import record_result
from memvouch.api.methods import Blocking, in_thread
from memvouch.api.run import Permit, Run
from memvouch.integrations import blocking, wording
from memvouch.integrations.context import recall_for, refresher, with_warning
from memvouch.integrations.extras import needing
from memvouch.integrations.heeding import heed
from memvouch.integrations.toolset import Toolset
from memvouch.model.errors import Error, InvalidInput

with needing("openai-agents"):
    from agents import (
        FunctionTool,
        RunConfig,
        ToolGuardrailFunctionOutput,
        ToolInputGuardrail,
        ToolInputGuardrailData,
        ToolOutputGuardrail,
        ToolOutputGuardrailData,
        function_tool,
    )
    from agents.run import CallModelData, ModelInputData

__all__ = ["MemvouchMemory"]


class MemvouchMemory:
    """Memory for one run. Give the agent `tools`, and the runner `run_config()`.

    Use your `Session`'s id as the `run_id`. Before each model call it adds a recall to the instructions, and
    takes out of earlier `recall` results whatever would now be withheld. History that OpenAI keeps
    (`previous_response_id`, `conversation_id`) is out of its reach.

    A sentence is credited to the user only if the first agent that this memory served was sent it. So make a
    new one for each turn if turns start at different agents. Only the tools that you pass to `guard` meet the
    action gate. With `pre_approval_tool_input_guardrails`, one that also `needs_approval` meets it twice, which
    needs two approvals.
    """

    def __init__(self, run: Run) -> None:
        blocking.require(Run, run)
        self._run = run
        self._said: list[str] = []
        self._asked: dict[str, str] = {}
        self._first_agent: str | None = None
        self._permits: dict[str, Permit[Blocking]] = {}
        self.tools: list[FunctionTool] = [
            function_tool(t) for t in Toolset(lambda: run, lambda: self._said).tools
        ]

    def run_config(self, base: RunConfig | None = None) -> RunConfig:
        """A copy of `base` that recalls before each model call. A filter that `base` has runs first."""
        base = base or RunConfig()
        earlier: Callable[[CallModelData[Any]], Any] | None = base.call_model_input_filter

        async def with_memory(call: CallModelData[Any]) -> ModelInputData:
            given = earlier(call) if earlier else call.model_data
            data = await given if inspect.isawaitable(given) else given
            return await in_thread(self._with_memory, data, call.agent.name)

        return dataclasses.replace(base, call_model_input_filter=with_memory)

    def guard(self, tool: FunctionTool, *, action: str | None = None) -> FunctionTool:
        """A copy of a tool that runs only if the action gate permits it. The action is its name by default."""

        async def authorize(data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
            try:
                arguments = _arguments(data.context.tool_arguments)
                permit = await in_thread(self._run.authorize, action or tool.name, arguments)
            except Error as error:
                return ToolGuardrailFunctionOutput.reject_content(wording.denial(error))
            self._permits[data.context.tool_call_id] = permit
            return ToolGuardrailFunctionOutput.allow()

        async def record(data: ToolOutputGuardrailData) -> ToolGuardrailFunctionOutput:
            await in_thread(record_result, self._permits.pop(data.context.tool_call_id), data.output)
            return ToolGuardrailFunctionOutput.allow()

        # Last in and first out, so that no approval is spent on a call that another guardrail stops.
        guarded = copy.copy(tool)
        guarded.tool_input_guardrails = [*(tool.tool_input_guardrails or ()), ToolInputGuardrail(authorize)]
        guarded.tool_output_guardrails = [ToolOutputGuardrail(record), *(tool.tool_output_guardrails or ())]
        return guarded

    def _with_memory(self, given: ModelInputData, agent: str) -> ModelInputData:
        items: list[Any] = list(given.input)
        asked = self._hear(items, agent)
        outputs = {
            index: item["output"] for index, item in enumerate(items) if isinstance(item.get("output"), str)
        }
        refreshed = refresher(self._run, outputs.values())
        for index, output in outputs.items():
            if (current := refreshed(output)) != output:
                items[index] = {**items[index], "output": current}
        # A history that the server keeps cannot be cleaned, so the model is told when it holds too much.
        found = with_warning(self._run, recall_for(self._run, asked))
        return ModelInputData(items, "\n\n".join(filter(None, [given.instructions, found])) or None)

    def _hear(self, items: Sequence[Any], agent: str) -> str:
        """Note what the user says, and give the message that the agent is answering.

        With `previous_response_id` or `conversation_id`, a request holds only what the server has not seen.
        """
        said = [_text_of(item.get("content")) for item in items if item.get("role") == "user"]
        # An agent that is used as a tool inherits this filter, and its "user" is the model that called it.
        self._first_agent = self._first_agent or agent
        if said and agent == self._first_agent:
            if items[-1].get("role") == "user" or self._said[-len(said) :] != said:
                is_whole = len(said) > len(self._said) and said[: len(self._said)] == self._said
                self._said = said if is_whole else [*self._said, *said]
                self._asked.clear()
            heed(self._run, self._said)
        elif said:
            self._asked[agent] = said[-1]
        return self._asked.get(agent, "".join(self._said[-1:]))


def _text_of(content: str | list[dict[str, Any]] | None) -> str:
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content or ())


def _arguments(encoded: str) -> dict[str, Any]:
    try:
        return msgspec.json.decode(encoded or "{}", type=dict[str, Any])
    except msgspec.DecodeError as error:
        raise InvalidInput(f"Its arguments are not a JSON object: {error}.") from None
