"""Recognising a new note among the stored ones that search proposes: an echo, a restatement or a return."""

import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from itertools import islice

from msgspec.structs import replace

from memvouch.model.batch import Loaded
from memvouch.model.memory import Content, Record
from memvouch.model.vocabulary import State
from memvouch.rules import citations, excerpts, life, rendering
from memvouch.rules.likeness import corrects
from memvouch.rules.rendering import wording
from memvouch.rules.scope import about_the_same, contains

# An agent that repeats itself must not build a chain that every recall has to walk.
_MOST_RESTATED = 5
_DEEPEST_RESTATED = 8
_COMPARED_WORDS = 2_000


def said_back(turn: Content, cited: Sequence[Record]) -> Record | None:
    """The memory of which a turn is only the recalled line, if it says nothing besides such lines."""
    if not cited:
        return None
    rest = wording(citations.MARKS.sub(" ", turn.text))
    for record in cited:
        content, reviewed = record.content, record.reviewed
        rest = _without_excerpts(rest, turn.text, record)
        for line in (
            rendering.render(content, reviewed),
            rendering.line(content, reviewed),
            rendering.day(content),
        ):
            rest = rest.replace(wording(citations.MARKS.sub(" ", line)), "")
    return cited[0] if not any(map(str.isalnum, rest)) else None


def _without_excerpts(rest: str, said: str, record: Record) -> str:
    if rendering.EXCERPT not in said:
        return rest
    bare = replace(record.content, text="", conditions={})
    whole = rendering.line(record.content, record.reviewed)
    for form in rendering.render, rendering.line:
        lead = form(bare, record.reviewed, excerpt=True)
        for words in re.findall(rf"{re.escape(lead)}(.*(?:\n\|.*)*)", said):
            if excerpts.is_of(words, whole):
                rest = rest.replace(wording(citations.MARKS.sub(" ", lead + words)), "")
    return rest


def restated(content: Content, resembled: Iterable[Record], labels: frozenset[str]) -> list[Record]:
    """Only among what the run could have read, so that a link never reveals a hidden memory."""

    def counts(record: Record) -> bool:
        # A key's old value that is written again contends for the key, and does not stand on its own past.
        stands = record.state in life.LIVE | life.WAITING or (
            record.state is State.SUPERSEDED and content.key is None
        )
        return (
            stands
            and record.intact
            and record.content.depth < _DEEPEST_RESTATED
            and record.audience <= labels
            and about_the_same(content.about, record.content.about)
            and not corrects(content.text, record.content.text)
        )

    distinct = {record.id: record for record in resembled}
    return list(islice(filter(counts, distinct.values()), _MOST_RESTATED))


def history_of(content: Content, refused: Sequence[str], loaded: Loaded) -> tuple[bool, set[str]]:
    """Whether something like it was refused where it would apply, and the labels that its very words were given."""
    alike = [
        record
        for record in (loaded.records[id] for id in refused if id in loaded.records)
        if contains(loaded.run_scope, record.content.scope) or contains(record.content.scope, content.scope)
    ]
    labels = {
        label
        for record in alike
        if any(wording(old.text) == wording(content.text) for old in loaded.revisions.get(record.id, ()))
        for label in record.audience
    }
    return any(came_back(content.text, record) for record in alike), labels


def came_back(text: str, alike: Record) -> bool:
    """Of a text that resembles some wording of a memory: whether it brings back what a person turned down.

    While the memory stands, its correction resembles what it corrected, so the nearer of the two decides.
    """
    present = alike.content.text
    former = [old for old in alike.marks.former_texts if not corrects(text, old)]
    if alike.marks.refused:
        return bool(former) or not corrects(text, present)
    if wording(text) == wording(present):
        return False
    return any(_likeness(text, old) > _likeness(text, present) for old in former)


def _likeness(one: str, other: str) -> float:
    ours, theirs = (sorted(wording(text).split()[:_COMPARED_WORDS]) for text in (one, other))
    return SequenceMatcher(None, ours, theirs).ratio()
