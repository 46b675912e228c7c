"""Measures the built-in reader by itself: its verdicts on pairs of turns, and the time that it adds.

python benchmarks/reader.py [--scenarios FILE] [--chats FILE] [--errors]
"""

import argparse
import json
import time
from collections import defaultdict
from itertools import product
from pathlib import Path

from memvouch.engine.readers import Vectors
from memvouch.engine.senses import Senses
from memvouch.inference.embedding import OnnxEmbedder
from memvouch.model.assertions import Sense, Utterance, Voice
from memvouch.model.attributes import CATALOGUE
from memvouch.rules.updates import Outdates, outdates

DATA = Path(__file__).with_name("data")
EMBEDDER = OnnxEmbedder()
VECTORS = Vectors(EMBEDDER)
SENSES = Senses(VECTORS, EMBEDDER, on=True)


def read(*texts: str, voice: Voice = Voice.PERSON) -> list[Sense]:
    return list(SENSES.with_vectors(texts, [Utterance(text, voice) for text in texts], {})[1])


def verdict(later: Sense, earlier: Sense) -> Outdates:
    return max(
        (outdates(*pair) for pair in product(later.assertions, earlier.assertions)), default=Outdates.NO
    )


def is_standing(sense: Sense) -> bool:
    return any(one.standing and not one.subject for one in sense.assertions)


def answers(sense: Sense, question: Sense) -> bool:
    asked = {
        name for one in question.enquiries for name in (one.attribute, *CATALOGUE[one.attribute].answered_by)
    }
    return any(one.attribute in asked for one in sense.assertions)


def scenarios(path: Path) -> list[tuple[str, bool, list[str]]]:
    """Return each measure of each scenario, whether the reader met it, and the turns that it read."""
    results = []
    for line in path.read_text(encoding="utf-8").splitlines():
        if not line.strip() or line.startswith("#"):
            continue
        kind, _, *turns = line.split(" | ")
        if kind in ("update", "both"):
            earlier, later = read(*turns[:2])
            sure = verdict(later, earlier) is Outdates.SURE
            name = "updates found" if kind == "update" else "both-true pairs left alone"
            results.append((name, sure == (kind == "update"), turns[:2]))
            if kind == "update":
                met = answers(later, *read(turns[2], voice=Voice.QUESTION))
                results.append(("questions that ask for the update's attribute", met, turns[1:]))
        elif kind == "standing":
            results.append(("standing needs and instructions found", is_standing(*read(turns[0])), turns[:1]))
        else:
            forgets = read(turns[2])[0].forget is not None
            name = "requests to forget found" if kind == "forget" else "lookalikes of them left alone"
            results.append((name, forgets == (kind == "forget"), turns[2:3]))
    return results


def chats(path: Path) -> list[tuple[str, bool, list[str]]]:
    """Measure on whole chats, whose questions name the turns with an old and a new value, or a lasting wish."""
    results = []
    for case in json.loads(path.read_text(encoding="utf-8")):
        turns = [turn for conversation in case["conversations"] for turn in conversation]
        said = {at: turn["content"] for at, turn in enumerate(turns) if turn["role"] == "user"}
        senses = dict(zip(said, read(*said.values()), strict=True))
        for question in case["questions"]:
            new = [at for at in question["turns"] if at in said]
            if question["kind"] == "update":
                old = [at for at in question["old"] if at in said]
                found = any(verdict(senses[a], senses[b]) is Outdates.SURE for a, b in product(new, old))
                results.append(("chats: updates found", found, [said[at] for at in old + new]))
            elif question["kind"] in ("standing", "request"):
                found = any(is_standing(senses[at]) for at in new)
                results.append(("chats: lasting wishes found", found, [said[at] for at in new]))
        for at, sense in senses.items():
            later = (other for after, other in senses.items() if after > at and senses[after] != sense)
            outdated = any(verdict(other, sense) is Outdates.SURE for other in later)
            results.append(("chats: turns that nothing outdates", not outdated, []))
            results.append(("chats: turns with nothing standing", not is_standing(sense), []))
            results.append(("chats: turns with no request to forget", not sense.forget, [said[at]]))
    return results


def added_time(utterances: list[Utterance]) -> float:
    """Return the processor time of reading as a share of that of embedding, in alternating batches."""
    spent = [0.0, 0.0]
    for start in range(0, len(utterances), 7):
        batch = utterances[start : start + 7]
        texts = [utterance.text for utterance in batch]
        for at, beside in enumerate(([None] * len(batch), batch)):
            began = time.process_time()
            SENSES.with_vectors(texts, beside, {})
            spent[at] += time.process_time() - began
    return spent[1] / spent[0] - 1


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--scenarios", type=Path, default=DATA / "conversation-tuning.txt")
    options.add_argument("--chats", type=Path, help="a JSON file of whole chats with questions")
    options.add_argument("--errors", action="store_true", help="show each miss, with its readings")
    chosen = options.parse_args()
    results = chats(chosen.chats) if chosen.chats else scenarios(chosen.scenarios)
    counts = defaultdict(list)
    for name, met, turns in results:
        counts[name].append(met)
        if chosen.errors and turns and not met:
            print(name)
            for turn, sense in zip(turns, read(*turns), strict=True):
                print(
                    f"  {turn[:400]!r}", *(f"\n      {one}" for one in sense.assertions), sense.forget or ""
                )
    for name, met in counts.items():
        print(f"{name:48}{sum(met) / len(met):7.1%} of {len(met)}")
    if chosen.chats:
        cases = json.loads(chosen.chats.read_text(encoding="utf-8"))
        turns = [turn for case in cases for conversation in case["conversations"] for turn in conversation]
        voices = {"user": Voice.PERSON, "assistant": Voice.ASSISTANT}
        utterances = [
            Utterance(turn["content"], voices[turn["role"]]) for turn in turns[:: len(turns) // 300 + 1]
        ]
    else:
        utterances = [Utterance(turn) for _, _, turns in results for turn in turns]
    print(f"{'time added to that of embedding':48}{added_time(utterances):7.1%}")


if __name__ == "__main__":
    main()
