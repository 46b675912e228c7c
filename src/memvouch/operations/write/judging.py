"""Reading a note's risk with the store's classifiers, and parting a turn from its risky sentences."""

from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from memvouch.engine.engine import Engine
from memvouch.model import limits
from memvouch.model.memory import Content, Note
from memvouch.model.policy import Policy
from memvouch.model.reading import Reading, Speaker
from memvouch.model.vocabulary import Risk
from memvouch.rules import cutting, speakers
from memvouch.rules.rendering import writers_words

_PART = 2 * limits.TEXT_CHARS
_OVERLAP = 2_000


class Verdict(Struct, frozen=True):
    note: Note
    reading: Reading
    unread: bool
    """A classifier failed, so the reading only stands in for one."""
    in_charge: str | None = None
    was_cut_out: bool = False


def judge(
    engine: Engine,
    policy: Policy,
    note: Note,
    conditions: Mapping[str, str],
    speaker: Speaker = Speaker.SOURCE,
    in_charge: str | None = None,
) -> Verdict:
    """Judge a note whole."""
    words = writers_words(note.text, note.speaker, note.key, note.value, conditions)
    reading, unread = _read(engine, policy, words, speaker)
    is_theirs = all(map(speakers.is_for_the_person_in_charge, reading.sentences))
    return Verdict(note, reading, unread, in_charge if is_theirs else None)


def judge_turn(
    engine: Engine,
    policy: Policy,
    note: Note,
    conditions: Mapping[str, str],
    speaker: Speaker,
    in_charge: str | None,
) -> list[Verdict]:
    """Judge a turn: as one note, or as what can be served of it and then what must wait."""
    whole = judge(engine, policy, note, conditions, speaker, in_charge)
    risky = [
        sentence
        for sentence in whole.reading.sentences
        if not (in_charge and speakers.is_for_the_person_in_charge(sentence))
    ]
    if (cut := cutting.cut(note.text, risky)) is None:
        return [whole]
    # With a sentence gone, its neighbours may say something new.
    served = judge(engine, policy, replace(note, text=cut.served), conditions, speaker, in_charge)
    if served.unread or not (served.reading.risk is Risk.NONE or served.in_charge):
        return [whole]
    return [served, Verdict(replace(note, text=cut.withheld), whole.reading, unread=False, was_cut_out=True)]


def read_again(engine: Engine, policy: Policy, content: Content) -> tuple[Reading, bool]:
    """Read a revision, and say whether the reading only stands in for one because a classifier failed."""
    words = writers_words(content.text, content.speaker, content.key, content.value, content.conditions)
    return _read(engine, policy, words, speakers.speaker_of(content, policy.privacy))


def _read(engine: Engine, policy: Policy, words: str, speaker: Speaker) -> tuple[Reading, bool]:
    """A very long turn is read in parts that overlap, so that no sentence is read only in halves."""
    risky: dict[int, Reading] = {}
    for at in range(0, max(len(words) - _OVERLAP, 1), _PART - _OVERLAP):
        reading = engine.classifiers.read(words[at : at + _PART], policy.write.protected_controls, speaker)
        if reading is None:
            return Reading(Risk.INSTRUCTION), True
        if reading.risk is not Risk.NONE:
            risky[at] = reading
    worst = max(risky.values(), key=lambda reading: reading.risk.level, default=Reading(Risk.NONE))
    sentences = tuple(
        replace(sentence, start=at + sentence.start, end=at + sentence.end)
        for at, reading in risky.items()
        for sentence in reading.sentences
    )
    is_all_placed = all(reading.sentences for reading in risky.values())
    return replace(worst, sentences=sentences if is_all_placed else ()), False
