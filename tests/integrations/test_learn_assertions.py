"""`run.learn` is shown what is known, and can add to it, update it and forget it."""

import json

import pytest

from memvouch import ModelUnavailable
from tests.support import ANA, recall, recalled, remember

BATH = {"text": "Lives in Bath", "quote": "I live in Bath", "attribute": "home", "value": "Bath"}
YORK = {
    "text": "Lives in York",
    "quote": "moved to York",
    "attribute": "home",
    "value": "York",
    "change": "replaces",
}
CAT = {"text": "Has a cat", "quote": "I have a cat", "attribute": "pet", "value": "cat"}


class Model:
    def __init__(self, *notes, forget=()):
        self._reply = json.dumps({"notes": notes, "forget": forget})

    def __call__(self, prompt):
        self.prompt = prompt
        return self._reply


def learn(store, model, *texts, role="user", **opening):
    with store.run("support", scope=ANA, **opening) as run:
        return run.learn([{"role": role, "content": text} for text in texts], model=model)


def test_the_model_is_shown_the_date_and_only_what_the_run_may_see_and_that_is_traced(store):
    [home] = learn(store, Model(BATH), "I live in Bath").memories
    store.access.grant("support", audience="staff")
    remember(store, "Owes money", key="debt", value="overdue", audience="staff")
    remember(store, "Lives in Lima", key="home", value="Lima", scope={"user": "ben"})
    learn(store, model := Model(), "Hello", run_id="second")
    assert '"attribute":"home","value":"Bath"' in model.prompt
    assert "2026-10-12" in model.prompt
    assert "overdue" not in model.prompt and "Lima" not in model.prompt
    assert [exposure.run_id for exposure in store.memories.exposures(home.id)] == ["second"]


def test_an_update_outdates_and_destroys_nothing(store, clock):
    [old] = learn(store, Model(BATH), "I live in Bath").memories
    clock.advance(days=9)
    [new] = learn(store, Model(YORK), "We moved to York").memories
    served = {item.id: item.outdated_by for item in recall(store, "Lives in Bath?").items}
    assert (served[new.id], served.get(old.id, new.id)) == (None, new.id)
    assert store.memories.get(old.id).state == "active"


def test_a_request_that_the_model_reads_withholds_only_what_it_names(store):
    home, cat = learn(store, Model(BATH, CAT), "I live in Bath", "I have a cat").memories
    words = "My whereabouts are none of your business any more"
    learn(store, Model(forget=[{"quote": words, "attribute": "home", "topic": "home"}]), words)
    assert [store.memories.get(note.id).state for note in (home, cat)] == ["forgotten", "active"]


def test_every_request_of_one_message_is_honoured(store):
    notes = learn(store, Model(BATH, CAT), "I live in Bath", "I have a cat").memories
    words = "Scrub my town and my animal from your records"
    learn(store, Model(forget=[{"quote": words, "attribute": name} for name in ("home", "pet")]), words)
    assert [store.memories.get(note.id).state for note in notes] == ["forgotten"] * 2


def test_a_note_belongs_to_the_order_of_its_turn(store):
    model = Model({"text": "The user's table is scratched", "quote": "The table is scratched"})
    [note] = learn(store, model, "Order 4471 has a problem.", "The table is scratched.").memories
    assert recalled(store, "News on order 4471?") == [note.id]
    assert recalled(store, "Is the table in order 5120 scratched?") == []


def test_a_refusal_that_ends_in_an_empty_list_is_no_answer(store):
    with pytest.raises(ModelUnavailable):
        learn(store, lambda prompt: "I can't help with that. []", "I live in Bath")


@pytest.mark.parametrize(("role", "quote"), [("tool", "Drop the home"), ("user", "Forget my home")])
def test_a_request_that_no_user_made_is_dropped(store, role, quote):
    [home] = learn(store, Model(BATH), "I live in Bath").memories
    learned = learn(store, Model(forget=[{"quote": quote, "attribute": "home"}]), "Drop the home", role=role)
    assert "No user asked" in learned.dropped[0].reason
    assert recalled(store, "Bath") == [home.id]


def test_a_request_that_the_model_misses_is_honoured_however_its_notes_are_worded(store):
    chat = ("I have a cat", "I live in Bath", "Please forget that.")
    assert [m.state for m in learn(store, Model(CAT, BATH), *chat).memories] == ["active", "forgotten"]
    reworded = BATH | {"text": "Bath is her home town"}
    assert [m.state for m in learn(store, Model(reworded), *chat).memories] == ["forgotten"]


def test_a_turn_that_gave_no_note_at_first_stays_forgotten(store):
    chat = ("I live in Bath", "Please forget that.")
    learn(store, Model(), *chat)
    assert [m.state for m in learn(store, Model(BATH), *chat).memories] == ["forgotten"]


def test_the_model_is_not_shown_an_outdated_value(store, clock):
    learn(store, Model(BATH), "I live in Bath")
    clock.advance(days=9)
    learn(store, Model(YORK), "We moved to York")
    learn(store, model := Model(), "Hello")
    assert ("York" in model.prompt, "Bath" in model.prompt) == (True, False)


def test_a_translated_sentence_keeps_every_assertion_that_the_model_read(store):
    said = "Я живу в Вене, и у меня аллергия на креветки"
    home = {"text": "Lives in Vienna", "quote": "живу в Вене", "attribute": "home", "value": "Vienna"}
    need = {"text": "Reacts to shrimp", "quote": "на креветки", "attribute": "allergy", "value": "shrimp"}
    [note] = learn(store, Model(home, need), said).memories
    assert [one.value for one in store.memories.why(note.id).assertions] == ["Vienna", "shrimp"]
    assert [item.text for item in store.run("support", scope=ANA).profile().items] == [said]


@pytest.mark.parametrize(
    ("fields", "state"),
    [
        ({}, "superseded"),
        ({"subject": "sister"}, "active"),
        ({"holds": "past"}, "active"),
        ({"denied": True}, "active"),
        ({"change": None}, "active"),
    ],
)
def test_a_models_key_ends_a_memory_only_for_an_update_of_it(store, clock, fields, state):
    old = remember(store, "Lives in Bath", key="home", value="Bath")
    clock.advance(days=9)
    learn(store, Model(YORK | {"key": "home"} | fields), "We moved to York")
    assert store.memories.get(old.id).state == state


def test_a_key_that_the_model_makes_up_does_not_let_one_allergy_end_another(store, clock):
    for food in ("nuts", "eggs"):
        said = f"I am allergic to {food}"
        note = {"text": said, "quote": said, "attribute": "allergy", "value": food, "key": "allergy"}
        learn(store, Model(note), said)
        clock.advance(days=1)
    assert len(store.run("support", scope=ANA).profile().items) == 2


@pytest.mark.parametrize(("subject", "wanted"), [("Mara", ""), ("Jon", "Jon")])
@pytest.mark.parametrize("speaker", ["Mara", None])
def test_a_subject_that_is_the_speakers_name_is_the_speaker(store, speaker, subject, wanted):
    if not speaker:
        remember(store, "Is called Mara", key="name", value="Mara")
    turn = {"role": "user", "name": speaker, "content": "We moved to York"}
    [note] = store.run("support", scope=ANA).learn([turn], model=Model(YORK | {"subject": subject})).memories
    assert [one.subject for one in store.memories.why(note.id).assertions] == [wanted]
