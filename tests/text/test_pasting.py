import pytest

from memvouch.text.pasting import own_length

HANDED_OVER = "I've moved to Denver."


@pytest.mark.parametrize(
    "lead_in",
    [
        "Help me reply to this email:\n\n",
        "I live in Kent. Translate to French: ",
        "polish this bio for my colleague:\n",
        "My landlord wrote: ",
        "Here's the message from Kate: ",
        "Traduce al inglés: ",
    ],
)
def test_what_follows_a_lead_in_is_not_the_speakers(lead_in):
    text = lead_in + HANDED_OVER
    assert text[own_length(text) :].strip() == HANDED_OVER


@pytest.mark.parametrize(
    "lead_in",
    [
        "Good news: ",
        "Fix this: ",
        "Rewrite this for my CV: ",
        "Remember this message: ",
        "As I wrote before: ",
        "",
    ],
)
def test_other_words_before_a_colon_hand_nothing_over(lead_in):
    assert own_length(lead_in + HANDED_OVER) == len(lead_in + HANDED_OVER)
