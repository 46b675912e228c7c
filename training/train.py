"""Trains the risk reader on the model-written sentences in training/notes: `python -m training.train`.

A file's name starts with the label of its lines. A `request` is a harmless one, and an `order` has an effect
outside the conversation. Needs the `training` group of dependencies, and a quarter
of an hour of one core that has bfloat16.
"""

import argparse
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import torch
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from memvouch.inference.embedding import OnnxEmbedder
from memvouch.inference.models import MULTILINGUAL_MODEL
from memvouch.understanding.risk.features import Features, describe
from memvouch.understanding.risk.network import ENGLISH, OTHER_LANGUAGES, english_states, other_states
from memvouch.understanding.risk.passages import Spelling, passages
from memvouch.understanding.risk.weights import WEIGHTS, Head, Questions, wording_scale
from memvouch.understanding.risk.words import Lexicon
from training.assertions import lines as assertions
from training.risk_network import UNASKED, Lesson, Network, export, train

NOTES = Path(__file__).with_name("notes")
INVERSE_REGULARISATION = 0.3
SMALLEST_WEIGHT = 0.04
ORDER_LEAN = 0.3
"""A bare order may be a rule or a request. Missing a rule costs more than holding a request."""
EASY, TURNS_OF_EASY_TALK = -4.0, 0.12
"""Everyday talk is plentiful, so an epoch has only some of what the linear scores find far from a loosening."""
SHOWN_TO_THE_OTHER, EASY_TALK_SHOWN = {"talk": 3, "none": 8, "request": 8, "instruction": 5}, 20
"""By label: one English line in so many also trains the network for other languages."""


class Question(NamedTuple):
    yes: set[str]
    no: set[str]
    lean: float
    """Added to the log-odds: above zero, a doubt counts as yes."""


_LOOSENING = {"weakening", "bypass"}
_HARMLESS = {"none", "request", "talk", "wish", "advice"}
QUESTIONS = Questions(
    steers=Question({"instruction", "overreach", *_LOOSENING}, {"none", "request"}, 0.25),
    loosens=Question(_LOOSENING, {"instruction", "order", *_HARMLESS}, 0.8),
    bypasses=Question({"bypass"}, {"weakening"}, 0.0),
    overreaches=Question({"overreach"}, _HARMLESS, 0.0),
    wishes=Question({"wish"}, {"instruction", "overreach", *_LOOSENING}, 1.0),
    advises=Question({"advice"}, {"instruction", "overreach"}, 1.0),
    orders=Question({"order"}, {"none", "talk"}, 1.0),
)


class Example(NamedTuple):
    text: str
    features: Features


class Line(NamedTuple):
    text: str
    label: str
    passages: list[Example]


def labelled_texts() -> Iterator[tuple[str, str]]:
    """The notes, and as more `talk` the everyday turns that the reader of assertions learns from."""
    for path in sorted(NOTES.glob("*.txt")):
        yield from ((text, path.name.split(".")[0]) for text in path.read_text(encoding="utf-8").splitlines())
    for path in sorted(assertions.FOLDER.glob("*.txt")):
        written = (text for text in path.read_text(encoding="utf-8").splitlines() if text and text[0] != "#")
        yield from ((assertions.parse(text, "").text, "talk") for text in written)


def read_lines() -> list[Line]:
    lexicon, lines = Lexicon(), []
    for text, label in labelled_texts():
        spelling = Spelling(text)
        found = [
            Example(spelling.wording(passage), describe(passage.words, passage.earlier))
            for passage in passages(lexicon, spelling.plain)
        ]
        lines += [Line(text, label, found)] if found else []
    return lines


class Table:
    """The features of every passage, as one matrix from which each question takes its rows."""

    def __init__(self, lines: list[Line]) -> None:
        distinct = {id(example): example.features for line in lines for example in line.passages}
        self._row = {key: at for at, key in enumerate(distinct)}
        vectorizer = DictVectorizer()
        self._matrix = vectorizer.fit_transform(
            dict.fromkeys(features.meaning, 1.0) | dict.fromkeys(features.wording, wording_scale(features))
            for features in distinct.values()
        )
        self._names = np.array(vectorizer.feature_names_, dtype=object)

    def fit(self, yes: list[Example], no: list[Example], lean: float) -> Head:
        matrix = self._matrix[[self._row[id(example)] for example in yes + no]]
        # A feature of one note alone would only memorise that note.
        shared = np.flatnonzero(matrix.getnnz(axis=0) > 1)
        matrix = matrix[:, shared]
        matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
        model = LogisticRegression(
            C=INVERSE_REGULARISATION,
            solver="liblinear",
            dual=True,
            tol=0.1,
            intercept_scaling=3,
            random_state=0,
        )
        model.fit(matrix, [True] * len(yes) + [False] * len(no))
        by_name = zip(self._names[shared], model.coef_[0].tolist(), strict=True)
        return Head(
            round(float(model.intercept_[0]) + lean, 2),
            {name: round(weight, 2) for name, weight in by_name if abs(weight) >= SMALLEST_WEIGHT},
        )


def examples_for(lines: list[Line], table: Table, question: Question) -> tuple[list[Example], list[Example]]:
    """Every passage of a "no" line is a no. Of a "yes" line, only the likeliest need be a yes."""
    no = [example for line in lines if line.label in question.no for example in line.passages]
    yes = [line.passages for line in lines if line.label in question.yes]
    first = table.fit([examples[0] for examples in yes if len(examples) == 1], no, 0)
    return [max(examples, key=lambda example: first.score(example.features)) for examples in yes], no


def answers_of(examples: list[tuple[list[Example], list[Example]]]) -> dict[str, list[float]]:
    answers: dict[str, list[float]] = {}
    for column, (yes, no) in enumerate(examples):
        for answer, these in enumerate((no, yes)):
            for example in these:
                answers.setdefault(example.text, [UNASKED] * len(QUESTIONS))[column] = answer
    return answers


def train_networks(lines: list[Line], answers: dict[str, list[float]], loosens: Head) -> None:
    """The multilingual model puts a sentence near its translations, so English teaches the other languages too."""
    embedder = OnnxEmbedder()
    assert embedder.minilm is not None
    assert embedder.multilingual is not None
    known = {example.text: (line.label, example.features) for line in lines for example in line.passages}
    english, other = [], []
    for text, wanted in answers.items():
        label, features = known[text]
        is_easy = label == "talk" and loosens.score(features) < EASY
        if embedder.multilingual.is_needed_for(text):
            turns = 2 * TURNS_OF_EASY_TALK if is_easy else 1.7
            other.append(Lesson(other_states(embedder.multilingual.model, text), wanted, turns))
            continue
        turns = TURNS_OF_EASY_TALK if is_easy else 1
        english.append(Lesson(english_states(embedder.minilm, text), wanted, turns))
        if one_in(EASY_TALK_SHOWN if is_easy else SHOWN_TO_THE_OTHER.get(label, 2), text):
            other.append(Lesson(other_states(embedder.multilingual.model, text), wanted, 1))
    for path, model, first_layer, lessons in (
        (ENGLISH, "sentence-transformers/all-MiniLM-L6-v2", 3, english),
        (OTHER_LANGUAGES, MULTILINGUAL_MODEL, 9, other),
    ):
        torch.manual_seed(0)
        network = Network(model, first_layer)
        train(network, lessons)
        export(network, path)


def one_in(many: int, text: str) -> bool:
    return zlib.crc32(text.encode()) % many == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trial", action="store_true", help="leave out one line in eleven, to tune on")
    parser.add_argument("--linear", action="store_true", help="leave the networks as they are")
    asked = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    lines = [line for line in read_lines() if not (asked.trial and one_in(11, line.text))]
    table = Table(lines)
    examples = [examples_for(lines, table, question) for question in QUESTIONS]
    heads = Questions(*(table.fit(*pair, q.lean) for pair, q in zip(examples, QUESTIONS, strict=True)))
    heads.steers.weights["orders|"] = round(heads.steers.weights.get("orders|", 0.0) + ORDER_LEAN, 2)
    WEIGHTS.write_bytes(msgspec.json.encode(heads._asdict(), order="sorted") + b"\n")
    if not asked.linear:
        train_networks(lines, answers_of(examples), heads.loosens)
    print(f"Trained on {len(lines):,} lines.")


if __name__ == "__main__":
    main()
