"""Telling a thing said again from a thing read again, and what a repeat does to the memory that it repeats."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from enum import Enum, auto

from msgspec import Struct

from memvouch.model.batch import Batch, Feed, Hearing, Passage
from memvouch.model.governance import Trait, fields_with
from memvouch.model.memory import Content, Evidence, Record
from memvouch.model.vocabulary import Kind, Origin, State
from memvouch.rules import authority, life
from memvouch.rules.rendering import wording
from memvouch.rules.scope import about_the_same

_IDENTITY = tuple(name for name in fields_with(Trait.IDENTITY) if name != "text")
_A_WHILE = timedelta(days=1)
_ONE_EXCHANGE = 2
_NEIGHBOUR_CHARS = 8

Heard = Mapping[str, Sequence[tuple[str, Hearing]]]
"""By fingerprint, each evidence id that has it with its hearing, oldest first."""


class Repeat(Enum):
    """What to do with a note that says what a stored memory says."""

    NEW = auto()
    SAME = auto()
    CORROBORATE = auto()
    RESUBMIT = auto()


class Occasion(Struct, frozen=True, kw_only=True):
    """The call in which a batch of turns arrives."""

    run_id: str
    now: datetime
    others_since: bool
    """The last thing written in the scope rests on none of these turns."""
    last_told_at: datetime | None
    """When the scope last got a new memory that is not the agent's, if that was among its latest changes."""


def claim_of(content: Content) -> tuple[object, ...]:
    """Equal for two notes that say the same thing, for the same purpose, in one scope and audience."""
    who = content.origin if content.kind is Kind.MESSAGE else None
    return wording(content.text), who, *(getattr(content, name) for name in _IDENTITY)


def turn_claim(scope: Mapping[str, str], turn: Passage) -> tuple[object, ...]:
    """Equal for two readings of one turn."""
    return (
        "turn",
        scope,
        turn.audience,
        turn.origin,
        turn.speaker,
        wording(turn.text),
        turn.at and turn.at.timestamp(),
    )


def entry_claim(scope: Mapping[str, str], text: str) -> tuple[object, ...]:
    """Equal for two readings of one entry of a file, whose author and date may change from one to the next."""
    return "entry", scope, wording(text)


def hearings(identities: Sequence[str]) -> list[Hearing]:
    around = ["", *(identity[:_NEIGHBOUR_CHARS] for identity in identities), ""]
    return [Hearing(identity, around[at], around[at + 2]) for at, identity in enumerate(identities)]


def likeliest(hearing: Hearing, heard: Heard) -> str | None:
    """The evidence that a passage would be another reading of: one with the same neighbour, or else the last."""
    earlier = heard.get(hearing.identity, ())
    in_place = (id for id, other in reversed(earlier) if _share_a_neighbour(hearing, other))
    return next(in_place, earlier[-1][0] if earlier else None)


def read_before(
    batch: Batch, now_heard: Sequence[Hearing], heard: Heard, stored: Mapping[str, Evidence], on: Occasion
) -> Iterator[Evidence | None]:
    """For each passage, the evidence that already records it, or None if it is new or newly said."""
    times = Counter[str]()
    for at, (passage, hearing) in enumerate(zip(batch.passages, now_heard, strict=True)):
        times[hearing.identity] += 1
        evidence = stored.get(likeliest(hearing, heard) or "")
        if evidence is None or batch.feed is Feed.FILE or passage.at is not None:
            yield evidence
        elif times[hearing.identity] > len(earlier := heard[hearing.identity]):
            yield None
        else:
            then = dict(earlier)[evidence.id]
            beside = (*now_heard[max(at - 1, 0) : at], *now_heard[at + 1 : at + 2])
            in_place = _share_a_neighbour(hearing, then) or any(other.identity in heard for other in beside)
            yield None if _is_said_again(batch, at, hearing, then, in_place, evidence, on) else evidence


def on_repeat(earlier: Record, state: State, content: Content, decided: State) -> Repeat:
    """A repeat is the same memory. Only one with a new root, and no need of review, moves its date."""
    if decided is State.REVOKED or state in (State.REJECTED, State.REVOKED):
        return Repeat.SAME if state is decided else Repeat.NEW
    if state in (State.LAPSED, State.RETIRED, State.ERASED) or earlier.marks.archived:
        return Repeat.NEW
    changed_at = earlier.marks.stale_at
    is_news = (
        content.origin is not Origin.AGENT
        and not set(content.roots) <= {*earlier.content.roots, *earlier.marks.later_roots}
        and (changed_at is None or content.observed_at >= changed_at)
    )
    if earlier.marks.forgotten:
        return Repeat.NEW if is_news and not life.holds_on(earlier) else Repeat.SAME
    if state is State.SUPERSEDED:
        return Repeat.NEW if is_news or _comes_back(earlier, content) else Repeat.SAME
    if not is_news:
        return Repeat.SAME
    if state is State.PENDING and decided is State.ACTIVE:
        # What held the earlier one, such as its origin, does not hold this.
        return Repeat.NEW
    if state in (State.ACTIVE, State.DUE) and decided is State.ACTIVE:
        unchanged_document = content.kind is Kind.DOCUMENT and state is State.ACTIVE
        return Repeat.SAME if unchanged_document else Repeat.CORROBORATE
    # A key goes to the latest evidence, so a reviewer must hear of it even while the value is fresh.
    contested = state is State.ACTIVE and content.key is not None and not life.steers(content)
    wanted = state is State.DUE or contested
    return Repeat.RESUBMIT if wanted and decided is State.PENDING else Repeat.SAME


def on_turn(earlier: Record, state: State, content: Content, decided: State, said_again: bool) -> Repeat:
    """A turn that is read again changes nothing, unless nobody decided on it. One that is said again is renewed."""
    if not said_again:
        unqueued = state is State.LAPSED or (state is State.REJECTED and not earlier.marks.refused)
        misheld = state is State.PENDING and decided is State.ACTIVE
        return Repeat.NEW if (unqueued or misheld) and not earlier.marks.forgotten else Repeat.SAME
    same_account = about_the_same(earlier.content.provenance, content.provenance)
    is_put_away = earlier.marks.archived or (earlier.marks.forgotten and not life.holds_on(earlier))
    if claim_of(earlier.content) != claim_of(content) or not same_account or is_put_away:
        return Repeat.NEW
    if state in (State.ACTIVE, State.DUE) and decided is State.ACTIVE:
        return Repeat.CORROBORATE
    return Repeat.SAME if state in life.WAITING | life.LIVE or state is decided else Repeat.NEW


def shortened_expiry(earlier: Record, content: Content) -> datetime | None:
    """The earlier end that a repeat gives a memory. That needs no new evidence, as it only takes away."""
    asked, present = content.expires_at, earlier.expires_at
    if asked is None or (present is not None and present <= asked) or not life.could_be_given(earlier):
        return None
    is_own = content.writer == earlier.content.writer and content.origin is earlier.content.origin
    return asked if is_own or authority.may_displace(content, earlier) else None


def _comes_back(earlier: Record, content: Content) -> bool:
    """An agent has no evidence to tell by, so a key's old value that it writes again is meant anew."""
    lost_its_key = earlier.marks.held_key_until is not None
    is_fresh = not content.roots and content.observed_at >= (earlier.marks.ended_at or content.observed_at)
    return lost_its_key and is_fresh and not set(content.evidence) <= set(earlier.content.evidence)


def _share_a_neighbour(one: Hearing, other: Hearing) -> bool:
    return one.before == other.before != "" or one.after == other.after != ""


def _is_said_again(
    batch: Batch, at: int, now: Hearing, then: Hearing, in_place: bool, evidence: Evidence, on: Occasion
) -> bool:
    """Of a turn with no date, whose words were read before."""
    is_live, same_run = batch.feed is Feed.LIVE, evidence.run_id == on.run_id
    erased, long_ago = evidence.state is State.ERASED, on.now - evidence.at >= _A_WHILE
    if in_place:
        # A run sends its whole history or its latest exchange, and never an old exchange alone.
        is_latest = is_live and on.others_since and len(batch.passages) <= _ONE_EXCHANGE and not erased
        # People ask to forget in the same few words each time, and get the same reply.
        return is_latest and (at in batch.requests or (same_run and not evidence.forgotten))
    if now.before:
        return True
    if erased:
        # Erased evidence has the time of its erasure. What was told after that shows a conversation that went on.
        if is_live and on.last_told_at is not None and on.last_told_at > evidence.at:
            return True
        return is_live and not same_run and (long_ago or bool(then.after or (then.before and not now.after)))
    return bool(then.after) or (is_live and (long_ago or on.others_since))
