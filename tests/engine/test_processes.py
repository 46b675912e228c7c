"""A store's file among processes: no acknowledged write is lost with a lock."""

import multiprocessing
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest

import memvouch
from memvouch.api.methods import link_of
from memvouch.storage.database import Mode
from tests.support import recalled, remember

pytestmark = [
    pytest.mark.only_on("sqlite"),
    pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning"),
]


def count_elsewhere(backend):
    """Closing the last connection deletes the log, unless another process is seen to hold it."""
    code = (
        "import sqlite3, sys; print(*sqlite3.connect(sys.argv[1]).execute('SELECT count(*) FROM memories'))"
    )
    return subprocess.check_output([sys.executable, "-c", code, backend.location], text=True).strip("(,)\n")


@contextmanager
def forked(work):
    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    yield
    child.join(60)
    assert child.exitcode == 0


@pytest.mark.parametrize("opens_its_own", [False, True])
def test_a_forked_child_keeps_its_writes_when_its_parent_closes(store, open_store, backend, opens_its_own):
    remember(store, "The lamp is red")
    wrote, closed = (multiprocessing.get_context("fork").Event() for _ in range(2))

    def in_child():
        own = open_store() if opens_its_own else store
        remember(own, "The door is blue")
        wrote.set()
        closed.wait(60)
        remember(own, "The gate is green")

    with forked(in_child):
        wrote.wait(60)
        store.close()
        closed.set()
    assert count_elsewhere(backend) == "3"


def test_a_child_forked_in_the_midst_of_a_transaction_refuses_the_store(store, open_store):
    note = remember(store, "The lamp is red")
    begun, done = threading.Event(), threading.Event()

    def read():
        with link_of(store).engine.database.transaction("default", Mode.READ):
            begun.set()
            done.wait(60)

    def in_child():
        for use in (store.memories.list, open_store):
            with pytest.raises(memvouch.Unavailable, match="forked"):
                use()

    threading.Thread(target=read).start()
    begun.wait(60)
    with forked(in_child):
        done.set()
    assert recalled(store, "lamp") == [note.id]


@pytest.mark.parametrize("name", ["memory.db", "memory.db-shm"])
def test_depending_on_the_stores_own_file_does_not_drop_its_locks(open_store, backend, tmp_path, name):
    store = open_store(root=tmp_path)
    assert remember(store, "The store is a file", depends_on=f"file:{name}").depends_on == {
        f"file:{name}": None
    }
    assert count_elsewhere(backend) == "1"
    remember(store, "The lamp is red")
    assert count_elsewhere(backend) == "2"
