"""Recording evidence."""

from collections.abc import Iterable, Sequence
from typing import Annotated

from msgspec import Meta

from memvouch.engine.context import Context
from memvouch.engine.operation import operation, operation_taking
from memvouch.engine.unit import Unit, no_such
from memvouch.model import ids, limits
from memvouch.model.access import Duty
from memvouch.model.fields import Count, ids_of, names_of
from memvouch.model.memory import Evidence, Observation, Record
from memvouch.model.vocabulary import State
from memvouch.operations.recall.runs import CurrentRun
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
        made = [evidence_from(unit, run, seen, text) for seen, text in zip(observations, texts, strict=True)]
        for evidence in made:
            keep(unit, evidence)
            run.take_labels(evidence.audience)
        return made

    return context.write_in_run(commit)


def evidence_from(unit: Unit, run: CurrentRun, seen: Observation, masked_text: str) -> Evidence:
    parents, sources = origins_of(unit, run, ids_of(seen.derived_from), [masked_text])
    evidence = Evidence(
        id=ids.new_id(ids.EVIDENCE),
        text=masked_text,
        origin=seen.origin,
        at=inheritance.date_of_evidence(seen.at, unit.now),
        run_id=run.id,
        scope=run.info.scope,
        audience=names_of(seen.audience),
        succeeded=seen.succeeded,
    )
    return inheritance.root_evidence(evidence, parents, sources)


def keep(unit: Unit, evidence: Evidence) -> None:
    lineage.save_evidence(unit.tx, evidence)
    # A quote from another scope lends it nothing, but is still taken back with what it quotes.
    lineage.link(unit.tx, {*evidence.derived_from, *ids.cited_ids(evidence.text)}, evidence.id)


def origins_of(
    unit: Unit, run: CurrentRun, declared: Sequence[str], texts: Iterable[str]
) -> tuple[list[Evidence], list[Record]]:
    """What a writer declared, which must apply to the run, and the memories that its texts cite."""

    def applies(scope: dict[str, str], state: State) -> bool:
        return state is State.ERASED or (bool(scope) and contains(run.info.scope, scope))

    cited = [memory_id for text in texts for memory_id in ids.cited_ids(text)][: limits.LIST_ITEMS]
    if not declared and not cited:
        return [], []
    wanted = ids.of_kind(ids.EVIDENCE, declared)
    loaded = lineage.load_evidence(unit.tx, wanted) if wanted else []
    evidence = {item.id: item for item in loaded if applies(item.scope, item.state)}
    records = unit.records(dict.fromkeys([*ids.of_kind(ids.MEMORY, declared), *cited]))
    sources = {record.id: record for record in records if applies(record.content.scope, record.state)}
    for origin_id in declared:
        if origin_id not in evidence and origin_id not in sources:
            raise no_such("evidence or memory in this run's scope with the id", origin_id)
    access.require_own_evidence(unit.caller, evidence.values())
    return [evidence[evidence_id] for evidence_id in wanted], list(sources.values())


@operation("run.recorded", Duty.HOST, internal=True)
def recorded(context: Context, *, limit: Count = limits.LIST_ITEMS) -> list[Evidence]:
    """What the host has observed in this run, newest first."""
    with context.reading() as unit:
        # An id starts with its time.
        latest = sorted(lineage.evidence_ids_of(unit.tx, [CurrentRun(context, unit).id]))[-limit:]
        found = (item for item in lineage.load_evidence(unit.tx, latest) if item.state is not State.ERASED)
        return sorted(found, key=lambda item: item.id, reverse=True)
