"""Which of the memories that passed the checks are outdated by which. No state changes: it is worked out anew.

1. The later evidence outdates the earlier, if it is about the same subject and rests on no lower authority.
2. An agent's or a tool's words never outdate the person's, and an assistant's turn outdates nothing.
3. An update is followed to the newest value. If that is the old one again, nothing is outdated.
4. An assistant's turn that echoes an outdated value is outdated with it.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from memvouch.model.assertions import Assertion, Enquiry, Holds
from memvouch.model.attributes import OPEN, Attribute, Catalogue
from memvouch.model.memory import Content, Record
from memvouch.model.vocabulary import Kind, Origin
from memvouch.rules import authority, cutting, figures, life
from memvouch.rules.heeding import PLAINLY_READ, SHORT_CHARS, Setting, may_outdate
from memvouch.rules.pairing import Rival, Said, is_a_sentence, outdatable, rivals_of
from memvouch.rules.readings import assertions_of, statements_in
from memvouch.rules.scope import about_the_same, contains
from memvouch.rules.statements import LEAST_ALIKE, likeness
from memvouch.rules.updates import (
    Outdates,
    are_akin,
    bears_on,
    gives_a_value,
    gives_again,
    mentions,
    outdates,
    reaffirms,
    stems_of,
    takes_the_place,
    topic_of,
)
from memvouch.text.credentials import MASK

_PEOPLE = (Origin.USER, Origin.OPERATOR)
_OF_AN_ORDER = ("delivery_address", "payment_method")
"""Each order may have its own."""
_QUOTED_CHARS = 160
_ECHO_CHARS = 600
_CLEARLY_ECHOED = 0.9
_ECHOED_SHARE = 0.6


class Update(NamedTuple):
    """A value of one memory, and the memory that has a later one. Both are in their memory's own words."""

    by: Record
    old: str
    new: str | None
    """None if the later memory only ends the old value."""
    assertion: Assertion | None = None
    """None for a figure that the question picked out."""
    sure: bool = True

    def ends(self, assertion: Assertion) -> bool:
        """Say whether this is the value that no longer holds. Its memory may assert others that still do."""
        return self.sure and (self.assertion == assertion or mentions(self.old, assertion.value))


def is_reply(content: Content) -> bool:
    return content.kind is Kind.MESSAGE and content.origin is Origin.AGENT


class Outdating:
    """Works out updates among the memories that it has been shown."""

    def __init__(self, setting: Setting) -> None:
        self._setting = setting
        self._records: list[Record] = []
        self._said: dict[str, list[Said]] = {}
        self._answers: dict[tuple[str, str], list[figures.Answer]] = {}
        self._own: dict[str, list[Update]] = {}

    def show(self, records: Sequence[Record]) -> None:
        self._records = sorted([*self._records, *records], key=lambda r: _when(r, self._setting.as_of))
        self._said, self._own = {}, {}
        for at, record in enumerate(self._records):
            for one in () if is_reply(record.content) else assertions_of(record):
                self._said.setdefault(one.attribute, []).append(Said(record, one, at))

    def updates_of(self, record: Record) -> list[Update]:
        """List a memory's updates. Those that the question picked out come first."""
        own = self._own_updates(record)
        if is_reply(record.content):
            own = [u for u in own if u.assertion is None or self._is_the_persons(u.assertion)]
        if is_reply(record.content) and not any(update.sure for update in own):
            sources = (source for source in self._records if _may_echo(record, source))
            echoed = (
                u for source in sources for u in self._own_updates(source) if _echoes(record, source, u)
            )
            return list(islice(echoed, 1)) or own
        return own

    def renewal_of(self, record: Record) -> Record | None:
        """Give the latest memory that says again, in any words, all that this one asserts."""
        at = next(at for at, other in enumerate(self._records) if other.id == record.id)
        asserted = [one for one in assertions_of(record) if one.holds is Holds.NOW]
        # A long text says more than was read in it.
        if not asserted or len(record.content.text) > SHORT_CHARS:
            return None
        for later in reversed(self._records[at + 1 :]):
            repeats = all(any(reaffirms(new, old) for new in assertions_of(later)) for old in asserted)
            if repeats and _weight(later, record, self._setting, is_open=False) is Outdates.SURE:
                return later
        return None

    def _is_the_persons(self, echoed: Assertion) -> bool:
        """A reply speaks of many a place and price. It takes a clear reading, unless the person gave the value."""
        said = [one.assertion for one in self._said.get(echoed.attribute, ())]
        own = [not one.subject for one in said if mentions(one.value, echoed.value)]
        return any(own) if own else echoed.confidence >= _CLEARLY_ECHOED

    def _own_updates(self, record: Record) -> list[Update]:
        if record.id not in self._own:
            at = next(at for at, other in enumerate(self._records) if other.id == record.id)
            found = [u for question in self._setting.questions for u in self._of_figures(at, question)]
            for old in (Said(record, one, at) for one in outdatable(record, self._setting)):
                update = _newest(old, self._later_than(old), self._setting)
                if update and not any(_is_the_same(update, u) and u.sure >= update.sure for u in found):
                    found = [*(u for u in found if not _is_the_same(update, u)), update]
            self._own[record.id] = found
        return self._own[record.id]

    def _later_than(self, old: Said) -> list[Rival]:
        setting, attribute = self._setting, old.assertion.attribute
        follows = setting.catalogue.get(attribute, Attribute()).follows
        akin = [
            new
            for name, said in self._said.items()
            if name in follows or are_akin(name, attribute)
            for new in said
            if new.at > old.at and may_outdate(new.assertion, new.record, old.assertion, old.record, setting)
        ]
        later = rivals_of(old, akin, self._records, setting)
        # Within a memory, a value of the same attribute is the likeliest to take its place.
        return sorted(later, key=lambda new: (new.said.at, new.said.assertion.attribute != attribute))

    def _of_figures(self, at: int, question: str) -> Iterator[Update]:
        record = self._records[at]
        for old in self._answers_in(record, question):
            current, newest = record, old
            for other in self._records[at + 1 :]:
                if _weight(other, record, self._setting, is_open=True) is Outdates.SURE:
                    for new in self._answers_in(other, question):
                        comes_back = new.figure.value == old.figure.value
                        fits = figures.replaces(new, newest, question) and (
                            newest is old or comes_back or figures.replaces(new, old, question)
                        )
                        if fits and _may_follow(other, current):
                            current, newest = other, new
            if newest.figure.value != old.figure.value:
                yield Update(current, old.figure.words, newest.figure.words)

    def _answers_in(self, record: Record, question: str) -> list[figures.Answer]:
        if (
            record.content.kind not in (Kind.MESSAGE, Kind.FACT)
            or _is_settled(record)
            or is_reply(record.content)
        ):
            return []
        if (record.id, question) not in self._answers:
            self._answers[record.id, question] = figures.answers_in(record, question, self._setting.question)
        return self._answers[record.id, question]


def followed(update: Update, found: Mapping[str, Sequence[Update]]) -> Update | None:
    """Go on to what replaces the later value in its turn. Give None if that is the old value again."""
    while update.sure and (new := update.new):
        step = next((u for u in found.get(update.by.id, ()) if u.sure and mentions(u.old, new)), None)
        if step is None or (step.new and _is_a_value_of(update) and not _is_a_value_of(step)):
            break
        if step.new and mentions(step.new, update.old) and mentions(update.old, step.new):
            return None
        update = update._replace(by=step.by, new=step.new)
    return update


def _is_a_value_of(update: Update) -> bool:
    """Say whether what it gives as current was read as a value. A whole sentence is a weaker guess."""
    return update.assertion is None or any(one.value == update.new for one in assertions_of(update.by))


def outdated_by_any(
    updates: Sequence[Record], others: Sequence[Record], catalogue: Catalogue, person_keys: Collection[str]
) -> list[Record]:
    """List the others that one of `updates` outdates for everyone who may be given them."""
    asserted = [one for update in updates for one in assertions_of(update)]
    speakers = {r.content.speaker for r in (*updates, *others) if r.content.origin in _PEOPLE} - {None}
    stated = [one for update in updates for one in statements_in(update.readings)]
    enquiries = [Enquiry(attribute=one.attribute, topic=one.topic) for one in asserted]
    setting = Setting(
        catalogue=catalogue,
        person_keys=person_keys,
        as_of=None,
        several_speak=len(speakers) > 1,
        enquiries=enquiries,
    )

    def is_outdated(old: Record) -> bool:
        # They are judged as for a question about them, which is when most is outdated.
        alike = [
            one
            for one in statements_in(old.readings)
            if any(likeness(one, new) >= LEAST_ALIKE for new in stated)
        ]
        if not (
            alike or any(bears_on(new, one, catalogue) for one in assertions_of(old) for new in asserted)
        ):
            return False
        seen = [
            r for r in updates if r.audience <= old.audience and r.content.uses in (None, old.content.uses)
        ]
        outdating = Outdating(replace(setting, question=next(iter(alike), None), unpacked={}))
        outdating.show([old, *seen])
        return any(update.sure for update in outdating.updates_of(old))

    return list(filter(is_outdated, others))


def quoted(assertion: Assertion, content: Content) -> str:
    """Give a value in words that the gate has read, since a reader's own would reach the model unchecked."""
    # A reader may take a piece of a mask for a value.
    said = cutting.unmarked(content.text).replace(MASK, "")
    is_own = assertion.value == content.value or assertion.value.casefold() in said.casefold()
    words = assertion.value if is_own else content.text[slice(*assertion.span)] or content.text
    return words if len(words) <= _QUOTED_CHARS else f"{words[:_QUOTED_CHARS]}…"


def _when(record: Record, as_of: datetime | None) -> tuple[datetime, str, int]:
    """Ids of evidence sort by time, which orders the turns of one transcript that has no dates."""
    content = record.content
    evidence = (*content.evidence, *record.marks.later_roots)
    if as_of is not None and record.observed_at > as_of:
        return content.first_observed_at, min(evidence, default=""), record.position
    return record.observed_at, max(evidence, default=""), record.position


def _is_the_same(one: Update, other: Update) -> bool:
    return mentions(one.old, other.old) or mentions(other.old, one.old)


def _newest(old: Said, later: Sequence[Rival], setting: Setting) -> Update | None:
    current, doubt = old, None
    is_open = old.assertion.attribute in OPEN or is_a_sentence(old.assertion)
    for new, verdict in later:
        if not (weight := _weight(new.record, old.record, setting, is_open)):
            continue
        if new.assertion.attribute in _OF_AN_ORDER and setting.are_apart(new.record.id, old.record.id):
            continue
        if reaffirms(new.assertion, old.assertion) or _comes_back(new, old, current, setting):
            # A change often names the old value, which may be read as still true.
            is_misread = new.record is current.record and new.assertion.confidence < PLAINLY_READ
            if weight is Outdates.SURE and _may_follow(new.record, current.record) and not is_misread:
                current, doubt = old, None
            continue
        if (
            current is not old
            and new.record is not current.record
            and _keeps_to_topic(new, old, current)
            and setting.is_plain(new.record)
        ):
            verdict = max(verdict, outdates(new.assertion, current.assertion, setting.catalogue))
        verdict = min(verdict, weight)
        if verdict is Outdates.SURE and _may_follow(new.record, current.record):
            # "Not Bath any more, York" ends one value and gives the next, in either order.
            if new.record is not current.record or not gives_a_value(current.assertion):
                current = new
        elif verdict:
            doubt = new
    if (chosen := doubt if current is old else current) is None:
        return None
    return Update(
        by=chosen.record,
        old=quoted(old.assertion, old.record.content),
        new=quoted(chosen.assertion, chosen.record.content) if takes_the_place(chosen.assertion) else None,
        assertion=old.assertion,
        sure=current is not old,
    )


def _comes_back(new: Said, old: Said, current: Said, setting: Setting) -> bool:
    """Say whether the old value replaces the one that had replaced it."""
    return (
        current is not old
        and gives_again(new.assertion, old.assertion)
        and outdates(new.assertion, current.assertion, setting.catalogue) is Outdates.SURE
    )


def _keeps_to_topic(new: Said, *before: Said) -> bool:
    """After "the travel budget" and then "the budget", "the food budget" is not the next value."""
    if new.assertion.attribute not in OPEN:
        return not is_a_sentence(new.assertion)
    return topic_of(new.assertion) <= frozenset().union(*(topic_of(one.assertion) for one in before))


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
        or (is_open and setting.are_apart(new.id, old.id))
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


def _is_settled(record: Record) -> bool:
    """Say whether a person has said what it asserts, or that it asserts nothing."""
    return record.readings is not None and record.readings.corrected is not None


def _may_echo(reply: Record, source: Record) -> bool:
    if is_reply(source.content) or _is_settled(reply):
        return False
    says_the_same = any(reaffirms(one, old) for one in assertions_of(reply) for old in assertions_of(source))
    return says_the_same or _answers(reply, source)


def _answers(reply: Record, source: Record) -> bool:
    follows = reply.content.run_id == source.content.run_id and source.position < reply.position
    return follows or source.id in reply.content.derived_from


def _echoes(reply: Record, source: Record, update: Update) -> bool:
    text, old = reply.content.text[:_ECHO_CHARS], update.assertion
    says_it = old is not None and any(reaffirms(one, old) for one in assertions_of(reply))
    if not update.sure or not (says_it or _answers(reply, source)):
        return False
    if old is not None and is_a_sentence(old):
        said = stems_of(update.old)
        return len(said & stems_of(text)) > _ECHOED_SHARE * len(said)
    return mentions(text, update.old) and not (update.new and mentions(text, update.new))
