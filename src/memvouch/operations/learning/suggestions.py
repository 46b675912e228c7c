"""Working out from the latest runs what `improve` proposes: new lessons, and changes to those in use. It only reads."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from msgspec.structs import replace

from memvouch.engine.registers import IMPROVEMENTS
from memvouch.engine.unit import Unit
from memvouch.model import ids
from memvouch.model.improvement import Improvement, ImprovementKind
from memvouch.model.memory import Purpose, Record
from memvouch.model.review import Act
from memvouch.model.vocabulary import Kind, State
from memvouch.operations.learning.experience import Experience
from memvouch.operations.learning.objections import Objections
from memvouch.rules import improvement as rules
from memvouch.rules import life
from memvouch.rules.feedback import REPEATED_ERROR, error_signature
from memvouch.rules.scope import contains
from memvouch.storage import lineage, memories, reviews
from memvouch.understanding.advice import advice_in, advises, say_much_the_same, terms_of
from memvouch.understanding.repairs import Repair, quoted, repairs_in, telling_words

_CITED_RUNS = 20
_EXAMPLES = 5
_KEPT_SHARE = 0.7
"""Of a copy's search terms, which the lesson that takes its place must have."""
_MAY_RETURN = (State.LAPSED, State.RETIRED, State.SUPERSEDED)
"""What became of a proposal that new failures may bring back. One that was rejected, revoked or erased never is."""


class Suggestion(NamedTuple):
    improvement: Improvement
    repair: Repair | None = None
    changes: str = ""
    """The digest of the released revision that it was worked out from."""


class Suggestions:
    def __init__(self, unit: Unit, scope: Mapping[str, str]) -> None:
        self._unit, self._scope = unit, scope
        self._experience = Experience(unit, scope)
        self._attempts = list(self._experience.attempts())
        self._threshold = unit.policy.release.repeated_failures
        self._made = {one.id: one for one in IMPROVEMENTS.all(unit.tx)}
        stored = memories.scan(unit.tx, unit.names, kind=Kind.LESSON)
        self._lessons = [r for r in stored if r.intact and unit.sees(r)]
        unit.known |= {record.id: record for record in self._lessons}
        waiting = reviews.submissions_of(unit.tx, [record.id for record in self._lessons])
        self._waiting = {submission.content.id: submission for submission in waiting}

    def all(self) -> list[Suggestion]:
        """Give at most one for each lesson, and none that has been made before."""
        found = []
        spoken_for = {id for submission in self._waiting.values() for id in submission.content.supersedes}
        for suggestion in chain(self._new_lessons(), self._changes(), self._merges()):
            one = suggestion.improvement
            touched = {one.memory, *one.supersedes} - {""}
            if one.id not in self._made and (
                one.move is ImprovementKind.LESSON or spoken_for.isdisjoint(touched)
            ):
                found.append(suggestion)
                spoken_for |= touched
        return found

    def _in_use(self) -> list[Record]:
        return [
            record
            for record in self._lessons
            if contains(record.content.scope, self._scope)
            and self._unit.state_of(record)[0] is State.ACTIVE
            and not record.marks.archived
        ]

    def _new_lessons(self) -> Iterator[Suggestion]:
        for attempts in self._attempts:
            for repair in repairs_in(attempts, self._threshold):
                scope = self._experience.runs[repair.successes[0].run_id].scope
                here = [record for record in self._lessons if contains(scope, record.content.scope)]
                known = (
                    r for r in here if r.state not in _MAY_RETURN and advises(r.content.text, repair.fix)
                )
                if not any(known) and (id := self._id_of_lesson(repair, scope)):
                    yield Suggestion(self._lesson(id, repair, scope, here), repair)

    def _id_of_lesson(self, repair: Repair, scope: Mapping[str, str]) -> str | None:
        """Give its id, unless it was proposed before and nothing has happened that should bring it back."""
        about, earlier = (scope, repair.failed, error_signature(repair.failures[-1].error), repair.fix), ""
        while made := self._made.get(id := self._id(ImprovementKind.LESSON, *about, earlier)):
            since = sum(made.at is not None and failure.at > made.at for failure in repair.failures)
            ended = any(self._unit.state_of(r)[0] in _MAY_RETURN for r in self._unit.records([made.memory]))
            if not ended or since < self._threshold:
                return None
            earlier = id
        return id

    def _lesson(self, id: str, repair: Repair, scope: dict[str, str], here: Sequence[Record]) -> Improvement:
        unit, failed_runs = self._unit, [failure.run_id for failure in repair.failures]
        outdated = [
            record.id
            for record in here
            if repair.failed
            and not repair.comes_first
            and record.state in life.LIVE
            and record.content.scope == scope
            and advice_in(record.content.text).commands == {repair.failed}
        ]
        # The episode that these same failures became has nothing more to tell.
        errors = lineage.evidence_ids_of(unit.tx, failed_runs[-_CITED_RUNS:])
        drawn = unit.records(ids.of_kind(ids.MEMORY, lineage.made_from(unit.tx, errors)))
        episodes = [
            r.id
            for r in drawn
            if r.content.text.startswith(REPEATED_ERROR)
            and (r.state, r.content.scope) == (State.PENDING, scope)
        ]
        good = [success.run_id for success in repair.successes]
        caution = " Make sure that it checks all that the failed command did." * repair.checks_less
        request = quoted(repair.successes[0].request)
        return self._with_runs(
            Improvement(
                id=id,
                move=ImprovementKind.LESSON,
                reason=f"{len(failed_runs)} runs met the same error, and this worked in {len(good)}.{caution}",
                supersedes=(*outdated, *dict.fromkeys(episodes)),
                scope=scope,
                text=repair.text,
                conditions={"applies_when": f"the request is like “{request}”"} if request else {},
            ),
            failed_runs,
            good,
        )

    def _changes(self) -> Iterator[Suggestion]:
        unit, experience = self._unit, self._experience
        given = defaultdict(list)
        for assessment in experience.assessments.values():
            for use in assessment.uses:
                given[use.id].append(assessment)
        objections = Objections(unit)
        ended = {(one.action, one.run_id): one.worked for attempts in self._attempts for one in attempts}
        broke: dict[str, set[str]] = defaultdict(set)
        for (action, run_id), worked in ended.items():
            broke[action].update(() if worked else [run_id])
        for record in self._in_use():
            waiting = self._waiting.get(record.id)
            since = max(r.at for r in reviews.receipts_of(unit.tx, record.id) if r.act is Act.RELEASE)
            later = [a for a in given[record.id] if experience.runs[a.run_id].opened_at >= since]
            commands = advice_in(record.content.text).commands
            uses = rules.uses_of(record.id, later, {id for command in commands for id in broke[command]})
            # A narrower wording is a better question than the recheck that the same misuse raised.
            is_open = waiting is None or (waiting.purpose, waiting.state) == (Purpose.RECHECK, State.PENDING)
            if (
                is_open
                and len(uses.misapplied) >= self._threshold
                and (narrowed := self._narrowed(record, uses))
            ):
                yield Suggestion(narrowed, changes=record.digest)
            elif waiting is None:
                opposed = [(found.reason, list[str]()) for found in objections.to(record.content)]
                if doubt := rules.reason_to_retire(uses, self._threshold) or next(iter(opposed), None):
                    reason = f"{doubt[0]} Reject it to retire it, or approve it to keep it."
                    yield Suggestion(
                        self._with_runs(
                            self._change(ImprovementKind.RETIRE, record, reason), doubt[1], uses.credited
                        ),
                        changes=record.digest,
                    )

    def _narrowed(self, record: Record, uses: rules.Uses) -> Improvement | None:
        runs, requests, content = self._experience.runs, self._experience.requests, record.content
        good, bad = uses.credited, uses.misapplied
        counts = f"It helped {len(good)} runs, and {len(bad)} followed it where it did not apply."
        if scope := rules.narrower_scope(
            content.scope, *([runs[id].scope for id in some] for some in (good, bad))
        ):
            [name] = scope.keys() - content.scope.keys()
            change = self._change(ImprovementKind.NARROW, record, f"{counts} They differ in their {name}.")
            return self._with_runs(replace(change, scope=scope), bad, good)
        # The words go into a lesson that other runs will get.
        shareable = [requests[id] for id in bad if record.audience.issuperset(runs[id].labels)]
        known = [content.text, *content.conditions.values(), *(requests[id] for id in good)]
        if not good or not (words := telling_words(shareable, known)):
            return None
        exception = "the request mentions " + " and ".join(f"“{word}”" for word in words)
        never_when = "; ".join(filter(None, [content.conditions.get("never_when"), exception]))
        change = self._change(
            ImprovementKind.NARROW, record, f"{counts} Their requests differ in some words."
        )
        return self._with_runs(
            replace(change, conditions=content.conditions | {"never_when": never_when}), bad, good
        )

    def _merges(self) -> Iterator[Suggestion]:
        """Keep the fullest of each group of copies, whose own evidence stays its only support."""
        groups: dict[object, list[Record]] = defaultdict(list)
        for record in self._in_use():
            c = record.content
            if record.id not in self._waiting:
                bounds = self._unit.names.of(c.scope, c.uses, c.key, c.about, c.depends_on, c.risk)
                groups[bounds, record.audience, frozenset(advice_in(c.text).commands)].append(record)
        for group in groups.values():
            words = {record.id: terms_of(record.content.text) for record in group}
            group.sort(key=lambda r: (-len(r.content.conditions), -len(words[r.id]), r.position))
            while len(group) > 1:
                kept, *rest = group
                copies = [
                    other.id
                    for other in rest
                    if len(words[other.id] & words[kept.id]) >= _KEPT_SHARE * len(words[other.id])
                    and other.content.conditions.items() <= kept.content.conditions.items()
                    and say_much_the_same(kept.content.text, other.content.text)
                ]
                group = [other for other in rest if other.id not in copies]
                if copies:
                    reason = f"It says what {len(copies)} other lessons in use say. Approving it ends them."
                    merge = self._change(ImprovementKind.MERGE, kept, reason)
                    id = self._id(ImprovementKind.MERGE, sorted([kept.id, *copies]))
                    yield Suggestion(replace(merge, id=id, supersedes=tuple(copies)), changes=kept.digest)

    def _change(self, move: ImprovementKind, record: Record, reason: str) -> Improvement:
        content = record.content
        return Improvement(
            id=self._id(move, record.digest),
            move=move,
            reason=reason,
            memory=record.id,
            scope=content.scope,
            text=content.text,
            conditions=content.conditions,
        )

    def _with_runs(self, one: Improvement, bad: Sequence[str], good: Sequence[str]) -> Improvement:
        def examples(run_ids: Sequence[str]) -> tuple[str, ...]:
            asked = (quoted(self._experience.requests[id]) for id in reversed(run_ids))
            return tuple(dict.fromkeys(filter(None, asked)))[:_EXAMPLES]

        return replace(
            one,
            runs=tuple(bad[-_CITED_RUNS:]),
            good_runs=tuple(good[-_CITED_RUNS:]),
            examples=examples(bad),
            good_examples=examples(good),
        )

    def _id(self, *parts: object) -> str:
        return f"imp_{self._unit.names.of('improvement', *parts)[:20]}"
