"""A store in an SQLite file."""

import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

import memvouch
from memvouch.storage import listings, memories


class Backend:
    """What a test needs of a back end. The others have the same names."""

    def __init__(self, folder):
        self.location = str(folder / "memory.db")
        self.journal = folder / "memory.db.journal"
        self._tampered = False

    def open(self, **options):
        return memvouch.open(self.location, **options)

    def sql(self, statement):
        """Behind the product's back, as someone with the database's password could."""
        self._tampered |= not statement.startswith("SELECT")
        with closing(sqlite3.connect(self.location)) as connection, connection:
            return connection.execute(statement).fetchall()

    @contextmanager
    def failing_inserts(self, table):
        self.sql(f"CREATE TRIGGER fail BEFORE INSERT ON {table} BEGIN SELECT RAISE(ABORT, 'disk full'); END")
        yield
        self.sql("DROP TRIGGER fail")

    def stored_bytes(self):
        """All that the store has on disk."""
        files = self.journal.parent.glob("memory.db*")
        return b"".join(f.read_bytes() for path in files for f in (path, *path.rglob("*")) if f.is_file())

    def close(self):
        """Whatever a test did through the product, each listing must still be that of its record."""
        if Path(self.location).exists() and not self._tampered:
            for row in self.sql(f"SELECT {memories.COLUMNS}, m.listing FROM {memories.JOINED}"):
                assert row[-1] == listings.listing_of(memories.record_from(row))
