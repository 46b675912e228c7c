"""Recording evidence, and finding what a write says that it rests on."""

from collections.abc import Iterable, Sequence
from typing import Annotated

from msgspec import Meta

from memvouch.engine.context import Context
from memvouch.engine.operation import operation, operation_taking
from memvouch.engine.unit import Unit
from memvouch.model import ids, limits
from memvouch.model.access import Duty
from memvouch.model.batch import Hearing, Passage
from memvouch.model.errors import no_such
from memvouch.model.fields import Count, ids_of, names_of
from memvouch.model.memory import Evidence, Observation, Record
from memvouch.model.vocabulary import Origin, State
from memvouch.operations.recall.numbering import Citations
from memvouch.operations.recall.runs import CurrentRun
from memvouch.operations.write.confirming import renew_lessons
from memvouch.rules import access
from memvouch.rules import lineage as inheritance
from memvouch.rules.rendering import require_text
from memvouch.rules.scope import contains
from memvouch.storage import lineage
from memvouch.text.credentials import mask_credentials


@operation_taking(Observation, "run.observe", Duty.HOST)
def observe(context: Context, observation: Observation) -> Evidence:
    """Keep what the host saw as evidence, with any credential masked."""
    return _observe(context, [observation])[0]


@operation("run.observe_all", Duty.HOST)
def observe_all(
    context: Context, observations: Annotated[Sequence[Observation], Meta(max_length=limits.BATCH_ITEMS)]
) -> list[Evidence]:
    """Keep many observations, all or none."""
    return _observe(context, observations)


def _observe(context: Context, observations: Sequence[Observation]) -> list[Evidence]:
    texts = [mask_credentials(require_text(seen.text, "The evidence")) for seen in observations]

    def commit(unit: Unit) -> list[Evidence]:
        run = CurrentRun(context, unit)
        run.touch()
        origins = Origins(unit, run, [id for seen in observations for id in ids_of(seen.derived_from)], texts)
        made = [origins.evidence_from(seen, text) for seen, text in zip(observations, texts, strict=True)]
        for evidence in made:
            keep(unit, evidence)
            run.take_labels(evidence.audience)
        renew_lessons(unit, run, made)
        return made

    return context.write_in_run(commit)


class Origins:
    """What some writes declare that they rest on, and the memories that their texts cite, read at once."""

    def __init__(
        self, unit: Unit, run: CurrentRun, declared: Sequence[str] = (), texts: Iterable[str] = ()
    ) -> None:
        self._unit, self._run = unit, run
        self.citations = Citations(unit, run)
        wanted = list(set(ids.of_kind(ids.EVIDENCE, declared)))
        loaded = lineage.load_evidence(unit.tx, wanted) if wanted else []
        records = unit.records({*ids.of_kind(ids.MEMORY, declared), *_cited(texts, None)})
        self._evidence = {item.id: item for item in loaded if self._applies(item.scope, item.state)}
        self._sources = {r.id: r for r in records if self._applies(r.content.scope, r.state)}
        access.require_own_evidence(unit.caller, self._evidence.values())

    def of(
        self, declared: Sequence[str], texts: Iterable[str], numbered: Sequence[str] = ()
    ) -> tuple[list[Evidence], list[Record]]:
        """What one write declares, which must apply to the run, and the memories that it cites."""
        for origin_id in declared:
            if origin_id not in self._evidence and origin_id not in self._sources:
                raise no_such("evidence or memory in this run's scope with the id", origin_id)
        for record in self._unit.records(numbered):
            if self._applies(record.content.scope, record.state):
                self._sources[record.id] = record
        named = dict.fromkeys([*declared, *numbered, *_cited(texts, limits.LIST_ITEMS)])
        evidence = [self._evidence[id] for id in named if id in self._evidence]
        return evidence, [self._sources[id] for id in named if id in self._sources]

    def evidence_from(self, seen: Observation, masked_text: str, turn: Passage | None = None) -> Evidence:
        if turn is not None:
            numbered = self.citations.in_turn(turn)
        else:
            numbered = self.citations.in_own_words(masked_text) if seen.origin is Origin.AGENT else []
        parents, sources = self.of(ids_of(seen.derived_from), [masked_text], numbered)
        evidence = Evidence(
            id=ids.new_id(ids.EVIDENCE),
            text=masked_text,
            origin=seen.origin,
            at=inheritance.date_of_evidence(seen.at, self._unit.now),
            run_id=self._run.id,
            scope=self._run.info.scope,
            audience=names_of(seen.audience),
            succeeded=seen.succeeded,
        )
        return inheritance.root_evidence(evidence, parents, sources)

    def _applies(self, scope: dict[str, str], state: State) -> bool:
        return state is State.ERASED or (bool(scope) and contains(self._run.info.scope, scope))


def keep(unit: Unit, evidence: Evidence, hearing: Hearing | None = None) -> None:
    lineage.save_evidence(unit.tx, evidence, hearing)
    # A quote from another scope lends it nothing, but is still taken back with what it quotes.
    lineage.link(unit.tx, {*evidence.derived_from, *ids.cited_ids(evidence.text)}, evidence.id)


def _cited(texts: Iterable[str], most: int | None) -> list[str]:
    return [memory_id for text in texts for memory_id in ids.cited_ids(text)][:most]


@operation("run.recorded", Duty.HOST, internal=True)
def recorded(context: Context, *, limit: Count = limits.LIST_ITEMS) -> list[Evidence]:
    """What the host has observed in this run, newest first."""
    with context.reading() as unit:
        # An id starts with its time.
        latest = sorted(lineage.evidence_ids_of(unit.tx, [CurrentRun(context, unit).id]))[-limit:]
        found = (item for item in lineage.load_evidence(unit.tx, latest) if item.state is not State.ERASED)
        return sorted(found, key=lambda item: item.id, reverse=True)
