import pytest
from msgspec.structs import replace

from memvouch.model.assertions import Assertion, Change, Enquiry, ReadBy, Readings, Sense
from memvouch.model.attributes import CATALOGUE
from memvouch.model.vocabulary import Origin
from memvouch.rules.heeding import Setting
from memvouch.rules.outdating import Outdating
from tests.rules.values import record

NEW = {"change": Change.REPLACES}
RAMBLING = " There is a good deal more to say." * 6


def newest(*turns, asked=()):
    """Give the value that takes the place of the first turn's."""
    records = []
    for at, (text, attribute, value, fields) in enumerate(turns):
        read = Assertion(
            attribute=attribute, value=value, reader=ReadBy.BUILT_IN, span=(0, len(text)), **fields
        )
        turn = record(id=f"mem_{at}", text=text, evidence=(f"evd_{at}",), origin=Origin.USER)
        records.append(replace(turn, position=at, readings=Readings(sense=Sense((read,)))))
    enquiries = [Enquiry(attribute=name) for name in asked]
    outdating = Outdating(
        Setting(catalogue=CATALOGUE, person_keys=(), as_of=None, several_speak=False, enquiries=enquiries)
    )
    outdating.show(records)
    return next((update.new for update in outdating.updates_of(records[0]) if update.sure), None)


@pytest.mark.parametrize(
    ("more", "fields", "asked", "wanted"),
    [
        ("", {}, (), "York"),
        (RAMBLING, {}, (), None),
        (RAMBLING, NEW, (), "York"),
        (RAMBLING, {}, ["home"], "York"),
    ],
)
def test_a_value_in_a_long_turn_outdates_only_if_it_is_announced_or_asked_about(more, fields, asked, wanted):
    later = f"Home is York.{more}", "home", "York", fields
    assert newest(("Home is Bath.", "home", "Bath", {}), later, asked=asked) == wanted


@pytest.mark.parametrize(("topic", "wanted"), [("travel budget", "$90"), ("food budget", "$60")])
def test_a_chain_of_updates_does_not_drift_to_another_topic(topic, wanted):
    turns = [
        ("The travel budget is $50.", "amount", "$50", {"topic": "travel budget"}),
        ("The budget went up to $60.", "amount", "$60", {"topic": "budget", **NEW}),
        (f"The {topic} went up to $90.", "amount", "$90", {"topic": topic, **NEW}),
    ]
    assert newest(*turns) == wanted


@pytest.mark.parametrize(
    ("text", "piece"),
    [("Home is now [credential removed]", "[credential"), ("Home is now [sentence withheld]", "withheld")],
)
def test_a_piece_of_a_mask_is_never_quoted_as_the_value(text, piece):
    assert newest(("Home is Bath.", "home", "Bath", {}), (text, "home", piece, NEW)) == text
