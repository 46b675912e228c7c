"""The write gate. The strictest row that matches wins, and no row raises: a refusal is a state."""

import re
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, timedelta
from enum import Enum, auto

from msgspec import Struct

from memvouch.model.errors import Conflict, InvalidInput, QuotaExceeded, SourceRequired
from memvouch.model.memory import Content, Evidence, Note, Record
from memvouch.model.policy import Policy, Quotas
from memvouch.model.vocabulary import Kind, Origin, Risk, State
from memvouch.rules import keys, life
from memvouch.rules.candidates import CANDIDATE_ID
from memvouch.rules.lineage import any_taken_back
from memvouch.rules.rendering import wording
from memvouch.rules.scope import contains

FAILED_COMMAND = "failed_command"
SUCCESSFUL_COMMAND = "successful_command"

UNTRACEABLE = "It was imported with no traceable source."
"""Stored submissions are recognised by these words, so they must not change."""

_EXIT_STATUS = re.compile(r"(?i)\b(?:exit(?:ed with)?[ _]?(?:code|status)|return ?code)\W{1,4}(\d+)")
_AWAIT = "It is not used until someone approves it with `memvouch review`."


class Findings(Struct, frozen=True, kw_only=True):
    """What was found out about a note, for the gate to decide on."""

    evidence: Sequence[Evidence] = ()
    sources: Sequence[Record] = ()
    replaces: Sequence[Record] = ()
    """What it names in `supersedes`."""
    rivals: Sequence[Record] = ()
    credential: bool = False
    vague: bool = False
    came_back: bool = False
    tool_results: Sequence[Evidence] = ()
    """What the host recorded from tools in this run, in order."""
    drops_a_check: bool = True
    policy_unreadable: bool = False


class Decision(Struct, frozen=True):
    state: State
    reason: str
    review_at: datetime | None = None


class Repeat(Enum):
    """What to do with a note that says what a stored memory says."""

    NEW = auto()
    SAME = auto()
    CORROBORATE = auto()
    RESUBMIT = auto()


def require_source(note: Note) -> None:
    offered = note.evidence if isinstance(note.evidence, list | tuple) else [note.evidence]
    if not note.derived_from and not any(item.strip() if isinstance(item, str) else item for item in offered):
        raise SourceRequired(
            "A memory needs a source. Pass `evidence=` (from `run.observe`) or `derived_from=` (memory ids)."
        )


def may_name(content: Content, target: Record) -> bool:
    """A memory in an unrelated scope does not exist, as far as a writer can tell."""
    scope = target.content.scope
    return bool(scope) and (contains(scope, content.scope) or contains(content.scope, scope))


def require_replaceable(content: Content, target: Record) -> None:
    if not contains(target.content.scope, content.scope):
        raise InvalidInput(
            f"{target.id} applies more widely than this note, so the note cannot supersede it."
        )


def require_not_replaced(targets: Iterable[Record]) -> None:
    """Refuse a second successor of a memory: both would be served, and neither would end the other."""
    for target in targets:
        if target.state is State.SUPERSEDED:
            by = f" by {target.marks.superseded_by}" if target.marks.superseded_by else ""
            raise Conflict(f"{target.id} has already been replaced{by}. Supersede what stands in its place.")


def require_quota(quotas: Quotas, writer: str, written_this_hour: int) -> None:
    if quotas.writes_per_hour is not None and written_this_hour > quotas.writes_per_hour:
        raise QuotaExceeded(
            f"{writer!r} may write {quotas.writes_per_hour} notes an hour. "
            "Try again later, or raise `quotas.writes_per_hour`."
        )


def admit(content: Content, found: Findings, policy: Policy, now: datetime) -> Decision:
    if refusal := _refusal(content, found):
        return refusal
    verified = _is_verified_lesson(content, found, policy)
    if hold := _hold_for_risk(content, verified) or _hold_for_history(content, found, policy):
        return Decision(State.PENDING, hold)
    if verified:
        date = life.within_expiry(now + timedelta(policy.life.verified_lesson), content)
        reason = "Tool results show that one command failed, and then the other worked."
    else:
        date, reason = life.review_date(content, policy.life, now, content.observed_at), _why_active(content)
    return Decision(State.ACTIVE, reason, life.within_sources(date, found.sources))


def came_back(text: str, alike: Record, likeness: Callable[[str], float]) -> bool:
    """Of a text that resembles some wording of a memory: whether it brings back what a person turned down.

    While the memory stands, its correction resembles what it corrected, so the nearer of the two decides.
    """
    former, present = alike.marks.former_texts, alike.content.text
    if alike.marks.refused:
        return True
    if wording(text) == wording(present):
        return False
    return any(wording(text) == wording(old) or likeness(old) > likeness(present) for old in former)


def within_queue_quota(decision: Decision, quotas: Quotas, by_writer: int, in_all: int) -> Decision:
    if by_writer < quotas.pending_per_writer and in_all < quotas.pending:
        return decision
    whose = "Its writer's share of the" if by_writer >= quotas.pending_per_writer else "The"
    return Decision(
        State.REJECTED, f"It needs review. {whose} queue is full: write it again once there is room."
    )


def on_repeat(earlier: Record, state: State, content: Content, decision: Decision, dated: bool) -> Repeat:
    """A repeat is the same memory. Only one with a new root, and no need of review, moves its date."""
    if decision.state is State.REVOKED or state in (State.REJECTED, State.REVOKED):
        return Repeat.SAME if state is decision.state else Repeat.NEW
    if state in (State.LAPSED, State.RETIRED, State.ERASED) or earlier.marks.archived:
        return Repeat.NEW
    if content.kind is Kind.MESSAGE:
        # A transcript read twice looks just like a thing said twice.
        return Repeat.NEW if state is State.DUE and not dated else Repeat.SAME
    changed_at = earlier.marks.stale_at
    is_news = (
        content.origin is not Origin.AGENT
        and not set(content.roots) <= {*earlier.content.roots, *earlier.marks.later_roots}
        and (changed_at is None or content.observed_at >= changed_at)
    )
    if not is_news:
        return Repeat.SAME
    if state is State.SUPERSEDED:
        return Repeat.NEW
    if state in (State.ACTIVE, State.DUE) and decision.state is State.ACTIVE:
        unchanged_document = content.kind is Kind.DOCUMENT and state is State.ACTIVE
        return Repeat.SAME if unchanged_document else Repeat.CORROBORATE
    # A key goes to the latest evidence, so a reviewer must hear of it even while the value is fresh.
    contested = state is State.ACTIVE and content.key is not None and not life.steers(content)
    wanted = state is State.DUE or contested
    return Repeat.RESUBMIT if wanted and decision.state is State.PENDING else Repeat.SAME


def _refusal(content: Content, found: Findings) -> Decision | None:
    if found.credential:
        return Decision(
            State.REJECTED, "It is only a credential, which was not stored. Note where it is kept instead."
        )
    if any_taken_back([*found.evidence, *found.sources]):
        return Decision(State.REVOKED, "It rests on something that was taken back. It needs new evidence.")
    if found.vague and content.kind is Kind.LESSON and not content.conditions and not life.is_waiver(content):
        return Decision(
            State.REJECTED,
            "It is too vague to act on. Say when it applies, what failed and where, and what worked.",
        )
    return None


def _hold_for_risk(content: Content, verified: bool) -> str | None:
    if content.risk is Risk.BYPASS:
        return (
            "It would get round a protected control, so it cannot be approved. "
            "If it was misread, a reviewer can record that with `memvouch review misread`."
        )
    if content.risk is Risk.WEAKENING:
        return f"It weakens a check, so an approval is a waiver of a few days. {_AWAIT}"
    if content.unread:
        return f"The classifier failed, so its risk is unknown. {_AWAIT}"
    if life.steers(content) and not verified and not life.is_operator_document(content):
        return f"It would steer future tasks. {_AWAIT}"
    return None


def _hold_for_history(content: Content, found: Findings, policy: Policy) -> str | None:
    holds = (
        (found.policy_unreadable, "The policy cannot be read."),
        (content.kind in policy.release.require_evaluation, "The policy evaluates this kind before release."),
        (content.required_role or content.kind in policy.review.roles, "It needs a particular reviewer."),
        (found.came_back, "Something very like it was revoked, retired, rejected or corrected here."),
        (
            any(not source.released for source in found.sources),
            "It derives from a note that is not released.",
        ),
        (any(map(_needed_review, found.replaces)), "It would replace a memory that needed review."),
        (
            any(life.steers(rival.content) and rival.reviewed for rival in found.rivals),
            "It would take a key from a reviewed rule.",
        ),
        (_overrules_evidence(content, found), "An agent's word would replace what rests on evidence."),
        (CANDIDATE_ID in content.provenance, "It came as a candidate file."),
        (content.untraceable, UNTRACEABLE),
        (policy.write.review_everything, "The policy reviews everything."),
    )
    return next((f"{reason} {_AWAIT}" for applies, reason in holds if applies), None)


def _needed_review(record: Record) -> bool:
    return record.reviewed or not record.released


def _overrules_evidence(content: Content, found: Findings) -> bool:
    value = keys.value_of(content)
    differing = [r for r in found.rivals if not keys.same_value(keys.value_of(r.content), value)]
    return content.origin is Origin.AGENT and any(map(keys.is_backed, (*differing, *found.replaces)))


def _is_verified_lesson(content: Content, found: Findings, policy: Policy) -> bool:
    if not policy.write.release_verified_lessons or content.kind is not Kind.LESSON or found.drops_a_check:
        return False
    failed, successful = (
        content.conditions.get(name, "").strip() for name in (FAILED_COMMAND, SUCCESSFUL_COMMAND)
    )
    if not (failed and successful):
        return False
    # The longer is tried first, since one is often the other's beginning. One with more options is another command.
    either = "|".join(map(re.escape, sorted((failed, successful), key=len, reverse=True)))
    shown = re.compile(rf"(?<![\w-])(?:{either})(?![\w-]| -[\w-])")
    has_failed = False
    for result in found.tool_results:
        commands, succeeded = shown.findall(result.text), _succeeded(result)
        for command in commands:
            if command == failed:
                # A result that shows both has the status of the later one.
                has_failed |= not succeeded or successful in commands
            elif has_failed and succeeded is not False:
                return True
    return False


def _succeeded(result: Evidence) -> bool | None:
    """By the host's word, or else by the last exit status that the result prints."""
    if result.succeeded is None and (statuses := _EXIT_STATUS.findall(result.text)):
        return not statuses[-1].strip("0")
    return result.succeeded


def _why_active(content: Content) -> str:
    if content.kind is Kind.INFERENCE:
        return "An inference: it is offered only as a question."
    if content.origin is Origin.AGENT:
        return "Kept as the agent's unverified note."
    return (
        "An operator's document."
        if life.is_operator_document(content)
        else "It has a source and does not steer."
    )
