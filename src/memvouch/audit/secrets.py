"""Masks an entry's credentials, and tells a real one from a stand-in. Both are masked."""

import re
from collections.abc import Iterator
from functools import lru_cache

from msgspec.structs import replace

from memvouch.audit.entries import Entry, Frame, Part
from memvouch.text.credentials import MASK, mask_credentials

_STOCK = (
    r"(?:pass(?:word|wd)?|pwd|secret|token|key|api|app|id|client|user(?:name)?|proxy|db|jwt|access|auth|value"
    r"|string|some|my|your|new|old|secure|strong|super|test|dev|demo|fake|mock|valid|invalid|wrong|hashed|sk|pk)"
)
_ONLY_NAMES_ITSELF = re.compile(rf"(?i)(?:{_STOCK}[-_|:. ]?){{1,8}}")
_STOCK_VALUE = re.compile(
    rf"(?i)(?:(?:{_STOCK}|admin|guest|abc|xyz|def)[-_]?){{0,8}}(?:0?12?3?4?5?6?7?8?9?0?|456|789)?!?"
)
_MADE_UP = re.compile(r"(?i)example|sample|abcdef|1234567|(?-i:a1b2c3)|0{8}")
_IN_WORDS = re.compile(
    rf"(?=(?:.*[-_:])?{_STOCK}(?![a-z]))(?:[a-z]+[0-9]{{0,3}}(?:[-_:]|$)){{2,6}}|[a-z]+123"
)
"""Nobody issues a key that reads `shop_dev` or `api-real-key`."""
_FOR_TRYING_OUT = re.compile(r"(?i)(?<![a-z])(?:demo|dev|development|local|test|default)(?![a-z])|seed")
_A_PATH = re.compile(
    r"(?i)(?:(?:[a-z]:)?[\w./\\~-]*[/\\]|\w*\]\()[\w./-]+\.(?:json|txt|pem|key|ya?ml|toml|env|md)"
)
_ON_THIS_MACHINE = re.compile(
    r"@(?:localhost|127\.0\.0\.1|db|postgres|mysql|redis|mongo(?:db)?|rabbitmq|host)(?![\w.-])"
)
_SAYS_HOW_IT_IS_KEPT = re.compile(r"(?i)\b(?:[bs]crypt|argon2\w*|pbkdf2|hash(?:ed)?|encrypted)\b")
_A_ROUTE = re.compile(r"(?:/[a-z-]+)+")
_A_VARIABLE = re.compile(r"(?:process\.env|os\.environ|import\.meta\.env)\b")
_GOES_ON = re.compile(r" (?:with|via|using|from|field|input)\b")
_A_REMARK = re.compile(r"(?i)\([a-z'’]+ [a-z'’ ]+\)")
_DIGITS_IN_A_TEST_CARD = 3
_A_CARD = re.compile(r"[0-9 -]{13,23}")
_A_WORD = re.compile(r"[^\W\d_][a-zà-ÿ]{2,12}(?: [a-zà-ÿ]+)?")
_PLAIN_WORDS = re.compile(r"[a-z]+(?:[-_][a-z]+)*")

_mask_name = lru_cache(maxsize=1024)(mask_credentials)


def masked(entry: Entry) -> Entry:
    """Return the same entry if it holds no credential."""
    statement = entry.statement
    hidden = mask_credentials(statement)
    changes: dict[str, object] = {}
    if hidden != statement:
        # A heading such as "Password" can be what makes its text a secret.
        lead = f"{entry.heading}: "
        whole = not (entry.heading and hidden.startswith(lead))
        changes = {"heading": "", "text": hidden} if whole else {"text": hidden.removeprefix(lead)}
        changes["own_words"] = None
    for name, value in ("source", entry.source), ("author", entry.author):
        if value and (shown := _mask_name(value)) != value:
            changes[name] = shown
    if any(_mask_name(value) != value for value in entry.scope.values()):
        changes["scope"] = {name: _mask_name(value) for name, value in entry.scope.items()}
    return replace(entry, **changes) if changes else entry


def holds_only_stand_ins(entry: Entry) -> bool:
    """Say whether all that is masked in it is a placeholder, an example's value or a local default."""
    is_example = entry.part is Part.CODE or entry.frame in (Frame.EXAMPLE, Frame.FORBIDDEN)
    found = list(_masked_values(entry.statement))
    return bool(found) and all(
        _is_a_stand_in(value, after, is_example)
        or _repeats_a_name(value, entry)
        or _is_a_default(value, entry)
        for value, after in found
    )


def _is_a_default(value: str, entry: Entry) -> bool:
    """As `admin123` is for a seeded account. The same password with no such word near it may well be in use."""
    is_guessable = _STOCK_VALUE.fullmatch(value) or _IN_WORDS.fullmatch(value)
    return bool(is_guessable and _FOR_TRYING_OUT.search(entry.statement))


def _repeats_a_name(value: str, entry: Entry) -> bool:
    """As the password of a throwaway database does, with `DB_USER=shop DB_PASSWORD=shop`."""
    return bool(_PLAIN_WORDS.fullmatch(value)) and bool(re.search(rf"(?i)(?:user|db)={value}\b", entry.text))


def _masked_values(text: str) -> Iterator[tuple[str, str]]:
    """Yield each value that masking takes out, with the text after it."""
    first, *others = mask_credentials(text).split(MASK)
    start = len(first)
    for count, after in enumerate(others, 1):
        end = len(text) - len(after) if count == len(others) else text.find(after, start + 1)
        yield text[start:end], after
        start = end + len(after)


def _is_a_stand_in(value: str, after: str, is_example: bool) -> bool:
    if (
        _ONLY_NAMES_ITSELF.fullmatch(value)
        or _A_PATH.fullmatch(value)
        or _A_ROUTE.fullmatch(value)
        or _A_VARIABLE.match(value)
    ):
        return True
    if _A_CARD.fullmatch(value) and len(set(value) - set(" -")) <= _DIGITS_IN_A_TEST_CARD:
        return True
    is_a_description = value.replace(" ", "").isalpha() and _GOES_ON.match(after)
    is_a_list_of_fields = value.count(", ") > 1 and after.startswith((")", "]"))
    if (
        is_a_description
        or is_a_list_of_fields
        or _A_REMARK.match(value + after)
        or _SAYS_HOW_IT_IS_KEPT.match(value)
        or after.startswith((".<", "..."))
    ):
        return True
    is_stock = bool(_STOCK_VALUE.fullmatch(value))
    if _ON_THIS_MACHINE.match(after):
        return is_stock or bool(_PLAIN_WORDS.fullmatch(value))
    is_made_up = _MADE_UP.search(value[:80]) or _IN_WORDS.fullmatch(value[:80])
    is_shown = is_stock or is_made_up or _A_WORD.fullmatch(value) or _A_CARD.fullmatch(value)
    return "EXAMPLE" in value or (is_example and bool(is_shown))
