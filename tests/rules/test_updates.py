import pytest

from memvouch.model.assertions import UNNAMED, Assertion, Change, Holds, ReadBy
from memvouch.model.attributes import CATALOGUE, Attribute, Values, catalogue_with
from memvouch.rules.updates import Outdates, outdates, topic_overlap

NO, UNSURE, SURE = Outdates
NEW, ALSO, NOT = {"change": Change.REPLACES}, {"change": Change.ADDS}, {"affirmed": False}
PAST = {"holds": Holds.PAST}


def said(attribute, value, **fields):
    return Assertion(attribute=attribute, value=value, reader=ReadBy.BUILT_IN, **fields)


@pytest.mark.parametrize(
    ("attribute", "old", "new", "fields", "verdict"),
    [
        ("home", "Bath", "York", {}, SURE),
        ("home", "Bath", "York", NEW, SURE),
        ("home", "Bath", "York", ALSO, NO),
        ("home", "Bath", "York", NOT, NO),
        ("home", "Bath", "York", PAST, NO),
        ("home", "Bath", "York", {"holds": Holds.TEMPORARY}, NO),
        ("home", "Bath", "York", {"holds": Holds.CONDITIONAL, **NEW}, NO),
        ("home", "Bath", "York", {"holds": Holds.ASKED}, NO),
        ("home", "Bath", "York", {"subject": "my sister", **NEW}, NO),
        ("home", "Bath", "York", {"confidence": 0.1}, UNSURE),
        ("home", "Bath", "Bath", NOT, SURE),
        ("home", "Bath", "Bath", PAST, SURE),
        ("home", "Bath", "Bath", PAST | NOT, NO),
        ("home", "Köln", "koln", NEW, NO),
        ("home", "York", "4 Mill Lane, York", NEW, NO),
        ("home", "York", "4 Mill Lane", {}, UNSURE),
        ("home", "York", "4 Mill Lane", NEW, SURE),
        ("home", "武汉", "武昌", {}, SURE),
        ("phone", "0161 496 0000", "+441614960000", {}, NO),
        ("phone", "0161 496 0000", "0161 496 0001", {}, SURE),
        ("email", "jo@mail.example", "jo.b@mail.example", {}, SURE),
        ("job", "engineer", "senior engineer", {}, NO),
        ("job", "engineer", "senior engineer", NEW, SURE),
        ("rent", "$1,200", "1200 dollars", {}, NO),
        ("diet", "vegetarian", "vegan", NEW, SURE),
        ("diet", "vegetarian", "gluten-free", {}, UNSURE),
        ("diet", "vegetarian", "vegan", {}, SURE),
        ("diet", "keto", "paleo", NEW, SURE),
        ("diet", "vegan", "fish", NEW, SURE),
        ("diet", "vegan", "oats", NEW, UNSURE),
        ("diet", "vegan", "gluten-free", NEW, UNSURE),
        ("diet", "gluten-free", "fish", NEW, UNSURE),
        ("diet", "kosher", "vegetarian", NEW, UNSURE),
        ("diet", "kosher", "kosher", NOT, SURE),
        ("home", "Munich", "Germany", {}, UNSURE),
        ("home", "Munich", "Canada", NEW, SURE),
        ("medication", "50 mg of sertraline", "sertraline to 100 mg", {}, SURE),
        ("medication", "50 mg of sertraline", "100 mg of aspirin", {}, NO),
        ("allergy", "nuts", "kiwi", {}, NO),
        ("allergy", "nuts", "kiwi", NEW, UNSURE),
        ("allergy", "peanuts", "peanut", NOT, SURE),
        ("allergy", "milk", "almond milk", NOT, NO),
    ],
)
def test_a_later_value(attribute, old, new, fields, verdict):
    assert outdates(said(attribute, new, **fields), said(attribute, old)) is verdict


@pytest.mark.parametrize("holds", sorted(set(Holds) - {Holds.NOW}))
def test_only_what_holds_now_is_outdated(holds):
    assert outdates(said("home", "York", **NEW), said("home", "Bath", holds=holds)) is NO


def test_a_denial_is_outdated_by_its_own_value_alone():
    denial = said("diet", "pork", **NOT)
    assert [outdates(said("diet", value, **NEW), denial) for value in ("pork", "vegan")] == [SURE, NO]


def test_a_move_outdates_a_delivery_address_but_not_the_other_way_round():
    address = said("delivery_address", "2 Quay Street, Bath")
    assert outdates(said("home", "York", **NEW), address) is SURE
    assert outdates(said("home", "York"), address) is NO
    assert outdates(said("home", "Bath", **NEW), address) is NO
    assert outdates(said("delivery_address", "York", **NEW), said("home", "Bath")) is NO


@pytest.mark.parametrize(
    ("one", "other", "verdict"),
    [
        ("My sister", "sister", SURE),
        ("my sister", "my brother", NO),
        ("my sister Ana", "Ana", SURE),
        ("my sister Ana", "my sister", UNSURE),
        ("she", "she", UNSURE),
        (UNNAMED, UNNAMED, UNSURE),
        ("order 17", "order 18", NO),
    ],
)
def test_subjects_must_be_the_same(one, other, verdict):
    assert outdates(said("home", "York", subject=one), said("home", "Bath", subject=other)) is verdict


@pytest.mark.parametrize(
    ("attribute", "old", "new", "verdict"),
    [
        ("amount", ("the travel budget", "$600"), ("new travel budget", "750 dollars"), SURE),
        ("amount", ("travel budget", "$600"), ("food budget", "$750"), NO),
        ("amount", ("the trip", "$600"), ("the trip", "9 days"), NO),
        ("amount", ("timeout", "2 seconds"), ("timeout", "500 ms"), SURE),
        ("amount", ("timeout", "2 seconds"), ("timeout", "2 minutes"), SURE),
        ("amount", ("draft", "40 pages"), ("draft", "9,000 words"), NO),
        ("amount", ("team size", "four"), ("team size", "4"), NO),
        ("amount", ("", "$600"), ("", "$750"), NO),
        ("amount", ("", "12 seats"), ("", "20 seats"), UNSURE),
        ("amount", ("", "12 seats"), ("seats", "20"), SURE),
        ("date", ("launch date", "May 3"), ("launch", "May 9"), SURE),
        ("date", ("launch", "May 3rd"), ("the launch", "3 May"), NO),
        ("date", ("launch", "May 3"), ("launch", "May 13"), SURE),
        ("date", ("launch", "3 October"), ("launch", "Oct 3"), NO),
        ("date", ("launch", "3/5"), ("launch", "5/3"), SURE),
        ("date", ("sprint 1 review", "May 3"), ("sprint 2 review", "May 17"), NO),
        ("date", ("call with Ana", "May 3"), ("call with Ben", "May 17"), NO),
        ("date", ("deadline", "May 3"), ("grant deadline", "May 17"), UNSURE),
        ("version", ("Node", "20.1"), ("node", "20.10"), SURE),
        ("version", ("Node", "20"), ("React", "18"), NO),
    ],
)
def test_an_open_attribute_needs_the_same_topic_and_type_of_value(attribute, old, new, verdict):
    earlier, later = (said(attribute, value, topic=topic) for topic, value in (old, new))
    assert outdates(later, earlier) is verdict


def test_an_identified_thing_needs_no_topic():
    packed = said("status", "packed", subject="order 17")
    verdicts = [outdates(said("status", "sent", subject=f"order {number}"), packed) for number in (17, 18)]
    assert verdicts == [SURE, NO]


def test_a_policy_says_how_many_values_its_attributes_have():
    pair = said("badge", "gold"), said("badge", "blue")
    assert outdates(*pair) is SURE
    assert outdates(*pair, catalogue_with({"badge": Attribute(values=Values.MANY)})) is NO


def test_topics_overlap_by_the_share_of_the_shorter():
    overlaps = [topic_overlap("my travel budgets", other) for other in ("budget", "food budget", "rent", "")]
    assert overlaps == [1, 0.5, 0, 0]


def test_the_catalogue_refers_only_to_itself():
    assert {name for one in CATALOGUE.values() for name in one.answered_by + one.follows} <= CATALOGUE.keys()
