"""From the name of a store to its database and its journal."""

import atexit
import os
import re
import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from memvouch.model.errors import InvalidInput, NotFound
from memvouch.model.files import path_from
from memvouch.operations.admin import tenancy
from memvouch.storage.addresses import is_postgres, is_server
from memvouch.storage.database import Database
from memvouch.storage.journal import FileJournal, Journal
from memvouch.storage.sqlite import SqliteDatabase

if TYPE_CHECKING:
    from memvouch.storage.postgres.database import PostgresDatabase

Location = str | os.PathLike[str]

DEFAULT_STORE = "memory.db"

_LIBPQ_KEYWORDS = re.compile(r"(^|\s)(host|dbname|password)\s*=")


def location_of(store: Location | None) -> Location:
    if store is None:
        store = os.environ.get("MEMVOUCH_STORE") or DEFAULT_STORE
    if not (is_server(store) or is_postgres(store)):
        path_of(store)
    return store


def open_storage(
    store: Location, journal: Location | None, *, create: bool = True, accept_journal_loss: bool = False
) -> tuple[Database, Journal]:
    if is_server(store):
        raise InvalidInput("This needs the database itself: give its path or its postgresql:// address.")
    if is_postgres(store):
        return _open_postgres(str(store), journal, create, accept_journal_loss)
    if store == ":memory:":
        folder = tempfile.mkdtemp(prefix="memvouch-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        store = Path(folder, DEFAULT_STORE)
    path = path_of(store)
    if not create and not path.exists():
        raise NotFound(f"There is no store at {path}. Create it with `memvouch init`.")
    log = open_journal(_named(journal) or journal_beside(path))
    return SqliteDatabase(path), log


def open_journal(place: Location) -> Journal:
    if not is_postgres(place):
        return FileJournal(path_of(place, "A journal"))
    from memvouch.storage.postgres.journal import PostgresJournal

    return PostgresJournal.at(str(place))


def journal_of(database: "PostgresDatabase", journal: Location | None, *, create: bool) -> Journal:
    """Only with `create` is the default journal's database made."""
    from memvouch.storage.postgres.journal import PostgresJournal

    place = _named(journal)
    if not place:
        return PostgresJournal.beside(database, create=create)
    return PostgresJournal.at(str(place), database) if is_postgres(place) else open_journal(place)


def journal_beside(path: Path) -> Path:
    return Path(f"{path}.journal")


def path_of(location: Location, what: str = "A store") -> Path:
    """An address must not become the name of a file, password and all."""
    if isinstance(location, str) and "://" in location:
        raise InvalidInput(
            f"memvouch cannot open a {location.partition('://')[0]}:// address here. "
            "Give a file's path, or a postgresql:// or https:// address."
        )
    if isinstance(location, str) and _LIBPQ_KEYWORDS.search(location):
        raise InvalidInput("Name a PostgreSQL database as postgresql://USER:PASSWORD@HOST:PORT/DATABASE.")
    return path_from(location, what).resolve()


def _named(journal: Location | None) -> Location | None:
    return journal or os.environ.get("MEMVOUCH_JOURNAL")


def _open_postgres(
    address: str, journal: Location | None, create: bool, accept_journal_loss: bool
) -> tuple[Database, Journal]:
    from memvouch.storage.postgres.database import PostgresDatabase

    with ExitStack() as on_failure:
        database = PostgresDatabase(address, create=create)
        on_failure.callback(database.close)
        log = journal_of(database, journal, create=accept_journal_loss or not database.tenants_within_reach())
        on_failure.callback(log.close)
        if not accept_journal_loss:
            tenancy.require_own_journal(database, log)
        on_failure.pop_all()
    return database, log
