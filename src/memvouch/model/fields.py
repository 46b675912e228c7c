"""The bounded types that arguments are made of, and the one place that checks a value against a type."""

import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, date, datetime, time
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct

from memvouch.model import limits
from memvouch.model.errors import FormatTooNew, InvalidInput, LimitExceeded

T = TypeVar("T")

_DEEPEST = 64
_PAIRS = frozenset(
    {"scope", "write_scope", "about", "stated", "records", "sources", "versions", "depends_on"}
)
_ID_LISTS = frozenset({"derived_from", "supersedes", "runs", "ids", "memories"})
NOT_TEXT = frozenset({"tool_calls", "function_call", "audio", "images", "refusal", "attachments", "files"})
"""The fields of a message that providers send in the place of `content`."""
_NEVER_READ = frozenset({"artifact", "additional_kwargs", "response_metadata"})
"""LangChain keeps any object in these."""
_PLAIN = r"^(?!\s*$)[^\x00-\x1f\x7f-\x9f]*$(?!\n)"

Name = Annotated[str, Meta(min_length=1, max_length=limits.NAME_CHARS, pattern=_PLAIN)]
Names = Name | Annotated[Sequence[Name], Meta(max_length=limits.LIST_ITEMS)]
Ids = Annotated[Sequence[Name], Meta(max_length=limits.BATCH_ITEMS)]
Text = Annotated[str, Meta(max_length=limits.TEXT_CHARS)]
Reason = Annotated[str, Meta(min_length=1, max_length=limits.TEXT_CHARS)]
Pairs = Annotated[Mapping[Name, Name], Meta(max_length=limits.LIST_ITEMS)]
_Remark = Annotated[str, Meta(min_length=1, max_length=limits.REMARK_CHARS, pattern=_PLAIN)]
Remarks = Annotated[Mapping[Name, _Remark], Meta(max_length=limits.LIST_ITEMS)]
Scope = Annotated[Mapping[Name, Name], Meta(max_length=limits.SCOPE_DIMENSIONS)]
Moment = Annotated[datetime, Meta(tz=True)]
Count = Annotated[int, Meta(ge=1, le=2**31)]


class Ref(Struct, frozen=True, gc=False):
    """A stored record, where only its id matters."""

    id: Name


Refs = Annotated[Sequence[Name | Ref], Meta(max_length=limits.LIST_ITEMS)]


def ids_of(refs: Iterable[str | Ref]) -> list[str]:
    return list(dict.fromkeys(ref if isinstance(ref, str) else ref.id for ref in refs))


def names_of(names: str | Iterable[str]) -> tuple[str, ...]:
    """One name or several, sorted and each once."""
    return (names,) if isinstance(names, str) else tuple(sorted(set(names)))


def checked(value: object, shape: type[T], what: str) -> T:
    """`value` as `shape`, checked all the way down. `what` names it in the error."""
    try:
        _require_plain(value, _DEEPEST)
        # By way of JSON, so that a value means the same here as it would to a server.
        return msgspec.json.decode(_ENCODER.encode(value), type=shape)
    except UnicodeEncodeError:
        raise InvalidInput(f"{what}: a text holds half of a surrogate pair. Send valid Unicode.") from None
    except (ValueError, TypeError) as error:
        raise _refusal(what, str(error), shape) from None
    except RecursionError:
        raise LimitExceeded(f"{what}: a value is nested too deeply, or contains itself.") from None


def require_readable(version: object, newest: int, what: str) -> None:
    """Asked before anything else is read, since a later format may differ in any way."""
    if type(version) is int and version > newest:
        raise FormatTooNew(
            f"{what} is of version {version}, and this memvouch reads versions up to {newest}. Upgrade memvouch."
        )


def as_meant(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Arguments in the other forms that Python programmers write them in, where those can mean only one thing."""
    meant = dict(arguments)
    for name, value in arguments.items():
        if name in _PAIRS and isinstance(value, Mapping):
            meant[name] = {key: str(one) if type(one) is int else one for key, one in value.items()}
        elif name == "value" and type(value) is int:
            meant[name] = str(value)
        elif name in _ID_LISTS and value is not None:
            several = isinstance(value, Iterable) and not isinstance(value, str)
            meant[name] = [getattr(one, "id", one) for one in (value if several else [value])]
        elif name == "messages":
            meant[name] = without_media(value)
        elif name in ("id", "run", "run_id"):
            meant[name] = getattr(value, "id", value)
        elif name in ("at", "as_of") and type(value) is date:
            meant[name] = datetime.combine(value, time(), UTC)
    return meant


def without_media(messages: Any) -> Any:
    """Take pictures, sound and files out of messages. They are never stored, and may be bytes or an SDK's objects."""

    def words_of(part: object) -> object:
        match part:
            case {"type": "tool_use", "id": id, "name": name}:
                return {"type": "tool_use", "id": id, "name": name}
            case {"type": "tool_result"}:
                return plain(part)
            case str() | {"text": _}:
                return part
        return None

    def kept(name: str, value: object) -> object:
        if name == "data" and isinstance(value, Mapping):
            return plain(value)
        if name in ("content", "output") and isinstance(value, list | tuple | Mapping):
            parts = map(_dumped, [value] if isinstance(value, Mapping) else value)
            return list(filter(None, map(words_of, parts)))
        return None if name in NOT_TEXT or name in _NEVER_READ else value

    def plain(message: Any) -> Any:
        if isinstance(message, tuple) and len(message) == 2:
            message = {"role": message[0], "content": message[1]}
        fields = _dumped(message)
        return {n: kept(n, v) for n, v in fields.items()} if isinstance(fields, Mapping) else fields

    if isinstance(messages, str | Mapping) or not isinstance(messages, Iterable):
        return messages
    return list(map(plain, messages))


def _dumped(value: Any) -> Any:
    """The messages and blocks of OpenAI's, Anthropic's and LangChain's libraries are Pydantic models."""
    return value.model_dump() if hasattr(value, "model_dump") else value


def _require_plain(value: object, depth: int) -> None:
    """JSON would silently turn these into something else."""
    if isinstance(value, dict | list | tuple):
        if not depth:
            raise RecursionError
        for item in value.values() if isinstance(value, dict) else value:
            if type(item) is not str:
                _require_plain(item, depth - 1)
    elif isinstance(value, bytes | bytearray):
        raise TypeError("expected text, got bytes")
    elif isinstance(value, float) and not math.isfinite(value):
        raise ValueError(f"{value} is not a number that can be stored")


def _as_builtin(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, str):
        return str(value)
    if isinstance(value, Iterable):
        return list(value)
    raise TypeError(
        f"a value of type {type(value).__name__} cannot be stored; use text, numbers, lists or dicts"
    )


_ENCODER = msgspec.json.Encoder(enc_hook=_as_builtin)


_EXAMPLES = {"`messages`": '[{"role": "user", "content": "Hello"}]', "`scope`": '{"user": "ana"}'}


def _refusal(what: str, problem: str, shape: object) -> InvalidInput:
    if problem.startswith("Invalid enum value") and (words := _choices(shape, problem)):
        problem = f"{problem}. Use one of: {', '.join(words)}"
    problem = problem.replace(f"matching regex {_PLAIN!r}", "that is not blank and has no control characters")
    problem = problem.replace("`$.", "`")
    if ", got " in problem and (example := _EXAMPLES.get(problem.rpartition(" - at ")[2])):
        problem = f"{problem}. Pass it like {example}"
    return (LimitExceeded if "<=" in problem else InvalidInput)(f"{what}: {problem}.")


def _choices(shape: object, problem: str) -> list[str]:
    """The words that are allowed at the place that an error names."""
    from msgspec import inspect

    def within(kind: inspect.Type, path: list[str]) -> Iterator[str]:
        match kind:
            case inspect.EnumType():
                yield from (str(member.value) for member in kind.cls)
            case inspect.LiteralType():
                yield from map(str, kind.values)
            case inspect.UnionType():
                yield from (word for one in kind.types for word in within(one, path))
            case inspect.CollectionType():
                yield from within(kind.item_type, path)
            case inspect.DictType():
                yield from within(kind.value_type if "at `key`" not in problem else kind.key_type, path)
            case inspect.StructType() if path:
                yield from (
                    w for f in kind.fields if f.encode_name == path[0] for w in within(f.type, path[1:])
                )

    path = re.findall(r"\.(\w+)", problem.rpartition("`$")[2] if "`$" in problem else "")
    return list(within(inspect.type_info(shape), path))
