import pytest

from memvouch.text.pasting import own_words

MOVED = "I've moved to Denver."


@pytest.mark.parametrize(
    "lead_in",
    [
        "Help me reply to this email:\n\n",
        "Can you help me answer this email?\n\n",
        "Reply to this email from Dr. Shah: ",
        "Draft a reply to my sister's message: ",
        "I live in Kent. Translate to French: ",
        "polish this bio for my colleague:\n",
        "My landlord wrote:\n",
        "Here's what Tom said: ",
        "Traduce al inglés: ",
    ],
)
def test_what_follows_a_lead_in_is_not_the_speakers(lead_in):
    assert own_words(lead_in + MOVED) == lead_in + " " * len(MOVED)


@pytest.mark.parametrize(
    "lead_in",
    [
        "Good news: ",
        "Fix this: ",
        "Rewrite this for my CV: ",
        "Remember this message: ",
        "Quick update since I last wrote: ",
        "The landlord finally replied: ",
    ],
)
def test_other_words_before_a_colon_hand_nothing_over(lead_in):
    assert own_words(lead_in + MOVED) == lead_in + MOVED


@pytest.mark.parametrize("rest", [f"\n\n{MOVED}", f" By the way, {MOVED}"])
def test_the_speaker_goes_on_after_it(rest):
    own = own_words(f"Translate into French: good morning.{rest}")
    assert own.endswith(MOVED) and "morning" not in own
