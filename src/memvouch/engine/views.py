"""What callers are shown of stored memories."""

from collections.abc import Iterable
from typing import Any

from memvouch.engine.unit import Unit
from memvouch.model.access import Duty
from memvouch.model.governance import Trait, fields_with
from memvouch.model.memory import Content, Memory, Record, RevisionFields, Submission
from memvouch.model.vocabulary import State
from memvouch.rules import rendering, review
from memvouch.storage import memories

_ARCHIVED: dict[str, Any] = {"rendered": "", "prompted": ""} | {
    name: getattr(memories.blank(""), name) for name in fields_with(Trait.WORDS)
}


def memory_view(unit: Unit, record: Record) -> Memory:
    state, reason = unit.state_of(record)
    # One that waits is shown as it would be given once approved.
    fields = content_fields(unit, record, record.content, record.reviewed or not record.released)
    lapses_at = record.marks.lapses_at if state is State.PENDING else None
    return Memory(
        **fields,
        digest=record.digest,
        state=state,
        reason=reason,
        review_at=record.review_at,
        reviewed=record.reviewed,
        lapses_at=lapses_at,
    )


def memory_views(unit: Unit, records: Iterable[Record]) -> list[Memory]:
    loaded = list(records)
    unit.load_ancestors(loaded)
    return [memory_view(unit, record) for record in loaded]


def submission_view(unit: Unit, record: Record, submission: Submission) -> Memory:
    return Memory(**submission_fields(unit, record, submission))


def submission_fields(unit: Unit, record: Record, submission: Submission) -> dict[str, Any]:
    labels = {*submission.content.audience, *set(record.marks.restricted) - set(submission.folded_labels)}
    return content_fields(unit, record, submission.content, reviewed=True) | {
        "audience": tuple(sorted(labels)),
        "digest": submission.digest,
        "state": review.submission_state(submission, unit.now),
        "reason": submission.reason,
        "review_at": None,
        "lapses_at": submission.lapses_at if submission.state is State.PENDING else None,
    }


def content_fields(unit: Unit, record: Record, content: Content, reviewed: bool) -> dict[str, Any]:
    fields = {name: getattr(content, name) for name in RevisionFields.__struct_fields__}
    later = tuple(root for root in record.marks.later_roots if root not in content.roots)
    forms = rendering.forms(content, reviewed)
    fields |= {
        "audience": record.audience_of(content),
        "evidence": _with_later(content.evidence, later) + record.marks.rechecks,
        "roots": _with_later(content.roots, later),
        "expires_at": min(filter(None, (content.expires_at, record.marks.expires_at)), default=None),
        "citation": forms.citation,
        "rendered": forms.alone if content.text else "",
        "prompted": f"{forms.day}\n[1] {forms.line}" if content.text else "",
        "superseded_by": record.marks.superseded_by,
        "archived": record.marks.archived,
        "forgotten": record.marks.forgotten,
    }
    if record.marks.archived and not unit.carries(Duty.READ_ARCHIVE, content.scope):
        fields |= _ARCHIVED
    return fields


def _with_later(listed: tuple[str, ...], later: tuple[str, ...]) -> tuple[str, ...]:
    """Keep the writer's order unless evidence was added since. Then sort, which puts ids in order of time."""
    return tuple(sorted(listed + later)) if later else listed
