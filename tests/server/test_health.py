"""The figures of a status, each from a history whose right answer is known."""

import pytest

import memvouch
from memvouch.api.methods import link_of
from memvouch.model.health import Timing
from memvouch.operations.inspect.health import history
from tests.support import ANA, approve, person, released, remember

HOUR = 3600


def held(store, text):
    return remember(store, text, risk="instruction")


def test_the_backlog_leaves_out_what_was_decided_or_has_lapsed(store, clock):
    held(store, "Greet twice")
    clock.advance(days=20)
    oldest, since = held(store, "Sign off warmly"), clock()
    clock.advance(days=11)
    approved, rejected = held(store, "Use short lines"), held(store, "Use long lines")
    rita = person(store, "rita", "reviewer")
    rita.review.approve(approved.id, digest=approved.digest)
    rita.review.reject(rejected.id, reason="no")
    status = store.health.status()
    assert [item.id for item in store.review.queue()] == [oldest.id]
    assert (status.review_backlog, status.oldest_waiting_since, status.awaiting_release) == (1, since, 1)
    assert {state: count for state, count in status.memories.items() if count} == dict.fromkeys(
        ["lapsed", "pending", "approved", "rejected"], 1
    )
    assert [day.review_backlog for day in history(link_of(store), days=13)] == [1, *[2] * 10, 1, 1]


def test_a_past_days_backlog_keeps_what_was_decided_later(store, clock):
    note = held(store, "Greet twice")
    clock.advance(days=2)
    approve(store, note)
    clock.advance(days=1)
    days = history(link_of(store), days=5)
    assert [day.review_backlog for day in days] == [0, 1, 1, 0, 0]
    assert [day.time_to_release.median for day in days] == [None, None, None, 48 * HOUR, None]
    assert days[-1].day == clock().date()


def test_automatic_releases_do_not_flatter_the_time_to_release(store, clock):
    remember(store, "The desk is on floor five")
    for note in [held(store, text) for text in ("Greet twice", "Sign off warmly", "Use short lines")]:
        clock.advance(hours=1)
        approve(store, note)
    assert store.health.status().time_to_release == Timing(3, 2 * HOUR, 3 * HOUR, 3 * HOUR)
    clock.advance(days=2)
    assert store.health.status(days=1).time_to_release == Timing()


def test_only_what_steers_is_an_overdue_recheck(store, clock):
    remember(store, "The desk is on floor five")
    released(store, "Greet twice", risk="instruction")
    released(store, "Quote the manual", risk="instruction", depends_on="manual")
    assert store.health.status().overdue_rechecks == 0
    store.memories.source_changed("manual")
    assert store.health.status().overdue_rechecks == 1
    clock.advance(days=90)
    status = store.health.status()
    assert (status.overdue_rechecks, status.memories["due"], status.memories["active"]) == (2, 3, 0)
    assert [day.overdue_rechecks for day in history(link_of(store), days=2)] == [0, 2]


def test_a_revocation_has_propagated_only_when_no_open_run_holds_the_memory(store, clock):
    note = remember(store, "The desk is on floor five")
    early, rebuilding, closing = runs = [store.run("support", scope=ANA) for _ in range(3)]
    for run in runs:
        run.recall("desk floor")
    early.close()
    clock.advance(minutes=5)
    store.memories.revoke(note.id, reason="wrong")

    def after_a_minute():
        clock.advance(minutes=1)
        status = store.health.status()
        return status.revocation_propagation.longest, status.runs_holding_revoked

    assert after_a_minute() == (60, 2)
    closing.close()
    assert after_a_minute() == (120, 1)
    rebuilding.rebuild()
    assert after_a_minute() == (120, 0)
    assert history(link_of(store), days=1)[0].revocation_propagation == Timing(1, 120, 120, 120)


def test_feedback_is_counted_as_the_feedback_list_counts_it(store):
    note = remember(store, "The desk is on floor five")
    with store.run("support", scope=ANA) as run:
        run.recall("desk floor")
        run.feedback(misapplied=[note.id], outcome="failure", helpful=False)
    status, counts, [today] = store.health.status(), store.feedback.counts(), history(link_of(store), days=1)
    for figures in (status, today):
        assert (figures.unresolved_feedback, figures.inappropriate_use) == (counts.unresolved, 1) == (1, 1)


def test_a_role_in_one_scope_is_not_told_the_whole_tenants_counts(store):
    store.access.grant("rita", role="reviewer", scope=ANA)
    for ask in (store.acting_as("rita").health.status, lambda: history(link_of(store.acting_as("rita")))):
        with pytest.raises(memvouch.Forbidden):
            ask()
