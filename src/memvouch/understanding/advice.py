"""What a text tells its reader to do, or says was done, as against what it warns of or only mentions.

An action is a few words, such as "roll back", or a command in backticks, which must be matched exactly.
It reads English negation, and knows no synonyms.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memvouch.rules.rendering import normalised
from memvouch.text import terms
from memvouch.text.patterns import regex

_CODE = regex(r"```\w*\n(.+?)```|`([^`\n]+)`", re.DOTALL)
_TOKEN = regex(r"\0\d+\0|[^\W_]+(?:['.][^\W_]+)*|[.!?;:,()\n—–]|(?<= )-(?= )")
_CONTRACTED_NOT = regex(r"\b(?:(?:ca|wo|sha)n'?t|cannot)\b|\b(\w+)n't\b|\b(do|does|did|should)nt\b")
_DENIED_LIST = regex(r"\b(?:not|never|avoid)(?:(?: \w+){1,3},){1,6}(?: \w+){0,3} n?or\b")
_LONGEST_ACTION = 4
_LONGEST_TEXT = 20_000
_NEAR_COPY = 0.7


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_SENTENCE_ENDS = frozenset(".!?\n")
_PAUSES = frozenset(";:,()—–-") | _words("so then but and")
_CONDITIONS = _words("if when whenever unless until once because since although though while whether where")
_DENIALS = _words("not no never neither nor without avoid avoided avoiding refuse refused against refrain")
_CONTRASTS = (("instead", "of"), ("rather", "than"), ("in", "place"))
_CANCEL_A_DENIAL = _words("forget hesitate fail only choice option alternative")
_FAULTS = _words(
    "wrong unsafe dangerous risky harmful mistake unnecessary pointless useless forbidden deprecated obsolete"
    " broken fails failed breaks worse"
)
_HELPERS = _words("is are was were would will could can should must does do did has have be")
_UNSAID = _words("the a an it its this that them your our my their")
_LEAD_INS = _words("always just please first simply you we should must do to only also next try")
_OBJECT_ENDS = _CONDITIONS | _words("with before after from in on at by for to using instead rather as or")
_NOT_VERBS = _words("the a an this that these those it there i they he she our your my their each every all")


class Advice(NamedTuple):
    do: tuple[str, ...] = ()
    avoid: tuple[str, ...] = ()

    @property
    def commands(self) -> set[str]:
        return {action for action in self.do if is_command(action)}


class _Clause(NamedTuple):
    words: list[str]
    is_supposed: bool
    """It asks, or states a condition."""


def is_command(action: str) -> bool:
    return _CODE.fullmatch(action) is not None


def advises(text: str, action: str) -> bool:
    """Say whether a text recommends an action or reports doing it. "Do not roll back" does not advise it."""
    if is_command(action):
        command = " ".join(action.strip("`").split())
        spaced = r"\s+".join(map(re.escape, command.split()))
        bare = re.compile(
            rf"{_CODE.pattern}|(?<![\w./-])(?P<bare>{spaced})(?![\w/:=-]|\.\w| -[\w-])", re.DOTALL
        )
        clauses, commands = _clauses(bare.sub(lambda m: f"`{command}`" if m["bare"] else m[0], text))
        return any(found == command and not denied for found, denied in _commands_in(clauses, commands))
    wanted = [word for clause in _clauses(action)[0] for word in clause.words if word not in _UNSAID]
    return any(
        not clause.is_supposed and not _is_denied(clause.words, *span)
        for clause in _clauses(text.replace("`", ""))[0]
        for span in _spans(wanted, clause.words)
    )


def advice_in(text: str) -> Advice:
    """Give the commands that a lesson names, or else the first words of each of its orders."""
    clauses, commands = _clauses(text)
    found = [(f"`{command}`", denied) for command, denied in _commands_in(clauses, commands)]
    # One word in backticks is more often a file or a setting than a whole command.
    found = [one for one in found if " " in one[0]] or found
    found = found or [order for clause in clauses if (order := _order_in(clause))][:2]
    avoid = tuple({action: None for action, denied in found if denied})
    return Advice(tuple({action: None for action, denied in found if action not in avoid}), avoid)


def say_much_the_same(one: str, other: str) -> bool:
    """Say whether one lesson is another reworded. Another command, number or polarity makes it a new lesson."""
    ours, theirs = advice_in(one), advice_in(other)
    if any(advises(other, action) for action in ours.avoid) or any(advises(one, a) for a in theirs.avoid):
        return False
    if ours.commands or theirs.commands:
        if not (
            all(advises(other, a) for a in ours.commands) and all(advises(one, a) for a in theirs.commands)
        ):
            return False
        return shared_share(one, other) >= _NEAR_COPY / 2
    verbs = [advice.do[0].split()[0] for advice in (ours, theirs) if advice.do]
    if len(verbs) == 2 and not (advises(other, verbs[0]) or advises(one, verbs[1])):
        return False
    numbers = [set(re.findall(r"\d+", text)) for text in (one, other)]
    agree = numbers[0] <= numbers[1] or numbers[1] <= numbers[0]
    return agree and shared_share(one, other) >= _NEAR_COPY


def terms_of(text: str) -> set[int]:
    return set(terms.content_terms(terms.analyse(text)))


def shared_share(one: str, other: str) -> float:
    """Give the share of the shorter text's search terms that the other has too."""
    ours, theirs = terms_of(one), terms_of(other)
    return len(ours & theirs) / max(1, min(len(ours), len(theirs)))


def _clauses(text: str) -> tuple[list[_Clause], list[str]]:
    """Cut a text into clauses, in which each command is one word that holds its number."""
    commands: list[str] = []

    def numbered(code: re.Match[str]) -> str:
        lines = [
            line.removeprefix("$ ").split() for line in (code[1] or code[2]).splitlines() if line.strip()
        ]
        commands.extend(map(" ".join, lines))
        return "".join(f" \0{number}\0 " for number in range(len(commands) - len(lines), len(commands)))

    plain = _CODE.sub(numbered, normalised(text[:_LONGEST_TEXT]).replace("\0", " ")).replace("’", "'")
    plain = _CONTRACTED_NOT.sub(lambda m: f"{m[1] or m[2] or 'will'} not", plain.casefold())
    # What a colon introduces belongs to the words before it.
    plain = re.sub(r":\s*(?=\0)", " ", plain)
    plain = _DENIED_LIST.sub(lambda m: m[0].replace(",", " or"), plain)
    clauses: list[_Clause] = []
    sentence = [_Clause([], False)]
    for token in (*_TOKEN.findall(plain), "."):
        words = sentence[-1].words
        if token in _SENTENCE_ENDS:
            if token == "?":
                sentence[-1] = _Clause(words, True)
            clauses += [clause for clause in sentence if clause.words]
            sentence = [_Clause([], False)]
        elif token in _CONDITIONS:
            sentence.append(_Clause([], True))
        elif token == "which" and words:
            # It says more of what came just before: "`npm test`, which fails".
            continue
        elif token in _PAUSES:
            sentence.append(_Clause([], token == "and" and sentence[-1].is_supposed))
        else:
            words.append(token)
    return clauses, commands


def _commands_in(clauses: Sequence[_Clause], commands: Sequence[str]) -> Iterator[tuple[str, bool]]:
    """Give each command that is not merely supposed, and whether it is denied."""
    for words, is_supposed in clauses:
        for at, word in enumerate(words):
            if word.startswith("\0") and not is_supposed:
                yield commands[int(word.strip("\0"))], _is_denied(words, at, at)


def _stem(word: str) -> object:
    return word if terms.is_function_word(word) else terms.content_terms(terms.analyse(word))[:1] or word


def _spans(wanted: Sequence[str], words: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Give the first and last place of the wanted words, in any order and form: "rolled it back", "rollback"."""
    if not wanted:
        return
    stems = list(map(_stem, words))
    spellings = [list(wanted), ["".join(wanted[:2]), *wanted[2:]]]
    for spelling in spellings:
        first, *rest = map(_stem, spelling)
        reach = 2 * len(spelling) + 1
        for at, stem in enumerate(stems):
            if first == stem or spelling[0] == "".join(words[at : at + 2]):
                start = max(at - reach, 0)
                near = stems[start : at + reach + 1]
                if all(other in near for other in rest):
                    places = [at, *(start + near.index(other) for other in rest)]
                    yield min(places), max(places)


def _is_denied(words: Sequence[str], first: int, last: int) -> bool:
    denied = False
    for at, word in enumerate(words[:first]):
        if word in _DENIALS or tuple(words[at : at + 2]) in _CONTRASTS:
            denied = not (denied and word.startswith("avoid"))
        elif word in _CANCEL_A_DENIAL and at and words[at - 1] in _DENIALS:
            denied = False
    return denied or _is_faulted(words[last + 1 :])


def _is_faulted(after: Sequence[str]) -> bool:
    """Say whether the action is the subject of a verdict against it: "... would not help", "... is unsafe"."""
    for at, word in enumerate(after[:4]):
        if word in _OBJECT_ENDS - {"in", "on", "at"} or word.startswith("\0"):
            return False
        if word in _HELPERS:
            verdict = after[at + 1 : at + 5]
            return (sum(w in _DENIALS for w in verdict) + any(w in _FAULTS for w in verdict)) % 2 == 1
        if not at and (word in _FAULTS or tuple(after[:2]) == ("no", "longer")):
            return True
    return False


def _order_in(clause: _Clause) -> tuple[str, bool] | None:
    """Give the verb and object of an imperative, and whether it forbids them."""
    words, denied = clause.words, False
    while words and (words[0] in _LEAD_INS or words[0] in _DENIALS or words[0] in _CANCEL_A_DENIAL):
        words, denied = words[1:], (denied or words[0] in _DENIALS) and words[0] not in _CANCEL_A_DENIAL
    if clause.is_supposed or len(words) < 2 or words[0] in _NOT_VERBS | _OBJECT_ENDS:
        return None
    is_inflected = re.search(
        r"(?<!e)ed$|(?<![su])s$" if denied else r"(?<!e)ed$|...ing$|(?<![su])s$", words[0]
    )
    end = next((at for at, word in enumerate(words) if at > 1 and word in _OBJECT_ENDS), len(words))
    if (
        is_inflected
        or any(w in _HELPERS or w.endswith("ed") for w in words[1:2])
        or _HELPERS & set(words[:end])
    ):
        return None
    # "Install with pnpm" is its tool, and "roll back the last deploy" is its verb.
    if words[1] in ("back", "up", "down", "off", "out"):
        return " ".join(words[:2]), denied
    action = [word for word in words[:end] if word not in _UNSAID and not word.startswith("\0")]
    return " ".join(action[:_LONGEST_ACTION]), denied
