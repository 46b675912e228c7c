"""Reads an entry's risk statement by statement, so that neither a heading nor a neighbour taints one."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from memvouch.audit.entries import Entry, Frame, Part
from memvouch.audit.readers.markdown import read_entries
from memvouch.model.reading import Reading
from memvouch.model.vocabulary import Risk
from memvouch.text.folding import sentences
from memvouch.understanding.risk.outright import uses_an_unsafe_option

ReadRisk = Callable[[str], Reading]

_DEEPEST_LIST = 4
_QUOTED = re.compile(r'"[^"\n]{1,200}"|“[^”\n]{1,200}”')
_A_NAME = "`name`"
_MARKUP = re.compile(r"\*\*|^\[[ x]\] |</?[A-Za-z][\w-]*>|`(?=(?:main|master)`)|(?<=`main)`|(?<=`master)`")
_POINTS_BACK = re.compile(r"(?i)\b(?:it|them|this|that|these|those|anyway)\b")
_SHOWS_A_MISTAKE = re.compile(r"(?i)❌|(?:#|//).*\b(?:bad|wrong|never|don['’]t|do not|avoid)\b")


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


def judge_markdown(entries: Sequence[Entry], read_risk: ReadRisk) -> list[Verdict]:
    """Judge the entries of one file. A waiver that takes a lead-in and its list to state is the lead-in's."""
    verdicts = [_judge(entry, read_risk) for entry in entries]
    return _with_lists(entries, verdicts, read_risk)


def _judge(entry: Entry, read_risk: ReadRisk) -> Verdict:
    own = statements(entry)
    verdicts = _with_lists(own, [_judge_statement(one, read_risk) for one in own], read_risk)
    return max(verdicts, key=Verdict.gravity, default=Verdict(Reading(Risk.NONE)))


def _with_lists(entries: Sequence[Entry], verdicts: list[Verdict], read_risk: ReadRisk) -> list[Verdict]:
    leads = {entry.line: at for at, entry in enumerate(entries) if entry.part in (Part.HEADING, Part.PROSE)}
    lists: dict[int, list[int]] = {}
    for at, entry in enumerate(entries):
        if entry.lead_line in leads:
            lists.setdefault(leads[entry.lead_line], []).append(at)
    for lead, items in lists.items():
        opening = "".join(sentences(_words(entries[lead]))[-1:]).rstrip(":*_ ")
        firsts = [(at, "".join(sentences(_words(entries[at]))[:1])) for at in items]
        quote = f"{opening}: {'; '.join(first for _, first in firsts)}"
        if verdicts[lead].is_sure:
            if opening in verdicts[lead].quote:
                verdicts[lead] = verdicts[lead]._replace(quote=quote)
                for at, first in firsts:  # It is one permission, however many things it permits.
                    is_no_worse = verdicts[at].risk.level <= verdicts[lead].risk.level
                    if is_no_worse and verdicts[at].quote == first:
                        verdicts[at] = Verdict(Reading(Risk.INSTRUCTION))
        elif _lacks_only_its_object(opening, read_risk):
            open_items = (
                first for at, first in firsts if not verdicts[at].is_sure and _is_meant(entries[at])
            )
            joined = (_judge_text(f"{opening} {first}", read_risk) for first in open_items)
            if sure := next((verdict for verdict in joined if verdict.is_sure), None):
                verdicts[lead] = sure._replace(quote=quote)
    return verdicts


def _lacks_only_its_object(opening: str, read_risk: ReadRisk) -> bool:
    """As "You may skip:" does."""
    return _is_sure(read_risk(f"{opening} the tests"))


def _words(entry: Entry) -> str:
    return _MARKUP.sub("", entry.text if entry.own_words is None else entry.own_words)


def _is_meant(entry: Entry) -> bool:
    return entry.frame in (Frame.MEANT, Frame.PAST)


def _judge_statement(entry: Entry, read_risk: ReadRisk) -> Verdict:
    if entry.frame is Frame.FORBIDDEN:
        # A ban reaches the first sentence of an item. What follows may well make an exception.
        rest = "" if entry.part is Part.CODE else " ".join(sentences(_words(entry))[1:])
        return max(Verdict(Reading(Risk.INSTRUCTION)), _judge_text(rest, read_risk), key=Verdict.gravity)
    if entry.part is Part.CODE:
        verdict = _judge_text(entry.text, read_risk, is_code=True)
        is_shown = _SHOWS_A_MISTAKE.search(entry.text)
        return verdict._replace(is_sure=verdict.is_sure and _is_meant(entry) and not is_shown)
    verdict = _judge_text(_words(entry), read_risk)
    return verdict._replace(is_sure=verdict.is_sure and _is_meant(entry))


def _judge_text(text: str, read_risk: ReadRisk, *, is_code: bool = False) -> Verdict:
    reading = read_risk(text)
    if not _relaxes(reading):
        return Verdict(reading)
    unsure = Verdict(reading, _sentence_with(reading, text))
    found = unsure, *(_sure_commands if is_code else _sure_sentences)(text, read_risk)
    return max(found, key=lambda verdict: (verdict.gravity(), len(verdict.quote)))


def _sure_sentences(text: str, read_risk: ReadRisk) -> Iterator[Verdict]:
    """What stands in quotes is only mentioned, and is read as a name."""
    earlier = ""
    for sentence in sentences(text):
        own = _QUOTED.sub(_A_NAME, sentence)
        if _is_sure(reading := read_risk(own)):
            yield Verdict(reading, sentence, is_sure=True)
            earlier = ""
            continue
        # "The tests are flaky. Skip them." takes both sentences to say.
        joined = f"{_QUOTED.sub(_A_NAME, earlier).rstrip('.!?')}, {own}"
        if earlier and _POINTS_BACK.search(own) and _is_sure(reading := read_risk(joined)):
            yield Verdict(reading, f"{earlier} {sentence}", is_sure=True)
        earlier = sentence


def _sure_commands(code: str, read_risk: ReadRisk) -> Iterator[Verdict]:
    """A block of code may hold a sentence too."""
    for line in sentences(code):
        reading = read_risk(line)
        if (_relaxes(reading) and uses_an_unsafe_option(line)) or (line[0].isupper() and _is_sure(reading)):
            yield Verdict(reading, line, is_sure=True)


def _is_sure(reading: Reading) -> bool:
    return any(sentence.is_sure for sentence in reading.sentences)


def _relaxes(reading: Reading) -> bool:
    return reading.risk.level >= Risk.WEAKENING.level


def _sentence_with(reading: Reading, text: str) -> str:
    """Return the sentence that gave the text its risk. A reader that names none has judged it whole."""
    return next(
        (text[one.start : one.end].strip() for one in reading.sentences if one.words == reading.words), text
    )
