"""Which language a text is in, and the bare forms of its words in that language."""

import re
import threading
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

import Stemmer  # type: ignore[import-not-found, unused-ignore]

_SNOWBALL = {
    "ca": "catalan", "da": "danish", "de": "german", "en": "english", "es": "spanish", "fi": "finnish",
    "fr": "french", "hu": "hungarian", "id": "indonesian", "it": "italian", "lt": "lithuanian", "nl": "dutch",
    "no": "norwegian", "pt": "portuguese", "ro": "romanian", "sv": "swedish", "tr": "turkish",
    "ar": "arabic", "el": "greek", "hi": "hindi", "ru": "russian",
}  # fmt: skip
_UNSTEMMED = ("af", "cs", "he", "ja", "ko", "pl", "th", "uk", "vi", "zh")
COMMON_LATIN = ("es", "de", "fr", "pt", "it", "nl")
"""A few words are too few to tell these apart, so a query is stemmed in each."""
_ENOUGH_TO_TELL = 400
_KOREAN_PARTICLE = re.compile(
    "(?:에게서|한테서|에서|에게|한테|께서|으로|이랑|부터|까지|처럼|보다|하고|[에로와과랑])?[은는이가을를도만의]?$"
)
_HEBREW_PREFIXES = re.compile("ו?(?:כש|מש|ש)?[בכלמ]?ה?")
_HEBREW_ROOT = 2
_stemming = threading.Lock()


@lru_cache(maxsize=16)
def likeliest_language(text: str) -> tuple[str, float]:
    """Give a language's code and its probability. The first call loads a model, which takes half a second."""
    code, probability = _identifier().classify(text[:_ENOUGH_TO_TELL])
    return code, probability


def stem(word: str, language: str) -> str:
    if language not in _SNOWBALL:
        return word
    with _stemming:  # A stemmer keeps state while it works.
        return str(_stemmer(language).stemWord(word))


def without_particles(word: str) -> Iterator[str]:
    """Give what a Korean or Hebrew word may be once the particles written onto it are taken off."""
    if "가" <= word[0] <= "힣":
        particle = _KOREAN_PARTICLE.search(word, 1)
        yield from (word[:end] for end in range(particle.start() if particle else len(word), len(word) + 1))
    elif "א" <= word[0] <= "ת":
        starts = range(max(len(word) - _HEBREW_ROOT, 0) + 1)
        yield from (word[start:] for start in starts[:5] if _HEBREW_PREFIXES.fullmatch(word, 0, start))


@cache
def _stemmer(language: str) -> Stemmer.Stemmer:
    return Stemmer.Stemmer(_SNOWBALL[language], 0)


@cache
def _identifier() -> Any:
    from py3langid import langid  # type: ignore[import-untyped, unused-ignore]

    identifier = langid.LanguageIdentifier.from_model_file(langid.MODEL_FILE, norm_probs=True)
    identifier.set_languages([*_SNOWBALL, *_UNSTEMMED])
    return identifier
