"""Estimates the ranking weights from the model-written conversations and notes in `data/`.

    python benchmarks/fit_ranking.py

The weights maximise the softmax likelihood of the memories that answer each question. One set of weights
serves stores with and without an embedder, so each question is asked both ways.
"""

from collections.abc import Iterator
from functools import cache
from itertools import product

import numpy as np
from locomo_data import Conversation, Question
from recall_data import read_notes, written_conversations
from recall_turns import written

from memvouch.inference.embedding import OnnxEmbedder
from memvouch.model.assertions import Readings, Voice
from memvouch.model.search import FOREVER, Entry, Query
from memvouch.model.times import to_micros
from memvouch.search.corpus import Corpus
from memvouch.search.index import ScopeIndex
from memvouch.search.signals import WEIGHTS, Signals
from memvouch.text.terms import analyse, bare_terms

RIDGE = 1.0
"""The best of 0.3, 1, 3 and 10 when each of the conversations was left out in turn."""
NEWTON_STEPS = 30
VOICES = {"user": Voice.PERSON, "assistant": Voice.ASSISTANT}
Example = tuple[np.ndarray, np.ndarray]
"""The signals of every memory for one question, and each memory's share of the answer."""

embed = OnnxEmbedder()


@cache
def vector_of(text: str) -> bytes:
    return embed([text]).tobytes()


def entry(id: str, position: int, text: str, at: int = 0, **fields: object) -> Entry:
    return Entry(
        id, position, None, FOREVER, at, at, analyse(text) + bare_terms(text), vector_of(text), **fields
    )


def turns_of(conversation: Conversation) -> list[Entry]:
    return [
        entry(
            turn.id,
            position,
            turn.text,
            to_micros(turn.at),
            speaker=turn.speaker,
            thread="all",
            readings=Readings(),
        )
        for position, turn in enumerate(conversation.turns)
    ]


def examples(
    entries: list[Entry], questions: list[Question], with_model: tuple[bool, ...] = (True, False)
) -> Iterator[Example]:
    index = ScopeIndex()
    index.upsert(entries)
    for question, has_model in product(questions, with_model):
        vector = vector_of(question.text) if has_model else None
        query = Query(
            question.text,
            vector,
            lambda _: None,
            entries[-1].observed_at,
            embedder=embed.name,
            vector_of_name=vector_of,
        )
        corpus = Corpus([index], query)
        signals = Signals(corpus, query)
        values = signals.values | {
            "substance": signals.traits.substance(),
            "telling": signals.traits.telling(),
        }
        features = [values.get(name, np.zeros(corpus.size)) for name in WEIGHTS]
        wanted = np.array([id in question.evidence for id in corpus.ids(np.arange(corpus.size))])
        yield np.stack(features, axis=1, dtype=float), wanted / len(question.evidence)


def requests() -> Iterator[Example]:
    case = written("tuning")
    turns = [(str(number), turn) for number, session in enumerate(case["conversations"]) for turn in session]
    entries = [
        entry(str(at), at, turn["content"], thread=thread, readings=Readings(voice=VOICES[turn["role"]]))
        for at, (thread, turn) in enumerate(turns)
    ]
    asked = [
        Question(one["text"], frozenset(map(str, one["turns"]))) for one in case["questions"] if one["turns"]
    ]
    return examples(entries, asked, with_model=(True,))


def all_examples() -> Iterator[Example]:
    yield from requests()
    for conversation in written_conversations():
        yield from examples(turns_of(conversation), conversation.questions)
    for notes in (scope.notes for scope in read_notes("tuning")):
        entries = [entry(note.text, position, note.text) for position, note in enumerate(notes)]
        asked = [
            Question(text, frozenset([note.text])) for note in notes for text in (note.direct, note.oblique)
        ]
        yield from examples(entries, asked)


def fit(cases: list[Example]) -> dict[str, float]:
    weights = np.zeros(len(WEIGHTS))
    for _ in range(NEWTON_STEPS):
        gradient, curvature = RIDGE * weights, RIDGE * np.eye(len(weights))
        for features, wanted in cases:
            odds = np.exp(features @ weights)
            chance = odds / odds.sum()
            mean = chance @ features
            gradient += mean - wanted @ features
            curvature += (features.T * chance) @ features - np.outer(mean, mean)
        step = np.linalg.solve(curvature, gradient)
        weights -= step / max(np.abs(step).max(), 1)
    return dict(zip(WEIGHTS, weights.round(1).tolist(), strict=True))


if __name__ == "__main__":
    for name, weight in fit(list(all_examples())).items():
        print(f"{name}: {weight} (in use: {WEIGHTS[name]})")
