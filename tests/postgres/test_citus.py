"""On the cluster of MEMVOUCH_TEST_CITUS. `--backend citus` runs the rest of the suite there too."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count

import pytest
from click.testing import CliRunner

import memvouch
from memvouch.api.methods import link_of
from memvouch.api.moving import move
from memvouch.cli.root import cli
from memvouch.storage import dump, migrations
from memvouch.storage.database import Mode
from memvouch.storage.migrations.schema import TEXT, Schema
from tests.postgres.servers import pgbouncer
from tests.postgres.test_moving import TENANTS, rows_in, source  # noqa: F401
from tests.support import ANA, recall, recalled, remember

psycopg = pytest.importorskip("psycopg")

pytestmark = pytest.mark.only_on("postgres", "citus")

DISTRIBUTED = "SELECT table_name::text, distribution_column, colocation_id FROM citus_tables"


@pytest.fixture
def backend_type():
    from tests.backends.citus import Backend

    return Backend


def place_of(backend, tenant):
    """The id of its shard of `tenants`, and that shard's worker."""
    [(shard, *worker)] = backend.sql(
        "SELECT shardid, nodename, nodeport FROM pg_dist_shard_placement"
        f" WHERE shardid = get_shard_id_for_distribution_column('tenants', '{tenant}'::text)"
    )
    return shard, tuple(worker)


def tenant_elsewhere(backend):
    names = (f"tenant-{number}" for number in count())
    return next(name for name in names if place_of(backend, name)[1] != place_of(backend, "default")[1])


@contextmanager
def down(backend, tenant):
    worker = backend.cluster.workers[place_of(backend, tenant)[1]]
    worker.disconnect(backend.database)
    worker.sql(f"ALTER DATABASE {backend.database} ALLOW_CONNECTIONS false")
    try:
        worker.sql(
            f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE usename = '{worker.role}'"
        )
        yield
    finally:
        worker.sql(f"ALTER DATABASE {backend.database} ALLOW_CONNECTIONS true")


def init(backend):
    done = CliRunner().invoke(cli, ["init", "--store", backend.location], env={"MEMVOUCH_EMBEDDER": "none"})
    assert done.exit_code == 0, done.output
    return done.output


def assert_distributed(backend, *more):
    tables, columns, groups = zip(*backend.sql(DISTRIBUTED), strict=True)
    assert (set(tables), set(columns), len(set(groups))) == ({*dump.tables(), *more}, {"tenant"}, 1)


def test_init_distributes_every_table_by_tenant(backend):
    backend.cluster.drop_store()
    assert "Created" in init(backend)
    assert_distributed(backend)
    assert "Nothing changed" in init(backend)


def test_only_init_distributes_an_earlier_store_and_leaves_no_copy_on_the_coordinator(
    backend, open_store, monkeypatch
):
    backend.cluster.drop_store()
    with monkeypatch.context() as before_citus:
        before_citus.setattr("memvouch.storage.postgres.citus.distribute", lambda connection: None)
        store = open_store()
    note = remember(store, "The parcel is for Zxqvberg")
    assert (recalled(open_store(), "parcel"), backend.sql(DISTRIBUTED)) == ([note.id], [])
    assert "Distributed" in init(backend)
    assert_distributed(backend)
    assert recalled(store, "parcel") == [note.id]
    assert store.ledger.verify().ok
    assert b"Zxqvberg" not in backend.server.files_of(backend.database)
    store.memories.erase(scope=ANA)
    assert b"Zxqvberg" not in backend.stored_bytes()


def test_a_later_migration_changes_the_shards_and_distributes_its_table(backend, store, monkeypatch):
    from alembic.operations import Operations
    from alembic.runtime.migration import MigrationContext

    def upgrade(connection):
        schema = Schema(Operations(MigrationContext.configure(connection)))
        with schema.across_tenants():
            schema.column("runs", "marks", TEXT, default="")
            schema.index("runs_by_marks", "runs", "marks")
            schema.table("notes", "id", {"id": TEXT, "body": TEXT})
            for tenant, run_id in schema.run("SELECT tenant, id FROM runs").all():
                row = {"tenant": tenant, "id": run_id}
                schema.run("UPDATE runs SET marks = 'migrated' WHERE tenant = :tenant AND id = :id", row)
                schema.run("INSERT INTO notes VALUES (:tenant, :id, 'new')", row)

    note = remember(store, "The desk is on floor 2")
    dump.tables()
    with monkeypatch.context() as later_release:
        later_release.setattr(migrations, "HEAD", "later")
        later_release.setattr(migrations, "upgrade", upgrade)
        backend.open(embedder="none").close()
    assert_distributed(backend, "notes")
    assert backend.sql("SELECT marks, n.body FROM runs JOIN notes n USING (tenant, id)") == [
        ("migrated", "new")
    ]
    assert recalled(store, "desk") == [note.id]
    sampling = (
        "SELECT attstattarget FROM pg_attribute WHERE attrelid = ''%s''::regclass AND attname = ''marks''"
    )
    assert backend.sql(f"SELECT DISTINCT result FROM run_command_on_shards('runs', '{sampling}')") == [("0",)]
    assert backend.sql("SELECT relname FROM pg_class WHERE relforcerowsecurity") == []


def test_a_tenant_needs_no_worker_but_its_own(backend, default_journal, open_store):
    open_store()
    other = open_store(tenant=tenant_elsewhere(backend))
    theirs = remember(other, "The desk is on floor 2")
    with down(backend, link_of(other).tenant):
        assert recall(other, "desk").degraded
        store = open_store()
        wrong, right = (remember(store, f"Parcel {name} is for Zxqvberg") for name in ("one", "two"))
        store.memories.revoke(wrong.id, reason="Delivered")
        assert recalled(store, "parcel") == [right.id]
        assert not any("VACUUM" in line for line in store.memories.erase(scope=ANA).not_reached)
        assert store.ledger.verify().ok
    assert b"Zxqvberg" not in backend.stored_bytes()
    assert recalled(other, "desk") == [theirs.id]


def test_with_a_worker_down_a_server_is_ready_and_keeps_up_the_other_tenants(backend, store, open_store):
    pytest.importorskip("memvouch.server", exc_type=ImportError)
    from memvouch.server.app import create_app
    from memvouch.server.settings import Settings
    from memvouch.server.worker import Worker
    from tests.backends.http import client, host

    engine, elsewhere = link_of(store).engine, tenant_elsewhere(backend)
    open_store(tenant=elsewhere)
    url, worker = host().add(create_app(engine)), Worker(engine, Settings())
    assert set(worker.once().tenants) == {"default", elsewhere}
    with down(backend, elsewhere):
        done = worker.once()
        assert (list(done.tenants), len(done.failures)) == (["default"], 1)
        assert client().get(f"{url}/readyz").status_code == 200
        with down(backend, "default"):
            assert client().get(f"{url}/readyz").status_code == 503


def test_a_write_whose_worker_dies_before_the_commit_is_not_acknowledged(backend, database):
    with pytest.raises(memvouch.Unavailable), database.transaction("default", Mode.WRITE) as tx:
        tx.run("INSERT INTO sources VALUES (:tenant, 'id', '1')")
        with down(backend, "default"):
            pass
    assert backend.sql("SELECT id FROM sources") == []


def test_a_new_tenant_beside_a_large_one_is_not_read_whole_for_one_row(backend, open_store):
    names = (f"tenant-{number}" for number in count())
    new = next(name for name in names if place_of(backend, name) == place_of(backend, "default"))
    fill = "INSERT INTO runs SELECT '{}', n, n, NULL, 0, '' FROM generate_series(1, {}) AS n"
    backend.sql(fill.format("default", 5000))
    backend.sql("ANALYZE runs")
    with link_of(open_store(tenant=new)).engine.database.transaction(new, Mode.READ) as tx:
        for column, index in [("id", "runs_pkey"), ("scope_id", "runs_by_scope")]:
            assert index in str(
                tx.rows(f"EXPLAIN SELECT body FROM runs WHERE tenant = '{new}' AND {column} = '7'")
            )


@pytest.mark.parametrize(("superuser", "mode"), [(True, "force_logical"), (False, "block_writes")])
def test_a_shard_is_moved_whole_while_its_tenant_writes(backend, store, superuser, mode):
    written, moved = [remember(store, "Parcel 0 is at the depot").id], threading.Event()

    def write():
        while not moved.wait(0.05):
            written.append(remember(store, f"Parcel {len(written)} is at the depot").id)

    shard, source_worker = place_of(backend, "default")
    target = next(worker for worker in backend.cluster.workers if worker != source_worker)
    address = backend.server.address(backend.database, superuser=superuser)
    with ThreadPoolExecutor(1) as pool, psycopg.connect(address, autocommit=True) as operator:
        writing = pool.submit(write)
        try:
            operator.execute("SET statement_timeout = '120s'")
            arguments = ", ".join(map(repr, (shard, *source_worker, *target, mode)))
            operator.execute(f"SELECT citus_move_shard_placement({arguments})")
        finally:
            moved.set()
    writing.result()
    assert place_of(backend, "default")[1] == target
    assert sorted(memory.id for memory in store.memories.list()) == sorted(written)
    assert store.ledger.verify().ok
    backend.cluster.drop_store()


def test_a_move_a_backup_and_a_restore_lose_nothing(backend, source, open_store, tmp_path):  # noqa: F811
    assert move(source, backend.location).tenants == TENANTS
    store = open_store()
    store.maintenance.backup(tmp_path / "back.db")
    assert rows_in(tmp_path / "back.db") == rows_in(source)
    store.maintenance.restore(tmp_path / "earlier.db")
    assert [memory.text for memory in store.memories.list(state="revoked")] == ["The parcel is at the depot"]
    assert backend.sql("SELECT relname FROM pg_class WHERE relforcerowsecurity") == []


def test_a_query_that_forgets_its_tenant_fails(store, database):
    with (
        pytest.raises(memvouch.Unavailable, match="multi-task query"),
        database.transaction("default", Mode.READ) as tx,
    ):
        tx.column("SELECT id FROM memories")


def test_a_worker_has_the_transactions_tenant_and_settings(open_store):
    tenant = TENANTS[1]
    with link_of(open_store(tenant=tenant)).engine.database.transaction(tenant, Mode.WRITE) as tx:
        names = ("port", "memvouch.tenant", "enable_seqscan", "lock_timeout")
        asked = ", ".join(f"current_setting('{name}')" for name in names)
        port, *there = tx.row(f"SELECT {asked} FROM tenants WHERE tenant = :tenant")
        assert (there, [port] == tx.column("SHOW port")) == ([tenant, "off", "1min"], False)


def test_a_stream_in_order_is_fetched_as_it_is_read_and_whole(backend, database):
    backend.sql("INSERT INTO steps SELECT 'default', 'run', n, 0, '' FROM generate_series(1, 5000) AS n")
    # What is volatile is computed last, and only for the rows that are sent.
    failing_late = (
        "SELECT number, 1 / (:fails - number + 0 * random()::int) FROM steps"
        " WHERE tenant = :tenant ORDER BY run_id, number"
    )
    with database.transaction("default", Mode.READ) as tx:
        assert next(iter(tx.stream(failing_late, fails=5000))) == (1, 0)
        assert [number for number, _ in tx.stream(failing_late, fails=0)] == list(range(1, 5001))


def test_a_workers_address_is_refused(backend):
    worker = next(iter(backend.cluster.workers.values()))
    with pytest.raises(memvouch.InvalidInput, match="Name the coordinator"):
        memvouch.open(worker.address(backend.database))


def test_it_works_behind_a_pooler(backend, embedder):
    server = backend.server
    with pgbouncer(server, sessions=2) as port:
        address = f"postgresql://{server.role}:{server.password}@127.0.0.1:{port}/{backend.database}"
        with memvouch.open(address, embedder=embedder) as store:
            wrong, right = (remember(store, f"Parcel {name} is at the depot") for name in ("one", "two"))
            store.memories.erase(wrong.id)
            assert recalled(store, "parcel") == [right.id]
