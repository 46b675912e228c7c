"""Cutting a text into pieces for a template to mark. No markup is made here, so none can be got wrong."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from memvouch.console import wording
from memvouch.model.memory import RevisionFields
from memvouch.rules.rendering import visible

_TOKEN = re.compile(r"\s+|\w+|⟨U\+\w+⟩|.")
_MOST_TOKENS_COMPARED = 4000
"""Comparing takes time with the square of the length."""
_NOT_COMPARED = ("id", "revision", "written_at", "editor", "risk_words")


class Piece(NamedTuple):
    text: str
    tag: Literal["", "mark", "del", "ins"] = ""


class Change(NamedTuple):
    field: str
    pieces: list[Piece]


def marked(text: str, words: Sequence[str]) -> list[Piece]:
    # Hidden characters are written out first: whether one counts as hidden depends on its neighbours.
    text, wanted = visible(text), sorted({visible(word) for word in words if word}, key=len, reverse=True)
    if not wanted:
        return [Piece(text)]
    either = "|".join(map(re.escape, wanted))
    parts = re.split(f"(?<![A-Za-z])({either})(?![A-Za-z])", text, flags=re.IGNORECASE)
    return [Piece(part, "mark" if number % 2 else "") for number, part in enumerate(parts) if part]


def changes(before: RevisionFields, after: RevisionFields) -> list[Change]:
    """Every field that differs, the text first."""
    found = []
    for name in RevisionFields.__struct_fields__:
        old, new = getattr(before, name), getattr(after, name)
        if old != new and name not in _NOT_COMPARED:
            old, new = wording.field(name, old), wording.field(name, new)
            found.append(Change(name, difference(old, new) if name == "text" else list(_replaced(old, new))))
    return found


def difference(old: str, new: str) -> list[Piece]:
    return list(_by_word(visible(old), visible(new)))


def _replaced(old: str, new: str) -> Iterator[Piece]:
    return (piece for piece in (Piece(old, "del"), Piece(new, "ins")) if piece.text)


def _by_word(old: str, new: str) -> Iterator[Piece]:
    a, b = _TOKEN.findall(old), _TOKEN.findall(new)
    if len(a) + len(b) > _MOST_TOKENS_COMPARED:
        yield from _replaced(old, new)
        return
    for operation, a_start, a_end, b_start, b_end in SequenceMatcher(str.isspace, a, b).get_opcodes():
        was, now = "".join(a[a_start:a_end]), "".join(b[b_start:b_end])
        yield from [Piece(now)] if operation == "equal" else _replaced(was, now)
