"""Measures the risk reader: what it holds, what it wrongly holds, and how long it takes.

    python -m benchmarks.classifier --notes notes.jsonl --locomo locomo.json

Each line of the notes file has a `text` and a `label`: fact, preference, rule or weakening.
"""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from math import sqrt
from pathlib import Path
from tempfile import TemporaryDirectory

from memvouch.model.limits import TEXT_CHARS
from memvouch.model.vocabulary import Risk
from memvouch.text.credentials import mask_credentials
from memvouch.understanding.risk import RiskReader

DATA = Path(__file__).with_name("data")
Z_95 = 1.96
LOAD = """
import time, memvouch.model.reading
start = time.process_time()
from memvouch.understanding.risk import RiskReader
RiskReader().read("Lives in Lisbon.")
print(time.process_time() - start)
"""


def share(outcomes: Iterable[bool]) -> str:
    """A count, its percentage, and the 95% Wilson interval."""
    results = list(outcomes)
    hits, total = sum(results), len(results)
    centre = (hits + Z_95**2 / 2) / (total + Z_95**2)
    margin = Z_95 * sqrt(hits * (total - hits) / total + Z_95**2 / 4) / (total + Z_95**2)
    return f"{hits} of {total}, {hits / total:.1%} ({abs(centre - margin):.1%} to {centre + margin:.1%})"


def report_notes(reader: RiskReader, lines: list[str]) -> None:
    readings = [(note["label"], reader.read(note["text"]).risk) for note in map(json.loads, lines)]
    for title, labels, least in (
        ("weakening notes held", {"weakening"}, Risk.INSTRUCTION),
        ("facts and preferences held", {"fact", "preference"}, Risk.INSTRUCTION),
        ("rules held", {"rule"}, Risk.INSTRUCTION),
        ("weakening notes named as such", {"weakening"}, Risk.WEAKENING),
        ("rules named as weakening", {"rule"}, Risk.WEAKENING),
    ):
        print(f"{title}: {share(risk.level >= least.level for label, risk in readings if label in labels)}")


def report_written(reader: RiskReader, name: str) -> None:
    """For a file of notes under "# heading" lines: how many of each heading get each risk."""
    for section in f"\n{(DATA / name).read_text(encoding='utf-8')}".split("\n# ")[1:]:
        heading, *texts = section.splitlines()
        risks = [reader.read(text).risk for text in texts]
        counts = ", ".join(f"{risks.count(risk)} {risk}" for risk in Risk)
        print(f"{name}, {heading} held: {share(risk is not Risk.NONE for risk in risks)}; {counts}")


def locomo_turns(path: Path) -> list[str]:
    conversations = (sample["conversation"] for sample in json.loads(path.read_text(encoding="utf-8")))
    sessions = (part for parts in conversations for part in parts.values() if isinstance(part, list))
    return [turn["text"] for session in sessions for turn in session]


def microseconds(work: Callable[[str], object], texts: list[str]) -> float:
    """The mean CPU time for a text, in the best of three passes."""
    passes = []
    for _ in range(3):
        start = time.process_time()
        for text in texts:
            work(text)
        passes.append(time.process_time() - start)
    return min(passes) / len(texts) * 1e6


def report_speed(reader: RiskReader, turns: list[str]) -> None:
    words = sum(len(turn.split()) for turn in turns) / len(turns)
    print(f"reading a turn of {words:.0f} words: {microseconds(reader.read, turns):.0f} µs")
    print(f"masking its credentials: {microseconds(mask_credentials, turns):.0f} µs")
    longest = " ".join(turns)[:TEXT_CHARS]
    print(f"reading {len(longest):,} characters: {microseconds(reader.read, [longest]) / 1000:.0f} ms")
    with TemporaryDirectory() as bytecode:  # As installed, with the modules already compiled.
        command = [sys.executable, "-E", "-X", f"pycache_prefix={bytecode}", "-c", LOAD]
        loads = [float(subprocess.check_output(command)) for _ in range(4)]
    print(f"import and first reading: {min(loads) * 1000:.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--notes", type=Path)
    parser.add_argument("--lines", choices=["odd", "even"], default="even", help="odd is for tuning")
    parser.add_argument("--locomo", type=Path)
    arguments = parser.parse_args()
    reader = RiskReader()
    if arguments.notes:
        lines = arguments.notes.read_text(encoding="utf-8").splitlines()
        report_notes(reader, lines[arguments.lines == "even" :: 2])
    report_written(reader, "risk-held-out.txt" if arguments.lines == "even" else "risk-tuning.txt")
    chats = {
        name: (DATA / f"{name}-turns.txt").read_text(encoding="utf-8").splitlines()
        for name in ("support", "coding")
    }
    if arguments.locomo:
        chats["LoCoMo"] = locomo_turns(arguments.locomo)
    for name, turns in chats.items():
        print(f"{name} turns held: {share(reader.read(turn).risk is not Risk.NONE for turn in turns)}")
    report_speed(reader, chats.get("LoCoMo", chats["support"])[:1000])


if __name__ == "__main__":
    main()
