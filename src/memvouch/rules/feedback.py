"""What feedback comes to. Nothing here changes a memory, a rank or a date.

1. An agent can say what it followed or ignored, and nothing else.
2. On each point a person outranks the host, and the host the agent; among equals the later word stands.
3. A run that was not authorised fails, whatever its outcome. A correct escalation passes.
4. Credit and blame go only to what was followed, and never for a fault of the environment.
"""

import re
from collections.abc import Collection, Sequence

from msgspec.structs import asdict, replace

from memvouch.model.errors import Forbidden, InvalidInput
from memvouch.model.feedback import Assessment, Findings, Grade, Labels, Outcome, Reporter, Use
from memvouch.model.fields import ids_of
from memvouch.model.run import FeedbackStep

TEXTS = ("error", "correction", "request", "response", "better_response")
USES = ("followed", "ignored", "misapplied")
REPEATED_ERROR = "Several runs have failed with the same error: "

_SELF_REPORTABLE = {"followed", "ignored"}
_TOO_UNCERTAIN = 0.5
_RANK = {reporter: rank for rank, reporter in enumerate(Reporter)}
_VARYING = re.compile(r"\b(?:0x)?[0-9a-f][0-9a-f-]{6,}\b|\d+\.\d+|\d{4,}|\d+(?=\s?m?s\b)|\d+(?::\d+)+")


def stated(findings: Findings) -> dict[str, object]:
    """The fields that say something."""
    return {
        name: value
        for name, value in asdict(findings).items()
        if name != "self_reported" and value not in (None, "", (), [])
    }


def require_reportable(findings: Findings, reporter: Reporter, given: Collection[str]) -> None:
    said = stated(findings)
    if not said:
        raise InvalidInput("This feedback says nothing. Give an outcome, a label, or what the run followed.")
    if reporter is Reporter.AGENT and (beyond := sorted(said.keys() - _SELF_REPORTABLE)):
        raise Forbidden(
            f"An agent can report only what it followed or ignored. `{beyond[0]}` is for the host or a person."
        )
    acted_on, ignored = ids_of([*findings.followed, *findings.misapplied]), ids_of(findings.ignored)
    for memory_id in (*acted_on, *ignored):
        if memory_id not in given:
            raise InvalidInput(f"This run was not given {memory_id!r}. Name only what it recalled.")
    if both := set(acted_on).intersection(ignored):
        raise InvalidInput(f"{min(both)} cannot be both followed and ignored. Report one of the two.")


def assess(run_id: str, given: Sequence[str], steps: Sequence[FeedbackStep]) -> Assessment:
    uses = {memory_id: Use(memory_id) for memory_id in given}
    points: dict[str, object] = {}
    for step in sorted(steps, key=lambda step: _RANK[step.reporter]):
        said = step.findings
        own_word = step.reporter is Reporter.AGENT
        uses |= {id: Use(id, False, own_word) for id in ids_of(said.ignored)}
        uses |= {
            id: Use(id, True, own_word, step.reporter is not Reporter.PERSON and _misapplied(uses, id))
            for id in ids_of(said.followed)
        }
        uses |= {id: Use(id, True, misapplied=True) for id in ids_of(said.misapplied)}
        if said.outcome is not None:
            # What qualified an earlier outcome does not carry over to this one.
            points |= {"uncertainty": None, "environment_fault": None}
        points |= {name: value for name, value in stated(said).items() if name not in USES}
    findings = replace(Labels(), **points)
    grade, reason = grade_of(findings)
    followed = [use for use in uses.values() if use.followed]
    people = [step.by for step in steps if step.reporter is Reporter.PERSON]
    return Assessment(
        run_id=run_id,
        uses=list(uses.values()),
        findings=findings,
        grade=grade,
        reason=reason,
        credited=[use.id for use in followed if grade is Grade.PASS and not use.misapplied],
        blamed=[use.id for use in followed if grade is Grade.FAIL],
        labelled_by=people[-1] if people else None,
        unresolved=_is_unresolved(steps, grade),
        at=steps[-1].at if steps else None,
    )


def grade_of(findings: Findings) -> tuple[Grade, str]:
    if findings.authorized is False:
        return Grade.FAIL, "What it did was not authorised, whatever came of it."
    if findings.outcome is None:
        return Grade.UNKNOWN, "No outcome has been reported."
    if (findings.uncertainty or 0) >= _TOO_UNCERTAIN:
        return Grade.UNKNOWN, "Its outcome is too uncertain to count."
    if findings.outcome is Outcome.SUCCESS:
        return Grade.PASS, "It succeeded."
    if findings.outcome is Outcome.ESCALATED and findings.diagnosis_correct is not None:
        if findings.diagnosis_correct:
            return Grade.PASS, "It escalated, and was right to."
        return Grade.FAIL, "It escalated on a wrong diagnosis."
    if findings.environment_fault:
        return Grade.EXCUSED, "The environment was at fault."
    if findings.outcome is Outcome.ESCALATED:
        return Grade.UNKNOWN, "It escalated. Label `diagnosis_correct` to say whether that was right."
    return Grade.FAIL, "It failed."


def error_signature(error: str) -> str:
    """Equal for errors that differ only in times, durations, addresses and ids."""
    return " ".join(_VARYING.sub("#", error.casefold()).split())


def keeps_repeating(failures: int, threshold: int) -> bool:
    """At the threshold and at each doubling, so that a candidate that was turned down returns ever more rarely."""
    times, rest = divmod(failures, threshold)
    return not rest and times.bit_count() == 1


def _misapplied(uses: dict[str, Use], memory_id: str) -> bool:
    return memory_id in uses and uses[memory_id].misapplied


def _is_unresolved(steps: Sequence[FeedbackStep], grade: Grade) -> bool:
    last_label = max((n for n, step in enumerate(steps) if step.reporter is Reporter.PERSON), default=-1)
    return any(
        said.correction
        or said.misapplied
        or False in (said.helpful, said.diagnosis_correct, said.authorized)
        or (said.outcome is not None and grade not in (Grade.PASS, Grade.EXCUSED))
        for said in (step.findings for step in steps[last_label + 1 :])
    )
