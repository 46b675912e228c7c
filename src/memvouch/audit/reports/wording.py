"""The phrases that every form of the report shares."""

from collections.abc import Iterable

from memvouch.audit.entries import Part
from memvouch.audit.results import Audited, FileSummary, Summary, Truth, counted
from memvouch.rules.rendering import visible
from memvouch.text.credentials import MASK

QUESTIONS = (
    "Can the run that made it be found?",
    "Is it limited to where it was learned?",
    "Would it still be true today?",
)
_PART_NAMES = {
    Part.PROSE: "paragraph",
    Part.CODE: "code block",
    Part.TEMPLATE: "template passage",
    Part.FIELD: "other field",
}


def one_line(text: str) -> str:
    return " ".join(visible(text).split())


def excerpt(entry: Audited, limit: int) -> str:
    """The entry on one line. A long one is cut around what is wrong with it."""
    return cut_around(one_line(entry.text), (MASK, *sorted(entry.words, key=len, reverse=True), "⟨U+"), limit)


def quotes(entry: Audited) -> str:
    """The sentences that its findings rest on."""
    return " … ".join(dict.fromkeys(one_line(finding.quote) for finding in entry.findings if finding.quote))


def cut_around(text: str, marks: Iterable[str], limit: int) -> str:
    if len(text) <= limit:
        return text
    at = next((at for mark in marks if (at := text.find(mark)) >= 0), 0)
    start = max(0, min(at - limit // 2, len(text) - limit))
    before, after = "…" * (start > 0), "…" * (start + limit < len(text))
    return before + text[start : start + limit].strip() + after


def answers(entry: Audited) -> tuple[str, str, str]:
    scope = ", ".join(f"{name}={value}" for name, value in entry.scope.items())
    written = f"written {entry.date:%Y-%m-%d}" if entry.date else "no date"
    return (
        f"yes, {entry.source}" if entry.source else "no",
        f"yes, {scope}" if scope else "no",
        f"{entry.still_true}, {written}",
    )


def totals(summary: Summary) -> list[list[tuple[str, int]]]:
    """How many entries give each answer to each of the questions."""
    return [
        [("yes", summary.traceable), ("no", summary.entries - summary.traceable)],
        [("yes", summary.scoped), ("no", summary.entries - summary.scoped)],
        [(truth.value, summary.still_true[truth]) for truth in reversed(Truth)],
    ]


def contents(file: FileSummary) -> tuple[str, str]:
    """What in a file was an entry, and what was not."""
    entries, asides = (
        ", ".join(counted(count, _PART_NAMES.get(part, part.value)) for part, count in parts.items())
        for parts in (file.entries, file.asides)
    )
    return entries or "none", asides
