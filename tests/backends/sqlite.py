"""A store in an SQLite file."""

import sqlite3
from contextlib import closing, contextmanager

import memvouch


class Backend:
    """What a test needs of a back end. The others have the same names."""

    def __init__(self, folder):
        self.location = str(folder / "memory.db")
        self.journal = folder / "memory.db.journal"

    def open(self, **options):
        return memvouch.open(self.location, **options)

    def sql(self, statement):
        """Behind the product's back, as someone with the database's password could."""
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
        return b"".join(f.read_bytes() for path in files for f in (path, *path.glob("*")) if f.is_file())

    def close(self):
        pass
