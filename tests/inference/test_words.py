import numpy as np
import pytest

from memvouch.inference import words
from memvouch.text.terms import analyse, content_terms

VECTOR = np.full(4, 0.5, "<f4").tobytes()


def packed(text, *, for_a_query=False):
    tokens = ["[CLS]", *text.split(), "[SEP]"]
    output = np.random.default_rng(0).standard_normal((len(tokens), 384), np.float32)
    return VECTOR + words.packed(tokens, output, for_a_query=for_a_query)


def test_the_pieces_of_a_word_are_joined_and_function_words_are_left_out():
    sought = words.sought_in(packed("where is the uk ##ule ##le kept ?", for_a_query=True))
    assert sought["term"].tolist() == content_terms(analyse("ukulele kept"))


def test_a_memory_keeps_a_code_for_each_word_behind_its_vector():
    stored = packed("the violin is in the attic")
    assert (words.without_words(stored), len(words.codes_in(stored))) == (VECTOR, 2 * words.CODE_BYTES)
    assert len(words.sought_in(stored)) == 0


def test_a_text_of_function_words_stands_as_one_word():
    assert len(words.codes_in(packed("me too"))) == words.CODE_BYTES


@pytest.mark.parametrize("for_a_query", [False, True])
def test_a_long_text_has_only_its_vectors(for_a_query):
    assert packed("violin " * (words.MOST_WORDS + 1), for_a_query=for_a_query) == VECTOR
    assert packed("violin " * words.MOST_WORDS, for_a_query=for_a_query) != VECTOR


def test_a_vector_with_no_words_is_left_as_it_is():
    assert (words.without_words(VECTOR), words.codes_in(VECTOR)) == (VECTOR, b"")
