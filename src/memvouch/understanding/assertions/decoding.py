"""Turning the network's scores for one passage into assertions, enquiries, statements and a request to forget."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from msgspec import Struct

from memvouch.model.assertions import (
    UNNAMED,
    Assertion,
    Change,
    Enquiry,
    ForgetRequest,
    Holds,
    ReadBy,
    Sense,
    Statement,
    Voice,
)
from memvouch.model.attributes import CATALOGUE, OPEN, WISHES
from memvouch.rules.statements import MATTER_SCALE
from memvouch.text.date_words import MONTHS
from memvouch.text.patterns import regex
from memvouch.text.terms import is_function_word
from memvouch.understanding.assertions import network
from memvouch.understanding.assertions.network import ACTS, ATTRIBUTES, Scores
from memvouch.understanding.assertions.words import Word, sentences_of

_LEAST_CONFIDENCE = 0.2
_SUPPORTED = 0.2
"""A value loses confidence where its sentence is less likely than this to state its attribute."""
_ASKS = 0.5
_A_QUERY_ASKS = 0.2
"""A recall's query is likelier than a turn to ask for something, and a wrong guess costs less."""
_FORGETS = 0.5
"""The form of a request is checked as well, so this need not be sure alone."""
_WISHED = 0.6
"""Where no words can be picked out as the value of a wish this likely, its sentence is the value."""
_TELLS = 0.03
_NUMERIC = "age birthday work_hours income rent weight phone contact_time payment_method plan seat timezone"
_MAY_BE_A_NUMBER = np.array([name in OPEN or name in _NUMERIC.split() for name in ATTRIBUTES])
_DIGITS_OF_A_PHONE = 7
_MAY_BE_A_TIME = np.array([name in OPEN or name == "birthday" for name in ATTRIBUTES])
_TIMES = frozenset(f"{word} {month}" for word in ("in", "since", "until") for month in MONTHS.split())
_DELIVERS_TO = regex(r"(?i)\b(?:deliver|ship)(?: (?:it|them|everything|(?:my|our) \w+))? to $")
_IS_A_PLACE = np.isin(ATTRIBUTES, ["delivery_address", "workplace", "hometown", "place"])
_BESIDE = 3
"""The most words between a value and a second part of its topic."""
_NAMED = {word.lower(): name for name, one in CATALOGUE.items() if name not in OPEN for word in one.words[:1]}
"""The attribute that a topic names, as in "Which editor?"."""
_TOPIC_WORDS = 8
"""Where no words are marked as the topic of a question, its first telling ones stand in."""
_OUTSIDE_PENALTY = 1.5
"""Leans towards marking a word: a doubtful value is kept, with a low confidence."""


class Mark(Struct, frozen=True):
    kind: str
    words: range
    confidence: float


class Passage:
    """Some sentences of a text, with the network's scores for each word."""

    def __init__(self, text: str, words: list[Word], scores: list[Scores]) -> None:
        self._text, self._words = text, words
        self._own, self._peak, self._mean, self._stated = scores
        self._marks = list(_marks(_softmax(self._own[:, network.TAG])))

    def senses(self, voice: Voice) -> Iterator[Sense]:
        """Yield what each sentence says."""
        for sentence in self._sentences():
            rows = slice(sentence.start, sentence.stop)
            scores = _sigmoid(self._peak[rows].max(axis=0) + self._mean[rows].mean(axis=0))
            acts = dict(zip(ACTS, scores[network.ACT].tolist(), strict=True))
            marks = [mark for mark in self._marks if mark.words.start in sentence]
            # It may prove to be "don't forget that I'm allergic", so its values are read all the same.
            forgets = voice in (Voice.PERSON, Voice.QUESTION) and acts["forget"] >= _FORGETS
            asks = {Voice.PERSON: _ASKS, Voice.QUESTION: _A_QUERY_ASKS}.get(voice, 2) <= acts["ask"]
            is_kept = _is_kept(voice, acts["tell"]) and any(map(str.isalnum, self._quote(sentence)))
            yield Sense(
                tuple(self._assertions(sentence, scores[network.STATES], marks)),
                tuple(self._enquiries(sentence, acts, scores[network.ABOUT], marks)) if asks else (),
                self._forget(acts, scores[network.ABOUT], marks) if forgets else None,
                (self._statement(sentence),) if is_kept else (),
            )

    def _statement(self, sentence: range) -> Statement:
        words = self._stated[sentence.start : sentence.stop]
        matter = (_softmax(words[:, network.MATTER_SHARE].T) @ words[:, network.MATTER])[0]
        weights = (_softmax(words[:, network.WEIGHT_SHARE].T) @ words[:, network.ROLES])[0]
        codes = np.rint(matter * (MATTER_SCALE / np.linalg.norm(matter))).astype(np.int8)
        return Statement(self._span(sentence), codes.tobytes(), weights.astype("<f2").tobytes())

    def _sentences(self) -> list[range]:
        """A full stop inside a value, as in "3. März", ends no sentence."""
        joined: list[range] = []
        for sentence in sentences_of(self._text, self._words):
            if any(sentence.start in mark.words[1:] for mark in self._marks):
                sentence = range(joined.pop().start, sentence.stop)
            joined.append(sentence)
        return joined

    def _assertions(self, sentence: range, states: Scores, marks: list[Mark]) -> Iterator[Assertion]:
        wished = False
        for mark in marks:
            if mark.kind == "value" and any(map(str.isalnum, self._quote(mark.words))):
                assertion = self._assertion(mark, sentence, states)
                if assertion.confidence >= _LEAST_CONFIDENCE:
                    wished |= assertion.attribute in WISHES and assertion.confidence >= _WISHED / 2
                    yield assertion
        chance, attribute = max((float(states[ATTRIBUTES.index(name)]), name) for name in WISHES)
        if chance >= _WISHED and not wished:
            yield Assertion(
                attribute=attribute,
                value=self._quote(sentence).rstrip(".!。"),
                reader=ReadBy.BUILT_IN,
                span=self._span(sentence),
                confidence=round(chance, 2),
            )

    def _assertion(self, mark: Mark, sentence: range, states: Scores) -> Assertion:
        value, quote = mark.words, self._quote(mark.words)
        scores = self._own[value.start : value.stop].mean(axis=0)
        denied, other = _sigmoid(scores[network.DENIED_AND_OTHER]).tolist()
        holds, change = _softmax(scores[network.HOLD]), _softmax(scores[network.CHANGE])
        # What has just taken another value's place is not itself in the past.
        holds[network.HOLDS.index(Holds.PAST)] *= 1 - change[network.CHANGES.index(Change.REPLACES)]
        holds /= holds.sum()
        # Whether the sentence as a whole states an attribute is a second opinion, on one's own present values.
        plain = float(holds[network.HOLDS.index(Holds.NOW)]) * (1 - denied) * (1 - other)
        support = 1 - plain + plain * np.minimum(states / _SUPPORTED, 1) ** 0.5
        chances = _softmax(scores[network.ATTRIBUTE]) * support
        if not any(map(str.isalpha, quote)):
            chances *= _MAY_BE_A_NUMBER
        if 0 < sum(map(str.isdigit, quote)) < _DIGITS_OF_A_PHONE:
            chances[ATTRIBUTES.index("phone")] = 0
        if self._quote(range(max(value.start - 1, 0), value.stop)).lower() in _TIMES:
            chances *= _MAY_BE_A_TIME
        if _DELIVERS_TO.search(self._text, self._words[sentence.start].start, self._words[value.start].start):
            delivery = chances @ _IS_A_PLACE
            chances *= ~_IS_A_PLACE
            chances[ATTRIBUTES.index("delivery_address")] = delivery
        attribute = ATTRIBUTES[chances.argmax()]
        # Where a change is announced, some word is its new value, however odd a one.
        odds = float(np.exp(_OUTSIDE_PENALTY * change[network.CHANGES.index(Change.REPLACES)]))
        is_a_value = odds * mark.confidence / (odds * mark.confidence + 1 - mark.confidence)
        # Each of these readings must be right for the assertion to be.
        confidence = is_a_value * float(chances.max() * holds.max())
        confidence *= max(denied, 1 - denied) * max(other, 1 - other)
        return Assertion(
            attribute=attribute,
            value=quote,
            reader=ReadBy.BUILT_IN,
            subject=(self._nearest("person", value, sentence) or UNNAMED) if other > 0.5 else "",
            topic=self._topic(attribute, value, sentence),
            affirmed=denied <= 0.5,
            holds=network.HOLDS[holds.argmax()],
            change=network.CHANGES[change.argmax()],
            span=self._span(sentence),
            confidence=round(confidence, 2),
        )

    def _topic(self, attribute: str, value: range, sentence: range) -> str:
        topic = self._nearest("topic", value, sentence) if attribute in OPEN else ""
        if topic or attribute != "version" or value.start - 1 not in sentence:
            return topic
        # A version follows the name of what has it.
        name = self._words[value.start - 1].text
        return (
            name
            if name.isalpha() and name.lower() != "version" and not is_function_word(name.lower())
            else ""
        )

    def _enquiries(
        self, sentence: range, acts: dict[str, float], about: Scores, marks: list[Mark]
    ) -> Iterator[Enquiry]:
        subject = (self._first("person", marks) or UNNAMED) if acts["other"] > 0.5 else ""
        words = (self._words[at].text for at in sentence)
        telling = (word for word in words if word.isalnum() and not is_function_word(word.lower()))
        topic = " ".join(self._quote(mark.words) for mark in marks if mark.kind == "topic") or " ".join(
            islice(telling, _TOPIC_WORDS)
        )
        if named := _NAMED.get(topic.lower()):
            about = np.where(np.array(ATTRIBUTES) == named, about.max(), about)
        for at in np.argsort(-about)[:4]:
            if about[at] >= max(0.15, about.max() / 3):
                yield Enquiry(
                    attribute=ATTRIBUTES[at],
                    subject=subject,
                    topic=topic if ATTRIBUTES[at] in OPEN else "",
                    past=acts["past"] > 0.5,
                    confidence=round(acts["ask"] * float(about[at]), 2),
                )

    def _forget(self, acts: dict[str, float], about: Scores, marks: list[Mark]) -> ForgetRequest:
        confidence = round(acts["forget"], 2)
        topic = self._first("topic", marks) or self._first("person", marks) or self._first("value", marks)
        if acts["all"] > 0.5 and not topic and about.max() < acts["all"]:
            return ForgetRequest(everything=True, confidence=confidence)
        least = max(0.3, acts["that"], about.max() / 2)
        attributes = tuple(ATTRIBUTES[at] for at in np.flatnonzero(about >= least))
        return ForgetRequest(attributes=attributes, topic=topic, confidence=confidence)

    def _nearest(self, kind: str, value: range, sentence: range) -> str:
        """Find the topic or the person of a value: the closest in its clause, or else the last one named.

        A topic can stand on both sides, as in "a budget of $90 for gifts".
        """
        marks = [mark for mark in self._marks if mark.kind == kind and mark.words.start < sentence.stop]
        if not marks:
            return ""
        values = [mark.words for mark in self._marks if mark.kind == "value"]

        def distance(mark: Mark, to: range = value) -> int:
            before = mark.words.start < to.start
            between = range(mark.words.stop, to.start) if before else range(to.stop, mark.words.start)
            breaks = sum(self._breaks_clause(at) for at in between)
            return len(between) + (4 if before else 8) * breaks + (0 if mark.words.start in sentence else 20)

        def belongs(mark: Mark) -> bool:
            return distance(mark) <= min(_BESIDE, *(distance(mark, other) for other in values))

        nearest = min(marks, key=distance)
        chosen = [mark for mark in marks if mark is nearest or (kind == "topic" and belongs(mark))]
        return " ".join(self._quote(mark.words) for mark in chosen)

    def _breaks_clause(self, at: int) -> bool:
        return self._words[at].text in {",", ";", "，", "and", "but", "y", "und", "et"}

    def _first(self, kind: str, marks: list[Mark]) -> str:
        return next((self._quote(mark.words) for mark in marks if mark.kind == kind), "")

    def _span(self, words: range) -> tuple[int, int]:
        return self._words[words.start].start, self._words[words.stop - 1].end

    def _quote(self, words: range) -> str:
        return self._text[slice(*self._span(words))]


def _is_kept(voice: Voice, tells: float) -> bool:
    """A question's statement says what it is about. An assistant's would outdate nothing."""
    return voice is Voice.QUESTION or (voice is not Voice.ASSISTANT and tells >= _TELLS)


def _marks(chances: Scores) -> Iterator[Mark]:
    """Give each word its likeliest kind of mark, and cut a run of one kind where a first word is likelier."""
    firsts, laters = chances[:, 1::2], chances[:, 2::2]
    kinds = np.hstack([chances[:, :1] * np.exp(-_OUTSIDE_PENALTY), firsts + laters])
    best = kinds.argmax(axis=1).tolist()
    start = 0
    for at in range(1, len(best) + 1):
        kind = best[start]
        if at == len(best) or best[at] != kind or (kind and firsts[at, kind - 1] > laters[at, kind - 1]):
            if kind:
                yield Mark(network.MARKS[kind - 1], range(start, at), float(kinds[start:at, kind].max()))
            start = at


def _softmax(scores: Scores) -> Scores:
    powers: Scores = np.exp(scores - scores.max(axis=-1, keepdims=True))
    powers /= powers.sum(axis=-1, keepdims=True)
    return powers


def _sigmoid(scores: Scores) -> Scores:
    chances: Scores = (np.tanh(scores / 2) + 1) / 2
    return chances
