"""Writing marked lines from the patterns in `patterns/`, whose format README.md gives."""

import random
import re
from collections import defaultdict

from training.assertions.lines import FOLDER, Line, parse

_PATTERNS = FOLDER / "patterns"
_CHOICE = re.compile(r"<([^<>]*)>")
_VARIABLE = re.compile(r"%([a-z]+)")
_MARKED_SHARE = 0.3
"""How often a value comes from the marked lines, where the patterns have a list of their own too."""


class Patterns:
    """The patterns of one language."""

    def __init__(self, language: str, lines: list[Line], chance: random.Random) -> None:
        self._language, self._chance = language, chance
        self._marked: dict[str, list[str]] = defaultdict(list)
        for value in (value for line in lines if line.language == language for value in line.values):
            self._marked[value.attribute].append(value.text)
        self._lists: dict[str, list[str]] = {}
        self._patterns: list[str] = []
        for file in (_PATTERNS / "shared.txt", *sorted(_PATTERNS.glob(f"*.{language}.txt"))):
            for row in file.read_text(encoding="utf-8").splitlines():
                if listed := re.fullmatch(r"@(\w+) =(.*)", row):
                    self._lists[listed[1]] = [one.strip() for one in re.split(r"(?<= );(?= |$)", listed[2])]
                elif counted := re.fullmatch(r"(\d+) x (.*)", row):
                    self._patterns += [counted[2]] * int(counted[1])
        names = sorted({*self._lists, *self._marked}, key=len, reverse=True)
        self._name = re.compile(f"@({'|'.join(names)})")

    def lines(self) -> list[Line]:
        return [parse(self._written(pattern), self._language) for pattern in self._patterns]

    def _written(self, pattern: str) -> str:
        bound: dict[str, str] = {}

        def variable(found: re.Match[str]) -> str:
            if found[1] not in bound:
                bound[found[1]] = self._written(f"@{found[1]}").lower()
            return bound[found[1]]

        text = pattern
        while True:
            before, text = text, _VARIABLE.sub(variable, text)
            while _CHOICE.search(text):
                text = _CHOICE.sub(lambda found: self._chance.choice(found[1].split(";")), text)
            text = self._name.sub(self._one_of, text)
            if text == before:
                break
        if "@" in text:
            raise ValueError(f"Unknown list in: {text}")
        text = re.sub(r" +([.,!|]|$)", r"\1", re.sub(" +", " ", text.strip())).replace("§", "@")
        return re.sub(r"^((?:.* :: )?[\[{¿]?)(\w)", lambda found: found[1] + found[2].upper(), text)

    def _one_of(self, found: re.Match[str]) -> str:
        listed, marked = self._lists.get(found[1]), self._marked.get(found[1])
        if marked and (not listed or self._chance.random() < _MARKED_SHARE):
            return self._chance.choice(marked).replace("@", "§")
        return self._chance.choice(self._lists[found[1]])


def patterned(lines: list[Line], chance: random.Random) -> list[Line]:
    """Write a fresh set of lines in every language, with some of the values of these marked ones."""
    languages = sorted({line.language for line in lines})
    return [line for language in languages for line in Patterns(language, lines, chance).lines()]
