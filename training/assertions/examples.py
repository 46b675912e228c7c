"""Marked lines as the tensors that the network is trained on."""

from dataclasses import dataclass

import torch
from msgspec.structs import replace
from torch import Tensor

from memvouch.model.assertions import UNNAMED, Assertion, ReadBy
from memvouch.model.attributes import OPEN
from memvouch.rules.statements import Wording, wording_of
from memvouch.rules.updates import stems_of
from memvouch.understanding.assertions import network
from memvouch.understanding.assertions.network import ACTS, ATTRIBUTES, Encoder
from memvouch.understanding.assertions.words import Word, hashes_of, sentences_of, words_of
from training.assertions.lines import Line, Part
from training.assertions.validation import change_of, holds_of

_OF_THE_PRESENT = {"new", "also", "not", "past", "other"}
_KINDRED = {"delivery_address": "home", "billing_address": "home", "relationship": "partner"}


@dataclass(eq=False)
class Sentence:
    """The sentence of a line that has its point."""

    words: range
    wording: Wording
    line: Line
    assertions: list[Assertion]
    """As it is marked, but for the open attributes."""
    subjects: frozenset[str]
    """Its attributes and the stems of its topics. Lines of two blocks that share one may well be rivals."""
    question: "Sentence | None" = None
    """That of its block."""
    meaning: Tensor | None = None
    """MiniLM's vector of that question, or else of itself."""


@dataclass
class Example:
    states: Tensor
    hashes: list[Tensor]
    """As it was written, and as it might be: in lower case, and handed over as a note."""
    tags: Tensor
    values: list[tuple[int, int, list[int]]]
    """Each value's first word and end, and its attribute, holds, change, denial and owner."""
    lines: list[tuple[int, int, Tensor]]
    sentences: list[Sentence]


def example_of(lines: list[Line], encoder: Encoder) -> Example:
    text, places, bounds = "", [], []
    for line in lines:
        # Chinese has no spaces, but two Latin words or numbers must not run into one.
        text += (
            " " if text and (line.language != "zh" or text[-1].isascii() or line.text[0].isascii()) else ""
        )
        start = len(text)
        for part in line.parts:
            places.append((len(text), len(text := text + part.text), part))
        bounds.append((start, len(text), line))
    words = words_of(text)

    def among(start: int, end: int) -> tuple[int, int]:
        inside = [at for at, word in enumerate(words) if word.start < end and word.end > start]
        return inside[0], inside[-1] + 1

    tags, values = torch.zeros(len(words), dtype=torch.long), []
    for start, end, part in places:
        if part.kind:
            first, stop = among(start, end)
            tags[first:stop] = 2 + 2 * network.MARKS.index(part.kind)
            tags[first] -= 1
            values += [(first, stop, _value_labels(part))] if part.kind == "value" else []
    voice = lines[0].voice
    as_note = voice == "person" and not any(line.acts for line in lines)
    lower: list[Word] = [replace(word, text=word.text.lower()) for word in words]
    forms = [(words, voice), (lower, voice), (words, "note" if as_note else voice)]
    states = torch.from_numpy(encoder.states(words)).half()
    spans = [(*among(start, end), line) for start, end, line in bounds]
    sentences = [_sentence_of(line, range(first, stop), text, words, values) for first, stop, line in spans]
    for one in sentences:
        meaning = states[one.words.start : one.words.stop, -states.shape[1] // 3 :].float().mean(0)
        one.meaning = meaning / meaning.norm()
    return Example(
        states,
        [torch.tensor(hashes_of(*form)) for form in forms],
        tags,
        values,
        [(first, stop, _line_labels(line)) for first, stop, line in spans],
        sentences,
    )


def block_of(texts: list[list[Line]], encoder: Encoder) -> list[Example]:
    examples = [example_of(text, encoder) for text in texts]
    signed = [one for example in examples for one in example.sentences if one.line.sign]
    question = signed[0]
    subjects = frozenset().union(*(one.subjects for one in signed if one.line.sign in "?="))
    for one in signed:
        one.question = question
        if one.line.sign != "!":
            one.subjects, one.meaning = one.subjects | subjects, question.meaning
    return examples


def _sentence_of(
    line: Line, own: range, text: str, words: list[Word], values: list[tuple[int, int, list[int]]]
) -> Sentence:
    marked = [(first, stop) for first, stop, _ in values if first in own]

    def quote(first: int, stop: int) -> str:
        return text[words[first].start : words[stop - 1].end]

    def worth(sentence: range) -> tuple[float, int]:
        parts = (part for part, (first, _) in zip(line.values, marked, strict=True) if first in sentence)
        return sum(2 if "new" in part.flags else 0.5 if part.flags else 1 for part in parts), len(sentence)

    found = sentences_of(text, words[own.start : own.stop])
    best = max((range(own.start + one.start, own.start + one.stop) for one in found), key=worth)
    wording = wording_of(quote(best.start, best.stop), [quote(*span) for span in marked if span[0] in best])
    names = {*line.acts, *(part.attribute for part in line.values)} & set(ATTRIBUTES) - OPEN
    parts = (part for part, (first, _) in zip(line.values, marked, strict=True) if first in best)
    assertions = [_assertion_of(part) for part in parts if part.attribute not in OPEN]
    stems = (stems_of(part.text) for part in line.parts if part.kind == "topic")
    return Sentence(
        best,
        wording,
        line,
        assertions,
        frozenset(names).union(_KINDRED.get(one, one) for one in names).union(*stems),
    )


def _assertion_of(part: Part) -> Assertion:
    return Assertion(
        attribute=part.attribute,
        value=part.text,
        reader=ReadBy.PERSON,
        subject=UNNAMED if "other" in part.flags else "",
        affirmed="not" not in part.flags,
        holds=holds_of(part),
        change=change_of(part),
    )


def _value_labels(part: Part) -> list[int]:
    holds, change = network.HOLDS.index(holds_of(part)), network.CHANGES.index(change_of(part))
    return [ATTRIBUTES.index(part.attribute), holds, change, "not" in part.flags, "other" in part.flags]


def _line_labels(line: Line) -> Tensor:
    stated = {value.attribute for value in line.values if value.flags <= {"new", "also"}}
    tells = line.sign in ("=", ">", "-", "!") or any(value.flags <= _OF_THE_PRESENT for value in line.values)
    acts = line.acts | {"tell"} if tells else line.acts
    chosen = [*(name in acts for name in (*ACTS, *ATTRIBUTES)), *(name in stated for name in ATTRIBUTES)]
    return torch.tensor(chosen, dtype=torch.float)
