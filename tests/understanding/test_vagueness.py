import pytest

from memvouch.understanding.vagueness import is_vague


@pytest.mark.parametrize(
    "text",
    [
        "Be more careful",
        "Change directory first",
        "cd into the right folder before running things",
        "Double-check everything next time!",
        "Don't make the same mistake again.",
        "Pay closer attention to details",
        "Use the correct command",
        "Try a different approach",
        "Test more thoroughly",
        "Slow down and think it through",
        "Communicate better",
        "Exercise greater caution going forward",
        "Check things 2 times",
        "Ten más cuidado",
        "Sei nächstes Mal vorsichtiger",
        "Fais plus attention",
        "Wees versigtiger",
        "",
    ],
)
def test_advice_that_fits_any_task_is_vague(text):
    assert is_vague(text)


@pytest.mark.parametrize(
    "text",
    [
        "Always use tabs in Makefiles",
        "On checkout timeouts, restore the previous gateway configuration",
        "Run `make check` first",
        "cd web first",
        "Use pnpm",
        "Run the tests before every commit",
        "Always run the tests before answering",
        "Never skip the tests",
        "Ask the customer before changing the order",
        "Retry after 30 seconds",
        "Ejecuta las migraciones antes de desplegar",
        "提交前运行测试",
    ],
)
def test_a_short_lesson_that_can_be_followed_is_not_vague(text):
    assert not is_vague(text)
