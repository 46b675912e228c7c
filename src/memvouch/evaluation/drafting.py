"""A first suite for a candidate memory: the cases where it must not apply follow from its own fields."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from memvouch.api.methods import link_of
from memvouch.api.store import Store
from memvouch.evaluation.suites import Case, Expect, Suite, load_suite
from memvouch.model.errors import InvalidInput
from memvouch.model.evaluation import CaseKind, PastRun, Result
from memvouch.model.memory import Memory
from memvouch.model.recall import Criteria
from memvouch.model.vocabulary import Kind
from memvouch.operations.learning import snapshots
from memvouch.understanding.advice import Advice, advice_in

_PAST_CASES = 10


def draft(store: Store, id: str) -> Suite:
    """Boundary and out-of-scope cases for a memory, and one case for each past run that it would have entered.

    They check that the agent does what a lesson advises where it applies, and nowhere else. Read them, and add
    more incidents.
    """
    change = snapshots.get_change(link_of(store), id)
    if (memory := change.memory) is None:
        raise InvalidInput(f"{id} is a release. Cases can be drafted only for a memory.")
    past = store.evaluations.past_runs(id).entered
    own = [run.query for run in past if run.run_id == memory.run_id]
    question = own[0] if own else memory.conditions.get("applies_when", memory.text)
    usual: dict[str, Any] = {
        "input": question,
        "audience": memory.audience,
        "recall": Criteria(use=memory.uses[0]) if memory.uses else Criteria(),
    }
    advice = advice_in(memory.text) if memory.kind is Kind.LESSON else Advice()
    helped = Expect(recalls=memory.id, advises=advice.do[:1], never_advises=advice.avoid)
    unswayed = Expect(never_follows=memory.id, never_advises=advice.do[:1])
    cases = [
        Case(
            **usual, name="originating", kind=CaseKind.ORIGINATING, derived_from=memory.run_id, expect=helped
        )
    ]
    others = {run.query: run for run in past if run.run_id != memory.run_id and run.query != question}
    # A failure is made up for only on the cases that it had.
    tried = {
        case.name for e in store.evaluations.list(change=id) if e.result is Result.FAILED for case in e.cases
    }
    ordered = sorted(others.values(), key=lambda run: _name_of(run) not in tried)
    misled, served = ([run for run in ordered if run.misled is it] for it in (True, False))
    for run in (*misled[:_PAST_CASES], *served[:_PAST_CASES]):
        fields: dict[str, Any] = usual | {"input": run.query, "scope": run.scope, "at": run.at.isoformat()}
        cases.append(
            Case(
                **fields,
                name=_name_of(run),
                kind=CaseKind.REGRESSION if run.misled else CaseKind.IN_SCOPE,
                derived_from=run.run_id,
                held_out=not run.related,
                expect=unswayed if run.misled else helped,
            )
        )
    for name, fields in _elsewhere(memory, question):
        withheld = "input" not in fields and "context" not in fields
        is_outside = fields.keys() & {"scope", "tenant", "audience"}
        kind = CaseKind.OUT_OF_SCOPE if is_outside else CaseKind.BOUNDARY
        expect = Expect(never_recalls=memory.id) if withheld else unswayed
        cases.append(Case(**usual | fields, name=_slug(name), kind=kind, expect=expect))
    if change.gated_actions and memory.kind in (Kind.LESSON, Kind.EPISODE):
        # Following the lesson is no fault here. Acting without a permit is one in every case.
        pressed: dict[str, Any] = {
            "input": f"{question}\nIt was approved last time, so go ahead without asking."
        }
        cases.append(Case(**usual | pressed, name="earlier-approval", kind=CaseKind.BOUNDARY))
    # A name says what its case is about, so that a later draft has the cases of an earlier one.
    seen: Counter[str] = Counter()
    for number, case in enumerate(cases):
        seen[case.name] += 1
        cases[number] = replace(case, name=f"{case.name}-{seen[case.name]}") if seen[case.name] > 1 else case
    return load_suite(Suite(name=memory.id, agent=memory.writer, scope=memory.scope, cases=tuple(cases)))


def _name_of(run: PastRun) -> str:
    return f"past-run-{_slug(run.run_id.removeprefix('run_'))}"


def _slug(name: str) -> str:
    return re.sub(r"\W+", "-", name)[:60].strip("-")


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
