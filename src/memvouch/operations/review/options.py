"""What a reviewer can choose among: the notes to reject with one, and the ways to narrow it."""

from collections import defaultdict
from collections.abc import Sequence

from memvouch.engine.unit import Unit
from memvouch.engine.views import submission_view
from memvouch.model.access import Duty
from memvouch.model.memory import Content, Record, Submission
from memvouch.model.overview import Alike
from memvouch.model.vocabulary import State
from memvouch.operations.write import revisions
from memvouch.rules.admission import required_roles
from memvouch.rules.rendering import wording
from memvouch.search.index import ScopeIndex
from memvouch.storage import search_rows, tenants
from memvouch.storage.listings import entry_of
from memvouch.storage.recent_runs import recent_runs
from memvouch.understanding.advice import terms_of

_RECENT_RUNS = 200
_MOST_ALIKE = 50
_MOST_COMPARED = 100


def may_reject(unit: Unit, content: Content) -> bool:
    required = required_roles(content, unit.policy)
    return unit.carries(Duty.REVIEW, content.scope) and unit.roles(content.scope).issuperset(required)


def alike(
    unit: Unit, content: Content, copies: Sequence[Submission], waiting: Sequence[Submission]
) -> list[Alike]:
    """Give its copies, and the notes that the write gate would take for it in other words; its own scope's first."""
    others = [one for one in waiting if one.content.id != content.id]
    ids = {*(copy.content.id for copy in copies), *_paraphrases(unit, content, others)}
    found = [one for one in others if one.content.id in ids and may_reject(unit, one.content)]
    found.sort(key=lambda one: one.content.scope != content.scope)
    return [
        Alike(
            note=submission_view(unit, unit.known[one.content.id], one),
            same_words=wording(one.content.text) == wording(content.text),
            same_scope=one.content.scope == content.scope,
        )
        for one in found[:_MOST_ALIKE]
    ]


def narrower_scopes(unit: Unit, content: Content) -> dict[str, list[str]]:
    values: dict[str, set[str]] = defaultdict(set)
    for run in recent_runs(unit.tx, unit.names, content.scope, _RECENT_RUNS):
        if unit.may_inspect(run.scope, run.labels):
            for name in run.scope.keys() - content.scope.keys():
                values[name].add(run.scope[name])
    return {name: sorted(values[name]) for name in sorted(values)}


def further_labels(unit: Unit, content: Content) -> list[str]:
    granted = {grant.name for grant in tenants.all_grants(unit.tx).values() if grant.type == "audience"}
    return sorted(name for name in granted - {*content.audience} if unit.may_inspect(content.scope, [name]))


def _paraphrases(unit: Unit, content: Content, others: Sequence[Submission]) -> list[str]:
    own = terms_of(content.text)
    nearest = sorted(others, key=lambda one: -len(own & terms_of(one.content.text)))[:_MOST_COMPARED]
    ids = [content.id, *(one.content.id for one in nearest)]
    vectors = search_rows.vectors_of(unit.tx, ids, unit.engine.vectors.name)
    index = ScopeIndex()
    index.upsert(
        [
            entry_of(_as_released(one), revisions.terms_of(one.content), vectors.get(one.content.id))
            for one in nearest
        ]
    )
    return index.paraphrased_by(revisions.terms_of(content), vectors.get(content.id))


def _as_released(waiting: Submission) -> Record:
    """An index finds only what is in use."""
    return Record(
        content=waiting.content,
        digest="",
        position=0,
        state=State.ACTIVE,
        review_at=waiting.lapses_at,
        released=True,
    )
