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
        "My sister wrote: ",
        "---------- Forwarded message ---------\n",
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
        "To summarise: ",
        "Please reply to my new number: ",
        "I'm Polish and here is my news: ",
        "Sorry this message is late.\n\n",
        "Rewrite this for my CV: ",
        "Remember this message: ",
        "Quick update since I last wrote: ",
        "The landlord finally replied: ",
    ],
)
def test_other_words_before_a_colon_hand_nothing_over(lead_in):
    assert own_words(lead_in + MOVED) == lead_in + MOVED


@pytest.mark.parametrize("opening", [" Hi Tom,\n\n", "\n\nI live in Leeds. Also, "])
def test_a_letter_goes_on_past_its_greeting_and_its_asides(opening):
    assert own_words(f"Reply to this email:{opening}{MOVED}").strip() == "Reply to this email:"


@pytest.mark.parametrize("rest", [f"\n\n{MOVED}", f" By the way, {MOVED}"])
def test_the_speaker_goes_on_after_it(rest):
    own = own_words(f"Translate into French: good morning.{rest}")
    assert own.endswith(MOVED) and "morning" not in own
