from memvouch.model.recall import FRAME, Criteria, Item, Question, Recall
from memvouch.model.vocabulary import Kind, Origin
from memvouch.rules import budget
from tests.rules.values import NOW


def item(tokens):
    """One whose line in the prompt takes so many tokens."""
    dates = {"observed_at": NOW, "review_at": NOW}
    return Item(
        f"m{tokens}",
        text="",
        kind=Kind.FACT,
        citation="",
        origin=Origin.USER,
        rendered="",
        line="abc" * (tokens - 4),
        **dates,
    )


def question(tokens):
    return Question(f"q{tokens}", text="abc" * (tokens - 1), memory_ids=())


def with_room(tokens):
    return Criteria(max_tokens=budget.tokens_in(FRAME) + tokens)


def test_tokens_are_counted_by_bytes_and_rounded_up():
    assert [budget.tokens_in(text) for text in ("", "a", "abc", "abcd", "会议室")] == [0, 1, 1, 2, 3]


def test_a_note_is_given_whole_or_left_out_and_a_shorter_one_may_follow():
    offers = [item(6), item(9), question(3), item(5), item(4)]
    fitted = budget.fit(offers, with_room(14))
    assert fitted == budget.Fit([item(6), item(5)], [question(3)], [item(9), item(4)])
    prompt = Recall(fitted.items, fitted.questions, more=True).prompt()
    assert budget.tokens_in(prompt) <= with_room(14).max_tokens


def test_a_budget_below_the_frame_gives_nothing():
    assert budget.fit([item(1)], Criteria(max_tokens=1)) == budget.Fit([], [], [item(1)])


def test_questions_do_not_use_up_the_limit_on_notes():
    offers = [question(1), question(2), question(3), item(1), item(9000), item(3)]
    assert budget.fit(offers, Criteria(limit=2)) == budget.Fit(
        offers[3:5], offers[:2], [offers[2], offers[5]]
    )


def test_standing_preferences_never_crowd_out_the_better_half():
    for limit, order in [(1, "abcdXY"), (2, "aXbcdY"), (3, "abXcdY"), (4, "abXYcd"), (5, "abcXYd")]:
        assert budget.interleave("abcd", "XY", limit) == list(order)
    assert budget.interleave("abcd", "da", 2) == list("adbc")
