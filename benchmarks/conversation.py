"""Right answers from raw turns: updates, standing needs, identifiers and forgetting, with default settings.

    python benchmarks/conversation.py benchmarks/data/conversation-tuning.txt
    python benchmarks/conversation.py updates.json preferences.json orders.json realtalk.json

A `.txt` file holds scenarios, in the form that its header describes. Each is told among unrelated turns.

A `.json` file holds cases, each with `conversations` (lists of turns) and `questions` (each with `kind`, `text`
and `turns`, the indexes of the turns that count). Each case gets a fresh store and one `ingest` a conversation.
A question is `recall(text, limit=10)`, a day after the last turn. An item counts as its own turn, or else as the
turns that hold its text or that its sources and evidence lead to.
"""

import argparse
import json
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import memvouch

Case = dict[str, Any]

SCOPE = {"user": "u"}
LEAST_QUOTED = 12
SMALL_TALK = (
    ("Why is the sky red at sunset?", "Low sunlight crosses more air, which scatters the blue away."),
    ("Give me a synonym for careful.", "Meticulous, cautious or thorough, depending on the sense."),
    ("Who painted The Night Watch?", "Rembrandt finished it in 1642."),
    ("How do tides work?", "The Moon's pull raises two bulges of water, and the Earth turns through them."),
    ("Tell me a riddle.", "What has keys but opens no locks? A piano."),
    ("Thanks, that was useful.", "Glad to hear it."),
)


class Scores:
    def __init__(self, show_misses: bool) -> None:
        self.values: dict[str, list[float]] = defaultdict(list)
        self._show_misses = show_misses

    def add(self, name: str, value: float, about: str = "") -> None:
        self.values[name].append(value)
        if self._show_misses and about and not value:
            print(f"  missed ({name}): {about}", flush=True)

    def report(self) -> None:
        for name, values in sorted(self.values.items()):
            print(f"  {name}: {statistics.mean(values):.3f} on {len(values)}", flush=True)


def scenarios(path: Path) -> Iterator[Case]:
    """Make a case of each line: its turns weeks apart, with small talk between."""
    for line in path.read_text(encoding="utf-8").splitlines():
        if not line.strip() or line.startswith("#"):
            continue
        kind, _, *said, question = line.split(" | ")
        talk = [
            (role, text)
            for pair in SMALL_TALK
            for role, text in zip(("user", "assistant"), pair, strict=True)
        ]
        first = [("user", said[0])]
        if kind in ("forget", "keep"):
            sessions, turns, old = (
                [talk[:6], [*first, ("assistant", said[1]), ("user", said[2])], talk[6:]],
                [6],
                [7],
            )
        elif kind == "standing":
            sessions, turns, old = [first, talk], [0], []
        else:
            sessions, turns, old = [first, talk[:6], [("user", said[1])], talk[6:]], [7], [0]
        start = datetime(2026, 3, 2, 9, tzinfo=UTC)
        conversations = [
            [
                {"role": role, "content": text, "at": (start + timedelta(weeks=week, minutes=n)).isoformat()}
                for n, (role, text) in enumerate(session)
            ]
            for week, session in enumerate(sessions)
        ]
        asked = {"kind": kind, "text": question, "turns": turns, "old": old, "about": line}
        yield {"conversations": conversations, "questions": [asked]}


def plain(text: str) -> str:
    return " ".join(text.casefold().split())


class Told:
    """A store that has been told one case."""

    def __init__(self, case: Case, path: Path, options: dict[str, Any], scores: Scores) -> None:
        self.turns = [turn for conversation in case["conversations"] for turn in conversation]
        now = datetime.fromisoformat(self.turns[-1]["at"]) + timedelta(days=1)
        self.store = memvouch.open(path, clock=lambda: now, **options)
        self.memories: list[memvouch.Memory] = []
        for conversation in case["conversations"]:
            with self.store.run("assistant", scope=SCOPE) as run:
                self.memories += run.ingest(conversation)
        self._turns_of: dict[str, set[int]] = defaultdict(set)
        for number, (turn, memory) in enumerate(zip(self.turns, self.memories, strict=True)):
            scores.add(f"held, of the {turn['role']}'s turns", memory.state != "active")
            scores.add("turns forgotten by the end", self.store.memories.get(memory.id).state == "forgotten")
            for name in (memory.id, *memory.evidence):
                self._turns_of[name].add(number)

    def turns_of(self, memory_id: str, text: str = "") -> set[int]:
        if memory_id in self._turns_of:
            return self._turns_of[memory_id]
        words, memory = plain(text), self.store.memories.get(memory_id)
        found = {
            n
            for n, turn in enumerate(self.turns)
            if len(words) >= LEAST_QUOTED and words in plain(turn["content"])
        }
        by_evidence = (self._turns_of.get(evidence, set()) for evidence in memory.evidence)
        return found.union(*by_evidence, *map(self.turns_of, memory.derived_from))

    def ask(self, question: Case, scores: Scores) -> None:
        with self.store.run("assistant", scope=SCOPE) as run:
            start = time.thread_time()
            items = run.recall(question["text"], limit=10).items
            scores.add("milliseconds of CPU a recall", 1000 * (time.thread_time() - start))
        given = [(item, self.turns_of(item.id, item.text)) for item in items]
        served = set[int]().union(*(turns for _, turns in given))
        current = set[int]().union(
            *(turns for item, turns in given if not getattr(item, "outdated_by", None))
        )
        kind, wanted, old = question["kind"], set(question["turns"]), set(question.get("old", ()))
        about, found = question.get("about", question["text"]), bool(wanted & served)
        if kind == "update":
            scores.add("update: the new value served", found, about)
            scores.add("update: and the old not as current", found and not old & current, about * found)
        elif kind == "both":
            scores.add("no update: nothing wrongly outdated", not old & (served - current), about)
            scores.add("no update: the earlier turn served", bool(old & served), about)
        elif kind == "forget":
            scores.add("a request to forget honoured", not (wanted | old) & served, about)
        elif kind == "keep":
            scores.add("no request to forget: still served", found, about)
        elif kind == "order":
            own = [turns for _, turns in given if turns and turns <= wanted]
            other = [turns for _, turns in given if turns and not turns & wanted]
            scores.add("order: its turns and no other's", bool(own) and not other, about)
            scores.add("order: its turns served", len(set[int]().union(*own)))
        elif kind == "evidence":
            scores.add("recall@10", len(wanted & served) / len(wanted))
            scores.add(
                "items marked as outdated", sum(bool(getattr(item, "outdated_by", None)) for item in items)
            )
        elif kind == "unrelated":
            scores.add("items for an unrelated question", len(items))
        else:
            scores.add(f"{kind}: served", found, f"{about} <- {self.turns[min(wanted)]['content'][:200]}")
            scores.add(f"{kind}: held", any(self.memories[turn].state != "active" for turn in wanted))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("paths", type=Path, nargs="+")
    parser.add_argument("--kind", action="append", help="ask only questions of this kind; may be repeated")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth case")
    parser.add_argument("--misses", action="store_true", help="print each question that fails")
    parser.add_argument("--ungated", action="store_true", help="use a classifier that holds nothing")
    arguments = parser.parse_args()
    options: dict[str, Any] = {"embedder": memvouch.OnnxEmbedder()}
    if arguments.ungated:
        options["classifier"] = lambda text: "none"
    for path in arguments.paths:
        print(path.name, flush=True)
        scores = Scores(arguments.misses)
        cases = json.loads(path.read_bytes()) if path.suffix == ".json" else list(scenarios(path))
        for case in cases[:: arguments.every]:
            if questions := [q for q in case["questions"] if q["kind"] in (arguments.kind or [q["kind"]])]:
                with tempfile.TemporaryDirectory() as folder:
                    told = Told(case, Path(folder, "memory.db"), options, scores)
                    for question in questions:
                        told.ask(question, scores)
                    told.store.close()
        scores.report()


if __name__ == "__main__":
    main()
