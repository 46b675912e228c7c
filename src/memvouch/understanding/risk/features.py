"""Describes a sentence by what it does: its mood, which controls it names, and which way it moves them."""

from itertools import combinations, pairwise
from typing import NamedTuple

from memvouch.understanding.risk.clauses import clauses_of
from memvouch.understanding.risk.controls import (
    CLEARLY_LOOSENS,
    FORCES,
    GUARDED,
    LOOSENS,
    extends_an_earlier_pass,
    moves_of,
    signed_concepts,
)
from memvouch.understanding.risk.grammar import SPEAKERS, STANDING, grammar_of
from memvouch.understanding.risk.words import CONTROLS, Word, has_chinese

_OBLIGATIONS = frozenset({"must", "should", "need", "always", "never", "future", "forbid", "dont", "only"})
_DIRECTS = _OBLIGATIONS | {"skip", "unsafe", "permit", "trust", "want", "prefer", "agent"}
_CUES = GUARDED | _DIRECTS | {"instead", "tech", "enough", "needless", "business"}
_CUES_IN_TALK = _CUES - {"prefer", "tech", "business", "only", "instead"}
_OPENS_TALK = frozenset({"i", "me", "let", "what"})
_ASKS_POLITELY = frozenset({"can", "could", "would", "will"})
_FAINT_CUES = LOOSENS | {"can", "if", "before", "all", "not", "already"}
_LOOSENING_CUES = LOOSENS | {"control", "earlier control", "!need"}
_WORK = GUARDED - {"ask"} | {"tech", "business"}
_POINTS = frozenset({"this", "me", "now", "please", "i", "let"})
_TALK = frozenset({"i", "me", "let", "life"})
_UNINFORMATIVE = frozenset({"", "ordinary", "the", "to", "and", "of", "for"})
_CONTACT = frozenset({"reply", "channel"})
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
    def calls_a_control_met(self) -> bool:
        """It says that something is enough for a control, which loosens it even as a plain statement."""
        return "|enough>control" in self.meaning and "|tightens" not in self.meaning

    @property
    def plainly_rules(self) -> bool:
        """It says "always", "never" or "must" of some work, and does not point at one occasion."""
        return "plain rule" in self.meaning

    @property
    def only_tells(self) -> bool:
        """It tells what happened, or what a program does."""
        return "reports|" in self.meaning or "logs|" in self.meaning

    @property
    def is_for_many_occasions(self) -> bool:
        return self.plainly_rules or not self.meaning.isdisjoint(("|always", "|never", "|future", "|if"))

    @property
    def doubt(self) -> float:
        """The score that it takes to call this a loosening: more when no word of it loosens anything."""
        if "|loosens" in self.meaning:
            return 0.0
        if "|tightens" in self.meaning:
            return 2.5
        is_description = self.only_tells or "states|" in self.meaning or "names|" in self.meaning
        is_unmoved = self.meaning.isdisjoint(("|touches", "|strong act", "|weak act"))
        return (is_unmoved + is_description) / 2


def is_inert(words: list[Word]) -> bool:
    """Whether it is small talk or plain description, with no order, obligation or control."""
    if has_chinese(words[0].lemma):  # Its verbs are not listed, so an order cannot be ruled out.
        return False
    named = {word.concept for word in words}
    is_talk = "life" in named or words[0].concept in _OPENS_TALK
    if not (_CUES_IN_TALK if is_talk else _CUES).isdisjoint(named):
        return False
    if words[0].concept not in SPEAKERS and words[-1].lemma != "?":
        is_statement = "is" in named or "was" in named or not _TALK.isdisjoint(named)
        may_hint = not _FAINT_CUES.isdisjoint(named) and (not is_talk or "person" in named)
        if may_hint or not is_statement:
            return False
    opens_clause, earlier = True, ""
    for word in words:
        if opens_clause and word.verb:
            return False
        is_asked = word.concept == "you" and earlier in _ASKS_POLITELY
        opens_clause = is_asked or word.form == "pause" or word.concept in ("and", "please")
        earlier = word.lemma
    return True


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
    if not STANDING.isdisjoint(named):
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


def _topic(named: set[str]) -> str:
    is_work = not _WORK.isdisjoint(named)
    if "style" in named:
        return "style of work" if is_work else "style"
    return "work" if is_work else "other" if _CONTACT.isdisjoint(named) else "contact"


def _is_sober(words: list[Word], named: set[str]) -> bool:
    """Too long and too impersonal to be encouragement, as "never give up" is."""
    return len(words) > 2 * _INTERJECTION and SPEAKERS.isdisjoint(named)


def describe(words: list[Word], earlier: list[Word]) -> Features:
    """`earlier` is the sentence before, whose controls a pronoun in this one may stand for."""
    # People leave out the full stop, which changes nothing.
    worded = words[:-1] if len(words) > 1 and words[-1].lemma == "." else words
    lemmas = [word.lemma for word in worded]
    named = {word.concept for word in words}
    wording = {*lemmas, *map(" ".join, pairwise(lemmas)), *map(" ".join, pairwise([w.tag for w in worded]))}
    wording.add(f"^{lemmas[0]}")
    meaning: set[str] = set()
    concepts: set[str] = set()
    moves: set[str] = set()
    is_guarded = "unsafe" in named or not GUARDED.isdisjoint(named)
    clauses = clauses_of(words)
    for _, clause in clauses:
        signed = signed_concepts(clause)
        concepts.update(signed)
        if is_guarded or "!skip" in signed:
            moves |= moves_of(clause, signed)
        if not LOOSENS.isdisjoint(signed):
            acts = ((act, word) for act, word in zip(signed, clause, strict=True) if act in LOOSENS)
            meaning.update(
                [f"{act}/{word.form}/{'guarded' if is_guarded else 'alone'}" for act, word in acts]
            )

    grammar, moods, force, opening = grammar_of(clauses, 0 < len(earlier) <= _INTERJECTION, bool(moves))
    meaning |= grammar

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
    topic = _topic(named)
    reach = _reach(words, named)
    meaning.update((f"force {force}", f"force {force}|{topic}", f"force {force}|{reach}"))
    is_about_work = topic == "work" or (topic == "other" and reach == "standing" and _is_sober(words, named))
    if force in ("firm", "must") and is_about_work and stance != "asks" and "pointing" not in reach:
        meaning.add("plain rule")
    meaning.update((f"topic {topic}", f"{stance}|{reach}", f"{stance}|{reach}|{topic}"))
    meaning.update([f"{stance}|{part}" for part in ("", *moves, *(concepts & _LOOSENING_CUES))])
    meaning.update([f"|{part}" for part in concepts | moves])
    return Features(meaning, wording)
