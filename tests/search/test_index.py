import random
import tracemalloc

import numpy as np
import pytest

from memvouch.search.holders import _file_code
from memvouch.search.overlap import restates
from memvouch.text.terms import analyse, content_terms
from tests.search.support import entry, filler, found, index_of, random_vector, search, unit

NOTE = "The staging database listens on port 5433 behind the proxy"


@pytest.fixture(scope="module", params=[0, 3000])
def index(request):
    common = [f"The staging database listens behind proxy p{number}x" for number in range(request.param)]
    return index_of([NOTE, "Likes tea", *common], lambda text: unit([1, 0, 0, 0]))


@pytest.mark.parametrize(
    ("text", "says_it_again"),
    [
        (f"As I recall, {NOTE.lower()}, so I connected there and ran the migration", True),
        ("staging database port 5433", True),
        ("The staging database listens on port 5544 behind the proxy", False),
        ("The port of Oslo has a staging area for timber", False),
        ("", False),
    ],
)
def test_a_restated_memory_is_recognised_and_a_correction_is_not(index, text, says_it_again):
    assert (NOTE in index.restated_in(analyse(text))) == says_it_again


def test_a_set_of_words_names_one_file_in_whatever_order_it_was_made():
    one, other = frozenset([0, 8]), frozenset([8, 0])
    assert list(one) != list(other)
    assert _file_code(one) == _file_code(other) != _file_code(frozenset([0]))


def test_two_shared_words_are_too_few_to_restate(index):
    assert list(index.restated_in(analyse("Likes tea"))) == []


def test_an_old_memory_of_only_common_words_is_recognised():
    notes = [
        f"{first} {second}" for first in ("red kettle", "blue lamp", "tall door") for second in filler(400)
    ]
    index = index_of(["red lamp door", *notes])
    assert list(index.restated_in(analyse("a red lamp by the door"))) == ["red lamp door"]


def test_the_one_restated_among_many_from_a_template_is_recognised():
    template = "Parcel p{}x left the northern depot early and reached the harbour warehouse intact today"
    index = index_of([template.format(number) for number in range(1000)])
    assert list(index.restated_in(analyse(template.format(700)))) == [template.format(700)]


@pytest.mark.parametrize("longest", [6, 14, 150])
def test_the_index_finds_just_what_comparing_each_pair_would(longest):
    chance = random.Random(longest)
    words = ["".join(chance.choices("bcdfgkmpt", k=6)) for _ in range(longest + 6)] + ["v1", "v2"]
    texts = list({" ".join(chance.sample(words, chance.randint(1, longest))): None for _ in range(200)})
    index, terms = index_of(texts[:190]), {text: frozenset(content_terms(analyse(text))) for text in texts}
    for position, text in enumerate(texts[190:], 190):
        index.upsert([entry(text, position)])
    expected = {text: [other for other in texts if restates(terms[text], terms[other])] for text in texts}
    assert {text: list(index.restated_in(analyse(text))) for text in texts} == expected
    assert sum(map(len, expected.values())) > len(texts)


@pytest.mark.parametrize(
    ("text", "vector", "paraphrases"),
    [
        ("Behind the proxy, port 5433 is where staging databases listen", None, True),
        ("You reach the staging database by way of a gateway", unit([1, 0, 0, 0]), True),
        ("You reach the staging database by way of a gateway", unit([0, 1, 0, 0]), False),
        ("Owns a beagle", unit([1, 0, 0, 0]), False),
        ("The staging database listens on port 5544 behind the proxy", unit([1, 0, 0, 0]), False),
    ],
)
def test_a_paraphrase_needs_shared_words_and_the_same_numbers(index, text, vector, paraphrases):
    assert (NOTE in index.paraphrased_by(analyse(text), vector)) == paraphrases


def test_writes_to_a_large_index_are_found_before_and_after_its_postings_merge():
    index = index_of(filler(1000))
    for number in range(700):
        index.upsert([entry(f"Shelf t{number} holds a lamp", 1000 + number)])
        if number % 50 == 0:
            assert found(index, f"t{number}")[0] == f"Shelf t{number} holds a lamp"
    result = search(index, "shelf")
    assert (result.candidates, result.stopped) == (1700, {})


def test_a_removed_memory_is_not_found_by_any_route():
    index = index_of([entry(NOTE, about=(("db", "1"),)), *filler(9)], random_vector)
    index.remove([NOTE, NOTE, "unknown"])
    assert found(index, NOTE, about={"db": "1"}) == list(index.without_vector(lambda facet: True)) == []
    assert list(index.restated_in(analyse(NOTE))) == index.paraphrased_by(analyse(NOTE), None) == []


def test_vectors_of_another_size_are_never_compared_and_wait_for_the_new_embedder():
    index = index_of(["Likes tea"], random_vector)
    assert found(index, "tea", vector=random_vector("tea", 32)) == ["Likes tea"]
    index.upsert([entry("Owns a beagle", 1, vector=random_vector("dog", 32))])
    assert list(index.without_vector(lambda facet: True)) == ["Likes tea"]
    assert found(index, "dog", vector=random_vector("dog", 32)) == ["Owns a beagle"]


def test_one_byte_a_dimension_keeps_similarity_to_a_hundredth():
    base, noise = (np.frombuffer(random_vector(seed), "<f4") for seed in "ab")
    vector = unit(base + noise)
    exact = float(np.frombuffer(vector, "<f4") @ base)
    index = index_of([entry("note", vector=vector)])
    assert found(index, "other", vector=unit(base), floor=exact - 0.01) == ["note"]
    assert found(index, "other", vector=unit(base), floor=exact + 0.01) == []


@pytest.mark.parametrize("count", [5, 100, 2000])
def test_the_reported_size_is_not_far_from_the_real_one(count):
    def build():
        entries = [
            entry(text, n, id=f"mem_{n:026}", vector=random_vector(text), thread="t")
            for n, text in enumerate(texts)
        ]
        index = index_of(entries)
        search(index, "shelf")
        return index

    texts = filler(count)
    build()
    tracemalloc.start()
    indexes = [build() for _ in range(1 + 300 // count)]
    real = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert 0.8 < sum(index.nbytes for index in indexes) / real < 1.3
