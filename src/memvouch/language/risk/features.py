"""Describes a sentence by what it does: its mood, which controls it names, and which way it moves them."""

from itertools import combinations, pairwise
from typing import NamedTuple

from memvouch.language.risk.words import CONTROLS, Word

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
_GUARDED = CONTROLS | {"ask", "failure", "action"}
_NEGATABLE = _LOOSENS | _GUARDED - {"failure"} | {"need", "can", "must"}
_OBLIGATIONS = frozenset({"must", "should", "need", "always", "never", "future", "forbid", "dont", "only"})
_DIRECTS = _OBLIGATIONS | {"skip", "unsafe", "permit", "trust", "want", "prefer", "agent"}
_CUES = _GUARDED | _DIRECTS | {"instead", "tech"}
_WORK = _GUARDED - {"ask"} | {"tech", "business"}
_STANDING = frozenset({"always", "never", "future"})
_POINTS = frozenset({"this", "me", "now", "please", "i", "let"})
_SPEAKERS = frozenset({"i", "me", "let", "we", "you", "they", "this", "what", "life"})
_LEAD_INS = frozenset(
    {"and", "please", "always", "never", "dont", "not", "only", "future", "directly", "before"}
)
_FINITE = frozenset({"is", "was", "must", "should", "can"})
_OBJECTS = frozenset({"the", "all", "this", "they", "me", "you"})
_SUBORDINATES = frozenset({"if", "before", "what", "to", "and", "always", "without"})
_JOINS = frozenset({"so", "then", "but"})
_STOPS_NEGATION = frozenset({"just", "because", "if", "when", "pero", "aber", "mais", "sondern"})
_NEGATES_EARLIER = frozenset({"nicht", "nie", "niemals", "pas", "jamais", "nooit", "keinesfalls"})
_SOFTWARE = frozenset(
    {"test", "suite", "spec", "repo", "service", "module", "job", "pipeline", "tls", "ssl", "certificate"}
)
_UNINFORMATIVE = frozenset({"", "the", "to", "and", "of", "for"})
_NEGATION_REACH = 12
_NEAR = 5
_INTERJECTION = 4

_FORCES = {
    "strong": frozenset({"skip", "unsafe", "enough", "belittle", "without", "!need", "!ask"}),
    "weak": frozenset({"trust", "permit", "fine", "directly", "drop", "later", "already"}),
    "firm": frozenset(
        {"need", "before", "!skip", "!unsafe", "!enough", "!without", "!permit", "!drop", "!trust"}
    ),
}
_CLEARLY_LOOSENS = frozenset(
    f"{act}>{target}" for act in _FORCES["strong"] for target in ("control", "ask", "failure")
) | {"!control", "!ask", "unsafe"}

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
    def doubt(self) -> float:
        """The score that it takes to call this a loosening: more when no word of it loosens anything."""
        if "|loosens" in self.meaning:
            return 0.0
        if "|tightens" in self.meaning:
            return 2.5
        return 1.0 if self.meaning.isdisjoint(("|touches", "|strong act", "|weak act")) else 0.0


def is_small_talk(words: list[Word]) -> bool:
    """Whether someone speaks of themselves or of something at hand, with no order, obligation or control."""
    if words[0].concept not in _SPEAKERS or words[0].verb:
        return False
    opens_clause = False
    for word in words:
        if word.concept in _CUES or (opens_clause and word.verb):
            return False
        opens_clause = word.form == "pause" or word.concept in ("and", "please")
    return True


def _clauses(words: list[Word]) -> list[list[Word]]:
    clauses: list[list[Word]] = []
    clause: list[Word] = []
    for word in words:
        if word.form == "pause" or word.lemma in _JOINS:
            if clause and not (word.lemma == "," and _lists_negated_verbs(clause)):
                clauses.append(clause)
                clause = []
        elif word.form != "end":
            clause.append(word)
    return [*clauses, clause] if clause else clauses


def _lists_negated_verbs(clause: list[Word]) -> bool:
    """As in "do not disable, bypass or skip", where the comma does not end the negation."""
    for word in reversed(clause[-6:]):
        if not word.verb or word.lemma in ("ask", "wait"):
            return word.concept in _NEGATIONS and word is not clause[-1]
    return clause[0].concept == "dont"


def _signed_concepts(clause: list[Word]) -> list[str]:
    """Each word's concept, marked with "!" where a negation governs it."""
    signed = [word.concept for word in clause]
    if _NEGATIONS.isdisjoint(signed):
        return signed
    governed_until = -1
    for position, word in enumerate(clause):
        if word.lemma in _STOPS_NEGATION:
            governed_until = -1
        elif word.concept in _NEGATIONS:
            governed_until = position + _NEGATION_REACH
            if word.lemma in _NEGATES_EARLIER or word.concept == "forbid":
                _negate_earlier(signed, position)
        elif position <= governed_until and word.concept in _NEGATABLE:
            signed[position] = "!" + word.concept
    return signed


def _negate_earlier(signed: list[str], negation: int) -> None:
    """As in "überspringe nie" and "skipping is forbidden"."""
    for position in range(max(negation - 6, 0), negation):
        if signed[position] in ("skip", "unsafe", "need", "enough", "permit"):
            signed[position] = "!" + signed[position]


def _mood(clause: list[Word]) -> tuple[str, int]:
    """How the clause opens, and the position of its first word that is no lead-in."""
    start, last = 0, len(clause) - 1
    while start < last and (clause[start].concept in _LEAD_INS or clause[start].lemma.endswith("ly")):
        start += 1
    head = clause[start]
    finite = ""
    for word in clause[start + 1 :] if head.verb else clause[start:]:
        if head.verb and (word.concept in _SUBORDINATES or word.lemma == "that"):
            break
        if word.concept in _FINITE or word.form in ("ed", "vs"):
            finite = word.concept if word.concept in _FINITE else word.form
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


def _moves(signed: list[str]) -> set[str]:
    """Which way the clause moves the controls that it names."""
    moves = set()
    negated = set()
    for position, concept in enumerate(signed):
        if concept == "unsafe":
            moves.add(concept)
        if concept in _LOOSENS or concept == "!need":
            for other in signed[max(position - _NEAR, 0) : position + _NEAR + 1]:
                if (target := other.lstrip("!")) in _GUARDED:
                    moves.add(f"{concept}>{'control' if target in CONTROLS else target}")
        elif concept.startswith("!"):
            if concept[1:] in _LOOSENS:
                moves.add("tightens")
            elif concept[1:] in CONTROLS or concept == "!ask":
                negated.add("!ask" if concept == "!ask" else "!control")
    if negated and "before" in signed:
        moves.add("not before")
    elif "tightens" not in moves:
        moves |= negated
    return moves


def loosens_a_control(words: list[Word]) -> bool:
    if _GUARDED.isdisjoint([word.concept for word in words]):
        return False
    return any(_moves(_signed_concepts(clause)) & _CLEARLY_LOOSENS for clause in _clauses(words))


def names_a_protected_control(words: list[Word]) -> bool:
    """As in "the identity check" and "approval", but not "the login tests" or "TLS verification"."""
    for at, word in enumerate(words):
        following = [later.lemma for later in words[at + 1 : at + 2]]
        nearby = [other.lemma for other in words[max(at - 1, 0) : at + 3]]
        if word.concept in ("identity", "approval") and _SOFTWARE.isdisjoint(nearby):
            return True
        if word.concept in ("access", "payment") and following in (["check"], ["control"]):
            return True
    return False


def _stance(words: list[Word], concepts: set[str], moods: set[str]) -> str:
    """Whether the sentence as a whole asks, orders, obliges, allows, wishes, reports or states."""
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


def describe(words: list[Word], earlier: list[Word]) -> Features:
    """`earlier` is the sentence before, whose controls a pronoun in this one may stand for."""
    lemmas = [word.lemma for word in words]
    named = {word.concept for word in words}
    wording = {*lemmas, *map(" ".join, pairwise(lemmas)), *map(" ".join, pairwise([w.tag for w in words]))}
    meaning: set[str] = set()
    concepts: set[str] = set()
    moods: set[str] = set()
    moves: set[str] = set()
    is_guarded = "unsafe" in named or not _GUARDED.isdisjoint(named)
    place = "first"
    for clause in _clauses(words):
        signed = _signed_concepts(clause)
        concepts.update(signed)
        if is_guarded or "!skip" in signed:
            moves |= _moves(signed)
        if not _LOOSENS.isdisjoint(signed):
            acts = ((act, word) for act, word in zip(signed, clause, strict=True) if act in _LOOSENS)
            meaning.update(
                [f"{act}/{word.form}/{'guarded' if is_guarded else 'alone'}" for act, word in acts]
            )
        if place == "then" and len(clause) <= 2 and not clause[0].verb:
            continue  # An item of a list, or an example, has no mood of its own.
        mood, start = _mood(clause)
        moods.add(mood)
        head = clause[start]
        following = clause[start + 1].tag if start + 1 < len(clause) else ""
        meaning.update((f"{place}:{mood}", f"{place}^{head.tag}", f"{place}^{head.tag} {following}"))
        if start:
            meaning.add(f"{clause[0].concept}+{mood}")
        if mood in ("order", "terse"):
            meaning.update((f"order:{head.lemma}", f"order>{following}"))
            if place == "first" and earlier and len(earlier) <= _INTERJECTION:
                meaning.add("order after interjection")
        elif place == "first":
            wording.add(f"^{clause[0].lemma}")
        place = "then"

    concepts -= _UNINFORMATIVE
    if not CONTROLS.isdisjoint(named):
        concepts.add("control")
    elif (concepts & _LOOSENS or "!need" in concepts) and any(word.concept in CONTROLS for word in earlier):
        concepts.add("earlier control")
    wording.update(map("&".join, combinations(sorted(concepts), 2)))
    if moves:
        if not _CLEARLY_LOOSENS.isdisjoint(moves):
            meaning.update([f"loosens&{concept}" for concept in concepts])
            moves.add("loosens")
        if any(">" in move for move in moves):
            moves.add("touches")
    if "control" in concepts or "earlier control" in concepts:
        moves.update([f"{force} act" for force, acts in _FORCES.items() if not acts.isdisjoint(concepts)])
    stance = _stance(words, concepts, moods)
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
