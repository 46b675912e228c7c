"""Which turns of a conversation belong to which order, ticket or other identified thing.

1. A turn belongs to what it names. A bare number names what was just asked for, or what has that number.
2. The turns after it belong there too, until another of its kind is named. So do those before the first order.
3. A thing's turns start where the talk turned to it: at "another order", or at the question for its number.
4. Nothing reaches further than `REACH` turns from where it was named, or into another conversation.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

from memvouch.model.identifiers import UNTYPED, Identifier, Mentions

REACH = 40
_NO_THINGS = ("phone", "zip", "account", "other")
_MET_ON_THE_WAY = ("pull_request",)
"""A customer comes because of an order, but a developer has spoken of much else before they name one of these."""
_ANSWERED_WITHIN = 6
_LEAST_TO_RECOGNISE = 4
_ZIP_DIGITS = 5

Known = Mapping[str, str]
"""The kind of each value that is named anywhere in sight."""
Things = frozenset[Identifier]


def kinds_by_value(named: Iterable[Identifier]) -> dict[str, str]:
    known: dict[str, str] = {}
    for kind, value in sorted(named):
        known[value] = known.get(value) or kind
    return known


def asked_about(question: Mentions, known: Known) -> Things:
    """Give the things that a question names."""
    named = (Identifier(kind or known.get(value, UNTYPED), value) for kind, value in question.named)
    return frozenset([*named, *_recognised(question.loose, known)])


def verdict(things: Things, wanted: Things) -> bool | None:
    """Say whether a turn is about a wanted thing, or only about others of its kind. None if neither."""
    rivals = [(one, other) for one in things for other in wanted if _same_kind(one.kind, other.kind)]
    return any(one.value == other.value for one, other in rivals) if rivals else None


def named_in(turns: Mapping[int, Mentions], known: Known) -> dict[int, list[Identifier]]:
    """Give what each turn names itself. `turns` has those of one conversation that mention anything, by number."""
    named: dict[int, list[Identifier]] = {}
    last_kind = UNTYPED
    answers = dict(_answers(turns))
    for at, mentions in turns.items():
        found = [*mentions.named, *answers.get(at, ())]
        found += [one for one in _recognised(mentions.loose, known) if one not in found]
        for kind in mentions.returns:
            found += islice((one for some in named.values() for one in some if one.kind == kind), 1)
        for kind, value in found:
            # "And #18?" is an order where orders are being spoken of.
            last_kind = kind or known.get(value) or (last_kind if value.isdigit() else UNTYPED)
            named.setdefault(at, []).append(Identifier(last_kind, value))
    return named


def stretches(turns: Mapping[int, Mentions], length: int, known: Known) -> Iterator[tuple[range, Things]]:
    """Yield each stretch of a conversation of `length` turns, with the things of one kind that it belongs to."""
    named = named_in(turns, known)
    for kind in sorted({one.kind for found in named.values() for one in found}):
        marks = {at: things for at in named if (things := frozenset(i for i in named[at] if i.kind == kind))}
        starts, earlier = [], -1
        for at, things in marks.items():
            if earlier < 0 and kind not in _MET_ON_THE_WAY:
                starts.append(max(at - REACH, 0))
            else:
                starts.append(at if things == marks.get(earlier) else _turned_at(turns, kind, earlier, at))
            earlier = at
        left = next((at for at in turns if at > earlier and kind in turns[at].leaves), length)
        for (at, things), start, end in zip(marks.items(), starts, [*starts[1:], left], strict=True):
            yield range(start, min(end, at + REACH + 1)), things


def _turned_at(turns: Mapping[int, Mentions], kind: str, earlier: int, at: int) -> int:
    between = [number for number in range(max(earlier + 1, at - REACH), at) if number in turns]
    if left := [number for number in between if kind in turns[number].leaves]:
        return left[0]
    asking = [n for n in between if kind in turns[n].asked and at - n <= _ANSWERED_WITHIN]
    # The turn before the question is the one that raised the matter.
    return max(asking[0] - 1, earlier + 1) if asking else at


def _answers(turns: Mapping[int, Mentions]) -> Iterator[tuple[int, list[Identifier]]]:
    for at, question in turns.items():
        kind = next((kind for kind in question.asked if kind not in _NO_THINGS), None)
        if kind is None:
            continue
        asked, offered = list(question.asked), list[tuple[int, str]]()
        for number in range(at, at + _ANSWERED_WITHIN + 1):
            reply = turns.get(number, Mentions())
            numbers = [turn for turn, code in offered if code.isdigit()]
            if number == at + 2 and not reply and asked == [kind] and numbers == [at + 1]:
                # The next turn gave a number and no more was asked for, so one that is named later is another.
                yield from _likeliest(kind, asked, offered)
                break
            if labelled := [one for one in reply.named if _same_kind(one.kind, kind) and number > at]:
                yield number, [Identifier(kind, one.value) for one in labelled if one.kind == UNTYPED]
                break
            if number > at and reply.asked and not reply.loose:
                if offered or number > at + 1:
                    yield from _likeliest(kind, asked, offered)
                    break
                asked += reply.asked
            offered += [(number, code) for code in reply.loose]
        else:
            yield from _likeliest(kind, asked, offered)


def _likeliest(
    kind: str, asked: Sequence[str], offered: Sequence[tuple[int, str]]
) -> Iterator[tuple[int, list[Identifier]]]:
    """Choose among the numbers that were given, when an account's or a phone's may have been asked for too."""
    if "zip" in asked:
        offered = [(at, code) for at, code in offered if len(code) != _ZIP_DIGITS] or offered[1:]
    # A name with a few digits is a user's or an account's.
    mostly_digits = [(at, code) for at, code in offered if 2 * sum(map(str.isdigit, code)) > len(code)]
    offered = mostly_digits or ([] if "account" in asked else offered)
    numbered = [one for one in asked if one not in ("zip", "other")]
    if len(offered) == len(numbered):
        offered = [offered[numbered.index(kind)]]
    if offered:
        at, code = max(offered, key=lambda one: len(one[1]))
        yield at, [Identifier(kind, code)]


def _recognised(loose: Iterable[str], known: Known) -> list[Identifier]:
    return [
        Identifier(known[code], code) for code in loose if code in known and len(code) >= _LEAST_TO_RECOGNISE
    ]


def _same_kind(one: str, other: str) -> bool:
    return one == other or UNTYPED in (one, other)
