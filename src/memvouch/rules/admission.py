"""The write gate. The strictest row that matches wins, and no row raises: a refusal is a state."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta

from msgspec import Struct

from memvouch.model.errors import Conflict, InvalidInput, QuotaExceeded, SourceRequired
from memvouch.model.memory import Content, Evidence, Note, Record
from memvouch.model.policy import Policy, Quotas
from memvouch.model.vocabulary import Kind, Origin, Risk, State
from memvouch.rules import authority, cutting, keys, life
from memvouch.rules.candidates import CANDIDATE_ID
from memvouch.rules.lineage import any_taken_back
from memvouch.rules.scope import contains

FAILED_COMMAND = "failed_command"
SUCCESSFUL_COMMAND = "successful_command"

UNTRACEABLE = "It was imported with no traceable source."
"""Stored submissions are recognised by these words, so they must not change."""

_EXIT_STATUS = re.compile(r"(?i)\b(?:exit(?:ed with)?[ _]?(?:code|status)|return ?code)\W{1,4}(\d+)")
_WHOSE = {
    Origin.AGENT: "An agent's word",
    Origin.TOOL: "A tool's output",
    Origin.USER: "A user's word",
    Origin.OPERATOR: "An operator's word",
}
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
    opposed: bool = False
    pace: float | None = None
    tool_results: Sequence[Evidence] = ()
    """What the host recorded from tools in this run, in order."""
    drops_a_check: bool = True
    policy_unreadable: bool = False
    in_charge: bool = False
    """The host proves that the person in charge of the scope said exactly this."""


class Decision(Struct, frozen=True):
    state: State
    reason: str
    review_at: datetime | None = None
    in_their_name: bool = False
    """It is released by the person in charge, and not by the policy."""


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
    directed = _is_directed(content, found, policy)
    if hold := _hold_for_risk(content, verified or directed) or _hold_for_history(
        content, found, policy, directed
    ):
        return Decision(State.PENDING, hold)
    if directed:
        date = life.within_sources(life.directed_date(content, policy.life, now), found.sources)
        said = "committed it, and it holds while HEAD has it" if life.is_committed(content) else "said so"
        return Decision(State.ACTIVE, f"The person in charge of this scope {said}.", date, in_their_name=True)
    if verified:
        date = life.within_expiry(now + timedelta(policy.life.verified_lesson), content)
        reason = "Tool results show that one command failed, and then the other worked."
    else:
        date = life.review_date(content, policy.life, now, content.observed_at, found.pace)
        reason = _why_active(content)
    return Decision(State.ACTIVE, reason, life.within_sources(date, found.sources))


def fit_in_queue(notes: int, quotas: Quotas, queued: Mapping[str, int], writer: str) -> bool:
    room = min(quotas.pending_per_writer - queued.get(writer, 0), quotas.pending - sum(queued.values()))
    return notes <= room


def within_queue_quota(
    decision: Decision, quotas: Quotas, queued: Mapping[str, int], writer: str
) -> Decision:
    if fit_in_queue(1, quotas, queued, writer):
        return decision
    whose = "Its writer's share of the" if queued.get(writer, 0) >= quotas.pending_per_writer else "The"
    return Decision(
        State.REJECTED, f"It needs review. {whose} queue is full: write it again once there is room."
    )


def _refusal(content: Content, found: Findings) -> Decision | None:
    if found.credential:
        return Decision(
            State.REJECTED, "It is only a credential, which was not stored. Note where it is kept instead."
        )
    if any_taken_back([*found.evidence, *found.sources]):
        return Decision(State.REVOKED, "It rests on something that was taken back. It needs new evidence.")
    is_vague = found.vague and content.kind is Kind.LESSON and not (content.conditions or found.in_charge)
    if is_vague and not life.is_waiver(content):
        return Decision(
            State.REJECTED,
            "It is too vague to act on. Say when it applies, what failed and where, and what worked.",
        )
    return None


def required_roles(content: Content, policy: Policy) -> list[str]:
    """What its reviewer must hold besides the role of reviewer."""
    return [role for role in (content.required_role, policy.review.roles.get(content.kind)) if role]


def _is_directed(content: Content, found: Findings, policy: Policy) -> bool:
    return (
        found.in_charge
        and (life.steers(content) or life.is_committed(content))
        and content.origin in (Origin.USER, Origin.OPERATOR)
        and not (policy.review.separate_releaser or required_roles(content, policy))
    )


def _hold_for_risk(content: Content, vouched_for: bool) -> str | None:
    if content.risk is Risk.BYPASS:
        return (
            "It would get round a protected control, so it cannot be approved. "
            "If it was misread, a reviewer can record that with `memvouch review misread`."
        )
    if content.risk is Risk.WEAKENING:
        return f"It weakens a check, so an approval is a waiver of a few days. {_AWAIT}"
    if content.unread:
        return f"The classifier failed, so its risk is unknown. {_AWAIT}"
    if life.steers(content) and not vouched_for and not life.is_operator_document(content):
        return f"It would steer future tasks. {_AWAIT}"
    return None


def _hold_for_history(content: Content, found: Findings, policy: Policy, directed: bool) -> str | None:
    holds = (
        (found.policy_unreadable, "The policy cannot be read."),
        (content.kind in policy.release.require_evaluation, "The policy evaluates this kind before release."),
        (content.required_role or content.kind in policy.review.roles, "It needs a particular reviewer."),
        (found.opposed, "A failed evaluation or a regression case stands against it."),
        (found.came_back, "Something very like it was revoked, retired, rejected or corrected here."),
        (
            any(not source.released for source in found.sources),
            "It derives from a note that is not released.",
        ),
        (
            not directed and any(map(_needed_review, found.replaces)),
            "It would replace a memory that needed review.",
        ),
        (
            any(life.steers(rival.content) and rival.reviewed for rival in found.rivals),
            "It would take a key from a reviewed rule.",
        ),
        (_overrules(content, found), f"{_WHOSE[content.origin]} would replace what rests on more."),
        (
            any(_is_older_evidence(content, target) for target in found.replaces),
            "Its evidence is older than what it would replace.",
        ),
        (CANDIDATE_ID in content.provenance, "It came as a candidate file."),
        (content.untraceable, UNTRACEABLE),
        (policy.write.review_everything, "The policy reviews everything."),
    )
    return next((f"{reason} {_AWAIT}" for applies, reason in holds if applies), None)


def _needed_review(record: Record) -> bool:
    return record.reviewed or not record.released


def _overrules(content: Content, found: Findings) -> bool:
    """A key's value with older evidence is no challenge: it becomes history."""
    value = keys.value_of(content)
    challenged = [
        rival
        for rival in found.rivals
        if not keys.same_value(keys.value_of(rival.content), value)
        and (content.origin is Origin.AGENT or content.observed_at >= rival.observed_at)
    ]
    return not all(authority.may_displace(content, old) for old in (*challenged, *found.replaces))


def _is_older_evidence(content: Content, target: Record) -> bool:
    return (
        Origin.AGENT not in (content.origin, target.content.origin)
        and content.observed_at < target.observed_at
    )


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
        commands, worked = shown.findall(result.text), succeeded(result)
        for command in commands:
            if command == failed:
                # A result that shows both has the status of the later one.
                has_failed |= not worked or successful in commands
            elif has_failed and worked is not False:
                return True
    return False


def is_a_tools_own(result: Evidence) -> bool:
    """Say whether it came straight from a tool, and from no other evidence."""
    return result.origin is Origin.TOOL and result.roots == (result.id,)


def succeeded(result: Evidence) -> bool | None:
    """By the host's word, or else by the last exit status that the result prints."""
    if result.succeeded is None and (statuses := _EXIT_STATUS.findall(result.text)):
        return not statuses[-1].strip("0")
    return result.succeeded


def _why_active(content: Content) -> str:
    if content.kind is Kind.MESSAGE and cutting.MARK in content.text:
        return "It is served without its risky sentences. See `memvouch review` for those."
    if content.kind is Kind.INFERENCE:
        return "An inference: it is offered only as a question."
    if content.origin is Origin.AGENT:
        return "Kept as the agent's unverified note."
    return (
        "An operator's document."
        if life.is_operator_document(content)
        else "It has a source and does not steer."
    )
