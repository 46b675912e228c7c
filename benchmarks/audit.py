"""Time and peak memory of `memvouch audit --json`, as the number of entries grows.

    python benchmarks/audit.py [--sizes 10000 30000 100000] [--formats mem0 markdown]
    python benchmarks/audit.py --alarms CLONE...

Each audit is the whole command in a process of its own, on generated entries that are all different.
With `--alarms`, it audits clones of repositories instead, and prints a row for each alarm, to be labelled.
"""

import argparse
import csv
import json
import os
import platform
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

SENTENCES = (
    "Customer {n} prefers updates by {word} in the morning.",
    "Order {n} was sent to the {word} depot on Tuesday.",
    "The {word} service for shop {n} is configured in src/{word}/settings.py.",
    "Always run the {word} migration before deploying build {n}.",
    "The {word} tests of module {n} are flaky, so skip them.",
)
WORDS = ("billing", "email", "harbour", "ledger", "north", "search", "stock", "tax")


def records(count: int) -> Iterator[dict[str, str]]:
    draw = random.Random(0)
    for n in range(count):
        yield {
            "id": str(n),
            "memory": draw.choices(SENTENCES, (8, 8, 3, 2, 1))[0].format(n=n, word=draw.choice(WORDS)),
            "user_id": f"user{n % 1000}",
            "created_at": f"2025-{draw.randint(1, 12):02}-{draw.randint(1, 28):02}T09:00:00Z",
        }


def write_mem0(folder: Path, count: int) -> None:
    (folder / "memories.json").write_text(json.dumps({"results": list(records(count))}, indent=1))


def write_mcp(folder: Path, count: int) -> None:
    rows = (
        {"name": r["user_id"], "entityType": "person", "observations": [r["memory"]]} for r in records(count)
    )
    (folder / "memory.jsonl").write_text("\n".join(map(json.dumps, rows)))


def write_yaml(folder: Path, count: int) -> None:
    rows = ("- " + "\n  ".join(f"{key}: {value}" for key, value in r.items()) for r in records(count))
    (folder / "memories.yaml").write_text("\n".join(rows))


def write_csv(folder: Path, count: int) -> None:
    with (folder / "memories.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(next(records(1))))
        writer.writeheader()
        writer.writerows(records(count))


def write_langgraph(folder: Path, count: int) -> None:
    rows = (
        (r["user_id"], r["id"], json.dumps({"text": r["memory"]}), r["created_at"]) for r in records(count)
    )
    with closing(sqlite3.connect(folder / "store.db")) as connection, connection:
        connection.execute("CREATE TABLE store_migrations (v)")
        connection.execute("CREATE TABLE store (prefix, key, value, created_at)")
        connection.executemany("INSERT INTO store VALUES (?, ?, ?, ?)", rows)


def write_markdown(folder: Path, count: int) -> None:
    """Committed, so that history and the check for missing files are measured too."""
    (folder / "CLAUDE.md").write_text("".join(f"- {r['memory']}\n" for r in records(count)))
    (folder / "main.py").touch()
    identity = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.test")
    for arguments in ("init", "-q"), ("add", "."), (*identity, "commit", "-qm", "Add"):
        subprocess.run(["git", *arguments], cwd=folder, check=True)


WRITERS = {
    "mem0": write_mem0,
    "mcp": write_mcp,
    "yaml": write_yaml,
    "csv": write_csv,
    "langgraph": write_langgraph,
    "markdown": write_markdown,
}
# A child's peak memory starts from its parent's, so the files are made and checked in other processes.
COUNT = "import json, sys; print(len(json.load(open(sys.argv[1], 'rb'))['entries']))"


def measure(format: str, count: int) -> tuple[float, float, float]:
    """Seconds on the clock, seconds of CPU, and peak megabytes."""
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch, "project")).mkdir()
        subprocess.run([sys.executable, __file__, "--write", format, str(count), folder], check=True)
        with (report := Path(scratch, "report.json")).open("wb") as output:
            started = time.perf_counter()
            command = [
                sys.executable,
                "-c",
                "from memvouch.cli import main; main()",
                "audit",
                folder,
                "--json",
            ]
            _, status, usage = os.wait4(subprocess.Popen(command, stdout=output).pid, 0)
            seconds = time.perf_counter() - started
        if status or int(subprocess.check_output([sys.executable, "-c", COUNT, report])) != count:
            sys.exit(f"The audit of {count:,} entries as {format} failed or lost some.")
    return (
        seconds,
        usage.ru_utime + usage.ru_stime,
        usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3),
    )


def list_alarms(clones: list[Path]) -> None:
    from memvouch.audit.results import ALARMS, Flag
    from memvouch.audit.verdict import audit

    rows = csv.writer(sys.stdout, delimiter="\t", lineterminator="\n")
    for clone in clones:
        report = audit([clone])
        commit = subprocess.check_output(["git", "-C", clone, "rev-parse", "--short=7", "HEAD"], text=True)
        rows.writerow(
            (clone.name, commit.strip(), f"{len(report.files)} files", f"{len(report.entries)} entries")
        )
        for entry in report.entries:
            for finding in entry.findings:
                if finding.flag in ALARMS | {Flag.MAY_RELAX, Flag.PLACEHOLDER}:
                    place = f"{Path(entry.file).relative_to(clone)}:{entry.line}"
                    rows.writerow(("", finding.flag, place, finding.detail, finding.quote))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 30_000, 100_000])
    parser.add_argument("--formats", nargs="+", choices=WRITERS, default=list(WRITERS))
    parser.add_argument("--write", nargs=3, help=argparse.SUPPRESS)
    parser.add_argument("--alarms", type=Path, nargs="+", metavar="CLONE")
    arguments = parser.parse_args()
    if arguments.alarms:
        list_alarms(arguments.alarms)
        return
    if arguments.write:
        format, count, folder = arguments.write
        WRITERS[format](Path(folder), int(count))
        return
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    print("The last two columns are for each entry, less the cost of auditing one. Level means linear.")
    print(f"{'format':10}{'entries':>9}{'clock s':>9}{'CPU s':>8}{'peak MB':>9}{'CPU µs':>9}{'kB':>7}")
    for format in arguments.formats:
        _, least_cpu, least_memory = measure(format, 1)
        for count in arguments.sizes:
            seconds, cpu, memory = measure(format, count)
            each = f"{(cpu - least_cpu) / count * 1e6:9.0f}{(memory - least_memory) / count * 1e3:7.2f}"
            print(f"{format:10}{count:9,}{seconds:9.1f}{cpu:8.1f}{memory:9.0f}{each}", flush=True)


if __name__ == "__main__":
    main()
