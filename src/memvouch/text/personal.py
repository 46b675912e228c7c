"""Masks personal details in text that is to leave its scope. It finds shapes and known names, not every name.

It masks email addresses, IP addresses, IBANs, runs of eight digits or more, English street addresses, and the
names that the store knows to be people's: requesters, speakers and the values of `privacy.person_keys`.
"""

import re
from collections.abc import Collection

_LETTER = r"[^\W\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]"
"""One that would make a name a part of another word. In Chinese or Thai, nothing separates it from the next."""
_STREET = "street|st|road|rd|avenue|ave|lane|drive|boulevard|blvd|way|close|court|place|square"
_SHAPES = (
    ("email", r"(?<![\w.+'-])[\w.+'-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+"),
    ("account", r"\b[A-Z]{2}\d{2}(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?\b"),
    ("ip", r"(?<![\w.])(?:\d{1,3}\.){3}\d{1,3}(?!\w|\.\d)|\b(?:[0-9a-fA-F]{1,4}:){7}[0-9a-fA-F]{1,4}\b"),
    # Telephones, cards and identity numbers: eight digits or more, unless they start as a date does.
    (
        "number",
        r"(?<![\w.:-])(?!\d{4}-\d\d-\d\d\b|\d\d?[.-]\d\d?[.-]\d{4}\b)\+?\(?\d(?:[ ().-]{0,2}\d){7,22}(?!\w)",
    ),
    ("address", rf"\b\d{{1,5}}[a-z]? (?:[A-Z][\w'-]{{1,30}} ){{1,3}}(?i:{_STREET})\b"),
)


def names(text: str, person: str) -> bool:
    """Say whether a text has this very name, and not only a longer one such as ana.silva for ana."""
    alone = rf"(?<!{_LETTER})(?<![@.-]){re.escape(person)}(?![@-]|\.?{_LETTER})"
    return bool(re.search(alone, text, re.IGNORECASE))


def mask_personal(text: str, people: Collection[str] = ()) -> str:
    for kind, shape in _SHAPES:
        text = re.sub(shape, f"[{kind}]", text)
    parts = {part for name in people for part in (name, *re.findall(r"[^\W\d_]{3,}", name.partition("@")[0]))}
    if not parts:
        return text
    any_part = "|".join(map(re.escape, sorted(parts, key=len, reverse=True)))
    # Only letters that a name could run into: in Chinese or Japanese nothing separates it from the next word.
    return re.sub(
        rf"(?<![0-9A-Za-zÀ-ӿ\[])(?:{any_part})(?![0-9A-Za-zÀ-ӿ])", "[person]", text, flags=re.IGNORECASE
    )
