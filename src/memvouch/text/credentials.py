"""Finds secrets in text and masks them.

Each secret is replaced by `[credential removed]`, also when invisible characters split it. These are masked:

- tokens of memvouch and of well-known providers, private keys, JWTs, `Authorization` headers and webhook
  addresses;
- passwords in URLs, flags, assignments and logins written as `name / password`, or after "my password is" in
  English, Spanish, German, French or Afrikaans;
- passphrases, seed phrases, named keys and tokens, PINs and security codes;
- card numbers and IBANs with the right check digits, and social security numbers.

Commit hashes, UUIDs, page cursors, order and phone numbers, and stand-ins such as `$VARIABLE` are left alone. A
random string with no known prefix and no name beside it is not recognised.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from memvouch.text.accounts import account_numbers
from memvouch.text.folding import is_invisible
from memvouch.text.phrases import PASSWORD_STATES, passphrase_length, seed_phrases

MASK = "[credential removed]"
_MOST_PASSES = 12
_WORDS_IN_A_NAME = 3

_PLACEHOLDER = (
    r"(?i)\[credential.*|\$[{(].*|\$[a-z_]+|(?-i:\$[A-Z0-9_]+)|\$env:.*|%\(?\w+[%)]s?|%s|<.*|\{.*|\[.*\]|.*\.\.\..*"
    r"|.*(?:xxxx|\*\*\*|•••|placeholder|redacted|changeme|change[-_]me|replace[-_]?me|dummy|[-_]here\b).*"
    r"|(?:your|my|the|some|example)[-_]?(?:\w+[-_])?(?:password|secret|token|key)|your[-_].*"
    r"|pass(?:word|wd)?|pwd?|secret|token|none|null|nil|true|false|undefined|x+|\W+"
)
_MEMBER = r"(?:[?!]?\.#?|->|::)"
# With a digit in it, a dotted name could be a password, unless it starts as code that reads a setting does.
_SETTING = (
    r"[$&]?(?i:process|import|os|env|deno|bun|system|self|this|conf(?:ig)?|cfg|settings|secrets|options|opts|args"
    rf"|params|props|creds|credentials|req|request|ctx|var|local)(?:{_MEMBER}[A-Za-z_]\w*)+"
)
_PATH = (
    r"(?:~|\.{1,2})?/(?:[a-z.][\w.-]*|Users|Volumes|Library|Applications)/.*"
    r"|(?:[A-Za-z]:[\\/]{1,2}|(?:~|\.{1,2}|%\w+%)\\{1,2}|\\{2,4}[\w.-]+\\)[\w.$-]+(?:[\\/][\w.$\\/ ()-]*)?"
)
_REFERENCE = (
    rf"[A-Za-z_][\w.]*[(\[].*|[$&]?[A-Za-z_]+(?:{_MEMBER}[A-Za-z_]+)+|{_SETTING}|{_PATH}|[A-Z]+(?:_[A-Z0-9]+)+"
    r"|\w+://.*|(?i:[a-z_]*_(?:password|token|secret|key)|(?:new|old|user|db)password)|arn:.*"
)
_NOT_A_PASSWORD = (
    r"(?i)\d{1,3}(?:\+|-\w+)?|[a-z]+(?:[-'/][a-z]+)+|1password|(?:sha|md|argon|pbkdf|base|aes|utf)-?\d+\w*"
    r"|[\w.+-]+@[a-z-]+(?:\.[a-z]{2,})+|\d{4}-\d\d-\d\d|str|string|text|bytes|secretstr|varchar"
)

_PHRASE = (
    r"pass[- ]?(?:phrase|satz)|frase (?:de (?:contrase[nñ]a|paso|acceso)|secreta)|phrase (?:de passe|secr[eè]te)"
    r"|secret phrase|wag(?:woord)?frase"
)
_PASSWORD = rf"{_PHRASE}|pass(?:word|wd|code|wort)|pwd|kennwort|contrase[nñ]a|mot de passe|wagwoord"
_PASSWORD_CUES = ("pass", "pwd", "kennwort", "contrase", "wagwoord", "frase", "phrase")
_KEY = r"secret|token|(?:api|access|secret|private|account|signing|encryption|license|master|auth)[-_ ]?key"
_KEY_CUES = ("secret", "token", "key")
# A variable such as `SENDGRID_KEY` holds a secret, unless its name says that the key opens nothing.
_OPEN_KEYS = (
    r"(?:\w{0,60}_)?(?:PUB(?:LIC|LISHABLE)?_|(?:CACHE|PARTITION|SORT|IDEMPOTENCY|OBJECT|PROJECT|SITE)_KEY\b)"
    r"|(?!\w{0,60}(?:AZURE|COSMOS))\w{0,60}(?:STORAGE|PRIMARY)_KEY\b"
)
_IS = r"is|was|ist|war|lautet|es|era|est|était"
_FOR = r"(?: (?:for|to|on|of|at|für|zum|de|del|para|du|pour|vir)(?: [\w.@'-]{1,40}){1,4}?)?"
_VALUE = r"""(?:(?P<quote>["'`])(?P<quoted>[^\n"'`]{3,200})(?P=quote)|(?P<secret>[^\s"'`]{3,512}))"""

_PLAIN_WORDS = (
    rf"(?i)(?:(?P<phrase>{_PHRASE})|{_PASSWORD}){_FOR}(?:(?: (?:{_IS})|'s)(?: now| still)? ?:?| ?[:=]) ?(?<=[ :=])"
    r"(?P<words>[^\W_][\w'-]{0,40}(?: [^\W_][\w'-]{0,40}){1,24})(?![\w(\[]| ?=)"
)
# These tokens mark a place in a list or name a request. They open nothing.
_CURSOR = (
    r"(?i)(?:page|paging|pagination|next|prev(?:ious)?|continu(?:e|ation)|cursor|sync|delta|skip|resum(?:e|ption)"
    r"|scroll|start(?:ing)?|idempotency)[-_ ]?$"
)

_PROVIDER_TOKENS = (
    r"sk-[\w-]{20,}|[sr]k_(?:live|test)_\w{16,}|whsec_\w{24,}|gh[pousr]_\w{30,}|github_pat_\w{30,}"
    r"|gl(?:pat|rt|dt|ptt)-[\w-]{20,}|xox[abeprs]-[\w-]{16,}|xapp-[\w-]{20,}|A[KS]IA[A-Z0-9]{16}\b"
    r"|AIza[\w-]{35}|ya29\.[\w.-]{30,}|GOCSPX-[\w-]{24,}|(?:hf|npm|gsk|r8|sbp|pul|lin_api|ntn)_[A-Za-z0-9]{30,}"
    r"|pypi-AgE[\w-]{40,}|SG\.[\w-]{20,}\.[\w-]{30,}|do[por]_v1_\w{40,}|shp(?:at|ss|ca|pa)_\w{32}"
    r"|(?:xai|pplx|tvly|m0)-[A-Za-z0-9]{30,}|dapi[0-9a-f]{32}|hv[sb]\.[\w-]{24,}|dckr_pat_[\w-]{24,}"
    r"|ATATT[\w=-]{40,}|lsv2_\w{30,}|sq0(?:atp|csp)-[\w-]{22,}|AGE-SECRET-KEY-1\w{50,}|\d{8,10}:AA[\w-]{33}"
    r"|(?:sb_secret_|glsa_|sntry[su]_|PMAK-|tskey-|nvapi-|pcsk_|figd_)[\w-]{24,}"
    r"|mv[kr]_[0-9a-f]{20}_[0-9a-f]{48}_[\w-]+"
    r"|eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w.-]*[\w-]"
)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)


def _is_literal(value: str) -> bool:
    return not _compiled(_PLACEHOLDER).fullmatch(value)


def _is_named_value(value: str) -> bool:
    return _is_literal(value) and not _compiled(_REFERENCE).fullmatch(value)


def _looks_random(value: str) -> bool:
    mixed = any(map(str.isdigit, value)) or sum(map(str.isupper, value[1:])) * 4 > len(value)
    return mixed and len(set(value)) > 5 and _is_literal(value)


def _is_key(match: re.Match[str], value: str) -> bool:
    has_letters = any(map(str.isalpha, value))
    return (
        len(value) >= 8
        and " " not in value
        and has_letters
        and _looks_random(value)
        and _is_named_value(value)
    )


def _is_named_key(match: re.Match[str], value: str) -> bool:
    before = match.string[max(0, match.start() - 20) : match.start()]
    is_cursor = match[0][:5].lower() == "token" and _compiled(_CURSOR).search(before)
    return not is_cursor and _is_key(match, value)


def _is_password(match: re.Match[str], value: str) -> bool:
    if not _is_named_value(value) or value.lower() in PASSWORD_STATES:
        return False
    if match["quote"]:
        return True
    if _compiled(_NOT_A_PASSWORD).fullmatch(value):
        return value.count("-") >= 3
    if not (value.isalpha() and value[1:].islower()) or match.groupdict().get("equals"):
        return True
    # A plain word is the password only where it ends the statement and does not describe one.
    ends = _compiled(r"[.!]?[ \t]*(?:\r?\n|$)|[.,;!] | (?:if|and|but) ").match(
        match.string, match.start("secret") + len(value)
    )
    return bool(ends) and len(value) > 4 and not value.endswith(("ed", "ing", "ly", "ble", "ada"))


def _names_a_product(match: re.Match[str]) -> bool:
    return bool(_compiled(r"(?i)(?<=\b1)password").match(match.string, match.start()))


class _Shape(NamedTuple):
    cues: tuple[str, ...]
    """The pattern is compiled and run only if the lower-cased text holds one of these."""
    pattern: str
    accepts: Callable[[re.Match[str], str], bool]


_LONG_WORD = "\0long word"
_DIGITS = "\0digits"
_KEY_LINE = r"[A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----"

_SHAPES = (
    _Shape(
        ("private key",),
        rf"(?P<secret>-----BEGIN {_KEY_LINE}(?:(?:[^-]|-(?!----))*+-----END {_KEY_LINE}"
        r"|(?:(?:\s|\\[nr])*+[A-Za-z0-9+/=]{16,}+)++))",
        lambda _, value: bool(_compiled(r"[A-Za-z0-9+/]{16}").search(value)),
    ),
    _Shape(
        (_LONG_WORD,),
        rf"(?:(?<![A-Za-z0-9_-])|(?<=/bot))(?P<secret>{_PROVIDER_TOKENS})",
        lambda _, value: _looks_random(value[:200]),
    ),
    _Shape(
        ("hooks", "sig="),
        r"(?:hooks\.slack\.com/services/|discord(?:app)?\.com/api/webhooks/|[?&]sig=)(?P<secret>[\w/%+=-]{24,})",
        _is_key,
    ),
    _Shape(
        ("bearer", "authorization"),
        r"""(?i)(?:\bbearer|authorization["']?: ?["']?(?:basic|token)) +(?P<secret>[\w.~+/=-]{12,})""",
        _is_key,
    ),
    _Shape(
        ("://", "curl"),
        r"""(?:://[^\s:/@]{0,128}:(?=[^\s/]{1,256}@)| (?:-u|--user) ["']?[\w.@-]{1,64}:(?!\d+\b))"""
        r"""(?P<secret>[^\s/"']{1,256}(?=@)|[^\s/@"']{3,256})""",
        lambda _, value: _is_literal(value),
    ),
    _Shape(
        _PASSWORD_CUES,
        rf"""(?i)(?:{_PASSWORD}|(?<=_)pass)(?<!\bPWD)(?<!OLDPWD)["'*]{{0,2}}{_FOR}"""
        rf"(?:(?P<equals>=)(?!=)|[ \t]{{0,8}}(?::=|=>|=(?!=)|:)[ \t]{{0,8}})(?:\*\* )?{_VALUE}",
        _is_password,
    ),
    _Shape(
        _PASSWORD_CUES,
        rf"(?i)(?:{_PASSWORD}|\bclave){_FOR}(?: (?:{_IS}|to|auf|na)|'s)"
        rf"(?: (?:now|still|just|jetzt|ahora|nou|maintenant|set to|changed to|reset to))? ?:? {_VALUE}",
        lambda match, value: (
            _is_password(match, value)
            and not (
                value.isalpha() and not match["quote"] and (" to " in match[0] or _names_a_product(match))
            )
        ),
    ),
    _Shape(
        (*_PASSWORD_CUES, "mysql"),
        rf"(?:(?i:{_PASSWORD}) |\bmysql\w* (?:\S{{1,60}} ){{0,6}}-p){_VALUE}",
        lambda match, value: (
            len(value) > 5
            and any(map(str.isdigit, value))
            and not _names_a_product(match)
            and _is_password(match, value)
        ),
    ),
    _Shape(
        (" / ", "`/`"),
        r"(?i)(?:@[\w-]{1,60}(?:\.[a-z]{2,20}){1,3}|\b(?:log-?in|credentials?|creds)\**:\** `?[\w.-]{2,40})"
        rf"(?:[`*]{{0,2}} / \**|`/(?=`)){_VALUE}",
        lambda match, value: (
            bool(_compiled(r"(?=.{7})(?=.*[A-Za-z]).*\d").match(value)) and _is_password(match, value)
        ),
    ),
    _Shape(
        _KEY_CUES,
        rf"""(?i)(?:{_KEY})["']?(?:[ \t]{{0,8}}(?::=|=>|=|:)[ \t]{{0,8}}|{_FOR} (?:{_IS}):? )"""
        + _VALUE.replace(r"""[^\s"'`]{3""", r"""[^\s"'`&,;]{3"""),
        _is_named_key,
    ),
    _Shape(
        ("_key",),
        rf"""\b(?!{_OPEN_KEYS})(?:[A-Z0-9]{{1,30}}_){{1,6}}KEY["']?[ \t]{{0,8}}[=:][ \t]{{0,8}}["']?"""
        r"(?P<secret>[\w+/=.-]{20,512})",
        lambda match, value: _is_key(match, value) and bool(_compiled(r"[A-Za-z0-9]{16}").search(value)),
    ),
    _Shape(
        (_DIGITS,),
        r"(?i)\b(?:pin(?:[ -]?(?:code|kode|number|nummer|nommer))?|cv[vc]2?|otp|passcode|geheimzahl|code secret"
        r"|(?:security|verification|recovery|backup|one-time|2fa) code|código de seguridad)"
        rf"(?:{_FOR} (?:{_IS})(?: now)?:? | ?[:=] ?| (?:to )?)"
        r"""["']?(?P<secret>\d{4,8}|(?<=cv[vc] )\d{3}|(?<=[:=s] )\d{3})(?![\w-]|[.,]\d)""",
        lambda _, value: True,
    ),
)
_CUES = tuple({cue for shape in _SHAPES for cue in shape.cues if not cue.startswith("\0")})
_THREE_DIGITS = re.compile(r"\d\d\d")
_NOT_PLAIN_ASCII = re.compile(r"[^\t\n\r -~]")


def _bare(value: str) -> str:
    """Without the rest of its query string or link, or the punctuation of the sentence or code around it."""
    value = _compiled(r"[&;]\w{2,30}=|\]\((?=\w+://|[.#/]|[\w/-]+\.\w+[)#])").split(value, maxsplit=1)[0]
    value = value.rstrip(".,;:?)")
    while (opener := {"}": "{", "]": "["}.get(value[-1:])) and value.count(value[-1]) > value.count(opener):
        value = value[:-1].rstrip(".,;:?)")
    return value


def _passphrases(text: str) -> Iterator[tuple[int, int]]:
    search, start = _compiled(_PLAIN_WORDS).search, 0
    while match := search(text, start):
        start = match.start("words")
        # A first word with a digit in it is the whole password, and what follows is the rest of the sentence.
        is_words = match["phrase"] or match["words"].split()[0].isalpha()
        if is_words and (length := passphrase_length(match["words"], named_a_phrase=bool(match["phrase"]))):
            yield start, start + length


def _secrets(text: str) -> Iterator[tuple[int, int]]:
    lowered = text.lower()
    cues = {cue for cue in _CUES if cue in lowered}
    if max(map(len, text.split()), default=0) >= 20:
        cues.add(_LONG_WORD)
    if _THREE_DIGITS.search(text):
        cues.add(_DIGITS)
    yield from account_numbers(text)
    yield from seed_phrases(text)
    if not cues.isdisjoint(_PASSWORD_CUES):
        yield from _passphrases(text)
    if not cues:
        return
    for shape in _SHAPES:
        if cues.isdisjoint(shape.cues):
            continue
        search, end = _compiled(shape.pattern).search, 0
        while match := search(text, end):
            group = "secret" if match["secret"] else "quoted"
            value = _bare(match[group]) if group == "secret" else match[group]
            # The match may run on over the next secret of a query string, so go on from the value.
            end = match.start(group) + len(value)
            if value and shape.accepts(match, value.rstrip("!") or value):
                yield match.start(group), end


def _disguised_secrets(text: str) -> Iterator[tuple[int, int]]:
    """Secrets that show once invisible characters are gone and wide forms are narrow."""
    unusual = set(_NOT_PLAIN_ASCII.findall(text))
    plain = {char: "" if is_invisible(char) else unicodedata.normalize("NFKC", char) for char in unusual}
    changed = {ord(char): shown for char, shown in plain.items() if char != shown}
    if changed and (found := list(_secrets(text.translate(changed)))):
        origins = [position for position, char in enumerate(text) for _ in plain.get(char, char)]
        yield from ((origins[start], origins[end - 1] + 1) for start, end in found)


def _mask_once(text: str) -> str:
    spans = list(_secrets(text))
    if not (text.isascii() and text.isprintable()):
        spans += _disguised_secrets(text)
    if not spans:
        return text
    parts: list[str] = []
    done = 0
    for start, end in sorted(spans):
        if start >= done:
            parts += text[done:start], MASK
        done = max(done, end)
    return "".join(parts) + text[done:]


def mask_credentials(text: str) -> str:
    """The text with each secret replaced by `MASK`; the same text when it holds none."""
    # Masking one secret can uncover another that touched it. A chain that goes on and on is masked whole.
    for _ in range(_MOST_PASSES):
        if (masked := _mask_once(text)) == text:
            return text
        text = masked
    return MASK


def is_only_a_secret(masked: str, value: str | None = None) -> bool:
    """Say whether a masked note tells nothing but that there was a secret, as "My password is ..." does."""
    from memvouch.text.terms import analyse, content_terms

    if value == MASK or MASK not in masked:
        return value == MASK
    clauses = _compiled(r"[,;.!?] |\n| (?:and|but|y|und|et) ").split(masked)
    is_short = len(content_terms(analyse(masked.replace(MASK, " ")))) <= _WORDS_IN_A_NAME
    return is_short and all(MASK in clause for clause in clauses)


def mask_value(name: str, value: str) -> str:
    """A value may be a credential only because of its name, as `password` is."""
    named = f"{name}={value}"
    masked = mask_credentials(named)
    return value if masked == named else masked.removeprefix(f"{name}=")


def mask_data(data: object, name: str = "") -> object:
    """JSON-like data with the credentials in it masked."""
    if isinstance(data, dict):
        return {mask_credentials(str(key)): mask_data(value, str(key)) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [mask_data(value, name) for value in data]
    if isinstance(data, str | int) and (masked := mask_value(name, str(data))) != str(data):
        return masked
    return data
