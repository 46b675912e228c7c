import zlib

import numpy as np
import pytest

from memvouch.model.assertions import Readings
from memvouch.model.limits import TRACED_IDS
from memvouch.model.vocabulary import Check
from memvouch.search.index import ScopeIndex
from memvouch.search.shortlist import blend
from memvouch.text.terms import analyse, bare_terms
from tests.search.support import NOW, entry, filler, found, index_of, moment, random_vector, search, unit

NOTES = ["Integration tests are flaky", "The office is in Oslo", "The invoice is paid monthly"]


def hashed_words(text):
    return unit(
        np.bincount([zlib.crc32(word.encode()) % 256 for word in text.lower().split()], minlength=256)
    )


STUBS = {
    "none": lambda text: None,
    "random": random_vector,
    "random and short": lambda text: random_vector(text, 16),
    "all positive": lambda text: unit(np.random.default_rng(zlib.crc32(text.encode())).random(64)),
    "hashing": hashed_words,
    "constant": lambda text: unit([1, 0, 0, 0]),
    "one dimension": lambda text: unit([1]),
}


@pytest.mark.parametrize("padding", [0, 500])
@pytest.mark.parametrize("embed", STUBS.values(), ids=STUBS)
def test_a_stub_embedder_neither_hides_keyword_matches_nor_adds_unrelated_notes(embed, padding):
    index = index_of(NOTES + filler(padding), embed)
    for text, expected in ("flaky tests", NOTES[:1]), ("What is the capital of Peru?", []):
        assert found(index, text, vector=embed(text)) == expected


@pytest.mark.parametrize("text", ["", " ", "the of", "?", "\ud800", "31 February 2024", "in May"])
def test_a_query_with_nothing_to_match_gets_nothing(text):
    assert found(index_of(NOTES), text) == []
    assert search([ScopeIndex()], text).candidates == search([], text).candidates == 0


def test_a_weak_match_beside_a_strong_one_is_kept_in_a_small_store():
    notes = ["Run the integration tests with the staging database", "Snapshot tests are slow", "Likes tea"]
    assert found(index_of(notes), "run integration tests on the staging database") == notes[:2]


@pytest.mark.parametrize("padding", [0, 500])
def test_equally_good_matches_are_all_relevant_and_the_latest_comes_first(padding):
    notes = [f"Parcel {number} left the depot" for number in range(100, 130)]
    result = search(index_of(notes + filler(padding)), "Which parcel left the depot?")
    assert [id for id, _ in result.ranked] == notes[:-11:-1]
    assert result.more
    assert result.candidates - sum(result.stopped.values()) == 30


def test_one_chance_word_does_not_put_a_question_on_topic_in_a_large_store():
    index = index_of([*filler(500), "The point of the meeting was unclear"])
    assert found(index, "What is the boiling point of liquid nitrogen?") == []


@pytest.mark.parametrize("padding", [0, 500])
@pytest.mark.parametrize("text", ["How do bees make honey?", "Give me three facts about the Aztecs"])
def test_an_everyday_word_or_small_number_does_not_put_a_question_on_topic(text, padding):
    assert found(index_of(["Made three late payments", *filler(padding)]), text) == []


@pytest.mark.parametrize("text", ["work", "Where does the user work?", "Where does Zanele work?"])
def test_an_everyday_word_is_enough_when_the_question_has_little_else(text):
    assert found(index_of(["Works at Acme", "Likes tea"]), text) == ["Works at Acme"]


def like(topic, similarity, seed):
    """A vector with about this similarity to the topic's."""
    topic, noise = (np.frombuffer(random_vector(text), "<f4") for text in (topic, seed))
    noise = np.frombuffer(unit(noise - (noise @ topic) * topic), "<f4")
    return unit(similarity * topic + (1 - similarity**2) ** 0.5 * noise)


def test_a_faint_likeness_is_enough_for_a_short_question_about_the_person():
    index = index_of([entry("Owns a beagle", vector=like("pets", 0.23, "a")), *filler(100)], random_vector)
    pets = random_vector("pets")
    assert found(index, "Does she have pets?", vector=pets) == ["Owns a beagle"]
    assert found(index, "Do sailors have pets?", vector=pets) == []
    assert found(index, "Did Cleopatra share her palace with pets?", vector=pets) == []


@pytest.mark.parametrize(("best", "expected"), [(0.33, ["best", "faint"]), (0.6, ["best"])])
def test_a_faint_likeness_counts_only_beside_a_best_one_that_is_not_much_stronger(best, expected):
    alike = [entry(id, vector=like("pets", value, id)) for id, value in (("best", best), ("faint", 0.22))]
    assert (
        found(index_of(alike + filler(10), random_vector), "pets", vector=random_vector("pets")) == expected
    )


@pytest.mark.parametrize(
    ("note", "query"),
    [
        ("지난달에 차를 샀어요", "차"),
        ("서울에서는 비가 와요", "서울은"),
        ("אני גרה בחיפה", "חיפה"),
        ("חיפה יפה", "ולחיפה"),
        ("Der Vertrag endet im November", "Verträge"),
        ("Die Rechnungen sind bezahlt", "Rechnung"),
        ("Ella trabaja en una fábrica", "¿Dónde trabajaba?"),
    ],
)
def test_a_word_is_found_in_its_other_forms(note, query):
    index = index_of([entry(note, terms=analyse(note) + bare_terms(note)), "Owns a green bicycle"])
    assert found(index, query) == [note]


def test_english_words_are_not_stemmed_as_another_language():
    note = "Sells corn at the market"
    assert found(index_of([entry(note, terms=analyse(note) + bare_terms(note))]), "corner") == []


@pytest.mark.parametrize(
    ("note", "related", "unrelated"),
    [
        ("备份保留三十天", "备份放在哪个服务器上？", "天空为什么是蓝色的？"),
        ("ห้องประชุมอยู่ชั้นสาม", "พรุ่งนี้ประชุมกี่โมง", "ทำไมท้องฟ้าเป็นสีฟ้า"),
    ],
)
def test_in_a_script_without_spaces_a_shared_word_counts_and_a_chance_letter_does_not(
    note, related, unrelated
):
    assert found(index_of([note]), related) == [note]
    assert found(index_of([note]), unrelated) == []


def test_a_rare_identifier_is_found_from_a_long_request():
    request = "Customer complains angrily regarding delayed shipment ORD-7731 " + " ".join(filler(3))
    unknown = " ".join(f"zq{letter}{other}" for letter in "bcdfgh" for other in "jklmnp")
    assert (
        found(index_of([*filler(500), "ORD-7731 was refunded"]), f"{unknown} {request}")[0]
        == "ORD-7731 was refunded"
    )


def test_meaning_alone_finds_a_note_unless_the_floor_is_higher():
    topic, noise = (np.frombuffer(random_vector(seed), "<f4") for seed in "ab")
    index = index_of([entry("Owns a beagle", vector=unit(topic + 1.5 * noise)), *NOTES], random_vector)
    assert found(index, "pets", vector=unit(topic)) == ["Owns a beagle"]
    assert found(index, "pets", vector=unit(topic), floor=0.8) == []


def test_each_memory_is_counted_at_the_first_check_that_stops_it():
    index = index_of(
        [
            entry("tea hidden", facet=Check.PERMISSION, offered_until=0),
            entry("tea revoked", facet=Check.FRESHNESS),
            entry("tea due", offered_until=NOW, steers=True),
            entry("tea later", since=NOW + 1),
            entry("coffee"),
            entry("tea", offered_until=NOW + 1, since=NOW),
        ]
    )
    result = search(index, "tea", as_of=NOW)
    assert {check: sorted(ids) for check, ids in result.stopped_ids.items()} == {
        Check.PERMISSION: ["tea hidden"],
        Check.FRESHNESS: ["tea due", "tea later", "tea revoked"],
        Check.RELEVANCE: ["coffee"],
    }
    assert result.stopped == {Check.PERMISSION: 1, Check.FRESHNESS: 3, Check.RELEVANCE: 1}


def test_a_deeper_search_names_no_more_of_what_is_past_its_date():
    old = [entry(f"tea {number}", number, offered_until=NOW) for number in range(1, 6)]
    result = search(index_of([entry("tea 0", 0), *old]), "tea", depth=8, due_depth=2)
    assert ([id for id, _ in result.ranked], result.more, result.more_due) == (
        ["tea 5", "tea 4", "tea 0"],
        False,
        True,
    )


def test_a_warm_index_follows_the_clock_both_ways_and_the_caller():
    index = index_of([entry("tea", offered_until=NOW, steers=True)])
    assert [found(index, "tea", now=now) for now in (NOW - 1, NOW, NOW - 1)] == [["tea"], [], ["tea"]]
    assert found(index, "tea", now=NOW - 1, judge=lambda facet: Check.PERMISSION) == []


def test_a_facet_is_judged_once_across_scopes_and_traced_ids_are_bounded():
    judged = []
    indexes = [index_of(filler(40), facet="staff") for _ in range(2)]
    result = search(indexes, "shelf", judge=lambda facet: judged.append(facet) or Check.PERMISSION)
    assert judged == ["staff"]
    assert (result.stopped[Check.PERMISSION], len(result.stopped_ids[Check.PERMISSION])) == (80, TRACED_IDS)


def test_a_memory_about_another_order_is_dropped_and_one_about_this_order_leads():
    index = index_of(
        [
            entry("Refund was sent", about=(("order", "17"),), standing=True),
            entry("Leave it with the neighbour", about=(("order", "42"),)),
            entry("Refund went to the other shop", about=(("order", "42"), ("shop", "2"))),
            entry("A refund takes a week", about=(("carrier", "post"),)),
        ]
    )
    result = search(index, "refund", about={"order": "42", "shop": "1"})
    assert [id for id, _ in result.ranked] == ["Leave it with the neighbour", "A refund takes a week"]
    assert result.standing == []


def test_standing_memories_come_oldest_first_whatever_the_words():
    indexes = [
        index_of([entry("Writes in French", 5, standing=True)]),
        index_of([entry("Is terse", 2, standing=True)]),
    ]
    result = search(indexes, "capital of Peru")
    assert (result.standing, result.ranked, result.stopped) == (["Is terse", "Writes in French"], [], {})


@pytest.mark.parametrize("labelled", [False, True])
def test_the_named_speaker_beats_one_who_only_says_the_name(labelled):
    turns = [("Ana", "The garden is in bloom"), ("Ben", "Ana, the garden is in bloom")]
    entries = [
        entry(f"{name}: {text}", n, id=name) if labelled else entry(text, n, id=name, speaker=name)
        for n, (name, text) in enumerate(turns)
    ]
    assert found(index_of(entries), "How is Ana's garden?") == ["Ana", "Ben"]


def test_a_label_that_is_no_name_still_matches_as_a_word():
    notes = ["Error: disk full", "Deploy: error on push", "Likes tea"]
    assert set(found(index_of(notes), "error")) == set(notes[:2])


def test_the_answer_to_a_matching_question_is_found_only_within_its_thread():
    turns = ["Which restaurant did you book?", "Luigi's, by the harbour"]
    assert set(found(index_of(turns, thread="t"), "restaurant booking")) == set(turns)
    assert found(index_of(turns), "restaurant booking") == turns[:1]
    apart = [entry(text, n, thread="t", observed_at=moment(2025, 1, 1 + n)) for n, text in enumerate(turns)]
    assert found(index_of(apart), "restaurant booking") == turns[:1]


@pytest.mark.parametrize("when", ["in March", "on 4 March 2025", "on March 3rd", "2025-03-04"])
def test_a_date_in_the_question_prefers_what_was_said_then(when):
    months = [
        entry("Went hiking", month, id=str(month), observed_at=moment(2025, month, 4)) for month in (1, 3, 5)
    ]
    assert found(index_of(months), f"hiking {when}")[0] == "3"


def test_a_question_about_a_past_period_and_nothing_else_gets_what_was_said_then():
    index = index_of(
        [
            entry(text, n, observed_at=moment(2025, 5, day))
            for n, (text, day) in enumerate(zip(NOTES, (2, 20, 31), strict=True))
        ]
    )
    assert found(index, "What did we talk about yesterday?") == NOTES[2:]
    assert found(index, "What happened on 20 May?") == NOTES[1:2]
    assert found(index, "What was the weather yesterday?") == found(index, "What happened in March?") == []


def test_a_reranker_reorders_only_what_it_read():
    ranked = [("a", 5.0), ("b", 4.9), ("c", 4.8)]
    blended = blend(ranked, [-9.0, -2.0])
    assert [id for id, _ in blended] == ["b", "a", "c"]
    assert sorted(blended, key=lambda item: -item[1]) == blended
    assert blend(ranked, []) == ranked


def spoken(*turns):
    return index_of(
        [
            entry(
                text,
                at,
                terms=analyse(text) + bare_terms(text),
                speaker=name,
                thread="t",
                readings=Readings(),
            )
            for at, (name, text) in enumerate(turns)
        ]
    )


def test_a_speaker_is_known_by_what_the_other_calls_them():
    index = spoken(("mk_99", "I swim in the river"), ("Ravi", "Hey Mimi"), ("Ravi", "I swim in the pool"))
    assert found(index, "Where does Mimi swim?")[0] == "I swim in the river"


def test_a_question_about_two_speakers_favours_both():
    index = spoken(("Ana", "I swim here"), ("Ben", "I swim there"), ("Cai", "I swim too"))
    assert set(found(index, "Where do Ana and Ben swim?")[:2]) == {"I swim here", "I swim there"}


@pytest.mark.parametrize("question", ["¿Qué pasó ayer?", "Что случилось вчера?", "昨天发生了什么？"])
def test_a_question_about_a_period_alone_works_in_other_languages(question):
    index = index_of([entry("The boiler failed", observed_at=moment(2025, 5, 31)), entry("The roof leaked")])
    assert found(index, question) == ["The boiler failed"]


def test_they_stands_for_the_person_as_she_does():
    index = index_of([*filler(30), "Plays the cello"])
    assert found(index, "Do they play jazz?") == found(index, "Does she play jazz?") == ["Plays the cello"]


def test_a_later_passage_is_found_only_while_its_memory_may_be_seen():
    long = entry("long", vector=random_vector("start") + random_vector("end"))
    index = index_of([*filler(3), long], random_vector)
    assert found(index, "anything", vector=random_vector("end")) == ["long"]
    index.remove(filler(3))
    assert found(index, "anything", vector=random_vector("end")) == ["long"]
    index.upsert(
        [entry("long", vector=long.vector, facet=Check.PERMISSION), entry("other", vector=random_vector("x"))]
    )
    assert found(index, "anything", vector=random_vector("end")) == []


def test_a_query_of_one_character_gets_only_what_spells_it():
    alike = random_vector("猫")
    index = index_of(
        [entry("我养了一只猫", 0, vector=random_vector("other")), entry("我养了狗", 1, vector=alike)]
    )
    assert found(index, " 猫 ", vector=alike) == ["我养了一只猫"]
    assert "我养了狗" in found(index, "小猫", vector=alike)
    assert found(index, "犬", vector=alike) == ["我养了狗"]


def test_bare_keywords_find_their_own_spelling_first():
    vector = random_vector("query")
    near = unit(np.frombuffer(vector, "<f4") + 4 * np.frombuffer(random_vector("near"), "<f4"))
    index = index_of([entry("Lease signed", 0, vector=random_vector("far")), entry("Fine", 1, vector=near)])
    assert found(index, "lease", vector=vector) == ["Lease signed", "Fine"]
    assert found(index, "and as for the lease", vector=vector) == ["Fine", "Lease signed"]
