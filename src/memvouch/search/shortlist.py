"""Proposing the memories that a query should get. The rules decide on each of them afterwards."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from memvouch.language.terms import analyse
from memvouch.model.limits import TRACED_IDS
from memvouch.model.search import Query, Shortlist
from memvouch.model.vocabulary import Check
from memvouch.search.index import ScopeIndex
from memvouch.search.overlap import content_terms
from memvouch.search.postings import rows_of
from memvouch.search.vectors import quantise
from memvouch.search.view import view_of

RERANK_DEPTH = 30


def shortlist(indexes: Sequence[ScopeIndex], query: Query) -> Shortlist:
    judged = {facet: query.judge(facet) for facet in {f: None for index in indexes for f in index.facets}}
    stopped: Counter[Check] = Counter()
    stopped_ids: dict[Check, list[str]] = {}
    ranked: list[tuple[float, int, str]] = []
    standing: list[tuple[int, str]] = []
    terms = content_terms(analyse(query.text))
    for index in indexes:
        view = view_of(index, judged, query)
        stopped.update(view.stopped)
        for check, ids in view.stopped_ids.items():
            stopped_ids.setdefault(check, []).extend(ids)
        score = np.zeros(len(view.rows))
        for keys in index.postings.find(terms):
            slots = view.slots[rows_of(keys)]
            slots = slots[slots >= 0]
            score[slots] += np.log(2 + len(view.rows) / (1 + len(slots)))
        if query.vector:
            codes, scale = quantise([query.vector])
            similar = index.similarities(codes, scale[0], view.rows)
            score += 5 * similar * (similar > (query.floor or max(0.2, 4 / codes.shape[1] ** 0.5)))
        for row, value in zip(view.rows.tolist(), score.tolist(), strict=True):
            id, position = index.ids[row], int(index.table["position"][row])
            same = [
                id in index.about[name].get(wanted, ())
                for name, wanted in query.about.items()
                if any(id in ids for ids in index.about.get(name, {}).values())
            ]
            stands = all(same) and index.table["standing"][row]
            if stands:
                standing.append((position, id))
            if all(same) and (same or value > 0):
                ranked.append((value + 100 * bool(same), position, id))
            elif not stands:
                stopped[Check.RELEVANCE] += 1
                stopped_ids.setdefault(Check.RELEVANCE, []).append(id)
    ranked.sort(reverse=True)
    return Shortlist(
        candidates=sum(map(len, indexes)),
        stopped=dict(stopped),
        stopped_ids={check: ids[:TRACED_IDS] for check, ids in stopped_ids.items()},
        ranked=[(id, score) for score, _, id in ranked[: query.depth]],
        standing=[id for _, id in sorted(standing)],
        more=len(ranked) > query.depth,
    )


def blend(ranked: Sequence[tuple[str, float]], reranker_scores: Sequence[float]) -> list[tuple[str, float]]:
    """Reorders the head of a shortlist, given a reranker's score for each of its first items."""
    if not len(reranker_scores):
        return list(ranked)
    lowest = min(reranker_scores)
    head = [
        (id, score + 0.3 * (extra - lowest))
        for (id, score), extra in zip(ranked, reranker_scores, strict=False)
    ]
    return sorted(head, key=lambda item: -item[1]) + list(ranked[len(head) :])
