"""A question that asks for a kind of thing prefers the memories that name one."""

import numpy as np
import pytest

from memvouch.model.vocabulary import Check
from memvouch.search import kinds
from memvouch.search.postings import Postings, postings_of
from memvouch.text.terms import analyse, content_terms
from tests.search.support import entry, filler, found, index_of, search

SAID = [
    "I spent a month in Peru",
    "I took up badminton",
    "I am learning the clarinet",
    "I mended the garden gate",
]


def told(*more):
    return index_of([*more, *SAID, *filler(20)], speaker="Ana")


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Which countries does Ana know?", SAID[0]),
        ("Where has Ana been?", SAID[0]),
        ("What sports does Ana do?", SAID[1]),
        ("Has Ana got an instrument?", SAID[2]),
    ],
)
def test_a_thing_of_the_kind_comes_first_with_no_embedder(question, answer):
    assert found(told(), question)[0] == answer


def test_a_kind_alone_makes_nothing_relevant():
    assert found(told(), "Which country exports the most copper?") == []


def test_a_hidden_thing_of_the_kind_changes_no_score():
    hidden = entry("I flew to Japan", 99, facet=Check.PERMISSION, speaker="Ana")
    question = "Which countries does Ana know?"
    assert [score for _, score in search(told(hidden), question).ranked] == [
        score for _, score in search(told(), question).ranked
    ]


def test_a_long_text_asks_for_no_kind():
    text = " ".join(["sport", *(f"word{number}" for number in range(12))])
    assert kinds.named_by(content_terms(analyse(text))) == []


def test_rows_are_found_among_settled_and_recent_postings():
    postings = Postings()
    postings.add(postings_of(np.arange(5000) * 4, np.arange(5000)))
    postings.add(postings_of(np.array([8, 2**32 - 4]), np.array([5000, 5001])))
    assert sorted(postings.rows_with_any(np.array([0, 2, 8, 2**32 - 4]))) == [0, 2, 5000, 5001]
