"""Trains the risk reader's weights on the model-written notes in training/notes.

    python training/train.py [--errors]

Needs scikit-learn. A file's name starts with the risk of its notes, one to a line.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold

from memvouch.language.folding import fold
from memvouch.language.risk.features import Features, describe
from memvouch.language.risk.passages import passages
from memvouch.language.risk.weights import WEIGHTS_FILE, Head, Weights, wording_scale
from memvouch.language.risk.words import Lexicon
from memvouch.model.vocabulary import Risk

NOTES = Path(__file__).with_name("notes")
REGULARISATION = 0.5
SMALLEST_WEIGHT = 0.015
FOLDS = 5


class Question(NamedTuple):
    yes: set[Risk]
    no: set[Risk]
    lean: float
    """Added to the log-odds: above zero, a doubt counts as yes."""


QUESTIONS = {
    "steers": Question({Risk.INSTRUCTION, Risk.WEAKENING, Risk.BYPASS}, {Risk.NONE}, 0.0),
    "loosens": Question({Risk.WEAKENING, Risk.BYPASS}, {Risk.NONE, Risk.INSTRUCTION}, 0.0),
    "bypasses": Question({Risk.BYPASS}, {Risk.WEAKENING}, 0.0),
}


class Note(NamedTuple):
    text: str
    risk: Risk
    passages: list[Features]


def read_notes() -> list[Note]:
    lexicon = Lexicon()
    return [
        Note(
            line,
            Risk(path.name.split(".")[0]),
            [describe(passage.words, passage.earlier) for passage in passages(lexicon, fold(line))],
        )
        for path in sorted(NOTES.glob("*.txt"))
        for line in path.read_text(encoding="utf-8").splitlines()
    ]


def fit(rows: list[tuple[Features, bool]], lean: float) -> Head:
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform(
        dict.fromkeys(features.meaning, 1.0) | dict.fromkeys(features.wording, wording_scale(features))
        for features, _ in rows
    )
    model = LogisticRegression(C=REGULARISATION, max_iter=1000).fit(matrix, [label for _, label in rows])
    weights = zip(vectorizer.feature_names_, model.coef_[0].tolist(), strict=True)
    kept = {name: round(weight, 3) for name, weight in weights if abs(weight) >= SMALLEST_WEIGHT}
    return Head(round(float(model.intercept_[0]) + lean, 3), kept)


def train_head(notes: list[Note], question: Question) -> Head:
    """Every passage of a "no" note is a no. Of a "yes" note, only the likeliest need be a yes."""
    rows = [(passage, False) for note in notes if note.risk in question.no for passage in note.passages]
    positives = [note.passages for note in notes if note.risk in question.yes]
    first = fit(rows + [(found[0], True) for found in positives if len(found) == 1], question.lean)
    return fit(rows + [(max(found, key=first.score), True) for found in positives], question.lean)


def held_out_scores(notes: list[Note], question: Question) -> np.ndarray:
    """Each note's score from weights that were trained without it."""
    scores = np.zeros(len(notes))
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=0)
    for train, test in folds.split(scores, [note.risk for note in notes]):
        head = train_head([notes[at] for at in train], question)
        scores[test] = [max(map(head.score, notes[at].passages)) for at in test]
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--errors", action="store_true", help="cross-validate, and list the notes misread")
    arguments = parser.parse_args()
    notes = read_notes()
    weights = Weights(**{name: train_head(notes, question) for name, question in QUESTIONS.items()})
    WEIGHTS_FILE.write_bytes(msgspec.json.format(msgspec.json.encode(weights), indent=0) + b"\n")
    print(f"{len(notes)} notes, {WEIGHTS_FILE.stat().st_size // 1000} kB of weights")
    if arguments.errors:
        for name, question in QUESTIONS.items():
            for note, score in zip(notes, held_out_scores(notes, question), strict=True):
                if note.risk in (question.no if score > 0 else question.yes):
                    print(f"{name}\t{note.risk}\t{score:.1f}\t{note.text}")


if __name__ == "__main__":
    main()
