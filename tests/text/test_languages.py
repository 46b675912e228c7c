import pytest

from memvouch.text.languages import language_of, languages_named


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("¿Dónde está mi pedido?", "es"),
        ("Wo ist meine Bestellung?", "de"),
        ("我的订单在哪里", "zh"),
        ("Book a table at Le Jardin de la Paix for me, please", "en"),
        ("pnpm install", None),
    ],
)
def test_a_language_is_told_by_its_script_or_common_words(text, code):
    assert language_of(text) == code


def test_a_value_names_a_language_by_code_or_by_name():
    assert [languages_named(value) for value in ("pt-BR", "Français", "用中文", "Python")] == [
        {"pt"},
        {"fr"},
        {"zh"},
        set(),
    ]
