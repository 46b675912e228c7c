"""The fourth check. For each key and subject, the first of these that speaks decides:

1. the person's present word, on what they want;
2. the system of record, for facts;
3. the current policy, for what is allowed;
4. validated memory, the narrowest scope first;
5. inference, which is only ever a question.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence

from msgspec import Struct

from memvouch.model.memory import Record
from memvouch.model.vocabulary import Check, Kind
from memvouch.rules import authority, keys, life
from memvouch.rules.recall import Reader, Stop, is_due
from memvouch.rules.scope import is_narrower

SETTLED = Stop(Check.CONFLICT, "A question about it was answered here, and the answer takes its place.")


class Offer(Struct, frozen=True):
    """A memory to supply, or to have confirmed. An episode may come with what is observed now in its place."""

    record: Record
    observed_now: str | None = None


class Doubt(Struct, frozen=True):
    """Memories to ask about."""

    records: Sequence[Record]
    stated: str | None = None


class Resolution(Struct):
    outcomes: list[Offer | Doubt] = []
    stopped: dict[str, Stop] = {}
    defects: list[str] = []
    """Memories that the system of record contradicts."""

    def stop(self, records: Sequence[Record], reason: str) -> None:
        self.stopped |= dict.fromkeys((record.id for record in records), Stop(Check.CONFLICT, reason))

    def ask(self, records: Sequence[Record], stated: str | None, reason: str) -> None:
        self.stop(records, reason)
        if not any(life.steers(record.content) for record in records):
            self.outcomes.append(Doubt(records, stated))


def settles(answer: Record, asked: Record) -> bool:
    """An answer stands in for a wider memory that it is no older than and as well backed as. Never for a rule."""
    is_later = answer.observed_at >= asked.observed_at
    return is_later and authority.may_narrow(answer, asked) and not life.steers(asked.content)


def resolve(
    relevant: Sequence[Record], holders: Sequence[Record], reader: Reader, actions: Collection[str]
) -> Resolution:
    """Settle the relevant memories, in their order. `holders` are others that passed and share their keys."""
    by_subject: dict[tuple[str, keys.Pairs], dict[str, Record]] = defaultdict(dict)
    for record in (*relevant, *holders):
        if record.content.key is not None:
            by_subject[record.content.key, frozenset(record.content.about.items())][record.id] = record
    resolution = Resolution()
    for record in relevant:
        key = record.content.key
        if key is None:
            _offer(record, resolution)
        elif contenders := list(by_subject.pop((key, frozenset(record.content.about.items())), {}).values()):
            if key in actions:
                resolution.stop(
                    contenders, "Its key names an action, and only the policy says what is allowed."
                )
            else:
                _settle_key(key, contenders, reader, resolution)
    return resolution


def _settle_key(key: str, contenders: list[Record], reader: Reader, resolution: Resolution) -> None:
    stated, recorded = reader.criteria.stated.get(key), reader.criteria.records.get(key)
    leaders = _leaders(contenders, reader)
    if stated is None and recorded is None:
        tied = any(_contradicts(keys.value_of(leaders[0].content), other) for other in leaders[1:])
        chosen = leaders if tied else leaders[:1]
    else:
        agreeing = [r for r in leaders if not _contradicts(_present(r, stated, recorded), r)]
        chosen = (agreeing or leaders)[:1]
    resolution.stop([r for r in contenders if r not in chosen], "Another value of its key takes precedence.")
    if len(chosen) > 1:
        resolution.ask(chosen, None, "Scopes of equal rank disagree about its key.")
    else:
        _settle(chosen[0], stated, recorded, reader, resolution)


def _leaders(contenders: list[Record], reader: Reader) -> list[Record]:
    """Those that nothing outranks: known over guessed, higher authority over lower, narrow over wide."""
    known = [r for r in contenders if r.content.kind is not Kind.INFERENCE] or contenders
    slots: dict[keys.Slot, list[Record]] = defaultdict(list)
    for record in known:
        slots[keys.slot_of(record.content, record.audience)].append(record)
    holders = [keys.holder_among(slot, reader.criteria.as_of) for slot in slots.values()]
    holders = [
        r for r in holders if all(authority.may_narrow(r, o) for o in holders if o is not r)
    ] or holders
    return [r for r in holders if not any(is_narrower(o.content.scope, r.content.scope) for o in holders)]


def _present(record: Record, stated: str | None, recorded: str | None) -> str | None:
    """The person has the last word on their own wishes, and the system of record on the rest."""
    return (stated or recorded) if record.content.kind is Kind.PREFERENCE else (recorded or stated)


def _contradicts(value: str | None, record: Record) -> bool:
    return value is not None and not keys.same_value(keys.value_of(record.content), value)


def _settle(
    record: Record, stated: str | None, recorded: str | None, reader: Reader, into: Resolution
) -> None:
    kind = record.content.kind
    present = _present(record, stated, recorded)
    contradicted = _contradicts(present, record)

    if present is None:
        _offer(record, into)
    elif kind is Kind.INFERENCE or (not contradicted and is_due(record, reader)):
        into.stop([record], "What is known now makes it needless.")
    elif contradicted and kind is Kind.EPISODE:
        into.outcomes.append(Offer(record, observed_now=present))
    elif contradicted and recorded is not None and kind is not Kind.PREFERENCE:
        into.stop([record], "The system of record says otherwise.")
        into.defects.append(record.id)
    elif contradicted:
        into.ask([record], present, "What is said now differs from it.")
    else:
        _offer(record, into)


def _offer(record: Record, into: Resolution) -> None:
    if record.content.kind is Kind.INFERENCE:
        into.ask([record], None, "An inference is offered only as a question.")
    else:
        into.outcomes.append(Offer(record))
