"""Short citations such as [2]: how a run numbers its memories, and which numbers in a text cite one.

Code and footnotes use the same brackets, and a false link would take a text back with a memory that it never used.
"""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from memvouch.model.batch import Passage
from memvouch.model.recall import REF_DIGITS, Numbering
from memvouch.model.vocabulary import Origin
from memvouch.text.patterns import regex
from memvouch.text.terms import analyse, content_terms, everyday_terms

_NUMBER = r"[1-9][0-9]{0,5}"
_MARK = rf"\[{_NUMBER}(?:, ?{_NUMBER}){{0,20}}\]"
MARKS = regex(rf"(?:{_MARK})++")
_CODE = regex(r"^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)|`[^`\n]+`", re.DOTALL | re.MULTILINE)
# A subscript, a literal, a link or a path, told by what stands next to it.
_CODE_BEFORE = regex(
    r"(?:[A-Za-z0-9_\])\\/$]|[=\[{] ?|\w\(|(?<![\w)\"'”’])\.|[\"']: ?"
    r"|\b(?:is|are|be|returns?|prints|equals|array|list|index) )\Z"
)
_CODE_AFTER = regex(r"[(\[\]}]|\.\w+\(| ?=")
_LINE_START = regex(r"(?:\A|\n)[ \t>*-]*\Z")
_LOOKED_BACK = 12
_NAMED = regex(rf"\s*#?{_NUMBER}(?:\s*,\s*{_NUMBER})*\s*|\s*(?:{_MARK}[\s,]*)+")


class Mark(NamedTuple):
    number: int
    note: str | None
    """The rest of its line, if it starts one, as the entry of a list of references does."""


class Shown:
    """Follows a transcript, to tell for each of the model's turns where its numbers can have come from."""

    def __init__(self) -> None:
        self._refs: dict[int, str] = {}
        self._others: set[int] = set()
        self._citing: dict[int, tuple[dict[int, str], bool, bool]] = {}
        self._turns = self._last_asked = 0

    def see(self, blocks: Iterable[tuple[str, Iterable[int]]]) -> None:
        self._refs |= {number: ref for ref, numbers in blocks if ref for number in numbers}

    def hear(self, turn: Passage | None, text: str) -> None:
        """Take the next message, which is no `turn` if it is not kept."""
        numbers = numbers_in(text)
        if turn is None or turn.origin is not Origin.AGENT:
            self._others.update(numbers)
        elif numbers:
            refs = {number: self._refs[number] for number in numbers if number in self._refs}
            self._citing[self._turns] = refs, len(refs) == len(numbers), not self._others.isdisjoint(numbers)
        if turn is not None:
            self._last_asked = self._turns if turn.origin is Origin.USER else self._last_asked
            self._turns += 1

    def applied_to(self, turns: list[Passage]) -> list[Passage]:
        turns = list(turns)
        for at, (refs, all_shown, ambiguous) in self._citing.items():
            in_doubt = ambiguous or (not all_shown and at < self._last_asked)
            turns[at] = replace(turns[at], refs=refs, numbers_in_doubt=in_doubt)
        return turns


def extended(numbering: Numbering, memory_ids: Iterable[str], wanted: Mapping[str, int]) -> Numbering:
    """Number those that have none: as `wanted` where that is still free. Runs that number alike get one `ref`."""
    new = [id for id in dict.fromkeys(memory_ids) if id not in numbering.numbers]
    if not new:
        return numbering
    numbers, last, named = dict(numbering.numbers), numbering.last, [numbering.ref]
    for id in sorted(new, key=lambda id: wanted.get(id, 0)):
        numbers[id] = last = max(last + 1, wanted.get(id, 0))
        named.append(f"{last}={id}")
    digest = int.from_bytes(hashlib.sha256(" ".join(named).encode()).digest())
    return Numbering(numbers, last, f"{digest % 10**REF_DIGITS:0{REF_DIGITS}}")


def named(words: str) -> list[int]:
    """Read the argument of a tool that is nothing but citations: `[2]`, `2` or `[1, 3]`."""
    return _numbers(words) if _NAMED.fullmatch(words) else []


def numbers_in(text: str) -> list[int]:
    """List the numbers in a text's prose that may be citations, each once."""
    return list(dict.fromkeys(mark.number for mark in _marks(text)))


def disarmed(text: str) -> str:
    """Space out what would pass for a citation. As a list in code or as a footnote, it still reads the same."""
    if "[" not in text:
        return text
    starts = {match.start() for match in _in_prose(text)}
    return MARKS.sub(
        lambda match: match[0].replace("[", "[ ").replace("]", " ]") if match.start() in starts else match[0],
        text,
    )


def footnotes(text: str, given: Mapping[int, str]) -> set[int]:
    """Find the numbers that a text defines for itself, as something other than the memory that has the number."""
    marks = list(_marks(text))
    inline = {mark.number for mark in marks if mark.note is None}
    return {
        number
        for number, note in marks
        if note is not None
        and (number in inline or note.startswith(":") or "://" in note)
        and not _mostly_from(note, given.get(number, ""))
    }


def cited(text: str, given: Mapping[int, str], is_only_numbering: Callable[[], bool]) -> list[int]:
    """Tell which memories a model's text cites, out of those whose words are `given` by number.

    A mark counts if the text has a word of the memory, or else if the model saw nothing else that was numbered.
    """
    own = footnotes(text, given)
    numbers = [number for number in numbers_in(text) if number not in own]
    words = _words(MARKS.sub(" ", text)) if numbers else set()
    sharing = [n for n in numbers if n in given and not words.isdisjoint(_words(given[n]))]
    if len(sharing) < len(numbers) and not own and given.keys() >= set(numbers) and is_only_numbering():
        return numbers
    return sharing


def _in_prose(text: str) -> Iterator[re.Match[str]]:
    if not MARKS.search(text):
        return
    prose = _CODE.sub(lambda code: "\0" * len(code[0]), text)
    for match in MARKS.finditer(prose):
        before = prose[max(match.start() - _LOOKED_BACK, 0) : match.start()]
        # "York[2]." ends a sentence as a citation does, and "rows[2] is" does not.
        closes = re.search(r"[^\W\d_]{2}\Z", before) and re.compile(r"[.!?](?:\s|\Z)").match(
            prose, match.end()
        )
        if (closes or not _CODE_BEFORE.search(before)) and not _CODE_AFTER.match(prose, match.end()):
            yield match


def _marks(text: str) -> Iterator[Mark]:
    for match in _in_prose(text):
        note = None
        if _LINE_START.search(text, max(match.start() - _LOOKED_BACK, 0), match.start()):
            end = text.find("\n", match.end())
            note = text[match.end() : end if end >= 0 else None]
        yield from (Mark(number, note) for number in _numbers(match[0]))


def _numbers(marks: str) -> list[int]:
    return [int(number) for number in re.findall(_NUMBER, marks)]


def _words(text: str) -> set[int]:
    return set(content_terms(analyse(text))) - everyday_terms()


def _mostly_from(note: str, memory: str) -> bool:
    words = _words(note)
    return bool(words) and 2 * len(words & _words(memory)) >= len(words)
