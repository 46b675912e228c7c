"""What stands: the few things that bear on a request whatever its words, such as a name or an allergy.

Only harmless words of the person or the operator stand, or what a reviewer approved as standing.
"""

from collections.abc import Iterable, Sequence

from memvouch.model.assertions import Assertion, Holds, ReadBy
from memvouch.model.attributes import WISHES
from memvouch.model.memory import Record
from memvouch.model.vocabulary import Kind, Origin, Risk
from memvouch.rules.readings import assertions_of, declared

DECLARED = 1.0
_NEED = 0.45
_INSTRUCTION = 0.25
_TASTE = 0.01
LEAST = 0.1
"""What a weight and the similarity to the request must add up to. A taste alone is far below it."""

_NEEDS_FOR_A_LOOKUP = 2
_PARTS_FOR_A_LOOKUP = 3
_AT_ALL_ALIKE = 0.15
_LEAST_CONFIDENCE = 0.3
_KINDS = (Kind.MESSAGE, Kind.PREFERENCE, Kind.FACT)
_WHOLE_CHARS = 300


def stands(record: Record) -> bool | None:
    """Say whether a memory stands as it was declared, or give None if that follows from what is read in it."""
    content = record.content
    is_own = content.risk is Risk.NONE and {*content.origins} <= {Origin.USER, Origin.OPERATOR}
    if content.standing is False or not (is_own or record.reviewed):
        return False
    if content.standing or any(one.standing for one in declared(content)):
        return True
    return None if is_own and content.kind in _KINDS and not content.about else False


def weight_of(assertion: Assertion) -> float:
    """Give how much an assertion counts towards the profile before any request is read, from 0 to `DECLARED`."""
    if assertion.subject or assertion.holds is not Holds.NOW or assertion.confidence < _LEAST_CONFIDENCE:
        return 0
    if not assertion.standing:
        return _TASTE if assertion.attribute == "like" else 0
    if assertion.reader in (ReadBy.HOST, ReadBy.PERSON):
        return DECLARED
    return (_INSTRUCTION if assertion.attribute in WISHES else _NEED) * (1 + assertion.confidence) / 2


def weight_of_all(assertions: Iterable[Assertion]) -> float:
    return max(map(weight_of, assertions), default=0)


def kept_for_a_lookup(parts: Sequence[tuple[float, float, Sequence[Assertion]]]) -> list[bool]:
    """Say which parts of the profile keep a place before the matches, when a question only looks up a fact.

    An allergy changes what to recommend, and seldom the answer to "When does my lease end?". What was declared to
    stand, and the language to reply in, always keep theirs. How to reply does while fewer than three are kept. Any
    other does while fewer than two are, if it is at all like the question.

    Args:
        parts: The weight, the similarity to the question and the assertions of each, those that bear most first.
    """
    says = [{one.attribute for one in said if weight_of(one)} for _, _, said in parts]
    kept = [part[0] >= DECLARED or "reply_language" in said for part, said in zip(parts, says, strict=True)]
    for at, (_, likeness, _) in enumerate(parts):
        if "reply_style" in says[at]:
            kept[at] |= sum(kept) < _PARTS_FOR_A_LOOKUP
        elif likeness >= _AT_ALL_ALIKE:
            kept[at] |= not at or sum(kept) < _NEEDS_FOR_A_LOOKUP
    return kept


def what_stands(record: Record) -> list[Assertion]:
    return [one for one in assertions_of(record) if weight_of(one)]


def standing_words(record: Record) -> str:
    """Give the text, or of a long turn only the sentences that stand."""
    text = record.content.text
    spans = sorted({one.span for one in what_stands(record)})
    if len(text) <= _WHOLE_CHARS or stands(record) or not spans or not all(end for _, end in spans):
        return text
    gaps = "… " * (spans[0][0] > 0), " …" * (spans[-1][1] < len(text))
    return gaps[0] + " … ".join(text[start:end] for start, end in spans) + gaps[1]
