"""The slots that are about what a request names: by a declared `about=`, or by what the turns themselves say."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from memvouch.model.assertions import Assertion
from memvouch.model.attributes import OPEN, Attribute
from memvouch.model.identifiers import Identifier, Mentions
from memvouch.model.search import Query
from memvouch.rules import belonging
from memvouch.rules.belonging import Things
from memvouch.search import view as flag
from memvouch.search.corpus import Corpus, Traits
from memvouch.search.vectors import Floats, Mask
from memvouch.text.identifiers import declared, may_name_any, mentions_in, without_identifiers

_NAMES_IT = 2.0
_SUBSTANCE = 2.5
_ONLY_ASKS = 2.0
_ASKS_FOR_A_NUMBER = 5.0
_LONG_TURN = 20
_CLEARLY = 0.6
_FORMALITIES = ("name", "constraint")
"""They stand, but in an order's chat a name is given for a check, and a limit is that order's."""


class Subject(NamedTuple):
    """How each slot stands to the things that a request names."""

    same: Mask
    other: Mask
    """It is about another thing of the same kind, and not about these."""
    worth: Floats
    """What to add to the score of a slot in `same`, so that a chat's news comes before its formalities."""
    words: str
    """What else the request says."""


class _Chats:
    """What the slots of a corpus belong to. Only they are read, so a hidden turn names nothing."""

    def __init__(self, corpus: Corpus) -> None:
        self.mentions = dict(sorted(corpus.mentions()))
        self._sessions: dict[range, dict[int, Mentions]] = defaultdict(dict)
        starts = np.append((~corpus.traits().follows).nonzero()[0], corpus.size)
        after = starts.searchsorted(list(self.mentions), side="right").tolist()
        for (slot, mentions), number in zip(self.mentions.items(), after, strict=True):
            session = range(starts.item(number - 1), starts.item(number))
            self._sessions[session][slot - session.start] = mentions
        answered = (belonging.named_in(turns, {}).values() for turns in self._sessions.values())
        self.known = belonging.kinds_by_value(one for named in answered for some in named for one in some)
        self.stretches = list(self.read_with(self.known))

    def read_with(self, known: belonging.Known) -> Iterator[tuple[slice, Things]]:
        for session, turns in self._sessions.items():
            for turns_of_it, things in belonging.stretches(turns, len(session), known):
                yield slice(session.start + turns_of_it.start, session.start + turns_of_it.stop), things


def subject_of(corpus: Corpus, query: Query) -> Subject | None:
    """Give None for a request that names nothing. What the host declares goes before what the words say."""
    if not (query.about or may_name_any(query.text)):
        return None
    asked = mentions_in(query.text)
    if not query.about and not (asked.named or asked.loose):
        return None
    traits, chats = corpus.traits(), corpus.once(_Chats)
    told = declared(query.about)
    read = belonging.asked_about(asked, chats.known)
    wanted = frozenset([*told, *(one for one in read if all(one.kind != kind for kind, _ in told))])
    if not wanted and not query.about:
        return None

    same, other = np.zeros((2, corpus.size), np.bool_)
    unknown = {value: kind for kind, value in wanted if value not in chats.known}
    for slots, things in chats.read_with(chats.known | unknown) if unknown else chats.stretches:
        if (is_wanted := belonging.verdict(things, wanted)) is not None:
            (same if is_wanted else other)[slots] = True
    other &= ~same
    worth = _worth(chats, traits, same, wanted)
    declared_same, declared_other = corpus.about(query.about)
    words = without_identifiers(query.text) if same.any() else query.text
    return Subject(
        (same | declared_same) & ~declared_other, other & ~declared_same | declared_other, worth, words
    )


def of_the_person(corpus: Corpus, slots: Iterable[int], query: Query) -> list[int]:
    """Keep the slots in which the person says what holds for any order: a need, or what the request asks for."""
    asked = {one.attribute for one in query.sense.enquiries if one.confidence >= _CLEARLY} - OPEN
    asked.update(*(query.catalogue.get(name, Attribute()).answered_by for name in list(asked)))

    def holds_for_any(one: Assertion) -> bool:
        is_a_need = one.standing and one.attribute not in _FORMALITIES
        return not one.subject and one.confidence >= _CLEARLY and (is_a_need or one.attribute in asked)

    return [slot for slot in slots if any(map(holds_for_any, corpus.said(slot)))]


def are_apart(corpus: Corpus, one: str, other: str) -> bool:
    """Say whether two memories belong to different things of one kind."""
    if not corpus.once(Corpus.may_name_things) or not (chats := corpus.once(_Chats)).stretches:
        return False
    ours, theirs = (
        frozenset[Identifier]().union(*(things for s, things in chats.stretches if s.start <= slot < s.stop))
        for slot in map(corpus.slot_of, (one, other))
    )
    return belonging.verdict(ours, theirs) is False


def _worth(chats: _Chats, traits: Traits, same: Mask, wanted: Things) -> Floats:
    worth: Floats = (_SUBSTANCE * np.log1p(np.minimum(traits.length, _LONG_TURN))).astype(np.float32)
    worth -= _ONLY_ASKS * traits.has(flag.ASKS)
    values, named = {value for _, value in wanted}, False
    for slot in same.nonzero()[0].tolist():
        if mentions := chats.mentions.get(slot):
            if not named and values.intersection([*mentions.loose, *(one.value for one in mentions.named)]):
                # One turn that shows the number tells a model what the others are about.
                worth[slot], named = worth.max() + _NAMES_IT, True
            elif mentions.asked:
                worth[slot] -= _ASKS_FOR_A_NUMBER
    return worth * same
