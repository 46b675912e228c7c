"""Stopping a transaction just before its commit, and seeing who waits for it."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from unittest import mock


def waits(backend, task, *, others=0):
    """Whether the task comes to wait for a lock, besides so many `others`, and does not finish instead."""
    waiting = f"FROM pg_stat_activity WHERE datname = '{backend.database}' AND wait_event_type = 'Lock'"
    while not task.done():
        if backend.sql(f"SELECT count(*) {waiting}")[0][0] > others:
            return True
        time.sleep(0.002)
    task.result()
    return False


@contextmanager
def uncommitted(write, last=("INTO ledger", "scope_events")):
    """Run `write` up to the commit of one of its `last` statements. Yields a pool for other work, and its task."""
    from memvouch.storage.postgres.transaction import PostgresTransaction

    stopped, go_on, commit = threading.Event(), threading.Event(), PostgresTransaction.commit

    def held_up(tx):
        if not stopped.is_set() and any(words in sql for words in last for sql in tx._queue):
            tx.flush()
            stopped.set()
            go_on.wait()
        commit(tx)

    with mock.patch.object(PostgresTransaction, "commit", held_up), ThreadPoolExecutor(8) as pool:
        task = pool.submit(write)
        try:
            while not stopped.wait(0.01):
                assert not task.done(), task.result()
            yield pool, task
        finally:
            go_on.set()
    task.result()
