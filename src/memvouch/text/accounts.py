"""Finds the numbers of payment cards, bank accounts and social security."""

import re
from collections.abc import Iterator

from memvouch.text.folding import fold

Span = tuple[int, int]

_NAME_REACH = 60
_NAMED_OTHERWISE = (
    r"(?:(?<![a-z])(?:order|tracking|invoice|ticket|ref|reference|imei|phone|tel|call|fax|parcel|serial|part|sku|case"
    r"|pedido|factura|telefono|seguimiento|commande|facture|suivi|telephone|bestel\w*|rechnung\w*|sendung\w*"
    r"|telefo\w*|timestamp)(?:_?id)?|(?<![a-z])id)\W{0,3}(?:(?:number|no|nr|is|was|es|est|ist)\W{1,3}){0,2}$"
)
_THEN = r"[^\d\n.!?]{0,40}$"
_CARD_NAME = rf"(?:card|visa|amex|maestro|tarjeta|karte|carte|kaart){_THEN}"
_SOCIAL_NAME = (
    r"(?:\bssn\b|\bss#|social (?:security|insurance)|\bmy social\b|national insurance|seguridad social|seguro social"
    r"|\bnss\b|(?:sozial|renten)versicherungs|\bsv-?n(?:umme)?r|securite sociale|\bsecu\b|\bnir\b|identiteitsnommer"
    rf"|\bid-?nommer)(?:\W{{0,2}}no\.)?{_THEN}"
)

_START, _END = r"(?<![\w+#/.-])", r"(?!\w|-\w)"
_CARD = (
    rf"{_START}(?:(?<!\d )|(?<=\d{{13}} ))(?:(?:4\d{{3}}|5[1-5]\d\d|2[2-7]\d\d|6[0245]\d\d|35\d\d)"
    r"(?P<gap>[ -]?)\d{4}(?P=gap)\d{4}(?P=gap)\d{4}|3[47]\d\d[ -]?\d{6}[ -]?\d{5}|3[068]\d\d[ -]\d{6}[ -]\d{4})"
    rf"{_END}(?! \d{{4}}\b)"
)
_ANY_CARD = rf"(?<![\w+-])[2-6]\d{{3}}(?:[ .-]{{0,2}}\d{{3,6}}){{2,4}}{_END}"
_US_SOCIAL = rf"{_START}(?!000|666)\d{{3}}-(?!00)\d\d-(?!0000)\d{{4}}{_END}"
# Also the British form, and the German and Corsican ones with a letter inside.
_ANY_SOCIAL = (
    rf"(?<![\w+-])(?:[A-Z]{{2}}(?: ?\d\d){{3}} ?[A-D]|\d(?:[ ./-]?(?:\d|[A-Z](?= ?\d))){{8,14}}){_END}"
)
_IBAN = r"(?i)(?<![a-z0-9])[a-z]{2}\d\d(?:[ -]?[a-z0-9]{4}){2,7}(?:[ -]?[a-z0-9]{1,3})?(?![a-z0-9])"
_SHORTEST_IBAN = 15
_IBAN_COUNTRIES = (
    "AD AE AL AT AZ BA BE BG BH BI BR BY CH CR CY CZ DE DJ DK DO EE EG ES FI FK FO FR GB GE GI GL GR GT HN HR HU IE"
    " IL IQ IS IT JO KW KZ LB LC LI LT LU LV LY MC MD ME MK MN MR MT MU NI NL NO OM PK PL PS PT QA RO RS RU SA SC SD"
    " SE SI SK SM SO ST SV TL TN TR UA VA VG XK YE"
)
_ENOUGH_DIGITS = re.compile(r"\d(?:\D{0,3}\d){5}")


def account_numbers(text: str) -> Iterator[Span]:
    """Find each by its check digits or its shape, unless it is called something else; or by its name."""
    if not _ENOUGH_DIGITS.search(text):
        return
    for match in re.finditer(_CARD, text):
        if _passes_luhn(match[0]) and not _follows(_NAMED_OTHERWISE, match):
            yield match.span()
    for match in re.finditer(_ANY_CARD, text):
        is_long = 13 <= sum(map(str.isdigit, match[0])) <= 19
        if is_long and _passes_luhn(match[0]) and _is_called(_CARD_NAME, match):
            yield match.span()
    for match in re.finditer(_US_SOCIAL, text):
        if not _follows(_NAMED_OTHERWISE, match):
            yield match.span()
    yield from (match.span() for match in re.finditer(_ANY_SOCIAL, text) if _is_called(_SOCIAL_NAME, match))
    yield from _ibans(text)


def _follows(name: str, match: re.Match[str]) -> bool:
    return bool(re.search(name, fold(match.string[max(0, match.start() - _NAME_REACH) : match.start()])))


def _is_called(name: str, match: re.Match[str]) -> bool:
    return _follows(name, match) and not _follows(_NAMED_OTHERWISE, match)


def _passes_luhn(number: str) -> bool:
    digits = [int(char) for char in reversed(number) if char.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0


def _ibans(text: str) -> Iterator[Span]:
    search, position = re.compile(_IBAN, re.ASCII).search, 0
    while match := search(text, position):
        length = _iban_length(match) if match[0][:2].upper() in _IBAN_COUNTRIES else 0
        if length:
            yield match.start(), match.start() + length
        position = match.start() + max(length, 1)


def _iban_length(match: re.Match[str]) -> int:
    """The short words after an IBAN look like more of its groups, so its check digits say where it ends."""
    groups = list(re.finditer(r"[^ -]+", match[0]))
    for group in reversed(groups):
        code = re.sub("[ -]", "", match[0][: group.end()])
        number = int("".join(str(int(char, 36)) for char in code[4:] + code[:4]))
        if len(code) >= _SHORTEST_IBAN and number % 97 == 1:
            return 0 if _follows(_NAMED_OTHERWISE, match) else group.end()
    # One that is mistyped gives nearly as much away.
    last = max(group.end() for group in groups if not group[0].isalpha())
    return last if last >= _SHORTEST_IBAN and _follows(rf"\biban\b{_THEN}", match) else 0
