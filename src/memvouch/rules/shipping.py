"""The line in a ship checklist: what every memory must have before an agent goes out with it.

1. It has a source, so that the run or the person behind it can be found.
2. It has a scope, so that it is limited to where it was learned.
3. It has a date, so that it can fall due.
4. Unless it has a source, it weakens no check.
5. It holds no credential.

A baseline excuses the shortfalls that it lists, one by one. Nothing excuses memory that could not be read.
"""

from enum import StrEnum

from memvouch.model.vocabulary import Risk


class Shortfall(StrEnum):
    """Why a memory may not ship, worst first."""

    CREDENTIAL = "credential"
    UNTRACEABLE_WEAKENING = "untraceable_weakening"
    NO_SOURCE = "no_source"
    NO_SCOPE = "no_scope"
    NO_DATE = "no_date"


def shortfalls(*, source: bool, scope: bool, date: bool, risk: Risk, credential: bool) -> list[Shortfall]:
    """All that is wrong with one memory, given what it has."""
    fails = {
        Shortfall.CREDENTIAL: credential,
        Shortfall.UNTRACEABLE_WEAKENING: not source and risk.level >= Risk.WEAKENING.level,
        Shortfall.NO_SOURCE: not source,
        Shortfall.NO_SCOPE: not scope,
        Shortfall.NO_DATE: not date,
    }
    return [shortfall for shortfall in Shortfall if fails[shortfall]]


def may_ship(*, new_shortfalls: int, unreadable: int) -> bool:
    return new_shortfalls == 0 and unreadable == 0
