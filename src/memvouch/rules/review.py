"""Who may approve and release what. An approval covers one digest, and nobody approves their own note."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import takewhile
from typing import NamedTuple

from msgspec.structs import replace

from memvouch.model.access import Caller
from memvouch.model.errors import Conflict, DigestMismatch, Error, Forbidden, InvalidInput
from memvouch.model.memory import Content, Purpose, Record, Submission
from memvouch.model.policy import Policy
from memvouch.model.review import Receipt
from memvouch.model.vocabulary import Kind, Risk, Role, State, highest
from memvouch.rules import life, pace
from memvouch.rules.admission import UNTRACEABLE, required_roles
from memvouch.rules.objections import say_the_same
from memvouch.rules.rendering import wording
from memvouch.rules.scope import about_the_same

POLICY_ROLE = "policy"
IN_CHARGE_ROLE = "in_charge"
"""The role on the receipt of an automatic release."""

_REVISABLE = life.WAITING | life.LIVE | {State.REJECTED, State.LAPSED}


class Released(NamedTuple):
    content: Content
    receipt: Receipt
    by_rollback: bool


class StepBack(NamedTuple):
    content: Content
    digest: str
    released_at: datetime
    reviewed: bool
    undone: tuple[int, ...]
    """The revisions that have the present wording."""


def submission_state(submission: Submission, now: datetime) -> State:
    lapsed = submission.state is State.PENDING and now >= submission.lapses_at
    return State.LAPSED if lapsed else submission.state


def is_own(caller: Caller, roles: Collection[str], *, writer: str, host: str) -> bool:
    """The host of a run answers for it too, except the owner of an embedded store, who works alone."""
    works_alone = caller.embedded and Role.OWNER in roles
    return caller.name == writer or (caller.name == host and not works_alone)


def may_name_who_is_in_charge(caller: Caller) -> bool:
    """On a server a name is proved by its own credential alone, and a writer's would release its own note."""
    return caller.embedded


def require_evaluator(caller: Caller, roles: Collection[str], writer: str, *answerable: str | None) -> None:
    """A result is never the word of whoever made the change."""
    if any(is_own(caller, roles, writer=writer, host=name or "") for name in (writer, *answerable)):
        raise Forbidden(f"{caller.name!r} made this change, so someone else must evaluate it.")


def require_current(submission: Submission, digest: str, now: datetime) -> None:
    if not submission.intact or submission.digest != digest:
        raise DigestMismatch(
            f"{submission.content.id} has changed since that digest was read. Look at it again, then decide."
        )
    if submission_state(submission, now) is State.LAPSED:
        raise Conflict(f"{submission.content.id} has lapsed. Revise it to ask for review again.")


def deciding_role(content: Content, policy: Policy) -> str:
    return next(iter(required_roles(content, policy)), Role.REVIEWER.value)


def require_independent(content: Content, caller: Caller, roles: Collection[str], policy: Policy) -> str:
    """The role in which the caller may decide on this content."""
    if is_own(caller, roles, writer=content.writer, host=content.host):
        raise Forbidden(f"{caller.name!r} wrote this note, so someone else must review it.")
    if caller.name == content.editor and not policy.review.approve_own_revision:
        raise Forbidden(
            f"{caller.name!r} revised this note, so under this policy someone else must review it."
        )
    return require_roles(content, roles, policy)


def require_roles(content: Content, roles: Collection[str], policy: Policy) -> str:
    """Give the role that decides on this content. Turning it down takes that role as much as approving it."""
    if missing := [role for role in required_roles(content, policy) if role not in roles]:
        raise Forbidden(f"This needs a reviewer with the role {missing[0]!r}. See `memvouch grant`.")
    return deciding_role(content, policy)


def require_approvable(content: Content, risk_read_now: Risk | None) -> None:
    """`risk_read_now` is a second reading of a note on which the classifier failed."""
    if content.risk is Risk.BYPASS:
        raise Forbidden(
            "This would get round a protected control, so it cannot be approved. Reject it; or, if it was "
            "misread, record that with `memvouch review misread`."
        )
    if risk_read_now is not None and risk_read_now.level > content.risk.level:
        raise Conflict(
            f"The classifier is back, and reads this as {risk_read_now}. Revise it to record that."
        )


def misread_as(content: Content, risk: Risk) -> Content:
    """The one way in which a risk is ever lowered."""
    if risk is content.risk:
        raise Conflict(f"Its risk is read as {risk} already. Say what it is instead.")
    return replace(content, risk=risk, least_risk=risk, risk_words=())


def narrowed(
    content: Content, scope: Mapping[str, str], audience: Iterable[str], until: datetime | None, now: datetime
) -> Content:
    """Add pairs to its scope, labels to its audience, and an end. Nothing here can make it reach further."""
    if not about_the_same(content.scope, scope):
        raise InvalidInput(
            "That would move it to another scope. Narrowing can only add to the one it has. Revise it instead."
        )
    if until is not None and until <= now:
        raise InvalidInput("That end has passed. Choose a later one, or reject the note.")
    result = replace(
        content,
        scope={**content.scope, **scope},
        audience=tuple(sorted({*content.audience, *audience})),
        expires_at=min(filter(None, (content.expires_at, until)), default=None),
    )
    if result == content:
        raise InvalidInput("That narrows nothing. Choose a smaller scope, an audience or an earlier end.")
    return result


def can_be_reopened(record: Record, decision: Receipt, latest: int, waiting: Submission | None) -> bool:
    """Only the last word on a memory can be taken back, and never one that ended it for good."""
    if decision.revision != latest or not can_be_revised(record):
        return False
    return waiting is None or waiting.state is State.APPROVED


def can_be_revised(record: Record) -> bool:
    return record.state in _REVISABLE and record.intact and not record.marks.archived


def is_harmless(content: Content, replaced: Iterable[Record]) -> bool:
    """Only these may be approved many at a time. Removing what steers changes behaviour too."""
    return not (life.steers(content) or content.unread or any(life.steers(r.content) for r in replaced))


def can_be_vouched_for(submission: Submission, replaced: Iterable[Record]) -> bool:
    """It waits for want of a source and for nothing else: not, say, because it was once revoked."""
    return is_harmless(submission.content, replaced) and submission.reason.startswith(UNTRACEABLE)


def obstacle_to_release(
    submission: Submission, approvals: Sequence[Receipt], caller: Caller, policy: Policy, evaluated: bool
) -> Error | None:
    content = submission.content
    approvers = {receipt.reviewer for receipt in approvals if receipt.digest == submission.digest}
    if not submission.intact:
        return DigestMismatch(f"{content.id} is no longer what was approved. Run `memvouch verify`.")
    if submission.state is not State.APPROVED or not approvers:
        return Conflict(f"This revision of {content.id} has no approval. Approve it first.")
    kept_apart = policy.review.separate_releaser or not caller.embedded
    if caller.name == content.writer or (kept_apart and caller.name in {*approvers, content.host}):
        return Forbidden("Someone other than its writer and its reviewer must release it.")
    if content.kind in policy.release.require_evaluation and not evaluated:
        return Conflict("The policy requires a passed evaluation of this digest. Run `memvouch eval`.")
    return None


def state_on_release(record: Record, purpose: Purpose) -> State:
    """Of the revisions that a person approves, only a recheck lifts an incident's suspension."""
    return State.SUSPECT if record.marks.incidents and purpose is not Purpose.RECHECK else State.ACTIVE


def date_on_release(record: Record, submission: Submission, policy: Policy, now: datetime) -> datetime:
    """A person's recheck counts as an observation. Mending a harmless memory never shortens its life."""
    content = submission.content
    observed_at = now if submission.purpose is Purpose.RECHECK else content.observed_at
    days = pace.of_revision(record, content, policy.attributes)
    date = life.review_date(content, policy.life, now, observed_at, days)
    keeps_its_date = content.kind is record.content.kind and not life.steers(content)
    return life.not_shortened(date, record, content) if keeps_its_date else date


def step_back(record: Record, releases: Sequence[Released]) -> StepBack:
    """Find the wording that was in use before the present one. It is never one that was rolled back."""
    undone = set(record.marks.rolled_back) - {record.content.revision}
    latest_first = [one for one in reversed(releases) if one.content.revision not in undone]
    present = list(takewhile(lambda one: say_the_same(one.content, record.content), latest_first))
    if not (earlier := latest_first[len(present) :]):
        raise Conflict(f"{record.id} has no earlier released wording. Revise it, withhold it or revoke it.")
    content = earlier[0].content
    receipt = next(r for c, r, again in reversed(releases) if not again and say_the_same(c, content))
    numbers = tuple(sorted(one.content.revision for one in present))
    return StepBack(content, receipt.digest, receipt.at, receipt.role != POLICY_ROLE, numbers)


def date_on_rollback(record: Record, step: StepBack, policy: Policy) -> datetime:
    """Going back is no review: the wording has the date that its own release gave it, at the latest."""
    date = life.review_date(step.content, policy.life, step.released_at, step.content.observed_at)
    if not step.reviewed and step.content.kind is Kind.LESSON:
        date = min(date, step.released_at + timedelta(policy.life.verified_lesson))
    return min(date, record.review_at or date)


def risk_of_edit(before: Content, read: Risk) -> Risk:
    """Rewording does not lift a bypass: only a recorded misreading does."""
    return Risk.BYPASS if before.risk is Risk.BYPASS else highest(read, before.least_risk)


def former_texts(record: Record, *, dropped: Content, kept: Content) -> tuple[str, ...]:
    """A memory's former texts, once a person has chosen one wording of it over another."""
    former = record.marks.former_texts
    known = {wording(text) for text in (*former, kept.text, "")}
    return former if wording(dropped.text) in known else (*former, dropped.text)


def queue_order(submission: Submission) -> tuple[int, bool, datetime, str]:
    content = submission.content
    return -content.risk.level, not life.steers(content), submission.submitted_at, content.id


def copies_among(ordered: Sequence[Submission]) -> list[list[Submission]]:
    """Groups of equal risk and purpose that have the same wording, or derive from one another."""
    groups: list[list[Submission]] = []
    group_of: dict[tuple[Risk, Purpose, str], list[Submission]] = {}
    for submission in ordered:
        content = submission.content
        names = [
            (content.risk, submission.purpose, name)
            for name in (wording(content.text), content.id, *content.derived_from)
        ]
        group = next((group_of[name] for name in names if name in group_of), None)
        if group is None:
            groups.append(group := [])
        group.append(submission)
        group_of |= dict.fromkeys(names[:2], group)
    return groups
