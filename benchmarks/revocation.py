"""How long a revocation takes as its descendants and exposed runs grow.

python benchmarks/revocation.py
"""

import argparse
import tempfile
import time
from pathlib import Path

import memvouch

SCOPE = {"team": "all"}


def measure(size: int, folder: str) -> float:
    """Seconds to revoke a memory with `size` descendants, two deep, each given to a run of its own."""
    with memvouch.open(Path(folder, f"{size}.db"), embedder="none") as store:
        with store.run("writer", scope=SCOPE) as run:
            root = run.remember("The depot is in Ghent", evidence=run.observe("a label", origin="tool"))
            children = run.remember_all(
                [memvouch.Note(f"Parcel {n}", derived_from=[root.id]) for n in range(size // 2)]
            )
            below = [memvouch.Note(f"Crate {n}", derived_from=[child.id]) for n, child in enumerate(children)]
            descendants = children + run.remember_all(below)
        for memory in descendants:
            assert store.run("reader", scope=SCOPE).screen([memory.id]).items

        start = time.perf_counter()
        impact = store.memories.revoke(root.id, reason="The depot moved")
        seconds = time.perf_counter() - start

        assert (len(impact.memories), len(impact.runs)) == (size + 1, size)
        assert store.run("reader", scope=SCOPE).recall("parcel crate depot").items == []
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[2500, 5000, 10_000])
    with tempfile.TemporaryDirectory() as folder:
        for size in parser.parse_args().sizes:
            seconds = measure(size, folder)
            print(f"{size:>6} descendants and runs: {seconds:.2f} s, {1e6 * seconds / size:.0f} µs each")


if __name__ == "__main__":
    main()
