"""Reading the model-written notes and conversations in `data/`, for the benchmarks of recall."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from locomo_data import Conversation, Question, Turn
from msgspec import Struct

_OFF_TOPIC = "off topic"


class Note(Struct, frozen=True):
    text: str
    direct: str
    """A question in the note's own words."""
    oblique: str
    """One in other words."""


class Scope(Struct, frozen=True):
    name: str
    notes: list[Note]
    off_topic: list[str]


def read_notes(name: str) -> list[Scope]:
    """A line with no bars is an off-topic question, for its own scope or, in their own section, for all."""
    sections = dict(_sections(f"recall-notes-{name}.txt"))
    for_all = sections.pop(_OFF_TOPIC, [])
    return [
        Scope(
            title,
            [Note(*line.split(" | ")) for line in lines if " | " in line],
            [line for line in lines if " | " not in line] + for_all,
        )
        for title, lines in sections.items()
    ]


def translated_notes() -> dict[str, list[Note]]:
    """The held-out notes in each language. Every second one has its question in other words, and none a direct one."""
    english = [note for scope in read_notes("held-out") for note in scope.notes]
    notes = {"English": [Note(one.text, "", "" if n % 2 else one.oblique) for n, one in enumerate(english)]}
    for language, lines in _sections("recall-notes-translated.txt"):
        notes[language] = [
            Note(text, "", asked) for text, _, asked in (line.partition(" | ") for line in lines)
        ]
    return notes


def written_preferences(part: str) -> list[tuple[str, str]]:
    """Each preference, with a request on which it bears."""
    lines = dict(_sections("recall-preferences.txt"))[part]
    return [(said, asked) for said, _, asked in (line.partition(" | ") for line in lines)]


def written_conversations() -> list[Conversation]:
    files = "recall-conversations.txt", "recall-chats.txt", "recall-long-chats.txt"
    return [_conversation(title, lines) for file in files for title, lines in _sections(file)]


def _conversation(title: str, lines: list[str]) -> Conversation:
    sessions: list[list[Turn]] = []
    questions = []
    for number, line in enumerate(lines):
        if line.startswith("@ "):
            at = datetime.fromisoformat(line[2:]).replace(hour=12, tzinfo=UTC)
            sessions.append([])
        elif line.startswith("? "):
            text, tags = line[2:].split(" | ")
            questions.append(Question(text, frozenset(tags.split())))
        else:
            said, _, tag = line.partition(" #")
            sessions[-1].append(Turn(tag or str(number), *said.split(": ", 1), at))
    return Conversation(title, sessions, questions)


def _sections(file: str) -> Iterator[tuple[str, list[str]]]:
    text = (Path(__file__).parent / "data" / file).read_text(encoding="utf-8")
    for title, body in re.findall(r"^\[(.+)\]\n((?:.+\n)+)", text, re.M):
        yield title, body.splitlines()
