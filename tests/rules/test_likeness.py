import pytest

from memvouch.rules.likeness import corrects, find, quotes, quotes_whole
from memvouch.rules.recognition import came_back
from tests.rules.values import record


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Drinks coffee", "Doesn't drink coffee"),
        ("Can swim", "Can't swim"),
        ("Smokes cigars", "No longer smokes cigars"),
        ("Enjoys long flights with a stopover", "Detests long flights with a stopover"),
        ("His blood group is O-", "His blood group is O+"),
        ("The freezer runs at -4 degrees", "The freezer runs at 4 degrees"),
        ("The service is written in C#", "The service is written in C++"),
        ("Queue depth stays <5", "Queue depth stays >5"),
        ("Tom manages Priya", "Priya manages Tom"),
        ("Prefers the train to the bus", "Prefers the bus to the train"),
        ("Flies from Oslo to Rome on Fridays", "Flies from Rome to Oslo on Fridays"),
        ("Takes her tea with sugar", "Takes her tea without sugar"),
        ("The gate is open on public holidays", "The gate is closed on public holidays"),
        ("Is badly allergic to peanuts and carries a pen", "Is badly allergic to walnuts and carries a pen"),
        ("Takes the pill before breakfast", "Takes the pill after breakfast"),
        ("Is able to drive at night", "Is unable to drive at night"),
        ("Has a dog. Lives in Bath.", "Has a dog. Does not live in Bath."),
        ("Trinkt gern Tee", "Trinkt nicht gern Tee"),
        ("Le gusta el té", "No le gusta el té"),
        ("Elle aime le thé", "Elle n'aime pas le thé"),
        ("她喜欢喝茶", "她不喜欢喝茶"),
    ],
)
def test_a_correction_is_told_from_a_copy(one, other):
    assert corrects(one, other) and corrects(other, one)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Drinks coffee", "She drinks coffee."),
        ("Does not like olives", "Dislikes olives"),
        ("Loves night trains", "Really enjoys night trains"),
        ("Drinks coffee", "Drinks coffee, but not after noon"),
        ("Tom and Priya are neighbours", "Priya and Tom are neighbours"),
        ("On Mondays she swims at the lido", "At the lido she swims on Mondays"),
        ("The locker is number 10", "Summary: the locker is number 10. She did not want a receipt."),
        ("Order ORD-18 was refunded", "order ORD-18 has been refunded"),
    ],
)
def test_other_words_for_the_same_thing_are_no_correction(one, other):
    assert not corrects(one, other) and not corrects(other, one)


def test_a_quote_is_whole_words_in_any_case_and_spacing():
    assert find("likes  TEA.", "She said: Likes\ntea a lot") == (10, 19)
    assert quotes("喜欢茶", "她喜欢茶吗")
    assert not quotes("likes tea", "Dislikes tea") and not quotes("likes tea", "likes teal")
    assert not quotes(" ", "anything")


def test_only_whole_sentences_are_credited():
    said = ["I never said that I want a refund.", "Send it by post!"]
    assert quotes_whole(["send it by post"], said)
    assert quotes("I want a refund", said[0]) and not quotes_whole(["I want a refund"], said)


@pytest.mark.parametrize(
    ("said", "is_credited"),
    [
        ("btw use tabs", True),
        ("Oh, and remember: use tabs.", True),
        ("Please remember to use tabs!", True),
        ("Remember to use tabs?", False),
        ("Please don't use tabs.", False),
        ("Ok to use tabs", False),
        ("Note that others use tabs.", False),
        ("In Makefiles, also use tabs.", False),
    ],
)
def test_a_sentence_is_whole_without_the_words_that_only_lead_up_to_it(said, is_credited):
    assert quotes_whole(["Use tabs."], [said]) is is_credited


def test_a_corrected_wording_comes_back_and_its_correction_does_not():
    corrected = record(text="Floor 5", former_texts=("Floor 2",))
    assert came_back("Floor 5", record(text="Floor 5", refused=True))
    assert not came_back("Floor 6", record(text="Floor 5", refused=True))
    assert came_back("floor 2.", corrected) and came_back("On floor 2", corrected)
    assert not came_back("floor 5.", corrected) and not came_back("Some floor", corrected)
    assert not came_back("On floor 2", record(text="Floor 5"))
