"""Reading the attributes that a policy adds, which the network never saw, from their words."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from memvouch.model.assertions import Assertion, Enquiry, ReadBy, Sense, Voice
from memvouch.model.attributes import CATALOGUE, OPEN, Attribute, Catalogue
from memvouch.understanding.assertions.words import sentences_of, words_of

_LINKED_VALUE = re.compile(
    r"(?:\s*[:=]|\s+(?:is|are)(?:\s+now)?\b)\s*(?!not\b)([^,;!?\n]{1,80}?)\s*(?:[,;!]|\.?$)"
)
_OWN = re.compile(r"^(?:(?:my|our|the)\s+)?$|\b(?:my|our)\s+$", re.IGNORECASE)
_BY_WORDS = 0.7
"""The confidence of a reading that rests on an attribute's words alone."""


def with_added(sense: Sense, text: str, voice: Voice, added: Catalogue) -> Sense:
    """Give to each added attribute the values and questions of the sentences that name it."""
    assertions, enquiries, forget = list(sense.assertions), list(sense.enquiries), sense.forget
    for name, attribute in added.items():
        for named, span in _mentions(name, attribute, text) if name not in CATALOGUE else ():
            if forget:
                forget = replace(forget, attributes=(name,), everything=False)
                continue
            if voice is Voice.QUESTION or (voice is Voice.PERSON and text[span[1] - 1] in "?？"):
                like = next((one for one in sense.enquiries), Enquiry(attribute=name))
                enquiries.append(replace(like, attribute=name, topic="", confidence=_BY_WORDS))
            own = [one for one in assertions if one.span[0] <= named.start() < one.span[1]]
            if values := [one for one in own if _is_value_of(one, named, alone=len(own) == 1)]:
                assertions = [
                    replace(one, attribute=name, topic="") if one in values else one for one in assertions
                ]
            elif (linked := _LINKED_VALUE.match(text[named.end() : span[1]])) and _OWN.search(
                text[span[0] : named.start()]
            ):
                assertions.append(
                    Assertion(
                        attribute=name,
                        value=linked[1],
                        reader=ReadBy.BUILT_IN,
                        span=span,
                        confidence=_BY_WORDS,
                    )
                )
    return Sense(tuple(dict.fromkeys(assertions)), tuple(dict.fromkeys(enquiries)), forget, sense.statements)


def _is_value_of(assertion: Assertion, named: re.Match[str], *, alone: bool) -> bool:
    if assertion.attribute in OPEN and assertion.topic:
        topic = assertion.topic.casefold()
        return named[0].casefold() in topic or topic in named[0].casefold()
    follows = _LINKED_VALUE.match(named.string[named.end() : assertion.span[1]])
    return (alone and assertion.attribute in OPEN) or bool(follows and assertion.value in follows[1])


def _mentions(name: str, attribute: Attribute, text: str) -> Iterator[tuple[re.Match[str], tuple[int, int]]]:
    """Yield each place where an attribute is named, with the span of its sentence."""
    names = sorted({name.replace("_", " "), *attribute.words}, key=len, reverse=True)
    pattern = rf"(?<![a-z0-9])(?:{'|'.join(map(re.escape, names))})s?(?![a-z0-9])"
    if mentions := list(re.finditer(pattern, text, re.IGNORECASE)):
        words = words_of(text)
        for sentence in sentences_of(text, words):
            start, end = words[sentence.start].start, words[sentence.stop - 1].end
            if named := next((one for one in mentions if start <= one.start() < end), None):
                yield named, (start, end)
