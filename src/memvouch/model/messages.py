"""The shapes in which providers and frameworks write a message."""

from collections.abc import Iterator, Mapping
from typing import Any

_LANGCHAIN = {
    **{role: role for role in ("human", "ai", "tool", "function", "system")},
    **{f"{role}MessageChunk": role for role in ("Human", "AI", "Tool", "Function", "System")},
}
_NO_TURNS = ("reasoning", "item_reference", "compaction", "remove")
_NOT_SAID = ("text-plain", "reasoning_text")
"""An attached file, and a model's thinking."""


class ToolResults:
    """Follows a transcript of Anthropic's, where a tool's result is a block of the user's message."""

    def __init__(self) -> None:
        self._from_memory: set[str] = set()

    def taken_from(self, content: object) -> Iterator[Any]:
        """Give the content of each result in the next message. What its memory tool read back is no news."""
        for block in content if isinstance(content, list) else [content]:
            match block:
                case {"type": "tool_use", "name": "memory", "id": str(id)}:
                    self._from_memory.add(id)
                case {"type": "tool_result", "tool_use_id": str(id)} if id in self._from_memory:
                    continue
                case {"type": "tool_result", "content": result}:
                    yield result


def with_a_role(message: Mapping[str, Any]) -> Mapping[str, Any] | None:
    """Give a role to a message of LangChain or an item of OpenAI's Responses. None is one that says nothing."""
    kind = message.get("type")
    if "role" in message or not isinstance(kind, str):
        return message
    if kind in _LANGCHAIN:
        fields = message["data"] if isinstance(message.get("data"), Mapping) else message
        return {**fields, "role": _LANGCHAIN[kind]}
    if kind.endswith("_call_output"):
        return {"role": "tool", "content": message.get("output"), "at": message.get("at")}
    return (
        None if kind in _NO_TURNS or "_call" in kind or kind.startswith(("mcp_", "tool_search")) else message
    )


def text_of(content: str | list[Any] | dict[str, Any] | None) -> str:
    """Providers also send a part, or a list of parts, of which those with `text` are what was said."""
    listed = content if isinstance(content, list) else [content]
    parts = (
        part.get("text") if isinstance(part, dict) and part.get("type") not in _NOT_SAID else part
        for part in listed
    )
    return "\n".join(part for part in parts if isinstance(part, str))
