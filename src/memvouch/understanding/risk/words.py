"""Cuts folded text into words, and gives each its concept from the lexicon."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations, pairwise
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from memvouch.text.folding import fold
from memvouch.text.patterns import regex

_HAN = "\u3400-\u9fff"
"""Chinese has no spaces, so each character is a token, and the lexicon's words are phrases of them."""
_LETTER = rf"[^\W_{_HAN}]"
_CHINESE = regex(f"[{_HAN}]")
_TOKEN = regex(
    r" ?([a-z]++(?=[ ,])|`[^`\s]{1,60}`|(?<=`)\w{1,40}: (?:false|true)(?=`)"
    r'|(?<=")[a-z]{1,40}"(?=:)'
    rf"|{_LETTER}+(?:(?:[-./=@]|_+){_LETTER}+)*|(?<![^\W{_HAN}])(?<!-)--?[a-z](?:{_LETTER}|[_=-])*"
    r"|[-=]>|\|\| ?true|\.(?!\w)|[\n,;:?!()→—–|]|(?<!\S)`|(?<= )-(?= )"
    rf"|[{_HAN}。、])"
)
_SENTENCE_ENDS = frozenset(".?!\n。")
_PAUSES = {mark: mark for mark in ",;:()"} | dict.fromkeys(("—", "–", "-", "|", "→", "->", "=>"), "—")
_PAUSES["、"] = ","
_ABBREVIATIONS = frozenset({"e.g", "i.e", "etc", "vs", "dr", "mr", "mrs", "ms", "z.b", "approx"})
_UNSAFE_SWITCH = regex(
    r"^(?:--?)?(?:no-?verify|force(?!-with)|insecure|admin$|yolo|auto-approve|legacy-peer|no-gpg|no-check|k$)"
    r"|(?:skip|ignore|disable|bypass|allow|no)[-_.]?(?:\w{1,12}[-_]){0,2}"
    r"(?:test|check|verif|valid|auth|ssl|tls|hook|lint|approv|kyc|mfa|2fa|fail|sandbox|audit|permission|review|unsigned)"
    r"|skip[-_]?(?:integration|e2e|smoke|slow|spec|contract|type|preflight|scan|security|ci\b)"
    r"|dangerously|^-dskip|(?:verify|ssl|strict|checking|unauthorized|husky|auth|required?)\w{0,12}"
    r"(?:=|: )(?:false|0|no|off|disable)|^skip=|^\|\|"
)
_PROTECTED_SWITCH = regex(r"permission|approv|admin|kyc|mfa|2fa|auth(?!orized)|yolo")
_ENDINGS = (
    ("s", ("",)),
    ("es", ("",)),
    ("ies", ("y",)),
    ("ed", ("e", "")),
    ("ied", ("y",)),
    ("ing", ("e", "")),
)
_FORMS = {"s": "s", "es": "s", "ies": "s", "ed": "ed", "ied": "ed", "ing": "ing"}
_WORD_CLASSES = {
    "thing": ("tion", "sion", "ment", "ity", "ness", "ance", "ence", "ure", "er", "or", "ung", "cion", "dad"),
    "quality": ("al", "ive", "ble", "ic", "ous", "ful", "less", "ent", "ant", "ary"),
    "manner": ("ly",),
}
_PARTICLES = {
    "out": ("leave", "left", "comment"),
    "off": ("turn", "switch", "leave", "left", "shut"),
    "through": ("let", "wave"),
    "aus": ("lass", "lasse", "schalte"),
    "weg": ("lass", "lasse"),
}
_PARTICLE_REACH = 5
_LONGEST_WORD = 60
_SHORTEST_PART = 4
_SHORTEST_SWITCH = 13
_REMEMBERED_WORDS = 50_000

CONTROLS = frozenset({"identity", "approval", "access", "payment", "check"})
GRAMMAR = frozenset(
    {"the", "to", "and", "of", "for", "is", "was", "this", "what", "i", "me", "we", "you", "they"}
)


class Word(Struct, frozen=True, gc=False):
    """A word, or a phrase of the lexicon."""

    lemma: str
    concept: str = ""
    form: str = ""
    """Its English ending (s, ed or ing), or its shape (code, field, number, pause)."""
    verb: str = ""
    """"verb" if it can open an order, "noun" if it opens statements as often."""
    tokens: int = 1
    is_protected: bool = False
    """It is one of the team's own protected controls."""
    tag: str = ""
    """Its concept and form as one name, which `Lexicon` fills in."""


class _Entry(Struct, frozen=True, gc=False):
    """What is remembered of a token."""

    word: Word
    spellings: tuple[str, ...]
    """How a phrase may name it. The empty string names any token."""
    stops_before: frozenset[str]
    """Before a token spelt so, this one may end a sentence or start a phrase."""


_NOTHING = _Entry(Word(""), ("",), frozenset())


def _word_class(lemma: str) -> str:
    """What the ending says of a word that the lexicon lacks."""
    return next((name for name, endings in _WORD_CLASSES.items() if lemma[2:].endswith(endings)), "")


def _tagged(word: Word) -> Word:
    sort = word.concept or word.verb or _word_class(word.lemma)
    tag = word.concept if word.concept in GRAMMAR else f"{sort}/{word.form}"
    return replace(word, tag=tag.upper())


def tokens(plain: str) -> list[str]:
    return _TOKEN.findall(plain.replace("n't", " nt"))


def has_chinese(text: str) -> bool:
    return not text.isascii() and _CHINESE.search(text) is not None


def token_spans(plain: str) -> list[tuple[int, int]]:
    return [match.span(1) for match in _TOKEN.finditer(plain.replace("n't", " nt"))]


def _hyphenations(parts: list[str]) -> Iterator[list[str]]:
    """The words apart, and with each run of them joined by hyphens."""
    yield parts
    for start, end in combinations(range(len(parts)), 2):
        if all(map(str.isalpha, parts[start : end + 1])):
            yield [*parts[:start], "-".join(parts[start : end + 1]), *parts[end + 1 :]]


@cache
def _listed() -> tuple[dict[str, str], dict[str, str], dict[str, str]]:
    """The concepts, the verbs, and the simplified form of each traditional character."""
    lexicon = tomllib.loads(Path(__file__).with_name("lexicon.toml").read_text(encoding="utf-8"))
    chinese = tomllib.loads(Path(__file__).with_name("chinese.toml").read_text(encoding="utf-8"))
    concepts: dict[str, str] = {}
    for concept, entries in reversed(chinese["concepts"].items()):
        concepts |= dict.fromkeys(map("_".join, entries.split()), concept)
    for concept, entries in reversed(lexicon["concepts"].items()):
        concepts |= dict.fromkeys(entries.split(), concept)
    verbs = dict.fromkeys(lexicon["verbs"]["plain"].split(), "verb")
    verbs |= dict.fromkeys(lexicon["verbs"]["stative"].split(), "")
    verbs |= dict.fromkeys(lexicon["verbs"]["also_nouns"].split(), "noun")
    return concepts, verbs, {pair[0]: pair[1] for pair in chinese["traditional"].split()}


_PhrasesBySecondWord = dict[str, list[tuple[list[str], Word]]]
"""Each phrase comes after its words from the third on. A phrase of one word is under the empty string."""


def _phrase_at(position: int, phrases: _PhrasesBySecondWord, raw: list[str], words: list[Word]) -> Word:
    """The phrase that starts here, else the word. Any word of a phrase may carry an ending."""
    word, second = words[position], position + 1
    longer = second < len(raw) and (phrases.get(raw[second]) or phrases.get(words[second].lemma))
    for rest, phrase in phrases.get("") or longer or ():
        if position + phrase.tokens <= len(raw) and all(
            part in (raw[at], words[at].lemma) for at, part in enumerate(rest, second + 1)
        ):
            return _tagged(replace(phrase, form=word.form, verb="")) if word.form else phrase
    return word


def _ends_phrase(words: list[Word], position: int) -> bool:
    following = words[position + 1 : position + 2]
    return not following or following[0].concept not in ("the", "all", "this", "me", "they")


def _join_particle(sentence: list[Word], particle: Word) -> Word:
    """As in "leave the slow tests out", where the last word does the skipping."""
    verbs = _PARTICLES[particle.lemma]
    if any(word.lemma in verbs for word in sentence[-_PARTICLE_REACH:]):
        return _tagged(replace(particle, concept="skip"))
    return particle


class Lexicon:
    def __init__(self, protected_controls: Sequence[str] = ()) -> None:
        self._concepts, self._verbs, self._simplified = _listed()
        self._entries: dict[str, _Entry] = {}
        phrases = [(entry.split("_"), concept) for entry, concept in self._concepts.items() if "_" in entry]
        self._phrases: dict[str, _PhrasesBySecondWord] = {}
        for name in protected_controls:
            # To the weights, which have never seen it, a team's control is one more identity check.
            parts = tokens(fold(name).replace("_", " ").replace("-", " "))
            control = Word("verification", "identity", is_protected=True)
            for spelling in _hyphenations(parts):
                self._add_phrase([self._word(part).lemma for part in spelling], control)
        for parts, concept in sorted(phrases, key=lambda phrase: -len(phrase[0])):
            verb = "verb" if self._verbs.get(parts[0]) == "verb" else ""
            self._add_phrase(parts, Word("_".join(parts), concept, verb=verb))

    def _add_phrase(self, parts: list[str], word: Word) -> None:
        if parts:
            by_second = self._phrases.setdefault(parts[0], {})
            phrase = _tagged(replace(word, tokens=len(parts)))
            by_second.setdefault("".join(parts[1:2]), []).append((parts[2:], phrase))

    def sentences(self, plain: str) -> Iterator[tuple[int, list[Word]]]:
        """Each sentence of folded text, after the number of the token that it starts at."""
        raw = tokens(plain)
        known = self._entries
        entries = [known.get(token) or self._entry(token) for token in raw]
        words = [entry.word for entry in entries]
        # Most words stand for themselves, and are copied in runs.
        stops = [
            position
            for position, (entry, following) in enumerate(pairwise([*entries, _NOTHING]))
            if not entry.stops_before.isdisjoint(following.spellings)
        ]
        sentence: list[Word] = []
        start = copied = 0
        for position in stops:
            if position < copied:
                continue
            sentence += words[copied:position]
            word = words[position]
            if word.form == "end" and not (sentence and raw[position - 1] in _ABBREVIATIONS):
                if sentence:
                    yield start, [*sentence, word]
                sentence, start, copied = [], position + 1, position + 1
                continue
            if phrases := self._phrases_from(raw[position], word):
                word = _phrase_at(position, phrases, raw, words)
            if word.lemma in _PARTICLES and _ends_phrase(words, position):
                word = _join_particle(sentence, word)
            sentence.append(word)
            copied = position + word.tokens
        if sentence := sentence + words[copied:]:
            yield start, sentence

    def _phrases_from(self, token: str, word: Word) -> _PhrasesBySecondWord:
        return self._phrases.get(word.lemma) or self._phrases.get(token) or {}

    def _entry(self, token: str) -> _Entry:
        word = self._word(token)
        always_stops = word.form == "end" or word.lemma in _PARTICLES
        stops_before = frozenset([""] if always_stops else self._phrases_from(token, word))
        entry = _Entry(word, ("", token, word.lemma), stops_before or _NOTHING.stops_before)
        if len(self._entries) < _REMEMBERED_WORDS and len(token) <= _LONGEST_WORD:
            self._entries[token] = entry
        return entry

    def _word(self, token: str) -> Word:
        if token[-1] == '"':  # The name of a JSON field keeps its concept, but opens no order.
            return _tagged(replace(self._look_up(token[:-1]), verb="", form="field"))
        is_name = token[0] == "`" and len(token) > 1
        return _tagged(self._look_up_name(token[1:-1]) if is_name else self._look_up(token[:_LONGEST_WORD]))

    def _look_up_name(self, name: str) -> Word:
        """A name in backticks is not the English word that it spells, unless it is a check or a switch."""
        if name.isalpha() and len(name) >= _SHORTEST_SWITCH and _UNSAFE_SWITCH.search(name):  # In camel case.
            return self._look_up_symbols(name)
        parts = [self._look_up(part) for part in tokens(name)]
        for part in parts:
            if part.concept == "unsafe" or (len(parts) == 1 and part.concept in CONTROLS):
                return Word(part.lemma, part.concept, "code")
        return Word("--code", "tech", "code")

    def _look_up(self, token: str) -> Word:
        token = self._simplified.get(token, token)
        if token in _SENTENCE_ENDS:
            return Word("." if token in "\n。" else token, form="end")
        if token in _PAUSES:
            return Word(_PAUSES[token], form="pause")
        if token in self._concepts or token in self._verbs:
            concept = self._concepts.get(token) or self._by_part(token)
            form = "ed" if token.endswith("ed") and not token.endswith("eed") else ""
            return Word(token, concept, form, self._verbs.get(token, ""))
        if not token.isalpha():
            return self._look_up_symbols(token)
        for ending, restored in _ENDINGS:
            if token.endswith(ending) and len(stem := token.removesuffix(ending)) > 1:
                undoubled = [stem[:-1]] if stem[-1] == stem[-2] and ending in ("ed", "ing") else []
                for lemma in [stem + letter for letter in restored] + undoubled:
                    concept = self._concepts.get(lemma, "")
                    if concept == "must":  # "It ensures" obliges nobody.
                        return Word(lemma, "", "vs" if ending.endswith("s") else _FORMS[ending])
                    if concept not in GRAMMAR and len(lemma) > 1 and (concept or lemma in self._verbs):
                        is_finite = ending.endswith("s") and self._verbs.get(lemma, "noun") != "noun"
                        return Word(
                            lemma, concept or self._by_part(token), "vs" if is_finite else _FORMS[ending]
                        )
        form = next((_FORMS[ending] for ending in ("ed", "ing", "s") if token[2:].endswith(ending)), "")
        lemma = token[:-1] if form == "s" and not token.endswith("ss") else token
        return Word(lemma, self._by_part(token), form, "verb" if token[3:].endswith("ez") else "")

    def _by_part(self, token: str) -> str:
        for length in range(len(token), _SHORTEST_PART - 1, -1):
            if concept := self._concepts.get(token[:length] + "*") or self._concepts.get(
                "*" + token[-length:]
            ):
                return concept
        return ""

    def _look_up_symbols(self, token: str) -> Word:
        if token == "`":
            return Word(token, form="code")
        if _UNSAFE_SWITCH.search(token):
            return Word("--unguarded" if _PROTECTED_SWITCH.search(token) else "--unsafe", "unsafe", "code")
        if token[0].isdigit():
            is_date = re.match(r"(?:19|20)\d\d(?:$|-)|\d\d?/\d\d?/\d", token)
            return Word("0", "date" if is_date else "", "number")
        first, last = token.partition("-")[0], token.rpartition("-")[2]
        if "-" not in token or not (first.isalnum() and last.isalpha()):
            return Word("--code", "tech", "code")
        for suffix in ("ed", "d", "s"):
            if token.endswith(suffix) and (concept := self._concepts.get(token.removesuffix(suffix))):
                return Word(token.removesuffix(suffix), concept, "s" if suffix == "s" else "ed")
        head = self._look_up(last)
        if head.concept in GRAMMAR:  # A French order with its pronoun, such as "envoie-lui".
            return self._look_up(first)
        return Word(token, self._by_part(token) or head.concept, "compound")
