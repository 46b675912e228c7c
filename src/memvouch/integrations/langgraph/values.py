"""LangGraph's namespaces, keys and values as notes, and back again."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from memvouch.model.errors import InvalidInput
from memvouch.model.memory import Note
from memvouch.model.vocabulary import LANGGRAPH_KEYS, Kind
from memvouch.rules.rendering import normalised, visible

PREFIX = LANGGRAPH_KEYS
_CONTENT = "content"
"""The one field of what LangMem writes. Such a value is stored as plain text."""
_ESCAPES_IN_KEY = {code: f"%{code:02X}" for code in (*range(32), 127, ord("%"))}
_ESCAPES = _ESCAPES_IN_KEY | {ord(mark): f"%{ord(mark):02X}" for mark in "./"}


class Value(dict[str, Any]):
    """A value as it was put. LangMem's manager reads `kind` and `content` of any, so both have a default."""

    def __missing__(self, name: str) -> Any:
        return {"kind": "Memory", _CONTENT: dict(self)}[name]


def slot_of(namespace: tuple[str, ...], key: str) -> str:
    """It stays readable, since a model may be shown it and so the classifier must read it."""
    return (
        PREFIX
        + ".".join(label.translate(_ESCAPES) for label in namespace)
        + "/"
        + key.translate(_ESCAPES_IN_KEY)
    )


def place_of(slot: str) -> tuple[tuple[str, ...], str]:
    labels, _, key = slot.removeprefix(PREFIX).partition("/")
    return tuple(map(unquote, labels.split("."))) if labels else (), unquote(key)


def note_of(slot: str, value: Mapping[str, Any]) -> Note:
    """The note's text is the whole value, so that a reviewer sees, and can revise, all that a model would get."""
    content = value.get(_CONTENT)
    if isinstance(content, str) and normalised(content) and value_of(normalised(content)) == value:
        return Note(content, key=slot)
    try:
        text = json.dumps(dict(value), ensure_ascii=False)
    except (TypeError, ValueError) as error:
        raise InvalidInput(f"A value must be made of text, numbers, lists and dicts: {error}.") from None
    # JSON's escapes would hide the start of a sentence from the classifier, which also reads `value`.
    sentences = "\n".join(_sentences(value)) or None
    # Records of one shape share most of their words. `about` says that one is no restatement of the next.
    return Note(text, kind=Kind.FACT, key=slot, value=sentences, about={"langgraph_item": slot})


def value_of(text: str) -> dict[str, Any]:
    shown = visible(text)
    fields = _fields_in(shown)
    return Value({_CONTENT: shown} if fields is None else fields)


def with_notice(value: Mapping[str, Any], notice: str) -> Value:
    """Put a notice where a model that is shown the value will read it."""
    if isinstance(content := value.get(_CONTENT), str):
        return Value({**value, _CONTENT: f"{content}\n{notice}"})
    return Value({**value, "to_confirm": notice})


def _fields_in(text: str) -> dict[str, Any] | None:
    with suppress(ValueError, RecursionError):
        return json.loads(text) if text.startswith("{") else None
    return None


def _sentences(data: object) -> Iterator[str]:
    """A word or two alone would read as a command, as a status of "call back" does."""
    if isinstance(data, Mapping | list | tuple):
        for item in [*data, *data.values()] if isinstance(data, Mapping) else data:
            yield from _sentences(item)
    elif isinstance(data, str) and len(data.split()) > 2:
        yield data
