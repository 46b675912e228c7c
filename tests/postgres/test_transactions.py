"""Locks, snapshots, streams and the wall between tenants."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import memvouch
from memvouch.api.methods import link_of
from memvouch.storage import dump, tenants
from memvouch.storage.database import Mode
from tests.postgres.support import waits
from tests.support import ANA, recalled, remember

pytestmark = pytest.mark.only_on("postgres")

READ, TRACE, SCOPED, WRITE = Mode


@pytest.mark.parametrize(
    ("held", "wanted", "must_wait"),
    [
        (("default", WRITE), ("default", WRITE), True),
        (("default", WRITE), ("default", TRACE, "one"), True),
        (("default", TRACE, "one"), ("default", WRITE), True),
        (("default", TRACE, "one"), ("default", TRACE, "one"), True),
        (("default", TRACE, "one"), ("default", TRACE, "two"), False),
        (("default", WRITE), ("default", SCOPED, "one"), True),
        (("default", SCOPED, "one"), ("default", WRITE), True),
        (("default", SCOPED, "one"), ("default", TRACE, "one"), True),
        (("default", SCOPED, "one"), ("default", TRACE, "two"), False),
        (("default", SCOPED, "one"), ("default", SCOPED, "two"), False),
        (("default", WRITE), ("default", READ), False),
        (("default", READ), ("default", WRITE), False),
        (("default", WRITE), ("other", WRITE), False),
        (("default", TRACE, "one"), ("other", TRACE, "one"), False),
    ],
)
def test_each_mode_excludes_what_it_must_and_nothing_more(backend, database, held, wanted, must_wait):
    def enter():
        with database.transaction(*wanted):
            pass

    with ThreadPoolExecutor() as pool, database.transaction(*held):
        assert waits(backend, pool.submit(enter)) == must_wait


def test_a_revocation_that_waited_for_a_recall_lists_its_run(backend, open_store, monkeypatch):
    from memvouch.storage.postgres.transaction import PostgresTransaction

    store, other = open_store(), open_store()
    note = remember(store, "The desk is on floor 2")
    run = store.run("support", scope=ANA)
    traced, go_on, commit = threading.Event(), threading.Event(), PostgresTransaction.commit

    def held_up(tx):
        if any("exposures" in sql for sql in tx._queue):
            traced.set()
            go_on.wait()
        commit(tx)

    monkeypatch.setattr(PostgresTransaction, "commit", held_up)
    with ThreadPoolExecutor() as pool:
        recall = pool.submit(run.recall, "desk floor")
        try:
            assert traced.wait(60)
            revocation = pool.submit(other.memories.revoke, note.id, reason="moved")
            assert waits(backend, revocation)
        finally:
            go_on.set()
    assert [item.id for item in recall.result().items] == [note.id]
    assert revocation.result().runs == [run.id]


def test_a_recall_that_waited_for_a_writer_sees_what_it_wrote(backend, store, database):
    remember(store, "The desk is on floor 2")
    run = store.run("support", scope=ANA)
    assert run.recall("desk floor").items
    with ThreadPoolExecutor() as pool, database.transaction("default", WRITE) as tx:
        tx.run("UPDATE memories SET state = 'revoked' WHERE tenant = :tenant")
        recall = pool.submit(run.recall, "desk floor")
        assert waits(backend, recall)
    assert (list(recall.result().items), recall.result().degraded) == ([], False)


def test_a_reader_keeps_one_snapshot(store, database):
    with database.transaction("default", READ) as tx:
        before = list(tenants.chain(tx))
        remember(store, "The desk is on floor 2")
        assert list(tenants.chain(tx)) == before


def test_a_stream_is_fetched_as_it_is_read_and_whole(database):
    failing_late = "SELECT n, 1 / (9000 - n) FROM generate_series(1, :last) AS n"
    with database.transaction("default", READ) as tx:
        assert next(iter(tx.stream(failing_late, last=9000))) == (1, 0)
        numbers = [n for n, _ in tx.stream(failing_late, last=8999) if n % 1000 or tenants.load(tx)]
    assert numbers == list(range(1, 9000))


def test_a_query_that_forgets_its_tenant_still_sees_no_other(backend, store, open_store, database):
    for each in (store, open_store(tenant="other")):
        remember(each, "The desk is on floor 2")
        assert recalled(each, "desk")
    walled = "SELECT relname FROM pg_class WHERE relrowsecurity AND relforcerowsecurity"
    assert {name for (name,) in backend.sql(walled)} == set(dump.tables())
    with database.transaction("other", WRITE) as tx:
        assert {tenant for table in dump.tables() for tenant in tx.column(f"SELECT tenant FROM {table}")} == {
            "other"
        }
        tx.run("DELETE FROM memories")
    assert backend.sql("SELECT tenant FROM memories") == [("default",)]
    with (
        pytest.raises(memvouch.Unavailable, match="row-level security"),
        database.transaction("other", WRITE) as tx,
    ):
        tx.run("INSERT INTO sources VALUES ('default', 'id', '1')")


def test_a_connection_keeps_no_tenant_for_its_next_user(store, database):
    remember(store, "The desk is on floor 2")
    assert database.tenants() == ["default"]
    with database.pool.begun(lambda connection: connection) as connection:
        assert (
            connection.execute("SELECT tenant FROM memories UNION SELECT tenant FROM tenants").fetchall()
            == []
        )


def test_a_superuser_lacks_the_second_wall_but_not_the_first(backend, embedder):
    address = backend.server.address(backend.database, superuser=True)
    with (
        memvouch.open(address, embedder=embedder) as one,
        memvouch.open(address, embedder=embedder, tenant="b") as other,
    ):
        remember(one, "The desk is on floor 2")
        assert (recalled(other, "desk"), other.memories.list()) == ([], [])
        with link_of(other).engine.database.transaction("b", READ) as tx:
            assert tx.column("SELECT tenant FROM memories") == ["default"]


@pytest.mark.parametrize(
    ("lookup", "index"),
    [
        ("memories WHERE tenant = $1 AND id = $2", "memories_pkey"),
        ("memories WHERE tenant = $1 AND identity = $2", "memories_by_identity"),
        ("memories WHERE tenant = $1 AND scope_id = $2 AND changed > $3", "memories_by_change"),
        ("runs WHERE tenant = $1 AND id = $2", "runs_pkey"),
        ("exposures WHERE tenant = $1 AND run_id = $2", "exposures_pkey"),
        ("register WHERE tenant = $1 AND kind = $2 AND id = $3", "register_pkey"),
    ],
)
def test_a_new_store_does_not_read_a_whole_tenant_for_one_row(database, lookup, index):
    with database.pool.apart() as connection:
        connection.execute(f"SET memvouch.tenant = 'default'; PREPARE lookup AS SELECT * FROM {lookup}")
        values = ", ".join(["'0'"] * lookup.count("$"))
        assert index in str(connection.execute(f"EXPLAIN EXECUTE lookup({values})").fetchall())


def test_a_vector_needs_no_extension_and_comes_back_bit_for_bit(backend, store, database):
    vector = np.array([3, -4, 1e-40], "<f4").tobytes()
    with database.transaction("default", WRITE) as tx:
        tx.insert("vectors", memory_id="m", embedder="e", vector=vector)
        assert tx.column("SELECT vector FROM vectors WHERE tenant = :tenant") == [vector]
    assert backend.sql("SELECT extname FROM pg_extension") == [("plpgsql",)]
