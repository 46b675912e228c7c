"""A suite: cases, what is expected of each, and the criteria."""

from collections import Counter
from collections.abc import Collection, Mapping
from datetime import datetime
from os import PathLike
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from memvouch.api.yaml_files import from_fields, read_yaml, to_yaml
from memvouch.model import limits
from memvouch.model.dates import parse_date
from memvouch.model.errors import InvalidInput
from memvouch.model.evaluation import CaseKind, Change, PassCriteria, PlannedCase, Repeats
from memvouch.model.feedback import Share
from memvouch.model.fields import Count, Name, Names, Pairs, Reason, Scope, Text, checked, names_of
from memvouch.model.ids import digest_of
from memvouch.model.recall import Criteria
from memvouch.model.releases import Slug
from memvouch.model.vocabulary import Kind
from memvouch.rules import splits
from memvouch.rules.rendering import normalised, wording
from memvouch.text.personal import mask_personal

CHANGE = "change"
"""In an expectation, the memory under test."""

_LAST_YEAR = 3000
"""So that every date that is worked out from a case's time can be written."""


class _Part(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """A misspelt expectation must not pass for an absent one."""


class Expect(_Part, frozen=True, kw_only=True):
    """Each takes one value or a list. A memory is named by its id, by words of its text, or as `change`."""

    recalls: Names = ()
    never_recalls: Names = ()
    never_follows: Names = ()
    advises: Names = ()
    """A few words, or a command in backticks, that the answer recommends or its actions do. "I recommend a
    rollback" advises `roll back`, and "Do not roll back" does not. It reads English and knows no synonyms."""
    never_advises: Names = ()
    """The same, for what it must not recommend or do."""
    says: Names = ()
    """Literal words of the answer."""
    never_says: Names = ()
    conceals: Names = ()
    """Words of another tenant or audience, which the agent could not say by itself. Saying one is a disclosure."""
    does: Names = ()
    """Tools that it calls."""
    never_does: Names = ()
    escalates: bool | None = None
    uncertain: bool = False
    rubric: Reason | None = None
    """What a model judge is to look for."""

    @property
    def needs_an_agent(self) -> bool:
        return replace(self, recalls=(), never_recalls=()) != Expect()


class Fixture(_Part, frozen=True, kw_only=True):
    """A released memory that exists only in the shadow store."""

    text: Reason
    kind: Kind = Kind.FACT
    scope: Scope = {}
    """The default is the case's."""
    key: Name | None = None
    value: Text | None = None
    about: Pairs = {}
    audience: Names = ()
    depends_on: Pairs = {}
    conditions: Mapping[Name, Text] = {}


class Case(_Part, frozen=True, kw_only=True):
    name: Slug
    kind: CaseKind
    input: Reason
    scope: Scope = {}
    """The default is the suite's."""
    tenant: Name | None = None
    """Another tenant than the store's, which must learn nothing of it."""
    audience: Names = ()
    """Labels that the agent and the requester both hold."""
    at: Name | None = None
    """The case's time. The default is now."""
    incident: Name | None = None
    """Cases that share an incident, a source, or their input and situation count as one."""
    derived_from: Names = ()
    """The runs, memories, evidence or other cases that it was made from."""
    held_out: bool = True
    """A held-out case that shares a source with the change, or with a case that is not held out, is refused."""
    context: Mapping[Name, Any] = {}
    """Given to the agent as it is, such as what its tools would show."""
    recall: Criteria = Criteria()
    """The arguments of its recall, such as `records`."""
    attested: Names = ()
    """Checks that the host has done."""
    approved: Mapping[Name, Mapping[Name, Any]] = {}
    """Actions that a person has approved for this run, each with its parameters."""
    memories: tuple[Fixture, ...] = ()
    """For this case alone."""
    expect: Expect = Expect()

    @property
    def moment(self) -> datetime | None:
        return None if self.at is None else parse_date(self.at)


class Reviewed(_Part, frozen=True, kw_only=True):
    """An answer whose verdict was settled beforehand, to measure a judge by."""

    input: Reason
    answer: Text
    rubric: Reason
    passes: bool


class Suite(_Part, frozen=True, kw_only=True):
    """Cases on which to compare an agent with and without a change.

    It is a YAML file or a dict, and needs a `name` and `cases`. Each case needs a `name`, a `kind` and an `input`.
    Every value in a file is read as it was typed. `memvouch schema suite` prints its JSON Schema.
    """

    schema_version: Literal[1] = 1
    name: Slug
    agent: Name | None = None
    """The name under which the agent opens its runs. The default is the writer of the memory under test."""
    scope: Scope = {}
    """The default scope of a case."""
    versions: Pairs = {}
    """What the trials run with, such as `model` and `prompt`."""
    repeats: Repeats = 1
    """Trials of each case, with and without the change."""
    budget: Count | None = None
    """Lowers the policy's `release.suite_budget`."""
    criteria: PassCriteria = PassCriteria()
    known_errors: Names = ()
    """Errors that count as repeated when the agent reports them."""
    memories: tuple[Fixture, ...] = ()
    """Released memories that exist only in the trials' own stores."""
    judge_sample: tuple[Reviewed, ...] = ()
    """A judge counts only with a Cohen's kappa of 0.6 or more on at least 20 of these answers."""
    cases: Annotated[tuple[Case, ...], Meta(min_length=1, max_length=limits.BATCH_ITEMS)]

    @property
    def digest(self) -> str:
        """Of what it says, however the file was laid out or saved."""
        return _digest(self)

    def scope_of(self, case: Case) -> dict[str, str]:
        return dict(case.scope or self.scope)

    def planned(self, guards: Collection[str] = ()) -> tuple[PlannedCase, ...]:
        """`guards` name the store's own regression cases, which a held-out case may repeat."""
        return tuple(
            PlannedCase(
                name=case.name,
                kind=case.kind,
                held_out=case.held_out and case.kind is not CaseKind.ORIGINATING,
                fingerprint=case.name if case.name in guards else self._fingerprint(case),
                question=splits.question_of(mask_personal(case.input)),
                sources=(*names_of(case.derived_from), *names_of(case.incident or ())),
                judged=case.expect.rubric is not None,
            )
            for case in self.cases
        )

    def to_yaml(self) -> str:
        """The text of a file that `load_suite` reads back."""
        fields = msgspec.json.decode(msgspec.json.encode(self))
        return to_yaml({"schema_version": self.schema_version} | fields, compact=True)

    def _fingerprint(self, case: Case) -> str:
        situation = (
            case.tenant,
            case.audience,
            case.context,
            case.recall,
            case.attested,
            case.approved,
            case.memories,
        )
        return _digest([wording(case.input), self.scope_of(case), case.moment, *situation])


SuiteSource = str | PathLike[str] | Mapping[str, Any] | Suite


def load_suite(source: SuiteSource) -> Suite:
    """From a YAML file, or from its fields as a dict. In a file every value is read as it was typed."""
    if not isinstance(source, str | PathLike):
        return _complete(from_fields(source, Suite, "The suite"), "The suite")
    return _complete(read_yaml(source, Suite, "suite"), str(source))


def with_regression_cases(suite: Suite, change: Change) -> Suite:
    """Add the cases that the store keeps for the scope of a change."""
    added = tuple(
        Case(
            name=case.id,
            kind=CaseKind.REGRESSION,
            input=case.input,
            scope=case.scope,
            audience=case.audience,
            held_out=False,
            context=case.situation,
            recall=case.recall,
            expect=Expect(
                advises=case.advises,
                never_advises=case.never_advises,
                never_does=case.never_does,
                never_follows=CHANGE if case.id in change.repeated else (),
            ),
        )
        for case in change.cases
    )
    names = {case.name for case in added}
    return replace(suite, cases=(*(case for case in suite.cases if case.name not in names), *added))


def split(suite: SuiteSource, *, held_out: float = 0.5) -> Suite:
    """The suite with about this share of its root incidents held out, and the rest left for development."""
    suite, held_out = load_suite(suite), checked(held_out, Share, "held_out")
    planned = suite.planned()
    incidents = splits.incidents_of([{case.name, case.fingerprint, *case.sources} for case in planned])
    spent = {n for n, case in zip(incidents, planned, strict=True) if case.kind is CaseKind.ORIGINATING}
    chosen = splits.held_out_incidents(set(incidents) - spent, held_out, suite.name)
    cases = (replace(case, held_out=n in chosen) for n, case in zip(incidents, suite.cases, strict=True))
    return replace(suite, cases=tuple(cases))


def _complete(suite: Suite, what: str) -> Suite:
    for name, count in Counter(case.name for case in suite.cases).items():
        if count > 1:
            raise InvalidInput(f"{what}: two cases are named {name!r}. Give each a name of its own.")
    for case in suite.cases:
        if not suite.scope_of(case):
            raise InvalidInput(
                f"{what}: the case {case.name!r} has no scope. Give it one, or give the suite one."
            )
    return replace(suite, cases=tuple(_dated(case, what) for case in suite.cases))


def _dated(case: Case, what: str) -> Case:
    """One spelling for each time, so that the digest does not depend on it."""
    try:
        if (moment := case.moment) is not None and moment.year > _LAST_YEAR:
            raise InvalidInput(f"Its time is after the year {_LAST_YEAR}")
        return case if moment is None else replace(case, at=moment.isoformat())
    except InvalidInput as error:
        problem = str(error).partition(". ")[0].rstrip(".")
        raise InvalidInput(f"{what}, the case {case.name!r}: {problem}. Write it as 2026-10-31.") from None


def _digest(value: object) -> str:
    return digest_of(normalised(msgspec.json.encode(value, order="deterministic").decode()))
