"""The bounded types that arguments are made of, and the one place that checks a value against a type."""

import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct

from memvouch.model import limits
from memvouch.model.errors import InvalidInput, LimitExceeded

T = TypeVar("T")

_PLAIN = r"^(?!\s*$)[^\x00-\x1f\x7f-\x9f]*$(?!\n)"

Name = Annotated[str, Meta(min_length=1, max_length=limits.NAME_CHARS, pattern=_PLAIN)]
Names = Name | Annotated[Sequence[Name], Meta(max_length=limits.LIST_ITEMS)]
Ids = Annotated[Sequence[Name], Meta(max_length=limits.BATCH_ITEMS)]
Text = Annotated[str, Meta(max_length=limits.TEXT_CHARS)]
Reason = Annotated[str, Meta(min_length=1, max_length=limits.TEXT_CHARS)]
Pairs = Annotated[Mapping[Name, Name], Meta(max_length=limits.LIST_ITEMS)]
Scope = Annotated[Mapping[Name, Name], Meta(max_length=limits.SCOPE_DIMENSIONS)]
Moment = Annotated[datetime, Meta(tz=True)]
Count = Annotated[int, Meta(ge=1, le=2**31)]


class Ref(Struct, frozen=True):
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
    if isinstance(value, Mapping) and any(isinstance(item, bytes) for item in value.values()):
        raise InvalidInput(f"{what}: expected text, got bytes. Decode them first.")
    try:
        # By way of JSON, so that a value means the same here as it would to a server.
        return msgspec.json.decode(_ENCODER.encode(value), type=shape)
    except (msgspec.ValidationError, TypeError) as error:
        raise _refusal(what, str(error)) from None
    except UnicodeEncodeError:
        raise InvalidInput(f"{what}: a text holds half of a surrogate pair. Send valid Unicode.") from None
    except RecursionError:
        raise LimitExceeded(f"{what}: a value is nested too deeply, or contains itself.") from None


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


def _refusal(what: str, problem: str) -> InvalidInput:
    problem = problem.replace(f"matching regex {_PLAIN!r}", "that is not blank and has no control characters")
    problem = problem.replace("`$.", "`")
    return (LimitExceeded if "<=" in problem else InvalidInput)(f"{what}: {problem}.")
