"""What fits in a recall. An offer is given whole or not at all, and an outdated one only with what replaces it."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from math import inf
from operator import itemgetter

from msgspec import Struct

from memvouch.model.recall import FRAME, Criteria, Item, Question

_BYTES_PER_TOKEN = 3
"""Fewer than any common tokenizer averages on prose, so that the estimate errs towards too many tokens."""
PROFILE_TOKENS = 600
"""The most that a recall gives to what stands and does not match the request."""


class Fit(Struct, frozen=True):
    items: list[Item]
    questions: list[Question]
    left_out: list[Item | Question]


class Ties(Struct, frozen=True, kw_only=True):
    """What binds the offers of a recall to one another."""

    standing: Sequence[str] = ()
    """The profile, in the order in which it takes its places."""
    updates: Mapping[str, Sequence[Item]] = {}
    """For an outdated item, those that it must come with."""
    companions: Mapping[str, Item] = {}
    """For an item that may be outdated, the later one, which follows it if there is room."""
    needless: Collection[str] = ()
    """Outdated items that are of no use to this request without their update."""


def tokens_in(text: str) -> int:
    return -(-len(text.encode()) // _BYTES_PER_TOKEN)


def room_for_one(criteria: Criteria) -> int | None:
    """Give the most characters that a passage should take, so that a long text leaves room for others."""
    return None if criteria.max_tokens is None else max(criteria.max_tokens - tokens_in(FRAME), 1) * 3 // 2


def places_for_standing(limit: int) -> int:
    """The profile comes before weak matches, but never crowds out the best ones."""
    return min(limit // 2, max(2 * limit // 5, 2))


def interleave(
    ranked: Sequence[str], standing: Sequence[str], limit: int, yielding: Collection[str] = ()
) -> list[str]:
    """Order ids as they take their places, where none is outdated and tokens are no limit."""
    places, keeping = places_for_standing(limit), [id for id in standing if id not in yielding]
    return list(dict.fromkeys([*ranked[: limit - places], *keeping[:places], *ranked, *standing]))


def fit(offers: Sequence[Item | Question], criteria: Criteria, ties: Ties = Ties()) -> Fit:  # noqa: B008 - it is frozen
    """Give places to the best offer, then to the head of the profile, and then to the rest in their order."""
    room = _Room(criteria, ties)
    if ties.standing:
        _give_to_the_best_and_the_profile(room, offers, criteria.limit, ties.standing)
    for at, offer in enumerate(offers):
        room.give(offer, at)
    taken = [_as_given(offer) for _, offer in sorted(room.taken.values(), key=itemgetter(0))]
    return Fit(
        [offer for offer in taken if isinstance(offer, Item)],
        [offer for offer in taken if isinstance(offer, Question)],
        [offer for offer in offers if offer.id not in room.taken],
    )


def _give_to_the_best_and_the_profile(
    room: "_Room", offers: Sequence[Item | Question], limit: int, standing: Sequence[str]
) -> None:
    place = {offer.id: at for at, offer in enumerate(offers)}
    for offer in offers[:1]:
        room.give(offer, 0)
    places, tokens = places_for_standing(limit), min(PROFILE_TOKENS, room.tokens / 2)
    best = {offer.id for offer in offers[: limit - places] if not _only_stands(offer)}
    for offer in (offers[place[id]] for id in standing if id in place and id not in best):
        if places and _cost(offer) <= tokens and room.give(offer, place[offer.id]):
            places, tokens = places - 1, tokens - _cost(offer)


class _Room:
    def __init__(self, criteria: Criteria, ties: Ties) -> None:
        tokens = inf if criteria.max_tokens is None else criteria.max_tokens - tokens_in(FRAME)
        self.taken: dict[str, tuple[int, Item | Question]] = {}
        self._left = criteria.limit, criteria.limit, tokens, PROFILE_TOKENS
        """Places for items and for questions, and tokens in all and for the profile."""
        self._limit, self._ties = criteria.limit, ties

    @property
    def tokens(self) -> float:
        return self._left[2]

    def give(self, offer: Item | Question, at: int) -> bool:
        if offer.id in self.taken:
            return True
        for group in self._ways(offer) if offer.id in self._ties.updates else [[offer]]:
            if self._take(group, at):
                break
        else:
            return False
        if companion := self._ties.companions.get(offer.id):
            self._take(self._with_updates(companion), at)
        return True

    def _ways(self, offer: Item | Question) -> Iterator[Sequence[Item | Question]]:
        yield self._with_updates(offer)
        if updates := self._ties.updates.get(offer.id):
            if offer.id in self._ties.needless:
                offer = updates[0]
                yield self._with_updates(offer)
            if self._left[0] == self._limit:
                # Its own mark gives the new value, which beats giving nothing.
                yield [offer]

    def _with_updates(self, offer: Item | Question) -> list[Item | Question]:
        group = [offer]
        for member in group:
            known = {one.id for one in group}
            group += [update for update in self._ties.updates.get(member.id, ()) if update.id not in known]
        return [*group[1:2], offer, *group[2:]]

    def _take(self, group: Sequence[Item | Question], at: int) -> bool:
        (items, questions, tokens, for_profile), new = self._left, {}
        for offer in group:
            if offer.id not in self.taken:
                new[offer.id] = at, offer
                if isinstance(offer, Item) and not offer.due:
                    items -= 1
                else:
                    questions -= 1
                if tokens < inf:
                    tokens -= _cost(offer)
                if _only_stands(offer):
                    for_profile -= _cost(offer)
        if new and min(items, questions, tokens, for_profile) < 0:
            return False
        self._left = items, questions, tokens, for_profile
        self.taken |= new
        return True


def _only_stands(offer: Item | Question) -> bool:
    return isinstance(offer, Item) and offer.standing


def _as_given(offer: Item | Question) -> Item | Question:
    """What is past its date takes the place of a question, and so never that of a memory that is fresh."""
    if isinstance(offer, Question) or not offer.due:
        return offer
    remembered = offer.text if offer.value is None else offer.value
    return Question(
        id=offer.id,
        text=offer.rendered,
        memory_ids=(offer.id,),
        key=offer.key,
        remembered=remembered,
        item=offer,
    )


def _cost(offer: Item | Question) -> int:
    """Count the most that it can add to the prompt, as if it had a day to itself."""
    if isinstance(offer, Question):
        return tokens_in(f"- {offer.text}\n")
    return tokens_in(f"- {offer.rendered}\n" if offer.due else f"{offer.day}\n[999999] {offer.line}\n")
