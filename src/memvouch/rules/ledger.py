"""The hash chain of a tenant's ledger."""

import hashlib
from collections.abc import Iterable

import msgspec

from memvouch.model.ledger import Checkpoint

EMPTY = Checkpoint(0, "")

Link = tuple[int, int, str, str, str, str]
"""An event without its hash: position, microseconds, actor, action, subject and digest."""


def chained(previous: str, tenant: str, link: Link) -> str:
    return hashlib.sha256(msgspec.json.encode((previous, tenant, link))).hexdigest()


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
        if kept is not None and kept.position == position and kept != last:
            return [f"The history up to event {position} is not the one that the checkpoint saw."]
    for name, expected in (("store", head), ("checkpoint", kept)):
        if expected is not None and expected.position > last.position:
            return [f"The ledger ends at event {last.position}, but the {name} saw {expected.position}."]
    return [] if last == head else ["The ledger's last event is not the one that the store recorded."]
