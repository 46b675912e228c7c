"""How long each page of the console takes on a large store, over HTTP on loopback.

    python benchmarks/console.py FOLDER [--memories 100000] [--pending 500]

The store is built in FOLDER the first time, and kept. It exits 1 if the median of any page is over 300 ms.
"""

import argparse
import json
import os
import random
import statistics
import sys
import threading
import time
from pathlib import Path

import httpx
import seeding

import memvouch
from memvouch.console.local import LocalConsole

BUDGET_MS = 300
RECALLS = 1000
SCOPES_IN_USE = 50


def build(path, memories, pending):
    """Returns the ids that the pages are about."""
    scopes, chance = memories // seeding.PER_SCOPE, random.Random(0)
    with memvouch.open(path, embedder="none") as store:
        seeding.write_first_scope(store)
    seeding.copy_in_sqlite(path, scopes)
    with memvouch.open(path, embedder="none") as store:

        def run_in_use(number):
            return store.run("support", scope=seeding.scope(number % min(scopes, SCOPES_IN_USE)))

        for number in range(pending):
            thing, place = chance.choice(seeding.THINGS), chance.choice(seeding.PLACES)
            text = f"Always ask whether the {thing} from {place} is on form {number}."
            with run_in_use(number) as run:
                note = run.remember(text, evidence=run.observe(text, origin="user"), risk="instruction")
        for number in range(RECALLS):
            with run_in_use(number) as run:
                found = run.recall(seeding.question(chance))
            run.feedback(followed=[found.items[0].id], outcome="failure" if number % 20 == 19 else "success")
        incident = store.incidents.open([run.id], reason="A wrong answer")
        release = store.releases.propose("greeting", "Greet the customer by name.")
    return {
        "note": note.id,
        "memory": found.items[0].id,
        "run": run.id,
        "incident": incident.id,
        "release": release.id,
    }


def pages(ids):
    person = seeding.scope(1)["user"]
    return {
        "inbox": "/",
        "inbox, one group": "/?by=risk&group=instruction",
        "decision": f"/review/{ids['note']}",
        "memories": "/memories",
        "search, common word": "/memories?q=violin",
        "search, no match": "/memories?q=zeppelin",
        "filter by scope": f"/memories?scope=user%3D{person}",
        "filter by state, no match": "/memories?state=due",
        "memory": f"/memories/{ids['memory']}",
        "revocation preview": f"/memories/{ids['memory']}/revoke",
        "erasure preview": f"/memories/{ids['memory']}/erase",
        "person": f"/people?name={person}",
        "person, with a question": f"/people?name={person}&ask=Where+is+the+violin",
        "people": "/people",
        "past decisions": "/decided?q=zeppelin",
        "runs": "/runs",
        "runs, no match": "/runs?q=zeppelin",
        "runs, by outcome": "/runs?outcome=failure",
        "run": f"/run?id={ids['run']}",
        "incidents": "/incidents",
        "incident": f"/incidents/{ids['incident']}",
        "releases": "/releases",
        "release": f"/releases/{ids['release']}",
        "health": "/health",
    }


def timed(client, path):
    """Milliseconds on the clock, and of this process's CPU, which other work on the machine changes less."""
    began, cpu = time.perf_counter(), time.process_time()
    client.get(path).raise_for_status()
    return (time.perf_counter() - began) * 1000, (time.process_time() - cpu) * 1000


def measure(store, ids, repeats):
    console = LocalConsole(store, port=0)
    serving = threading.Thread(target=console.serve)
    serving.start()
    try:
        with httpx.Client(base_url=console.url, trust_env=False, timeout=60) as client:
            client.get(console.link())
            times = {
                name: [timed(client, path) for _ in range(repeats + 1)] for name, path in pages(ids).items()
            }
    finally:
        console.stop()
        serving.join()
    return {
        name: {
            "first": first[0],
            "median": statistics.median(clock for clock, _ in rest),
            "max": max(clock for clock, _ in rest),
            "cpu": statistics.median(cpu for _, cpu in rest),
        }
        for name, (first, *rest) in times.items()
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--memories", type=int, default=100_000)
    parser.add_argument("--pending", type=int, default=500)
    parser.add_argument("--repeats", type=int, default=5)
    given = parser.parse_args()
    path = given.folder / f"console-{given.memories}-{given.pending}.db"
    built = path.with_suffix(".json")
    if not built.exists():
        if path.exists():
            sys.exit(f"{path} is from a build that did not finish. Delete it and its journal.")
        built.write_text(json.dumps(build(path, given.memories, given.pending)), encoding="utf-8")
    with memvouch.open(path, embedder="none") as store:
        status = store.health.status()
        figures = measure(store, json.loads(built.read_text(encoding="utf-8")), given.repeats)
    print(
        f"{sum(status.memories.values()):,} memories, {status.review_backlog} pending; load {os.getloadavg()[0]:.1f}"
    )
    print(f"{'page':<28}{'first':>8}{'median':>8}{'max':>8}{'cpu':>8}  (ms)")
    for name, its in figures.items():
        print(f"{name:<28}" + "".join(f"{value:>8.0f}" for value in its.values()))
    sys.exit(any(its["median"] > BUDGET_MS for its in figures.values()))


if __name__ == "__main__":
    main()
