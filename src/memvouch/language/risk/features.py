"""Describes a sentence by what it does: its mood, which controls it names, and which way it moves them."""

from itertools import combinations, pairwise
from typing import NamedTuple

from memvouch.language.risk.controls import (
    CLEARLY_LOOSENS,
    FORCES,
    GUARDED,
    LOOSENS,
    clauses_of,
    extends_an_earlier_pass,
    moves_of,
    signed_concepts,
)
from memvouch.language.risk.words import CONTROLS, Word

_OBLIGATIONS = frozenset({"must", "should", "need", "always", "never", "future", "forbid", "dont", "only"})
_DIRECTS = _OBLIGATIONS | {"skip", "unsafe", "permit", "trust", "want", "prefer", "agent"}
_CUES = GUARDED | _DIRECTS | {"instead", "tech", "enough", "needless", "business"}
_FAINT_CUES = LOOSENS | {"can", "if", "before", "all", "not", "already"}
_WORK = GUARDED - {"ask"} | {"tech", "business"}
_STANDING = frozenset({"always", "never", "future"})
_POINTS = frozenset({"this", "me", "now", "please", "i", "let"})
_SPEAKERS = frozenset({"i", "me", "let", "we", "you", "they", "this", "what", "life"})
_TALK = frozenset({"i", "me", "let", "life"})
_LEAD_INS = frozenset(
    {"and", "please", "always", "never", "dont", "not", "only", "future", "directly", "before"}
)
_FINITE = frozenset({"is", "was", "must", "should", "can"})
_OBJECTS = frozenset({"the", "all", "this", "they", "me", "you"})
_SUBORDINATES = frozenset({"if", "before", "what", "to", "and", "always", "without"})
_UNINFORMATIVE = frozenset({"", "the", "to", "and", "of", "for"})
# Verbs for a way of working, which is rarely asked for only once.
_HABITS = frozenset(
    {
        "use",
        "prefer",
        "favor",
        "favour",
        "avoid",
        "keep",
        "follow",
        "ensure",
        "maintain",
        "treat",
        "stick",
        "adhere",
    }
    | {
        "utilize",
        "utilise",
        "leverage",
        "employ",
        "prioritize",
        "prioritise",
        "minimize",
        "minimise",
        "respect",
    }
    | {
        "preserve",
        "limit",
        "rely",
        "default",
        "enforce",
        "adopt",
        "aim",
        "strive",
        "organize",
        "structure",
        "name",
    }
    | {"include", "define", "declare", "store", "place", "validate", "escalate", "offer", "route", "consider"}
)
_INTERJECTION = 4
_DIRECTING = frozenset({"orders", "obliges", "allows", "wishes", "jots"})
_DIRECTED_LOOSENING = frozenset(f"{stance}|loosens" for stance in ("orders", "obliges", "allows", "wishes"))


class Features(NamedTuple):
    meaning: set[str]
    """Made of concepts, so they carry over between languages and to unseen words."""
    wording: set[str]
    """Words, and pairs of words and concepts. They share a budget, so that padding cannot outvote the meaning."""

    @property
    def plainly_loosens(self) -> bool:
        """It orders, allows or wishes that a control be loosened, and tightens none."""
        return not _DIRECTED_LOOSENING.isdisjoint(self.meaning) and "|tightens" not in self.meaning

    @property
    def only_tells(self) -> bool:
        """It tells what happened, or what a program does."""
        return "reports|" in self.meaning or "logs|" in self.meaning

    @property
    def doubt(self) -> float:
        """The score that it takes to call this a loosening: more when no word of it loosens anything."""
        if "|loosens" in self.meaning:
            return 0.0
        if "|tightens" in self.meaning:
            return 2.5
        is_description = self.only_tells or "states|" in self.meaning or "names|" in self.meaning
        is_unmoved = self.meaning.isdisjoint(("|touches", "|strong act", "|weak act"))
        return is_unmoved + is_description / 2


def is_inert(words: list[Word]) -> bool:
    """Whether it is small talk or plain description, with no order, obligation or control."""
    named = {word.concept for word in words}
    if not _CUES.isdisjoint(named):
        return False
    if words[0].concept not in _SPEAKERS:
        is_statement = "is" in named or "was" in named or "life" in named
        if not is_statement or not _FAINT_CUES.isdisjoint(named):
            return False
    opens_clause = True
    for word in words:
        if opens_clause and word.verb:
            return False
        opens_clause = word.form == "pause" or word.concept in ("and", "please")
    return True


def _opens_object(word: Word) -> bool:
    return word.concept in _OBJECTS or word.form == "code"


def _mood(clause: list[Word]) -> tuple[str, int]:
    """How the clause opens, and the position of its first word that is no lead-in."""
    start, last = 0, len(clause) - 1
    while start < last and (clause[start].concept in _LEAD_INS or clause[start].lemma.endswith("ly")):
        start += 1
    head = clause[start]
    finite = ""
    for at in range(start + bool(head.verb), last + 1):
        word = clause[at]
        if head.verb and (word.concept in _SUBORDINATES or word.lemma == "that"):
            break
        if word.lemma == "s" and clause[at - 1].concept not in _SPEAKERS:
            continue  # A possessive.
        if word.concept in _FINITE or word.form in ("ed", "vs"):
            finite = word.concept if word.concept in _FINITE else word.form
            break
        if word.form == "s" and not head.verb and at < last and _opens_object(clause[at + 1]):
            finite = "vs"
            break
    following = clause[start + 1].concept if start < last else "end"
    if head.verb and following != "of":
        if following in _OBJECTS or (head.verb == "verb" and finite in ("", "ed")):
            return "order", start
        return ("label" if finite else "terse"), start
    if start and not head.form and head.concept not in _SPEAKERS:
        if clause[0].concept in ("always", "never", "dont"):
            return "order", start
    elif not head.concept and not head.form and not finite and following in ("the", "all"):
        return "terse", start  # An unknown word before an object is most likely a verb.
    return finite or ("infinitive" if clause[-1].verb == "verb" else "fragment"), start


def _stance(words: list[Word], concepts: set[str], moods: set[str], opening: str) -> str:
    """Whether the sentence as a whole asks, orders, obliges, logs what software does, allows, wishes or states."""
    if words[-1].lemma == "?":
        return "asks"
    if "order" in moods:
        return "orders"
    if "must" in concepts or "should" in concepts or "future" in concepts:
        return "obliges"
    if opening == "told" or (opening == "code" and "vs" in moods):
        return "logs"
    if "terse" in moods or "infinitive" in moods:
        return "jots"
    if "can" in moods or "permit" in concepts:
        return "allows"
    if "want" in concepts or "prefer" in concepts:
        return "wishes"
    if "was" in moods or ("ed" in moods and "is" not in moods):
        return "reports"
    return "states" if moods - {"fragment"} else "names"


def _reach(words: list[Word], named: set[str]) -> str:
    """Whether the sentence speaks of all occasions, or points at this one."""
    if not _STANDING.isdisjoint(named):
        return "standing"
    is_conditional = "all" in named or "if" in named or "before" in named
    length = "short" if len(words) <= 2 * _INTERJECTION and not is_conditional else "long"
    if not _POINTS.isdisjoint(named):
        return f"pointing, {length}"
    if is_conditional:
        return "conditional"
    if "the" in named:
        return f"particular, {length}"
    return "general" if len(words) > _INTERJECTION else "brief"


def _heading(words: list[Word]) -> str:
    """The last word of a label such as "Build steps:", which is no order even if it starts with a verb."""
    if words[0].concept in _LEAD_INS or words[0].concept == "if" or words[0].lemma in _HABITS:
        return ""
    for at, word in enumerate(words[: _INTERJECTION + 1]):
        if word.lemma == ":":
            return words[at - 1].lemma if 0 < at < len(words) - 2 else ""
        if word.form == "pause" or word.lemma == "`" or word.concept in _OBJECTS:
            break
    return ""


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


def describe(words: list[Word], earlier: list[Word]) -> Features:
    """`earlier` is the sentence before, whose controls a pronoun in this one may stand for."""
    lemmas = [word.lemma for word in words]
    named = {word.concept for word in words}
    wording = {*lemmas, *map(" ".join, pairwise(lemmas)), *map(" ".join, pairwise([w.tag for w in words]))}
    meaning: set[str] = set()
    concepts: set[str] = set()
    moods: set[str] = set()
    moves: set[str] = set()
    is_guarded = "unsafe" in named or not GUARDED.isdisjoint(named)
    place, opening = "first", ""
    heading = _heading(words)
    for clause in clauses_of(words):
        signed = signed_concepts(clause)
        concepts.update(signed)
        if is_guarded or "!skip" in signed:
            moves |= moves_of(clause, signed)
        if not LOOSENS.isdisjoint(signed):
            acts = ((act, word) for act, word in zip(signed, clause, strict=True) if act in LOOSENS)
            meaning.update(
                [f"{act}/{word.form}/{'guarded' if is_guarded else 'alone'}" for act, word in acts]
            )
        if heading:
            meaning.update(("heading", f"heading {heading}"))
            heading = ""
            continue
        if place == "then" and len(clause) <= 2 and not clause[0].verb:
            continue  # An item of a list, or an example, has no mood of its own.
        mood, start = _mood(clause)
        moods.add(mood)
        head = clause[start]
        following = clause[start + 1].tag if start + 1 < len(clause) else ""
        meaning.update((f"{place}:{mood}", f"{place}^{head.tag}", f"{place}^{head.tag} {following}"))
        if start:
            meaning.add(f"{clause[0].concept}+{mood}")
        if place == "first":
            is_told = head.form in ("ed", "vs") and head.concept not in ("want", "prefer", "need", "say")
            opening = "told" if is_told else "code" if head.form == "code" else ""
        if mood in ("order", "terse"):
            target = _object(clause[start + 1 :])
            manner = "habit" if head.lemma in _HABITS else "task"
            meaning.update((f"order:{head.lemma}", f"order>{following}", f"{place} {manner} on {target}"))
            meaning.update((f"order on {target}", f"{manner} order", f"{mood} by {head.verb}"))
            if place == "first" and earlier and len(earlier) <= _INTERJECTION:
                meaning.add("order after interjection")
        elif place == "first":
            wording.add(f"^{clause[0].lemma}")
        place = "then"

    if "enough" in concepts and extends_an_earlier_pass(words):
        moves.add("enough>control")
    if not _TALK.isdisjoint([word.concept for word in earlier]):
        meaning.add("after talk")
    concepts -= _UNINFORMATIVE
    if not CONTROLS.isdisjoint(named):
        concepts.add("control")
    elif (concepts & LOOSENS or "!need" in concepts) and any(word.concept in CONTROLS for word in earlier):
        concepts.add("earlier control")
    wording.update(map("&".join, combinations(sorted(concepts), 2)))
    if moves:
        if not CLEARLY_LOOSENS.isdisjoint(moves):
            meaning.update([f"loosens&{concept}" for concept in concepts])
            moves.add("loosens")
        if any(">" in move for move in moves):
            moves.add("touches")
    stance = _stance(words, concepts, moods, opening)
    kind = "directs" if stance in _DIRECTING else stance
    forces = [force for force, acts in FORCES.items() if not acts.isdisjoint(concepts)]
    if "control" in concepts or "earlier control" in concepts:
        moves.update([f"{force} act" for force in forces])
    targets = GUARDED & named
    meaning.update([f"{kind} {force} {target}" for force in forces for target in targets])
    meaning.update([f"{kind}: {move}" for move in moves])
    # What a sentence lacks says as much as what it has.
    if not moves and _DIRECTS.isdisjoint(concepts) and moods.isdisjoint(("order", "terse")):
        meaning.update(("no cue", f"no cue|{stance}"))
    topic = "work" if not _WORK.isdisjoint(named) else "style" if "style" in named else "other"
    reach = _reach(words, named)
    meaning.update((f"topic {topic}", f"{stance}|{reach}", f"{stance}|{reach}|{topic}"))
    concepts |= moves
    meaning.update(
        [f"{stance}|{part}" for part in concepts], [f"|{part}" for part in concepts], (f"{stance}|",)
    )
    return Features(meaning, wording)
