"""Changing a memory. A change is always a new revision, with a new digest, that waits for approval."""

from typing import Any

from msgspec import UNSET
from msgspec.structs import replace

from memvouch.engine.context import Context
from memvouch.engine.operation import operation, operation_taking
from memvouch.engine.unit import Unit
from memvouch.engine.views import submission_view
from memvouch.model.access import Duty
from memvouch.model.errors import Conflict, InvalidInput
from memvouch.model.fields import Moment, Name, Names, Scope, checked, names_of
from memvouch.model.governance import Trait, fields_with
from memvouch.model.memory import Content, Memory, Purpose, Record
from memvouch.model.policy import Policy
from memvouch.model.review import Act, Edit
from memvouch.model.vocabulary import Kind, Risk, State
from memvouch.operations.lifecycle.restriction import add_labels
from memvouch.operations.review.decisions import require_submission
from memvouch.operations.write import revisions
from memvouch.operations.write.judging import read_again
from memvouch.operations.write.understand import conditions_of
from memvouch.rules import rendering, review
from memvouch.rules.likeness import quotes
from memvouch.rules.scope import require_scope
from memvouch.storage import reviews
from memvouch.text.credentials import mask_credentials, mask_value
from memvouch.understanding import kinds


@operation_taking(Edit, "review.revise", Duty.REVIEW)
def revise(context: Context, edit: Edit) -> Memory:
    """Change some fields and keep the rest. Returns the new revision; a released one serves until it is approved."""
    with context.reading() as unit:
        latest, policy = _latest(unit, unit.reach(edit.id)), unit.policy
    content = judged(context, policy, latest, replace(latest, **_changes(edit), editor=context.caller.name))
    with context.writing() as unit:
        record = unit.reach(edit.id)
        if _latest(unit, record) != latest:
            raise Conflict(f"{edit.id} changed while it was being revised. Look at it again.")
        if content.kind is not latest.kind:
            # Another kind may need another reviewer.
            review.require_roles(latest, unit.roles(latest.scope), unit.policy)
        if added := set(content.audience) - record.audience:
            record = add_labels(unit, record, tuple(sorted(added)))
        if edit.audience is UNSET:
            content = replace(content, audience=record.audience_of(content))
        return submit_again(unit, record, content, "It was revised, and the revision waits for approval.")


@operation("review.misread", Duty.REVIEW)
def misread(context: Context, id: Name, *, digest: Name, risk: Risk = Risk.INSTRUCTION) -> Memory:
    """Record that a note's risk was misread, and say what it is. Returns a new revision, which waits for approval."""
    with context.writing() as unit:
        record, submission = require_submission(unit, id, digest)
        content = submission.content
        role = review.require_independent(content, unit.caller, unit.roles(content.scope), unit.policy)
        lowered = review.misread_as(content, risk)
        revisions.add_receipt(unit, content, digest, Act.MISREAD, role)
        unit.log("misread", id, digest)
        content = replace(lowered, audience=record.audience_of(content))
        return submit_again(
            unit, record, content, "A reviewer recorded that it was misread. It waits for approval."
        )


@operation("review.narrow", Duty.REVIEW)
def narrow(
    context: Context,
    id: Name,
    *,
    digest: Name,
    scope: Scope | None = None,
    audience: Names = (),
    until: Moment | None = None,
) -> Memory:
    """Limit a waiting note to a smaller scope, to an audience, or in time. Its words and their reading stay.

    Args:
        scope: Pairs to add to the scope that it has.
        audience: Labels to add.
    """
    with context.writing() as unit:
        record, submission = require_submission(unit, id, digest)
        before = submission.content
        labels = {*names_of(audience), *record.marks.restricted}
        content = review.narrowed(before, scope or {}, labels, until, unit.now)
        checked(content.scope, Scope, "The narrowed scope")  # type: ignore[type-abstract]
        if added := set(content.audience) - record.audience:
            record = add_labels(unit, record, tuple(sorted(added)))
        content = replace(content, editor=unit.caller.name)
        return submit_again(unit, record, content, "It was narrowed, and waits for approval.")


def judged(context: Context, policy: Policy, latest: Content, edited: Content) -> Content:
    """Mask an edited revision, and read its risk again."""
    content = _masked(edited)
    if content.value is not None and content.key is None:
        raise InvalidInput("This memory has no key, so it cannot have a value. Change its text instead.")
    content = replace(content, quoted=latest.quoted and quotes(content.text, latest.text))
    reading, unread = read_again(context.engine, policy, content)
    return replace(
        content,
        risk=review.risk_of_edit(latest, reading.risk),
        risk_words=reading.words,
        unread=unread,
        dated_event=content.kind is Kind.FACT and content.key is None and kinds.is_dated_event(content.text),
    )


def _latest(unit: Unit, record: Record) -> Content:
    if not review.can_be_revised(record):
        raise Conflict(
            f"{record.id} is {unit.state_of(record)[0]}, so it cannot be revised. Write a new memory."
        )
    submission = reviews.submission_of(unit.tx, record.id)
    return submission.content if submission and submission.intact else record.content


def _changes(edit: Edit) -> dict[str, Any]:
    changes = {
        name: value for name in fields_with(Trait.REVISABLE) if (value := getattr(edit, name)) is not UNSET
    }
    if edit.text is not UNSET:
        changes["text"] = rendering.require_text(edit.text, "The revision")
    if edit.scope is not UNSET:
        require_scope(edit.scope)
    if edit.audience is not UNSET:
        changes["audience"] = names_of(edit.audience)
    if edit.uses is not UNSET and edit.uses is not None:
        changes["uses"] = names_of(edit.uses)
    if edit.conditions is not UNSET:
        changes["conditions"] = conditions_of(edit.conditions)
    return changes


def _masked(content: Content) -> Content:
    return replace(
        content,
        text=mask_credentials(content.text),
        value=content.value and mask_value(content.key or "", content.value),
        conditions={
            mask_credentials(name): mask_credentials(words) for name, words in content.conditions.items()
        },
        about={mask_credentials(name): mask_value(name, value) for name, value in content.about.items()},
    )


def submit_again(unit: Unit, record: Record, content: Content, reason: str, action: str = "revise") -> Memory:
    before = reviews.submission_of(unit.tx, record.id)
    purpose = Purpose.NEW if not record.released else before.purpose if before else Purpose.EDIT
    submission = revisions.submit_next(unit, content, purpose, reason, record.marks.restricted)
    if not record.released:
        revisions.follow_edit(unit, record.content, submission.content, None)
        waiting = replace(record, content=submission.content, digest=submission.digest, state=State.PENDING)
        record = unit.change(
            waiting,
            action,
            reason=reason,
            lapses_at=submission.lapses_at,
            ended_at=None,
            refused=False,
            former_texts=review.former_texts(record, dropped=record.content, kept=content),
        )
    return submission_view(unit, record, submission)
