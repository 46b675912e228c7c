"""Finding what stands against a revision: failed evaluations, and regression cases that it has not been run on."""

from collections.abc import Sequence
from functools import cached_property

from memvouch.engine.registers import CASES, OVERRIDES
from memvouch.engine.unit import Unit
from memvouch.model.evaluation import Evaluation, RegressionCase, Result
from memvouch.model.memory import Content
from memvouch.model.review import Act, Objection
from memvouch.operations.learning.evaluation_results import EVALUATIONS, evaluations_of
from memvouch.rules import life
from memvouch.rules import objections as rules
from memvouch.rules.scope import about_the_same, contains
from memvouch.storage import memories, reviews
from memvouch.understanding.advice import advice_in, advises, say_much_the_same, shared_share

_SAME_SUBJECT = 1 / 3
"""Of a request's search terms, which a lesson must hold to bear on it."""


class Objections:
    """Reads a tenant's failures and regression cases once, for any number of revisions."""

    def __init__(self, unit: Unit) -> None:
        self._unit = unit

    def to(self, content: Content) -> list[Objection]:
        """Give those that stand against putting this revision into use."""
        unit = self._unit
        copies = self.failed_copies(content)
        cases = [case for case in self.cases_for(content) if bears_on(content, case)]
        if not (copies or cases or any(failed.id == content.id for failed in self._failed)):
            return []
        wordings = self._wordings(content)
        if wordings.was_released:
            cases = [case for case in cases if repeats(content, case)]
        found = evaluations_of(unit, content.id, content.scope)
        for copy_id, scope in {copy.id: copy.scope for copy in copies}.items():
            found = [*self._still_failed(copy_id, evaluations_of(unit, copy_id, scope), copies), *found]
        standing = [
            *rules.failures(content.id, wordings, found),
            *rules.untried([case.id for case in cases], wordings, found),
        ]
        return rules.not_overridden(standing, wordings, OVERRIDES.about(unit.tx, [content.id]))

    def require_none(self, content: Content, digest: str) -> None:
        if found := self.to(content):
            raise rules.refusal(found, content.id, digest)

    def cases_for(self, content: Content) -> list[RegressionCase]:
        """Give the regression cases of the runs that could be given this."""
        if not life.steers(content):
            return []
        return [case for case in self._cases if contains(case.scope, content.scope)]

    def failed_copies(self, content: Content) -> list[Content]:
        """Give the failed revisions of other memories that say much the same where this one applies."""
        return [
            failed
            for failed in self._failed
            if failed.id != content.id
            and life.steers(content)
            and (contains(failed.scope, content.scope) or contains(content.scope, failed.scope))
            and about_the_same(failed.about, content.about)
            and self._unit.known[failed.id].audience <= set(content.audience)
            and say_much_the_same(failed.text, content.text)
        ]

    @cached_property
    def _cases(self) -> list[RegressionCase]:
        return CASES.all(self._unit.tx)

    @cached_property
    def _failed(self) -> list[Content]:
        unit = self._unit
        failed = {e.digest: e.change for e in EVALUATIONS.all(unit.tx, Result.FAILED)}
        known = [record.id for record in unit.records(set(failed.values()))]
        stored = memories.revisions_of(unit.tx, known) if known else []
        return [content for content, digest, _ in stored if digest in failed]

    def _still_failed(
        self, copy_id: str, found: Sequence[Evaluation], copies: Sequence[Content]
    ) -> list[Evaluation]:
        """Give a copy's failures, less those that its own wording has since made up for."""
        standing = {
            objection.id
            for copy in copies
            if copy.id == copy_id
            for wordings in [self._wordings(copy)]
            for objection in rules.failures(
                copy_id, wordings, [e for e in found if e.digest in wordings.same]
            )
        }
        return [evaluation for evaluation in found if evaluation.id in standing]

    def _wordings(self, content: Content) -> rules.Wordings:
        tx = self._unit.tx
        stored = memories.revisions_of(tx, [content.id])
        return rules.Wordings(
            frozenset(
                digest for other, digest, intact in stored if intact and rules.say_the_same(other, content)
            ),
            frozenset(r.digest for r in reviews.receipts_of(tx, content.id) if r.act is Act.RELEASE),
        )


def repeats(content: Content, case: RegressionCase) -> bool:
    """Say whether a lesson gives the advice that went wrong in a case."""
    if case.never_advises:
        return any(advises(content.text, action) for action in case.never_advises)
    return content.id in case.blamed and not _corrects(content, case)


def bears_on(content: Content, case: RegressionCase) -> bool:
    """Say whether a lesson could change what the agent does in a case, other than as the case wants."""
    words = " ".join([content.text, content.conditions.get("applies_when", "")])
    is_on_subject = shared_share(case.input, words) >= _SAME_SUBJECT
    return repeats(content, case) or (is_on_subject and not _corrects(content, case))


def _corrects(content: Content, case: RegressionCase) -> bool:
    wanted = all(advises(content.text, action) for action in case.advises)
    warned = all(action in advice_in(content.text).avoid for action in case.never_advises)
    return wanted if case.advises else bool(case.never_advises) and warned
