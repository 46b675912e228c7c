"""Deciding what a run is given from a list of proposed ids, and tracing it. Nothing reaches a model otherwise."""

from collections.abc import Mapping, Sequence

from msgspec.structs import asdict, replace

from memvouch.engine.registers import DEFECTS
from memvouch.engine.unit import Unit
from memvouch.model import limits
from memvouch.model.memory import Record
from memvouch.model.recall import Criteria, Item, Question, Recall
from memvouch.model.run import Funnel, RecallStep
from memvouch.model.search import Shortlist
from memvouch.model.vocabulary import Check, State
from memvouch.operations.recall import questions
from memvouch.operations.recall.runs import CurrentRun
from memvouch.operations.write.understand import mask_value
from memvouch.rules import budget, conflict, keys, recall, rendering
from memvouch.rules.conflict import Doubt, Offer
from memvouch.rules.recall import Reader, Stop
from memvouch.storage import memories, runs, scopes
from memvouch.text.credentials import mask_credentials

_NO_CRITERIA = Criteria()
_NONE_WITHHELD = dict.fromkeys(Check, 0)
_NO_ROOM = Stop(Check.BUDGET, "There was no room for it.")
_UNKNOWN = Stop(Check.PERMISSION, "There is no such memory.")


def criteria_of(request: Criteria) -> Criteria:
    return Criteria(**{name: getattr(request, name) for name in Criteria.__struct_fields__})


def reader_of(unit: Unit, scope: Mapping[str, str], labels: frozenset[str], criteria: Criteria) -> Reader:
    def versions(source: str, pinned: str) -> str | None:
        return criteria.sources.get(source) or unit.engine.files.present_version(source, pinned)

    return Reader(scope=scope, labels=labels, criteria=criteria, now=unit.now, versions=versions)


class Selection:
    """The four checks and the budget, on the database's own rows."""

    def __init__(
        self, unit: Unit, reader: Reader, proposed: Sequence[str], scores: Mapping[str, float]
    ) -> None:
        self._unit = unit
        self._reader = reader
        self._proposed = proposed
        self.stopped: dict[str, Stop] = dict.fromkeys(proposed, _UNKNOWN)
        relevant = self._unsettled(self._passing(unit.records(proposed)))
        resolution = conflict.resolve(
            relevant, self._unsettled(self._other_holders(relevant)), reader, unit.policy.actions
        )
        self.stopped |= resolution.stopped
        self._defects = resolution.defects
        offers = [_item(o, scores) if isinstance(o, Offer) else _question(o) for o in resolution.outcomes]
        self.fit = budget.fit(offers, reader.criteria)
        self.stopped |= {offer.id: _NO_ROOM for offer in self.fit.left_out if isinstance(offer, Item)}

    def trace(
        self, run: CurrentRun, query: str, retrieval: str, shortlist: Shortlist | None = None
    ) -> Recall:
        """Record the recall. Its result must not be returned before the transaction commits."""
        unit, fit, criteria = self._unit, self.fit, self._reader.criteria
        asked = [memory_id for question in fit.questions for memory_id in question.memory_ids]
        given = unit.records([*(item.id for item in fit.items), *asked])
        ids: dict[Check, list[str]] = {}
        for memory_id, stop in self.stopped.items():
            if stop is not _UNKNOWN:
                ids.setdefault(stop.check, []).append(memory_id)
        for check, stopped_early in (shortlist.stopped_ids if shortlist else {}).items():
            ids.setdefault(check, []).extend(stopped_early)
        ids = {check: found[: limits.TRACED_IDS] for check, found in ids.items() if found}
        step = RecallStep(
            at=unit.now,
            query=mask_credentials(query),
            criteria=criteria if criteria == _NO_CRITERIA else _masked(criteria),
            funnel=self._funnel(shortlist),
            supplied=tuple(item.id for item in fit.items),
            asked=tuple(asked),
            withheld_ids=ids,
            reasons={
                id: stop.reason
                for id, stop in self.stopped.items()
                if id in ids.get(stop.check, ()) and stop.check is not Check.BUDGET
            },
            labels=tuple(sorted(self._reader.labels)),
            position=unit.position,
            policy=unit.tenant.policy_version,
            retrieval=retrieval,
        )
        runs.expose(unit.tx, unit.names, run.id, run.add_step(step), given)
        run.take_labels(label for record in given for label in record.audience)
        for memory_id in sorted(self._defects):
            DEFECTS.put(unit.tx, memory_id, memory_id, unit.now, subject=memory_id)
        return Recall(fit.items, fit.questions, more=bool(fit.left_out or (shortlist and shortlist.more)))

    def _passing(self, records: Sequence[Record]) -> list[Record]:
        self._unit.load_ancestors(records)
        passing = []
        for record in records:
            if stop := recall.judge(record, self._unit.known, self._reader):
                if record.id in self.stopped:
                    self.stopped[record.id] = stop
            else:
                self.stopped.pop(record.id, None)
                passing.append(record)
        return passing

    def _unsettled(self, records: Sequence[Record]) -> list[Record]:
        unit, settled = self._unit, set()
        for record in (record for record in records if record.marks.answered):
            answers = questions.answers_to(unit, record, self._reader.scope)
            unit.load_ancestors(answers)
            usable = (answer for answer in answers if not recall.judge(answer, unit.known, self._reader))
            if any(conflict.settles(answer, record) for answer in usable):
                settled.add(record.id)
        self.stopped |= dict.fromkeys(settled.intersection(self._proposed), conflict.SETTLED)
        return [record for record in records if record.id not in settled]

    def _other_holders(self, relevant: Sequence[Record]) -> list[Record]:
        """A narrower scope's value wins its key even when search did not propose it."""
        unit, reader = self._unit, self._reader
        keyed = [record.content for record in relevant if record.content.key is not None]
        if not keyed:
            return []
        in_use = scopes.last_changes(unit.tx, unit.names.applying_to(reader.scope))
        states = [State.ACTIVE] if reader.criteria.as_of is None else [State.ACTIVE, State.SUPERSEDED]
        others = set(memories.ids_in_slots(unit.tx, unit.names, in_use, keyed, states)).difference(
            self._proposed
        )
        return self._passing(sorted(unit.records(others), key=lambda record: record.position))

    def _funnel(self, shortlist: Shortlist | None) -> Funnel:
        withheld = _NONE_WITHHELD.copy()
        for stop in self.stopped.values():
            withheld[stop.check] += 1
        supplied = len(self.fit.items)
        candidates = supplied + len(self.stopped)
        if shortlist is not None:
            for check, count in shortlist.stopped.items():
                withheld[check] += count
            # The rest matched, but ranked too low to be examined. A negative rest was fetched for its key.
            rest = shortlist.candidates - candidates - sum(shortlist.stopped.values())
            withheld[Check.BUDGET if rest > 0 else Check.RELEVANCE] += rest
            candidates = shortlist.candidates
        return Funnel(candidates, withheld, supplied)


def _masked(criteria: Criteria) -> Criteria:
    def masked(pairs: Mapping[str, str]) -> dict[str, str]:
        most = limits.NAME_CHARS
        return {
            mask_credentials(name)[:most]: mask_value(name, value)[:most] for name, value in pairs.items()
        }

    return replace(criteria, **{n: masked(v) for n, v in asdict(criteria).items() if isinstance(v, Mapping)})


def _item(offer: Offer, scores: Mapping[str, float]) -> Item:
    record, observed_now = offer.record, offer.observed_now
    content = record.content
    assert record.review_at is not None
    return Item(
        id=content.id,
        text=content.text,
        kind=content.kind,
        citation=rendering.citation(content),
        observed_at=content.observed_at,
        review_at=record.review_at,
        rendered=rendering.render(content, record.reviewed, observed_now),
        origin=content.origin,
        score=scores.get(content.id, 0.0),
        key=content.key,
        value=content.value,
        speaker=content.speaker,
        about=content.about,
        conditions=content.conditions,
        causal_status=content.causal_status,
        conflict=None if observed_now is None else rendering.conflict(content, observed_now),
    )


def _question(doubt: Doubt) -> Question:
    contents = [record.content for record in doubt.records]
    return Question(
        id=contents[0].id,
        text=rendering.question(contents, doubt.stated),
        memory_ids=tuple(content.id for content in contents),
        key=contents[0].key,
        remembered=keys.value_of(contents[0]),
        stated=doubt.stated,
    )
