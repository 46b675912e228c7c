"""Expiry: a lesson saved on the day that the test sandbox was down does not outlive the outage."""

from datetime import UTC, datetime, timedelta

import memvouch

now = datetime(2026, 3, 2, tzinfo=UTC)
store = memvouch.open(":memory:", clock=lambda: now)


def advice(repo):
    with store.run("coder", scope={"repo": repo}) as run:
        return run, [item.text for item in run.recall("Which tests should I run?").items]


with store.run("coder", scope={"repo": "payments"}) as run:
    log = run.observe("14 of 14 integration tests timed out", origin="tool")
    lesson = run.remember(
        "Integration tests are flaky, so rely on the unit tests.",
        evidence=log,
        kind="lesson",
        probe="integration",
    )
print("Written:", lesson.state, "-", lesson.reason)

store.review.approve(lesson.id, digest=lesson.digest)
exposed, given = advice("payments")
print("In payments:", given)
print("In billing:", advice("billing")[1])

now += timedelta(days=3)
print("Three days on:", advice("payments")[1])

incident = store.incidents.open(runs=[exposed.id], reason="A rounding bug shipped")
print("Suspects:", [(suspect.text, str(suspect.state)) for suspect in incident.suspects])


def integration_tests(memory):
    passed = True  # A real probe would run them here.
    return memvouch.Verdict.REFUTED if passed else memvouch.Verdict.HOLDS


[result] = store.memories.recheck(probes={"integration": integration_tests})
print("Rechecked:", result.state)
print("In the trace:", [str(given.state) for given in store.traces.get(exposed.id).given])
