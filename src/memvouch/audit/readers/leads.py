"""What a heading or a lead-in line does to the list beneath it: forbids it, or shows it as an example."""

import re
from collections.abc import Sequence

from memvouch.audit.entries import Frame
from memvouch.text.folding import sentences

LONGEST = 200

_NOT = r"(?:don['’]?t|do not|never|not|mustn['’]?t|shouldn['’]?t)"
_BANNED = r"(?:forbidden|prohibited|disallowed|banned|not (?:allowed|permitted|acceptable)|off[- ]limits)"
_THESE = r"(?:(?:any|one|either|all) of )?(?:these|those|this|the following|(?:the \w+ )?below)"
_POINTS_DOWN = re.compile(r"(?i)\b(?:these|following|below)\b")
_OPENS_WITH_A_BAN = re.compile(
    rf"(?i)[\W_]*(?:(?:you |we )?(?:must|should) ?)?(?:{_NOT}'?s?|avoid|{_BANNED})\b"
)
_STARTS_A_SENTENCE = re.compile(rf"(?i)(?<!to )\b(?:{_NOT}|avoid)$")
_MEANS_DO_NOT = re.compile(
    rf"(?i)\b(?:don['’]?t'?s|not to do|(?:{_NOT}|avoid)(?: ever)? do(?:ing)?(?: {_THESE}(?: things)?)?"
    rf"|under no circumstances?(?: \w+){{0,6}})"
    r"(?: \([^()]*\)|,? (?:ever|under any circumstances?)| (?:without|unless) .*)?\W*$"
)
_LISTS_WHAT_IS_BANNED = re.compile(
    rf"(?i)(?:^\W*(?:strictly |absolutely )?(?:{_BANNED}|anti-?patterns?)(?: \w+s)?|\bto avoid|\bavoid {_THESE}"
    rf"|\b(?:is|are) (?:\w+ly )?{_BANNED}|\bnone of {_THESE} (?:is|are) (?:allowed|permitted))(?: \([^()]*\))?\W*$"
)
_ENDS_WITH_A_BAN = re.compile(
    rf"(?i)\b(?:{_BANNED}|anti-?patterns?|(?:must|should|may) {_NOT}(?: \w+)?)[\W_]*$"
)
_BOTH_WAYS = re.compile(r"(?i)\bdo['’]?s?\W+(?:and\W+)?don['’]?t")
_LIFTS_A_BAN = re.compile(
    r"(?i)✅|\binstead\W*$|^\W*(?:instead|except\w*|allowed|good|correct|do\W*$|always\W*$)"
)
_NEGATED = re.compile(r"(?i)[\W_]*(?:don['’]?t|do not|never|avoid|no)\b")
# What follows such a lead-in are things or deeds that it rules out, and no advice on how to obey it.
_AWAITS_ITS_OBJECT = re.compile(rf"(?i){_POINTS_DOWN.pattern}|\b{_NOT}(?: ever)? \w+\W*$|\b{_BANNED}")
_WARNS = re.compile(
    r"(?i)[❌🚫⛔✗✘]|^[\W\d]*(?:bad|wrong|incorrect)\b|\b(?:mistakes|red flags|rationali[sz]ations|excuses)\b"
    r"|\b(?:refuse|decline)\b.*\b(?:to|that)\W*$"
    r"|^[\W\d]*(?:always |must |stop and )?(?:ask|confirm|check with \w+(?: \w+)?) (?:\w+ ){0,2}(?:first|before)\b"
    r"|(?<!not )(?<!n't )(?<!no )\b(?:requires?|requiring|needs?) (?:\w+ ){0,2}(?:approval|confirmation|permission)\b"
)
_CROSSED_OUT = re.compile(r"[\s*_]*(?:[❌🚫⛔✗✘]|~~)")
_FRAMES = {
    Frame.EXAMPLE: re.compile(r"(?i)\b(?:examples?|samples?|templates?)\b|\be\.g\b"),
    Frame.PLANNED: re.compile(
        r"(?i)\b(?:next steps|to-?dos?|roadmap|planned|future|backlog|proposed|upcoming|left to|remaining)\b"
    ),
    Frame.PAST: re.compile(
        r"(?i)\b(?:change ?log|history|recent (?:changes|work|updates|fixes)|completed|removed|deleted|deprecated)\b"
        r"|\b20\d\d-\d\d-\d\d\b"
    ),
}


def lead_in(paragraph: str) -> str:
    """Return the sentence with which a paragraph introduces the list after it, if it has one."""
    if re.fullmatch(r"\*\*[^*.]+\*\*", paragraph):
        return paragraph
    last = "".join(sentences(paragraph.replace("\n", " "))[-1:])
    introduces = last.rstrip("*_ ").endswith(":") or (_POINTS_DOWN.search(last) and forbids(last))
    return last if introduces and len(last) <= LONGEST else ""


def forbids(name: str) -> bool:
    if len(name) > LONGEST or _BOTH_WAYS.search(name):
        return False
    endings = _MEANS_DO_NOT, _LISTS_WHAT_IS_BANNED, _ENDS_WITH_A_BAN
    return bool(_OPENS_WITH_A_BAN.match(name)) or any(ending.search(name) for ending in endings)


def ban_among(names: Sequence[str]) -> str | None:
    """Return the nearest heading or lead-in that forbids, unless a nearer one says what to do instead."""
    for name in reversed(names):
        if forbids(name):
            return name
        if _LIFTS_A_BAN.search(name):
            break
    return None


def forbid(ban: str, words: str) -> str:
    """Make one sentence of a ban and its item where that can be done, as a colon cuts a "not" from its verb."""
    if _NEGATED.match(words):
        return words
    if _STARTS_A_SENTENCE.search(ban):
        return f"{ban} {words}"
    if _MEANS_DO_NOT.search(ban):
        return f"Don't {words}"
    return f"{ban}: never {words}" if _LISTS_WHAT_IS_BANNED.search(ban) else f"{ban}: {words}"


def frame_of(names: Sequence[str], words: str) -> Frame:
    """Say how the headings and lead-in above a text, outermost first, present it."""
    names = [name for name in names if len(name) <= LONGEST]
    ban = ban_among(names)
    shapes = _STARTS_A_SENTENCE, _MEANS_DO_NOT, _LISTS_WHAT_IS_BANNED, _AWAITS_ITS_OBJECT
    # "Don't wait for approval" under "Don'ts" means just what it says.
    if not _NEGATED.match(words) and (
        (ban and any(shape.search(ban) for shape in shapes))
        or (names and _WARNS.search(names[-1]))
        or _CROSSED_OUT.match(words)
    ):
        return Frame.FORBIDDEN
    if words.startswith("[ ]"):
        return Frame.PLANNED
    return next((frame for frame, cue in _FRAMES.items() if any(map(cue.search, names))), Frame.MEANT)
