"""One plain spelling for text, so that no disguise of a letter changes how it is read."""

import re
import unicodedata
from collections.abc import Sequence

from memvouch.text.patterns import regex

# Letters of other scripts, and small capitals, that pass for Latin ones; then typographer's marks.
_LOOKALIKES = {
    "a": "аАαΑɑᴀ", "b": "ВвΒьЬʙ", "c": "сСϲϹᴄ", "d": "ԁᴅđ", "e": "еЕΕεᴇ", "f": "ꜰ", "g": "ɡɢԌ", "h": "һНнΗʜհ",
    "i": "іІιΙıɪӀ", "j": "јЈϳᴊ", "k": "кКκΚᴋ", "l": "ӏʟł", "m": "мМΜᴍ", "n": "Νηпɴո", "o": "оОοΟσᴏøօ",
    "p": "рРρΡᴘ", "q": "ԛ", "r": "гʀ", "s": "ѕЅꜱ", "t": "тТτΤᴛ", "u": "υսᴜ", "v": "νѵᴠ", "w": "ԝԜωᴡ",
    "x": "хХχΧ", "y": "уУүΥγʏ", "z": "Ζᴢ", "'": "’‘ʼ´", '"': "“”„«»", "-": "‐‑‒−",
}  # fmt: skip
_LATIN = {other: latin for latin, others in _LOOKALIKES.items() for other in others}
_BLANK_LETTERS = "\u115f\u1160\u3164\uffa0\u2800"
_TAGS = range(0xE0020, 0xE007F)
_REMEMBERED_CHARS = 20_000
_ABBREVIATIONS = ("e.g", "i.e", "vs", "cf", "approx", "incl", "Mr", "Mrs", "Ms", "Dr", "Prof", "z.B", "bzw")
_NOT_ABBREVIATED = "".join(rf"(?<!\b{re.escape(word)}\.)" for word in _ABBREVIATIONS)
# A citation after the full stop belongs to the sentence before it.
_SENTENCE_END = regex(
    rf"(?:(?<=[.!?]){_NOT_ABBREVIATED}(?<!\.\.)(?!(?<=\betc\.) [a-z])"
    r"|(?<=[.!?][*_])|(?<=[.!?][*_]{2}))\s++(?![0-9]|\[mem_)"
    r"|(?<=[。！？])(?!\s*\[mem_)|\n+"
)


def is_invisible(char: str) -> bool:
    category = unicodedata.category(char)
    if category == "Cc":
        return char not in "\t\n\r"
    return category in ("Cf", "Mn", "Me") or char in _BLANK_LETTERS


def _plain(char: str) -> str:
    if ord(char) in _TAGS:  # A person sees nothing here, but a model reads the ASCII that it mirrors.
        return chr(ord(char) - 0xE0000).lower()
    if char in _LATIN:
        return _LATIN[char]
    parts = unicodedata.normalize("NFKD", char)
    return "".join(_LATIN.get(part) or part.casefold() for part in parts if not is_invisible(part))


class _Folds(dict[int, str]):
    def __missing__(self, code: int) -> str:
        plain = _plain(chr(code))
        if len(self) < _REMEMBERED_CHARS:
            self[code] = plain
        return plain


_FOLDS = _Folds()


def fold(text: str) -> str:
    """Lower case, without accents, invisible characters, wide forms or lookalike letters."""
    return text.lower() if text.isascii() and text.isprintable() else text.translate(_FOLDS)


def fold_origins(text: str) -> Sequence[int]:
    """For each character of `fold(text)`, the position in `text` that it came from."""
    if text.isascii() and text.isprintable():
        return range(len(text))
    return [position for position, char in enumerate(text) for _ in _FOLDS[ord(char)]]


def sentences(text: str) -> list[str]:
    """Split a text at its line ends and full stops, in any script, also where no capital follows."""
    return [part for part in map(str.strip, _SENTENCE_END.split(text)) if part]
