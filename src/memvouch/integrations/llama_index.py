"""LlamaIndex: a chat memory that keeps each turn, and recalls whenever its history is read for a request."""

from collections.abc import Sequence
from typing import Any, Self

from memvouch.api.methods import in_thread
from memvouch.api.run import Run
from memvouch.integrations import blocking, turns
from memvouch.integrations.context import refresher
from memvouch.integrations.extras import needing
from memvouch.integrations.toolset import Toolset

with needing("llama-index"):
    from llama_index.core.llms import ChatMessage, MessageRole, TextBlock
    from llama_index.core.memory import Memory
    from llama_index.core.tools import FunctionTool
    from pydantic import PrivateAttr

__all__ = ["MemvouchMemory"]


class MemvouchMemory(Memory):
    """LlamaIndex's `Memory`, which holds the chat's history, with long-term memory from one run.

    A recall is added as a system message. It takes up to 2,500 tokens beyond `token_limit`, and never enters
    the history. `reset` empties the history and erases no memory. The run is not saved with a workflow's
    `Context`: to carry on in another process, resume it with `run_id=` and make the memory again.
    """

    _run: Run = PrivateAttr()
    _replies: bool = PrivateAttr()
    _last_kept: list[str] = PrivateAttr(default_factory=list)

    @classmethod
    def from_run(cls, run: Run, *, replies: bool = False, **options: Any) -> Self:
        """Make the memory of one conversation.

        Args:
            replies: Keep the assistant's replies as well as the user's turns.
            options: For `Memory.from_defaults`, such as `token_limit` or `async_database_uri`.
        """
        blocking.require(Run, run)
        memory = cls.from_defaults(**{"session_id": run.id, **options})
        assert isinstance(memory, cls)
        memory._run, memory._replies = run, replies
        return memory

    @property
    def tools(self) -> list[FunctionTool]:
        """The shared tools, for an agent that should also take notes and search by itself."""
        return [FunctionTool.from_defaults(tool) for tool in Toolset(lambda: self._run).tools]

    async def aget(self, input: str | ChatMessage | None = None, **block_kwargs: Any) -> list[ChatMessage]:
        return await in_thread(self._with_memory, await super().aget(input, **block_kwargs), input)

    async def aput(self, message: ChatMessage) -> None:
        await in_thread(self._keep, [message])
        await super().aput(message)

    async def aput_messages(self, messages: list[ChatMessage]) -> None:
        # An agent hands over its steps at once, and CodeAct gives what its code printed the user's role.
        are_steps = bool(messages) and messages[0].role is MessageRole.ASSISTANT
        await in_thread(self._keep, [m for m in messages if not (are_steps and m.role is MessageRole.USER)])
        await super().aput_messages(messages)

    async def aset(self, messages: list[ChatMessage]) -> None:
        """A history is not learned again, but it may end in the message that is to be answered."""
        await in_thread(self._keep, [m for m in messages[-1:] if m.role is MessageRole.USER])
        await super().aset(messages)

    def _keep(self, messages: Sequence[ChatMessage]) -> None:
        said = [{"role": message.role.value, "content": message.content} for message in messages]
        with turns.carrying_on():
            self._last_kept = turns.keep(self._run, said, replies=self._replies)[-1:]

    def _with_memory(self, history: list[ChatMessage], asked: str | ChatMessage | None) -> list[ChatMessage]:
        refreshed = refresher(self._run, [message.content or "" for message in history])

        def current(message: ChatMessage) -> ChatMessage:
            blocks = [
                TextBlock(text=refreshed(block.text)) if isinstance(block, TextBlock) else block
                for block in message.blocks
            ]
            return message.model_copy(update={"blocks": blocks})

        asked = asked or next((m for m in reversed(history) if m.role is MessageRole.USER), "")
        found = turns.recalled_beside(
            self._run, asked if isinstance(asked, str) else asked.content or "", self._last_kept
        )
        # Not a memory block: their template would read markup in a note's text.
        recalled = [ChatMessage(role=MessageRole.SYSTEM, content=found)] if found else []
        return [*recalled, *map(current, history)]
