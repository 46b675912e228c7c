import pytest
from msgspec.structs import replace

from memvouch.model.assertions import Assertion, Change, Holds, ReadBy, Readings, Sense
from memvouch.model.attributes import CATALOGUE
from memvouch.rules.pairing import Said, verdict_on
from memvouch.rules.readings import assertions_of
from memvouch.rules.updates import Outdates
from tests.rules.values import record

NEW, NOT, PAST = {"change": Change.REPLACES}, {"affirmed": False}, {"holds": Holds.PAST}


def said(text, attribute, value, beside=None, **fields):
    own = Assertion(attribute=attribute, value=value, reader=ReadBy.BUILT_IN, span=(0, len(text)), **fields)
    others = [replace(own, change=Change.UNSAID, **beside)] if beside else []
    readings = Readings(sense=Sense((own, *others)))
    return Said(replace(record(text=text), readings=readings), own, 0)


JIRA = said("We track work in Jira.", "choice", "Jira", topic="track work")
HOLIDAY = said("The holiday starts on 12 July.", "date", "12 July", topic="holiday")
EMAIL = said("My email is jo@home.example.", "email", "jo@home.example")
POSTGRES = said("We store it all in Postgres.", "database", "Postgres")


@pytest.mark.parametrize(
    ("old", "new", "is_outdated"),
    [
        (JIRA, said("We dropped Jira.", "choice", "Jira", **NOT), True),
        (JIRA, said("I can't stand Jira.", "like", "Jira", **NOT), False),
        (JIRA, said("No Jira for hiring.", "choice", "Jira", topic="hiring", **NOT), False),
        (JIRA, said("From Jira to Linear.", "ci", "Linear", {"value": "Jira", **PAST}), True),
        (
            JIRA,
            said("Jira was slow, so tickets are in Linear.", "choice", "Linear", topic="tickets", **NEW),
            True,
        ),
        (
            JIRA,
            said("Jira stays, docs go to Coda.", "choice", "Coda", {"value": "Jira"}, topic="docs", **NEW),
            False,
        ),
        (HOLIDAY, said("The holiday slipped to 19 July.", "date", "19 July", **NEW), True),
        (HOLIDAY, said("Before the holiday I'm off on 2 July.", "date", "2 July"), False),
        (
            HOLIDAY,
            said("For the holiday, jabs moved to 2 July.", "date", "2 July", topic="jabs", **NEW),
            False,
        ),
        (HOLIDAY, said("I can't do 12 July.", "date", "12 July", **NOT), False),
        (EMAIL, said("My work email is jo@firm.example.", "email", "jo@firm.example"), False),
        (EMAIL, said("Use my work email instead, jo@firm.example.", "email", "jo@firm.example", **NEW), True),
        (POSTGRES, said("We moved Postgres to AWS.", "hosting", "AWS", **NEW), False),
        (POSTGRES, said("We use Redis for caching.", "database", "Redis"), False),
        (POSTGRES, said("We store it all in MySQL.", "database", "MySQL"), True),
    ],
)
def test_the_sentences_say_whether_two_values_are_of_one_thing(old, new, is_outdated):
    assert (verdict_on(new, old, CATALOGUE) is Outdates.SURE) == is_outdated


@pytest.mark.parametrize(("follows_on", "verdict"), [(True, Outdates.SURE), (False, Outdates.NO)])
def test_a_change_with_no_topic_is_of_the_last_such_value(follows_on, verdict):
    new = said("Make that 19 July.", "date", "19 July", **NEW)
    assert verdict_on(new, HOLIDAY, CATALOGUE, follows_on=follows_on) is verdict


def test_a_doubtful_reading_can_be_outdated_and_counts_for_nothing_else():
    old = said("Bath is lovely.", "home", "Bath", confidence=0.25)
    later = [said("York now.", "home", "York", **fields) for fields in (NEW, {})]
    assert [verdict_on(new, old, CATALOGUE) for new in later] == [Outdates.SURE, Outdates.UNSURE]
    assert (assertions_of(old.record), assertions_of(old.record, doubtful_too=True)) == ((), (old.assertion,))


def test_a_long_sentence_does_not_lend_its_words_to_a_figures_topic():
    def verdict(more):
        old = said(f"Rent on the flat comes to 900{more}.", "amount", "900", topic="rent")
        new = said(f"The flat costs 950 in rent{more}.", "amount", "950", topic="flat")
        return verdict_on(new, old, CATALOGUE)

    assert (verdict(""), verdict(", and so on" * 15)) == (Outdates.SURE, Outdates.NO)


def test_a_fraction_is_no_later_value_of_a_duration():
    old = said("The drive is 4 hours.", "amount", "4 hours", topic="drive")
    assert not verdict_on(said("The drive is 3/4 done.", "amount", "3/4", topic="drive"), old, CATALOGUE)
