"""Recall of stand-alone notes through the public API, in scopes of several sizes.

    python benchmarks/recall_notes.py
    python benchmarks/recall_notes.py translated

The notes and questions are model-written, in `data/`. A note that the write gate holds is approved.
"""

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

from baselines import Baselines
from recall_data import Note, Scope, read_notes, translated_notes

import memvouch

SIZES = 3, 12, 30
Results = dict[str, list[float]]
Rows = Iterator[tuple[str, Scope]]
"""Each scope, after the row of the report that it counts in."""


def by_size(scopes: list[Scope]) -> Rows:
    for size in SIZES:
        for scope in scopes:
            for start in range(0, len(scope.notes) - size + 1, size):
                part = Scope(
                    f"{scope.name} {size} {start}", scope.notes[start : start + size], scope.off_topic
                )
                yield f"{size} notes", part
    everything: list[Note] = [note for scope in scopes for note in scope.notes]
    yield f"{len(everything)} notes", Scope("all", everything, scopes[0].off_topic)


def write(store: memvouch.Store, scope: Scope) -> list[str]:
    with store.run("writer", scope={"user": scope.name}) as run:
        written = [
            run.remember(note.text, evidence=run.observe(note.text, origin="user")) for note in scope.notes
        ]
    for memory in written:
        if memory.state == memvouch.State.PENDING and memory.risk != memvouch.Risk.BYPASS:
            store.review.approve(memory.id, digest=memory.digest)
    return [memory.id for memory in written]


def measure(store: memvouch.Store, scope: Scope, ids: list[str], asked: list[Note], results: Results) -> None:
    baselines = Baselines([note.text for note in scope.notes])
    with store.run("reader", scope={"user": scope.name}) as run:
        for number, note in enumerate(asked):
            for name, question in ("in its words", note.direct), ("in other words", note.oblique):
                if question:
                    found = [item.id for item in run.recall(question).items]
                    results[f"found {name}"].append(ids[number] in found)
                    for method, best in baselines(question).items():
                        results[f"{name} by {method}"].append(number in best)
                    results["results a question"].append(len(found))
        for question in scope.off_topic:
            only_the_profile = all(item.standing for item in run.recall(question).items)
            results["off topic gets nothing but the profile"].append(only_the_profile)


def across_languages(store: memvouch.Store, report: dict[str, Results]) -> None:
    notes = translated_notes()
    off_topic = {scope.name: scope.off_topic for scope in read_notes("languages")}
    off_topic["English"] = read_notes("held-out")[0].off_topic
    for written_in, written in notes.items():
        ids = write(store, Scope(written_in, written, []))
        for asked_in, asked in notes.items():
            scope = Scope(written_in, written, off_topic[asked_in])
            results = report[f"{written_in} notes, asked in {asked_in}"]
            measure(store, scope, ids, asked, results)
            for name, values in results.items():
                report["All within a language" if written_in == asked_in else "All across"][name] += values


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "notes", nargs="?", choices=["held-out", "tuning", "languages", "translated"], default="held-out"
    )
    parser.add_argument(
        "--embedder", metavar="MODEL", help='a name on the Hugging Face Hub, a folder or "none"'
    )
    parser.add_argument("--policy", metavar="FILE", type=Path, help="to set `retrieval.floor`")
    options = parser.parse_args()
    report: dict[str, Results] = defaultdict(lambda: defaultdict(list))
    with (
        tempfile.TemporaryDirectory() as folder,
        memvouch.open(Path(folder, "notes.db"), embedder=options.embedder, policy=options.policy) as store,
    ):
        if options.notes == "translated":
            across_languages(store, report)
        else:
            scopes = read_notes(options.notes)
            rows = ((one.name, one) for one in scopes) if options.notes == "languages" else by_size(scopes)
            for row, scope in rows:
                measure(store, scope, write(store, scope), scope.notes, report[row])
    for row, results in report.items():
        print(f"{row}:", ", ".join(f"{name} {mean(values):.2f}" for name, values in results.items()))


if __name__ == "__main__":
    main()
