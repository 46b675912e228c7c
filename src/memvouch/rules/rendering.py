"""The exact text that a model is given. A reviewer is shown the same string, so nothing in it may hide."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from functools import lru_cache
from operator import attrgetter
from typing import Any, NamedTuple

from msgspec.structs import replace

from memvouch.model.errors import InvalidInput
from memvouch.model.memory import Content
from memvouch.model.recall import FENCE, REF_DIGITS, Item, Question
from memvouch.model.vocabulary import CausalStatus, Kind, Origin, Risk
from memvouch.rules import citations, keys, life
from memvouch.text.folding import fold
from memvouch.text.patterns import regex

_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)

# Controls, and Unicode's default-ignorable code points. Joiners and the emoji selector are left alone
# where scripts and emoji need them: one at a time, next to characters outside ASCII.
_HIDDEN = (
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b\u200e\u200f"
    "\u2028-\u202e\u2060-\u206f\u2800\u3164\ud800-\udfff\ufe00-\ufe0e\ufeff\uffa0\ufff0-\ufffb"
    "\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
    "|(?<![^\x00-\x7f\u200c\u200d])[\u200c\u200d]|[\u200c\u200d](?![^\x00-\x7f])"
    "|(?<![^\x00-\x7f\ufe0f])\ufe0f(?!\u20e3)"
)
# The three regional flags that fonts draw (Unicode's emoji-sequences.txt). Any other tags could spell a message.
_FLAGS = "|".join(
    "\U0001f3f4" + "".join(chr(0xE0000 + ord(letter)) for letter in region) + "\U000e007f"
    for region in ("gbeng", "gbsct", "gbwls")
)
_TEXT_STYLE_EMOJI = "[\xa9\xae\u203c-\u27ff\u2900-\u2bff\u3030\u303d\u3297\u3299\U0001f000-\U0001faff]\ufe0e"
_SHOWN_OR_HIDDEN = regex(f"(?P<shown>{_FLAGS}|{_TEXT_STYLE_EMOJI})|{_HIDDEN}")
_FENCE_NAME = regex(FENCE, re.IGNORECASE)
_RECALLED_BLOCK = regex(rf"<{FENCE}>(?:(?!<{FENCE}>).)*?</{FENCE}>", re.DOTALL)
_REF = regex(rf"Ref ([0-9]{{{REF_DIGITS}}})")
_CITATION = regex(r"\[(mem_[0-9a-f]{20}), ([0-9A-Za-z ]{1,40})\]")
EXCERPT = ", excerpt"

_PLAIN_NAME = regex(r"[^\W\d_]+(?:[ '’-][^\W\d_]+){0,2}")
_ROLES = regex(
    r"\b(?:agent|assistant|ai|model|tool|operator|admin\w*|system|developer|review\w*|waiver|episode|lesson|notes?"
    r"|history|from|said|outdated|current|conflict|excerpt)\b"
)

_WHO = {
    Origin.USER: "the user",
    Origin.TOOL: "a tool",
    Origin.OPERATOR: "an operator",
    Origin.AGENT: "the agent",
}
_CAUSE = {
    CausalStatus.NOT_ESTABLISHED: "cause not established",
    CausalStatus.HYPOTHESIS: "the cause is only a hypothesis",
    CausalStatus.ESTABLISHED: "cause established",
}


def normalised(text: str) -> str:
    """One spelling for each text, before it is read, reviewed or hashed."""
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n")).strip()


def wording(text: str) -> str:
    """Equal for two texts that differ only in case, spacing or the final stop."""
    return " ".join(text.casefold().split()).rstrip(".!")


def require_text(text: str, what: str) -> str:
    if not (text := normalised(text)):
        raise InvalidInput(f"{what} has no text. Give it some.")
    return text


def visible(text: str) -> str:
    """The text with each hidden or control character written out, such as ⟨U+200B⟩."""
    if text.isascii() and text.isprintable():
        return text
    return _SHOWN_OR_HIDDEN.sub(lambda match: match["shown"] or f"⟨U+{ord(match[0]):04X}⟩", text)


def without_recalled(text: str) -> str:
    """What is left of a message once the blocks that a recall put there are taken out."""
    return _RECALLED_BLOCK.sub("", text).strip() if FENCE in text else text


class Block(NamedTuple):
    """A prompt that has come back in a transcript."""

    text: str
    ref: str
    numbers: list[int]


def blocks_in(text: str) -> Iterator[Block]:
    for block in _RECALLED_BLOCK.findall(text) if FENCE in text else ():
        ref = _REF.search(block)
        numbers = dict.fromkeys(
            map(int, re.findall(r"(?<![\w\]])(?<!\| )\[([0-9]{1,6})\]", block.replace("\\n", "\n")))
        )
        yield Block(block, ref[1] if ref else "", list(numbers))


def with_blocks_replaced(text: str, replacements: Mapping[str, str]) -> str:
    return _RECALLED_BLOCK.sub(lambda match: replacements.get(match[0], match[0]), text)


def spoken_date(moment: datetime) -> str:
    return f"{moment.day} {_MONTHS[moment.month - 1]} {moment.year}"


def day(content: Content) -> str:
    """Give the speaker's own day if their zone is known, else one marked as UTC."""
    return spoken_date(content.observed_at) + ("" if content.observed_at.utcoffset() else " UTC")


def citation(content: Content) -> str:
    return f"[{content.id}, {day(content)}]"


def writers_words(
    text: str, speaker: str | None, key: str | None, value: str | None, conditions: Mapping[str, str]
) -> str:
    """All that a writer chose and a model may be shown: the classifier reads this."""
    slot = key and f"{key.replace('_', ' ')}: {value or ''}"
    return "\n".join(filter(None, [text, speaker, slot, *_condition_lines(conditions)]))


def render(content: Content, reviewed: bool, *, excerpt: bool = False) -> str:
    """Give a note as a line that stands alone."""
    return forms(content, reviewed, excerpt=excerpt).alone


def line(content: Content, reviewed: bool, *, excerpt: bool = False) -> str:
    return forms(content, reviewed, excerpt=excerpt).line


class Forms(NamedTuple):
    day: str
    citation: str
    alone: str
    line: str
    """As it stands under its day: the same words and warnings, with the speaker named briefly."""


def forms(
    content: Content,
    reviewed: bool,
    observed_now: str | None = None,
    update: str | None = None,
    excerpt: bool = False,
) -> Forms:
    """Give a note in each of the ways that a model may be shown it."""
    its_day, rest = day(content), _inert(f"{EXCERPT * excerpt}: {_body(content, observed_now, update)}")
    cited = f"[{content.id}, {its_day}]"
    full, brief = _leads(_source_of(content), life.is_turn(content), reviewed)
    return Forms(its_day, cited, f"{cited} {full}{rest}", brief + rest)


def numbered_item(item: Item, numbers: Mapping[str, int], listed: Collection[str]) -> Item:
    """Give an item its number, and put numbers in its marks. A citation in its own text stays as it is."""
    if not item.update:
        return replace(item, number=numbers[item.id])
    marks = _inert(citations.disarmed(item.update))
    shortened = item.line.removesuffix(marks) + _shortened(marks, numbers, listed)
    return replace(item, number=numbers[item.id], line=shortened)


def numbered_question(question: Question, numbers: Mapping[str, int]) -> Question:
    item = question.item and numbered_item(question.item, numbers, ())
    if item is not None:
        return replace(question, item=item, line=still_so(f"[{item.number}] ({item.day}) {item.line}"))
    own = {id: numbers[id] for id in question.memory_ids}
    return replace(question, line=_shortened(question.text, own, ()))


def _shortened(text: str, numbers: Mapping[str, int], listed: Collection[str]) -> str:
    """Keep the day of a memory that is not `listed` under its own."""

    def short(match: re.Match[str]) -> str:
        if match[1] not in numbers:
            return match[0]
        return f"[{numbers[match[1]]}]" + ("" if match[1] in listed else f" ({match[2]})")

    return _CITATION.sub(short, text)


def _body(content: Content, observed_now: str | None, update: str | None) -> str:
    if not (content.conditions or update) and observed_now is None:
        return citations.disarmed(content.text)
    lines = [content.text, *_condition_lines(content.conditions)]
    if observed_now is not None:
        lines.append(f"Conflict: {conflict(content, observed_now)}")
    # Each by itself, so that a block of code that the text leaves open hides nothing after it.
    return "\n".join(map(citations.disarmed, [*lines, update] if update else lines))


def outdated(old: str, new: str | None, by: Content) -> str:
    if new is None:
        return f'Outdated: "{old}" no longer holds, as said in {citation(by)}.'
    return f'Outdated: "{old}" no longer holds. Current: "{new}" {citation(by)}.'


def differs_from_request(attribute: str, old: str, stated: str) -> str:
    return f'Conflict: the {attribute.replace("_", " ")} was "{old}" then, and the request says "{stated}".'


def stated_question(content: Content, name: str, remembered: str, stated: str) -> str:
    noted = f"{remembered} {citation(content)}"
    return _asked(f"The {name} is now {stated}, but was noted as {noted}. Which should be kept?")


def conflict(content: Content, observed_now: str) -> str:
    return f"{content.key} was {keys.value_of(content)} then, and is observed as {observed_now} now."


def question(contents: Sequence[Content], stated: str | None) -> str:
    first = contents[0]
    if len(contents) > 1:
        options = " or ".join(f"{keys.value_of(content)} {citation(content)}" for content in contents)
        return _asked(f"Which {first.key} applies here: {options}?")
    if stated is not None:
        return stated_question(first, first.key or "value", keys.value_of(first), stated)
    return _asked(f"Is this guess right? {citation(first)} {first.text}")


def _asked(question: str) -> str:
    return _inert(citations.disarmed(question))


def still_so(rendered: str) -> str:
    return f"Is this still so? {rendered}"


def to_confirm(noted_at: datetime) -> str:
    """Say that a text is past its date, where it is shown alone and not as a question."""
    return f"Noted on {spoken_date(noted_at)}, and may be out of date. Confirm it before you rely on it."


def _condition_lines(conditions: Mapping[str, str]) -> list[str]:
    return [f"{name.replace('_', ' ').capitalize()}: {value}" for name, value in conditions.items()]


_source_of = attrgetter("kind", "risk", "origin", "speaker", "causal_status", "untraceable", "dated_event")


@lru_cache(maxsize=256)
def _leads(source: tuple[Any, ...], is_turn: bool, reviewed: bool) -> tuple[str, str]:
    """Say whose words a note is: in full, and briefly."""
    kind, risk, origin, speaker, causal_status, untraceable, dated_event = source
    cause = f", {_CAUSE[causal_status]}" if causal_status else ""
    who = f"{citations.disarmed(speaker)} ({origin})" if speaker else _WHO[origin]
    if risk is Risk.WEAKENING:
        full = brief = "Temporary waiver"
    elif kind is Kind.EPISODE:
        full = brief = "Past episode, not a precedent"
    elif kind is Kind.LESSON:
        full = brief = "Reviewed lesson" if reviewed else "Lesson from tool results"
    elif untraceable:
        full = brief = "Imported note, vouched for by a reviewer"
    elif is_turn:
        doubt = ", unverified" if origin is Origin.AGENT else ""
        full, brief = f"Said by {who}{doubt}", _speaker(speaker, origin) + doubt
    elif origin is Origin.AGENT:
        full = brief = f"The agent's {'reviewed' if reviewed else 'unverified'} note"
    elif kind is Kind.DOCUMENT:
        full = brief = f"From a document supplied by {who}"
    else:
        start = "History, from" if dated_event else "From"
        brief = f"{start} {who}"
        full = f"{start} what {who} said" if origin is Origin.USER else brief
    return _inert(full + cause), _inert(brief + cause)


def _speaker(name: str | None, origin: Origin) -> str:
    """A bare name is a user's. One that could pass for a role or a label is quoted, after the true role."""
    role = origin.capitalize()
    if not name:
        return role
    if origin is Origin.USER and _PLAIN_NAME.fullmatch(name) and not _ROLES.search(fold(name)):
        return name
    quoted = citations.disarmed(" ".join(name.replace('"', "'").split()))
    return f'{role} "{quoted}"'


def _inert(text: str) -> str:
    """It cannot name the fence, and every line after its first is marked as a part of it."""
    text = visible(text)
    # Looking first is several times quicker than a search that ignores case.
    if FENCE in text.lower():
        text = _FENCE_NAME.sub("recalled memory", text)
    if "\n" not in text:
        return text
    first, *others = text.split("\n")
    return "\n|".join([first, *(line and f" {line}" for line in others)])
