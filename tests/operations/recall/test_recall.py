"""Conflicts, questions, explanations, and recall without a model."""

import pytest

import memvouch
from memvouch import Check, State
from memvouch.api.methods import link_of
from tests.support import ANA, WordEmbedder, recall, recalled, released, remember

SHOP = {**ANA, "app": "shop"}


def prefer(store, value, **fields):
    return remember(store, f"Prefers {value}", kind="preference", key="channel", value=value, **fields)


def test_an_unrelated_question_gets_nothing_but_keyed_preferences(store):
    remember(store, "Her office is in the Harbour building")
    assert recalled(store, "boiling point of nitrogen") == []
    channel = prefer(store, "email")
    assert recalled(store, "boiling point of nitrogen") == [channel.id]


def test_many_preferences_never_crowd_out_the_best_match(store):
    for number in range(12):
        remember(store, f"Likes option {number}", kind="preference", key=f"option{number}", value="yes")
    office = remember(store, "Her office is in the Harbour building")
    assert recalled(store, "office", limit=1) == [office.id]


def test_the_narrowest_scope_wins_a_key_even_when_its_words_do_not_match(store):
    remember(store, "Her plan is Gold", key="plan", value="Gold")
    narrow = remember(store, "Trial subscription", key="plan", value="Trial", scope=SHOP)
    assert recalled(store, "Gold", scope=SHOP) == [narrow.id]


def test_a_tie_between_scopes_becomes_a_question_that_an_answer_settles(store):
    tied = [prefer(store, "email").id, prefer(store, "phone", scope={"app": "shop"}).id]
    with store.run("support", scope=SHOP, write_scope=ANA) as run:
        found = run.recall("hello")
        assert (found.items, [sorted(q.memory_ids) for q in found.questions]) == ([], [sorted(tied)])
        assert [item.value for item in run.recall("hello", stated={"channel": "phone"}).items] == ["phone"]
        run.answer(found.questions[0], "post", evidence=run.observe("By post", origin="user"))
        settled = run.recall("hello")
    assert ([item.value for item in settled.items], settled.questions) == (["post"], [])


def test_a_blank_answer_replaces_no_value(store):
    note = prefer(store, "email")
    with store.run("support", scope=ANA) as run:
        [question] = run.recall("hello", stated={"channel": "phone"}).questions
        with pytest.raises(memvouch.InvalidInput, match="The answer"):
            run.answer(question, " ", evidence=run.observe("Hm", origin="user"))
    assert recalled(store, "hello") == [note.id]


def test_a_fact_that_the_record_contradicts_is_withheld_and_flagged(store):
    plan = remember(store, "Her plan is Gold", key="plan", value="Gold")
    assert recalled(store, "plan", records={"plan": "gold"}, stated={"plan": "Basic"}) == [plan.id]
    assert recall(store, "plan", records={"plan": "Basic"}) == memvouch.Recall()
    assert [(memory.id, memory.state) for memory in store.review.defects()] == [(plan.id, State.ACTIVE)]


def test_an_episode_that_conflicts_is_supplied_with_the_conflict_stated(store):
    released(store, "The gateway had changed that morning", kind="episode", key="gateway", value="changed")
    [item] = recall(store, "gateway", records={"gateway": "unchanged"}).items
    assert "observed as unchanged now" in item.conflict
    assert item.conflict in item.rendered


def test_a_due_preference_becomes_a_question_and_a_yes_renews_it(store, clock):
    note = prefer(store, "email")
    clock.advance(days=365)
    assert store.review.queue() == []
    with store.run("support", scope=ANA) as run:
        found = run.recall("hello")
        assert (found.items, [question.id for question in found.questions]) == ([], [note.id])
        answer = run.answer(found.questions[0], "email", evidence=run.observe("Yes", origin="user"))
    assert (answer.id, answer.state) == (note.id, State.ACTIVE)


def test_an_inference_is_only_a_question_and_counts_as_given(store):
    guess = remember(store, "She teaches chemistry", kind="inference", origin="agent")
    with store.run("support", scope=ANA) as run:
        found = run.recall("chemistry")
        assert (found.items, [question.id for question in found.questions]) == ([], [guess.id])
        fact = run.answer(guess.id, guess.text, evidence=run.observe("I do", origin="user"))
        assert run.recall("chemistry").questions == []
    assert [exposure.run_id for exposure in store.memories.exposures(guess.id)] == [run.id]
    assert recalled(store, "chemistry") == [fact.id]
    assert store.memories.revoke(guess.id, reason="nosy").memories == [guess.id, fact.id]


def test_a_question_is_no_side_door(store, clock):
    prefer(store, "email", audience="staff")
    released(
        store, "Wants parcels wrapped", kind="preference", key="parcels", value="wrapped", risk="instruction"
    )
    assert recall(store, "parcels", stated={"channel": "post", "parcels": "bare"}) == memvouch.Recall()
    clock.advance(days=400)
    assert recall(store, "parcels") == memvouch.Recall()


def test_a_run_cannot_answer_a_question_that_it_was_not_asked(store):
    hidden = prefer(store, "email", audience="staff")
    with store.run("support", scope=ANA) as run, pytest.raises(memvouch.NotFound):
        run.answer(hidden.id, "email", evidence="so I heard")


def test_as_of_gives_a_harmless_value_that_was_fresh_then(store, clock):
    note, then = remember(store, "Her plan is Gold", key="plan", value="Gold"), clock.now
    clock.advance(days=365)
    assert recalled(store, "plan", as_of=then) == [note.id]
    assert recalled(store, "plan") == recalled(store, "plan", as_of=note.review_at) == []
    assert store.memories.get(note.id).state is State.DUE


def test_what_the_rules_stop_late_leaves_room_for_the_next_best(store):
    source = remember(store, "A source", depends_on="feed")
    with store.run("summariser", scope=ANA) as run:
        run.remember_all([memvouch.Note(f"Parcel depot {n}", derived_from=[source.id]) for n in range(5)])
    weaker = remember(store, "A parcel came for her neighbour last week, wet from the rain")
    store.memories.source_changed("feed")
    assert recalled(store, "parcel depot", limit=1) == [weaker.id]


def test_why_explains_a_miss(store):
    expected = {
        remember(store, "The office lift", scope={"user": "bo"}).id: (Check.PERMISSION, "scope"),
        remember(store, "The office flooded", kind="episode").id: (Check.FRESHNESS, "pending"),
        remember(store, "She has a cat").id: (Check.RELEVANCE, "did not match"),
    }
    with store.run("support", scope=ANA) as run:
        run.recall("office")
    expected[remember(store, "The office is closed").id] = (None, "written after")
    for id, (check, words) in expected.items():
        why = store.memories.why(id, run=run.id)
        assert (why.supplied, why.stopped_at, words in why.reason) == (False, check, True)


def test_a_trace_keeps_a_bounded_list_of_what_was_withheld(store):
    with store.run("support", scope=ANA, versions={"model": "m1"}) as run:
        seen = run.observe("manifest", origin="tool")
        notes = run.remember_all(
            [memvouch.Note(f"Parcel {n}", evidence=seen, audience="staff") for n in range(60)]
        )
        run.recall("parcel")
    trace = store.traces.get(run.id)
    [step] = trace.recalls
    assert (step.funnel.withheld[Check.PERMISSION], len(step.withheld_ids[Check.PERMISSION])) == (60, 10)
    assert {store.memories.why(note.id, run=run.id).stopped_at for note in notes} == {Check.PERMISSION}
    assert (trace.run.versions, trace.written) == ({"model": "m1"}, [note.id for note in notes])


def test_screen_governs_another_retrievers_candidates(store):
    good, revoked = remember(store, "The till is by the door"), remember(store, "The safe is open")
    other_order = remember(store, "It was late", about={"order": "17"})
    store.memories.revoke(revoked.id, reason="wrong")
    with store.run("support", scope=ANA) as run:
        found = run.screen([revoked.id, other_order.id, good.id, good.id], about={"order": "42"})
    assert [item.id for item in found.items] == [good.id]
    assert [given.id for given in store.traces.get(run.id).given] == [good.id]


class Meaning(WordEmbedder):
    """Knows one synonym, and may be out of reach."""

    name = "test-meaning"
    missing = False

    def __call__(self, texts):
        if self.missing:
            raise memvouch.ModelUnavailable("The model cannot be fetched.")
        return super().__call__([text.replace("automobile", "vehicle") for text in texts])


def test_without_its_model_keywords_carry_on_and_vectors_are_filled_in_later(open_store, caplog):
    embedder = Meaning()
    embedder.missing = True
    store = open_store(embedder=embedder)
    note = remember(store, "An automobile")
    assert (recalled(store, "automobile"), recalled(store, "vehicle")) == ([note.id], [])
    assert caplog.text.count("Keyword search carries on") == 1
    embedder.missing = False
    assert recalled(store, "vehicle") == [note.id]


@pytest.mark.only_on("sqlite", "postgres")
def test_changing_the_embedder_reindexes_safely_and_shows_in_traces(store, open_store, backend):
    note, changed = remember(store, "An automobile"), open_store(embedder=Meaning())
    changed.maintenance.reindex()
    assert backend.sql("SELECT embedder FROM vectors") == [("test-meaning",)]
    with changed.run("support", scope=ANA) as run:
        assert [item.id for item in run.recall("vehicle").items] == [note.id]
    assert changed.traces.get(run.id).recalls[0].retrieval == "keywords+test-meaning"
    assert recalled(store, "automobile") == [note.id]


@pytest.mark.only_on("sqlite", "postgres")
def test_a_reranker_reorders_and_is_shown_only_what_may_be_read(open_store):
    seen = []

    def reranker(query, texts):
        seen.extend(texts)
        return [100.0 * ("rain" in text) for text in texts]

    reranker.name = "test-reranker"
    store = open_store(reranker=reranker)
    remember(store, "Parcel depot")
    remember(store, "Parcel depot secret", audience="staff")
    weaker = remember(store, "A parcel came to the depot last week, wet from the rain")
    assert recalled(store, "parcel depot", limit=1) == [weaker.id]
    assert len(seen) == 2


@pytest.mark.only_on("sqlite", "postgres")
def test_the_cache_stays_under_its_cap(open_store):
    store = open_store(cache_bytes=30_000)
    for number in range(20):
        note = remember(store, "The till is by the door", scope={"shop": str(number)})
        assert recalled(store, "till", scope=note.scope) == [note.id]
    assert 0 < link_of(store).engine.cache.nbytes <= 30_000
