import pytest

import memvouch
from memvouch.api.opening import open_engine
from memvouch.engine.readers import Vectors
from memvouch.engine.senses import Senses
from memvouch.inference.embedding import OnnxEmbedder
from memvouch.inference.models import OnnxModel
from memvouch.model.assertions import Utterance
from tests.support import WordEmbedder

TEXTS = ["I live in Bath.", "Thanks!", "I work at Arup.\nwhen asked about work"]
UTTERANCES = [Utterance(TEXTS[0]), None, Utterance("I work at Arup.")]


def senses_with(embedder):
    return Senses(Vectors(embedder), embedder, on=True)


def values(senses):
    return [sense and [one.value for one in sense.assertions] for sense in senses]


def test_one_pass_gives_the_same_vectors_and_the_senses(monkeypatch):
    embedder = OnnxEmbedder()
    alone = Vectors(embedder).of(TEXTS)
    passes, real = [], OnnxModel.pass_over_tokens
    monkeypatch.setattr(OnnxModel, "pass_over_tokens", lambda *given: passes.append(1) or real(*given))
    vectors, senses = senses_with(embedder).with_vectors(TEXTS, UTTERANCES, {})
    assert (vectors, values(senses), len(passes)) == (alone, [["Bath"], None, ["Arup"]], len(TEXTS))


def test_a_hosts_own_embedder_still_gets_the_reader():
    vectors, senses = senses_with(WordEmbedder()).with_vectors(TEXTS, UTTERANCES, {})
    assert (vectors, values(senses)) == (Vectors(WordEmbedder()).of(TEXTS), [["Bath"], None, ["Arup"]])


def test_without_its_model_texts_stay_unread_with_one_warning(tmp_path, caplog):
    senses = senses_with(OnnxEmbedder(tmp_path / "all-MiniLM-L6-v2"))
    assert [senses.of(UTTERANCES[:1], {}) for _ in range(2)] == [[None], [None]]
    assert caplog.text.count("not read for assertions") == 1


@pytest.mark.parametrize(
    ("options", "variable", "on"),
    [
        ({}, "", True),
        ({"reader": None}, "", False),
        ({}, "none", False),
        ({"reader": "built-in"}, "none", True),
        ({"embedder": "none"}, "", False),
        ({"embedder": "none", "reader": "built-in"}, "", True),
    ],
)
def test_when_the_reader_is_on(options, variable, on, monkeypatch):
    monkeypatch.setenv("MEMVOUCH_READER", variable)
    engine = open_engine(":memory:", **options)
    engine.close()
    assert (engine.senses.version is not None) == on


def test_an_unknown_reader_is_refused():
    with pytest.raises(memvouch.InvalidInput, match="built-in"):
        memvouch.open(":memory:", reader="llm")
