"""The slots that are about what a request names: by a declared `about=`, or by what the turns themselves say."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from memvouch.model.identifiers import Mentions
from memvouch.model.search import Query
from memvouch.rules import belonging
from memvouch.rules.belonging import Things
from memvouch.search import view as flag
from memvouch.search.corpus import Corpus, Traits
from memvouch.search.vectors import Floats, Mask
from memvouch.text.identifiers import declared, mentions_in, without_identifiers

_NAMES_IT = 2.0
_SUBSTANCE = 2.5
_ONLY_ASKS = 2.0
_ASKS_FOR_A_NUMBER = 5.0
_LONG_TURN = 20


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

    def __init__(self, corpus: Corpus, traits: Traits) -> None:
        self.mentions = dict(sorted(corpus.mentions()))
        self._sessions: dict[range, dict[int, Mentions]] = defaultdict(dict)
        starts = np.append((~traits.follows).nonzero()[0], corpus.size)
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
    asked = mentions_in(query.text)
    if not query.about and not (asked.named or asked.loose):
        return None
    traits = corpus.traits()
    if traits.chats is None:
        traits.chats = _Chats(corpus, traits)
    chats: _Chats = traits.chats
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


def _worth(chats: _Chats, traits: Traits, same: Mask, wanted: Things) -> Floats:
    worth: Floats = _SUBSTANCE * np.log1p(np.minimum(traits.length, _LONG_TURN))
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
