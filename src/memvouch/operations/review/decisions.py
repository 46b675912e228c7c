"""Deciding on a waiting revision: approval, release, rejection, and overriding what stands against it."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from memvouch.engine import narrowing
from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.engine.registers import OVERRIDES, REJECTIONS
from memvouch.engine.unit import Unit
from memvouch.engine.views import memory_view, submission_view
from memvouch.model import ids, limits
from memvouch.model.access import Duty
from memvouch.model.errors import Conflict, DigestMismatch, EmbedderFailed, Error, Forbidden, Unavailable
from memvouch.model.fields import Name, Reason, Scope
from memvouch.model.ledger import Narrow, Narrowing
from memvouch.model.memory import Content, Memory, Purpose, Record, Submission
from memvouch.model.review import Act, Override
from memvouch.model.vocabulary import Risk, Role, State
from memvouch.operations.learning.evaluation_results import has_passed_evaluation
from memvouch.operations.learning.objections import Objections
from memvouch.operations.lifecycle.withholding import holds_of, is_reopened, lift_holds
from memvouch.operations.review import review_queue
from memvouch.operations.write import revisions, succession
from memvouch.operations.write.judging import read_again
from memvouch.rules import admission, life, objections, review
from memvouch.rules.lineage import later_roots
from memvouch.storage import lineage, memories, reviews
from memvouch.text.credentials import mask_credentials

Digests = Annotated[Mapping[Name, Name], Meta(max_length=limits.BATCH_ITEMS)]


@operation("review.approve", Duty.REVIEW)
def approve(context: Context, id: Name, *, digest: Name) -> Memory:
    """Approve exactly the content with this digest, and release it too if the caller may."""
    return _approve_all(context, {id: digest}, only_harmless=False)[0]


@operation("review.approve_all", Duty.REVIEW)
def approve_all(context: Context, digests: Digests) -> list[Memory]:
    """Approve many notes that do not steer, by id and digest: all or none."""
    return _approve_all(context, digests, only_harmless=True)


@operation("review.vouch", Duty.REVIEW)
def vouch(context: Context, *, scope: Scope | None = None) -> list[Memory]:
    """Become the source of every imported note that waits only because it has none."""
    with context.reading() as unit:
        digests = review_queue.waiting_for_a_source(unit, scope)
    return _approve_all(context, digests, only_harmless=True)


@operation("review.release", Duty.RELEASE)
def release(context: Context, id: Name, *, digest: Name | None = None) -> Memory:
    """Put an approved revision into use; with a `digest`, that one and no other.

    If it cannot be confirmed searchable, nothing is exposed.
    """
    vectors = _vectors(context, _waiting_contents(context, [id]))
    with context.writing() as unit:
        record = unit.reach(id)
        submission = reviews.submission_of(unit.tx, id)
        if submission is None and digest in (None, record.digest) and _is_in_use(record):
            return memory_view(unit, record)
        submission = _require_waiting(unit, record, submission, digest)
        if obstacle := _obstacle(unit, submission):
            raise obstacle
        if submission.digest not in vectors:
            raise Conflict(f"{id} changed while it was being released. Look at it again.")
        return memory_view(unit, _release(unit, record, submission, vectors[submission.digest]))


@operation("review.reject", Duty.REVIEW)
def reject(context: Context, id: Name, *, reason: Reason, digest: Name | None = None) -> Memory:
    """Turn down the waiting revision. A rejected edit leaves the released one; a rejected recheck retires it."""
    with context.writing() as unit:
        return memory_view(unit, _reject(unit, id, digest, reason))


@operation("review.reject_all", Duty.REVIEW)
def reject_all(context: Context, digests: Digests, *, reason: Reason) -> list[Memory]:
    """Turn down many revisions, by id and digest: all or none."""
    with context.writing() as unit:
        return [memory_view(unit, _reject(unit, id, digest, reason)) for id, digest in digests.items()]


@operation("review.override", Duty.REVIEW)
def override(context: Context, id: Name, *, digest: Name, reason: Reason) -> Override:
    """Set aside, in your own name, the failed evaluations and untried regression cases of one revision.

    It approves nothing, does not cover a later failure or another wording, and is no pass where the policy
    requires one.
    """
    with context.writing() as unit:
        unit.reach(id)
        stored = memories.revisions_of(unit.tx, [id])
        content = next((content for content, own, intact in stored if intact and own == digest), None)
        if content is None:
            raise DigestMismatch(f"{id} has no revision with that digest. Look at it again, then decide.")
        unit.require(content.scope)
        role = review.require_independent(content, unit.caller, unit.roles(content.scope), unit.policy)
        earlier = [one for one in OVERRIDES.about(unit.tx, [id]) if one.digest == digest]
        if not (found := Objections(unit).to(content)):
            if earlier:
                return earlier[-1]
            raise Conflict(f"Nothing stands against this revision of {id}, so there is nothing to override.")
        made = Override(
            revision=content.revision,
            digest=digest,
            objections=tuple(objection.id for objection in found),
            reason=mask_credentials(reason),
            by=unit.caller.name,
            at=unit.now,
        )
        OVERRIDES.put(unit.tx, f"{digest}:{len(earlier)}", made, unit.now, subject=id)
        if not earlier:
            revisions.add_receipt(unit, content, digest, Act.OVERRIDE, role)
        unit.log("override", id, digest)
        return made


def _approve_all(context: Context, digests: Mapping[str, str], only_harmless: bool) -> list[Memory]:
    contents = _waiting_contents(context, list(digests))
    try:
        vectors, failure = _vectors(context, contents), None
    except EmbedderFailed as error:
        vectors, failure = {}, error
    with context.writing() as unit:
        approved = []
        for memory_id, digest in digests.items():
            record = unit.reach(memory_id)
            submission = reviews.submission_of(unit.tx, memory_id)
            if submission is None and record.digest == digest and _is_in_use(record):
                review.require_independent(
                    record.content, unit.caller, unit.roles(record.content.scope), unit.policy
                )
                approved.append(memory_view(unit, record))
                continue
            submission = _require_waiting(unit, record, submission, digest)
            content = submission.content
            if only_harmless and not review.is_harmless(content, succession.replaced_by(unit, content)):
                raise Forbidden(
                    f"{memory_id} would change what steers the agent, so it must be approved by itself. "
                    "Leave it out here."
                )
            submission = _approve(unit, record, submission)
            obstacle = failure or _obstacle(unit, submission)
            if obstacle is None:
                record = _release(unit, unit.known[memory_id], submission, vectors.get(digest))
                approved.append(memory_view(unit, record))
            else:
                waits = replace(submission, reason=f"It is approved, and not yet released. {obstacle}")
                approved.append(submission_view(unit, record, waits))
        return approved


def _approve(unit: Unit, record: Record, submission: Submission) -> Submission:
    content = submission.content
    role = review.require_independent(content, unit.caller, unit.roles(content.scope), unit.policy)
    review.require_approvable(content, _read_again(unit, content) if content.unread else None)
    if submission.state is State.APPROVED:
        return submission
    submission = replace(submission, state=State.APPROVED, reason="It is approved, and waits for release.")
    reviews.submit(unit.tx, unit.names, submission)
    revisions.add_receipt(unit, content, submission.digest, Act.APPROVAL, role)
    if record.released:
        unit.log("approve", record.id, submission.digest)
    else:
        unit.change(replace(record, state=State.APPROVED), "approve", reason=submission.reason)
    return submission


def _obstacle(unit: Unit, submission: Submission) -> Error | None:
    content = submission.content
    if found := Objections(unit).to(content):
        return objections.refusal(found, content.id, submission.digest)
    if not unit.carries(Duty.RELEASE, content.scope):
        return Forbidden("A releaser must release it.")
    approvals = [r for r in reviews.receipts_of(unit.tx, content.id) if r.act is Act.APPROVAL]
    evaluated = has_passed_evaluation(unit, submission)
    return review.obstacle_to_release(submission, approvals, unit.caller, unit.policy, evaluated)


def _release(unit: Unit, record: Record, submission: Submission, vector: bytes | None) -> Record:
    content = submission.content
    if not record.released or is_reopened(unit, record):
        # Two values of one key cannot both stand, so the key's own rule settles those.
        targets = [t for t in unit.records(content.supersedes) if t.marks.superseded_by != record.id]
        admission.require_not_replaced(t for t in targets if not content.key or t.content.key != content.key)
    until = review.date_on_release(record, submission, unit.policy, unit.now)
    return put_in_use(
        unit, record, submission, vector, until=until, role=Role.RELEASER, reason="A reviewer approved it."
    )


def put_in_use(
    unit: Unit,
    record: Record,
    submission: Submission,
    vector: bytes | None,
    *,
    until: datetime,
    role: str,
    reason: str,
) -> Record:
    """Make a revision the one that serves. The caller has checked that it may."""
    lift_holds(unit, record.id, [hold.id for hold in holds_of(unit, record) if hold.until_reviewed])
    record = unit.known[record.id]
    content, marks = submission.content, record.marks
    rechecked = submission.purpose is Purpose.RECHECK
    released = replace(
        record,
        content=content,
        digest=submission.digest,
        intact=True,
        state=review.state_on_release(record, submission.purpose),
        review_at=until,
        released=True,
        reviewed=role != review.POLICY_ROLE,
    )
    revisions.add_receipt(unit, content, submission.digest, Act.RELEASE, role)
    reviews.withdraw(unit.tx, [record.id])
    revisions.follow_edit(unit, record.content, content, vector)
    seen_by_reviewer = rechecked and marks.stale_at is not None and marks.stale_at <= submission.submitted_at
    later = later_roots(record, content)
    released = unit.change(
        released,
        "release",
        reason=marks.reason if record.state is released.state is State.SUSPECT else reason,
        restricted=tuple(label for label in marks.restricted if label not in submission.folded_labels),
        stale_at=None if seen_by_reviewer else marks.stale_at,
        confirmed={} if rechecked else marks.confirmed,
        incidents=() if rechecked else marks.incidents,
        former_texts=review.former_texts(record, dropped=record.content, kept=content),
        later_roots=later,
        later_observed_at=record.observed_at if later else None,
        renewals=0,
        lapses_at=None,
    )
    revisions.confirm_searchable(unit, released, vector)
    if submission.purpose is Purpose.EDIT:
        narrowing.outdate_if_restored(unit, [record.id])
        if (content.text, content.value) != (record.content.text, record.content.value):
            made = unit.records(ids.of_kind(ids.MEMORY, lineage.made_from(unit.tx, [record.id])))
            summaries = tuple(r.id for r in made if life.could_be_given(r) and not r.reviewed)
            narrowing.narrow(unit, Narrowing(Narrow.OUTDATE, summaries))
    return succession.take_effect(unit, released)


def _reject(unit: Unit, memory_id: str, digest: str | None, reason: str) -> Record:
    record = unit.reach(memory_id)
    submission = reviews.submission_of(unit.tx, memory_id)
    if submission is None and record.state is State.REJECTED:
        return record
    submission = _require_waiting(unit, record, submission, digest)
    role = review.require_roles(submission.content, unit.roles(submission.content.scope), unit.policy)
    REJECTIONS.put(unit.tx, submission.digest, mask_credentials(reason), unit.now, subject=memory_id)
    reason = f"A reviewer rejected it: {mask_credentials(reason)}"
    revisions.add_receipt(unit, submission.content, submission.digest, Act.REJECTION, role)
    reviews.withdraw(unit.tx, [memory_id])
    if not record.released:
        rejected = replace(record, state=State.REJECTED)
        return unit.change(rejected, "reject", reason=reason, refused=True, ended_at=unit.now)
    former = review.former_texts(record, dropped=submission.content, kept=record.content)
    unit.log("reject", memory_id, submission.digest)
    if former != record.marks.former_texts:
        unit.change(record, "refuse_wording", former_texts=former)
    if submission.purpose is Purpose.RECHECK:
        runs = narrowing.holding(unit, [memory_id])
        narrowing.narrow(unit, Narrowing(Narrow.RETIRE, (memory_id,), exposed_runs=runs), reason)
    return unit.known[memory_id]


def require_submission(unit: Unit, memory_id: str, digest: str) -> tuple[Record, Submission]:
    record = unit.reach(memory_id)
    return record, _require_waiting(unit, record, reviews.submission_of(unit.tx, memory_id), digest)


def _require_waiting(
    unit: Unit, record: Record, submission: Submission | None, digest: str | None = None
) -> Submission:
    if submission is None:
        raise Conflict(
            f"{record.id} is {unit.state_of(record)[0]}, and no revision of it waits for a decision. Look at it again."
        )
    unit.require(submission.content.scope)
    if digest is not None:
        review.require_current(submission, digest, unit.now)
    return submission


def _is_in_use(record: Record) -> bool:
    return record.state is State.ACTIVE and record.released and record.intact


def _waiting_contents(context: Context, ids: Sequence[str]) -> dict[str, Content]:
    with context.reading() as unit:
        unit.records(ids)
        found = (reviews.submission_of(unit.tx, unit.reach(memory_id).id) for memory_id in ids)
        return {submission.digest: submission.content for submission in found if submission}


def _vectors(context: Context, contents: Mapping[str, Content]) -> dict[str, bytes | None]:
    """By digest. Made before the lock is taken, since an embedder may be slow."""
    vectors = context.engine.vectors.of([revisions.meaning_of(content) for content in contents.values()])
    return dict(zip(contents, vectors, strict=True))


def _read_again(unit: Unit, content: Content) -> Risk:
    reading, unread = read_again(unit.engine, unit.policy, content)
    if unread:
        raise Unavailable(
            "The classifier still fails, so this note's risk is unknown. Approve it once that is mended."
        )
    return reading.risk
