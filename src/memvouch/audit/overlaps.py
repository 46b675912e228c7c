"""Entries that repeat or contradict one another. Each is looked up by a key, so no pair is ever compared."""

import re
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from memvouch.text.folding import fold, sentences

_WORD = re.compile(r"\w+(?:[.:/@'+#-]+\w+)*[+#]*")
_NEGATIONS = frozenset(
    ("not", "never", "no", "don't", "doesn't", "isn't", "aren't", "can't", "cannot", "mustn't", "shouldn't")
)
_FILLERS = frozenset(
    ("a", "an", "the", "always", "do", "does", "is", "are", "can", "must", "should", "please", "we", "you")
) | {"longer", "anymore", "ever", "now"}
_SETTING = re.compile(
    r"(?P<subject>.*\b(?:name|branch|port|version|manager|database|time ?zone|language|e-?mail|address"
    r"|url|host|region|framework|runner|editor|limit|timeout|plan|employer|birthday|phone|number|colou?r|model))"
    r"(?: is| =|:) (?:now )?(?P<value>\S+)"
    r"|(?P<who>(?:.* )?(?:lives in|works at|is based in|(?:runs|listens) on port)) (?P<where>\S+(?: \S+)?)"
)
_VERSION = re.compile(r"(?P<subject>.*\b(?:use|require)s? [a-z][\w.-]*) v?(?P<value>[0-9][0-9.]*)")
_CHOICE = re.compile(
    r"(?P<lead>.*\b(?:use|prefer))s? (?P<one>\S+?),? (?:not|over|instead of|rather than|never) (?P<other>\S+)"
    r"(?P<rest>.*)"
)
# A project has one of each, so to choose one is to rule out the others.
_RIVALS = {
    "package manager": r"(?P<value>npm|pnpm|yarn|bun)"
    r"(?: (?:for|as) (?:all |the |our )?(?:packages?|dependenc\w+)(?: \w+)?)?",
    "indentation": r"(?P<value>tab|\d(?=[ -]space))(?:s|[ -]spaces?)(?: (?:for )?indent\w*)?",
    "quotes": r"(?P<value>single|double) quotes(?: for strings)?",
}
_CHOOSES = r"(?:always |only |we )?(?:use|indent with) {}(?: only| everywhere)?(?:[,;]? \(?(?:not|never) .*)?"
_THE_PROJECT = re.compile(r"^(?:this|the) (?:project|repo(?:sitory)?|codebase) ")
_ON_AN_OCCASION = re.compile(r"always (?P<deed>.+?) (?:before|after|when) .*")
# A heading that limits what is under it to a part of the project, or to some occasions.
_NARROWS = re.compile(
    r"(?i)^\W*(?:in|for|on|when|if|with|during|before|after|unless)\b|[`/]|\w\.\w|\b(?:front-?end|back-?end|client"
    r"|server|web|mobile|ios|android|api|cli|worker|tests?|testing|dev|development|staging|prod|production|local"
    r"|windows|linux|macos|python|typescript|javascript|rust|go|java|kotlin|swift|php|ruby|dart|shell|bash|yaml|json|html|sql|css|option|phase|step)\b"
)
# Such a sentence is about whatever its neighbours are about.
_LEANS_ON_CONTEXT = re.compile(
    r"^(?:no|not|none)\b|\b(?:it|its|this(?! project| repo| codebase)|that|these|those|they|them|here|there)\b"
)
# A record has its own name and values, "When not to use it" only announces a claim, and a quotation makes none.
_CLAIMS_NOTHING = re.compile(
    r"[\w-]+: .*\n\s*[\w-]+:|name: |[\"“][^\"”]*[\"”]$|(?i:\W*(?:when|what|how|why|where) (?:not )?to\b)"
)
# "Say what it does" and "say what it cannot do" go well together.
_DENIES_ONLY_A_PART = re.compile(r"\b(?:what|which|when|where|why|if)\b[^,]*(?:not|n't|never)\b")
_MOST_SENTENCES = 3
_LONGEST_CLAIM = 300
_WORDS_THAT_STAND_ALONE = 4


class Item(NamedTuple):
    text: str
    scope: Hashable
    subject: str
    """What the text is about, where its file says so apart from the text."""
    section: tuple[str, str]
    """Its file and heading."""
    is_a_claim: bool = True
    """False for an example, a plan or a piece of history, which nothing contradicts."""


class Conflict(NamedTuple):
    other: int
    ours: str
    theirs: str
    """The two sentences that cannot both hold."""


def duplicates(items: Sequence[Item]) -> dict[int, int]:
    """For each repetition, the first entry that says the same in the same scope."""
    first: dict[Hashable, int] = {}
    found = {}
    for index, item in enumerate(items):
        words = " ".join(fold(item.text).replace("*", "").replace("`", "").split()).rstrip(".!")
        context = item.section[1] if words.count(" ") < _WORDS_THAT_STAND_ALONE - 1 else ""
        if (earlier := first.setdefault((item.scope, item.subject, context, words), index)) != index:
            found[index] = earlier
    return found


def contradictions(items: Sequence[Item]) -> dict[int, Conflict]:
    """For each entry that another contradicts in the same scope, one such entry."""
    first: dict[Hashable, tuple[int, str, str]] = {}
    found: dict[int, Conflict] = {}
    for index, item in enumerate(items):
        said = sentences(item.text) if item.is_a_claim and not _CLAIMS_NOTHING.match(item.text) else []
        limits = frozenset(name for name in item.section[1].split(" > ") if _NARROWS.search(name))
        for position, sentence in enumerate(said):
            # Deep in a long note, a sentence is about what the note is about.
            is_local = (position and len(said) > _MOST_SENTENCES) or _LEANS_ON_CONTEXT.search(fold(sentence))
            for claim, value in _claims(sentence):
                # "Port: 3000" under two headings is about two things.
                is_a_label = claim.startswith("=") and " " not in claim
                context = (item.section[1], said[0] if position else "") if is_local or is_a_label else limits
                key = item.scope, item.subject, context, claim
                earlier, its_value, theirs = first.setdefault(key, (index, value, sentence))
                if its_value == value or earlier == index:
                    continue
                file, heading = items[earlier].section
                if claim.startswith("=") and ":" in sentence and (file, heading) != item.section:
                    continue
                found.setdefault(index, Conflict(earlier, sentence, theirs))
                found.setdefault(earlier, Conflict(index, theirs, sentence))
    return found


def _claims(sentence: str) -> Iterator[tuple[str, str]]:
    """What a sentence is about, and what it says of it. Only one value can be right."""
    if len(sentence) <= _LONGEST_CLAIM:
        plain = re.sub(r"[*`]", "", fold(sentence)).replace("’", "'").strip("- .!")
        plain = re.sub(r"^uses ", "use ", _THE_PROJECT.sub("", plain))
        for matter, rivals in _RIVALS.items():
            if chosen := re.fullmatch(_CHOOSES.format(rivals), plain):
                yield f"one {matter}", chosen["value"]
        if always := _ON_AN_OCCASION.fullmatch(plain):
            yield from (claim for claim in _claims(always["deed"]) if claim[1] == "yes")
        if choice := _CHOICE.fullmatch(plain):
            for thing, value in (choice["one"], "yes"), (choice["other"], "no"):
                yield _gist(_WORD.findall(f"{choice['lead']} {thing} {choice['rest']}")), value
            return
        words = _WORD.findall(plain)
        denied = sum(word in _NEGATIONS or word == "avoid" for word in words) % 2
        if " " in (gist := _gist(words)) and not _DENIES_ONLY_A_PART.search(plain):
            yield gist, "no" if denied else "yes"
        if not denied and (setting := _SETTING.fullmatch(plain) or _VERSION.fullmatch(plain)):
            subject, value = setting["subject"] or setting["who"], setting["value"] or setting["where"]
            yield "=" + _gist(_WORD.findall(subject)), value


def _gist(words: list[str]) -> str:
    kept = (word for word in words if word not in _FILLERS and word not in _NEGATIONS and word != "avoid")
    return " ".join(word.removesuffix("s") for word in kept)
