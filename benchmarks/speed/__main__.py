"""memvouch beside its peers, in one run, through each one's public API.

    python benchmarks/speed FOLDER --locomo locomo.json

The peers are installed in FOLDER, in an environment of their own, and run with their telemetry off. The
stores are built there too (about half an hour, and 8 GB), and a second run reuses them. SqliteStore needs a
Python whose `sqlite3` can load extensions.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

from chart import draw
from corpus import Notes
from talk import Talk, prepare

HERE = Path(__file__).parent
SMALL, ONE, MANY = Notes(5000, 1), Notes(10_000, 1), Notes(100_000, 1000)
LARGE, MILLION = Notes(100_000, 1), Notes(1_000_000, 10_000)
ONE_TALK, MANY_TALKS, LARGE_TALK = (Talk(shape.notes, shape.scopes) for shape in (ONE, MANY, LARGE))
VECTOR_STORES = ("memvouch", "baseline", "SqliteStore", "Chroma", "mem0")

PLAN = [
    *(("recall", shape, name) for shape in (ONE_TALK, ONE, MANY_TALKS, MANY) for name in VECTOR_STORES),
    *(("recall", ONE_TALK, name) for name in ("memvouch with MiniLM", "baseline with MiniLM")),
    *(
        ("recall", shape, name)
        for shape in (LARGE_TALK, LARGE)
        for name in ("memvouch", "baseline", "bare scan", "SqliteStore")
    ),
    ("first_without_index_file", LARGE_TALK, "memvouch"),
    ("open_and_close", MANY, "memvouch"),
    *(
        (task, shape, "memvouch")
        for shape in (ONE, MANY, LARGE)
        for task in ("after_own_write", "after_other_write")
    ),
    *(("write", ONE, name) for name in ("memvouch", "baseline", "mem0")),
    *((task, ONE, name) for task in ("bulk_ingest", "bulk_ingest_long") for name in ("memvouch", "baseline")),
    *((task, MILLION, "memvouch") for task in ("recall", "every_scope", "every_scope_in_cache")),
    *(("recall", SMALL, name) for name in ("memvouch with MiniLM", "Areev", "AtMem")),
    *(("one_shot", SMALL, name) for name in ("memvouch with MiniLM", "mem0")),
]
WRITING = ("after_own_write", "after_other_write", "write", "bulk_ingest", "bulk_ingest_long")


class Bench:
    def __init__(self, folder: Path, baseline: Path | None) -> None:
        self.folder, self.baseline = folder, baseline
        quiet = {"MEM0_TELEMETRY": "False", "ANONYMIZED_TELEMETRY": "False", "LANGSMITH_TRACING": "false"}
        self.environment = os.environ | quiet | {"MEM0_DIR": str(folder / "mem0-home")}

    def python_for(self, name: str) -> str:
        if name.startswith(("memvouch", "baseline")):
            return sys.executable
        peers = self.folder / "peers"
        if not (peers / "installed").exists():
            subprocess.run([sys.executable, "-m", "venv", peers], check=True)
            subprocess.run([peers / "bin/pip", "install", "-qr", HERE / "peers.txt"], check=True)
            (peers / "installed").touch()
        return str(peers / "bin/python")

    def run(self, command: list, name: str) -> str:
        environment = self.environment | ({"PYTHONPATH": str(self.baseline)} if "baseline" in name else {})
        ran = subprocess.run(list(map(str, command)), env=environment, capture_output=True, text=True)
        if ran.returncode:
            raise SystemExit(f"{command} failed:\n{ran.stderr}")
        return ran.stdout

    def work(self, task: str, shape: Notes, name: str, store: Path) -> dict:
        command = [self.python_for(name), HERE / "worker.py", task, name, store, shape.label]
        return json.loads(self.run([*command, shape.notes, shape.scopes], name).splitlines()[-1])

    def built(self, shape: Notes, name: str) -> Path:
        # The vectors of real turns are MiniLM's, and a baseline keeps nothing else of the model.
        name = "baseline" if name == "baseline with MiniLM" and isinstance(shape, Talk) else name
        store = self.folder / f"{name}-{shape}".replace(" ", "-")
        if not (store / "built").exists():
            shutil.rmtree(store, ignore_errors=True)
            store.mkdir(parents=True)
            (store / "built").write_text(json.dumps(self.work("build", shape, name, store)))
        return store

    def measure(self, task: str, shape: Notes, name: str) -> dict:
        store = self.built(shape, name)
        if task == "one_shot":
            return {"median": statistics.median(self.one_shot(shape, name, store) for _ in range(5))}
        if task in WRITING:
            # On a copy, so that the next run measures the same store.
            shutil.rmtree(self.folder / "copy", ignore_errors=True)
            store = shutil.copytree(store, self.folder / "copy")
            os.sync()
        return self.work(task, shape, name, store)

    def one_shot(self, shape: Notes, name: str, store: Path) -> float:
        start = time.perf_counter()
        if name == "mem0":
            self.work("first_query", shape, name, store)
        else:
            [(scope, query)] = shape.queries(1)
            where = ["--store", store / "memory.db", "--scope", f"user={scope}"]
            self.run([sys.executable, "-m", "memvouch", "recall", query, *where], name)
        return 1000 * (time.perf_counter() - start)


def label_of(row: tuple[str, Notes, str]) -> str:
    return " ".join(map(str, row))


def line_of(row: tuple[str, Notes, str], figures: dict) -> str:
    return "  ".join([f"{label_of(row):<48}", *(f"{key} {value:.2f}" for key, value in figures.items())])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="", metavar="PATTERN", help="the rows whose label matches")
    parser.add_argument(
        "--locomo", type=Path, metavar="JSON", help="real turns; without it, only generated notes"
    )
    parser.add_argument(
        "--baseline", type=Path, metavar="SRC", help="the source of another memvouch, to compare"
    )
    parser.add_argument("--build", action="store_true", help="build the stores, and measure nothing")
    parser.add_argument("--chart", type=Path, metavar="SVG", help="draw the recall times")
    parser.add_argument("--rounds", type=int, default=3, help="each figure is the median of as many")
    options = parser.parse_args()
    bench = Bench(options.folder.absolute(), options.baseline)
    if options.locomo and not (bench.folder / "talk.json").exists():
        bench.folder.mkdir(parents=True, exist_ok=True)
        prepare(options.locomo, bench.folder)
    rows = [
        (task, shape, name)
        for task, shape, name in PLAN
        if re.search(options.only, label_of((task, shape, name)))
        and (options.locomo or not isinstance(shape, Talk))
        and (options.baseline or "baseline" not in name)
    ]
    for _, shape, name in rows:
        bench.built(shape, name)
    if options.build:
        return
    # Round by round, so that a slow minute of the machine falls on every product.
    measured, recalls = {row: [] for row in rows}, {}
    for row in rows * options.rounds:
        measured[row].append(bench.measure(*row))
        print(line_of(row, measured[row][-1]), file=sys.stderr, flush=True)
    for (task, shape, name), rounds in measured.items():
        figures = {key: statistics.median(one[key] for one in rounds) for key in rounds[0]}
        print(line_of((task, shape, name), figures))
        if task == "recall" and shape != MILLION and "baseline" not in name:
            recalls.setdefault(shape, {})[name] = figures["cpu"]
    if options.chart:
        options.chart.write_text(draw(recalls))


main()
