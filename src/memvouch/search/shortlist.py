"""Proposing the memories that a query should get. The rules decide on each of them afterwards."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from memvouch.model.limits import TRACED_IDS
from memvouch.model.search import Query, Shortlist
from memvouch.model.vocabulary import Check
from memvouch.search import asking, linking
from memvouch.search.corpus import Corpus
from memvouch.search.index import ScopeIndex
from memvouch.search.relevance import relevant
from memvouch.search.signals import LOOKED_AT_AGAIN, Signals
from memvouch.search.things import of_the_person, subject_of
from memvouch.search.vectors import Floats, Mask, Rows

_RERANKER_WEIGHT = 0.4
_ABOUT_THE_SAME = 1000
"""More than all other signals can add up to."""
_ANSWERS = 4
"""In log odds, what holding the attribute that the question asks about is worth."""
_PLAINLY_ALIKE = 0.35
_SORTED_WHOLE = 200
_LINKED = 20
"""How many of the best bring others with them, whatever the depth, so that a deeper search keeps the order."""


def shortlist(indexes: Sequence[ScopeIndex], query: Query) -> Shortlist:
    """The relevant memories of these scopes, searched as one. Of two that tie, the later written is first."""
    corpus = Corpus(indexes, query)
    stopped: dict[Check, int] = {}
    stopped_ids: dict[Check, list[str]] = {}
    for view in corpus.views:
        for check, count in view.stopped.items():
            stopped[check] = stopped.get(check, 0) + count
            stopped_ids[check] = (stopped_ids.get(check, []) + view.stopped_ids[check])[:TRACED_IDS]
    candidates = sum(map(len, indexes))
    if not corpus.size:
        return Shortlist(candidates, stopped, stopped_ids, ranked=[], standing=[], more=False)

    if subject := subject_of(corpus, query):
        query = replace(query, text=subject.words)
    signals = Signals(corpus, query)
    score = signals.score()
    answers = asking.answering(corpus, signals, query)
    standing = asking.standing(corpus, signals, query, answers)
    if subject:
        same, other = subject.same, subject.other.copy()
        other[of_the_person(corpus, [*standing.tolist(), *answers], query)] = False
        other |= corpus.about(query.about)[1]
        score[other] = -np.inf
        found = relevant(corpus, signals, score, query) & ~other
        found = (found & _plainly_alike(signals) | same & ~_pleasantries(signals)) if same.any() else found
        standing = standing[~other[standing]]
        score[same] += _ABOUT_THE_SAME + subject.worth[same]
    else:
        found = relevant(corpus, signals, score, query)
        if signals.can_look_again and np.count_nonzero(found) > 1:
            signals.look_again(_best(corpus, found.nonzero()[0], score, LOOKED_AT_AGAIN), score)

    if query.nearest:
        found = score > -np.inf
    for slot, sureness in answers.items():
        if score[slot] > -np.inf:
            found[slot] = True
            score[slot] += _ANSWERS * sureness
    if not subject:  # An identified thing has its whole chat already.
        best = _best(corpus, found.nonzero()[0], score, _LINKED)
        linking.follow_names(corpus, signals, query.text, best, score, found)
        linking.complete_exchanges(signals, best, score, found)
    slots = found.nonzero()[0]
    found[standing] = True
    passed = int(np.count_nonzero(found))
    if passed < corpus.size:
        stopped[Check.RELEVANCE] = stopped.get(Check.RELEVANCE, 0) + corpus.size - passed
        stopped_ids[Check.RELEVANCE] = corpus.ids((~found[: passed + TRACED_IDS]).nonzero()[0][:TRACED_IDS])
    matching, slots = len(slots), _without_the_weakly_due(corpus, slots, score, query)
    named = _best(corpus, slots, score, query.depth + query.runners_up)
    best, runners_up = named[: query.depth], named[query.depth :]
    return Shortlist(
        candidates,
        stopped,
        stopped_ids,
        ranked=list(zip(corpus.ids(best), score[best].tolist(), strict=True)),
        standing=corpus.ids(standing) if len(standing) else [],
        yielding=asking.yielding(corpus, signals, query, standing),
        more=len(slots) > len(best),
        runners_up=corpus.ids(runners_up) if len(runners_up) else [],
        elsewhere=frozenset(corpus.ids(other.nonzero()[0])) if subject else frozenset(),
        more_due=len(slots) < matching,
        passages=_passages(corpus, signals, best),
    )


def blend(ranked: Sequence[tuple[str, float]], reranker_scores: Sequence[float]) -> list[tuple[str, float]]:
    """Reorders the head of a ranking, given a reranker's log odds for each of its first items.

    The reranker reads only the texts, so it adds to what the speaker, date and neighbours have said.
    """
    lowest = min(reranker_scores, default=0)
    head = [
        (id, score + _RERANKER_WEIGHT * float(extra - lowest))
        for (id, score), extra in zip(ranked, reranker_scores, strict=False)
    ]
    return sorted(head, key=lambda item: -item[1]) + list(ranked[len(head) :])


def _passages(corpus: Corpus, signals: Signals, slots: Rows) -> dict[str, tuple[int, int]]:
    if signals.probe is None or signals.meaning is None:
        return {}
    return corpus.nearest_passages(slots, signals.probe, signals.meaning)


def _plainly_alike(signals: Signals) -> Mask:
    """Beside an identified thing's own turns, a faint likeness is not worth a place."""
    alike: Mask = signals.words.shared > 0
    return alike if signals.meaning is None else alike | (signals.meaning >= _PLAINLY_ALIKE)


def _pleasantries(signals: Signals) -> Mask:
    """The turns of small talk, but for those that answer a question, as "sure" may."""
    traits, found = signals.traits, np.zeros(len(signals.nearby), np.bool_)
    found[traits.filler] = True
    if traits.starts is not None:
        found[1:] &= ~traits.answers
    return found


def _without_the_weakly_due(corpus: Corpus, slots: Rows, score: Floats, query: Query) -> Rows:
    """A search that goes deeper looks for what can be supplied, and not for ever more to ask about."""
    if min(query.depth, len(slots)) <= query.due_depth:
        return slots
    fresh = corpus.column("offered_until", slots) > min(query.now, query.as_of)
    return slots[fresh | np.isin(slots, _best(corpus, slots, score, query.due_depth))]


def _best(corpus: Corpus, slots: Rows, score: Floats, depth: int) -> Rows:
    scores = score[slots]
    if 0 < depth < len(slots) > _SORTED_WHOLE:
        kept = (scores >= np.partition(scores, -depth)[-depth]).nonzero()[0]
        slots, scores = slots[kept], scores[kept]
    return slots[np.lexsort((corpus.column("position", slots), scores))[::-1][:depth]]
