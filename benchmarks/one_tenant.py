"""What one tenant's calls cost PostgreSQL as its users grow, and how long the work that holds the tenant takes.

    python benchmarks/one_tenant.py FOLDER

Each user has two memories, and each task is for a user chosen at random, so few find an index in the cache. A stand-in
embeds. It reads the database's processor time from /proc, and so needs Linux. PostgreSQL is started in FOLDER.
"""

import argparse
import json
import os
import random
import statistics
import time
from collections import defaultdict
from contextlib import closing
from functools import partial
from pathlib import Path

import psycopg
import seeding
from cluster import Cluster, seed
from postgres import Precomputed

import memvouch

SAID = ["I repaired the bicycle in Oslo.", "I sold the kettle in Lima."]


def write_first_user(store):
    with store.run("support", scope=seeding.scope(0)) as run:
        run.ingest([{"role": "user", "content": text} for text in SAID])


class Meter:
    def __init__(self, sessions):
        self._files = [Path(f"/proc/{session}/schedstat") for session in sessions]
        self.costs = defaultdict(list)

    def __call__(self, kind, call, *arguments, **named):
        before = self._clocks()
        result = call(*arguments, **named)
        self.costs[kind].append(
            [1000 * (now - then) for now, then in zip(self._clocks(), before, strict=True)]
        )
        return result

    def _clocks(self):
        in_database = sum(int(file.read_text().split()[0]) for file in self._files) / 1e9
        return time.perf_counter(), time.process_time(), in_database


def task(store, user, meter):
    run = meter("open", store.run, "support", scope=seeding.scope(user))
    if not meter("recall", run.recall, "Where was the bicycle repaired?").items:
        raise SystemExit("A recall gave nothing.")
    [note] = meter(
        "write", run.ingest, [{"role": "user", "content": f"Parcel {os.urandom(6).hex()} is here."}]
    )
    meter("close", run.close)
    meter("revoke", store.memories.revoke, note.id, reason="delivered")


def measure(address, users, tasks):
    with memvouch.open(address, embedder=Precomputed()) as store, psycopg.connect(address) as asking:
        for _ in range(10):
            task(store, 0, Meter([]))
        ours = "SELECT pid FROM pg_stat_activity WHERE application_name = 'memvouch'"
        meter = Meter([session for (session,) in asking.execute(ours)])
        [(size,)] = asking.execute("SELECT pg_database_size(current_database())")
        asking.rollback()
        for _ in range(tasks):
            task(store, random.randrange(users), meter)
        meter("sweep", store.maintenance.sweep)
    names = ("ms", "process_cpu_ms", "database_cpu_ms")
    return {"megabytes": size >> 20} | {
        kind: {
            name: round(statistics.median(cost), 2)
            for name, cost in zip(names, zip(*costs, strict=True), strict=True)
        }
        for kind, costs in meter.costs.items()
    }


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--users", type=int, nargs="+", default=[2000, 200_000])
    parser.add_argument("--tasks", type=int, default=200)
    parser.add_argument("--port", type=int, default=54330, help="PostgreSQL's, when FOLDER is new.")
    given = parser.parse_args()
    os.environ.pop("MEMVOUCH_JOURNAL", None)
    os.environ["MEMVOUCH_READER"] = "none"
    report = {}
    with closing(Cluster(given.folder, given.port)) as cluster:
        for users in given.users:
            address = cluster.database(
                f"users_{users}", partial(seed, write_first_user, users, Precomputed())
            )
            report[users] = measure(address, users, given.tasks)
    print(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()
