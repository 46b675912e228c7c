"""A month of made-up work, written through the public API, so that every page has something to show."""

from datetime import UTC, datetime, timedelta
from os import PathLike

import memvouch
from memvouch.api.store import Store
from memvouch.console.demo import checkout, coding, support
from memvouch.console.demo.diary import Diary

_POLICY = {
    "actions": {
        "change_email": {"requires": ["identity_verified"]},
        "rollback_route": {"approval": checkout.OWNER},
        "page": {},
    }
}


def open_demo(path: str | PathLike[str], *, tenant: str = "default") -> Store:
    """A new store, filled. It searches by keywords alone, so that no model has to be fetched."""
    behind = timedelta(days=30)
    store = memvouch.open(
        path, tenant=tenant, policy=_POLICY, embedder="none", clock=lambda: datetime.now(UTC) - behind
    )
    store.access.grant("owner", role=checkout.OWNER)
    store.access.grant("olu", role=["reviewer", "releaser", "operator", checkout.OWNER])
    store.access.grant("support", audience="staff")
    diaries: list[Diary] = [
        coding.flaky_tests(store),
        coding.test_command(store),
        support.identity_check(store),
        support.a_move(store),
        support.twelve_items(store),
        support.prompt_releases(store),
        checkout.rollback(store),
    ]
    # The stories take turns, so that time only runs forward.
    waiting = {diary: next(diary) for diary in diaries}
    while waiting:
        diary = max(waiting, key=waiting.__getitem__)
        behind = timedelta(days=waiting.pop(diary))
        if (days_ago := next(diary, None)) is not None:
            waiting[diary] = days_ago
    behind = timedelta()
    return store
