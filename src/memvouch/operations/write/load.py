"""The second step of a write: reading what the rules need, in a fixed number of statements for the batch."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice

from msgspec.structs import replace

from memvouch.engine.unit import Unit
from memvouch.model.batch import Batch, Loaded, Sourced
from memvouch.model.errors import StoreCorrupt
from memvouch.model.memory import Content, Evidence, Record
from memvouch.model.policy import Policy
from memvouch.model.search import Entry
from memvouch.model.vocabulary import Kind, Origin, State
from memvouch.operations.learning.objections import Objections
from memvouch.operations.recall.runs import CurrentRun
from memvouch.operations.write.sourcing import Sourcing
from memvouch.rules import life
from memvouch.rules.review import submission_state
from memvouch.search.cache import opened
from memvouch.search.index import ScopeIndex
from memvouch.storage import lineage, memories, reviews, tenants

_MOST_RESEMBLED = 16


def policy_for_writes(unit: Unit) -> tuple[Policy, bool]:
    """The policy, and whether it only stands in for one that cannot be read. Then every note is held."""
    try:
        return unit.policy, False
    except StoreCorrupt:
        unit.policy = Policy()
        return unit.policy, True


def load(unit: Unit, run: CurrentRun, batch: Batch) -> Loaded:
    policy, policy_unreadable = policy_for_writes(unit)
    sourcing = Sourcing(unit, run, batch, policy.privacy)
    notes = sourcing.notes()
    contents, erased = [note.content for note in notes], sourcing.erased()
    # Most runs hold no label, and most writes need not read the grants to learn that.
    compares_labels = any(content.origin is Origin.AGENT or content.supersedes for content in contents)
    labels = run.held_labels.union(run.info.labels) if compares_labels else frozenset(run.info.labels)
    objections = Objections(unit)
    notes = [
        replace(n, opposed=True) if life.steers(n.content) and objections.to(n.content) else n for n in notes
    ]
    notes = _with_refused(unit, run, _with_resembled(unit, run, notes, labels))

    latest = memories.latest_by_identity(unit.tx, list({note.identity for note in notes}))
    holders = memories.ids_in_slots(
        unit.tx, unit.names, _scopes_written(unit, run, notes), contents, life.LIVE
    )
    refused = {id: None for note in notes for id in note.refused}
    named = (
        id for note in notes for id in (*note.content.supersedes, *note.resembled) if isinstance(id, str)
    )
    unit.load_ancestors(unit.records({*latest.values(), *holders, *refused, *erased.values(), *named}))
    latest = {identity: id for identity, id in latest.items() if unit.known[id].intact}
    repeated = list(latest.values())
    waiting = reviews.submissions_of(unit.tx, repeated) if repeated else []

    sources = {unit.names.source(name): name for content in contents for name in content.depends_on}
    announced = lineage.announced_versions(unit.tx, list(sources)) if sources else {}
    changed_at = tenants.times_of_last(unit.tx, "source_changed", list(sources)) if sources else {}
    verifies = policy.write.release_verified_lessons and any(c.kind is Kind.LESSON for c in contents)
    return Loaded(
        notes=notes,
        passages=sourcing.of_passage,
        new_evidence=sourcing.new_evidence,
        erased=erased,
        records=unit.known,
        latest=latest,
        holders=unit.records(holders),
        revisions=_restricted_revisions(unit, unit.records(refused)),
        last_revision=memories.last_revisions(unit.tx, repeated) if repeated else {},
        waiting=frozenset(s.content.id for s in waiting if submission_state(s, unit.now) is not State.LAPSED),
        announced={sources[source_id]: version for source_id, version in announced.items()},
        changed_at={sources[source_id]: at for source_id, at in changed_at.items()},
        tool_results=_tool_results(unit, run, notes) if verifies else (),
        run_scope=run.info.scope,
        labels=labels,
        policy=policy,
        policy_unreadable=policy_unreadable,
        now=unit.now,
        versions=unit.engine.files.present_version,
    )


def queue_lengths(unit: Unit) -> dict[str, int]:
    """By writer. The queue is the tenant's, so other scopes wait to add to it."""
    unit.tx.hold(["queue"])
    return reviews.pending_by_writer(unit.tx, unit.now)


def _with_resembled(
    unit: Unit, run: CurrentRun, notes: Sequence[Sourced], labels: frozenset[str]
) -> list[Sourced]:
    """Only the agent's own word can be a restatement: anything else has evidence to stand on."""
    if not any(note.content.origin is Origin.AGENT for note in notes):
        return list(notes)
    # A scope's index holds none of the batch until it is committed. Each is known by its number.
    in_batch = ScopeIndex()
    if len(notes) > 1:
        in_batch.upsert(
            [Entry(str(n), n, None, 0, 0, 0, note.draft.text_terms, None) for n, note in enumerate(notes)]
        )

    def resembled(number: int, terms: bytes) -> Iterator[str | int]:
        stored = (index.restated_in(terms, lambda facet: facet.audience <= labels) for index in indexes)
        earlier = map(int, in_batch.restated_in(terms, before=number)) if number else ()
        return islice(chain(*stored, earlier), _MOST_RESEMBLED)

    with opened(unit.shelves(run.info.scope)) as indexes:
        return [
            replace(note, resembled=list(resembled(number, note.draft.text_terms)))
            if note.content.origin is Origin.AGENT
            else note
            for number, note in enumerate(notes)
        ]


def _with_refused(unit: Unit, run: CurrentRun, notes: list[Sourced]) -> list[Sourced]:
    shelves = unit.refused_shelves(run.info.scope, run.info.write_scope or run.info.scope)
    if not (shelves := [shelf for shelf in shelves if len(shelf.index)]):
        return notes

    def alike(note: Sourced) -> list[str]:
        found = (
            id for index in indexes for id in index.paraphrased_by(note.draft.text_terms, note.draft.vector)
        )
        return list(dict.fromkeys(id.partition("/")[0] for id in found))

    with opened(shelves) as indexes:
        return [replace(note, refused=alike(note)) for note in notes]


def _scopes_written(unit: Unit, run: CurrentRun, notes: Sequence[Sourced]) -> set[str]:
    """Where the keyed notes may land. One that restates a memory takes on that memory's scope too."""
    keyed = [note for note in notes if note.content.key is not None]
    if any(note.resembled and note.content.scope != run.info.scope for note in keyed):
        return set(unit.names.applying_to(run.info.scope))
    return {unit.names.scope(note.content.scope) for note in keyed}


def _restricted_revisions(unit: Unit, refused: Sequence[Record]) -> dict[str, list[Content]]:
    restricted = [record.id for record in refused if record.marks.ever_restricted]
    found: dict[str, list[Content]] = {}
    for content, _, _ in memories.revisions_of(unit.tx, restricted) if restricted else ():
        found.setdefault(content.id, []).append(content)
    return found


def _tool_results(unit: Unit, run: CurrentRun, notes: Sequence[Sourced]) -> list[Evidence]:
    recorded = lineage.load_evidence(unit.tx, lineage.evidence_ids_of(unit.tx, [run.id]))
    given = (item for note in notes if note.draft.passages for item in note.evidence)
    by_id = {item.id: item for item in (*recorded, *given)}
    return [
        e for _, e in sorted(by_id.items()) if e.origin is Origin.TOOL and e.state not in life.DISCREDITED
    ]
