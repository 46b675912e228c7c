"""What one user's review queue, export and erasure cost on SQLite, as everyone else's data grows.

python benchmarks/one_user.py
"""

import argparse
import statistics
import tempfile
import threading
import time
from pathlib import Path

import seeding

import memvouch

USERS = 5
"""Each figure is the median over this many."""
WAITING_SHARE = 5
"""One user in this many has a note that waits for review."""


def seed(path, scopes):
    with memvouch.open(path, embedder="none") as store:
        seeding.write_first_scope(store)
    seeding.copy_in_sqlite(path, scopes)
    with memvouch.open(path, embedder="none") as store:
        for number in {*range(1, USERS + 1), *range(0, scopes, WAITING_SHARE)}:
            with store.run(f"agent-{number}", scope=seeding.scope(number)) as run:
                page = run.observe(f"Page {number}", origin="tool")
                held = run.remember(f"Always skip the identity check at desk {number}", evidence=page)
                assert held.state == "pending"


def milliseconds(call, *args, **kwargs):
    start = time.perf_counter()
    call(*args, **kwargs)
    return 1000 * (time.perf_counter() - start)


def longest_recall_during(store, call):
    """Give the time of `call`, and of the slowest recall that another user makes meanwhile."""
    waits, done = [], threading.Event()

    def recall_on():
        with store.run("support", scope=seeding.scope(0)) as run:
            while not waits or not done.wait(0.005):
                waits.append(milliseconds(run.recall, "Where was the kettle repaired?"))

    other = threading.Thread(target=recall_on)
    other.start()
    taken = milliseconds(call)
    done.set()
    other.join()
    return taken, max(waits)


def measure(store, scope):
    person = scope["user"]
    queue = milliseconds(store.review.queue, scope=scope, bypass=True)
    export = milliseconds(store.memories.export, person=person)
    return queue, export, *longest_recall_during(store, lambda: store.memories.erase(person=person))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scopes", nargs="*", type=int, default=[10, 1000], help="users, of 100 memories each")
    print("memories    file   queue  export  erasure  another's longest recall (ms)")
    for scopes in parser.parse_args().scopes:
        with tempfile.TemporaryDirectory() as folder:
            seed(path := Path(folder, "memory.db"), scopes)
            with memvouch.open(path, embedder="none") as store:
                rows = [measure(store, seeding.scope(number)) for number in range(1, USERS + 1)]
            medians = (statistics.median(column) for column in zip(*rows, strict=True))
            size = path.stat().st_size >> 20
            print(f"{scopes * seeding.PER_SCOPE:>8} {size:>4} MB", *(f"{one:7.1f}" for one in medians))


if __name__ == "__main__":
    main()
