"""Finds secrets that are made of plain words: passphrases, and the seed phrases of wallets."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby, takewhile

from memvouch.text.folding import fold
from memvouch.text.patterns import regex

Span = tuple[int, int]

# What people say about a password, as against what it is.
PASSWORD_STATES = frozenset(
    """
    wrong incorrect correct invalid valid weak strong long short safe secure insecure fine okay good right
    required optional mandatory blank empty unknown lost gone stolen forgotten broken hidden visible secret
    private unique different same similar identical simple complex easy hard random temporary old new reset
    set unset sent kept known shown written ready active inactive public fresh stale there here too not now
    none null true false necessary unnecessary mine yours today yesterday again available unavailable
    important case sensitive terrible awful rubbish useless current what that this somewhere elsewhere yes
    falsch richtig korrekt abgelaufen ungültig gültig sicher unsicher schwach stark vergessen gesperrt leer
    weg neu alt erforderlich geändert zurückgesetzt geheim incorrecta correcta segura débil inválida válida
    nueva antigua obligatoria errónea caducada secreta faux expiré invalide valide faible fort oublié perdu
    bloqué obligatoire requis vide erroné verkeerd reg swak sterk veilig verval vergete nuut oud ongeldig
    """.split()  # noqa: SIM905
)
_DESCRIBES = (
    r"\w{3,}(?:ed|ing|ly|ble|ment|mente|ada|ado|ee)|ge\w{3,}t|one|really|quite|rather|pretty|still|also|always|never"
    r"|maybe|almost|way|much|every|due|something|nothing|longer|shorter|enough|least|made|taken|part|inside"
    r"|see|whatever|whichever|hash"
    r"|(?:character|letter|digit|word|symbol|day|week|month|year)s?|tomorrow|tonight|morning|monday|friday"
    r"|muy|demasiado|no|ya|larga|corta|sehr|leider|seit|schon|noch|wieder|lang|kurz|tres|trop|deja|toujours|long\w*"
    r"|baie|nog|lank|kort"
)
_OPENS_A_DESCRIPTION = (
    r"an?|not|in|on|at|for|with|about|under|from|like|as|being|very|just|so|only|en|im|auf|dans|sur"
)
# After a participle, one of these tells how or where the password is kept: "managed via Docker secrets".
_TELLS_HOW = (
    r"(?:[\w-]+ )?(?:[\w-]{2,}(?:ed|ad[oa]|id[oa])|(?:[\w-]*-)?(?:read|set|kept|held|sent|put|built|found|taken"
    r"|given|chosen|written|drawn|available|optional))(?: \w+ly)? (?:via|using|through|inside|outside|within|during"
    r"|across|alongside|per|upon|without|every|once|unless|beneath|behind|mediante|desde|\w+[- ]side)\b"
)
_JOINS = frozenset(
    {
        "and",
        "but",
        "if",
        "so",
        "because",
        "which",
        "please",
        "y",
        "pero",
        "und",
        "aber",
        "et",
        "mais",
        "en",
        "maar",
    }
)
_MOST_PASSPHRASE_WORDS = 12

_SEED_WORDS = 12
_SEED_LANGUAGES = ("english", "spanish", "french", "italian", "portuguese")
_SEED_NAME = regex(
    r"seed|mnemoni|(?:recovery|backup|secret|wallet) (?:phrase|words)|semilla|(?:frase|palabras) de recuperacion"
    r"|(?:phrase|mots) (?:de recuperation|secret)|wiederherstellungs|merkphrase|saadfrase|herstel(?:frase|woorde)"
)
_NAME_REACH = 80
_WORD = r"[^\W\d_]++"
_SEED_WORD = r"[^\W\d_]{3,12}+"
_SEED_GAP = r"""["']?[,;]?\s{1,8}+(?:(?:\d\d?[.):]?|[-*]) {0,3})?["']?|,"""
_A_WORD = regex(_WORD)
_RUN = re.compile(rf"(?<!\w){_SEED_WORD}(?:(?:{_SEED_GAP}){_SEED_WORD}(?!\w)){{3,}}+")
"""Short runs match too, so that the search does not start again at each of their words."""
_SHORTEST_SEED = 4 * _SEED_WORDS - 1


def passphrase_length(words: str, *, named_a_phrase: bool) -> int:
    """Count the characters at the start of `words` that are a passphrase; 0 if they only describe one.

    `words` is what follows "my password is", up to the next punctuation.
    """
    from memvouch.text.terms import is_function_word

    found = list(re.finditer(r"\S+", words))[:_MOST_PASSPHRASE_WORDS]
    plain = [fold(word[0]) for word in found]
    if re.match(_TELLS_HOW, " ".join(plain)):
        return 0
    end = next((at for at, word in enumerate(plain) if at > 1 and word in _JOINS), len(plain))
    run = list(takewhile(lambda word: not is_function_word(word), plain))
    chosen = [word for word in run if not _describes(word)]
    opening = plain[1] if plain[0] == "the" and len(plain) > 1 else plain[0]
    if (
        named_a_phrase
        and end > 1
        and not (_describes(opening) or re.fullmatch(_OPENS_A_DESCRIPTION, opening))
    ):
        return found[end - 1].end()
    if len(chosen) > 2 or len(chosen) == len(run) == end == 2 or (named_a_phrase and len(run) > 3):
        return found[(max(end, len(run)) if named_a_phrase else len(run)) - 1].end()
    return 0


def _describes(word: str) -> bool:
    return word in _folded_states() or re.fullmatch(_DESCRIBES, word) is not None


@cache
def _folded_states() -> frozenset[str]:
    return frozenset(map(fold, PASSWORD_STATES))


def seed_phrases(text: str) -> Iterator[Span]:
    """Find twelve or more words in a row from a BIP-39 list, or any twelve that are called a seed phrase."""
    for run in _RUN.finditer(text) if len(text) >= _SHORTEST_SEED else ():
        words = list(_A_WORD.finditer(text, *run.span())) if len(run[0]) >= _SHORTEST_SEED else []
        if len(words) < _SEED_WORDS:
            continue
        folded = [fold(word[0]) for word in words]
        is_named = _SEED_NAME.search(fold(text[max(0, run.start() - _NAME_REACH) : words[2].end()]))
        listed = [
            (row[0].start(), row[-1].end())
            for language in _SEED_LANGUAGES
            for row in _rows(words, list(map(_word_list(language).__contains__, folded)))
            if is_named or _is_no_plain_list(text[row[0].start() : row[-1].end()], row, language)
        ]
        yield from listed
        if is_named and not listed:
            from memvouch.text.terms import is_function_word

            fitting = [word in _word_list("english") or not is_function_word(word) for word in folded]
            yield from ((row[0].start(), row[-1].end()) for row in _rows(words, fitting))


def _rows(words: list[re.Match[str]], fitting: list[bool]) -> Iterator[list[re.Match[str]]]:
    if sum(fitting) < _SEED_WORDS:
        return
    for fits, pairs in groupby(zip(words, fitting, strict=True), key=lambda pair: pair[1]):
        if fits and len(row := [word for word, _ in pairs]) >= _SEED_WORDS:
            yield row


def _is_no_plain_list(text: str, row: list[re.Match[str]], language: str) -> bool:
    """Tell a seed from a shopping list, which has commas or lines and no checksum, and from a repeated word."""
    from mnemonic import Mnemonic

    words = [word[0].lower() for word in row]
    is_bare = text.lower().split(" ") == words and 2 * len(set(words)) > min(len(words), _SEED_WORDS)
    return is_bare or (len(words) <= 2 * _SEED_WORDS and Mnemonic(language).check(" ".join(words)))


@cache
def _word_list(language: str) -> frozenset[str]:
    from mnemonic import Mnemonic

    return frozenset(map(fold, Mnemonic(language).wordlist))
