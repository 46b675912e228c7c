"""Reading the marked training lines, and making varied texts of them."""

import random
import re
import zlib
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from memvouch.model.attributes import CATALOGUE, OPEN

FOLDER = Path(__file__).parent
FLAGS = {"new", "also", "not", "past", "temp", "if", "ask", "other"}

_MARK = re.compile(r"\[([^\[\]|]+)\|([^\[\]|]+)\]|\{([^{}|]+)\|(topic|person)\}")
_PREFIX_WORDS = {"note", "assistant", "ask", "forget", "past", "other", "that", "all", *CATALOGUE}
_SWAPPED = {
    *("name", "home", "hometown", "employer", "job", "manager", "school", "partner", "car", "phone_model"),
    *("computer", "allergy", "medication", "doctor", "gym", "bank", "delivery_address", "billing_address"),
    *(
        "email",
        "phone",
        "plan",
        "speaks",
        "reply_language",
        "code_language",
        "framework",
        "database",
        "hosting",
    ),
    *("package_manager", "test_runner", "ci", "editor", "os", "branch", "version", "who", "date", "like"),
}
"""Attributes whose values fit each other's sentences."""
_NAMED = {"name", "home", "hometown", "employer", "manager", "partner", "gym", "bank", "plan", "car", "who"}
_SHORT = 60
_LINKS = {
    "en": (" and ", ", ", ", and "),
    "es": (" y ", ", "),
    "de": (" und ", ", "),
    "fr": (" et ", ", "),
    "zh": ("，",),
}


@dataclass(frozen=True)
class Part:
    """Some words of a line. `kind` is value, topic or person, or empty for words with no mark."""

    text: str
    kind: str = ""
    attribute: str = ""
    flags: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Line:
    parts: tuple[Part, ...]
    voice: str
    acts: frozenset[str]
    """The words of its prefix."""
    language: str
    sign: str = ""
    """Its part in a block of lines about one matter."""

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts)

    @property
    def values(self) -> list[Part]:
        return [part for part in self.parts if part.kind == "value"]

    @property
    def held_out(self) -> bool:
        """One line in twenty, by its words, so that a line stays on its side as files grow."""
        return zlib.crc32(self.text.lower().encode()) % 20 == 0


def parse(written: str, language: str) -> Line:
    prefix, _, body = written.rpartition(" :: ")
    acts = frozenset(prefix.split())
    parts, end = [], 0
    for mark in _MARK.finditer(body):
        attribute, *flags = (mark[2] or "-").split()
        if mark[1] and not (attribute in CATALOGUE and FLAGS.issuperset(flags)):
            raise ValueError(f"Unknown attribute or flag in: {written}")
        marked = Part(mark[1], "value", attribute, frozenset(flags)) if mark[1] else Part(mark[3], mark[4])
        parts += [Part(body[end : mark.start()]), marked]
        end = mark.end()
    parts.append(Part(body[end:]))
    if not acts <= _PREFIX_WORDS or any(re.search(r"[\[\]{}]", part.text) for part in parts):
        raise ValueError(f"Unknown prefix or stray bracket in: {written}")
    voice = next((voice for voice in ("note", "assistant") if voice in acts), "person")
    return Line(tuple(part for part in parts if part.text), voice, acts - {voice}, language)


def read_lines() -> list[Line]:
    lines = [
        parse(written.strip(), file.suffixes[0][1:])
        for file in sorted(FOLDER.glob("*.*.txt"))
        for written in file.read_text(encoding="utf-8").splitlines()
        if written.strip() and not written.startswith("#")
    ]
    return list(dict.fromkeys(lines))


def read_blocks() -> list[list[Line]]:
    """Read the blocks of lines about one matter each."""
    blocks = [
        [replace(parse(row[2:], file.suffixes[0][1:]), sign=row[0]) for row in block.strip().splitlines()]
        for file in sorted(FOLDER.glob("matters/*.*.txt"))
        for block in re.sub(r"(?m)^#.*\n", "", file.read_text(encoding="utf-8")).strip().split("\n\n")
    ]
    for block in blocks:
        if not re.fullmatch(r"\?=[-=>~!]+", "".join(line.sign for line in block)):
            raise ValueError(f"Wrong signs in the block that starts: {block[0].text}")
    return blocks


class Variations:
    """Makes texts of lines as people would type them: other values, no full stop, several run together."""

    def __init__(self, lines: list[Line], chance: random.Random) -> None:
        self._chance = chance
        self._small_talk = [
            line for line in lines if len(line.parts) == 1 and not line.acts and line.voice == "person"
        ]
        self._words: dict[tuple[str, str], list[str]] = defaultdict(list)
        for line in lines:
            for part in line.parts:
                self._words[self._pool(line, part)].append(part.text)

    def texts(self, lines: list[Line]) -> list[list[Line]]:
        """Return every line once, varied, in texts of one to five lines."""
        alike: dict[tuple[str, str], list[Line]] = defaultdict(list)
        for line in self._chance.sample(lines, len(lines)):
            alike[line.language, line.voice].append(self._varied(line))
        texts = []
        for group in alike.values():
            while group:
                size = self._chance.choice((1, 1, 1, 2, 2, 3, 5))
                texts.append(group[-size:])
                del group[-size:]
        return texts

    def joined(self, lines: list[Line]) -> list[Line]:
        """Make one sentence of two short lines with different attributes, for a quarter of such lines."""
        alike: dict[str, list[Line]] = defaultdict(list)
        for line in self._chance.sample(lines, len(lines)):
            is_plain = line.voice == "person" and not line.acts and not re.search("[.!?。] |[?？]", line.text)
            if is_plain and line.values and len(line.text) < _SHORT and not line.parts[0].kind:
                alike[line.language].append(line)
        return [
            self._as_one(first, second)
            for group in alike.values()
            for first, second in zip(group[::4], group[1::4], strict=False)
            if {one.attribute for one in first.values}.isdisjoint(one.attribute for one in second.values)
        ]

    def _as_one(self, first: Line, second: Line) -> Line:
        *start, end = first.parts
        opening = second.parts[0].text
        opening = opening if re.match(r"I\b", opening) else opening[0].lower() + opening[1:]
        link = Part(self._chance.choice(_LINKS[first.language]) + opening)
        parts = *start, replace(end, text=end.text.rstrip(".!。！")), link, *second.parts[1:]
        return replace(first, parts=tuple(part for part in parts if part.text))

    def block(self, block: list[Line]) -> list[list[Line]]:
        """Return a text for each line, some with small talk. A value is swapped in all of them or in none."""
        swaps: dict[str, str] = {}
        for line in block:
            for part in line.values:
                # A value that is also written in part, or unmarked, would not be swapped there.
                words = set(part.text.lower().split())
                others = (one.text for other in block for one in other.parts if one.text != part.text)
                is_free = not any(word in text.lower() for text in others for word in words)
                if part.text not in swaps:
                    is_swapped = is_free and part.attribute not in OPEN and self._chance.random() < 0.6
                    swaps[part.text] = self._swapped(line, part).text if is_swapped else part.text
        talk = [line for line in self._small_talk if line.language == block[0].language]
        texts = []
        for line in block:
            parts = [replace(part, text=swaps.get(part.text, part.text)) for part in line.parts]
            texts.append([self._loosely_typed(line, parts)])
            if line.voice == "person" and line.sign != "?" and self._chance.random() < 0.3:
                texts[-1].insert(self._chance.randrange(2), self._chance.choice(talk))
        return texts

    def _varied(self, line: Line) -> Line:
        parts = [self._swapped(line, part) if self._chance.random() < 0.6 else part for part in line.parts]
        return self._loosely_typed(line, parts)

    def _loosely_typed(self, line: Line, parts: list[Part]) -> Line:
        if self._chance.random() < 0.25 and not parts[-1].kind:
            parts[-1] = replace(
                parts[-1], text=parts[-1].text.rstrip(".?!。？") + self._chance.choice(("", "", ",", "!"))
            )
        if self._chance.random() < 0.15:
            parts = [
                part if part.kind else replace(part, text=re.sub("[,'’]", "", part.text)) for part in parts
            ]
        return replace(line, parts=tuple(part for part in parts if part.text))

    def _swapped(self, line: Line, part: Part) -> Part:
        if part.attribute in _NAMED and self._chance.random() < 0.4 and not part.text[0].islower():
            return replace(part, text=self._invented(line.language))
        if part.attribute in _SWAPPED or (part.kind == "topic" and self._chance.random() < 0.5):
            return replace(part, text=self._chance.choice(self._words[self._pool(line, part)] or [part.text]))
        if part.kind == "value":
            return replace(part, text=re.sub("[1-9]", lambda _: self._chance.choice("123456789"), part.text))
        return part

    def _invented(self, language: str) -> str:
        """Make up a name from the halves of two, so that only the words round it can tell what it names."""
        pools = (self._words[language, self._chance.choice(("home", "employer", "name"))] for _ in range(2))
        first, second = (self._chance.choice(pool).split()[-1] for pool in pools)
        return first[: len(first) // 2 + 1] + second[len(second) // 2 :].lower()

    @staticmethod
    def _pool(line: Line, part: Part) -> tuple[str, str]:
        """A topic is swapped only for one that has the same kinds of value."""
        kinds = sorted(OPEN & {*line.acts, *(value.attribute for value in line.values)})
        return line.language, part.attribute or " ".join([part.kind, *kinds])
