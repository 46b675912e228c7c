"""When the record of a lesson's use is a reason to ask a person about it. Nothing here releases or renews."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from memvouch.model.feedback import Assessment, Grade, Use

_IGNORED_TIMES_THRESHOLD = 3
_LEAST_CREDITED = 2


class Uses(NamedTuple):
    """The runs that were given a lesson since its release, by what they did with it. Oldest first."""

    credited: list[str]
    misapplied: list[str]
    failing: list[str]
    """Those that followed it and failed, since the last that followed it and passed."""
    ignoring: list[str]
    """Those that ignored it, since the last that followed it."""


def uses_of(memory_id: str, assessments: Sequence[Assessment], broke_in: Collection[str] = ()) -> Uses:
    """`broke_in` are the runs in which its own command failed, however they ended."""
    found = Uses([], [], [], [])
    for assessment in assessments:
        use = next((use for use in assessment.uses if use.id == memory_id), Use(memory_id))
        if use.followed:
            found.ignoring.clear()
        if use.misapplied:
            found.misapplied.append(assessment.run_id)
        elif use.followed is False:
            found.ignoring.append(assessment.run_id)
        elif (use.followed and assessment.grade is Grade.FAIL) or assessment.run_id in broke_in:
            found.failing.append(assessment.run_id)
        elif use.followed and assessment.grade is Grade.PASS:
            found.credited.append(assessment.run_id)
            found.failing.clear()
    return found


def reason_to_retire(uses: Uses, threshold: int) -> tuple[str, list[str]] | None:
    """Give the reason and the runs that show it. A lesson that has ever helped may be ignored elsewhere."""
    if len(uses.failing) >= threshold:
        return f"The last {len(uses.failing)} runs that followed it met a failure.", uses.failing
    if len(uses.misapplied) >= threshold:
        return f"{len(uses.misapplied)} runs followed it where it did not apply.", uses.misapplied
    if len(uses.ignoring) >= _IGNORED_TIMES_THRESHOLD * threshold * (1 + len(uses.credited)):
        return f"The last {len(uses.ignoring)} runs that were given it ignored it.", uses.ignoring
    return None


def narrower_scope(
    scope: Mapping[str, str], good: Sequence[Mapping[str, str]], bad: Sequence[Mapping[str, str]]
) -> dict[str, str] | None:
    """Give the scope with one more pair, which every run that it helped has and none that it misled."""
    for name, value in good[0].items() if len(good) >= _LEAST_CREDITED else ():
        if all(run.get(name) == value for run in good) and not any(run.get(name) == value for run in bad):
            return {**scope, name: value}
    return None
