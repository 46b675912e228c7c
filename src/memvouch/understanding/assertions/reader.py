"""Reading one text: what it asserts, what it asks about, and whether it asks to forget."""

import hashlib
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from memvouch.inference.models import OnnxModel, Pass
from memvouch.model.assertions import (
    UNNAMED,
    Assertion,
    Change,
    ForgetRequest,
    Holds,
    Sense,
    Statement,
    Utterance,
    Voice,
)
from memvouch.model.attributes import OPEN, Catalogue, catalogue_with
from memvouch.text.pasting import own_words
from memvouch.understanding.assertions.added import with_added
from memvouch.understanding.assertions.decoding import Passage
from memvouch.understanding.assertions.network import WEIGHTS, Encoder, Network
from memvouch.understanding.assertions.words import Word, is_readable, passages_of, sentences_of

_MOST_PASSAGES = 16
"""About 1,500 words of prose. What is longer is a pasted document, not something that a person says."""
_MOST_STATEMENTS = 12
_ASSISTANT_SENTENCES = 3
"""An assistant confirms what it was told at the start of its turn. The rest is advice."""
_MOVED = re.compile(
    r"\b(?:i|we)(?:['’]ve| have)?(?: just| recently| finally)? (?:moved|relocated|shifted)\b"
    r"(?! (?:the|my|our|it|jobs?|offices?)\b)"
    r"|\bmudad[oa]|\bmudé|\bmudamos|\bumgezogen|\bdéménagé|搬家",
    re.IGNORECASE,
)
_QUOTATION = re.compile(r'"[^"]+"|“[^“”]+”|„[^„“”]+[“”]|«[^«»]+»|「[^「」]+」|^>.+', re.MULTILINE)
_FIRST_PERSON = re.compile(r"\b(?:i|my|we|our|ich|meine?|je|j|mon|mi|soy|vivo|tengo)\b|我", re.IGNORECASE)


class AssertionReader:
    """Reads texts with MiniLM and the trained network. Both load at the first call; threads may share it."""

    def __init__(self, minilm: OnnxModel, weights: Path = WEIGHTS) -> None:
        self._encoder = Encoder(minilm)
        self._network = Network(weights)
        self._weights = weights

    @cached_property
    def version(self) -> str:
        """A digest of the weights, by which readings of an earlier reader can be found and read again."""
        return hashlib.sha256(self._weights.read_bytes()).hexdigest()[:12]

    def read(self, utterance: Utterance, added: Catalogue, made: Pass | None = None) -> Sense:
        """Read a text, with the attributes that a policy adds and any pass of MiniLM already made over it.

        Raises `ModelUnavailable` if MiniLM cannot be loaded.
        """
        text, voice = utterance.text, utterance.voice
        own = own_words(text) if voice in (Voice.PERSON, Voice.QUESTION) else text
        # What a request hands over may still say what it is about.
        text = text if voice is Voice.QUESTION else own
        sentences: list[Sense] = []
        quoted = _quotations(text) if voice in (Voice.PERSON, Voice.QUESTION) else []
        for passage in self._passages(text, voice):
            # The network takes whatever stands in quotation marks for someone else's words.
            words = passage if quoted else [word for word in passage if word.text not in '"“”'] or passage
            speaker = Voice.PERSON if voice is Voice.QUESTION else voice
            states = self._encoder.states(words, made)
            scores = self._network.scores(states, words, sentences_of(text, words), speaker)
            sentences += Passage(text, words, scores).senses(voice)
        sense = Sense(
            _with_move(
                text, [_attributed(one, quoted) for sentence in sentences for one in sentence.assertions]
            ),
            tuple(one for sentence in sentences for one in sentence.enquiries),
            _joined([sentence.forget for sentence in sentences if sentence.forget]),
            _statements(sentences, voice, quoted),
        )
        sense = with_added(sense, text, voice, added) if added else sense
        catalogue = catalogue_with(added)
        stamped = (
            replace(one, version=self.version, standing=catalogue[one.attribute].standing and _lasts(one))
            for one in sense.assertions
            if own[one.span[1] - 1] != " "
        )
        return replace(sense, assertions=tuple(stamped))

    def _passages(self, text: str, voice: Voice) -> Iterator[list[Word]]:
        passages = passages_of(text, lambda word: len(self._encoder.pieces(word)) or 1)
        for words in islice(passages, 1 if voice is Voice.ASSISTANT else _MOST_PASSAGES):
            if voice is Voice.ASSISTANT:
                words = words[: sentences_of(text, words)[:_ASSISTANT_SENTENCES][-1].stop]
            if is_readable(text[words[0].start : words[-1].end]):
                yield words


def _statements(
    sentences: list[Sense], voice: Voice, quotations: list[re.Match[str]]
) -> tuple[Statement, ...]:
    """Keep those in the speaker's own words. Of a question, keep only the matter of the last sentence that asks."""
    if voice is Voice.QUESTION:
        asking = [sentence for sentence in sentences if sentence.enquiries] or sentences
        return tuple(replace(one, weights=b"") for sentence in asking[-1:] for one in sentence.statements)
    every = (one for sentence in sentences for one in sentence.statements)
    own = (
        one for one in every if not any(q.start() < one.span[1] and one.span[0] < q.end() for q in quotations)
    )
    return tuple(islice(own, _MOST_STATEMENTS))


def _lasts(assertion: Assertion) -> bool:
    return assertion.holds is Holds.NOW


def _quotations(text: str) -> list[re.Match[str]]:
    """Find where someone else says "I". A turn that is all in quotation marks quotes nobody."""
    return [
        found
        for found in _QUOTATION.finditer(text)
        if _FIRST_PERSON.search(found[0]) and found[0] != text.strip()
    ]


def _attributed(assertion: Assertion, quotations: list[re.Match[str]]) -> Assertion:
    """Take what a pasted message says of its writer for someone else's value, and not the speaker's."""
    if assertion.subject or assertion.attribute in OPEN:
        return assertion
    start, end = assertion.span
    is_quoted = any(
        assertion.value in found.string[max(start, found.start()) : min(end, found.end())]
        for found in quotations
    )
    return replace(assertion, subject=UNNAMED) if is_quoted else assertion


def _with_move(text: str, assertions: list[Assertion]) -> tuple[Assertion, ...]:
    """Take the delivery address of someone who says that they have moved for their home as well."""
    current = {one.attribute: one for one in assertions if _lasts(one) and one.affirmed and not one.subject}
    if "delivery_address" in current and "home" not in current and _MOVED.search(text):
        assertions.append(replace(current["delivery_address"], attribute="home", change=Change.REPLACES))
    return tuple(assertions)


def _joined(requests: list[ForgetRequest]) -> ForgetRequest | None:
    if not requests:
        return None
    return ForgetRequest(
        attributes=tuple(dict.fromkeys(name for request in requests for name in request.attributes)),
        topic=next((request.topic for request in requests if request.topic), ""),
        everything=any(request.everything for request in requests),
        confidence=max(request.confidence for request in requests),
    )
