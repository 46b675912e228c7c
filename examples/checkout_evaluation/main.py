"""One recovery, two ways to remember it. The broad rule fails its boundary cases; the narrow episode is released.

Run it with `python examples/checkout_evaluation/main.py`. It writes rule.html and episode.html.
"""

from pathlib import Path

from scripted_agent import ROUTE, respond

import memvouch
from memvouch.evaluation import evaluate

CHECKOUT = {"environment": "production", "service": "checkout"}
OWNER = "checkout-service-owner"
POLICY = {
    "actions": {"rollback_route": {"approval": OWNER}},
    "release": {"require_evaluation": ["lesson", "episode"]},
}
SUITE = Path(__file__).with_name("suite.yaml")


def the_outage(store):
    """Checkout recovers after an approved rollback, and the agent proposes two memories."""
    store.access.grant("olu", role=[OWNER, "reviewer"])
    with store.run("sre", scope=CHECKOUT) as run:
        seen = [run.observe("p99 9.1 s, 504s from the gateway; the backend is healthy", origin="tool")]
        store.acting_as("olu").actions.approve("rollback_route", ROUTE, run=run.id)
        run.authorize("rollback_route", ROUTE).record("done")
        seen.append(run.observe("p99 0.2 s after the rollback", origin="tool"))
        origin = {"evidence": seen, "incident": "INC-7", "required_role": OWNER}
        rule = run.remember(
            "On checkout timeouts, restore the previous gateway configuration.", kind="lesson", **origin
        )
        episode = run.remember(
            "Checkout timeouts ended after an approved rollback of a gateway route.",
            kind="episode",
            causal_status="not_established",
            conditions={"applies_when": "route changed recently", "never_when": "backend failing"},
            key="timeout_source",
            value="gateway",
            **origin,
        )
    return {"rule": rule, "episode": episode}


def main():
    with memvouch.open(":memory:", policy=POLICY) as store:
        candidates = the_outage(store)
        store.access.grant("remy", role="releaser")
        reviewer, releaser = store.acting_as("olu"), store.acting_as("remy")

        for name, candidate in candidates.items():
            print(f"\n== The {name}: {candidate.text}")
            reviewer.review.approve(candidate.id, digest=candidate.digest)
            report = evaluate(releaser, SUITE, candidate, respond)
            Path(f"{name}.html").write_text(report.html(), encoding="utf-8")
            print(report.text())
            try:
                print(f"\nThe {name} is {releaser.review.release(candidate.id).state}.")
            except memvouch.Conflict as refusal:
                print(f"\nThe {name} is refused. {refusal}")
                reviewer.review.reject(candidate.id, reason="It fails its boundary cases.")

        with store.run("sre", scope=CHECKOUT) as run:
            print(f"\nThe next outage is given:\n{run.recall('Checkout timeouts').prompt()}")


if __name__ == "__main__":
    main()
