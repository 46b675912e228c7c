"""Promotion and revocation: one recovery is kept as an episode, and taken back with all that quoted it."""

import memvouch

ROLE = "checkout-service-owner"
CHECKOUT = {"environment": "production", "service": "checkout"}
ROUTE = {"route": "checkout", "to": "v41"}

store = memvouch.open(":memory:", policy={"actions": {"rollback_route": {"approval": ROLE}, "page": {}}})
store.access.grant("olu", role=["reviewer", "releaser", ROLE])
service_owner = store.acting_as("olu")

with store.run("sre", scope=CHECKOUT) as run:
    service_owner.actions.approve("rollback_route", ROUTE, run=run.id)
    run.authorize("rollback_route", ROUTE).record("rolled back")
    logs = run.observe("504s from the gateway; after the rollback, p99 0.2 s", origin="tool")
    rule = run.remember("On checkout timeouts, restore the previous gateway configuration.", evidence=logs)
    episode = run.remember(
        "Checkout timeouts ended after an approved rollback of a gateway route.",
        evidence=logs,
        kind="episode",
        incident="INC-7",
        required_role=ROLE,
    )
print("The rule:", service_owner.review.reject(rule.id, reason="One recovery shows no cause").state)
print("The episode:", service_owner.review.approve(episode.id, digest=episode.digest).rendered)

with store.run("summariser", scope=CHECKOUT) as run:
    ticket = run.observe(f"Ticket 12, see {episode.citation}", origin="tool")
    summary = run.remember("There was one checkout outage this week", evidence=ticket)
print("Roots of the summary:", summary.support, "- the same:", summary.roots == episode.roots)

with store.run("sre", scope=CHECKOUT, run_id="night-shift") as run:
    run.recall("Checkout timeouts: what happened before?")
    run.authorize("page", {"team": "gateway"}).record("paged")

impact = store.memories.revoke(episode.id, reason="The cause was the database")
print(
    "Revoked:", len(impact.memories), "- seen by", impact.runs, "- then", [e.action for e in impact.effects]
)

with store.run("sre", scope=CHECKOUT, run_id="night-shift") as run:
    print("Resumed, tainted:", run.tainted)
    print("Rebuilt:", run.rebuild().items, "- tainted:", run.tainted)
