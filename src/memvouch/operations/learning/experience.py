"""The latest runs of a scope, read as attempts that worked or failed."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from memvouch.engine.registers import INCIDENTS
from memvouch.engine.unit import Unit
from memvouch.model.feedback import Assessment, Grade
from memvouch.model.improvement import Attempt
from memvouch.model.memory import Evidence
from memvouch.model.run import Exposure, FeedbackStep, RecallStep, RunInfo
from memvouch.model.vocabulary import State
from memvouch.operations.learning.assessments import ASSESSED, assessments_of, unerased_runs
from memvouch.operations.recall.runs import tainting
from memvouch.rules.admission import succeeded
from memvouch.rules.recheck import command_and_output
from memvouch.rules.scope import contains
from memvouch.storage import lineage, runs
from memvouch.storage.recent_runs import recent_runs
from memvouch.understanding.advice import advice_in, is_command
from memvouch.understanding.repairs import error_in

_RUNS = 1000
"""Of the latest runs, and as many again of the latest with feedback."""
_RUNS_AT_ONCE = 50
_QUOTABLE = re.compile(r"[^\n`]{1,300}")
"""A command that a lesson can give in backticks."""


class Experience:
    """The latest runs of a scope: what each was asked, what it tried, and how that ended."""

    def __init__(self, unit: Unit, scope: Mapping[str, str]) -> None:
        self._unit = unit
        latest = [run.id for run in recent_runs(unit.tx, unit.names, scope, _RUNS)]
        found = unerased_runs(unit, list({*latest, *ASSESSED.all(unit.tx)[-_RUNS:]}))
        found.sort(key=lambda run: (run.opened_at, run.id))
        self.runs: dict[str, RunInfo] = {run.id: run for run in found if contains(run.scope, scope)}
        self.assessments: dict[str, Assessment] = {a.run_id: a for a in assessments_of(unit, list(self.runs))}
        self.requests = {id: a.findings.request or "" for id, a in self.assessments.items()}
        self._errors: dict[str, str] = {}
        for run_id, _, step in runs.steps_of(unit.tx, list(self.runs)):
            if isinstance(step, RecallStep):
                self.requests[run_id] = self.requests[run_id] or step.query
            elif isinstance(step, FeedbackStep) and step.findings.error and step.evidence:
                self._errors[run_id] = step.evidence[0]

    def attempts(self) -> Iterator[list[Attempt]]:
        """Give the attempts of each scope and audience, in order. Runs that the environment let down are left out."""
        groups: dict[object, list[Attempt]] = defaultdict(list)
        doubtful = self._doubtful()
        wanted = [id for id, assessment in self.assessments.items() if assessment.grade is not Grade.EXCUSED]
        for start in range(0, len(wanted), _RUNS_AT_ONCE):
            batch = wanted[start : start + _RUNS_AT_ONCE]
            seen: dict[str, list[Evidence]] = defaultdict(list)
            for item in lineage.load_evidence(self._unit.tx, lineage.observed_in(self._unit.tx, batch)):
                if item.state is State.ACTIVE and not item.forgotten:
                    seen[item.run_id].append(item)
            for run in map(self.runs.__getitem__, batch):
                tried = list(self._commands(run, seen[run.id])) or self._as_reported(run, seen[run.id])
                teaches = run.id not in doubtful and self.assessments[run.id].grade is not Grade.FAIL
                groups[frozenset(run.scope.items()), run.labels] += [
                    a for a in tried if teaches or not a.worked
                ]
        return iter(groups.values())

    def _doubtful(self) -> set[str]:
        """Give the runs whose success teaches nothing: they are in an incident, or hold what was taken back."""
        exposures: dict[str, list[Exposure]] = defaultdict(list)
        for exposure in runs.exposures_of(self._unit.tx, list(self.runs)):
            exposures[exposure.run_id].append(exposure)
        misled = {
            run_id
            for run_id, given in exposures.items()
            if set(tainting(self._unit, given)).intersection(self.assessments[run_id].credited)
        }
        return misled.union(*(incident.runs for incident in INCIDENTS.all(self._unit.tx)))

    def _commands(self, run: RunInfo, seen: Sequence[Evidence]) -> Iterator[Attempt]:
        for item in sorted(seen, key=lambda item: item.id):
            command, output = command_and_output(item) or ("", "")
            if _QUOTABLE.fullmatch(command) and (worked := succeeded(item)) is not None:
                reported = self.assessments[run.id].findings.error or ""
                yield Attempt(
                    run_id=run.id,
                    at=item.at,
                    request=self.requests[run.id],
                    action=f"`{' '.join(command.split())}`",
                    worked=worked,
                    error="" if worked else error_in(output or reported),
                    evidence=item.id,
                )

    def _as_reported(self, run: RunInfo, seen: Sequence[Evidence]) -> list[Attempt]:
        """Give the whole run as one attempt, from its feedback."""
        assessment = self.assessments[run.id]
        said, worked = assessment.findings, assessment.grade is Grade.PASS
        error = next((item for item in seen if item.id == self._errors.get(run.id)), None)
        if not (worked or (assessment.grade is Grade.FAIL and error)):
            return []
        commands = list(filter(is_command, advice_in(said.response or "").do))
        attempt = Attempt(
            run_id=run.id,
            at=assessment.at or run.opened_at,
            request=self.requests[run.id],
            action=commands[-1] if commands else said.response or "",
            worked=worked,
            error=error_in(error.text) if error and not worked else "",
            evidence=error.id if error and not worked else None,
        )
        return [attempt]
