"""What fits in a recall. A note is given whole or not at all."""

from collections.abc import Sequence

from msgspec import Struct

from memvouch.model.recall import FRAME, Criteria, Item, Question

_BYTES_PER_TOKEN = 3
"""Fewer than any common tokenizer averages on prose, so that the estimate errs towards too many tokens."""


class Fit(Struct, frozen=True):
    items: list[Item]
    questions: list[Question]
    left_out: list[Item | Question]


def tokens_in(text: str) -> int:
    return -(-len(text.encode()) // _BYTES_PER_TOKEN)


def interleave(ranked: Sequence[str], standing: Sequence[str], limit: int) -> list[str]:
    """Standing preferences come before weak matches, but never crowd out the best ones."""
    best = (limit + 1) // 2
    return list(dict.fromkeys([*ranked[:best], *standing, *ranked[best:]]))


def fit(offers: Sequence[Item | Question], criteria: Criteria) -> Fit:
    room = None if criteria.max_tokens is None else criteria.max_tokens - tokens_in(FRAME)
    fitted = Fit([], [], [])
    for offer in offers:
        line, taken = (
            (offer.rendered, fitted.items) if isinstance(offer, Item) else (offer.text, fitted.questions)
        )
        cost = 0 if room is None else tokens_in(f"- {line}\n")
        if len(taken) >= criteria.limit or (room is not None and cost > room):
            fitted.left_out.append(offer)
            continue
        room = None if room is None else room - cost
        if isinstance(offer, Item):
            fitted.items.append(offer)
        else:
            fitted.questions.append(offer)
    return fitted
