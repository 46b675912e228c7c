"""Finding, among what runs tried, an error that kept coming and the thing that then worked."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memvouch.model.improvement import Attempt
from memvouch.rules.feedback import error_signature
from memvouch.text.commands import drops_a_check
from memvouch.text.terms import is_function_word
from memvouch.understanding.advice import is_command, shared_share, terms_of

_SAME_TASK = 1 / 2
_SAME_WAY = 0.8
_QUOTED_CHARS = 200
_NAMES_AN_ERROR = re.compile(
    r"(?i)err(?:or|_|!)|fatal|fail|not found|no such|no rule|missing|unknown|unrecogni[sz]ed|denied|refused|cannot"
)
_ONLY_LOOKS = re.compile(
    r"`(?:ls|cat|pwd|cd|echo|sleep|grep|rg|find|head|tail|which|true|git (?:status|diff|log|show))[ `]"
    r"|.* (?:--help|-h|--version)`"
)


class Repair(NamedTuple):
    failures: list[Attempt]
    """One for each run."""
    successes: list[Attempt]
    comes_first: bool = False
    """What worked is a step before the command that failed, and does not replace it."""

    @property
    def failed(self) -> str:
        """The command, if the failures have one."""
        return self.failures[-1].action if is_command(self.failures[-1].action) else ""

    @property
    def fix(self) -> str:
        return self.successes[0].action

    @property
    def checks_less(self) -> bool:
        """Nothing shows that the command that worked checks all that the failed one did."""
        replaces = self.failed and is_command(self.fix) and not self.comes_first
        return bool(replaces) and drops_a_check(self.failed.strip("`"), self.fix.strip("`"))

    @property
    def text(self) -> str:
        error, failed = quoted(self.failures[-1].error), self.failed
        if self.comes_first:
            return f"Run {self.fix} before {failed}. Otherwise that gives “{error}”."
        if not is_command(self.fix):
            return f"After the error “{error}”, this answer worked: “{quoted(self.fix)}”."
        return f"Run {self.fix}{f' instead of {failed}' if failed else ''}. Otherwise the error is “{error}”."


def error_in(output: str) -> str:
    """Give the line of a command's output that best names its failure."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    return next(filter(_NAMES_AN_ERROR.search, lines), lines[-1] if lines else "")


def quoted(text: str) -> str:
    """Give a text as one short line that holds no command, so that it cannot be taken for advice."""
    return " ".join(text.replace("`", "'").split())[:_QUOTED_CHARS]


def repairs_in(attempts: Sequence[Attempt], threshold: int) -> Iterator[Repair]:
    """Give each error of at least `threshold` runs that something else got past. The attempts are in order.

    An error that went away by itself teaches nothing, and nor does a command that got past it by skipping a check.
    """
    groups: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    for at, attempt in enumerate(attempts):
        if not attempt.worked and attempt.error:
            command = attempt.action if is_command(attempt.action) else ""
            groups[command, error_signature(attempt.error)].setdefault(attempt.run_id, at)
    for (command, _), first_in_run in groups.items():
        places = sorted(first_in_run.values())
        if len(places) >= threshold and (repair := _repair(attempts, places, command, threshold)):
            skips = repair.checks_less and repair.fix.split()[0].strip("`") == command.split()[0].strip("`")
            if not skips:
                yield repair


def telling_words(bad: Sequence[str], good: Sequence[str]) -> list[str]:
    """Give the plain words that several bad requests have and no good one, commonest first. Names are left out."""
    usual = set[int]().union(*map(terms_of, good))
    counts = Counter(
        word
        for request in bad
        for word in dict.fromkeys(re.findall(r"(?<![\w@./-])[^\W\d_]{3,}(?![\w@/-]|\.\w)", request))
        if word.islower() and not is_function_word(word) and usual.isdisjoint(terms_of(word))
    )
    return [word for word, times in counts.most_common(3) if times > max(1, len(bad) / 2)]


def _repair(
    attempts: Sequence[Attempt], places: Sequence[int], command: str, threshold: int
) -> Repair | None:
    # Only the failures since the command last worked as it is are its own fault.
    worked = [at for at, one in enumerate(attempts) if command and one.worked and one.action == command]
    if worked and (steps := _steps_before(attempts, places, worked, threshold)):
        return Repair([attempts[at] for at in places], steps, comes_first=True)
    places = [at for at in places if at > max(worked, default=-1)]
    if len(places) < threshold:
        return None
    failures = [attempts[at] for at in places]
    last_failed = {one.action: at for at, one in enumerate(attempts) if not one.worked}
    fixes: dict[str, dict[str, Attempt]] = defaultdict(dict)
    for at, one in enumerate(attempts[places[0] :], places[0]):
        if one.worked and at > last_failed.get(one.action, -1) and _could_mend(one, failures):
            fixes[one.action].setdefault(one.run_id, one)
    # What the failing runs did as a matter of course, before they failed, mended nothing.
    first_failure = {attempts[at].run_id: at for at in places}
    for at, one in enumerate(attempts):
        if at < first_failure.get(one.run_id, -1):
            fixes.pop(one.action, None)
    best = max(fixes, key=lambda fix: (len(terms_of(fix) & terms_of(command)), len(fixes[fix])), default=None)
    return None if best is None else Repair(failures, list(fixes[best].values()))


def _could_mend(success: Attempt, failures: Sequence[Attempt]) -> bool:
    failed = failures[-1]
    same_task = any(
        one.run_id == success.run_id or shared_share(one.request, success.request) >= _SAME_TASK
        for one in failures
        if one.request or one.run_id == success.run_id
    )
    if not same_task or not success.action or _ONLY_LOOKS.match(success.action):
        return False
    if not is_command(success.action):
        return all(one.action and shared_share(one.action, success.action) < _SAME_WAY for one in failures)
    subject = terms_of(f"{failed.action} {failed.request} {failed.error}".replace("`", " "))
    return not subject.isdisjoint(terms_of(success.action.strip("`")))


def _steps_before(
    attempts: Sequence[Attempt], places: Sequence[int], worked: Sequence[int], threshold: int
) -> list[Attempt]:
    """Give the step that enough runs took between the command's failure and its success."""
    steps: dict[str, list[Attempt]] = defaultdict(list)
    for at in places:
        run_id = attempts[at].run_id
        end = next((later for later in worked if later > at and attempts[later].run_id == run_id), at)
        between = (one for one in attempts[at + 1 : end] if one.run_id == run_id and one.worked)
        for action, one in {one.action: one for one in between if not _ONLY_LOOKS.match(one.action)}.items():
            steps[action].append(one)
    best = max(steps.values(), key=len, default=[])
    return best if len(best) >= threshold else []
