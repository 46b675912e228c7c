"""When a memory is due, and the state that it is in now. Nothing here depends on how often it was read."""

from collections.abc import Callable, Iterable, Mapping
from datetime import datetime, timedelta
from typing import NamedTuple

from msgspec.structs import replace

from memvouch.model import ids
from memvouch.model.memory import Content, Record, RevisionFields
from memvouch.model.policy import Life
from memvouch.model.vocabulary import FILE_KEYS, HEAD_SOURCES, LANGGRAPH_KEYS, Kind, Origin, Risk, State
from memvouch.rules.lineage import ancestors

Versions = Callable[[str, str], str | None]
"""Given a source and a memory's version of it, the present one, where the caller or the disk knows it."""

Pin = tuple[str, str, str | None]
"""A source, the version that a memory is true of, and the last version announced."""

DISCREDITED = frozenset({State.REVOKED, State.ERASED, State.RETIRED, State.SUSPECT})
WAITING = frozenset({State.PENDING, State.APPROVED})
LIVE = frozenset({State.ACTIVE, State.SUSPECT})
"""Stored states of a memory that was released and has not ended."""

ENTRY_KEYS = (LANGGRAPH_KEYS, FILE_KEYS)

_USUAL = Life()


class Term(NamedTuple):
    days: float
    from_evidence: bool = False
    """Counted from its evidence, and not from its release."""


def steers(content: Content) -> bool:
    return kind_steers(content.kind, content.risk)


def kind_steers(kind: Kind, risk: Risk) -> bool:
    return risk is not Risk.NONE or kind in (Kind.LESSON, Kind.EPISODE)


def is_harmless(content: Content) -> bool:
    """It neither steers nor is a guess."""
    return not steers(content) and content.kind is not Kind.INFERENCE


def is_waiver(content: Content) -> bool:
    return content.risk.level >= Risk.WEAKENING.level


def is_operator_document(content: Content) -> bool:
    """Only the operator's own words count: an agent cannot borrow the standing by citing them."""
    return content.kind is Kind.DOCUMENT and content.origin is Origin.OPERATOR and content.quoted


def follows_head(memory: RevisionFields) -> bool:
    return any(source.startswith(HEAD_SOURCES) for source in memory.depends_on)


def is_committed(content: Content) -> bool:
    """It is an entry of a repository's HEAD, word for word. An import that finds it still there renews it."""
    return content.origin is Origin.OPERATOR and content.quoted and follows_head(content)


def is_turn(content: Content) -> bool:
    return content.kind is Kind.MESSAGE and content.quoted


def review_date(
    content: Content, life: Life, released_at: datetime, observed_at: datetime, pace: float | None = None
) -> datetime:
    """`pace` is how many days the attributes that it speaks of last: see `rules.pace`."""
    days, from_evidence = _own_term(content, life, pace)
    date = (observed_at if from_evidence and not content.untraceable else released_at) + timedelta(days)
    if _is_an_agents_note(content):
        date = min(date, released_at + timedelta(_paced(life.agent_note, _USUAL.agent_note, pace)))
    return within_expiry(date, content)


def directed_date(content: Content, life: Life, now: datetime) -> datetime:
    """A direction from the person in charge is their own wish, and lasts as one."""
    usual = review_date(content, life, now, now)
    if is_committed(content):
        return usual
    return max(
        usual,
        within_expiry(now + timedelta(_paced(life.steering, _USUAL.steering, life.preference)), content),
    )


def within_expiry(date: datetime, content: Content) -> datetime:
    """No approval or recheck outlasts the end that a memory gives itself."""
    return min(date, content.expires_at or date)


def within_own_expiry(record: Record) -> Record:
    """The same for the end that a repeat gave it, which is under no revision's digest."""
    end = record.marks.expires_at
    return replace(record, review_at=end) if end and record.review_at and end < record.review_at else record


def not_shortened(date: datetime, earlier: Record, content: Content) -> datetime:
    """For a revision that takes the place of `earlier`: only its own expiry can bring the date forward."""
    return within_expiry(max(date, earlier.review_at or date), content)


def _own_term(content: Content, life: Life, pace: float | None) -> Term:
    """The last column of the write gate's table."""
    if not is_waiver(content):
        if is_operator_document(content) or is_committed(content):
            return Term(life.document)
        if is_turn(content) and steers(content) and content.origin is not Origin.TOOL:
            # A person has looked at it, and it is served as a dated quote.
            return Term(_paced(life.steering, _USUAL.steering, life.history))
    own, usual = (
        term(some, content.kind, content.risk, quoted=content.quoted, dated_event=content.dated_event)
        for some in (life, _USUAL)
    )
    if pace is None or not is_harmless(content):
        return own
    # What was said or what happened stays so, however soon the thing itself changes.
    may_shorten = content.kind is Kind.FACT and not content.dated_event
    return own._replace(days=_paced(own.days, usual.days, pace if may_shorten else max(pace, own.days)))


def _paced(days: float, usual: float, pace: float | None) -> float:
    """Put a pace in the place of a period. One that a policy has shortened is a limit, or lengthened, a floor."""
    if pace is None:
        return days
    return pace if days == usual else min(days, pace) if days < usual else max(days, pace)


def _is_an_agents_note(content: Content) -> bool:
    return (
        content.origin is Origin.AGENT
        and is_harmless(content)
        and not (content.untraceable or is_turn(content))
    )


def term(life: Life, kind: Kind, risk: Risk, *, quoted: bool = False, dated_event: bool = False) -> Term:
    """Give how long a memory of this kind lasts, whoever wrote it."""
    if risk.level >= Risk.WEAKENING.level:
        return Term(life.waiver)
    if kind_steers(kind, risk):
        return Term(life.steering)
    if kind is Kind.INFERENCE:
        return Term(life.inference)
    if kind is Kind.PREFERENCE:
        return Term(life.preference, from_evidence=True)
    if kind is Kind.DOCUMENT and quoted:
        return Term(life.document)
    if dated_event or (kind is Kind.MESSAGE and quoted):
        return Term(life.history)
    return Term(life.fact, from_evidence=True)


def within_sources(date: datetime, sources: Iterable[Record]) -> datetime:
    """Without a review, a memory is due no later than what it derives from."""
    return min([date, *(source.review_at for source in sources if source.review_at is not None)])


def pins(record: Record) -> tuple[Pin, ...]:
    if not record.content.depends_on:
        return ()
    marks = record.marks
    return tuple(
        (source, marks.confirmed.get(source, version), marks.announced.get(source))
        for source, version in record.content.depends_on.items()
        if version is not None
    )


def outdated_source(pinned: Iterable[Pin], versions: Versions) -> str | None:
    """A version is compared with the one given now, else the last one announced."""
    for source, version, announced in pinned:
        if (versions(source, version) or announced or version) != version:
            return source
    return None


def as_announced(source: str, pinned: str) -> None:
    """Stand for `Versions` where nobody knows a source's present version."""


def changed_source(record: Record, versions: Versions) -> str | None:
    """Say which change of a source makes a memory due, whatever its date."""
    if record.marks.stale_at is not None:
        return "A source that it depends on has changed."
    source = outdated_source(pins(record), versions)
    return source and f"It was true of another version of {source}."


def is_past_date(record: Record, now: datetime) -> bool:
    return record.review_at is None or now >= record.review_at


def holds_on(record: Record) -> list[str]:
    """Give the ids of those of its forgettings that are an operator's hold."""
    return ids.of_kind(ids.HOLD, record.marks.forgotten) if record.marks.forgotten else []


def own_state(record: Record, now: datetime, versions: Versions) -> tuple[State, str]:
    """A memory's state and its reason, leaving aside what it derives from."""
    marks = record.marks
    if record.state is State.PENDING and marks.lapses_at is not None and now >= marks.lapses_at:
        return State.LAPSED, "Nobody decided in time. Write or revise it again to ask for review."
    if record.state is not State.ACTIVE:
        return record.state, marks.reason
    if not (record.intact and record.released):
        return State.SUSPECT, "What is stored is not what was released. Run `memvouch verify`."
    if holds_on(record):
        return (
            State.SUSPECT,
            "Its approval was undone, or an operator withholds it until `memvouch reinstate`.",
        )
    if record.content.revision in marks.rolled_back:
        return State.SUSPECT, "It was rolled back before this database was restored. Roll it back again."
    if marks.forgotten:
        return State.FORGOTTEN, f"It was to be forgotten. Undo that with `unforget {marks.forgotten[-1]}`."
    if changed := changed_source(record, versions):
        return State.DUE, f"{changed} Recheck it, or give new evidence."
    if is_past_date(record, now):
        return State.DUE, "Its recheck date has passed. Recheck it, or give new evidence."
    return State.ACTIVE, marks.reason


def state_of_sources(
    record: Record, known: Mapping[str, Record], now: datetime, versions: Versions
) -> tuple[State, str] | None:
    """The state that its sources force on a memory, if any.

    A reviewed memory stands on its own date, but still falls with a source that is discredited.
    """
    forced = None
    for source, child, reviewed in ancestors(record, known):
        if source is None:
            return State.SUSPECT, "A memory that it derives from is missing. Run `memvouch verify`."
        state = State.SUSPECT if source.marks.incidents else own_state(source, now, versions)[0]
        if state in DISCREDITED:
            return State.SUSPECT, f"A memory that it derives from is {state}."
        if state is State.SUPERSEDED and _outlives(child, source):
            # That it was replaced is excused, and nothing else.
            state = own_state(replace(source, state=State.ACTIVE), now, versions)[0]
        if not reviewed and (state is not State.ACTIVE or source.marks.archived):
            forced = (
                State.DUE,
                f"A memory that it derives from is {'archived' if source.marks.archived else state}.",
            )
    return forced


def _outlives(child: Record, source: Record) -> bool:
    """Whether a memory stands when its source is replaced: it replaced it, or both are entries of a dictionary."""
    are_entries = all((record.content.key or "").startswith(ENTRY_KEYS) for record in (child, source))
    return are_entries or source.marks.superseded_by == child.id


def state_now(
    record: Record, known: Mapping[str, Record], now: datetime, versions: Versions
) -> tuple[State, str]:
    """A memory's state at this moment, and the reason. `known` holds its ancestors."""
    own = own_state(record, now, versions)
    if record.state is State.ACTIVE and record.content.derived_from:
        forced = state_of_sources(record, known, now, versions)
        if forced and (own[0] is State.ACTIVE or forced[0] is State.SUSPECT):
            return forced
    return own


def is_outdated_by(record: Record, source: str, version: str | None, previous: str | None) -> bool:
    """Whether an announcement makes a memory due for good. A versioned one is compared at each recall."""
    if source not in record.content.depends_on:
        return False
    return version is None or (record.content.depends_on[source] is None and version != previous)


def could_be_given(record: Record) -> bool:
    """It could still reach a run: now, after a release, or as a key's earlier value."""
    return record.state in LIVE | WAITING or (
        record.state is State.SUPERSEDED and record.marks.held_key_until is not None
    )


def stored_as(state: State | None) -> frozenset[State]:
    """The stored states of the memories that may be in this state now; for None, all but the erased."""
    by_the_clock = {
        State.DUE: {State.ACTIVE},
        State.FORGOTTEN: {State.ACTIVE},
        State.SUSPECT: LIVE,
        State.LAPSED: {State.PENDING, State.LAPSED},
    }
    return frozenset(State) - {State.ERASED} if state is None else frozenset(by_the_clock.get(state, {state}))
