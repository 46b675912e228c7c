"""Which value holds a slot: one key, about one thing, in one scope and audience.

The order of arrival does not matter.
"""

import unicodedata
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import reduce

from msgspec.structs import replace

from memvouch.model.memory import Content, Record
from memvouch.model.vocabulary import Kind, State
from memvouch.rules import authority, life

Pairs = frozenset[tuple[str, str]]
Slot = tuple[str | None, Pairs, Pairs, frozenset[str], bool]


def value_of(content: Content) -> str:
    return content.text if content.value is None else content.value


def same_value(one: str, other: str) -> bool:
    """Case, spacing and the way that an accent is encoded make no difference."""
    return one == other or _words(one) == _words(other)


def slot_of(content: Content, audience: frozenset[str]) -> Slot:
    """A guess has a slot of its own, so that it never contends with what is known."""
    subject, scope = frozenset(content.about.items()), frozenset(content.scope.items())
    return content.key, subject, scope, audience, content.kind is Kind.INFERENCE


def rivals(content: Content, audience: frozenset[str], holders: Iterable[Record]) -> list[Record]:
    """Those that want the same slot."""
    slot = slot_of(content, audience)
    return [h for h in holders if h.id != content.id and slot_of(h.content, h.audience) == slot]


def holder_among(records: Iterable[Record], as_of: datetime | None = None) -> Record:
    """The latest evidence wins, of those that may displace what came before them."""

    def when(record: Record) -> tuple[datetime, int]:
        later_evidence_hidden = as_of is not None and record.observed_at > as_of
        return (
            record.content.first_observed_at if later_evidence_hidden else record.observed_at,
            record.position,
        )

    def winner(holder: Record, later: Record) -> Record:
        return later if authority.may_displace(later.content, holder, approved=later.reviewed) else holder

    return reduce(winner, sorted(records, key=when))


def ended_by_release(
    record: Record, named: Iterable[Record], contenders: Iterable[Record], now: datetime
) -> Iterator[Record]:
    """What a release supersedes, as each then stands. Later evidence may hold its key, so it may be among them."""
    ended = {target.id: target for target in superseded(named, record, now)}
    yield from ended.values()
    if others := [rival for rival in contenders if rival.id not in ended]:
        holder = holder_among([record, *others])
        for loser in (record, *others):
            if loser.id != holder.id:
                reason = "A value with later or stronger evidence holds its key."
                yield _ended(loser, holder, now, reason, held_until(loser, holder))


def superseded(targets: Iterable[Record], successor: Record | None, now: datetime) -> Iterator[Record]:
    for target in targets:
        if target.state in life.LIVE | life.WAITING:
            yield _ended(target, successor, now, "It was superseded, and is kept as history.", None)


def brought_back(record: Record) -> Record:
    """Undo `_ended`. It keeps its date, and whatever else withholds it."""
    reason = "The approval of what replaced it was undone."
    marks = replace(record.marks, reason=reason, superseded_by=None, held_key_until=None, ended_at=None)
    return replace(record, state=State.SUSPECT if marks.incidents else State.ACTIVE, marks=marks)


def held_until(loser: Record, holder: Record) -> datetime:
    """The end of a superseded value's time: when the value that replaced it was next observed."""
    first = holder.content.first_observed_at
    return first if first >= loser.observed_at else holder.observed_at


def _ended(record: Record, by: Record | None, now: datetime, reason: str, until: datetime | None) -> Record:
    marks = replace(
        record.marks, reason=reason, superseded_by=by and by.id, held_key_until=until, ended_at=now
    )
    return replace(record, state=State.SUPERSEDED, marks=marks)


def _words(value: str) -> list[str]:
    return unicodedata.normalize("NFD", value).casefold().split()
