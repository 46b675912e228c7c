"""`run.learn` is shown what is known, and can add to it, update it and forget it."""

import json

import pytest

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
