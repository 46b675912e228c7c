"""Finding the memories that short citations stand for, in this run or in the one that a block came from."""

from collections.abc import Mapping
from functools import cached_property
from typing import Annotated

from msgspec import Meta

from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.engine.unit import Unit
from memvouch.model import ids, limits
from memvouch.model.access import Duty
from memvouch.model.batch import Passage
from memvouch.model.fields import Name
from memvouch.model.vocabulary import Origin
from memvouch.operations.recall.runs import CurrentRun
from memvouch.rules import citations, rendering
from memvouch.rules.scope import contains
from memvouch.storage import lineage, runs

_EVIDENCE_SEARCHED = 200


class Citations:
    """Reads nothing until a text has a number in brackets."""

    def __init__(self, unit: Unit, run: CurrentRun) -> None:
        self._unit, self._run = unit, run
        self._under: dict[str, dict[int, str]] = {}

    @cached_property
    def own(self) -> dict[int, str]:
        return {exposure.number: exposure.memory_id for exposure in self._run.exposures() if exposure.number}

    def under(self, ref: str) -> dict[int, str]:
        if ref not in self._under:
            self._under[ref] = runs.numbered_under(self._unit.tx, ref)
        return self._under[ref]

    def named(self, words: str) -> list[str]:
        """Give the memories that a tool's argument names, by number or by id."""
        return ids.cited_ids(words) or [self.own[n] for n in citations.named(words) if n in self.own]

    def in_own_words(self, text: str) -> list[str]:
        """Give the memories that the run's agent cites by number."""
        numbers = citations.numbers_in(text)
        return self._cited(text, {n: self.own[n] for n in numbers if n in self.own}, is_sure=True)

    def in_turn(self, turn: Passage) -> list[str]:
        """Give those that a turn cites: of the blocks before it in its transcript, or else of this run."""
        if turn.origin is not Origin.AGENT or not (numbers := citations.numbers_in(turn.text)):
            return []
        shown = {n: id for n, ref in turn.refs.items() if (id := self.under(ref).get(n))}
        # A turn from before the run cannot cite the run's numbers.
        is_older = turn.at is not None and turn.at < self._run.info.opened_at.replace(microsecond=0)
        own = {} if is_older else {n: self.own[n] for n in numbers if n in self.own and n not in turn.refs}
        return self._cited(turn.text, shown | own, is_sure=not turn.numbers_in_doubt)

    def _cited(self, text: str, given: Mapping[int, str], is_sure: bool) -> list[str]:
        if not given:
            return []
        words = {record.id: record.content.text for record in self._unit.records(given.values())}
        texts = {number: words[id] for number, id in given.items() if id in words}
        return [
            given[n] for n in citations.cited(text, texts, lambda: is_sure and not self.saw_other_numbers)
        ]

    @cached_property
    def saw_other_numbers(self) -> bool:
        latest = sorted(lineage.evidence_ids_of(self._unit.tx, [self._run.id]))[-_EVIDENCE_SEARCHED:]
        seen = (e for e in lineage.load_evidence(self._unit.tx, latest) if e.origin is not Origin.AGENT)
        return any(citations.numbers_in(rendering.without_recalled(item.text)) for item in seen)


@operation("run.named", Duty.PROPOSE, internal=True)
def named(
    context: Context, citations: Annotated[list[Name], Meta(max_length=limits.LIST_ITEMS)]
) -> list[str]:
    """The ids of the memories that a model names, by this run's numbers or by id."""
    with context.reading() as unit:
        known = Citations(unit, CurrentRun(context, unit))
        return list(dict.fromkeys(id for words in citations for id in known.named(words)))


@operation("run.numbered_under", Duty.PROPOSE, internal=True)
def numbered_under(
    context: Context, refs: Annotated[list[Name], Meta(max_length=limits.BATCH_ITEMS)]
) -> dict[str, dict[str, int]]:
    """For the ref of each block, the numbers of those of its memories that apply to this run's scope."""
    with context.reading() as unit:
        run = CurrentRun(context, unit)
        found = {ref: runs.numbered_under(unit.tx, ref) for ref in refs}
        records = unit.records({id for numbered in found.values() for id in numbered.values()})
        applying = {r.id for r in records if r.content.scope and contains(run.info.scope, r.content.scope)}
        return {
            ref: {id: n for n, id in numbered.items() if id in applying} for ref, numbered in found.items()
        }
