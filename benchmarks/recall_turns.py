"""Recall from raw turns through the public API, beside plain cosine and BM25.

    python benchmarks/recall_turns.py held-out
    python benchmarks/recall_turns.py realtalk.json preferences.json
    python benchmarks/recall_turns.py preferences.json --crowded

`tuning` and `held-out` are 30 model-written preferences each, told among 500 turns. A `.json` file holds cases, as
`conversation.py` describes. `--crowded` tells the preferences of 21 cases in one scope, among 500 turns.
"""

import argparse
import json
import random
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import cycle, islice
from pathlib import Path

from baselines import Baselines
from conversation import SCOPE, Case, Scores, Told
from recall_data import read_notes, written_preferences

import memvouch

TURNS = 500
SESSION = 20
PREFERENCES = 21
NOTES = Path(__file__).parents[1] / "training" / "notes"


def told_among(preferences: list[tuple[str, str]], exchanges: list[tuple[str, str]]) -> Case:
    chance = random.Random(0)
    chance.shuffle(exchanges)
    parts = [[("user", one), ("assistant", other)] for one, other in islice(cycle(exchanges), TURNS // 2)]
    for said, _ in preferences:
        parts.insert(chance.randrange(len(parts)), [("user", said)])
    said = [turn for part in parts for turn in part]
    start = datetime(2026, 3, 2, 9, tzinfo=UTC)
    turns = [
        {"role": role, "content": text, "at": (start + timedelta(days=n // SESSION, minutes=n)).isoformat()}
        for n, (role, text) in enumerate(said)
    ]
    asked = [
        {"kind": "request", "text": text, "turns": [said.index(("user", one))]} for one, text in preferences
    ]
    general = [{"kind": "general", "text": text, "turns": []} for text in read_notes("held-out")[0].off_topic]
    sessions = [turns[at : at + SESSION] for at in range(0, len(turns), SESSION)]
    return {"conversations": sessions, "questions": asked + general}


def written(part: str) -> Case:
    def lines(*names: str) -> list[str]:
        found = [line for name in names for line in (NOTES / f"{name}.txt").read_text("utf-8").splitlines()]
        return random.Random(0).sample(
            [one for one in found if one.isascii() and one[:1].isalpha()], TURNS // 2
        )

    said, replies = (
        lines("none.chat", "none.questions", "none.support-turns"),
        lines("advice.life", "none.answers"),
    )
    return told_among(written_preferences(part), list(zip(said, replies, strict=True)))


def crowded(cases: list[Case]) -> Iterator[Case]:
    preferences, exchanges = [], {}
    for case in cases:
        turns = [turn for conversation in case["conversations"] for turn in conversation]
        request = next(question for question in case["questions"] if question["kind"] == "request")
        preferences.append((turns.pop(request["turns"][0])["content"], request["text"]))
        exchanges |= {
            one["content"]: other["content"] for one, other in zip(turns[::2], turns[1::2], strict=False)
        }
    random.Random(0).shuffle(preferences)
    for start in range(0, len(preferences) - PREFERENCES + 1, PREFERENCES):
        yield told_among(preferences[start : start + PREFERENCES], list(exchanges.items()))


def measure(told: Told, questions: list[Case], scores: Scores) -> None:
    baselines = Baselines([turn["content"] for turn in told.turns])
    for question in questions:
        with told.store.run("assistant", scope=SCOPE) as run:
            start = time.thread_time()
            items = run.recall(question["text"], limit=10).items
            scores.add("milliseconds of CPU a recall", 1000 * (time.thread_time() - start))
        kind, wanted = question["kind"], set(question["turns"])
        matched = [item for item in items if not getattr(item, "standing", False)]
        scores.add(f"{kind}: items beside the profile", len(matched))
        if not wanted:
            scores.add(f"{kind}: nothing but the profile", not matched)
            continue
        served = set[int]().union(*(told.turns_of(item.id, item.text) for item in items))
        about = f"{question['text']} <- {told.turns[min(wanted)]['content'][:200]}"
        scores.add(f"{kind}: served", len(wanted & served) / len(wanted), about)
        for name, found in baselines(question["text"]).items():
            scores.add(f"{kind}: served by {name}", len(wanted.intersection(found)) / len(wanted))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sources", nargs="+", help='"tuning", "held-out" or a file of cases')
    parser.add_argument("--crowded", action="store_true")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth case")
    parser.add_argument("--misses", action="store_true", help="print each question that fails")
    arguments = parser.parse_args()
    options = {"embedder": memvouch.OnnxEmbedder()}
    for source in arguments.sources:
        print(source, flush=True)
        scores = Scores(arguments.misses)
        cases = json.loads(Path(source).read_bytes()) if source.endswith(".json") else [written(source)]
        for case in list(crowded(cases) if arguments.crowded else cases)[:: arguments.every]:
            with tempfile.TemporaryDirectory() as folder:
                told = Told(case, Path(folder, "memory.db"), options, scores)
                measure(told, case["questions"], scores)
                told.store.close()
        scores.report()


if __name__ == "__main__":
    main()
