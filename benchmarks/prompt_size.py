"""The share of a prompt's tokens that is not memory text, through the public API with default settings.

    python benchmarks/prompt_size.py locomo.json realtalk.json updates.json --tokenizer o200k_base

A file is LoCoMo, or a list of cases with `conversations` and `questions`. Each case is ingested as raw turns, and
its first questions are asked with `limit=10`, each in a run of its own. The tokenizer is one of tiktoken's.
"""

import argparse
import json
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import tiktoken
from locomo_data import read_conversations

import memvouch

Case = tuple[list[list[dict[str, Any]]], list[str]]


def cases_in(path: Path) -> Iterator[Case]:
    listed = json.loads(path.read_bytes())
    if "conversations" in listed[0]:
        yield from ((case["conversations"], [one["text"] for one in case["questions"]]) for case in listed)
        return
    for talk in read_conversations(path):
        sessions = [
            [{"role": "user", "name": turn.speaker, "content": turn.text, "at": turn.at} for turn in session]
            for session in talk.sessions
        ]
        yield sessions, [question.text for question in talk.questions]


def recalls_of(case: Case, questions: int) -> Iterator[memvouch.Recall]:
    with tempfile.TemporaryDirectory() as folder, memvouch.open(Path(folder) / "memory.db") as store:
        for conversation in case[0]:
            with store.run("writer", scope={"user": "one"}) as run:
                written = run.ingest(conversation)
        last = max(memory.observed_at for memory in written)
        for question in case[1][:questions]:
            with store.run("reader", scope={"user": "one"}) as run:
                yield run.recall(question, limit=10, as_of=last)


def report(name: str, recalls: list[memvouch.Recall], count: Callable[[str], int]) -> None:
    items = [
        item for found in recalls for item in (*found.items, *(q.item for q in found.questions if q.item))
    ]
    tokens = sum(count(found.prompt()) for found in recalls)
    text = sum(count(item.text) for item in items)
    print(
        f"{name}: {1 - text / tokens:.1%} is not memory text. {len(recalls)} prompts, with a mean of "
        f"{tokens / len(recalls):.0f} tokens and {len(items) / len(recalls):.1f} notes of {text / len(items):.0f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--tokenizer", default="o200k_base")
    parser.add_argument("--cases", type=int, default=2, help="of each file")
    parser.add_argument("--questions", type=int, default=50, help="of each case")
    options = parser.parse_args()
    encoding = tiktoken.get_encoding(options.tokenizer)
    for path in options.files:
        cases = list(cases_in(path))[: options.cases]
        recalls = [found for case in cases for found in recalls_of(case, options.questions) if found.prompt()]
        report(path.name, recalls, lambda text: len(encoding.encode_ordinary(text)))


if __name__ == "__main__":
    main()
