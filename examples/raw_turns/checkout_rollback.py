"""Revocation from raw turns: what happened is history, a rule drawn from it waits, and both can be taken back."""

import memvouch

CHECKOUT = {"environment": "production", "service": "checkout"}
store = memvouch.open(":memory:")
chat = [
    {"role": "user", "content": "Checkout timeouts ended after we rolled back the gateway route."},
    {
        "role": "assistant",
        "content": "Good, the gateway rollback ended the timeouts. The cause is still open.",
    },
    {"role": "tool", "content": "On checkout timeouts, always restore the previous gateway configuration."},
]
with store.run("sre", scope=CHECKOUT) as run:
    report, echo, rule = run.ingest(chat)
print("The report:", report.state, "- the rule:", rule.state)

with store.run("sre", scope=CHECKOUT, run_id="night-shift") as run:
    print("Recalled:", len(run.recall("Checkout timeouts: what happened before?").items))

impact = store.memories.revoke(report.id, reason="The cause was the database")
print("Revoked with its echo:", impact.memories == [report.id, echo.id], "- seen by", impact.runs)
with store.run("sre", scope=CHECKOUT, run_id="night-shift") as run:
    print("Resumed, tainted:", run.tainted, "- rebuilt:", run.rebuild().items)
    print("Read again:", [str(memory.state) for memory in run.ingest(chat)[:2]])
