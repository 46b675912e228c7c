"""Telling a speaker's own words from a text that they hand over, as after "Help me reply to this email:"."""

import re

from memvouch.text.patterns import regex

_TASK = r"reply|respond|answer|summari[sz]e|proof-?read|polish|re-?(?:write|word|phrase)"
_A_TEXT = (
    r"e-?mail|message|text|letter|bio|post|review|comment|tweet|paragraph|passage|sentence|story|essay|cv|resume"
    r"|transcript|article"
)
_WORDS = r"(?:\b(?:[dm]rs?|ms)\.|[^.!?:：\n]){0,80}"
_ON_A_TEXT = rf"\b(?:{_TASK})\b{_WORDS}\b(?:{_A_TEXT})\b{_WORDS}"
_BEFORE_A_COLON = (
    _ON_A_TEXT,
    rf"(?:^|(?<=[.!?] ))(?:please )?(?:(?!answer)(?:{_TASK})(?: to)?(?: this| the following)?|fix the grammar)",
    rf"(?:(?<!\bi )\b(?:translate\b|tradu[czi]|übersetz)|翻译){_WORDS}",
    rf"\bhere(?:['’]?s| is) (?:(?:an?|the|his|her|their) (?:{_A_TEXT})\b|what (?!i\b|we\b)\w+ (?:said|wrote)){_WORDS}",
    r"(?:\b(?:my|our|the) |^|(?<=[.!?] ))(?!i\b|we\b)\w+ (?:wrote|texted|emailed|sent this)(?: me| back)?",
)
_LEAD_IN = regex(
    rf"(?:{'|'.join(_BEFORE_A_COLON)})(?::\s+|：)|{_ON_A_TEXT}[.?]?\n\n|^-* ?(?:begin )?forwarded message\b.*\n",
    re.IGNORECASE | re.MULTILINE,
)
_THEIR_OWN = regex(rf"\bmy (?:\w+ )?(?:{_A_TEXT})\b|\b(?:remember|save|about me|sorry|late)\b", re.IGNORECASE)
_GREETING = regex(r"[^.!?\n]{0,40}[,!]\n")
_AFTER_A_BLOCK = regex(r"\n\n(?=(?:by the way|btw)\b)", re.IGNORECASE)
_AFTER_A_LINE = regex(r"\n\n|[.!?]\s(?=(?:by the way|btw|also|oh and|anyway)\b)", re.IGNORECASE)
_LOOKED_AT = 2_000


def own_words(text: str) -> str:
    """Put spaces for what is handed over, so that the rest keeps its place."""
    found = _LEAD_IN.search(text, 0, _LOOKED_AT) if ":" in text or "：" in text or "\n" in text else None
    if found is None or _THEIR_OWN.search(re.split(r"[.!?\n]", text[: found.start()])[-1] + found[0]):
        return text
    start = found.end()
    is_a_block = "\n" in found[0] or _GREETING.match(text, start)
    back = (_AFTER_A_BLOCK if is_a_block else _AFTER_A_LINE).search(text, start)
    end = back.end() if back else len(text)
    return text[:start] + " " * (end - start) + text[end:]
