"""Scoring a reader on marked lines that it was not trained on."""

from collections import Counter, defaultdict
from itertools import product, starmap

from memvouch.model.assertions import Assertion, Change, Holds, Sense, Utterance, Voice
from memvouch.model.attributes import CATALOGUE
from memvouch.rules.statements import chance_of_replacing, compared
from memvouch.understanding.assertions.reader import AssertionReader
from training.assertions.lines import Line, Part

_HOLDS = {"past": Holds.PAST, "temp": Holds.TEMPORARY, "if": Holds.CONDITIONAL, "ask": Holds.ASKED}
_CHANGES = {"new": Change.REPLACES, "also": Change.ADDS}


def holds_of(part: Part) -> Holds:
    return next((holds for flag, holds in _HOLDS.items() if flag in part.flags), Holds.NOW)


def change_of(part: Part) -> Change:
    return next((change for flag, change in _CHANGES.items() if flag in part.flags), Change.UNSAID)


def _same_value(found: Assertion, wanted: Part) -> bool:
    overlap = found.value in wanted.text or wanted.text in found.value
    return found.attribute == wanted.attribute and (
        overlap or wanted.attribute in ("reply_style", "constraint")
    )


def _same_flags(found: Assertion, wanted: Part) -> bool:
    flags = holds_of(wanted), "not" not in wanted.flags, "other" in wanted.flags
    return (found.holds, found.affirmed, bool(found.subject)) == flags


def outcomes(line: Line, sense: Sense) -> list[tuple[str, bool]]:
    """Return each measure that a line bears on, and whether its reading counts towards it."""
    results = []
    for value in line.values:
        found = [one for one in sense.assertions if _same_value(one, value)]
        results.append(("values found, with their attribute", bool(found)))
        if found:
            results.append(
                ("  of those, with the right time, denial and owner", _same_flags(found[0], value))
            )
        if CATALOGUE[value.attribute].standing and value.flags <= {"new", "also", "not"}:
            results.append(("standing wishes and needs found", any(one.standing for one in sense.assertions)))
    for one in sense.assertions:
        results.append(
            ("readings that are marked values", any(_same_value(one, value) for value in line.values))
        )
    if not line.values:
        results.append(("lines with no value that get a reading", bool(sense.assertions)))
    if "ask" in line.acts:
        results.append(
            ("questions given an attribute of theirs", any(e.attribute in line.acts for e in sense.enquiries))
        )
    name = (
        "requests to forget found" if "forget" in line.acts else "other lines taken for a request to forget"
    )
    return [*results, (name, sense.forget is not None)]


def replacements(block: list[Line], senses: list[Sense]) -> list[tuple[str, bool]]:
    """Judge each later line of a block against the first value, by their statements alone."""
    question = next(iter(senses[0].statements), None)
    first, *later = (
        [compared(one, line.text, sense, question) for one in sense.statements]
        for line, sense in zip(block[1:], senses[1:], strict=True)
    )
    results = []
    for line, sentences in zip(block[2:], later, strict=True):
        chances = starmap(chance_of_replacing, product(sentences, first))
        results.append((f"lines with the sign {line.sign} taken to replace", max(chances, default=0) >= 0.5))
    return results


def report(reader: AssertionReader, lines: list[Line], blocks: list[list[Line]]) -> None:
    def read(line: Line) -> Sense:
        return reader.read(
            Utterance(line.text, Voice.QUESTION if "ask" in line.acts else Voice(line.voice)), {}
        )

    counts: dict[str, Counter[tuple[bool, bool]]] = defaultdict(Counter)
    results = [(line, outcomes(line, read(line))) for line in lines]
    results += [(block[0], replacements(block, list(map(read, block)))) for block in blocks]
    for line, found in results:
        for name, counted in found:
            counts[name][line.language == "en", counted] += 1
    print(f"{len(lines)} lines{'English':>56}{'others':>16}")
    for name, count in sorted(counts.items(), key=lambda item: item[0].strip()):
        totals = {english: count[english, True] + count[english, False] for english in (True, False)}
        shares = (
            f"{count[english, True] / max(total, 1):8.1%} of {total:<4}" for english, total in totals.items()
        )
        print(f"{name:52}", *shares)
