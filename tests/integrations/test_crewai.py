import pytest

import memvouch
from tests.integrations import chats
from tests.integrations.support import RULE
from tests.support import remember

SCOPE = {"user": "ana"}
KEY, QUESTION = "The spare key is under the blue flowerpot.", "Where is the spare key?"
SEARCH = ("search_memory", {"queries": [QUESTION]})


def crew(store, scope=SCOPE, **options):
    return chats.crewai(store.run("crew", scope=scope), **options)


def test_a_result_reaches_the_next_kickoff_in_its_scope(store):
    crew(store)("Look round the garden.", reply=KEY)
    before, after = crew(store)(QUESTION, SEARCH, copied=True)
    assert f"unverified: {KEY}" in before
    assert after.count("flowerpot") == 2
    assert "flowerpot" not in str(crew(store, {"user": "ben"})(QUESTION, SEARCH))


def test_a_result_that_rewords_a_note_is_taken_back_with_it(store):
    note, say = remember(store, KEY, scope=SCOPE), crew(store)
    say(QUESTION, reply="Lift the blue flowerpot to find the spare key.")
    assert "Lift the blue" in crew(store, read_only=True)(QUESTION)[0]
    store.memories.revoke(note.id, reason="Wrong.")
    assert "pot" not in str(say(QUESTION, SEARCH))


def test_a_result_of_its_own_keeps_its_date_and_outlives_what_was_recalled(store, clock):
    note = remember(store, KEY, scope=SCOPE)
    clock.advance(days=3)
    assert "flowerpot" in crew(store)(QUESTION, reply="The neighbour has the spare key.")[0]
    store.memories.revoke(note.id, reason="Wrong.")
    [result] = store.memories.list(containing="neighbour")
    assert (result.state, result.observed_at) == ("active", clock.now)


def test_the_model_is_told_when_its_note_is_held(store):
    save = [("save_to_memory", {"contents": [text]}) for text in (KEY, RULE)]
    _, saved, held = crew(store)("Take notes.", *save)
    assert "Held for a person" not in saved and "Held for a person" in held
    assert {note.text: note.state for note in store.memories.list()}.items() >= {
        KEY: "active",
        RULE: "pending",
    }.items()


def test_a_read_only_memory_keeps_nothing(store):
    say = crew(store, read_only=True)
    say(QUESTION, reply=KEY)
    assert (say.memory.remember(KEY), list(store.memories.list())) == (None, [])


def test_erasing_reaches_only_the_runs_scope(store):
    memory, other = crew(store).memory, remember(store, KEY, scope={"user": "ben"})
    key, _ = memory.remember_many([KEY, "The shed is painted green."])
    assert memory.forget(record_ids=[key.id]) == 1
    assert [match.record.content for match in memory.recall("key shed")] == ["The shed is painted green."]
    memory.reset()
    assert (memory.recall("key shed"), store.memories.get(other.id).state) == ([], "active")


@pytest.mark.parametrize(
    "call",
    [
        lambda memory: memory.remember(KEY, private=True, source="ana"),
        lambda memory: memory.remember(KEY, "/agent/researcher"),
        lambda memory: memory.recall(QUESTION, scope="/agent/researcher"),
        lambda memory: memory.scope("/agent/researcher"),
        lambda memory: memory.reset("/agent/researcher"),
        lambda memory: memory.forget(),
        lambda memory: memory.list_records(),
    ],
)
def test_what_it_cannot_honour_is_refused(store, call):
    with pytest.raises(memvouch.InvalidInput):
        call(crew(store).memory)
    assert list(store.memories.list()) == []
