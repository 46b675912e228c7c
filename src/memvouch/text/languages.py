"""Which language a text is written in, and which a value such as `af` or "Spanish" names."""

from collections import Counter

from memvouch.text.folding import fold
from memvouch.text.patterns import regex

_NAMES = {
    "en": "English ingles englisch anglais engels inglese 英语 英文",
    "es": "Spanish espanol castellano spanisch espagnol 西班牙语",
    "de": "German deutsch aleman allemand duits 德语",
    "fr": "French francais frances franzosisch 法语",
    "it": "Italian italiano italienisch italien",
    "pt": "Portuguese portugues portugiesisch portugais",
    "nl": "Dutch nederlands holandes niederlandisch neerlandais",
    "af": "Afrikaans",
    "zh": "Chinese mandarin chino chinesisch chinois 中文 汉语 普通话",
    "ja": "Japanese 日本語",
    "ko": "Korean 한국어",
    "el": "Greek",
    "he": "Hebrew",
    "th": "Thai",
}
_COMMON_WORDS = {
    "en": "the is are my i you and to of for what where when how do does can please have it in on with this a me",
    "es": "el la los las mi mis es esta estan donde cuando como que por para favor una un y de del con puede quiero",
    "de": "der die das ist sind mein meine meinen ich sie und nicht wo wann wie bitte ein eine mit zu fur nach kann",
    "fr": "le la les mon ma mes est sont je vous et pas ou quand comment une un de du des pour avec que quel plait",
    "it": "il la gli mio mia sono dove quando come che per favore una un di del con non posso vorrei ordine",
    "pt": "o os meu minha esta estao onde quando como que por para favor uma um de do da com nao voce posso",
    "nl": "de het een mijn is zijn ik jullie en niet waar wanneer hoe alstublieft naar van met voor kan graag",
    "af": "die my is ek julle jy en nie waar wanneer hoe asseblief na toe van met vir kan sal wil het",
}
_WORDS = {code: frozenset(words.split()) for code, words in _COMMON_WORDS.items()}
_SCRIPTS = {
    "ja": regex("[\u3041-\u30ff]"),
    "ko": regex("[\uac00-\ud7af]"),
    "zh": regex("[\u3400-\u9fff]"),
    "el": regex("[\u0370-\u03ff]"),
    "he": regex("[\u05d0-\u05ea]"),
    "th": regex("[\u0e00-\u0e7f]"),
}
_WORD = regex(r"[^\W\d_]+")
_A_NAME = regex(r"(?<=\w )[A-Z]\w* [A-Z]\w*(?: (?:\w{1,3} ){0,2}[A-Z]\w*)*")
"""Such as "La Casa de las Flores", which anyone may ask for."""
_TAG = regex(r"([a-z]{2})(?:[-_]\w+)?")
_LEAST_WORDS = 2


def language_of(text: str) -> str | None:
    """Give the code of a text's language, or None where its script and its commonest words leave doubt."""
    words = _WORD.findall(fold(_A_NAME.sub("", text)))
    letters = sum(map(len, words))
    for code, script in _SCRIPTS.items():
        if 4 * len(script.findall(text)) > letters:
            return code
    counts = Counter({code: len(common.intersection(words)) for code, common in _WORDS.items()})
    (code, most), (_, next_most) = counts.most_common(2)
    return code if most >= _LEAST_WORDS and most > next_most else None


def languages_named(value: str) -> set[str]:
    folded = fold(value).strip()
    if tag := _TAG.fullmatch(folded):
        return {tag[1]}
    words = set(_WORD.findall(folded))
    return {
        code
        for code, names in _NAMES.items()
        if any(name in words if name.isascii() else name in folded for name in fold(names).split())
    }


def name_of(code: str) -> str:
    return _NAMES[code].split()[0]
