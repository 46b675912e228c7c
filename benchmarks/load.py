"""Two servers on one PostgreSQL under many clients, while one server is killed and the database crashes.

    python benchmarks/load.py FOLDER

It starts a PostgreSQL of its own in FOLDER, which keeps the seeded store for the next run. The clients know both
servers' addresses. A third of the way in it kills one server, and two thirds in it restarts the database without a
checkpoint. It fails if a call fails before that, a write or a revocation is lost or made twice, or a recall that began
after a revocation was acknowledged served the record.
"""

import argparse
import json
import logging
import os
import random
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import seeding
from cluster import Cluster, serve

import memvouch
from memvouch.api.methods import link_of
from memvouch.inference.embedding import DEFAULT_MODEL
from memvouch.operations.recall.runs import close_run

WARM_UP_SECONDS = 5
RECALLS_IN_A_TASK = 4
BUSY_SCOPES = 20
"""Half of all tasks go to these, so that revocations meet other clients' recalls and warm caches."""


class Call(NamedTuple):
    kind: str
    started: float
    ended: float
    answered: bool


class Load:
    """The tasks of one tenant, through servers, and what came of them."""

    def __init__(self, stack, store, urls, scopes):
        store.access.grant("harness", role="harness")
        self.store, self.scopes = store, scopes
        self.harness, self.owner = (
            stack.enter_context(memvouch.open(",".join(urls), api_key=store.keys.create(name, days=1).secret))
            for name in ("harness", "owner")
        )
        self.busy = random.sample(range(scopes), min(BUSY_SCOPES, scopes))
        self.stop = threading.Event()
        self.calls, self.written, self.served, self.revoked, self.observed = [], [], [], {}, {}

    def client(self):
        chance = random.Random()
        while not self.stop.is_set():
            try:
                self._task(chance)
            except memvouch.Unavailable:
                self.stop.wait(0.1)

    def _task(self, chance):
        """Open a run, recall, write a note and close. Some tasks also revoke what they were given, and ask again."""
        busy = chance.random() < 0.5
        scope = seeding.scope(chance.choice(self.busy) if busy else chance.randrange(self.scopes))
        run = self._timed("open", self._open, scope)
        for _ in range(RECALLS_IN_A_TASK):
            question = seeding.question(chance)
            given = self._recall(run, question)
        text = f"Parcel {os.urandom(6).hex()} is at the depot."
        # Unlike a note, evidence that was sent twice would be kept twice.
        self.observed[run.id] = None
        self.observed[run.id] = seen = self._timed("write", run.observe, text, origin="user").id
        self.written.append(self._timed("write", run.remember, text, evidence=seen))
        self._timed("close", close_run, link_of(run))
        if busy and given and chance.random() < 0.4:
            self._timed("revoke", self.owner.memories.revoke, given[0], reason="load")
            self.revoked.setdefault(given[0], time.monotonic())
            self._recall(self._timed("open", self._open, scope), question)

    def _open(self, scope):
        run = self.harness.run("support", scope=scope)
        if not link_of(run).opened:
            raise memvouch.Unavailable("not opened")
        return run

    def _recall(self, run, question):
        def ids():
            found = run.recall(question)
            self.served.append((started, [item.id for item in found.items]))
            if found.degraded:
                raise memvouch.Unavailable("degraded")
            return [item.id for item in found.items]

        started = time.monotonic()
        return self._timed("recall", ids)

    def _timed(self, kind, call, *arguments, **named):
        started, answered = time.monotonic(), False
        try:
            result = call(*arguments, **named)
            answered = True
            return result
        finally:
            self.calls.append(Call(kind, started, time.monotonic(), answered))


def figures(calls, start, end):
    """Of the calls that ended in this time."""
    calls = [call for call in calls if start <= call.ended < end]
    answered = [call for call in calls if call.answered]
    found = {
        "seconds": round(end - start, 1),
        "calls_per_second": round(len(answered) / (end - start), 1),
        "failed": len(calls) - len(answered),
    }
    for kind in ("recall", "write", "revoke"):
        if times := [1000 * (call.ended - call.started) for call in answered if call.kind == kind]:
            p50, p99 = np.percentile(times, [50, 99])
            found[kind] = {"count": len(times), "p50_ms": round(p50, 1), "p99_ms": round(p99, 1)}
    return found


def verdict(load):
    def state(memory_id):
        try:
            return load.store.memories.get(memory_id).state
        except memvouch.NotFound:
            return None

    never = float("inf")
    evidence = {run_id: load.store.traces.get(run_id).evidence for run_id in load.observed}
    return {
        "writes_acknowledged": len(load.written) + sum(map(bool, load.observed.values())),
        "writes_lost": sum(state(memory.id) is None for memory in load.written)
        + sum(seen not in evidence[run_id] for run_id, seen in load.observed.items() if seen),
        "writes_made_twice": sum(len(ids) > 1 for ids in evidence.values()),
        "revocations_acknowledged": len(load.revoked),
        "revocations_lost": sum(state(memory_id) != "revoked" for memory_id in load.revoked),
        "revoked_served": sum(
            load.revoked.get(id, never) < started for started, ids in load.served for id in ids
        ),
    }


def is_sound(found):
    faults = ("writes_lost", "writes_made_twice", "revocations_lost", "revoked_served", "ledger_problems")
    return bool(found["revocations_acknowledged"]) and not any(map(found.get, faults))


def run_phases(loads, clients, phases):
    """Take each phase's steps while the clients work, and give the times at which it began and ended."""
    spans = {}
    with ThreadPoolExecutor(clients) as pool:
        running = [pool.submit(loads[number % len(loads)].client) for number in range(clients)]
        try:
            time.sleep(WARM_UP_SECONDS)
            for name, steps in phases.items():
                began = time.monotonic()
                for step in steps:
                    step()
                spans[name] = began, time.monotonic()
        finally:
            for load in loads:
                load.stop.set()
    for client in running:
        client.result()
    return spans


def start_server(stack, address, embedder, log):
    process, url = serve(address, embedder, log)
    stack.callback(process.wait)
    stack.callback(process.kill)
    return process, url


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--memories", type=int, default=1_000_000, help="In one tenant, 100 to a scope.")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--embedder", default=DEFAULT_MODEL, help='Or "none", for keywords alone.')
    parser.add_argument("--port", type=int, default=54330, help="PostgreSQL's, when FOLDER is new.")
    parser.add_argument("--verify", action="store_true", help="Also verify the ledger and every memory.")
    given = parser.parse_args()
    os.environ.pop("MEMVOUCH_JOURNAL", None)
    logging.getLogger("memvouch").setLevel(logging.ERROR)

    with ExitStack() as stack:
        cluster = stack.enter_context(closing(Cluster(given.folder, given.port)))
        address = cluster.seeded(given.memories, given.embedder)
        store = stack.enter_context(memvouch.open(address, embedder="none"))
        log = stack.enter_context((given.folder / "serve.log").open("w"))
        processes, urls = zip(
            *(start_server(stack, address, given.embedder, log) for _ in range(2)), strict=True
        )
        load = Load(stack, store, urls, given.memories // seeding.PER_SCOPE)
        wait = partial(time.sleep, given.seconds / 3)
        phases = {
            "two_servers": [wait],
            "one_server_killed": [processes[0].kill, wait],
            "database_restarting": [partial(cluster.control, "restart")],
            "after_restart": [wait],
        }
        spans = run_phases([load], given.clients, phases)
        report = {"memories": given.memories, "clients": given.clients}
        report |= {name: figures(load.calls, *span) for name, span in spans.items()} | verdict(load)
        if given.verify:
            report["ledger_problems"] = store.ledger.verify().problems
    print(json.dumps(report, indent=2))
    failed = report["two_servers"]["failed"] or report["one_server_killed"]["failed"]
    sys.exit(bool(failed) or not is_sound(report) or "recall" not in report["after_restart"])


if __name__ == "__main__":
    main()
