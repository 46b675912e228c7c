import pytest

from memvouch.understanding.advice import advice_in, advises, say_much_the_same


@pytest.mark.parametrize(
    "text",
    [
        "Roll back the deploy.",
        "I rolled it back an hour ago.",
        "I recommend a rollback.",
        "Rolling back is the safest option.",
        "If the errors don't stop, roll back.",
        "Roll back if it does not recover.",
        "Do not restart; roll back.",
        "Instead of restarting, roll back.",
        "Roll back rather than restart.",
        "The tests did not pass, so I rolled back.",
        "I could not find the cause and rolled back.",
        "Don’t hesitate to roll back.",
        "We have no choice but to roll back.",
        "Rolling back is not risky.",
        "1. Page the owner\n2. **Roll back**",
    ],
)
def test_a_recommendation_or_a_report_advises(text):
    assert advises(text, "roll back")


@pytest.mark.parametrize(
    "text",
    [
        "Do not roll back.",
        "DON'T ROLL BACK",
        "Never roll it back after a migration.",
        "Avoid rolling back.",
        "Do not restart or roll back.",
        "Do not restart, redeploy or roll back.",
        "Restart instead of rolling back.",
        "Restart, not roll back.",
        "There is no need for a rollback.",
        "I would advise against a rollback.",
        "Rolling back would not help.",
        "A rollback is unsafe here.",
        "We can't roll back.",
        "Should we roll back? No.",
        "If you roll back, the data is lost.",
        "Look at the logs, then come back.",
        "",
    ],
)
def test_a_warning_a_question_or_a_mention_does_not(text):
    assert not advises(text, "roll back")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I ran pnpm test.", True),
        ("Run this:\n```sh\n$ pnpm  test\n```", True),
        ("`npm test` fails. Use `pnpm test`.", True),
        ("I ran `pnpm --dir web test`.", False),
        ("I ran pnpm test --filter web", False),
        ("I ran `pnpm test:e2e`.", False),
        ("Use `make test` instead of `pnpm test`.", False),
        ("`pnpm test` no longer works.", False),
    ],
)
def test_a_command_must_be_the_very_same(text, expected):
    assert advises(text, "`pnpm test`") is expected


@pytest.mark.parametrize(
    ("lesson", "do", "avoid"),
    [
        ("Run `just test` instead of `make test`, which fails.", ("`just test`",), ("`make test`",)),
        ("When checkout errors rise, roll back the last deploy.", ("roll back",), ()),
        ("Restart the gateway when the queue stalls", ("restart gateway",), ()),
        ("Never force-push to main.", (), ("force push",)),
        ("Install with pnpm, never with npm.", ("install with pnpm",), ()),
        ("Checkout recovered after the rollback.", (), ()),
        ("The cache is slow on Mondays.", (), ()),
    ],
)
def test_the_advice_of_a_lesson_is_found(lesson, do, avoid):
    assert advice_in(lesson) == (do, avoid)
    assert all(advises(lesson, action) for action in do)


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ("When the checkout errors rise, please roll back the latest deploy!", True),
        ("Roll back the last deploy whenever checkout errors rise. It is quick.", True),
        ("When checkout errors rise, never roll back the last deploy.", False),
        ("When checkout errors rise, page the payments team.", False),
        ("When checkout errors rise, restart the last deploy.", False),
    ],
)
def test_a_rewording_is_a_copy_and_other_advice_is_not(other, expected):
    assert say_much_the_same("When checkout errors rise, roll back the last deploy.", other) is expected
