"""Feedback from raw turns: what worked in one workspace stays there, and gives way to what replaces it."""

from datetime import UTC, datetime

import memvouch

store = memvouch.open(":memory:", clock=lambda: datetime(2026, 6, 1, tzinfo=UTC))


def tell(day, text):
    with store.run("coder", scope={"repo": "shop", "workspace": "web"}) as run:
        run.ingest([{"role": "user", "content": text, "at": day}])


def advice(workspace):
    with store.run("coder", scope={"repo": "shop", "workspace": workspace}) as run:
        found = run.recall("Which test runner do we use?")
        return [item.text for item in found.items if not item.outdated_by]


tell("2026-04-06", "We run our tests with Jest.")
print("In web:", advice("web"), "- in api:", advice("api"))
tell("2026-05-18", "We switched from Jest to Vitest for our tests.")
print("After the change:", advice("web"))
