import pytest

from memvouch.rules.addresses import speaks_of


@pytest.mark.parametrize(
    ("text", "address", "expected"),
    [
        ("The gate at 4 Long Street is green", "4 Long Street, Cape Town", True),
        ("No parking in Long Street", "4 Long Street", True),
        ("Her sister lives at 12 Long Street", "4 Long Street", False),
        ("Die Lindenallee 9 hat keinen Aufzug", "Lindenallee 9 in Celle", True),
        ("Der Laden ist in der Lindenallee 30", "Lindenallee 9", False),
        ("I had dinner in Bath", "Bath", False),
    ],
)
def test_only_the_same_house_or_its_street_is_spoken_of(text, address, expected):
    assert speaks_of(text, address) is expected
