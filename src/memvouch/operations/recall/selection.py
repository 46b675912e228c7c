"""Deciding what a run is given from a list of proposed ids, and tracing it. Nothing reaches a model otherwise."""

from collections.abc import Mapping, Sequence
from itertools import filterfalse

from msgspec import Struct
from msgspec.structs import asdict, replace

from memvouch.engine.registers import DEFECTS
from memvouch.engine.unit import Unit
from memvouch.model import limits
from memvouch.model.assertions import Sense
from memvouch.model.attributes import catalogue_with
from memvouch.model.ids import cited_ids
from memvouch.model.memory import Record
from memvouch.model.recall import Criteria, Item, Recall
from memvouch.model.run import Funnel, RecallStep
from memvouch.model.search import Query, Shortlist
from memvouch.model.vocabulary import Check, State
from memvouch.operations.recall import questions, updating
from memvouch.operations.recall.runs import CurrentRun
from memvouch.operations.recall.search import query_of
from memvouch.rules import budget, conflict, recall, rendering, stating
from memvouch.rules.conflict import Offer
from memvouch.rules.recall import Reader, Stop
from memvouch.rules.serving import Serving
from memvouch.search.shelf import Shelf
from memvouch.storage import memories, scopes
from memvouch.text.credentials import mask_credentials, mask_value

_NO_CRITERIA = Criteria()
_NONE_WITHHELD = dict.fromkeys(Check, 0)
_NO_ROOM = Stop(Check.BUDGET, "There was no room for it.")
_DUE = Stop(Check.FRESHNESS, "Its recheck date has passed.")
_UNKNOWN = Stop(Check.PERMISSION, "There is no such memory.")


def criteria_of(request: Criteria) -> Criteria:
    return Criteria(**{name: getattr(request, name) for name in Criteria.__struct_fields__})


class Asking(Struct, frozen=True, kw_only=True):
    """The request, and what search made of it. A recall with no search has little of this."""

    texts: Sequence[str] = ()
    """The last is the present one."""
    sense: Sense = Sense()
    scores: Mapping[str, float] = {}
    standing: Sequence[str] = ()
    yielding: frozenset[str] = frozenset()
    runners_up: Sequence[str] = ()
    elsewhere: frozenset[str] = frozenset()
    passages: Mapping[str, tuple[int, int]] = {}
    searched: tuple[Sequence[Shelf], Query] | None = None


class Selection:
    """The four checks, what is outdated, and the budget, on the database's own rows."""

    def __init__(self, unit: Unit, reader: Reader, matching: Sequence[str], asking: Asking) -> None:
        self._unit = unit
        self._reader = reader
        self._asking = asking
        self._proposed = list(dict.fromkeys([*matching, *asking.standing]))
        self._only_standing = set(asking.standing).difference(matching)
        self.stopped: dict[str, Stop] = dict.fromkeys(self._proposed, _UNKNOWN)
        relevant = self._unsettled(self._passing(unit.records(self._proposed)))
        resolution = self._resolved(relevant)
        self.stopped |= resolution.stopped
        self._defects = resolution.defects
        offered = [outcome.record for outcome in resolution.outcomes if isinstance(outcome, Offer)]
        updates, renewals = updating.updates_of(
            unit,
            reader,
            offered,
            questions=asking.texts,
            sense=asking.sense,
            runners_up=asking.runners_up,
            searched=lambda: asking.searched or (unit.shelves(reader.scope), query_of(reader)),
            offered=self._offered,
        )
        serving = Serving(
            updates=updates,
            scores=asking.scores,
            standing=asking.standing,
            only_standing=self._only_standing,
            elsewhere=asking.elsewhere,
            passages=asking.passages,
            request=asking.texts[-1] if asking.texts else "",
            sense=asking.sense,
            stated=stating.stated_in(asking.sense, offered),
            catalogue=catalogue_with(unit.policy.attributes),
            told={*reader.criteria.stated, *reader.criteria.records},
            is_due=lambda record: recall.is_due(record, reader),
            renewals=renewals,
            sought="\n".join(asking.texts).strip(),
            room=budget.room_for_one(reader.criteria),
        )
        offers, ties, stopped = serving.offers(resolution.outcomes)
        self.updates = updates
        self.outdated = {id: found[0].id for id, found in ties.updates.items() if found}
        ties = replace(ties, standing=[id for id in ties.standing if id not in asking.yielding])
        self.fit = budget.fit(offers, reader.criteria, ties)
        self.stopped |= stopped | {o.id: _NO_ROOM for o in self.fit.left_out if isinstance(o, Item)}
        for item in self.fit.items:
            self.stopped.pop(item.id, None)
        self.stopped |= {q.id: _DUE for q in self.fit.questions if q.item and q.id in self._proposed}
        self._no_room = any(offer.id not in self._only_standing for offer in self.fit.left_out)

    @property
    def is_full(self) -> bool:
        """More matches would find no place."""
        limit, standing = self._reader.criteria.limit, [item.id for item in self.fit.items if item.standing]
        kept = min(len(set(standing) - self._asking.yielding), budget.places_for_standing(limit))
        return self._no_room or len(self.fit.items) - len(standing) + kept >= limit

    def _resolved(self, passing: Sequence[Record]) -> conflict.Resolution:
        holders = self._unsettled(self._other_holders(passing))
        return conflict.resolve(passing, holders, self._reader, self._unit.policy.actions)

    def _offered(self, records: Sequence[Record]) -> list[Record]:
        """Keep those that would be supplied if search had proposed them."""
        outcomes = self._resolved(self._unsettled(self._passing(records))).outcomes
        wanted = {record.id for record in records}
        return [o.record for o in outcomes if isinstance(o, Offer) and o.record.id in wanted]

    def trace(
        self, run: CurrentRun, query: str, retrieval: str, shortlist: Shortlist | None = None
    ) -> Recall:
        """Record the recall. Its result must not be returned before the transaction commits."""
        unit, fit, criteria = self._unit, self.fit, self._reader.criteria
        asked = [memory_id for question in fit.questions for memory_id in question.memory_ids]
        supplied = {item.id: None for item in fit.items}
        # A mark quotes the later memory, so the run has seen that too.
        marked = fit.items + [question.item for question in fit.questions if question.item]
        quoted = [id for item in marked if item.update for id in cited_ids(item.update) if id not in supplied]
        given = unit.records(dict.fromkeys([*supplied, *asked, *filter(unit.known.__contains__, quoted)]))
        ids: dict[Check, list[str]] = {}
        for memory_id, stop in self.stopped.items():
            if stop is not _UNKNOWN:
                ids.setdefault(stop.check, []).append(memory_id)
        for check, stopped_early in (shortlist.stopped_ids if shortlist else {}).items():
            ids.setdefault(check, []).extend(filterfalse(supplied.__contains__, stopped_early))
        ids = {check: found[: limits.TRACED_IDS] for check, found in ids.items() if found}
        masked_query = mask_credentials(query)
        step = RecallStep(
            at=unit.now,
            query=masked_query,
            criteria=criteria if criteria == _NO_CRITERIA else _masked(criteria),
            funnel=self._funnel(shortlist),
            supplied=tuple(supplied),
            revisions=tuple([unit.known[id].content.revision for id in supplied]),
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
            # A value read out of its sentence would not be known for a credential.
            reading=self._asking.sense if query and masked_query == query else Sense(),
            outdated=self.outdated,
            standing=tuple(item.id for item in fit.items if item.standing),
        )
        numbering = run.expose(given, run.add_step(step))
        run.take_labels([label for record in given for label in record.audience])
        for memory_id in sorted(self._defects):
            DEFECTS.put(unit.tx, memory_id, memory_id, unit.now, subject=memory_id)
        no_room = self._no_room if query else fit.left_out
        return Recall(
            [rendering.numbered_item(item, numbering.numbers, supplied) for item in fit.items],
            [rendering.numbered_question(question, numbering.numbers) for question in fit.questions],
            ref=numbering.ref,
            more=bool(no_room or (shortlist and (shortlist.more or shortlist.more_due))),
        )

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

    def _unsettled(self, records: list[Record]) -> list[Record]:
        if not (answered := [record for record in records if record.marks.answered]):
            return records
        unit, settled = self._unit, set()
        for record in answered:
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
