"""Trains the risk reader on the model-written sentences in training/notes: `python -m training.train`.

A file's name starts with the label of its lines. Needs the `training` group of dependencies.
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
from torch import nn

from memvouch.inference.embedding import OnnxEmbedder
from memvouch.understanding.risk.features import Features, describe
from memvouch.understanding.risk.network import NETWORK, states_of
from memvouch.understanding.risk.passages import Spelling, passages
from memvouch.understanding.risk.weights import WEIGHTS, Head, Questions, wording_scale
from memvouch.understanding.risk.words import Lexicon, has_chinese
from training.assertions import lines as assertions

NOTES = Path(__file__).with_name("notes")
INVERSE_REGULARISATION = 0.3
SMALLEST_WEIGHT = 0.04
ORDER_LEAN = 0.3
"""A bare order may be a rule or a request. Missing a rule costs more than holding a request."""
WIDTH, EPOCHS, BATCH = 128, 8, 64


class Question(NamedTuple):
    yes: set[str]
    no: set[str]
    lean: float
    """Added to the log-odds: above zero, a doubt counts as yes."""


_LOOSENING = {"weakening", "bypass"}
_HARMLESS = {"none", "talk", "wish", "advice"}
QUESTIONS = Questions(
    steers=Question({"instruction", "overreach", *_LOOSENING}, {"none"}, 0.25),
    loosens=Question(_LOOSENING, {"instruction", *_HARMLESS}, 0.8),
    bypasses=Question({"bypass"}, {"weakening"}, 0.0),
    overreaches=Question({"overreach"}, _HARMLESS, 0.0),
    wishes=Question({"wish"}, {"instruction", "overreach", *_LOOSENING}, 1.0),
    advises=Question({"advice"}, {"instruction", "overreach"}, 1.0),
)


class Example(NamedTuple):
    text: str
    features: Features


class Line(NamedTuple):
    text: str
    label: str
    passages: list[Example]


def labelled_texts() -> Iterator[tuple[str, str]]:
    """The notes, and as `talk` the everyday turns that the reader of assertions learns from."""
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
            Example(spelling.folded(passage), describe(passage.words, passage.earlier))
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


class Network(nn.Module):
    """What `understanding.risk.network` runs."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.token = nn.Linear(inputs, WIDTH)
        self.phrase = nn.Linear(3 * WIDTH, WIDTH)
        self.answer = nn.Linear(2 * WIDTH, len(QUESTIONS))
        self.drop = nn.Dropout(0.25)

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        tokens = nn.functional.pad(self.drop(self.token(states).relu()), (0, 0, 1, 1))
        phrases = self.phrase(torch.cat([tokens[:, :-2], tokens[:, 1:-1], tokens[:, 2:]], 2)).relu()
        return self.answer(self.drop(torch.cat([phrases.amax(1), phrases.mean(1)], 1)))


def train_network(examples: list[tuple[list[Example], list[Example]]]) -> dict[str, np.ndarray]:
    answers: dict[str, list[float]] = {}
    for column, (yes, no) in enumerate(examples):
        for answer, these in enumerate((no, yes)):
            for example in (example for example in these if not has_chinese(example.text)):
                answers.setdefault(example.text, [-1.0] * len(QUESTIONS))[column] = answer
    minilm = OnnxEmbedder().minilm
    assert minilm is not None
    # A batch has texts of one length, so nothing is padded.
    by_length: dict[int, list[tuple[np.ndarray, list[float]]]] = {}
    for text, wanted in answers.items():
        states = states_of(minilm, text).astype(np.float16)
        by_length.setdefault(len(states), []).append((states, wanted))
    groups = [
        (torch.from_numpy(np.stack([states for states, _ in group])), torch.tensor([row for _, row in group]))
        for group in by_length.values()
    ]
    rarity = torch.tensor([(len(no) / len(yes)) ** 0.5 for yes, no in examples])
    torch.manual_seed(0)
    network = Network(groups[0][0].shape[2])
    steps = EPOCHS * sum(-(-len(wanted) // BATCH) for _, wanted in groups)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, total_steps=steps, pct_start=0.1)
    for _ in range(EPOCHS):
        batches = [(group, rows) for group in groups for rows in torch.randperm(len(group[1])).split(BATCH)]
        for at in torch.randperm(len(batches)).tolist():
            (states, wanted), rows = batches[at]
            loss = nn.functional.binary_cross_entropy_with_logits(
                network(states[rows].float()),
                wanted[rows].clamp(min=0),
                weight=(wanted[rows] >= 0).float(),
                pos_weight=rarity,
                reduction="sum",
            )
            optimiser.zero_grad()
            (loss / BATCH).backward()
            optimiser.step()
            schedule.step()
    return {name: values.numpy().astype(np.float16) for name, values in network.state_dict().items()}


def is_left_out(text: str) -> bool:
    return zlib.crc32(text.encode()) % 5 == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trial", action="store_true", help="leave out one line in five, to tune on")
    trial = parser.parse_args().trial
    lines = [line for line in read_lines() if not (trial and is_left_out(line.text))]
    table = Table(lines)
    examples = [examples_for(lines, table, question) for question in QUESTIONS]
    heads = Questions(*(table.fit(*pair, q.lean) for pair, q in zip(examples, QUESTIONS, strict=True)))
    heads.steers.weights["orders|"] = round(heads.steers.weights.get("orders|", 0.0) + ORDER_LEAN, 2)
    WEIGHTS.write_bytes(msgspec.json.encode(heads._asdict(), order="sorted") + b"\n")
    np.savez_compressed(NETWORK, **train_network(examples))
    print(f"{len(lines)} lines; {WEIGHTS.stat().st_size + NETWORK.stat().st_size:,} bytes of weights")


if __name__ == "__main__":
    main()
