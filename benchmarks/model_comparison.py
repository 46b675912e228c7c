"""Compare a store with the model of the rules over many random steps. It stops at the first divergence.

python -m benchmarks.model_comparison --steps 200000
MEMVOUCH_TEST_POSTGRES=... python -m benchmarks.model_comparison --backend postgres --steps 200000
"""

import argparse
import tempfile
from contextlib import closing
from importlib import import_module
from pathlib import Path
from random import Random

from tests.guarantees.model_of_the_rules import Comparison
from tests.support import Clock, WordEmbedder

STEPS_IN_A_SEQUENCE = 50
SEQUENCES_IN_A_STORE = 10
"""Erasure rewrites a store, so each stays small."""


def compare_in_a_new_store(backend_name: str, seeds: range) -> None:
    backend_type, clock = import_module(f"tests.backends.{backend_name}").Backend, Clock()
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(backend_type(Path(folder))) as backend,
        backend.open(clock=clock, embedder=WordEmbedder(), reader=None) as store,
    ):
        for seed in seeds:
            comparison = Comparison(store, clock, Random(seed))
            for step in range(STEPS_IN_A_SEQUENCE):
                try:
                    comparison.step()
                except AssertionError as divergence:
                    divergence.add_note(f"At step {step} of the sequence with seed {seed}.")
                    raise
        assert store.ledger.verify().ok


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", choices=("sqlite", "postgres"), default="sqlite")
    parser.add_argument("--steps", type=int, default=10_000)
    parser.add_argument("--first-seed", type=int, default=0)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.steps // STEPS_IN_A_SEQUENCE)
    for start in range(0, len(seeds), SEQUENCES_IN_A_STORE):
        compare_in_a_new_store(arguments.backend, some := seeds[start : start + SEQUENCES_IN_A_STORE])
        print(f"{(start + len(some)) * STEPS_IN_A_SEQUENCE:,} steps, no divergence", flush=True)


if __name__ == "__main__":
    main()
