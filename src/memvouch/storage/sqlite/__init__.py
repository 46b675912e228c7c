"""The SQLite back end: one file in WAL mode, shared by any number of threads and processes."""

from memvouch.storage.sqlite.database import SqliteDatabase

__all__ = ["SqliteDatabase"]
