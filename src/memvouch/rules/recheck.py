"""Reading never renews: only a probe, a command that succeeds again or a person gives a memory a new life."""

import re
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from enum import Enum, auto

from memvouch.model.memory import Evidence, Record
from memvouch.model.policy import Policy, Probe
from memvouch.model.vocabulary import Kind, State, Verdict
from memvouch.rules import life, pace
from memvouch.rules.admission import SUCCESSFUL_COMMAND, is_a_tools_own
from memvouch.rules.scope import contains

RECHECKED = frozenset({State.DUE, State.SUSPECT})

_COMMAND = re.compile(r"\$ (?:(.+?)\n\[(succeeded|failed|unfinished)\](?:\n|\Z)|([^\n]+))", re.DOTALL)
"""A coding agent's hook puts a status after the command, which may then have several lines."""
_REDIRECTION = re.compile(r" [\d&]?>>? ?(?:&\d|[^\s;|&]+)")
_PIPEFAIL = re.compile(r"set (?:-[eux]+ )*-[eux]*o pipefail *(?:[;\n]|&&)\s*")
_FILTERS = re.compile(r"""(?:\|&?(?:[^;|&\n#`'"$\\]|'[^'\n]*'|"[^"\n`$\\]*")++)++\Z""")
_HIDES_A_FAILURE = re.compile(r"[;|&\n#`'\"]|\$\(")
_WORTH_AN_EVENT = timedelta(days=1)


class Outcome(Enum):
    RENEW = auto()
    RETIRE = auto()
    ASK_A_PERSON = auto()
    WAIT = auto()


def needs_recheck(record: Record, own_state: State) -> bool:
    is_put_aside = (
        record.marks.archived or life.holds_on(record) or record.content.revision in record.marks.rolled_back
    )
    return own_state in RECHECKED and record.intact and record.released and not is_put_aside


def verdict_of_exit(probe: Probe, code: int | None) -> Verdict:
    """A passing test may refute a lesson, so no exit code means anything unless the policy says so."""
    if code in probe.holds:
        return Verdict.HOLDS
    return Verdict.REFUTED if code in probe.refuted else Verdict.UNKNOWN


def outcome(record: Record, verdict: Verdict, policy: Policy) -> Outcome:
    if verdict is Verdict.REFUTED:
        return Outcome.RETIRE
    if verdict is Verdict.HOLDS:
        worn_out = life.is_waiver(record.content) and record.marks.renewals >= policy.review.waiver_renewals
        return Outcome.ASK_A_PERSON if worn_out else Outcome.RENEW
    # Reviewers' time is kept for what steers.
    return Outcome.ASK_A_PERSON if life.steers(record.content) else Outcome.WAIT


def renewed_until(record: Record, sources: Iterable[Record], policy: Policy, now: datetime) -> datetime:
    """A probe is no review, so it gives what nobody approved no more than the gate would."""
    days = pace.of_revision(record, record.content, policy.attributes)
    date = life.review_date(record.content, policy.life, now, now, days)
    if record.reviewed:
        return date
    if record.content.kind is Kind.LESSON:
        date = min(date, now + timedelta(policy.life.verified_lesson))
    return life.within_sources(date, sources)


def command_and_output(result: Evidence) -> tuple[str, str] | None:
    """Split a tool's own result that starts with `$ ` and a command, if that ran to its end."""
    found = _COMMAND.match(result.text) if is_a_tools_own(result) else None
    if not found or found[2] == "unfinished":
        return None
    return (found[1] or found[3]).strip(), result.text[found.end() :].removeprefix("\n")


def successful_command(result: Evidence) -> str | None:
    """Give the command of a result that the host saw succeed."""
    ran = command_and_output(result) if result.succeeded else None
    return ran[0] if ran else None


def confirms(command: str, lesson: Record, scope: Mapping[str, str]) -> bool:
    """Whether a command's success in this scope shows that a lesson's command still works."""
    content, marks = lesson.content, lesson.marks
    taught = content.conditions.get(SUCCESSFUL_COMMAND, "").strip()
    is_sound = (
        lesson.intact
        and lesson.released
        and not (marks.archived or marks.incidents or marks.forgotten or marks.stale_at)
    )
    applies = contains(scope, content.scope) and not life.is_waiver(content)
    return bool(taught) and is_sound and applies and _ran(taught, command)


def confirmed_until(
    lesson: Record, sources: Iterable[Record], policy: Policy, at: datetime
) -> datetime | None:
    """Give a lesson's new date, or None if that gains less than a day."""
    until = min(filter(None, (renewed_until(lesson, sources, policy, at), lesson.expires_at)))
    return until if lesson.review_at and until >= lesson.review_at + _WORTH_AN_EVENT else None


def _ran(taught: str, command: str) -> bool:
    """It may be part of an `&&` chain, and may be given paths. With other options it is another command."""
    taught, command = (_without_what_takes_the_output(line) for line in (taught, command))
    step = re.search(rf"(?:^|&&) *{re.escape(taught)}(?: +[^\s&-][^\s&]*)* *(?:$|&&)", command)
    return step is not None and not _HIDES_A_FAILURE.search(command.replace(taught, "", 1).replace("&&", ""))


def _without_what_takes_the_output(line: str) -> str:
    """A filter stays unless `pipefail` is set: the line's status is then the filter's, and shows nothing."""
    line = _REDIRECTION.sub("", line)
    if (start := _PIPEFAIL.match(line)) and (bare := _FILTERS.sub("", line[start.end() :]).rstrip()):
        return bare
    return line
