"""Finding the identifiers in a text: orders, tickets, bookings, invoices, pull requests and their like.

A text alone says only so much. Whether a bare number answers "What is your order number?", and which turns
belong to an order, is decided in `rules.belonging`.
"""

import re
import unicodedata
from collections.abc import Iterator, Mapping

from memvouch.model.identifiers import UNTYPED, Identifier, Mentions
from memvouch.text.patterns import regex

_KINDS = {
    "order": "orders?|purchase orders?|pedidos?|orden|encomenda|bestell(?:ung(?:en)?|ing)?|bestel|auftrags?"
    "|commandes?|ordine|zamówieni[ea]|заказ[аеу]?|订单|訂單|注文|주문",
    "ticket": "tickets?|case|issues?|bug|incident|complaint|incidencia|caso|chamado|vorgangs?|dossier|工单|工單",
    "booking": "bookings?|reservations?|pnr|reservas?|localizador|buchungs?|reservierungs?|réservations?"
    "|prenotazione|boeking|bespreking|reservering|预订|预约|予約",
    "invoice": "invoices?|facturas?|fatura|rechnungs?|factures?|fattura|factuur|faktuur|发票|請求書",
    "pull_request": "pull requests?|merge requests?|prs?|mr",
    "shipment": "shipment|tracking|parcel|envío|seguimiento|sendungs?|colis|suivi|运单|快递单",
    "return": "rma",
    "claim": "claim|siniestro|schadens?|sinistre",
}
_PREFIXES = {
    "order": "ORDER ORD PO",
    "ticket": "TICKET TKT TCK CASE INC",
    "booking": "BOOKING BKG BK RES",
    "invoice": "INV",
    "pull_request": "PR MR",
    "return": "RMA",
    "claim": "CLM",
}
_KIND_OF_PREFIX = {prefix: kind for kind, prefixes in _PREFIXES.items() for prefix in prefixes.split()}
_NOT_THINGS = {
    "phone": r"(?:tele)?phone|mobile|cell|tel|fax|call me|teléfono|móvil|telefon\w*|handy\w*|téléphone|电话|手机",
    "zip": "zip|post ?code|postal|plz|postleitzahl|邮编",
    "account": r"account|acct|customer|member(?:ship)?|user ?name|user"
    r"|cuenta|cliente?|konto\w*|kunden\w*|compte|账[号户]",
    "other": "pin|card|cvv|password|address|street|apt|apartment|suite|unit|flat|room|seat|flight|version|port"
    "|error|sku|item|model|price|total|amount|year|promo|coupon|colou?r|background|rule|step|option",
}
"""What else has a number. Each is told from an identifier, and none is one."""
_STANDARDS = "UTF SHA ISO RFC AES RSA GPT COVID IEEE CVE HTTP TLS PEP MD ECMA IPV WCAG PCI SOC PG TV"

_START, _END = "(?<![a-zà-ÿа-я0-9_])", "(?![a-zà-ÿа-я])"
_NUMBER_WORD = (
    r"(?:id|i\.d|numbers?|num|no|nr|n[°º]|№|ref|reference|code|confirmation|n[uú]m[eé]ro|nummer|nommer"
    rf"|номер){_END}(?:'?s{_END})?\.?|ids{_END}|编?号码?|編?號|番号|번호"
)
_KIND_IN_ASCII = regex(rf"\b(?:{'|'.join(_KINDS.values())})(?:[ _-]?(?:{_NUMBER_WORD})|(?![a-z]))")
_NUMBER_OF = (
    r"(?:n[uú]m[eé]ro|n[°º]\.?|código|référence|number|id|номер) (?:d[eio]l?|of|for|d')? ?(?:\w{2,5} )?"
)
_IS = rf"(?:is|was|are|it'?s|es|é|è|ist|lautet|est|c'est|should be){_END}|[是为は]"
_CODE = r"(?=[a-z0-9_-]{0,39}\d)[a-z0-9]{1,40}(?:[-_][a-z0-9]{1,20}){0,5}(?![a-z0-9_@]|[-.,:/]\d|\.[a-z]+@)"
_MEASURE = regex(
    r"\s?(?:[%$€£¥°元块个件]|(?:dollars?|bucks|euros?|pounds?|usd|eur|gbp|cents?|percent|[ap]m|k?g|k?m|[kmg]b|ms"
    rf"|(?:minute|min|hour|day|week|month|year|time|item|unit|piece)s?|more|of|x|people){_END})",
    re.I,
)
_ORDINAL_OR_SIZE = regex(r"\d+(?:st|nd|rd|th|[ap]m|k|x|s|[kmg]b|[kcm]?m|k?g|ms|px|p)", re.I)
_DATE = regex(r"(?:19|20)\d\d-\d\d?-\d\d?|\d\d?-\d\d?-(?:19|20)?\d\d")
_YEAR = regex(r"(?:19|20)\d\d")
_AS_A_VERB = regex(
    r"(?:\b(?:(?:like|want|need|going|have|how|able|trying|wish|forgot) to|i|we|you|they|please|can|could|will"
    r"|would|should|must|usually|always|just|let's|am|je|j'ai|he)|'ll|'d|'m|'re) $",
    re.I,
)
_COUNTED = regex(
    r" (?!(?:is|was|has|does|as|its|this|status|says|shows|needs|seems|looks|arrives|ships|fails|fixes|adds"
    r"|contains|includes|keeps|breaks|es|pas|dans|des|aus|thanks|pls)\b)(?:(?:new|large|small) )?[a-z]+s\b",
    re.I,
)
_NO_IDENTIFIERS = regex(
    r"```.*?(?:```|\Z)|(?<![\w.+-])[\w.+-]{1,64}@[\w.-]+"
    r"|\b(?:e\.g\.|for example|such as|looks like),? [^\n.?!]{0,30}\d\w*"
    r"|\+\d[\d ().-]{7,18}\d|\(\d{3}\) ?\d{3}[ .-]\d{4}",
    re.I | re.S,
)
_EXAMPLE_OR_PHONE = regex(r"e\.g\.|for example|such as|looks like|\+\d|\(\d")
"""Without this, a fence or an @, `_NO_IDENTIFIERS` finds nothing, and takes ten times as long."""
_PHONE = regex(r"(?<![\w-])(?:\d{3}[ .-]\d{3}[ .-]\d{4}|0\d{2,4} \d{3,4} ?\d{3,4}|\d{3}-\d{4})(?![\w-])")
_STREET = regex(
    r"\b\d{1,5}(?: [a-z]+){1,3} (?:st|street|ave|avenue|rd|road|lane|ln|drive|dr|way|blvd)\b(?:[a-z .,]{0,40}\d{5}\b)?",
    re.I,
)
_LINK = regex(r"/(pull|merge_requests|issues|orders|tickets|invoices|bookings)/(\d+)\b")
_URL = regex(r"https?://\S+")
_THE_FIRST = regex(r"(?:\bback to|^about|^regarding|\bas for) (?:the|that|my) (?:first|original) $", re.I)
_REQUESTS = regex(r"\?|\b(?:please|need|give|provide)\b", re.I)
_DIGIT = regex(r"\d")
_MOST = 8
_QUESTION_CHARS = 200
_READ_CHARS = 4_000
_SHORT_ANSWER_WORDS = 4
_SURELY_A_CODE = 5


def _either(named: Mapping[str, str]) -> str:
    return "|".join(f"(?P<{name}>{words})" for name, words in named.items())


_ANOTHER = "another|different|other|second|separate|otr[oa]|andere[nr]?|autre"
_LABEL = regex(
    rf"(?:{_START}(?:(?P<another>{_ANOTHER}) |(?P<which>which|what|qué|welche|quelle) |(?P<of>{_NUMBER_OF}))?"
    rf"|(?=[\u3040-\ud7af]))(?:{_either(_KINDS)})(?:(?P<number>(?:[ _-]?(?:{_NUMBER_WORD})| ?#)+)|{_END})",
    re.I,
)
_AFTER_A_LABEL = regex(
    rf"[ *]*(?P<verb>{_IS})?[ *]*(?P<mark>[:=#-][ :#*]*\n?)?[\"'(\[`]?(?P<code>{_CODE})", re.I
)
_LISTED = regex(rf"(?:,? (?:and|or|&|y|und|et|en) |, ?|[和、])#?(?P<code>{_CODE})", re.I)
_BARE_CODE = regex(rf"(?<![a-z0-9_$€£¥&/.-])(?<!\d[,:])(?<![$€£¥] )(?P<hash>#)?(?P<code>{_CODE})", re.I)
_OTHER = regex(rf"{_START}(?:{_either(_NOT_THINGS)}){_END}", re.I)
_LABELLED_OTHERWISE = regex(
    rf"{_START}(?:{'|'.join(_NOT_THINGS.values())})(?: ?(?:{_NUMBER_WORD}|{_IS}|on|at|[:=#]))* ?$", re.I
)


def mentions_in(text: str, about: Mapping[str, str] | None = None) -> Mentions:
    """Read what a text says of identifiers, besides those declared."""
    read = _Reading(text)
    named = tuple(dict.fromkeys([*declared(about or {}), *read.named]))[:_MOST]
    return Mentions(named, read.loose, read.asked, tuple(dict.fromkeys(read.leaves)), tuple(read.returns))


def may_name_any(text: str) -> bool:
    """Every identifier has a digit."""
    return bool(_DIGIT.search(unicodedata.normalize("NFKC", text)))


def without_identifiers(text: str) -> str:
    """Leave out each identifier, with the words that label it."""
    return _Reading(text).rest + text[_READ_CHARS:]


def declared(about: Mapping[str, str]) -> list[Identifier]:
    """Put the pairs of an `about=` as they would be read from a text. Those of other kinds are left out."""
    labels = ((_LABEL.fullmatch(name.replace("_", " ")), value) for name, value in about.items())
    return [Identifier(_kind_of(label), _plain(value)) for label, value in labels if label]


class _Reading:
    """Each step blanks what it has accounted for, so that the next does not read it as something else."""

    def __init__(self, text: str) -> None:
        self.rest = unicodedata.normalize("NFKC", text[:_READ_CHARS]).replace("’", "'")
        self.named: list[Identifier] = [
            Identifier("pull_request" if path[0] in "pm" else declared({path: number})[0].kind, number)
            for path, number in _LINK.findall(self.rest)
        ]
        self.leaves: list[str] = []
        self.returns: list[str] = []
        self._asked: dict[int, str] = {}
        self._text = self.rest
        has_digit = _DIGIT.search(self._text)
        self._blank(_URL)
        if (
            "@" in self._text
            or "```" in self._text
            or (has_digit and _EXAMPLE_OR_PHONE.search(self._text.lower()))
        ):
            self._blank(_NO_IDENTIFIERS)
        for label in _LABEL.finditer(self._text) if _may_have_a_label(self._text) else ():
            self._read_label(label)
        self.loose: tuple[str, ...] = ()
        if has_digit and _DIGIT.search(self._text):
            self._blank(_PHONE, _STREET)
            self.loose = tuple(dict.fromkeys(self._unlabelled()))[:_MOST]
        if self._asked or _REQUESTS.search(self._text):
            others = _OTHER.finditer(self._text, max(len(self._text) - _QUESTION_CHARS, 0))
            self._asked |= {other.start(): other.lastgroup or "" for other in others}
        self.asked = tuple(dict.fromkeys(kind for _, kind in sorted(self._asked.items())))

    def _read_label(self, label: re.Match[str]) -> None:
        kind, numbered = _kind_of(label), bool(label["number"] or label["of"])
        link = _AFTER_A_LABEL.match(self._text, label.end())
        if link is None or not self._names_one(label, link, numbered):
            if numbered or (label["which"] and kind != "ticket"):
                self._asked[label.start()] = kind
            if label["another"] and kind != "ticket":
                self.leaves.append(kind)
            if _THE_FIRST.search(self._text, max(label.start() - 30, 0), label.start()):
                self.returns.append(kind)
            return
        first = link["code"]
        while link and abs(len(link["code"]) - len(first)) <= 1 and not self._is_a_quantity(link):
            self.named.append(Identifier(kind, _plain(link["code"])))
            self._account_for(label.start(), link.end())
            link = _LISTED.match(self._text, link.end())
            if link and self._counts(link):
                return

    def _counts(self, link: re.Match[str]) -> bool:
        return len(link["code"]) <= 3 and bool(_COUNTED.match(self._text, link.end()))

    def _names_one(self, label: re.Match[str], link: re.Match[str], numbered: bool) -> bool:
        code = link["code"]
        if self._is_a_quantity(link):
            return False
        if numbered or "#" in (link["mark"] or ""):
            return True
        if len(code) >= _SURELY_A_CODE + bool(link["verb"]) or not (code.isdigit() or link["verb"]):
            return True
        is_a_verb = _AS_A_VERB.search(self._text, max(label.start() - 16, 0), label.start())
        is_an_idiom = len(code.replace("-", "")) < 3 and self._text[: label.start()].lower().endswith(" in ")
        return not (link["verb"] or is_a_verb or is_an_idiom or label["claim"] or self._counts(link))

    def _is_a_quantity(self, found: re.Match[str]) -> bool:
        code = found["code"]
        measured = len(code) <= _SURELY_A_CODE and _MEASURE.match(self._text, found.end())
        return bool(measured or _ORDINAL_OR_SIZE.fullmatch(code) or _DATE.fullmatch(code))

    def _unlabelled(self) -> Iterator[str]:
        """Name the codes whose form says what they are, and yield the others."""
        text = self._text
        is_short = len(text.split()) <= _SHORT_ANSWER_WORDS
        for found in _BARE_CODE.finditer(text):
            code, start = found["code"], found.start()
            if self._is_a_quantity(found) or _LABELLED_OTHERWISE.search(text, max(start - 40, 0), start):
                continue
            if (kind := _kind_by_form(code, bool(found["hash"]))) is not None:
                self.named.append(Identifier(kind, _plain(code)))
                self._account_for(*found.span())
            elif is_short or (len(code) >= 3 and not _YEAR.fullmatch(code)):
                yield _plain(code)

    def _blank(self, *patterns: re.Pattern[str]) -> None:
        for pattern in patterns:
            self._text = pattern.sub(lambda found: " " * len(found[0]), self._text)

    def _account_for(self, start: int, end: int) -> None:
        self._text, self.rest = (t[:start] + " " * (end - start) + t[end:] for t in (self._text, self.rest))


def _may_have_a_label(text: str) -> bool:
    """A search that heeds case takes a quarter of the time."""
    return not text.isascii() or bool(_KIND_IN_ASCII.search(text.lower()))


def _kind_of(label: re.Match[str]) -> str:
    return next(kind for kind in _KINDS if label[kind])


def _kind_by_form(code: str, hashed: bool) -> str | None:
    prefix, dash, number = _parts(code)
    if prefix.upper() in _KIND_OF_PREFIX and (dash or prefix.isupper() or len(number) >= 3):
        return _KIND_OF_PREFIX[prefix.upper()]
    is_a_key = prefix.isupper() and len(prefix) > 1 and dash and len(number) > 1
    is_a_colour = len(code) in (3, 6) and not code.isdigit() and re.fullmatch("[0-9a-fA-F]+", code)
    if (is_a_key and prefix not in _STANDARDS.split()) or (
        hashed and len(code) > 1 and _is_no_hashtag(code) and not is_a_colour
    ):
        return UNTYPED
    return None


def _is_no_hashtag(code: str) -> bool:
    return code.isupper() or 2 * sum(map(str.isdigit, code)) > len(code)


def _parts(code: str) -> tuple[str, str, str]:
    found = re.fullmatch(r"([A-Za-z]+)([-_]?)(\d.*)", code)
    return (found[1], found[2], found[3]) if found else ("", "", code)


def _plain(code: str) -> str:
    """Give the one form of "ORD-7", "ord7", "#7" and "7"."""
    prefix, _, number = _parts(code := code.strip().lstrip("#"))
    return re.sub(r"[-_ ]", "", number if prefix.upper() in _KIND_OF_PREFIX else code).upper()
