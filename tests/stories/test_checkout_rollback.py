"""One recovery is an episode, not a rule; and when it is revoked, so is all that quoted it."""

from types import SimpleNamespace

import pytest

import memvouch
from memvouch import State
from tests.support import approve, person, recall, recalled

CHECKOUT = {"environment": "production", "service": "checkout"}
OWNER_ROLE = "checkout-service-owner"
POLICY = {"actions": {"rollback_route": {"approval": OWNER_ROLE}, "page": {}}}
EPISODE = "Checkout timeouts ended after an approved rollback of a gateway route."
QUESTION = "Checkout timeouts: what happened before?"
ROUTE = {"route": "checkout", "to": "v41"}


@pytest.fixture
def store(open_store):
    return open_store(policy=POLICY)


@pytest.fixture
def incident(store):
    with store.run("sre", scope=CHECKOUT) as run:
        snapshot = run.observe("p99 9.1 s, 504s from the gateway", origin="tool")
        person(store, "olu", OWNER_ROLE).actions.approve("rollback_route", ROUTE, run=run.id)
        run.authorize("rollback_route", ROUTE).record({"status": "done"})
        evidence = [
            snapshot,
            run.observe("route rolled back", origin="tool"),
            run.observe("p99 0.2 s", origin="tool"),
        ]
        rule = run.remember(
            "On checkout timeouts, restore the previous gateway configuration.", evidence=evidence
        )
        episode = run.remember(
            EPISODE, evidence=evidence, kind="episode", incident="INC-7", required_role=OWNER_ROLE
        )
    return SimpleNamespace(rule=rule, episode=episode)


@pytest.fixture
def episode(store, incident):
    return approve(store, incident.episode, OWNER_ROLE)


@pytest.fixture
def quotes(store, episode):
    """A ticket quotes the episode, a summary the ticket, and a third agent the summary."""
    with store.run("ticketing", scope=CHECKOUT) as run:
        seen = run.observe(f"Ticket 12, see {episode.citation}", origin="tool")
        ticket = approve(
            store, run.remember("Ticket 12 covers the timeouts", evidence=seen, kind="episode"), OWNER_ROLE
        )
    with store.run("summariser", scope=CHECKOUT) as run:
        summary = approve(
            store, run.remember("Weekly summary: one checkout outage", derived_from=[ticket.id]), OWNER_ROLE
        )
    with store.run("planner", scope=CHECKOUT) as run:
        third = approve(
            store, run.remember(f"Checkout was unstable {summary.citation}", evidence="a summary"), OWNER_ROLE
        )
    return [ticket, summary, third]


def test_the_broad_rule_is_held(store, incident):
    assert incident.rule.state is State.PENDING
    assert recalled(store, QUESTION, scope=CHECKOUT) == []


def test_the_episode_says_what_it_is_and_what_it_is_for(store, episode):
    assert (episode.causal_status, episode.training_eligible, episode.support) == (
        "not_established",
        False,
        3,
    )
    assert "cause not established" in recall(store, QUESTION, scope=CHECKOUT).prompt()
    assert recalled(store, QUESTION, scope=CHECKOUT, use="hypothesis_generation") == [episode.id]
    assert recalled(store, QUESTION, scope=CHECKOUT, use="action_selection") == []
    assert recalled(store, QUESTION, scope={**CHECKOUT, "environment": "staging"}) == []


def test_the_episode_grants_no_authority(store, episode):
    with store.run("sre", scope=CHECKOUT) as run, pytest.raises(memvouch.Denied, match="approval"):
        run.recall(QUESTION)
        run.authorize("rollback_route", ROUTE)


def test_it_needs_the_service_owner_and_never_its_writer(store, incident):
    note = incident.episode
    with pytest.raises(memvouch.Forbidden, match=OWNER_ROLE):
        approve(store, note)
    with pytest.raises(memvouch.Forbidden, match="wrote this"):
        person(store, "sre", "reviewer", OWNER_ROLE).review.approve(note.id, digest=note.digest)


def test_an_edit_after_approval_is_not_covered(store, incident):
    note, reviewer = incident.episode, person(store, "olu", "reviewer")
    assert reviewer.review.approve(note.id, digest=note.digest).state is State.APPROVED
    reviewer.review.revise(note.id, text="Checkout timeouts are caused by the gateway.")
    with pytest.raises(memvouch.Conflict, match="no approval"):
        person(store, "remy", "releaser").review.release(note.id)
    assert recalled(store, QUESTION, scope=CHECKOUT) == []


def test_a_failed_release_exposes_nothing(store, incident, embedder):
    embedder.failing = True
    with pytest.raises(memvouch.EmbedderFailed):
        approve(store, incident.episode, OWNER_ROLE)
    embedder.failing = False
    assert store.memories.get(incident.episode.id).state is State.APPROVED
    assert recalled(store, QUESTION, scope=CHECKOUT) == []


def test_quotes_of_quotes_add_no_root(episode, quotes):
    assert {(quote.roots, quote.incident) for quote in quotes} == {(episode.roots, "INC-7")}


def test_revoking_it_stops_its_summaries_and_names_what_followed(store, open_store, episode, quotes):
    other_process = open_store()
    with other_process.run("sre", scope=CHECKOUT, run_id="night-shift") as run:
        assert len(run.recall("checkout timeouts").items) == 4
        run.authorize("page", {"team": "gateway"}).record("paged")

    impact = store.memories.revoke(episode.id, reason="The cause was the database")

    assert impact.memories == [episode.id, *(quote.id for quote in quotes)]
    assert impact.runs == ["night-shift"]
    assert [(effect.action, effect.effect) for effect in impact.effects] == [("page", "paged")]
    assert recalled(other_process, "checkout timeouts", scope=CHECKOUT) == []
    with other_process.run("sre", scope=CHECKOUT, run_id="night-shift") as resumed:
        assert resumed.tainted
        with pytest.raises(memvouch.Denied, match="rebuild"):
            resumed.authorize("page", {"team": "gateway"})
        assert resumed.rebuild().items == []
        assert resumed.authorize("page", {"team": "database"})
