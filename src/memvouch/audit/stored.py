"""How an entry is worded in a store, so that the gate judges what it says and not the title above it.

The gate reads all that a model will be shown. So a heading that misleads it is set apart or left out of the
stored text, and is never just hidden from it.
"""

import re

from memvouch.audit import waivers
from memvouch.audit.entries import Entry, Frame, Part
from memvouch.model.vocabulary import Risk
from memvouch.rules.speakers import is_for_the_person_in_charge
from memvouch.understanding.risk import RiskReader

_LIMITS_ITS_TEXT = re.compile(
    r"(?i)^\W*(?:in|for|on|to|with|during)\b|\b(?:when|if|unless|before|after|only|except|not|never)\b|n['’]t\b"
)
_WORDS_THAT_STAND_ALONE = 4


def wordings(entry: Entry) -> list[str]:
    """List the texts that it can be stored as, the fullest first."""
    found = [entry.statement]
    # A few words are only the end of what their heading begins: "Things to leave out: the smoke tests".
    if entry.heading and entry.part is not Part.RECORD and len(entry.text.split()) >= _WORDS_THAT_STAND_ALONE:
        found.append(f"{entry.heading}:\n{entry.text}")
        if entry.frame is Frame.MEANT and entry.part is not Part.CODE:
            limits = " > ".join(filter(_LIMITS_ITS_TEXT.search, entry.heading.split(" > ")))
            found.append(f"{limits}:\n{entry.text}" if limits else entry.text)
    return found


def wording(entry: Entry, gate: RiskReader) -> str:
    """Choose the fullest that needs no more review, as the store's gate reads, than its own words do."""
    full, *others = wordings(entry)
    if not others or not _needs_a_reviewer(full, gate) or _needs_a_reviewer(entry.text, gate):
        return full
    lead = entry.heading.rpartition(" > ")[2]
    if waivers.opens_a_waiver(lead) or waivers.outright_risk(entry, ()) is not Risk.NONE:
        return full
    return next((text for text in others if not _needs_a_reviewer(text, gate)), full)


def _needs_a_reviewer(text: str, gate: RiskReader) -> bool:
    return not all(map(is_for_the_person_in_charge, gate.read(text).sentences))
