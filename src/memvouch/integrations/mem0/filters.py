"""mem0's filters. A field that is missing, or of another type, matches no condition on it."""

import operator
from collections.abc import Callable, Mapping
from typing import Any

from memvouch.integrations.comparing import comparables
from memvouch.model.errors import InvalidInput

Filter = Callable[[Mapping[str, Any]], bool]


def _equal(value: Any, wanted: Any) -> bool:
    return bool(operator.eq(*comparables(value, wanted)))


_OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "eq": _equal,
    "ne": lambda value, wanted: not _equal(value, wanted),
    "gt": lambda value, wanted: operator.gt(*comparables(value, wanted)),
    "gte": lambda value, wanted: operator.ge(*comparables(value, wanted)),
    "lt": lambda value, wanted: operator.lt(*comparables(value, wanted)),
    "lte": lambda value, wanted: operator.le(*comparables(value, wanted)),
    "in": lambda value, wanted: any(_equal(value, one) for one in wanted),
    "nin": lambda value, wanted: not any(_equal(value, one) for one in wanted),
    "contains": lambda value, wanted: isinstance(value, str) and wanted in value,
    "icontains": lambda value, wanted: isinstance(value, str) and str.casefold(wanted) in value.casefold(),
}
_JOINS: dict[str, Callable[[list[bool]], bool]] = {"AND": all, "OR": any, "NOT": lambda found: not any(found)}


def parse(conditions: Mapping[str, Any]) -> Filter:
    """It is read whole before any memory is, so that an error never depends on what is stored."""
    parts = [
        _joined(name, wanted) if name in _JOINS else _on_field(name, wanted)
        for name, wanted in conditions.items()
    ]
    return lambda fields: all(part(fields) for part in parts)


def _joined(join: str, conditions: object) -> Filter:
    if not isinstance(conditions, list) or not all(isinstance(c, Mapping) for c in conditions):
        raise InvalidInput(f"{join} takes a list of conditions.")
    parts = [parse(condition) for condition in conditions]
    return lambda fields: _JOINS[join]([part(fields) for part in parts])


def _on_field(name: str, wanted: Any) -> Filter:
    if not isinstance(wanted, Mapping):
        wanted = {} if wanted == "*" else {"in" if isinstance(wanted, list) else "eq": wanted}
    for sign, operand in wanted.items():
        if sign not in _OPERATORS:
            raise InvalidInput(f"Unsupported filter operator: {sign}. Use one of {', '.join(_OPERATORS)}.")
        if sign in ("in", "nin") and not isinstance(operand, list | tuple):
            raise InvalidInput(f"The filter operator {sign} takes a list.")

    def holds(value: Any) -> bool:
        try:
            return value is not None and all(_OPERATORS[s](value, operand) for s, operand in wanted.items())
        except TypeError:
            return False

    def matches(fields: Mapping[str, Any]) -> bool:
        value = fields.get(name)
        return any(map(holds, value if isinstance(value, list) else [value]))

    return matches
