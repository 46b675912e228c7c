"""Restores and failovers of a whole server, which take the default journal with the store."""

import shutil
import subprocess
import sys

import pytest

import memvouch
from tests.postgres.servers import Postgres, free_port, run, server_folder, wait_until
from tests.support import recalled, remember

pytestmark = pytest.mark.only_on("postgres")

PARCEL = "The parcel is at the depot"


@pytest.fixture
def servers():
    """A primary with a store's database, and an empty place for a second server."""
    with server_folder() as folder:
        primary, second = Postgres(folder / "primary"), Postgres(folder / "second")
        run("initdb", primary.folder, "-U", "postgres", "-E", "UTF8", "--no-sync", "--wal-segsize=1")
        try:
            primary.start(free_port())
            primary.sql("CREATE ROLE agents LOGIN CREATEDB")
            primary.sql("CREATE DATABASE memory OWNER agents")
            yield primary, second
        finally:
            primary.crash()
            second.crash()


def opened(server, **options):
    return memvouch.open(server.address(), embedder="none", **options)


def start_standby(primary, standby):
    primary.base_backup(standby, "--write-recovery-conf")
    standby.start(free_port())


def wait_for_standby(primary, standby):
    written = primary.sql("SELECT pg_current_wal_lsn()")
    wait_until(lambda: standby.sql(f"SELECT pg_last_wal_replay_lsn() >= '{written}'"))


def open_on_either(primary, standby):
    both = primary.address().replace("/memory", f",127.0.0.1:{standby.port}/memory")
    return memvouch.open(both, embedder="none")


@pytest.mark.parametrize(
    "how", ["to a point", "and restarted", "from a short archive", "with a named journal"]
)
def test_after_a_restore_nothing_is_served_until_someone_accepts_it(servers, how):
    primary, restored = servers
    options = {}
    if how == "with a named journal":
        primary.sql("CREATE DATABASE taken_back OWNER agents")
        options["journal"] = primary.address(database="taken_back")
    with opened(primary, **options) as store:
        primary.base_backup(restored)
        note = remember(store, PARCEL)
        primary.sql("SELECT pg_create_restore_point('monday')")
        last = primary.sql("SELECT pg_walfile_name(pg_switch_wal())")
        store.memories.revoke(note.id, reason="Wrong")
    primary.crash()

    settings = {"restore_command": f"cp {primary.folder}/pg_wal/%f %p"}
    if how == "from a short archive":
        for segment in (primary.folder / "pg_wal").glob("0*"):
            if segment.name > last:
                segment.unlink()
    else:
        settings |= {"recovery_target_name": "monday", "recovery_target_action": "promote"}
    (restored.folder / "recovery.signal").touch()
    restored.start(primary.port, **settings)
    wait_until(lambda: not restored.sql("SELECT pg_is_in_recovery()"))
    if how == "and restarted":
        restored.crash()
        restored.start(primary.port, recovery_target_name="")

    for _ in range(2):
        with pytest.raises(memvouch.JournalMissing, match=r"back in time.*--accept-journal-loss"):
            opened(restored, **options)
    if how == "to a point":
        command = ["restore", "--accept-journal-loss", "--store", restored.address()]
        subprocess.run([sys.executable, "-m", "memvouch", *command], check=True)
    else:
        opened(restored, accept_journal_loss=True, **options).close()
    with opened(restored, **options) as store:
        assert recalled(store, PARCEL) == [note.id]
        assert store.ledger.events()[-1].action == "accept_journal_loss"


def test_a_crash_and_a_failover_that_lose_nothing_stop_nobody(servers):
    primary, standby = servers
    start_standby(primary, standby)
    with open_on_either(primary, standby) as running:
        note, kept = remember(running, PARCEL), remember(running, "The parcel is heavy")
        primary.crash()
        primary.start(primary.port)
        running.memories.revoke(note.id, reason="Wrong")
        wait_for_standby(primary, standby)
        primary.crash()
        standby.control("promote")
        with opened(standby) as new:
            assert recalled(new, "parcel") == recalled(running, "parcel") == [kept.id]
        standby.crash()
        standby.start(standby.port)
        assert recalled(running, "parcel") == [kept.id]


def test_a_failover_that_loses_a_revocation_is_noticed_by_a_process_that_knew_of_it(servers):
    primary, standby = servers
    start_standby(primary, standby)
    with open_on_either(primary, standby) as running:
        note, other = remember(running, PARCEL), remember(running, "She cycles to work")
        wait_for_standby(primary, standby)
        standby.control("promote")
        running.memories.revoke(note.id, reason="Wrong")
        primary.crash()
        with opened(standby) as new:
            # This brings the journal to the length that the first process knew.
            new.memories.revoke(other.id, reason="Wrong")
            for store in (running, new):
                with pytest.raises(memvouch.JournalMissing, match="a running process had seen"):
                    store.memories.list()
            opened(standby, accept_journal_loss=True).close()
            assert recalled(running, PARCEL) == recalled(new, PARCEL) == [note.id]


def test_a_snapshot_of_the_disk_is_noticed_by_a_running_process(servers):
    primary, snapshot = servers
    with opened(primary) as running:
        note = remember(running, PARCEL)
        primary.base_backup(snapshot)
        running.memories.revoke(note.id, reason="Wrong")
        primary.crash()
        shutil.rmtree(primary.folder)
        snapshot.start(primary.port)
        with pytest.raises(memvouch.JournalMissing, match="a running process had seen"):
            running.memories.list()


def test_a_dump_of_both_databases_is_noticed(servers):
    primary, spare = servers
    addresses = {name: primary.address("postgres", name) for name in ("memory", "memory_journal")}
    with opened(primary) as store:
        note = remember(store, PARCEL)
        for name, address in addresses.items():
            run("pg_dump", "--format=custom", "--file", spare.folder.with_name(name), address)
        store.memories.revoke(note.id, reason="Wrong")
    for name, address in addresses.items():
        run("pg_restore", "--clean", "--dbname", address, spare.folder.with_name(name))
    with pytest.raises(memvouch.JournalMissing, match="loaded from a dump"):
        opened(primary)
