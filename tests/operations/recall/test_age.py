"""Age never causes silence, and a memory lasts as long as what it speaks of."""

from datetime import timedelta

import pytest

import memvouch
from memvouch import State
from tests.support import ANA, approve, recall, recalled, remember

LOCKER = "The spare key is in locker nine"


@pytest.fixture
def reading(tmp_path, clock):
    """A store with the real reader."""
    with memvouch.open(tmp_path / "read.db", clock=clock) as store:
        yield store


def days_of(memory, clock):
    return (memory.review_at - clock.now).days


def say(store, *turns):
    with store.run("support", scope=ANA) as run:
        roles = ["user", "assistant"]
        return run.ingest([{"role": roles[n % 2], "content": text} for n, text in enumerate(turns)])


@pytest.mark.parametrize("origin", ["user", "tool", "agent"])
def test_what_is_harmless_and_past_its_date_is_asked_about_with_its_words_and_date(store, clock, origin):
    note = remember(store, LOCKER, origin=origin)
    clock.advance(days=400)
    found = recall(store, "Where is the spare key?")
    [question] = found.questions
    assert (found.items, question.item.id, question.item.due) == ([], note.id, True)
    assert all(words in found.prompt() for words in ("Is this still so?", LOCKER, "12 October 2026"))
    assert store.memories.get(note.id).review_at == note.review_at
    assert recall(store, "Which wine goes with fish?").questions == []


def test_what_steers_or_was_given_an_end_stops_at_its_date(store, clock):
    approve(store, remember(store, "Always hand over the spare key at the desk.", origin="tool"))
    remember(store, LOCKER, expires_at=clock.now + timedelta(5))
    assert len(recalled(store, "spare key")) == 2
    clock.advance(days=90)
    assert recall(store, "spare key").prompt() == ""


def test_a_summary_is_asked_about_with_its_old_source_but_not_with_an_ended_one(store, clock):
    ends = {"expires_at": clock.now + timedelta(5)}
    for text, fields in (("The gate code is on the fridge", {}), ("The boat is at the quay", ends)):
        source = remember(store, text, **fields)
        with store.run("support", scope=ANA) as run:
            run.remember(f"Summary: see {text.split()[-1]}", derived_from=[source.id])
    clock.advance(days=400)
    assert [question.item.text for question in recall(store, "summary").questions] == ["Summary: see fridge"]


def test_old_memories_take_no_place_from_fresh_ones(store, clock):
    for number in range(12):
        remember(store, f"Spare key {number}")
    clock.advance(days=400)
    fresh = [
        remember(store, f"The {where} has one more spare key, under a pot") for where in ("shed", "barn")
    ]
    found = recall(store, "spare key", limit=3)
    assert {item.id for item in found.items} == {note.id for note in fresh}
    assert 0 < len(found.questions) <= 3 and found.more


@pytest.mark.parametrize("is_turn", [False, True])
def test_an_answer_ends_the_asking(store, clock, is_turn):
    say(store, LOCKER) if is_turn else remember(store, LOCKER)
    clock.advance(days=800)
    with store.run("support", scope=ANA) as run:
        [question] = run.recall("spare key").questions
        run.answer(question, True, evidence=run.observe("Yes, it is.", origin="user"))
    found = recall(store, "spare key")
    assert ([item.text for item in found.items], found.questions) == ([LOCKER], [])


def test_both_sides_of_a_conversation_last_alike(store, clock):
    turns = say(store, "The kettle arrived broken.", "Your refund for the kettle was issued.")
    assert [days_of(turn, clock) for turn in turns] == [365, 365]


def test_an_approved_turn_lasts_as_history(store, clock):
    with store.run("support", scope={"team": "desk"}) as run:
        [turn] = run.ingest([{"role": "user", "content": "Always put the invoice on top."}])
    assert turn.state is State.PENDING
    assert days_of(approve(store, turn), clock) == 365


@pytest.mark.parametrize(
    ("fields", "policy", "days"),
    [
        ({"key": "allergy"}, {}, 36_500),
        ({"key": "allergy", "origin": "agent"}, {}, 36_500),
        ({"key": "plan"}, {}, 365),
        ({"key": "status"}, {}, 30),
        ({"key": "allergy"}, {"life": {"fact": 7}}, 7),
        ({"key": "status"}, {"life": {"fact": 200}}, 200),
        ({"key": "shoe"}, {"attributes": {"shoe": {"days": 500}}}, 500),
        ({"key": "allergy", "kind": "inference"}, {}, 30),
    ],
)
def test_a_lifetime_follows_the_attribute_within_what_the_policy_sets(
    open_store, clock, fields, policy, days
):
    note = remember(open_store(policy=policy), "It is seven", **{"kind": "fact"} | fields)
    assert days_of(note, clock) == days


@pytest.mark.parametrize("origin", ["user", "agent"])
def test_an_allergy_lasts_with_no_key(reading, clock, origin):
    note = remember(reading, "The customer is allergic to shellfish.", origin=origin)
    clock.advance(days=2000)
    assert recalled(reading, "Does she have any allergies?") == [note.id]


def test_the_same_in_other_words_takes_the_place_of_the_question(reading, clock):
    say(reading, "I work at Siemens.")
    clock.advance(days=700)
    [again] = say(reading, "My employer is Siemens.")
    clock.advance(days=100)
    found = recall(reading, "Who do I work for?")
    assert ([item.id for item in found.items], found.questions) == ([again.id], [])


def test_an_old_value_is_not_asked_about_once_it_is_outdated(reading, clock):
    say(reading, "I live in Lisbon.")
    clock.advance(days=700)
    say(reading, "I've moved to York.")
    for _ in range(2):
        clock.advance(days=700)
        prompt = recall(reading, "Where do I live?").prompt()
        assert "York" in prompt and "Lisbon" not in prompt


def test_a_memory_that_was_stored_unread_gets_its_lifetime_from_its_own_date(tmp_path, clock):
    with memvouch.open(tmp_path / "old.db", clock=clock, reader=None) as store:
        note = remember(store, "The customer is allergic to shellfish.", kind="fact")
    assert days_of(note, clock) == 90
    clock.advance(days=200)
    with memvouch.open(tmp_path / "old.db", clock=clock) as store:
        assert recalled(store, "Does she have any allergies?") == [note.id]
        assert store.memories.get(note.id).review_at == note.observed_at + timedelta(36_500)
        assert store.ledger.verify().ok
