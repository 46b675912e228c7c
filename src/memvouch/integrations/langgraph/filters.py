"""LangGraph's filters. In a range, numbers compare as numbers, dates as instants, and other text as text."""

import operator
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from memvouch.integrations.comparing import comparables
from memvouch.model.errors import InvalidInput

_RANGES: dict[str, Callable[[Any, Any], bool]] = {
    "$gt": operator.gt,
    "$gte": operator.ge,
    "$lt": operator.lt,
    "$lte": operator.le,
}
_OPERATORS = ("$eq", "$ne", *_RANGES)


def require_known_operators(wanted: Mapping[str, Any]) -> None:
    for name, value in wanted.items():
        if name.startswith("$") and name not in _OPERATORS:
            raise InvalidInput(f"Unsupported operator: {name}. Use one of {', '.join(_OPERATORS)}.")
        if isinstance(value, Mapping):
            require_known_operators(value)


def matches(value: Any, wanted: Any) -> bool:
    if isinstance(wanted, Mapping):
        if any(name in _OPERATORS for name in wanted):
            return all(_holds(sign, value, operand) for sign, operand in wanted.items())
        return isinstance(value, dict) and all(
            matches(_field(value, name), one) for name, one in wanted.items()
        )
    if isinstance(wanted, list | tuple):
        return isinstance(value, list) and len(value) == len(wanted) and all(map(matches, value, wanted))
    return _holds("$eq", value, wanted)


def _field(value: Any, name: str) -> Any:
    """As in `SqliteStore`, "a.b" is a path, unless a field has that very name."""
    first, is_path, rest = name.partition(".")
    if not isinstance(value, dict):
        return None
    return _field(value.get(first), rest) if is_path and name not in value else value.get(name)


def _holds(sign: str, value: Any, operand: Any) -> bool:
    value, operand = comparables(value, operand)
    if sign not in _RANGES:
        return sign == ("$eq" if value == operand else "$ne")
    with suppress(TypeError, ValueError, OverflowError):
        value, operand = float(value), float(operand)
    # A value of another type is in no range. An error would quote one that is not yet screened.
    with suppress(TypeError):
        return _RANGES[sign](value, operand)
    return False
