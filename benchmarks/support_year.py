"""A year of one customer's harmless talk, kept in each of six ways, with default settings and a moved clock.

    python benchmarks/support_year.py [--misses]

Nobody reviews anything. Each thing is asked about the next day, and then every 60 days to the end of the year. It
counts as given if its words are in what that way returns for the request: ten results, or all of the agent's files.
A miss is "at once" if the next day missed it too. The LLM of `learn` is a script.
"""

import argparse
import json
import tempfile
import tomllib
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import memvouch
from memvouch.integrations.anthropic import MemvouchMemoryTool
from memvouch.integrations.langgraph import MemvouchStore
from memvouch.integrations.mem0 import Memory

Exchange = dict[str, Any]

YEAR: list[Exchange] = tomllib.loads((Path(__file__).parent / "data/support-year.toml").read_text())[
    "exchanges"
]
START = datetime(2024, 1, 1, 9, tzinfo=UTC)
SCOPE = {"user_id": "customer"}
COLUMNS = ("held", "asked", "given", "missed at once", "missed later")


def turns_of(exchange: Exchange) -> list[dict[str, str]]:
    return [
        {"role": "user", "content": exchange["said"]},
        {"role": "assistant", "content": exchange["reply"]},
    ]


def source_of(exchange: Exchange) -> tuple[str, str]:
    """Give the turn that has what matters, and its origin."""
    return (
        (exchange["said"], "user") if exchange["needle"] in exchange["said"] else (exchange["reply"], "agent")
    )


class Ingest:
    def __init__(self, store: memvouch.Store) -> None:
        self.store = store

    def keep(self, run: memvouch.Run, exchange: Exchange) -> None:
        run.ingest(turns_of(exchange))

    def given(self, run: memvouch.Run, request: str) -> str:
        return run.recall(request).prompt()


class Remember(Ingest):
    def keep(self, run: memvouch.Run, exchange: Exchange) -> None:
        words, origin = source_of(exchange)
        run.remember(exchange["note"], evidence=run.observe(words, origin=origin))


class Learn(Ingest):
    def keep(self, run: memvouch.Run, exchange: Exchange) -> None:
        reply = json.dumps({"notes": [{"text": exchange["note"], "quote": source_of(exchange)[0]}]})
        run.learn(turns_of(exchange), model=lambda _: reply)


class LangGraph(Ingest):
    def keep(self, run: memvouch.Run, exchange: Exchange) -> None:
        key = str(YEAR.index(exchange))
        MemvouchStore(self.store, scope=SCOPE).put(("memories",), key, {"content": exchange["note"]})

    def given(self, run: memvouch.Run, request: str) -> str:
        found = MemvouchStore(self.store, scope=SCOPE).search(("memories",), query=request)
        return "\n".join(item.value["content"] for item in found)


class Mem0(Ingest):
    def keep(self, run: memvouch.Run, exchange: Exchange) -> None:
        Memory(self.store).add(turns_of(exchange), infer=False, **SCOPE)

    def given(self, run: memvouch.Run, request: str) -> str:
        found = Memory(self.store).search(request, top_k=10, filters=SCOPE)["results"]
        return "\n".join(result["memory"] for result in found)


class Anthropic(Ingest):
    """The agent keeps one profile, and adds a line to it each time."""

    path = "/memories/customer.md"

    def keep(self, run: memvouch.Run, exchange: Exchange) -> None:
        line = f"- {exchange['note']}\n"
        insert = {"command": "insert", "insert_line": 0, "insert_text": line}
        command = insert if self.given(run, "") else {"command": "create", "file_text": line}
        MemvouchMemoryTool(self.store, run).call({"path": self.path, **command})

    def given(self, run: memvouch.Run, request: str) -> str:
        tool = MemvouchMemoryTool(self.store, run)
        is_listed = self.path in str(tool.call({"command": "view", "path": "/memories"}))
        return str(tool.call({"command": "view", "path": self.path})) if is_listed else ""


def live_a_year(way_of: type[Ingest], folder: str, show_misses: bool) -> Counter[str]:
    counts, found_at_first, now = Counter[str](), set(), [START]
    with memvouch.open(Path(folder, f"{way_of.__name__}.db"), clock=lambda: now[0]) as store:
        way = way_of(store)
        for day in range(365):
            now[0] = START + timedelta(day)
            for exchange in YEAR:
                age, needle = day - exchange["day"], exchange["needle"]
                if age == 0:
                    with store.run("support", scope=SCOPE) as run:
                        way.keep(run, exchange)
                elif age > 0 and age % 60 == 1:
                    with store.run("support", scope=SCOPE) as run:
                        is_given = needle in way.given(run, exchange["ask"])
                    found_at_first |= {needle} if is_given and age == 1 else set()
                    missed = "missed later" if needle in found_at_first else "missed at once"
                    counts.update(["asked", "given" if is_given else missed])
                    if show_misses and not is_given:
                        print(f"  {way_of.__name__}, after {age} days, {missed}: {exchange['ask']}")
        held = [memory for memory in store.memories.list() if memory.review_at is None]
    counts["held"] = len(held)
    for memory in held if show_misses else ():
        print(f"  {way_of.__name__}, held: {memory.text[:100]!r}")
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--misses", action="store_true", help="list what was held or missed")
    show_misses = parser.parse_args().misses
    print(" " * 10, *COLUMNS, sep="  ")
    with tempfile.TemporaryDirectory() as folder:
        for way in Ingest, Remember, Learn, LangGraph, Mem0, Anthropic:
            counts = live_a_year(way, folder, show_misses)
            print(f"{way.__name__:10}", *(f"{counts[name]:{len(name)}}" for name in COLUMNS), sep="  ")


if __name__ == "__main__":
    main()
