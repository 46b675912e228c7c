"""Evidence recall on LoCoMo through the public API, with the write gate on and one turn a memory.

    python benchmarks/locomo.py locomo.json

Each conversation is a scope. Recall@10 is the mean share of a question's evidence turns among the ten
memories returned, over categories 1 to 4. The off-topic questions are asked of every conversation.
"""

import argparse
import statistics
import tempfile
import time
from collections import defaultdict
from datetime import timedelta
from pathlib import Path

from baselines import Baselines
from locomo_data import Conversation, off_topic_questions, read_conversations

import memvouch

CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}


class Results:
    def __init__(self) -> None:
        self.recalls: dict[int, list[float]] = defaultdict(list)
        self.plain: dict[str, list[float]] = defaultdict(list)
        self.empty: list[bool] = []
        self.seconds: list[float] = []
        self.turns = self.held = 0

    def report(self) -> None:
        recalls = [recall for category in self.recalls.values() for recall in category]
        margin = 1.96 * statistics.stdev(recalls) / len(recalls) ** 0.5
        print(f"recall@10: {statistics.mean(recalls):.3f} ± {margin:.3f} (95%) on {len(recalls)} questions")
        for number, name in CATEGORIES.items():
            if found := self.recalls[number]:
                print(f"  {name}: {statistics.mean(found):.3f} on {len(found)}")
        for name, found in self.plain.items():
            print(f"by plain {name}: {statistics.mean(found):.3f}")
        print(f"turns not released by the gate: {self.held} of {self.turns}")
        print(f"off-topic questions that get nothing but the profile: {statistics.mean(self.empty):.1%}")
        p50, p95 = (1000 * statistics.quantiles(self.seconds, n=20)[at] for at in (9, 18))
        print(f"time for a recall: median {p50:.1f} ms, p95 {p95:.1f} ms")


def write(store: memvouch.Store, conversation: Conversation, form: str) -> list[memvouch.Note]:
    notes, scope = [], {"user": conversation.name}
    if form == "notes":
        for turn in conversation.turns:
            with store.run("writer", scope=scope) as run:
                said = run.observe(text := f"{turn.speaker}: {turn.text}", origin="user", at=turn.at)
                notes.append(run.remember(text, evidence=said, kind="message"))
        return notes
    for session in conversation.sessions:
        messages = [
            {"role": "user", "at": turn.at, "content": f"{turn.speaker}: {turn.text}"}
            if form == "labelled"
            else {"role": "user", "at": turn.at, "content": turn.text, "name": turn.speaker}
            for turn in session
        ]
        with store.run("writer", scope=scope) as run:
            notes += run.ingest(messages)
    return notes


def measure(conversation: Conversation, options: argparse.Namespace, folder: str, results: Results) -> None:
    now = conversation.turns[-1].at + timedelta(days=1)
    store = memvouch.open(
        Path(folder, f"{conversation.name}.db"),
        clock=lambda: now,
        embedder=options.embedder,
        reranker=options.reranker,
    )
    notes = write(store, conversation, options.form)
    turns_of = defaultdict(list)
    for turn, note in zip(conversation.turns, notes, strict=True):
        turns_of[note.id].append(turn.id)
    results.turns += len(notes)
    results.held += sum(note.state != memvouch.State.ACTIVE for note in notes)

    def recall(text: str, *, profile: bool = True) -> list[str]:
        with store.run("reader", scope={"user": conversation.name}) as run:
            start = time.perf_counter()
            found = run.recall(text, limit=10)
            results.seconds.append(time.perf_counter() - start)
        return [turn for item in found.items if profile or not item.standing for turn in turns_of[item.id]]

    recalls = [question.recall(recall(question.text)) for question in conversation.questions]
    print(f"{conversation.name}: {statistics.mean(recalls):.3f} on {len(recalls)} questions", flush=True)
    for question, share in zip(conversation.questions, recalls, strict=True):
        results.recalls[question.category].append(share)
    turns = conversation.turns
    baselines = Baselines([f"{turn.speaker}: {turn.text}" for turn in turns])
    for question in conversation.questions:
        for name, best in baselines(question.text).items():
            results.plain[name].append(question.recall(turns[at].id for at in best))
    timed = len(results.seconds)
    results.empty += [not recall(text, profile=False) for text in off_topic_questions()]
    del results.seconds[timed:]  # An empty recall is quicker, and would flatter the times.
    store.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("path", type=Path, help="LoCoMo's JSON file")
    parser.add_argument(
        "--form",
        choices=["turns", "labelled", "notes"],
        default="turns",
        help="turns: ingested, with the speaker as `name` (the default)\n"
        'labelled: ingested as "Name: text"\n'
        'notes: "Name: text" given to `remember`, each in a run of its own, so with no neighbours',
    )
    parser.add_argument(
        "--embedder", metavar="MODEL", help='a name on the Hugging Face Hub, a folder or "none"'
    )
    parser.add_argument(
        "--reranker",
        metavar="MODEL",
        nargs="?",
        type=memvouch.OnnxReranker,
        const=memvouch.OnnxReranker(),
        help="rerank, with the default cross-encoder or this one",
    )
    options = parser.parse_args()
    results = Results()
    with tempfile.TemporaryDirectory() as folder:
        for conversation in read_conversations(options.path):
            measure(conversation, options, folder, results)
    results.report()


if __name__ == "__main__":
    main()
