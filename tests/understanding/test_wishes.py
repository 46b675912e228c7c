import pytest

from memvouch.model.assertions import Sense, Utterance
from memvouch.understanding.wishes import with_wishes


def attributes_in(text):
    return [one.attribute for one in with_wishes(Sense(), Utterance(text)).assertions]


@pytest.mark.parametrize(
    "text",
    [
        "I can't stand musicals.",
        "I cannot eat raw onion.",
        "We won't fly with budget airlines.",
        "I never drink coffee after noon.",
        "I only read paperbacks.",
        "I don't really enjoy hiking.",
        "I don't seek out horror films.",
    ],
)
def test_what_a_person_will_not_have_is_a_taste(text):
    assert attributes_in(text) == ["like"]


@pytest.mark.parametrize(
    "text",
    [
        "I cannot see why it was charged twice.",
        "I can't log in since Tuesday.",
        "I can't wait for the weekend!",
        "I don't really know what happened.",
        "I never received the parcel.",
        "I only just noticed the crack.",
        "I won't be long.",
    ],
)
def test_a_thought_or_a_mishap_is_no_taste(text):
    assert attributes_in(text) == []
