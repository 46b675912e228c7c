"""What is kept of a turn that is withheld for something else in it: "I'm allergic to nuts and my number is …".

Losing a need can do harm, so its own clause becomes a note on the same evidence. A request that may be about health
spares nothing, since one such fact gives away another.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from memvouch.model.assertions import Assertion, Holds
from memvouch.model.attributes import OPEN
from memvouch.model.fields import Ref
from memvouch.model.forgetting import Extent, Wanted
from memvouch.model.memory import Note, Record
from memvouch.model.vocabulary import Kind, Origin
from memvouch.rules import life
from memvouch.rules.heeding import CLEARLY_READ
from memvouch.rules.readings import assertions_of
from memvouch.text.patterns import regex
from memvouch.text.terms import analyse, content_terms

_NEEDS = frozenset({"allergy", "access_need", "diet"})
_HEALTH = _NEEDS | {"condition", "medication", "doctor", "weight"}
_CLAUSE_END = regex(
    r"(?i)[.!?;\n]\s+|[。！？；，]"
    r"|(?:,|,? (?:and|but|y|und|et)) (?=(?:i|my|we|our|mi|ich|meine?|je|j|mon|ma)\b)"
)


class Spared(NamedTuple):
    note: Note
    scope: Mapping[str, str]
    """Its turn's. The note must be no wider."""


def notes_of(record: Record, requests: Sequence[Wanted]) -> list[Spared]:
    content = record.content
    like = Note("", evidence=[Ref(id) for id in content.evidence], kind=Kind.FACT, speaker=content.speaker)
    return [Spared(replace(like, text=clause), content.scope) for clause in needs_in(record, requests)]


def needs_in(record: Record, requests: Sequence[Wanted]) -> Iterator[str]:
    """Yield the clauses of a turn that state a need of its speaker's, and nothing that any request means."""
    content = record.content
    if not (life.is_turn(content) and content.origin is Origin.USER):
        return
    named = frozenset[int]().union(*(one.topic | one.attribute_terms for one in requests))
    # A word that the turn lacks, such as "religion", may be meant of any of its clauses.
    is_placed = all(one.topic.issubset(content_terms(analyse(content.text))) for one in requests)
    if not (is_placed and all(map(_is_of_something_else, requests))):
        return
    read = assertions_of(record, doubtful_too=True)
    for clause in _CLAUSE_END.split(content.text):
        own = [one for one in read if one.value in clause]
        is_clean = named.isdisjoint(content_terms(analyse(clause))) and not any(map(str.isdigit, clause))
        if (
            is_clean
            and any(map(_is_a_need, own))
            and all(one.attribute in _NEEDS | {"constraint"} for one in own)
        ):
            yield clause.strip()


def _is_of_something_else(wanted: Wanted) -> bool:
    return (
        wanted.extent is Extent.NAMED
        and bool(wanted.attributes - OPEN)
        and _HEALTH.isdisjoint(wanted.attributes)
    )


def _is_a_need(one: Assertion) -> bool:
    return (
        one.attribute in _NEEDS
        and not one.subject
        and one.holds is Holds.NOW
        and one.confidence >= CLEARLY_READ
    )
