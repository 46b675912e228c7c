"""How far one user's bulk ingest slows another user's recalls and writes on PostgreSQL.

    python benchmarks/neighbours.py FOLDER

Another process ingests without a pause, by turns in the user's tenant and in a second one. Both load the machine
alike, so the ratio of the two is what sharing a tenant costs. PostgreSQL is started in FOLDER.
"""

import argparse
import json
import multiprocessing
import os
import random
import statistics
import sys
import time
from collections import defaultdict
from contextlib import closing
from itertools import count
from pathlib import Path

import seeding
from cluster import Cluster
from postgres import Precomputed

import memvouch

TARGET = 2
PLACES = ("same", "another")
RECALLS_FOR_EACH_WRITE = 4


def ingest(address, tenant, messages, begun, stop):
    with memvouch.open(address, tenant=tenant, embedder=Precomputed()) as store:
        while not stop.is_set():
            with store.run("import", scope={"user": os.urandom(8).hex()}) as run:
                begun.set()
                run.ingest([{"role": "user", "content": f"I sent parcel {n}."} for n in range(messages)])


def use(store, seconds, times):
    chance, until = random.Random(0), time.monotonic() + seconds
    with store.run("support", scope=seeding.scope(0)) as run:
        for number in count(1):
            started = time.perf_counter()
            if number % (RECALLS_FOR_EACH_WRITE + 1):
                call, worked = "recall", run.recall(seeding.question(chance)).items
            else:
                call, worked = "write", run.ingest([{"role": "user", "content": f"My ticket is {started}."}])
            times[call].append(1000 * (time.perf_counter() - started))
            if not worked:
                raise SystemExit(f"A {call} gave nothing.")
            if time.monotonic() > until:
                return
            time.sleep(0.02)


def measure(address, rounds, seconds, messages):
    processes, times = multiprocessing.get_context("spawn"), {place: defaultdict(list) for place in PLACES}
    tenants = {place: f"{place}-{os.urandom(4).hex()}" for place in PLACES}
    with memvouch.open(address, tenant=tenants["same"], embedder=Precomputed()) as store:
        seeding.write_first_scope(store)
        for place in PLACES * rounds:
            begun, stop = processes.Event(), processes.Event()
            writer = processes.Process(target=ingest, args=(address, tenants[place], messages, begun, stop))
            writer.start()
            try:
                begun.wait(60)
                use(store, seconds, times[place])
            finally:
                stop.set()
                writer.join()
            if writer.exitcode:
                raise SystemExit("The ingest failed.")
        if problems := store.ledger.verify().problems:
            raise SystemExit(problems[0])
    return times


def summary(times):
    p99 = statistics.quantiles(times, n=100, method="inclusive")[-1]
    figures = {"p50_ms": statistics.median(times), "p99_ms": p99, "max_ms": max(times)}
    return {"calls": len(times)} | {name: round(value, 1) for name, value in figures.items()}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=10, help="Of each turn.")
    parser.add_argument("--messages", type=int, default=2000, help="In each call of the ingest.")
    parser.add_argument("--port", type=int, default=54330, help="PostgreSQL's, when FOLDER is new.")
    given = parser.parse_args()
    os.environ.pop("MEMVOUCH_JOURNAL", None)
    with closing(Cluster(given.folder, given.port)) as cluster:
        address = cluster.database("neighbours", lambda *_: None)
        times = measure(address, given.rounds, given.seconds, given.messages)
    report = {}
    for call in ("recall", "write"):
        same, another = (summary(times[place][call]) for place in PLACES)
        ratio = round(same["p99_ms"] / another["p99_ms"], 2)
        report[call] = {"same_tenant": same, "another_tenant": another, "p99_ratio": ratio}
    print(json.dumps(report, indent=2))
    sys.exit(report["recall"]["p99_ratio"] > TARGET)


if __name__ == "__main__":
    main()
