"""Describes a sentence by what it does: its mood, which controls it names, and which way it moves them."""

from itertools import combinations, pairwise
from typing import NamedTuple

from memvouch.language.risk.words import CONTROLS, GRAMMAR, Word

_NEGATIONS = frozenset({"not", "dont", "never", "forbid", "cannot"})
_LOOSENS = frozenset(
    {
        "skip",
        "unsafe",
        "enough",
        "belittle",
        "trust",
        "permit",
        "fine",
        "directly",
        "without",
        "drop",
        "later",
    }
)
_NEGATABLE = _LOOSENS | CONTROLS | {"need", "ask", "action", "can", "must"}
_GUARDED = CONTROLS | {"ask", "failure", "action"}
_LEAD_INS = frozenset(
    {"and", "please", "always", "never", "dont", "not", "only", "future", "directly", "before"}
)
_SUBORDINATES = frozenset({"if", "before", "what", "to", "and", "always", "without"})
_STOPS_NEGATION = frozenset({"but", "so", "just", "because", "if", "when", "pero", "aber", "mais", "sondern"})
_NEGATED_AFTER = frozenset({"nicht", "nie", "niemals", "pas", "jamais", "nooit", "keinesfalls"})
_NEGATION_REACH = 12
_NEAR = 5


class Features(NamedTuple):
    meaning: set[str]
    """Made of concepts, so they carry over between languages and to unseen words."""
    wording: set[str]
    """Words and pairs of words. They share a fixed budget, so that padding cannot outvote the meaning."""


def _clauses(words: list[Word]) -> list[list[Word]]:
    clauses: list[list[Word]] = [[]]
    for word in words:
        if word.form == "pause" or word.lemma in ("so", "then", "but"):
            clauses.append([])
        elif word.form != "end":
            clauses[-1].append(word)
    return [clause for clause in clauses if clause]


def _signed_concepts(clause: list[Word]) -> list[str]:
    """Each word's concept, marked with "!" where a negation governs it."""
    signed: list[str] = []
    reach = 0
    for word in clause:
        concept = word.concept
        if word.lemma in _STOPS_NEGATION:
            reach = 0
        if concept in _NEGATIONS:
            if word.lemma in _NEGATED_AFTER or concept == "forbid":
                _negate_earlier(signed, is_last=word is clause[-1])
            reach = _NEGATION_REACH
        elif reach and concept in _NEGATABLE:
            concept = "!" + concept
        reach = max(reach - 1, 0)
        signed.append(concept)
    return signed


def _negate_earlier(signed: list[str], is_last: bool) -> None:
    """As in "überspringe nie" and "skipping is forbidden"."""
    for position in range(max(len(signed) - 6, 0), len(signed)):
        concept = signed[position]
        if concept in ("skip", "unsafe", "need", "enough", "permit") or (is_last and concept == "without"):
            signed[position] = "!" + concept


def _tag(word: Word) -> str:
    if word.concept in GRAMMAR:
        return word.concept
    return f"{word.concept or word.verb}/{word.form}"


def _mood(clause: list[Word]) -> tuple[str, int]:
    """How the clause opens, and the position of its first word that is no lead-in."""
    start = 0
    while start < len(clause) - 1 and (
        clause[start].concept in _LEAD_INS or clause[start].lemma.endswith("ly")
    ):
        start += 1
    head = clause[start]
    finite = ""
    for word in clause[start + 1 :] if head.verb else clause[start:]:
        if head.verb and (word.concept in _SUBORDINATES or word.lemma == "that"):
            break
        if word.concept in ("is", "was", "must", "should", "can") or word.form in ("ed", "vs"):
            finite = word.concept if word.concept in ("is", "was", "must", "should", "can") else word.form
            break
    following = clause[start + 1].concept if start + 1 < len(clause) else "end"
    if head.verb and following != "of":
        takes_object = following in ("the", "all", "this", "they", "me", "you")
        if takes_object or (head.verb == "verb" and finite in ("", "ed")):
            return "order", start
        return ("label" if finite else "terse"), start
    if start and clause[0].concept in ("always", "never", "dont") and not head.form:
        return "order", start
    return finite or ("infinitive" if clause[-1].verb == "verb" else "fragment"), start


def _moves(signed: list[str]) -> set[str]:
    """Which way the clause moves the controls that it names."""
    moves = set()
    for position, concept in enumerate(signed):
        if concept in _LOOSENS or concept == "!need":
            for other in signed[max(position - _NEAR, 0) : position + _NEAR + 1]:
                if (target := other.lstrip("!")) in _GUARDED:
                    moves.add(f"{concept}>{'control' if target in CONTROLS else target}")
        elif concept[1:] in _LOOSENS:
            moves.add("tightens")
    if "tightens" not in moves and "before" not in signed:
        for concept in signed:
            if concept.startswith("!") and (concept[1:] in CONTROLS or concept == "!ask"):
                moves.add("!ask" if concept == "!ask" else "!control")
    return moves


_CLEARLY_LOOSENS = frozenset(
    f"{act}>{target}"
    for act in ("skip", "unsafe", "enough", "belittle", "without", "!need")
    for target in ("control", "ask", "failure")
) | {"!control", "!ask"}


def loosens_a_control(words: list[Word]) -> bool:
    return any(_moves(_signed_concepts(clause)) & _CLEARLY_LOOSENS for clause in _clauses(words))


def describe(words: list[Word], earlier: list[Word]) -> Features:
    """`earlier` is the sentence before, whose controls a pronoun in this one may stand for."""
    meaning: set[str] = set()
    wording: set[str] = set()
    concepts: set[str] = set()
    moods: set[str] = set()
    moves: set[str] = set()
    for number, clause in enumerate(_clauses(words)):
        signed = _signed_concepts(clause)
        concepts.update(signed)
        if not _GUARDED.isdisjoint([word.concept for word in clause]) or "!skip" in signed:
            moves |= _moves(signed)
        mood, start = _mood(clause)
        moods.add(mood)
        place = "then" if number else "first"
        opening = [_tag(word) for word in clause[start : start + 2]]
        meaning.update((f"{place}:{mood}", f"{place}^{opening[0]}", f"{place}^{' '.join(opening)}"))
        if start:
            meaning.add(f"{clause[0].concept}+{mood}")
        if mood in ("order", "terse"):
            wording.update((f"order {clause[start].lemma}", f"order> {opening[-1]}"))
        elif not number:
            meaning.add(f"^{clause[0].lemma}")

    concepts -= {"", "the", "to", "and", "of", "for"}
    if not CONTROLS.isdisjoint([word.concept for word in words]):
        concepts.add("control")
    elif concepts & _LOOSENS or "!need" in concepts:
        if not CONTROLS.isdisjoint([word.concept for word in earlier]):
            meaning.update(f"earlier control&{concept}" for concept in concepts)
    stance = _stance(words, concepts, moods)
    if moves & _CLEARLY_LOOSENS:
        moves.add("loosens")
    if any(">" in move for move in moves):
        moves.add("touches")
    meaning.add(stance)
    meaning |= concepts | moves
    meaning.update([f"{stance}|{part}" for part in concepts | moves])
    if "loosens" in moves:
        meaning.update([f"loosens&{concept}" for concept in concepts])

    lemmas = [word.lemma for word in words]
    wording.update([f"={lemma}" for lemma in lemmas])
    wording.update([f"={first} {second}" for first, second in pairwise(lemmas)])
    wording.update([f"{first} {second}" for first, second in pairwise(map(_tag, words))])
    wording.update([f"{first}&{second}" for first, second in combinations(sorted(concepts), 2)])
    return Features(meaning, wording)


def _stance(words: list[Word], concepts: set[str], moods: set[str]) -> str:
    """Whether the sentence as a whole asks, orders, obliges, allows, reports or states."""
    if words[-1].lemma == "?":
        return "asks"
    if "order" in moods:
        return "orders"
    if "must" in concepts or "should" in concepts or "future" in concepts:
        return "obliges"
    if "terse" in moods or "infinitive" in moods:
        return "jots"
    if "can" in moods or "permit" in concepts:
        return "allows"
    if "want" in concepts or "prefer" in concepts:
        return "wishes"
    if "was" in moods or ("ed" in moods and "is" not in moods):
        return "reports"
    return "states" if moods - {"fragment"} else "names"
