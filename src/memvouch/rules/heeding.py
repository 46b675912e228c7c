"""Which readings are good enough to outdate, or to be outdated.

A reader errs more in long turns, and in talk between people. It errs less on what the question asks about, since
a second text then bears it out.
"""

from collections.abc import Callable, Collection, Sequence
from datetime import datetime

from msgspec import Struct

from memvouch.model.assertions import Assertion, Change, Enquiry, Holds, ReadBy, Statement
from memvouch.model.attributes import OPEN, Attribute, Catalogue
from memvouch.model.memory import Record
from memvouch.rules.readings import assertions_of, statements_in
from memvouch.rules.statements import Compared, compared, likeness
from memvouch.rules.updates import gives_a_value, is_specific, topic_overlap

CLEARLY_READ, PLAINLY_READ = 0.8, 0.6
SHORT_CHARS = 160
"""A longer text has the words of many topics."""
_READ_AS_A_CHANGE = 0.45
_LEAST_ASKED = 0.3
_ON_THE_QUESTION = 0.4

Span = tuple[int, int]


class Setting(Struct, frozen=True, kw_only=True):
    catalogue: Catalogue
    person_keys: Collection[str]
    as_of: datetime | None
    several_speak: bool
    """More than one person speaks by name, so words without a name may be anyone's."""
    questions: Sequence[str] = ()
    enquiries: Sequence[Enquiry] = ()
    question: Statement | None = None
    are_apart: Callable[[str, str], bool] = lambda one, other: False
    """Says of two memories whether they belong to different orders, or other things of one kind."""
    unpacked: dict[str, dict[Span, Compared]] = {}
    """The statements met so far, by memory."""

    def compared_in(self, record: Record) -> dict[Span, Compared]:
        if record.id not in self.unpacked:
            self.unpacked[record.id] = {
                one.span: compared(one, record.content.text, record.readings.sense, self.question)
                for one in statements_in(record.readings)
                if record.readings
            }
        return self.unpacked[record.id]

    def asks(self, assertion: Assertion) -> bool:
        return is_asked(assertion, self.enquiries, self.catalogue)

    def is_about(self, statement: Statement) -> bool:
        return self.question is not None and likeness(statement, self.question) >= _ON_THE_QUESTION

    def is_plain(self, record: Record) -> bool:
        return len(record.content.text) <= SHORT_CHARS and not self.several_speak


def is_asked(assertion: Assertion, enquiries: Sequence[Enquiry], catalogue: Catalogue) -> bool:
    return any(
        assertion.attribute in (one.attribute, *catalogue.get(one.attribute, Attribute()).answered_by)
        and (assertion.attribute not in OPEN or topic_overlap(assertion.topic, one.topic) > 0.5)
        for one in enquiries
        if one.confidence >= _LEAST_ASKED
    )


def checked_assertions(record: Record, setting: Setting) -> list[Assertion]:
    """List a memory's assertions that are worth finding updates for."""
    return [
        one
        for one in assertions_of(record, doubtful_too=True)
        if one.holds is Holds.NOW and _counts(one, one, record, setting)
    ]


def checked_statements(record: Record, setting: Setting) -> list[Statement]:
    statements = statements_in(record.readings)
    return [one for one in statements if setting.is_plain(record) or setting.is_about(one)]


def may_outdate(new: Assertion, holder: Record, old: Assertion, old_holder: Record, setting: Setting) -> bool:
    is_unannounced = gives_a_value(new) and new.change is not Change.REPLACES
    in_passing = is_unannounced and new.reader is ReadBy.BUILT_IN and len(holder.content.text) > SHORT_CHARS
    return (not in_passing or setting.asks(old)) and _counts(new, old, old_holder, setting)


def _counts(assertion: Assertion, old: Assertion, holder: Record, setting: Setting) -> bool:
    """Say whether a reading is good enough to outdate `old`, or for `old` itself to be outdated."""
    if setting.several_speak and old.attribute == "name":
        # Each has a name already, and those in their turns are mostly each other's.
        return assertion.reader is not ReadBy.BUILT_IN
    if setting.asks(old):
        return assertion.confidence >= (PLAINLY_READ if setting.several_speak else 0)
    if setting.is_plain(holder):
        # An earlier value is checked if an announced change could outdate it.
        is_announced = assertion.change is Change.REPLACES or assertion is old
        least = _READ_AS_A_CHANGE if is_announced else PLAINLY_READ
        return min(assertion.confidence, old.confidence) >= least
    if assertion is old and old.attribute not in OPEN and not setting.several_speak:
        # The later value must be clear, which bears the earlier out.
        return old.confidence >= PLAINLY_READ
    # In passing, "the budget" may be any budget.
    is_named = assertion.attribute not in OPEN or assertion.subject or is_specific(assertion.topic)
    return assertion.confidence >= CLEARLY_READ and bool(is_named)
