"""The first three checks of a recall. A memory is withheld unless it passes each.

1. Permission: scope, audience and allowed use. (The tenant is part of every key in the database.)
2. Freshness: release, state, date, dependencies, and the memories that it derives from.
3. Relevance: its identifiers do not contradict the request's. Search ranks what is left.

A `Facet` is the part of a memory that many share, so that an index can apply these same functions to
a whole scope at once. Whatever an index proposes, `judge` decides on the database's own rows.
"""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from memvouch.model.memory import Content, Record
from memvouch.model.recall import Criteria
from memvouch.model.vocabulary import Check, State
from memvouch.rules import life
from memvouch.rules.lineage import ancestors
from memvouch.rules.scope import about_the_same, contains

_BEFORE_ALL = datetime.min.replace(tzinfo=UTC)


class Reader(Struct, frozen=True, kw_only=True):
    """Who is asking, for what, and when."""

    scope: Mapping[str, str]
    labels: frozenset[str]
    criteria: Criteria
    now: datetime
    versions: life.Versions


class Stop(NamedTuple):
    check: Check
    reason: str


class Bounds(Struct, frozen=True, gc=False):
    """Who may be given one of a memory's sources, and for what."""

    scope: frozenset[tuple[str, str]]
    audience: frozenset[str]
    uses: tuple[str, ...] | None


class Facet(Struct, frozen=True, gc=False):
    audience: frozenset[str]
    uses: tuple[str, ...] | None
    state: State
    trusted: bool
    stale: bool
    pins: tuple[life.Pin, ...]
    held_a_key: bool
    inherited: frozenset[Bounds] = frozenset()


def facet_of(record: Record) -> Facet:
    marks = record.marks
    return Facet(
        audience=record.audience,
        uses=record.content.uses,
        state=record.state,
        trusted=record.intact
        and record.released
        and record.content.revision not in marks.rolled_back
        and not (marks.archived or marks.incidents or marks.forgotten),
        stale=marks.stale_at is not None,
        pins=life.pins(record),
        held_a_key=marks.held_key_until is not None,
    )


def facet_with_sources(record: Record, known: Mapping[str, Record]) -> Facet:
    """Add all that a memory's sources impose on it apart from their dates. `known` holds its ancestors."""
    facet, sources = facet_of(record), binding_sources(record, known)
    forced = life.state_of_sources(record, known, _BEFORE_ALL, lambda source, pinned: pinned)
    return replace(
        facet,
        stale=facet.stale or forced is not None,
        pins=tuple(dict.fromkeys(pin for one in (record, *sources) for pin in life.pins(one))),
        inherited=frozenset(map(_bounds_of, sources)),
    )


def binding_sources(record: Record, known: Mapping[str, Record]) -> list[Record]:
    """List the ancestors whose limits and dates hold for a memory, because no review stands between."""
    return [
        source
        for source, _, reviewed in ancestors(record, known)
        if source is not None and not reviewed and source.state is not State.ERASED
    ]


def judged_at(reader: Reader, *records: Record) -> datetime:
    """Give the moment against which these memories' dates are read: `as_of`, unless one of them steers."""
    as_of = reader.criteria.as_of
    if as_of is None or any(life.steers(record.content) for record in records):
        return reader.now
    return min(as_of, reader.now)


def can_be_served(facet: Facet) -> bool:
    """False when no recall could be given it as it stands, so that an index need not hold its words."""
    return facet.trusted and (
        facet.state is State.ACTIVE or (facet.state is State.SUPERSEDED and facet.held_a_key)
    )


def is_due(record: Record, reader: Reader) -> bool:
    return life.is_past_date(record, judged_at(reader, record))


def becomes_a_question(record: Record, at: datetime) -> bool:
    """Age never causes silence: what is harmless is asked about. An end that its writer gave it is no mere age."""
    return life.is_harmless(record.content) and (record.expires_at is None or at < record.expires_at)


def judge_facet(facet: Facet, reader: Reader) -> Stop | None:
    if stop := _permission(facet, reader) or _inherited_permission(facet.inherited, reader):
        return stop
    asks_for_history = reader.criteria.as_of is not None
    if not can_be_served(facet) or (facet.state is State.SUPERSEDED and not asks_for_history):
        state = (
            "archived, forgotten, withheld, or not what was released"
            if facet.state is State.ACTIVE
            else facet.state
        )
        return Stop(Check.FRESHNESS, f"It is {state}.")
    if facet.stale:
        return Stop(Check.FRESHNESS, "A source that it depends on has changed.")
    if life.outdated_source(facet.pins, reader.versions):
        return Stop(Check.FRESHNESS, "It was true of another version of a source.")
    return None


def judge(record: Record, known: Mapping[str, Record], reader: Reader) -> Stop | None:
    """The first check that stops a memory. `known` holds its ancestors."""
    content = record.content
    if not contains(reader.scope, content.scope):
        return Stop(Check.PERMISSION, "Its scope does not apply to this run.")
    return (
        judge_facet(facet_of(record), reader)
        or _dates(record, reader)
        or (_sources(record, known, reader) if content.derived_from else None)
        or _identifiers(content, reader.criteria)
    )


def _permission(facet: Facet | Bounds, reader: Reader) -> Stop | None:
    if not facet.audience <= reader.labels:
        return Stop(Check.PERMISSION, "The agent and the requester do not both hold its audience.")
    if facet.uses is not None and reader.criteria.use not in facet.uses:
        return Stop(Check.PERMISSION, "It is not allowed for this use.")
    return None


def _bounds_of(source: Record) -> Bounds:
    return Bounds(frozenset(source.content.scope.items()), source.audience, source.content.uses)


def _inherited_permission(inherited: Iterable[Bounds], reader: Reader) -> Stop | None:
    for bounds in inherited:
        if not contains(reader.scope, dict(bounds.scope)) or _permission(bounds, reader):
            return Stop(Check.PERMISSION, "This run may not see a memory that it derives from.")
    return None


def _dates(record: Record, reader: Reader) -> Stop | None:
    at = judged_at(reader, record)
    if record.review_at is None or (life.is_past_date(record, at) and not becomes_a_question(record, at)):
        return Stop(Check.FRESHNESS, "Its recheck date has passed.")
    as_of, until = reader.criteria.as_of, record.marks.held_key_until
    if as_of is not None and record.content.first_observed_at > as_of:
        return Stop(Check.FRESHNESS, "Its evidence is later than `as_of`.")
    if as_of is not None and until is not None and until <= as_of:
        return Stop(Check.FRESHNESS, "It had been superseded by `as_of`.")
    return None


def _sources(record: Record, known: Mapping[str, Record], reader: Reader) -> Stop | None:
    sources = binding_sources(record, known)
    if stop := _inherited_permission(map(_bounds_of, sources), reader):
        return stop
    at = judged_at(reader, record, *sources)
    if is_due(record, reader):
        if not all(becomes_a_question(one, at) for one in (record, *sources)):
            return Stop(Check.FRESHNESS, "Its recheck date has passed.")
        # It will only be asked about, which the age of its sources does not forbid.
        at = _BEFORE_ALL
    forced = life.state_of_sources(record, known, at, reader.versions)
    return Stop(Check.FRESHNESS, forced[1]) if forced else None


def _identifiers(content: Content, criteria: Criteria) -> Stop | None:
    if criteria.about and not about_the_same(criteria.about, content.about):
        return Stop(Check.RELEVANCE, "It is about something else than the request.")
    return None
