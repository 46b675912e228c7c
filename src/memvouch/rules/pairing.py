"""Whether a later sentence outdates an earlier one, on the two opinions that the reader gives.

1. One compares their assertions, by the rules in `updates`. The other is the chance that their statements give.
2. The less the assertions say for it, the higher that chance must be. If they say the opposite, none is enough.
3. A reading by the host, an LLM or a person needs no second opinion, nor does an announced change of a
   person's own attribute or of the very same topic.
4. Of an attribute with many values, such as an allergy, a statement ends only a value that it names.
   If the attribute is standing, the sentence must also be read as speaking of it, for the same person.
5. Where no value was read, the sentence stands for it.
6. A change that is plainly of another value, in the same sentence or in another memory, leaves this one standing.
7. Between long turns, only a value changes, and a figure only under a topic that names it well.
8. A change with no topic ("make that the 18th") is of the last such value, if the question is about that.
"""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from memvouch.model.assertions import Assertion, Change, Holds, ReadBy, Statement
from memvouch.model.attributes import OPEN, WISHES, Attribute, Values
from memvouch.model.memory import Record
from memvouch.rules import heeding
from memvouch.rules.heeding import Setting, Span
from memvouch.rules.readings import assertions_of, statements_in
from memvouch.rules.retractions import takes_back
from memvouch.rules.siblings import are_numbered_apart, are_siblings
from memvouch.rules.statements import chance_of_replacing, likeness
from memvouch.rules.updates import (
    TOOLS,
    Outdates,
    are_akin,
    bears_on,
    ends,
    gives_a_value,
    gives_again,
    is_bare_change,
    may_be_of_one,
    mentions,
    outdates,
    stems_of,
    topic_of,
)

_POSSIBLE = 0.15
_BORNE_OUT = 0.35
"""The chance that it takes where the assertions are sure, but no word announces the change."""
_NOT_BELIED = 0.1
"""The same where a word does announce it, but it may be the change of something else."""
_IN_PASSING = 0.5
"""The same for a figure in a long turn, whose topic is often misread."""
_ALONE = {(True, True): 0.25, (True, False): 0.4, (False, True): 0.6, (False, False): 0.8}
"""Where they are not: by whether a word announces it, and whether a value of the old one's kind is given."""
_UNASKED = 0.8
_FIRMLY_READ = 0.5


class Said(NamedTuple):
    record: Record
    assertion: Assertion
    at: int
    """The memory's place among those that are compared, the earliest first."""

    @property
    def sentence(self) -> str:
        return self.record.content.text[slice(*self.assertion.span)]


class Rival(NamedTuple):
    said: Said
    verdict: Outdates


def is_a_sentence(assertion: Assertion) -> bool:
    """Say whether it is a whole sentence that stands for its own value."""
    return not assertion.attribute


def outdatable(record: Record, setting: Setting) -> list[Assertion]:
    """List what to find updates for: a memory's assertions, and then its sentences that have none."""
    checked = heeding.checked_assertions(record, setting)
    for statement in heeding.checked_statements(record, setting):
        read = _read_at(statement.span, record)
        checked += [one for one in read if one.holds is Holds.NOW and one not in checked]
        whole = _as_a_value(statement.span, record)
        checked += (
            [] if read or len(whole.value) > heeding.SHORT_CHARS or _is_one_word(whole.value) else [whole]
        )
    return checked


def _is_one_word(sentence: str) -> bool:
    """A word or a number alone answers whatever the assistant has just asked, and says not what that was."""
    return sentence.isascii() and " " not in sentence


def rivals_of(old: Said, akin: Sequence[Said], records: Sequence[Record], setting: Setting) -> list[Rival]:
    """Judge the later assertions of a kindred attribute, and the statements of the records after `old`."""
    rivals = [
        Rival(new, Outdates.SURE if _follows_on(new, old, akin, setting) else _by_rules(new, old, setting))
        for new in akin
    ]
    if not ((own := _statement_of(old)) and own in heeding.checked_statements(old.record, setting)):
        return rivals
    is_asked = setting.is_about(own) or setting.asks(old.assertion)
    earlier, is_a_wish = setting.compared_in(old.record)[own.span], old.assertion.attribute in WISHES
    for at, record in enumerate(records[old.at + 1 :], old.at + 1):
        if not (_are_comparable(record, old.record) and (is_asked or setting.is_plain(record))):
            continue
        for span, later in setting.compared_in(record).items():
            if is_a_wish and takes_back(record.content.text[slice(*span)], old.assertion, old.sentence):
                rivals.append(Rival(Said(record, _as_a_value(span, record), at), Outdates.SURE))
                continue
            if (chance := chance_of_replacing(later, earlier)) < _POSSIBLE:
                continue
            value = _in_the_place_of(old.assertion, _read_at(span, record))
            new = Said(record, value or _as_a_value(span, record), at)
            if _is_what_changes(old, new, setting):
                verdict = _by_chance(chance, new, old, is_asked, setting)
                if verdict is Outdates.SURE and _is_of_another(new, old, records, setting):
                    verdict = Outdates.NO
                rivals.append(Rival(new, verdict))
    return rivals


def _by_rules(new: Said, old: Said, setting: Setting) -> Outdates:
    verdict = outdates(new.assertion, old.assertion, setting.catalogue)
    if verdict is not Outdates.SURE or new.assertion.reader is not ReadBy.BUILT_IN:
        return verdict
    is_announced, chance = _announces(new.assertion, old), _chance_between(new, old, setting)
    if _is_a_need(old.assertion, setting) and new.assertion.holds is Holds.PAST:
        # "They took me off penicillin" has the words of an allergy that has passed.
        is_borne_out = new.assertion.confidence >= heeding.PLAINLY_READ
    elif _is_in_passing(new, old):
        is_borne_out = chance is not None and _holds_in_passing(chance, new, old, setting)
    else:
        least = (0 if _names_it_alone(new, old) else _NOT_BELIED) if is_announced else _BORNE_OUT
        is_borne_out = chance is None or chance >= least
    return verdict if is_borne_out and not _are_siblings(new, old, is_announced, setting) else Outdates.UNSURE


def _names_it_alone(new: Said, old: Said) -> bool:
    """One has one home, but a database for tests too, and a date for the rehearsal."""
    later, earlier = new.assertion, old.assertion
    if ends(later) or earlier.attribute in OPEN:
        return ends(later) or topic_of(later) == topic_of(earlier)
    return earlier.attribute not in TOOLS


def _is_a_need(assertion: Assertion, setting: Setting) -> bool:
    attribute = setting.catalogue.get(assertion.attribute, Attribute())
    return attribute.standing and attribute.values is Values.MANY


def _speaks_of_the_need(new: Said, need: Assertion) -> bool:
    """Whoever gives up a food is as allergic to it as before, and a new dose ends only the old dose."""
    is_a_dose = need.attribute == "medication" and any(map(str.isdigit, need.value))
    kinds = (need.attribute, "amount") if is_a_dose else (need.attribute,)
    read = _read_at(new.assertion.span, new.record)
    own = [one for one in read if one.attribute in kinds and may_be_of_one(one, need)]
    return not all(gives_a_value(one) and mentions(one.value, need.value) for one in own)


def _is_in_passing(new: Said, old: Said) -> bool:
    is_a_figure = old.assertion.attribute in OPEN and old.assertion.reader is ReadBy.BUILT_IN
    return is_a_figure and max(len(one.record.content.text) for one in (new, old)) > heeding.SHORT_CHARS


def _holds_in_passing(chance: float, new: Said, old: Said, setting: Setting) -> bool:
    """Long turns have many a "score" or "budget", so one shared word of a topic will do only if it is asked about."""
    later, earlier = new.assertion, old.assertion
    ours, theirs, is_asked = topic_of(later), topic_of(earlier), setting.asks(earlier)
    is_clear = is_asked or min(later.confidence, earlier.confidence) >= heeding.CLEARLY_READ
    is_named = len(ours & theirs) > 1 or (is_asked and ours == theirs)
    if earlier.attribute == "date" and later.change is not Change.REPLACES:
        # A matter has many dates.
        is_named &= ours == theirs
    return chance >= _IN_PASSING and (setting.is_plain(new.record) or (is_clear and is_named))


def _by_chance(chance: float, new: Said, old: Said, is_asked: bool, setting: Setting) -> Outdates:
    earlier, has_value = old.assertion, not is_a_sentence(new.assertion)
    read = _read_at(new.assertion.span, new.record, doubtful_too=True)
    is_announced = any(_announces(one, old) for one in read)
    firm = [one for one in read if one.confidence >= _FIRMLY_READ]
    is_sure = chance >= max(_ALONE[is_announced, has_value], 0 if is_asked else _UNASKED)
    if _is_in_passing(new, old):
        is_sure &= _holds_in_passing(chance, new, old, setting)
    is_sure &= is_announced or not _is_one_word(new.sentence)
    if is_a_sentence(earlier) or not has_value:
        is_sure &= setting.is_plain(old.record) or setting.is_plain(new.record)
    is_sure &= not (firm and all(_leaves_standing(one, old, setting) for one in firm))
    if _is_a_need(earlier, setting):
        is_sure &= _speaks_of_the_need(new, earlier)
    if setting.several_speak:
        # Friends go on about one subject, and seldom take anything back.
        is_sure &= is_announced and has_value and chance >= _UNASKED
    if max(len(new.sentence), len(old.sentence)) > heeding.SHORT_CHARS:
        # A statement does not say which of a long sentence's many values is meant.
        is_sure &= has_value and bool(outdates(new.assertion, earlier, setting.catalogue))
    if is_sure and not _are_siblings(new, old, is_announced, setting):
        return Outdates.SURE
    return Outdates.UNSURE if is_asked and not setting.several_speak else Outdates.NO


def _announces(later: Assertion, old: Said) -> bool:
    """Say whether its words call it a change, or end something that the earlier sentence has."""
    if not later.affirmed and later.holds is Holds.NOW and stems_of(later.value) <= stems_of(old.sentence):
        return True
    is_the_old = mentions(later.value, old.assertion.value) or mentions(old.assertion.value, later.value)
    return later.change is Change.REPLACES or (ends(later) and is_the_old)


def _leaves_standing(later: Assertion, old: Said, setting: Setting) -> bool:
    """Say whether a value is another person's, not of the present, a second one, or of another attribute."""
    earlier = old.assertion
    if later.attribute == earlier.attribute not in OPEN and not may_be_of_one(later, earlier):
        return True
    if later.attribute == earlier.attribute == "diet" and not (later.affirmed or earlier.affirmed):
        return True
    if ends(later) and _announces(later, old):
        return False
    if later.holds is not Holds.NOW or later.change is Change.ADDS:
        return True
    attributes = {later.attribute, earlier.attribute}
    follows = setting.catalogue.get(earlier.attribute, Attribute()).follows
    is_clear = min(later.confidence, earlier.confidence) >= heeding.PLAINLY_READ
    is_another = len(attributes) > 1 and attributes.isdisjoint(OPEN) and later.attribute not in follows
    return is_clear and is_another and not is_a_sentence(earlier) and not are_akin(*attributes)


def _is_qualified_otherwise(new: Said, old: Said, setting: Setting) -> bool:
    """Say whether it has "music budget" where the question and the earlier sentence have "photography budget"."""
    ours, theirs = topic_of(new.assertion), topic_of(old.assertion)
    asked = frozenset[str]().union(*(stems_of(one.topic) for one in setting.enquiries))
    missing = (theirs & asked) - stems_of(new.sentence)
    return len(ours & theirs) > 1 and bool(missing) and bool(ours - asked - stems_of(old.sentence))


def _are_siblings(new: Said, old: Said, is_announced: bool, setting: Setting) -> bool:
    if are_numbered_apart(new.assertion, old.assertion) or _is_qualified_otherwise(new, old, setting):
        return True
    return are_siblings(old.assertion.attribute, new.sentence, old.sentence, is_announced=is_announced)


def _follows_on(new: Said, old: Said, akin: Sequence[Said], setting: Setting) -> bool:
    later, earlier = new.assertion, old.assertion
    if not (is_bare_change(later) and later.confidence >= heeding.PLAINLY_READ and setting.asks(earlier)):
        return False
    if any(one.at < new.at and one.assertion.attribute == earlier.attribute for one in akin):
        return False
    return outdates(replace(later, topic=earlier.topic), earlier, setting.catalogue) is Outdates.SURE


def _chance_between(new: Said, old: Said, setting: Setting) -> float | None:
    later, earlier = (setting.compared_in(one.record).get(one.assertion.span) for one in (new, old))
    if not (later and earlier and new.at > old.at and _are_comparable(new.record, old.record)):
        return None
    return chance_of_replacing(later, earlier)


def _are_comparable(one: Record, other: Record) -> bool:
    return bool(one.readings and other.readings and one.readings.version == other.readings.version)


def _is_what_changes(old: Said, new: Said, setting: Setting) -> bool:
    """Say whether it is this one of its sentence's values that a later sentence replaces."""
    earlier, later = old.assertion, new.sentence
    read = _read_at(new.assertion.span, new.record)
    given = [one for one in read if gives_a_value(one) and one.attribute == earlier.attribute]
    if given and all(one.change is Change.REPLACES and gives_again(one, earlier) for one in given):
        return False
    if setting.catalogue.get(earlier.attribute, Attribute()).values is Values.MANY:
        if len(old.sentence) > heeding.SHORT_CHARS:
            return mentions(later, earlier.value)
        # "Thai food" is not named by "Greek food".
        others = (stems_of(one.value) for one in given if not mentions(one.value, earlier.value))
        return not stems_of(earlier.value).isdisjoint(stems_of(later).difference(*others))
    beside = [one for one in _read_at(earlier.span, old.record) if one != earlier]
    if not any(one.holds is Holds.NOW for one in beside) or mentions(later, earlier.value):
        return True
    if not any(bears_on(one, earlier, setting.catalogue) for one in read) and any(
        bears_on(one, other, setting.catalogue) for one in read for other in beside
    ):
        return False
    return not is_a_sentence(new.assertion) or setting.asks(earlier)


def _is_of_another(new: Said, old: Said, records: Sequence[Record], setting: Setting) -> bool:
    """Say whether a change fits an earlier sentence better, and that one is not of the old one's matter."""
    change, own = _statement_of(new), _statement_of(old)
    if not (change and own) or outdates(new.assertion, old.assertion, setting.catalogue) is Outdates.SURE:
        return False
    for at, record in enumerate(records[: new.at]):
        if record.content.origin is not new.record.content.origin or not _are_comparable(record, new.record):
            continue
        for other in statements_in(record.readings):
            if likeness(other, change) > max(likeness(own, change), likeness(other, own)):
                pair = [(own.span, old.record), (other.span, record)]
                if at == old.at or not _is_a_step(setting, *(pair if at < old.at else pair[::-1])):
                    return True
    return False


def _is_a_step(setting: Setting, later: tuple[Span, Record], earlier: tuple[Span, Record]) -> bool:
    """Say whether one of two sentences may itself replace the other, so that a third can follow both."""
    read = _read_at(*later, doubtful_too=True)
    is_announced = any(one.change is Change.REPLACES or ends(one) for one in read)
    unasked = (setting.compared_in(record)[span]._replace(asked=0.0) for span, record in (later, earlier))
    return chance_of_replacing(*unasked) >= _ALONE[is_announced, is_announced]


def _in_the_place_of(old: Assertion, read: Sequence[Assertion]) -> Assertion | None:
    """Give the new value, if a sentence has just one of the old one's kind."""
    akin = [one for one in read if are_akin(one.attribute, old.attribute)]
    values = [one for one in akin if gives_a_value(one) and not mentions(one.value, old.value)]
    return values[0] if len(values) == 1 else None


def _read_at(span: Span, record: Record, *, doubtful_too: bool = False) -> list[Assertion]:
    return [one for one in assertions_of(record, doubtful_too=doubtful_too) if one.span == span]


def _statement_of(said: Said) -> Statement | None:
    statements = statements_in(said.record.readings)
    return next((one for one in statements if one.span == said.assertion.span), None)


def _as_a_value(span: Span, record: Record) -> Assertion:
    sentence = record.content.text[slice(*span)].rstrip(".!。")
    return Assertion(attribute="", value=sentence, reader=ReadBy.BUILT_IN, span=span)
