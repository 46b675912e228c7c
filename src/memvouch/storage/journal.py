"""The journal of changes that narrow. It lives outside the database, so that a restore cannot undo them.

An entry is appended just before its transaction commits. If the commit is then lost, the database is
behind its journal, and applies the entry before it serves anything.
"""

import os
from abc import ABC, abstractmethod
from pathlib import Path

import msgspec

from memvouch.model.errors import Conflict, JournalMissing, Unavailable
from memvouch.model.files import sync, sync_folder
from memvouch.model.ledger import Narrowing
from memvouch.storage.database import corrupt

HEADER = b'{"memvouch_journal":1}\n'


class Journal(ABC):
    """One log for each tenant, by an opaque name. Only the tenant's writer changes it.

    A log is JSON Lines, with one line for each transaction. A position is a length in bytes wherever the log
    is kept, so that a log can be moved and still match its database, and every backup of that.
    """

    place: str
    """For messages, and so without a password."""

    @abstractmethod
    def start(self, name: str) -> int:
        """Create a log unless it exists, and return the position before its first entry."""

    @abstractmethod
    def head(self, name: str) -> int | None:
        """The position after the last entry; None when the log is gone. Every operation asks this."""

    @abstractmethod
    def lines(self, name: str, after: int) -> tuple[list[bytes], int]:
        """The whole lines after a position, and the new head."""

    @abstractmethod
    def append_line(self, name: str, line: bytes) -> int: ...

    @abstractmethod
    def close(self) -> None: ...

    def accept_rewind(self) -> bool:
        """Carry on with a journal that has stopped because it went back in time. False unless it had."""
        return False

    def read(self, name: str, after: int) -> tuple[list[Narrowing], int]:
        """The entries after a position, and the new head."""
        lines, head = self.lines(name, after)
        try:
            return [
                entry for line in lines for entry in msgspec.json.decode(line, type=list[Narrowing])
            ], head
        except msgspec.DecodeError as error:
            raise corrupt(f"the journal in {self.place}: {error}") from error

    def append(self, name: str, entries: list[Narrowing]) -> int:
        """Add entries durably, all or none, and return the new head."""
        return self.append_line(name, msgspec.json.encode(entries) + b"\n")


def missing(place: str | None = None) -> JournalMissing:
    return JournalMissing(
        f"The store's journal is missing{f' from {place}' if place else ''} or older than the database, so "
        "revocations and erasures may have been lost. If it is kept elsewhere, name that place in `journal=` or "
        "MEMVOUCH_JOURNAL: every process must use the same one. Otherwise put the journal back, or accept the "
        "loss with `memvouch restore --accept-journal-loss`."
    )


def copy_log(name: str, source: Journal, target: Journal, *, at_least: int) -> None:
    """Line for line, so that every position holds. It carries on from an earlier attempt."""
    if (source.head(name) or 0) < at_least:
        raise missing(source.place)
    lines = source.lines(name, len(HEADER))[0]
    copied = target.lines(name, target.start(name))[0]
    if copied != lines[: len(copied)]:
        raise Conflict(
            f"The journal in {target.place} holds another history of this store. Choose a new one."
        )
    for line in lines[len(copied) :]:
        target.append_line(name, line)


class FileJournal(Journal):
    """A folder with one file for each log."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.place = str(folder)

    def start(self, name: str) -> int:
        if not self.head(name):
            self._write(name, HEADER, first=True)
        return len(HEADER)

    def head(self, name: str) -> int | None:
        try:
            return os.stat(f"{self.folder}/{name}.jsonl").st_size  # noqa: PTH116 - a Path costs more than the call
        except FileNotFoundError:
            return None
        except OSError as error:
            raise self._failed(error) from error

    def lines(self, name: str, after: int) -> tuple[list[bytes], int]:
        try:
            with self._path(name).open("r+b") as file:
                file.seek(after)
                *lines, torn = file.read().split(b"\n")
                # A line that a crash cut short was never acknowledged.
                head = file.truncate(file.tell() - len(torn))
        except OSError as error:
            raise self._failed(error) from error
        return [line + b"\n" for line in lines], head

    def append_line(self, name: str, line: bytes) -> int:
        return self._write(name, line)

    def close(self) -> None:
        """No file stays open."""

    def _path(self, name: str) -> Path:
        return self.folder / f"{name}.jsonl"

    def _write(self, name: str, line: bytes, *, first: bool = False) -> int:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with self._path(name).open("ab") as file:
                file.write(line)
                file.flush()
                sync(file.fileno())
                head = file.tell()
            if first:
                sync_folder(self.folder)
                sync_folder(self.folder.parent)
        except OSError as error:
            raise self._failed(error) from error
        return head

    def _failed(self, error: OSError) -> Unavailable:
        return Unavailable(
            f"The journal in {self.folder} cannot be used: {error.strerror}. "
            "Check the folder's permissions and free space."
        )
