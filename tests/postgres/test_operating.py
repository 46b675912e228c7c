"""Setting up, outages, restores and erasure, as an operator meets them."""

import multiprocessing
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

import memvouch
from memvouch.api.opening import open_engine
from memvouch.storage import dump
from memvouch.storage.database import Mode
from tests.support import ANA, recall, recalled, remember

pytestmark = pytest.mark.only_on("postgres")


def end_connections(backend, *databases):
    for name in databases:
        backend.server.sql(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity"
            f" WHERE datname = '{name}' AND usename = '{backend.server.role}'"
        )


def save(backend):
    for table in dump.tables():
        backend.sql(f"CREATE TABLE public.saved_{table} AS TABLE {table}")


def put_back(backend):
    """As a dump of the data would be loaded: unannounced, and with every connection left open."""
    backend.sql(";".join(f"TRUNCATE {t}; INSERT INTO {t} TABLE public.saved_{t}" for t in dump.tables()))


def test_several_first_opens_at_once_make_one_store(backend, new_database, default_journal):
    address = backend.server.address(new_database())

    def first_use(number):
        with memvouch.open(address, embedder="none") as store:
            return remember(store, f"Parcel {number} is at the depot").id

    with ThreadPoolExecutor(4) as pool:
        written = set(pool.map(first_use, range(4)))
    with memvouch.open(address, embedder="none") as store:
        assert {memory.id for memory in store.memories.list()} == written
        assert store.ledger.verify().ok


def test_a_server_that_takes_no_writes_is_passed_over(backend, new_database):
    name = new_database()
    backend.server.sql(f"ALTER DATABASE {name} SET default_transaction_read_only = on")
    with pytest.raises(memvouch.Unavailable, match="session is read-only"):
        memvouch.open(backend.server.address(name), create=False)


def test_a_pooler_that_swaps_sessions_runs_no_wrong_statement_and_is_named_as_the_cause(database):
    from psycopg import DatabaseError

    with database.pool.apart() as first, database.pool.apart() as second:
        for connection, number in [(first, 1), (second, 2)]:
            connection.exchange([(f"SELECT {number}", ())])
        first.pgconn, second.pgconn = second.pgconn, first.pgconn
        with pytest.raises(DatabaseError, match="session mode"):
            first.exchange([("SELECT 1", ())])


def test_a_database_that_is_not_ready_says_what_to_do(backend, new_database):
    name = new_database()
    address = backend.server.address(name)
    with pytest.raises(memvouch.NotFound, match="memvouch init"):
        memvouch.open(address, create=False)
    backend.server.sql("CREATE SCHEMA memvouch; CREATE TABLE memvouch.orders ()", name)
    with pytest.raises(memvouch.InvalidInput, match="holds other tables"):
        memvouch.open(address)
    with pytest.raises(memvouch.Unavailable, match="password authentication failed") as raised:
        memvouch.open(address.replace(backend.server.password, "hunter2"))
    assert "hunter2" not in str(raised.value)


def test_a_later_format_is_refused(backend):
    backend.sql("UPDATE memvouch_format SET version_num = '99'")
    with pytest.raises(memvouch.FormatTooNew):
        backend.open()


def test_connections_that_died_while_idle_cost_no_call(backend, default_journal, open_store):
    store = open_store()
    note = remember(store, "The desk is on floor 2")
    end_connections(backend, backend.database, default_journal)
    assert recalled(store, "desk") == [note.id]


@pytest.mark.parametrize("down", ["", "_journal"])
def test_an_outage_degrades_and_the_same_store_recovers(backend, default_journal, open_store, down):
    store, name = open_store(), backend.database + down
    note = remember(store, "The desk is on floor 2")
    assert recalled(store, "desk") == [note.id]
    backend.server.sql(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
    end_connections(backend, name)
    found = recall(store, "desk")
    assert (list(found.items), bool(found.degraded)) == ([], True)
    for _ in range(20):
        with pytest.raises(memvouch.Unavailable, match="not currently accepting connections"):
            store.memories.revoke(note.id, reason="moved")
    backend.server.sql(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
    assert recalled(store, "desk") == [note.id]


def test_a_database_that_never_answers_does_not_hang_its_caller(store, database, monkeypatch):
    note = remember(store, "The desk is on floor 2")
    with monkeypatch.context() as patch:
        patch.setattr("memvouch.storage.postgres.exchange.Connection.patience", 0.2)
        with (
            pytest.raises(memvouch.Unavailable, match="no answer"),
            database.transaction("default", Mode.READ) as tx,
        ):
            tx.row("SELECT pg_sleep(5)")
        with (
            pytest.raises(memvouch.Unavailable, match="no answer"),
            database.pool.begun(lambda c: c) as connection,
        ):
            connection.execute("SELECT pg_sleep(5)")
    assert recalled(store, "desk") == [note.id]


def test_long_work_such_as_a_restore_is_not_taken_for_silence(database, monkeypatch):
    with database.pool.apart() as connection:
        monkeypatch.setattr("memvouch.storage.postgres.exchange.Connection.patience", 0.05)
        assert connection.execute("SELECT 1 FROM pg_sleep(0.3)").fetchall() == [(1,)]


def test_a_write_whose_connection_dies_is_not_acknowledged(backend, database):
    with pytest.raises(memvouch.Unavailable), database.transaction("default", Mode.WRITE) as tx:
        tx.run("INSERT INTO sources VALUES (:tenant, 'id', '1')")
        end_connections(backend, backend.database)
    assert backend.sql("SELECT id FROM sources") == []


def test_a_failure_that_was_swallowed_does_not_pass_for_a_commit(database):
    with pytest.raises(memvouch.Unavailable), database.transaction("default", Mode.WRITE) as tx:
        tx.run("INSERT INTO sources VALUES (:tenant, 'id', '1')")
        with suppress(Exception):
            tx.run("SELECT 1 / 0")


def test_commits_are_durable_on_a_server_that_was_told_not_to_wait(backend):
    backend.server.sql(f"ALTER DATABASE {backend.database} SET synchronous_commit = off")
    engine = open_engine(backend.location, embedder="none")
    with engine.database.transaction("default", Mode.WRITE) as tx:
        assert tx.column("SHOW synchronous_commit") == ["on"]
    engine.close()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_leaves_its_parents_connections_alone(store, database):
    def backend_process():
        with database.transaction("default", Mode.READ) as tx:
            return tx.column("SELECT pg_backend_pid()")

    def in_child():
        assert backend_process() != parents
        store.close()

    parents = backend_process()
    child = multiprocessing.get_context("fork").Process(target=in_child)
    child.start()
    child.join()
    assert (child.exitcode, backend_process()) == (0, parents)


@pytest.mark.parametrize("written_since", [1, 2, 5])
def test_a_warm_cache_is_not_wrong_after_a_restore_that_it_never_heard_of(backend, open_store, written_since):
    store = open_store()
    kept = [remember(store, "Parcel one is at the depot").id]
    save(backend)
    for word in ("lost", "gone"):
        remember(store, f"Parcel {word} is at the depot")
    assert len(recalled(store, "parcel depot")) == 3
    put_back(backend)
    other = open_store()
    kept += [remember(other, f"Parcel {number} is at the depot").id for number in range(written_since)]
    assert set(recalled(store, "parcel depot")) == set(kept)


def test_ordinary_writes_do_not_drop_the_caches(backend, open_store):
    one, other = open_store(), open_store()
    before = backend.sql("SELECT cache_epoch FROM tenants")
    with ThreadPoolExecutor(4) as pool:
        notes = pool.map(lambda n: remember((one, other)[n % 2], f"Parcel {n} is here"), range(24))
        assert all(pool.map(lambda note: one.memories.get(note.id), notes))
    assert backend.sql("SELECT cache_epoch FROM tenants") == before


def test_the_default_journal_outlives_a_restore_of_the_database(backend, default_journal, open_store):
    store = open_store()
    notes = [remember(store, f"Parcel {word} is at the depot") for word in ("one", "two", "three")]
    store.memories.revoke(notes[0].id, reason="delivered")
    save(backend)
    store.memories.revoke(notes[1].id, reason="delivered")
    put_back(backend)
    assert recalled(open_store(), "parcel depot") == recalled(store, "parcel depot") == [notes[2].id]


def test_a_copy_with_another_journal_is_refused_before_it_serves_or_makes_a_tenant(
    backend, store, tmp_path, default_journal
):
    elsewhere = tmp_path / "elsewhere"
    for attempt in (
        lambda: open_engine(backend.location, journal=elsewhere),
        lambda: backend.open(journal=elsewhere, tenant="new"),
    ):
        with pytest.raises(memvouch.JournalMissing, match=r"elsewhere.*every process must use the same one"):
            attempt()
    with pytest.raises(memvouch.JournalMissing, match=default_journal):
        backend.open()
    assert backend.sql("SELECT tenant FROM tenants") == [("default",)]
    assert backend.sql(f"SELECT datname FROM pg_database WHERE datname = '{default_journal}'") == []


def test_a_copy_of_the_journal_is_refused_once_it_falls_behind(backend, store, open_store, tmp_path):
    note = remember(store, "The desk is on floor 2")
    stray = open_store(journal=shutil.copytree(backend.journal, tmp_path / "copy"))
    store.memories.revoke(note.id, reason="moved")
    with pytest.raises(memvouch.JournalMissing):
        stray.memories.list()


def test_a_lost_journal_database_is_made_again_only_when_the_loss_is_accepted(
    backend, default_journal, open_store
):
    note = remember(open_store(), "The desk is on floor 2")
    backend.server.drop(default_journal)
    with pytest.raises(memvouch.JournalMissing):
        open_store()
    open_store(accept_journal_loss=True)
    assert recalled(open_store(), "desk") == [note.id]


def test_the_journal_cannot_share_the_stores_database(backend):
    with pytest.raises(memvouch.InvalidInput, match="a database of its own"):
        backend.open(journal=backend.location)


def test_erasure_reaches_the_planners_statistics_and_names_the_log(backend, store):
    for number in range(3):
        remember(store, f"Parcel {number} is for Zxqvberg")
    backend.sql("ANALYZE")
    assert b"Zxqvberg" in backend.stored_bytes()
    not_reached = " ".join(store.memories.erase(scope=ANA).not_reached)
    assert backend.sql("SELECT attname FROM pg_stats s WHERE s::text LIKE '%Zxqvberg%'") == []
    assert "write-ahead log" in not_reached
    if "VACUUM FULL" not in not_reached:
        assert b"Zxqvberg" not in backend.stored_bytes()


@pytest.mark.parametrize("obstacle", ["an old snapshot", "size"])
def test_erasure_names_the_tables_that_it_could_not_rewrite(backend, store, monkeypatch, obstacle):
    monkeypatch.setattr("memvouch.storage.postgres.scrubbing._PATIENCE_SECONDS", 0)
    remember(store, "The parcel is for Zxqvberg")
    if obstacle == "size":
        monkeypatch.setattr("memvouch.storage.postgres.scrubbing._REWRITTEN_BYTES", 0)
    else:
        backend.sql("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    [tables, *_] = store.memories.erase(scope=ANA).not_reached
    assert "VACUUM FULL" in tables
    assert "memvouch.revisions" in tables
