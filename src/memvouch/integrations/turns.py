"""For frameworks whose memory is handed the conversation itself: keeping its turns, and recalling beside them."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from msgspec.structs import replace

from memvouch.api.run import Run
from memvouch.integrations.context import recall_for, with_warning
from memvouch.model.errors import LimitExceeded, QuotaExceeded, Unavailable
from memvouch.model.recall import Item, Recall
from memvouch.text.terms import analyse, content_terms

log = logging.getLogger("memvouch")


class Block(NamedTuple):
    """One note or question, fenced by itself. Only the notice of an outage has no id."""

    id: str | None
    text: str
    item: Item | None = None


def keep(run: Run, turns: Iterable[Mapping[str, Any]], *, replies: bool) -> list[str]:
    """Keep the user's turns, and give their ids.

    A reply may reword a recalled note and so outlive it, so the host must ask for those.
    """
    roles = ("user", "assistant") if replies else ("user",)
    kept = [turn for turn in turns if turn["role"] in roles and turn["content"]]
    return [memory.id for memory in run.ingest(kept)] if kept else []


@contextmanager
def carrying_on() -> Iterator[None]:
    """Around a write that the host did not call for itself, whose failure must not end the agent's task."""
    try:
        yield
    except (Unavailable, QuotaExceeded, LimitExceeded) as error:
        log.warning("%s A turn was not kept.", error)


def recalled_beside(run: Run, message: str, kept_as: Sequence[str]) -> str:
    """Give the text for the request that answers a message, which is itself no news to the model."""
    return with_warning(run, recall_for(run, message, kept_as))


def blocks_of(found: Recall) -> list[Block]:
    """Split a recall for an interface that wants a list, and adds no fence of its own."""
    if found.degraded:
        return [Block(None, found.prompt())]
    empty = replace(found, items=[], questions=[], more=False)
    return [
        *(Block(item.id, replace(empty, items=[item]).prompt(), item) for item in found.items),
        *(
            Block(asked.id, replace(empty, questions=[asked]).prompt(), asked.item)
            for asked in found.questions
        ),
    ]


def drawn_on(reply: str, asked: str, given: Mapping[str, str]) -> list[str]:
    """Give the ids of the recalled texts that a reply seems to reword.

    Words of the request prove nothing. Of the rest, the two share at least half of those in the shorter.
    """

    def news_in(text: str) -> set[int]:
        return set(content_terms(analyse(text))) - in_request

    in_request = set(content_terms(analyse(asked)))
    said = news_in(reply)
    return [
        id
        for id, text in given.items()
        if (shared := said & (noted := news_in(text))) and 2 * len(shared) >= min(len(said), len(noted))
    ]
