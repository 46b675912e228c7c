"""The line that tells a developer, as a session starts, what waits for them."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from memvouch.api.links import now_of
from memvouch.api.methods import link_of
from memvouch.api.store import Store
from memvouch.integrations.claude_code.handover import Handover
from memvouch.model.errors import Forbidden
from memvouch.model.vocabulary import Kind, Risk, State
from memvouch.rules import life

LAST_TOLD = "last told what waits"

_RULES: list[dict[str, Any]] = [
    *({"kind": kind} for kind in Kind if life.kind_steers(kind, Risk.NONE)),
    *({"risk": risk} for risk in Risk if life.kind_steers(Kind.FACT, risk)),
]
"""Listing each sort of what steers spares reading the many facts."""


def line_for(store: Store, scope: Mapping[str, str], handover: Handover, by_an_agent: int) -> str:
    """Give counts and commands, never a note's words. It is empty when nothing waits."""
    try:
        queue, bypasses = store.review.queue(scope=scope), store.review.queue(scope=scope, bypass=True)
        due = [
            memory for sort in _RULES for memory in store.memories.list(scope=scope, state=State.DUE, **sort)
        ]
    except Forbidden:
        # The key of a team's server may not read the queue: its reviewers do.
        return ""
    now = now_of(link_of(store))
    since = now - timedelta(store.policy.get().review.lapse_days)
    if last_told := handover.read(LAST_TOLD):
        # What ran out while the developer was away is news, however long ago that was.
        since = min(since, datetime.fromisoformat(last_told))
    with suppress(OSError):
        handover.leave(LAST_TOLD, now.isoformat())
    stopped = {
        memory.id
        for memory in due
        if memory.reviewed and memory.risk is not Risk.WEAKENING
        if memory.review_at and since < memory.review_at <= now
    }.difference(item.id for item in queue)
    parts = (
        (len(queue), "note waits", "notes wait", "for you (`memvouch review`)"),
        (len(bypasses), "bypass is", "bypasses are", "held (`memvouch review --bypass`)"),
        (by_an_agent, "rule waits", "rules wait", "in an agent's commit (`memvouch import`)"),
        (len(stopped), "rule has", "rules have", "run out (`memvouch recheck`, then `memvouch review`)"),
    )
    told = [f"{count:,} {one if count == 1 else many} {step}" for count, one, many, step in parts if count]
    return f"memvouch: {'; '.join(told)}." if told else ""
