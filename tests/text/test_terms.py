import pytest

from memvouch.text.terms import analyse, content_terms, reads_as_english


def terms(text):
    return set(content_terms(analyse(text)))


@pytest.mark.parametrize(
    ("note", "query"),
    [
        ("会议室在三楼", "会议室"),
        ("我有一只猫", "猫"),
        ("用Python写脚本", "python"),
        ("会議室は三階です", "会議室"),
        ("ห้องประชุมอยู่ชั้นสาม", "ประชุม"),
        ("회의실은 삼층에 있습니다", "회의실"),
        ("Склад закрыт", "складе"),
        ("गोदाम बंद है", "गोदाम"),
        ("المستودع مغلق", "المستودع"),
        ("Das Büro in der Hauptstraße", "buro HAUPTSTRASSE"),
        ("Meet in Łódź at the cafe\u0301", "lodz café"),
        ("l’entrepôt est fermé", "entrepot"),
        ("Build with C++ -O2", "C++ -O2 (why?"),
        ("Call getUserName in auth/session_store.py", "user name session store"),
        ("Uses WhatsApp", "whatsapp"),
        ("The licence is MIT", "MIT"),
        ("会議室は三階です", "会議室 どこですか"),
        ("เธอแพ้ถั่วลิสง", "ทำไมเธอแพ้ครับ"),
        ("Order ＯＲＤ-42 is late", "ord-42 42"),
        ("Zanele’s pass\u200bword", "Zanele password"),
        ("She bought three tickets", "buying 3 ticket"),
        ("Sent a 🎉!", "🎉"),
        ("To be, or not to be", "to be or not to be?"),
    ],
)
def test_a_note_has_every_term_of_a_query_for_it(note, query):
    assert terms(query) <= terms(note)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("C++", "C#"),
        ("3.2.1", "3.2.2"),
        ("the dog is here", "the cat is here"),
        ("don't", "Don"),
        ("犬がいます", "山に行きます"),
        ("किताब", "कुत्ता"),
    ],
)
def test_different_things_share_no_term(one, other):
    assert not terms(one) & terms(other)


@pytest.mark.parametrize(
    "text",
    ["", "   ", "the", "I", "?!", "\ud800", "\x00", "a-" * 16_000, "x" * 32_000],
    ids=lambda text: ascii(text[:4]),
)
def test_any_text_has_a_term(text):
    assert terms(text)


@pytest.mark.parametrize(
    ("text", "english"),
    [
        ("Where is the café?", True),
        ("MIT licence", True),
        ("Zoë address", True),
        ("flaky tests", True),
        ("¿Cuándo cayó Roma?", False),
        ("Was ist ein Vulkan?", False),
        ("gdzie są klucze", False),
    ],
)
def test_a_question_is_told_from_one_in_another_language(text, english):
    assert reads_as_english(text) == english


def test_stored_terms_do_not_change_without_a_migration():
    stored = "e06f9f7763394b7bc0a4765089b024320c7e7fd84798946f342a34e5e26f9f77b3c26464"
    assert analyse("Ana: I ran 42 tests yesterday?").hex() == stored
