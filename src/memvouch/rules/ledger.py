"""The hash chains of the ledger.

A tenant has one chain, which gives each event its position. A writer that finds it in use does not wait: it adds its
events to the chain of its own scope, from which a later transaction merges them.
"""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import msgspec

from memvouch.model.ledger import Checkpoint

EMPTY = Checkpoint(0, "")
BATCH_EVENTS = 100
BROKEN = "broken_chain"
"""The action that a merge records for a scope's chain that does not verify, so that merging hides nothing."""

Entry = tuple[int, str, str, str, str]
"""An event that has no position yet: microseconds, actor, action, subject and digest."""
Link = tuple[int, int, str, str, str, str]
"""A position, and an entry."""


class Batch(NamedTuple):
    """One link of a scope's chain."""

    after: int
    """How many events of the tenant came before it. Only batches of unrelated scopes can tie."""
    scope_id: str
    size: int
    entries: str
    hash: str = ""


def chained(previous: str, tenant: str, link: Sequence[int | str]) -> str:
    return hashlib.sha256(msgspec.json.encode((previous, tenant, link))).hexdigest()


def extended(head: Checkpoint, tenant: str, entries: Iterable[Entry]) -> Iterator[tuple[Link, str]]:
    """Yield the links that add these entries to a tenant's chain, each with its hash."""
    previous = head.hash
    for position, entry in enumerate(entries, head.position + 1):
        link = (position, *entry)
        yield link, (previous := chained(previous, tenant, link))


def batched(
    previous: str, tenant: str, scope_id: str, after: int, entries: Sequence[Entry]
) -> Iterator[Batch]:
    """Yield the links that add these entries to a scope's chain."""
    for start in range(0, len(entries), BATCH_EVENTS):
        some = entries[start : start + BATCH_EVENTS]
        batch = Batch(after + start, scope_id, len(some), msgspec.json.encode(some).decode())
        yield batch._replace(hash=(previous := chained(previous, tenant, batch[:-1])))


def merged(
    heads: Mapping[str, str], tenant: str, batches: Iterable[Batch], now: int
) -> tuple[list[Entry], dict[str, str]]:
    """Put the batches' entries in one order, and return them with each scope's head after them."""
    entries: list[Entry] = []
    reached = dict(heads)
    for batch in sorted(batches):
        if batch.hash == chained(reached.get(batch.scope_id, ""), tenant, batch[:-1]):
            entries += _entries_of(batch, now)
        else:
            entries += _instead_of(batch, now)
        reached[batch.scope_id] = batch.hash
    return entries, reached


def _entries_of(batch: Batch, now: int) -> list[Entry]:
    try:
        return msgspec.json.decode(batch.entries, type=list[Entry])
    except msgspec.DecodeError:
        return _instead_of(batch, now)


def _instead_of(batch: Batch, now: int) -> list[Entry]:
    """One for each of its events, because caches count on the number of events never falling."""
    return [(now, "ledger", BROKEN, batch.scope_id, "")] * min(max(batch.size, 1), BATCH_EVENTS)


def problems(
    tenant: str, events: Iterable[tuple[Link, str]], head: Checkpoint, kept: Checkpoint | None
) -> list[str]:
    """What is wrong with a chain: its first broken link, or a tail that a checkpoint shows was cut."""
    last = EMPTY
    for link, stored_hash in events:
        position = last.position + 1
        if link[0] != position:
            return [f"Event {position} is missing."]
        last = Checkpoint(position, chained(last.hash, tenant, link))
        if last.hash != stored_hash:
            return [f"Event {position} was altered or moved."]
        if link[3] == BROKEN:
            return [_broken(link[4])]
        if kept is not None and kept.position == position and kept != last:
            return [f"The history up to event {position} is not the one that the checkpoint saw."]
    for name, expected in (("store", head), ("checkpoint", kept)):
        if expected is not None and expected.position > last.position:
            return [f"The ledger ends at event {last.position}, but the {name} saw {expected.position}."]
    return [] if last == head else ["The ledger's last event is not the one that the store recorded."]


def problems_of_scopes(
    tenant: str, batches: Iterable[Batch], merged_to: Mapping[str, str], written_to: Mapping[str, str]
) -> list[str]:
    """Name each scope whose waiting batches do not lead from the head that was merged to the one that was written."""
    entries, reached = merged(merged_to, tenant, batches, 0)
    broken = {subject for _, _, action, subject, _ in entries if action == BROKEN}
    return [_broken(id) for id in sorted(broken | {id for id, _ in reached.items() ^ written_to.items()})]


def _broken(scope_id: str) -> str:
    return f"Events in the chain of the scope {scope_id} were altered, moved or removed."
