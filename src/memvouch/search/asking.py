"""Finding memories by what they assert: for a question, for the profile, and for what may outdate others."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np
from msgspec.structs import replace

from memvouch.model.assertions import UNNAMED, Assertion, Change, Enquiry, Holds, Statement
from memvouch.model.attributes import OPEN, Attribute, Catalogue
from memvouch.model.search import Query
from memvouch.rules import profile
from memvouch.rules.addresses import ADDRESSES, has_street, speaks_of
from memvouch.rules.statements import CLOSELY_ALIKE, LEAST_ALIKE
from memvouch.rules.updates import (
    bears_on,
    files_against,
    files_asked,
    is_bare_change,
    is_specific,
    topic_overlap,
)
from memvouch.search.corpus import Corpus
from memvouch.search.signals import Signals
from memvouch.search.vectors import Floats, Mask, Rows

_LEAST_ASKED = 0.3
_LEAST_ASSERTED = 0.3
_INDIRECT = 0.7
"""What the holder of another attribute that also answers the question counts for."""
_ANNOUNCED = 2
"""A figure that is worded as a change counts double: others that mention it in passing may be stale."""
_LOOKED_AT = 200
_HOLDERS = 8
_RIVALS = 16
_MOST_ALIKE = 6
_TO_BE_SURE = 0.2
_USUAL_TERMS = 12
_SPARE = 6
"""How many more of the profile to name than have places, since some may prove outdated."""
_SHARED_WORDS = 0.3
_ALL_OF_THEM = re.compile(r"\b(?:all|every|each|list|how many|(?:what|which) are)\b", re.I)
_OVER_TIME = re.compile(
    r"\b(?:ever|so far|first|before|after|previous|earlier|in (?:what )?order|history|over the years"
    r"|(?:has|have) \w+ (?:\w+ed|had|been|driven))\b",
    re.I,
)
_PERHAPS_ADVICE = 0.25
_SURELY_GENERAL = 0.9
_SOMEWHAT_ALIKE = 0.3
_REQUEST = re.compile(r"\b(?:(?:can|could|would|will) you|should|shall|please)\b", re.I)
_OF_THE_HOUSEHOLD = ("pet", "child")
"""In "our dog is Biscuit", the reader may take the dog for the subject."""


def answering(corpus: Corpus, signals: Signals, query: Query) -> dict[int, float]:
    """Give the slots that hold what the question asks about, each with a weight of about 1 if it surely does."""
    found: dict[int, float] = {}
    by_speaker, several = signals.words.by_speaker, corpus.several_speak()
    most = max(_HOLDERS, query.depth) if _ALL_OF_THEM.search(query.text) else _HOLDERS
    for enquiry in (one for one in query.sense.enquiries if one.confidence >= _LEAST_ASKED):
        enquiry = replace(enquiry, past=True) if _OVER_TIME.search(query.text) else enquiry
        also = query.catalogue.get(enquiry.attribute, Attribute()).answered_by
        sureness = (
            (
                slot,
                max(
                    _answers(one, enquiry, also, _subjects(enquiry, slot, by_speaker, several))
                    for one in said
                ),
            )
            for slot, said in _latest(corpus, files_asked(enquiry, also))
        )
        holders: Iterable[tuple[int, float]] = ((slot, sure) for slot, sure in sureness if sure)
        if enquiry.attribute in OPEN:
            holders = sorted(holders, key=lambda pair: -round(pair[1]))
        for slot, sure in islice(holders, most):
            found[slot] = max(found.get(slot, 0), sure * enquiry.confidence)
    for slot, sure in _on_its_matter(corpus, query) if query.sense.enquiries and not several else ():
        found[slot] = max(found.get(slot, 0), sure)
    return {slot: sure for slot, sure in found.items() if not _is_misread(signals, slot)}


def _is_misread(signals: Signals, slot: int) -> bool:
    """The reader may take "How far away is the moon?" to ask for an address, which is in no other way like it."""
    if signals.purpose is None or signals.meaning is None or signals.words.by_speaker is not None:
        return False
    is_alike = signals.words.shared.item(slot) > 0 or signals.meaning.item(slot) >= _SOMEWHAT_ALIKE
    return signals.purpose.general >= _SURELY_GENERAL and not is_alike


def _on_its_matter(corpus: Corpus, query: Query) -> Iterator[tuple[int, float]]:
    for question in query.sense.statements if corpus.size else ():
        slots, [alike] = corpus.likeness_to([question.matter])
        near = (alike >= CLOSELY_ALIKE).nonzero()[0]
        for at in near[np.argsort(-alike[near], kind="stable")[:_MOST_ALIKE]].tolist():
            yield slots.item(at), min((alike.item(at) - CLOSELY_ALIKE) / _TO_BE_SURE, 1)


def standing(corpus: Corpus, signals: Signals, query: Query, answers: dict[int, float]) -> Rows:
    """Give the slots of the profile, those that bear most on this request first, and then the oldest."""
    # Where several speak, nobody knows which of them asks, so what one needs is found only by the question.
    slots, weights = corpus.once(_declared) if query.text and corpus.several_speak() else corpus.standing()
    if not len(slots):
        return slots
    words = signals.words
    likeness: Floats = _SHARED_WORDS * words.shared[slots] / max(words.matchable, 1)
    if signals.meaning is not None:
        likeness = np.maximum(signals.meaning[slots], likeness)
    if query.text:
        kept = weights + likeness >= profile.LEAST
        slots, weights, likeness = slots[kept], weights[kept], likeness[kept]
    # A wish in a long turn is mostly meant for that turn, and the turn's likeness is not that of the wish.
    brevity = np.minimum(_USUAL_TERMS / np.maximum(signals.traits.length[slots], 1), 1)
    worth = np.where(weights < profile.DECLARED, brevity, 1) * (weights + likeness)
    worth += [answers.get(slot, 0) for slot in slots.tolist()]
    return slots[np.lexsort((corpus.column("position", slots), -worth))][: query.depth + _SPARE]


def _declared(corpus: Corpus) -> tuple[Rows, Floats]:
    slots, weights = corpus.standing()
    return slots[weights >= profile.DECLARED], weights[weights >= profile.DECLARED]


def yielding(corpus: Corpus, signals: Signals, query: Query, slots: Rows) -> frozenset[str]:
    """Name those of the profile that take only the places that matches leave."""
    if not len(slots) or signals.meaning is None or not _looks_up(signals, query.text):
        return frozenset()
    weights, likeness = corpus.column("standing", slots).tolist(), signals.meaning[slots].tolist()
    parts = zip(weights, likeness, map(corpus.said, slots.tolist()), strict=True)
    return frozenset(corpus.ids(slots[~np.array(profile.kept_for_a_lookup(list(parts)))]))


def _looks_up(signals: Signals, text: str) -> bool:
    """Say whether a text is plainly a question of fact, and no request for advice or action."""
    if signals.purpose is None or signals.purpose.advice >= _PERHAPS_ADVICE:
        return False
    return text.endswith(("?", "？")) and not _REQUEST.search(text)


def rivals(corpus: Corpus, assertions: Iterable[Assertion], catalogue: Catalogue) -> list[str]:
    """Name the latest memories that may outdate any of these assertions, or say them again."""
    slots: dict[int, None] = {}
    for old in assertions:
        if old.holds is Holds.NOW:
            found = _latest(corpus, files_against(old, catalogue))
            bearing = (slot for slot, said in found if any(bears_on(new, old, catalogue) for new in said))
            slots |= dict.fromkeys(islice(bearing, _RIVALS))
    return corpus.ids(np.array(list(slots), np.intp))


def on_the_same_matter(
    corpus: Corpus, stated: Sequence[tuple[str, Statement]], *, earlier: bool = False
) -> list[str]:
    """Name the memories after each of these, or before it, with the statements that are most like its own."""
    if not (stated and corpus.size):
        return []
    slots, likeness = corpus.likeness_to([statement.matter for _, statement in stated])
    chosen: dict[int, None] = {}
    for (id, _), alike in zip(stated, likeness, strict=True):
        own = corpus.slot_of(id)
        if own >= 0 and len(near := ((alike >= LEAST_ALIKE) & (slots != own)).nonzero()[0]):
            times = corpus.column("observed_at", np.append(slots[near], own))
            near = near[times[:-1] <= times[-1] if earlier else times[:-1] >= times[-1]]
            chosen |= dict.fromkeys(
                slots[near[np.argsort(-alike[near], kind="stable")[:_MOST_ALIKE]]].tolist()
            )
    return corpus.ids(np.array(list(chosen), np.intp))


def bare_changes(corpus: Corpus, enquiries: Iterable[Enquiry]) -> list[str]:
    """Name the latest holders of an attribute that is asked about, if one of them changes it and says not of what."""
    slots: list[int] = []
    for attribute in sorted(OPEN.intersection(one.attribute for one in enquiries)):
        held = dict(islice(_latest(corpus, [attribute]), _HOLDERS))
        if any(one.attribute == attribute and is_bare_change(one) for said in held.values() for one in said):
            slots += held
    return corpus.ids(np.array(slots, np.intp))


def addresses_in(corpus: Corpus, texts: Sequence[str]) -> list[str]:
    """Name the latest memories that give an address, if there are several and these texts speak of any."""
    ids, values = corpus.once(_addresses) if corpus.size else ([], [])
    return ids if len(ids) > 1 and any(speaks_of(text, value) for value in values for text in texts) else []


def _addresses(corpus: Corpus) -> tuple[list[str], list[str]]:
    held = dict(islice(_latest(corpus, ADDRESSES), _RIVALS))
    values = {one.value for said in held.values() for one in said if one.attribute in ADDRESSES}
    return corpus.ids(np.array(list(held), np.intp)), list(filter(has_street, values))


def _latest(corpus: Corpus, files: Sequence[object]) -> Iterator[tuple[int, tuple[Assertion, ...]]]:
    slots = corpus.filed_under(files)
    if len(slots) > 1:
        slots = slots[np.lexsort((corpus.column("position", slots), corpus.column("observed_at", slots)))]
    return ((slot, corpus.said(slot)) for slot in slots[::-1][:_LOOKED_AT].tolist())


def _subjects(enquiry: Enquiry, slot: int, by_speaker: Mask | None, several: bool) -> str | None:
    """Give the subject that an answer in this slot must have, or None if it can have none."""
    if by_speaker is not None:
        return "" if by_speaker[slot] else None
    return None if several and enquiry.subject else enquiry.subject


def _answers(assertion: Assertion, enquiry: Enquiry, also: Sequence[str], subject: str | None) -> float:
    if subject is None or assertion.confidence < _LEAST_ASSERTED:
        return 0
    if assertion.holds not in (Holds.NOW, Holds.PAST if enquiry.past else Holds.TEMPORARY):
        return 0
    is_ours = assertion.attribute in _OF_THE_HOUSEHOLD and assertion.subject.lower().startswith(
        ("my ", "our ")
    )
    if bool(subject) != bool(assertion.subject) and not is_ours:
        return 0
    if (
        subject
        and UNNAMED not in (subject, assertion.subject)
        and not topic_overlap(subject, assertion.subject)
    ):
        return 0
    if assertion.attribute != enquiry.attribute:
        return _INDIRECT * assertion.confidence * (assertion.attribute in also)
    if assertion.attribute in OPEN and topic_overlap(assertion.topic, enquiry.topic) <= 0.5:
        return 0
    is_announced = assertion.change is Change.REPLACES and is_specific(assertion.topic)
    return assertion.confidence * (_ANNOUNCED if is_announced else 1)
