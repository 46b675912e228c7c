"""What an index needs of a memory besides its terms and vector, kept beside them as one short JSON array.

Loading a scope then reads the revisions of derived memories only.
A listing only helps to propose: the rules decide on the record.
"""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Raw, Struct
from msgspec.structs import replace

from memvouch.model.assertions import Readings
from memvouch.model.memory import Record
from memvouch.model.search import FOREVER, Entry
from memvouch.model.times import to_micros
from memvouch.model.vocabulary import Kind, State
from memvouch.rules import life, profile, recall
from memvouch.storage.database import Row, corrupt, decode, encode

ERASED = ""

_StoredFacet: Any = tuple[
    frozenset[str], tuple[str, ...] | None, State, bool, bool, tuple[life.Pin, ...], bool
]
_Micros = Annotated[int, Meta(ge=-FOREVER, le=FOREVER)]


class _Listing(Struct, array_like=True, frozen=True, gc=False):
    facet: Raw
    """Left unread until it is known to be new: most memories of a scope share one."""
    offered_until: _Micros
    since: _Micros
    observed_at: _Micros
    about: tuple[tuple[str, str], ...]
    standing: bool | None
    speaker: str | None
    thread: str | None
    steers: bool
    held_until: _Micros
    complete: bool
    """An entry needs nothing else. One of a derived memory needs its record and those of its ancestors."""


_Listings = list[_Listing]
_READINGS = msgspec.json.Decoder(Readings)


def listing_of(record: Record) -> str:
    if record.state is State.ERASED:
        return ERASED
    content, facet, held_until = record.content, recall.facet_of(record), record.marks.held_key_until
    stored_facet = sorted(facet.audience), *msgspec.structs.astuple(facet)[1:-1]
    return encode(
        _Listing(
            facet=Raw(msgspec.json.encode(stored_facet)),
            offered_until=0 if record.review_at is None else to_micros(record.review_at),
            since=to_micros(content.first_observed_at),
            observed_at=to_micros(content.observed_at),
            about=tuple(content.about.items()),
            standing=profile.stands(record),
            speaker=content.speaker,
            thread=content.run_id if content.kind in (Kind.MESSAGE, Kind.DOCUMENT) else None,
            steers=life.steers(content),
            held_until=FOREVER if held_until is None else to_micros(held_until),
            complete=not content.derived_from,
        )
    )


def entries_from(rows: Sequence[Row], *, all_words: bool = False) -> tuple[list[Entry], list[str]]:
    """Read each (id, position, listing, terms, vector, readings). Also returns the ids whose listing is not complete.

    What no recall can be given needs no words. Raises `StoreCorrupt` if a listing cannot be read.
    """
    texts = [row[2] for row in rows if type(row[2]) is str]
    listings = decode(f"[{','.join(texts)}]", _Listings)
    if len(listings) != len(rows):
        raise corrupt("a listing is not one JSON array")
    facets: dict[bytes, tuple[recall.Facet, bool]] = {}
    entries = []
    for (memory_id, position, _, terms, vector, readings), listed in zip(rows, listings, strict=True):
        if (stored := bytes(listed.facet)) not in facets:
            facet = recall.Facet(*decode(stored.decode(), _StoredFacet))
            facets[stored] = facet, all_words or recall.can_be_served(facet)
        facet, searched = facets[stored]
        entries.append(
            Entry(
                memory_id,
                position,
                facet,
                listed.offered_until,
                listed.since,
                listed.observed_at,
                terms if searched else b"",
                vector if searched else None,
                listed.about,
                listed.standing,
                listed.speaker,
                listed.thread,
                listed.steers,
                listed.held_until,
                readings_from(readings) if searched else None,
            )
        )
    return entries, [row[0] for row, listed in zip(rows, listings, strict=True) if not listed.complete]


def readings_from(stored: str) -> Readings | None:
    """Give None for what is unread, and for what is damaged, which is then read again."""
    try:
        return _READINGS.decode(stored) if stored else None
    except (msgspec.DecodeError, TypeError):
        return None


def entry_of(record: Record, terms: bytes, vector: bytes | None, *, all_words: bool = False) -> Entry:
    row = record.id, record.position, listing_of(record), terms, vector, ""
    return replace(entries_from([row], all_words=all_words)[0][0], readings=record.readings)


def completed(entry: Entry, record: Record, known: Mapping[str, Record]) -> Entry:
    """Give an entry the limits and dates of its memory's sources. `known` holds its ancestors."""
    own, sources = entry_of(record, entry.terms, entry.vector), recall.binding_sources(record, known)
    dates = [to_micros(source.review_at) for source in sources if source.review_at]
    return replace(
        own,
        facet=recall.facet_with_sources(record, known),
        offered_until=min([own.offered_until, *dates]),
        borrows_date=True,
        steers=own.steers or any(life.steers(source.content) for source in sources),
    )
