"""Moving a store from SQLite to PostgreSQL."""

from contextlib import ExitStack, closing

from msgspec import Struct

from memvouch.api.locations import Location, journal_beside, journal_of, open_journal, path_of
from memvouch.engine import chains
from memvouch.model.errors import InvalidInput
from memvouch.storage import tenants
from memvouch.storage.addresses import is_postgres
from memvouch.storage.database import Database, Mode
from memvouch.storage.journal import copy_log
from memvouch.storage.names import Names


class Move(Struct, frozen=True):
    tenants: list[str]
    rows: dict[str, int]
    """For each table, how many were read back from the target and found equal to the source's."""
    journal: str
    """Where the target's journal is."""
    problems: list[str]
    """What is wrong with a ledger. The rows are equal, so it was wrong in the source too."""


def move(
    source: Location, target: str, *, source_journal: Location | None = None, journal: Location | None = None
) -> Move:
    """Copy every tenant of an SQLite store, with its journal, to an empty PostgreSQL database: all or nothing.

    The source is left as it was. Its writers wait meanwhile, and what they write later stays behind.

    Args:
        source: The path of the SQLite file.
        target: A `postgresql://` address.
        source_journal: The source's journal, unless it is beside the file.
        journal: The target's journal, as `memvouch.open` takes it.
    """
    if is_postgres(source) or not is_postgres(target):
        raise InvalidInput(
            "A move is from an SQLite file to a postgresql:// address. For the way back, make a backup: "
            "it is an SQLite store."
        )
    from memvouch.storage.postgres import copying
    from memvouch.storage.postgres.database import PostgresDatabase

    path = path_of(source)
    with ExitStack() as stack:
        rows = stack.enter_context(copying.sqlite_store(path))
        old_log = stack.enter_context(closing(open_journal(source_journal or journal_beside(path))))
        database = stack.enter_context(closing(PostgresDatabase(target)))
        if database.tenants():
            raise copying.not_empty()
        new_log = stack.enter_context(closing(journal_of(database, journal, create=True)))
        # The journal goes first: a database that is behind it is safe, and one that is ahead is not.
        for salt, position in rows.execute("SELECT salt, journal_position FROM tenants").fetchall():
            copy_log(Names(salt).journal, old_log, new_log, at_least=position)
        with database.pool.apart() as connection:
            counts = copying.fill(connection, rows, replace=False)
        moved = database.tenants()
        problems = [f"{name}: {problem}" for name in moved for problem in _ledger_problems(database, name)]
        return Move(moved, counts, new_log.place, problems)


def _ledger_problems(database: Database, name: str) -> list[str]:
    with database.transaction(name, Mode.READ) as tx:
        tenant = tenants.load(tx)
        assert tenant is not None
        return chains.problems(tx, tenant)
