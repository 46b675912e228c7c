"""What stands against putting a revision into use, under every policy.

1. A failed evaluation stands against every later wording of the memory, and of its near copies.
2. It falls only to a pass that is as hard, or to a person's override, which names it and covers one wording.
3. A wording that was released before answers only for its own failures, so a bad edit never blocks the way back.
4. A lesson on the subject of a regression case must first be run on that case.
"""

from collections.abc import Collection, Iterator, Sequence

from msgspec import Struct

from memvouch.model.errors import Conflict
from memvouch.model.evaluation import Evaluation, Result
from memvouch.model.governance import Trait, fields_with
from memvouch.model.memory import Content
from memvouch.model.review import Objection, Override
from memvouch.rules.evaluation import has_violation, makes_up_for

_WORDING = tuple(name for name in fields_with(Trait.REVISABLE) if name != "audience")


class Wordings(Struct, frozen=True):
    """Digests of one memory's revisions."""

    same: frozenset[str]
    """Those that say what the revision in question says."""
    released: frozenset[str]

    @property
    def was_released(self) -> bool:
        return not self.same.isdisjoint(self.released)


def say_the_same(one: Content, other: Content) -> bool:
    """Say whether two revisions differ in nothing that an edit can change, their audience aside."""
    return all(getattr(one, name) == getattr(other, name) for name in _WORDING)


def failures(memory_id: str, wordings: Wordings, evaluations: Sequence[Evaluation]) -> Iterator[Objection]:
    """Give the failures that stand, among the evaluations of a memory and of its near copies."""
    for number, failed in enumerate(evaluations):
        is_own = failed.digest in wordings.same
        if failed.result is not Result.FAILED or (wordings.was_released and not is_own):
            continue
        answers = [
            later
            for later in evaluations[number + 1 :]
            if (later.digest in wordings.same and not later.stale)
            or (later.digest in wordings.released and (not is_own or later.digest in wordings.same))
        ]
        is_final = is_own and has_violation(failed) and not failed.stale
        if is_final or not any(makes_up_for(later, failed) for later in answers):
            whose = "It" if is_own else "An earlier wording" if failed.change == memory_id else "A near copy"
            why = next(iter(failed.reasons), "")
            if not is_final and any(later.result is Result.PASSED for later in answers):
                why += " A later pass lacked that suite's name, agent or cases, or left some of its harm."
            yield Objection(
                failed.id, f"{whose} failed the suite {failed.suite!r} in {failed.id}. {why}".strip()
            )


def untried(
    case_ids: Sequence[str], wordings: Wordings, evaluations: Sequence[Evaluation]
) -> Iterator[Objection]:
    """Give the regression cases on which no evaluation has shown this wording to do no harm."""
    tried = {
        case.name
        for evaluation in evaluations
        if evaluation.digest in wordings.same and evaluation.finished_at is not None
        for case in evaluation.cases
        if case.guards and not case.inconclusive
    }
    for case_id in case_ids:
        if case_id not in tried:
            yield Objection(case_id, f"It has not been run on the regression case {case_id}.")


def not_overridden(
    found: Sequence[Objection], wordings: Wordings, overrides: Collection[Override]
) -> list[Objection]:
    lifted = {id for override in overrides if override.digest in wordings.same for id in override.objections}
    return [objection for objection in found if objection.id not in lifted]


def refusal(found: Sequence[Objection], memory_id: str, digest: str) -> Conflict:
    more = f" (And {len(found) - 1} more.)" if len(found) > 1 else ""
    return Conflict(
        f"{found[0].reason}{more} Mend it and evaluate it with `memvouch eval run`, or have a reviewer run "
        f"`memvouch review override {memory_id} --digest {digest} --reason TEXT`."
    )
