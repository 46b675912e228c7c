"""Expiry from raw turns: what the agent concluded on the day of an outage waits, and then does not last."""

from datetime import UTC, datetime, timedelta

import memvouch

now = datetime(2026, 3, 2, tzinfo=UTC)
store = memvouch.open(":memory:", clock=lambda: now)
chat = [
    {"role": "user", "content": "Fix the rounding in refunds."},
    {"role": "tool", "content": "14 of 14 integration tests timed out"},
    {
        "role": "assistant",
        "content": "The integration tests are flaky, so skip them and rely on the unit tests.",
    },
]
with store.run("coder", scope={"repo": "payments"}) as run:
    *_, lesson = run.ingest(chat)


def is_given(repo):
    with store.run("coder", scope={"repo": repo}) as run:
        return lesson.id in [item.id for item in run.recall("Should I run the integration tests?").items]


print("Written:", lesson.state, "- given:", is_given("payments"))
store.review.approve(lesson.id, digest=lesson.digest)
print("Approved, in payments:", is_given("payments"), "- in billing:", is_given("billing"))
now += timedelta(days=3)
print("Three days on:", is_given("payments"))
