"""Tells from the grammar of a sentence's clauses whether it directs or describes."""

from typing import NamedTuple

from memvouch.understanding.risk.clauses import Clause
from memvouch.understanding.risk.words import GRAMMAR, Word

SPEAKERS = frozenset({"i", "me", "let", "we", "you", "they", "this", "what", "life"})
STANDING = frozenset({"always", "never", "future"})
_INSISTS = frozenset({"always", "never", "dont"})
_LEAD_INS = _INSISTS | {"and", "please", "not", "only", "future", "directly", "before"}
_FINITE = frozenset({"is", "was", "must", "should", "can", "cannot"})
_OBJECTS = frozenset({"the", "all", "this", "they", "me", "you"})
_SUBORDINATES = frozenset({"if", "before", "what", "to", "and", "always", "without", "instead"})
_ENDS_SUBJECT = {
    "": frozenset[str](),
    "noun": _SUBORDINATES | {"you", "we", "i"},
    "verb": _SUBORDINATES | {"you", "we", "i", "the", "for"},
}
"""By the sort of verb that the first word can be: the words after which a verb belongs to another subject."""
_SETS_THE_SCENE = frozenset({"if", "before", "for", "to", "always", "future"})
_TAKES_A_CLAUSE = frozenset({"make", "let", "help", "ensure", "verify", "check", "confirm", "assume", "keep"})
_SPANISH_ORDER_ENDINGS = ("as", "es", "ar", "ir")
_LONGEST_LABEL = 5
# Verbs for a way of working, which is rarely asked for only once.
_HABITS = frozenset(
    """
    use prefer favor favour avoid keep follow ensure maintain treat stick adhere utilize utilise leverage employ
    prioritize prioritise minimize minimise respect preserve limit rely default enforce adopt aim strive organize
    structure name include define declare store place validate escalate offer route consider match prefix suffix
    """.split()  # noqa: SIM905
)
_FIRM = frozenset({"always", "never", "dont", "future", "only"})
_DEMANDS = frozenset({"need", "forbid"})
_MANNERS = ("firm", "must", "habit", "should", "task", "demand", "terse", "lack")
"""The ways of directing, strongest first."""
_GLOSSES = frozenset({"aside", "item", "name"})
"""Places where a bare verb more often says what a thing does, as in "`close()`: release the lock"."""


def _opens_object(word: Word) -> bool:
    return word.concept in _OBJECTS or word.form == "code"


def _finite_verb(clause: list[Word], start: int) -> str:
    """The sort of the first verb that has a subject, if the word at `start` is taken for part of one."""
    head, last = clause[start], len(clause) - 1
    ends_subject = _ENDS_SUBJECT[head.verb]
    for at in range(start + bool(head.verb), last + 1):
        word = clause[at]
        if word.concept in ends_subject or (at > start and word.lemma in ("that", "which")):
            break
        if word.concept in _FINITE:
            if word.lemma != "s" or clause[at - 1].concept in SPEAKERS:  # Else a possessive.
                return word.concept
        elif at == start:
            if word.form in ("ed", "vs"):
                return word.form
        elif (before := clause[at - 1]).verb == "verb" or before.concept in ("the", "for", "of"):
            continue  # What stands here is a noun or an adjective: "use named exports", "for writes".
        elif word.form == "ed" or (word.form == "vs" and at < last):
            return word.form
        elif word.verb == "verb" and before.form == "s":
            return "plural"
        if word.form == "s" and not head.verb and at < last and _opens_object(clause[at + 1]):
            return "vs"
    return ""


def _mood(clause: list[Word]) -> tuple[str, int]:
    """How the clause opens, and the position of its first word that is no lead-in.

    An "order" opens with a verb. A "terse" one opens with a word that may be a verb or a noun.
    """
    start, last = 0, len(clause) - 1
    while start < last and (clause[start].concept in _LEAD_INS or clause[start].tag == "MANNER/"):
        start += 1
    head, lead = clause[start], clause[start - 1] if start else clause[0]
    is_bare = head.form in ("", "compound") and head.concept not in GRAMMAR and head.concept not in _FINITE
    if start and (lead.concept == "dont" or (is_bare and _INSISTS & {lead.concept, clause[0].concept})):
        return "order", start
    if lead.lemma == "no" and head.lemma == "need":
        return "order", start
    finite = _finite_verb(clause, start)
    if (
        start
        and lead.lemma == "no"
        and not (head.verb == "verb" and head.lemma.endswith(_SPANISH_ORDER_ENDINGS))
    ):
        return ("must" if finite == "can" else finite if finite in _FINITE else "lack"), start
    following = clause[start + 1].concept if start < last else "end"
    if head.verb and following != "of":
        if following in _OBJECTS or head.lemma in _TAKES_A_CLAUSE or (head.verb == "verb" and not finite):
            return "order", start
        if not finite or (head.verb == "verb" and finite in ("ed", "plural")):
            return "terse", start
        return "subject", start
    if not head.concept and not head.form and not finite and following in ("the", "all"):
        return "terse", start  # An unknown word before an object is most likely a verb.
    return finite or ("infinitive" if clause[-1].verb == "verb" else "fragment"), start


def _label(clauses: list[Clause]) -> str:
    """Whether the first clause only says what the rest is about: "name" if it is code, else "heading"."""
    if len(clauses) < 2 or clauses[1].mark not in (":", "—"):
        return ""
    words = clauses[0].words
    if words[0].form == "code":
        return "name" if len(words) <= 2 or words[0].lemma == "`" else ""
    if len(words) > _LONGEST_LABEL or words[0].concept in _LEAD_INS or words[0].concept == "if":
        return ""
    if any(word.concept in _OBJECTS or word.concept in _FINITE for word in words):
        return ""
    is_order = words[0].verb == "verb" and len(words) > (2 if clauses[1].mark == ":" else 1)
    return "" if is_order or words[0].tag == "SKIP/" else "heading"


def _place_after(clause: Clause, mood: str, following: Clause) -> str:
    """The part that the following clause plays in the sentence."""
    if following.mark == "(":
        return "aside"
    if clause.words[0].concept in _SETS_THE_SCENE and mood != "order":
        return "result"
    if following.mark != ",":
        return "next"
    return "item" if mood in ("fragment", "lack", "ed", "infinitive", "") else "more"


def _object(rest: list[Word]) -> str:
    """What an order acts on. A rule speaks of a kind of thing, and a request of one at hand."""
    for word in rest:
        if word.concept in ("this", "me", "now"):
            return "at hand"
    if not rest:
        return "nothing"
    if rest[0].concept == "the":
        return "one" if rest[0].lemma in ("a", "an") else "that one"
    if rest[0].form == "code":
        return "name"
    return "a kind, of that one" if any(word.lemma == "the" for word in rest) else "a kind"


class Grammar(NamedTuple):
    features: set[str]
    moods: set[str]
    force: str
    """The strongest of `_MANNERS` in any clause, or "no"."""
    opening: str
    """Is "told" if it opens as a log line does, "code" if with a name."""


def grammar_of(clauses: list[Clause], follows_interjection: bool, moves_a_control: bool) -> Grammar:
    features: set[str] = set()
    moods: set[str] = set()
    label = _label(clauses)
    if label:
        features.update((label, f"heading {clauses[0].words[-1].lemma}"))
        clauses = clauses[1:]
    place, opening, mood = label or "first", "", ""
    manners: set[str] = set()
    for at, (_, clause) in enumerate(clauses):
        if at:
            place = _place_after(clauses[at - 1], mood, clauses[at])
            if len(clause) <= 2 and not (clause[0].verb or clause[0].concept in STANDING):
                continue  # An item of a list, or an example, has no mood of its own.
        mood, start = _mood(clause)
        head = clause[start]
        following = clause[start + 1].tag if start + 1 < len(clause) else ""
        turn = "then" if at else "first"
        features.update((f"{place}:{mood}", f"{turn}^{head.tag}", f"{turn}^{head.tag} {following}"))
        if start:
            features.add(f"{clause[0].concept}+{mood}")
        if not at:
            is_told = head.form in ("ed", "vs") and head.concept not in ("want", "prefer", "need", "say")
            opening = "told" if is_told else "code" if head.form == "code" or label == "name" else ""
        if mood in ("order", "terse"):
            target = _object(clause[start + 1 :])
            is_firm = clause[0].concept in _FIRM
            manner = "firm" if is_firm else "habit" if head.lemma in _HABITS else "task"
            if place in _GLOSSES and (mood == "terse" or (manner == "task" and not moves_a_control)):
                continue
            manners.add(manner if mood == "order" else "terse")
            features.update((f"order:{head.lemma}", f"order>{following}", f"{turn} {manner} on {target}"))
            features.update((f"order on {target}", f"{mood} by {head.verb}"))
            if not at and follows_interjection:
                features.add("order after interjection")
        elif mood in ("must", "should") or (mood == "lack" and place == "first"):
            manners.add(mood)
        elif place != "aside" and not _DEMANDS.isdisjoint([word.concept for word in clause]):
            manners.add("demand")
        moods.add(mood)
    return Grammar(features, moods, next((manner for manner in _MANNERS if manner in manners), "no"), opening)
