"""The time that a tenant's status and its history take.

    python benchmarks/status.py [--scopes 1000] [--postgres ADDRESS_OF_AN_EMPTY_DATABASE]

The store has 100 memories in each scope, a review queue, releases by people, and revocations with exposed runs.
"""

import argparse
import json
import statistics
import tempfile
import time
from pathlib import Path

import seeding
from postgres import Precomputed, build

import memvouch
from memvouch.api.methods import link_of
from memvouch.operations.inspect.health import history

WAITING, RELEASED, REVOKED_SCOPES = 1000, 200, 20


def add_history(store):
    with store.run("support", scope={"team": "care"}) as run:
        texts = [f"Mention form {number}" for number in range(WAITING + RELEASED)]
        notes = run.remember_all([{"text": text, "evidence": text, "risk": "instruction"} for text in texts])
    for note in notes[:RELEASED]:
        store.review.approve(note.id, digest=note.digest)
    for number in range(REVOKED_SCOPES):
        for item in store.run("support", scope=seeding.scope(number)).recall("bicycle").items:
            store.memories.revoke(item.id, reason="benchmark")


def milliseconds(call):
    times = []
    for _ in range(7):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return round(1000 * statistics.median(times))


def measure(location):
    with memvouch.open(location, embedder=Precomputed()) as store:
        status = store.health.status()
        return {
            "memories": sum(status.memories.values()),
            "waiting": status.review_backlog,
            "released": status.time_to_release.count,
            "revoked": status.revocation_propagation.count,
            "status_ms": milliseconds(store.health.status),
            "history_ms": milliseconds(lambda: history(link_of(store))),
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scopes", type=int, default=1000)
    parser.add_argument("--postgres")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "memory.db")
        build(path, given.scopes)
        with memvouch.open(path, embedder=Precomputed()) as store:
            add_history(store)
        print(json.dumps({"sqlite": measure(path)}), flush=True)
        if given.postgres:
            memvouch.move(path, given.postgres)
            print(json.dumps({"postgres": measure(given.postgres)}))


if __name__ == "__main__":
    main()
