"""Two servers on one PostgreSQL under many clients, while one server is killed and the database crashes.

    python benchmarks/load.py FOLDER

It starts a PostgreSQL of its own in FOLDER, which keeps the seeded store for the next run. A third of the way in it
kills one server, and two thirds in it restarts the database without a checkpoint. It fails if an acknowledged write or
revocation is lost, or a recall that began after a revocation was acknowledged served the record.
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
from pathlib import Path
from typing import NamedTuple

import numpy as np
import seeding
from cluster import Cluster, serve

import memvouch
from memvouch.inference.embedding import DEFAULT_MODEL

RECALLS_IN_A_TASK = 4
BUSY_SCOPES = 20
"""Half of all tasks go to these, so that revocations meet other clients' recalls and warm caches."""


class Call(NamedTuple):
    kind: str
    started: float
    ended: float
    answered: bool


class Server(NamedTuple):
    process: object
    harness: memvouch.Store
    owner: memvouch.Store


class Load:
    def __init__(self, servers, scopes):
        self.servers, self.scopes = servers, scopes
        self.busy = random.sample(range(scopes), min(BUSY_SCOPES, scopes))
        self.stop = threading.Event()
        self.calls, self.written, self.served, self.revoked = [], [], [], {}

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
        run = self._balanced(chance).harness.run("support", scope=scope)
        for _ in range(RECALLS_IN_A_TASK):
            question = seeding.question(chance)
            given = self._recall(run, question)
        text = f"Parcel {os.urandom(6).hex()} is at the depot."
        self.written += self._timed("write", run.ingest, [{"role": "user", "content": text}])
        run.close()
        if busy and given and chance.random() < 0.4:
            self._timed("revoke", self._balanced(chance).owner.memories.revoke, given[0], reason="load")
            self.revoked.setdefault(given[0], time.monotonic())
            again = self._balanced(chance).harness.run("support", scope=scope)
            self._recall(again, question)

    def _balanced(self, chance):
        """As a load balancer with health checks would choose."""
        return chance.choice([server for server in self.servers if server.process.poll() is None])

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
    """Of the recalls, writes and revocations that ended in this time. Opening a run is not counted."""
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


def verdict(load, store):
    def state(memory_id):
        try:
            return store.memories.get(memory_id).state
        except memvouch.NotFound:
            return None

    never = float("inf")
    return {
        "writes_acknowledged": len(load.written),
        "writes_lost": sum(state(memory.id) is None for memory in load.written),
        "revocations_acknowledged": len(load.revoked),
        "revocations_lost": sum(state(memory_id) != "revoked" for memory_id in load.revoked),
        "revoked_served": sum(
            load.revoked.get(id, never) < started for started, ids in load.served for id in ids
        ),
    }


def run_load(cluster, load, clients, seconds):
    """Returns each phase's figures."""
    with ThreadPoolExecutor(clients) as pool:
        running = [pool.submit(load.client) for _ in range(clients)]
        try:
            time.sleep(min(5, seconds / 6))
            warm = time.monotonic()
            time.sleep(seconds / 3)
            load.servers[0].process.kill()
            killed = time.monotonic()
            time.sleep(seconds / 3)
            crashed = time.monotonic()
            cluster.control("restart")
            back = time.monotonic()
            time.sleep(seconds / 3)
            ended = time.monotonic()
        finally:
            load.stop.set()
    for client in running:
        client.result()
    recovered = [
        call.ended for call in load.calls if call.answered and call.kind == "recall" and call.ended > back
    ]
    return {
        "two_servers": figures(load.calls, warm, killed),
        "one_server_killed": figures(load.calls, killed, crashed),
        "database_restarting": figures(load.calls, crashed, back),
        "after_restart": figures(load.calls, back, ended),
        "first_recall_after_restart_ms": round(1000 * (min(recovered) - back)) if recovered else None,
    }


def start_server(stack, address, embedder, keys, log):
    process, url = serve(address, embedder, log)
    stack.callback(process.wait)
    stack.callback(process.kill)
    server = Server(process, *(stack.enter_context(memvouch.open(url, api_key=key)) for key in keys))
    # The first calls load the models.
    with server.harness.run("support", scope={"user": "warm-up"}) as run:
        run.ingest([{"role": "user", "content": "The servers are starting."}])
        run.recall("servers")
    return server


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
        store.access.grant("harness", role="harness")
        keys = [store.keys.create(name, days=1).secret for name in ("harness", "owner")]
        log = stack.enter_context((given.folder / "serve.log").open("w"))
        servers = [start_server(stack, address, given.embedder, keys, log) for _ in range(2)]
        load = Load(servers, given.memories // seeding.PER_SCOPE)
        report = {"memories": given.memories, "clients": given.clients}
        report |= run_load(cluster, load, given.clients, given.seconds) | verdict(load, store)
        if given.verify:
            report["ledger_problems"] = store.ledger.verify().problems
    print(json.dumps(report, indent=2))
    faults = any(
        report.get(name) for name in ("writes_lost", "revocations_lost", "revoked_served", "ledger_problems")
    )
    sys.exit(faults or not (load.written and load.revoked) or report["first_recall_after_restart_ms"] is None)


if __name__ == "__main__":
    main()
