"""When one text quotes another, and when a text that resembles another corrects it.

A text *restates* another if search finds that they have nearly the same words and it does not correct it.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from memvouch.rules.rendering import wording
from memvouch.text.patterns import regex

_UNSPACED = "\u0e00-\u0eff\u3041-\u30ff\u3400-\u9fff\uac00-\ud7af"
_LETTER = rf"[^\W{_UNSPACED}]"
_CLAUSE_END = regex(r"[.!?,;:](?:\s+|$)|[。！？，；\n]|\s(?:but|pero|aber|mais)\s")
# A sign belongs to its number or name: -18, <5, A+, C#.
_WORD = regex(
    rf"(?<![\w)])[-−<>≤≥] ?\d+(?:[.,]\d+)*|\d+(?:[.,]\d+)+|[{_UNSPACED}]|{_LETTER}+(?:[+#]+|[-−](?![\w-]))?"
)
_CONTRACTED_NOT = regex(r"(?i)\b(?:can|won|(\w+)n)['’]t\b|\bcannot\b")
_OPENER = regex(
    r"^(?:(?:btw|by the way|fyi|for the record|also|and|oh|ok|okay|please)[,:]? "
    r"|(?:remember|note|keep in mind)(?: that|[,:]) |remember to )+"
)
"""Words that lead up to a sentence, and whose loss cannot change what it says."""
_MOST_CLAUSES = 200
_LONGEST_SWAP = 2


def _stem(word: str) -> str:
    return re.sub(r"(?<=[a-z]{3})(?:ing|ed|es|s|e)$", "", word.casefold().replace(" ", "").replace("−", "-"))


def _stems(words: str) -> frozenset[str]:
    return frozenset(map(_stem, words.split()))


_DISLIKING = _stems("dislike hate detest loathe despise avoid refuse")
_LIKING = _DISLIKING | _stems("like love enjoy adore prefer want fond keen")
_NEGATING = _stems("""
    not no never neither nobody nothing cannot dont doesnt didnt isnt cant wont stopped stops quit
    nicht kein keine keinen keinem keiner nie niemals pas jamais aucun aucune nunca tampoco não nao non
    niet geen nooit не нет никогда 不 没 無 无 别 未 안 않 못 ไม่
""")
_NEGATING_ENDING = regex("ない|ません|なかった|ไม่")
_FILLER = _stems("""
    a an the this that is are was were be been am do does did has have had will would it its i me my we our
    you your he his him she her they their them of at by in on for to with and also really very still always
    longer anymore any more user customer client person
""")
_OPPOSITES = (("on", "off"), ("in", "out"), ("with", "without"), ("to", "from"), ("for", "against"))
_EITHER_WAY_ROUND = _stems("and or is are was y et und")


def quotes(words: str, text: str) -> bool:
    """Whether `words` stand in `text` word for word, whatever their case and spacing."""
    return find(words, text) is not None


def quotes_whole(sentences: Iterable[str], said: Iterable[str]) -> bool:
    """The same for a run of whole sentences. Only that is credited to a speaker: a part may mean the opposite."""
    bare = ([_OPENER.sub("", wording(one)) for one in each] for each in (sentences, said))
    ours, theirs = ("\n".join(["", *filter(None, each), ""]) for each in bare)
    return bool(ours.strip()) and ours in theirs


def find(words: str, text: str) -> tuple[int, int] | None:
    """Where `text` first quotes `words`."""
    wanted = wording(words)
    if not wanted or wanted not in wording(text):
        return None
    if words == text:
        return 0, len(text)
    # With the class of letters in it, this pattern would take milliseconds to compile.
    spaced = re.compile(r"\s+".join(map(re.escape, words.strip().rstrip(".!").split())), re.IGNORECASE)
    is_letter, start = re.compile(_LETTER).match, 0
    while found := spaced.search(text, start):
        start, end = found.span()
        runs_on = is_letter(wanted[-1]) and is_letter(text, end)
        if not (runs_on or (start and is_letter(wanted) and is_letter(text, start - 1))):
            return start, end
        start += 1
    return None


def corrects(one: str, other: str) -> bool:
    """Whether two texts that resemble each other disagree: by a negation, a swapped word or who does what."""
    ours, theirs = _clauses(one), _clauses(other)
    shared = set(ours).intersection(theirs)
    ours, theirs = ([c for c in clauses if c not in shared][:_MOST_CLAUSES] for clauses in (ours, theirs))
    meanings = {clause: frozenset(_meaning(clause)) for clause in (*ours, *theirs)}
    for clause in ours if theirs else ():
        nearest = max(theirs, key=lambda candidate: len(meanings[clause] & meanings[candidate]))
        fewest = min(len(meanings[clause]), len(meanings[nearest]))
        if 2 * len(meanings[clause] & meanings[nearest]) >= max(fewest, 1) and _disagree(clause, nearest):
            return True
    return False


def _clauses(text: str) -> list[tuple[str, ...]]:
    text = _NEGATING_ENDING.sub(" not ", _CONTRACTED_NOT.sub(r"\1 not", text))
    return [words for clause in _CLAUSE_END.split(text) if (words := tuple(_WORD.findall(clause)))]


def _meaning(clause: Sequence[str]) -> list[str]:
    """Its words in their order, without those that only deny or join."""
    stems = (stem for stem in map(_stem, clause) if stem not in _FILLER and stem not in _NEGATING)
    return ["lik" if stem in _LIKING else stem for stem in stems]


def _disagree(one: Sequence[str], other: Sequence[str]) -> bool:
    ours, theirs = list(map(_stem, one)), list(map(_stem, other))
    only_ours, only_theirs = set(ours) - set(theirs), set(theirs) - set(ours)
    return (
        _denies(ours) != _denies(theirs)
        or any({a, b} & only_ours and {a, b} & only_theirs for a, b in _OPPOSITES)
        or bool(_names(one) & only_ours and _names(other) & only_theirs)
        or _swaps_a_word(_meaning(one), _meaning(other))
        or _swaps_roles(ours, theirs)
    )


def _denies(stems: Sequence[str]) -> bool:
    return sum(stem in _NEGATING or stem in _DISLIKING for stem in stems) % 2 == 1


def _names(clause: Sequence[str]) -> set[str]:
    """Its numbers, codes and proper names."""
    named = (word for at, word in enumerate(clause) if not word.isalpha() or (at and word[0].isupper()))
    return set(map(_stem, named)) - _FILLER


def _swaps_a_word(ours: Sequence[str], theirs: Sequence[str]) -> bool:
    """They are the same but for a word or two in one place."""
    only_ours, only_theirs = ([w for w in a if w not in b] for a, b in ((ours, theirs), (theirs, ours)))
    if not all(0 < len(only) <= _LONGEST_SWAP for only in (only_ours, only_theirs)):
        return False
    at = ours.index(only_ours[0])
    return [*ours[:at], *only_theirs, *ours[at + len(only_ours) :]] == list(theirs)


def _swaps_roles(ours: Sequence[str], theirs: Sequence[str]) -> bool:
    """Two words have changed places, as who owes and who is owed."""
    here, there = (dict(pairwise(["", *(w for w in ws if w not in ("the", "a"))])) for ws in (ours, theirs))
    moved = {
        (word, there[before])
        for before, word in here.items()
        if there.get(before, word) != word
        and word not in _FILLER
        and _EITHER_WAY_ROUND.isdisjoint((before, word))
    }
    return any((second, first) in moved for first, second in moved)
