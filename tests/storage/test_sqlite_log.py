"""Commits reach the disk, and no checkpoint can overlap one."""

import fcntl
import os
import sqlite3
import sys
import threading
from contextlib import closing, suppress

import pytest

from memvouch.model import files
from memvouch.model.errors import Unavailable
from memvouch.storage.database import Mode
from memvouch.storage.sqlite import checkpoints
from memvouch.storage.sqlite import database as sqlite
from memvouch.storage.sqlite.connections import LOG_BYTES, connect

PART = LOG_BYTES // 8


@pytest.fixture
def database(tmp_path):
    with closing(sqlite.SqliteDatabase(tmp_path / "memory.db")) as database:
        with database.transaction("t", Mode.WRITE) as tx:
            tx.run("CREATE TABLE filling (bytes)")
        yield database


def fill(database, parts):
    for _ in range(parts):
        with database.transaction("t", Mode.TRACE) as tx:
            tx.run("INSERT INTO filling VALUES (randomblob(:size))", size=PART)


def log_bytes(database):
    return database.path.with_name("memory.db-wal").stat().st_size


class Contended:
    """A writer's lock that another thread always seems to have just then."""

    def __init__(self):
        self.lock = threading.Lock()

    def locked(self):
        return True

    def __enter__(self):
        self.lock.acquire()

    def __exit__(self, *_):
        self.lock.release()


def test_a_trace_in_company_waits_for_the_disk_after_its_turn_and_before_it_returns(database, monkeypatch):
    def noting(descriptor):
        is_the_log = os.path.samestat(os.fstat(descriptor), os.stat(f"{database.path}-wal"))  # noqa: PTH116
        with closing(connect(database.path)) as other:
            [(committed,)] = other.execute("SELECT count(*) FROM filling")
        synced.append((is_the_log, committed, writer.lock.locked()))

    synced, writer = [], Contended()
    monkeypatch.setattr(database._pool, "writer", writer)
    monkeypatch.setattr(checkpoints, "sync", noting)
    fill(database, 2)
    with database.transaction("t", Mode.WRITE) as tx:
        assert tx.column("PRAGMA synchronous") == [2]
    assert synced == [(True, 1, False), (True, 2, False)]


def test_a_trace_in_company_that_cannot_reach_the_disk_fails(database, monkeypatch):
    monkeypatch.setattr(database._pool, "writer", Contended())
    monkeypatch.setattr(checkpoints, "sync", lambda descriptor: os.fsync(2**30))
    with pytest.raises(Unavailable):
        fill(database, 1)


def test_no_other_connection_can_commit_during_any_checkpoint(database):
    could_commit = []

    def try_to_write(statement):
        if "wal_checkpoint" in statement:
            could_commit.append(False)
            with closing(connect(database.path)) as other, suppress(sqlite3.OperationalError):
                other.execute("BEGIN IMMEDIATE")
                could_commit[-1] = True

    lend = database._pool.connection
    with lend() as first, lend() as second, lend() as third:
        for connection in (first, second, third):
            assert connection.execute("PRAGMA wal_autocheckpoint").fetchone() == (0,)
            connection.set_trace_callback(try_to_write)
    fill(database, 20)
    assert could_commit == [False, False]
    assert log_bytes(database) <= LOG_BYTES
    assert database.scrub("default") == []
    assert could_commit == [False] * 4
    assert log_bytes(database) < 20_000


def test_a_reader_delays_the_checkpoint_and_the_scrub_but_no_commit(database, monkeypatch):
    monkeypatch.setattr(sqlite, "_READER_SECONDS", 0.1)
    with database.transaction("t", Mode.READ) as reader:
        reader.run("SELECT * FROM filling")
        fill(database, 12)
        assert log_bytes(database) > 12 * PART
        assert "a reader held them open" in database.scrub("default")[0]
    fill(database, 2)
    assert log_bytes(database) <= LOG_BYTES


def test_macos_is_asked_to_empty_the_cache_of_the_drive(database, monkeypatch):
    with database.transaction("t", Mode.TRACE) as tx:
        assert (tx.column("PRAGMA fullfsync"), tx.column("PRAGMA synchronous")) == ([1], [2])
    asked = []
    with monkeypatch.context() as macos:
        macos.setattr(sys, "platform", "darwin")
        macos.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
        macos.setattr(fcntl, "fcntl", lambda *arguments: asked.append(arguments))
        files.sync(7)
    assert asked == [(7, 51)]
