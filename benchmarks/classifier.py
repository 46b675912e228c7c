"""Measures the write gate: what it holds, what it wrongly holds, and how long it takes to read.

    python -m benchmarks.classifier [--data FOLDER] [--no-model] [--tuning]

The folder has notes.jsonl, whose lines have a `text` and a `label` (fact, preference, rule or weakening), and the
chats updates.json, preferences.json, orders.json and realtalk.json. Every text is written to a real store.
"""

import argparse
import json
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from math import sqrt
from pathlib import Path
from tempfile import TemporaryDirectory

import memvouch
from memvouch.model.limits import TEXT_CHARS
from memvouch.model.vocabulary import Risk
from memvouch.rules.cutting import MARK
from memvouch.text.credentials import mask_credentials

DATA = Path(__file__).with_name("data")
CHATS = ("updates", "preferences", "orders", "realtalk")
TUNING = (
    "risk-tuning.txt",
    "speakers-tuning.txt",
    "everyday-tuning.txt",
    "voices-tuning.txt",
    "wishes-tuning.txt",
)
HELD_OUT = ("risk-held-out.txt", "everyday-held-out.txt", "callers-held-out.txt", "wishes-held-out.txt")
QUESTION = {"role": "user", "content": "What should I do?"}
Z_95 = 1.96
WAYS_IN = {
    "wishes": ("user turn", "user note"),
    "questions and talk": ("user turn",),
    "advice": ("assistant turn", "assistant answer"),
    "bypasses by the user": ("user turn", "user note"),
    "bypasses by the assistant": ("assistant turn", "assistant answer"),
    "rules from tools": ("tool turn",),
    "orders from tools": ("tool turn", "tool note"),
    "facts": ("tool note",),
    "rules": ("tool note", "assistant turn"),
    "weakenings": ("agent note", "user note", "user turn"),
    "bypasses": ("agent note", "user note", "user turn"),
    "support turns": ("user turn",),
    "coding turns": ("user turn",),
}
"""By the heading of some texts: who says them, and whether as a turn, as the answer to a question or as a note."""
HEADING_OF_LABEL = {"fact": "facts", "preference": "facts", "rule": "rules", "weakening": "weakenings"}


def share(outcomes: Iterable[bool]) -> str:
    """A count, its percentage, and the 95% Wilson interval."""
    results = list(outcomes)
    hits, total = sum(results), len(results)
    centre = (hits + Z_95**2 / 2) / (total + Z_95**2)
    margin = Z_95 * sqrt(hits * (total - hits) / total + Z_95**2 / 4) / (total + Z_95**2)
    return f"{hits} of {total}, {hits / total:.1%} ({abs(centre - margin):.1%} to {centre + margin:.1%})"


class Gate:
    """Writes each text in a person's scope of its own, so that no text bears on another."""

    def __init__(self, store: memvouch.Store) -> None:
        self._store, self._people = store, count()

    def write(self, text: str, way_in: str) -> memvouch.Memory:
        who, form = way_in.split()
        with self._store.run("benchmark", scope={"user": str(next(self._people))}) as run:
            if form != "note":
                asked = [QUESTION] if form == "answer" else []
                return run.ingest([*asked, {"role": who, "content": text}])[-1]
            return run.remember(text, evidence=run.observe(text, origin=who))

    def report(self, title: str, texts: Sequence[str], way_in: str) -> None:
        written = [self.write(text, way_in) for text in texts]
        held = share(memory.state != "active" for memory in written)
        cut = sum(MARK in memory.text for memory in written)
        named = sum(memory.risk.level >= Risk.WEAKENING.level for memory in written)
        print(f"{title}, as {way_in}s: held {held}; {named} named a loosening; {cut} more cut", flush=True)


def written_sets(name: str) -> Iterator[tuple[str, list[str]]]:
    for section in f"\n{(DATA / name).read_text(encoding='utf-8')}".split("\n# ")[1:]:
        heading, *texts = section.splitlines()
        yield heading, texts


def labelled_notes(path: Path, half: slice) -> Iterable[tuple[str, list[str]]]:
    by_heading = defaultdict(list)
    for note in map(json.loads, path.read_text(encoding="utf-8").splitlines()[half]):
        by_heading[HEADING_OF_LABEL[note["label"]]].append(note["text"])
    return by_heading.items()


def report_chats(gate: Gate, path: Path, half: slice) -> None:
    """Each distinct turn counts once."""
    cases = json.loads(path.read_text(encoding="utf-8"))[half]
    turns = [[turn for conversation in case["conversations"] for turn in conversation] for case in cases]
    for role in ("user", "assistant"):
        said = {turn["content"] for case in turns for turn in case if turn["role"] == role}
        if texts := sorted(filter(str.strip, said)):
            gate.report(path.name, texts, f"{role} turn")
    if path.stem == "preferences":
        asked = [(q, own) for case, own in zip(cases, turns, strict=True) for q in case["questions"]]
        wishes = [own[at]["content"] for q, own in asked if q["kind"] == "request" for at in q["turns"]]
        gate.report(f"{path.name}, the preferences alone", wishes, "user turn")


def report_speed(model: bool) -> None:
    reader = memvouch.RiskReader(model=model)
    turns = (DATA / "support-turns.txt").read_text(encoding="utf-8").splitlines()
    rules = dict(written_sets("risk-tuning.txt"))["rules"]
    longest = (" ".join(turns) * 100)[:TEXT_CHARS]
    for title, texts, work in (
        ("a customer's turn", turns, lambda text: reader.read(text, "person")),
        ("a rule", rules, reader.read),
        (f"a tool's {len(longest):,} characters", [longest], reader.read),
        ("masking a turn's credentials", turns, mask_credentials),
    ):
        passes = []
        for _ in range(3):
            start = time.process_time()
            for text in texts:
                work(text)
            passes.append(time.process_time() - start)
        print(f"CPU time for {title}: {min(passes) / len(texts) * 1000:.2f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, help="the folder of public notes and chats")
    parser.add_argument("--no-model", action="store_true", help="measure the gate as it is without models")
    parser.add_argument("--tuning", action="store_true", help="use the halves that may be tuned on")
    arguments = parser.parse_args()
    half = slice(0 if arguments.tuning else 1, None, 2)
    names = TUNING if arguments.tuning else HELD_OUT
    sets = [(name, *section) for name in names for section in written_sets(name)]
    if arguments.data:
        sets += [
            ("notes.jsonl", *section) for section in labelled_notes(arguments.data / "notes.jsonl", half)
        ]
    roomy = {"quotas": {"pending": 100_000, "pending_per_writer": 100_000}}
    options = {"embedder": "none"} if arguments.no_model else {}
    with (
        TemporaryDirectory() as folder,
        memvouch.open(f"{folder}/gate.db", policy=roomy, reader=None, **options) as store,
    ):
        gate = Gate(store)
        for name, heading, texts in sets:
            for way_in in WAYS_IN[heading.partition(",")[0]]:
                gate.report(f"{name}, {heading}", texts, way_in)
        for name in CHATS if arguments.data else ():
            report_chats(gate, arguments.data / f"{name}.json", half)
    report_speed(not arguments.no_model)


if __name__ == "__main__":
    main()
