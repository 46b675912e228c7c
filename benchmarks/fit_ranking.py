"""Estimates the ranking weights, and the recall to expect on conversations that they were not chosen on.

    python benchmarks/fit_ranking.py locomo.json

The weights maximise the softmax likelihood of each question's evidence turns. Each conversation in turn is
left out of the fit and searched with the weights from the rest, through the real relevance check.
"""

import argparse
from pathlib import Path
from unittest import mock

import numpy as np
from locomo_data import Conversation, read_conversations

from memvouch.language.embedding import OnnxEmbedder
from memvouch.language.terms import analyse
from memvouch.model.search import FOREVER, Entry, Query
from memvouch.search.corpus import Corpus
from memvouch.search.index import ScopeIndex
from memvouch.search.shortlist import shortlist
from memvouch.search.signals import WEIGHTS, Signals

RIDGE = 0.3
NEWTON_STEPS = 20


class Case:
    """One conversation in an index, with each question's signals and evidence."""

    def __init__(self, conversation: Conversation, embedder: OnnxEmbedder) -> None:
        self.name, self.questions, turns = conversation.name, conversation.questions, conversation.turns
        vectors = embedder([turn.text for turn in turns])
        times = [int(turn.at.timestamp()) * 1_000_000 for turn in turns]
        self.entries = [
            Entry(
                turn.id,
                n,
                None,
                FOREVER,
                at,
                at,
                analyse(turn.text),
                vector.tobytes(),
                speaker=turn.speaker,
                thread="t",
            )
            for n, (turn, at, vector) in enumerate(zip(turns, times, vectors, strict=True))
        ]
        self.queries = [
            Query(question.text, embedder([question.text]).tobytes(), lambda _: None, max(times))
            for question in self.questions
        ]
        index = self.index()
        self.examples = [
            example(Corpus([index], query), query, question.evidence)
            for query, question in zip(self.queries, self.questions, strict=True)
        ]

    def index(self) -> ScopeIndex:
        index = ScopeIndex()
        index.upsert(self.entries)
        return index

    def recalls(self, weights: dict[str, float]) -> list[float]:
        with mock.patch.dict(WEIGHTS, weights):
            index = self.index()
            return [
                question.recall(id for id, _ in shortlist([index], query).ranked)
                for query, question in zip(self.queries, self.questions, strict=True)
            ]


def example(corpus: Corpus, query: Query, evidence: frozenset[str]) -> tuple[np.ndarray, np.ndarray]:
    signals = Signals(corpus, query)
    values = signals.values | {"substance": signals.traits.substance(), "telling": signals.traits.telling()}
    features = np.stack([values.get(name, np.zeros(corpus.size)) for name in WEIGHTS], axis=1, dtype=float)
    wanted = np.array([id in evidence for id in corpus.ids(np.arange(corpus.size))])
    return features, wanted / wanted.sum()


def fit(cases: list[Case]) -> dict[str, float]:
    weights = np.zeros(len(WEIGHTS))
    for _ in range(NEWTON_STEPS):
        gradient, curvature = RIDGE * weights, RIDGE * np.eye(len(weights))
        for features, wanted in (one for case in cases for one in case.examples):
            odds = np.exp(features @ weights)
            chance = odds / odds.sum()
            mean = chance @ features
            gradient += mean - wanted @ features
            curvature += (features.T * chance) @ features - np.outer(mean, mean)
        step = np.linalg.solve(curvature, gradient)
        weights -= step / max(np.abs(step).max(), 1)
    return dict(zip(WEIGHTS, weights.round(1).tolist(), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("path", type=Path, help="LoCoMo's JSON file")
    embedder = OnnxEmbedder()
    cases = [Case(conversation, embedder) for conversation in read_conversations(parser.parse_args().path)]
    held_out = []
    for case in cases:
        recalls = case.recalls(fit([other for other in cases if other is not case]))
        held_out += recalls
        print(f"{case.name} left out: recall@10 {np.mean(recalls):.3f} on {len(recalls)} questions")
    margin = 1.96 * np.std(held_out) / len(held_out) ** 0.5
    print(f"leave-one-out recall@10: {np.mean(held_out):.3f} ± {margin:.3f} (95%, over questions)")
    print(f"with the weights in use: {np.mean([one for case in cases for one in case.recalls({})]):.3f}")
    print("fitted on all:", fit(cases))


if __name__ == "__main__":
    main()
