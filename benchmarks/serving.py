"""The calls a second of one server with many clients, against the same calls embedded on the same database.

    python benchmarks/serving.py FOLDER

A task opens a run, recalls four times, ingests a turn and closes. A stand-in embeds and nothing reads, so
that no model's time hides the server's. The ways take turns, and the server is compared with the faster of one thread
and as many as it has clients. The clients and PostgreSQL, which is started in FOLDER, run on the same machine.
"""

import argparse
import json
import multiprocessing
import os
import random
import shutil
import statistics
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import seeding
from cluster import Cluster
from postgres import Precomputed, build

import memvouch
from memvouch.api.opening import open_engine
from memvouch.console import listening
from memvouch.server.app import create_app
from memvouch.server.settings import Limits, Settings

TARGET = 0.5
RECALLS_IN_A_TASK = 4


def serve(location, listener, asking):
    def tell_cpu_time():
        while asking.recv():
            asking.send(time.process_time())

    threading.Thread(target=tell_cpu_time, daemon=True).start()
    app = create_app(
        open_engine(location, embedder=Precomputed()), Settings(limits=Limits(requests_per_second=0))
    )
    listening.server_for(app).run([listener])


def tasks(store, scopes, until):
    """Do tasks until then, and give the time that each call took."""
    chance, times = random.Random(), []

    def timed(call, *arguments, **named):
        started = time.perf_counter()
        result = call(*arguments, **named)
        times.append(time.perf_counter() - started)
        return result

    while time.monotonic() < until:
        run = timed(store.run, "support", scope=seeding.scope(chance.randrange(scopes)))
        for _ in range(RECALLS_IN_A_TASK):
            if not timed(run.recall, seeding.question(chance)).items:
                raise SystemExit("A recall gave nothing.")
        timed(run.ingest, [{"role": "user", "content": f"Parcel {os.urandom(6).hex()} is at the depot."}])
        timed(run.close)
    return times


def turn(store, threads, cpu_time, scopes, seconds):
    """Give the calls a second, the time of each, and the CPU time that the store's process took for one."""
    started, cpu_before = time.monotonic(), cpu_time()
    with ThreadPoolExecutor(threads) as pool:
        running = [pool.submit(tasks, store, scopes, started + seconds) for _ in range(threads)]
    times = [taken for thread in running for taken in thread.result()]
    return len(times) / (time.monotonic() - started), times, (cpu_time() - cpu_before) / len(times)


def measure(location, given):
    with ExitStack() as stack:
        embedded = stack.enter_context(memvouch.open(location, embedder=Precomputed()))
        embedded.access.grant("harness", role="harness")
        listener = stack.enter_context(listening.listen("127.0.0.1", 0))
        asking, asked = multiprocessing.Pipe()
        server = multiprocessing.get_context("spawn").Process(target=serve, args=(location, listener, asked))
        server.start()
        stack.callback(server.kill)
        key = embedded.keys.create("harness", days=1).secret
        remote = stack.enter_context(memvouch.open(listening.address_of(listener), api_key=key))
        ways = {
            "embedded_alone": (embedded, 1, time.process_time),
            "embedded_in_threads": (embedded, given.clients, time.process_time),
            "server": (remote, given.clients, lambda: asking.send(True) or asking.recv()),
        }
        for store in (embedded, remote):
            for number in range(given.scopes):
                store.run("warm-up", scope=seeding.scope(number)).recall("kettle")
        rounds = [
            {name: turn(*way, given.scopes, given.seconds) for name, way in ways.items()}
            for _ in range(given.rounds)
        ]
    report = {}
    for name in ways:
        marks = statistics.quantiles([taken for one in rounds for taken in one[name][1]], n=100)
        report[name] = {
            "calls_per_second": round(statistics.median(one[name][0] for one in rounds)),
            "cpu_ms_per_call": round(1000 * statistics.median(one[name][2] for one in rounds), 2),
            "p50_ms": round(1000 * marks[49], 1),
            "p99_ms": round(1000 * marks[98], 1),
        }
    *baselines, served = (report[name]["calls_per_second"] for name in ways)
    return report | {"ratio": round(served / max(baselines), 2)}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sqlite", action="store_true", help="Use a file in FOLDER, and not PostgreSQL.")
    parser.add_argument("--scopes", type=int, default=100, help="Each holds 100 memories.")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=4, help="Of each turn.")
    parser.add_argument("--port", type=int, default=54330, help="PostgreSQL's, when FOLDER is new.")
    given = parser.parse_args()
    os.environ.pop("MEMVOUCH_JOURNAL", None)
    os.environ["MEMVOUCH_READER"] = "none"
    if given.sqlite:
        shutil.rmtree(folder := given.folder / "serving", ignore_errors=True)
        build(folder / "memory.db", given.scopes)
        report = measure(folder / "memory.db", given)
    else:
        with closing(Cluster(given.folder, given.port)) as cluster:
            report = measure(cluster.seeded(given.scopes * seeding.PER_SCOPE, Precomputed()), given)
    print(json.dumps(report, indent=2))
    sys.exit(report["ratio"] < TARGET)


if __name__ == "__main__":
    main()
