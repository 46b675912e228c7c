"""A scrub clears the copies of deleted rows that SQLite leaves in its pages, and harms nothing else."""

import random
import re
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from memvouch.storage.database import Mode
from memvouch.storage.sqlite import SqliteDatabase, checkpoints, leftovers

WRITER = """
import random, sys
from pathlib import Path
from memvouch.storage.database import Mode
from memvouch.storage.sqlite import SqliteDatabase

database, chance = SqliteDatabase(Path(sys.argv[1])), random.Random(1)
for round in range(300):
    with database.transaction("t", Mode.WRITE) as tx:
        sql = "UPDATE notes SET body = substr(body, 1, 11) || :more WHERE id = :id"
        for _ in range(10):
            tx.run(sql, id=chance.randrange(1500), more="x" * chance.randrange(900))
    print(flush=True)
"""


@pytest.fixture
def database(tmp_path):
    with closing(SqliteDatabase(tmp_path / "memory.db")) as database:
        yield database


def churn_and_delete(database, seed=0):
    """Give the rows that are left. Each row repeats its own mark, and a few overflow their page."""
    chance, rows = random.Random(seed), {}
    with database.transaction("t", Mode.WRITE) as tx:
        tx.run("CREATE TABLE notes (id INTEGER PRIMARY KEY, body TEXT)")
        for _ in range(6000):
            id = chance.randrange(1500)
            rows[id] = f"<mark {id:04}>" * (chance.randrange(1, 80) if id % 100 else 2000)
            tx.run("REPLACE INTO notes VALUES (:id, :body)", id=id, body=rows[id])
        tx.run("DELETE FROM notes WHERE id % 2")
    return {id: body for id, body in rows.items() if not id % 2}


def deleted_marks(database):
    # From another process: closing a descriptor here would drop this one's locks.
    files = [path for path in database.path.parent.iterdir() if path.is_file()]
    stored = subprocess.run(["cat", *files], capture_output=True, check=True).stdout
    return set(re.findall(rb"<mark \d{3}[13579]>", stored))


def rows_of(database):
    with database.transaction("t", Mode.READ) as tx:
        assert tx.column("PRAGMA integrity_check") == ["ok"]
        return dict(tx.rows("SELECT id, body FROM notes"))


@pytest.mark.parametrize("seed", range(3))
def test_deleted_rows_are_cleared_without_a_rewrite(database, monkeypatch, seed):
    kept = churn_and_delete(database, seed)
    monkeypatch.delattr(SqliteDatabase, "compact")
    with monkeypatch.context() as without:
        without.setattr(leftovers, "clear", lambda *_: None)
        assert database.scrub("default") == []
    assert deleted_marks(database), "secure_delete alone should have left some"

    assert database.scrub("default") == []

    assert not deleted_marks(database)
    assert rows_of(database) == kept


def test_no_connection_writes_a_leftover_back_from_its_cache(database):
    churn_and_delete(database)
    with database._pool.connection() as first, database._pool.connection() as second:
        connections = first, second
    for connection in connections:
        connection.execute("PRAGMA cache_size = -100000")
        connection.execute("SELECT max(body) FROM notes").fetchall()
    assert database.scrub("default") == []
    for connection, letter in zip(connections, "AB", strict=True):
        connection.execute(f"UPDATE notes SET body = '{letter}' || substr(body, 2)")
        assert not deleted_marks(database)


def test_another_process_writes_on_meanwhile(database):
    kept = churn_and_delete(database)
    with subprocess.Popen([sys.executable, "-c", WRITER, database.path], stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        while True:
            assert database.scrub("default") == []
            assert not deleted_marks(database)
            if writer.poll() is not None:
                break
    assert writer.returncode == 0
    assert {id: body[:11] for id, body in rows_of(database).items()} == {id: kept[id][:11] for id in kept}


@pytest.mark.parametrize("log_starts_again", [False, True])
def test_a_leftover_that_moves_to_another_page_during_the_search_is_cleared(
    database, monkeypatch, log_starts_again
):
    kept, find, searches = churn_and_delete(database), leftovers.find, []
    idle = database._pool.take()
    assert checkpoints.empty_log(database._pool, idle, float("inf"))
    if log_starts_again:
        monkeypatch.setattr(checkpoints, "log_held", lambda pool: pool.connection())

    def find_and_split_pages(*arguments):
        searches.append(found := find(*arguments))
        if len(searches) == 1:
            # A split renumbers the pages beside it, gaps and all.
            with database.transaction("t", Mode.WRITE) as tx:
                for id in range(1, 1500, 24):
                    kept[id] = "new" * 2000
                    tx.run("INSERT INTO notes VALUES (:id, :body)", id=id, body=kept[id])
            if log_starts_again:
                assert checkpoints.empty_log(database._pool, idle, float("inf"))
        return found

    monkeypatch.setattr(leftovers, "find", find_and_split_pages)
    assert database.scrub("default") == []
    database._pool.give_back(idle)
    assert not deleted_marks(database)
    assert rows_of(database) == kept
    assert len(searches) == 1 + log_starts_again


def test_closing_one_store_after_a_scrub_leaves_the_locks_of_another(database):
    churn_and_delete(database)
    with closing(SqliteDatabase(database.path)) as other:
        assert other.scrub("default") == []
    visit = (
        "import sqlite3, sys; c = sqlite3.connect(sys.argv[1]); c.execute('PRAGMA user_version'); c.close()"
    )
    subprocess.run([sys.executable, "-c", visit, database.path], check=True)
    # A process that takes itself for the last one deletes the log.
    assert database.path.with_name("memory.db-wal").exists()


def test_a_file_that_its_owner_set_to_auto_vacuum_is_rewritten(database):
    with closing(sqlite3.connect(database.path)) as owner:
        owner.executescript("PRAGMA auto_vacuum = INCREMENTAL; VACUUM")
    kept = churn_and_delete(database)
    assert database.scrub("default") == []
    assert not deleted_marks(database)
    assert rows_of(database) == kept


def test_rows_behind_a_damaged_header_are_not_taken_for_a_gap(tmp_path):
    page = bytearray(b"\x0d\0\0\0\x01\x01\xf0\0\x01\0".ljust(256, b"\0") + b"r" * 256)
    (path := tmp_path / "page").write_bytes(page)
    with path.open("r+b", buffering=0) as file:
        leftovers.clear(file, 512, found := leftovers.find(file, 512))
    assert (found, path.read_bytes()) == ([0], page)
