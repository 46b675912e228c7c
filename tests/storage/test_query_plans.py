"""Everyday work must not slow down as a tenant grows."""

import re
from functools import partial

import pytest

from memvouch.storage.sqlite import database as sqlite
from tests.support import ANA, approve


@pytest.mark.only_on("sqlite")
def test_no_everyday_statement_reads_a_whole_table_of_the_tenant(open_store, monkeypatch):
    store, plans = open_store(policy={"actions": {"send": {}}}), {}
    execute = sqlite.when_free

    def explaining(connection, sql, parameters=()):
        if sql.startswith(("SELECT", "UPDATE", "DELETE")):
            plans[sql] = [row[3] for row in connection.execute(f"EXPLAIN QUERY PLAN {sql}", parameters)]
        return execute(connection, sql, parameters)

    monkeypatch.setattr(sqlite, "when_free", explaining)
    with store.run("support", scope=ANA, requester="ana") as run:
        said = run.observe("Floor 2", origin="user")
        fact = run.remember("Desk on floor 2", evidence=said, key="desk", value="2", depends_on="map")
        approve(store, run.remember("The desk was moved", derived_from=fact, kind="episode"))
        run.recall("desk")
        run.authorize("send").record("sent")
        run.remember("Desk on floor 5", evidence=said, key="desk", value="5")
        store.memories.source_changed("map")
        store.memories.restrict(fact, audience="staff")
        store.memories.revoke(fact, reason="wrong")
        run.rebuild()
    store.memories.history(fact)
    assert len(store.memories.list(scope=ANA, key="desk")) == len(store.memories.list(scope=ANA)) - 1
    store.traces.get(run)

    # Of `scope_events` there are only those that wait to be merged.
    whole_table = re.compile(r"SEARCH (?!tenants|scope_events).*\(tenant=\?\)$|SCAN (?!json_each|found|\()")
    assert len(plans) > 25
    assert {sql: plan for sql, plan in plans.items() if any(map(whole_table.match, plan))} == {}


@pytest.mark.only_on("sqlite")
def test_one_persons_queue_export_and_erasure_read_no_more_as_others_arrive(open_store, monkeypatch):
    store, steps, costs = open_store(embedder=None), [], []
    execute = sqlite.when_free

    def counting(connection, sql, parameters=()):
        connection.set_progress_handler(lambda: steps.append(1), 10)
        return execute(connection, sql, parameters)

    def arrive(name):
        with store.run(f"agent of {name}", scope={"user": name}, requester=name) as run:
            [said] = run.ingest([{"role": "user", "name": name, "content": "The box is blue."}])
            assert run.remember("Wrap the box", derived_from=said, kind="lesson").state == "pending"
            run.recall("box")

    monkeypatch.setattr(sqlite, "when_free", counting)
    for person, others in ("ana", range(2)), ("ben", range(2, 60)):
        for name in (*(f"user-{number}" for number in others), person):
            arrive(name)
        costs.append([])
        for call in (
            partial(store.review.queue, scope={"user": person}),
            partial(store.memories.export, person=person),
            partial(store.memories.erase, person=person),
        ):
            steps.clear()
            call()
            costs[-1].append(len(steps))
    assert [among_many < 1.2 * among_few for among_few, among_many in zip(*costs, strict=True)] == [True] * 3


@pytest.mark.only_on("sqlite")
def test_verifying_takes_work_in_proportion_even_with_no_statistics(open_store, monkeypatch):
    store, steps, costs = open_store(embedder=None, classifier=lambda text: "none"), [], []
    execute = sqlite.when_free

    def counting(connection, sql, parameters=()):
        if sql == "BEGIN":
            connection.executescript("DELETE FROM sqlite_stat1; ANALYZE sqlite_master")
            connection.set_progress_handler(lambda: steps.append(1), 100)
        return execute(connection, sql, parameters)

    monkeypatch.setattr(sqlite, "when_free", counting)
    for user in "ana", "ben":
        with store.run("support", scope={"user": user}) as run:
            run.ingest([{"role": "user", "content": f"Box {number}"} for number in range(100)])
        steps.clear()
        assert store.ledger.verify().ok
        costs.append(len(steps))
    assert costs[1] < 2.5 * costs[0]
