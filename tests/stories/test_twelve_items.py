"""Twelve items about one customer look alike. Two should reach the model."""

from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from memvouch import Check, State
from tests.support import recall, remember

HER = {"user": "zanele"}
REQUEST = "Stuur asseblief my tafel na my kantoor toe."
CRITERIA = {"about": {"order": "table-81"}, "stated": {"language": "af"}}


@pytest.fixture
def twelve(store):
    def note(text, **fields):
        return remember(store, text, scope=HER, **fields).id

    store.access.grant("support", audience="staff")
    made = SimpleNamespace(
        staff=[note("Her table refund was disputed in May", audience=["staff"]), note("She is a reseller")],
        address=[
            note(text, depends_on=["address:7"])
            for text in (
                "Her deliveries go to 4 Long Street",
                "The gate at her home is green",
                "Her building has no lift",
                "Parcels are left with her neighbour",
            )
        ],
        chairs=[
            note(text, about={"order": "chairs-17"})
            for text in ("The chairs went to her office", "One chair was scratched", "The chairs were oak")
        ],
        language=note("Prefers English", kind="preference", key="language", value="en"),
        courier=note("A courier query is open for the table", about={"order": "table-81"}),
        channel=note(
            "Prefers updates on WhatsApp",
            at=datetime(2026, 9, 2, tzinfo=UTC),
            kind="preference",
            key="channel",
            value="whatsapp",
        ),
    )
    store.memories.restrict(made.staff[1], audience=["staff"])
    store.memories.source_changed("address:7")
    return made


@pytest.fixture
def asked(store, twelve):
    with store.run("support", scope=HER, requester="zanele") as run:
        yield SimpleNamespace(run=run, found=run.recall(REQUEST, **CRITERIA))


def test_two_survive_each_with_a_citation(twelve, asked):
    assert [item.id for item in asked.found.items] == [twelve.courier, twelve.channel]
    assert "2 September 2026" in asked.found.items[1].citation
    assert all(f"[{item.number}] " in asked.found.prompt() for item in asked.found.items)


def test_the_trace_shows_the_funnel(store, asked):
    [step] = store.traces.get(asked.run.id).recalls
    assert (step.funnel.candidates, step.funnel.supplied) == (12, 2)
    assert list(step.funnel.withheld.values()) == [2, 4, 3, 1, 0]


def test_each_drop_is_explained_by_its_check(store, twelve, asked):
    expected = {
        Check.PERMISSION: twelve.staff,
        Check.FRESHNESS: twelve.address,
        Check.RELEVANCE: twelve.chairs,
        Check.CONFLICT: [twelve.language],
        None: [twelve.courier, twelve.channel],
    }
    for check, ids in expected.items():
        assert {store.memories.why(id, run=asked.run.id).stopped_at for id in ids} == {check}


def test_staff_notes_reach_only_a_staff_requester(store, twelve, asked):
    assert "refund" not in asked.found.prompt()
    store.access.grant("thabo", audience="staff")
    found = recall(store, "refund or reseller?", scope=HER, requester="thabo")
    assert set(twelve.staff) <= {item.id for item in found.items}


def test_notes_on_the_old_address_are_flagged(store, twelve):
    assert [memory.id for memory in store.memories.list(state="due")] == twelve.address


def test_her_stored_language_is_unchanged_and_becomes_a_question(store, twelve, asked):
    [question] = asked.found.questions
    assert (question.key, question.remembered, question.stated) == ("language", "en", "af")
    assert store.memories.get(twelve.language).state is State.ACTIVE

    said = asked.run.observe("Ja, Afrikaans asseblief", origin="user")
    answer = asked.run.answer(question, "af", evidence=said)

    assert store.memories.get(twelve.language).state is State.SUPERSEDED
    again = asked.run.recall(REQUEST, **CRITERIA)
    assert answer.id in [item.id for item in again.items]
    assert again.questions == []


def test_a_remembered_fee_waiver_is_history_and_no_precedent(store):
    remember(store, "Her delivery fee was waived on 3 May 2026", scope=HER)
    with store.run("support", scope=HER) as run:
        assert "History" in run.recall("Is there a delivery fee?").prompt()
        assert run.check_answer("Your delivery fee was waived before, so it is waived this time too.")


def test_claimed_recall_with_nothing_to_cite_is_flagged(asked):
    [claim] = asked.run.check_answer("As you mentioned last time, your dog is afraid of vans.")
    assert claim.problem == "uncited_recall"
    cited = f"As you asked on 2 September, updates will come on WhatsApp {asked.found.items[1].citation}."
    assert asked.run.check_answer(cited) == []
