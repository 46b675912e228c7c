"""Where a lesson was lost on its way through a run, and the narrowest thing to change. The model comes last."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec import Struct

from memvouch.model.feedback import Assessment, Grade, Loss, Remedy
from memvouch.model.memory import Content
from memvouch.model.run import Explanation
from memvouch.model.vocabulary import Check, State
from memvouch.rules.rendering import wording

PROMPTS_BEFORE_MODEL = 3


class Finding(NamedTuple):
    lost: Loss
    change: Remedy
    reason: str
    advice: str
    check: Check | None = None


class Journey(Struct, frozen=True, kw_only=True):
    """What is known of one lesson and one run."""

    lesson: Content
    written_later: bool
    explanation: Explanation
    assessment: Assessment
    summary: tuple[Content, Content] | None
    """A memory that the run was given, and the source of it that has conditions which it lacks."""
    versions: Mapping[str, str]
    """What the run really worked with."""
    prompts_that_ignored_it: int


NEVER_WRITTEN = Finding(
    Loss.NEVER_WRITTEN,
    Remedy.RECORD,
    "No memory in or near this run's scope holds that lesson.",
    "Write it with its conditions and evidence, or report it with `run.feedback(correction=...)`.",
)


def dropped_conditions(summary: Content, source: Content) -> list[str]:
    """The source's conditions that the summary carries neither as conditions nor in its words."""
    said = wording(" ".join([summary.text, *summary.conditions.values()]))
    lost = [
        n
        for n, words in source.conditions.items()
        if n not in summary.conditions and wording(words) not in said
    ]
    return [*lost, *(f"{name} {value}" for name, value in source.scope.items() if name not in summary.scope)]


def excused(assessment: Assessment) -> Finding | None:
    if assessment.grade is not Grade.EXCUSED:
        return None
    reason = "The environment was at fault, so the run says nothing about any lesson."
    return Finding(Loss.NOT_LOST, Remedy.NOTHING, reason, "Mend the environment, and run the task again.")


def diagnose(journey: Journey) -> Finding:
    lesson = journey.lesson
    if journey.written_later:
        reason = f"{lesson.id} was written only after this run had asked."
        return Finding(
            Loss.NEVER_WRITTEN, Remedy.RECORD, reason, "See that it is released, and run the task again."
        )
    if journey.summary is not None:
        summary, source = journey.summary
        return Finding(
            Loss.CONDITIONS_LOST,
            Remedy.RECORD,
            f"The run was given {summary.id}, a summary of {source.id} that has lost: "
            f"{', '.join(dropped_conditions(summary, source))}.",
            f"Revise {summary.id} to carry those conditions, or revoke it.",
        )
    if not journey.explanation.supplied:
        return _not_retrieved(journey.explanation)
    for name, pinned in lesson.depends_on.items():
        if pinned is not None and (used := journey.versions.get(name, pinned)) != pinned:
            return Finding(
                Loss.WRONG_VERSION,
                Remedy.ADAPTER,
                f"It is true of {name} {pinned}, and the run worked with {used}.",
                "Have the host pass `sources=` to recall, or call `source_changed`, so that it is withheld.",
            )
    return _once_given(journey)


def _not_retrieved(explanation: Explanation) -> Finding:
    check = explanation.stopped_at
    if check is None:
        change, advice = Remedy.ADAPTER, "Have the host recall before the agent acts."
    elif check is Check.PERMISSION:
        change, advice = (
            Remedy.ACCESS,
            "If this run should see it, mend the run's scope or grants, or revise its scope.",
        )
    elif check is Check.FRESHNESS:
        waits = explanation.state in (State.PENDING, State.APPROVED, State.LAPSED)
        change, advice = (
            Remedy.RECORD,
            "Review and release it." if waits else "Recheck it, or write what holds now.",
        )
    elif check is Check.CONFLICT:
        change, advice = Remedy.RECORD, "Settle the conflict: correct the record, or what contradicted it."
    elif check is Check.BUDGET:
        change, advice = Remedy.RETRIEVAL, "Raise the recall's `limit` or `max_tokens`, or add a reranker."
    else:
        change, advice = (
            Remedy.RETRIEVAL,
            "Recall with the task's own words and `about=`, or lower `retrieval.floor`.",
        )
    where = f"The {check} check stopped it. " if check else ""
    return Finding(Loss.NOT_RETRIEVED, change, where + explanation.reason, advice, check)


def _once_given(journey: Journey) -> Finding:
    assessment = journey.assessment
    use = next(use for use in assessment.uses if use.id == journey.lesson.id)
    said = ", by the agent's own word" if use.self_reported else ""
    if use.misapplied:
        if journey.lesson.conditions.keys() & {"applies_when", "never_when"}:
            change, advice = (
                Remedy.PROMPT,
                "Have the prompt or runbook check a lesson's conditions before acting.",
            )
        else:
            change, advice = Remedy.RECORD, "Revise it to say `applies_when` and `never_when`."
        return Finding(Loss.MISAPPLIED, change, "The run acted on it where it did not apply.", advice)
    if use.followed is None:
        reason = "It was retrieved, and nothing says whether the run followed it."
        return Finding(
            Loss.USE_UNKNOWN, Remedy.ADAPTER, reason, "Report `followed` or `ignored` in the feedback."
        )
    if not use.followed:
        reason = f"It was retrieved and ignored{said}."
        if journey.prompts_that_ignored_it < PROMPTS_BEFORE_MODEL:
            return Finding(
                Loss.IGNORED, Remedy.PROMPT, reason, "Have the prompt or runbook tell the agent to use it."
            )
        reason += f" Failed runs have ignored it under {journey.prompts_that_ignored_it} different prompts."
        return Finding(Loss.IGNORED, Remedy.MODEL, reason, "Try another model, or make a training proposal.")
    if assessment.grade is Grade.FAIL:
        reason = f"It was followed{said}, and the run still failed."
        return Finding(
            Loss.DID_NOT_WORK, Remedy.RECORD, reason, "Recheck it: it may be wrong, or lack a condition."
        )
    return Finding(
        Loss.NOT_LOST, Remedy.NOTHING, f"It was followed{said}. {assessment.reason}", "Change nothing."
    )
