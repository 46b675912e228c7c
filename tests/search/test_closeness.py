"""The second look at the best, with made-up word vectors: two words are alike if they have the same `sense`."""

import zlib

import numpy as np

from memvouch.inference import words
from memvouch.model.vocabulary import Check
from memvouch.search.index import ScopeIndex
from tests.search.support import entry, index_of, random_vector, search, unit

SENSES = {"zither": "instrument"}
TOPIC = np.frombuffer(random_vector("topic"), "<f4")


def vector(text, likeness=0.5, *, for_a_query=False):
    noise = np.frombuffer(random_vector(f"noise {for_a_query}"), "<f4")
    seeds = (zlib.crc32(SENSES.get(word, word).encode()) for word in text.split())
    output = np.stack([np.random.default_rng(seed).standard_normal(384, np.float32) for seed in seeds])
    return unit(likeness * TOPIC + (1 - likeness) * noise) + words.packed(
        text.split(), output, for_a_query=for_a_query
    )


def note(text, position, likeness=0.5, **fields):
    return entry(text, position, vector=vector(text, likeness), **fields)


def ranked(index, text):
    return search(index, text, vector=vector(text, 1, for_a_query=True)).ranked


def order(index, text):
    return [id for id, _ in ranked(index, text)]


def test_a_word_that_means_what_is_asked_beats_a_slightly_nearer_vector():
    index = index_of([note("bought zither", 0), note("bought kettle", 1, 0.55)])
    assert order(index, "which instrument") == ["bought zither", "bought kettle"]


def test_a_word_in_the_turn_before_counts_but_not_from_another_conversation():
    def place_of_the_reply(thread):
        said = [note("found zither", 0, thread="a"), note("quite dusty", 1, thread=thread)]
        others = [note("found kettle", 2, thread="c"), note("quite shiny", 3, 0.52, thread="c")]
        found = order(index_of(said + others), "which instrument")
        return found.index("quite dusty") - found.index("quite shiny")

    assert place_of_the_reply("a") < 0 < place_of_the_reply("b")


def test_of_two_equal_matches_the_one_that_is_like_the_best_comes_first():
    def leaning(text, position, likeness, towards):
        own = unit(likeness * TOPIC + (1 - likeness) * np.frombuffer(random_vector(towards), "<f4"))
        return entry(text, position, vector=own + vector(text)[len(own) :])

    def last_two(best_are_like):
        best = [
            leaning(f"zither {name}", at, 0.6, best_are_like) for at, name in enumerate(["red", "old", "big"])
        ]
        rest = [leaning("plain reed", 3, 0.45, "music"), leaning("plain pan", 4, 0.45, "cooking")]
        return order(index_of(best + rest), "which instrument")[3:]

    assert last_two("music") == ["plain reed", "plain pan"]
    assert last_two("cooking") == ["plain pan", "plain reed"]


def test_a_memory_whose_words_have_no_vectors_keeps_its_place():
    plain = entry("bought lamp", 2, vector=words.without_words(vector("bought lamp", 0.52)))
    index = index_of([note("bought zither", 0), note("bought kettle", 1, 0.55), plain])
    assert order(index, "which instrument") == ["bought zither", "bought lamp", "bought kettle"]


def test_the_words_of_a_hidden_neighbour_change_no_score():
    seen = [note("quite dusty", 1, thread="a"), note("quite shiny", 2, 0.52, thread="b")]
    hidden = note("found zither", 0, thread="a", facet=Check.PERMISSION)
    assert ranked(index_of([hidden, *seen]), "which instrument") == ranked(index_of(seen), "which instrument")


def test_the_codes_stay_with_their_memories_when_others_are_removed_and_the_index_is_saved():
    gone = [note(f"bought thing{number}", number) for number in range(3)]
    index = index_of([*gone, note("bought zither", 3), note("bought kettle", 4, 0.55)])
    index.remove(one.id for one in gone)
    state, arrays = index.state()
    assert state.word_codes == [words.codes_in(vector(text)) for text in ("bought zither", "bought kettle")]
    assert order(ScopeIndex.from_state(state, arrays), "which instrument")[0] == "bought zither"
