"""`diagnose` names the narrowest thing to change. The five usual losses are in test_stories.py."""

import pytest

import memvouch
from tests.operations.learning.support import ASK, LESSON, WEB, lesson, task
from tests.support import approve, remember


@pytest.fixture
def known(store):
    return approve(store, lesson(store))


def found(store, run, lesson=None):
    diagnosis = store.feedback.diagnose(run.id, lesson=lesson)
    return diagnosis.lost, diagnosis.change


def test_a_host_that_never_recalled_is_not_blamed_on_the_record(store, known):
    run = store.run("coder", scope=WEB)
    assert found(store, run, known.id) == ("not_retrieved", "adapter")
    with pytest.raises(memvouch.InvalidInput, match="Name the lesson"):
        found(store, run)


def test_a_miss_by_search_or_for_room_points_to_retrieval(store, known):
    assert found(store, task(store, query="Deploy to staging"), known.id) == ("not_retrieved", "retrieval")
    remember(store, ASK, scope=WEB, kind="fact", origin="tool")
    with store.run("coder", scope=WEB) as run:
        run.recall(ASK, max_tokens=60)
    diagnosis = store.feedback.diagnose(run.id, lesson=known.id)
    assert (diagnosis.check, diagnosis.change) == ("budget", "retrieval")


def test_use_is_not_guessed_from_retrieval(store, known):
    assert found(store, task(store, outcome="failure")) == ("use_unknown", "adapter")


def test_a_lesson_that_was_followed_in_vain_or_misapplied_points_to_the_record(store, known):
    assert found(store, task(store, outcome="failure", followed=[known.id])) == ("did_not_work", "record")
    assert found(store, task(store, outcome="failure", misapplied=[known.id])) == ("misapplied", "record")
    assert found(store, task(store, outcome="success", followed=[known.id])) == ("not_lost", "nothing")


def test_the_model_is_named_only_after_several_prompts_have_failed(store, known):
    def ignore(prompt):
        run = task(store, opening={"versions": {"prompt": prompt}}, outcome="failure", ignored=[known.id])
        return found(store, run)[1]

    assert [ignore(prompt) for prompt in ("1", "1", "1", "2", "3")] == [*["prompt"] * 4, "model"]


def test_a_runs_own_correction_does_not_hide_the_earlier_lesson_that_it_repeats(store):
    waiting = lesson(store)
    run = task(store, outcome="failure", correction=f"Remember this. {LESSON}")
    diagnosis = store.feedback.diagnose(run.id)
    assert (diagnosis.lesson, diagnosis.lost, diagnosis.check) == (waiting.id, "not_retrieved", "freshness")


def test_an_unrelated_lesson_is_not_taken_for_the_one_described(store, known):
    diagnosis = store.feedback.diagnose(task(store).id, lesson="Migrate the database before seeding fixtures")
    assert (diagnosis.lesson, diagnosis.lost) == (None, "never_written")
