"""mem0's arguments, in our terms. What cannot be honoured is refused."""

import os
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime, time, timedelta
from typing import Annotated, Any, NamedTuple, cast
from uuid import UUID

from msgspec import Meta

from memvouch.inference.endpoint import ChatEndpoint
from memvouch.integrations.mem0 import filters
from memvouch.model.dates import parse_date
from memvouch.model.errors import InvalidInput
from memvouch.model.fields import Count, checked

IDS = ("user_id", "agent_id", "run_id")
Messages = str | Mapping[str, Any] | Sequence[Mapping[str, Any]]

_Score = Annotated[float, Meta(ge=0, le=1)]
_MEM0S_MODEL = "gpt-5-mini"
_OPENAI = "https://api.openai.com/v1"
_OPENROUTER = "https://openrouter.ai/api/v1"


class Request(NamedTuple):
    scope: dict[str, str]
    matches: filters.Filter | None
    top_k: int


def is_config(given: object) -> bool:
    """mem0 takes a `MemoryConfig`, which is a Pydantic model."""
    return isinstance(given, Mapping) or hasattr(given, "model_dump")


def of_config(given: Any, model: object = None) -> dict[str, Any]:
    """The arguments of `Memory` that a configuration for mem0 stands for."""
    if not is_config(given):
        raise InvalidInput(f"`config` is a dict or a `MemoryConfig`. This is of type {type(given).__name__}.")
    config = given if isinstance(given, Mapping) else given.model_dump(exclude_unset=True)
    own = dict(config.get("memvouch") or {})
    if config.get("llm") and "model" not in own and model is None:
        own["model"] = _endpoint(config["llm"])
    return own


def scope_of(given: Mapping[str, Any]) -> dict[str, str]:
    ids = {name: given[name] for name in IDS if given.get(name) is not None}
    scope = {name: str(value).strip() for name, value in ids.items() if isinstance(value, str | int | UUID)}
    if not ids or len(scope) < len(ids) or {"", "*"} & set(scope.values()):
        raise InvalidInput("Name at least one of user_id, agent_id and run_id, each with one exact value.")
    return scope


def as_messages(messages: Messages) -> Sequence[Mapping[str, Any]]:
    if isinstance(messages, str):
        return [{"role": "user", "content": messages}]
    is_one = isinstance(messages, Mapping) or hasattr(messages, "model_dump")
    return cast("Sequence[Mapping[str, Any]]", [messages] if is_one else messages)


def request(
    conditions: Mapping[str, Any] | None, top_k: int, options: dict[str, Any], ignored: Sequence[str] = ()
) -> Request:
    """Releases of mem0 before 2 took the ids, and `limit`, as arguments of their own."""
    ids = {name: value for name in IDS if (value := options.pop(name, None)) is not None}
    given = ids | dict(conditions or {})
    top_k = options.pop("limit", top_k)
    refuse({name: value for name, value in options.items() if name not in ignored})
    others = {name: value for name, value in given.items() if name not in IDS}
    return Request(
        scope_of(given),
        filters.parse(others) if others else None,
        0 if top_k == 0 else checked(top_k, Count, "top_k"),
    )


def expiry(last_day: date | str | None) -> datetime | None:
    """mem0 serves a memory to the end of its `expiration_date`, in UTC."""
    if last_day is None:
        return None
    try:
        day = last_day if isinstance(last_day, date) else date.fromisoformat(last_day)
        return datetime.combine(day, time(), UTC) + timedelta(days=1)
    except (TypeError, ValueError, OverflowError):
        raise InvalidInput("`expiration_date` is a date before 9999-12-31, written YYYY-MM-DD.") from None


def moment(timestamp: float | date | str | None) -> datetime | None:
    """mem0's platform takes seconds since 1970."""
    return None if timestamp is None else parse_date(timestamp)


def least_score(threshold: float | None) -> float:
    return checked(threshold or 0, _Score, "threshold")


def refuse(options: Mapping[str, Any]) -> None:
    if given := [name for name, value in options.items() if value]:
        raise InvalidInput(f"memvouch's Memory has no {', '.join(given)}. See `help(Memory)`.")


def _endpoint(llm: Mapping[str, Any]) -> ChatEndpoint:
    """The address is chosen as mem0 chooses it, so that a switch sends no conversation to a new one."""
    given = llm.get("config") or {}
    if llm.get("provider", "openai") != "openai":
        raise InvalidInput("`llm` needs the provider openai. Pass any other as `model=`.")
    if key := os.environ.get("OPENROUTER_API_KEY"):
        url = given.get("openrouter_base_url") or os.environ.get("OPENROUTER_API_BASE") or _OPENROUTER
    else:
        url = given.get("openai_base_url") or os.environ.get("OPENAI_BASE_URL") or _OPENAI
        key = given.get("api_key") or os.environ.get("OPENAI_API_KEY") or "none"
    return ChatEndpoint(url, given.get("model") or _MEM0S_MODEL, api_key=key)
