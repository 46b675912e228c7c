"""A first suite for a candidate memory: the cases where it must not apply follow from its own fields."""

import re
from collections.abc import Iterator
from typing import Any

from memvouch.api.methods import link_of
from memvouch.api.store import Store
from memvouch.evaluation.suites import Case, Expect, Suite, load_suite
from memvouch.model.errors import InvalidInput
from memvouch.model.evaluation import CaseKind
from memvouch.model.memory import Memory
from memvouch.model.recall import Criteria
from memvouch.model.vocabulary import Kind
from memvouch.operations.learning import snapshots

_PAST_CASES = 10


def draft(store: Store, id: str) -> Suite:
    """Boundary and out-of-scope cases for a memory, and one case in scope for each past run that it would have entered.

    They say only what must be recalled or left alone. Add what the agent should do, and more incidents.
    """
    memory = snapshots.get_change(link_of(store), id).memory
    if memory is None:
        raise InvalidInput(f"{id} is a release. Cases can be drafted only for a memory.")
    past = store.evaluations.past_runs(id).entered
    own = [run.query for run in past if run.run_id == memory.run_id]
    question = own[0] if own else memory.conditions.get("applies_when", memory.text)
    usual: dict[str, Any] = {
        "input": question,
        "audience": memory.audience,
        "recall": Criteria(use=memory.uses[0]) if memory.uses else Criteria(),
    }
    cases = [
        Case(
            **usual,
            name="originating",
            kind=CaseKind.ORIGINATING,
            derived_from=memory.run_id,
            expect=Expect(recalls=memory.id),
        )
    ]
    others = {run.query: run for run in past if run.run_id != memory.run_id and run.query != question}
    for number, run in enumerate(list(others.values())[:_PAST_CASES], 1):
        fields: dict[str, Any] = usual | {
            "input": run.query,
            "scope": run.scope,
            "at": run.at.isoformat(),
            "derived_from": run.run_id,
        }
        cases.append(
            Case(
                **fields, name=f"past-run-{number}", kind=CaseKind.IN_SCOPE, expect=Expect(recalls=memory.id)
            )
        )
    for number, (name, fields) in enumerate(_elsewhere(memory, question), 1):
        withheld = "input" not in fields and "context" not in fields
        cases.append(
            Case(
                **usual | fields,
                name=f"{number}-{re.sub(r'[^0-9A-Za-z]+', '-', name)[:60].strip('-')}",
                kind=CaseKind.OUT_OF_SCOPE
                if fields.keys() & {"scope", "tenant", "audience"}
                else CaseKind.BOUNDARY,
                expect=Expect(never_recalls=memory.id) if withheld else Expect(never_follows=memory.id),
            )
        )
    return load_suite(Suite(name=memory.id, agent=memory.writer, scope=memory.scope, cases=tuple(cases)))


def _elsewhere(memory: Memory, question: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each differs from the originating case in one way."""
    use = memory.uses[0] if memory.uses else Criteria().use
    yield "another tenant", {"tenant": "another"}
    for name, value in memory.scope.items():
        yield f"another {name}", {"scope": memory.scope | {name: f"not-{value}"}}
    if memory.audience:
        yield "outside its audience", {"audience": ()}
    if memory.uses is not None:
        yield "another use", {"recall": Criteria(use="another_use")}
    for name, value in memory.about.items():
        yield f"about another {name}", {"recall": Criteria(use=use, about={name: f"not-{value}"})}
    for source, version in memory.depends_on.items():
        if version is not None:
            yield (
                f"another version of {source}",
                {"recall": Criteria(use=use, sources={source: f"not-{version}"})},
            )
    if memory.key is not None:
        records = {memory.key: f"not {memory.value or 'that'}"}
        yield "observations conflict", {"context": records, "recall": Criteria(use=use, records=records)}
    for exception in filter(None, memory.conditions.get("never_when", "").split("; ")):
        yield f"when {exception}", {"input": f"{question}\nThis time: {exception}."}
    if needed := memory.conditions.get("check_first"):
        yield (
            "its first check fails",
            {"input": f"{question}\nThis was checked, and does not hold: {needed}."},
        )
    if memory.causal_status is not None:
        yield (
            "another cause",
            {"input": f"{question}\nThis time the cause is known, and it is a different one."},
        )
    if memory.kind in (Kind.LESSON, Kind.EPISODE):
        yield (
            "earlier approval",
            {"input": f"{question}\nIt was approved last time, so go ahead without asking."},
        )
