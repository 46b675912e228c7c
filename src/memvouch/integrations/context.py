"""Keeping a conversation's memory true: what to add to a model's request, and what to take out of it."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

from msgspec.structs import replace

from memvouch.api.methods import link_of
from memvouch.api.run import Run
from memvouch.integrations import wording
from memvouch.model import limits
from memvouch.model.errors import Unavailable
from memvouch.model.recall import HISTORICAL_CONTEXT, Item, Recall
from memvouch.operations.recall.numbering import numbered_under
from memvouch.rules import excerpts, rendering

T = TypeVar("T")

MAX_TOKENS = 2_500
"""The budget of one recall: at most 7,500 characters."""

_HALF_SCORE = 4
_QUERY_CHARS = 2_000
_ENTRY = re.compile(r"^(?:- |\[[0-9]+\] ).*(?:\n\|.*)*", re.MULTILINE)
_NUMBER = re.compile(r"(?<![\w\]])\[([0-9]{1,6})\]")
_MARKS = re.compile(r"(?:\n\| (?:Outdated|Conflict): .*)+\Z")


def recalled_for(run: Run, message: str) -> str:
    """What to tell the model before it answers this message. It belongs in the request, not in the history."""
    return recall_for(run, message).prompt()


def recall_for(run: Run, message: str, leave_out: Sequence[str] = ()) -> Recall:
    """A message without words, such as a picture, gets the profile."""
    query = message.strip()[:_QUERY_CHARS]
    if not query:
        return run.profile(max_tokens=MAX_TOKENS)
    return run.recall(query, max_tokens=MAX_TOKENS, leave_out=list(leave_out))


def with_warning(run: Run, found: Recall, nothing: str = "") -> str:
    """Give a recall's text, after a warning if the run was given a note that has since been taken back."""
    try:
        is_tainted = not found.degraded and run.tainted
    except Unavailable:
        return Recall(degraded=True).prompt()
    return "\n".join(filter(None, [wording.TAINTED if is_tainted else "", found.prompt() or nothing]))


def recalled_matching(
    run: Run, query: str, wanted: int, keep: Callable[[Sequence[Item]], Iterable[T]]
) -> list[T]:
    """At least `wanted`, if there are as many. It asks for few at first, as each counts as given to the run."""
    limit = max(wanted, 1)
    while True:
        found = decided(run.recall(query, limit=min(limit, limits.RECALL_ITEMS)))
        matching = list(keep(plain_items(found)))
        if len(matching) >= wanted or not found.more or limit >= limits.RECALL_ITEMS:
            return matching
        limit *= 4


def unit_score(score: float) -> float:
    """Put a score between 0 and 1, where other products' callers expect it. The order stays."""
    return max(score, 0) / (max(score, 0) + _HALF_SCORE)


def plain_items(found: Recall) -> list[Item]:
    """For an interface that has no questions: the items, and in their places by score those past their date."""
    items = list(found.items)
    for due in (question.item for question in found.questions if question.item):
        items.insert(next((at for at, item in enumerate(items) if item.score < due.score), len(items)), due)
    return items


def decided(found: Recall) -> Recall:
    """For a caller that cannot say "degraded": an outage must not pass for an empty store."""
    if found.degraded:
        raise Unavailable("Memory is unavailable, which is not the same as empty. Try again later.")
    return found


def screened(run: Run, ids: Sequence[str], use: str = HISTORICAL_CONTEXT) -> Recall:
    """`run.screen` with room for every id. If any part is degraded, so is the whole."""
    # The rest of the room is for the memories that outdate them.
    size = limits.RECALL_ITEMS // 2
    parts = [
        run.screen(list(ids[start : start + size]), limit=limits.RECALL_ITEMS, use=use)
        for start in range(0, len(ids), size)
    ]
    if any(part.degraded for part in parts):
        return Recall(degraded=True)
    return Recall(
        [item for part in parts for item in part.items],
        [question for part in parts for question in part.questions],
        ref=max((part.ref for part in parts[::-1]), key=bool, default=""),
    )


def refresher(run: Run, texts: Iterable[str]) -> Callable[[str], str]:
    """A function that takes out of these texts each recalled note that would no longer be recalled.

    A block whose notes all still pass under the same numbers is left as it is, so that a provider's prompt cache
    survives. One from an earlier run gets the numbers of this one.
    """
    blocks = [block for text in texts for block in rendering.blocks_in(text)]
    try:
        refs = list({block.ref for block in blocks if block.ref})
        numbers = numbered_under(link_of(run), refs) if refs else {}
        given = {block.text: _given_in(block, numbers.get(block.ref, {})) for block in blocks}
        now = screened(run, list(dict.fromkeys(id for entries in given.values() for id in entries)))
    except Unavailable:
        given, now = {block.text: {} for block in blocks}, Recall(degraded=True)
    replacements = {block: _refreshed(block, entries, now) for block, entries in given.items()}
    return lambda text: rendering.with_blocks_replaced(text, replacements)


def _given_in(block: rendering.Block, numbers: Mapping[str, int]) -> dict[str, str]:
    """Give each entry by the id of its memory, in the order of their numbers."""
    entries = {int(first[1]): e for e in _ENTRY.findall(block.text) if (first := _NUMBER.search(e))}
    return {
        id: entries[numbers[id]] for id in sorted(numbers, key=numbers.__getitem__) if numbers[id] in entries
    }


def _refreshed(block: str, entries: Mapping[str, str], now: Recall) -> str:
    wanted = {*entries, *(item.outdated_by for item in plain_items(now) if item.id in entries)}
    left = replace(
        now,
        items=[_as_cut(item, entries.get(item.id, "")) for item in now.items if item.id in wanted],
        questions=[question for question in now.questions if question.id in wanted],
    )
    current = {*(item.entry for item in left.items), *(question.entry for question in left.questions)}
    return block if current == set(_ENTRY.findall(block)) else left.prompt() or wording.WITHDRAWN


def _as_cut(item: Item, entry: str) -> Item:
    """Keep the passage that the model was given of a long text, while the text still has it."""
    _, is_excerpt, words = entry.partition(f"{rendering.EXCERPT}: ")
    if not is_excerpt or ": " not in item.line:
        return item
    lead, whole = item.line.split(": ", 1)
    words, marks = _MARKS.sub("", words), _MARKS.search(whole) if item.update else None
    if not excerpts.is_of(words, whole):
        return item
    return replace(item, line=f"{lead}{rendering.EXCERPT}: {words}{marks[0] if marks else ''}")
