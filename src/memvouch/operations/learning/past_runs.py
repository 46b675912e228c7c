"""The past runs that a candidate would have entered, had it been released before them."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.engine.registers import INCIDENTS
from memvouch.engine.unit import Unit
from memvouch.model import limits
from memvouch.model.access import Duty
from memvouch.model.errors import InvalidInput
from memvouch.model.evaluation import PastRun, Reach
from memvouch.model.fields import Name
from memvouch.model.memory import Record
from memvouch.model.run import RecallStep, RunInfo
from memvouch.model.vocabulary import State
from memvouch.operations.learning.ancestry import ancestry_of
from memvouch.operations.learning.assessments import assessments_of
from memvouch.operations.learning.snapshots import change_of
from memvouch.operations.recall.search import query_of, reader_of
from memvouch.operations.write import revisions
from memvouch.rules import budget, recall, splits
from memvouch.search.cache import opened
from memvouch.search.index import ScopeIndex
from memvouch.search.shortlist import shortlist
from memvouch.storage import runs
from memvouch.storage.listings import entry_of
from memvouch.storage.recent_runs import recent_runs


@operation("evaluations.past_runs", Duty.INSPECT)
def past_runs(
    context: Context, id: Name, *, limit: Annotated[int, Meta(ge=1, le=limits.LIST_ITEMS)] = 200
) -> Reach:
    """Replay the recalls of the latest runs in a memory's scope, with it released among today's memories."""
    with context.reading() as unit:
        seed = change_of(unit, id).seed
        if seed is None:
            raise InvalidInput(f"{id} is a release, which every run gets. Name a memory.")
        content = replace(seed.content, derived_from=())
        found = [r for r in recent_runs(unit.tx, unit.names, content.scope, limit) if unit.sees(r)]
        steps = runs.steps_of(unit.tx, [run.id for run in found])
    recalls = [(run_id, step) for run_id, _, step in steps if isinstance(step, RecallStep) and step.query]
    own_vector, *vectors = context.engine.vectors.of(
        [revisions.meaning_of(content), *(s.query for _, s in recalls)]
    )
    with context.reading() as unit:
        record = Record(
            content=content,
            digest="",
            position=unit.position + 1,
            state=State.ACTIVE,
            review_at=seed.review_at,
            released=True,
        )
        index = ScopeIndex()
        index.upsert([entry_of(record, revisions.terms_of(content), own_vector)])
        by_id = {run.id: run for run in found}
        first: dict[str, tuple[RecallStep, int]] = {}
        for (run_id, step), vector in zip(recalls, vectors, strict=True):
            if run_id not in first and id in (
                given := _replay(unit, by_id[run_id], step, vector, record, index)
            ):
                first[run_id] = step, given.index(id) + 1
        entered = [run for run in found if run.id in first]
        assessed = assessments_of(unit, [run.id for run in entered])
        in_incidents = {r for one in INCIDENTS.all(unit.tx) if id in one.memories for r in one.runs}
        origins = ancestry_of(unit, [id, *(run.id for run in entered)])
        own, *roots = splits.incidents_of(list(origins.values()))
    return Reach(
        len({run_id for run_id, _ in recalls}),
        [
            PastRun(
                run_id=run.id,
                agent=run.agent,
                scope=run.scope,
                at=first[run.id][0].at,
                query=first[run.id][0].query,
                rank=first[run.id][1],
                grade=assessment.grade,
                misled=any(
                    use.id == id and (use.misapplied or run.id in in_incidents) for use in assessment.uses
                ),
                related=root == own,
            )
            for run, assessment, root in zip(entered, assessed, roots, strict=True)
        ],
    )


def _replay(
    unit: Unit, run: RunInfo, step: RecallStep, vector: bytes | None, candidate: Record, index: ScopeIndex
) -> Sequence[str]:
    criteria = replace(step.criteria, as_of=None)
    reader = reader_of(unit, run.scope, frozenset(step.labels), criteria)
    if recall.judge(candidate, {}, reader):
        return ()
    query = replace(
        query_of(reader),
        text=step.query,
        vector=vector,
        depth=criteria.limit,
        floor=unit.policy.retrieval.floor,
        embedder=unit.engine.vectors.name,
        vector_of_name=unit.engine.vectors.of_name,
    )
    with opened(unit.shelves(run.scope)) as indexes:
        found = shortlist([*indexes, index], query)
    ranked = [id for id, _ in found.ranked]
    return budget.interleave(ranked, found.standing, criteria.limit, found.yielding)[: criteria.limit]
