"""What a person is shown of what the agent knows."""

import pytest

import memvouch
from memvouch.api.methods import link_of
from memvouch.operations.inspect.knowledge import knowledge, preview
from tests.support import ANA, recall, remember

NORTH = ANA | {"shop": "north"}


def test_a_preview_is_what_a_run_would_get_and_exposes_nothing(store):
    desk = remember(store, "The desk is oak")
    remember(store, "Has a nut allergy", key="allergy", value="nuts")
    shown = preview(link_of(store), ANA, "What is the desk made of?").given.prompt()
    assert store.memories.exposures(desk.id) == []
    assert "oak" in shown and shown == recall(store, "What is the desk made of?").prompt()


def test_neither_shows_what_the_callers_grants_do_not_reach(store):
    remember(store, "The secret desk is pine", key="wood", value="pine")
    remember(store, "The secret desk is locked", scope=NORTH, audience="staff", key="lock", value="on")
    remember(store, "The desk is by the door", scope=NORTH, key="place", value="door")
    store.access.grant("lou", role="reviewer", scope=NORTH)
    lou = link_of(store.acting_as("lou"))
    for seen in (preview(lou, NORTH, "Which desk?"), knowledge(lou, ANA)):
        assert "door" in repr(seen) and "secret" not in repr(seen)
    with pytest.raises(memvouch.Forbidden):
        preview(lou, ANA)


def test_an_update_marks_the_value_that_it_ends_and_not_the_rest_of_its_memory(store, clock):
    for words, values in (
        ("I live in Leeds. I am allergic to wool.", {"home": "Leeds", "allergy": "wool"}),
        ("We have moved to York.", {"home": "York"}),
    ):
        clock.advance(days=1)
        read = [{"attribute": name, "value": value} for name, value in values.items()]
        store.memories.correct(remember(store, words).id, read)
    marked = {one.assertion.value: one.outdated for one in knowledge(link_of(store), ANA).tellings}
    assert marked == {"Leeds": True, "wool": False, "York": False}
