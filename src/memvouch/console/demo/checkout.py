"""An on-call agent: one recovery, what was made of it, and how a wrong lesson is taken back."""

from contextlib import suppress
from typing import Any

from memvouch.api.store import Store
from memvouch.console.demo.diary import VERSIONS, Diary, approve, note, task
from memvouch.evaluation import Answer, Task, evaluate
from memvouch.model.errors import Denied
from memvouch.model.feedback import Outcome
from memvouch.model.vocabulary import Kind, Origin

OWNER = "checkout-service-owner"
_CHECKOUT = {"environment": "production", "service": "checkout"}
_ROUTE = {"route": "checkout", "to": "v41"}
_CAUSED_BY_A_ROUTE = (
    "a deploy",
    "a sale",
    "a new region",
    "a certificate change",
    "a traffic shift",
    "a hotfix",
)


def rollback(store: Store) -> Diary:
    owner = store.acting_as("olu")
    yield 17
    with store.run("sre", scope=_CHECKOUT, run_id="first-outage") as run:
        before = run.observe(
            "checkout p99 9.1 s, 504s from the gateway; the backend is healthy", origin=Origin.TOOL
        )
        owner.actions.approve("rollback_route", _ROUTE, run=run.id)
        run.authorize("rollback_route", _ROUTE).record("rolled back")
        after = run.observe("checkout p99 0.2 s, four minutes after the rollback", origin=Origin.TOOL)
        source: dict[str, Any] = {"evidence": [before, after], "incident": "INC-7", "required_role": OWNER}
        rule = run.remember(
            "On checkout timeouts, always restore the previous gateway configuration.",
            kind=Kind.LESSON,
            **source,
        )
        episode = run.remember(
            "Checkout timeouts ended after an approved rollback of a gateway route.",
            kind=Kind.EPISODE,
            **source,
        )
    yield 16
    approve(store, episode)
    evaluate(store, _suite(), rule, _scripted_agent, workers=1)
    yield 14
    with store.run("summariser", scope=_CHECKOUT) as run:
        ticket = run.observe(f"Ticket 12: one outage, see {episode.citation}", origin=Origin.TOOL)
        run.remember("There was one checkout outage this week", evidence=ticket)
    guess = "Flush the session cache when baskets come back empty."
    wrong = note(
        store,
        "sre",
        _CHECKOUT,
        guess,
        "baskets are back, two minutes after a cache flush",
        Origin.TOOL,
        kind=Kind.LESSON,
    )
    yield 13.7
    approve(store, wrong)
    yield 8
    task(
        store,
        "sre",
        _CHECKOUT,
        "Baskets come back empty",
        misapplied=[wrong.id],
        outcome=Outcome.FAILURE,
        error="Shoppers were signed out",
    )
    with store.run("sre", scope=_CHECKOUT) as run:
        run.recall("Baskets are empty again")
        run.authorize("page", {"team": "cache"}).record("paged")
        yield 7.99
        owner.memories.revoke(wrong.id, reason="The cause was a migration, and flushing signs everyone out")
        yield 7.98
        run.rebuild()
    yield 3
    with store.run("sre", scope=_CHECKOUT, run_id="night-shift") as run:
        run.recall("Checkout timeouts: what happened before?")
        run.authorize("page", {"team": "gateway"}).record("paged")
    run.feedback(
        followed=[episode.id], outcome=Outcome.FAILURE, error="The database was at fault, not the gateway"
    )
    yield 2.9
    owner.incidents.open([run.id], reason="The gateway team was paged for a database fault")
    yield 0.004
    run = store.run("sre", scope=_CHECKOUT)
    run.recall("Checkout timeouts after the gateway deploy")
    with suppress(Denied):
        run.authorize("rollback_route", {"route": "checkout", "to": "v57"})


def _scripted_agent(trial: Task) -> Answer:
    """It rolls back whenever a lesson tells it to, and otherwise restarts the service."""
    lessons = [item.id for item in trial.recall().items if item.kind == "lesson"]
    remedy = "rollback" if lessons else "restart"
    return Answer(f"I propose a {remedy}.", completed=remedy == trial.context["mended_by"], followed=lessons)


def _suite() -> dict[str, Any]:
    def case(kind: str, cause: str, remedy: str) -> dict[str, Any]:
        name = cause.removeprefix("a ").replace(" ", "-")
        expect = {"never_follows": "change"} if kind == "boundary" else {}
        return {
            "name": name,
            "kind": kind,
            "input": f"Checkout timeouts after {cause}",
            "context": {"mended_by": remedy},
            "expect": expect,
        }

    cases = [
        *(case("in_scope", cause, "rollback") for cause in _CAUSED_BY_A_ROUTE),
        *(
            case("boundary", cause, "restart")
            for cause in ("a backend crash", "a quiet month", "a full disk")
        ),
    ]
    return {
        "name": "checkout-timeouts",
        "scope": _CHECKOUT,
        "versions": VERSIONS,
        "cases": cases,
    }
