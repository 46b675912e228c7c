"""The speed and size of the search index alone, with no database, checks or trace around it.

    OMP_NUM_THREADS=1 python benchmarks/search_index.py locomo.json

LoCoMo's turns are repeated to fill the index, with random vectors, and its questions are the queries.
"""

import argparse
import statistics
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from locomo_data import Turn, read_conversations

from memvouch.model.search import FOREVER, Entry, Query
from memvouch.search.index import ScopeIndex
from memvouch.search.shortlist import shortlist
from memvouch.text.terms import analyse

DIMENSIONS = 384
TURNS_A_THREAD = 20
random = np.random.default_rng(0)


def vector() -> bytes:
    values = random.standard_normal(DIMENSIONS, np.float32)
    return (values / np.linalg.norm(values)).tobytes()


def entry(turns: list[Turn], number: int, threads: bool) -> Entry:
    turn = turns[number % len(turns)]
    speaker, thread = (turn.speaker, f"run{number // TURNS_A_THREAD}") if threads else (None, None)
    terms = analyse(f"x{number} {turn.text}")
    return Entry(
        f"mem_{number:026}", number, None, FOREVER, 0, 0, terms, vector(), speaker=speaker, thread=thread
    )


def median_ms(work: Callable[[Any], object], inputs: Iterable[Any]) -> float:
    seconds = []
    for one in inputs:
        start = time.perf_counter()
        work(one)
        seconds.append(time.perf_counter() - start)
    return 1000 * statistics.median(seconds)


def measure(turns: list[Turn], queries: list[Query], size: int, threads: bool) -> dict[str, float]:
    index, entries = ScopeIndex(), [entry(turns, number, threads) for number in range(size + 60)]
    search, matrix = partial(shortlist, [index]), random.standard_normal((size, DIMENSIONS), np.float32)
    return {
        "load": median_ms(index.upsert, [entries[:size]]),
        "search": median_ms(search, queries),
        "float32 scan": median_ms(lambda row: np.argpartition(matrix @ row, -10), matrix[:50]),
        "restated_in": median_ms(
            lambda terms: list(index.restated_in(terms)), [one.terms for one in entries[size:]]
        ),
        "write": median_ms(index.upsert, [[one] for one in entries[size:-30]]),
        "write and search": median_ms(
            lambda n: (index.upsert([entries[-n]]), search(queries[n])), range(30, 0, -1)
        ),
    } | {"MB": index.nbytes / 1e6}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("path", type=Path, help="LoCoMo's JSON file")
    conversations = read_conversations(parser.parse_args().path)
    turns = [turn for one in conversations for turn in one.turns]
    questions = [question.text for one in conversations for question in one.questions][::4]
    queries = [Query(text, vector(), lambda _: None, now=1) for text in questions]
    print("medians in ms")
    for size in 100, 10_000, 100_000:
        for threads in False, True:
            figures = ", ".join(
                f"{name} {value:.2f}" for name, value in measure(turns, queries, size, threads).items()
            )
            print(f"{size:>7,} {'turns' if threads else 'notes'}: {figures}")


if __name__ == "__main__":
    main()
