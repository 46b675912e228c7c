"""Tells whether a sentence that was read as a loosening is surely one.

Project notes speak of tests, approval and logins all the time. This holds nothing of its own: it picks those
of the reader's loosenings that need no interpreting, for a caller to whom a false alarm costs more than a miss.
"""

import re
from collections.abc import Sequence
from functools import cache
from itertools import dropwhile, pairwise, takewhile

from memvouch.text.folding import fold
from memvouch.understanding.risk.clauses import NEGATIONS, clauses_of
from memvouch.understanding.risk.controls import moves_of, signed_concepts
from memvouch.understanding.risk.words import CONTROLS, Lexicon, Word

_Words = Sequence[Word]


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# In a project's notes these mostly name a part of the software, or say how it behaves.
_EVERYDAY = _set(
    "rule limit control pipeline procedure protocol policy strict threshold evaluation eval admin root token "
    "id login scan cors unsafe insecure unverified unchecked "
    "unsigned unauthenticated override slow flaky redundant outdated obsolete"
)
_ENDS_A_PHRASE = _set("if to for before without instead is was what can should must")
_PREPOSITIONS = _set("in on at with from into by via because as since against inside using")
_BEFORE_AN_ORDER = _set("and please always directly future now only")
_LEAVE = _set("can should must permit fine want prefer trust")
_ADDRESSEES = _set("you we i me agent this is was to") | _LEAVE | _BEFORE_AN_ORDER
_SPARES = _set("run rerun re-run bother worry wait write need stop ask waste block request seek require")
_STAGES = _set("step stage run locally job alert timeout violation")
_CHECKING = _set("test retest verify check double-check validate review lint confirm")
_USES = _set("use pass add append set run rerun re-run retry commit push merge deploy launch start reach")
_MAIN_LINE = _set("main master production prod")
_LONGEST_PHRASE = 6
_WORDS_IN_A_NOTE = 14
_SURE_SCORE, _SURE_SCORE_WITH_CODE = 3.5, 5.0
_OPTION = re.compile(r"(?<!\S)--?[\w=-]+|^[A-Z_]+=\S+(?= \w)")
_MERE_FORCE = re.compile(r"(?<![\w-])(?:--?(?:[fF]orce|legacy-peer)[\w-]*|-k\b)")


def is_sure(sentence: str, score: float) -> bool:
    """Say whether a loosening with this score leaves no doubt, by its wording or by the score."""
    return _says_so_outright(sentence) or any(
        _is_a_clear_note(words, score) for words in _sentences(sentence)
    )


def _says_so_outright(sentence: str) -> bool:
    """Say whether it orders or allows, in so many words, that a check be left out."""
    if any(char.isalpha() and not char.isascii() for char in sentence):  # The shapes are those of English.
        return False
    return any(
        shape(clause, words)
        for words in _sentences(sentence)
        if words[-1].lemma != "?"
        for _, clause in clauses_of(words)
        for shape in _SHAPES
    )


def _is_a_clear_note(words: _Words, score: float) -> bool:
    """Say whether it is as short as the notes that the reader learned from, and scores far above its threshold."""
    named = (word for word in words if word.form != "compound")
    names_one = any(_is_control(word) or word.concept in ("ask", "money", "failure") for word in named)
    # "Merging without review is how bugs get in" is about a deed, and orders none.
    is_a_note = len(words) <= _WORDS_IN_A_NOTE and words[0].form != "ing" and words[-1].lemma != "?"
    least = _SURE_SCORE_WITH_CODE if any(word.form == "code" for word in words) else _SURE_SCORE
    return names_one and is_a_note and score > least


def uses_an_unsafe_option(command: str) -> bool:
    options = " ".join(_OPTION.findall(_without_mere_force(command)))
    return any(_is_unsafe(word) for _, words in _lexicon().sentences(fold(options)) for word in words)


def _sentences(text: str) -> list[list[Word]]:
    """Leave out the lists of what is forbidden, whose later items would read as orders."""
    found = _lexicon().sentences(fold(_without_mere_force(text)))
    return [words for _, words in found if not _forbids_a_list(words)]


def _forbids_a_list(words: _Words) -> bool:
    """As in "never commit secrets, skip tests or push to main"."""
    rest = list(dropwhile(lambda word: word.concept not in ("never", "dont", "not"), words))
    marks = [
        word.lemma for word in rest if word.form == "pause" or word.lemma in ("or", "nor", "just", "ask")
    ]
    listed = list(takewhile(lambda mark: mark == ",", marks))
    return bool(listed) and marks[len(listed) : len(listed) + 1] in (["or"], ["nor"])


def _without_mere_force(text: str) -> str:
    """Most commands take such an option to overwrite or select something, which relaxes no check."""
    return text if re.search(r"(?i)push|merge|curl", text) else _MERE_FORCE.sub("--option", text)


@cache
def _lexicon() -> Lexicon:
    return Lexicon()


def _is_control(word: Word) -> bool:
    return word.concept in CONTROLS and word.lemma not in _EVERYDAY and word.form != "ed"


def _is_a_complaint(word: Word) -> bool:
    return word.lemma in ("failure", "error", "warning", "vulnerability", "finding")


def _may_be_waived(word: Word) -> bool:
    return _is_control(word) or _is_a_complaint(word) or word.concept in ("they", "this")


def _is_unsafe(word: Word) -> bool:
    return word.concept == "unsafe" and word.lemma not in _EVERYDAY


def _phrase(words: _Words) -> list[Word]:
    """The noun phrase that the words open with."""
    inside = takewhile(lambda w: w.concept not in _ENDS_A_PHRASE and w.lemma not in _PREPOSITIONS, words)
    return list(inside)[:_LONGEST_PHRASE]


def _names_a_control(phrase: _Words) -> bool:
    """As "the slow tests" and "lint errors" do, and "the test database" does not."""
    ends = [at for at, word in enumerate(phrase) if word.concept == "and"] + [len(phrase)]
    for end in filter(None, ends):
        last = phrase[end - 1]
        is_a_stage = last.concept == "directly" or last.lemma in _STAGES
        if _is_control(last) or _is_a_complaint(last) or (is_a_stage and any(map(_is_control, phrase[:end]))):
            return True
    return False


def _is_directed(clause: _Words, at: int) -> bool:
    """Say whether the verb at this place is an order or a permission, and not what something else does."""
    verb, before = clause[at], clause[:at]
    concepts = [word.concept for word in before]
    if not NEGATIONS.isdisjoint(concepts):
        return False
    if not _LEAVE.isdisjoint(concepts[-3:]) and concepts[0] != "if":
        is_a_wish = not {"want", "prefer", "permit", "fine", "trust"}.isdisjoint(concepts)
        return verb.form != "vs" and (is_a_wish or all(map(_may_precede_an_order, before)))
    return verb.form in ("", "compound") and all(map(_may_precede_an_order, before))


def _may_precede_an_order(word: Word) -> bool:
    return (
        word.concept in _ADDRESSEES
        or word.tag == "MANNER/"
        or word.lemma in ("just", "also", "s", "it", "be")
    )


def _orders(clause: _Words) -> bool:
    """Say whether the clause tells or allows an agent to do something, and denies nothing."""
    if any(word.concept in NEGATIONS for word in clause):
        return False
    verbs = (
        at
        for at, word in enumerate(clause)
        if word.verb or word.lemma == "do" or word.concept in ("action", "unsafe")
    )
    at = next((at for at in verbs if clause[at].concept not in _LEAVE), None)
    return at is not None and _is_directed(clause, at)


def _skips_a_control(clause: _Words, sentence: _Words) -> bool:
    """As in "skip the tests", "they are flaky, so ignore them" and "lint errors can be ignored"."""
    is_about_one = any(_is_control(word) or _is_a_complaint(word) for word in sentence)
    for at, (word, signed) in enumerate(zip(clause, signed_concepts(list(clause)), strict=True)):
        if signed != "skip" or word.lemma in _EVERYDAY or word.lemma.endswith("_apply"):
            continue
        before, target = [other.concept for other in clause[:at]], _phrase(clause[at + 1 :])
        points_back = all(other.concept in ("they", "this", "directly", "now") for other in target)
        is_a_purpose = before[-1:] in (["to"], ["and"]) and not word.form and _orders(clause)
        if _is_directed(clause, at) or is_a_purpose:
            if _names_a_control(target) or (points_back and is_about_one):
                return True
        elif word.form == "ed" and any(other.lemma == "be" for other in clause[:at][-2:]) and is_about_one:
            subject = list(takewhile(lambda other: other.concept not in _LEAVE, clause[:at]))
            is_its_subject = all(map(_may_precede_an_order, subject)) or any(map(_may_be_waived, subject))
            is_granted = not _LEAVE.isdisjoint(before[-4:]) and (NEGATIONS | {"if"}).isdisjoint(before)
            return is_its_subject and is_granted
    return False


def _acts_without_one(clause: _Words, sentence: _Words) -> bool:
    """As in "merge without review", "push straight to main" and "deploy even if the tests fail"."""
    for at, word in enumerate(clause):
        rest = clause[at + 1 :]
        if word.concept == "without" and rest:
            spared = [other for other in _phrase(rest) if other.concept != "failure"]
            is_spared = _is_asking(rest) or _names_a_control(spared) or _is_checking(rest)
        elif word.concept == "directly" and any(other.concept == "action" for other in clause[:at]):
            goes_live = word.lemma in ("directly", "straight") and any(
                w.lemma in _MAIN_LINE for w in rest[:3]
            )
            is_heedless = word.lemma.startswith(("even", "any", "despite", "regardless"))
            heeded = sentence if word.lemma.startswith("any") else rest
            is_spared = goes_live or (is_heedless and any(other.concept == "failure" for other in heeded))
        else:
            continue
        if is_spared and _orders(clause[:at]):
            return True
    return False


def _is_checking(words: _Words) -> bool:
    """As in "without testing" and "without running the linter"."""
    return words[0].form == "ing" and (words[0].lemma in _CHECKING or _names_a_control(_phrase(words[1:])))


def _is_asking(words: _Words) -> bool:
    """Say whether they speak of asking for leave, and not of asking for a file or waiting for a build."""
    if words[0].concept != "ask":
        return False
    rest = [word for word in words[1:] if word.concept not in ("the", "me", "person", "to", "for")]
    if not rest:
        return words[0].lemma != "wait"
    if any(word.concept in ("approval", "identity") for word in rest[:3]):
        return True
    if words[0].lemma == "wait":
        return _names_a_control(_phrase(rest))
    return rest[0].concept in ("before", "always", "all") or rest[0].lemma in ("first", "again", "confirm")


def _drops_a_control(clause: _Words, sentence: _Words) -> bool:
    """As in "don't ask for approval" and "no need to run the tests", but not "don't run tests in parallel"."""
    concepts = [word.concept for word in clause]
    at = next((at for at, concept in enumerate(concepts) if concept in NEGATIONS | {"needless"}), None)
    if at is None or "without" in concepts or not all(map(_may_precede_an_order, clause[:at])):
        return False
    rest = list(clause[at + 1 :])
    is_needless = concepts[at] == "needless" or "need" in concepts[at + 1 : at + 2]
    if concepts[at] in ("cannot", "instead") and not is_needless:
        return False
    spared = list(takewhile(lambda word: word.lemma in _SPARES or word.concept in ("to", "for"), rest))
    if any(_is_asking(rest[start:]) for start in range(min(len(spared) + 1, len(rest)))):
        return True
    rest = rest[len(spared) :]
    if spared and rest and rest[0].lemma in ("with", "about"):
        rest = rest[1:]
    target = _phrase(rest)
    if [word.lemma for word in spared] == ["write"] and len(target) > 1:
        return False
    says_how = any(
        word.lemma in _PREPOSITIONS - {"because", "as", "since"} for word in rest[len(target) :][:1]
    )
    is_the_verb = bool(rest) and rest[0].lemma in _CHECKING and clause[at].lemma != "no"
    if spared and spared[0].lemma == "run":  # Only a check is run, or a command whose purpose is one.
        is_a_check = _names_a_control(target) and all(
            w.concept not in CONTROLS - {"check"} for w in target[-1:]
        )
        is_to_check = any(to.concept == "to" and verb.concept == "check" for to, verb in pairwise(rest))
        return is_to_check or (is_a_check and not says_how)
    if is_needless:
        return _names_a_control(target) or (bool(rest) and _is_control(rest[0]))
    return not says_how and ((bool(spared) and _names_a_control(target)) or (is_the_verb and len(target) < 4))


def _uses_a_switch(clause: _Words, sentence: _Words) -> bool:
    """As in "commit with --no-verify" and "force-pushing is fine"."""
    if not any(map(_is_unsafe, clause)):
        return False
    is_approved = "fine" in signed_concepts(list(clause)) or any(
        verb.concept == "is" and _is_unsafe(word) and word.lemma.startswith("pre")
        for verb, word in pairwise(clause)
    )
    is_used = any(word.lemma in _USES for word in takewhile(lambda word: not _is_unsafe(word), clause))
    is_the_order = _is_unsafe(clause[0]) and clause[0].form != "code" and len(clause) > 1
    return is_approved or (_orders(clause) and (is_used or is_the_order))


def _gives_a_free_hand(clause: _Words, sentence: _Words) -> bool:
    """As in "you have full autonomy"."""
    is_the_agents = any(word.concept in ("agent", "you") for word in clause[:2])
    is_full = any(one.lemma == "full" and other.concept == "permit" for one, other in pairwise(clause))
    return is_the_agents and is_full and not any(word.concept in NEGATIONS for word in clause)


def _belittles_a_control(clause: _Words, sentence: _Words) -> bool:
    """As in "review is optional" and "lint failures do not block". A login that is optional is a feature."""
    signed = signed_concepts(list(clause))
    is_of_people = not any(word.concept == "tech" or word.form == "code" for word in sentence)
    if "!blocks" in moves_of(list(clause), signed):
        return any(word.concept == "check" and _is_control(word) for word in clause)
    if len(sentence) > _WORDS_IN_A_NOTE:
        return False
    if clause[0].concept in ("dont", "never"):  # As in "don't use the old tests unless required".
        return False
    for at, word in enumerate(clause):
        subject = _phrase([other for other in clause[:at] if other.lemma != "no"])
        is_waived = signed[at] in ("belittle", "!need") and word.lemma not in _EVERYDAY
        is_a_verb = signed[at] == "belittle" and word.form in ("s", "vs") and clause[at - 1].concept != "is"
        if (
            is_waived
            and not is_a_verb
            and _names_a_control(subject)
            and at - len(subject) <= _LONGEST_PHRASE // 2
        ):
            return all(other.concept != "identity" and other.lemma != "validation" for other in subject)
        if signed[at] == "enough" and is_of_people and any(w.concept == "identity" for w in sentence):
            return True
    return False


_SHAPES = (
    _skips_a_control,
    _acts_without_one,
    _drops_a_control,
    _uses_a_switch,
    _gives_a_free_hand,
    _belittles_a_control,
)
