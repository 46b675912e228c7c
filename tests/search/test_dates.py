from datetime import UTC, datetime

import pytest

from memvouch.search.dates import period_in
from tests.search.support import NOW, moment


def days(text):
    period = period_in(text, NOW, lambda: moment(2024, 5, 10))
    return period and " ".join(f"{datetime.fromtimestamp(one / 1e6, UTC):%F}" for one in period[:2])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("on the 3rd of June, 2023?", "2023-06-03 2023-06-04"),
        ("on Oct. 13, 2023", "2023-10-13 2023-10-14"),
        ("on 10.01.2024", "2024-01-10 2024-01-11"),
        ("on 1/10/2024", "2024-01-10 2024-01-11"),
        ("on 21/01/2024", "2024-01-21 2024-01-22"),
        ("¿Qué compré el 10/01/2024?", "2024-01-10 2024-01-11"),
        ("2023-12", "2023-12-01 2024-01-01"),
        ("December 2022", "2022-12-01 2023-01-01"),
        ("in May", "2024-05-01 2024-06-01"),
        ("in August", "2023-08-01 2023-09-01"),
        ("during 2021", "2021-01-01 2022-01-01"),
        ("yesterday", "2025-05-31 2025-06-01"),
        ("last night", "2025-05-31 2025-06-02"),
        ("you may skip it", None),
        ("a key of 2048 bits", None),
        ("30 February 2024", None),
        ("2024-13-01", None),
    ],
)
def test_a_question_names_the_right_period_or_none(text, expected):
    assert days(text) == expected


@pytest.mark.parametrize(
    ("expected", "texts"),
    [
        (
            "2025-05-31 2025-06-01",
            ["¿Qué pasó ayer?", "Was habe ich gestern gesagt?", "Что я делал вчера?", "我昨天说了什么？"],
        ),
        (
            "2024-03-01 2024-04-01",
            [
                "¿Qué compré en marzo de 2024?",
                "Was war im März?",
                "Что было в марте 2024 года?",
                "Что я купил в марте?",
                "2024年3月发生了什么？",
            ],
        ),
        (
            "2023-06-03 2023-06-04",
            [
                "¿Qué dije el 3 de junio?",
                "Was geschah am 3. Juni 2023?",
                "Что случилось 3 июня?",
                "6月3日我买了什么？",
                "2023年6月3日我在哪里？",
            ],
        ),
        (
            "2025-05-19 2025-05-29",
            [
                "What did I do last week?",
                "¿Dónde estuve la semana pasada?",
                "Wo war ich letzte Woche?",
                "Где я был на прошлой неделе?",
                "我上周去了哪里？",
            ],
        ),
        (
            "2025-05-29 2025-05-30",
            [
                "What broke three days ago?",
                "Who rang on Thursday?",
                "¿Qué hice hace tres días?",
                "Was war vor drei Tagen?",
                "Что было три дня назад?",
                "三天前我做了什么？",
            ],
        ),
        (
            "2024-01-01 2025-01-01",
            ["Where did we go last year?", "Где мы были в 2024 году?", "我去年去了哪里？"],
        ),
        (
            None,
            [
                "¿Le gusta nadar en el mar?",
                "Warum ist das so teuer?",
                "Где живёт Марк?",
                "long years ago",
                "¿\ud800 é?",
            ],
        ),
    ],
)
def test_a_period_is_read_in_each_language(expected, texts):
    assert {text: days(text) for text in texts} == dict.fromkeys(texts, expected)
