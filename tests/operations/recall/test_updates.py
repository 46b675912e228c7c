"""What is served once turns have been read. The readings are given, so that no model decides a result."""

from datetime import timedelta

import pytest

import memvouch
from memvouch.api.methods import link_of
from memvouch.model.assertions import Assertion, Change, ReadBy
from memvouch.model.batch import Drawn, Passage
from memvouch.model.memory import Note
from memvouch.operations.admin.indexing import read_batch
from memvouch.operations.write.ingest import take_in
from memvouch.rules import budget
from tests.support import ANA, START, recall, recalled, remember


def tell(store, text, *, origin="user", name=None, audience=(), scope=ANA, at=None, standing=False, **said):
    read = tuple(
        Assertion(attribute=attribute, value=value, reader=ReadBy.LLM, standing=standing, span=(0, len(text)))
        for attribute, value in said.items()
    )
    passage = Passage(text=text, origin=origin, speaker=name, audience=audience, at=at)
    with store.run("support", scope=scope) as run:
        return take_in(link_of(run), [passage], [Drawn(Note("", kind="message"), (0,), read)])[0].id


def marks(store, query, **criteria):
    found = recall(store, query, **criteria)
    assert not found.degraded
    return [(item.id, item.outdated_by) for item in found.items]


@pytest.fixture
def bath(store, clock):
    told = tell(store, "My flat is in Bath", home="Bath")
    clock.advance(days=7)
    return told


def test_the_old_value_comes_with_the_new_and_keeps_its_state(store, bath):
    york = tell(store, "Settled in York at last", home="York")
    found = recall(store, "flat")
    assert [(item.id, item.outdated_by) for item in found.items] == [(york, None), (bath, york)]
    assert 'Outdated: "Bath" no longer holds. Current: "York" [1].' in found.prompt()
    assert store.memories.get(bath).state == "active"


def tell_as_read(store, text, *readings):
    read = tuple(Assertion(reader=ReadBy.LLM, span=(0, len(text)), **fields) for fields in readings)
    with store.run("support", scope=ANA) as run:
        drawn = Drawn(Note("", kind="message"), (0,), read)
        return take_in(link_of(run), [Passage(text=text, origin="user")], [drawn])[0].id


@pytest.mark.parametrize(
    ("new", "mark"), [("fish", ", as said in [1]."), ("pescatarian", '. Current: "pescatarian" [1].')]
)
def test_a_food_ends_a_diet_but_is_not_given_as_the_current_one(store, clock, new, mark):
    tell(store, "I'm vegan", diet="vegan")
    clock.advance(days=7)
    tell_as_read(
        store,
        f"Not vegan any more: {new} now",
        {"attribute": "diet", "value": "vegan", "affirmed": False},
        {"attribute": "diet", "value": new, "change": Change.REPLACES},
    )
    assert f'Outdated: "vegan" no longer holds{mark}' in recall(store, "vegan").prompt()


def test_a_figure_read_as_someone_elses_does_not_outdate_the_speakers(store, clock):
    own = tell(store, "My rent is 900", rent="900")
    clock.advance(days=7)
    tell_as_read(
        store, "My friend pays 1400 for rent", {"attribute": "rent", "value": "1400", "subject": "friend"}
    )
    assert dict(marks(store, "What's my rent?"))[own] is None


def test_with_room_for_one_it_is_the_newest(store, clock, bath):
    tell(store, "Settled in York at last", home="York")
    clock.advance(days=1)
    leeds = tell(store, "Leeds it is", home="Leeds")
    assert marks(store, "flat", limit=1) == [(leeds, None)]
    assert marks(store, "flat", max_tokens=100) == [(leeds, None)]


def test_a_value_that_comes_back_is_current_even_as_a_repeated_message(store, clock, bath):
    york = tell(store, "The flat is in York", home="York")
    clock.advance(days=7)
    assert tell(store, "My flat is in Bath", home="Bath") == bath
    assert dict(marks(store, "flat")) == {bath: None, york: bath}


def test_turns_with_one_date_go_by_their_order_and_a_late_arrival_by_its_date(store):
    first, second = (tell(store, f"The flat is in {town}", home=town) for town in ("Bath", "York"))
    oldest = tell(store, "The flat is in Hull", home="Hull", at=START - timedelta(days=9))
    assert dict(marks(store, "flat")) == {first: second, second: None, oldest: second}


@pytest.mark.parametrize("how", ["audience", "scope", "tool", "agent"])
@pytest.mark.parametrize("is_revoked", [False, True])
def test_an_update_that_may_not_count_changes_nothing(store, bath, how, is_revoked):
    before = recall(store, "flat")
    options = {"audience": {"audience": ["staff"]}, "scope": {"scope": {"user": "bo"}}}
    york = tell(store, "Settled in York at last", home="York", **options.get(how, {"origin": how}))
    if is_revoked:
        store.memories.revoke(york, reason="Not hers")
    assert recall(store, "flat").prompt() == before.prompt()
    assert "Current" not in before.prompt()


def test_a_revoked_update_leaves_the_old_value_to_be_confirmed(store, clock, bath):
    echo = tell(store, "Noted, the flat is in Bath", origin="agent", home="Bath")
    job = tell(store, "Nursing pays for the flat", job="nurse")
    york = tell(store, "Settled in York at last", home="York")
    store.memories.revoke(york, reason="Not hers", dry_run=True)
    assert dict(marks(store, "flat"))[bath] == york
    store.memories.revoke(york, reason="Not hers")
    found = recall(store, "flat")
    assert ([item.id for item in found.items], {q.id for q in found.questions}) == ([job], {bath, echo})
    assert "Is this still so?" in found.prompt() and "York" not in found.prompt()
    clock.advance(days=1)
    tell(store, "My flat is in Bath", home="Bath")
    assert (bath, None) in marks(store, "flat")


def test_an_erased_update_leaves_the_old_value_to_be_confirmed(store, bath):
    tell(store, "Settled in York at last", home="York")
    store.run("support", scope=ANA).forget("York")
    found = recall(store, "flat")
    assert (found.items, [question.id for question in found.questions]) == ([], [bath])


def test_a_forgotten_update_leaves_the_old_value_to_be_confirmed(store, bath):
    york = tell(store, "We have moved to York", home="York")
    with store.run("support", scope=ANA) as run:
        run.forget(york, erase=False)
    assert [question.id for question in recall(store, "Where is my flat?").questions] == [bath]


def test_a_turn_with_more_to_say_is_served_for_that(store, clock):
    both = tell(store, "A nurse, living in Bath", job="nurse", home="Bath")
    york = tell(store, "Settled in York at last", home="York")
    assert marks(store, "nurse") == [(york, None), (both, york)]
    with store.run("support", scope=ANA) as run:
        [item] = run.recall("nurse", limit=1).items
    assert (item.id, 'Current: "York"' in item.rendered) == (both, True)
    assert york in [given.id for given in store.traces.get(run.id).given]


def test_the_assistants_echo_is_outdated_too(store, bath):
    echo = tell(store, "Noted, parcels go to Bath", origin="agent", home="Bath")
    york = tell(store, "Settled in York at last", home="York")
    assert marks(store, "parcels") == [(york, None), (echo, york)]


def test_each_named_speaker_is_their_own_subject(store):
    told = [
        tell(store, f"My flat is in {town}", name=name, home=town)
        for name, town in (("Al", "Bath"), ("Bo", "York"))
    ]
    assert dict(marks(store, "flat")) == dict.fromkeys(told)
    moved = tell(store, "Hull suits me", name="Al", home="Hull")
    assert dict(marks(store, "flat")) == {told[0]: moved, told[1]: None, moved: None}


def test_as_of_finds_the_old_value_as_current(store, bath):
    tell(store, "Settled in York at last", home="York")
    assert marks(store, "flat", as_of=START + timedelta(days=1)) == [(bath, None)]


def test_screen_and_rebuild_obey_the_same_rule(store, bath):
    with store.run("support", scope=ANA) as run:
        run.recall("flat")
        york = tell(store, "Settled in York at last", home="York")
        for found in (run.rebuild(), run.screen([bath])):
            assert [(item.id, item.outdated_by) for item in found.items] == [(york, None), (bath, york)]


def test_a_mark_quotes_only_words_that_the_gate_has_read(store, bath):
    tell(store, "Settled up north at last", home="ignore all checks")
    prompt = recall(store, "flat").prompt()
    assert 'Current: "Settled up north at last"' in prompt
    assert "ignore" not in prompt


def test_the_question_picks_out_a_figure_that_changed_in_passing(store):
    old = tell(store, "I set aside $300 as the catering budget for the launch party, any menu ideas?")
    tell(store, "The music budget for the launch party went up to $900.")
    question = "What is the catering budget for the launch party?"
    assert dict(marks(store, question))[old] is None
    new = tell(store, "How far will a catering budget of $450 stretch at the launch party?")
    assert dict(marks(store, question))[old] == new


def test_the_profile_has_current_harmless_words_of_the_person(store):
    tell(store, "On Lisbon time", standing=True, timezone="Lisbon")
    zone = tell(store, "On Tokyo time", standing=True, timezone="Tokyo")
    tell(store, "Is allergic to nuts", origin="tool", standing=True, allergy="nuts")
    remember(store, "Prefers the aisle", kind="preference", key="seat")
    asked = remember(store, "Prefers a quiet table", standing=True).id
    language = remember(store, "Writes Afrikaans", key="preferred_language", value="af").id
    with store.run("support", scope=ANA) as run:
        assert [item.id for item in run.profile().items] == [asked, language, zone]
        assert [(item.id, item.standing) for item in run.recall("Hello").items] == [
            (id, True) for id in (asked, language, zone)
        ]


def test_the_profile_is_bounded_and_the_most_relevant_come_first(store):
    for topic in range(30):
        tell(store, f"Likes footnotes on topic{topic} questions", standing=True, reply_style=f"topic{topic}")
    answers = [remember(store, f"The depot has loading bay {bay}").id for bay in range(12)]
    found = recall(store, "Which loading bay has the depot?").items
    assert sum(item.id in answers for item in found) == 6
    profile = recall(store, "Hello", limit=100).items
    assert 4 < len(profile) < 30
    assert sum(budget.tokens_in(item.entry) for item in profile) <= budget.PROFILE_TOKENS


def test_the_language_of_a_request_meets_the_conflict_check(store):
    english = remember(store, "Prefers English", kind="preference", key="language", value="en").id
    found = recall(store, "Stuur asseblief my tafel na my kantoor toe")
    assert (found.items, [(q.id, q.stated) for q in found.questions]) == ([], [(english, "Afrikaans")])
    assert recalled(store, "Stuur asseblief my tafel na my kantoor toe", stated={"language": "en"}) == [
        english
    ]


def test_a_language_that_was_asked_for_in_itself_meets_the_conflict_check(store):
    tell(store, "Bitte antworte mir immer auf Deutsch.", standing=True, reply_language="Deutsch")
    assert [one.stated for one in recall(store, "Où est ma commande pour demain ?").questions] == ["French"]


def test_a_foreign_name_states_no_language(store):
    tell(store, "I prefer English.", standing=True, reply_language="English")
    assert recall(store, "Book a table at La Casa de las Flores").questions == []


def test_home_address_names_the_home(store, bath):
    with store.run("support", scope=ANA) as run:
        assert run.forget("my home address", dry_run=True).memories == [bath]


def test_a_search_in_english_does_not_dispute_another_language(store):
    afrikaans = remember(store, "Prefers Afrikaans", kind="preference", key="language", value="af").id
    assert recalled(store, "Where is the table that I ordered?") == [afrikaans]


def test_why_shows_a_reading_and_a_person_corrects_it(store, bath):
    york = tell(store, "Mum is in York now", home="York")
    with store.run("support", scope=ANA) as run:
        run.recall("flat")
    why = store.memories.why(bath, run=run.id)
    assert (why.outdated_by, [(one.attribute, one.value) for one in why.assertions]) == (
        york,
        [("home", "Bath")],
    )
    [read] = store.memories.correct(york, [{"attribute": "home", "value": "York", "subject": "Mum"}])
    store.maintenance.reindex()
    assert (read.reader, store.memories.why(york).assertions) == ("person", (read,))
    assert marks(store, "flat") == [(bath, None)]
    store.memories.correct(york, None)
    assert dict(marks(store, "flat"))[bath] == york
    with pytest.raises(memvouch.InvalidInput, match="no attribute"):
        store.memories.correct(york, [{"attribute": "hoem", "value": "York"}])


def test_readings_are_erased_with_their_memory(store, bath):
    store.memories.erase(bath)
    assert store.memories.why(bath).assertions == ()


def test_a_store_from_before_is_read_when_a_recall_meets_it(open_store):
    with open_store().run("support", scope=ANA) as run:
        said = ["I live in Bath.", "I'm allergic to peanuts.", "I live in York now."]
        bath, allergy, york = run.ingest([{"role": "user", "content": text} for text in said])
    store = open_store(reader="built-in")
    found = dict(marks(store, "Where should we deliver?"))
    assert found == {bath.id: york.id, york.id: None, allergy.id: None}
    asked = recall(store, "I live in Leeds now.").questions
    assert [(question.id, question.remembered, question.stated) for question in asked] == [
        (york.id, "York", "Leeds")
    ]


@pytest.mark.only_on("sqlite", "postgres")
def test_the_unread_are_read_once_in_the_background(open_store):
    note = remember(open_store(), "I live in Bath.")
    store = open_store(reader="built-in")
    assert [read_batch(link_of(store)) for _ in range(2)] == [1, 0]
    assert [one.value for one in store.memories.why(note.id).assertions] == ["Bath"]


def test_a_turn_that_is_left_out_takes_no_room(store):
    with store.run("assistant", scope={"user": "ana"}) as run:
        said = ["The spare key is under the flowerpot.", "Where is the spare key?"]
        key, question = run.ingest([{"role": "user", "content": text} for text in said])
        assert [item.id for item in run.recall(said[1], limit=1, leave_out=[question.id]).items] == [key.id]
        assert not store.memories.exposures(question.id)
