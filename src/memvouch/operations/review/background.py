"""What a person must know before deciding on a memory: its incidents, evaluations and refused near copies."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.engine.registers import IMPROVEMENTS, INCIDENTS, OVERRIDES, REJECTIONS
from memvouch.engine.unit import Unit
from memvouch.engine.views import memory_view
from memvouch.model.access import Duty
from memvouch.model.fields import Name
from memvouch.model.impact import Incident
from memvouch.model.improvement import Improvement
from memvouch.model.memory import Content, Purpose
from memvouch.model.review import Act, Background, NearCopy, PastEvaluation, PastIncident
from memvouch.model.vocabulary import State
from memvouch.operations.learning.assessments import ASSESSED, assessments_of, unerased_runs
from memvouch.operations.learning.evaluation_results import EVALUATIONS, evaluations_of
from memvouch.operations.learning.objections import Objections
from memvouch.operations.lifecycle.incidents import is_visible
from memvouch.operations.lifecycle.withholding import holds_of
from memvouch.rules import life
from memvouch.search.cache import opened
from memvouch.search.shelf import Shelf
from memvouch.storage import memories, reviews, search_rows
from memvouch.text import terms

_MOST_COPIES = 5


@operation("review.background", Duty.INSPECT)
def background(context: Context, id: Name) -> Background:
    """Give all that bears on a decision about a memory: on its waiting revision, or else on the one in use."""
    with context.reading() as unit:
        record = unit.reach(id)
        return Backgrounds(unit, [id]).of((reviews.submission_of(unit.tx, id) or record).content)


class Backgrounds:
    """Reads what a whole queue shares once, so that a note with no history costs no query."""

    def __init__(self, unit: Unit, memory_ids: Sequence[str]) -> None:
        self._unit = unit
        self._objections = Objections(unit)
        self._incidents: dict[str, list[Incident]] = defaultdict(list)
        for incident in INCIDENTS.all(unit.tx):
            for memory_id in incident.memories:
                self._incidents[memory_id].append(incident)
        self._evaluated = {evaluation.change for evaluation in EVALUATIONS.about(unit.tx, memory_ids)}
        self._overridden = set(OVERRIDES.subjects(unit.tx))
        self._proposals = {one.memory: one for one in IMPROVEMENTS.all(unit.tx)}
        steering = {r.content.run_id for r in unit.records(memory_ids) if life.steers(r.content)}
        reported = assessments_of(unit, ASSESSED.about(unit.tx, list(steering)))
        self._let_down = {one.run_id for one in reported if one.findings.environment_fault}
        self._shelves: dict[str, list[Shelf]] = {}

    def of(self, content: Content) -> Background:
        unit, id = self._unit, content.id
        refused = [copy for copy in self._refused_copies(content) if self._may_see(copy)][-_MOST_COPIES:]
        failed = [copy.id for copy in self._objections.failed_copies(content)]
        others = filter(self._may_see, dict.fromkeys([*content.supersedes, *refused, *failed]))
        related = [id, *others]
        objections = [
            one
            if self._may_read(one.id)
            else replace(one, reason=f"{one.id}, which you may not see, stands.")
            for one in self._objections.to(content)
        ]
        return Background(
            objections=objections,
            incidents=[found for one in related for found in self._incidents_of(one)],
            evaluations=[
                e for one in related if one != id or id in self._evaluated for e in self._tests_of(one)
            ],
            rejected=[*self._rejected_edits(content), *map(self._as_copy, refused)],
            overrides=OVERRIDES.about(unit.tx, [id]) if id in self._overridden else [],
            environment_fault=content.run_id in self._let_down,
            proposal=self._proposal(id),
            holds=[hold for hold in holds_of(unit, unit.known[id]) if not hold.until_reviewed],
        )

    def _proposal(self, memory_id: str) -> Improvement | None:
        """Give the latest, unless what waits is a revision that came after its decision."""
        if (made := self._proposals.get(memory_id)) is None:
            return None
        waiting = reviews.submission_of(self._unit.tx, memory_id)
        is_current = waiting is not None and (waiting.digest == made.digest or waiting.purpose is Purpose.NEW)
        bad, good = (
            tuple(r.id for r in unerased_runs(self._unit, ids)) for ids in (made.runs, made.good_runs)
        )
        return replace(made, runs=bad, good_runs=good, waiting=True) if is_current else None

    def _may_see(self, memory_id: str) -> bool:
        return bool(self._unit.visible_records([memory_id]))

    def _may_read(self, objection_id: str) -> bool:
        evaluation = EVALUATIONS.get(self._unit.tx, objection_id)
        return evaluation is None or self._may_see(evaluation.change)

    def _incidents_of(self, memory_id: str) -> Iterator[PastIncident]:
        for incident in self._incidents.get(memory_id, ()):
            yield PastIncident(
                id=incident.id,
                memory=memory_id,
                reason=incident.reason if is_visible(self._unit, incident) else "",
                opened_at=incident.opened_at,
                open=incident.open,
                withholds=incident.id in self._unit.known[memory_id].marks.incidents,
            )

    def _tests_of(self, memory_id: str) -> Iterator[PastEvaluation]:
        unit = self._unit
        found = evaluations_of(unit, memory_id, unit.known[memory_id].content.scope)
        stored = memories.revisions_of(unit.tx, [memory_id]) if found else []
        numbers = {digest: content.revision for content, digest, _ in stored}
        for one in reversed(found):
            yield PastEvaluation(
                id=one.id,
                memory=memory_id,
                revision=numbers.get(one.digest, 0),
                suite=one.suite,
                result=one.result,
                reasons=one.reasons,
                stale=bool(one.stale),
                at=one.started_at,
            )

    def _refused_copies(self, content: Content) -> list[str]:
        unit, scope_id = self._unit, self._unit.names.scope(content.scope)
        if scope_id not in self._shelves:
            found = unit.refused_shelves(content.scope, content.scope)
            self._shelves[scope_id] = [shelf for shelf in found if len(shelf.index)]
        if not (shelves := self._shelves[scope_id]):
            return []
        vector = search_rows.vectors_of(unit.tx, [content.id], unit.engine.vectors.name).get(content.id)
        with opened(shelves) as indexes:
            words = terms.analyse(content.text)
            alike = {
                id.partition("/")[0]: None for index in indexes for id in index.paraphrased_by(words, vector)
            }
        return [r.id for r in unit.records(alike) if r.id != content.id and r.marks.refused]

    def _as_copy(self, memory_id: str) -> NearCopy:
        memory = memory_view(self._unit, self._unit.known[memory_id])
        return NearCopy(
            id=memory_id, revision=memory.revision, text=memory.text, state=memory.state, reason=memory.reason
        )

    def _rejected_edits(self, content: Content) -> Iterator[NearCopy]:
        """Give its own earlier revisions that were turned down or rolled back."""
        unit, record = self._unit, self._unit.known[content.id]
        if content.revision == 1 or record.marks.archived:
            return
        rejected = {r.revision for r in reviews.receipts_of(unit.tx, content.id) if r.act is Act.REJECTION}
        for old, digest, _ in memories.revisions_of(unit.tx, [content.id]):
            what = "rolled back" if old.revision in record.marks.rolled_back else "rejected"
            if old.revision in (*rejected, *record.marks.rolled_back) and unit.may_inspect(
                old.scope, old.audience
            ):
                why = REJECTIONS.get(unit.tx, digest)
                reason = f"This revision of it was {what}{f': {why}' if why else '.'}"
                yield NearCopy(
                    id=old.id, revision=old.revision, text=old.text, state=State.REJECTED, reason=reason
                )
