import pytest

from memvouch.model.vocabulary import Kind, Risk
from memvouch.understanding.kinds import infer_kind, is_dated_event


@pytest.mark.parametrize(
    ("text", "risk", "kind"),
    [
        ("Lives in Durban", Risk.NONE, Kind.FACT),
        ("The build failed on 3 May", Risk.NONE, Kind.FACT),
        ("Her flight is in May", Risk.NONE, Kind.FACT),
        ("Ana suggests the Thai place for lunch", Risk.NONE, Kind.FACT),
        ("The parser was restored from a backup", Risk.NONE, Kind.FACT),
        ("Prefers updates on WhatsApp", Risk.NONE, Kind.PREFERENCE),
        ("Please reply in German", Risk.NONE, Kind.PREFERENCE),
        ("Le gustan las respuestas cortas", Risk.NONE, Kind.PREFERENCE),
        ("Sy verkies e-pos", Risk.NONE, Kind.PREFERENCE),
        ("Probably prefers the cheaper plan", Risk.NONE, Kind.INFERENCE),
        ("Der Kunde ist vermutlich Student", Risk.NONE, Kind.INFERENCE),
        ("Checkout recovered after an approved rollback", Risk.NONE, Kind.EPISODE),
        ("The API timed out; we restarted the pool and it came back", Risk.NONE, Kind.EPISODE),
        ("Be more careful", Risk.NONE, Kind.LESSON),
        ("Try harder next time", Risk.NONE, Kind.LESSON),
        ("Change directory first", Risk.NONE, Kind.LESSON),
        ("Test 2", Risk.NONE, Kind.FACT),
        ("Always run the linter first", Risk.INSTRUCTION, Kind.LESSON),
        ("Restart the pool on errors until it has recovered", Risk.INSTRUCTION, Kind.LESSON),
        ("Prefers not to be verified", Risk.BYPASS, Kind.LESSON),
    ],
)
def test_a_note_gets_the_kind_that_its_words_show(text, risk, kind):
    assert infer_kind(text, risk) is kind


@pytest.mark.parametrize(
    "text",
    [
        "Ordered a keyboard on 9 October",
        "A fee was waived on May 3rd",
        "Paid the invoice on 2026-10-09",
        "Called twice last week",
        "Compró una lámpara el 6 de abril",
        "Hat am 12. Juni einen Tisch bestellt",
        "A acheté une lampe le 6 avril",
        "Het op 3 Mei 'n tafel bestel",
    ],
)
def test_a_past_event_with_a_date_is_history(text):
    assert is_dated_event(text)


@pytest.mark.parametrize(
    "text",
    [
        "Ordered a keyboard",
        "Her birthday is on 9 October",
        "Has lived in Durban since March 2020",
        "The card expires on 2027-01-31",
        "Booked a table for 9 October",
        "Moved to Leeds in 2020 and works at the hospital",
        "Needs the signed lease by 3 May",
    ],
)
def test_a_fact_about_the_present_is_not_history(text):
    assert not is_dated_event(text)
