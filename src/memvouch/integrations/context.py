"""Keeping a conversation's memory true: what to add to a model's request, and what to take out of it."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from memvouch.api.run import Run
from memvouch.integrations import wording
from memvouch.model import limits
from memvouch.model.errors import Unavailable
from memvouch.model.ids import cited_ids
from memvouch.model.recall import FENCE, HISTORICAL_CONTEXT, Item, Recall

T = TypeVar("T")

MAX_TOKENS = 2_500
"""The budget of one recall: at most 7,500 characters."""

_HALF_SCORE = 4
_QUERY_CHARS = 2_000
_BLOCK = re.compile(rf"<{FENCE}>.*?</{FENCE}>", re.DOTALL)
_ENTRY = re.compile(r"^- (.*(?:\n  \| .*)*)", re.MULTILINE)


def recalled_for(run: Run, message: str) -> str:
    """What to tell the model before it answers this message. It belongs in the request, not in the history."""
    return recall_for(run, message).prompt()


def recall_for(run: Run, message: str) -> Recall:
    """A message without words, such as a picture, gets the profile."""
    query = message.strip()[:_QUERY_CHARS]
    return run.recall(query, max_tokens=MAX_TOKENS) if query else run.profile(max_tokens=MAX_TOKENS)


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
    return Recall([i for part in parts for i in part.items], [q for part in parts for q in part.questions])


def refresher(run: Run, texts: Iterable[str]) -> Callable[[str], str]:
    """A function that takes out of these texts each recalled note that would no longer be recalled.

    A block whose notes all still pass is left as it is, so that a provider's prompt cache survives.
    """
    blocks = {block: _given_in(block) for text in texts for block in _BLOCK.findall(text)}
    now = screened(run, list(dict.fromkeys(id for ids in blocks.values() for id in ids)))

    def refreshed(match: re.Match[str]) -> str:
        ids = blocks.get(match[0], [])
        updates = {item.outdated_by for item in plain_items(now) if item.id in ids}
        left = Recall(
            [item for item in now.items if item.id in ids or item.id in updates],
            [question for question in now.questions if question.id in ids or question.id in updates],
            degraded=now.degraded,
        )
        entries = {*(item.rendered for item in left.items), *(question.text for question in left.questions)}
        unchanged = entries == set(_ENTRY.findall(match[0]))
        return match[0] if unchanged else left.prompt() or wording.WITHDRAWN

    return lambda text: _BLOCK.sub(refreshed, text)


def _given_in(block: str) -> list[str]:
    """The first id of each entry. A note's own text may cite others."""
    return [id for entry in _ENTRY.findall(block) for id in cited_ids(entry)[:1]]
