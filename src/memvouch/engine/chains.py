"""Adding a transaction's events to the ledger, and merging the scopes' chains into the tenant's."""

from collections.abc import Sequence

from memvouch.model.ledger import Checkpoint
from memvouch.rules import ledger
from memvouch.rules.ledger import Batch, Entry, Link
from memvouch.storage import scope_chains, tenants
from memvouch.storage.database import Transaction
from memvouch.storage.scope_chains import Head
from memvouch.storage.tenants import Tenant

_MERGED_IN_PASSING = 2 * ledger.BATCH_EVENTS
"""Beyond its own number of events: a writer leaves fewer waiting than it found, but never pays for a bulk load."""


def append(tx: Transaction, tenant: Tenant, entries: Sequence[Entry], now: int) -> None:
    """Add events after all that waits. The caller has the tenant's chain to itself."""
    earlier = _take(tx, scope_chains.waiting(tx), now) if tenant.waiting else []
    tenant.ledger_position, tenant.ledger_hash = _extend(tx, tenant.checkpoint, [*earlier, *entries])
    tenant.waiting = 0


def append_in_scope(tx: Transaction, scope_id: str, after: int, entries: Sequence[Entry], now: int) -> None:
    """Add events without waiting: to the tenant's chain if it is free and they are next, else to the scope's."""
    if claimed := tenants.claim_chain(tx, wait=False):
        head, any_waiting = claimed
        most = len(entries) + _MERGED_IN_PASSING
        batches = scope_chains.waiting(tx, most) if any_waiting else []
        is_next = sum(batch.size for batch in batches) < most
        tenants.save_head(tx, *_extend(tx, head, [*_take(tx, batches, now), *(entries if is_next else ())]))
        if is_next:
            return
    previous = scope_chains.heads(tx, Head.WRITTEN, [scope_id]).get(scope_id, "")
    scope_chains.add(tx, list(ledger.batched(previous, tx.tenant, scope_id, after, entries)))


def merge(tx: Transaction, now: int) -> None:
    """Give every committed event its position. Writers carry on meanwhile."""
    if claimed := tenants.claim_chain(tx, wait=True):
        tenants.save_head(tx, *_extend(tx, claimed[0], _take(tx, scope_chains.waiting(tx), now)))


def unmerged(tx: Transaction, tenant: Tenant) -> list[tuple[Link, str]]:
    """The events that wait, as a merge would add them now."""
    if not tenant.waiting:
        return []
    entries, _ = _opened(tx, scope_chains.waiting(tx), 0)
    return list(ledger.extended(tenant.checkpoint, tx.tenant, entries))


def problems(tx: Transaction, tenant: Tenant, kept: Checkpoint | None = None) -> list[str]:
    """Check the tenant's chain and every scope's."""
    return ledger.problems(
        tx.tenant, tenants.chain(tx), tenant.checkpoint, kept
    ) or ledger.problems_of_scopes(
        tx.tenant,
        scope_chains.waiting(tx),
        scope_chains.heads(tx, Head.MERGED),
        scope_chains.heads(tx, Head.WRITTEN),
    )


def _opened(tx: Transaction, batches: Sequence[Batch], now: int) -> tuple[list[Entry], dict[str, str]]:
    heads = (
        scope_chains.heads(tx, Head.MERGED, list({batch.scope_id for batch in batches})) if batches else {}
    )
    return ledger.merged(heads, tx.tenant, batches, now)


def _take(tx: Transaction, batches: Sequence[Batch], now: int) -> list[Entry]:
    entries, heads = _opened(tx, batches, now)
    scope_chains.remove(tx, batches)
    scope_chains.save_heads(tx, Head.MERGED, heads)
    return entries


def _extend(tx: Transaction, head: Checkpoint, entries: Sequence[Entry]) -> tuple[int, str]:
    chained = head.hash
    for link, chained in ledger.extended(head, tx.tenant, entries):
        tenants.append_event(tx, link, chained)
    return head.position + len(entries), chained
