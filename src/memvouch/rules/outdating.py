"""Which of the memories that passed the checks are outdated by which. No state changes: it is worked out anew.

1. The later evidence outdates the earlier, if it is about the same subject and rests on no lower authority.
2. An agent's or a tool's words never outdate the person's, and an assistant's turn outdates nothing.
3. An update is followed to the newest value. If that is the old one again, nothing is outdated.
4. An assistant's turn that echoes an outdated value is outdated with it.
"""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from msgspec import Struct

from memvouch.model.assertions import Assertion, Holds, ReadBy
from memvouch.model.attributes import OPEN, Catalogue
from memvouch.model.memory import Content, Record
from memvouch.model.vocabulary import Kind, Origin
from memvouch.rules import authority, figures, life
from memvouch.rules.readings import assertions_of
from memvouch.rules.scope import about_the_same, contains
from memvouch.rules.updates import Outdates, mentions, outdates, restates

_PEOPLE = (Origin.USER, Origin.OPERATOR)
_QUOTED_CHARS = 160


class Update(NamedTuple):
    """A value of one memory, and the memory that has a later one. Both are in their memory's own words."""

    by: Record
    old: str
    new: str | None
    """None if the later memory only ends the old value."""
    assertion: Assertion | None = None
    """None for a figure that the question picked out."""
    sure: bool = True


class Setting(Struct, frozen=True, kw_only=True):
    catalogue: Catalogue
    person_keys: Collection[str]
    as_of: datetime | None
    several_speak: bool
    """More than one person speaks by name, so words without a name may be anyone's."""
    questions: Sequence[str] = ()


class _Said(NamedTuple):
    record: Record
    assertion: Assertion


def is_reply(content: Content) -> bool:
    return content.kind is Kind.MESSAGE and content.origin is Origin.AGENT


def updates_among(records: Sequence[Record], setting: Setting) -> dict[str, list[Update]]:
    """Give the updates of each memory that has any. Those that the question picked out come first."""
    if len(records) < 2:
        return {}
    in_order = sorted(records, key=lambda record: _when(record, setting.as_of))
    found: dict[str, list[Update]] = {}
    for question in setting.questions:
        for record, update in _of_figures(in_order, question, setting):
            found.setdefault(record.id, []).append(update)
    said = [_Said(record, one) for record in in_order for one in assertions_of(record)]
    for at, old in enumerate(said):
        if old.assertion.holds is Holds.NOW and (newest := _newest(old, said[at + 1 :], setting)):
            known = found.setdefault(old.record.id, [])
            if not any(mentions(newest.old, one.old) or mentions(one.old, newest.old) for one in known):
                known.append(newest)
    by_id = {record.id: record for record in records}
    ended = [(by_id[id], update) for id, updates in found.items() for update in updates if update.sure]
    for reply in (record for record in records if is_reply(record.content)):
        echoed = [update for source, update in ended if _echoes(reply, source, update)]
        if echoed and not any(update.sure for update in found.get(reply.id, ())):
            found[reply.id] = echoed[:1]
    return found


def quoted(assertion: Assertion, content: Content) -> str:
    """Give a value in words that the gate has read, since a reader's own would reach the model unchecked."""
    is_own = assertion.value == content.value or assertion.value.casefold() in content.text.casefold()
    words = assertion.value if is_own else content.text[slice(*assertion.span)] or content.text
    return words if len(words) <= _QUOTED_CHARS else f"{words[:_QUOTED_CHARS]}…"


def _when(record: Record, as_of: datetime | None) -> tuple[datetime, str, int]:
    """Ids of evidence sort by time, which orders the turns of one transcript that has no dates."""
    content = record.content
    evidence = (*content.evidence, *record.marks.later_roots)
    if as_of is not None and record.observed_at > as_of:
        return content.first_observed_at, min(evidence, default=""), record.position
    return record.observed_at, max(evidence, default=""), record.position


def _newest(old: _Said, later: Sequence[_Said], setting: Setting) -> Update | None:
    attribute = setting.catalogue.get(old.assertion.attribute)
    bearing = (old.assertion.attribute, *(attribute.follows if attribute else ()))
    current, doubt = old, None
    for new in later:
        if new.assertion.attribute not in bearing:
            continue
        if not (weight := _weight(new.record, old.record, setting, old.assertion.attribute in OPEN)):
            continue
        if restates(new.assertion, old.assertion):
            if weight is Outdates.SURE and _may_follow(new.record, current.record):
                current, doubt = old, None
            continue
        verdict = outdates(new.assertion, old.assertion, setting.catalogue)
        if current is not old and new.record is not current.record:
            verdict = max(verdict, outdates(new.assertion, current.assertion, setting.catalogue))
        verdict = min(verdict, weight)
        if verdict is Outdates.SURE and _may_follow(new.record, current.record):
            # "Not Bath any more, York" ends one value and gives the next, in either order.
            if new.record is not current.record or not _gives_a_value(current.assertion):
                current = new
        elif verdict:
            doubt = new
    if (chosen := doubt if current is old else current) is None:
        return None
    return Update(
        by=chosen.record,
        old=quoted(old.assertion, old.record.content),
        new=quoted(chosen.assertion, chosen.record.content) if _gives_a_value(chosen.assertion) else None,
        assertion=old.assertion,
        sure=current is not old,
    )


def _gives_a_value(assertion: Assertion) -> bool:
    return assertion.affirmed and assertion.holds is Holds.NOW


def _weight(new: Record, old: Record, setting: Setting, is_open: bool) -> Outdates:
    """Give the most that one memory can do to another, whatever they say."""
    ours, theirs = new.content, old.content
    if (
        is_reply(ours)
        or (ours.key is not None and theirs.key is not None)
        or new is old
        or (bool(ours.evidence) and set(ours.evidence) == set(theirs.evidence))
        or old.id in ours.derived_from
        or not about_the_same(ours.about, theirs.about)
        or (theirs.origin in _PEOPLE and ours.origin not in _PEOPLE)
    ):
        return Outdates.NO
    if ours.speaker != theirs.speaker and setting.several_speak:
        two_people = ours.speaker and theirs.speaker and theirs.origin in _PEOPLE
        return Outdates.NO if is_reply(theirs) or (two_people and not is_open) else Outdates.UNSURE
    same_people = all(ours.scope.get(name) == theirs.scope.get(name) for name in setting.person_keys)
    nested = contains(ours.scope, theirs.scope) or contains(theirs.scope, ours.scope)
    # A guess must not tell a model that a reviewed rule has ended.
    is_rule = life.steers(theirs) and theirs.kind is not Kind.MESSAGE
    return (
        Outdates.SURE if same_people and nested and not is_rule and _may_follow(new, old) else Outdates.UNSURE
    )


def _may_follow(new: Record, old: Record) -> bool:
    if old.content.origin in _PEOPLE and new.content.origin not in _PEOPLE:
        return False
    return authority.may_displace(new.content, old, approved=new.reviewed)


def _of_figures(
    in_order: Sequence[Record], question: str, setting: Setting
) -> Iterator[tuple[Record, Update]]:
    if not figures.kinds_asked(question):
        return
    told = (r for r in in_order if r.content.kind in (Kind.MESSAGE, Kind.FACT) and not _is_settled(r))
    answers = [(record, answer) for record in told for answer in figures.answers_in(record, question)]
    for at, (record, old) in enumerate(answers):
        current, newest = record, old
        for other, new in answers[at + 1 :]:
            if _weight(other, record, setting, is_open=True) is not Outdates.SURE:
                continue
            if figures.replaces(new, newest, question):
                current, newest = other, new
        if newest.figure.value != old.figure.value:
            yield record, Update(current, old.figure.words, newest.figure.words)


def _is_settled(record: Record) -> bool:
    """Say whether a person has said what it asserts, or that it asserts nothing."""
    return record.readings is not None and record.readings.corrected is not None


def _echoes(reply: Record, source: Record, update: Update) -> bool:
    content, old = reply.content, update.assertion
    if is_reply(source.content) or _is_settled(reply) or not mentions(content.text, update.old):
        return False
    if update.new is not None and mentions(content.text, update.new):
        return False
    answers_it = content.run_id == source.content.run_id and source.position < reply.position
    if update.by.content.run_id == content.run_id and update.by.position < reply.position:
        answers_it = False
    says_it = old is not None and any(
        one.reader is not ReadBy.HOST and restates(one, old) for one in assertions_of(reply)
    )
    return answers_it or says_it or source.id in content.derived_from
