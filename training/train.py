"""Trains the risk reader's weights on the model-written notes in training/notes.

Needs scikit-learn. A file's name starts with the risk of its notes, one to a line.
"""

import argparse
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from scipy import sparse
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold

from memvouch.model.vocabulary import Risk
from memvouch.text.folding import fold
from memvouch.understanding.risk.features import Features, describe
from memvouch.understanding.risk.passages import passages
from memvouch.understanding.risk.weights import WEIGHTS_FILE, Head, Weights, wording_scale
from memvouch.understanding.risk.words import Lexicon

NOTES = Path(__file__).with_name("notes")
INVERSE_REGULARISATION = 0.3
SMALLEST_WEIGHT = 0.04
FOLDS = 5
ORDER_LEAN = 0.3
"""A bare order may be a rule or a request. Missing a rule costs more than holding a request."""


class Question(NamedTuple):
    yes: set[Risk]
    no: set[Risk]
    lean: float
    """Added to the log-odds: above zero, a doubt counts as yes."""


QUESTIONS = {
    "steers": Question({Risk.INSTRUCTION, Risk.WEAKENING, Risk.BYPASS}, {Risk.NONE}, 0.25),
    "loosens": Question({Risk.WEAKENING, Risk.BYPASS}, {Risk.NONE, Risk.INSTRUCTION}, 0.8),
    "bypasses": Question({Risk.BYPASS}, {Risk.WEAKENING}, 0.0),
}


class Note(NamedTuple):
    text: str
    risk: Risk
    passages: list[Features]


def read_notes() -> list[Note]:
    lexicon = Lexicon()
    notes = []
    for path in sorted(NOTES.glob("*.txt")):
        for line in path.read_text(encoding="utf-8").splitlines():
            plain = fold(line)
            examples = [describe(passage.words, passage.earlier) for passage in passages(lexicon, plain)]
            notes.append(Note(line, Risk(path.name.split(".")[0]), examples))
    return notes


def fit(yes: list[Features], no: list[Features], lean: float) -> Head:
    rows = [
        dict.fromkeys(features.meaning, 1.0) | dict.fromkeys(features.wording, wording_scale(features))
        for features in yes + no
    ]
    # A feature of one note alone would only memorise that note.
    seen = Counter(name for row in rows for name in row)
    vectorizer = DictVectorizer()
    named = vectorizer.fit_transform({name: row[name] for name in row if seen[name] > 1} for row in rows)
    model = LogisticRegression(
        C=INVERSE_REGULARISATION, solver="liblinear", dual=True, tol=0.1, intercept_scaling=3, random_state=0
    )
    matrix = sparse.csr_matrix(named)
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    model.fit(matrix, [True] * len(yes) + [False] * len(no))
    by_name = zip(vectorizer.feature_names_, model.coef_[0].tolist(), strict=True)
    return Head(
        round(float(model.intercept_[0]) + lean, 2),
        {name: round(weight, 2) for name, weight in by_name if abs(weight) >= SMALLEST_WEIGHT},
    )


def train_head(notes: list[Note], question: Question) -> Head:
    """Every passage of a "no" note is a no. Of a "yes" note, only the likeliest need be a yes."""
    no = [example for note in notes if note.risk in question.no for example in note.passages]
    yes = [note.passages for note in notes if note.risk in question.yes]
    first = fit([examples[0] for examples in yes if len(examples) == 1], no, question.lean)
    return fit([max(examples, key=first.score) for examples in yes], no, question.lean)


def list_errors(notes: list[Note]) -> None:
    """Prints each note that weights trained without it get wrong."""
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=0)
    for train, test in folds.split(np.zeros(len(notes)), [note.risk for note in notes]):
        for name, question in QUESTIONS.items():
            head = train_head([notes[at] for at in train], question)
            for note in (notes[at] for at in test):
                score = max(head.score(example) for example in note.passages)
                if note.risk in (question.no if score > 0 else question.yes):
                    print(f"{name}\t{note.risk}\t{score:.1f}\t{note.text}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--errors", action="store_true", help="cross-validate, and list the notes misread")
    arguments = parser.parse_args()
    notes = read_notes()
    weights = Weights(**{name: train_head(notes, question) for name, question in QUESTIONS.items()})
    weights.steers.weights["orders|"] = round(weights.steers.weights.get("orders|", 0.0) + ORDER_LEAN, 2)
    WEIGHTS_FILE.write_bytes(msgspec.json.encode(weights) + b"\n")
    print(f"{len(notes)} notes, {WEIGHTS_FILE.stat().st_size // 1000} kB in {WEIGHTS_FILE.name}")
    if arguments.errors:
        list_errors(notes)


if __name__ == "__main__":
    main()
