from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from memvouch.model.search import FOREVER
from memvouch.model.vocabulary import Check
from memvouch.search.index import ScopeIndex
from tests.search.support import NOW, entry, index_of, moment, random_vector, search

RARE = [f"w{letter}{other}" for letter in "bcdfg" for other in "hjklmn"]
WORDS = [
    "Ana",
    "Ben",
    "Ana:",
    "garden",
    "train",
    "order",
    "42",
    "17",
    "I",
    "yesterday",
    "when",
    "?",
    "in March",
]
HIDINGS = [
    {"facet": Check.PERMISSION},
    {"facet": Check.FRESHNESS},
    {"offered_until": NOW, "steers": True},
    {"since": NOW + 1},
    {"facet": Check.FRESHNESS, "terms": b"", "vector": None},
]
quick = settings(derandomize=True, deadline=None, max_examples=250, database=None)
randoms = st.integers(0, 2**32).map(Random)


def text_from(random):
    return " ".join(random.choices(WORDS * 3 + RARE, k=random.choice([1, 3, 6, 6, 60])))


def entry_from(random, position):
    text = text_from(random)
    return entry(
        text,
        position,
        id=f"m{position}",
        vector=random.choice([None, random_vector(text, 24), random_vector(text[:3], 24)]),
        observed_at=random.choice([moment(2024, 3, 2), moment(2024, 3, 2), moment(2025, 3, 9)]),
        about=random.choice([(), (), (("order", "42"),), (("order", "17"), ("shop", "1"))]),
        standing=random.random() < 0.1,
        speaker=random.choice([None, "Ana", "Ben", "Ana Garden"]),
        thread=random.choice([None, "a", "b"]),
    )


def query_from(random):
    text = text_from(random)
    return text, {
        "vector": random.choice([None, random_vector(text[:3], 24)]),
        "about": random.choice([{}, {}, {"order": "42"}]),
        "depth": random.choice([2, 10, 100]),
        "as_of": NOW,
    }


@quick
@given(randoms)
def test_memories_that_the_caller_may_not_see_change_nothing_that_they_receive(random):
    seen, everything = [[], [], []], [[], [], []]
    for position in range(random.choice([4, 20, 60])):
        one, scope = entry_from(random, position), random.choice([0, 0, 0, 1, 2])
        if random.random() < 0.5:
            seen[scope].append(one)
        else:
            one = replace(one, **random.choice(HIDINGS))
        everything[scope].append(one)
    without, with_hidden = [index_of(one) for one in seen if one], [index_of(one) for one in everything]
    for _ in range(4):
        text, fields = query_from(random)
        expected, actual = search(without, text, **fields), search(with_hidden, text, **fields)
        assert (actual.ranked, actual.standing, actual.more) == (
            expected.ranked,
            expected.standing,
            expected.more,
        )
        assert actual.stopped.get(Check.RELEVANCE) == expected.stopped.get(Check.RELEVANCE)
        assert actual.candidates - sum(actual.stopped.values()) == expected.candidates - sum(
            expected.stopped.values()
        )


@settings(quick, max_examples=25)
@given(randoms)
def test_an_index_kept_up_to_date_answers_as_one_loaded_afresh(random):
    index, truth = ScopeIndex(), {}
    for _ in range(30):
        if random.random() < 0.25:
            ids = [f"m{random.randrange(40)}" for _ in range(6)]
            index.remove(ids)
            truth = {id: one for id, one in truth.items() if id not in ids}
        else:
            batch = [entry_from(random, random.randrange(40)) for _ in range(random.choice([1, 1, 3, 12]))]
            batch = [replace(one, **random.choice([{}] * 10 + HIDINGS)) for one in batch]
            index.upsert(batch)
            truth |= {one.id: one for one in batch}
        fresh = index_of(truth.values())
        text, fields = query_from(random)
        expected, actual = search(fresh, text, **fields), search(index, text, **fields)
        assert replace(actual, stopped_ids={}) == replace(expected, stopped_ids={})
        new = entry_from(random, 99)
        assert index.paraphrased_by(new.terms, new.vector) == fresh.paraphrased_by(new.terms, new.vector)
        assert set(index.without_vector(lambda facet: True)) == {
            id for id, one in truth.items() if one.terms and not one.vector
        }
        assert len(index) == len(truth)


@settings(quick, max_examples=60)
@given(randoms)
def test_a_deeper_search_extends_a_shallower_one_and_the_funnel_adds_up(random):
    index = index_of([entry_from(random, position) for position in range(random.choice([8, 300]))])
    text, fields = query_from(random)
    shallow, whole = search(index, text, **fields), search(index, text, **fields | {"depth": FOREVER})
    assert shallow.ranked == whole.ranked[: fields["depth"]]
    assert shallow.more == (len(whole.ranked) > fields["depth"])
    relevant = {id for id, _ in whole.ranked} | set(whole.standing)
    assert whole.candidates - sum(whole.stopped.values()) == len(relevant)
    assert not relevant & set(whole.stopped_ids.get(Check.RELEVANCE, ()))
