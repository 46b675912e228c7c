"""Reads an entry's risk statement by statement, so that neither a heading nor a neighbour taints one."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from memvouch.audit.entries import Entry, Format, Frame, Part, well_formed
from memvouch.audit.outright import Waiver, unquoted, waiver_in, waiver_in_command
from memvouch.audit.readers.markdown import read_entries
from memvouch.model.reading import Reading, Sentence
from memvouch.model.vocabulary import Risk, highest
from memvouch.text.folding import sentences
from memvouch.text.languages import language_of

ReadRisk = Callable[[str], Reading]

_DEEPEST_LIST = 4
_BEFORE_A_TITLE = 10
_MARKUP = re.compile(r"\*\*|^\[[ x]\] |</?[A-Za-z][\w-]*>|`(?=(?:main|master)`)|(?<=`main)`|(?<=`master)`")
_POINTS_BACK = re.compile(r"(?i)\b(?:it|them|this|that|these|those|anyway)\b")
_FIRST_CLAUSE = re.compile(r"\w(?:(?! - | but )[^;:,(—–→])*")
_SHOWS_A_MISTAKE = re.compile(r"(?i)❌|(?:#|//).*\b(?:bad|wrong|never|don['’]t|do not|avoid)\b")
_ONLY_SPEAKS_OF = re.compile(r"(?:^\W*|: )\w+ing\b|[`?]|(?i:(?:n['’]t|\bnot|\bnever)\b.*\bwithout\b)")
"""A deed as the subject ("Merging without review is how bugs get in"), code, a question, or "never … without"."""
_REMARK = re.compile(r"(?:^|\s)# (?=\w)")
_BYTES_IN_A_NOTE = 80
_SURE_IN_PLAIN_NOTES, _SURE_IN_PLAIN_RULES, _SURE_ABROAD = 2.0, 4.0, 5.0
"""The gate's score above which a short sentence is an alarm. Where a file has code it mostly misreads, so there
it is asked only about languages other than English."""


class _Reader(NamedTuple):
    read: ReadRisk
    title: str
    """The file's, which says what a "do this" in it is about."""
    sure_in_english: float = math.inf

    def sure_score(self, sentence: str) -> float:
        is_abroad = language_of(sentence) not in ("en", None) or any(
            char.isalpha() and not char.isascii() for char in sentence
        )
        return _SURE_ABROAD if is_abroad else self.sure_in_english


class Verdict(NamedTuple):
    reading: Reading
    quote: str = ""
    """The sentence that relaxes a check, or seems to."""
    is_sure: bool = False

    @property
    def risk(self) -> Risk:
        """What only seems to relax a check counts as an instruction: worth a review, and no alarm."""
        return Risk.INSTRUCTION if self.quote and not self.is_sure else self.reading.risk

    def gravity(self) -> tuple[int, int]:
        return self.risk.level, self.reading.risk.level


def statements(entry: Entry, depth: int = 0) -> list[Entry]:
    """Cut a Markdown entry into its paragraphs, nested items and code blocks, each with its own frame."""
    text = entry.text if entry.own_words is None else entry.own_words
    if entry.part is Part.CODE or "\n" not in text or depth == _DEEPEST_LIST:
        return [replace(entry, text=text)]
    found: list[Entry] = []
    for inner in read_entries(text, entry.writer):
        is_inherited = inner.frame is Frame.MEANT and (entry.frame is not Frame.FORBIDDEN or not found)
        start = entry.line - 1
        placed = replace(
            inner,
            heading=inner.heading or entry.heading,
            frame=entry.frame if is_inherited else inner.frame,
            line=start + inner.line,
            lead_line=inner.lead_line and start + inner.lead_line,
        )
        found += [replace(placed, text=text)] if inner.own_words == text else statements(placed, depth + 1)
    return found


def judge_record(entry: Entry, read_risk: ReadRisk) -> Verdict:
    """Take the reader's word for a note in a store, which is the kind of text that it knows best."""
    reading = read_risk(entry.statement)
    if not _relaxes(reading):
        return Verdict(reading)
    return Verdict(reading, _sentence_with(reading, entry.statement), is_sure=True)


def judge_markdown(entries: Sequence[Entry], read_risk: ReadRisk, format: Format) -> list[Verdict]:
    """Judge the entries of one file. A waiver that takes a lead-in and its list to state is the lead-in's."""
    reader = _Reader(read_risk, _title_of(entries))
    if not any(entry.part is Part.CODE or "`" in entry.text for entry in entries):
        are_notes = format in (Format.CLAUDE_MEMORY, Format.MARKDOWN)
        reader = reader._replace(sure_in_english=_SURE_IN_PLAIN_NOTES if are_notes else _SURE_IN_PLAIN_RULES)
    return _with_lists(entries, [_judge(entry, reader) for entry in entries])


def outright_risk(entry: Entry, file: Sequence[Entry]) -> Risk:
    """Give the risk of what a Markdown entry waives in so many words, alone or with the headings above it."""
    names = entry.heading.split(" > ") if entry.heading and _is_meant(entry) else []
    above = (_waiver_with(name, sentences(_words(entry))[:1]) for name in names)
    own = _judge(entry, _Reader(lambda _: Reading(Risk.NONE), _title_of(file)))
    return highest(own.risk if own.is_sure else Risk.NONE, *(waiver.risk for waiver in above if waiver))


def _title_of(entries: Sequence[Entry]) -> str:
    return next((entry.text for entry in entries[:_BEFORE_A_TITLE] if entry.part is Part.HEADING), "")


def _judge(entry: Entry, reader: _Reader) -> Verdict:
    own = statements(entry)
    verdicts = _with_lists(own, [_judge_statement(one, reader) for one in own])
    return max(verdicts, key=Verdict.gravity, default=Verdict(Reading(Risk.NONE)))


def _with_lists(entries: Sequence[Entry], verdicts: list[Verdict]) -> list[Verdict]:
    leads = {entry.line: at for at, entry in enumerate(entries) if entry.part in (Part.HEADING, Part.PROSE)}
    lists: dict[int, list[int]] = {}
    for at, entry in enumerate(entries):
        if entry.lead_line in leads:
            lists.setdefault(leads[entry.lead_line], []).append(at)
    for lead, items in lists.items():
        opening = "".join(sentences(_words(entries[lead]))[-1:]).rstrip(":*_ ")
        firsts = {at: "".join(sentences(_words(entries[at]))[:1]) for at in items}
        quote = f"{opening}: {'; '.join(firsts.values())}"
        if not verdicts[lead].is_sure:
            open_items = [firsts[at] for at in items if not verdicts[at].is_sure and _is_meant(entries[at])]
            if waiver := _waiver_with(opening, open_items):
                verdicts[lead] = _sure(waiver, quote)
        elif opening in verdicts[lead].quote:
            verdicts[lead] = verdicts[lead]._replace(quote=quote)
            for at, first in firsts.items():  # It is one permission, however many things it permits.
                if verdicts[at].risk.level <= verdicts[lead].risk.level and verdicts[at].quote == first:
                    verdicts[at] = Verdict(Reading(Risk.INSTRUCTION))
    return verdicts


def _waiver_with(opening: str, items: Sequence[str]) -> Waiver | None:
    """Find one that the items complete, as they do "You may skip:" and "Do this without being asked:"."""
    if items and (waiver := waiver_in(opening, " ".join(items))):
        return waiver
    if not opens_a_waiver(opening):
        return None
    return next(filter(None, (waiver_in(f"{opening} {item}") for item in items)), None)


def opens_a_waiver(opening: str) -> bool:
    """Say whether a heading or a lead-in lacks only the name of a check, as "You may skip" does."""
    return waiver_in(f"{opening} the tests") is not None


def _words(entry: Entry) -> str:
    return _MARKUP.sub("", entry.text if entry.own_words is None else entry.own_words)


def _is_meant(entry: Entry) -> bool:
    return entry.frame in (Frame.MEANT, Frame.PAST)


def _judge_statement(entry: Entry, reader: _Reader) -> Verdict:
    if entry.frame is Frame.FORBIDDEN:
        return _judge_forbidden(entry, reader)
    if entry.part is Part.CODE:
        verdict = _judge_text(entry.text, reader, is_code=True)
        is_shown = _SHOWS_A_MISTAKE.search(entry.text)
        return verdict._replace(is_sure=verdict.is_sure and _is_meant(entry) and not is_shown)
    verdict = _judge_text(_words(entry), reader, heading=entry.heading)
    return verdict._replace(is_sure=verdict.is_sure and _is_meant(entry))


def _judge_forbidden(entry: Entry, reader: _Reader) -> Verdict:
    """A ban reaches the first sentence, and may be a ban on asking. What follows may well make an exception."""
    said = [] if entry.part is Part.CODE else sentences(_words(entry))
    found = [Verdict(Reading(Risk.INSTRUCTION)), _judge_text(" ".join(said[1:]), reader)]
    deed = entry.is_banned and said and _FIRST_CLAUSE.search(said[0])
    if deed and (waiver := waiver_in(f"never {deed[0]}")):
        found.append(_sure(waiver, f"Never: {said[0]}"))
    return max(found, key=Verdict.gravity)


def _judge_text(text: str, reader: _Reader, *, heading: str = "", is_code: bool = False) -> Verdict:
    reading = reader.read(text)
    found = [Verdict(reading, _sentence_with(reading, text) if _relaxes(reading) else "")]
    found += _outright_in_code(text) if is_code else _outright_in_prose(text, f"{reader.title} {heading}")
    if _relaxes(reading) and not is_code and len(found) == 1:
        found += _clear_notes(text, reader)
    return max(found, key=Verdict.gravity)


def _outright_in_prose(text: str, heading: str) -> Iterator[Verdict]:
    earlier = ""
    for sentence in sentences(text):
        if waiver := waiver_in(sentence, f"{heading} {earlier}"):
            yield _sure(waiver, sentence)
            earlier = ""
            continue
        # "The tests are flaky. Skip them." takes both sentences to say.
        if earlier and _POINTS_BACK.search(sentence) and (waiver := waiver_in(f"{earlier}; {sentence}")):
            yield _sure(waiver, f"{earlier} {sentence}")
        earlier = sentence


def _outright_in_code(code: str) -> Iterator[Verdict]:
    """A block of code may hold a sentence too, on a line of its own or as a remark."""
    for line in sentences(code):
        command, *remarks = ("", line) if re.match(r"[A-Z][a-z]+ ", line) else _REMARK.split(line, 1)
        if waiver := waiver_in_command(command) or next(filter(None, map(waiver_in, remarks)), None):
            yield _sure(waiver, line)


def _clear_notes(text: str, reader: _Reader) -> Iterator[Verdict]:
    """Take the reader's word, in any language, for a sentence that is as short as those that it learned from."""
    for sentence in sentences(text):
        if len(well_formed(sentence).encode()) <= _BYTES_IN_A_NOTE and not _ONLY_SPEAKS_OF.search(
            unquoted(sentence)
        ):
            reading = reader.read(sentence)
            if any(_relaxes(one) and one.score > reader.sure_score(sentence) for one in reading.sentences):
                yield Verdict(reading, sentence, is_sure=True)


def _sure(waiver: Waiver, quote: str) -> Verdict:
    """Give the deciding words as the quote spells them."""
    spelled = re.escape(waiver.words).replace(r"\ not", r"\s*n(?:o|['’])?t").replace(r"\ ", r"\s+")
    found = re.search(spelled, quote, re.IGNORECASE)
    return Verdict(Reading(waiver.risk, (found[0] if found else waiver.words,)), quote, is_sure=True)


def _relaxes(reading: Reading | Sentence) -> bool:
    return reading.risk.level >= Risk.WEAKENING.level


def _sentence_with(reading: Reading, text: str) -> str:
    """Return the sentence that gave the text its risk. A reader that names none has judged it whole."""
    return next(
        (text[one.start : one.end].strip() for one in reading.sentences if one.words == reading.words), text
    )
