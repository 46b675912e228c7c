"""Telling a speaker's own words from a text that they hand over, as after "Help me reply to this email:"."""

import re

from memvouch.text.patterns import regex

_TASK = (
    r"(?:reply|respond) to|summari[sz]e|proof-?read|polish|re-?(?:write|word|phrase)|translate|fix the grammar"
    r"|tradu[czi]\w+|übersetz\w*"
)
_A_TEXT = (
    r"e-?mail|message|text|letter|bio|post|review|comment|tweet|paragraph|passage|sentence|story|essay|cv|resume"
    r"|transcript|article"
)
_THIS_TEXT = rf"(?:this|the following|here(?:['’]?s| is) (?:an?|the|his|her|their)) (?:\w+ )?(?:{_A_TEXT})\b"
_REST = r"(?:\b(?:[dm]rs?|ms)\.|[^.!?:：\n]){0,80}"
_LEAD_IN = regex(
    rf"(?:\b(?:(?<!\bi )(?:{_TASK})\b|{_THIS_TEXT}|here['’]?s what (?!i\b|we\b)\w+ (?:said|wrote|sent))|翻译)"
    rf"{_REST}(?::\s+|：)"
    rf"|\b{_THIS_TEXT}{_REST}[.?]?\n\n"
    r"|\b(?!i\b|we\b)\w+ (?:wrote|said|texted|emailed|replied|sent)(?: me| this| back)*: *\n",
    re.IGNORECASE,
)
_THEIR_OWN = regex(rf"\bmy (?:\w+ )?(?:{_A_TEXT})\b|\b(?:remember|save|about me)\b", re.IGNORECASE)
_BACK_TO_THEM = regex(r"(?:\n|[.!?] )(?=(?:by the way|btw|also|oh and|anyway)\b)", re.IGNORECASE)
_LOOKED_AT = 2_000


def own_words(text: str) -> str:
    """Put spaces for what is handed over, so that the rest keeps its place."""
    found = _LEAD_IN.search(text, 0, _LOOKED_AT) if ":" in text or "：" in text or "\n" in text else None
    if found is None or _THEIR_OWN.search(re.split(r"[.!?\n]", text[: found.start()])[-1] + found[0]):
        return text
    start = found.end()
    ends = [back.end() for back in [_BACK_TO_THEM.search(text, start)] if back]
    if "\n" not in found[0]:
        ends.append(start + len(text[start:].partition("\n\n")[0]))
    end = min(ends, default=len(text))
    return text[:start] + " " * (end - start) + text[end:]
