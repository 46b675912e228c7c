"""What an incident withholds of all that its runs were given, and the order in which it lists them."""

from typing import Literal

from memvouch.model.memory import Record
from memvouch.rules import life

Withhold = Literal["steering", "all", "none"]


def withholds(record: Record, withhold: Withhold) -> bool:
    """A revocation treats what was possibly derived in the same way: it withholds what steers."""
    wanted = withhold == "all" or (withhold != "none" and life.steers(record.content))
    return wanted and life.could_be_given(record)


def suspicion(record: Record, overlap: int) -> tuple[int, bool, int, int]:
    """By risk, then by how many of the incident's runs were given it."""
    return -record.content.risk.level, not life.steers(record.content), -overlap, record.position


def withheld_by(incident_id: str) -> str:
    return f"Withheld by incident {incident_id}. Recheck it, or clear it there."


def holders(record: Record) -> tuple[str, ...]:
    """Give the ids of all that withholds a memory and can be lifted."""
    return (*record.marks.incidents, *record.marks.forgotten) if life.could_be_given(record) else ()
