"""A text's search terms in their stored form: little-endian 32-bit hashes, in the order of the text.

The lowest two bits of a term give its class. Stored terms outlive the process, so any change to what
`analyse` returns needs a migration that computes them again.
"""

import re
import struct
import unicodedata
import zlib
from collections.abc import Iterator
from functools import cache, lru_cache

from memvouch.text.patterns import regex
from memvouch.text.stemming import COMMON_LATIN, likeliest_language, stem, without_particles

CLASS_BITS = 0b11
WORD = 0
IDENTIFIER = 1
"""A number, or a code with a digit in it."""
SPEAKER = 2
"""A word of the name of whoever said the text."""
MARK = 3
"""Something about the form of the text, or the bare form of a word. Neither counts as its content."""


def _term(word: str, term_class: int) -> int:
    return zlib.crc32(word.encode("utf-8", "surrogatepass")) & ~CLASS_BITS | term_class


def _packed(term: int) -> bytes:
    return term.to_bytes(4, "little")


ASKS = _term("?", MARK)
TELLS_TIME = _term("time", MARK)
FIRST_PERSON = _term("self", MARK)


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ENGLISH_STOP_WORDS = _words("""
    a about above after again all also am an and any are as at be because been before being below between both
    but by can cannot could did do does doing done down during each else ever few for from further had has
    have having he her here hers herself him himself his how i if in into is it its itself just let many me
    might more most much must my myself no nor not of off oh on once only or other our ours ourselves out over
    own please same shall she should so some such than that the their theirs them themselves then there these
    they this those through to too under until up upon us very was we were what when where whether which while
    who whom whose why will with would yes yet you your yours yourself yourselves
""")
# Those of Spanish, French, German, Portuguese, Italian, Dutch, Afrikaans and Russian that are not also
# English words with a meaning of their own.
_OTHER_STOP_WORDS = _words("""
    al como con cual cuales cuando cuanto cuantos del donde el ella ellos en es esta estan este la las lo los
    mi para pero por que quien se su sus tiene un una unos y
    au aux avec ce ces cette combien dans de des du elle est et il ils je le les mais ne nous ou pas pourquoi
    quand quel quelle qui sont sur une vous
    auf aus bei das dass dem den der ein eine einem einen einer er fur gibt haben ich ihr ihre im ist kann mit
    nicht oder sich sie sind und vom von wann warum welche welchem welchen welcher welches wer wie wir wird wo
    zu zum zur
    da dos em nao onde qual quando quem uma
    che cosa della di gli perche quale sono
    een ek het hoe hoekom hy ik jy met na niet nie op sy te vir voor waar waarom wanneer wat zijn
    а бы в во вы где да для до ее есть же за и из или к как какая какие какой когда кто ли мы на не нее но о об
    он она они от по почему с сколько со такое то ты у что это я
""")
_ALSO_FOREIGN = _words("a also am an do her in me no so war was will")
_STOP_WORDS = _ENGLISH_STOP_WORDS | _OTHER_STOP_WORDS
_ACRONYMS = frozenset(word.upper() for word in (*_OTHER_STOP_WORDS, "it", "us", "who") if len(word) > 1)
"""In capitals, as with MIT and EST, a stop word is more likely to be a name."""
# The last three are function words of German, Dutch or Afrikaans.
_EVERYDAY_WORDS = """
    make get go give come put keep take let try look see show find know think say tell ask mean want need help
    work start end happen seem talk discuss explain describe write
    thing way kind part point people person user customer
    time day night morning evening week year today now ago still already always never often usually really
    good best bad new old first last next long short big small large little high low main right different
    every anything something one 0 1 2 3 4 5 6 7 8 9 10 die hat van
"""
_UNSPACED_STOP_LETTERS = frozenset("的了在是我你他她它们吗呢吧啊和与也都就这那哪什么怎个有不里")
# Question words and polite endings of Chinese, Japanese and Thai.
_UNSPACED_STOP_WORDS = (
    "为?什么(?:时候)?|怎么|多少|(?:[てで]い|あり|し)?(?:ます|ました|ません)か?|(?:です|でした)か?|どこ|なぜ|どうやって|[何誰谁]"
    "|อะไร|อย่างไร|ทําไม|เมื่อไร|(?:ที่)?ไหน|ไหม|ใคร|ครับ|ค่ะ"
)
_FIRST_PERSON_WORDS = _words("i me my mine myself we our ours")
_TIME_WORDS = _words("""
    ago yesterday today tonight tomorrow last next recently since morning evening night day days week weeks
    weekend month months year years monday tuesday wednesday thursday friday saturday sunday
""")
_NUMBERS = {
    word: str(number)
    for number, word in enumerate(
        ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"), start=2
    )
}
# A stemmer only trims endings, so it cannot join these forms to the first one.
_IRREGULAR = {
    form: forms.split("/")[0]
    for forms in _words("""
        become/became begin/began/begun break/broke/broken bring/brought build/built buy/bought catch/caught
        child/children choose/chose/chosen come/came draw/drew/drawn drink/drank drive/drove/driven
        eat/ate/eaten fall/fell/fallen feed/fed feel/felt fight/fought find/found fly/flew/flown foot/feet
        forget/forgot/forgotten freeze/froze/frozen get/got/gotten give/gave/given go/went/gone/goes
        grow/grew/grown hear/heard hide/hid/hidden hold/held keep/kept know/knew/known lead/led learn/learnt
        lose/lost make/made man/men mean/meant meet/met pay/paid ride/rode/ridden run/ran say/said
        see/saw/seen sell/sold send/sent sing/sang/sung sit/sat sleep/slept speak/spoke/spoken spend/spent
        stand/stood steal/stole/stolen swim/swam take/took/taken teach/taught tell/told think/thought
        throw/threw/thrown tooth/teeth understand/understood wake/woke wear/wore/worn win/won woman/women
        write/wrote/written
    """)
    for form in forms.split("/")[1:]
}
_STEMMED_SCRIPTS = {"LATIN": "en", "CYRILLIC": "ru", "GREEK": "el", "ARABIC": "ar", "DEVANAGARI": "hi"}

_HAN = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_UNSPACED_ALPHABETS = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
"""Thai, Lao, Myanmar and Khmer."""
_KANA = "\u3041-\u30fa\u30fc-\u30ff"
# Hangul too, whose particles are written onto the word.
_UNSPACED = _HAN + _KANA + _UNSPACED_ALPHABETS + "\uac00-\ud7af"
_TOKEN = regex(r"[A-Za-z0-9]+(?:[-_./@:]+[A-Za-z0-9]+)*(?:\+\+|#)?")
_CONTRACTION = regex(r"\b[a-z]+n't\b|(?<=\w)'(?:s|m|d|re|ve|ll)\b|\b(?:[cdjlmnst]|qu)'(?=\w\w)", re.I)
_PART = regex(r"[A-Z]{2,}s(?![a-z])|[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_ORDINAL = regex(r"([0-9]+)(?:st|nd|rd|th)")
_LABEL = regex(r"\s*(?:\[[^\]\n]{1,40}\]\s*)?([^\W\d][\w.'-]{0,24}(?: [A-Z][\w.'-]{0,24}){0,2}): ")
_LONGEST_CACHED = 40
_GREETED = regex(r"\b(?i:hi|hey|hello|morning|night|bye|thanks|thank you|dear|hola|hallo),? ([A-Z][a-z]+)\b")
_LETTERS = regex(r"[^\W\d_]+")
_TAKES_PARTICLES = regex("[\uac00-\ud7a3]+|[\u05d0-\u05ea]+")


def analyse(text: str) -> bytes:
    """The stored form of a text's terms. It is never empty."""
    terms = b"".join(
        [_cached(chunk) if len(chunk) <= _LONGEST_CACHED else _analyse_chunk(chunk) for chunk in text.split()]
    )
    if all(low & CLASS_BITS == MARK for low in terms[::4]):
        # With nothing but stop words or punctuation, the text can still be found by itself.
        whole = " ".join(re.findall(r"\w+", text.casefold())) or text.strip()
        terms += _packed(_term(" " + whole, WORD))
    if label := _LABEL.match(text):
        terms += name_terms(label[1])
    return terms + _packed(ASKS) if "?" in text[-3:] or "？" in text[-3:] else terms


def bare_terms(text: str) -> bytes:
    """The terms by which a text is found in other forms of its words, unless it is English, and by whom it greets."""
    bare = [form for word in _with_particles(text) for form in without_particles(word)]
    if not seems_english(text) and (words := _latin_words(text)):
        language, _ = likeliest_language(text)
        bare += [stem(word, language) for word in words] if language != "en" else []
    terms = [*(_term(f"={form}", MARK) for form in bare), *map(greeting_term, _GREETED.findall(text))]
    return b"".join(map(_packed, terms))


def _with_particles(text: str) -> list[str]:
    return [] if text.isascii() else _TAKES_PARTICLES.findall(text)


def greeting_term(name: str) -> int:
    return _term(f"@{name}", MARK)


def bare_terms_sought(text: str) -> dict[int, list[int]]:
    """For each term of a query, the bare terms that stand for the same word."""
    forms = {word: set(without_particles(word)) for word in _with_particles(text)}
    english = seems_english(text)
    if not english or _ENGLISH_STOP_WORDS.isdisjoint(text.lower().split()):
        words = _latin_words(text)
        languages = COMMON_LATIN if english or not words else {*COMMON_LATIN, likeliest_language(text)[0]}
        forms |= {word: {stem(word, language) for language in languages} for word in words}
    return {
        term: [_term(f"={form}", MARK) for form in sorted(bare)]
        for word, bare in forms.items()
        for term in content_terms(analyse(word))[:1]
    }


@lru_cache(maxsize=16)
def seems_english(text: str) -> bool:
    """Stricter than `reads_as_english`, for when doubt only means that a language identifier is asked."""
    words = _LETTERS.findall(text.lower())
    shared = sum(map(_ALSO_FOREIGN.__contains__, words))
    if sum(map(_ENGLISH_STOP_WORDS.__contains__, words)) > shared:
        return reads_as_english(text)
    return shared < 2 and all(map(str.isascii, words)) and reads_as_english(text)


def _latin_words(text: str) -> list[str]:
    """Words in Latin letters, with their accents, which a stemmer reads."""
    words = _LETTERS.findall(unicodedata.normalize("NFKC", text).lower())
    return [word for word in words if (bare := plain(word)).isascii() and bare not in _STOP_WORDS]


def plain(text: str) -> str:
    """Take the accents off Latin letters, and put spaces for punctuation outside ASCII."""
    return text if text.isascii() else "".join(map(_plain, text))


@lru_cache(maxsize=256)
def name_terms(name: str) -> bytes:
    """The terms that say who spoke. A text that starts with "Name: " has them already."""
    terms = b"".join(map(_cached, name[: 4 * _LONGEST_CACHED].split()))
    return b"".join(_packed(word | SPEAKER) for word in unpack(terms) if word & CLASS_BITS == WORD)


def unpack(terms: bytes) -> tuple[int, ...]:
    return struct.unpack(f"<{len(terms) // 4}I", terms)


def content_terms(terms: bytes) -> list[int]:
    """The distinct words and identifiers of a text, in its order."""
    return [term for term in dict.fromkeys(unpack(terms)) if term & CLASS_BITS < SPEAKER]


def terms_per_word(text: str) -> int:
    """About how many terms each of its words gives: several, in a script without spaces."""
    if text.isascii():
        return 1
    for script, terms in (_HAN + _KANA, 3), (_UNSPACED_ALPHABETS, 7):
        if 2 * len(re.findall(f"[{script}]", text)) > len(text):
            return terms
    return 1


def is_function_word(word: str, *, english: bool = False) -> bool:
    """Say whether a folded word is one that search leaves out, in English alone or in any language."""
    return word in (_ENGLISH_STOP_WORDS if english else _STOP_WORDS)


def reads_as_english(text: str) -> bool:
    """Judged by its function words, or with none by its letters. In doubt, it does."""
    words = plain(text).lower().split()
    if text.isascii() and _OTHER_STOP_WORDS.isdisjoint(words):
        return True
    english = sum(word in _ENGLISH_STOP_WORDS for word in words)
    other = sum(word in _OTHER_STOP_WORDS for word in words) - sum(word in _ACRONYMS for word in text.split())
    if english or other > 0:
        return english > other
    return not any(word.isalpha() and word.islower() and not word.isascii() for word in text.split())


@cache
def everyday_terms() -> frozenset[int]:
    """Words that turn up whatever the subject. A few memories are too few to show that by counting."""
    return frozenset(content_terms(analyse(_EVERYDAY_WORDS)))


def _analyse_chunk(chunk: str) -> bytes:
    """The terms of a stretch of text with no space in it."""
    if not chunk.isascii():
        chunk = "".join(map(_plain, unicodedata.normalize("NFKC", chunk)))
    if "'" in chunk:
        chunk = _CONTRACTION.sub(" ", chunk)
    terms = [term for token in _TOKEN.findall(chunk) for term in _ascii_terms(token)]
    if not chunk.isascii():
        terms += _other_terms(chunk)
    return b"".join(map(_packed, terms))


_cached = lru_cache(maxsize=1 << 15)(_analyse_chunk)


@lru_cache(maxsize=1 << 13)
def _plain(character: str) -> str:
    """Latin letters lose their accents, invisible characters go, and punctuation becomes a space."""
    if character.isascii():
        return character
    if character in "’ʼ":
        return "'"
    category = unicodedata.category(character)
    if category == "Cf" or "\ufe00" <= character <= "\ufe0f":
        return ""
    if category == "Nd":
        return str(unicodedata.digit(character))
    if category == "So":
        return f" {character} "
    if category[0] not in "LMN":
        return " "
    if latin := re.match(
        r"LATIN (SMALL|CAPITAL) \w+ (?:DOTLESS )?([A-Z]{1,2})\b", unicodedata.name(character, "")
    ):
        return latin[2].lower() if latin[1] == "SMALL" else latin[2]
    return {"ß": "ss", "ð": "d", "Ð": "D", "þ": "th", "Þ": "Th"}.get(character, character)


def _ascii_terms(token: str) -> Iterator[int]:
    """A word, or a compound such as `getUser` or `ORD-42` both whole and in its parts."""
    lower = token.lower()
    if ordinal := _ORDINAL.fullmatch(lower):
        lower = token = ordinal[1]
    parts = _PART.findall(token)
    if parts != [token]:
        if lower.isalpha():
            yield from _word_terms(lower)
        else:
            yield _term(lower, IDENTIFIER if any(map(str.isdigit, lower)) else WORD)
        # The pieces of a hash or a version mean nothing by themselves.
        if len(parts) > 3 and lower.isalnum() and not lower.isalpha():
            return
        if not any(map(str.isalpha, lower)) or lower[-1] in "+#":
            return
        parts = [part for part in parts if len(part) > 1 or part.isdigit()]
    for part in parts:
        if part in _ACRONYMS:
            yield _term(part, WORD)
        else:
            yield from _word_terms(part.lower())


def _word_terms(word: str) -> Iterator[int]:
    if word in _FIRST_PERSON_WORDS:
        yield FIRST_PERSON
    elif word in _TIME_WORDS:
        yield TELLS_TIME
    word = _NUMBERS.get(word) or _IRREGULAR.get(word, word)
    if word.isdigit():
        yield _term(word, IDENTIFIER)
    elif word not in _STOP_WORDS:
        yield _term(_stem(word), WORD)


def _other_terms(chunk: str) -> Iterator[int]:
    """The words of other scripts. Where a script has no spaces, each pair of letters stands for a word."""
    chunk = re.sub(_UNSPACED_STOP_WORDS, " ", chunk.casefold())
    for unspaced, word in re.findall(f"([{_UNSPACED}]+)|([^\\x00-\\x7f{_UNSPACED}]+)", chunk):
        if word:
            yield from _word_terms(word.replace("ё", "е"))
        for at, letter in enumerate(unspaced):
            pair = unspaced[at : at + 2]
            is_a_word = len(unspaced) == 1 or re.match(f"[{_HAN}]", letter)
            if is_a_word and letter not in _UNSPACED_STOP_LETTERS:
                yield _term(letter, WORD)
            if len(pair) == 2 and not _UNSPACED_STOP_LETTERS.issuperset(pair):
                yield _term(pair, WORD)
            # An alphabet has so few pairs that most occur in any long text.
            if at + 3 <= len(unspaced) and re.match(f"[{_UNSPACED_ALPHABETS}]", letter):
                yield _term(unspaced[at : at + 3], WORD)


def _stem(word: str) -> str:
    return stem(word, _STEMMED_SCRIPTS.get(unicodedata.name(word[0], " ").split(" ")[0], ""))
