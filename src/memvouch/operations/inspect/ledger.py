"""Reading the ledger, and verifying its chain and the tenant's rows against it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Annotated

import msgspec
from msgspec import Meta, Raw, Struct

from memvouch.engine import chains
from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.engine.registers import APPROVALS, POLICIES
from memvouch.engine.unit import Unit
from memvouch.model import ids
from memvouch.model.access import Duty
from memvouch.model.fields import Count
from memvouch.model.ledger import Checkpoint, Event, Narrow, Verification
from memvouch.model.memory import Record
from memvouch.model.vocabulary import State
from memvouch.rules import overclaims
from memvouch.storage import lineage, memories, reviews, tenants
from memvouch.storage.register import Register

_MOST_PROBLEMS = 100
_CHECKED_AT_ONCE = 500


@operation("ledger.checkpoint", Duty.AUDIT)
def checkpoint(context: Context) -> Checkpoint:
    """The ledger's head. Keep it somewhere that the store's operators cannot write."""
    with context.reading_ledger() as unit:
        unit.require({})
        return unit.tenant.checkpoint


@operation("ledger.verify", Duty.AUDIT)
def verify(context: Context, checkpoint: Checkpoint | None = None) -> Verification:
    """Check the chain, and every memory against it. With a checkpoint, also that the tail was not cut."""
    with context.reading() as unit:
        unit.require({})
        problems = chains.problems(unit.tx, unit.tenant, checkpoint)
        problems = problems or list(islice(unfounded(unit), _MOST_PROBLEMS))
        return Verification(not problems, unit.position, problems)


@operation("ledger.events", Duty.AUDIT)
def events(
    context: Context, *, after: Annotated[int, Meta(ge=0, le=2**62)] = 0, limit: Count | None = None
) -> list[Event]:
    """The events after a position, in order."""
    with context.reading_ledger() as unit:
        unit.require({})
        return tenants.events_after(unit.tx, after, limit or unit.tenant.ledger_position)


class _PolicyAsStored(Struct):
    """Its very bytes, since a later version of memvouch adds defaults when it reads a policy."""

    policy: Raw = msgspec.field(default_factory=Raw)


def unfounded(unit: Unit) -> Iterator[str]:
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
        elif problem := overclaims.overclaim(record, receipts[record.id], events[record.id]):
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
        if problem := overclaims.evidence_overclaim(evidence.state, events[evidence.id]):
            yield f"{evidence.id} {problem}."
    version = str(unit.tenant.policy_version)
    stored = Register(POLICIES.kind, _PolicyAsStored).get(unit.tx, version)
    if stored is None or last_policy != (version, ids.digest_of(bytes(stored.policy).decode())):
        yield "The policy in force is not the last one in the ledger."
