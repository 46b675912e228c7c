"""Holding a tenant's rows against its ledger: memories, evidence, grants, approvals and the policy."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

import msgspec
from msgspec import Raw, Struct

from memvouch.engine.registers import APPROVALS, POLICIES
from memvouch.engine.unit import Unit
from memvouch.model import ids
from memvouch.model.ledger import Narrow
from memvouch.model.memory import Record
from memvouch.model.vocabulary import State
from memvouch.rules import standing
from memvouch.storage import lineage, memories, reviews, tenants
from memvouch.storage.register import Register

_CHECKED_AT_ONCE = 500


class _PolicyAsStored(Struct):
    """Its very bytes, since a later version of memvouch adds defaults when it reads a policy."""

    policy: Raw = msgspec.field(default_factory=Raw)


def overclaims(unit: Unit) -> Iterator[str]:
    """Each thing that the rows claim and the ledger does not bear out. The chain must have been checked."""
    tx = unit.tx
    records = memories.scan(tx, unit.names)
    while some := list(islice(records, _CHECKED_AT_ONCE)):
        yield from _of_memories(unit, some)
    for memory_id, digest in memories.revisions_unlike_ledger(tx):
        if all(event.digest != digest for event in unit.events_about([memory_id])[memory_id]):
            yield f"{memory_id} has a revision that the ledger never recorded."
    grants, approvals = tenants.all_grants(tx), [a.id for a in APPROVALS.all(tx) if a.state == "approved"]
    last = {
        id: events[-1].action for id, events in unit.events_about([*grants, *approvals]).items() if events
    }
    for grant_id, grant in grants.items():
        if last.get(grant_id) != "grant" or not grant_id.endswith(unit.names.of("grant", grant)):
            yield f"{grant.principal!r} holds {grant.name!r}, which the ledger does not grant."
    for approval_id in approvals:
        if last.get(approval_id) != "approve_action":
            yield f"{approval_id} is approved, which the ledger does not bear out."
    yield from _of_evidence_and_policy(unit)


def _of_memories(unit: Unit, records: Sequence[Record]) -> Iterator[str]:
    memory_ids = [record.id for record in records]
    events, receipts = unit.events_about(memory_ids), defaultdict(list)
    for receipt in reviews.receipts_of(unit.tx, *memory_ids):
        receipts[receipt.memory_id].append(receipt)
    for record in records:
        if record.state is not State.ERASED and not record.intact:
            yield f"{record.id} no longer has its digest."
        elif problem := standing.overclaim(record, receipts[record.id], events[record.id]):
            yield f"{record.id} {problem}."


def _of_evidence_and_policy(unit: Unit) -> Iterator[str]:
    ended, last_policy = [], None
    for (_, _, _, action, subject, digest), _ in tenants.chain(unit.tx):
        if action in (Narrow.REVOKE, Narrow.ERASE):
            ended += ids.of_kind(ids.EVIDENCE, [subject])
        elif action == "apply_policy":
            last_policy = subject, digest
    events = unit.events_about(ended)
    for evidence in lineage.load_evidence(unit.tx, ended):
        if problem := standing.evidence_overclaim(evidence.state, events[evidence.id]):
            yield f"{evidence.id} {problem}."
    version = str(unit.tenant.policy_version)
    stored = Register(POLICIES.kind, _PolicyAsStored).get(unit.tx, version)
    if stored is None or last_policy != (version, ids.digest_of(bytes(stored.policy).decode())):
        yield "The policy in force is not the last one in the ledger."
