"""Computing what search needs again: after a change of embedder, or once a missing model has arrived."""

import logging
from collections.abc import Callable, Mapping, Sequence
from itertools import chain, islice

from msgspec.structs import replace

from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.engine.unit import Unit
from memvouch.model.access import Duty
from memvouch.model.assertions import Sense
from memvouch.model.attributes import Catalogue
from memvouch.model.errors import EmbedderFailed, Error
from memvouch.model.fields import Name
from memvouch.model.memory import Record
from memvouch.model.vocabulary import State
from memvouch.operations.write import revisions
from memvouch.rules import pace
from memvouch.rules.readings import utterance_in
from memvouch.rules.recall import Facet
from memvouch.search.cache import opened
from memvouch.search.shelf import FEWEST_SAVED, Shelf
from memvouch.storage import memories, scopes, search_rows

log = logging.getLogger("memvouch")

_FILLED_BY_A_RECALL = 256
_REINDEXED_AT_ONCE = 500
_PROBE = "A probe of the embedder."

_Embedded = list[tuple[Record, bytes | None]]
_Senses = Sequence[tuple[Record, Sense]]


def fill_missing_vectors(context: Context, shelves: Sequence[Shelf], passes: Callable[[Facet], bool]) -> bool:
    """A few at each recall, so that none waits long. Returns whether any were filled in.

    Those that this recall may be given come first, so that hidden memories cannot use up their turn.
    """
    with opened(shelves) as indexes:
        in_turn = (
            index.without_vector(accepts)
            for accepts in (passes, lambda f: not passes(f))
            for index in indexes
        )
        waiting = list(islice(chain.from_iterable(in_turn), _FILLED_BY_A_RECALL))
    if not waiting:
        return False
    with context.reading() as unit:
        records = unit.records(waiting)
    try:
        embedded = [(record, vector) for record, vector in _with_vectors(context, records) if vector]
    except EmbedderFailed as error:
        log.warning("%s Some memories are still found by keyword alone.", error)
        return False
    with opened(shelves) as indexes:
        for index in indexes:
            index.stop_waiting(set(waiting).difference(record.id for record, _ in embedded))
    if embedded:
        _store(context, embedded)
    return bool(embedded)


def fill_missing_readings(
    context: Context, shelves: Sequence[Shelf], passes: Callable[[Facet], bool]
) -> bool:
    """Read a few of those that no reader has read, or an older one. Returns whether any were read.

    The latest come first, so an update is read no later than what it replaces.
    """
    with context.reading() as unit:
        added = unit.policy.attributes
        version = context.engine.senses.version_with(added)
        with opened(shelves) as indexes:
            unread = [index.unread(version, passes)[:_FILLED_BY_A_RECALL] for index in indexes]
        records = sorted(unit.records(chain.from_iterable(unread)), key=lambda record: -record.position)
    return bool(_read_again(context, records[:_FILLED_BY_A_RECALL], added))


def save_indexes(context: Context, scope: Mapping[str, str]) -> None:
    """Keep on disk the large indexes of a run's scope, for the next process. It never fails its caller."""
    if (files := context.engine.database.index_files) is None:
        return
    try:
        with context.reading() as unit:
            sizes = (
                search_rows.count_changed(unit.tx, scope_id, 0, up_to=FEWEST_SAVED)
                for scope_id in scopes.last_changes(unit.tx, unit.names.applying_to(scope))
            )
            if FEWEST_SAVED not in sizes or not any(shelf.is_worth_saving for shelf in unit.shelves(scope)):
                return
        with context.tracing() as unit:
            for shelf in unit.shelves(scope):
                if shelf.is_worth_saving:
                    shelf.save(files, unit.tenant.checkpoint)
    except Error as error:
        log.info("An index was not saved: %s", error)


@operation("maintenance.read_batch", Duty.OPERATE, internal=True)
def read_batch(context: Context) -> int:
    """Read some of the memories that the present reader has not. Returns how many."""
    with context.reading() as unit:
        unit.require({})
        added = unit.policy.attributes
        version = context.engine.senses.version_with(added)
        records = unit.records(
            search_rows.ids_unread(unit.tx, version, _REINDEXED_AT_ONCE) if version else ()
        )
    return _read_again(context, records, added)


def read_all(context: Context, scope_ids: Callable[[Unit], Sequence[str]]) -> None:
    """Read all that is unread in some scopes, for a caller that must miss nothing."""
    with context.reading() as unit:
        added = unit.policy.attributes
        version = context.engine.senses.version_with(added)
        unread = search_rows.ids_unread_in(unit.tx, version, scope_ids(unit)) if version else []
    for start in range(0, len(unread), _REINDEXED_AT_ONCE):
        with context.reading() as unit:
            records = unit.records(unread[start : start + _REINDEXED_AT_ONCE])
        _read_again(context, records, added)


def _read_again(context: Context, records: Sequence[Record], added: Catalogue) -> int:
    """Returns how many were read. Where the same pass gives a vector, that is renewed too."""
    senses = context.engine.senses
    renewed = [record for record in records if record.intact and senses.shares]
    vectors, read = senses.with_vectors(
        [revisions.meaning_of(record.content) for record in renewed],
        [utterance_in(record.content) for record in renewed],
        added,
    )
    done = [(record, sense) for record, sense in zip(renewed, read, strict=True) if sense is not None]
    ids = {record.id for record, _ in done}
    done += _senses(context, [record for record in records if record.id not in ids], added)
    return _store(context, list(zip(renewed, vectors, strict=True)), done) if done else 0


@operation("maintenance.reindex_batch", Duty.OPERATE, internal=True)
def reindex_batch(context: Context, after: Name | None = None) -> str | None:
    """Rebuild the terms, vectors and readings of some memories. Returns where to continue, or None when all are done.

    The last batch drops the vectors of other embedders, so search never lacks both.
    """
    with context.reading() as unit:
        unit.require({})
        last = next(iter(unit.records([after] if after else [])), None)
        records = list(islice(memories.scan(unit.tx, unit.names, after=last), _REINDEXED_AT_ONCE))
        added = unit.policy.attributes
    if records:
        _store(context, _with_vectors(context, records), _senses(context, records, added))
        return records[-1].id
    has_vectors = context.engine.vectors.of([_PROBE])[0] is not None
    with context.writing() as unit:
        if has_vectors:
            search_rows.drop_other_embedders(unit.tx, context.engine.vectors.name)
        unit.log("reindex", "")
        unit.drop_caches()
    return None


def _with_vectors(context: Context, records: Sequence[Record]) -> _Embedded:
    """A text that a working embedder refuses, as for its length, gets none and does not stop the others."""
    readable, vectors = [record for record in records if record.intact], context.engine.vectors
    try:
        return list(
            zip(readable, vectors.of([revisions.meaning_of(r.content) for r in readable]), strict=True)
        )
    except EmbedderFailed as error:
        vectors.of([_PROBE])
        if len(readable) == 1:
            log.warning("%s is found by keyword alone: %r", readable[0].id, error.__cause__ or error)
            return [(readable[0], None)]
    half = len(readable) // 2
    return _with_vectors(context, readable[:half]) + _with_vectors(context, readable[half:])


def _senses(context: Context, records: Sequence[Record], added: Catalogue) -> _Senses:
    """Read memories. The list is empty if the reader is off or lacks its model."""
    if context.engine.senses.version is None:
        return []
    utterances = {
        record.id: said for record in records if record.intact and (said := utterance_in(record.content))
    }
    senses = dict(zip(utterances, context.engine.senses.of(list(utterances.values()), added), strict=True))
    return (
        [] if None in senses.values() else [(record, senses.get(record.id) or Sense()) for record in records]
    )


def _store_senses(unit: Unit, senses: _Senses) -> list[str]:
    unit.records(record.id for record, _ in senses)
    done = []
    # Sources come first, as their dates bound those of what derives from them.
    for record, sense in sorted(senses, key=lambda pair: pair[0].position):
        now = unit.known.get(record.id)
        if now is not None and now.state is not State.ERASED and now.digest == record.digest:
            readings = revisions.readings_of(unit, now.content, sense, now.readings)
            search_rows.put_readings(unit.tx, now.id, readings)
            if not (now.readings and now.readings.version):
                _date_by_what_it_says(unit, replace(now, readings=readings))
            done.append(now.id)
    return done


def _date_by_what_it_says(unit: Unit, record: Record) -> None:
    if date := pace.date_once_read(record, unit.records(record.content.derived_from), unit.policy):
        unit.change(replace(record, review_at=date), "date")


def _mark_changed(unit: Unit, ids: Sequence[str]) -> None:
    search_rows.mark_changed(unit.tx, ids, unit.log("index", ""))
    unit.mark_changed(memories.scope_ids_of(unit.tx, ids))


def _store(context: Context, embedded: Sequence[tuple[Record, bytes | None]], senses: _Senses = ()) -> int:
    """Returns how many readings were stored."""
    with context.writing() as unit:
        unit.records(record.id for record, _ in embedded)
        done = []
        for record, vector in embedded:
            # One that was edited or erased meanwhile must not get its old words back.
            now = unit.known.get(record.id)
            if now is not None and now.intact and now.digest == record.digest:
                search_rows.refresh(unit.tx, now, revisions.terms_of(record.content))
                if vector is None and context.engine.senses.shares:
                    search_rows.drop_vector(unit.tx, record.id, context.engine.vectors.name)
                revisions.put_vector(unit, record.id, vector)
                done.append(record.id)
        read = _store_senses(unit, senses)
        _mark_changed(unit, list({*done, *read}))
    return len(read)
