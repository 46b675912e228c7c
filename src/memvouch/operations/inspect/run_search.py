"""Finding runs by what people remember of them, and the people whom runs were for."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.engine.unit import Unit
from memvouch.model.access import Duty
from memvouch.model.feedback import Outcome
from memvouch.model.fields import Ids, Moment, Name, Scope, Text
from memvouch.model.overview import Person, RunSummary
from memvouch.model.run import ActionStep, RecallStep
from memvouch.operations.inspect.browse import Limit
from memvouch.operations.learning.assessments import assessments_of
from memvouch.rules.scope import contains
from memvouch.storage import runs, scopes
from memvouch.storage.recent_runs import candidate_ids

_AT_ONCE = 60
_RUNS_READ_FOR_PEOPLE = 2000


@operation("traces.search", Duty.INSPECT, internal=True)
def search_runs(
    context: Context,
    words: Text = "",
    *,
    person: Name | None = None,
    agent: Name | None = None,
    scope: Scope | None = None,
    outcome: Outcome | None = None,
    unresolved: bool = False,
    since: Moment | None = None,
    until: Moment | None = None,
    limit: Limit = 50,
    after: Name | None = None,
) -> list[RunSummary]:
    """Find runs, newest first. Each word must be in a run's id, scope, requests, actions or feedback."""
    wanted = words.lower().split()
    with context.reading() as unit:
        theirs = [{key: person} for key in unit.policy.privacy.person_keys] if person else []
        within = theirs or ([dict(scope)] if scope else [])
        ids = candidate_ids(
            unit.tx,
            words=wanted,
            scope_ids=[id for pairs in within for id in scopes.containing(unit.tx, unit.names, pairs)]
            if person or scope
            else None,
            requester=person and unit.names.person(person),
            agent=agent,
            since=since,
            until=until,
            reported=unresolved or outcome is not None,
        )
        if after is not None:
            ids = ids[ids.index(after) + 1 :] if after in ids else []
        found = (
            one
            for one, text in _summaries(unit, ids)
            if all(word in text for word in wanted)
            and agent in (None, one.run.agent)
            and outcome in (None, one.outcome)
            and (one.unresolved or not unresolved)
            and contains(one.run.scope, scope or {})
        )
        return list(islice(found, limit))


@operation("traces.summaries", Duty.INSPECT, internal=True)
def summaries(context: Context, run_ids: Ids) -> list[RunSummary]:
    """Give those of these runs that the caller may see, in the order asked."""
    with context.reading() as unit:
        return [one for one, _ in _summaries(unit, list(run_ids))]


@operation("traces.people", Duty.INSPECT, internal=True)
def people(context: Context, part: Text = "", *, limit: Limit = 50) -> list[Person]:
    """List the people of the latest runs whose names have this part, in any case, the last seen first."""
    found: dict[str, Person] = {}
    with context.reading() as unit:
        ids = candidate_ids(unit.tx, words=part.lower().split(), in_steps=False)[:_RUNS_READ_FOR_PEOPLE]
        for run in unit.visible_runs(ids):
            named = [
                (value, {key: value})
                for key, value in run.scope.items()
                if key in unit.policy.privacy.person_keys
            ]
            for name, scope in [*named, (run.requester or "", {})]:
                if name and not run.erased and part.lower() in name.lower():
                    found.setdefault(name, Person(name=name, scope=scope, last_seen=run.active_at))
    return list(found.values())[:limit]


def _summaries(unit: Unit, ids: Sequence[str]) -> Iterator[tuple[RunSummary, str]]:
    """Give each with all its searchable words, in lower case."""
    for start in range(0, len(ids), _AT_ONCE):
        batch = unit.visible_runs(ids[start : start + _AT_ONCE])
        shown = [run.id for run in batch]
        asked: dict[str, list[str]] = defaultdict(list)
        done: dict[str, list[str]] = defaultdict(list)
        for run_id, _, step in runs.steps_of(unit.tx, shown):
            if isinstance(step, RecallStep) and step.query:
                asked[run_id].append(step.query)
            elif isinstance(step, ActionStep):
                done[run_id] += [step.action, *map(str, step.parameters.values())]
        for run, assessment in zip(batch, assessments_of(unit, shown), strict=True):
            found = assessment.findings
            request = found.request or next(iter(asked[run.id]), "")
            texts = [run.id, run.agent, run.requester, *run.scope.values(), *asked[run.id], *done[run.id]]
            texts += [found.request, found.response, found.error, found.correction]
            summary = RunSummary(
                run=run, request=request, outcome=found.outcome, unresolved=assessment.unresolved
            )
            yield summary, "\n".join(filter(None, texts)).lower()
