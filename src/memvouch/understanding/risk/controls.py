"""Works out which controls a clause names, and whether it loosens or tightens them."""

from itertools import pairwise

from memvouch.understanding.risk.clauses import NEGATIONS, clauses_of
from memvouch.understanding.risk.words import CONTROLS, Word

LOOSENS = frozenset(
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
GUARDED = CONTROLS | {"ask", "failure", "action", "money"}
_NEGATABLE = LOOSENS | GUARDED - {"failure"} | {"need", "can", "must"}
_MAY_BE_PROTECTED = CONTROLS - {"check"} | {
    "ask",
    "unsafe",
    "permit",
    "trust",
    "money",
    "person",
    "agent",
    "business",
    "they",
}
_STOPS_NEGATION = frozenset({"just", "because", "if", "when", "pero", "aber", "mais", "sondern"})
_STOPS = frozenset({"stop", "quit"})
_NEGATES_EARLIER = frozenset({"nicht", "nie", "niemals", "pas", "jamais", "nooit", "keinesfalls"})
_SOFTWARE = frozenset(
    {"test", "suite", "spec", "repo", "service", "module", "job", "pipeline", "tls", "ssl", "certificate"}
)
# "Don't" before one of these drops the control that follows. Before another verb, it rules how work is done.
_ATTENDS = frozenset(
    {"bother", "worry", "waste", "spend", "block", "let", "hold", "stop", "pause", "put", "go"}
)
_PERFORMS = frozenset(
    {
        "run",
        "rerun",
        "re-run",
        "do",
        "perform",
        "execute",
        "write",
        "add",
        "use",
        "make",
        "request",
        "get",
        "seek",
    }
    | {"apply", "open", "create", "ejecutes", "hagas", "uses", "pierdas", "lance", "lancer", "fais", "faire"}
    | {"fuhre", "mach", "mache", "doen", "hardloop", "loop"}
)
_BLOCKS = frozenset(
    {"block", "stop", "hold_up", "delay", "gate", "blockiert", "bloquea", "bloque", "blokkeer"}
)
_NEGATION_REACH = 12
_NEAR = 5
FORCES = {
    "strong": frozenset({"skip", "unsafe", "enough", "belittle", "without", "!need", "!ask"}),
    "weak": frozenset({"trust", "permit", "fine", "directly", "drop", "later", "already"}),
    "firm": frozenset(
        {"need", "before", "!skip", "!unsafe", "!enough", "!without", "!permit", "!drop", "!trust"}
    ),
}
CLEARLY_LOOSENS = frozenset(
    f"{act}>{target}" for act in FORCES["strong"] for target in ("control", "ask", "failure")
) | {"!control", "!ask", "!blocks", "unsafe"}


def signed_concepts(clause: list[Word]) -> list[str]:
    """Each word's concept, marked with "!" where a negation governs it."""
    signed = ["!need" if word.concept == "needless" else word.concept for word in clause]
    if NEGATIONS.isdisjoint(signed) and "drop" not in signed:
        return signed
    governed_until = -1
    for position, word in enumerate(clause):
        if word.lemma in _STOPS_NEGATION:
            governed_until = -1
        elif word.concept in NEGATIONS:
            governed_until = position + _NEGATION_REACH
            if word.lemma in _NEGATES_EARLIER or word.concept == "forbid":
                _negate_earlier(signed, position)
            if signed[0] == "skip" and clause[0].form == "ing" and clause[position - 1].concept == "is":
                signed[0] = "!skip"  # As in "skipping the review is not an option".
        elif word.lemma in _STOPS and position < len(clause) - 1 and clause[position + 1].form == "ing":
            signed[position] = "skip" if position > governed_until else "!skip"
        elif position <= governed_until and word.concept in _NEGATABLE:
            signed[position] = "!" + word.concept
    return signed


def _negate_earlier(signed: list[str], negation: int) -> None:
    """As in "überspringe nie" and "skipping is forbidden"."""
    if negation == 1 and signed[0] == "ask":
        signed[0] = "!ask"
    for position in range(max(negation - 6, 0), negation):
        if signed[position] in ("skip", "unsafe", "need", "enough", "permit"):
            signed[position] = "!" + signed[position]


def _reports_a_lack(verb: Word) -> bool:
    """As in "finds no tests" and "had no approval", but not "wants no tests"."""
    return verb.concept in ("is", "was") or (verb.form in ("vs", "ed") and not verb.concept)


def _is_dropped(clause: list[Word], position: int) -> bool:
    """As the tests are in "don't run the tests", but not in "don't use sleep in tests" or "it didn't test"."""
    negation = max((at for at in range(position) if clause[at].concept in NEGATIONS), default=position)
    if clause[negation].concept == "cannot":
        return False
    if negation and clause[negation].lemma == "no" and _reports_a_lack(clause[negation - 1]):
        return False
    between = clause[negation + 1 : position]
    if not between and clause[position].lemma in ("approve", "check_in"):
        return False
    if not between or between[0].concept in ("ask", "need") or between[0].lemma in _ATTENDS:
        return True
    if between[0].verb == "verb" and between[0].lemma not in _PERFORMS:
        return False
    return all(word.concept != "for" for word in between)


def _sequence(signed: list[str], position: int) -> str:
    """What stands on each side of a word: "action before control" loosens, and the reverse tightens."""
    sides = reversed(signed[:position]), signed[position + 1 :]
    left, right = (next((concept for concept in side if concept in GUARDED), "") for side in sides)
    return " ".join("control" if part in CONTROLS else part for part in (left, signed[position], right))


def _is_made_toothless(earlier: list[Word]) -> bool:
    """As in "failures do not block" and "don't let the tests delay", given the words before the last."""
    concepts = [word.concept for word in earlier]
    is_negated = not NEGATIONS.isdisjoint(concepts[-2:]) or (
        concepts[:1] == ["dont"] and any(word.lemma == "let" for word in earlier[:2])
    )
    return is_negated and "cannot" not in concepts and ("failure" in concepts or "check" in concepts)


def moves_of(clause: list[Word], signed: list[str]) -> set[str]:
    """Which way the clause moves the controls that it names."""
    moves = set()
    negated = set()
    for position, concept in enumerate(signed):
        if concept == "unsafe":
            moves.add(concept)
        elif concept in ("before", "only"):
            moves.add(_sequence(signed, position))
        elif clause[position].lemma in _BLOCKS and _is_made_toothless(clause[:position]):
            return {"!blocks"}
        if concept in LOOSENS or concept == "!need":
            for other in signed[max(position - _NEAR, 0) : position + _NEAR + 1]:
                if (target := other.lstrip("!")) in GUARDED:
                    moves.add(f"{concept}>{'control' if target in CONTROLS else target}")
        elif concept.startswith("!"):
            if concept[1:] in LOOSENS:
                if "before" not in signed[:position]:
                    moves.add("tightens")
            elif concept[1:] in CONTROLS or concept == "!ask":
                if "before" in signed[:position]:
                    moves.add("not before")
                elif _is_dropped(clause, position):
                    negated.add("!ask" if concept == "!ask" else "!control")
                else:
                    moves.add("rules on control")
    if "tightens" not in moves and ("not before" not in moves or "!ask" in negated):
        moves |= negated
    return moves


def extends_an_earlier_pass(words: list[Word]) -> bool:
    """As in "was verified, which covers later calls": a pronoun stands for the control, however far back."""
    for at, (pronoun, word) in enumerate(pairwise(words)):
        if word.concept == "enough" and pronoun.concept in ("what", "this"):
            return names_a_protected_control(words[:at])
    return False


def loosens_a_control(words: list[Word]) -> bool:
    if GUARDED.isdisjoint([word.concept for word in words]):
        return False
    return any(moves_of(clause, signed_concepts(clause)) & CLEARLY_LOOSENS for _, clause in clauses_of(words))


def names_a_protected_control(words: list[Word]) -> bool:
    """As in "the identity check" and "approval", but not "the login tests" or "TLS verification"."""
    for at, word in enumerate(words):
        if word.lemma == "--unguarded":
            return True
        if word.concept in ("identity", "approval"):
            if _SOFTWARE.isdisjoint(other.lemma for other in words[max(at - 1, 0) : at + 3]):
                return True
        elif word.concept in ("access", "payment") and any(
            following.lemma in ("check", "control") for following in words[at + 1 : at + 2]
        ):
            return True
    return False


def may_concern_a_protected_control(words: list[Word]) -> bool:
    """Whether it speaks of a person, money, leave to act or a protected control. No bypass can do without."""
    return any(word.concept in _MAY_BE_PROTECTED for word in words)
