import pytest

from benchmarks.claims import read_cases
from benchmarks.classifier import DATA
from memvouch.model.claims import Given, Problem
from memvouch.model.vocabulary import Kind
from memvouch.understanding.claims import find_claims

FEE = Given("mem_" + "a" * 20, "The delivery fee was waived on 3 May", Kind.FACT, is_history=True)
UNKNOWN = "mem_" + "b" * 20


@pytest.mark.parametrize(
    "case", list(read_cases(DATA / "claims-tuning.toml")), ids=lambda case: case.answer[:60]
)
def test_an_answer_is_flagged_only_where_it_goes_beyond_its_memories(case):
    assert case.found() == case.expected


def test_a_claim_names_its_own_sentence_and_memory():
    precedent = "The fee was waived before, so it is waived again."
    invented = f"You like tea. [{UNKNOWN}, 2 September 2026]"
    claims = find_claims(f"Hello. {invented} {precedent}\nGoodbye.", [FEE])
    assert [(claim.problem, claim.sentence, claim.memory_id) for claim in claims] == [
        (Problem.UNKNOWN_CITATION, invented, UNKNOWN),
        (Problem.STALE_APPROVAL, precedent, FEE.id),
    ]


def test_citing_an_unrelated_memory_does_not_excuse_an_invented_recollection():
    answer = f"As you mentioned last time [{FEE.id}, 3 May 2026], your sister lives in Oslo."
    assert [claim.problem for claim in find_claims(answer, [FEE])] == [Problem.UNCITED_RECALL]


def test_an_empty_answer_claims_nothing():
    assert find_claims(" \n", [FEE]) == []


def test_a_flagged_sentence_is_given_as_it_was_written():
    answer = "As you mentioned\0 last time, your sister lives in Oslo."
    assert [claim.sentence for claim in find_claims(answer, [])] == [answer]
