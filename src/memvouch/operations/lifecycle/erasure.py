"""Erasure and export: finding all that is held about a memory, a scope or a person."""

from collections.abc import Collection, Mapping, Sequence
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from memvouch.engine import narrowing
from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.engine.registers import CASES, FOLLOW_UPS, INCIDENTS, OVERRIDES
from memvouch.engine.unit import Unit
from memvouch.model import ids
from memvouch.model.access import Duty
from memvouch.model.errors import InvalidInput
from memvouch.model.evaluation import RegressionCase
from memvouch.model.fields import Name, Scope
from memvouch.model.forgetting import Forgotten
from memvouch.model.impact import Dossier, Effect, Erasure, Incident
from memvouch.model.ledger import Narrow, Narrowing
from memvouch.model.vocabulary import State
from memvouch.operations.inspect.browse import revisions_of
from memvouch.operations.inspect.traces import trace_of
from memvouch.operations.learning import proposals
from memvouch.operations.lifecycle import incidents, revocation
from memvouch.operations.lifecycle.descendants import with_all_drawn_from, with_echoes
from memvouch.rules import access, erasure, training
from memvouch.rules.scope import contains, require_scope
from memvouch.storage import credentials, lineage, memories, runs, scopes, tenants
from memvouch.storage.database import Mode
from memvouch.text.personal import names

_Report = TypeVar("_Report", Erasure, Forgotten)


class Holdings(Struct, frozen=True):
    """Where an erasure or an export starts."""

    ids: Sequence[str]
    """Memories and evidence."""
    runs: Sequence[str] = ()
    grants: Sequence[str] = ()
    own: Collection[str] | None = None
    """The memories whose root evidence belongs here too; None is all. Another's may be another person's words."""
    keys: Sequence[str] = ()
    proposals: Sequence[str] = ()
    """Training proposals, incidents, follow-ups and regression cases, of which the words go."""


@operation("memories.erase", Duty.OWN_DATA)
def erase(
    context: Context,
    id: Name | None = None,
    *,
    scope: Scope | None = None,
    person: Name | None = None,
    dry_run: bool = False,
) -> Erasure:
    """Destroy a memory or piece of evidence, all in a scope, or all about a person, with what derives from it.

    Every revision goes, with its evidence, its search data, and the queries of the runs that wrote or were
    given it. By scope or person, those runs also lose their parameters, feedback, scope and requester. A person
    is found by the policy's `person_keys` in a scope or in `about`, as a message's speaker, and as a run's
    requester. A shared memory that their evidence supports is erased, and other people's evidence for it is
    not.

    A 64-bit salted fingerprint of each erased turn or entry stays, so that reading its transcript or file again
    does not bring it back. It holds no text, but someone with the database could test a guess at a whole turn
    against it.
    """
    with context.reading() if dry_run else context.writing() as unit:
        holdings = _holdings(unit, id, scope, person)
        reached, kept = with_copies(unit, holdings)
        worded = proposals.touched_by_erasure(unit, reached, scope, person)
        worded = [*worded, *(found.id for found in _naming(unit, person))]
        holdings = replace(holdings, ids=reached, proposals=worded)
        report = replace(erase_exactly(unit, holdings, dry_run), kept_memories=kept)
    return report if dry_run else clear_remains(context, report)


def clear_remains(context: Context, done: _Report) -> _Report:
    """Clear what a committed erasure left in this process and in the files, and add what was not reached."""
    context.promise(done)
    # Not as the caller, whose own grants may have been erased.
    with context.engine.database.transaction(context.tenant, Mode.READ) as tx:
        context.engine.cache.drop(memories.scope_ids_of(tx, done.memories))
    return replace(done, not_reached=[*context.engine.database.scrub(context.tenant), *done.not_reached])


@operation("memories.export", Duty.OWN_DATA)
def export(context: Context, *, scope: Scope | None = None, person: Name | None = None) -> Dossier:
    """All that is held in a scope or about a person: every revision, evidence, traces, incidents and follow-ups."""
    with context.reading() as unit:
        holdings = _holdings(unit, None, scope, person)
        reached = lineage.with_descendants(unit.tx, holdings.ids)
        records = [
            r
            for r in unit.records(ids.of_kind(ids.MEMORY, reached))
            if unit.carries(unit.duty, r.content.scope)
        ]
        revisions = [
            r for record in records if record.state is not State.ERASED for r in revisions_of(unit, record)
        ]
        cited = {*ids.of_kind(ids.EVIDENCE, reached), *_evidence_of(unit, [r.id for r in records], holdings)}
        evidence = lineage.load_evidence(unit.tx, sorted(cited))
        concerned = {*holdings.runs, *(r.id for r in records), *(found.id for found in _naming(unit, person))}
        return Dossier(
            incidents=[
                _own_part(incidents.view(unit, one), concerned)
                for one in INCIDENTS.all(unit.tx)
                if not concerned.isdisjoint([one.id, *one.runs, *one.memories])
                and (person or incidents.is_visible(unit, one) or not concerned.isdisjoint(one.runs))
            ],
            follow_ups=[
                one if one.run_id in concerned else replace(one, parameters={}, effect=None)
                for one in revocation.with_their_text(unit, FOLLOW_UPS.all(unit.tx))
                if not concerned.isdisjoint([one.id, one.run_id])
            ],
            cases=[one for one in CASES.all(unit.tx) if not concerned.isdisjoint([one.id, one.run_id])],
            overrides=OVERRIDES.about(unit.tx, [record.id for record in records]),
            memories=list(revisions),
            evidence=[item for item in evidence if item.text and unit.carries(unit.duty, item.scope)],
            traces=[trace_of(unit, run) for run in runs.load_all(unit.tx, holdings.runs) if not run.erased],
        )


def erase_exactly(unit: Unit, holdings: Holdings, dry_run: bool = False) -> Erasure:
    reached = holdings.ids
    records = [r for r in unit.records(ids.of_kind(ids.MEMORY, reached)) if r.state is not State.ERASED]
    memory_ids = [record.id for record in records]
    evidence = [e.id for e in lineage.load_evidence(unit.tx, ids.of_kind(ids.EVIDENCE, reached)) if e.text]
    erased_runs = [run.id for run in runs.load_all(unit.tx, holdings.runs) if not run.erased]
    exposed = {exposure.run_id for exposure in runs.exposures_to(unit.tx, memory_ids)}
    redacted = sorted(exposed.union(record.content.run_id for record in records).difference(erased_runs))
    if not dry_run:
        revocation.doubt_what_they_outdate(unit, records)
        narrowing.narrow(unit, Narrowing(Narrow.REVOKE_KEY, tuple(holdings.keys)))
        entry = Narrowing(
            Narrow.ERASE,
            (*memory_ids, *evidence, *holdings.keys, *holdings.proposals),
            redacted_runs=tuple(redacted),
            erased_runs=tuple(erased_runs),
            exposed_runs=narrowing.holding(unit, memory_ids),
        )
        narrowing.narrow(unit, entry)
        narrowing.narrow(unit, Narrowing(Narrow.WITHDRAW, tuple(holdings.grants)))
    return Erasure(
        memories=memory_ids,
        evidence=evidence,
        runs=[*erased_runs, *redacted],
        kept_memories=[],
        datasets=ids.of_kind(ids.DATASET, reached),
        models=ids.of_kind(ids.MODEL, reached),
        notice=training.not_unlearned(reached),
        not_reached=list(erasure.NOT_REACHED),
        dry_run=dry_run,
    )


def _naming(unit: Unit, person: str | None) -> list[Incident | Effect | RegressionCase]:
    """Give the incidents, follow-ups and regression cases whose words name a person, whoever's runs they are."""
    if person is None:
        return []
    return [
        *(one for one in INCIDENTS.all(unit.tx) if names(one.reason, person)),
        *(one for one in FOLLOW_UPS.all(unit.tx, "closed") if names(one.resolution or "", person)),
        *(one for one in CASES.all(unit.tx) if names(f"{one.input} {one.situation}", person)),
    ]


def _own_part(incident: Incident, concerned: Collection[str]) -> Incident:
    """Leave out other people's runs and memories."""
    return replace(
        incident,
        runs=[run_id for run_id in incident.runs if run_id in concerned],
        suspects=[suspect for suspect in incident.suspects if suspect.id in concerned],
    )


def _evidence_of(unit: Unit, memory_ids: Sequence[str], holdings: Holdings) -> list[str]:
    cited = [(c.id, id) for c, _, _ in memories.revisions_of(unit.tx, memory_ids) for id in c.evidence]
    cited += [
        (r.id, id) for r in unit.records(memory_ids) for id in (*r.marks.rechecks, *r.marks.other_roots)
    ]
    doubtful = {id for memory_id, id in cited if holdings.own is not None and memory_id not in holdings.own}
    roots = {e.id for e in lineage.load_evidence(unit.tx, list(doubtful)) if e.roots == (e.id,)}
    return [id for memory_id, id in cited if id not in roots or memory_id in (holdings.own or ())]


def with_copies(unit: Unit, holdings: Holdings) -> tuple[list[str], list[str]]:
    """The ids with their descendants, evidence and repeats; and the memories that only share evidence."""
    reached: dict[str, None] = {}
    kept: set[str] = set()
    frontier = with_all_drawn_from(unit, [*holdings.ids, *memories.ids_of_copies(unit.tx, holdings.ids)])
    while frontier:
        found = [id for id in lineage.with_descendants(unit.tx, frontier) if id not in reached]
        memory_ids = ids.of_kind(ids.MEMORY, found)
        contents = [content for content, _, _ in memories.revisions_of(unit.tx, memory_ids)]
        evidence = _evidence_of(unit, memory_ids, holdings)
        reached |= dict.fromkeys([*found, *evidence])
        siblings = [id for id in lineage.made_from(unit.tx, evidence) if id not in reached]
        texts = {content.text for content in contents if content.text}
        sharing = [r for r in unit.records(ids.of_kind(ids.MEMORY, siblings)) if r.state is not State.ERASED]
        kept.update(record.id for record in sharing)
        frontier = [
            *ids.of_kind(ids.EVIDENCE, siblings),
            *(r.id for r in sharing if erasure.repeats(r.content, texts)),
        ]
    return list(reached), sorted(kept - reached.keys())


def _holdings(unit: Unit, id: str | None, scope: Mapping[str, str] | None, person: str | None) -> Holdings:
    if sum(target is not None for target in (id, scope, person)) != 1:
        raise InvalidInput("Name exactly one of: an id, a scope, or a person.")
    if id is not None:
        named = unit.reach_evidence(id) if ids.of_kind(ids.EVIDENCE, [id]) else unit.reach(id)
        return Holdings(with_echoes(unit, [named.id]))
    if scope is not None:
        require_scope(scope)
        unit.require(scope)
        return _in_scopes(unit, [scope], None)
    assert person is not None
    unit.require({})
    return _in_scopes(unit, [{key: person} for key in unit.policy.privacy.person_keys], person)


def _in_scopes(unit: Unit, wanted: Sequence[Mapping[str, str]], person: str | None) -> Holdings:
    scope_ids = [scope_id for pairs in wanted for scope_id in scopes.containing(unit.tx, unit.names, pairs)]
    run_ids = runs.ids_in_scopes(unit.tx, scope_ids)
    memory_ids = memories.ids_in_scopes(unit.tx, scope_ids)
    if person is not None:
        run_ids += runs.ids_requested_by(unit.tx, unit.names.person(person))
        mentions = memories.revisions_of(unit.tx, lineage.made_from(unit.tx, [unit.names.naming(person)]))
        memory_ids += [c.id for c, _, _ in mentions if erasure.is_about(c, person, unit.policy.privacy)]
    run_ids, own = sorted(set(run_ids)), set(memory_ids)
    memory_ids += [memory_id for memory_id, _, _ in memories.written_by(unit.tx, run_ids)]
    grants = [
        grant_id
        for grant_id, grant in tenants.all_grants(unit.tx).items()
        if (grant.principal == person and not access.is_root(grant))
        or any(contains(grant.scope, p) for p in wanted)
    ]
    # An owner of the whole tenant keeps their grant, and so the keys with which to use it.
    keyholder = None if any(map(access.is_root, unit.grants_of(person or ""))) else person
    keys = [
        stored.key.id
        for stored in credentials.KEYS.all(unit.tx)
        if stored.key.name == keyholder or any(contains(stored.key.scope, p) for p in wanted)
    ]
    return Holdings(
        [*dict.fromkeys(memory_ids), *lineage.evidence_ids_of(unit.tx, run_ids)], run_ids, grants, own, keys
    )
