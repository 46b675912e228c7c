"""Where a turn stops being its speaker's own words, and becomes a text that they hand over."""

import re

from memvouch.text.patterns import regex

_TASK = r"reply|respond|summari[sz]e|proof-?read|polish|re-?(?:write|word|phrase)|shorten"
_A_TEXT = (
    r"e-?mail|message|text|letter|bio|post|review|comment|tweet|paragraph|passage|sentence|story|essay|cv|resume"
    r"|transcript|article|reply"
)
_LEAD_IN = regex(
    rf"(?:\b(?:{_TASK})\b[^.!?:\n]{{0,60}}\b(?:this|these|following|below)\b|\btranslate\b"
    rf"|\b(?:this|the following|(?:here['’]?s|here is|got|received) (?:an?|the|his|her|their)) (?:\w+ )?(?:{_A_TEXT})\b"
    r"|(?<!\bi )(?<!\bwe )(?<!\bas )\b(?:wrote|writes|texted|emailed|messaged|replied|sent (?:me|this))\b"
    r"|\btradu[czi]|\bübersetz|\bescribió|\bschrieb|\ba écrit|翻译)[^.!?:：\n]{0,80}(?::\s|：)"
    r"|^-* ?(?:begin )?(?:forwarded|original) message\b",
    re.IGNORECASE | re.MULTILINE,
)
_THEIR_OWN = regex(rf"\bmy (?:\w+ )?(?:{_A_TEXT})\b|\b(?:remember|save|about me)\b", re.IGNORECASE)
_LOOKED_AT = 2_000


def own_length(text: str) -> int:
    """Give the place after a lead-in such as "Help me reply to this email:", or else the end of the text."""
    found = _LEAD_IN.search(text, 0, _LOOKED_AT) if ":" in text or "：" in text else None
    if found is None:
        return len(text)
    sentence = re.split(r"[.!?\n]\s*(?=\S)", text[: found.end()])[-1]
    return len(text) if _THEIR_OWN.search(sentence) else found.end()
