"""Questions that have no topic."""

import pytest

from memvouch.model.assertions import Readings, Voice
from memvouch.model.vocabulary import Check
from tests.search.support import NOW, entry, found, index_of, moment, random_vector

MARCH = ["I planted a quince tree", "Quinces like a damp spot"]
MAY = ["My boiler is leaking", "Turn off the mains valve", "Thanks a lot"]


def turns(texts, at, start, **fields):
    voices = Voice.PERSON, Voice.ASSISTANT
    return [
        entry(
            text, start + n, thread=str(at), observed_at=at, readings=Readings(voice=voices[n % 2]), **fields
        )
        for n, text in enumerate(texts)
    ]


def told(*more):
    return index_of([*turns(MAY, moment(2025, 5, 2), 0), *turns(MARCH, moment(2025, 3, 2), 10), *more])


@pytest.mark.parametrize(
    "question",
    [
        "What did we talk about last time?",
        "Summarize our previous conversation",
        "Let's pick up where we left off",
        "Where were we?",
    ],
)
def test_the_last_conversation_is_the_latest_that_has_ended(question):
    assert set(found(told(), question)) == set(MAY[:2])
    assert set(found(told(*turns(["I am back from lunch"], NOW, 20)), question)) == set(MAY[:2])


def test_a_hidden_conversation_is_not_the_last():
    hidden = turns(["I sold the piano"], moment(2025, 5, 20), 20, facet=Check.PERMISSION)
    assert set(found(told(*hidden), "What did we discuss last time?")) == set(MAY[:2])


def test_last_time_with_a_topic_is_about_the_topic():
    assert set(found(told(), "What did I plant last time?")) == {MARCH[0]}


@pytest.mark.parametrize("question", ["What do you know about me?", "Who am I?", "Tell me about myself"])
def test_what_is_known_of_the_person_is_their_own_words_and_the_notes(question):
    index = told(entry("Has two daughters", 30))
    assert set(found(index, question)) == {MARCH[0], MAY[0], "Has two daughters"}


def test_a_greeting_gets_nothing_that_is_only_like_it():
    vector = random_vector("hello")
    index = index_of(
        [entry("The roof leaks", 0, vector=vector), entry("Rent is due", 1, vector=random_vector("b"))]
    )
    assert found(index, "Thanks!", vector=vector) == []
    assert found(index, "Any problem?", vector=vector) == ["The roof leaks"]
