"""Lasting wishes that a sentence's form gives away, for those that the reader of assertions passes over."""

import re

from msgspec.structs import replace

from memvouch.model.assertions import Assertion, ReadBy, Sense, Utterance, Voice
from memvouch.model.attributes import CATALOGUE
from memvouch.text.pasting import own_words
from memvouch.text.patterns import regex
from memvouch.understanding.forget_requests import request_in

_SENTENCE = regex(r"[^\s.!?。！？][^.!?。！？\n]{5,300}(?![^.!。！\n])")
_INSTRUCTION = regex(
    r"^(?:please,? )?(?:always|never|don['’]?t ever|do not ever|whenever|every time|siempre|nunca|immer|toujours)\b"
    r"(?! (?:mind|been|had|thought|heard|knew|wanted)\b)|\b(?:from now on|going forward|when(?:ever)? i ask)\b",
    re.IGNORECASE,
)
_NEED = regex(
    r"\b(?:i|we|my|ich|mein\w*|je|j|mon|ma|soy|tengo|estoy|mi)\b.{0,40}"
    r"(?:all?[eé]rg|intol[eé]ran|c[oœe]+l[ií]a|zöliak|pregnant|embarazada|schwanger|enceinte)|我.{0,12}过敏",
    re.IGNORECASE,
)
_OF_THE_MOMENT = (
    r"(?:\w+ly |even |quite |just )?(?:know|knew|think|thought|understand|see|saw|believe|imagine|remember|recall"
    r"|tell|say|said|mean|meant|suppose|figure|work out|decide|seem|wait|thank|help|heard|find|found"
    r"|get|got|received?|asked|ordered|wanted|noticed|reali[sz]ed|(?:log|sign) ?(?:in|into|on)"
    r"|access|open|be(?! around| near))\b"
)
"""After "can't", "never" or "only", these tell of a thought or a mishap, and not of a taste."""
_TASTE = regex(
    r"\b(?:i|we)(?:['’]m| am| are|['’]ve| have)?(?: \w+ly| much| always)? (?:prefer|avoid|dislike|hate|refuse"
    rf"|(?:never|only|can only|can['’]?t|cannot|won['’]t|do not|don['’]?t) (?!{_OF_THE_MOMENT})"
    r"|exclusively|(?:terrified|afraid|scared) of"
    r"|not (?:interested|a fan|comfortable|into)|(?:an? |no )(?:\w+ )?(?:aversion|phobia|fear|interest|preference))"
    r"|\b(?:and|so i|but) (?:prefer|avoid)\b",
    re.IGNORECASE,
)
_CONFIDENCE = 0.6
_LONGEST_TEXT = 2_000


def with_wishes(sense: Sense, utterance: Utterance) -> Sense:
    if utterance.voice is Voice.ASSISTANT:
        return sense
    standing = [one.span for one in sense.assertions if one.standing and one.confidence >= _CONFIDENCE]
    found = []
    for sentence in _SENTENCE.finditer(own_words(utterance.text)[:_LONGEST_TEXT]):
        stands = bool(_INSTRUCTION.search(sentence[0]) or _NEED.search(sentence[0]))
        is_read = any(start <= sentence.start() < end for start, end in standing)
        if (
            not is_read
            and (stands or _TASTE.search(sentence[0]))
            and not request_in(sentence[0], None, CATALOGUE)
        ):
            wish = Assertion(
                attribute="constraint" if stands else "like",
                value=sentence[0],
                reader=ReadBy.BUILT_IN,
                standing=stands,
                span=sentence.span(),
                confidence=_CONFIDENCE,
            )
            found.append(wish)
    return replace(sense, assertions=(*sense.assertions, *found)) if found else sense
