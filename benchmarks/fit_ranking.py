"""Estimates the ranking weights from the model-written conversations and notes in `data/`.

    python benchmarks/fit_ranking.py

The weights bring the memories that answer each question into the first few places, and are then scaled to log odds.
There is one set for stores with an embedder, one for those without, and one for the second look at the best. Each
chat of two people is told among four of the others, which makes it as long as a real one. Needs the `training`
dependency group.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from locomo_data import Conversation, Question, Turn
from recall_data import read_notes, written_conversations
from recall_turns import written
from scipy.optimize import minimize, minimize_scalar
from scipy.special import expit, log_softmax

from memvouch.inference.embedding import OnnxEmbedder
from memvouch.model.assertions import Readings, Voice
from memvouch.model.search import FOREVER, Entry, Query
from memvouch.model.times import to_micros
from memvouch.search.corpus import Corpus
from memvouch.search.index import ScopeIndex
from memvouch.search.signals import LOOKED_AT_AGAIN, WEIGHTS, Signals, unasked
from memvouch.search.vectors import first_of
from memvouch.text.terms import analyse, bare_terms

RIDGE = 0.7
PLACES = 10
"""The loss is the logarithm of an answer's rank plus this, so the order within the first few hardly counts."""
RIVALS = LOOKED_AT_AGAIN
AMONG = 1, 2, 4, 5
VOICES = {"user": Voice.PERSON, "assistant": Voice.ASSISTANT}


class Example(NamedTuple):
    """One question."""

    corpus: Corpus
    signals: Signals
    wanted: np.ndarray
    """Each memory's share of the answer."""


Case = tuple[np.ndarray, np.ndarray]
"""The signals of some memories for one question, and the share of each."""

embed = OnnxEmbedder()


@cache
def vector_of(text: str, *, whole: bool = True) -> bytes:
    return embed.packed([text], whole=whole)[0]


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
            readings=Readings(voice=VOICES.get(turn.speaker, Voice.PERSON)),
        )
        for position, turn in enumerate(conversation.turns)
    ]


def speakers_of(conversation: Conversation) -> list[str]:
    return list(dict.fromkeys(turn.speaker for turn in conversation.turns))


def told_among(conversation: Conversation, others: list[Conversation]) -> Conversation:
    """Add the sessions of other chats, as if the same two people had had them."""
    sessions = list(conversation.sessions)
    for other in others:
        names = dict(zip(speakers_of(other), speakers_of(conversation), strict=True))
        renamed = partial(re.compile(rf"\b(?:{'|'.join(names)})\b").sub, lambda name, to=names: to[name[0]])
        sessions += [
            [
                Turn(f"{other.name} {turn.id}", names[turn.speaker], renamed(turn.text), turn.at)
                for turn in one
            ]
            for one in other.sessions
        ]
    return Conversation(
        conversation.name, sorted(sessions, key=lambda one: one[0].at), conversation.questions
    )


def conversations() -> Iterator[Conversation]:
    every = written_conversations()
    chats = [one for one in every if len(names := speakers_of(one)) == 2 and all(map(str.istitle, names))]
    yield from (one for one in every if one not in chats)
    for at, chat in enumerate(chats):
        yield told_among(chat, [chats[(at + step) % len(chats)] for step in AMONG])


def examples(entries: list[Entry], questions: list[Question], has_model: bool) -> Iterator[Example]:
    index = ScopeIndex()
    index.upsert(entries)
    for question in questions:
        vector = vector_of(question.text, whole=False) if has_model else None
        query = Query(
            question.text,
            vector,
            lambda _: None,
            entries[-1].observed_at,
            embedder=embed.name,
            vector_of_name=lambda name: first_of(vector_of(name)),
        )
        corpus = Corpus([index], query)
        wanted = np.array([id in question.evidence for id in corpus.ids(np.arange(corpus.size))])
        yield Example(corpus, Signals(corpus, query), wanted / len(question.evidence))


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
    return examples(entries, asked, has_model=True)


def all_examples(has_model: bool) -> Iterator[Example]:
    yield from requests() if has_model else ()
    for conversation in conversations():
        yield from examples(turns_of(conversation), conversation.questions, has_model)
    for notes in (scope.notes for scope in read_notes("tuning")):
        entries = [entry(note.text, position, note.text) for position, note in enumerate(notes)]
        asked = [
            Question(text, frozenset([note.text])) for note in notes for text in (note.direct, note.oblique)
        ]
        yield from examples(entries, asked, has_model)


def table(values: dict[str, np.ndarray], size: int) -> np.ndarray:
    return np.stack([values.get(name, np.zeros(size)) for name in WEIGHTS], axis=1, dtype=float)


def at_first(example: Example) -> Case:
    values = example.signals.values | unasked(example.corpus)
    return table(values, example.corpus.size), example.wanted


def at_second(example: Example) -> Case:
    slots, values = example.signals.values_at(np.argsort(-example.signals.score())[:LOOKED_AT_AGAIN])
    return table(values, len(slots)), example.wanted[slots]


def fit(cases: Iterable[Case], in_use: np.ndarray) -> list[float]:
    cases, leads, shares = [case for case in cases if case[1].any()], [], []
    for features, wanted in cases:
        others = features[wanted == 0]
        rivals = others[np.resize(np.argsort(-others @ in_use), RIVALS)]
        leads += [rivals - answer for answer in features[wanted > 0]]
        shares += wanted[wanted > 0].tolist()
    lead, share = np.stack(leads), PLACES * np.array(shares)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        ahead = expit(lead @ weights)
        rank = PLACES + ahead.sum(axis=1)
        slope = np.tensordot((share / rank)[:, None] * ahead * (1 - ahead), lead, 2)
        return share @ np.log(rank) + RIDGE * weights @ weights / 2, slope + RIDGE * weights

    weights = minimize(loss, in_use, jac=True, bounds=[(0, None)] * len(in_use)).x
    scored = [(features @ weights, wanted) for features, wanted in cases]
    scale = minimize_scalar(
        lambda by: -sum(wanted @ log_softmax(by * scores) for scores, wanted in scored), bounds=(0.1, 2)
    ).x
    return (scale * weights).round(1).tolist()


if __name__ == "__main__":
    embedded = list(all_examples(True))
    every = map(at_first, embedded), map(at_first, all_examples(False)), map(at_second, embedded)
    fitted = map(fit, every, np.array(list(WEIGHTS.values())).T)
    for name, *row in zip(WEIGHTS, *fitted, strict=True):
        print(f"{name}: {tuple(row)} (in use: {WEIGHTS[name]})")
