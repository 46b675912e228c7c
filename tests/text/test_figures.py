import pytest

from memvouch.text.figures import figures_in, same_day


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("It costs $1,200 or 15%.", [("money", "$1,200"), ("share", "15%")]),
        ("We meet on March 3, 2024 at 9:30.", [("date", "March 3, 2024"), ("clock", "9:30")]),
        ("In 2019 we had twelve staff and ran v2.1", [("count", "twelve staff"), ("version", "v2.1")]),
        ("See this:\n```\nlimit = 40\n```", []),
    ],
)
def test_figures_are_found_with_their_kind(text, found):
    assert [(figure.kind, figure.words) for figure in figures_in(text)] == found


def test_counts_measure_the_same_only_if_they_count_the_same():
    seats, more_seats, days = figures_in("4 seats, 9 seats, 4 days")
    assert (seats.measures_the_same(more_seats), seats.measures_the_same(days)) == (True, False)


def test_a_day_is_the_same_however_it_is_written():
    assert same_day("30 September", "Sept 30")
    assert not same_day("30 September", "Sept 3")
