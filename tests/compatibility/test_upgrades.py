"""A store that an earlier release wrote on either database, with its journal, backup and export, comes through whole.

`leave_behind.py` writes the archives.
"""

import json
import multiprocessing
import os
import signal
import sqlite3
import tarfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import datetime
from itertools import count
from pathlib import Path

import msgspec
import pytest
import sqlalchemy

import memvouch
from memvouch.model.ledger import Checkpoint
from memvouch.storage import migrations
from tests.compatibility.frozen import answers_of, differences
from tests.support import recalled, remember

pytestmark = [
    pytest.mark.only_on("sqlite", "postgres"),
    pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning"),
]

UPGRADES = Path(__file__).with_name("upgrades")


class Left:
    """One release's files, with its store set up as it was left and not yet opened."""

    def __init__(self, archive, folder, clock, embedder):
        with tarfile.open(archive) as packed:
            packed.extractall(folder, filter="data")
        self.folder, self.format = folder, archive.parent.name
        self.recorded = json.loads((folder / "answers.json").read_bytes())
        self.ids = self.recorded["ids"]
        self.early, self.last = msgspec.convert(self.recorded["checkpoints"], list[Checkpoint])
        clock.now = datetime.fromisoformat(self.recorded["now"])
        self.options = {"clock": clock, "embedder": embedder, "reader": None}

    def open(self, **options):
        return memvouch.open(self.location, **{**self.options, "create": False, **options})


class LeftInSqlite(Left):
    def set_up(self):
        self.location, self.journal = self.folder / "memory.db", self.folder / "memory.db.journal"

    def sql(self, statement):
        with closing(sqlite3.connect(self.location)) as connection:
            return connection.execute(statement).fetchall()

    def stored_bytes(self):
        return b"".join(path.read_bytes() for path in self.folder.glob("memory.db*") if path.is_file())

    def new_location(self):
        return self.folder / "new.db"

    def close(self):
        pass


class LeftInPostgres(Left):
    def set_up(self):
        import psycopg

        from tests.backends.postgres import server

        self._server = server()
        self._made = self.database, journal = self._server.new_database(), self._server.new_database()
        self._server.sql("CREATE EXTENSION vector SCHEMA public", self.database)
        for name, file in ((self.database, "store.sql"), (journal, "journal.sql")):
            with psycopg.connect(self._server.address(name)) as connection:
                connection.execute((self.folder / file).read_bytes())
        self.location, self.journal = map(self._server.address, self._made)
        self.options["journal"] = self.journal

    def sql(self, statement):
        return self._server.sql(statement, self.database)

    def stored_bytes(self):
        return self._server.files_of(self.database)

    def new_location(self):
        self._made += (self._server.new_database(self._server.template),)
        return self._server.address(self._made[-1])

    def close(self):
        for name in self._made:
            self._server.drop(name)


@pytest.fixture(params=sorted(folder.name for folder in UPGRADES.iterdir()))
def left(request, tmp_path, clock, embedder):
    backend = request.config.getoption("backend")
    kind = {"sqlite": LeftInSqlite, "postgres": LeftInPostgres}[backend]
    with closing(kind(UPGRADES / request.param / f"{backend}.tar.xz", tmp_path, clock, embedder)) as left:
        left.set_up()
        yield left


def in_one_order(answers):
    """Format 1 on PostgreSQL listed what one recall gave in the order of its rows."""
    for trace in answers["traces"]:
        trace["given"].sort(key=lambda memory: memory["id"])
    return answers


def assert_whole(left, store):
    assert [store.ledger.verify(kept).problems for kept in (left.early, left.last)] == [[], []]
    assert msgspec.json.decode(msgspec.json.encode(store.ledger.events())) == left.recorded["events"]
    assert list(differences(*map(in_one_order, (left.recorded["answers"], answers_of(store))))) == []
    assert_still_taken_back(left, store)
    assert store.ledger.verify(left.last).problems == []


def assert_still_taken_back(left, store):
    states = [store.memories.get(left.ids[name]).state for name in ("revoked", "derived", "erased")]
    assert states == ["revoked", "revoked", "erased"]
    assert store.memories.get(left.ids["restricted"]).audience == ("staff",)
    assert "guest" not in [grant.principal for grant in store.access.list()]
    for question in ("narwhal swims", "feed after swim", "pangolin attic"):
        assert set(left.ids.values()).isdisjoint(recalled(store, question))
    assert recalled(store, "axolotl pond", scope={"user": "cy"}) == []
    assert remember(store, "The narwhal swims at noon").state != "active"


def test_the_store_opens_whole_for_every_tenant(left):
    with left.open() as store, left.open(tenant="other") as other:
        assert_whole(left, store)
        assert recalled(other, "walrus jetty") == [left.ids["kept"]]
        assert other.ledger.verify().problems == []
    assert left.sql("SELECT version_num FROM memvouch_format") == [(migrations.HEAD,)]


def test_its_vectors_are_the_same_bytes_as_a_new_stores(left):
    left.open().close()
    stored = "SELECT vector FROM vectors WHERE memory_id = '{}'"
    with left.open(tenant="third", create=True) as store:
        same = remember(store, "The walrus sleeps on the jetty")
    assert left.sql(stored.format(left.ids["kept"])) == left.sql(stored.format(same.id)) != []


def test_an_upgrade_leaves_no_copy_that_a_later_erasure_misses(left):
    with left.open(tenant="other") as other:
        assert b"walrus" in left.stored_bytes()
        other.memories.erase(left.ids["kept"])
    assert b"walrus" not in left.stored_bytes()


def test_what_waits_is_found_by_its_scope_and_what_names_a_person_by_the_name(left):
    with left.open() as store:
        waiting = store.review.queue()
        named = [(memory, memory.speaker) for memory in store.memories.list() if memory.speaker]
        assert waiting and named
        for item in waiting:
            assert item.id in {found.id for found in store.review.queue(scope=item.scope)}
        for memory, name in named:
            assert memory.id in store.memories.erase(person=name, dry_run=True).memories


def test_several_processes_may_open_it_at_once(left):
    with ThreadPoolExecutor(3) as pool:
        stores = list(pool.map(lambda _: left.open(), range(3)))
    assert_whole(left, stores[0])
    for store in stores:
        store.close()


def test_an_upgrade_that_is_killed_leaves_the_old_store_and_can_be_run_again(left):
    def open_until(event, number):
        seen = count(1)

        def die(*_):
            if next(seen) == number:
                os.kill(os.getpid(), signal.SIGKILL)

        sqlalchemy.event.listen(sqlalchemy.Engine, event, die)
        left.open()

    def is_killed(event, number):
        child = multiprocessing.get_context("fork").Process(target=open_until, args=(event, number))
        child.start()
        child.join()
        return child.exitcode == -signal.SIGKILL

    def as_it_is():
        return [
            sorted(left.sql(f"SELECT * FROM {name}")) for name in ("memvouch_format", "tenants", "memories")
        ]

    before = as_it_is()
    assert is_killed("commit", 1)
    for killed in count():
        assert as_it_is() == before
        if not is_killed("after_cursor_execute", 2 + 7 * killed):
            break
    assert killed > 1
    with left.open() as store:
        assert_whole(left, store)


def test_an_old_backup_restores_without_undoing_anything_and_stays_as_it_was(left):
    backup = left.folder / "backup.sqlite"
    before = backup.read_bytes()
    with left.open() as store:
        store.maintenance.restore(backup)
        assert b"axolotl" in before and b"axolotl" not in left.stored_bytes()
        assert store.ledger.verify(left.early).problems == []
        assert not store.ledger.verify(left.last).ok
        assert_still_taken_back(left, store)
    assert backup.read_bytes() == before


def test_an_old_export_loads_without_undoing_what_its_journal_knows(left):
    with memvouch.open(left.new_location(), **left.options | {"journal": left.journal}, create=True) as store:
        store.maintenance.load(left.folder / "export.jsonl", checkpoint=left.early)
        assert store.ledger.verify(left.early).problems == []
        assert_still_taken_back(left, store)


def test_what_an_old_process_starts_every_transaction_with_fails_after_the_upgrade(left):
    first_read = (
        "SELECT salt, epoch, policy_version, ledger_position, ledger_hash, journal_position FROM tenants"
    )
    assert left.sql(first_read)
    left.open().close()
    with pytest.raises(Exception, match="epoch"):
        left.sql(first_read)


@pytest.mark.only_on("postgres")
def test_an_upgraded_store_is_walled_as_a_new_one_and_needs_no_extension(left, backend):
    left.open().close()
    left.sql("DROP EXTENSION vector")
    shape = (
        "SELECT relname, relrowsecurity, relforcerowsecurity, attname, atttypid, attstattarget FROM pg_class c"
        " JOIN pg_attribute ON attrelid = c.oid WHERE relnamespace = 'memvouch'::regnamespace AND attnum > 0"
    )
    assert set(left.sql(shape)) == set(backend.sql(shape))
    with left.open() as store:
        assert_whole(left, store)


@pytest.mark.only_on("postgres")
def test_an_old_sqlite_store_moves_to_postgres_and_stays_as_it_was(left, tmp_path, clock, embedder):
    old = LeftInSqlite(UPGRADES / left.format / "sqlite.tar.xz", tmp_path / "old", clock, embedder)
    old.set_up()
    target, journal = left.new_location(), tmp_path / "moved.journal"
    assert memvouch.move(old.location, target, journal=journal).problems == []
    assert old.sql("SELECT version_num FROM memvouch_format") == [(old.format,)]
    with memvouch.open(target, journal=journal, **old.options) as store:
        assert_whole(old, store)
