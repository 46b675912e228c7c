"""Taking a whole tenant out of one database and into another. These need the database itself."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby

from msgspec import Struct

from memvouch.engine import chains, narrowing
from memvouch.engine.context import Context
from memvouch.engine.unit import Unit
from memvouch.model.errors import Conflict, InvalidInput, StoreCorrupt
from memvouch.model.ledger import Checkpoint, Narrowing
from memvouch.model.transfer import Transfer
from memvouch.operations.inspect import ledger
from memvouch.storage import dump, tenants


class Snapshot(Struct, frozen=True):
    """A tenant at one moment. Its rows can be read once."""

    tenant: str
    checkpoint: Checkpoint
    journal: Sequence[Narrowing]
    """The entries that the rows already reflect."""
    rows: Iterable[tuple[str, dump.Values]]
    """Each with the name of its table."""


@contextmanager
def snapshot(context: Context) -> Iterator[Snapshot]:
    """Writers carry on meanwhile."""
    # Only the tenant's writer may read its journal. The rows come second, so they know at least as much.
    with context.writing() as unit:
        unit.require({})
        entries = _journal_of(unit)[0]
    with context.reading_ledger() as unit:
        rows = ((name, row) for name, table in dump.tables().items() for row in dump.rows(unit.tx, table))
        yield Snapshot(context.tenant, unit.tenant.checkpoint, entries, rows)


def receive(context: Context, source: Snapshot, kept: Checkpoint | None = None) -> Transfer:
    """Fill an unused tenant, all or nothing. `kept` is a checkpoint that the history must contain."""
    if source.tenant != context.tenant:
        raise InvalidInput(
            f"This is an export of the tenant {source.tenant!r}, and its ledger holds under no other name. "
            "Load it into a tenant with that name."
        )
    with context.writing() as empty:
        empty.require({})
        if _holds(empty, source.checkpoint) and not dump.is_unused(empty.tx):
            return Transfer(tenant=source.tenant, checkpoint=source.checkpoint, rows={})
        if not dump.is_unused(empty.tx):
            raise Conflict("This tenant is already in use, and a load does not merge. Load into a new store.")
        dump.clear(empty.tx)
        counts = _insert(empty, source)
        if tenants.load(empty.tx) is None:
            raise _refusal("It has no row for the tenant itself.")
        unit = context.unit(empty.tx, context.caller)
        _verify(unit, source, kept)
        replayed = _join_journal(unit, source.journal)
        unit.drop_caches()
        unit.log("load", "", source.checkpoint.hash)
        unit.finish()
    if any(map(narrowing.destroys_text, replayed)):
        context.engine.database.scrub(context.tenant)
    return Transfer(tenant=source.tenant, checkpoint=source.checkpoint, rows=counts, replayed=len(replayed))


def _insert(unit: Unit, source: Snapshot) -> dict[str, int]:
    sent: Counter[str] = Counter()

    def counted(rows: Iterable[tuple[str, dump.Values]]) -> Iterator[dump.Values]:
        for name, row in rows:
            sent[name] += 1
            yield row

    for name, rows in groupby(source.rows, key=lambda named: named[0]):
        dump.insert(unit.tx, dump.tables()[name], counted(rows))
    for name, number in sent.items():
        if dump.count(unit.tx, dump.tables()[name]) != number:
            raise _refusal(f"Two rows of {name} have the same key.")
    return dict(sent)


def _verify(unit: Unit, source: Snapshot, kept: Checkpoint | None) -> None:
    if unit.tenant.checkpoint != source.checkpoint:
        raise _refusal("Its first line and its tenant's row name different heads of the ledger.")
    try:
        broken = chains.problems(unit.tx, unit.tenant, kept)
        problem = broken[0] if broken else next(ledger.unfounded(unit), None)
    except StoreCorrupt as error:
        raise _refusal(f"One of its records cannot be read: {error.__cause__}.") from None
    if problem is not None:
        raise _refusal(problem)


def _join_journal(unit: Unit, reflected: Sequence[Narrowing]) -> list[Narrowing]:
    """Give this journal what it lacks, apply what only it knows, and return the latter."""
    here, head = _journal_of(unit)
    if lacking := _without(reflected, here):
        head = unit.engine.journal.append(unit.names.journal, lacking)
    unit.tenant.journal_position = head
    later = _without(here, reflected)
    for entry in later:
        narrowing.apply(unit, entry, "It was taken back after this export was made.")
    return later


def _journal_of(unit: Unit) -> tuple[list[Narrowing], int]:
    journal, name = unit.engine.journal, unit.names.journal
    return journal.read(name, journal.start(name))


def _without(entries: Iterable[Narrowing], others: Iterable[Narrowing]) -> list[Narrowing]:
    """In order. The same change can be made twice, so each of `others` cancels only one."""
    left = Counter(others)
    kept = []
    for entry in entries:
        left[entry] -= 1
        if left[entry] < 0:
            kept.append(entry)
    return kept


def _holds(unit: Unit, checkpoint: Checkpoint) -> bool:
    return [event.hash for event in tenants.events_after(unit.tx, checkpoint.position - 1, 1)] == [
        checkpoint.hash
    ]


def _refusal(problem: str) -> InvalidInput:
    return InvalidInput(f"The export does not verify, so nothing was loaded. {problem} Export it again.")
