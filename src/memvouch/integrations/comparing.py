"""Comparing a stored field with a filter's operand, for the frameworks' filters."""

import re
from contextlib import suppress
from datetime import date, datetime
from typing import Any

from memvouch.model.dates import parse_date

_ISO_DAY = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:$|[T ][0-9])")


def _instant(value: Any) -> Any:
    """Turn an ISO 8601 date or time into its instant, in UTC unless it has a zone. Leave any other value as it is."""
    if isinstance(value, str) and _ISO_DAY.match(value):
        with suppress(ValueError):
            return parse_date(datetime.fromisoformat(value))
    return parse_date(value) if isinstance(value, date) else value


def comparables(value: Any, operand: Any) -> tuple[Any, Any]:
    """Return both as instants if both are dates, and else both as they are, so that "2026-04" still bounds a day."""
    instants = _instant(value), _instant(operand)
    return instants if all(isinstance(one, datetime) for one in instants) else (value, operand)
